"""Reads a policy: options from a TOML file or a dict, with its tests and its free text."""

import datetime
import difflib
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from stillfair import _arguments as arguments
from stillfair._core import InputError, is_of_one_test
from stillfair._options import Options
from stillfair._origin import option_words
from stillfair._text import printable, quoted

_MAX_BYTES = 1 << 20
_FIELDS = {field.name: field for field in fields(Options) if field.metadata}
# They run code, write files or vouch for the rows, so whoever makes the call must choose them.
_OF_THE_CALL = {
    *("trust_pickle", "force", "fresh", "against", "record", "policy", "json", "batch_id"),
    *("save", "save_model", "state", "journal", "report", "junit", "markdown", "csv", "write"),
}
# A command that lacks one of these still judges as the policy says, so it passes the key by.
_OF_SOME_COMMANDS = {
    *("checks", "update", "update_threshold", "layout", "unknown", "min_cell", "seed", "labels"),
    *(name for name, field in _FIELDS.items() if field.metadata["flag"].of_some_commands),
}
# Under [about], these are taken for free text.
_ALSO_HEADINGS = {"data", "policy", "report", "scope", "state"}


@dataclass(frozen=True)
class Policy:
    # As errors speak of it.
    name: str
    options: dict[str, Any]
    tests: list[dict[str, Any]]
    about: dict[str, str]

    def options_for(
        self, command: str, keywords: Collection[str], given: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Those to add to a call. Refuses a call that contradicts the policy."""
        for place, options in [("", self.options), *_numbered(self.tests)]:
            for key, value in options.items():
                if given.get(key) is not None and not _are_same(key, given[key], value):
                    raise InputError(
                        f"{_flag(key)} contradicts {self.name}, which has {key} = "
                        f"{_shown(value)}{place}. Give it in one place."
                    )
                if key not in keywords and key not in _OF_SOME_COMMANDS:
                    raise InputError(
                        f"{self.name} has {key}{place}, which {command} cannot follow. Give "
                        f"{command} a policy without it."
                    )
        taken = {key for key in self.options if key in keywords and given.get(key) is None}
        # The planned checks are a record's: an audit writes them, and other commands must agree.
        taken -= {"checks"}
        if "checks" in self.options and given.get("save" if command == "audit" else "against"):
            taken.add("checks")
        return {key: self.options[key] for key in taken}


def read_policy(given: Any) -> Policy:
    if isinstance(given, Mapping):
        name, content = "the policy", given
    else:
        path = arguments.path_of("policy", given)
        name = printable(str(path))
        content = _parsed(path, name)
    try:
        options = _by_keyword(content, {*_FIELDS, "test", "about"}, "")
        tests, about = _tests(options.pop("test", [])), _about(options.pop("about", {}))
        _require_options(options, "")
        for place, test in _numbered(tests):
            _require_options(test, place)
            for key in test.keys() & options.keys():
                if isinstance(test[key], list | dict) and not test[key]:
                    raise InputError(
                        f"an empty {key}{place} cannot undo the one at the top. Move that one "
                        "into the tests that need it."
                    )
    except InputError as error:
        raise InputError(f"In {name}, {error}") from None
    return Policy(name, options, tests, about)


def _parsed(path: Path, name: str) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            raw = file.read(_MAX_BYTES + 1)
        if len(raw) > _MAX_BYTES:
            raise InputError(f"The policy {name} is over the limit of 1 MB. Is it the right file?")
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        content = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except OSError as error:
        raise InputError(f"The policy {name} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"The policy {name} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"The policy {name} is not valid TOML: {printable(str(error))}. Write each option as "
            'key = value, with text between straight quotes, as in group = "sex".'
        ) from None
    if not content:
        raise InputError(f"The policy {name} is empty. Is it the right file?")
    return content


def _by_keyword(table: Mapping[Any, Any], known: set[str], place: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for written, value in table.items():
        key = str(written).replace("-", "_")
        if key not in known:
            (nearest,) = difflib.get_close_matches(key.lower(), sorted(known), 1, cutoff=0)
            raise InputError(f"{quoted(str(written))}{place} is no key. The nearest is {nearest}.")
        if key in options:
            raise InputError(f"{key} is given twice{place}. Keep one.")
        options[key] = value
    return {key: value for key, value in options.items() if value is not None}


def _tests(tables: Any) -> list[dict[str, Any]]:
    if not isinstance(tables, list | tuple) or not all(isinstance(t, Mapping) for t in tables):
        raise InputError("start each test with [[test]]. In Python, test is a list of dicts.")
    return [_by_keyword(table, {*_FIELDS}, place) for place, table in _numbered(tables)]


def _about(table: Any) -> dict[str, str]:
    if not isinstance(table, Mapping):
        raise InputError('about must be a table, [about], of lines such as owner = "Credit risk".')
    for heading, text in table.items():
        key = str(heading).replace("-", "_")
        # TOML puts a line under the last header above it, where an option would be lost.
        if key in _FIELDS and key not in _ALSO_HEADINGS:
            raise InputError(
                f"[about] has {key}, which is an option. Move it above [about], or, if it is free "
                "text, give it another heading."
            )
        if not isinstance(text, str | int | float | datetime.date):
            raise InputError(f"{quoted(str(heading))} in [about] must be one text.")
    return {str(heading): str(text) for heading, text in table.items()}


def _require_options(options: dict[str, Any], place: str) -> None:
    for key, value in options.items():
        if key in _OF_THE_CALL:
            raise InputError(f"{key} is not for a policy to set. Give {_flag(key)} in the call.")
        if place and not is_of_one_test("metrics" if key == "metric" else key):
            raise InputError(
                f"{key}{place} cannot differ between tests. Move it to the top, above every "
                "[[test]] and [about]."
            )
        if _FIELDS[key].type is bool and not isinstance(value, bool):
            raise InputError(f"{key} is {_shown(value)}. Give true or false, without quotes.")
        if isinstance(value, Mapping) and key not in (
            "bins",
            "group_probability",
            "update",
            "data",
            "shifted",
        ):
            raise InputError(f"{key}{place} is a table. Give a value or a list of values.")
        parts = value.values() if isinstance(value, Mapping) else [value]
        if key in ("data", "shifted", "decision", "update") and ":/" in repr(
            [part for part in parts if isinstance(part, str | list | tuple)]
        ):
            raise InputError(f"{key} is an address. Give {_flag(key)} in the call.")


def _numbered(tests: Any) -> list[tuple[str, Any]]:
    return [(f" in test {number}", test) for number, test in enumerate(tests, 1)]


def _are_same(key: str, ours: Any, theirs: Any) -> bool:
    """Whether they make the same command line. An array or a model is only the same as itself."""
    if ours is theirs:
        return True
    if not (_is_plain(ours) and _is_plain(theirs)):
        return False
    our_words, their_words = (list(option_words(key, v, has_table=True)) for v in (ours, theirs))
    is_several = key == "update" and isinstance(theirs, Mapping)
    is_whole = key.upper() in our_words
    return bool(ours == theirs) or (our_words == their_words and not is_several and not is_whole)


def _is_plain(value: Any) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return all(map(_is_plain, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, str | int | float | Path)


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def _shown(value: Any) -> str:
    return printable(repr(value))[:80]
