"""PyTorch modules that map a matrix of features to one output, or to one for each class."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from stillfair._models.frames import Features, Picked
from stillfair._models.predictor import Predictor, Translation, UntranslatableError


class TorchPredictor(Predictor):
    notes = (
        "is a PyTorch module, whose outputs are taken as they are: no sigmoid or softmax is added",
    )

    def translate(self, threads: int) -> Translation:
        raise UntranslatableError("PyTorch runs its own modules")

    def rows(self, features: Features, picked: Picked = None) -> Any:
        columns = [features.numbers(at, "float64") for at in range(len(features.columns))]
        return np.stack(columns, axis=1)[slice(None) if picked is None else picked]

    def predict(self, rows: Any) -> Any:
        outputs = self._outputs(rows)
        return outputs if outputs.ndim == 1 else outputs.argmax(axis=1)

    def scores(self, rows: Any) -> Any:
        outputs = self._outputs(rows)
        # One class's logit says nothing without the others'. The margin is for half precision.
        if outputs.ndim == 2 and (
            outputs.min() < 0 or np.abs(outputs.sum(axis=1) - 1).max() > 0.02
        ):
            raise ValueError(
                "its outputs for the classes are not probabilities, so they give no score. Pass "
                "torch.nn.Sequential(model, torch.nn.Softmax(dim=1))."
            )
        return outputs

    def _outputs(self, rows: Any) -> Any:
        import torch

        weights = (each for each in self.model.parameters() if each.is_floating_point())
        with torch.no_grad(), _evaluating(self.model):
            given = self.model(torch.from_numpy(rows).to(next(weights, torch.empty(0))))
        if not isinstance(given, torch.Tensor) or given.ndim > 2:
            raise ValueError(
                "it must return one tensor, with a number or a row of numbers for each row. Wrap "
                "it in a function that does."
            )
        outputs = np.atleast_1d(given.detach().cpu().double().numpy())
        # A module that ends in squeeze() drops the axis of a single row.
        if len(rows) == 1:
            outputs = outputs.reshape(1, -1)
        if np.isnan(outputs).any():
            raise ValueError("it gave an output that is not a number. Is a feature missing?")
        return outputs[:, 0] if outputs.shape[1:] == (1,) else outputs


@contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    """Each part gets its own mode back. An exported module refuses eval(), and a frozen one has no
    mode."""
    training = [part for part in model.modules() if getattr(part, "training", False)]
    for part in training:
        part.training = False
    try:
        yield
    finally:
        for part in training:
            part.training = True
