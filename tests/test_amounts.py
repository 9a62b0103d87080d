"""Means, residuals and errors."""

import json
import math
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from fairlearn.metrics import MetricFrame
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss

import stillfair
from command_line import run
from priced_rows import PEERS, PRICES, prices
from shared_data import shared_file
from stillfair import InputError


def estimates(result, metric):
    return {group.group[0]: group.estimate for group in result.metrics[metric].groups}


@pytest.mark.parametrize("seed", range(6))
def test_estimates_equal_fairlearns(seed):
    rows = prices(seed, 500)
    rows[["paid", "old"]] = (rows[["paid", "old"]] - 100 * (seed % 2)) * 10.0 ** (3 * seed - 9)
    weighted = {"weight": "weight"} if seed > 2 else {}
    params = {name: {"sample_weight": rows.weight} for name in PEERS if weighted}
    peer = MetricFrame(
        metrics=PEERS,
        y_true=rows.paid,
        y_pred=rows.old,
        sensitive_features=rows.group,
        sample_params=params,
    )
    ours = stillfair.audit(rows, **PRICES | {"metric": list(PEERS)}, truth="paid", **weighted)
    for name in PEERS:
        assert estimates(ours, name) == pytest.approx(peer.by_group[name].to_dict(), 1e-11, 0)
        assert ours.metrics[name].gap.estimate == pytest.approx(peer.difference()[name], 1e-9, 0)


def test_real_scores_have_scikit_learns_brier_score_under_a_named_truth():
    rows = pd.read_csv(shared_file("data/compas/compas.csv"))
    rows["chance"] = rows.decile_score / 10
    rows["outcome"] = rows.two_year_recid.map({0: "stayed out", 1: "returned"})
    asked = {"group": "race", "decision": "chance", "metric": ["squared_error", "residual"]}
    named = stillfair.audit(rows, **asked, truth="outcome", truth_positive="returned")
    assert named.metrics == stillfair.audit(rows, **asked, truth="two_year_recid").metrics
    peer = {
        race: brier_score_loss(own.two_year_recid, own.chance) for race, own in rows.groupby("race")
    }
    assert estimates(named, "squared_error") == pytest.approx(peer, 1e-12)
    assert named.range == (0, 1)


@pytest.mark.parametrize("bound", ["melded", "betting"])
def test_a_mean_of_zeros_and_ones_is_bounded_as_the_rate_is(bound):
    rows = prices(rows=400).assign(old=lambda r: (r.old > 100) * 1, new=lambda r: (r.new > 100) * 1)
    asked = {"group": "group", "decision": "old", "update": "new", "epsilon": 0.05, "bound": bound}
    mean, rate = (
        stillfair.check(rows, **asked, metric=name) for name in ("mean", "selection_rate")
    )
    assert mean.updates[0].change.to_dict() == pytest.approx(rate.updates[0].change.to_dict(), 1e-6)


def test_an_interval_is_the_quantile_of_the_dirichlet_with_one_row_at_the_top():
    random = np.random.default_rng(1)
    values = random.lognormal(0, 0.8, 60)
    rows = pd.DataFrame({"group": ["a", "b"] * 60, "old": values.repeat(2)})
    found = stillfair.audit(rows, **PRICES, range=(0, 20)).metrics["mean"].groups[0]
    shares = random.dirichlet(np.ones(61), 100_000)
    assert found.high == pytest.approx(np.quantile(shares @ [*values, 20], 0.975), 0.01)
    assert found.low == pytest.approx(np.quantile(shares @ [*values, 0], 0.025), 0.01)


def test_many_rows_give_the_t_interval():
    rows = prices(rows=400_000)
    found = stillfair.audit(rows, **PRICES).metrics["mean"].groups[0]
    low, high = stats.ttest_1samp(rows.old[rows.group == "a"], 0).confidence_interval()
    assert 1 < (found.high - found.low) / (high - low) < 1.02


def test_order_batches_threads_and_counts_change_nothing():
    rows = prices(rows=70_000)
    rows["old"] = (rows.old - 100) * 10.0 ** np.random.default_rng(0).integers(-30, 3, len(rows))
    asked = PRICES | {"update": "new", "truth": "paid", "metric": list(PEERS), "scale": "sd"}
    whole = stillfair.check(rows, **asked, threads=1).to_dict()
    rising = pa.Table.from_pandas(rows.sort_values("old", key=abs), preserve_index=False)
    assert stillfair.check(rising.to_reader(977), **asked, threads=2).to_dict() == whole
    assert stillfair.check(rows[::-1], **asked, threads=2).to_dict() == whole

    marks = prices().round({"old": 0, "new": 0})[["group", "old", "new"]]
    counted = marks.value_counts().reset_index()
    counted.loc[len(counted)] = ["a", 5000, 5000, 0]
    asked = PRICES | {"update": "new", "epsilon": 1}
    assert stillfair.check(counted, **asked, count="count") == stillfair.check(marks, **asked)


@pytest.mark.parametrize("rule", ["same-gaps", "same-value", "no-worse", "no-wider"])
def test_each_rule_passes_noise_and_fails_a_raised_price(rule):
    rows = prices(rows=20_000)
    rows["raised"] = rows.new + 4 * (rows.group == "b")
    result = stillfair.check(
        rows, **PRICES, update=["new", "raised"], epsilon=2, rule=rule, within="site"
    )
    assert [update.verdict for update in result.updates] == ["pass", "fail"]
    assert "%" not in result.text().split("\n\n", 1)[1]
    assert "turned" not in result.text()


def test_the_ratio_scale_compares_means_that_cannot_be_negative():
    rows = prices(rows=20_000)
    rows["dearer"] = rows.new * 1.1
    rows["raised"] = rows.new * np.where(rows.group == "b", 1.04, 1)
    asked = PRICES | {"update": ["dearer", "raised"], "scale": "ratio"}
    assert [update.verdict for update in stillfair.check(rows, **asked).updates] == ["pass", "fail"]
    with pytest.raises(InputError, match="cannot be negative"):
        stillfair.check(rows, **asked | {"metric": "residual"}, truth="paid")


def test_a_signed_mean_has_no_ratio_to_fail_or_to_show():
    rows = prices(rows=20_000)
    rows["old"] = (
        np.where(rows.group == "a", 0.2, 0.19)
        + (rows.new - rows.old) / 100
        - 0.3 * (rows.index == 0)
    )
    rows["new"] = rows.old - 0.15 * (rows.group == "b")
    asked = PRICES | {"update": "new", "epsilon": 1, "rule": "no-worse"}
    signed = stillfair.check(rows, **asked)
    assert signed.verdict == "pass"
    assert "ratio" not in signed.text() + stillfair.audit(rows, **PRICES).text()
    assert stillfair.check(rows, **asked, range=(0, 1)).updates[0].worsening.by_ratio


def test_the_sd_scale_gives_the_standardised_mean_difference():
    rows = prices()
    result = stillfair.audit(rows, **PRICES, scale="sd", reference="a")
    means, unit = rows.groupby("group").old.mean(), rows.old.std(ddof=0)
    assert result.sd == pytest.approx({"mean": unit})
    assert estimates(result, "mean") == pytest.approx(means.to_dict())
    assert result.metrics["mean"].gap.estimate == pytest.approx(np.ptp(means) / unit)
    own, standard = (
        stillfair.check(rows, **PRICES, update="new", **scale).updates[0]
        for scale in ({"epsilon": 0.1 * unit}, {"epsilon": 0.1, "scale": "sd"})
    )
    assert standard.change.high * unit == pytest.approx(own.change.high)
    assert standard.metrics["mean"].groups[0].after == own.metrics["mean"].groups[0].after


def test_prices_raised_past_the_audits_highest_do_not_pass(tmp_path):
    rows, record = prices(rows=20_000), tmp_path / "audit.json"
    rows["old"] = rows.old.clip(upper=120)
    rows["raised"] = rows.old + 60 * ((rows.old == 120) & (rows.group == "b"))
    stillfair.audit(rows, **PRICES, epsilon=2, save=record)
    result = stillfair.check(rows, against=record, update="raised")
    assert (result.verdict, result.updates[0].change.estimate) == ("undecided", 0)
    assert result.updates[0].rows_limited == (rows.raised > 120).sum()
    assert not result.updates[0].settled.groups
    assert "Give --range" in result.text()
    assert stillfair.check(rows, against=record, update="raised", range=(0, 200)).verdict == "fail"
    assert stillfair.check(rows, **PRICES, update="raised", epsilon=2).verdict == "fail"
    with pytest.raises(InputError, match="contradicts"):
        stillfair.check(rows, against=record, update="raised", range=(50, 100))


def test_a_chosen_range_limits_the_numbers_and_says_so():
    rows = prices()
    result = stillfair.audit(rows, **PRICES, range="50,150")
    limited = rows.old.clip(50, 150).groupby(rows.group).mean()
    assert estimates(result, "mean") == pytest.approx(limited.to_dict())
    assert result.rows_limited == (~rows.old.between(50, 150)).sum()
    assert f"limits {result.rows_limited} rows" in " ".join(result.text().split())


def test_a_policys_record_fixes_the_range_and_every_number(tmp_path):
    rows, record = prices(), tmp_path / "check.json"
    tests = [
        {"group": "site", "epsilon": 0.1},
        {"group": "group", "metric": "mean", "epsilon": 3},
        {"group": "site", "metric": "mean", "scale": "sd", "epsilon": 0.2},
    ]
    policy = {"threshold": 100, "test": tests}
    result = stillfair.check(rows, decision="old", update="new", policy=policy, save=record)
    assert (
        result.tests[1].updates == stillfair.check(rows, **PRICES, update="new", epsilon=3).updates
    )
    stored = json.loads(record.read_text())
    schema = Path(__file__).parents[1] / "docs/schemas/record.schema.json"
    jsonschema.validate(stored, json.loads(schema.read_text()))
    assert stored["policy"]["range"] == list(result.tests[1].range)
    assert stillfair.verify(record, rows[::-1]).verified


@pytest.mark.parametrize("column", ["old", "new", "paid"])
def test_verify_finds_two_numbers_that_were_swapped(column, tmp_path):
    rows, record = (
        prices().assign(group=lambda r: r.group.sort_values().to_numpy()),
        tmp_path / "r.json",
    )
    asked = PRICES | {"metric": "residual", "truth": "paid", "update": "new", "epsilon": 1}
    stillfair.check(rows, **asked, save=record)
    rows.loc[[0, 1], column] = rows.loc[[1, 0], column].to_numpy()
    assert not stillfair.verify(record, rows).rows_confirmed


def test_unknown_numbers_are_bounded_whatever_they_are():
    rows = prices(rows=5000)
    worst = rows.nlargest(50, "old").query("group == 'b'").index
    asked = PRICES | {"update": "new", "epsilon": 0.5, "range": (0, 300)}
    filled = rows.assign(new=rows.new.mask(rows.index.isin(worst), 300))
    rows.loc[worst, ["new", "paid"]] = None
    with pytest.raises(InputError, match="has no number in"):
        stillfair.check(rows, **asked)
    result = stillfair.check(rows, **asked, drop_missing=True)
    assert result.updates[0].change.high > stillfair.check(filled, **asked).updates[0].change.high
    assert result.updates[0].metrics["mean"].groups[1].open_rows == len(worst)

    asked = PRICES | {"metric": "absolute_error", "truth": "paid", "range": (0, 300)}
    found = stillfair.audit(rows, **asked).metrics["absolute_error"].groups[1]
    assert (
        found.high
        > stillfair.audit(rows.fillna(0), **asked).metrics["absolute_error"].groups[1].high
    )
    assert found.open_rows == len(worst)


def test_models_give_their_own_numbers():
    rows = prices()
    features, taught = rows[["paid", "weight"]], prices(1)
    line = LinearRegression().fit(taught[["paid", "weight"]], taught.old)
    logit = LogisticRegression().fit(taught[["paid", "weight"]], taught.old > 100)
    for model, own in (
        (line, line.predict(features)),
        (logit, logit.predict_proba(features)[:, 1]),
    ):
        result = stillfair.audit(rows, **PRICES | {"decision": model})
        expected = pd.Series(own).groupby(rows.group).mean().to_dict()
        assert estimates(result, "mean") == pytest.approx(expected, 1e-9)


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ({"old": "dear"}, {}, "row 8 has 'dear'"),
        ({"new": math.inf}, {}, "'new' has inf in row 8"),
        ({"paid": -math.inf}, {"metric": "residual", "truth": "paid"}, "'paid' has -inf in row 8"),
        ({"paid": "late"}, {"metric": "residual", "truth": "paid"}, "truth.positive"),
        ({}, {"epsilon": None}, "epsilon.* in its own units"),
        ({}, {"range": (5, 1)}, "lowest number and then the highest"),
        (
            {},
            {"range": (0, 1), "metric": "selection_rate", "threshold": 99, "epsilon": 0.1},
            "limits the numbers",
        ),
        (
            {},
            {"scale": "sd", "metric": "selection_rate", "threshold": 99, "epsilon": 0.1},
            "is for the mean",
        ),
        ({}, {"threshold": 99}, "is for decisions"),
        ({}, {"top": 0.3}, "is for decisions"),
        ({}, {"positive": "1"}, "names a label"),
        ({}, {"metric": ["mean", "selection_rate"], "epsilon": 0.1}, "Give .*threshold"),
        ({}, {"small_groups": "margin"}, "has none"),
        ({}, {"metric": "residual", "truth": "paid", "missing_truth": "random"}, "has none"),
        ({}, {"metric": "exposure"}, "needs .*cluster"),
        ({}, {"scale": "sd", "range": (900, 901)}, "numbers that vary"),
    ],
)
def test_bad_input_is_refused_with_the_reason(cell, options, message):
    rows = prices(rows=50)
    for column, value in cell.items():
        rows[column] = [value if at == 7 else old for at, old in enumerate(rows[column])]
        rows[column] = rows[column].astype(type(value))
    with pytest.raises(InputError, match=message):
        stillfair.check(rows, **PRICES | {"update": "new", "epsilon": 1} | options)


def test_a_page_to_share_hides_the_number_of_a_group_of_one(tmp_path):
    rows = prices()
    rows.loc[0, ["group", "old", "new"]] = ["alone", 777.25, 778.25]
    rows.to_csv(tmp_path / "rows.csv", index=False)
    for command in (["audit"], ["check", "--update=new", "--epsilon=2"]):
        page = tmp_path / f"{command[0]}.html"
        options = ["--group=group", "--decision=old", "--metric=mean", "--report", page]
        assert "777" in run(command[0], tmp_path / "rows.csv", *command[1:], *options).out
        assert "777." not in page.read_text()
        assert "778." not in page.read_text()


def test_an_audit_with_no_tolerance_verifies_and_gates_nothing(tmp_path):
    rows, record = prices(), tmp_path / "audit.json"
    stillfair.audit(rows, **PRICES, save=record)
    assert stillfair.verify(record, rows).verified
    with pytest.raises(InputError, match="in its own units"):
        stillfair.check(rows, against=record, update="new")


def test_the_rows_that_an_undecided_check_asks_for_are_enough_and_not_far_more():
    given = PRICES | {"update": "new", "epsilon": 0.25, "range": (0, 300)}
    needed = stillfair.check(prices(rows=8000), **given).updates[0].rows_needed
    assert stillfair.check(prices(1, needed), **given).verdict == "pass"
    assert stillfair.check(prices(1, needed // 5), **given).verdict == "undecided"


@pytest.mark.parametrize("tolerance", [{"epsilon": 2}, {"scale": "sd"}, {"scale": "ratio"}])
def test_dearer_prices_cannot_stand_in_for_the_audited_column(tolerance, tmp_path):
    record, rows = tmp_path / "audit.json", prices(1, 20_000)
    stillfair.audit(prices(rows=20_000), **PRICES, **tolerance, range=(0, 400), save=record)
    honest = stillfair.check(rows, against=record, update="new")
    assert (honest.verdict, honest.against.model.drifted) == ("pass", False)
    assert honest.against.model.detectable is not None
    rows["old"] = rows["new"] = rows.old + 20 * (rows.group == "b")
    swapped = stillfair.check(rows, against=record, update="new")
    assert (swapped.verdict, swapped.against.model.withheld) == ("undecided", True)


def test_one_mistyped_number_does_not_stretch_the_standard_deviation():
    rows = prices(rows=100_000)
    rows["new"] += 15 * (rows.group == "b")
    rows.loc[0, ["old", "new"]] = 123_456
    asked = PRICES | {"update": "new", "scale": "sd", "epsilon": 0.2}
    with pytest.raises(InputError, match="A few extreme rows"):
        stillfair.check(rows, **asked)
    assert stillfair.check(rows, **asked, range=(0, 400)).verdict == "fail"


def test_a_negative_number_does_not_excuse_a_halved_score(tmp_path):
    rows, record = prices(rows=20_000), tmp_path / "audit.json"
    rows["old"] = rows.paid / 4000
    rows["new"] = rows.old * np.where(rows.group == "b", 0.5, 1)
    rows.loc[0, "new"] = -1e-6
    asked = PRICES | {"rule": "no-worse", "epsilon": 0.02}
    with pytest.raises(InputError, match="judging ratios"):
        stillfair.check(rows, **asked, update="new")
    assert stillfair.check(rows, **asked, update="new", range=(0, 1)).verdict == "fail"
    stillfair.audit(rows, **asked, save=record)
    with pytest.raises(InputError, match="judging ratios"):
        stillfair.check(rows, against=record, update="new", range=(-0.01, 1))


def test_a_range_in_which_nothing_could_show_is_refused():
    asked = PRICES | {"update": "new", "epsilon": 0.05}
    with pytest.raises(InputError, match="Nearly every row"):
        stillfair.check(prices(), **asked, range=(0, 1))
    marks = prices(rows=12).assign(old=5.0, new=5.0)
    with pytest.raises(InputError, match="Every number is 5"):
        stillfair.check(marks, **asked)
    assert stillfair.check(marks, **asked, range=(1, 5)).verdict == "undecided"
    with pytest.raises(InputError, match="no row can change by more"):
        stillfair.plan(metric="mean", epsilon=3)
