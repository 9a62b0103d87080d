"""A policy's verdict, and then each of its tests."""

from collections.abc import Sequence

from stillfair._report.claims import about_cutoffs, at_top, error_chance, small_groups, unjudged
from stillfair._report.spending_summary import what_was_spent
from stillfair._report.summary import Grid, Summary
from stillfair._report.wording import joined, metric_name, sentence
from stillfair._text import counted
from stillfair._views.audit import Audit
from stillfair._views.check import Check
from stillfair._views.policy import PolicyAudit, PolicyCheck, title_of


def summarize_policy(result: PolicyAudit | PolicyCheck, parts: Sequence[Summary]) -> Summary:
    """`parts` are its tests' own summaries."""
    shared = about_cutoffs(result.tests[0])
    first = result.tests[0]
    spent = [what_was_spent(first.against)] if isinstance(first, Check) and first.against else []
    blocks: list[str | Grid] = [tests_grid(result), *shared, *spent]
    for name, part in zip(names_of_tests(result), parts, strict=True):
        blocks += [Grid([], [], title=f"{name}: {part.label}"), part.headline]
        blocks += [block for block in part.blocks if block not in shared + spent]
    return Summary((result.verdict or "audit").upper(), _headline(result, parts), blocks)


def names_of_tests(result: PolicyAudit | PolicyCheck) -> list[str]:
    return [f"Test {number}, by {title_of(test)}" for number, test in enumerate(result.tests, 1)]


def tests_grid(result: PolicyAudit | PolicyCheck) -> Grid:
    tests: Sequence[Audit | Check] = result.tests
    rows = [
        [name, joined(map(metric_name, test.judged_metrics)), _limits(test), test.verdict or "none"]
        for name, test in zip(names_of_tests(result), tests, strict=True)
    ]
    return Grid(["test", "of", "limits", "verdict"], rows, 4)


def _limits(test: Audit | Check) -> str:
    policy, limits = test.policy, []
    if isinstance(test, Check):
        unit = {"ratio": " in ratio", "sd": " sd"}.get(policy.scale, "")
        limits.append(f"{policy.rule} {policy.epsilon:g}{unit}")
        limits += ["wider for small groups"] * bool(test.widened)
    if policy.min_ratio is not None:
        limits.append(f"floor {policy.min_ratio:g}")
    return ", ".join(limits) or "none"


def _headline(result: PolicyAudit | PolicyCheck, parts: Sequence[Summary]) -> str:
    tests: Sequence[Audit | Check] = result.tests
    verdicts, rows = [test.verdict for test in tests], f"on {result.rows:,} rows"
    if result.verdict is None:
        return f"'{result.decision}' is audited in {counted(len(tests), 'test')}, {rows}."
    if isinstance(result, PolicyCheck) and len(result.updates) > 1:
        passed = sum(update.verdict == "pass" for update in result.updates)
        said = f"of {len(result.updates):,} updates, {passed:,} passed every test, {rows}"
    elif result.verdict == "pass":
        said = f"every test {'with a floor ' * (None in verdicts)}passes, {rows}"
    else:
        first = verdicts.index(result.verdict)
        return f"{names_of_tests(result)[first]}: {parts[first].headline}"
    exceptions = (f"; by {title_of(test)}, {few}" for test in tests if (few := small_groups(test)))
    left = joined(dict.fromkeys(group for test in tests for group in unjudged(test)))
    said += "".join(exceptions) + f"; leaving out {left}" * bool(left)
    return sentence(
        f"{at_top(tests[0], result.verdict)}{said} ({error_chance(tests[0], 'a wrong pass')})"
    )
