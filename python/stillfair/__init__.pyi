# Made by scripts/write-stub from the options.
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillfair import theory as theory
from stillfair._core import InputError as InputError
from stillfair._results.audit import AuditResult as AuditResult
from stillfair._results.check import CheckResult as CheckResult
from stillfair._results.check import NotPassedError as NotPassedError
from stillfair._results.demo import DemoResult
from stillfair._results.epo import EpoResult as EpoResult
from stillfair._results.explain import ExplainResult as ExplainResult
from stillfair._results.label import LabelResult as LabelResult
from stillfair._results.monitor import MonitorResult as MonitorResult
from stillfair._results.monitor import PolicyMonitorResult as PolicyMonitorResult
from stillfair._results.plan import PlanResult as PlanResult
from stillfair._results.policy import PolicyAuditResult as PolicyAuditResult
from stillfair._results.policy import PolicyCheckResult as PolicyCheckResult
from stillfair._results.prospect import PolicyProspectResult as PolicyProspectResult
from stillfair._results.prospect import ProspectResult as ProspectResult
from stillfair._results.repair import RepairResult as RepairResult
from stillfair._results.verify import VerifyResult as VerifyResult
from stillfair._views.base import Interval as Interval

__version__: str

def scorer(group: Any, *, metric: str = "selection_rate", **options: Any) -> Any:
    """Minus the gap between groups, as a `scoring` for GridSearchCV or cross_validate.

    `group` names columns of X or levels of its index. If X lacks them, give a pandas Series or
    frame that shares X's index, as `within` and `weight` may be too. The other keywords are those
    of `audit` that shape a gap. The model is given X as it is. The score is NaN if some group has
    no rate. It is an estimate, so audit the chosen model on rows that the search did not see.
    """

def audit(
    data: Any = None,
    *,
    group: Any = None,
    decision: Any = None,
    truth: Any = None,
    metric: str | Sequence[str] | None = None,
    positive: Any = None,
    truth_positive: Any = None,
    threshold: float | None = None,
    top: float | None = None,
    rule: str | None = None,
    epsilon: float | None = None,
    scale: str | None = None,
    min_ratio: float | None = None,
    small_groups: str | None = None,
    delta: float | None = None,
    bound: str | None = None,
    within: Any = None,
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    reference: Any = None,
    min_share: float | None = None,
    count: Any = None,
    weight: Any = None,
    max_weight: float | None = None,
    id: Any = None,
    cluster: Any = None,
    max_cluster: int | None = None,
    group_probability: str | Sequence[str] | Mapping[str, Any] | None = None,
    missing_group: str | None = None,
    classes: Any = None,
    cutoffs: str | Sequence[float] | None = None,
    range: str | Sequence[float] | None = None,
    drop_missing: bool = False,
    missing: Any = None,
    missing_truth: str | None = None,
    shifted: Any = None,
    radius: float | None = None,
    features: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    trust_pickle: bool = False,
    queries: int | None = None,
    scope: str | None = None,
    journal: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    batch_size: int | None = None,
    timeout: float | None = None,
    retries: int | None = None,
    rate_limit: float | None = None,
    columns: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    layout: str | None = None,
    above_median: bool = False,
    unknown: Any = None,
    checks: int | None = None,
    save: str | PathLike[str] | None = None,
    force: bool = False,
    report: str | PathLike[str] | None = None,
    junit: str | PathLike[str] | None = None,
    markdown: str | PathLike[str] | None = None,
    csv: str | PathLike[str] | None = None,
    min_cell: int | None = None,
    policy: str | PathLike[str] | Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> AuditResult | Any:
    """Each group's rate, and the gap and ratio between groups, with intervals.

    `data` is a path or a table. `group`, `decision` and the other columns are names in it, or
    arrays. With `truth` and no `metric`, all five rates are shown. `save` writes a record, which
    fixes `rule` and `epsilon` for later checks. `policy` is a TOML file or a dict of options; if it
    lists tests, the result is a PolicyAuditResult. Each keyword is the option of that name:
    see `stillfair audit --help`.
    """

def check(
    data: Any = None,
    *,
    group: Any = None,
    decision: Any = None,
    update: Any = None,
    truth: Any = None,
    metric: str | Sequence[str] | None = None,
    positive: Any = None,
    truth_positive: Any = None,
    threshold: float | None = None,
    update_threshold: float | None = None,
    top: float | None = None,
    rule: str | None = None,
    epsilon: float | None = None,
    scale: str | None = None,
    min_ratio: float | None = None,
    small_groups: str | None = None,
    delta: float | None = None,
    bound: str | None = None,
    within: Any = None,
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    reference: Any = None,
    min_share: float | None = None,
    count: Any = None,
    weight: Any = None,
    max_weight: float | None = None,
    id: Any = None,
    cluster: Any = None,
    max_cluster: int | None = None,
    group_probability: str | Sequence[str] | Mapping[str, Any] | None = None,
    missing_group: str | None = None,
    classes: Any = None,
    cutoffs: str | Sequence[float] | None = None,
    range: str | Sequence[float] | None = None,
    drop_missing: bool = False,
    missing: Any = None,
    missing_truth: str | None = None,
    shifted: Any = None,
    radius: float | None = None,
    features: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    queries: int | None = None,
    scope: str | None = None,
    journal: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    batch_size: int | None = None,
    timeout: float | None = None,
    retries: int | None = None,
    rate_limit: float | None = None,
    trust_pickle: bool = False,
    columns: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    against: str | PathLike[str] | None = None,
    fresh: bool = False,
    save: str | PathLike[str] | None = None,
    force: bool = False,
    report: str | PathLike[str] | None = None,
    junit: str | PathLike[str] | None = None,
    markdown: str | PathLike[str] | None = None,
    csv: str | PathLike[str] | None = None,
    min_cell: int | None = None,
    policy: str | PathLike[str] | Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> CheckResult | Any:
    """Judges each `update` against the audited `decision`, on the same rows.

    The verdict is pass, fail or undecided. An update passes if its change under `rule` (same-gaps)
    is at most `epsilon` (0.02). The chance of any wrong pass is at most `delta` (0.05), provided
    that no model was fitted to, or chosen on, these rows. `against` takes the policy from an audit
    record, and enters the check in its ledger. `policy` is a TOML file or a dict of options; if it
    or the record lists tests, the result is a PolicyCheckResult. Each keyword is the option of that
    name: see `stillfair check --help`.
    """

def decide(
    models: Any,
    data: Any,
    *,
    features: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    positive: Any = None,
    threshold: float | None = None,
    missing: Any = None,
    trust_pickle: bool = False,
    columns: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    journal: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    batch_size: int | None = None,
    timeout: float | None = None,
    retries: int | None = None,
    rate_limit: float | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> NDArray[np.bool_]:
    """Each model's decision on each row, as a boolean array with a row for each model.

    `models` are fitted models, model files, functions of the rows or endpoints. One that does not
    name its features reads `features`, or else, unless it is an endpoint or has a `journal`, every
    column. The decisions are those of its own `predict`,
    or with `threshold`, whether its probability is that or more. The logger "stillfair" says, at
    level INFO, which models could not be imported and ran through their own `predict`, and at
    level WARNING what came from a journal or went into one.
    """

def demo(*, write: str | PathLike[str] | None = None, seed: int = 0) -> DemoResult:
    """An audit, then a pass, a fail and an undecided update. `write` saves the rows as CSV."""

def epo(
    data: Any = None,
    *,
    group: Any = None,
    decision: Any = None,
    family: Any = None,
    parameters: Any = None,
    features: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    models: int | None = None,
    truth: Any = None,
    metric: str | Sequence[str] | None = None,
    positive: Any = None,
    truth_positive: Any = None,
    threshold: float | None = None,
    update_threshold: float | None = None,
    rule: str | None = "same-value",
    delta: float | None = None,
    bound: str | None = None,
    within: Any = None,
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    min_share: float | None = None,
    count: Any = None,
    weight: Any = None,
    max_weight: float | None = None,
    id: Any = None,
    drop_missing: bool = False,
    shifted: Any = None,
    radius: float | None = None,
    trust_pickle: bool = False,
    columns: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> EpoResult:
    """The EPO oracle (Algorithm 1): the least audit loss, with ties broken by agreement.

    The loss is |model's value - black box's|, or with `rule="same-gaps"` the largest shift of a
    signed gap. Over a list the result is exact. For a built-in family the loss is
    optimised, and losses under 0.001 tie. For an estimator it is the nearest of `models` draws.

    Every row is used, so none is left to confirm the result: `prospect(prefer="closest")` does
    both. The keywords are those of `prospect`.
    """

def explain(
    data: Any = None,
    *,
    group: Any = None,
    decision: Any = None,
    update: Any = None,
    features: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    truth: Any = None,
    metric: str | Sequence[str] | None = None,
    positive: Any = None,
    truth_positive: Any = None,
    threshold: float | None = None,
    update_threshold: float | None = None,
    top: float | None = None,
    rule: str | None = None,
    epsilon: float | None = None,
    scale: str | None = None,
    min_ratio: float | None = None,
    small_groups: str | None = None,
    delta: float | None = None,
    bound: str | None = None,
    within: Any = None,
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    reference: Any = None,
    min_share: float | None = None,
    count: Any = None,
    weight: Any = None,
    max_weight: float | None = None,
    id: Any = None,
    cluster: Any = None,
    max_cluster: int | None = None,
    group_probability: str | Sequence[str] | Mapping[str, Any] | None = None,
    missing_group: str | None = None,
    classes: Any = None,
    cutoffs: str | Sequence[float] | None = None,
    range: str | Sequence[float] | None = None,
    drop_missing: bool = False,
    missing: Any = None,
    missing_truth: str | None = None,
    shifted: Any = None,
    radius: float | None = None,
    trust_pickle: bool = False,
    columns: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    against: str | PathLike[str] | None = None,
    fresh: bool = False,
    force: bool = False,
    report: str | PathLike[str] | None = None,
    markdown: str | PathLike[str] | None = None,
    csv: str | PathLike[str] | None = None,
    min_cell: int | None = None,
    policy: str | PathLike[str] | Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> ExplainResult:
    """Finds the segments where a gap stands out, or with `update`, where its change does.

    With no `group`, it finds where the model errs, or where the update does worse. A segment has
    up to three conditions on `features`, or else on those that the models read. It is found on half
    of the rows and confirmed on the rest, and the chance of any wrong confirmation is at most
    `delta` (0.05). Given models, it also says how much of the figure goes with each feature.

    Rows that were searched can judge no later update, so give other rows than a check's. Each
    keyword is the command's option of that name: see `stillfair explain --help`.
    """

def label(
    data: Any = None,
    *,
    labels: int | None = None,
    group: Any = None,
    decision: Any = None,
    update: Any = None,
    truth: Any = None,
    metric: str | Sequence[str] | None = None,
    positive: Any = None,
    truth_positive: Any = None,
    threshold: float | None = None,
    update_threshold: float | None = None,
    top: float | None = None,
    rule: str | None = None,
    epsilon: float | None = None,
    scale: str | None = None,
    min_ratio: float | None = None,
    small_groups: str | None = None,
    delta: float | None = None,
    bound: str | None = None,
    within: Any = None,
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    reference: Any = None,
    min_share: float | None = None,
    count: Any = None,
    weight: Any = None,
    max_weight: float | None = None,
    id: Any = None,
    cluster: Any = None,
    max_cluster: int | None = None,
    group_probability: str | Sequence[str] | Mapping[str, Any] | None = None,
    missing_group: str | None = None,
    classes: Any = None,
    cutoffs: str | Sequence[float] | None = None,
    range: str | Sequence[float] | None = None,
    drop_missing: bool = False,
    missing: Any = None,
    missing_truth: str | None = None,
    features: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    trust_pickle: bool = False,
    columns: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    against: str | PathLike[str] | None = None,
    write: str | PathLike[str] | None = None,
    force: bool = False,
    policy: str | PathLike[str] | Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> LabelResult:
    """Chooses `labels` rows to get outcomes for or, with `group_probability`, groups.

    Give the options of the check that will use them or, with no `update`, of the audit. Rows that
    have a label already are not chosen again. Judge the whole table afterwards, with
    `missing_truth="random"` or `missing_group="random"`. `write` saves the chosen rows as CSV.
    """

def monitor(
    data: Any = None,
    *,
    state: str | PathLike[str] | None = None,
    policy: str | PathLike[str] | Mapping[str, Any] | None = None,
    against: str | PathLike[str] | None = None,
    batch_id: str | int | None = None,
    group: Any = None,
    decision: Any = None,
    update: Any = None,
    truth: Any = None,
    metric: str | Sequence[str] | None = None,
    positive: Any = None,
    truth_positive: Any = None,
    threshold: float | None = None,
    update_threshold: float | None = None,
    top: float | None = None,
    rule: str | None = None,
    epsilon: float | None = None,
    scale: str | None = None,
    min_ratio: float | None = None,
    small_groups: str | None = None,
    delta: float | None = None,
    within: Any = None,
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    reference: Any = None,
    min_share: float | None = None,
    count: Any = None,
    id: Any = None,
    cluster: Any = None,
    max_cluster: int | None = None,
    group_probability: str | Sequence[str] | Mapping[str, Any] | None = None,
    missing_group: str | None = None,
    classes: Any = None,
    cutoffs: str | Sequence[float] | None = None,
    range: str | Sequence[float] | None = None,
    drop_missing: bool = False,
    missing: Any = None,
    missing_truth: str | None = None,
    features: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    trust_pickle: bool = False,
    columns: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    report: str | PathLike[str] | None = None,
    markdown: str | PathLike[str] | None = None,
    min_cell: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> MonitorResult | PolicyMonitorResult:
    """Adds a batch of new rows to the file `state`, and says whether a change is over `epsilon`.

    With `update` it watches the change from `decision` to that, on the same rows. Without, it
    watches the gaps of `decision` against those in the record `against`. However often it is
    called, the chance of ever raising a false alarm is at most `delta`. No alarm is not a pass.
    Under a `policy`, or a policy's record, it watches every test, and they share `delta`.

    The first call fixes the options, and later ones need only the batch and the state. Each keyword
    is the command's option of that name: see `stillfair monitor --help`.
    """

def plan(
    *,
    metric: str | Sequence[str] | None = None,
    range: str | Sequence[float] | None = None,
    disagreement: float = 0.05,
    updates: int = 1,
    shares: str | Sequence[float] = (1, 1),
    rule: str | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
    bound: str | None = None,
    max_cluster: int | None = None,
    vc_dimension: int | None = None,
    classes: Any = None,
    seed: int = 0,
    threads: int | None = None,
) -> PlanResult:
    """The rows at which an update that leaves the gaps unchanged passes 80% of the time.

    `disagreement` is the expected share of differing decisions, `updates` how many are checked
    together, and `shares` the groups' relative sizes. The paper's bounds stand beside the answer.
    With `max_cluster`, it plans for clusters of that many rows that all change together.
    For a mean, `disagreement` is the standard deviation of a row's change, within `range`.
    For AUC, it is the share of pairs that change order, and the rows are those of the rarer truth.
    `classes` lists all the labels of a model with more than two.
    """

def prospect(
    data: Any = None,
    *,
    policy: str | PathLike[str] | Mapping[str, Any] | None = None,
    against: str | PathLike[str] | None = None,
    fresh: bool = False,
    group: Any = None,
    decision: Any = None,
    family: Any = None,
    parameters: Any = None,
    update: Any = None,
    features: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    models: int | None = None,
    prefer: str | None = None,
    max_accuracy_loss: float = 0.01,
    save_model: str | PathLike[str] | None = None,
    train_share: float | None = None,
    rashomon_epsilon: float | None = None,
    plan_rows: bool = True,
    truth: Any = None,
    metric: str | Sequence[str] | None = None,
    positive: Any = None,
    truth_positive: Any = None,
    threshold: float | None = None,
    update_threshold: float | None = None,
    top: float | None = None,
    rule: str | None = None,
    epsilon: float | None = None,
    scale: str | None = None,
    min_ratio: float | None = None,
    small_groups: str | None = None,
    delta: float | None = None,
    bound: str | None = None,
    within: Any = None,
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    reference: Any = None,
    min_share: float | None = None,
    count: Any = None,
    weight: Any = None,
    max_weight: float | None = None,
    id: Any = None,
    cluster: Any = None,
    max_cluster: int | None = None,
    group_probability: str | Sequence[str] | Mapping[str, Any] | None = None,
    missing_group: str | None = None,
    classes: Any = None,
    cutoffs: str | Sequence[float] | None = None,
    range: str | Sequence[float] | None = None,
    drop_missing: bool = False,
    missing: Any = None,
    missing_truth: str | None = None,
    shifted: Any = None,
    radius: float | None = None,
    trust_pickle: bool = False,
    queries: int | None = None,
    scope: str | None = None,
    journal: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    batch_size: int | None = None,
    timeout: float | None = None,
    retries: int | None = None,
    rate_limit: float | None = None,
    columns: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    report: str | PathLike[str] | None = None,
    markdown: str | PathLike[str] | None = None,
    csv: str | PathLike[str] | None = None,
    min_cell: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> ProspectResult | PolicyProspectResult:
    """Draws `models` (200) from a family, and judges each against the audited `decision`.

    `family` is "linear", "mlp", "forest" or "boosted"; a scikit-learn style estimator, with
    `parameters` as RandomizedSearchCV takes them; or a list or dict of fitted models. Drawn models
    read `features` and are fitted to `truth`, or else to the decisions, on rows that do not judge
    them.

    Under a `policy` with several tests a model must pass them all. `against` takes the policy and
    the audited model from a record, and spends from its ledger as a check does.

    With `prefer` (closest, accuracy or fairness), one model is chosen and then confirmed on rows
    that played no part in training or choosing it. `plan_rows=False` skips each undecided model's
    `rows_needed`, which takes longer than its verdict. Each other keyword is the command's option
    of that name: see `stillfair prospect --help`.
    """

def repair(
    data: Any = None,
    *,
    group: Any = None,
    decision: Any = None,
    update: Any = None,
    truth: Any = None,
    prefer: str | None = None,
    max_accuracy_loss: float | None = None,
    save_model: str | PathLike[str] | None = None,
    train_share: float | None = None,
    metric: str | Sequence[str] | None = None,
    positive: Any = None,
    truth_positive: Any = None,
    threshold: float | None = None,
    update_threshold: float | None = None,
    top: float | None = None,
    rule: str | None = None,
    epsilon: float | None = None,
    scale: str | None = None,
    min_ratio: float | None = None,
    small_groups: str | None = None,
    delta: float | None = None,
    bound: str | None = None,
    within: Any = None,
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    reference: Any = None,
    min_share: float | None = None,
    count: Any = None,
    weight: Any = None,
    max_weight: float | None = None,
    id: Any = None,
    cluster: Any = None,
    max_cluster: int | None = None,
    group_probability: str | Sequence[str] | Mapping[str, Any] | None = None,
    missing_group: str | None = None,
    classes: Any = None,
    cutoffs: str | Sequence[float] | None = None,
    range: str | Sequence[float] | None = None,
    drop_missing: bool = False,
    missing: Any = None,
    missing_truth: str | None = None,
    features: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    trust_pickle: bool = False,
    columns: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    against: str | PathLike[str] | None = None,
    fresh: bool = False,
    force: bool = False,
    report: str | PathLike[str] | None = None,
    markdown: str | PathLike[str] | None = None,
    csv: str | PathLike[str] | None = None,
    min_cell: int | None = None,
    policy: str | PathLike[str] | Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> RepairResult:
    """Adds trees to an XGBoost, LightGBM or scikit-learn `update`, so that it passes a check.

    Some rows train the trees and choose among candidates. The rest confirm that one model, as its
    library runs it, and the chance of a wrong confirmation is at most `delta`. With
    `prefer="fairness"` it narrows the gap of the audited `decision` instead, for at most
    `max_accuracy_loss` (0.01). Each keyword is the command's option of that name: see
    `stillfair repair --help`.
    """

def verify(
    record: str | PathLike[str],
    data: Any = None,
    *,
    group: Any = None,
    decision: Any = None,
    update: Any = None,
    truth: Any = None,
    within: Any = None,
    count: Any = None,
    weight: Any = None,
    id: Any = None,
    cluster: Any = None,
    group_probability: str | Sequence[str] | Mapping[str, Any] | None = None,
    shifted: Any = None,
    trust_pickle: bool = False,
    columns: str | Sequence[str] | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    policy: str | PathLike[str] | Mapping[str, Any] | None = None,
    journal: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    batch_size: int | None = None,
    timeout: float | None = None,
    retries: int | None = None,
    rate_limit: float | None = None,
    threads: int | None = None,
) -> VerifyResult:
    """Recomputes a saved audit or check from `data`, and names what differs.

    The record says which columns and model files to read. Give one again only if it was renamed or
    moved, or was a Python object. A `policy` can give each test its `group` and `within` again.
    A record of `queries` is verified from its `journal`, and no model is asked.
    """
