"""Leaving columns of numbers unread changes no row, note or refusal."""

import gzip

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import stillfair
from stillfair import InputError
from stillfair._tables import Reading, delimited, open_table

NAMES = ["id", "sex", "score", *"abcde"]
ABOVE = ("A title", "", ",".join(NAMES))
ROWS = 400
# Each stands for a line of the file, with what its refusal says.
LINES = {
    "plain": ("7,F,0.5,1,2,3,4,5", None),
    "word": ("7,F,0.5,1,NA,3,4,5", None),
    "accent": ("7,F,0.5,1,é,3,4,5", None),
    "nothing": ("", None),
    "empty": (",,,,,,,", None),
    "short and empty": (" ,,", None),
    "empty where asked": ("7,,,1,2,3,4,5", None),
    "quoted": ('7,"F",0.5,1,"2,3",3,4,5', None),
    "two lines": ('7,F,0.5,1,"2\n3",3,4,5', None),
    "marked": ("\ufeff7,F,0.5,1,2,3,4,5", None),
    "total": ("7,,9999,1,2,3,4,Total", "total"),
    "stray quote": ('7,F,0.5,1,2,3,4,"5', "quote"),
    "short": ("7,F,0.5,1,2,3,4", "7 cells"),
    "long": ("7,F,0.5,1,2,3,4,5,6", "9 cells"),
}


@pytest.fixture(autouse=True)
def small_blocks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 2048)


def written(line, at, delimiter=",", end="\n", above=ABOVE):
    lines = [f"{n},{'FM'[n % 2]},0.{n},1,2,3,4,5" for n in range(ROWS)]
    lines.insert(at, line)
    text = end.join([*above, *lines]).replace(",", delimiter).encode()
    with gzip.open("rows.csv.gz", "wb") as file:
        file.write(text)
    return "rows.csv.gz"


def outcome(path, **reading):
    asked = ["sex", "score"]
    try:
        table = open_table(path, Reading(**reading), asked)
        batches = [
            (b.first_row, [b.column(n).to_pylist() for n in asked]) for b in table.batches(asked)
        ]
    except InputError as error:
        return str(error)
    return batches, table.notes


def outcome_with_every_column(monkeypatch, path, **reading):
    monkeypatch.setattr(delimited.DelimitedTable, "_worded_blocks", lambda *_: [None])
    return outcome(path, **reading)


@pytest.mark.parametrize(("delimiter", "end"), [(",", "\n"), ("|", "\r\n"), ("\t", "\r")])
@pytest.mark.parametrize("at", [1, 250, ROWS])
@pytest.mark.parametrize("kind", LINES)
def test_a_csv_reads_as_it_does_with_every_column(monkeypatch, kind, at, delimiter, end):
    line, refusal = LINES[kind]
    path = written(line, at, delimiter, end)
    found = outcome(path)
    assert found == outcome_with_every_column(monkeypatch, path)
    if not refusal:
        assert sum(len(sexes) for _, (sexes, _) in found[0]) == ROWS + ("7" in line)
    elif (kind, at) != ("stray quote", ROWS):  # at the very end it swallows nothing
        assert refusal in found


@pytest.mark.parametrize("first", ["7,F,0.5,1,2,3,4,5", "\ufeff7,F,0.5,1,2,3,4,5"])
def test_so_does_one_with_no_header(monkeypatch, first):
    path = written(first, 0, above=())
    found = outcome(path, columns=NAMES)
    assert found == outcome_with_every_column(monkeypatch, path, columns=NAMES)
    assert found[0][0][1][1][:2] == ["0.5", "0.0"]


@pytest.mark.parametrize("delimiter", ",|")
def test_a_column_is_converted_only_from_its_first_word(delimiter):
    table = open_table(written(LINES["word"][0], 150, delimiter), None, ["sex", "score"])
    widths = [block.num_columns for block in table._first._blocks([1, 2])]
    assert widths == [2, 8, 3, 3, 3]


def test_a_later_delimiter_still_wins_if_it_splits_the_header_better():
    with open("rows.csv", "w") as file:
        file.write("a;b;c;x,sex,score,y;sex;score\n1;2;3;4;F;0.5\n")
    assert outcome("rows.csv")[0] == [(0, [["F"], ["0.5"]])]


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
