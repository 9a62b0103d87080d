"""The result of an audit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from stillfair._core import InputError
from stillfair._report.audit_summary import summarize_audit
from stillfair._report.ll144_summary import summarize_categories
from stillfair._report.summary import Summary
from stillfair._results.base import EXIT_STATUS, Result
from stillfair._views.audit import Audit, Categories, CategoryTable
from stillfair._views.base import shown

if TYPE_CHECKING:
    from stillfair._report.page import Page

NO_VERDICT = "--junit writes verdicts, and an audit has one only with --min-ratio."


class AuditResult(Result, Audit):
    """Each interval is two-sided, and holds at 1 - delta by itself."""

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS[self.verdict or "pass"]

    def summary(self) -> Summary:
        return summarize_audit(self)

    def to_junit(self) -> str:
        from stillfair._report.junit import Case, as_junit

        if self.verdict is None:
            raise InputError(NO_VERDICT)
        shared = self._shared()
        case = Case(self.decision, None if self.verdict == "pass" else shared.summary())
        return as_junit("audit", [case], repr(shared))

    def page(self) -> "Page":
        from stillfair._report.audit_page import audit_page

        return audit_page(self, self.summary())

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"metric": name}
            | ({} if label is None else {"class": label})
            | {key: own[key] for key in {"cutoff"} & {*own}}
            | row
            | {key: shown(row[key]) for key in {"group", "within"} & {*row}}
            for name, metric in self.to_dict()["metrics"].items()
            for label, own in metric.get("classes", {None: metric}).items()
            for row in own["groups"]
        ]


class _Table(CategoryTable):
    audit: AuditResult


class Ll144Result(AuditResult, Categories):
    """A table for each group column, then their intersection, which `metrics` also holds."""

    tables: Sequence[_Table]
    # The law asks for every category.
    _DEFAULT_MIN_CELL = 0

    def summary(self) -> Summary:
        return summarize_categories(self)

    def page(self) -> "Page":
        from stillfair._report.audit_page import categories_page

        return categories_page(self, self.summary())

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"table": " / ".join(table.columns), "unknown": table.unknown}
            | {key: value for key, value in record.items() if key != "metric"}
            for table in self.tables
            for record in table.audit._records()
        ]
