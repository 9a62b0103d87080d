"""One audit and one verdict for every cut-off in a range."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from fairlearn.metrics import demographic_parity_difference, equal_opportunity_difference

import stillfair
from shared_data import shared_file

AUDIT = {"group": "group", "decision": "old"}
CHECK = AUDIT | {"update": "new"}
RANGE = (0.3, 0.7)


def scores(rows=20_000, seed=0, noise=0.005):
    random = np.random.default_rng(seed)
    group = random.integers(2, size=rows)
    old = random.random(rows) ** (1 + 0.2 * group)
    new = old + noise * random.normal(size=rows)
    truth = (random.random(rows) < old).astype(float)
    weight = random.random(rows) + 0.5
    return pd.DataFrame({"group": group, "old": old, "new": new, "truth": truth, "weight": weight})


def test_compas_has_fairlearns_gap_at_each_decile():
    rows = pd.read_csv(shared_file("data/compas/compas.csv"))
    result = stillfair.audit(
        rows, group="sex", decision="decile_score", truth="two_year_recid", cutoffs="2,10"
    )
    for name, peer in {
        "selection_rate": demographic_parity_difference,
        "true_positive_rate": equal_opportunity_difference,
    }.items():
        gaps = {
            cutoff: peer(
                rows.two_year_recid, rows.decile_score >= cutoff, sensitive_features=rows.sex
            )
            for cutoff in range(2, 11)
        }
        metric = result.metrics[name]
        assert {p.cutoff: p.gap.estimate for p in metric.curve} == pytest.approx(gaps)
        assert metric.gap.estimate == pytest.approx(gaps[metric.cutoff])
        assert metric.cutoff == max(gaps, key=gaps.get)
    for band in result.calibration:
        inside = rows[rows.decile_score.between(band.start or 0, band.below or 11, "left")]
        expected = inside.groupby("sex").two_year_recid.mean().tolist()
        assert [group.rate.estimate for group in band.groups] == pytest.approx(expected)


def test_an_update_that_keeps_the_gap_at_the_middle_and_moves_it_higher_up_fails():
    rows = scores()
    rows.loc[(rows.group == 1) & rows.old.between(0.65, 0.72), "new"] = 0.6
    assert stillfair.check(rows, **CHECK, threshold=0.5).verdict == "pass"
    result = stillfair.check(rows, **CHECK, cutoffs="0.3,0.7")
    assert result.verdict == "fail"
    assert 0.6 < result.updates[0].metrics["selection_rate"].cutoff < 0.66
    assert "Change in selection rate" in result.to_html()


@pytest.mark.parametrize("with_other_scores", [False, True])
def test_harm_inside_one_step_cannot_pass(with_other_scores):
    rows = scores(noise=0)
    if not with_other_scores:
        rows[["old", "new"]] = rows[["old", "new"]].round(1)
    harmed = (rows.group == 1) & (rows.index % 5 == 0)
    rows.loc[harmed, ["old", "new"]] = 0.50007, 0.50002
    assert stillfair.check(rows, **CHECK, threshold=0.50005).verdict == "fail"
    update = stillfair.check(rows, **CHECK, cutoffs=RANGE).updates[0]
    assert update.verdict == ("undecided" if with_other_scores else "fail")
    assert update.limiting_step == ((0.5, 0.501) if with_other_scores else None)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rule": "no-worse"},
        {"rule": "no-wider"},
        {"rule": "same-value", "bound": "betting"},
        {"scale": "ratio", "epsilon": 0.05},
    ],
)
def test_the_same_model_passes_with_a_heavy_tie(options):
    rows = scores(noise=0)
    rows.loc[::10, ["old", "new"]] = 0.41234567
    assert stillfair.check(rows, **CHECK, cutoffs=RANGE, **options).verdict == "pass"


@pytest.mark.parametrize(
    ("coarse", "cutoffs"),
    [
        (lambda score: np.ceil(10 * score), (3, 7)),
        (lambda score: score.round(2).astype("float32"), RANGE),
        (lambda score: np.ceil(7 * score) / 7, RANGE),
    ],
)
def test_tied_scores_lose_nothing(coarse, cutoffs):
    rows = scores()
    rows[["old", "new"]] = coarse(rows[["old", "new"]])
    result = stillfair.check(rows, **CHECK, cutoffs=cutoffs)
    inside = [float(str(s)) for s in np.unique(rows.old) if cutoffs[0] < s < cutoffs[1]]
    each = [
        stillfair.check(rows, **CHECK, threshold=cutoff).updates[0].change.high
        for cutoff in (*cutoffs, *inside)
    ]
    assert result.verdict == "pass"
    assert result.updates[0].change.high == pytest.approx(max(each))


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "equalized_odds", "rule": "no-worse"},
        {"metric": "accuracy", "weight": "weight", "max_weight": 2},
        {"drop_missing": True, "within": "stratum", "rule": "no-wider"},
    ],
)
def test_the_bound_covers_that_of_any_one_cutoff(options):
    rows = scores(4000, noise=0.02).assign(stratum=lambda r: r.index % 2)
    rows.loc[::50, "truth"] = None
    if "drop_missing" in options:
        rows.loc[::97, "old"] = rows.loc[::89, "new"] = None
    given = CHECK | {"truth": "truth"} | options
    update = stillfair.check(rows, **given, cutoffs=(0.45, 0.5)).updates[0]
    name, metric = next(iter(update.metrics.items()))
    for cutoff in np.random.default_rng(0).uniform(0.45, 0.5, 20):
        one = stillfair.check(rows, **given, threshold=cutoff).updates[0]
        assert one.change.high <= update.change.high + 1e-9
    there = stillfair.check(rows, **given, threshold=metric.cutoff).updates[0]
    assert metric.to_dict()["groups"] == there.metrics[name].to_dict()["groups"]


def test_a_floor_must_hold_at_every_cutoff():
    rows = scores()
    assert stillfair.audit(rows, **AUDIT, min_ratio=0.85, cutoffs=(0.1, 0.3)).verdict == "pass"
    rows.loc[rows.group == 1, "old"] = rows.old.clip(upper=0.6)
    result = stillfair.audit(rows, **AUDIT, min_ratio=0.85, cutoffs=(0.1, 0.7))
    assert result.verdict == "fail"
    assert result.floor.cutoff > 0.6


@pytest.mark.parametrize("coarse", [False, True])
def test_a_record_notices_another_model_that_agrees_at_the_middle(tmp_path, coarse):
    def drawn(seed):
        rows = scores(8000, seed)
        return rows.assign(old=rows.old.round(1) if coarse else rows.old, new=lambda r: r.old)

    stillfair.audit(drawn(0), **AUDIT, cutoffs=RANGE, save=tmp_path / "audit.json")
    given = {"decision": "old", "update": "new", "against": tmp_path / "audit.json", "fresh": True}
    same = stillfair.check(drawn(1), **given)
    assert same.verdict == "pass"
    assert "nine cut-offs" in " ".join(same.text().split())
    other = drawn(2)
    other.loc[(other.group == 1) & (other.old > 0.55), ["old", "new"]] = 0.55
    assert stillfair.check(other, **given).against.model.withheld


@pytest.mark.parametrize("distinct", [300, 1500])
def test_order_batches_and_threads_change_nothing(distinct):
    rows = scores(6000)
    rows[["old", "new"]] = (rows[["old", "new"]] * distinct * np.pi).round() / distinct / np.pi
    given = CHECK | {"cutoffs": RANGE, "weight": "weight", "max_weight": 2, "truth": "truth"}
    batches = pa.Table.from_pandas(rows.sort_values("new"), preserve_index=False).to_reader(500)
    expected = stillfair.check(rows, **given, threads=1).to_dict()
    assert stillfair.check(batches, **given, threads=2).to_dict() == expected


def test_a_policy_and_its_record_keep_the_range(tmp_path):
    rows, record = scores(8000, noise=0.002), tmp_path / "audit.json"
    tests = [{"group": "group"}, {"group": "truth", "epsilon": 0.03}]
    stillfair.audit(rows, decision="old", policy={"cutoffs": RANGE, "test": tests}, save=record)
    assert stillfair.verify(record, rows).verified
    given = {"decision": "old", "update": "new", "against": record}
    with pytest.raises(stillfair.InputError, match="contradicts"):
        stillfair.check(rows, **given, cutoffs=(0.4, 0.6))
    result = stillfair.check(rows, **given, save=tmp_path / "check.json")
    assert result.verdict == "pass"
    assert "At every cut-off from 0.3 to 0.7" in result.text()
    rows.loc[rows.new.between(0.6, 0.61), "new"] += 0.001
    assert not stillfair.verify(tmp_path / "check.json", rows).rows_confirmed


def test_a_page_does_not_tell_the_score_of_one_person():
    def page(score):
        alone = pd.DataFrame([{"group": 7, "old": score, "new": score, "truth": 1}])
        rows = pd.concat([scores(1000), alone])
        given = {"cutoffs": RANGE, "truth": "truth", "metric": "selection_rate"}
        results = stillfair.audit(rows, **AUDIT, **given), stillfair.check(rows, **CHECK, **given)
        return [result.to_html().partition("To reproduce this")[0] for result in results]

    assert page(0.41) == page(0.63)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoffs": (0.7, 0.3)}, "lowest cut-off and then the highest"),
        ({"cutoffs": (30, 70)}, "selects no row"),
        ({"cutoffs": RANGE, "update": "weight"}, "selects every row"),
        ({"cutoffs": RANGE, "update": "truth"}, "only 0 and 1"),
        ({"cutoffs": RANGE, "threshold": 0.5}, "does not go with"),
        ({"cutoffs": RANGE, "small_groups": "margin"}, "does not go with"),
        ({"cutoffs": RANGE, "truth": "truth", "missing_truth": "random"}, "does not go with"),
    ],
)
def test_bad_ranges_are_refused(options, message):
    with pytest.raises(stillfair.InputError, match=message):
        stillfair.check(scores(500).assign(weight=600), **CHECK | options)


@pytest.mark.parametrize("rule", ["same-gaps", "no-worse"])
def test_clusters_are_bounded_as_at_one_cutoff(rule):
    rows = scores(1500, noise=0.02)
    rows = pd.concat([rows] * 3).reset_index(names="person")
    given = CHECK | {"cluster": "person", "max_cluster": 3, "rule": rule}
    metric = (
        stillfair.check(rows, **given, cutoffs=(0.45, 0.5)).updates[0].metrics["selection_rate"]
    )
    for point in metric.curve[::25]:
        one = stillfair.check(rows, **given, threshold=point.cutoff).updates[0]
        assert point.change.high == pytest.approx(one.change.high)
    for cutoff in np.random.default_rng(0).uniform(0.45, 0.5, 10):
        one = stillfair.check(rows, **given, threshold=cutoff).updates[0]
        assert one.change.high <= metric.change.high + 1e-9
