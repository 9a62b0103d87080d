"""Opens a model file in its own library, once the engine has read it and found its kind."""

import io
import pickletools
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from stillfair._core import Imported, InputError
from stillfair._models.boosters import LightGBMPredictor, XGBoostPredictor
from stillfair._models.named_models import CatBoostPredictor
from stillfair._models.objects import predictor_for
from stillfair._models.onnx_models import OnnxPredictor
from stillfair._models.predictor import Predictor
from stillfair._models.skops_files import read_skops
from stillfair._tables.formats import endings_of, is_table
from stillfair._text import printable, quoted

_MOST_UNPACKED = 2**33
_NOT_RECOGNISED = (
    "is not an XGBoost (JSON or UBJ), LightGBM, CatBoost, ONNX, skops or stillfair model."
)
_WAY_ROUND = (
    "Export it to ONNX, pass the loaded model in Python, or give a column of its decisions."
)
# How joblib's compressions start: zlib, gzip, bzip2, xz, lzma, LZ4 and its own old one.
_PACKED = (b"x", b"\x1f\x8b", b"BZ", b"\xfd7zXZ", b"]\0", b'\x04"M\x18', b"ZF")
_OTHER_MODELS = {
    **dict.fromkeys((".pt", ".pth", ".ckpt", ".safetensors"), "a PyTorch"),
    **dict.fromkeys((".keras", ".h5", ".pb", ".tflite"), "a Keras or TensorFlow"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "an R"),
    ".pmml": "a PMML",
}


def predictor_of(path: Path, file: Imported, trust_pickle: bool, threads: int) -> Predictor | None:
    """None for a booster whose library is not installed, if the engine can run it alone."""
    formats = Imported.Format
    if file.format in (formats.xgboost, formats.lightgbm):
        is_xgboost = file.format == formats.xgboost
        with refusing(path, "an XGBoost model" if is_xgboost else "a LightGBM model"):
            try:
                return (XGBoostPredictor if is_xgboost else LightGBMPredictor).of_file(file)
            except ModuleNotFoundError:
                if file.untranslatable:
                    raise
                return None
    data = file.for_library()
    if data.startswith(b"CBM1"):
        with refusing(path, "a CatBoost model", "catboost"):
            return CatBoostPredictor.of_file(data)
    if file.format != formats.pickle:
        _require_no_other_kind(path)
    if file.format == formats.onnx:
        with refusing(path, "an ONNX model"):
            return OnnxPredictor(data, threads)
    if file.format == formats.skops:
        with refusing(path, "a skops file"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED:
                raise InputError(f"it unpacks to more than {_MOST_UNPACKED >> 30} GiB")
            return predictor_for(read_skops(data, trust_pickle))
    if not trust_pickle:
        kind = "is a pickle, which"
        if file.format != formats.pickle:
            if not _could_be_pickle(data):
                raise InputError(f"{quoted(str(path))} {_NOT_RECOGNISED} {_WAY_ROUND}")
            kind = f"{_NOT_RECOGNISED} It may be a pickle or joblib file, which"
        raise InputError(
            f"{quoted(str(path))} {kind} runs code when it is opened. Give --trust-pickle only if "
            "you trust whoever wrote it."
        )
    with refusing(path, "a pickle"):
        import joblib

        return predictor_for(joblib.load(io.BytesIO(data)))


def _require_no_other_kind(path: Path) -> None:
    ending, name = endings_of(path.name)[0], quoted(str(path))
    if ending in _OTHER_MODELS:
        raise InputError(f"{name} is {_OTHER_MODELS[ending]} file. {_WAY_ROUND}")
    # Models are saved under these endings too.
    if is_table(path.name) and ending not in (".json", ".txt", ".dat", ".data", ".sav"):
        raise InputError(
            f"{name} is a table, not a model. Join its decisions to the data, and name that column."
        )


def _could_be_pickle(data: bytes) -> bool:
    """The oldest pickles have no mark, so their first steps are read, and not run."""
    try:
        return data.startswith(_PACKED) or len(list(islice(pickletools.genops(data), 8))) > 2
    except ValueError:
        return False


@contextmanager
def refusing(path: Path, kind: str, extra: str = "models") -> Iterator[None]:
    """A damaged file can make a parser raise nearly anything."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"Reading {quoted(str(path))} needs the package {error.name}. Install it, or "
            f"'stillfair[{extra}]'."
        ) from error
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
        if isinstance(error, LookupError) or type(error).__module__ == "struct":
            cause = f"it is cut short or lacks a part ({cause})"
        raise InputError(
            f"Cannot read {quoted(str(path))} as {kind}: {printable(cause)}."
        ) from error
