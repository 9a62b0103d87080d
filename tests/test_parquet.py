"""Parquet's totals, and small files, which are read together but judged one by one."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import stillfair
from stillfair import InputError
from stillfair._tables import Reading, open_table, runs

ASKED = {"group": "sex", "decision": "score", "threshold": 0.5}


@pytest.fixture(autouse=True)
def short_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runs, "_MOST_FILES", 4)


@pytest.mark.parametrize("rows_in_group", [50, 1000])
@pytest.mark.parametrize("batch_rows", [30, 1000])
def test_parquet_is_searched_for_totals_among_its_numbers(rows_in_group, batch_rows):
    scores = np.random.default_rng(0).random(120)
    columns = {
        "a": range(121),
        "score": [*scores, scores.mean()],
        "b": np.ones(121),
        "doc": [{"sex": sex} for sex in [*"FM" * 60, None]],
        "name": ["Ely"] * 120 + ["Average"],
    }
    pyarrow.parquet.write_table(pa.table(columns), "rows.parquet", row_group_size=rows_in_group)
    asked = ["doc.sex", "score"]
    with pytest.raises(InputError, match=r"Row 121 .*total"):
        list(open_table("rows.parquet", None, asked).batches(asked, batch_rows))
    pyarrow.parquet.write_table(pa.table(columns)[:120], "rows.parquet")
    assert (
        stillfair.audit("rows.parquet", group="doc.sex", decision="score", threshold=0.5).rows
        == 120
    )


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
        "Row 41 of rows/5.parquet looks like a total",
    ),
    "a bare sum": (
        lambda at, rows: with_row(rows, score=sum(rows["score"])) if at == 5 else rows,
        "Row 41 of rows/5.parquet looks like a total",
    ),
    "a copy": (lambda at, rows: part(1) if at == 6 else rows, "1.parquet and rows/6.parquet hold"),
    "a lost column": (
        lambda at, rows: pa.table(rows).drop_columns("sex") if at == 5 else rows,
        "no column 'sex' in rows/5",
    ),
}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pa.table(rows), path)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("kind", FOLDERS)
def test_small_files_give_what_they_give_one_by_one(tmp_path, monkeypatch, kind, threads):
    change, expected = FOLDERS[kind]
    for at in range(10):
        write(tmp_path / f"rows/{at}.parquet", change(at, part(at)))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            stillfair.audit("rows", threads=threads, **ASKED)
        return
    together = stillfair.audit("rows", threads=threads, **ASKED)
    monkeypatch.setattr(runs, "_MOST_FILES", 1)
    assert together.rows == expected
    assert together.to_dict() == stillfair.audit("rows", **ASKED).to_dict()


def test_a_run_ends_where_a_folders_value_that_was_asked_for_changes(tmp_path):
    for at in range(10):
        write(tmp_path / f"rows/site={'AB'[at > 2]}/week={at}/rows.parquet", part(at))
    batches = list(
        open_table("rows", Reading(joins_files=True), ["site", "id"]).batches(["site", "id"])
    )
    assert [batch.rows for batch in batches] == [120, 160, 120]
    found = [(b.column("site").to_pylist(), b.column("id").to_pylist()) for b in batches]
    assert [pair for sites, ids in found for pair in zip(sites, ids, strict=True)] == [
        ("AB"[number >= 120], number) for number in range(400)
    ]


def test_files_that_grow_as_they_are_read_are_taken_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "_MOST_BYTES", 100_000)
    for at in range(4):
        write(tmp_path / f"rows/{at}.parquet", part(at) | {"prompt": ["x" * 1000] * 40})
    table = open_table("rows", Reading(joins_files=True), ["id"])
    assert [batch.rows for batch in table.batches(["id"])] == [40] * 4


def test_a_damaged_file_among_small_ones_is_named(tmp_path):
    for at in range(4):
        write(tmp_path / f"rows/{at}.parquet", part(at))
    (tmp_path / "rows/2.parquet").write_bytes(b"PAR1" * 30)
    with pytest.raises(InputError, match=r"rows/2\.parquet cannot be read"):
        stillfair.audit("rows", **ASKED)
