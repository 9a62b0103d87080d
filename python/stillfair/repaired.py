"""The estimator that `repair` makes of a scikit-learn one. Saved files name this module."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metaestimators import available_if

# A forest's probability can be 0 or 1, which no added tree could move.
_LEAST_CHANCE = 1e-6


class RepairedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A fitted classifier, with trees added to its log-odds or, if it has none, its raw score.

    `trees` is a JSON list. A tree is a leaf's value, or `[column, test, missing_left, left,
    right]`. A row goes left if its number is at most `test`, or its label's place among the
    column's `labels` is in the list `test`. The columns are those that `estimator` is given.
    """

    def __init__(self, estimator: Any, trees: str, labels: Sequence[Sequence[Any] | None]) -> None:
        self.estimator = estimator
        self.trees = trees
        self.labels = labels

    @property
    def classes_(self) -> Any:
        return self.estimator.classes_

    @property
    def n_features_in_(self) -> Any:
        return self.estimator.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self.estimator.feature_names_in_

    def fit(self, X: Any, y: Any) -> None:
        raise TypeError("A repaired model is confirmed as it is. Fit a new one, and repair that.")

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Above 0 for the second class."""
        margins = np.zeros(X.shape[0] if hasattr(X, "shape") else len(X))
        names = getattr(self, "feature_names_in_", None) if hasattr(X, "columns") else None
        columns: dict[int, NDArray[np.float64]] = {}

        def add(tree: Any, rows: NDArray[np.intp]) -> None:
            if not isinstance(tree, list):
                margins[rows] += tree
                return
            at, test, missing_left, left, right = tree
            if at not in columns:
                columns[at] = numbers_in(X, at if names is None else names[at], self.labels[at])
            values = columns[at][rows]
            if isinstance(test, list):
                goes_left = np.isin(values, test)
            else:
                goes_left = ~(values > test) if missing_left else values <= test
            for branch, some in (left, rows[goes_left]), (right, rows[~goes_left]):
                if some.size:
                    add(branch, some)

        for tree in json.loads(self.trees):
            add(tree, np.arange(len(margins)))
        # Last, since a transformer may write to its rows.
        return margins + margins_of(self.estimator, X)

    def predict(self, X: Any) -> Any:
        return self.classes_[(self.decision_function(X) > 0).astype(int)]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """On the scale of the original's cut-off, but no longer calibrated."""
        second = expit(self.decision_function(X))
        return np.stack([1 - second, second], axis=1)


def margins_of(estimator: Any, rows: Any) -> NDArray[np.float64]:
    """The log-odds of the second class, or else the raw score."""
    if not hasattr(estimator, "predict_proba"):
        return np.array(estimator.decision_function(rows), float).ravel()
    second = np.asarray(estimator.predict_proba(rows), float)[:, 1]
    return np.asarray(logit(np.clip(second, _LEAST_CHANCE, 1 - _LEAST_CHANCE)))


def numbers_in(rows: Any, column: int | str, labels: Sequence[Any] | None) -> NDArray[np.float64]:
    """A column's numbers, or its labels' places. A missing value or another label is NaN."""
    rows = np.asarray(rows, object) if isinstance(rows, list) else rows
    values = _safe_indexing(rows.tocsc() if hasattr(rows, "tocsc") else rows, column, axis=1)
    values = values.toarray().ravel() if hasattr(values, "toarray") else values
    if labels is None:
        if hasattr(values, "iloc"):
            return np.asarray(values.to_numpy(float, na_value=np.nan))
        return np.asarray(values).astype(float)
    places = {label: at for at, label in enumerate(labels)}
    return np.array([places.get(value, np.nan) for value in np.asarray(values).tolist()], float)
