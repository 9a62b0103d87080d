"""A gap as a score for scikit-learn's searches."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from stillfair._api.audit import audit
from stillfair._core import InputError, own_metric_names
from stillfair._tables.arrays import is_instance

_OF_ROWS = ("group", "within", "weight", "count", "id", "cluster")
_FACE = (
    *("predict", "predict_proba", "decision_function"),
    *("classes_", "feature_names_in_", "n_features_in_"),
)


def scorer(group: Any, *, metric: str = "selection_rate", **options: Any) -> Any:
    """Minus the gap between groups, as a `scoring` for GridSearchCV or cross_validate.

    `group` names columns of X or levels of its index. If X lacks them, give a pandas Series or
    frame that shares X's index. Other keywords are those of `audit`, and may be such a Series too.
    The score is NaN if some group has no rate. It is an estimate, so audit the chosen model on
    rows that the search did not see.
    """
    own_metric_names(metric)  # A search would turn the refusal into a score of NaN.
    options |= {"group": group, "metric": metric}
    for name, value in options.items():
        if _has_index(value) and not value.index.is_unique:
            raise InputError(
                f"The index of {name} repeats a label, so its rows cannot be found by it."
            )
        if name in _OF_ROWS and not (value is None or _has_index(value) or _are_names(value)):
            raise InputError(
                f"A scorer cannot tell which values of an array belong to a fold. Give {name} as "
                "names of columns, or as a pandas Series that shares the index of X."
            )
    return _Scorer(options)


@dataclass(frozen=True, eq=False, repr=False)
class _Scorer:
    options: dict[str, Any]

    def __call__(self, estimator: Any, rows: Any, truth: Any = None) -> float:
        options = {name: _in_fold(value, rows) for name, value in self.options.items()}
        if not hasattr(estimator, "feature_names_in_") and hasattr(rows, "columns"):
            options.setdefault("features", list(map(str, rows.columns)))
        # The truth of a search is written in its model's labels.
        if any(isinstance(label, str) for label in getattr(estimator, "classes_", ())):
            options.setdefault("truth_positive", options.get("positive"))
        # A search may score the training rows too, which the model itself would be refused for.
        face = {name: getattr(estimator, name) for name in _FACE if hasattr(estimator, name)}
        result = audit(rows, decision=SimpleNamespace(**face), truth=truth, **options)
        # Otherwise a model could close the gap by leaving a group with no rate.
        metrics = result.metrics.values()
        values = [each.value.estimate for each in metrics]
        if None in values or any(g.estimate is None for each in metrics for g in each.groups):
            return math.nan
        return -max(value or 0.0 for value in values)


def _in_fold(value: Any, rows: Any) -> Any:
    if not _has_index(value):
        return value
    if not _has_index(rows):
        raise InputError("X has no pandas index by which to find each row's values in a Series.")
    return value.loc[rows.index]


def _are_names(value: Any) -> bool:
    names = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(name, str) for name in names)


def _has_index(value: Any) -> bool:
    return is_instance(value, "pandas", "Series", "DataFrame")
