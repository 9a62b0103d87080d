"""Finds the importer for a fitted model."""

from collections.abc import Callable
from functools import cache
from typing import Any

from stillfair._core import InputError
from stillfair._models import scikit
from stillfair._models.boosters import LightGBMPredictor, XGBoostPredictor
from stillfair._models.frames import Features, Picked
from stillfair._models.model_file import EncodedModel
from stillfair._models.named_models import CatBoostPredictor, PyfuncPredictor, StatsmodelsPredictor
from stillfair._models.pipelines import EstimatorPredictor, PipelinePredictor
from stillfair._models.predictor import Predictor
from stillfair._models.torch_models import TorchPredictor
from stillfair._tables.arrays import is_instance

_OVERRIDES = frozenset(("predict", "predict_proba", "decision_function"))


class EncodedPredictor(Predictor):
    """Our own model. It has no labels: its positive decision is the positive one."""

    def __init__(self, model: EncodedModel) -> None:
        self.model = model
        self.imported = model.imported
        self.names = model.imported.names


def predictor_for(model: Any) -> Predictor:
    if isinstance(model, Predictor):
        return model
    if is_instance(model, "torch.nn", "Module") and not hasattr(model, "predict"):
        return TorchPredictor(model)
    importer = _importer_of(type(model))  # type: ignore[arg-type]
    if importer is None or not _OVERRIDES.isdisjoint(vars(model)):
        if isinstance(model, type) or not (callable(model) or hasattr(model, "predict")):
            raise InputError(
                f"A {type(model).__name__} is not a model. Pass a fitted model, a function of the "
                "rows, or the path of a model file."
            )
        importer = EstimatorPredictor
    if importer in scikit.PREDICTORS.values() and not any(key[-1] == "_" for key in vars(model)):
        raise InputError(f"The {type(model).__name__} has not been fitted. Call its fit first.")
    try:
        return importer(model)
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"The {type(model).__name__} cannot be used: {error}") from error


def _search(search: Any) -> Predictor:
    return predictor_for(search.best_estimator_)


def _fair_search(search: Any) -> Predictor:
    return predictor_for(search.predictors_[search.best_idx_])


class _MixturePredictor(Predictor):
    """Fairlearn's ExponentiatedGradient, which hands the rows as they come to its members."""

    def __init__(self, model: Any) -> None:
        self.model = model
        # A member whose labels were all alike is a constant, which may know no features.
        fitted = (each for each in model.predictors_ if type(each).__name__ != "DummyClassifier")
        self._member = member = predictor_for(next(fitted, model.predictors_[0]))
        self.names, self.width = member.names, member.width

    def rows(self, features: Features, picked: Picked = None) -> Any:
        return self._member.rows(features, picked)


def _pipeline(pipeline: Any) -> Predictor:
    last = predictor_for(pipeline.steps[-1][1])
    return last if len(pipeline.steps) == 1 else PipelinePredictor(pipeline, last)


@cache
def _importer_of(kind: type) -> Callable[[Any], Predictor] | None:
    """By exact class, since a subclass may decide in its own way."""
    if kind is EncodedModel:
        return EncodedPredictor
    library, name = kind.__module__.partition(".")[0], kind.__name__
    if library == "sklearn":
        others = {"Pipeline": _pipeline, "GridSearchCV": _search, "RandomizedSearchCV": _search}
        return scikit.PREDICTORS.get(name) or others.get(name)
    if library == "xgboost" and (name == "Booster" or name.startswith("XGB")):
        return XGBoostPredictor
    if library == "lightgbm" and (name == "Booster" or name.startswith("LGBM")):
        return LightGBMPredictor
    if library == "fairlearn":
        return {"GridSearch": _fair_search, "ExponentiatedGradient": _MixturePredictor}.get(name)
    if library == "mlflow" and name == "PyFuncModel":
        return PyfuncPredictor
    return {"catboost": CatBoostPredictor, "statsmodels": StatsmodelsPredictor}.get(library)
