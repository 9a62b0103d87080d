"""What all results share: each is a view that can render itself."""

from abc import ABC, abstractmethod
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, ClassVar, Self

from stillfair import _core
from stillfair._origin import Origin
from stillfair._report.summary import Summary
from stillfair._report.text import all_notes, as_text, with_notes
from stillfair._views.base import Reported

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

    from stillfair._report.page import Page

# By kind of result: what is costly to hand to the engine, and plays no part in what is small.
_LONG_PARTS: dict[str, dict[str, Any]] = {
    "audit": {"metrics": {}},
    "check": {"updates": []},
    "prospect": {"models": []},
}
EXIT_STATUS = {"pass": 0, "fail": 1, "undecided": 3}


def _require(module: str, otherwise: str) -> None:
    if find_spec(module) is None:
        raise _core.InputError(otherwise)


class Result(Reported, ABC):
    _DEFAULT_MIN_CELL: ClassVar[int] = 5

    @classmethod
    def of(cls, found: _core.Result, origin: Origin | None = None, **given: Any) -> Self:
        return cls(found.json, found.details, **{"notes": found.notes, "origin": origin} | given)

    @abstractmethod
    def summary(self) -> Summary:
        """The result in sentences and tables."""

    @abstractmethod
    def _records(self) -> list[dict[str, Any]]:
        """The rows of `to_frame`."""

    def to_frame(self) -> "pandas.DataFrame":
        """A flat table of the result."""
        import pandas

        return pandas.json_normalize(self._records(), sep="_")

    def page(self) -> "Page":
        """The result as its report shows it."""
        from stillfair._report.page import plain_page

        return plain_page(self, self.summary())

    def _shared(self) -> Self:
        """Without what would tell the decisions or outcomes of a group under `min_cell` people."""
        origin = self.origin
        least = origin and (self._DEFAULT_MIN_CELL if origin.min_cell is None else origin.min_cell)
        if (bare := _LONG_PARTS.get(self._json.get("kind", ""))) and "tables" not in self._json:
            found = _core.concealed(self._json | bare, self._details | bare, self.notes, least or 0)
            if "notice" not in found.details:
                return self if found.notes == self.notes else self._with(notes=found.notes)
        found = _core.concealed(self._json, self._details, self.notes, least or 0)
        copy = self._with(json=found.json, details=found.details, notes=found.notes)
        if origin is None or "notice" not in copy._details:
            return copy
        # Whoever knows the other rows can try each decision of a small group against a hash.
        hashes = {
            of: sha if of.startswith("model") else "hidden" for of, sha in origin.hashes.items()
        }
        return copy._with(origin=replace(origin, hashes=hashes, notice=copy._details["notice"]))

    def _shared_page(self) -> "Page":
        shared = self._shared()
        notice = shared.origin.notice if shared.origin else ""
        return replace(shared.page(), notice=notice, about=self.about)

    def to_html(self) -> str:
        """One page that needs no network: the same as the command's --report."""
        return self._shared_page().document()

    def to_markdown(self) -> str:
        from stillfair._report.markdown import as_markdown

        shared = self._shared()
        return as_markdown(shared.summary(), all_notes(shared))

    def to_csv(self) -> str:
        """The table of `to_frame`. Text that a spreadsheet would run gets an apostrophe."""
        from stillfair._report.spreadsheet import as_csv

        return as_csv(self._shared()._records())

    def plot(self, chart: int | None = None) -> "Figure":
        """The report's charts as a Matplotlib figure, or only one of them, counted from 0."""
        _require("matplotlib", "plot() needs Matplotlib: pip install matplotlib.")
        from stillfair._report.figure import as_figure

        return as_figure(self._shared_page(), chart)

    def log_to_mlflow(self, name: str | None = None) -> None:
        """Logs the figures, policy, verdict and report to the active run, hiding what the report
        hides. Each key starts with `name`, which by default is like "stillfair/check"."""
        _require("mlflow", "log_to_mlflow() needs MLflow: pip install mlflow.")
        from stillfair._report.mlflow_run import log

        files = {"report.html": self.to_html(), "table.csv": self.to_csv()}
        shared = self._shared()
        log(shared, shared.summary(), files, name)

    def _repr_html_(self) -> str:
        return self._shared_page().fragment()

    @property
    def exit_status(self) -> int:
        return 0

    def text(self, *, colour: bool = False, width: int | None = None) -> str:
        return as_text(self.summary(), colour=colour, width=width)

    def __repr__(self) -> str:
        return with_notes(self.text(), self)
