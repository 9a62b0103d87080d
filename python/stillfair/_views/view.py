"""Reads a class's annotated attributes from a result's JSON, each when it is first used."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import repeat
from types import UnionType
from typing import Any, ClassVar, Self, TypeVar, Union, get_args, get_origin

from stillfair._core import InputError, own_metric_names
from stillfair._text import listed
from stillfair._views.hidden import figure

_REQUIRED: Any = object()
_Figures = TypeVar("_Figures")


class ByMetric(dict[str, _Figures]):
    """A metric is also found by any other name that asks for it alone."""

    def __missing__(self, name: str) -> _Figures:
        with suppress(InputError, TypeError):
            if len(own := own_metric_names(name)) == 1 and super().__contains__(own[0]):
                return self[own[0]]
        raise KeyError(f"The result has {listed(self, 30)}, and no {name!r}.")

    # A dict's own would not ask `__missing__`.
    __contains__ = Mapping.__contains__
    get = Mapping.get  # type: ignore[assignment]


def at(key: str | None, default: Any = _REQUIRED) -> Any:
    """For an attribute under another key. With None, its own members lie among its owner's."""
    return _Field(key, default)


class View:
    """An attribute comes from `json`, or else from `details`, whose layout mirrors it."""

    _compared: ClassVar[tuple[str, ...]] = ()
    _json: dict[str, Any]
    _details: dict[str, Any]
    # Attributes that Python supplies, such as a live model. Sharing does not conceal them.
    _given: tuple[str, ...] = ()

    def __init__(self, json: Any, details: Any = None, **given: Any) -> None:
        own = self.__dict__
        own["_json"], own["_details"] = json, details or {}
        if given:
            own.update(given, _given=(*given,))

    def __init_subclass__(cls) -> None:
        names = [name for base in cls.__bases__ for name in getattr(base, "_compared", ())]
        for name, kind in cls.__annotations__.items():
            outer: Any = get_origin(kind)
            if outer is not ClassVar:
                field = vars(cls).get(name, _REQUIRED)
                field = field if isinstance(field, _Field) else _Field(name, field)
                field.name, field.read = name, _reader(kind)
                setattr(cls, name, field)
                names.append(name)
        # Equal results may have been made at different times.
        cls._compared = tuple(n for n in dict.fromkeys(names) if n[0] != "_" and n != "origin")

    @classmethod
    def _read(cls, json: Any, details: Any) -> Self:
        is_embedded = details is None and "details" in json
        return cls(json["json"], json["details"]) if is_embedded else cls(json, details)

    def _with(self, **changes: Any) -> Self:
        """A copy with other attributes, and the same JSON."""
        given = {name: vars(self)[name] for name in self._given}
        return type(self)(**{"json": self._json, "details": self._details} | given | changes)

    def to_dict(self) -> dict[str, Any]:
        """The same as the command's --json, or as its own part of that."""
        # The fastest deep copy, and it makes the arrays that the engine deferred.
        copy: dict[str, Any] = pickle.loads(pickle.dumps(self._json))
        return copy

    def _values(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in self._compared)

    def __eq__(self, other: Any) -> bool:
        return self._values() == other._values() if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._values())

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in self._compared)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"cannot assign to field {name!r}")


class _Field:
    name: str
    read: Callable[[Any, Any], Any]

    def __init__(self, key: str | None, default: Any) -> None:
        self.key, self.default = key, default

    def __get__(self, view: View | None, _: type) -> Any:
        if view is None:
            return self
        json: Any = view._json
        details: Any = view._details
        key = self.key
        if key in json:
            json, details = json[key], details.get(key)
        elif key in details:
            json, details = details[key], None
        elif key is not None:
            if self.default is _REQUIRED:
                raise AttributeError(f"The result has no {key!r}.")
            return self.default
        value = view.__dict__[self.name] = self.read(json, details)
        return value


@cache
def _reader(kind: Any) -> Callable[[Any, Any], Any]:
    outer, inner = get_origin(kind), get_args(kind)
    if outer in (Union, UnionType):
        read = _reader(inner[0])
        return lambda json, details: None if json is None else read(json, details)
    if outer in (dict, ByMetric):
        read = _reader(inner[-1])
        return lambda json, details: outer(
            {k: read(v, details and details.get(k)) for k, v in json.items()}
        )
    if outer in (list, tuple, Sequence):
        read, make = _reader(inner[0]), tuple if outer is tuple else list
        return lambda json, details: make(map(read, _made(json), _made(details) or repeat(None)))
    if kind in (int, float):
        return lambda json, _: figure(json) if type(json) is str else json
    return getattr(kind, "_read", lambda json, _: json)


def _made(array: Any) -> Any:
    return array() if callable(array) else array
