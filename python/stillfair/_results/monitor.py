"""The monitor's result after a batch."""

from typing import TYPE_CHECKING, Any

from stillfair._report.monitor_summary import summarize_monitor, summarize_policy_monitor
from stillfair._report.summary import Summary
from stillfair._results.base import Result
from stillfair._views.monitor import Monitored, PolicyMonitored

if TYPE_CHECKING:
    from stillfair._report.page import Page


class MonitorResult(Result, Monitored):
    """All the intervals in `history` hold together, at 1 - delta."""

    @property
    def exit_status(self) -> int:
        return 1 if self.alarm else 3 if self.model and self.model.withheld else 0

    def __bool__(self) -> bool:
        raise TypeError("A monitor's result is neither true nor false. Test result.alarm.")

    def summary(self) -> Summary:
        return summarize_monitor(self)

    def page(self) -> "Page":
        from stillfair._report.monitor_page import monitor_page

        return monitor_page(self)

    def _records(self) -> list[dict[str, Any]]:
        return [look.to_dict() for look in self.history]


class PolicyMonitorResult(Result, PolicyMonitored):
    """A usual result for each of a policy's `tests`. Any of them raises the alarm."""

    __bool__ = MonitorResult.__bool__

    @property
    def tests(self) -> list[MonitorResult]:
        """With the origin, which tells their own pages what to hide."""
        return [
            MonitorResult(json, details, notes=[], origin=self.origin)
            for json, details in zip(self._json["tests"], self._details["tests"], strict=True)
        ]

    @property
    def exit_status(self) -> int:
        return 1 if self.alarm else max(test.exit_status for test in self.tests)

    def summary(self) -> Summary:
        return summarize_policy_monitor(self, self.tests)

    def page(self) -> "Page":
        from stillfair._report.monitor_page import policy_monitor_page

        return policy_monitor_page(self, self.tests)

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"test": number} | row
            for number, test in enumerate(self.tests, 1)
            for row in test._records()
        ]
