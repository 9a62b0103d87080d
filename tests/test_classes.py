"""More than two labels: each class against the rest, and accuracy over the labels themselves."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score

import stillfair

LABELS = np.array(["bird", "cat", "dog"])
AUDIT = {"group": "group", "decision": "old", "truth": "truth"}
CHECK = AUDIT | {"update": "new"}


def pets(rows=3000, seed=0, labels=LABELS):
    random = np.random.default_rng(seed)
    group, truth = random.integers(2, size=rows), random.integers(3, size=rows)

    def noisy(given, share):
        return np.where(random.random(rows) < share, random.integers(3, size=rows), given)

    old = noisy(truth, 0.2 + 0.2 * group)
    columns = {"truth": labels[truth], "old": labels[old], "new": labels[noisy(old, 0.01)]}
    return pd.DataFrame({"group": group, **columns, "weight": random.random(rows) + 0.5})


@pytest.mark.parametrize("labels", [LABELS, np.array([0, 1, 2])])
@pytest.mark.parametrize("weight", [None, "weight"])
def test_each_estimate_is_scikit_learns(labels, weight):
    rows = pets(labels=labels)
    scores = {"true_positive_rate": recall_score, "precision": precision_score, "f1": f1_score}
    metrics = stillfair.audit(
        rows, **AUDIT, classes="all", metric=[*scores, "accuracy"], weight=weight
    ).metrics
    for group, own in rows.groupby("group"):
        given = {"y_true": own.truth, "y_pred": own.old, "sample_weight": weight and own.weight}
        assert metrics["accuracy"].groups[group].estimate == pytest.approx(accuracy_score(**given))
        for name, score in scores.items():
            found = [each.groups[group].estimate for each in metrics[name].classes.values()]
            assert found == pytest.approx(score(**given, average=None))
    recall = metrics["true_positive_rate"]
    assert list(recall.classes) == list(map(str, labels))
    assert recall.gap.estimate == max(each.gap.estimate for each in recall.classes.values())
    assert recall.gap.high == max(each.gap.high for each in recall.classes.values())
    assert recall.gap.low < max(each.gap.low for each in recall.classes.values())


@pytest.mark.parametrize("labels", [LABELS, np.array([0, 1, 2])])
def test_accuracy_compares_the_labels_with_no_option(labels):
    rows = pets(labels=labels)
    update = stillfair.check(rows, **CHECK, metric="error_rate").updates[0]
    for group, own in rows.groupby("group"):
        found = update.metrics["error_rate"].groups[group]
        was, now = own.old != own.truth, own.new != own.truth
        assert (found.before, found.after) == pytest.approx((was.mean(), now.mean()))
        assert (found.turned_on, found.turned_off) == ((now & ~was).sum(), (was & ~now).sum())
    assert update.disagreement == pytest.approx((rows.old != rows.new).mean())


def test_advice_for_three_classes_leads_to_true_error_rates():
    with pytest.raises(stillfair.InputError, match="classes"):
        stillfair.audit(pets(), **AUDIT)
    lumped = stillfair.audit(pets(), **AUDIT, positive="cat", truth_positive="cat")
    assert "is no error" in " ".join(lumped.notes)


def test_a_swap_of_two_wrong_classes_keeps_the_accuracy_and_fails_by_class():
    rows = pets(20_000)
    swapped = (rows.group == 1) & (rows.truth == "bird") & (rows.old == "cat")
    rows["new"] = rows.old.mask(swapped, "dog")
    assert stillfair.check(rows, **CHECK, metric="accuracy").verdict == "pass"
    assert stillfair.check(rows, **CHECK, classes=["bird"]).verdict == "pass"
    result = stillfair.check(rows, **CHECK, classes="all")
    metric = result.updates[0].metrics["selection_rate"]
    assert result.verdict == "fail"
    assert f"for the class '{metric.label}'" in result.text()
    assert metric.classes["dog"].change.estimate == pytest.approx(swapped[rows.group == 1].mean())


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda r: r.assign(new=r.new.replace("dog", "fox")), {"classes": "all"}, "has 'fox'"),
        (lambda r: r.assign(new=r.new.replace("dog", "fox")), {"metric": "accuracy"}, "has 'fox'"),
        (lambda r: r.assign(new=r.new.replace("dog", "cat")), {"classes": "all"}, "never gives"),
        (lambda r: r.assign(truth=r.index % 3), {"classes": "all"}, "same labels"),
        (
            lambda r: r.assign(old=0, new=1, truth=r.index % 3),
            {"metric": "accuracy"},
            "same labels",
        ),
        (lambda r: r.assign(old=r.weight), {"metric": "accuracy"}, "threshold"),
        (lambda r: r.assign(old=r.weight), {"classes": "all"}, "more than 100 classes"),
        (lambda r: r, {"classes": "cat,cow"}, "'cow', which never occurs"),
        (lambda r: r, {"classes": "all", "positive": "cat"}, "does not go with"),
        (lambda r: r, {"metric": "accuracy", "missing_truth": "random"}, "does not go with"),
    ],
)
def test_bad_labels_are_refused(change, options, message):
    with pytest.raises(stillfair.InputError, match=message):
        stillfair.check(change(pets(600)), **CHECK, **options)


def test_a_label_none_is_not_dropped_as_missing():
    rows = pets(labels=np.array(["none", "mild", "severe"]))
    with pytest.raises(stillfair.InputError, match="'none' among its labels"):
        stillfair.audit(rows, **AUDIT, metric="accuracy", drop_missing=True)
    result = stillfair.audit(rows, **AUDIT, metric="accuracy", classes="all")
    right = accuracy_score(rows.truth, rows.old)
    assert result.metrics["accuracy"].overall.estimate == pytest.approx(right)


def test_a_small_group_is_not_advised_an_option_that_is_refused():
    rows = pets().assign(new=lambda r: r.old)
    rows.loc[:30, "group"] = 2
    result = stillfair.check(rows, **CHECK, classes="all")
    assert result.verdict == "undecided"
    assert "margin" not in result.text()
    assert "merge" in result.updates[0].advice


def test_bounds_hold_whatever_a_missing_truth_is():
    rows = pets(6000)
    unknown = rows.index % 10 == 0
    given = CHECK | {"classes": "all", "metric": ["accuracy", "true_positive_rate"]}
    found = stillfair.check(rows.assign(truth=rows.truth.mask(unknown)), **given).updates[0]
    for fill in (rows.old, rows.new, rows.new.where(rows.group == 0, rows.old), "cat"):
        filled = stillfair.check(rows.assign(truth=rows.truth.mask(unknown, fill)), **given)
        for name, metric in filled.updates[0].metrics.items():
            assert metric.change.high <= found.metrics[name].change.high + 1e-9


def test_order_batches_and_counts_change_nothing():
    rows = pets(labels=np.array([0, 1, 2])).drop(columns="weight")
    # The first batches hold only 0 and 1.
    late = rows.iloc[np.argsort(rows[["truth", "old", "new"]].max(axis=1).to_numpy())]
    table = pa.Table.from_pandas(late, preserve_index=False)
    for options in ({"classes": "all", "metric": "equalized_odds"}, {"metric": "accuracy"}):
        expected = stillfair.check(rows, **CHECK, **options).to_dict()
        assert stillfair.check(table.to_reader(97), **CHECK, **options).to_dict() == expected
        counted = rows.value_counts().reset_index()
        assert stillfair.check(counted, **CHECK, **options, count="count").to_dict() == expected


@pytest.mark.parametrize("labels", [LABELS, np.array(["cat", "cat", "dog"])])
def test_models_give_their_labels(labels):
    rows = pets(labels=labels)
    rows["x"] = (rows.old == "dog") * 2.0 + (rows.old == "cat") + rows.weight
    old, new = (LogisticRegression(C=c).fit(rows[["x"]], rows.truth) for c in (1, 0.01))
    rows["old"], rows["new"] = old.predict(rows[["x"]]), new.predict(rows[["x"]])
    given = {"group": "group", "truth": "truth", "classes": "all", "metric": ["recall", "accuracy"]}
    by_model = stillfair.check(rows, **given, decision=old, update=new).updates[0]
    by_column = stillfair.check(rows, **given, decision="old", update="new").updates[0]
    assert by_model.to_dict()["metrics"] == by_column.to_dict()["metrics"]


def test_a_record_fixes_the_classes_and_knows_its_model(tmp_path):
    rows, record = pets(20_000), tmp_path / "audit.json"
    stillfair.audit(rows, **AUDIT, classes="all", save=record)
    assert stillfair.verify(record, rows).verified
    for column in ("old", "truth"):
        edited = rows.assign(**{column: rows[column].replace({"cat": "dog", "dog": "cat"})})
        assert not stillfair.verify(record, edited).rows_confirmed
    later = pets(20_000, seed=1)
    given = {"decision": "old", "update": "new", "against": record, "fresh": True}
    result = stillfair.check(later, **given, save=tmp_path / "check.json")
    assert (result.verdict, result.classes) == ("pass", list(LABELS))
    assert stillfair.verify(tmp_path / "check.json", later).verified
    other = pets(20_000, seed=2)
    other["old"] = other["new"] = other.old.mask((other.group == 1) & (other.old == "cat"), "dog")
    assert stillfair.check(other, **given).against.model.withheld


def test_a_page_does_not_tell_the_label_of_one_person():
    def page(label):
        alone = pd.DataFrame([{"group": 7, "old": label, "new": label, "truth": "cat"}])
        rows = pd.concat([pets(600), alone])
        results = (
            stillfair.audit(rows, **AUDIT, classes="all"),
            stillfair.check(rows, **CHECK, classes="all"),
        )
        assert all("hidden" in result.to_html() for result in results)
        return [(result.to_markdown(), result.to_csv()) for result in results]

    assert page("cat") == page("dog")


def test_a_plan_for_two_classes_is_the_usual_one_and_five_share_the_flips():
    usual = stillfair.plan(threads=1).rows
    assert stillfair.plan(classes="a,b", threads=1).rows == usual
    assert usual / 2.5 < stillfair.plan(classes="a,b,c,d,e", threads=1).rows < usual


def test_clusters_are_bounded_as_for_one_class():
    rows = pd.concat([pets(900)] * 3).reset_index(names="person").sort_values("old")
    given = CHECK | {"cluster": "person", "max_cluster": 3, "metric": "true_positive_rate"}
    batches = pa.Table.from_pandas(rows, preserve_index=False).to_reader(200)
    metric = stillfair.check(batches, **given, classes="all").updates[0].metrics[given["metric"]]
    for label in LABELS:
        one = stillfair.check(rows, **given, positive=label, truth_positive=label).updates[0]
        assert metric.classes[label].change.high == pytest.approx(one.change.high)
