from pathlib import Path

import numpy as np
import pandas
import pyarrow as pa
import pytest

import stillfair
from stillfair import InputError
from stillfair._report.claims import small_groups

POLICY = {"epsilon": 0.05, "test": [{"group": "sex"}, {"group": "race"}]}
LISTED = ["same", "by_sex", "by_race"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    sex, race = random.integers(2, size=(2, 8000))
    x = random.normal(size=8000) + 0.3 * race
    old, hit = x > 0, random.random(8000) < 0.4
    return pandas.DataFrame(
        {"sex": sex, "race": race, "x": x, "old": old, "same": old, "truth": old ^ (x < -2)}
        | {"by_sex": old & ~(hit & (sex == 0)), "by_race": old & ~(hit & (race == 0))}
    )


def verdicts(result):
    return [model.verdict for model in result.models]


def test_a_model_passes_a_policy_only_if_it_passes_every_test(rows):
    stream = pa.Table.from_pandas(rows).to_reader()
    found = stillfair.prospect(
        stream, policy=POLICY, decision="old", update=LISTED, report="r.html"
    )
    assert [verdicts(test) for test in found.tests] == [
        ["pass", "fail", "pass"],
        ["pass", "pass", "fail"],
    ]
    assert verdicts(found) == ["pass", "fail", "fail"]
    assert found.ratio.low == found.ratio.high == pytest.approx(1 / 3)


def test_a_model_that_only_the_first_test_would_confirm_is_neither_chosen_nor_confirmed(rows):
    given = {"policy": POLICY, "decision": "old", "truth": "by_race", "prefer": "accuracy"}
    assert stillfair.prospect(rows, update=LISTED, **given).chosen.name == "same"
    alone = stillfair.prospect(rows, update=["by_race"], **given)
    assert (alone.chosen, alone.model, alone.exit_status) == (None, None, 3)
    assert "does not pass test 2" in alone.summary().headline


def test_a_model_is_trained_confirmed_and_saved_against_a_policys_record(rows):
    stillfair.audit(rows, policy=POLICY, decision="old", save="a.json")
    family = {"family": "linear", "features": ["x"], "models": 3, "prefer": "closest"}
    found = stillfair.prospect(rows, against="a.json", **family, save_model="m.json")
    assert (found.exit_status, found.delta, found.against.spent) == (0, 0.005, 0)
    assert np.mean(stillfair.decide(Path("m.json"), rows)[0] == rows.old) > 0.98


def test_a_prospect_spends_as_a_check_of_its_models_does(rows):
    stillfair.audit(rows, group="sex", decision="old", epsilon=0.05, checks=2, save="a.json")
    given = {"against": "a.json", "update": ["same", "by_sex"]}
    found, checked = stillfair.prospect(rows, **given), stillfair.check(rows, **given)
    assert [m.change for m in found.models] == [u.change for u in checked.updates]
    assert (found.against.entries[0].command, checked.against.left) == ("prospect", 1)
    lost = stillfair.prospect(rows, against="a.json", update=["by_sex"], prefer="closest")
    assert (lost.chosen, lost.against.left) == (None, 0)
    with pytest.raises(InputError, match="none is left"):
        stillfair.prospect(rows, **given)
    with pytest.raises(InputError, match="--fresh is refused"):
        stillfair.prospect(rows, **given, fresh=True)


def test_a_record_fixes_the_model_and_the_groups_of_a_prospect(rows):
    rows = rows.assign(kind=rows.index % 3)
    stillfair.audit(rows, group="kind", decision="old", save="a.json")
    given = {"against": "a.json", "update": ["same"]}
    with pytest.raises(InputError, match="not the audited model"):
        stillfair.prospect(rows, **given, decision="by_sex")
    with pytest.raises(InputError, match="may not be the audited model"):
        stillfair.prospect(rows.assign(old=rows.kind == 0), **given)
    assert not Path("a.ledger.json").exists()
    assert verdicts(stillfair.prospect(rows[rows.kind > 0], **given)) == ["undecided"]


@pytest.mark.parametrize(
    "options", [{"scale": "ratio"}, {"min_ratio": 0.95}, {"small_groups": "margin"}]
)
def test_listed_models_are_judged_as_a_check_judges_them(rows, options):
    rows = rows.assign(race=np.where(rows.index < 120, 2, rows.race))
    given = {"group": "race", "decision": "old", "update": ["same", "by_race"]}
    found = stillfair.prospect(rows, **given, **options)
    checked = stillfair.check(rows, **given, **options).updates
    assert [(m.verdict, m.change) for m in found.models] == [(u.verdict, u.change) for u in checked]
    plain = stillfair.prospect(rows, **given).models
    assert [(u.verdict, u.change) for u in checked] != [(m.verdict, m.change) for m in plain]


def test_the_choice_keeps_the_floor_at_a_cost_in_accuracy(rows):
    rows = rows.assign(even=rows.x > 0.3 * rows.race)
    given = {"group": "race", "decision": "old", "truth": "old", "update": ["same", "even"]}
    given |= {"epsilon": 0.3, "prefer": "accuracy"}
    assert stillfair.prospect(rows, **given).chosen.name == "same"
    assert stillfair.prospect(rows, **given, min_ratio=0.85).chosen.name == "even"


@pytest.mark.parametrize("options", [{"small_groups": "margin"}, {"policy": POLICY}])
def test_queries_refuse_what_needs_counted_decisions(rows, options):
    given = {"decision": "old", "update": ["same"], "features": ["x"], "queries": 500}
    with pytest.raises(InputError, match="--queries"):
        stillfair.prospect(
            rows, **given, **options | ({} if "policy" in options else {"group": "sex"})
        )


def test_the_family_and_the_choice_each_name_their_own_widened_groups(rows):
    rows = rows.assign(race=[2] * 20 + [3] * 20 + [4] * 40 + list(rows.race[80:]))
    given = {"group": "race", "decision": "old", "update": ["same"], "small_groups": "margin"}
    found = stillfair.prospect(rows, **given, truth="truth", prefer="accuracy")
    on_all = stillfair.check(rows, **given)
    on_fewer = stillfair.check(rows.iloc[found.rows_for("confirming")], **given)
    assert found.family_tolerances.pooled == on_all.pooled
    assert found.pooled == on_fewer.pooled != on_all.pooled
    headline, _, rest = " ".join(found.text().split()).partition("For an estimated")
    assert small_groups(on_fewer) in headline
    assert small_groups(on_all) in rest
