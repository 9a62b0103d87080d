"""The result of verifying a record."""

from typing import Any

from stillfair._report.summary import Grid, Summary
from stillfair._results.base import Result
from stillfair._text import counted
from stillfair._views.view import View

_MOST_LISTED = 20
_OTHER_MODEL = (
    "A model is not the record's. The hash of the rows covers their decisions, so that alone can "
    "cause all of these differences."
)


class Difference(View):
    what: str
    recorded: str
    found: str


class VerifyResult(Result):
    """True if the record follows from the rows."""

    verified: bool
    record: str
    rows: int
    differences: list[Difference]
    # Whether the hashes and the counts agree, whatever the figures made from them do.
    rows_confirmed: bool
    # Why figures differ, where a method has been corrected since the record was made.
    corrections: list[str]

    def __bool__(self) -> bool:
        return self.verified

    @property
    def exit_status(self) -> int:
        return 0 if self.verified else 1

    def summary(self) -> Summary:
        rows = f"these {self.rows:,} rows"
        if self.verified:
            said = f"The hashes, counts and results in {self.record} follow from {rows}."
            return Summary("VERIFIED", said, [])
        verdicts_first = sorted(self.differences, key=lambda d: not d.what.endswith("verdict"))
        listed = [[d.what, _short(d.recorded), _short(d.found)] for d in verdicts_first]
        blocks: list[str | Grid] = [Grid(["what", "recorded", "found"], listed[:_MOST_LISTED], 3)]
        if len(listed) > _MOST_LISTED:
            blocks.append(f"{len(listed) - _MOST_LISTED:,} more are not shown; --json lists all.")
        if self.rows_confirmed and self.corrections:
            said = (
                f"The hashes and counts in {self.record} follow from {rows}, but a corrected "
                "method gives other figures. Make the record again."
            )
            return Summary("OUTDATED", said, [*self.corrections, *blocks])
        blocks += self.corrections
        if any(each.what.startswith("hash of the model") for each in self.differences):
            blocks.insert(0, _OTHER_MODEL)
        said = f"{self.record} does not follow from {rows}: {counted(len(listed), 'difference')}."
        return Summary("MISMATCH", said, blocks)

    def _records(self) -> list[dict[str, Any]]:
        return [difference.to_dict() for difference in self.differences]


def _short(text: str) -> str:
    return text if len(text) <= 24 else f"{text[:16]}..."
