"""scikit-learn pipelines. The library runs the transformers, and we score the last step."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from stillfair._core import Model
from stillfair._models.frames import Features
from stillfair._models.predictor import Outputs, Predictor, Translation, UntranslatableError
from stillfair._tables import open_table
from stillfair._tables.arrays import is_array, is_instance
from stillfair._tables.features import columns_to_read

_WIDEST_SPARSE = 256
# What libraries call the columns of a matrix.
_NUMBERED = re.compile(r"(Column_)?\d+")
# Steps under which a linear model stays linear in each numeric column.
_AFFINE = {"MaxAbsScaler", "MinMaxScaler", "PCA", "RobustScaler", "SimpleImputer", "StandardScaler"}
_ENCODERS = {"OneHotEncoder", "OrdinalEncoder"}


def known_labels(step: Any) -> dict[int, Sequence[Any]]:
    """The labels that encoders know, by the position of the column that reaches them unchanged."""
    if hasattr(step, "categories_"):
        return dict(enumerate(labels.tolist() for labels in step.categories_))
    if hasattr(step, "transformers_"):
        positions = getattr(step, "_transformer_to_input_indices", {})
        return {
            positions[name][at]: labels
            for name, branch, _ in step.transformers_
            for at, labels in known_labels(branch).items()
            if at < len(positions.get(name, ()))
        }
    # An imputer's own text for a missing value, such as "?", must reach it as it is.
    markers: list[str] = []
    for _, inner in getattr(step, "steps", ()):
        if type(inner).__name__ == "SimpleImputer":
            markers += [inner.missing_values] * isinstance(inner.missing_values, str)
        elif inner not in (None, "passthrough"):
            return {at: [*labels, *markers] for at, labels in known_labels(inner).items()}
    return {at: labels for m in _members(step) for at, labels in known_labels(m).items()}


def _dropped_by(step: Any) -> set[int]:
    """The columns that a pipeline's opening ColumnTransformer passes to nothing."""
    kind = type(step).__name__
    if kind == "Pipeline":
        return _dropped_by(step.steps[0][1])
    if kind != "ColumnTransformer":
        return set()
    positions = step._transformer_to_input_indices
    kept = [positions[name] for name, branch, _ in step.transformers_ if branch != "drop"]
    return set(range(step.n_features_in_)).difference(*kept)


def _members(step: Any) -> list[Any]:
    """A wrapper, such as a calibration or a vote, gives these the rows as they come."""
    members = [getattr(step, name, None) for name in ("best_estimator_", "estimator_", "estimator")]
    members += [*getattr(step, "calibrated_classifiers_", ())[:1]]
    members += [*getattr(step, "named_estimators_", {}).values()]
    return [member for member in members if member is not None]


def _carried_names(step: Any) -> list[str]:
    for attribute in ("feature_names_in_", "feature_names_", "feature_name_", "feature_names"):
        names: Any = getattr(step, attribute, None)
        if is_array(names) and not any(_NUMBERED.fullmatch(str(name)) for name in names):
            return list(map(str, names))
    return next(filter(None, map(_carried_names, _members(step))), [])


def _wraps_lightgbm(step: Any) -> bool:
    return is_instance(step, "lightgbm", "LGBMModel") or any(map(_wraps_lightgbm, _members(step)))


class EstimatorPredictor(Predictor):
    """An estimator with no importer, whose encoders still tell how to read a file's text."""

    @property
    def takes_polars(self) -> bool:
        """LightGBM takes Polars' whole numbers for category codes, and aborts on its categories."""
        return not _wraps_lightgbm(self.model)

    def likely_names(self) -> Sequence[str]:
        return _carried_names(self.model)

    def dropped(self) -> Collection[int]:
        return _dropped_by(self.model)

    def categories(self) -> Mapping[int, Sequence[Any]]:
        return {at: held for at, held in known_labels(self.model).items() if at < (self.width or 0)}


class PipelinePredictor(EstimatorPredictor):
    is_pipeline = True

    def __init__(self, model: Any, last: Predictor) -> None:
        super().__init__(model)
        self.last = last
        self.classes = last.classes
        self.is_softmax = last.is_softmax
        self.imported = last.imported

    def leaf_counts(self) -> Model | None:
        return self.last.leaf_counts()

    def drawn_rows(self) -> Any:
        return self.last.drawn_rows()

    def translate(self, threads: int) -> Translation | Outputs:
        return self.last.translate(threads)

    def coded(self) -> Mapping[int, Sequence[Any]]:
        return self.last.coded()

    def transformed(self, features: Features) -> Features:
        """The rows that reach the last step."""
        rows, batch, last = self.rows(features), features.batch, self.last
        with self.refusing("A pipeline"):
            for _, step in self.model.steps[:-1]:
                rows = rows if step in (None, "passthrough") else step.transform(rows)
        if hasattr(rows, "tocoo"):
            if rows.shape[1] > _WIDEST_SPARSE:
                raise UntranslatableError(f"it reads {rows.shape[1]:,} sparse features")
            if isinstance(last, PipelinePredictor):
                raise UntranslatableError("it passes sparse features to another pipeline")
            cells = rows.tocoo()
            cells.sum_duplicates()
            rows = np.full(rows.shape, last.absent_value, order="F")
            rows[cells.row, cells.col] = cells.data
        table = open_table(rows)
        if len(set(table.names)) < len(table.names) or table.rows != batch.rows:
            raise UntranslatableError("its transformers repeat a column or change the rows")
        parts = list(table.batches(columns_to_read(table, table.names), batch.rows))
        if len(parts) != 1:
            raise UntranslatableError("its transformers give their rows in pieces")
        reached = Features(parts[0], tuple(table.names))
        return last.transformed(reached) if isinstance(last, PipelinePredictor) else reached


def nonlinear_step(steps: Iterable[Any]) -> str:
    """The class of the first under which a linear model does not stay linear, if there is one."""
    return next(filter(None, map(_nonlinear_part, steps)), "")


def _nonlinear_part(step: Any) -> str:
    kind = type(step).__name__
    if kind == "ColumnTransformer":
        return nonlinear_step(branch for _, branch, _ in step.transformers_)
    if kind == "Pipeline":
        return nonlinear_step(each for _, each in step.steps)
    is_linear = (
        step in (None, "passthrough", "drop")
        or (kind == "FunctionTransformer" and step.func is None)
        or (kind in _AFFINE | _ENCODERS and _treats_all_numbers_alike(step))
    )
    return "" if is_linear else kind


def _treats_all_numbers_alike(step: Any) -> bool:
    marker = getattr(step, "missing_values", None)
    is_number = isinstance(marker, int | float) and not np.isnan(marker)
    return not is_number and not getattr(step, "clip", False)
