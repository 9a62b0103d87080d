"""Audits against published tables, SciPy and Fairlearn."""

import pickle

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import precision_score, zero_one_loss

import stillfair
from command_line import run
from shared_data import shared_file
from stillfair._api.demo import lending_data

# ProPublica's truth tables: TN, FP, FN, TP.
COMPAS = {
    "race": {
        "African-American": (990, 805, 532, 1369),
        "Caucasian": (1139, 349, 461, 505),
        "Hispanic": (318, 87, 129, 103),
        "Other": (208, 36, 90, 43),
        "Asian": (21, 2, 3, 6),
        "Native American": (5, 3, 1, 9),
    },
    "sex": {"Female": (609, 288, 195, 303), "Male": (2072, 994, 1021, 1732)},
}
BY_LABEL = ["--decision", "score_text", "--positive", "Medium", "--positive", "High"]
BY_SCORE = ["--decision", "decile_score", "--threshold", "5"]


def compas(*options):
    path = shared_file("data/compas/compas.csv")
    metrics = run("audit", path, "--truth", "two_year_recid", "--json", *options).json["metrics"]
    return {name: {g["group"][0]: g for g in metric["groups"]} for name, metric in metrics.items()}


def from_counts(positives, rows, **options):
    table = {
        "group": np.repeat(np.arange(len(rows)), 2),
        "decision": np.tile([1, 0], len(rows)),
        "count": np.ravel([positives, np.subtract(rows, positives)], "F"),
    }
    result = stillfair.audit(table, group="group", decision="decision", count="count", **options)
    return result.metrics["selection_rate"]


@pytest.mark.parametrize("decision", [BY_LABEL, BY_SCORE])
@pytest.mark.parametrize("column", COMPAS)
def test_compas_gives_propublicas_truth_tables(column, decision):
    metrics = compas("--group", column, *decision)
    found = {}
    for name, negatives in metrics["false_positive_rate"].items():
        positives = metrics["true_positive_rate"][name]
        fp, tp = negatives["positives"], positives["positives"]
        found[name] = (negatives["rows"] - fp, fp, positives["rows"] - tp, tp)
    assert found == COMPAS[column]


def test_compas_gives_the_published_rates_and_ratios():
    metrics = compas("--group", "race", "--reference", "caucasian", *BY_LABEL)
    rates = metrics["false_positive_rate"]
    assert [round(rates[g]["estimate"], 4) for g in ("African-American", "Caucasian")] == [
        0.4485,
        0.2345,
    ]
    for name, ratio in {
        "false_positive_rate": 1.912093,
        "selection_rate": 1.690224,
        "precision": 1.064904,
    }.items():
        assert round(metrics[name]["African-American"]["reference_ratio"]["estimate"], 6) == ratio


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(1, 10**6), st.floats(0, 1), st.sampled_from([0.2, 0.05, 1e-4]))
def test_a_rates_interval_is_clopper_pearsons(rows, share, delta):
    positives = round(rows * share)
    rate = from_counts([positives, 1], [rows, 2], delta=delta).groups[0]
    low = stats.beta.ppf(delta / 2, positives, rows - positives + 1) if positives else 0
    high = stats.beta.isf(delta / 2, positives + 1, rows - positives) if positives < rows else 1
    assert (rate.low, rate.high) == pytest.approx((low, high), rel=1e-6, abs=1e-12)


@pytest.mark.parametrize(
    ("a", "b"), [((30, 100), (60, 100)), ((3, 12), (400, 500)), ((90, 3000), (7, 40))]
)
def test_a_ratios_interval_matches_quantiles_of_beta_draws(a, b):
    random = np.random.default_rng(0)

    def draws(counts, side):
        return random.beta(counts[0] + side, counts[1] - counts[0] + 1 - side, 400_000)

    low = np.quantile(draws(a, 0) / draws(b, 1), 0.025)
    high = np.quantile(draws(a, 1) / draws(b, 0), 0.975)
    ratio = from_counts(*zip(a, b, strict=True), reference=1).groups[0].reference_ratio
    assert (ratio.low, ratio.high) == pytest.approx((low, high), rel=0.02)


@pytest.mark.parametrize("weighted", [False, True])
def test_five_rates_over_intersections_equal_fairlearns(weighted):
    frame = pd.DataFrame(lending_data()).head(3000)
    weight = frame.debt_ratio + 0.05 if weighted else None
    theirs = {
        "selection_rate": selection_rate,
        "true_positive_rate": true_positive_rate,
        "false_positive_rate": false_positive_rate,
        "error_rate": zero_one_loss,
        "precision": precision_score,
    }
    expected = MetricFrame(
        metrics=theirs,
        y_true=frame.repaid,
        y_pred=frame.current,
        sensitive_features=frame[["sex", "purpose"]],
        sample_params={name: {"sample_weight": weight} for name in theirs} if weighted else None,
    )
    audit = stillfair.audit(
        frame, group=["sex", "purpose"], decision="current", truth="repaid", weight=weight
    )
    assert list(audit.metrics) == list(theirs)
    assert ("approximate" in audit.summary().headline) == weighted
    for name, metric in audit.metrics.items():
        assert {g.group: g.estimate for g in metric.groups} == pytest.approx(
            expected.by_group[name].to_dict()
        )
        assert metric.gap.estimate == pytest.approx(expected.difference()[name])
        assert metric.ratio.estimate == pytest.approx(expected.ratio()[name])


def test_a_count_equals_repeating_the_row():
    frame = pd.DataFrame(lending_data()).head(500)
    given = {"group": "sex", "decision": "current", "truth": "repaid", "weight": "debt_ratio"}
    repeated = stillfair.audit(frame.loc[frame.index.repeat(frame.late_payments)], **given)
    counted = stillfair.audit(frame, count="late_payments", **given)
    pd.testing.assert_frame_equal(counted.to_frame(), repeated.to_frame())


def test_within_compares_inside_each_stratum_and_so_escapes_simpsons_paradox():
    table = {
        "job": ["easy"] * 4 + ["hard"] * 4 + ["solo"],
        "sex": ["F", "F", "M", "M"] * 2 + ["F"],
        "hired": [1, 0] * 4 + [1],
        "n": [80, 20, 800, 200, 200, 800, 20, 80, 1],
    }
    given = {"group": "sex", "decision": "hired", "count": "n"}
    assert stillfair.audit(table, **given).metrics["selection_rate"].gap.low > 0.4
    result = stillfair.audit(table, within="job", **given).to_dict()
    metric = result["metrics"]["selection_rate"]
    assert metric["gap"]["estimate"] == 0
    assert metric["groups"][0]["within"] == ["easy"]
    assert result["not_compared"] == [{"group": ["F"], "within": ["solo"]}]


def test_small_groups_are_listed_but_left_out_below_the_least_share():
    metric = from_counts([0, 20, 240], [10, 40, 950], min_share=0.04)
    assert metric.gap.estimate == pytest.approx(0.5 - 240 / 950)
    assert [g.rows for g in metric.groups] == [10, 40, 950]
    assert metric.groups[0].impact_ratio.estimate is None


def test_a_value_equal_to_an_edge_goes_up_even_in_single_precision():
    share = np.array([0.1, 0.7, 0.7, 0.9, np.nan], np.float32)
    result = stillfair.audit({"x": share}, bins="x=0.7,0.9", decision=share == share)
    assert [(g.group, g.rows) for g in result.metrics["selection_rate"].groups] == [
        (("under 0.7",), 1),
        (("0.7 to under 0.9",), 2),
        (("0.9 and over",), 1),
        ((None,), 1),
    ]


def test_a_result_survives_pickling_and_reads_as_text():
    result = stillfair.audit(lending_data(), group="sex", decision="current")
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    assert repr(result).startswith("AUDIT  The gap in selection rate is 0.1")
    assert list(result.to_frame()["group"]) == ["Female", "Male"]


def test_a_metric_is_found_by_any_name_that_asks_for_it_alone():
    asked = {"group": list("FFMM"), "decision": [0, 1, 1, 1], "truth": [0, 1, 0, 1]}
    changes = stillfair.check(**asked, update=[0, 1, 1, 1]).updates[0].metrics
    assert changes["demographic_parity"] is changes["selection_rate"]
    metrics = stillfair.audit(**asked, metric="equal_opportunity").metrics
    for name in ("equalized_odds", "demographic_parity", "nothing", 0):
        with pytest.raises(KeyError, match=f"has 'true_positive_rate', and no {name!r}"):
            metrics[name]
