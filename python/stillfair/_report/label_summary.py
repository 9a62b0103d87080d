"""The rows to label, in sentences and a table."""

from stillfair._report.summary import Grid, Summary
from stillfair._views.label import LabelCell, Labelling

_WORDS = {True: "positive", False: "negative", None: "none"}


def summarize_labelling(plan: Labelling) -> Summary:
    models = [plan.decision] if plan.update is None else [plan.decision, plan.update]
    alike: dict[tuple[str, ...], list[LabelCell]] = {}
    for cell in plan.cells:
        alike.setdefault((_WORDS[cell.before], _WORDS[cell.after])[: len(models)], []).append(cell)
    rows = [
        [*decisions]
        + [f"{sum(getattr(c, key) for c in cells):,}" for key in ("rows", "labelled", "chosen")]
        for decisions, cells in sorted(alike.items())
    ]
    command = "audit" if plan.update is None else "check"
    if plan.labels_are == "groups":
        column, options = "--group", "--missing-group random"
    else:
        column, options = "--truth", "--missing-truth random and a --metric that needs them"
    blocks: list[str | Grid] = [
        Grid([*models, "rows", "labelled", "to label"], rows, len(models)),
        f"Fill them in as the {column} column of the whole table, and leave its other cells as "
        f"they are. Then run {command} on all {plan.rows_read:,} rows, with {options}.",
        "Get every one, since those that are hard to get may differ from the rest. They are a "
        f"random sample only for {'this update' if plan.update else 'this model'} and these "
        "options.",
    ]
    if had := sum(cell.labelled for cell in plan.cells):
        blocks.append(f"Chance alone must have chosen the {had:,} that are filled in already.")
    if plan.update is not None:
        blocks.append(
            "Each round of labels is a new check"
            + (" in the ledger." if plan._has_record else ". With --against, a ledger counts them.")
        )
    headline = f"Get the {plan.labels_are} of {len(plan.rows):,} of the {plan.rows_read:,} rows."
    return Summary("LABEL", headline, blocks)
