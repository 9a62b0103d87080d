"""Fairlearn's ThresholdOptimizer, which must be told each row's group."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillfair._core import InputError
from stillfair._models.frames import Features, Picked
from stillfair._models.objects import predictor_for
from stillfair._models.predictor import Predictor
from stillfair._text import listed, name_key, quoted


def told_groups(predictor: Predictor, features: Sequence[str], groups: Sequence[str]) -> Predictor:
    asks = hasattr(predictor.model, "interpolated_thresholder_")
    return _ThresholdPredictor(predictor.model, features, groups) if asks else predictor


class _ThresholdPredictor(Predictor):
    """Its columns are its estimator's, and then the groups' that are not among those."""

    def __init__(self, model: Any, features: Sequence[str], groups: Sequence[str]) -> None:
        self.model = model
        self._inner = predictor_for(model.estimator_)
        own = list(self._inner.names or features)
        if not own or not groups:
            raise InputError(
                "A ThresholdOptimizer needs its features and groups as columns of the table. Name "
                "them with --features and --group, or pass a function that calls its predict."
            )
        self._width = len(own)
        self.names = own + [name for name in groups if name_key(name) not in map(name_key, own)]
        self._groups = [list(map(name_key, self.names)).index(name_key(name)) for name in groups]
        self._known = list(model.interpolated_thresholder_.interpolation_dict)
        self.notes = [f"was given {listed(groups)} as its sensitive_features"]

    def rows(self, features: Features, picked: Picked = None) -> Any:
        own = features._replace(columns=features.columns[: self._width])
        if len(self._groups) == 1:
            groups = features.respelled(self._groups[0], self._known)
            groups = groups if picked is None else groups[picked]
        else:
            asked = Features(features.batch, tuple(features.columns[at] for at in self._groups))
            texts = np.asarray(asked.own_rows(picked, None, polars=False)).astype(str)
            # As Fairlearn names an intersection.
            escaped = np.char.replace(np.char.replace(texts, "\\", "\\\\"), ",", "\\,")
            groups = np.array([",".join(row) for row in escaped], object)
        # Fairlearn would reject everyone in such a group, and not say so.
        if unseen := set(groups) - set(self._known):
            raise InputError(
                f"The ThresholdOptimizer has no threshold for {quoted(min(map(str, unseen)))}, "
                f"only for {listed(map(str, self._known))}. If it was fitted to other groups "
                "than --group, pass a function that calls its predict."
            )
        return self._inner.rows(own, picked), np.array(groups.tolist())

    def seeded(self, scored: bool) -> Callable[[Any, int], Any]:
        return lambda rows, seed: self.model.predict(
            rows[0], sensitive_features=rows[1], random_state=seed
        )
