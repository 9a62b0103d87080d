import numpy as np
import pytest

import stillfair
from applicants import COLUMNS, applicants, value
from command_line import run
from stillfair import InputError

ROWS = applicants(20_000)
FRESH = applicants(40_000, seed=1)
OPTIONS = {"group": "group", "models": 4, **COLUMNS}


def gap(rows, decisions):
    return value("selection_rate", rows, decisions)


def command(path, *more):
    columns = ("--group", "group", "--decision", "decision", "--truth", "truth")
    return run("prospect", path, *columns, "--features", "skill,proxy,job", "--models", 4, *more)


@pytest.mark.parametrize("family", ["linear", "mlp", "forest", "boosted"])
def test_fairness_finds_a_smaller_gap_that_holds_on_fresh_rows(family):
    found = stillfair.prospect(
        ROWS, family=family, prefer="fairness", max_accuracy_loss=0.025, **OPTIONS
    )
    [decisions] = stillfair.decide([found.model], FRESH)
    assert gap(FRESH, decisions) < gap(FRESH, FRESH["decision"]) / 2
    accuracy, audited = (np.mean(d == FRESH["truth"]) for d in (decisions, FRESH["decision"]))
    assert audited - accuracy <= 0.025
    assert found.text().startswith(f"PASS  The model '{found.chosen.name}' has a smaller gap")


def test_accuracy_passes_over_better_models_that_break_the_audit():
    rng = np.random.default_rng(0)
    truth, audited = ROWS["truth"].to_numpy(), ROWS["decision"].to_numpy()
    listed = {
        "same": audited,
        "a little better": np.where(rng.random(len(ROWS)) < 0.05, truth, audited),
        "best": np.where(ROWS["group"] == "a", truth | audited, truth),
    }
    found = stillfair.prospect(ROWS, family=listed, prefer="accuracy", **OPTIONS | {"models": None})
    assert found.chosen.name == "a little better"
    assert found.models[2].accuracy > found.models[1].accuracy


@pytest.mark.parametrize("prefer", ["closest", "accuracy", "fairness"])
def test_the_confirming_rows_play_no_part_in_the_choice(prefer):
    options = {"family": "linear", "prefer": prefer, **OPTIONS}
    found = stillfair.prospect(ROWS, **options)
    parts = [set(found.rows_for(use)) for use in ("training", "choosing", "confirming")]
    assert sum(map(len, parts)) == len(set.union(*parts)) == len(ROWS)

    other = ROWS.copy()
    confirming = found.rows_for("confirming")
    other.loc[confirming, ["truth", "decision"]] = ~ROWS.loc[confirming, ["truth", "decision"]]
    again = stillfair.prospect(other, **options)
    assert again.attempt.model.to_dict() == found.attempt.model.to_dict()
    assert (found.attempt.confirmed, again.attempt.confirmed) == (True, False)


@pytest.mark.parametrize("family", ["linear", "mlp", "forest", "boosted"])
def test_a_saved_model_gets_the_same_verdict_from_check(family, tmp_path):
    path = tmp_path / "model.json"
    found = stillfair.prospect(ROWS, family=family, prefer="closest", save_model=path, **OPTIONS)
    ROWS.iloc[found.rows_for("confirming")].to_csv(tmp_path / "rows.csv", index=False)
    done = run(
        *("check", tmp_path / "rows.csv", "--group", "group", "--decision", "decision"),
        *("--update", path, "--json"),
    )
    assert done.status == found.exit_status == 0
    assert done.json["updates"][0]["change"] == pytest.approx(found.to_dict()["chosen"]["change"])


def test_with_nothing_confirmed_it_exits_3_and_writes_nothing(tmp_path):
    ROWS[:200].to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "model.json").write_text("kept")
    options = (
        "--family",
        "linear",
        "--prefer",
        "fairness",
        "--save-model",
        tmp_path / "model.json",
    )
    done = command(tmp_path / "rows.csv", *options)
    assert done.status == 3
    assert done.out.startswith("UNDECIDED  No model is confirmed.")
    assert (tmp_path / "model.json").read_text() == "kept"
    assert command(tmp_path / "rows.csv", *options, "--json").json["chosen"] is None


def test_saving_over_the_data_is_refused(tmp_path):
    path = tmp_path / "rows.csv"
    ROWS[:200].to_csv(path, index=False)
    done = command(path, "--family", "linear", "--prefer", "closest", "--save-model", path)
    assert (done.status, "would replace an input" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prefer": "speed"}, "Use closest, accuracy or fairness"),
        ({"prefer": "fairness", "truth": None}, "need --truth"),
        ({"prefer": "fairness", "metric": "risk"}, "risk has none"),
        ({"prefer": "fairness", "max_accuracy_loss": 1}, "write one point as 0.01"),
        ({"save_model": "model.json"}, "needs --prefer"),
        ({"prefer": "closest", "save_model": "no/such/folder.json"}, "not in a folder"),
    ],
)
def test_bad_input_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        stillfair.prospect(ROWS[:200], **{"family": "linear"} | OPTIONS | changes)
