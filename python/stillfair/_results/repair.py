"""The result of a repair."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from stillfair._report.repair_summary import summarize_repair
from stillfair._report.summary import Summary
from stillfair._results.base import EXIT_STATUS, Result
from stillfair._results.check import CheckResult
from stillfair._results.policy import PolicyCheckResult
from stillfair._views.repair import Repair

if TYPE_CHECKING:
    from stillfair._report.page import Page


class RepairResult(Result, Repair):
    """The chance of a wrong confirmation is at most delta."""

    _file: bytes
    _estimator: Any
    _wrapper: Any

    @cached_property
    def check(self) -> CheckResult | Any:  # type: ignore[override]
        """A PolicyCheckResult if the policy lists tests. Its origin tells its page what to hide."""
        json = self._json["check"]
        kind = PolicyCheckResult if "tests" in json else CheckResult
        return kind(json, self._details["check"], origin=self.origin)

    @cached_property
    def model(self) -> Any:
        """A classifier if one was given, or else its library's Booster. None if unconfirmed."""
        if not self.confirmed or self._estimator is not None:
            return self._estimator
        from stillfair._models.boosters import booster_from

        return booster_from(self._file, self.library, self._wrapper)

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS["pass" if self.confirmed else "undecided"]

    def summary(self) -> Summary:
        return summarize_repair(self, self.check.summary())

    def page(self) -> "Page":
        from stillfair._report.repair_page import repair_page

        return repair_page(self, self.summary(), self.check.page())

    def _records(self) -> list[dict[str, Any]]:
        return [candidate.to_dict() for candidate in self.candidates]
