"""AUC by group, against scikit-learn, DeLong's variance and enumeration."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm, rankdata
from sklearn.metrics import roc_auc_score

import stillfair
from shared_data import shared_file

AUC = {"group": "group", "truth": "truth", "decision": "old", "metric": "auc"}
SHAPES = {
    "logits": lambda x: x,
    "piled near 0 and 1": lambda x: expit(9 * x),
    "piled near 1": lambda x: expit(2 * x + 20),
    "credit scores": lambda x: np.round(650 + 60 * x),
    "single precision": lambda x: expit(x).astype(np.float32),
    "heavy tails": lambda x: np.sinh(np.sinh(x / 1.5)),
    "far from 0, with outliers": lambda x: np.where(x > 4, 1e17, 1e9 + x),
    "mostly 0": lambda x: np.maximum(x - 1, 0),
}


def drawn(rows, seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < 0.35).astype(float)
    old = 1.2 * truth + random.normal(size=rows)
    new = old + noise * random.normal(size=rows)
    frame = pd.DataFrame({"truth": truth, "old": old, "new": new})
    return frame.assign(group=np.arange(rows) % 2, amount=random.integers(0, 5, rows))


def groups_of(rows, **options):
    return stillfair.audit(rows, **AUC | options).metrics["auc"].groups


def shift_of(rows, **options):
    result = stillfair.check(rows, **AUC, update="new", reference=1, **options)
    return result.updates[0].metrics["auc"].groups[0].reference_shift


def placements(truth, scores):
    """Of the positives, then of the negatives."""
    ranks, yes = rankdata(scores), truth == 1
    return (
        (ranks[yes] - rankdata(scores[yes])) / sum(~yes),
        1 - (ranks[~yes] - rankdata(scores[~yes])) / sum(yes),
    )


@pytest.mark.parametrize("amount", [None, "count", "weight"])
@pytest.mark.parametrize("digits", [0, 1, 9])
def test_it_equals_scikit_learns_with_ties(amount, digits):
    rows = drawn(3000, digits).round(digits).assign(job=np.arange(3000) // 1500)
    options = {amount: "amount"} if amount else {}
    metric = stillfair.audit(rows, **AUC, within="job", **options).metrics["auc"]
    parts = [*(own for _, own in rows.groupby(["job", "group"])), rows]
    for found, own in zip([*metric.groups, metric.overall], parts, strict=True):
        expected = roc_auc_score(own.truth, own.old, sample_weight=own.amount if amount else None)
        assert found.low < expected == pytest.approx(found.estimate, abs=1e-12)
        assert expected < found.high


@pytest.fixture(scope="module")
def many():
    return drawn(300_000).assign(group=lambda rows: (rows.index < 100).astype(int))


@pytest.mark.parametrize("shape", SHAPES)
def test_scores_of_any_shape_are_within_a_ten_thousandth(many, shape):
    rows = many.assign(old=SHAPES[shape](many.old.to_numpy()))
    result = stillfair.audit(rows, **AUC)
    expected = roc_auc_score(rows.truth[100:], rows.old[100:])
    assert result.metrics["auc"].groups[0].estimate == pytest.approx(expected, abs=1e-4)
    assert not [note for note in result.notes if "too close" in note]


def test_scores_that_cannot_be_told_apart_widen_the_bounds_and_get_a_note(many):
    crowded = 0.3 + 1e-12 * many.old
    rows = many.assign(old=crowded.where(many.index % 2 == 0, many.old))
    result = stillfair.audit(rows, **AUC)
    found = result.metrics["auc"].groups[0]
    expected = roc_auc_score(rows.truth[100:], rows.old[100:])
    assert abs(found.estimate - expected) > 0.05
    assert found.low < expected < found.high
    assert "too close together" in result.notes[-1]


def test_the_published_auc_of_asah():
    result = stillfair.audit(
        shared_file("data/asah/asah.csv"),
        **{"group": "gender", "decision": "ndka", "truth": "outcome", "truth_positive": "Poor"},
        metric="roc_auc_score",
    )
    found = result.metrics["auc"].overall
    assert found.estimate == pytest.approx(0.611958, abs=1e-6)
    assert 0.47 < found.low < 0.501245
    assert 0.722671 < found.high < 0.75


@pytest.mark.parametrize(("size", "most"), [(20_000, 1.25), (300_000, 1.6)])
def test_a_paired_bound_is_near_delongs(size, most):
    rows = drawn(size, noise=0.3)
    variance = 0
    for _, own in rows.groupby("group"):
        old, new = (
            placements(own.truth.to_numpy(), own[name].to_numpy()) for name in ("old", "new")
        )
        variance += sum(np.var(b - a) / len(a) for a, b in zip(old, new, strict=True))
    shift = shift_of(rows)
    assert 1 < (shift.high - shift.low) / (2 * norm.isf(0.025) * variance**0.5) < most


def test_order_batches_and_threads_change_nothing(many, tmp_path):
    rows = many.assign(amount=many.amount / 3)
    for options in ({}, {"weight": "amount", "max_weight": 2}):
        shuffled = rows.sample(frac=1, random_state=0)
        for at, start in enumerate((0, 70_000, 140_000, 210_000, 280_000)):
            shuffled[start : start + 70_000].to_parquet(tmp_path / f"{at}.parquet", index=False)
        one, other = (
            stillfair.check(data, **AUC, update="new", threads=threads, **options).to_dict()
            for data, threads in ((rows, 1), (tmp_path, 2))
        )
        assert one["updates"] == other["updates"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("lacks_a_score", [False, True])
def test_the_bounds_hold_whatever_is_missing(seed, lacks_a_score):
    rows = drawn(60, seed, noise=1).assign(n=10**10)
    holed, open_rows = rows.copy(), [0, 2, 4, 6]
    holed.loc[open_rows, "truth"] = np.nan
    holed.loc[[8] * lacks_a_score, "new"] = np.nan
    shift = shift_of(holed, count="n", drop_missing=True)
    alone = groups_of(holed, count="n")[0]

    def auc(truth, scores):
        return placements(truth, scores)[0].mean()

    truth, old, new = rows[["truth", "old", "new"]].to_numpy().T.copy()
    other = auc(truth[1::2], new[1::2]) - auc(truth[1::2], old[1::2])
    aucs, shifts = [], []
    for *truths, score in itertools.product(*[[0, 1]] * 4, (-9, 9) if lacks_a_score else [new[8]]):
        truth[open_rows], new[8] = truths, score
        aucs.append(auc(truth[::2], old[::2]))
        shifts.append(auc(truth[::2], new[::2]) - aucs[-1] - other)
    room = 0.1 if lacks_a_score else 0.002
    assert 0 < min(shifts) - shift.low < room
    assert 0 < shift.high - max(shifts) < room
    assert 0 < min(aucs) - alone.low < 0.002
    assert 0 < alone.high - max(aucs) < 0.002


def test_truth_known_only_for_the_approved_gives_no_estimate_and_no_pass():
    rows = drawn(20_000)
    few = rows.assign(truth=rows.truth.mask(rows.index % 999 == 0))
    assert groups_of(few)[0].estimate == pytest.approx(groups_of(rows)[0].estimate, abs=0.001)
    assert stillfair.check(few, **AUC, update="new").verdict == "pass"
    rows.loc[rows.old < 0, "truth"] = np.nan
    assert groups_of(rows)[0].estimate is None
    assert stillfair.check(rows, **AUC, update="new").verdict == "undecided"


def test_an_update_that_scrambles_one_group_fails():
    rows = drawn(8000)
    rows["noisy"] = rows.old.where(rows.group == 1, drawn(8000, noise=1).new)
    result = stillfair.check(rows, **AUC, update=["new", "noisy"])
    assert [update.verdict for update in result.updates] == ["pass", "fail"]


def test_a_pass_says_that_it_does_not_cover_who_is_selected(tmp_path):
    rows = drawn(8000)
    rows["new"] = rows.old - 5 * rows.group
    result = stillfair.check(rows, **AUC, update="new", report=tmp_path / "page.html")
    assert result.verdict == "pass"
    for text in (repr(result), (tmp_path / "page.html").read_text()):
        assert "does not cover who is selected" in text
    assert "who is selected" in repr(stillfair.audit(rows, **AUC, min_ratio=0.8))
    both = AUC | {"metric": ["auc", "selection_rate"], "threshold": 0.5}
    result = stillfair.check(rows, **both, update="new")
    assert result.verdict == "fail"
    assert "does not cover" not in repr(result)


def test_a_policy_and_its_record(tmp_path):
    rows = drawn(8000).assign(job=np.arange(8000) // 4000)
    tests = [{"group": "job"}, {"group": "group", "metric": "auc"}]
    policy = {"truth": "truth", "threshold": 0.5, "test": tests}
    record = tmp_path / "audit.json"
    audit = stillfair.audit(rows, decision="old", policy=policy, save=record)
    assert audit.tests[1].metrics["auc"].gap == stillfair.audit(rows, **AUC).metrics["auc"].gap
    assert stillfair.verify(record, rows).verified
    assert not stillfair.verify(record, rows.assign(old=rows.old * 1.001)).verified
    check = stillfair.check(rows, decision="old", update="new", against=record)
    assert check.tests[1].verdict == "pass"


def test_a_group_with_few_of_one_outcome_is_hidden_from_a_page(tmp_path):
    rows = drawn(400)
    rows.loc[(rows.group == 0) & (rows.index > 2), "truth"] = 0
    rows.loc[0, "truth"] = 1
    stillfair.audit(rows, **AUC, report=tmp_path / "page.html")
    assert "rests on under 5 people" in (tmp_path / "page.html").read_text()


def test_a_group_with_one_outcome_is_refused_unless_it_is_left_out():
    rows = drawn(1000)
    rows.loc[:4, ["group", "truth"]] = 2, 1
    for command, more in ((stillfair.audit, {}), (stillfair.check, {"update": "new"})):
        with pytest.raises(stillfair.InputError, match="'2' has only positive ones, in 5 rows"):
            command(rows, **AUC, **more)
    assert groups_of(rows, min_share=0.01)[2].low is None


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"bound": "betting"}, "proof needs"),
        ({"missing_truth": "random"}, "leave the others out"),
        ({"truth": None}, "the true outcomes"),
        ({"threshold": 0.5}, "numbers themselves"),
    ],
)
def test_what_it_cannot_follow_is_refused(options, said):
    with pytest.raises(stillfair.InputError, match=said):
        groups_of(drawn(100), **options)


def test_copies_within_a_cluster_add_nothing():
    rows = drawn(4000, noise=0.3).assign(person=np.arange(4000))
    copies = pd.concat([rows] * 5, ignore_index=True)
    alone, copied = shift_of(rows), shift_of(copies, cluster="person", max_cluster=5)
    assert copied.estimate == pytest.approx(alone.estimate)
    assert copied.high - copied.low == pytest.approx(alone.high - alone.low, rel=0.25)
    shuffled = copies.sample(frac=1, random_state=0)
    assert shift_of(shuffled, cluster="person", max_cluster=5) == copied
    alone, copied = groups_of(rows)[0], groups_of(copies, cluster="person")[0]
    assert (copied.low, copied.high) == pytest.approx((alone.low, alone.high), abs=0.001)


def test_clusters_claim_no_effective_rows(tmp_path):
    rows = drawn(400).assign(person=np.arange(400) // 4)
    result = stillfair.audit(rows, **AUC, cluster="person", report=tmp_path / "page.html")
    assert (result.clusters, result.effective_rows) == (100, None)
    assert "independent rows" not in repr(result)
    assert "Effective rows" not in (tmp_path / "page.html").read_text()


def test_a_cluster_in_both_groups_cancels_in_their_gap():
    rows = drawn(2000).assign(template=np.arange(2000))
    twins = pd.concat([rows.assign(group=0), rows.assign(group=1)], ignore_index=True)
    apart, paired = (
        stillfair.audit(twins, **AUC, **options).metrics["auc"].gap.high
        for options in ({}, {"cluster": "template"})
    )
    assert paired < apart / 3


def test_missing_truth_and_weights_go_with_clusters():
    rows = drawn(4000).assign(person=np.arange(4000))
    rows.loc[::50, "truth"] = np.nan
    alone, clustered = (
        groups_of(rows, weight="amount", **options)[0] for options in ({}, {"cluster": "person"})
    )
    assert (clustered.low, clustered.high) == pytest.approx((alone.low, alone.high), abs=0.004)


def test_a_plan_is_for_rare_jumps_across_the_whole_order():
    plan = stillfair.plan(metric="auc", disagreement=0.05)
    assert "rarer outcome" in repr(plan)
    random, passes = np.random.default_rng(0), 0
    lines = pd.DataFrame({"truth": [1, 1, 1, 0], "old": [-1, 1, 1, 0], "new": [1, -1, 1, 0]})
    lines = pd.concat([lines.assign(group=0), lines.assign(group=1)])
    for _ in range(100):
        counts = [[*random.multinomial(n, [0.025, 0.025, 0.95]), 9 * n] for n in plan.group_rows]
        result = stillfair.check(lines.assign(n=np.ravel(counts)), **AUC, update="new", count="n")
        passes += result.verdict == "pass"
    assert 68 <= passes <= 90


def test_scrambled_scores_cannot_stand_in_for_the_audited_column(tmp_path):
    record, rows = tmp_path / "audit.json", drawn(8000, 1)
    stillfair.audit(drawn(8000), **AUC, save=record)
    assert stillfair.check(rows, against=record, update="new").verdict == "pass"
    rows["old"] = rows["new"] = np.where(rows.group == 1, drawn(8000, 2).old, rows.old)
    swapped = stillfair.check(rows, against=record, update="new")
    assert (swapped.verdict, swapped.against.model.withheld) == ("undecided", True)
