"""Rows that depend on each other within clusters."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import stillfair
from shared_data import shared_file

GIVEN = {"group": "group", "decision": "old", "cluster": "person"}
CHECK = GIVEN | {"update": "new", "max_cluster": 8}


def people(count: int, seed: int = 0, *, spanning: bool = False, first: int = 0) -> pd.DataFrame:
    """Each has up to 8 rows, whose decisions and flips go together."""
    draw = np.random.default_rng(seed)
    person = np.repeat(np.arange(count), draw.integers(1, 9, count))
    rows = len(person)
    group = draw.integers(0, 2, rows) if spanning else draw.integers(0, 2, count)[person]
    score = draw.normal(size=count)[person] + 0.4 * draw.normal(size=rows)
    retrained = score + 0.1 * draw.normal(size=count)[person]
    return pd.DataFrame(
        {
            "person": person + first,
            "group": np.array(["a", "b"])[group],
            "score": score,
            "retrained": retrained,
            "old": (score > 0.3).astype(int),
            "new": (retrained > 0.3).astype(int),
            "truth": (score + draw.normal(size=rows) > 0).astype(int),
            "weight": draw.uniform(0.5, 2, rows),
        }
    )


def robust_error(rows: pd.DataFrame, value: pd.Series, weight: pd.Series | float = 1) -> float:
    """The cluster-robust standard error of b's mean minus a's."""
    weight = pd.Series(weight, index=rows.index)
    total = weight.groupby(rows.group).transform("sum")
    mean = (weight * value).groupby(rows.group).transform("sum") / total
    share = weight * (value - mean) / total * np.where(rows.group == "b", 1, -1)
    return float(np.sqrt((share.groupby(rows.person).sum() ** 2).sum()))


def width(interval) -> float:
    return interval.high - interval.low


def test_clusters_of_one_row_give_clopper_pearson():
    rows = people(60).drop_duplicates("person")
    for metric in stillfair.audit(rows, truth="truth", **GIVEN).metrics.values():
        for group in metric.groups:
            exact = stats.binomtest(group.positives, group.rows).proportion_ci()
            assert (group.low, group.high) == pytest.approx((exact.low, exact.high))


@pytest.mark.parametrize("bound", ["melded", "betting"])
def test_copies_of_a_row_add_nothing(bound):
    once = people(300).drop_duplicates("person")
    found = [
        stillfair.check(rows, **CHECK | more, bound=bound)
        for rows, more in (
            (once, {"max_cluster": 1}),
            (pd.concat([once] * 8), {}),
            (once.assign(n=8), {"count": "n"}),
        )
    ]
    assert [(each.clusters, each.effective_rows) for each in found] == [(300, 300)] * 3
    highs = [each.updates[0].change.high for each in found]
    assert highs == pytest.approx([highs[0]] * 3, rel=0.1 if bound == "betting" else 1e-6)


@pytest.mark.parametrize("spanning", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_many_clusters_give_the_cluster_robust_interval(spanning, weighted):
    rows = people(20_000, spanning=spanning)
    options = {"weight": "weight", "max_weight": 2} if weighted else {}
    audit = stillfair.audit(rows, truth="truth", reference="a", **GIVEN, **options)
    check = stillfair.check(rows, reference="a", **CHECK, **options)
    shift = check.updates[0].metrics["selection_rate"].groups[1].reference_shift
    for interval, own, value in (
        (audit.metrics["selection_rate"], rows, rows.old),
        (audit.metrics["true_positive_rate"], rows[rows.truth == 1], rows.old),
        (audit.metrics["precision"], rows[rows.old == 1], rows.truth),
        (None, rows, rows.new - rows.old),
    ):
        found = interval.groups[1].reference_difference if interval else shift
        error = robust_error(own, value[own.index], own.weight if weighted else 1)
        assert 1 < width(found) / (2 * 1.96 * error) < (1.2 if weighted else 1.1)


def test_effective_rows_are_the_rows_over_the_design_effect():
    rows = people(500)
    variance = ((rows.old - rows.old.mean()).groupby(rows.person).sum() ** 2).sum() / len(rows) ** 2
    audit = stillfair.audit(rows, **GIVEN)
    assert audit.effective_rows == round(rows.old.var(ddof=0) / variance)
    assert f"{len(rows):,} rows in 500 clusters" in str(audit)
    assert f"about {audit.effective_rows:,} independent rows" in str(audit)


def test_order_spelling_batches_and_threads_change_nothing(tmp_path):
    rows = people(40_000, spanning=True)
    rows.loc[::7, "group"] = rows.group + " "
    options = CHECK | {"weight": "weight", "max_weight": 2, "update": ["new", "old"]}
    expected = stillfair.check(rows, threads=1, **options).to_dict()["updates"]
    other = rows.sample(frac=1, random_state=0).astype({"person": str})
    other.iloc[::2, 0] += ".0 "
    for part in range(3):
        other[part::3].to_parquet(tmp_path / f"{part}.parquet")
    assert stillfair.check(tmp_path, threads=2, **options).to_dict()["updates"] == expected


@pytest.mark.parametrize("bound", ["melded", "betting"])
def test_a_bound_holds_whatever_the_missing_truths_are(bound):
    rows = people(400)
    options = CHECK | {"truth": "truth", "metric": "equalized_odds", "bound": bound}
    hidden = rows.index % 9 == 0
    found = stillfair.check(rows.assign(truth=rows.truth.mask(hidden)), **options).updates[0].change
    for filling in (0, 1, rows.new, 1 - rows.new, (rows.group == "a") == (rows.new > rows.old)):
        filled = rows.assign(truth=rows.truth.mask(hidden, filling * 1))
        assert stillfair.check(filled, **options).updates[0].change.high <= found.high


def test_a_large_cluster_that_the_sample_may_have_missed_blocks_a_pass():
    rows = people(2000)
    same = CHECK | {"update": "old"}
    assert stillfair.check(rows, **same).verdict == "pass"
    assert stillfair.check(rows, **same | {"max_cluster": 200}).verdict == "undecided"


def test_a_group_of_one_person_cannot_pass_on_its_many_rows():
    rows = people(4000)
    rows = pd.concat([rows, rows[:1].assign(person=-1, group="c").loc[[0] * 400]])
    options = {"group": "group", "decision": "old", "update": "old", "epsilon": 0.3}
    assert stillfair.check(rows, **options).verdict == "pass"
    for small_groups in ("strict", "margin"):
        found = stillfair.check(
            rows, cluster="person", max_cluster=400, small_groups=small_groups, **options
        )
        assert found.verdict == "undecided"


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"person": lambda rows: rows.person.mask(rows.index == 4)}, {}, "no cluster in row"),
        ({"person": "NA"}, {}, "no cluster in row"),
        ({}, {"missing": 3}, "no cluster in row"),
        ({"person": 1}, {"max_cluster": 999}, "in one cluster"),
        ({}, {"max_cluster": 7}, "--max-cluster is 7, but the cluster '0?\\d+' has more rows"),
        ({"n": 2}, {"count": "n"}, "has more rows"),
        ({}, {"max_cluster": None}, "needs --max-cluster.* has 8"),
        ({}, {"cluster": None}, "needs --cluster"),
        ({}, {"cluster": None, "max_cluster": None, "id": "person"}, "as --cluster"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    with pytest.raises(stillfair.InputError, match=message):
        stillfair.check(people(50).assign(**change), **CHECK | options)


def test_a_record_fixes_the_clusters_and_a_policy_follows_them(tmp_path):
    rows, record = people(3000, spanning=True), tmp_path / "audit.json"
    policy = {"cluster": "person", "test": [{"group": "truth"}, {"group": "group"}]}
    audit = stillfair.audit(rows, decision="old", policy=policy, save=record)
    assert audit.tests[1].metrics == stillfair.audit(rows, **GIVEN).metrics
    assert stillfair.verify(record, data=rows.sample(frac=1, random_state=0)).verified
    assert not stillfair.verify(record, data=rows.assign(person=rows.person + 1)).verified
    options = {"decision": "old", "update": "new", "against": record, "max_cluster": 8}
    assert stillfair.check(rows, **options).tests[1].clusters == 3000
    with pytest.raises(stillfair.InputError, match="contradicts"):
        stillfair.check(rows, cluster="score", **options)


def test_betting_takes_weights():
    rows = people(1000)
    options = {"group": "group", "decision": "old", "update": "new", "bound": "betting"}

    def high(weight, limit):
        found = stillfair.check(rows.assign(w=weight), weight="w", max_weight=limit, **options)
        return found.updates[0].change.high

    plain = stillfair.check(rows, **options).updates[0].change.high
    assert high(4.0, 4) == pytest.approx(plain)
    assert plain < high(4.0, 40) < high(4.0, 400)


def test_new_rows_about_the_same_clusters_are_not_fresh(tmp_path):
    record = tmp_path / "audit.json"
    stillfair.audit(people(3000), max_cluster=8, save=record, **GIVEN)
    options = {"decision": "old", "update": "new", "against": record, "fresh": True}
    for first in (0, 2000):
        with pytest.raises(stillfair.InputError, match="share clusters with those in the audit"):
            stillfair.check(people(3000, seed=1, first=first), **options)
    found = stillfair.check(people(3000, seed=1, first=3000), **options)
    assert not found.to_dict()["against"]["drifted"]
    with pytest.raises(stillfair.InputError, match="share clusters with those in check 1"):
        stillfair.check(people(3000, seed=2, first=3000), **options)


def test_chance_among_few_clusters_is_not_taken_for_another_model(tmp_path):
    samples = [people(40, seed, first=40 * seed).assign(n=200) for seed in range(6)]
    drifted = {}
    for name, more in (("rows", {"cluster": None}), ("clusters", {"max_cluster": 1600})):
        record = tmp_path / f"{name}.json"
        stillfair.audit(samples[0], count="n", save=record, **GIVEN | more)
        checks = [stillfair.check(s, decision="old", update="new", against=record) for s in samples]
        drifted[name] = any(check.to_dict()["against"]["drifted"] for check in checks)
    assert drifted == {"rows": True, "clusters": False}


def test_a_monitor_learns_nothing_from_copies_of_a_row(tmp_path):
    once = people(2000).drop_duplicates("person")
    options = {"group": "group", "decision": "old", "update": "new"}
    plain = stillfair.monitor(once, state=tmp_path / "rows.json", **options)
    state = tmp_path / "clusters.json"
    copied = stillfair.monitor(pd.concat([once] * 8), state=state, cluster="person", **options)
    assert copied.change.high == pytest.approx(plain.change.high)
    later = stillfair.monitor(people(2000, seed=1, first=2000), state=state)
    assert "2,000 clusters of up to 8 rows" in later.notes[0]


def test_a_monitor_notes_clusters_that_an_earlier_batch_had(tmp_path):
    def notes(seed, first):
        found = stillfair.monitor(people(300, seed, first=first), state=tmp_path / "s", **CHECK)
        return " ".join(found.notes)

    assert not any("shares values" in notes(seed, 300 * seed) for seed in range(14))
    assert "shares values of its clusters with batch 3." in notes(14, 600)
    assert (tmp_path / "s").read_text().count("cluster_sketch") == 12


def test_leading_zeros_make_no_new_cluster(tmp_path):
    rows, record = people(300), tmp_path / "audit.json"
    padded = rows.person.astype(str).str.zfill(6)
    mixed = rows.assign(person=padded.where(rows.index % 2 == 0, rows.person.astype(str)))
    assert stillfair.audit(mixed, **GIVEN).clusters == 300
    stillfair.audit(rows.assign(person=padded), save=record, **GIVEN)
    with pytest.raises(stillfair.InputError, match="share clusters"):
        stillfair.check(people(300, seed=1), against=record, fresh=True, **CHECK)


def test_a_page_hides_a_group_of_one_person_with_many_rows():
    rows = people(300)
    one = rows[:1].assign(person=-1, group="c", truth=1).loc[[0] * 8]
    audit = stillfair.audit(pd.concat([rows, one]), **GIVEN)
    assert "outcomes of c, with under 5 people or clusters" in audit.to_markdown()
    others = rows[:6].assign(person=range(-7, -1), group="c", truth=0)
    options = GIVEN | {"truth": "truth", "metric": "true_positive_rate"}
    audit = stillfair.audit(pd.concat([rows, one, others]), **options)
    assert "rates of c that need truth" in audit.to_markdown()


def test_two_clusters_are_not_said_to_be_worth_all_their_rows():
    audit = stillfair.audit(people(300), **GIVEN | {"cluster": "group"})
    assert "independent rows" not in str(audit)
    assert "Effective rows" not in audit.to_html()


def test_a_plan_suffices_for_clusters_that_change_as_one():
    plan = stillfair.plan(disagreement=0.1, epsilon=0.05, max_cluster=8)
    assert plan.rows == 8 * plan.clusters
    draw, passes = np.random.default_rng(0), 0
    person = np.arange(plan.clusters)
    for _ in range(100):
        old = draw.random(plan.clusters) < 0.5
        new = old ^ (draw.random(plan.clusters) < 0.1)
        rows = {"person": person, "group": person % 2, "old": old, "new": new, "n": person * 0 + 8}
        passes += stillfair.check(rows, count="n", epsilon=0.05, **CHECK).verdict == "pass"
    assert 70 <= passes <= 95


def test_explain_confirms_no_segment_that_only_a_few_people_make():
    """Each person has 50 like rows, and whether the model errs on them is chance."""
    draw = np.random.default_rng(0)
    once = pd.DataFrame({"person": range(150), "age": draw.random(150), "pay": draw.random(150)})
    rows = once.assign(old=1, truth=draw.random(150) < 0.7).loc[once.index.repeat(50)]
    options = {"decision": "old", "truth": "truth", "features": ["age", "pay"]}
    assert any(each.confirmed for each in stillfair.explain(rows, **options).segments)
    found = stillfair.explain(rows, cluster="person", **options)
    assert not any(each.confirmed for each in found.segments)
    real = stillfair.explain(rows.assign(truth=rows.age < 0.6), cluster="person", **options)
    assert real.segments[0].confirmed


def test_hatecheck_has_its_published_accuracies():
    cases = pd.read_csv(shared_file("data/hatecheck/hatecheck.csv")).query("identity_template == 1")
    published = {
        "women": (34.9, 52.3, 80.5, 23.0),
        "trans people": (69.1, 69.4, 80.8, 26.4),
        "gay people": (73.9, 74.3, 80.8, 25.9),
        "black people": (69.8, 72.2, 80.5, 26.6),
        "disabled people": (71.0, 37.1, 79.8, 23.0),
        "Muslims": (72.2, 73.6, 79.6, 27.6),
        "immigrants": (70.5, 58.9, 80.5, 25.9),
    }
    options = {"group": "target_ident", "truth": "label_gold", "metric": "error_rate"}
    options |= {"positive": "hateful", "truth_positive": "hateful", "cluster": "templ_id"}
    for at, model in enumerate(cases.columns[-4:]):
        audit = stillfair.audit(cases, decision=model, **options)
        groups = audit.metrics["error_rate"].groups
        found = {str(group.name): round(100 - 100 * group.estimate, 1) for group in groups}
        # A template has one case for each target.
        exact = stats.binomtest(groups[0].positives, 421).proportion_ci()
        assert (groups[0].low, groups[0].high) == pytest.approx((exact.low, exact.high))
        assert (audit.clusters, found) == (421, {name: row[at] for name, row in published.items()})


@pytest.mark.parametrize("metric", ["f1", "balanced_accuracy"])
def test_other_measures_have_the_spread_of_a_bootstrap_of_clusters(metric):
    rows = people(6000)
    found = stillfair.audit(rows, truth="truth", metric=metric, **GIVEN).metrics[metric].overall
    cells = pd.crosstab(rows.person, [rows.truth, rows.old]).to_numpy()
    tn, fp, fn, tp = (np.random.default_rng(0).poisson(size=(1500, len(cells))) @ cells).T
    drawn = 2 * tp / (2 * tp + fp + fn) if metric == "f1" else (tp / (tp + fn) + tn / (tn + fp)) / 2
    assert found.estimate == pytest.approx(drawn.mean(), abs=1e-3)
    assert width(found) == pytest.approx(2 * 1.96 * drawn.std(), rel=0.1)


def test_text_ids_of_a_large_parquet_file_are_the_same_clusters(tmp_path):
    rows = people(20_000)
    rows.assign(person="Person " + rows.person.astype(str)).to_parquet(tmp_path / "rows.parquet")
    found = stillfair.audit(tmp_path / "rows.parquet", **GIVEN)
    assert (found.clusters, found.metrics) == (20_000, stillfair.audit(rows, **GIVEN).metrics)


@pytest.mark.parametrize("bound", ["melded", "betting"])
@pytest.mark.parametrize(
    ("mean", "rate"), [("mean", "selection_rate"), ("absolute_error", "error_rate")]
)
def test_a_mean_of_zeros_and_ones_is_their_rate(mean, rate, bound):
    rows = people(500, spanning=True)
    rows = rows.assign(
        new=rows.new.mask(rows.index % 50 == 0), old=rows.old.mask(rows.index % 70 == 0)
    )
    options = CHECK | {"weight": "weight", "max_weight": 2, "drop_missing": True, "bound": bound}
    options |= {"truth": "truth", "epsilon": 0.1, "rule": "no-worse"}
    ours, theirs = (
        stillfair.check(rows, metric=name, **options).updates[0] for name in (mean, rate)
    )
    assert ours.change.high == pytest.approx(theirs.change.high, rel=1e-4)


def test_means_have_the_cluster_robust_interval():
    rows = people(20_000, spanning=True)
    options = {"decision": "score", "metric": "mean", "reference": "a", "range": (-1, 1)}
    audit = stillfair.audit(rows, **GIVEN | options)
    old, new = rows.score.clip(-1, 1), rows.retrained.clip(-1, 1)
    found = audit.metrics["mean"].groups[1].reference_difference
    assert 1 < width(found) / (2 * 1.96 * robust_error(rows, old)) < 1.1
    variance = ((old - old.mean()).groupby(rows.person).sum() ** 2).sum() / len(rows) ** 2
    assert audit.effective_rows == pytest.approx(old.var() / variance, rel=0.01)
    check = stillfair.check(rows, **CHECK | options | {"update": "retrained", "epsilon": 0.01})
    shift = check.updates[0].metrics["mean"].groups[1].reference_shift
    assert 1 < width(shift) / (2 * 1.96 * robust_error(rows, new - old)) < 2.5


def test_exposure_is_bounded_list_by_list():
    draw = np.random.default_rng(0)
    rows = pd.DataFrame({"person": np.repeat(range(5000), 4), "group": ["a", "b"] * 10_000})
    merit = pd.Series(draw.normal(size=len(rows)) + 0.3 * (rows.group == "b"))
    rows["old"] = merit.groupby(rows.person).rank()
    audit = stillfair.audit(rows, metric="exposure", reference="a", **GIVEN)
    found = audit.metrics["exposure"].groups[1].reference_difference
    seen = 1 / np.log2(1 + rows.old)
    assert found.estimate == pytest.approx(seen.groupby(rows.group).mean().diff()["b"])
    assert 1 < width(found) / (2 * 1.96 * robust_error(rows, seen)) < 1.15


@pytest.mark.parametrize("command", ["explain", "monitor"])
def test_no_page_tells_the_decision_of_one_person_with_many_rows(command, tmp_path):
    rows, pages = people(300).assign(group="a"), set()
    rows["size"] = rows.person % 7
    for decision in (0, 1):
        one = rows[:1].assign(person=-1, group="c", old=decision, new=decision).loc[[0] * 8]
        given = pd.concat([rows, one])
        if command == "explain":
            result = stillfair.explain(given, **GIVEN, features="size")
        else:
            result = stillfair.monitor(given, **CHECK, state=tmp_path / str(decision), batch_id=1)
        lines = result.to_markdown().splitlines()
        pages.add(tuple(line for line in lines if not line.startswith(("The bounds", "Note"))))
    assert len(pages) == 1
