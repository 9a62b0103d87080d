"""What a verdict says, in the units of its policy."""

import math
from collections.abc import Sequence

from stillfair._report import wording
from stillfair._report.parts import about_parts, over_parts, where
from stillfair._report.wording import chance, decimal, joined, metric_name, percent
from stillfair._views.base import Counted, Floor, Group, Policy, shown
from stillfair._views.check import Collapse, Worsening
from stillfair._views.hidden import is_hidden, is_shown
from stillfair._views.prospect import SmallGroups


def claim(
    result: Counted,
    *,
    holds: bool,
    metrics: tuple[str, ...] | None = None,
    small: SmallGroups | None = None,
) -> str:
    """What a pass says under this policy or, if not `holds`, what a fail says."""
    said = _claim_of_change(result, metrics or result.policy.metrics, holds=holds)
    if not holds:
        return said
    if exceptions := small_groups(result, small):
        said += f", except that {exceptions}"
    if result.policy.min_ratio is not None:
        said += f"{';' if exceptions else ','} and {floor_claim(result, holds=True)}"
    return said


def _claim_of_change(result: Counted, metrics: tuple[str, ...], *, holds: bool) -> str:
    policy, subjects = result.policy, []
    rates = [m for m in metrics if policy.measure(m).between_groups]
    levels = tuple(m for m in metrics if m not in rates)
    by_ratio, limit = (
        policy.scale == "ratio",
        f"by more than {policy.epsilon:g}{wording.unit(policy)}",
    )
    if rates:
        names = joined(map(metric_name, rates), last="or")
        if within := result.coverage.within_columns:
            names += f" within {'any' if holds else 'some'} {' / '.join(within)}"
        if (first := policy.measure(rates[0])).by_sample:
            subjects.append(f"the gap in {first.rate} between the two samples")
        elif policy.rule == "no-worse" or (by_ratio and policy.rule == "same-gaps"):
            said = f"{'no' if holds else 'a'} group's {names}{_movement(result)} {limit}"
            if levels:
                said += f", {'and' if holds else 'or'} "
                said += _claim_of_change(result, levels, holds=holds)
            return said
        elif by_ratio:
            subjects.append(f"the ratio of the lowest {names} to the highest")
        else:
            subjects.append(f"{'a' if policy.rule == 'same-gaps' else 'the'} gap in {names}")
    subjects += [f"the {metric_name(m)}" for m in levels]
    subject = " or ".join(subjects)
    past, present = ("fell", "fall") if by_ratio else ("grew", "grow")
    if not policy.rule.startswith("no-"):
        past, present = "moved", "move"
    if not holds:
        verb = past
    elif len(subjects) > 1:
        subject, verb = "neither " + " nor ".join(subjects), past
    elif subject.startswith("a gap"):
        subject, verb = "no" + subject[1:], past
    else:
        verb = f"did not {present}"
    return f"{subject} {verb} {limit}"


def _movement(result: Counted) -> str:
    reference = f"that of {reference_name(result)}"
    if result.policy.scale != "ratio":
        return f" fell further below {reference}, or rose further above it,"
    return f", as a ratio to {reference}, moved" + " further from 1" * (
        result.policy.rule == "no-worse"
    )


def reference_name(result: Counted) -> str:
    references = {group.values for group in result.coverage.references}
    return shown(references.pop()) if len(references) == 1 else "its reference"


def pool_of(result: Counted, group: Group) -> Sequence[Group]:
    return next((pool for pool in result.pooled if group in pool), [group])


def small_groups(result: Counted, small: SmallGroups | None = None) -> str:
    """The groups that were not each held to the tolerance."""
    if result.policy.small_groups != "margin":
        return ""
    held = small or result
    if held.widened is None:
        return "small groups may be held to a wider tolerance, or judged together"
    together = [group for pool in held.pooled for group in pool]
    parts = []
    if alone := [group for group in held.widened if group not in together]:
        parts.append(f"{joined(alone)} {'were' if alone[1:] else 'was'} held to a wider tolerance")
    if pools := held.pooled:
        how = "together" if len(pools) == 1 else "together with others in the same stratum"
        wider = not set(together).isdisjoint(held.widened)
        parts.append(
            f"{joined(together)} were judged {how}"
            + f", {'also ' * bool(alone)}with a wider tolerance" * wider
        )
    return ", and ".join(parts)


def floor_claim(result: Counted, *, holds: bool) -> str:
    policy = result.policy
    rates = (m for m in result.judged_metrics if policy.measure(m).between_groups)
    names = joined(map(metric_name, rates), last="and" if holds else "or")
    if within := result.coverage.within_columns:
        names += f" within {'each' if holds else 'some'} {' / '.join(within)}"
    reference = f"that of {shown(result.reference)}" if result.reference else "the highest"
    subject = f"every group's {names} is at least" if holds else f"a group's {names} is under"
    pooled = ", counting those judged together as one" * (holds and bool(result.pooled))
    said = f"{subject} {policy.min_ratio:g} of {reference}{pooled}"
    return said + f", leaving out {joined(unjudged(result))}" * (holds and bool(unjudged(result)))


def unjudged(result: Counted) -> list[Group]:
    return result.coverage.left_out + result.coverage.not_compared


def _floor_rate(result: Counted, floor: Floor) -> str:
    """A fail is of one group, even if it is pooled."""
    pool = [floor.group] if floor.verdict == "fail" else pool_of(result, floor.group)
    return (
        f"the {metric_name(floor.metric)} of {joined(pool)}"
        + " together" * (len(pool) > 1)
        + where(floor)
    )


def floor_finding(result: Counted, floor: Floor) -> str:
    """Only a fail gives the estimate: an undecided one may rest on a single row."""
    if floor.verdict == "pass":
        return floor_claim(result, holds=True)
    if is_hidden(floor.ratio.estimate):
        unsure = "these rows cannot tell whether " * (floor.verdict == "undecided")
        return unsure + floor_claim(result, holds=False)
    rate, least = _floor_rate(result, floor), result.policy.min_ratio
    reference = f"that of {shown(floor.reference)}"
    if floor.verdict == "undecided":
        reference = reference if result.reference else "the highest"
        return f"these rows cannot tell whether {rate} is at least {least:g} of {reference}"
    ratio = f"at most {wording.rounded_up(floor.ratio.high, 2)}"
    if floor.ratio.estimate is not None:
        ratio = wording.rounded_down(floor.ratio.estimate, 2)
    return f"{rate} is {ratio} of {reference}, under the floor of {least:g}"


def floor_bounds(result: Counted, floor: Floor) -> list[str]:
    if not is_shown(floor.ratio.low):
        return []
    return [
        f"Against the floor of {result.policy.min_ratio:g}, {_floor_rate(result, floor)} is "
        f"{wording.span(floor.ratio, 2)} of that of {shown(floor.reference)}."
    ]


def what_worsened(worse: Worsening, metric: str, policy: Policy, there: str = "") -> str:
    moved = f"{'moved' if worse.is_sure else 'may have moved'} further "
    moved += "below" if worse.is_below else "above"
    by = f"more than {policy.epsilon:g}" + " in their ratio" * (policy.scale == "ratio")
    by += wording.unit(policy)
    if worse.by_ratio:
        by = "over a fifth of their ratio"
    said = f"the {metric_name(metric)} of {worse.group} {moved} that of {worse.reference} by {by}"
    said += there
    if worse.ratio_before is None or worse.ratio_after is None:
        return said
    ratios = f"{decimal(worse.ratio_before, 2)} to {decimal(worse.ratio_after, 2)}"
    return f"{said}: {'it' if by.endswith('in their ratio') else 'their ratio'} went from {ratios}"


def what_collapsed(result: Counted, collapse: Collapse) -> str:
    pool = pool_of(result, collapse.group) if collapse.with_pool else [collapse.group]
    return (
        f"nothing can pass, since {joined(pool)} lost over half of "
        f"{'their' if pool[1:] else 'its'} {'correct ' * collapse.correct}{collapse.lost} "
        "decisions, from "
        f"{wording.people(collapse.before)} to {wording.people(collapse.after)}"
    )


def error_chance(result: Counted, mistake: str) -> str:
    policy, coverage = result.policy, result.coverage
    said = f"chance of {mistake}: at most {chance(policy.delta)}"
    if coverage.weighted:
        said += ", approximately, as the rows are weighted"
    if policy.missing_truth == "random" and wording.missing_truth(coverage, policy):
        said += ", if truth is missing at random"
    return said


def at_top(result: Counted, verdict: str | None = None) -> str:
    """How a headline starts if each model has a cut-off of its own, or a verdict is over several
    classes or cut-offs."""
    if result.top is None:
        verdict = verdict or getattr(result, "verdict", None)
        return over_parts(result, holds=verdict == "pass") if verdict else ""
    said = f"with {'each' if result.cutoffs[1:] else 'the'} model's top {chance(result.top)}"
    most = max((each.share for each in result.cutoffs if is_shown(each.share)), default=0)
    return said + f" (up to {percent(most)} with ties)" * (most > 1.1 * result.top) + ", "


def about_cutoffs(result: Counted) -> list[str]:
    if result.top is None:
        return about_parts(result)
    cutoffs = joined(
        f"{wording.score(each.cutoff)} for {each.name} ({percent(each.share)} selected)"
        for each in result.cutoffs
    )
    if len(result.cutoffs) == 1:
        return [f"The cut-off is {cutoffs}. Another cut-off would give other rates."]
    return [
        f"The cut-offs are {cutoffs}. The verdict is about these cut-offs: if production keeps a "
        "fixed one, the same update could move every rate."
    ]


def tolerance(limit: float | None, policy: Policy) -> str:
    return "no limit" if limit is None else wording.rounded_up(limit, digits_beside(policy))


def digits_beside(policy: Policy) -> int:
    """Enough to set a bound beside the tolerance."""
    least = min(3, *(wording.gap_digits(policy, metric) for metric in policy.metrics))
    return max(least, min(9, 1 - math.floor(math.log10(policy.epsilon)))) if policy.epsilon else 3
