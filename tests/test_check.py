"""Checks through the Python API. The error rates themselves are tested in C++."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import stillfair
from stillfair._api.demo import lending_data

LENDING = pd.DataFrame(lending_data())
GIVEN = {"group": "sex", "decision": "current"}


def check_counts(groups, **options):
    """Each group is its rows that stay off, turn on, turn off and stay on."""
    table = {
        "group": np.repeat(list("abcdef"[: len(groups)]), 4),
        "old": [0, 0, 1, 1] * len(groups),
        "new": [0, 1, 0, 1] * len(groups),
        "n": np.ravel(groups),
    }
    return stillfair.check(table, group="group", decision="old", update="new", count="n", **options)


@pytest.mark.parametrize(
    ("rule", "reversal", "fairer"),
    [
        ("same-gaps", "fail", "fail"),
        ("same-value", "pass", "fail"),
        ("no-worse", "fail", "pass"),
        ("no-wider", "pass", "pass"),
    ],
)
@pytest.mark.parametrize("bound", ["melded", "betting"])
def test_each_rule_judges_a_reversal_and_a_smaller_gap_in_its_own_way(
    rule, reversal, fairer, bound
):
    swapped = np.multiply([[35, 0, 30, 35], [35, 30, 0, 35]], 2000)
    narrowed = np.multiply([[40, 0, 0, 60], [55, 15, 0, 30]], 2000)
    assert check_counts(swapped, rule=rule, bound=bound).verdict == reversal
    assert check_counts(narrowed, rule=rule, bound=bound).verdict == fairer


def test_the_upper_bound_is_the_reference_quantile():
    change = check_counts([[2870, 120, 10, 0], [1950, 10, 40, 0]]).updates[0].change
    assert change.high == pytest.approx(0.0611, abs=4e-4)


def test_several_updates_share_delta_and_the_worst_verdict_stands():
    names = ["retrained", "tuned", "with_region"]
    together = stillfair.check(LENDING, update=names, **GIVEN)
    assert [u.verdict for u in together.updates] == ["pass", "undecided", "fail"]
    assert (together.verdict, together.exit_status) == ("fail", 1)
    assert stillfair.check(LENDING, update=names[:2], **GIVEN).exit_status == 3
    for update in together.updates:
        alone = stillfair.check(LENDING, update=update.name, delta=0.05 / 3, **GIVEN)
        assert alone.updates[0].change == update.change
        assert update.disagreement == (LENDING[update.name] != LENDING.current).mean()


def test_equalized_odds_is_the_larger_of_two_changes():
    given = GIVEN | {"update": "tuned", "truth": "repaid"}
    both = stillfair.check(LENDING, metric="equalized_odds", **given).updates[0]
    each = [stillfair.check(LENDING, metric=m, **given).updates[0].change for m in both.metrics]
    assert list(both.metrics) == ["true_positive_rate", "false_positive_rate"]
    assert both.change.estimate == max(change.estimate for change in each)
    assert both.change.high == max(change.high for change in each)
    assert list(stillfair.check(LENDING, **given).updates[0].metrics) == ["selection_rate"]


@pytest.mark.parametrize("rule", ["same-gaps", "same-value", "no-worse", "no-wider"])
def test_precision_is_unpaired_and_its_bounds_cover_the_true_change(rule):
    random = np.random.default_rng(0)
    # A group's cells, by (truth, old, new).
    shares = random.dirichlet(np.full(8, 5.0), 2).reshape(2, 2, 2, 2)
    old = np.diff(shares[:, 1, 1].sum(1) / shares[:, :, 1].sum((1, 2)))[0]
    new = np.diff(shares[:, 1, :, 1].sum(1) / shares[:, :, :, 1].sum((1, 2)))[0]
    growth = abs(new) - abs(old)
    truth = {"same-gaps": abs(new - old), "same-value": abs(growth), "no-wider": growth}.get(rule)
    if truth is None:
        truth = max(max(way * new, 0) - max(way * old, 0) for way in (1, -1))
    cells = dict(
        zip(
            ["group", "truth", "decision", "update"],
            np.indices(shares.shape).reshape(4, -1),
            strict=True,
        )
    )
    for _ in range(40):
        count = random.multinomial(20_000, shares.reshape(2, 8)).ravel()
        result = stillfair.check(count=count, metric="precision", rule=rule, epsilon=0.9, **cells)
        change = result.updates[0].change
        assert truth - 0.06 < change.low <= truth <= change.high < truth + 0.06


def test_a_metric_with_no_rows_in_one_group_cannot_pass():
    frame = LENDING.assign(repaid=LENDING.repaid.where(LENDING.sex == "Male", 0))
    given = GIVEN | {"truth": "repaid", "metric": ["equal_opportunity", "selection_rate"]}
    update = stillfair.check(frame, update="current", **given).updates[0]
    assert (update.verdict, update.change.high, str(update.limiting_group)) == (
        "undecided",
        None,
        "Female",
    )
    assert stillfair.check(frame, update="with_region", **given).verdict == "fail"


def test_a_group_whose_rows_were_all_dropped_cannot_pass():
    frame = LENDING.assign(new=LENDING.current.where(LENDING.purpose != "study"))
    result = stillfair.check(
        frame, group="purpose", decision="current", update="new", drop_missing=True
    )
    assert result.verdict == "undecided"


def test_an_undecided_verdict_names_the_limiting_group_and_the_rows_to_collect():
    result = check_counts([[3000, 0, 0, 2000], [20, 0, 0, 10], [900, 0, 0, 100]])
    assert (result.verdict, str(result.updates[0].limiting_group)) == ("undecided", "b")
    # With no flips, b needs about ln(20) / 0.02 = 150 rows, where it had 30 of 6,030.
    assert result.updates[0].rows_needed == pytest.approx(150 / 30 * 6030, rel=0.1)
    assert "b limits the verdict most." in repr(result)
    assert "About 30,000 new rows" in repr(result)


def test_a_pass_says_what_it_does_not_cover():
    refusing_all = check_counts([[3000, 0, 30000, 0]] * 2 + [[5, 0, 0, 5]], min_share=0.01)
    assert refusing_all.verdict == "pass"
    assert "overall selection rate moved from 90.9% to 0.008%" in repr(refusing_all)
    assert "under 1% of the rows: c." in repr(refusing_all)


def test_a_verdict_within_strata_says_so_and_names_the_stratum():
    passed = stillfair.check(LENDING, update="current", within="purpose", **GIVEN)
    assert "No gap in selection rate within any purpose moved" in repr(passed)
    update = LENDING.with_region.where(LENDING.purpose == "home", LENDING.current)
    failed = stillfair.check(LENDING, update=update, within="purpose", **GIVEN)
    assert (failed.verdict, "(in home)" in repr(failed)) == ("fail", True)


def test_weights_need_their_limit_and_make_the_verdict_approximate():
    given = GIVEN | {"update": "retrained", "weight": "debt_ratio"}
    for extra, message in (
        ({}, "needs --max-weight"),
        ({"max_weight": 0.5}, "a row has weight"),
    ):
        with pytest.raises(stillfair.InputError, match=message):
            stillfair.check(LENDING, **given, **extra)
    light, heavy = (stillfair.check(LENDING, max_weight=limit, **given) for limit in (1, 100))
    assert (light.verdict, heavy.verdict) == ("pass", "undecided")
    assert "approximate" in light.summary().headline


def test_a_reference_shows_each_groups_shift_against_it():
    update = stillfair.check(LENDING, update="with_region", reference="Male", **GIVEN).updates[0]
    female, male = update.metrics["selection_rate"].groups
    assert female.reference_shift.estimate == pytest.approx(-update.change.estimate)
    assert male.reference_shift.estimate == 0
    women = LENDING[LENDING.sex == "Female"]
    assert female.turned_off == (women.current > women.with_region).sum()


def test_a_check_is_neither_true_nor_false():
    result = stillfair.check(LENDING, update="retrained", **GIVEN)
    for judged in (result, result.updates[0]):
        with pytest.raises(TypeError, match="three verdicts"):
            bool(judged)


def test_the_plan_stands_beside_the_papers_figures():
    plan = stillfair.plan(disagreement=0.05, vc_dimension=10)
    assert plan.rows == pytest.approx(2 * 2334, rel=0.05)
    assert plan.paper["theorem_2_as_printed"] == 228_383
    assert plan.paper["theorem_4_per_group"] > plan.paper["theorem_2_per_group"]
    assert stillfair.plan(shares={1: 0.9, 2: 0.1}).rows == stillfair.plan(shares="9,1").rows
    assert stillfair.plan(updates=20).rows > stillfair.plan(shares=[0.6, 0.4]).rows > plan.rows


def test_a_result_is_read_only_and_equals_its_copy_with_every_group_listed():
    counts = [[300, 10, 20, 200], [100, 5, 0, 400]]
    result = check_counts(counts)
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result != check_counts(counts[::-1])
    exact = binomtest(405, 505).proportion_ci()
    for each in (result, copy):
        after = each.updates[0].metrics["selection_rate"].groups[1].after_interval()
        assert (after.low, after.high) == pytest.approx(tuple(exact))

    with pytest.raises(AttributeError):
        result.updates[0].verdict = "pass"
    result.to_dict()["updates"].clear()
    [update] = json.loads(json.dumps(result.to_dict()))["updates"]
    assert update["metrics"]["selection_rate"]["groups"][0]["turned_off"] == 20


def test_a_bound_of_the_papers_past_64_bits_is_still_a_whole_number():
    plan = stillfair.plan(epsilon=1e-9, disagreement=0)
    rows = plan.to_dict()["paper"]["theorem_2_as_printed"]
    assert isinstance(rows, int)
    assert rows == pytest.approx(18e18 * np.log(160))
    assert f"{rows:,}" in plan.to_markdown()
