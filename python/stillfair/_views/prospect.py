"""A prospect."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from stillfair._views.base import Counted, Group, Interval, Reported, Verdict
from stillfair._views.check import GroupChange, UpdateResult
from stillfair._views.hidden import figure
from stillfair._views.spending import Spending
from stillfair._views.view import ByMetric, View, at


class MetricValues(NamedTuple):
    change: Interval
    # The gap, or the level of a metric without groups: the black box's, and the model's.
    before: float | None
    after: float | None

    @classmethod
    def _read(cls, json: Any, _: Any) -> "MetricValues":
        change = Interval._read(json["change"], None)
        return cls(change, figure(json["before"]), figure(json["after"]))

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"change": self.change.to_dict()}


class ModelResult(View):
    """One model's check, on the rows that judged it."""

    name: str
    verdict: Verdict
    change: Interval
    disagreement: float | None
    rows_needed: int | None
    limiting_group: Group | None
    accuracy: float | None
    # The first metric's gap, or its level if it has no groups.
    gap: float | None
    metrics: ByMetric[MetricValues]
    settings: dict[str, Any]
    # With `min_ratio`: its verdict on that, and the ratio that decides it.
    floor_verdict: Verdict | None = None
    floor_ratio: Interval | None = None

    @property
    def audited_gap(self) -> float | None:
        """The black box's, on the same rows."""
        return next(iter(self.metrics.values())).before


class Choice(ModelResult):
    """The chosen model on the confirming rows. For fairness, `change` is new gap minus old."""

    confirmed: bool
    # For fairness: a group that the narrower gap does not show to be unharmed.
    harmed_group: Group | None
    rows: int
    audited_accuracy: float | None
    accuracy_loss: Interval
    # Of the first metric.
    groups: list[GroupChange]
    overall_before: float | None
    overall_after: float | None
    # The same check, with the groups of every metric.
    update: UpdateResult
    _model: Any

    @property
    def model(self) -> Any:
        return self._model


class RashomonSet(View):
    """The models within `epsilon` of the best accuracy on the judging rows."""

    epsilon: float
    # Places in `models`.
    members: list[int]
    ratio: float
    # How many of them are estimated to be in the prospect class, and how many passed.
    in_prospect_class: int
    passed: int


class SmallGroups(View):
    """Under small_groups="margin": those held to a wider tolerance, and those judged together."""

    widened: Sequence[Group]
    pooled: Sequence[Sequence[Group]]


class Prospect(Counted):
    family: str
    recipe: str
    drawn: bool
    features: list[str]
    seed: int
    # The share of the family within epsilon.
    ratio: Interval
    # The spread of the estimated gaps: in the estimated prospect class, and over all models.
    diameter: float | None
    family_diameter: float | None
    rashomon: RashomonSet | None
    models: list[ModelResult]
    # Rows by use. Those for choosing and confirming together judge `models`.
    split: dict[str, int]
    prefer: str | None
    max_accuracy_loss: float
    save_model: str | None
    # For `models` and `ratio`. With `prefer`, `widened` and `pooled` are of the confirming rows.
    family_tolerances: SmallGroups
    against: Spending | None = None
    _audited: dict[str, float | None] = at("audited")
    _chosen: Choice | None = at("chosen")
    _unconfirmed: Choice | None = at("unconfirmed")
    _model: Any

    @property
    def audited_accuracy(self) -> float | None:
        return self._audited["accuracy"]

    @cached_property
    def curve(self) -> list[tuple[float, Interval]]:
        """The ratio at other epsilons, one at a time."""
        return [(point["epsilon"], Interval._read(point, None)) for point in self._json["curve"]]

    @cached_property
    def attempt(self) -> Choice | None:
        """The one model put to the confirming rows, whether or not they confirmed it."""
        choice = self._chosen or self._unconfirmed
        return choice and choice._with(_model=self._model)

    def _values(self) -> tuple[Any, ...]:
        return (*super()._values(), self.attempt)


class ModelVerdict(View):
    """A model passes if it passes every test, and fails if it fails any."""

    name: str
    verdict: Verdict


class PolicyProspect(Reported):
    decision: str
    rows: int
    family: str
    drawn: bool
    delta: float
    # The share of the family that keeps every test.
    ratio: Interval
    models: list[ModelVerdict]
    split: dict[str, int]
    prefer: str | None
    save_model: str | None
    # The one model put to the confirming rows is one of these.
    chosen: ModelVerdict | None
    unconfirmed: ModelVerdict | None
