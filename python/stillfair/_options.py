"""Every option, once: its type and default in Python, and its help on the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from stillfair._arguments import Place
from stillfair._core import metric_names


@dataclass(frozen=True)
class Flag:
    # None for an argument that goes by position.
    section: str | None
    # None for a switch.
    metavar: str | None
    help: str
    repeats: bool
    # In a policy, a command that has no use for it passes it by.
    of_some_commands: bool


class _Section:
    """Declares the options under one heading of --help."""

    def __init__(self, title: str | None, *, of_some_commands: bool = False) -> None:
        self.title, self.of_some_commands = title, of_some_commands

    def __call__(
        self, metavar: str | None, help: str, default: Any = None, repeats: bool = False
    ) -> Any:
        flag = Flag(self.title, metavar, help, repeats, self.of_some_commands)
        return field(default=default, metadata={"flag": flag})


_positional = _Section(None)
# The five choices that make a question.
_units = _Section("which rows count, and which belong together")
_groups = _Section("which groups")
_outputs = _Section("which output")
_measure = _Section("which measure")
_policy = _Section("what must hold")

_models = _Section("models")
_family = _Section("family", of_some_commands=True)
_queries = _Section("endpoints and few queries", of_some_commands=True)
_monitoring = _Section("monitoring")
_planning = _Section("planning", of_some_commands=True)
_reading = _Section("reading files")
_ll144 = _Section("New York City Local Law 144")
_records = _Section("records")
_writing = _Section("writing the result")
_running = _Section("running")

_USUAL, *_OTHERS, _LAST = metric_names()
_METRICS = f"{_USUAL} (default), {', '.join(_OTHERS)} or {_LAST}; repeatable"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Options:
    """As the caller gave them. Each function takes some, and its command offers those."""

    record: Place = _positional("RECORD", "a record that audit --save or check --save wrote")
    data: Any = _positional(
        "DATA", "CSV, Parquet, JSON Lines, xlsx or another table; a folder or glob of them; or -"
    )

    count: Any = _units("COL", "how many rows each row stands for")
    weight: Any = _units("COL", "a sampling weight; makes the bounds approximate")
    max_weight: float | None = _units("W", "the largest weight that the design allows")
    cluster: Any = _units("COL", "rows with one value may depend on each other, as a person's do")
    max_cluster: int | None = _units("N", "the most rows that a cluster can have")
    id: Any = _units("COL", "who a row is about; repeats are refused, except for robust_risk")
    missing: Any = _units(
        "V", "another value that means missing, or none; repeatable", repeats=True
    )
    missing_truth: str | None = _units(
        "M", "unknown (default): it could be either; random: assume it is missing by chance"
    )
    missing_group: str | None = _units(
        "random", "with --group-probability: the known groups are a random sample"
    )
    drop_missing: bool = _units(
        None, "drop rows that no model decided, and say how many", default=False
    )
    labels: int | None = _units("N", "how many rows to choose")

    group: Any = _groups("COL", "the groups; repeat for intersections", repeats=True)
    within: Any = _groups("COL", "compare groups inside each value of this", repeats=True)
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None = _groups(
        "COL=25,45", "groups from a number; an edge goes up", repeats=True
    )
    group_probability: str | Sequence[str] | Mapping[str, Any] | None = _groups(
        "NAME=COL", "each row's chance of being in group NAME; repeatable", repeats=True
    )
    reference: Any = _groups(
        "V", "compare groups with this one; a value for each --group", repeats=True
    )
    min_share: float | None = _groups(
        "S", "leave groups with a smaller share uncompared (default 0)"
    )

    decision: Any = _outputs("X", "the audited model's decisions: a column, model file or URL")
    update: Any = _outputs(
        "X", "a new model: a column, model file or URL; repeatable", repeats=True
    )
    positive: Any = _outputs("V", "a decision that counts as positive; repeatable", repeats=True)
    threshold: float | None = _outputs("T", "a score of T or more is positive")
    update_threshold: float | None = _outputs(
        "T", "an update's own threshold (default: --threshold)"
    )
    top: float | None = _outputs("S", "each model selects its highest-scoring share S")
    cutoffs: str | Sequence[float] | None = _outputs(
        "LO,HI", "the result holds at every cut-off in this range"
    )
    classes: Any = _outputs("all|A,B,...", "compare each of these classes with the rest")
    range: str | Sequence[float] | None = _outputs(
        "LO,HI", "limit numbers to this range (default: 0 to 1, or those seen)"
    )

    metric: str | Sequence[str] | None = _measure("M", _METRICS, repeats=True)
    truth: Any = _measure("COL", "true outcomes, for the metrics that use them")
    truth_positive: Any = _measure(
        "V", "an outcome that counts as positive; repeatable", repeats=True
    )
    shifted: Any = _measure("DATA", "the second sample, for stability")
    radius: float | None = _measure(
        "R", "for robust_risk of linear models: how far a column may move"
    )

    policy: Place | Mapping[str, Any] | None = _policy(
        "F.toml", "options from a file, which may list several tests"
    )
    rule: str | None = _policy("R", "same-gaps (default), same-value, no-worse or no-wider")
    epsilon: float | None = _policy(
        "E", "the tolerated change (default 0.02; a mean needs its own)"
    )
    scale: str | None = _policy("S", "the units of a gap: difference (default), ratio or sd")
    min_ratio: float | None = _policy("R", "every group's rate is at least R of the reference's")
    small_groups: str | None = _policy(
        "H", "strict (default), or margin: hold them to the audit's margin of error"
    )
    delta: float | None = _policy("D", "the chance of being wrong (default 0.05)")
    bound: str | None = _policy("B", "melded (default), or betting: wider, and proved")

    features: str | Sequence[str] | None = _models(
        "A,B,...", "a model's input columns in order, if it does not name them"
    )
    categorical: str | Sequence[str] | None = _models(
        "A,B,...", "the features whose numbers are category codes"
    )
    trust_pickle: bool = _models(
        None, "open pickles and MLflow models that can run any code", default=False
    )

    family: Any = _family(
        "F", "linear, mlp, forest or boosted, on --features; or list with --update"
    )
    models: int | None = _family("N", "how many to draw (default 200)")
    prefer: str | None = _family("P", "choose and confirm one model: closest, accuracy or fairness")
    max_accuracy_loss: float = _family(
        "L", "what fairness may give up (default 0.01)", default=0.01
    )
    save_model: Place | None = _family("F.json", "write the confirmed model, for check to read")
    train_share: float | None = _family("S", "the share of rows to train on (default 0.4)")
    rashomon_epsilon: float | None = _family("E", "how near the best accuracy (default: --epsilon)")

    queries: int | None = _queries(
        "N", "ask the update, or else the decision, about at most N rows"
    )
    scope: str | None = _queries("S", "describe the population (default) or this pool")
    journal: Place | Sequence[Place] | None = _queries(
        "F", "keep the answers here, and reuse those it holds", repeats=True
    )
    batch_size: int | None = _queries("N", "rows in each request (default 250)")
    timeout: float | None = _queries("S", "seconds to wait for a reply (default 60)")
    retries: int | None = _queries("N", "further tries after a passing failure (default 4)")
    rate_limit: float | None = _queries("R", "at most R requests a second (default: no limit)")

    state: Place | None = _monitoring(
        "F.json", "the monitor's memory; the first batch fixes the options"
    )
    batch_id: str | int | None = _monitoring(
        "B", "names the batch, which counts once (default: name and hash)"
    )

    disagreement: float = _planning(
        "Q", "expected share of differing decisions (default 0.05)", default=0.05
    )
    updates: int = _planning("N", "updates checked together (default 1)", default=1)
    shares: str | Sequence[float] = _planning(
        "A,B,...", "the groups' shares (default: two equal groups)", default=(1, 1)
    )
    vc_dimension: int | None = _planning("D", "also show the paper's bound for a class this rich")

    columns: str | Sequence[str] | None = _reading(
        "A,B,...", "column names, for a file with no header"
    )
    delimiter: str | None = _reading("C", "one character, tab or space (default: one of , ; tab |)")
    encoding: str | None = _reading("E", "such as cp1252 or utf-16 (default utf-8)")
    decimal: str | None = _reading("MARK", "point or comma, where 1,234 could be read either way")
    sheet: str | None = _reading("S", "the spreadsheet's sheet")

    layout: str | None = _ll144("ll144", "tables for two --group columns and their intersection")
    above_median: bool = _ll144(
        None, "rate the scores above the whole sample's median", default=False
    )
    unknown: Any = _ll144("V", "a group value that means unknown; repeatable", repeats=True)

    save: Place | None = _records(
        "F.json", "write a record: policy, counts, results and hashes, but no rows"
    )
    checks: int | None = _records("K", "plan K checks on kept rows, each at delta / K (default 10)")
    force: bool = _records(
        None, "replace an existing record or list of rows, or search its own rows", default=False
    )
    against: Place | None = _records(
        "F.json", "take the policy from this record, and for a check enter its ledger"
    )
    fresh: bool = _records(
        None, "declare that no earlier audit or check saw these rows", default=False
    )

    json: bool = _writing(None, "print the result as JSON", default=False)
    report: Place | None = _writing("F.html", "write a self-contained page")
    junit: Place | None = _writing("F.xml", "write a test for each verdict; only a pass succeeds")
    markdown: Place | None = _writing("F.md", "write a summary for a pull request")
    csv: Place | None = _writing("F.csv", "write the result's table")
    min_cell: int | None = _writing(
        "N", "in HTML, JUnit, Markdown and CSV, hide groups of under N people (default 5)"
    )
    write: Place | None = _writing("F.csv", "also save the rows that were generated or chosen")

    seed: int = _running(
        "S", "one seed gives one result at any thread count (default 0)", default=0
    )
    threads: int | None = _running("N", "default: every core")

    # Only Python offers these.
    parameters: Any = None
    plan_rows: bool = True
