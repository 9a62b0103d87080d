"""XGBoost and LightGBM, as their libraries run them. The engine reads what they save."""

import copy
import json
import math
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from typing import Any

import numpy as np

from stillfair._core import Imported, InputError
from stillfair._models.frames import Features, Picked
from stillfair._models.predictor import Predictor
from stillfair._tables.arrays import is_instance

# As XGBoost numbers them in a saved model.
_WHOLE_TYPES = {9: "int8", 10: "uint8", 11: "int16", 12: "uint16", 13: "int32", 14: "uint32"}


class _BoosterPredictor(Predictor):
    """A library with a scikit-learn wrapper, and a bare booster that gives only probabilities."""

    imported: Imported
    may_be_random = False

    def __init__(self, model: Any, file: Imported | None = None) -> None:
        self.model = model
        self.wrapped = hasattr(model, "get_params")
        saved = b"" if file else self._saved()
        self.classes = self._wrappers_classes(saved) if self.wrapped else None
        wrapper = (len(self.classes or ()) == 2, *self._settings()) if self.wrapped else None
        try:
            self.imported = file or Imported.of(saved, wrapper)
        except InputError as error:
            raise InputError(f"The {type(model).__name__} cannot be used: {error}") from None
        self.names, self.width = self.imported.names or None, self.imported.width
        if not self.wrapped:
            self.classes = self.imported.classes or None

    def _saved(self) -> bytes:
        raise NotImplementedError

    def _wrappers_classes(self, saved: bytes) -> Any:
        has_classes = hasattr(self.model, "predict_proba")
        return np.asarray(self.model.classes_).tolist() if has_classes else None

    def _settings(self) -> tuple[float, bool]:
        """The wrapper's value for missing, and whether it stops predicting early."""
        raise NotImplementedError

    def _outputs(self, rows: Any, margins: bool = False) -> Any:
        raise NotImplementedError

    @property
    def gives_probabilities(self) -> bool:
        return self.classes is not None

    def rows(self, features: Features, picked: Picked = None) -> Any:
        batch, columns, categorical = features
        if inputs := self.imported.library_inputs(batch, columns, list(categorical)):
            return features.coded_rows(picked, self.names, inputs)
        is_matrix = isinstance(batch.native, np.ndarray)
        return features.own_rows(picked, None if is_matrix else self.names)

    def predict(self, rows: Any) -> Any:
        outputs = self._outputs(rows)
        if self.wrapped or self.classes is None:
            return outputs
        return np.take(self.classes, outputs.argmax(axis=1) if outputs.ndim == 2 else outputs > 0.5)

    def scores(self, rows: Any) -> Any:
        return super().scores(rows) if self.wrapped else self._outputs(rows)

    def margins(self, rows: Any) -> Any:
        return self._outputs(rows, margins=True) * self.imported.margin_factor


class XGBoostPredictor(_BoosterPredictor):
    absent_value = math.nan
    _missing: float | None = None

    @classmethod
    def of_file(cls, file: Imported) -> Predictor:
        import xgboost

        return cls(xgboost.Booster(model_file=bytearray(file.for_library())), file)

    def with_missing(self, code: float) -> "XGBoostPredictor":
        changed = copy.copy(self)
        changed._missing = code
        return changed

    @property
    def gives_class_numbers(self) -> bool:
        return self.classes is None and '"multi:softmax"' in self._booster.save_config()

    @property
    def _booster(self) -> Any:
        return self.model.get_booster() if self.wrapped else self.model

    def rows(self, features: Features, picked: Picked = None) -> Any:
        """XGBoost takes whole-number categories only in the very type that it was fitted to."""
        rows = super().rows(features, picked)
        kinds = rows.dtypes if is_instance(rows, "pandas", "DataFrame") else ()
        for at, kind in enumerate(kinds):
            is_whole = kind == "category" and kind.categories.dtype == np.int64
            if is_whole and (own := self._category_types.get(at)):
                labels = kind.categories.astype(own)
                if (labels == kind.categories).all():
                    rows.isetitem(at, rows.iloc[:, at].cat.rename_categories(labels))
        return rows

    @cached_property
    def _category_types(self) -> dict[int, str]:
        saved = json.loads(self._booster.save_raw("json"))["learner"]["gradient_booster"]
        kept = saved.get("gbtree", saved)["model"].get("cats", {}).get("enc", ())
        return {at: _WHOLE_TYPES.get(labels.get("type"), "") for at, labels in enumerate(kept)}

    def _saved(self) -> bytes:
        return bytes(self._booster.save_raw("ubj"))

    def _settings(self) -> tuple[float, bool]:
        return math.nan if self.model.missing is None else float(self.model.missing), False

    def _outputs(self, rows: Any, margins: bool = False) -> Any:
        if self.wrapped:
            return self.model.predict(rows, output_margin=margins)
        missing = self.imported.missing if self._missing is None else self._missing
        if '"gblinear"' in self.model.save_config():
            import xgboost

            return self.model.predict(xgboost.DMatrix(rows, missing=missing))
        kind = "margin" if margins else "value"
        return self.model.inplace_predict(
            rows, iteration_range=(0, self.imported.rounds), predict_type=kind, missing=missing
        )


class LightGBMPredictor(_BoosterPredictor):
    @classmethod
    def of_file(cls, file: Imported) -> Predictor:
        import lightgbm

        with _warnings_to_stderr():
            return cls(lightgbm.Booster(model_str=file.for_library().decode()), file)

    def scores(self, rows: Any) -> Any:
        with _warnings_to_stderr():
            return super().scores(rows)

    def _saved(self) -> bytes:
        # This stops at the best round, as predict does.
        text: str = (self.model.booster_ if self.wrapped else self.model).model_to_string()
        return text.encode()

    def _wrappers_classes(self, saved: bytes) -> Any:
        """With an objective of the user's own, its predict gives scores."""
        is_custom = b"\nobjective=" not in saved or b"\nobjective=custom" in saved
        return None if is_custom else super()._wrappers_classes(saved)

    def _settings(self) -> tuple[float, bool]:
        return math.nan, bool(self.model.get_params().get("pred_early_stop"))

    def _outputs(self, rows: Any, margins: bool = False) -> Any:
        with _warnings_to_stderr():
            return self.model.predict(rows, raw_score=margins)


def booster_from(file: bytes, library: str, wrapper: Any = None) -> Any:
    """The file's Booster, inside a copy of the scikit-learn `wrapper` if there is one."""
    if library == "xgboost":
        import xgboost

        booster: Any = xgboost.Booster(model_file=bytearray(file))
    else:
        import lightgbm

        with _warnings_to_stderr():
            booster = lightgbm.Booster(model_str=file.decode())
    if wrapper is None:
        return booster
    # A search stands for its best estimator. Neither library has a public way to set the booster.
    wrapper = copy.deepcopy(getattr(wrapper, "best_estimator_", wrapper))
    if not hasattr(wrapper, "_Booster"):
        return booster
    wrapper._Booster = booster
    return wrapper


@contextmanager
def _warnings_to_stderr() -> Iterator[None]:
    """LightGBM prints its warnings, and standard output is for results."""
    with redirect_stdout(sys.stderr), warnings.catch_warnings():
        # A matrix has been put in the model's order.
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        yield
