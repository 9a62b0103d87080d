"""Accuracy, F1 and the other measures of decisions, against scikit-learn and enumeration."""

import itertools
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta
from sklearn import metrics

import stillfair

PEERS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "recall": metrics.recall_score,
    "true_negative_rate": lambda y, d, **w: metrics.recall_score(y, d, pos_label=0, **w),
    "negative_predictive_value": lambda y, d, **w: metrics.precision_score(y, d, pos_label=0, **w),
    "f1": metrics.f1_score,
}
NO_RATES = ["balanced_accuracy", "f1"]
COLUMNS = {"group": "group", "truth": "truth", "decision": "old"}


def drawn(rows, seed=0, flips=0.03):
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.35
    old = truth ^ (random.random(rows) < 0.2)
    new = old ^ (random.random(rows) < flips)
    frame = pd.DataFrame({"truth": truth, "old": old, "new": new}).astype(float)
    return frame.assign(group=np.resize(["a", "b"], rows), amount=random.integers(1, 5, rows))


@pytest.mark.parametrize("amount", [None, "count", "weight"])
def test_estimates_equal_scikit_learns(amount):
    rows = drawn(600)
    options = {amount: "amount"} if amount else {}
    if amount == "weight":
        options["max_weight"] = 4
    result = stillfair.check(rows, **COLUMNS, update="new", metric=list(PEERS), **options)
    for name, peer in PEERS.items():
        listed = result.updates[0].metrics[name].groups
        for found, (_, own) in zip(listed, rows.groupby("group"), strict=True):
            weights = own.amount if amount else None
            assert found.before == pytest.approx(peer(own.truth, own.old, sample_weight=weights))
            assert found.after == pytest.approx(peer(own.truth, own.new, sample_weight=weights))


def test_the_libraries_names_work():
    names = {
        "f1_score": "f1",
        "recall_score": "recall",
        "specificity": "true_negative_rate",
        "precision_score": "precision",
        "balanced_accuracy_score": "balanced_accuracy",
        "zero_one_loss": "error_rate",
        "accuracy_score_difference": "accuracy",
        "demographic_parity_difference": "selection_rate",
    }
    result = stillfair.audit(drawn(100), **COLUMNS, metric=list(names))
    assert list(result.metrics) == list(names.values())
    names = ["mean_absolute_error", "brier_score_loss", "mean_prediction", "roc_auc_score"]
    result = stillfair.audit(drawn(100), **COLUMNS, metric=names)
    assert list(result.metrics) == ["absolute_error", "squared_error", "mean", "auc"]


@pytest.mark.parametrize(
    ("hits", "misses"), [(0, 9), (1, 1), (3, 20), (40, 2), (12, 0), (500, 300)]
)
def test_one_f1_has_the_exact_interval(hits, misses):
    rows = pd.DataFrame({"truth": [1, 1, 0], "old": [1, 0, 0], "n": [hits, misses, 50]})
    rows = pd.concat([rows.assign(group="a"), rows.assign(group="b")])
    found = stillfair.audit(rows, **COLUMNS, count="n", metric="f1").metrics["f1"].groups[0]
    low = beta.ppf(0.025, hits, misses + 1) if hits else 0
    high = beta.ppf(0.975, hits + 1, misses) if misses else 1
    assert found.low == pytest.approx(2 * low / (1 + low), abs=1e-4)
    assert found.high == pytest.approx(2 * high / (1 + high), abs=1e-4)


@pytest.mark.parametrize("metric", NO_RATES)
@pytest.mark.parametrize("seed", range(3))
def test_the_bounds_hold_whatever_is_missing(metric, seed):
    rows = drawn(80, seed, flips=0.3).assign(n=10**9)
    gaps = [(0, "truth"), (2, "truth"), (4, "truth"), (6, "truth"), (8, "new")]
    holed = rows.copy()
    for at in gaps:
        holed.loc[at] = np.nan
    options = {"update": "new", "metric": metric, "count": "n", "drop_missing": True}
    result = stillfair.check(holed, **COLUMNS, **options, reference="b")
    shift = result.updates[0].metrics[metric].groups[0].reference_shift

    def moved(own):
        return PEERS[metric](own.truth, own.new) - PEERS[metric](own.truth, own.old)

    shifts, other = [], moved(rows[1::2])
    for values in itertools.product([0, 1], repeat=len(gaps)):
        for at, value in zip(gaps, values, strict=True):
            rows.loc[at] = value
        shifts.append(moved(rows[::2]) - other)
    assert min(shifts) - 0.02 < shift.low < min(shifts)
    assert max(shifts) < shift.high < max(shifts) + 0.02


@pytest.mark.parametrize("metric", NO_RATES)
def test_a_check_is_paired_and_sees_harm(metric):
    rows = drawn(20_000, flips=0.01)
    rows.loc[:20, "truth"] = np.nan
    rows["harsh"] = rows.old.mask(rows.index % 8 == 0, 0)
    result = stillfair.check(rows, **COLUMNS, update=["new", "harsh"], metric=metric)
    assert [update.verdict for update in result.updates] == ["pass", "fail"]


@pytest.mark.parametrize("metric", NO_RATES)
def test_truth_known_only_for_the_approved_passes_nothing(metric):
    rows = drawn(20_000, flips=0.05)
    rows.loc[rows.old == 0, "truth"] = np.nan
    assert stillfair.check(rows, **COLUMNS, update="new", metric=metric).verdict == "undecided"
    found = stillfair.audit(rows, **COLUMNS, metric=metric).metrics[metric].groups[0]
    assert found.estimate is None
    assert found.high - found.low > 0.3


@pytest.mark.parametrize("metric", NO_RATES)
def test_cut_offs_found_on_the_rows_widen_the_bounds(metric):
    rows = drawn(2000)
    rows["old"] = rows.truth + np.random.default_rng(1).normal(size=len(rows))
    found = stillfair.audit(rows, **COLUMNS, metric=metric, top=0.1)
    fixed = stillfair.audit(
        rows, **COLUMNS, metric=metric, threshold=found.to_dict()["cutoffs"][0]["cutoff"]
    )
    wide, narrow = (each.metrics[metric].groups[0] for each in (found, fixed))
    assert wide.estimate == narrow.estimate
    assert wide.low < narrow.low < narrow.high < wide.high


@pytest.mark.parametrize("metric", NO_RATES)
@pytest.mark.parametrize("design", [{}, {"cluster": "person", "max_cluster": 2}])
def test_each_class_and_cut_off_is_judged_as_it_would_be_alone(metric, design):
    rows = drawn(6000).assign(person=np.arange(6000) // 2)
    level = np.where(rows.old == 1, 2, rows.amount % 2)
    harmed = np.where((rows.index % 4 == 0) & (level == 2), 1, level)
    rows = rows.assign(old=level, new=harmed, kind=np.where(rows.truth == 1, 2, rows.amount % 2))

    def checked(**options):
        given = COLUMNS | design | options
        return stillfair.check(rows, **given, update="new", metric=metric).updates[0]

    assert checked(threshold=0.5).verdict == "pass"
    for together, alone in [
        (checked(cutoffs=(0.5, 1.5)), [checked(threshold=1.5)]),
        (
            checked(truth="kind", classes="all"),
            [checked(truth="kind", positive=own, truth_positive=own) for own in (1, 2)],
        ),
    ]:
        assert together.verdict == "fail"
        for side in ("estimate", "high"):
            most = max(getattr(each.change, side) for each in alone)
            assert getattr(together.change, side) == pytest.approx(most)


def test_an_update_that_leaves_f1_undefined_names_the_group():
    rows = drawn(400)
    rows.loc[rows.group == "b", ["truth", "new"]] = 0
    result = stillfair.check(rows, **COLUMNS, update="new", metric="f1")
    assert result.verdict == "undecided"
    assert "needs rows under the F1 of b" in repr(result)


def test_betting_takes_balanced_accuracy_but_not_f1():
    melded, betting = (
        stillfair.audit(drawn(2000), **COLUMNS, metric="balanced_accuracy", bound=bound)
        .metrics["balanced_accuracy"]
        .groups[0]
        for bound in ("melded", "betting")
    )
    assert betting.low < melded.low < melded.estimate < melded.high < betting.high
    with pytest.raises(stillfair.InputError, match="proof needs a mean over rows"):
        stillfair.audit(drawn(100), **COLUMNS, metric="f1", bound="betting")


def test_the_ported_fairlearn_script_gives_the_same_figures():
    script = runpy.run_path(str(Path(__file__).parents[1] / "examples/from_fairlearn.py"))
    ours = script["with_stillfair"]()
    for title, theirs in script["with_fairlearn"]().items():
        assert np.all(abs(ours[title] - theirs) < 1e-12), title
