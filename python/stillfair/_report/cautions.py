"""What a verdict leaves unsaid, and a reader should know beside it."""

from collections.abc import Iterable
from itertools import groupby

from stillfair._report.parts import where
from stillfair._report.wording import decimal, is_unsure, joined, metric_name, rounded_down, value
from stillfair._views.base import Counted, Measure, Policy, shown
from stillfair._views.check import GroupChange, MetricChange, UpdateResult
from stillfair._views.hidden import is_hidden, is_shown

# From this ratio up, there is no gap to warn of.
_NEAR_PARITY = 0.95
# An overall rate that moves by this share of itself changes what a difference means.
_MOVED_MUCH = 0.2


def beside_a_pass(result: Counted, update: UpdateResult) -> list[str]:
    gaps = (_remaining_gap(result, *item) for item in update.metrics.items())
    return [*_fallen_ratios(update), *overall_moves(update, result.policy), *filter(None, gaps)]


def beside_auc_alone(metrics: Iterable[str]) -> list[str]:
    return [
        "A verdict on AUC alone does not cover who is selected: a group's AUC stays the same when "
        "all its scores are lowered. Judge the selection rate too."
    ] * (list(metrics) == ["auc"])


def _fallen_ratios(update: UpdateResult) -> list[str]:
    fallen = joined(
        f"the {metric_name(each.metric)} of {each.group} went from {decimal(each.ratio_before, 2)} "
        f"to {decimal(each.ratio_after, 2)} of that of {shown(each.reference)}{where(each)}"
        for each in update.ratios_fell
    )
    return [f"It passes, but a ratio surely fell by a tenth or more: {fallen}."] * bool(fallen)


def overall_moves(update: UpdateResult, policy: Policy) -> list[str]:
    sentences = []
    for name, metric in update.metrics.items():
        before, after = metric.overall_before, metric.overall_after
        if not metric.between_groups or before is None or after is None:
            continue
        measure, moved = policy.measure(name), abs(after - before)
        # The tolerance, in the measure's own units.
        limit = policy.epsilon * {
            "sd": measure.spread or 0,
            "ratio": before if measure.is_amount else 1,
        }.get(policy.scale, 1)
        much = policy.scale != "ratio" and moved > max(_MOVED_MUCH * before, limit / 4)
        much = much and measure.has_ratios
        if much or moved > limit:
            sentences.append(
                f"The overall {measure.rate}{where(metric)} moved from {value(measure, before)} to "
                f"{value(measure, after)}, which no gap shows."
                + " After so large a move, equal gaps can hide unequal ratios: use --scale ratio."
                * (much and not measure.by_sample)
            )
    return sentences


def few_rows_behind(metric: MetricChange, measure: Measure) -> str:
    """To follow a sentence that gives the gap."""
    if not metric.extremes or metric.change.estimate is None:
        return ""
    few = [
        g.name for g in metric.groups if g.name in metric.extremes and not _is_placed(g, measure)
    ]
    return f" The gap rests on the few rows of {joined(few)}." * bool(few)


def _is_placed(group: GroupChange, measure: Measure) -> bool:
    return is_shown(group.after) and not is_unsure(group.after_interval(), measure)


def _first_placed(groups: Iterable[GroupChange], measure: Measure) -> GroupChange | None:
    return next((group for group in groups if _is_placed(group, measure)), None)


def lowest_ratio(
    result: Counted, metric: MetricChange, measure: Measure
) -> tuple[float, GroupChange, GroupChange] | None:
    """Under the update, among the compared groups that have enough rows: it, and its two groups."""
    if not measure.has_ratios:
        return None
    left_out = set(result.coverage.left_out)
    groups = [g for g in metric.groups if is_shown(g.after) and g.name not in left_out]
    groups.sort(key=lambda group: (str(group.name.within), group.after))
    found = []
    for _, members in groupby(groups, lambda group: group.name.within):
        rising = list(members)
        lowest, highest = _first_placed(rising, measure), _first_placed(reversed(rising), measure)
        if lowest and highest and lowest is not highest and highest.after:
            found.append(((lowest.after or 0) / highest.after, lowest, highest))
    return min(found, key=lambda each: each[0], default=None)


def _remaining_gap(result: Counted, name: str, metric: MetricChange) -> str:
    measure, warning = result.policy.measure(name), "Preserved does not mean fair:"
    if measure.by_sample or not metric.between_groups or (metric.ratio_after or 0) >= _NEAR_PARITY:
        return ""
    if not measure.has_ratios:
        return f"{warning} a pass says nothing of how large the gap in {metric_name(name)} is."
    if metric.ratio_after is None and metric.after is not None and not is_hidden(metric.after):
        return f"{warning} the {metric_name(name)} is 0 in every compared group{where(metric)}."
    found = lowest_ratio(result, metric, measure)
    if found is None or metric.after is None:
        return f"{warning} the gap in {metric_name(name)} may be large."
    ratio, lowest, highest = rounded_down(found[0], 2), found[1].name, found[2].name
    if found[0] >= _NEAR_PARITY:
        return ""
    if measure.is_selection:
        return f"{warning} {lowest} is selected at {ratio} of {highest}'s rate{where(metric)}."
    return f"{warning} {lowest}'s {metric_name(name)} is {ratio} of {highest}'s{where(metric)}."
