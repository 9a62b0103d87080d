"""One call of a public function: its options, parsed once."""

import functools
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from inspect import Parameter, Signature
from itertools import pairwise
from typing import Any, Self, TypeVar

from stillfair import _arguments as arguments
from stillfair._core import InputError, Spec
from stillfair._options import Options
from stillfair._origin import Origin, command_line
from stillfair._tables import Reading

DECLARED = {each.name: each for each in fields(Options)}

Returned = TypeVar("Returned")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Call(Options):
    command: str = ""
    # The function's own, in order.
    keywords: tuple[str, ...] = ()
    # A policy's tests, each with only its own options, its free text, and the options that it gave.
    tests: tuple["Call", ...] = ()
    about: Mapping[str, str] = field(default_factory=dict)
    from_policy: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, command: str, keywords: tuple[str, ...], given: Mapping[str, Any], **defaults: Any
    ) -> Self:
        """With the options of its `policy`, if it has one."""
        if given.get("policy") is None:
            return cls(command=command, keywords=keywords, **{**defaults, **given})
        from stillfair._policy import read_policy

        policy = read_policy(given["policy"])
        added = policy.options_for(command, keywords, given)
        options = {**defaults, **given, **added}
        shared, *tests = (
            cls(**{"data": options.get("data"), **own}) for own in (added, *policy.tests)
        )
        for number, part in enumerate([shared, *tests]):
            try:
                _ = part.spec, part.reading
            except InputError as error:
                place = f"test {number} of " if number else ""
                raise InputError(f"In {place}{policy.name}, {error}") from None
        return cls(
            command=command,
            keywords=keywords,
            tests=tuple(tests),
            about=policy.about,
            from_policy=tuple(added),
            **options,
        )

    @cached_property
    def spec(self) -> Spec:
        has_table = self.data is not None
        spec = Spec()
        spec.epsilon = arguments.optional_number("epsilon", self.epsilon)
        spec.delta = arguments.optional_number("delta", self.delta)
        spec.max_weight = arguments.optional_number("max_weight", self.max_weight)
        spec.min_share = arguments.optional_number("min_share", self.min_share)
        spec.min_ratio = arguments.optional_number("min_ratio", self.min_ratio)
        spec.top = arguments.optional_number("top", self.top)
        spec.radius = arguments.optional_number("radius", self.radius)
        spec.threshold = arguments.optional_number("threshold", self.threshold)
        spec.update_threshold = arguments.optional_number("update_threshold", self.update_threshold)
        spec.rule, spec.bound, spec.missing_truth, spec.layout, spec.scale, spec.small_groups = (
            None if word is None else str(word)
            for word in (
                self.rule,
                self.bound,
                self.missing_truth,
                self.layout,
                self.scale,
                self.small_groups,
            )
        )
        spec.metrics = arguments.metrics(self.metric)
        spec.positive, spec.truth_positive, spec.unknown = (
            list(map(str, arguments.repeated(values)))
            for values in (self.positive, self.truth_positive, self.unknown)
        )
        spec.features = list(map(str, arguments.comma_list(self.features)))
        spec.categorical = list(map(str, arguments.comma_list(self.categorical)))
        spec.group = arguments.columns("group", self.group, has_table=has_table)
        spec.within = arguments.columns("within", self.within, has_table=has_table)
        spec.bins = _bins(self.bins)
        spec.truth = arguments.optional_column("truth", self.truth)
        spec.count = arguments.optional_column("count", self.count)
        spec.weight = arguments.optional_column("weight", self.weight)
        spec.id = arguments.optional_column("id", self.id)
        spec.cluster = arguments.optional_column("cluster", self.cluster)
        if self.max_cluster is not None:
            spec.max_cluster = arguments.whole_number("max_cluster", self.max_cluster, 1)
        if self.group_probability is not None:
            spec.group_probability = _probabilities(self.group_probability)
        if self.missing_group is not None:
            spec.missing_group = str(self.missing_group)
        if self.classes is not None:
            spec.classes = list(map(str, arguments.comma_list(self.classes)))
        spec.cutoffs, spec.range = _span("cutoffs", self.cutoffs), _span("range", self.range)
        spec.drop_missing, spec.above_median = bool(self.drop_missing), bool(self.above_median)
        spec.seed = arguments.whole_number("seed", self.seed)
        if self.checks is not None:
            spec.checks = arguments.whole_number("checks", self.checks, -(2**63))
        if self.reference is not None:
            spec.reference = [
                v if v is None else str(v) for v in arguments.repeated(self.reference)
            ]
        if self.missing is not None:
            spec.missing = self.reading.missing
        return spec

    @cached_property
    def reading(self) -> Reading:
        delimiter, encoding, sheet, decimal = (
            None if word is None else str(word)
            for word in (self.delimiter, self.encoding, self.sheet, self.decimal)
        )
        names = None if self.columns is None else list(map(str, arguments.comma_list(self.columns)))
        missing = tuple(
            str(value) for value in arguments.repeated(self.missing) if value is not None
        )
        return Reading(names, delimiter, encoding, sheet, decimal, missing, self.thread_count)

    @cached_property
    def thread_count(self) -> int:
        """0 stands for every core."""
        return arguments.whole_number(
            "threads", 0 if self.threads is None else self.threads, below=1025
        )

    @cached_property
    def command_line(self) -> str:
        changed = {
            name: value
            for name in self.keywords
            if name not in self.from_policy
            and not _is_default(value := getattr(self, name), DECLARED[name].default)
        }
        return command_line(self.command, changed)

    @cached_property
    def origin(self) -> Origin:
        least = None if self.min_cell is None else arguments.whole_number("min_cell", self.min_cell)
        return Origin(self.command_line, min_cell=least)


_FAIRLEARN_NAMES = {
    "y_true": "truth",
    "y_pred": "decision",
    "sensitive_features": "group",
    "control_features": "within",
    "sample_weight": "weight",
    "metrics": "metric",
}


def command(
    names: str, **defaults: Any
) -> Callable[[Callable[[Call], Returned]], Callable[..., Returned]]:
    """Makes a public function that takes these options, with these `defaults` of its own.

    `record` and those before a `*` are required, and go by position, as `data` may.
    """
    required = names.rpartition("*")[0].split() or ["record"]
    keywords = tuple(names.replace("*", "").split())
    parameters = [_parameter(name, name in required, defaults) for name in keywords]

    def public(run: Callable[[Call], Returned]) -> Callable[..., Returned]:
        signature = Signature(parameters, return_annotation=run.__annotations__["return"])

        @functools.wraps(run)
        def function(*values: Any, **named: Any) -> Returned:
            try:
                given = signature.bind(*values, **named).arguments
            except TypeError as error:
                hints = "".join(
                    f". Give {theirs} as {ours}"
                    for theirs, ours in _FAIRLEARN_NAMES.items()
                    if theirs in named and ours in keywords
                )
                raise TypeError(f"{run.__name__}() {error}{hints}") from None
            try:
                return run(Call.of(run.__name__, keywords, given, **defaults))
            except BaseException as error:
                _clear_own_frames(error)
                raise

        vars(function)["__signature__"] = signature
        function.__annotations__ = {each.name: each.annotation for each in parameters}
        function.__annotations__["return"] = signature.return_annotation
        return function

    return public


def _clear_own_frames(error: BaseException) -> None:
    """The collector cannot see what the engine holds, so an error that a model's owner keeps would
    keep that model and its rows for ever."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").startswith("stillfair."):
            # One that is still running cannot be cleared.
            with suppress(RuntimeError):
                frame.clear()


def _parameter(name: str, is_required: bool, defaults: Mapping[str, Any]) -> Parameter:
    default, kind = defaults.get(name, DECLARED[name].default), DECLARED[name].type
    if name in defaults and default is None:
        kind = kind | None  # type: ignore[operator]
    if is_required:
        kind = kind if name == "record" else Any
        return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=kind)
    way = Parameter.POSITIONAL_OR_KEYWORD if name == "data" else Parameter.KEYWORD_ONLY
    return Parameter(name, way, default=default, annotation=kind)


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (type(value) is type(default) and value == default)


def _span(option: str, value: Any) -> list[float] | None:
    return None if value is None else arguments.number_list(option, value)


def _probabilities(given: Any) -> list[tuple[str, str]]:
    if isinstance(given, Mapping):
        pairs = [(str(name), column) for name, column in given.items()]
    else:
        pairs = [str(text).partition("=")[::2] for text in arguments.repeated(given)]
    if not pairs or any(isinstance(part, str) and not part for pair in pairs for part in pair):
        raise arguments.refuse("group_probability", given, "a name and a column, as in Black=p")
    return [(name, arguments.column("group_probability", column)) for name, column in pairs]


def _bins(bins: Any) -> list[tuple[str, list[float]]]:
    if isinstance(bins, Mapping):
        pairs = [(str(name), edges) for name, edges in bins.items()]
    else:
        pairs = [str(text).rpartition("=")[::2] for text in arguments.repeated(bins)]
    asked = [(name, arguments.number_list("bins", edges)) for name, edges in pairs]
    for name, edges in asked:
        if not name or not edges or any(low >= high for low, high in pairwise(edges)):
            raise arguments.refuse("bins", bins, "a column and rising edges, such as age=25,45")
    return asked
