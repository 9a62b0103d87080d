"""A plan in sentences and a table."""

from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import chance, percent
from stillfair._text import counted
from stillfair._views.plan import Plan

_PAPER_LINES = {
    "theorem_2_as_printed": "the paper's Theorem 2, as printed",
    "theorem_2_per_group": "Theorem 2, corrected, in each group",
    "theorem_4_as_printed": "the paper's Theorem 4, as printed",
    "theorem_4_per_group": "Theorem 4, corrected, in each group",
}


def summarize_plan(plan: Plan) -> Summary:
    policy = plan.policy
    lines = [["this check, in total", f"{plan.rows:,}"]]
    if len(set(plan.group_rows)) == 1:
        lines.append([f"in each of {len(plan.group_rows):,} groups", f"{plan.group_rows[0]:,}"])
    else:
        lines += [[f"in group {i}", f"{rows:,}"] for i, rows in enumerate(plan.group_rows, 1)]
    lines += [[_PAPER_LINES[key], f"{rows:,}"] for key, rows in plan.paper.items()]
    assumed = f"{percent(plan.disagreement)} of decisions differ"
    caveat = "For a metric such as the true positive rate, count only the rows under it."
    rows = "rows"
    if policy.metrics[0] in ("auc", "balanced_accuracy"):
        rows = "rows that have their group's rarer outcome"
        caveat = "That is the hardest case. Check a first sample to learn how many fewer will do."
    if policy.metrics[0] == "auc":
        assumed = (
            f"the models order {percent(plan.disagreement)} of the pairs of a positive and a "
            "negative row differently"
        )
    if plan.range:
        assumed = (
            f"the numbers lie from {plan.range[0]:g} to {plan.range[1]:g} and a row's change has a "
            f"standard deviation of {plan.disagreement:g}"
        )
        caveat = "It allows for rare, large changes. Small and even ones need fewer rows."
    return Summary(
        "PLAN",
        f"With about {plan.rows:,} {rows}, an update that leaves the gaps unchanged passes "
        "80% of the time.",
        [
            Grid(["", "rows"], lines),
            f"This assumes that {assumed}, for "
            f"{counted(plan.updates, 'update')} under {policy.rule} with a tolerance of "
            f"{policy.epsilon:g} and a {chance(policy.delta)} chance of a wrong verdict.",
            *_clusters(plan),
            caveat,
            *[f"It takes the {len(plan.classes)} classes to be equally common."]
            * bool(plan.classes),
        ],
    )


def _clusters(plan: Plan) -> list[str]:
    if plan.clusters is None:
        return []
    return [
        f"That is {plan.clusters:,} clusters of {plan.policy.max_cluster:,} rows, each in one "
        "group and changing as one, which is the hardest case. Check a first sample of yours to "
        "learn how many fewer will do. The paper's bounds count independent rows."
    ]
