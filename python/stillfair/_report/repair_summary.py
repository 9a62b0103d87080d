"""A repair in sentences and tables."""

from collections.abc import Iterator

from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import decimal, joined, metric_name, percent
from stillfair._views.hidden import is_hidden
from stillfair._views.policy import title_of
from stillfair._views.repair import Repair


def summarize_repair(repair: Repair, check: Summary) -> Summary:
    told = f"The confirming check, on {repair.check.rows:,} rows: {check.label}. {check.headline}"
    blocks = [*outcome(repair), accuracy_grid(repair), told, *check.blocks]
    if not repair.confirmed:
        return Summary("UNDECIDED", f"No repair of '{repair.start}' was confirmed.", blocks)
    trees = repair.added_trees
    how = f"with {trees} added tree{'s' * (trees > 1)}" if trees else "as it is"
    aim = "has a narrower gap" if repair.prefer == "fairness" else "passes"
    return Summary("PASS", f"'{repair.start}' {aim} {how}.", blocks)


def outcome(repair: Repair) -> Iterator[str]:
    rows = joined(f"{rows:,} for {use}" for use, rows in repair.split.items())
    yield f"One of {len(repair.candidates)} candidates was put to the test. Rows: {rows}."
    if repair.prefer == "fairness":
        for test in repair.tests:
            by = f" by {title_of(test)}" * (len(repair.tests) > 1)
            for name, metric in test.updates[0].metrics.items():
                yield (
                    f"On the confirming rows, the gap in {metric_name(name)}{by} goes from "
                    f"{decimal(metric.before)} to {decimal(metric.after)}."
                )
        if not is_hidden(lost := repair.accuracy_loss.high):
            yield (
                f"The gap must surely narrow, for at most {repair.max_accuracy_loss:g} of "
                f"accuracy. The loss is at most {decimal(lost)}."
            )
    if repair.sets_rule_aside:
        yield (
            "The record's rule forbids a narrower gap, so this is no check against the record, and "
            "its ledger notes only the search. To adopt a new model, audit it on other rows."
        )
    if repair.harmed_group is not None:
        yield f"It may leave {repair.harmed_group} worse off."
    if not repair.confirmed:
        yield (
            "Nothing was saved. More rows make a confirmation likelier. Trying other seeds or "
            "options on these rows makes a wrong one likelier too."
        )
        return
    audited, repaired = repair.accuracy.audited, repair.accuracy.repaired
    is_known = audited is not None and repaired is not None and not is_hidden(audited)
    if repair.prefer == "accuracy" and is_known and (repaired or 0) <= (audited or 0):
        yield f"It is no more accurate than '{repair.check.decision}' on the confirming rows."
    if repair.threshold is not None:
        yield f"It is confirmed at the cut-off {repair.threshold:g}, and at no other."
    if repair.added_trees:
        yield "Its scores have moved, and are no longer calibrated probabilities."
    yield f"Wrote {repair.saved}." if repair.saved else "--save-model writes it."


def accuracy_grid(repair: Repair) -> Grid:
    accuracy = repair.accuracy
    rows = [[f"{repair.check.decision} (audited)", percent(accuracy.audited)]]
    if repair.start != repair.check.decision:
        rows.append([repair.start, percent(accuracy.start)])
    return Grid(["model", "accuracy"], [*rows, ["repaired", percent(accuracy.repaired)]])
