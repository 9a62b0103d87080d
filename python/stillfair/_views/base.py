"""What the views of all results share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

from stillfair._origin import Origin
from stillfair._views.hidden import figure
from stillfair._views.view import View, at

Verdict = Literal["pass", "fail", "undecided"]
Values = tuple[str | None, ...]


@dataclass(frozen=True, slots=True)
class Interval:
    """An estimate with its bounds. Each is None where it is undefined or unbounded, and the
    estimate alone where unknown values would leave it a guess."""

    estimate: float | None
    low: float | None
    high: float | None

    @classmethod
    def _read(cls, json: Any, _: Any) -> "Interval":
        return cls(figure(json["estimate"]), figure(json["low"]), figure(json["high"]))

    def to_dict(self) -> dict[str, float | None]:
        return {"estimate": self.estimate, "low": self.low, "high": self.high}


class Group(NamedTuple):
    """None stands for an empty cell."""

    values: Values
    within: Values = ()

    @classmethod
    def _read(cls, json: Any, _: Any) -> "Group":
        return cls(tuple(json.get("group", ())), tuple(json.get("within", ())))

    def __str__(self) -> str:
        return shown(self.values) + (f" in {shown(self.within)}" if self.within else "")


def shown(values: Values) -> str:
    return " / ".join("(missing)" if value is None else value for value in values)


class Measure(View):
    """What reports need to know of a metric."""

    # What they call its rate.
    rate: str
    # Whether it is the rate's gap between groups, and whether those are the two samples.
    between_groups: bool
    by_sample: bool
    needs_truth: bool
    # Whether every model has the same rows under it, and whether it counts just who is selected.
    is_paired: bool
    is_selection: bool
    # Whether it is of decisions and so a percentage, a share of the rows, or the mean of a number.
    of_decisions: bool
    is_rate: bool
    is_amount: bool
    # It has none if it can be negative.
    has_ratios: bool
    # An amount's standard deviation, to one digit.
    spread: float | None = None


class Policy(View):
    """What is measured, and how sure a verdict must be."""

    metrics: tuple[str, ...]
    rule: str
    epsilon: float
    scale: str
    min_ratio: float | None
    small_groups: str
    delta: float
    bound: str
    max_weight: float | None
    min_share: float
    missing_truth: str
    cluster: str | None = None
    max_cluster: int | None = None
    # The scores from which the audited model and the updates select, if they were given.
    threshold: float | None = None
    update_threshold: float | None = None
    _measures: dict[str, Measure] = at("measures")

    def measure(self, metric: str) -> Measure:
        return self._measures[metric]

    @property
    def reads_decisions(self) -> bool:
        return any(measure.of_decisions for measure in self._measures.values())


class Coverage(View):
    """The rows and groups behind a result, and those that are not."""

    rows: int
    rows_dropped: int
    rows_partly_decided: int
    rows_without_truth: int
    weighted: bool
    # Under `cluster`: how many there are, the rows of the largest, and how many independent rows
    # would give the audited model's overall rate as precisely.
    clusters: int | None = None
    largest_cluster: int | None = None
    effective_rows: int | None = None
    group_columns: list[str]
    within_columns: list[str]
    # Groups under the least share, and those alone in their stratum.
    left_out: list[Group]
    not_compared: list[Group]
    _inferred: Any = at("group_probability", None)
    # What no-worse judges each stratum's groups against.
    references: list[Group]
    groups: list[Group] = at("sizes")

    def to_dict(self) -> dict[str, Any]:
        own = (name for name in self._compared if name not in ("references", "groups"))
        return View({name: self._json[name] for name in own if name in self._json}).to_dict()


class Placed(View):
    """What was found under `classes` or `cutoffs` says at which one."""

    label: str | None = at("class", None)
    cutoff: float | None = None


class ByPart(Placed):
    """Over several classes or cut-offs, a metric has the largest gap and change of any, and the
    groups of the one that stands out."""

    @property
    def classes(self) -> dict[str, Self]:
        """Each against the rest, by its label."""
        return {
            label: type(self)(own, self._details["classes"][label])
            for label, own in self._json.get("classes", {}).items()
        }


class BandRate(View):
    name: Group = at(None)
    rows: int
    # The share with a positive truth.
    rate: Interval = at(None)


class Band(View):
    """The rows that a model scores from `start` to below `below`. None leaves an end open."""

    # 0 is the audited one, and the updates follow.
    model: int
    start: float | None = at("from")
    below: float | None
    groups: list[BandRate]


class Floor(Placed):
    """The verdict on `min_ratio`, and the group that decides it or stands in its way."""

    verdict: Verdict
    metric: str
    group: Group = at(None)
    # The named one, or else the group with the highest rate.
    reference: Values
    ratio: Interval


class Cutoff(View):
    """Under `top`: the score from which a model selects, and the share that it really selects."""

    name: str
    cutoff: float | None
    share: float


class Guess(View):
    """A rate from the probabilities alone, and how it stands to the reference's."""

    rate: float | None
    difference: float | None
    ratio: float | None


class GroupGuesses(View):
    name: Group = at(None)
    reference: Values
    weighted: Guess
    regression: Guess


class MetricGuesses(View):
    model: str
    metric: str
    groups: list[GroupGuesses]


class GroupsToCollect(View):
    """So many people's groups would give the gap between two groups, or its change, ± `margin`."""

    people: int
    metric: str
    groups: list[Group]
    margin: float


class InferredGroups(View):
    """What a result under `group_probability` rests on."""

    known: int
    # Those whose cell has no known group. The bounds hold whichever groups they are in.
    open_rows: int
    # Only where no group is known.
    estimates: list[MetricGuesses]
    collect: GroupsToCollect | None


class Reported(View):
    """A whole result."""

    # What the reading did that the user should know. The command line puts them on standard error.
    notes: list[str]
    origin: Origin | None = None
    # A policy's free text, by heading.
    about: dict[str, str] = at("about", {})


class Counted(Reported):
    """A result about one audited model on some rows."""

    decision: str
    rows: int
    policy: Policy
    coverage: Coverage = at(None)
    reference: Values | None = None
    clusters: int | None = None
    effective_rows: int | None = None
    group_probability: InferredGroups | None = None
    top: float | None = None
    cutoffs: Sequence[Cutoff] = ()
    # The classes that were each taken against the rest, and whether some label is no yes or no.
    classes: Sequence[str] = ()
    compares_labels: bool = False
    # Under `cutoffs`: the lowest and the highest, and with a truth, the outcomes by score.
    cutoff_range: tuple[float, ...] | None = None
    calibration: Sequence[Band] = ()
    # Under small_groups="margin": those held to a wider tolerance, and those judged together.
    widened: Sequence[Group] | None = None
    pooled: Sequence[Sequence[Group]] = ()
    # For a mean: what its numbers are limited to, whether nobody chose that, and the rows in which
    # the audited model's number or the truth was outside it.
    range: tuple[float, float] | None = None
    range_was_seen: bool = False
    rows_limited: int = 0
    # Under scale="sd", each metric's unit.
    sd: dict[str, float] = at("sd", {})
    _gated: tuple[str, ...] = at("gated", ())

    @property
    def judged_metrics(self) -> tuple[str, ...]:
        """An audit may show more rates than its floor is about."""
        return self._gated or self.policy.metrics
