"""The result of a check."""

from typing import TYPE_CHECKING, Any

from stillfair._report.check_summary import summarize_check
from stillfair._report.summary import Summary
from stillfair._results.base import EXIT_STATUS, Result
from stillfair._views.check import Check

if TYPE_CHECKING:
    from stillfair._report.page import Page


class NotPassedError(AssertionError):
    """A check failed or stayed undecided. `result` is the check."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.text())
        self.result: Any = result

    def __reduce__(self) -> tuple[Any, ...]:
        return NotPassedError, (self.result,)


class CheckResult(Result, Check):
    """The chance of any wrong pass is at most delta, and so is that of any wrong fail."""

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS[self.verdict]

    def summary(self) -> Summary:
        return summarize_check(self)

    def raise_unless_pass(self) -> None:
        """A gate for scripts and tests. An undecided check does not pass."""
        if self.verdict != "pass":
            raise NotPassedError(self)

    def to_junit(self) -> str:
        from stillfair._report.junit import as_junit, cases_of

        shared = self._shared()
        return as_junit("check", list(cases_of(shared)), repr(shared))

    def page(self) -> "Page":
        from stillfair._report.check_page import check_page

        return check_page(self, self.summary())

    def _records(self) -> list[dict[str, Any]]:
        nested = {"metrics", "at_unlimited_rows", "worsening", "settled", "unsettled", "advice"}
        nested |= {"floor", "collapsed", "ratios_fell", "new_features", "limiting_step"}
        return [
            {key: value for key, value in update._json.items() if key not in nested}
            | {"limiting_group": update.limiting_group and str(update.limiting_group)}
            | {"settled_share": update.settled.share}
            | ({"floor_verdict": update.floor.verdict} if update.floor else {})
            for update in self.updates
        ]
