"""Small files, which are read together but judged one by one."""

import json
import os
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import stillfair
from model_rows import lgb
from stillfair import InputError
from stillfair._tables import Reading, files, json_lines, open_table, parquet, runs

ASKED = {"group": "sex", "decision": "score", "threshold": 0.5}


@pytest.fixture(autouse=True)
def short_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runs, "_MOST_FILES", 4)


def part(seed, rows=40):
    draw = np.random.default_rng(seed)
    return {
        "id": list(range(seed * rows, (seed + 1) * rows)),
        "tags": [[1]] * rows,
        "sex": draw.choice(["F", "M"], rows).tolist(),
        "score": draw.random(rows).tolist(),
        "name": ["Ely"] * rows,
    }


def with_row(rows, **cells):
    return {name: [*values, cells.get(name)] for name, values in rows.items()}


def without_lists(rows):
    return {name: values for name, values in rows.items() if name != "tags"}


def as_text(rows, mark):
    return rows | {"score": [f"{score:.2f}".replace(".", mark) for score in rows["score"]]}


# How each changes the files, with the rows that are then counted, or what the refusal says.
FOLDERS = {
    "alike": (lambda at, rows: rows, 400),
    "no rows in one": (lambda at, rows: pa.table(rows)[: 0 if at == 5 else 40], 360),
    "another order": (lambda at, rows: dict(reversed(rows.items())) if at == 5 else rows, 400),
    "categories": (lambda at, rows: rows | {"sex": pa.array(rows["sex"]).dictionary_encode()}, 400),
    "an empty row": (lambda at, rows: with_row(without_lists(rows)), 400),
    "two marks": (lambda at, rows: as_text(rows, ".,"[at % 2]), 400),
    "a gap": (
        lambda at, rows: with_row(rows, id=1, sex="F") if at == 5 else rows,
        "row 41 of rows/5",
    ),
    "a total": (
        lambda at, rows: with_row(rows, score=0.4, name="Average") if at == 5 else rows,
        "Row 41 of rows/5.{ending} looks like a total",
    ),
    "a bare sum": (
        lambda at, rows: with_row(rows, score=sum(rows["score"])) if at == 5 else rows,
        "Row 41 of rows/5.{ending} looks like a total",
    ),
    "a copy": (
        lambda at, rows: part(1) if at == 6 else rows,
        "1.{ending} and rows/6.{ending} hold",
    ),
    "a lost column": (
        lambda at, rows: pa.table(rows).drop_columns("sex") if at == 5 else rows,
        "no column 'sex' in rows/5",
    ),
}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pa.table(rows), path)
    else:
        records = rows if isinstance(rows, list) else pa.table(rows).to_pylist()
        path.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture
def joined(monkeypatch):
    """The files that have been read together."""
    found = []

    def run_of(like, paths, columns):
        run = runs.run_of(like, paths, columns)
        found.extend(paths if run else ())
        return run

    monkeypatch.setattr(files, "run_of", run_of)
    return found


def outcome(command=stillfair.audit, **options):
    try:
        return command("rows", **options).to_dict()
    except InputError as error:
        return str(error)


def one_by_one(*command, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "_MOST_FILES", 1)
        return outcome(*command, **options)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("ending", ["parquet", "jsonl"])
@pytest.mark.parametrize("kind", FOLDERS)
def test_small_files_give_what_they_give_one_by_one(tmp_path, joined, kind, ending, threads):
    change, expected = FOLDERS[kind]
    for at in range(10):
        write(tmp_path / f"rows/{at}.{ending}", change(at, part(at)))
    if ending == "jsonl":
        # Spark writes a column of nulls in this way, but names its empty parts.
        expected = {"a lost column": 400, "no rows in one": "5.jsonl is empty"}.get(kind, expected)
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected.format(ending=ending)):
            stillfair.audit("rows", threads=threads, **ASKED)
        return
    together = outcome(threads=threads, **ASKED)
    assert together["rows"] == expected
    assert joined or kind == "two marks"
    assert together == one_by_one(**ASKED)


def renamed(record, old, new):
    return {new if key == old else key: value for key, value in record.items()}


# How each changes the sixth file's last record, or all of its records.
RECORDS = {
    "a new key": lambda record: record | {"town": "Ely"},
    "a total under a new key": lambda record: {"score": 0.4, "note": "Average"},
    "no group": lambda record: {key: record[key] for key in record if key != "sex"},
    "a null group": lambda record: record | {"sex": None},
    "another spelling": lambda record: renamed(record, "sex", "Sex"),
    "both spellings": lambda record: record | {"SEX": "X"},
    "another inner spelling": lambda record: record | {"doc": {"Site": "A"}},
    "a flat key with a dot": lambda record: record | {"doc.site": "C"},
    "a bare NaN": lambda record: record | {"sex": float("nan")},
    "only a space": lambda record: {"aside": " "},
    "nothing": lambda record: {},
    "a list": lambda record: [record],
}


@pytest.mark.parametrize("changed", [1, 40])
@pytest.mark.parametrize("kind", RECORDS)
def test_odd_records_in_a_small_file_give_what_they_give_alone(tmp_path, joined, kind, changed):
    for at in range(8):
        records = pa.table(part(at) | {"doc": [{"site": "A"}, {"site": "B"}] * 20}).to_pylist()
        if at == 5:
            records[-changed:] = map(RECORDS[kind], records[-changed:])
        write(tmp_path / f"rows/{at}.json", records)
    together = outcome(within="doc.site", **ASKED)
    assert "rows/0.json" in joined
    assert together == one_by_one(within="doc.site", **ASKED)


def test_a_list_of_records_may_lie_among_lines(tmp_path, joined):
    for at in range(4):
        write(tmp_path / f"rows/{at}.json", part(at))
    (tmp_path / "rows/2.json").write_text(json.dumps(pa.table(part(2)).to_pylist(), indent=2))
    assert outcome(**ASKED) == one_by_one(**ASKED)
    assert (outcome(**ASKED)["rows"], "rows/2.json" in joined) == (160, True)


def test_records_with_many_keys_are_not_cut_short(tmp_path, monkeypatch, joined):
    monkeypatch.setattr(json_lines, "_MOST_JOINED_CELLS", 5 * 159)
    for at in range(4):
        write(tmp_path / f"rows/{at}.json", part(at))
    assert (outcome(**ASKED)["rows"], joined) == (160, [])


def people(seed, rows):
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame(draw.random((rows, 3)), columns=[*"abc"])
    return frame.assign(sex=draw.choice(["F", "M"], rows), y=1 * (draw.random(rows) < frame.a))


@pytest.mark.parametrize("ending", ["parquet", "jsonl"])
def test_a_model_reads_them_together_and_still_finds_its_training_file(tmp_path, joined, ending):
    training = people(99, 1500)
    model = lgb().fit(training[[*"abc"]], training.y)
    for at in range(8):
        write(tmp_path / f"rows/{at}.{ending}", people(at, 200))
    asked = {"group": "sex", "decision": "y", "update": model}
    assert outcome(stillfair.check, **asked) == one_by_one(stillfair.check, **asked)
    assert len(joined) == 8
    write(tmp_path / f"rows/6.{ending}", training)
    assert "had many or all" in outcome(stillfair.check, **asked)
    assert "had many or all" in outcome(stillfair.check, **asked, queries=100)


@pytest.mark.parametrize("kind", ["function", "pipeline"])
def test_a_models_own_code_is_given_each_file_by_itself(tmp_path, kind):
    sizes = set()

    def noted(rows):
        sizes.add(len(rows))
        return rows

    training = people(99, 10)
    pipeline = make_pipeline(FunctionTransformer(noted), LogisticRegression())
    pipeline.fit(training[["a"]], training.a > 0.5)
    model = pipeline if kind == "pipeline" else lambda rows: noted(rows).a > 0.5
    for at in range(4):
        write(tmp_path / f"rows/{at}.parquet", people(at, 50))
    assert outcome(group="sex", decision=model, features="a")["rows"] == 200
    assert max(sizes) == 50


def test_strings_in_one_json_file_make_a_column_text(tmp_path):
    for at in range(4):
        write(tmp_path / f"rows/{at}.json", part(at) | {"code": [7 if at else "7"] * 40})
    [batch] = open_table("rows", Reading(joins_under=1000), ["code"]).batches(["code"])
    assert (batch.storage("code").name, batch.storage("score").name) == (
        "untyped_text",
        "untyped_numbers",
    )


def test_a_folders_value_stands_where_only_some_files_repeat_it(tmp_path):
    for at in range(6):
        own = {"site": ["B"] * 40} if at == 3 else {}
        write(tmp_path / f"rows/site={'AB'[at > 1]}/{at}.json", part(at) | own)
    groups = outcome(**ASKED | {"group": "site"})["metrics"]["selection_rate"]["groups"]
    assert [(each["group"], each["rows"]) for each in groups] == [(["A"], 80), (["B"], 160)]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS refuses such a name")
@pytest.mark.parametrize("ending", ["parquet", "json", "jsonl", "csv"])
def test_a_name_that_is_not_utf8_is_blamed_and_not_the_rows(tmp_path, ending):
    for at in range(3):
        write(tmp_path / f"rows/{at}.{ending.replace('csv', 'json')}", part(at))
    min((tmp_path / "rows").iterdir()).rename(os.fsdecode(b"rows/caf\xe9.") + ending)
    assert "path is not in UTF-8" in outcome(**ASKED)


def test_a_run_ends_where_a_folders_value_that_was_asked_for_changes(tmp_path):
    for at in range(10):
        write(tmp_path / f"rows/site={'AB'[at > 2]}/week={at}/rows.parquet", part(at))
    batches = list(
        open_table("rows", Reading(joins_under=1000), ["site", "id"]).batches(["site", "id"])
    )
    assert [batch.rows for batch in batches] == [120, 160, 120]
    found = [(b.column("site").to_pylist(), b.column("id").to_pylist()) for b in batches]
    assert [pair for sites, ids in found for pair in zip(sites, ids, strict=True)] == [
        ("AB"[number >= 120], number) for number in range(400)
    ]


def test_files_that_grow_as_they_are_read_are_taken_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_MOST_JOINED_BYTES", 100_000)
    for at in range(4):
        write(tmp_path / f"rows/{at}.parquet", part(at) | {"prompt": ["x" * 1000] * 40})
    table = open_table("rows", Reading(joins_under=1000), ["id"])
    assert [batch.rows for batch in table.batches(["id"])] == [40] * 4


@pytest.mark.parametrize("ending", ["parquet", "jsonl"])
def test_a_damaged_file_among_small_ones_is_named(tmp_path, ending):
    for at in range(4):
        write(tmp_path / f"rows/{at}.{ending}", part(at))
    (tmp_path / f"rows/2.{ending}").write_bytes(b"PAR1" * 30)
    with pytest.raises(InputError, match=rf"rows/2\.{ending} cannot be read"):
        stillfair.audit("rows", **ASKED)
