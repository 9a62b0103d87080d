"""A hash of all that a Python object holds, by value. A pickle's bytes vary from run to run."""

import copyreg
import dis
import hashlib
import sys
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from stillfair._tables.arrays import is_instance

# Their code is known by its name. Any other is hashed, since it may have been edited.
_LIBRARIES = {
    *("_operator", "abc", "builtins", "collections", "copyreg", "enum", "functools", "math"),
    *("operator", "typing", "numpy", "pandas", "polars", "pyarrow", "scipy", "stillfair"),
    *("_loss", "catboost", "lightgbm", "sklearn", "torch", "xgboost"),
}
# Code that uses such a name may decide by something outside the object.
_REACHES_OUT = ("read", "load", "open", "fromfile", "eval", "exec", "globals", "__import__")
# These change no decision, though they may change after fitting.
_IGNORED = frozenset(("_sklearn_version", "n_jobs", "verbose"))


class _UnknownStateError(Exception):
    pass


def state_sha256(model: Any) -> str | None:
    """Equal hashes mean equal models. None if it cannot be copied, or reaches outside itself."""
    try:
        return _Hasher().digest(model).hex()
    except Exception:  # An object's own way of being copied may raise anything.
        return None


class _Hasher:
    def __init__(self) -> None:
        # Each value is held, so that no other takes its id.
        self._known: dict[int, tuple[Any, bytes]] = {}

    def digest(self, value: Any) -> bytes:
        if value is None or type(value) in (bool, int, float, complex, str, type(...)):
            return hashlib.sha256(ascii(value).encode()).digest()
        if type(value) in (bytes, bytearray, memoryview):
            return hashlib.sha256(b"b" + hashlib.sha256(value).digest()).digest()
        if id(value) not in self._known:
            self._known[id(value)] = value, bytes(32)  # Stands for it within itself.
            parts = b"".join(map(self.digest, self._parts(value)))
            self._known[id(value)] = value, hashlib.sha256(b"(" + parts).digest()
        return self._known[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind in (list, tuple):
            return [kind.__name__, *value]
        if kind in (set, frozenset):
            return ["set", *sorted(map(self.digest, value))]
        if kind is dict or is_instance(value, "sklearn.utils", "Bunch"):
            items = (item for item in value.items() if item[0] not in _IGNORED)
            return ["dict", *sorted(self.digest(key) + self.digest(held) for key, held in items)]
        if isinstance(value, np.ndarray | np.generic):
            return _array_parts(np.asarray(value))
        if isinstance(value, np.random.RandomState):
            return ["random"]  # An unseeded estimator keeps NumPy's global one, which moves on.
        if is_instance(value, "catboost", "CatBoost") and _library(kind) == "catboost":
            return _catboost_parts(value)
        if is_instance(value, "torch", "Tensor"):
            # Its pickle holds an address in memory.
            held = value.detach().cpu()
            plain = held.double() if held.is_floating_point() else held
            return ["tensor", str(value.dtype), plain.numpy()]
        if is_instance(value, "scipy.sparse", "spmatrix", "sparray"):
            # Its indices are sorted in place when it is first used.
            rows = value.tocsr().sorted_indices()
            return ["sparse", rows.shape, rows.data, rows.indices, rows.indptr]
        if kind.__name__.startswith(("KDTree", "BallTree")) and _library(kind) == "sklearn":
            return ["neighbours", value.get_arrays()]  # Without its count of queries.
        if isinstance(value, ModuleType | type | FunctionType | BuiltinFunctionType | np.ufunc):
            return _code_parts(value)
        if kind is CodeType:
            return ["code", value.co_code, value.co_consts, value.co_names]
        if kind is MethodType:
            return ["method", value.__self__, value.__func__]
        if kind in (staticmethod, classmethod, property):
            return [kind, value.fget if kind is property else value.__func__]
        reduce = copyreg.dispatch_table.get(kind)
        copied = reduce(value) if reduce else value.__reduce_ex__(4)
        if isinstance(copied, str):
            return _code_parts(value)
        return [list(part) if isinstance(part, Iterator) else part for part in copied]


def _array_parts(array: Any) -> list[Any]:
    if array.dtype.names:  # The padding between fields holds anything.
        return [(name, array[name]) for name in array.dtype.names]
    held = array.ravel().tolist() if array.dtype.kind in "OT" else array.tobytes()
    return ["array", array.dtype.str, array.shape, held]


def _catboost_parts(model: Any) -> list[Any]:
    """Its metadata is saved in no fixed order, so it is taken out of a copy."""
    bare = model.copy()
    metadata = bare.get_metadata()
    held = dict(metadata)
    for key in held:
        del metadata[key]
    deciding = [held.get(key) for key in ("class_params", "binclass_probability_threshold")]
    return [type(model), bare.__getstate__()["__model"], deciding]


def _library(code: Any) -> str:
    name = code.__name__ if isinstance(code, ModuleType) else getattr(code, "__module__", None)
    return (name or type(code).__module__).partition(".")[0]


def _code_parts(code: Any) -> list[Any]:
    name = getattr(code, "__qualname__", code.__name__)
    if isinstance(code, BuiltinFunctionType) and not isinstance(code.__self__, ModuleType | None):
        return [code.__self__, name]
    if isinstance(code, FunctionType):
        # A library's decorator lends its own name to what it wraps, and so does a user's.
        found = getattr(sys.modules.get(code.__module__), name, None)
        if found is not code or _library(code) not in _LIBRARIES:
            return _function_parts(code)
    if _library(code) in _LIBRARIES and not name.startswith(_REACHES_OUT):
        return [_library(code), name]
    if not isinstance(code, type) or _library(code) in sys.stdlib_module_names:
        raise _UnknownStateError
    members = {
        key: member
        for key, member in vars(code).items()
        if key in ("__call__", "__getattr__")
        or not (key.startswith(("__", "_abc_")) or type(member).__name__ == "RequestMethod")
    }
    return [name, code.__bases__, members]


def _function_parts(function: FunctionType) -> list[Any]:
    scope, used = function.__globals__, {}
    for step in _instructions(function.__code__):
        if step.opname == "IMPORT_NAME" or (
            step.opcode in dis.hasname and step.argval.startswith(_REACHES_OUT)
        ):
            raise _UnknownStateError
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
            used[step.argval] = scope[step.argval]
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    defaults = function.__defaults__, function.__kwdefaults__
    return [function.__code__, defaults, closure, list(used.items()), vars(function)]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)
