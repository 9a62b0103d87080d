"""A prospect in sentences and tables."""

import statistics
from collections import Counter
from collections.abc import Sequence

from stillfair._report import wording
from stillfair._report.advice import beyond_more_rows
from stillfair._report.cautions import overall_moves
from stillfair._report.claims import claim, error_chance, small_groups
from stillfair._report.spending_summary import about_the_model, groups_against, what_was_spent
from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import about, decimal, percent, percent_span, rounded_up
from stillfair._views import policy as policy_views
from stillfair._views.base import Interval
from stillfair._views.hidden import is_hidden
from stillfair._views.prospect import Choice, ModelResult, PolicyProspect, Prospect

_CURVE_POINTS = 4


def summarize_prospect(result: Prospect) -> Summary:
    blocks = _family_blocks(result)
    blocks += wording.clusters(result.coverage, result.policy)
    blocks += wording.missing_truth(result.coverage, result.policy)
    blocks += wording.exclusions(result.coverage, result.policy.min_share)
    if result.prefer != "fairness":
        blocks.append("Preserved does not mean fair: audit a model to see its gaps.")
    blocks += _floor_sentences(result)
    if result.against:
        blocks += [
            about_the_model(result.against.model),
            *groups_against(result.against, result.coverage),
        ]
        blocks += _spent(result)
    if result.attempt is None:
        return Summary("PROSPECT", _ratio_sentence(result), blocks)
    choice = result.attempt
    return Summary(
        "PASS" if choice.confirmed else "UNDECIDED",
        _confirmed(result, choice) if choice.confirmed else _unconfirmed(result, choice),
        [*_choice_blocks(result, choice), _ratio_sentence(result), *blocks],
    )


def title_of(number: int, test: Prospect) -> str:
    return f"Test {number}, by {policy_views.title_of(test)}"


def summarize_policy_prospect(result: PolicyProspect, tests: Sequence[Prospect]) -> Summary:
    spent = _spent(tests[0])
    blocks: list[str | Grid] = []
    for number, test in enumerate(tests, 1):
        part = summarize_prospect(test)
        blocks.append(f"{title_of(number, test)}: {part.headline}")
        blocks += [block for block in part.blocks if block not in spent]
    counts = Counter(model.verdict for model in result.models)
    share = _share_sentence(tests[0], result.ratio, "every test of the policy is kept")
    share += f" Of {len(result.models):,}, {counts['pass']:,} pass all and {counts['fail']:,} fail."
    if result.save_model is not None:
        spent = [
            f"Saved to {result.save_model}." if result.chosen else "Nothing was saved.",
            *spent,
        ]
    if result.chosen:
        chance = error_chance(tests[0], "a wrong pass")
        said = f"The model '{result.chosen.name}' is confirmed under every test ({chance})."
        return Summary("PASS", said, [share, *blocks, *spent])
    if result.unconfirmed:
        lacking = wording.joined(
            str(n) for n, test in enumerate(tests, 1) if test.attempt and not test.attempt.confirmed
        )
        said = (
            f"No model is confirmed. The best candidate, '{result.unconfirmed.name}', does not "
            f"pass test {lacking}."
        )
        return Summary("UNDECIDED", said, [share, *blocks, *spent])
    return Summary("PROSPECT", share, [*blocks, *spent])


def _spent(result: Prospect) -> list[str]:
    if result.against is None:
        return []
    said = [what_was_spent(result.against)]
    if result.attempt:
        said.append("The ledger enters only the candidate. The other verdicts describe the family.")
    if result.drawn:
        said.append("These rows trained the models, so a later check of one needs other rows.")
    return said


def _floor_sentences(result: Prospect) -> list[str]:
    if result.policy.min_ratio is None:
        return []
    counts = Counter(model.floor_verdict for model in result.models)
    return [
        f"Of the models, {counts['pass']:,} surely keep the floor of {result.policy.min_ratio:g} "
        f"and {counts['fail']:,} surely break it."
    ]


def value_name(result: Prospect) -> str:
    metric = result.policy.metrics[0]
    return "gap" if result.policy.measure(metric).between_groups else wording.metric_name(metric)


def _ratio_sentence(result: Prospect) -> str:
    if result.ratio.estimate is None and all(model.change.high is None for model in result.models):
        return "A rate is undefined in some group of the judging rows, so no share is estimated."
    holds = claim(result, holds=True, small=result.family_tolerances)
    return _share_sentence(result, result.ratio, holds)


def _share_sentence(result: Prospect, ratio: Interval, holds: str) -> str:
    subject = f"{result.family} models" if result.drawn else "the listed models"
    share = "unknown share" if ratio.estimate is None else f"estimated {percent(ratio.estimate)}"
    approximately = ", approximately" if result.coverage.weighted else ""
    return (
        f"For an {share} of {subject} ({percent_span(ratio)}, with "
        f"{wording.chance(1 - result.policy.delta)} confidence{approximately}), {holds}."
    )


def _range(values: list[float | None], *, as_percent: bool = False) -> str:
    known = [value for value in values if value is not None]
    ends = [min(known), max(known)] if known else []
    return " to ".join(dict.fromkeys(percent(end) if as_percent else decimal(end) for end in ends))


def _verdict_grid(result: Prospect) -> Grid:
    header = ["verdict", "models", "change", value_name(result), "differ", "accuracy"]
    audited = [_range([result.models[0].audited_gap]), "", percent(result.audited_accuracy)]
    rows = [["(audited)", "", "", *audited]]
    for verdict in ("pass", "undecided", "fail"):
        models = [model for model in result.models if model.verdict == verdict]
        rows.append(
            [
                verdict,
                f"{len(models):,}",
                _range([model.change.estimate for model in models]),
                _range([model.gap for model in models]),
                _range([model.disagreement for model in models], as_percent=True),
                _range([model.accuracy for model in models], as_percent=True),
            ]
        )
    width = len(header) - (result.audited_accuracy is None)
    return Grid(header[:width], [row[:width] for row in rows])


def _curve_grid(result: Prospect) -> Grid:
    own = result.policy.epsilon
    points = dict(result.curve)
    wanted = [max(points) * step / _CURVE_POINTS for step in range(1, _CURVE_POINTS + 1)]
    shown = sorted({own, *(min(points, key=lambda e: abs(e - near)) for near in wanted)})
    rows = [
        [f"{e:g}", _range([points[e].estimate], as_percent=True), percent_span(points[e])]
        for e in shown
    ]
    return Grid(["epsilon", "share within it", "interval"], rows)


def _undecided_sentences(models: list[ModelResult]) -> list[str]:
    needed = [model.rows_needed for model in models if model.rows_needed is not None]
    limits = Counter(model.limiting_group for model in models if model.limiting_group is not None)
    sentences = [
        f"The group that most often limits a verdict: {g}." for g, _ in limits.most_common(1)
    ]
    if needed:
        rows = about(statistics.median_high(needed))
        sentences.append(f"About {rows} new judging rows would settle half of the undecided.")
    return sentences


def _family_blocks(result: Prospect) -> list[str | Grid]:
    blocks: list[str | Grid] = [_verdict_grid(result)]
    if result.curve:
        blocks.append(_curve_grid(result))
    blocks += _undecided_sentences(result.models)
    if result.diameter is not None:
        blocks.append(
            f"Diameter: the {value_name(result)} spans {decimal(result.diameter)} among the "
            f"models estimated within epsilon, and {decimal(result.family_diameter)} among all."
        )
    if near := result.rashomon:
        blocks.append(
            f"Rashomon set: {len(near.members):,} of {len(result.models):,} "
            f"({percent(near.ratio)}) are within {near.epsilon:g} of the best accuracy. Of those, "
            f"{near.in_prospect_class:,} are estimated within epsilon and {near.passed:,} passed."
        )
    judged = result.split["choosing"] + result.split["confirming"]
    if result.drawn:
        blocks += [
            f"Trained on {result.split['training']:,} rows and judged on {judged:,} others.",
            f"The share belongs to this recipe: {result.recipe}",
        ]
    return blocks


def _confirmed(result: Prospect, choice: Choice) -> str:
    chance = error_chance(result, "a wrong pass")
    if result.prefer == "fairness":
        return (
            f"The model '{choice.name}' has a smaller gap, and loses at most "
            f"{result.max_accuracy_loss:g} of accuracy ({chance})."
        )
    return f"With the model '{choice.name}', {claim(result, holds=True)} ({chance})."


def _unconfirmed(result: Prospect, choice: Choice) -> str:
    if choice.floor_verdict == "fail":
        outcome = f"leaves a ratio under the floor of {result.policy.min_ratio:g}"
    elif choice.floor_verdict == "undecided" and choice.verdict == "undecided":
        outcome = f"was not shown to keep every ratio at {result.policy.min_ratio:g} or more"
    elif result.prefer != "fairness":
        outcome = "failed" if choice.verdict == "fail" else "is undecided"
    elif is_hidden(choice.change.high):
        outcome = "was not shown to have a smaller gap at so small a loss of accuracy"
    elif choice.verdict != "pass" or choice.change.high == 0:
        outcome = "was not shown to have a smaller gap"
    elif choice.harmed_group is not None:
        outcome = f"has a smaller gap, but may treat {choice.harmed_group} worse"
    else:
        outcome = f"may lose more than {result.max_accuracy_loss:g} of accuracy"
    return f"No model is confirmed. The best candidate, '{choice.name}', {outcome}."


def _change_sentences(result: Prospect, choice: Choice) -> list[str]:
    sentences = []
    for metric, (change, before, after) in choice.metrics.items():
        name = wording.metric_name(metric)
        if result.policy.measure(metric).between_groups:
            name = "largest gap" if result.coverage.within_columns else "gap"
            name += f" in {wording.metric_name(metric)}" if len(choice.metrics) > 1 else ""
        sentences.append(
            f"The {name} and its change are hidden."
            if is_hidden(change.estimate)
            else f"The change in the {name} is at most {rounded_up(change.high)}."
            if change.estimate is None and change.high is not None
            else f"{name.capitalize()} {decimal(before)} -> {decimal(after)}. Change "
            f"{decimal(change.estimate)}, at most {rounded_up(change.high)}."
        )
    if not is_hidden(choice.disagreement):
        sentences[-1] += f" {percent(choice.disagreement)} of decisions differ."
    return sentences


def _what_would_settle(result: Prospect, choice: Choice) -> list[str]:
    group = choice.limiting_group
    if said := beyond_more_rows(result, choice.update):
        return [said]
    if choice.change.high is None:
        metric = wording.metric_name(choice.update.limiting_metric)
        remedy = "Give more rows" + (", or leave it out with --min-share." if group else ".")
        return [f"No confirming row lies under the {metric} of {group or 'the model'}. {remedy}"]
    sentences = [f"{group} limits the verdict most."] if group else []
    if choice.rows_needed is not None:
        sentences.append(f"About {about(choice.rows_needed)} new rows would settle the change.")
    return sentences


def _choice_blocks(result: Prospect, choice: Choice) -> list[str | Grid]:
    names = wording.name_header(result.coverage)
    rows = [
        [
            *wording.name_cells(one.name),
            f"{one.rows:,}",
            *(wording.rate(rate, one.open_rows) for rate in (one.before, one.after)),
        ]
        for one in choice.groups
    ]
    metric = wording.metric_name(result.policy.metrics[0]).capitalize()
    blocks: list[str | Grid] = [
        Grid(
            [*names, "rows", result.decision, choice.name],
            rows,
            len(names),
            f"{metric} on the {choice.rows:,} confirming rows",
        ),
        *_change_sentences(result, choice),
        *overall_moves(choice.update, result.policy),
    ]
    if choice.accuracy is not None and not is_hidden(choice.accuracy):
        blocks.append(
            f"Accuracy {percent(choice.audited_accuracy)} -> {percent(choice.accuracy)}. Loss "
            f"{decimal(choice.accuracy_loss.estimate)}, at most "
            f"{rounded_up(choice.accuracy_loss.high)}."
        )
    # The headline of any other confirmed model names them.
    if (result.prefer == "fairness" or not choice.confirmed) and (small := small_groups(result)):
        blocks.append(f"On the confirming rows, {small}.")
    if choice.verdict == "undecided":
        blocks += _what_would_settle(result, choice)
    if result.save_model is not None:
        blocks.append(
            f"Saved to {result.save_model}." if choice.confirmed else "Nothing was saved."
        )
    return blocks
