"""Groups that are known only as probabilities, with and without a sample of known ones."""

import json

import numpy as np
import pandas as pd
import pytest

import stillfair
from shared_data import shared_file

ALONE = {"decision": "old", "group_probability": {"A": "a", "B": "b"}}
SAMPLED = ALONE | {"group": "known", "missing_group": "random"}


def people(size=6000, seed=0, known=0.15):
    """A is selected at 0.3 and B at 0.5. The probabilities are good, and calibrated."""
    random = np.random.default_rng(seed)
    a = random.beta(0.15, 0.3, size)
    race = np.where(random.random(size) < a, "A", "B")
    old = random.random(size) < np.where(race == "A", 0.3, 0.5)
    rows = pd.DataFrame({"race": race, "a": a, "b": 1 - a, "old": old})
    rows["new"] = old ^ (random.random(size) < 0.01)
    rows["y"] = old ^ (random.random(size) < 0.2)
    return rows.assign(known=rows.race.where(random.random(size) < known), job=rows.index % 2)


def gap(rows, **given):
    return stillfair.audit(rows, **given).metrics["selection_rate"].gap


def test_with_every_group_known_it_is_the_usual_check():
    rows = people(known=1)
    given = {"update": ["new", "y"], "truth": "y", "within": "job", "rule": "no-worse"}
    given["metric"] = ["equalized_odds", "precision"]
    plain = stillfair.check(rows, group="known", decision="old", **given)
    for ours, theirs in zip(
        stillfair.check(rows, **SAMPLED, **given).updates, plain.updates, strict=True
    ):
        assert ours.change.to_dict() == pytest.approx(theirs.change.to_dict())
        for name, metric in ours.metrics.items():
            counts = [(g.rows, g.turned_on, g.turned_off) for g in metric.groups]
            assert counts == [
                (g.rows, g.turned_on, g.turned_off) for g in theirs.metrics[name].groups
            ]


def test_good_probabilities_narrow_the_interval_of_the_sample_alone():
    rows = people()
    ours, alone = gap(rows, **SAMPLED), gap(rows.dropna(), group="known", decision="old")
    assert ours.low < 0.2 < ours.high
    assert ours.high - ours.low < 0.85 * (alone.high - alone.low)


@pytest.mark.parametrize("known", [0.02, 0.15])
def test_coverage_holds_on_probabilities_that_hide_the_gap(known):
    misses = 0
    for seed in range(100):
        rows = people(2000, seed, known)
        rows["a"] = np.where(rows.old, rows.a**0.3, rows.a**3)
        found = gap(rows.assign(b=1 - rows.a), **SAMPLED)
        misses += not found.low <= 0.2 <= found.high
    assert misses <= 8


def test_harm_to_those_whom_the_probabilities_miss_does_not_pass():
    rows = people(30_000)
    rows["new"] = rows.old & ~((rows.race == "A") & (rows.a < 0.5))
    assert stillfair.check(rows, update="new", **ALONE).verdict == "undecided"
    assert stillfair.check(rows, update="new", **SAMPLED).verdict == "fail"
    unseen = rows.assign(known=rows.known.where(rows.old == rows.new))
    found = stillfair.check(unseen, update="new", **SAMPLED)
    assert found.verdict == "undecided"
    assert "No known group speaks for" in found.text()
    assert found.group_probability.open_rows == (rows.old != rows.new).sum()


def test_label_chooses_flips_first_and_so_many_groups_settle_it():
    rows = people(30_000).drop(columns="known")
    found = stillfair.check(rows, update="new", **ALONE)
    needed = found.updates[0].labels_needed
    assert found.verdict == "undecided"
    assert needed < 1000
    chosen = stillfair.label(rows, update="new", labels=needed, **ALONE).rows
    assert (rows.old != rows.new).iloc[chosen].mean() > 0.25
    known = rows.assign(known=rows.race.iloc[chosen])
    assert stillfair.check(known, update="new", **SAMPLED).verdict == "pass"


def test_with_none_known_it_gives_both_estimates_and_never_a_pass():
    rows = people()
    audit = stillfair.audit(rows, min_ratio=0.01, **ALONE)
    assert audit.verdict == "undecided"
    assert audit.metrics["selection_rate"].gap == stillfair.Interval(None, 0, 1)
    groups, chances = audit.group_probability.estimates[0].groups, rows[["a", "b"]]
    weighted = chances.T @ rows.old / chances.sum()
    assert [g.weighted.rate for g in groups] == pytest.approx(list(weighted), abs=1e-6)
    fitted = np.linalg.lstsq(chances, rows.old)[0]
    assert [g.regression.rate for g in groups] == pytest.approx(list(fitted), abs=1e-6)
    collect = audit.group_probability.collect
    assert f"about {collect.people:,} people" in audit.to_html()
    chosen = stillfair.label(rows, labels=collect.people, **ALONE).rows
    found = gap(rows.assign(known=rows.race.iloc[chosen]), **SAMPLED)
    assert 0.05 < found.high - found.low < 0.105
    for rule in ("same-gaps", "same-value", "no-worse", "no-wider"):
        same = stillfair.check(rows, update="old", rule=rule, epsilon=0.9, **ALONE)
        assert same.verdict == "undecided"
        assert "nothing can pass" in same.to_html()


def test_surnames_shrink_the_gap_of_compas_and_a_sample_restores_it():
    rows = pd.read_csv(shared_file("data/proxies/compas_surname_proxy.csv"))
    names = ["Caucasian", "African-American", "Hispanic", "Asian", "Native American", "Other"]
    given = {"decision": "decile_score", "threshold": 5, "reference": "Caucasian"}
    given["group_probability"] = dict(zip(names, rows.filter(like="pr_"), strict=True))
    black = stillfair.audit(rows, **given).group_probability.estimates[0].groups[0]
    assert black.weighted.difference == pytest.approx(0.065, abs=0.002)
    rows["race"] = rows.race.sample(frac=0.15, random_state=0)
    audit = stillfair.audit(rows, group="race", missing_group="random", **given)
    found = audit.metrics["selection_rate"].groups[0].reference_difference
    assert 0.1 < found.low < 0.2402 < found.high


@pytest.mark.parametrize("first", [SAMPLED, {"group": "job"}, {"group": "job", "within": "told"}])
def test_more_known_groups_of_a_later_test_do_not_make_rows_fresh(first, tmp_path):
    rows, record = people(), tmp_path / "audit.json"
    rows["told"] = rows.race.where(rows.index % 5 == 0)
    tests = [dict(first), SAMPLED | {"group": "told"}]
    for test in tests:
        test.pop("decision", None)
    stillfair.audit(rows, decision="old", policy={"test": tests}, save=record)
    more = rows.assign(known=rows.race, told=rows.race)
    assert stillfair.verify(record, rows[::-1]).verified
    assert not stillfair.verify(record, rows.assign(told=rows.race)).rows_confirmed
    with pytest.raises(stillfair.InputError, match="--fresh is refused"):
        stillfair.check(more, update="new", against=record, fresh=True)


def test_a_record_fixes_the_probabilities_and_more_known_groups_are_a_new_check(tmp_path):
    rows, record = people(20_000), tmp_path / "audit.json"
    tests = [{key: SAMPLED[key] for key in SAMPLED.keys() - {"decision"}}, {"group": "job"}]
    stillfair.audit(rows, decision="old", policy={"test": tests}, save=record)
    assert stillfair.verify(record, rows[::-1]).verified
    for changed in (rows.assign(a=rows.b, b=rows.a), rows.assign(known=rows.race)):
        assert not stillfair.verify(record, changed).rows_confirmed

    given = {"update": "new", "against": record}
    stillfair.check(rows, **given)
    more = rows.assign(known=rows.known.fillna(rows.race[::3]))
    with pytest.raises(stillfair.InputError, match="--fresh is refused"):
        stillfair.check(more, fresh=True, **given)
    assert stillfair.check(more, **given).verdict == "pass"
    ledger = json.loads((tmp_path / "audit.ledger.json").read_text())
    assert [entry["use"] for entry in ledger["entries"]] == ["kept", "kept"]
    with pytest.raises(stillfair.InputError, match="--group-probability contradicts"):
        stillfair.check(rows, group_probability={"A": "b", "B": "a"}, **given)


def test_a_count_stands_for_its_rows():
    rows = people(500).assign(n=3)
    assert gap(rows, count="n", **SAMPLED) == gap(pd.concat([rows] * 3), **SAMPLED)


def test_a_page_hides_a_group_with_few_known_people():
    rows = people()
    rows.loc[rows.index[rows.known == "A"][3:], "known"] = None
    page = stillfair.audit(rows, **SAMPLED).to_markdown()
    assert "the decisions and outcomes of A" in page
    assert "Only the people whose group is known count" in page


def test_a_page_hides_a_rate_that_rests_on_one_known_person():
    rows = people().assign(a=0.5, b=0.5)
    rows.loc[rows.index[(rows.known == "A") & rows.y][1:], "known"] = None
    audit = stillfair.audit(rows, truth="y", metric="true_positive_rate", **SAMPLED)
    assert "the rates of A that need truth" in audit.to_markdown()


def test_min_share_leaves_out_only_a_group_that_is_surely_small():
    random, size = np.random.default_rng(0), 20_000
    race = random.choice(list("ABC"), size, p=[0.08, 0.46, 0.46])
    rows = pd.DataFrame({"race": race, "old": random.random(size) < 0.5, "a": 0.08, "b": 0.46})
    rows["new"] = rows.old & ~((race == "A") & (random.random(size) < 0.3))
    given = {"decision": "old", "update": "new", "min_share": 0.05}
    given["group_probability"] = {"A": "a", "B": "b", "C": "b"}
    sampled = given | {"group": "known", "missing_group": "random"}
    for seed in range(30):
        chosen = stillfair.label(rows, labels=150, seed=seed, **given).rows
        found = stillfair.check(rows.assign(known=rows.race.iloc[chosen]), **sampled)
        assert found.verdict != "pass"
        assert not found.coverage.left_out
    found = stillfair.check(rows.assign(known=rows.race[::5]), **sampled | {"min_share": 0.12})
    assert [group.values for group in found.coverage.left_out] == [("A",)]


def test_a_record_of_few_known_groups_does_not_take_its_own_model_for_another(tmp_path):
    rows, record = people(30_000, seed=1, known=0.005), tmp_path / "audit.json"
    stillfair.audit(rows, truth="y", metric="equalized_odds", save=record, **SAMPLED)
    rows["known"] = rows.race
    swapped = rows.assign(old=rows.old & (rows.race == "B"))
    for own, is_withheld in ((rows, False), (swapped, True)):
        found = stillfair.check(own, update="new", against=record)
        assert found.to_dict()["against"]["withheld"] == is_withheld


@pytest.mark.parametrize(
    ("columns", "changed", "message"),
    [
        ({"b": 0.0}, {}, "add up to .* in row 1"),
        ({"a": 35, "b": 65}, {}, "write 35% as 0.35"),
        ({"a": "35%"}, {}, "35%"),
        ({"a": -0.1, "b": 1.1}, {}, "'a' has -0.1 in row 1"),
        ({"b": np.nan}, {}, "'b' has no probability in row 1"),
        ({"known": "C"}, {}, "known group 'C' .* has no --group-probability"),
        ({}, {"missing_group": None}, "must be a random sample"),
        ({}, {"group": None}, "--missing-group needs --group"),
        ({}, {"group_probability": None}, "--missing-group needs --group-probability"),
        ({}, {"group_probability": {"A": "a"}}, "from 2 to 30"),
        ({}, {"group_probability": ["A=a", "a=b"]}, "twice"),
        ({}, {"group": ["known", "job"]}, "--within"),
        ({}, {"weight": "a"}, "--weight does not go"),
        ({}, {"top": 0.3, "decision": "a"}, "--top does not go"),
        ({}, {"bound": "betting"}, "betting does not go"),
        ({}, {"small_groups": "margin"}, "margin does not go"),
        ({}, {"truth": "y", "missing_truth": "random"}, "random does not go"),
    ],
)
def test_refusals(columns, changed, message):
    with pytest.raises(stillfair.InputError, match=message):
        stillfair.audit(people(200).assign(**columns), **SAMPLED | changed)
