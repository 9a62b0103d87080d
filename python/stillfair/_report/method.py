"""The parts of a report that say what was left out, how it was made and what is not claimed."""

from collections.abc import Sequence

from stillfair._report.page import Block, Facts, Section
from stillfair._report.wording import chance, has_effective_rows, joined, metric_name
from stillfair._views.base import Coverage, Policy

_RULES = {
    "same-gaps": "The change is the largest shift of any signed gap between two groups.",
    "same-value": "The change is the distance between the new gap and the old one.",
    "no-worse": "The change is the most that any group fell further below the reference, or rose "
    "further above it.",
    "no-wider": "The change is the new gap minus the old one, so a smaller gap is no obstacle.",
}
_RATIO_GUARD = (
    " A ratio to the reference that surely moves over a fifth further from parity fails too."
)
_MARGIN = (
    "To pass, a small group is held to the audit's own margin of error, where that is wider than "
    "the tolerance, and the smallest groups are judged together. Nothing passes if one of them "
    "loses over half of its positive or negative decisions."
)
_BOUNDS = {
    "melded": "Melded bounds, which are Clopper-Pearson's for one rate. Their coverage in general "
    "is checked numerically, not proved.",
    "betting": "Betting bounds, whose coverage is proved.",
}
_OVER_CLUSTERS = {
    "melded": "Melded bounds over clusters, whose coverage is checked by simulation, not proved.",
    "betting": "Betting bounds over clusters, whose coverage is proved given which rows each has.",
}


def rows_section(coverage: Coverage, sentences: Sequence[Block], notes: Sequence[str]) -> Section:
    facts = {"Rows counted": f"{coverage.rows:,}", "With no decision": "none"}
    if coverage.clusters:
        facts["Clusters"] = f"{coverage.clusters:,}, of up to {coverage.largest_cluster:,} rows"
    if has_effective_rows(coverage):
        facts["Effective rows"] = f"about {coverage.effective_rows:,}"
    if coverage.rows_dropped:
        facts["With no decision"] = f"{coverage.rows_dropped:,}, dropped"
    if coverage.rows_partly_decided:
        facts["Decided by only some models"] = f"{coverage.rows_partly_decided:,}, kept"
    if coverage.rows_without_truth:
        facts["With no truth"] = f"{coverage.rows_without_truth:,}, kept"
    return Section("Rows missing, left out or too few", [Facts(facts), *sentences, *notes])


def method_section(
    policy: Policy, coverage: Coverage, decision: str, *, judges: bool, **more: str
) -> Section:
    """`judges` says whether there are verdicts. `more` adds facts, by their terms."""
    facts = {"Audited model": decision, "Metrics": joined(map(metric_name, policy.metrics))}
    if coverage.group_columns:
        within = coverage.within_columns and f", within each {' / '.join(coverage.within_columns)}"
        facts["Groups"] = " / ".join(coverage.group_columns) + (within or "")
    assumed = "Rows are drawn independently within each group, from the people the model will meet."
    if policy.cluster is not None:
        assumed = (
            f"Rows with the same {policy.cluster} form a cluster, and may depend on each other in "
            "any way. Clusters are drawn independently, from those the model will meet, and none "
            f"has over {policy.max_cluster or coverage.largest_cluster:,} rows."
        )
    if judges:
        facts["Rule"] = f"{policy.rule}. {_RULES[policy.rule]}"
        if policy.rule == "no-worse" and any(policy.measure(m).has_ratios for m in policy.metrics):
            facts["Rule"] += _RATIO_GUARD
        facts["Verdicts"] = (
            f"Pass if the change's upper bound is at most {policy.epsilon:g}, fail if its lower "
            f"bound is above that, and otherwise undecided. The chance of any wrong pass is at "
            f"most {chance(policy.delta)}, and so is that of any wrong fail."
        )
        if policy.scale == "ratio":
            facts["Scale"] = "Each gap is a ratio of two rates, and the tolerance is in its units."
        if policy.scale == "sd":
            facts["Scale"] = "Gaps and the tolerance are in standard deviations of all the rows."
        if policy.small_groups == "margin":
            facts["Small groups"] = _MARGIN
        assumed += " No model was fitted to, or chosen on, the rows that judge it."
    else:
        facts["Intervals"] = (
            f"Two-sided, at {chance(1 - policy.delta)}. Each holds by itself, not together with "
            "all the others."
        )
    if policy.min_ratio is not None:
        facts["Floor"] = (
            f"A pass needs every ratio to be surely at least {policy.min_ratio:g}, and one that is "
            "surely under that fails. No group is given a lower floor."
        )
    facts["Bounds"] = _BOUNDS[policy.bound]
    if policy.cluster is not None:
        facts["Bounds"] = _OVER_CLUSTERS[policy.bound]
    if coverage.weighted and policy.bound == "betting":
        facts["Bounds"] += " The proof holds given the weights drawn."
    elif coverage.weighted:
        facts["Bounds"] += " Every bound is approximate, and holds given the weights drawn."
    if policy.missing_truth == "random":
        assumed += " Truth is missing at random among rows with the same group and decisions."
    if coverage._inferred and coverage._inferred["known"]:
        facts["Groups"] += ", known for a sample and estimated from probabilities for the rest"
        facts["Bounds"] += " Those over a sample of known groups are approximate."
        assumed += " The known groups are a random sample of the rows with the same decisions."
    facts |= more
    facts["Assumed"] = assumed
    facts["Not claimed"] = (
        "That any model is fair, or meets any law. "
        + "A pass limits the change in a figure, however large it was. " * judges
        + _only_within(coverage)
        + "Nothing here says why groups differ, or covers other groups, metrics or populations."
    )
    return Section("Method and limits", [Facts(facts)])


def _only_within(coverage: Coverage) -> str:
    if not (coverage.within_columns and coverage.group_columns):
        return ""
    return (
        f"Groups are compared only within each {' / '.join(coverage.within_columns)}, so a gap "
        "over all rows together may be larger, and may move more. "
    )
