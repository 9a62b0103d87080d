"""explain finds what was planted or published, and confirms nothing else."""

import itertools
import json
import pickle
import shlex

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest

import stillfair
from command_line import run
from shared_data import shared_file
from stillfair import InputError, _core
from stillfair._call import Call
from stillfair._request import request_of

FEATURES = ["age", "income", "job", "region"]
GAP = {"group": "sex", "decision": "old", "features": FEATURES}
ERRORS = {"decision": "old", "truth": "truth", "features": FEATURES}
ADULT = [
    "age",
    "workclass",
    "fnlwgt",
    "education",
    "education-num",
    "marital-status",
    "occupation",
    "relationship",
    "race",
    "sex",
    "capital-gain",
    "capital-loss",
    "hours-per-week",
    "native-country",
    "income",
]


def people(size, seed=0):
    """The gap and the errors have nothing to do with any feature."""
    rng = np.random.default_rng(seed)
    female = rng.random(size) < 0.4
    old = rng.random(size) < np.where(female, 0.5, 0.6)
    return pd.DataFrame(
        {
            "sex": np.where(female, "F", "M"),
            "age": rng.integers(18, 70, size),
            "income": np.where(rng.random(size) < 0.1, np.nan, rng.lognormal(10, 1, size)),
            "job": rng.choice(["clerk", "cook", "nurse", "pilot", "vet", None], size),
            "region": rng.choice(["north", "south"], size),
            "old": old,
            "truth": old ^ (rng.random(size) < 0.2),
            "chance": rng.random(size),
        }
    )


def harmed(rows, planted):
    return rows.assign(new=rows.old & ~(planted & (rows.sex == "F") & (rows.chance < 0.7)))


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def confirmed(result):
    return [segment.text for segment in result.segments if segment.confirmed]


def strongest(rows, least_share, prefers_large, **options):
    request = request_of(Call(data=rows, **options))
    return _core.strongest_segment(request, least_share, prefers_large)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("age >= 50 and region == 'north'", "age 50 and over, region is north"),
        ("30 <= age < 40", "age 30 to under 40"),
        ("income != income", "income is missing"),
        ("job in ['cook', 'vet']", "job is cook or vet"),
        ("job != job and age < 45", "age under 45, job is missing"),
        (
            "age < 40 and job != 'cook' and region == 'south'",
            "age under 40, job is not cook, region is south",
        ),
    ],
)
def test_a_planted_change_is_found_in_the_users_words(query, text):
    rows = people(40_000).assign(chance=0)
    planted = rows.eval(query).to_numpy()
    result = stillfair.explain(harmed(rows, planted), update="new", **GAP)
    assert confirmed(result) == [text]
    assert (result.members(0, rows) == planted).all()
    assert result.segments[0].estimate == pytest.approx(-0.5, abs=0.06)


def test_two_planted_segments_are_both_found_and_nothing_more():
    rows = people(30_000)
    rows = harmed(rows, (rows.age >= 60) | ((rows.job == "vet") & (rows.region == "north")))
    result = stillfair.explain(rows, update="new", **GAP)
    assert confirmed(result) == ["age 60 and over", "job is vet, region is north"]
    assert result == stillfair.explain(rows, update="new", threads=1, **GAP)


def test_with_no_group_it_finds_where_a_model_is_worse_and_never_where_it_is_better():
    rows = people(10_000)
    worse, better = rows.job == "cook", rows.job == "vet"
    rows["new"] = rows.old.mask(worse & (rows.chance < 0.5), ~rows.truth).mask(better, rows.truth)
    assert confirmed(stillfair.explain(rows, update="new", **ERRORS)) == ["job is cook"]
    for metric in ("error_rate", "true_positive_rate", "precision"):
        result = stillfair.explain(rows, metric=metric, **ERRORS | {"decision": "new"})
        assert confirmed(result)[0] == "job is cook"
    result = stillfair.explain(rows, update="new", metric="precision", **ERRORS)
    assert confirmed(result) == ["job is cook"]


@pytest.mark.parametrize("options", [GAP, ERRORS, GAP | {"update": "truth"}], ids=str)
def test_noise_is_confirmed_in_at_most_delta_of_trials(options):
    results = [stillfair.explain(people(1500, seed), delta=0.2, **options) for seed in range(60)]
    assert sum(bool(result.segments) for result in results) > 50
    assert sum(bool(confirmed(result)) for result in results) <= 0.2 * len(results)


def test_a_segments_interval_is_clopper_pearsons_on_its_confirming_rows():
    rows = people(4000)
    rows["truth"] ^= (rows.age < 30) & (rows.chance < 0.5)
    result = stillfair.explain(rows, **ERRORS)
    first = result.segments[0]
    assert first.rows == pytest.approx(result.members(0, rows).sum() / 2, rel=0.1)
    exact = binomtest(round(first.estimate * first.rows), first.rows)
    level = 1 - 0.05 / len(result.segments)
    assert (first.low, first.high) == pytest.approx(exact.proportion_ci(level))


def test_the_search_agrees_with_enumeration():
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({name: rng.choice(list("xyz"), 40_000) for name in "abcde"})
    rows = rows.assign(old=rng.random(len(rows)) < 0.3, truth=False)
    best = max(
        ((part["mean"] - rows.old.mean()) * part["size"] ** 0.5).max()
        for length in (1, 2, 3)
        for names in itertools.combinations("abcde", length)
        for part in [rows.groupby(list(names)).old.agg(["mean", "size"])]
    )
    found = strongest(rows, 0, True, **ERRORS | {"features": list("abcde")})
    assert found["score"] == pytest.approx(best)


def test_the_published_segment_of_compas():
    rows = pd.read_csv(shared_file("data/subgroups/compas_discretized.csv"))
    options = {"decision": "predicted", "truth": "class", "metric": "false_positive_rate"}
    options["features"] = list(rows.columns[:6])
    # Its measure is the excess alone, in at least a tenth of the rows.
    found = strongest(rows, 0.1, False, **options)
    texts = [condition["text"] for condition in found["conditions"]]
    assert texts == ["age is 25-45", "race is Afr-Am", "#prior is >3"]
    assert found["score"] == pytest.approx(0.210928, abs=1e-6)

    result = stillfair.explain(rows, **options)
    assert result.overall.estimate == pytest.approx(0.088314, abs=1e-6)
    published = (rows.age == "25-45") & (rows.race == "Afr-Am") & (rows["#prior"] == ">3")
    assert all(segment.confirmed for segment in result.segments)
    assert [segment.sharpest for segment in result.segments] == [False, False, True]
    assert (result.members(2, rows) == published).all()
    assert result.segments[2].low < 0.088314 + 0.210928 < result.segments[2].high
    # Large segments come first, so the first lies around the published one.
    assert result.segments[0].text == "#prior is >3"


def real_rows(name):
    """With `sex`, `truth`, some features as numbers, and a segment to plant."""
    if name == "acs":
        rows = pd.read_parquet(shared_file("data/acs/ACSIncome.test.parquet"))[:30_000]
        rows = rows.assign(sex=np.where(rows.SEX == 2, "F", "M"), truth=rows.PINCP)
        return rows, ["AGEP", "SCHL", "WKHP", "MAR", "COW"], (rows.AGEP >= 50) & (rows.MAR == 1)
    rows = pd.read_csv(shared_file("data/adult/adult.data"), names=ADULT, skipinitialspace=True)
    rows = rows.assign(sex=rows.sex.str[0], truth=rows.income == ">50K")
    planted = (rows.age < 40) & rows.occupation.isin(["Sales", "Adm-clerical"])
    return rows, ["age", "education-num", "hours-per-week", "capital-gain"], planted


@pytest.mark.parametrize("name", ["acs", "adult"])
def test_planted_segments_and_drivers_in_real_rows(name):
    rows, features, planted = real_rows(name)
    rng = np.random.default_rng(0)
    rows = rows.assign(old=rows[features[1]] >= rows[features[1]].median())
    rows = harmed(rows.assign(chance=rng.random(len(rows))), planted)
    rows["new"] ^= rng.random(len(rows)) < 0.02
    words = features + ["occupation", "workclass", "race"] * (name == "adult")
    result = stillfair.explain(rows, update="new", **GAP | {"features": words})
    assert result.segments[0].confirmed
    # The harm can fall only on those whom the old model chose.
    assert overlap(result.members(0, rows), planted & rows.old) > 0.9

    rows["club"] = (rows.sex == "F") ^ (rng.random(len(rows)) < 0.03)
    taught, rows = rows[:8000], rows[8000:]
    old, new = (
        lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(
            taught[read], taught.truth
        )
        for read in (features, [*features, "club"])
    )
    result = stillfair.explain(rows, group="sex", decision=old, update=new)
    assert result.new_features == ["club"] == [proxy.feature for proxy in result.proxies]
    assert result.proxies[0].accuracy == pytest.approx(0.97, abs=0.01)
    assert result.drivers[0].feature == "club"
    assert result.drivers[0].effect == pytest.approx(abs(result.overall.estimate), rel=0.25)


@pytest.fixture(scope="module")
def models():
    """Rows sorted by group, and two models of which the second also reads `club`."""
    rows = people(6000).sort_values("sex", ignore_index=True)
    rows["club"] = (rows.sex == "F").astype(int)
    taught = people(3000, 1).assign(club=lambda some: (some.sex == "F").astype(int))
    old, new = (
        lightgbm.train(
            {"objective": "binary", "verbose": -1, "num_threads": 1},
            lightgbm.Dataset(taught[read], labels),
            20,
        )
        for read, labels in [
            (["age", "chance"], taught.age >= 40),
            (["age", "chance", "club"], taught.age >= 40 + 13 * taught.club),
        ]
    )
    return rows, old, new


@pytest.mark.parametrize("form", ["pandas", "polars", "dict", "csv"])
def test_a_feature_is_shuffled_across_all_batches(models, form, tmp_path, monkeypatch):
    rows, old, new = models
    monkeypatch.setattr("stillfair._tables.table.BATCH_ROWS", 512)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    forms = {"pandas": rows, "polars": pl.from_pandas(rows), "csv": tmp_path / "rows.csv"}
    before = rows.copy()
    result = stillfair.explain(forms.get(form, dict(rows)), group="sex", decision=old, update=new)
    assert rows.equals(before)
    assert result.unshuffled == pytest.approx(result.overall.estimate)
    effects = {driver.feature: driver.effect for driver in result.drivers}
    assert effects == pytest.approx({"club": 0.25, "age": 0, "chance": 0}, abs=0.04)
    assert confirmed(result) == ["age 40 to under 53"]
    assert "Only the update reads club." in result.text()


def test_a_failed_check_names_new_features_and_a_command_that_runs(models, tmp_path, monkeypatch):
    rows, old, new = models
    monkeypatch.chdir(tmp_path)
    old.save_model("old.txt")
    new.save_model("new.txt")
    words = ["--group", "sex", "--decision", "old.txt", "--update", "old", "--update", "new.txt"]
    rows.assign(old=old.predict(rows[["age", "chance"]]) > 0.5).to_csv("my rows.csv", index=False)
    assert run("check", "my rows.csv", *words, "--json").json["updates"][1]["new_features"] == [
        "club"
    ]
    printed = run("check", "my rows.csv", *words).out
    assert "new.txt reads club, which old.txt does not." in printed
    [repair] = [line for line in printed.splitlines() if "stillfair repair" in line]
    assert run(*shlex.split(repair.replace("COL", "truth"))[1:]).status in (0, 3)
    [command] = [line for line in printed.splitlines() if "stillfair explain" in line]
    assert run(*shlex.split(command)[1:], "--json").json["drivers"][0]["feature"] == "club"


def test_the_commands_after_a_fail_against_a_record_run_in_turn(models, tmp_path, monkeypatch):
    rows, old, new = models
    monkeypatch.chdir(tmp_path)
    old.save_model("old.txt")
    new.save_model("new.txt")
    for at, name in enumerate(["kept", "OTHER_ROWS", "YET_OTHER_ROWS"]):
        rows[at::3].to_csv(name, index=False)
    run("audit", "kept", "--group", "sex", "--decision", "old.txt", "--save", "audit.json")
    printed = run("check", "kept", "--against", "audit.json", "--update", "new.txt").out
    explain, repair = [line.split()[1:] for line in printed.splitlines() if "stillfair " in line]
    assert run(*explain).status == 0
    assert run(*("truth" if word == "COL" else word for word in repair)).status in (0, 3)
    assert repair[-1] == "mended.txt"


def test_drivers_keep_the_cutoffs_of_top(models):
    rows, old, new = models
    result = stillfair.explain(rows, group="sex", decision=old, update=new, top=0.4)
    assert result.unshuffled == pytest.approx(result.overall.estimate)
    assert result.drivers[0].feature == "club"


def test_drivers_say_what_they_are_of_where_decisions_are_columns(models):
    rows, _, new = models
    assert stillfair.explain(rows, **GAP).drivers_of is None
    result = stillfair.explain(rows, group="sex", decision="old", update=new)
    assert (result.drivers_of, result.new_features) == ("update", [])
    assert "update's own gap" in result.text()


def test_weights_counts_and_unknown_truth_reach_the_figures():
    rows = people(6000)
    rows["truth"] ^= (rows.age < 30) & (rows.chance < 0.5)
    wrong = rows.old != rows.truth
    plain = stillfair.explain(rows, **ERRORS).segments[0]
    weighted = stillfair.explain(rows.assign(w=1 + 2 * wrong), weight="w", **ERRORS).segments[0]
    assert weighted.estimate == pytest.approx(3 * plain.estimate / (1 + 2 * plain.estimate))
    assert stillfair.explain(rows.assign(n=2), count="n", **ERRORS).confirming_rows == 6000
    # The others' unknown truths could all be errors.
    rows["truth"] = rows.truth.astype(float).mask((rows.age >= 30) & (rows.chance < 0.6))
    assert confirmed(stillfair.explain(rows, **ERRORS)) == []


def test_outputs_keep_text_as_text_and_hide_figures_of_few_people(tmp_path):
    rows = people(6000).replace({"job": {"vet": "<b>vet"}})
    harmed(rows, rows.job == "<b>vet").to_csv(data := tmp_path / "rows.csv", index=False)
    words = ["explain", data, "--group", "sex", "--decision", "old", "--update", "new"]
    words += ["--features", "age,job", "--report", tmp_path / "a.html", "--csv", tmp_path / "a.csv"]
    done = run(*words, "--json", "--epsilon", "0.1")
    assert done.status == 0
    assert "no use for --epsilon" in done.err
    figure = f"{done.json['segments'][0]['estimate']:.3f}"
    page = (tmp_path / "a.html").read_text()
    assert figure in page
    assert "job is &lt;b&gt;vet" in page
    assert figure in run(*words, "--min-cell", "400").out
    assert figure not in (tmp_path / "a.html").read_text()
    assert pd.read_csv(tmp_path / "a.csv").estimate[0] == "hidden"

    result = stillfair.explain(data, update="new", **GAP)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.members(0, data) == (rows.job == "<b>vet")).all()


def test_a_page_is_the_same_whatever_a_tiny_group_was_given():
    rows = people(3000).assign(old=lambda some: some.chance < 0.97)
    pages = set()
    for decision in (False, True):
        rows.loc[:3, ["sex", "old"]] = ["X", decision]
        pages.add(stillfair.explain(rows, **GAP).to_markdown())
    assert len(pages) == 1


def test_a_page_is_the_same_whatever_a_hidden_group_that_is_searched_was_given():
    rows = people(3000)
    rows.loc[:199, "sex"] = "X"
    pages = set()
    for given in (rows.age >= 50, rows.chance < 0.6, rows.age < 0):
        rows.loc[:199, "old"] = given[:200]
        result = stillfair.explain(rows, min_cell=300, **GAP)
        pages.add(result.to_markdown() + result.to_csv())
    assert len(pages) == 1
    assert "X minus M" in result.text(width=999)
    assert "X minus M" not in result.to_html()
    assert "segments and drivers are hidden" in result.to_html()
    assert "F minus M" in stillfair.explain(rows, min_cell=300, min_share=0.1, **GAP).to_html()


def test_the_sharpest_segment_is_not_listed_twice():
    place = np.arange(101_000) % 101
    rows = pd.DataFrame({"large": place < 30, "sharp": place >= 90, "old": True})
    chance = np.random.default_rng(0).random(len(rows))
    rows["truth"] = chance >= 0.05 + 0.54 * rows.large + 0.714 * rows.sharp
    result = stillfair.explain(rows, **ERRORS | {"features": ["large", "sharp"]})
    assert confirmed(result) == ["large is 1", "sharp is 1"]


def test_the_page_has_the_policys_text_and_the_caveat_of_weights():
    rows, policy = people(500).assign(w=2), {"about": {"owner": "Credit risk"}}
    result = stillfair.explain(rows, weight="w", policy=policy, **GAP)
    assert "at most 5%, approximately" in result.text(width=999)
    assert "Credit risk" in result.to_html()


def test_groups_too_small_to_search_are_named():
    rows = people(3000)
    rows.loc[:29, "sex"] = "X"
    result = stillfair.explain(rows, **GAP)
    assert "Too few rows to search: selection rate of X minus M." in result.text()
    assert "No segment" in stillfair.explain(rows[25:45], **GAP).to_html()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": None}, "Give --features"),
        ({"group": None}, "or --truth"),
        ({"update": ["truth", "old"]}, "one --update at a time"),
        ({"force": True}, "Give --against too"),
        ({"metric": "stability"}, "Explain error_rate instead"),
        ({"group": None, "truth": "truth", "within": "region"}, "Give --group too"),
    ],
)
def test_what_it_cannot_do_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        stillfair.explain(people(200), **GAP | options)


def test_searched_rows_enter_the_ledger_and_judge_no_later_update(tmp_path):
    own, other = (harmed(rows, rows.age >= 50) for rows in (people(3000), people(3000, 1)))
    stillfair.audit(own, group="sex", decision="old", save=(record := tmp_path / "audit.json"))
    options = {"against": record, "update": "new"}
    with pytest.raises(InputError, match="record's own rows"):
        stillfair.explain(own, features=FEATURES, **options)
    assert confirmed(stillfair.explain(other, features=FEATURES, **options))
    with pytest.raises(InputError, match="searched by explain"):
        stillfair.check(other, fresh=True, **options)
    assert stillfair.check(own, **options).verdict == "fail"
    stillfair.explain(own, features=FEATURES, force=True, **options)
    with pytest.raises(InputError, match="searched by explain"):
        stillfair.check(own, against=record, update="truth")
    entries = json.loads((tmp_path / "audit.ledger.json").read_text())["entries"]
    assert [entry["use"] for entry in entries] == ["searched", "kept", "searched"]


def test_each_test_of_a_policy_takes_the_top_share(tmp_path):
    people(2000).to_csv(data := tmp_path / "rows.csv", index=False)
    policy = {"top": 0.3, "test": [{"group": "sex"}, {"group": "region"}]}
    result = stillfair.explain(data, decision="chance", features=["age"], policy=policy)
    assert result.rows == 2000


def test_a_policys_tests_are_all_explained_from_one_reading():
    rows = people(30_000).assign(chance=0)
    rows = harmed(rows, rows.age >= 50)
    rows["new"] &= ~((rows.region == "north") & (rows.job == "vet") & (rows.age < 50))
    policy = {"test": [{"group": "sex"}, {"group": "region"}]}
    once = pl.from_pandas(rows).to_arrow().to_reader()
    result = stillfair.explain(
        once, decision="old", update="new", features=["age", "job"], policy=policy
    )
    found = {each.group_columns: each.text for each in result.segments if each.confirmed}
    assert found == {("sex",): "age 50 and over", ("region",): "age under 50, job is vet"}
