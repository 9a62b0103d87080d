"""The frame of the HTML report. It holds plain text, which the templates escape."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import stillfair
from stillfair._report.charts import Plot, RowChart
from stillfair._report.summary import Grid, Summary
from stillfair._text import printable
from stillfair._views.base import Reported
from stillfair._views.hidden import is_shown

if TYPE_CHECKING:
    import jinja2

_MOST_UNFOLDED = 50


@dataclass(frozen=True)
class Facts:
    """Terms with their values. `verbatim` values, such as hashes, are set as code."""

    items: dict[str, str]
    verbatim: bool = False


@dataclass(frozen=True)
class Folded:
    """A long table, closed on screen until asked for."""

    label: str
    grid: Grid


@dataclass(frozen=True)
class Blanks:
    """Lines to fill in by hand."""

    labels: list[str]


Block = str | Grid | Facts | Folded | Blanks | RowChart | Plot


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    # As in a Summary.
    label: str
    headline: str
    # What the reader must see beside the verdict, such as how large the gap itself is.
    lead: Section | None
    sections: Sequence["Section | Page"]
    # What the page hides, and why.
    notice: str = ""
    # The user's own words on what is audited, by their terms.
    about: Mapping[str, str] = field(default_factory=dict)
    # Of a page inside another, such as a policy's test.
    name: str = ""

    def charts(self) -> Iterator[RowChart | Plot]:
        """In order, each with the headings above it in its title."""
        for part in self.sections:
            if isinstance(part, Page):
                heading, charts = part.name, list(part.charts())
            else:
                heading = part.title
                charts = [block for block in part.blocks if isinstance(block, RowChart | Plot)]
            yield from (replace(chart, title=f"{heading}: {chart.title}") for chart in charts)

    def document(self) -> str:
        return self._rendered("document.html")

    def fragment(self) -> str:
        """For a notebook. Its styles reach nothing outside it."""
        return self._rendered("page.html")

    def _rendered(self, template: str) -> str:
        return _templates().get_template(template).render(page=self, version=stillfair.__version__)


def folded(block: str | Grid, noun: str) -> Block:
    if isinstance(block, str) or len(block.rows) <= _MOST_UNFOLDED:
        return block
    return Folded(f"All {len(block.rows):,} {noun} (open this to print them)", block)


def plain_page(result: Reported, summary: Summary) -> Page:
    """For a result with no pictures of its own."""
    sections = [Section("Result", summary.blocks), Section("Notes", result.notes)]
    return Page(summary.label, summary.headline, None, [*sections, origin_section(result)])


def origin_section(result: Reported) -> Section:
    origin = result.origin
    if origin is None:
        return Section("", [])
    facts = {f"SHA-256, {what}": digest for what, digest in origin.hashes.items()}
    blocks: list[Block] = [
        Facts({"Made": origin.created, **facts, "Command": origin.command}, verbatim=True)
    ]
    if "rows" in origin.hashes and not origin.notice:
        blocks.append(
            "The hash of the rows covers the columns that were used. Row order, file format and "
            "the spelling of values do not change it."
        )
    return Section("To reproduce this", blocks)


@cache
def _templates() -> "jinja2.Environment":
    import jinja2

    def shown(value: Any) -> Any:
        return printable(value) if type(value) is str else value

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("stillfair._report"),
        autoescape=True,
        finalize=shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: (
        "str" if isinstance(block, str) else type(block).__name__
    )
    templates.tests["shown"] = is_shown
    return templates
