"""Choosing the rows whose outcomes are worth getting."""

import csv
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import stillfair
from command_line import run

GATE = {"group": "sex", "decision": "old", "update": "new", "metric": "equalized_odds"}
JUDGED = GATE | {"truth": "y", "missing_truth": "random"}
AUDIT = {key: value for key, value in JUDGED.items() if key != "update"}


def pool(size=20_000, seed=0, harm=0.0):
    random = np.random.default_rng(seed)
    score, sex = random.random(size), random.choice(["F", "M"], size)
    new = score + random.normal(0, 0.02, size) - harm * (sex == "F")
    truth = (random.random(size) < score).astype(float)
    return pd.DataFrame({"sex": sex, "old": score > 0.5, "new": new > 0.5, "y": truth})


def labelled(rows, positions):
    return rows.assign(y=rows.y.iloc[sorted(positions)])


def test_a_few_hundred_labels_on_flips_settle_what_as_many_rows_cannot():
    rows = pool()
    chosen = stillfair.label(rows.drop(columns="y"), labels=500, **GATE).rows
    assert len(set(chosen)) == 500
    assert (rows.old != rows.new).iloc[chosen].mean() > 0.4
    assert stillfair.check(labelled(rows, chosen), **JUDGED).verdict == "pass"
    assert stillfair.check(rows[:500], **JUDGED).verdict == "undecided"

    harmed = pool(harm=0.06)
    chosen = stillfair.label(harmed.drop(columns="y"), labels=500, **GATE).rows
    assert stillfair.check(labelled(harmed, chosen), **JUDGED).verdict == "fail"


def test_every_row_of_a_cell_is_as_likely_and_a_seed_repeats():
    rows = pool(60).drop(columns="y")
    given = {"group": "sex", "decision": "old", "labels": 20}
    draws = [stillfair.label(rows, seed=seed, **given).rows for seed in range(300)]
    share = pd.Series(np.bincount(np.concatenate(draws), minlength=60) / 300)
    assert (share - share.groupby([rows.sex, rows.old]).transform("mean")).abs().max() < 0.11
    assert draws[7] == stillfair.label(rows, seed=7, **given).rows != draws[8]


def test_a_second_round_does_not_choose_the_neighbours_of_the_first():
    rows, given = pool(), {"group": "sex", "decision": "old", "truth": "y", "labels": 20}
    first = stillfair.label(labelled(rows, []), **given).rows
    second = stillfair.label(labelled(rows, first), **given).rows
    # By chance, 4% of the rows lie so near.
    assert (np.abs(np.subtract.outer(second, first)).min(axis=1) <= 20).sum() <= 5


def test_a_record_that_fixes_missing_truth_says_how_to_go_on(tmp_path):
    rows, record = pool(), tmp_path / "audit.json"
    stillfair.audit(rows, **AUDIT | {"missing_truth": None}, save=record)
    few, given = labelled(pool(seed=3), range(900)), {"update": "new", "against": record}
    assert "--missing-truth random in a new audit" in " ".join(
        stillfair.check(few, **given).text().split()
    )
    with pytest.raises(stillfair.InputError, match="--missing-truth random and --force"):
        stillfair.label(few, labels=50, **given)
    stillfair.audit(rows, **AUDIT, save=record, force=True)
    assert len(stillfair.label(few, labels=50, **given).rows) == 50
    assert stillfair.check(few, **given).to_dict()["against"]["entry"] == 2


def test_an_undecided_check_names_the_labels_and_each_round_is_a_new_check(tmp_path):
    rows, record = pool(60_000), tmp_path / "audit.json"
    stillfair.audit(pool(seed=1), **AUDIT, save=record)
    given = {"update": "new", "against": record}
    first = stillfair.label(rows.drop(columns="y"), labels=16, **given).rows
    early = stillfair.check(labelled(rows, first), **given)
    needed = early.updates[0].labels_needed
    assert early.verdict == "undecided"
    assert f"about {needed:,} more of these rows" in early.text()
    assert 50 < needed < 5000

    second = stillfair.label(labelled(rows, first), labels=needed, **given).rows
    assert not set(first) & set(second)
    with pytest.raises(stillfair.InputError, match="--fresh is refused"):
        stillfair.check(labelled(rows, first + second), fresh=True, **given)
    assert stillfair.check(labelled(rows, first + second), **given).verdict == "pass"
    ledger = json.loads((tmp_path / "audit.ledger.json").read_text())
    assert [entry["use"] for entry in ledger["entries"]] == ["kept", "kept"]


def test_tests_with_other_groups_share_labels_that_follow_the_decisions_alone():
    rows = pool().assign(age=lambda rows: rows.index % 2)
    tests = [{"group": "sex"}, {"group": "age"}]
    policy = {"metric": "equalized_odds", "truth": "y", "missing_truth": "random", "test": tests}
    given = {"decision": "old", "update": "new", "policy": policy}
    found = stillfair.label(rows.assign(y=np.nan), labels=600, **given)
    assert [cell.name.values for cell in found.cells] == [()] * 4
    assert stillfair.check(labelled(rows, found.rows), **given).verdict == "pass"


def test_the_column_of_outcomes_may_be_empty_or_absent():
    rows, given = pool(500), GATE | {"labels": 40, "truth": "paid", "truth_positive": "yes"}
    absent = stillfair.label(rows, **given)
    assert "no column 'paid' yet" in absent.notes[0]
    assert stillfair.label(rows.assign(paid=None), **given).rows == absent.rows


def test_nothing_is_spent_on_rows_that_bear_on_no_rate():
    rows = pool(2000).drop(columns="y")
    rows.loc[:19, "sex"] = "X"
    given = GATE | {"metric": "precision", "min_share": 0.05}
    chosen = rows.iloc[stillfair.label(rows, labels=300, **given).rows]
    assert (chosen.old | chosen.new).all()
    assert "X" not in set(chosen.sex)


def test_a_cell_with_no_label_stays_unknown_and_is_named():
    rows = pool(harm=0.06)
    rows["y"] = rows.y.where((rows.old == rows.new) | (rows.sex == "M"))
    found = stillfair.check(rows, **JUDGED)
    assert found.verdict != "pass"
    assert found.updates[0].change.estimate is None
    assert any("In 'F', some rows have no truth" in note for note in found.notes)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"labels": 5}, "leave a cell with no label.*at least 8"),
        ({"labels": None}, "Give --labels"),
        ({"labels": 0}, "--labels"),
        ({"update": ["new", "old"]}, "no random sample for another"),
        ({"metric": "selection_rate"}, "nothing to label"),
        ({"metric": "f1"}, "--metric f1 does not go"),
        ({"truth": "y"}, "has its outcome already"),
        ({"missing_truth": "unknown"}, "--missing-truth random"),
        ({"bound": "betting"}, "betting"),
        ({"count": "y"}, "single rows"),
        ({"write": "rows.xlsx"}, "ends in .csv"),
    ],
)
def test_refusals(changed, message):
    with pytest.raises(stillfair.InputError, match=message):
        stillfair.label(pool(2000), **GATE | {"labels": 50} | changed)


def test_written_rows_stay_text_and_replace_nothing(tmp_path):
    data, out = tmp_path / "pool.csv", tmp_path / "todo.csv"
    rows = pool(400).drop(columns="y").assign(**{"=note": "=1+1", "debt": -1.5, "position": "007"})
    rows.to_csv(data, index=False)
    words = ["label", data, *(f"--{key}={value}" for key, value in GATE.items()), "--labels=30"]
    chosen = run(*words, "--write", out, "--json").json["rows"]
    header, *lines = csv.reader(out.read_text("utf-8-sig").splitlines())
    assert header == ["position_", "sex", "old", "new", "'=note", "debt", "position"]
    assert [line[:2] for line in lines] == [[str(at), rows.sex[at]] for at in chosen]
    assert lines[0][4:] == ["'=1+1", "-1.5", "007"]

    before = out.read_bytes(), data.read_bytes()
    assert "would replace an input" in run(*words, "--write", data, "--force").err
    assert "earlier round" in run(*words, "--write", out, "--seed=1").err
    assert (out.read_bytes(), data.read_bytes()) == before

    stream = pa.Table.from_pandas(rows).to_reader(max_chunksize=64)
    assert stillfair.label(stream, labels=30, write=out, force=True, **GATE).rows == chosen
    assert out.read_bytes() == before[0]


@pytest.mark.parametrize("form", ["frame", "parquet", "folder", "stream"])
def test_lists_and_records_are_written_as_json(tmp_path, form):
    rows, out = pool(400).drop(columns="y"), tmp_path / "todo.csv"
    rows["chat"] = [[{"said": f"é{at}"}] for at in rows.index]
    data = {"frame": rows, "parquet": tmp_path / "pool.parquet", "folder": tmp_path / "parts"}
    rows.to_parquet(data["parquet"])
    data["folder"].mkdir()
    for start in (0, 200):
        rows[start : start + 200].to_parquet(data["folder"] / f"{start}.parquet")
    data["stream"] = pa.Table.from_pandas(rows).to_reader(max_chunksize=64)
    chosen = stillfair.label(data[form], labels=30, write=out, **GATE).rows
    assert [json.loads(chat) for chat in pd.read_csv(out).chat] == list(rows.chat[chosen])
    with pytest.raises(stillfair.InputError, match="'chat' holds list"):
        stillfair.label(rows, labels=30, write=out, **GATE | {"group": "chat"})
