"""Adds trees to a scikit-learn classifier. The engine's Mendable explains the methods."""

import copy
import math
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillfair._core import InputError
from stillfair._models.frames import plain_labels
from stillfair._models.own_predict import Asked
from stillfair._models.skops_files import read_skops, untrusted_in
from stillfair._tables import Batch
from stillfair._tables.arrays import is_instance
from stillfair._text import listed, printable

_PICKLES = (".pkl", ".pickle", ".joblib")
_PROBED_ROWS = 500


def mender_of(saved_as: Path | None, source: Asked) -> "Mender | None":
    predictor = source.predictor
    if not is_instance(getattr(predictor, "model", None), "sklearn.base", "BaseEstimator"):
        return None
    if len(source.positive) != 2 or all(source.positive) or predictor.gives_only_labels:
        raise InputError(
            f"{source.subject} gives no score for one class against another, so trees cannot be "
            "added to it. A repair takes a classifier of two classes, with predict_proba or "
            "decision_function."
        )
    if saved_as is not None and saved_as.suffix not in (".skops", *_PICKLES):
        raise InputError(
            "A scikit-learn model is written with skops or as a pickle, so end --save-model in "
            ".skops or .pkl."
        )
    return Mender(source, saved_as)


class Mender:
    def __init__(self, source: Asked, saved_as: Path | None) -> None:
        self._source, self._saved_as = source, saved_as
        # The caller may fit their own again, which must not change the confirmed one.
        self._estimator = copy.deepcopy(source.predictor.model)
        known = source.predictor.categories()
        self._labels = [
            _present(known[at]) if at in known else None for at in range(len(source.columns))
        ]
        self._dropped = set(source.predictor.dropped())
        self._matter: set[int] = set()
        self._unreadable: set[int] = set()
        # One that cannot be saved is refused before any row is searched.
        self._saved(self._estimator)

    def read(self, batch: Batch, picked: NDArray[np.int64]) -> tuple[NDArray[Any], NDArray[Any]]:
        from stillfair.repaired import numbers_in

        rows = self._source.rows(batch, picked)
        values = np.full((picked.size, len(self._labels)), np.nan)
        for at, labels in enumerate(self._labels):
            try:
                if at not in self._dropped:
                    values[:, at] = numbers_in(rows, at, labels)
            except (TypeError, ValueError):  # free text, which only the model can read
                self._unreadable.add(at)
        margins = self._margins(rows)
        self._probe(batch, picked[:: -(-picked.size // _PROBED_ROWS)])
        return values.ravel(), (-margins if self._source.inverted else margins) - self._cut()

    def uses(self) -> list[bool | None]:
        """For each column: whether it holds labels, or None if the trees must not read it."""
        read = self._matter - self._unreadable
        return [each is not None if at in read else None for at, each in enumerate(self._labels)]

    def with_trees(self, trees: str) -> tuple[Any, bytes, list[str]]:
        from stillfair.repaired import RepairedClassifier

        if trees == "[]":
            return self._saved(self._estimator)
        return self._saved(RepairedClassifier(self._estimator, trees, self._labels))

    def _margins(self, rows: Any) -> NDArray[np.float64]:
        from stillfair.repaired import margins_of

        with self._source.refusing():
            return margins_of(self._estimator, rows)

    def _cut(self) -> float:
        threshold = self._source.threshold
        if threshold is None or not self._source.predictor.gives_probabilities:
            return threshold or 0
        if not 0 < threshold < 1:
            raise InputError(f"{self._source.subject} has a cut-off that no added tree can move.")
        return math.log(threshold / (1 - threshold))

    def _probe(self, batch: Batch, picked: NDArray[np.int64]) -> None:
        """The trees read a column only if another row's value in it moves the model's score."""
        rows, others = (self._source.rows(batch, each) for each in (picked, np.roll(picked, 1)))
        margins = self._margins(_mixed(rows, rows, 0))
        for at in set(range(len(self._labels))) - self._dropped - self._matter - self._unreadable:
            if np.abs(self._margins(_mixed(rows, others, at)) - margins).max() > 1e-7:
                self._matter.add(at)

    def _saved(self, model: Any) -> tuple[Any, bytes, list[str]]:
        """The model as its file gives it back, that file, and notes on opening it."""
        if self._saved_as is None:
            return model, b"", []
        name = printable(str(self._saved_as))
        try:
            if self._saved_as.suffix in _PICKLES:
                file = pickle.dumps(model)
                return pickle.loads(file), file, [_needs_trust(name, "is a pickle")]
            import skops.io

            file = skops.io.dumps(model)
            others = untrusted_in(file)
            notes = [_needs_trust(name, f"holds {listed(others)}")] if others else []
            return read_skops(file, trust_all=True), file, notes
        except Exception as error:  # whatever the model's own parts raise
            raise InputError(
                f"{self._source.subject} cannot be written to {name} and read back "
                f"({printable(repr(error)[:300])}). Try the other of .skops and .pkl, or leave out "
                "--save-model and take the result's .model."
            ) from error


def _needs_trust(name: str, why: str) -> str:
    return f"{name} {why}, so opening it can run code and needs --trust-pickle."


def _present(labels: Any) -> list[Any]:
    """Without the missing ones, which have no spelling that every table shares."""
    return [each for each in plain_labels(labels) if each is not None and each == each]


def _mixed(rows: Any, others: Any, column: int) -> Any:
    """A copy, with one column from the others."""
    if is_instance(rows, "polars", "DataFrame"):
        return rows.with_columns(others[:, column])
    mixed = rows.copy()
    if isinstance(rows, np.ndarray):
        mixed[:, column] = others[:, column]
    else:
        mixed.isetitem(column, others.iloc[:, column].array)
    return mixed
