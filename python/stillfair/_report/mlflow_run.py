"""A result as the metrics, parameters, tags and files of an MLflow run."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stillfair._core import InputError
from stillfair._report.parts import is_placed
from stillfair._report.summary import Summary
from stillfair._text import printable, quoted
from stillfair._views.audit import Audit, Categories, MetricAudit
from stillfair._views.base import Counted, Group, Interval, Reported, shown
from stillfair._views.check import Check, MetricChange
from stillfair._views.explain import Explained
from stillfair._views.monitor import Monitored, PolicyMonitored
from stillfair._views.plan import Plan
from stillfair._views.policy import PolicyCheck
from stillfair._views.prospect import PolicyProspect, Prospect
from stillfair._views.repair import Repair

# Of one metric, over all the updates. More would bury the run's other metrics.
_MOST_GROUPS = 100
_LONGEST_NAME = 32
# What MLflow takes between the slashes of a key, on every system.
_PLAIN = re.compile(r"[\w-]+( [\w-]+)*")


@dataclass(frozen=True)
class Entries:
    """What is logged, by key. `entries / name` adds to the same ones, under that name."""

    path: str
    metrics: dict[str, float] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)

    def __truediv__(self, name: object) -> "Entries":
        return Entries(f"{self.path}/{_as_key(str(name))}", self.metrics, self.params, self.tags)

    def of_group(self, group: Group) -> "Entries":
        entries = self / "groups"
        for value in (*group.within, *group.values):
            entries /= shown((value,))
        return entries

    def measure(self, view: Any, *names: str) -> None:
        """Leaves out what is hidden, undefined or unbounded."""
        for name in names:
            value = getattr(view, name)
            if isinstance(value, Interval):
                (self / name).measure(value, "estimate", "low", "high")
            elif value is not None and math.isfinite(value):
                self.metrics[f"{self.path}/{name}"] = float(value)

    def fix(self, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
            if value not in (None, (), []):
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                self.params[(self / name).path] = printable(text)

    def tag(self, **texts: str | None) -> None:
        self.tags.update({f"{self.path}/{k}": printable(text) for k, text in texts.items() if text})


def log(result: Reported, summary: Summary, files: Mapping[str, str], name: str | None) -> None:
    """`result` is a copy for sharing."""
    import mlflow

    entries = entries_of(result, summary, name)
    # MLflow would start a run of its own, and leave it open.
    if (run := mlflow.active_run()) is None:
        raise InputError("No MLflow run is active. Call this inside `with mlflow.start_run():`.")
    step = result.batches if isinstance(result, Monitored | PolicyMonitored) else None
    if step is None and f"{entries.path}/headline" in mlflow.get_run(run.info.run_id).data.tags:
        raise InputError(
            f"This run already has a result named {quoted(entries.path)}. Give this one another "
            'name, as in log_to_mlflow("by_race"), or start a new run.'
        )
    # First, since MLflow refuses to change one: a monitor with another policy then adds nothing.
    mlflow.log_params(entries.params, synchronous=True)
    mlflow.log_metrics(entries.metrics, step, synchronous=True)
    for file, text in files.items():
        mlflow.log_text(text, f"{entries.path}/{file}")
    mlflow.set_tags(entries.tags, synchronous=True)


def entries_of(result: Reported, summary: Summary, name: str | None = None) -> Entries:
    name = f"stillfair/{result._json['kind']}" if name is None else name
    if not isinstance(name, str) or not all(map(_PLAIN.fullmatch, name.split("/"))):
        raise InputError("name must be text of letters, digits, _ and -, with / between its parts.")
    entries, origin = Entries(name), result.origin
    entries.tag(label=summary.label, headline=summary.headline)
    if origin:
        entries.tag(command=origin.command, hidden=origin.notice)
    (entries / "about").fix(result.about)
    _add(entries, result)
    return entries


def _as_key(name: str) -> str:
    """A name that must be altered gains a hash, so that "<25" and ">25" stay two."""
    if len(name) <= _LONGEST_NAME and _PLAIN.fullmatch(name):
        return name
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
    return re.sub(r"[^\w-]+", "_", name)[: _LONGEST_NAME - 9] + f".{digest}"


def _add(entries: Entries, result: Any) -> None:
    entries.tag(verdict=getattr(result, "verdict", None))
    if isinstance(result, Counted | Monitored | Plan):
        entries.fix(_policy(result))
        entries.measure(result, "rows")
    match result:
        case Categories():
            for table in result.tables:
                own = entries / "tables" / " by ".join(table.columns)
                _add_metric(own, table.rates, _MOST_GROUPS)
        case Audit():
            for name, metric in result.metrics.items():
                _add_metric(entries / name, metric, _MOST_GROUPS)
        case Check():
            for update in result.updates:
                own = entries / "updates" / update.name
                own.tag(verdict=update.verdict)
                own.measure(update, "change", "disagreement", "accuracy_before", "accuracy_after")
                for name, change in update.metrics.items():
                    _add_metric(own / name, change, _MOST_GROUPS // len(result.updates))
        case PolicyCheck():
            for judged in result.updates:
                (entries / "updates" / judged.name).tag(verdict=judged.verdict)
        case Monitored():
            entries.measure(result, "alarm", "change")
        case PolicyMonitored():
            entries.measure(result, "alarm")
        case Prospect():
            entries.measure(result, "ratio")
            if result.attempt:
                (entries / "candidate").measure(result.attempt, "confirmed", "change", "accuracy")
        case PolicyProspect():
            entries.measure(result, "ratio")
        case Explained():
            entries.measure(result.overall, "estimate", "low", "high")
            for number, segment in enumerate(result.segments, 1):
                own = entries / "segments" / number
                own.tag(conditions=segment.text)
                own.measure(segment, "confirmed", "estimate", "low", "high")
        case Repair():
            entries.measure(result, "confirmed", "accuracy_loss")
            (entries / "accuracy").measure(result.accuracy, "audited", "start", "repaired")
            _add(entries / "check", result.check)
            return
    for number, test in enumerate(getattr(result, "tests", ()), 1):
        _add(entries / "tests" / number, test)


def _policy(result: Counted | Monitored | Plan) -> dict[str, Any]:
    options = {name: getattr(result.policy, name) for name in result.policy._compared}
    if isinstance(result, Monitored):
        options |= {"group": result.group_columns}
        options |= {"scale": result.scale, "min_ratio": result.min_ratio}
    if isinstance(result, Counted):
        options |= {
            "group": result.coverage.group_columns,
            "within": result.coverage.within_columns,
            "cutoffs": result.cutoff_range,
            "range": None if result.range_was_seen else result.range,
            **{name: getattr(result, name) for name in ("decision", "reference", "top", "classes")},
        }
    return options


def _add_metric(entries: Entries, metric: MetricAudit | MetricChange, most_groups: int) -> None:
    if isinstance(metric, MetricAudit):
        entries.measure(metric, *(("gap", "ratio") if metric.between_groups else ("value",)))
        of_groups: tuple[str, ...] = ("estimate", "low", "high")
    else:
        entries.measure(metric, "before", "after", "change")
        of_groups = ("before", "after")
    for label, own in metric.classes.items():
        _add_metric(entries / "classes" / label, own, 0)
    # Those of the class or cut-off that stands out would mean something else in the next run.
    if 1 < len(metric.groups) <= most_groups and not is_placed(metric):
        for group in metric.groups:
            entries.of_group(group.name).measure(group, *of_groups)
