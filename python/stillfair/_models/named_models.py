"""Libraries with no importer, which keep the names of their features in their own way."""

from collections.abc import Mapping, Sequence
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np

from stillfair._models.frames import Features, Picked
from stillfair._models.predictor import Predictor
from stillfair._tables.arrays import is_instance

_MLFLOW_NUMBERS = {
    "boolean": "bool",
    "integer": "int32",
    "long": "int64",
    "float": "float32",
    "double": "float64",
}


class CatBoostPredictor(Predictor):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        names = list(model.feature_names_)
        # A model that was loaded from a file says that it has 0 features.
        self.width = len(names)
        self.names = None if names == [str(at) for at in range(len(names))] else names
        self.classes = self.classes or None

    @classmethod
    def of_file(cls, data: bytes) -> Predictor:
        """The file does not say which class saved it, and each predicts in its own way."""
        import catboost

        # Loaded from bytes, a regressor forgets its loss, and so the scale of its outputs.
        with NamedTemporaryFile() as file:
            file.write(data)
            file.flush()
            bare = catboost.CatBoost().load_model(file.name)
            is_classifier = len(bare.classes_) or bare.get_param("loss_function") == "CrossEntropy"
            kind = catboost.CatBoostClassifier if is_classifier else catboost.CatBoostRegressor
            return cls(kind().load_model(file.name))

    @property
    def takes_polars(self) -> bool:
        return False

    def rows(self, features: Features, picked: Picked = None) -> Any:
        """A file's true and false may have been booleans or texts in training. CatBoost keeps only
        hashes of its categories, and would take the other form for an unseen one."""
        batch, categories = features.batch, self.model.get_cat_feature_indices()
        if not categories or batch.is_callers_frame():
            return super().rows(features, picked)
        rows = features.own_rows(picked, self.names, earlier=self._column_kinds, texts=self.texts)
        texts = {
            at: features.texts(at)[slice(None) if picked is None else picked]
            for at in categories
            if rows.dtypes.iloc[at].kind == "b"
            and batch.column(features.columns[at]).type != "bool"
        }
        known = {
            at: own
            for at, own in texts.items()
            # Another column's unseen labels could hide this one's effect, so both forms are tried.
            if any(
                not np.array_equal(
                    *(self._leaves(rows, others | {at: each}) for each in (own, "\1"))
                )
                for others in ({}, texts)
            )
        }
        return _with_columns(rows, known)

    def _leaves(self, rows: Any, columns: Mapping[int, Any]) -> Any:
        return self.model.calc_leaf_indexes(_with_columns(rows, columns))


def _with_columns(frame: Any, columns: Mapping[int, Any]) -> Any:
    changed = frame.copy(deep=False)
    for at, values in columns.items():
        changed.isetitem(at, values)
    return changed


def signed_columns(inputs: Sequence[Mapping[str, Any]]) -> list[str]:
    """Those that the inputs of an MLflow signature name. A tensor's name is no column's."""
    names = [each.get("name") for each in inputs if each["type"] != "tensor"]
    return [name for name in names if name] if all(isinstance(n, str) for n in names) else []


class PyfuncPredictor(Predictor):
    """MLflow refuses rows whose types are not those of the signature, such as 1 for 1.0."""

    def __init__(self, model: Any) -> None:
        self.model = model
        schema = model.metadata.get_input_schema()
        self._inputs = schema.to_dict() if schema else []
        self.names = signed_columns(self._inputs) or None

    @property
    def takes_polars(self) -> bool:
        return False

    def rows(self, features: Features, picked: Picked = None) -> Any:
        import pandas

        rows = slice(None) if picked is None else picked
        if [each["type"] for each in self._inputs] == ["tensor"]:
            kind = self._inputs[0]["tensor-spec"]["dtype"]
            columns = [features.numbers(at, kind) for at in range(len(features.columns))]
            return np.stack(columns, axis=1)[rows]
        if not self.names:
            return super().rows(features, picked)
        return pandas.DataFrame(
            {name: self._column(features, at)[rows] for at, name in enumerate(self.names)}
        )

    def _column(self, features: Features, at: int) -> Any:
        kind = self._inputs[at]["type"]
        if kind in _MLFLOW_NUMBERS:
            return features.numbers(at, _MLFLOW_NUMBERS[kind])
        if kind == "string":
            return features.texts(at)
        alone = Features(features.batch, (features.columns[at],))
        return alone.own_rows(None, alone.columns, polars=False).iloc[:, 0].array


class StatsmodelsPredictor(Predictor):
    """Without a formula, `predict` reads columns by position, and among them the constant."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.design: list[str] = []
        self._constant: dict[str, float] = {}
        data = getattr(getattr(model, "model", None), "data", None)
        frame: Any = getattr(data, "orig_exog", None)
        if (
            is_instance(frame, "pandas", "DataFrame")
            and getattr(model.model, "formula", None) is None
            and all(isinstance(name, str) for name in frame)
        ):
            self.design = list(frame)
            # The column that add_constant makes is seldom in the caller's table.
            if "const" in frame and (frame["const"] == 1).all():
                self._constant = {"const": 1.0}
            self.names = [name for name in self.design if name not in self._constant]

    def rows(self, features: Features, picked: Picked = None) -> Any:
        if not self.design:
            return super().rows(features, picked)
        names = self.design if len(features.columns) == len(self.design) else self.names
        rows = features.own_rows(picked, names, polars=False)
        return rows.assign(**self._constant)[self.design]
