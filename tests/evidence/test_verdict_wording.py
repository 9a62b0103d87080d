"""What a verdict's sentences, tables and pages say under a lender's policy."""

import re
from xml.etree import ElementTree

import pytest

import stillfair
from command_line import run
from rate_tables import table

AUDITED = {"group": "race", "decision": "old", "count": "n"}
LARGE = {"main": (30_000, 0.4, 0.4), "next": (9000, 0.3, 0.3)}
SMALL = {"few": (100, 0.3, 0.29), "x": (20, 0.5, 0.5), "y": (10, 0.5, 0.5)}


def check(groups, **options):
    return stillfair.check(table(**groups), **AUDITED, update="new", **options)


def headline(result):
    return result.summary().headline


def words(result):
    return " ".join(result.text().split())


def test_an_undecided_check_says_what_passes_and_bounds_the_rest():
    result = check(LARGE | SMALL, rule="no-worse")
    said = words(result)
    assert "The 2 largest groups pass, with 99.7% of the rows: main and next." in said
    for each in result.updates[0].unsettled:
        bound = re.search(rf"Not settled.* {each.group} {each.rows} (\S+) 0.020", said)[1]
        assert 0 <= float(bound) - each.bound < 0.001
    assert "--small-groups margin would" in said
    assert said.index("margin would") < said.index("Merging") < said.index("new rows")


@pytest.mark.parametrize(("after", "verdict"), [(0.3, "pass"), (0.319, "undecided"), (0.2, "fail")])
def test_the_first_sentence_names_the_groups_that_are_not_held_to_epsilon(after, verdict):
    result = check(LARGE | SMALL | {"next": (9000, 0.3, after)}, small_groups="margin")
    assert result.verdict == verdict
    first = headline(result).split(". ")[0]
    assert "few was held to a wider tolerance, and x and y were judged together" in first
    assert ("by more than 0.02, except that few" in first) == (verdict == "pass")


def test_a_small_group_that_is_shut_out_is_named():
    result = check(LARGE | {"x": (12, 0.25, 0)}, small_groups="margin", rule="no-worse")
    assert "x lost over half of its positive decisions, from 3 to 0" in result.text()


@pytest.mark.parametrize(
    "options", [{}, {"rule": "same-value"}, {"rule": "no-wider"}, {"scale": "ratio"}]
)
def test_a_fail_names_the_group_that_proves_it_and_not_one_that_moved_more_by_chance(options):
    tiny = (1000, 0.35, 0.3) if "rule" in options else (4, 0.5, 0.25)
    result = check(LARGE | {"next": (9000, 0.3, 0.1), "x": tiny}, **options)
    assert result.verdict == "fail"
    assert "next went from 30.0% to 10.0% and main from 40.0% to 40.0%" in headline(result)


def test_ratios_and_shortfalls_are_in_their_own_units():
    result = check(LARGE | {"next": (9000, 0.3, 0.2)}, scale="ratio", rule="no-worse")
    assert "0.75 to 0.50" in headline(result)
    assert "0.75 -> 0.50 900 -> 1,800" in words(result)
    assert "Change in a ratio 0.250" in words(result)
    passed = check(LARGE, scale="ratio", rule="no-worse", min_ratio=0.7)
    assert "as a ratio to that of main, moved further from 1 by more" in headline(passed)
    assert "is at least 0.7 of the highest" in headline(passed)


@pytest.mark.parametrize(
    ("floor", "status", "said"),
    [
        (0.7, 0, "PASS  Every group's selection rate is at least 0.7 of the highest"),
        (0.75, 3, "UNDECIDED  These rows cannot tell whether the selection rate of next is at"),
        (0.8, 1, "FAIL  The selection rate of next is 0.75 of that of main, under the floor of"),
    ],
)
def test_a_floor_gives_an_audit_a_verdict_and_decides_a_check(floor, status, said):
    table(**LARGE).to_csv("rows.csv")
    given = ["rows.csv", "--group=race", "--decision=old", "--count=n", f"--min-ratio={floor}"]
    done = run("audit", *given, "--junit=audit.xml")
    assert (done.status, done.out[: len(said)]) == (status, said)
    assert ElementTree.parse("audit.xml").getroot().get("failures") == str(min(status, 1))
    assert run("check", *given, "--update=new").out.startswith(said if status else "PASS")


def test_a_floor_is_claimed_only_for_the_rates_that_it_judged(rows):
    result = stillfair.audit(rows, group="sex", decision="current", truth="repaid", min_ratio=0.5)
    assert len(result.metrics) == 5
    assert headline(result).startswith("Every group's selection rate is at least 0.5")
    assert result.to_html().count("at or above the floor") == 1


def test_an_audit_with_no_verdict_refuses_junit_before_it_reads():
    with pytest.raises(stillfair.InputError, match="--min-ratio"):
        stillfair.audit("absent.csv", **AUDITED, junit="audit.xml")


def test_a_pass_tells_of_a_fallen_ratio_and_of_a_moved_overall_rate():
    result = check({"main": (300_000, 0.3, 0.1), "next": (300_000, 0.29, 0.082)})
    assert result.verdict == "pass"
    assert "of next went from 0.97 to 0.82 of that of main" in result.text()
    assert "use --scale ratio" in result.text()


def test_no_headline_rests_on_one_row():
    groups = LARGE | {"one": (1, 1, 1)}
    said = headline(stillfair.audit(table(**groups), **AUDITED))
    assert "from 30.0% for next (9,000 rows) to 40.0% for main" in said
    assert "0.700" not in said
    assert "next is selected at 0.75 of main's" in check(groups, small_groups="margin").text()


def test_equal_rates_need_no_warning():
    result = check(LARGE | {"next": (9000, 0.39, 0.39)})
    assert result.verdict == "pass"
    assert "Preserved does not" not in result.text() + result.to_html()


def test_a_page_lists_each_model_with_its_cut_off_and_accuracy(rows):
    result = stillfair.check(
        rows,
        group="sex",
        decision="score",
        threshold=0.5,
        update="tuned",
        update_threshold=1,
        truth="repaid",
    )
    cells = " ".join(re.sub("<[^>]*>", " ", result.to_html()).split())
    before, after = ((d == rows.repaid).mean() for d in (rows.score >= 0.5, rows.tuned))
    assert f"score audited 0.5 {before:.1%} tuned update 1 {after:.1%}" in cells
    assert "Signature" in cells


def test_a_policy_is_one_page_to_sign_that_gives_its_cut_offs(rows):
    policy = {
        "top": 0.3,
        "about": {"<i>owner": "<script>risk"},
        "test": [{"group": "sex", "min_ratio": 0.95}, {"group": "purpose"}],
    }
    result = stillfair.check(
        rows.assign(new=rows.score / 2), decision="score", update="new", policy=policy
    )
    assert headline(result).startswith("Test 1, by sex: With each model's top 30%, the selection")
    cut = float(rows.score.nlargest(round(0.3 * len(rows))).min())
    assert result.text().count(f"The cut-offs are {cut} for score") == 1
    page = result.to_html()
    assert [page.count(part) for part in ("Signature", "<h1", 'class="sf-test"')] == [1, 1, 2]
    assert "<dt>&lt;i&gt;owner</dt><dd>&lt;script&gt;risk</dd>" in page


@pytest.mark.parametrize("selected", range(4))
def test_a_group_of_fifty_is_not_passed_over_because_few_are_selected(selected):
    group = ["A"] * 50 + ["B", "C"] * 500
    decision = [at < selected for at in range(50)] + [True] * 500 + [False] * 500
    assert "enough rows" not in stillfair.audit(group=group, decision=decision).text(width=999)
    kept = stillfair.check(group=group, decision=decision, update=decision, epsilon=0.2)
    assert "Preserved does not mean fair: A is selected" in kept.text(width=999)
