"""Opens an MLflow model: as its library's own file where it has one, and otherwise by MLflow."""

import json
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stillfair._core import Imported, InputError
from stillfair._models.boosters import LightGBMPredictor, XGBoostPredictor
from stillfair._models.files import predictor_of, refusing
from stillfair._models.mlflow_folders import MANIFEST, MlflowModel
from stillfair._models.named_models import StatsmodelsPredictor, signed_columns
from stillfair._models.objects import predictor_for
from stillfair._models.predictor import Predictor
from stillfair._text import listed, quoted

# The key under which each flavour names the file that we can open ourselves.
_FILE_KEYS = {
    "sklearn": "pickled_model",
    **dict.fromkeys(("xgboost", "lightgbm", "catboost", "onnx"), "data"),
}
# MLflow's load_model gives these as objects that we know.
_KNOWN_OBJECTS = {*_FILE_KEYS, "pytorch", "statsmodels"} - {"onnx"}
# By hash. A model's code may read its files at any time, so they stay until the process ends.
_UNPACKED: dict[str, TemporaryDirectory[str]] = {}


def opened(saved: MlflowModel, trust_pickle: bool, threads: int) -> tuple[Predictor, list[str]]:
    """The model, and the columns of its signature."""
    with refusing(Path(saved.name), "an MLflow model", "mlflow"):
        import yaml

        manifest = yaml.safe_load(saved.files[MANIFEST])
        signature = manifest.get("signature") or {}
        inputs, params = (json.loads(signature.get(key) or "[]") for key in ("inputs", "params"))
        columns = signed_columns(inputs)
        served = manifest["flavors"].get("python_function", {})
        flavour = _flavour_of(saved, manifest["flavors"], params)
        settings = manifest["flavors"].get(flavour, {})
        code = settings.get("code") or served.get("code")
        file = None if code and trust_pickle else _own_file(flavour, settings)
    if file:
        path = Path(saved.name.removesuffix(MANIFEST), file)
        with refusing(path, "a model"):
            imported = Imported.of_file(
                _whole_graph(saved, file) if flavour == "onnx" else saved.files[file]
            )
        if not (predictor := predictor_of(path, imported, trust_pickle, threads)):
            raise InputError(f"Reading {quoted(saved.name)} needs the package {flavour}.")
        if isinstance(predictor, XGBoostPredictor):
            predictor = _as_saved_class(predictor, settings)
    elif trust_pickle:
        with refusing(Path(saved.name), "an MLflow model", "mlflow"):
            loader = import_module(f"mlflow.{flavour if flavour in _KNOWN_OBJECTS else 'pyfunc'}")
            predictor = predictor_for(loader.load_model(_unpacked(saved, code)))
    else:
        raise InputError(
            f"The model {quoted(saved.name)} must be opened by MLflow, which runs any code that it "
            "holds. Give --trust-pickle only if you trust whoever wrote it."
        )
    _require_same_order(saved, predictor, columns)
    texts = {each.get("name") for each in inputs if each["type"] == "string"}
    predictor.texts = [at for at, name in enumerate(predictor.names or columns) if name in texts]
    if flavour and (method := served.get("predict_fn", "predict")) != "predict":
        note = f"is served by MLflow through {quoted(str(method))}, but is read here as its own "
        predictor.notes = [*predictor.notes, note + "library's model"]
    return predictor, columns


def _flavour_of(saved: MlflowModel, flavours: dict[str, Any], params: list[Any]) -> str:
    """Empty if MLflow would serve it otherwise than that library's own file or object decides."""
    known = (name for name in flavours if name in _KNOWN_OBJECTS or name in _FILE_KEYS)
    served = flavours.get("python_function", {})
    loader = served.get("loader_module")
    flavour = next((name for name in known if loader in (None, f"mlflow.{name}")), "")
    if flavour not in _FILE_KEYS:
        return flavour
    settings = flavours[flavour]
    own = settings[_FILE_KEYS[flavour]]
    files = {own, served.get("model_path", own), served.get("data", own)}
    if absent := files - saved.files.keys():
        raise InputError(f"it has no file {quoted(str(absent.pop()))}")
    # MLflow hands their defaults, such as an iteration_range, to XGBoost's predict.
    has_params = flavour == "xgboost" and any(
        each.get("default") and each["name"] != "validate_features" for each in params
    )
    # CatBoost's base class predicts raw scores, whatever its loss.
    is_raw = settings.get("model_type") == "CatBoost"
    return "" if len(files) > 1 or has_params or is_raw else flavour


def _as_saved_class(predictor: XGBoostPredictor, settings: dict[str, Any]) -> Predictor:
    """A Booster that was loaded from a classifier's file keeps its mark, yet uses every round."""
    is_booster = settings.get("model_class", "Booster").endswith("Booster")
    if not (is_booster and predictor.imported.rounds):
        return predictor
    predictor.model.set_attr(scikit_learn=None, best_iteration=None)
    return XGBoostPredictor.of_file(Imported.of_file(bytes(predictor.model.save_raw("ubj"))))


def _require_same_order(saved: MlflowModel, predictor: Predictor, columns: list[str]) -> None:
    """These libraries read a frame by position, whatever its columns are called."""
    names = predictor.names
    if not (names and columns and isinstance(predictor, LightGBMPredictor | StatsmodelsPredictor)):
        return
    if isinstance(predictor, StatsmodelsPredictor) and len(columns) > len(names):
        names = predictor.design or names
    own, signed = ([name.replace(" ", "_") for name in each] for each in (names, columns))
    if own != signed:
        raise InputError(
            f"The MLflow model {quoted(saved.name)} was fitted to {listed(names)}, but MLflow "
            f"gives it {listed(columns)} in their places. Save it with the signature of its "
            "training rows."
        )


def _own_file(flavour: str, settings: dict[str, Any]) -> str | None:
    is_subclass = flavour == "xgboost" and not settings.get("model_class", "xgboost.").startswith(
        "xgboost."
    )
    if flavour not in _FILE_KEYS or is_subclass or settings.get("save_format", "cbm") != "cbm":
        return None
    return str(settings[_FILE_KEYS[flavour]])


def _whole_graph(saved: MlflowModel, file: str) -> bytes:
    """MLflow keeps an ONNX model's larger weights in a file beside it."""
    import onnx

    return bytes(onnx.load(Path(_unpacked(saved, None), file)).SerializeToString())


def _unpacked(saved: MlflowModel, code: str | None) -> str:
    if code:
        _require_no_other_version(saved, code)
    if (key := saved.sha256) not in _UNPACKED:
        folder = TemporaryDirectory()
        for name, data in saved.files.items():
            (path := Path(folder.name, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        _UNPACKED[key] = folder
    return _UNPACKED[key].name


def _require_no_other_version(saved: MlflowModel, code: str) -> None:
    """Python imports a module once, so one model would silently run another's code, or read the
    data that lies beside that."""
    own = {
        name.removeprefix(f"{code}/"): data
        for name, data in saved.files.items()
        if name.startswith(f"{code}/")
    }
    beside = {name for name in own if not name.endswith(".py")}

    @cache
    def has_same_data(root: Path) -> bool:
        return all((root / n).is_file() and (root / n).read_bytes() == own[n] for n in beside)

    for name in sorted(own.keys() - beside):
        module = name[:-3].removesuffix("/__init__").replace("/", ".")
        others = [Path(folder.name, code, name) for folder in _UNPACKED.values()]
        others.append(Path(getattr(sys.modules.get(module), "__file__", None) or ""))
        for other in filter(Path.is_file, others):
            root = Path(other.as_posix().removesuffix(name))
            if other.read_bytes() != own[name] or not has_same_data(root):
                raise InputError(
                    f"another version of its module {quoted(module)} is in use. Save its decisions "
                    "with stillfair.decide in a process of its own, and give them as a column"
                )
