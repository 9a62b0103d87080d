"""Opens an MLflow model: as its library's own file where it has one, and otherwise by MLflow."""

import json
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stillfair._core import Imported, InputError
from stillfair._models.files import predictor_of, refusing
from stillfair._models.mlflow_folders import MANIFEST, MlflowModel
from stillfair._models.named_models import signed_columns
from stillfair._models.objects import predictor_for
from stillfair._models.predictor import Predictor
from stillfair._text import quoted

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
        inputs = json.loads((manifest.get("signature") or {}).get("inputs") or "[]")
        columns = signed_columns(inputs)
        served = manifest["flavors"].get("python_function", {})
        flavour = _flavour_of(manifest["flavors"], served)
        settings = manifest["flavors"].get(flavour, {})
        code = settings.get("code") or served.get("code")
        file = None if code and trust_pickle else _own_file(saved, flavour, settings)
    if file:
        path = Path(saved.name.removesuffix(MANIFEST), file)
        with refusing(path, "a model"):
            imported = Imported.of_file(
                _whole_graph(saved, file) if flavour == "onnx" else saved.files[file]
            )
        if not (predictor := predictor_of(path, imported, trust_pickle, threads)):
            raise InputError(f"Reading {quoted(saved.name)} needs the package {flavour}.")
    elif trust_pickle:
        with refusing(Path(saved.name), "an MLflow model", "mlflow"):
            loader = import_module(f"mlflow.{flavour if flavour in _KNOWN_OBJECTS else 'pyfunc'}")
            predictor = predictor_for(loader.load_model(_unpacked(saved, code)))
    else:
        raise InputError(
            f"The MLflow model {quoted(saved.name)} runs code when it is opened. Give "
            "--trust-pickle only if you trust whoever wrote it."
        )
    if flavour and (method := served.get("predict_fn", "predict")) != "predict":
        note = f"is served by MLflow through {quoted(str(method))}, but is read here as its own "
        predictor.notes = [*predictor.notes, note + "library's model"]
    return predictor, columns


def _flavour_of(flavours: dict[str, Any], served: dict[str, Any]) -> str:
    """Empty if MLflow would serve it through other code, which may decide in its own way."""
    known = (name for name in flavours if name in _KNOWN_OBJECTS or name in _FILE_KEYS)
    loader = served.get("loader_module")
    return next((name for name in known if loader in (None, f"mlflow.{name}")), "")


def _own_file(saved: MlflowModel, flavour: str, settings: dict[str, Any]) -> str | None:
    is_subclass = flavour == "xgboost" and not settings.get("model_class", "xgboost.").startswith(
        "xgboost."
    )
    if flavour not in _FILE_KEYS or is_subclass or settings.get("save_format", "cbm") != "cbm":
        return None
    if (file := settings[_FILE_KEYS[flavour]]) not in saved.files:
        raise InputError(f"it has no file {quoted(str(file))}")
    return str(file)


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
    """Python imports a module once, so one model would silently run another's code."""
    for name, data in saved.files.items():
        if not (name.startswith(f"{code}/") and name.endswith(".py")):
            continue
        module = name[len(code) + 1 : -3].removesuffix("/__init__").replace("/", ".")
        others = [Path(folder.name, name) for folder in _UNPACKED.values()]
        others.append(Path(getattr(sys.modules.get(module), "__file__", None) or ""))
        if any(other.is_file() and other.read_bytes() != data for other in others):
            raise InputError(
                f"another version of its module {quoted(module)} is in use. Save its decisions "
                "with stillfair.decide in a process of its own, and give them as a column"
            )
