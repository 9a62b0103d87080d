"""A policy's tests as one page."""

from collections.abc import Sequence
from dataclasses import replace

from stillfair._report.check_page import history
from stillfair._report.claims import about_cutoffs
from stillfair._report.page import Page, Section, origin_section
from stillfair._report.policy_summary import names_of_tests, tests_grid
from stillfair._report.signing import SIGN_OFF, models_section
from stillfair._report.summary import Summary
from stillfair._views.hidden import is_hidden
from stillfair._views.policy import PolicyAudit, PolicyCheck


def policy_page(result: PolicyAudit | PolicyCheck, summary: Summary, pages: Sequence[Page]) -> Page:
    """`pages` are its tests' own. What is signed for comes first."""
    if isinstance(result, PolicyCheck):
        # The ledger's changes are over all the tests, so what one of them hides, it must too.
        check = max(result.tests, key=lambda test: is_hidden(test.updates[0].change.estimate))
        models = models_section(check, check.updates)
        shared = [models, Section("Earlier checks", history(check) if result.against else [])]
    else:
        shared = [models_section(result.tests[0])]
    once = {section.title for section in (*shared, SIGN_OFF, origin_section(result))}
    tests = [
        replace(
            page,
            name=name,
            sections=[s for s in page.sections if isinstance(s, Section) and s.title not in once],
        )
        for name, page in zip(names_of_tests(result), pages, strict=True)
    ]
    lead = Section("The tests", [tests_grid(result), *about_cutoffs(result.tests[0])])
    return Page(
        summary.label,
        summary.headline,
        lead,
        [shared[0], SIGN_OFF, *tests, *shared[1:], origin_section(result)],
    )
