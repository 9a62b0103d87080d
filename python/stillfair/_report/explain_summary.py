"""Segments and drivers in sentences and tables."""

from stillfair._report.claims import error_chance
from stillfair._report.numbers import about_numbers
from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import (
    clusters,
    decimal,
    estimate,
    exclusions,
    joined,
    metric_name,
    missing_truth,
    percent,
    with_span,
)
from stillfair._views.explain import Compared, Explained

MOST_DRIVERS = 10


def summarize_explain(result: Explained) -> Summary:
    blocks = [*opening(result), *segment_blocks(result), *driver_blocks(result), CAUTION]
    return Summary("EXPLAIN", headline(result), blocks)


CAUTION = "These rows have been searched, so judge the next update on others."


def subject(compared: Compared) -> str:
    name = metric_name(compared.metric)
    return f"{name} of {groups[0]} minus {groups[1]}" if (groups := compared.groups) else name


def figure_name(result: Explained) -> str:
    return "change" if result.update else _own_name(result)


def _own_name(result: Explained) -> str:
    return "gap" if result.overall.groups else "mean" if result.range else "rate"


def has_several_subjects(result: Explained) -> bool:
    return len({subject(each) for each in (result.overall, *result.segments)}) > 1


def headline(result: Explained) -> str:
    if result._withheld:
        return "The segments and drivers are hidden, since a comparison rests on few people."
    confirmed = [segment for segment in result.segments if segment.confirmed]
    if not confirmed:
        return f"No segment is confirmed to stand out in its {figure_name(result)}."
    leading = [each for each in confirmed if subject(each) == subject(result.overall)]
    first, change = (leading or confirmed)[0], "change in the " if result.update else ""
    return f"The {change}{subject(first)} stands out where {first.text}."


def opening(result: Explained) -> list[str]:
    moved = f"changed from {result.decision} to {result.update} by" if result.update else "is"
    overall = (
        f"Over all {result.rows:,} rows, the {subject(result.overall)} {moved} "
        f"{with_span(result.overall._interval)}."
    )
    sentences = [] if result._withheld else [overall]
    if result.new_features:
        sentences.append(f"Only the update reads {joined(result.new_features)}.")
    sentences += [
        f"{proxy.feature} is nearly the group itself: alone, it tells {groups[0]} from "
        f"{groups[1]} {percent(proxy.accuracy)} of the time."
        for proxy in result.proxies
        if (groups := proxy.groups)
    ]
    sentences += about_numbers(result)
    coverage, policy = result.coverage, result.policy
    sentences += clusters(coverage, policy)
    return [*sentences, *missing_truth(coverage, policy), *exclusions(coverage, policy.min_share)]


def segment_blocks(result: Explained) -> list[str | Grid]:
    several = has_several_subjects(result)
    rows = [
        [
            segment.text,
            *[subject(segment)] * several,
            f"{segment.rows:,}",
            percent(segment.share),
            with_span(segment._interval),
            estimate(segment.elsewhere),
            "yes" if segment.confirmed else "no",
        ]
        for segment in result.segments
    ]
    names = ["segment", *["of"] * several]
    header = [*names, "rows", "share", figure_name(result), "elsewhere", "confirmed"]
    blocks: list[str | Grid] = [Grid(header, rows, len(names))] if rows else []
    blocks += [
        f"Among segments with a tenth of the compared rows or more, the search found {each.text} "
        "furthest out. It may overlap the others, and is compared with all the rows outside it."
        for each in result.segments
        if each.sharpest
    ]
    blocks.append(
        f"Segments were sought on {result.searched_rows:,} rows, and their figures are of the "
        f"other {result.confirming_rows:,} ({error_chance(result, 'any wrong confirmation')})."
    )
    if result.too_small:
        blocks.append(f"Too few rows to search: {joined(map(subject, result.too_small))}.")
    return blocks


def driven_name(result: Explained) -> str:
    """What the drivers are of."""
    if result.drivers_of != "update":
        return figure_name(result)
    return f"update's own {_own_name(result)}"


def driver_blocks(result: Explained, most: int | None = MOST_DRIVERS) -> list[str | Grid]:
    if result.drivers_of is None:
        return ["For drivers and new features, give the models in place of their decisions."]
    if not result.drivers:
        return []
    name = driven_name(result)
    rows = [
        [each.feature, decimal(each.effect), decimal(each.shuffled)]
        for each in result.drivers[:most]
    ]
    blocks: list[str | Grid] = [
        Grid(["driver", "effect", "left once shuffled"], rows),
        f"A feature's effect is how much of the {name}, {decimal(result.unshuffled)} on "
        f"{result.shuffled_rows:,} rows, goes when that feature is shuffled across them. Effects "
        "are estimates that describe the models, not causes in the world, and need not add up.",
    ]
    if len(rows) < len(result.drivers):
        blocks.append(f"The JSON and the report have all {len(result.drivers):,} drivers.")
    if result.drivers_of == "update":
        blocks.append("For drivers of the change, and new features, give the audited model too.")
    return blocks
