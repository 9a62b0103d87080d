"""A gap as a score for scikit-learn's searches."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from inspect import signature
from types import SimpleNamespace
from typing import Any

import numpy as np

from stillfair._api.audit import audit
from stillfair._core import InputError, needs_truth
from stillfair._tables import open_table
from stillfair._tables.arrays import is_instance
from stillfair._text import listed

_OF_ROWS = ("group", "within", "weight", "count", "id", "cluster")
_OF_GAPS = (
    *("positive", "truth_positive", "threshold", "top", "classes", "cutoffs", "range", "scale"),
    *("bins", "min_share", "seed", "threads"),
)
_METHODS = ("predict", "predict_proba", "decision_function")
_POSITION = "position in the fold"


def scorer(group: Any, *, metric: str = "selection_rate", **options: Any) -> Any:
    """Minus the gap between groups, as a `scoring` for GridSearchCV or cross_validate.

    `group` names columns of X or levels of its index. If X lacks them, give a pandas Series or
    frame that shares X's index, as `within` and `weight` may be too. The other keywords are those
    of `audit` that shape a gap. The model is given X as it is. The score is NaN if some group has
    no rate. It is an estimate, so audit the chosen model on rows that the search did not see.
    """
    # A search would turn a later refusal into a score of NaN.
    if others := sorted(options.keys() - {*_OF_ROWS, *_OF_GAPS}):
        taken = ", ".join((*_OF_ROWS, "metric", *_OF_GAPS))
        raise InputError(f"A scorer does not take {listed(others)}. It takes {taken}.")
    options |= {"group": group, "metric": metric}
    for name, value in options.items():
        if _has_index(value) and not value.index.is_unique:
            raise InputError(
                f"The index of {name} repeats a label, so its rows cannot be found by it."
            )
        if name in _OF_ROWS and not (value is None or _has_index(value) or _names_in(value)):
            raise InputError(
                f"A scorer cannot tell which values of an array belong to a fold. Give {name} as "
                "names of columns, or as a pandas Series that shares the index of X."
            )
    return _Scorer(options, needs_truth(metric))


@dataclass(frozen=True, eq=False, repr=False)
class _Scorer:
    options: dict[str, Any]
    reads_truth: bool

    def __call__(self, estimator: Any, rows: Any, truth: Any = None) -> float:
        options = {name: _in_fold(value, rows) for name, value in self.options.items()}
        if self.reads_truth:
            # The truth of a search is written in its model's labels.
            options = {"truth": truth, "truth_positive": options.get("positive")} | options
        table = _named_columns(rows, options) | {_POSITION: np.arange(len(rows))}
        model = _on_fold(estimator, rows, options.get("seed", 0))
        result = audit(table, decision=model, features=[_POSITION], **options)
        # Otherwise a model could close the gap by leaving a group with no rate.
        metrics = result.metrics.values()
        values = [each.value.estimate for each in metrics]
        left_out = result.coverage.left_out
        rates = [g.estimate for each in metrics for g in each.groups if g.name not in left_out]
        if None in values + rates:
            return math.nan
        return -max(value or 0.0 for value in values)


def _in_fold(value: Any, rows: Any) -> Any:
    if not _has_index(value):
        return value
    if not _has_index(rows):
        raise InputError("X has no pandas index by which to find each row's values in a Series.")
    return value.loc[rows.index]


def _on_fold(estimator: Any, rows: Any, seed: int) -> SimpleNamespace:
    """The model's outputs by position, so that the audit chooses which to read. X may be no table,
    or be the training rows, for which the model itself would be refused."""

    def by_position(method: Callable[[Any], Any]) -> Callable[[Any], Any]:
        seeded = {"random_state": seed} if "random_state" in signature(method).parameters else {}
        outputs = cache(lambda: np.asarray(method(rows, **seeded)))
        return lambda asked: outputs()[np.asarray(asked)[:, 0]]

    methods = {n: by_position(getattr(estimator, n)) for n in _METHODS if hasattr(estimator, n)}
    return SimpleNamespace(classes_=getattr(estimator, "classes_", None), **methods)


def _named_columns(rows: Any, options: dict[str, Any]) -> dict[str, Any]:
    if not (names := [name for key in _OF_ROWS for name in _names_in(options.get(key))]):
        return {}
    [batch] = open_table(rows, None, names).batches(names, len(rows))
    return batch.arrays


def _names_in(value: Any) -> list[str]:
    """Empty unless it names columns."""
    names = list(value) if isinstance(value, list | tuple) else [value]
    return names if all(isinstance(name, str) for name in names) else []


def _has_index(value: Any) -> bool:
    return is_instance(value, "pandas", "Series", "DataFrame")
