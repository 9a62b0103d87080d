"""Delimited text splits as Python's csv module splits it, wherever its blocks and pieces end."""

import csv
import gzip
import io
import random

import pytest

from stillfair import InputError, _core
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


@pytest.fixture(params=_core.supported_isas())
def each_isa(request):
    before = _core.active_isa()
    _core.use_isa(request.param)
    yield
    _core.use_isa(before)


def written(line, at, delimiter=",", end="\n", above=ABOVE):
    lines = [f"{n},{'FM'[n % 2]},0.{n},1,2,3,4,5" for n in range(ROWS)]
    lines.insert(at, line)
    text = end.join([*above, *lines]).replace(",", delimiter).encode()
    with gzip.open("rows.csv.gz", "wb") as file:
        file.write(text)
    return "rows.csv.gz"


def rows_in(path, asked=("sex", "score"), **reading):
    batches = open_table(path, Reading(**reading), asked).batches(asked)
    return [
        row for b in batches for row in zip(*(b.column(n).to_pylist() for n in asked), strict=True)
    ]


def rows_by_python(text, positions, delimiter=","):
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    return [tuple(row[at] for at in positions) for row in rows if "".join(row).strip()]


@pytest.mark.parametrize(("delimiter", "end"), [(",", "\n"), ("|", "\r\n"), ("\t", "\r")])
@pytest.mark.parametrize("at", [1, 250, ROWS])
@pytest.mark.parametrize("kind", LINES)
def test_an_odd_line_is_read_or_refused_wherever_it_stands(kind, at, delimiter, end):
    line, refusal = LINES[kind]
    path = written(line, at, delimiter, end)
    if refusal and (kind, at) != ("stray quote", ROWS):  # at the very end it swallows nothing
        place = f"Line {at + 4} " if kind == "stray quote" else f"Row {at + 1} "
        with pytest.raises(InputError, match=f"{place}.*{refusal}"):
            rows_in(path)
        return
    with gzip.open(path, "rt", newline="") as file:
        below = file.read().split(end, len(ABOVE))[-1]
    assert rows_in(path) == rows_by_python(below, (1, 2), delimiter)


@pytest.mark.parametrize("first", ["7,F,0.5,1,2,3,4,5", "\ufeff7,F,0.5,1,2,3,4,5"])
def test_the_first_line_of_a_file_with_no_header_is_a_row(first):
    rows = rows_in(written(first, 0, above=()), ["id"], columns=NAMES)
    assert rows == [("7",), *((str(number),) for number in range(ROWS))]


def random_cell(draw, spans_lines):
    inner = ["x", "é", " ", ",", '""', "1" * 70, *(["\n", "\r\n"] if spans_lines else [])]
    quoted = '"' + "".join(draw.choices(inner, k=draw.randrange(5))) + '"'
    odd = [] if spans_lines else [quoted + 'k"', quoted + " "]
    return draw.choice(
        [quoted, quoted, "", " ", "5'10\"", ' "q', "ü", "1" * draw.randrange(20), *odd]
    )


@pytest.mark.usefixtures("each_isa")
@pytest.mark.parametrize("spans_lines", [False, True])
@pytest.mark.parametrize(("rows", "block"), [(1, 64), (300, 64), (20_000, 400_000)])
def test_random_cells_split_as_in_python(monkeypatch, spans_lines, rows, block):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", block)
    draw = random.Random(rows)
    for _ in range(1 + 200 // rows):
        lines = [",".join(random_cell(draw, spans_lines) for _ in "abc") for _ in range(rows)]
        text = "".join(line + draw.choice(["\n", "\r\n", "\r", "\n\n"]) for line in lines)
        text = text.rstrip("\r\n") if draw.random() < 0.5 else text
        with open("rows.csv", "w", newline="") as file:
            file.write("a,b,c\n" + text)
        assert rows_in("rows.csv", ["a", "c"], threads=2) == rows_by_python(text, (0, 2))


@pytest.mark.usefixtures("each_isa")
@pytest.mark.parametrize("label", ["Total", '"Grand total"', "x" * 70 + " total" + " " * 70])
def test_a_label_of_totals_is_found_at_any_byte(label):
    for shift in range(64):
        lines = ["sex,score,note", f"F,1,{'9' * shift}", "M,2,", "F,4,", f"M,7,{label}", "M,0,"]
        with open("rows.csv", "w") as file:
            file.write("\n".join(lines))
        with pytest.raises(InputError, match=r"Row 4 .*total"):
            rows_in("rows.csv")


def test_a_last_line_of_totals_is_never_left_alone_in_its_block():
    for rows in range(200, 340):
        with open("rows.csv", "w") as file:
            file.write("sex,score,note\n" + "F,1,someone\n" * rows + f",{rows},North total\n")
        with pytest.raises(InputError, match=rf"Row {rows + 1} .*total"):
            rows_in("rows.csv")


def test_a_header_and_a_cell_may_be_longer_than_a_block():
    long = "line,\n" * 5000
    with open("rows.csv", "w") as file:
        file.write(f'sex,score,"{long}"\nF,1,"{long}"\nM,2,\n')
    assert rows_in("rows.csv") == [("F", "1"), ("M", "2")]


@pytest.mark.parametrize(
    ("first", "columns"), [('sex,score,"note', None), ('"F,1,x', ["sex", "score", "note"])]
)
def test_a_stray_quote_in_the_first_line_swallows_no_rows(first, columns):
    with open("rows.csv", "w") as file:
        file.write("\n".join([first, *["F,1,x", "M,0,x"] * 9, 'F,1,"ok"', *["M,1,x"] * 9]))
    with pytest.raises(InputError, match=r"Line 1 .* opens a quote"):
        rows_in("rows.csv", columns=columns)


def test_rows_after_a_cell_of_many_pieces_are_read(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 1 << 22)
    long = "a,b,c\n" * 100_000
    with open("rows.csv", "w") as file:
        file.write(f'sex,score,note\nF,1,"{long}"\n' + "M,2,\n" * 100_000)
    assert rows_in("rows.csv") == [("F", "1")] + [("M", "2")] * 100_000


def test_a_row_has_a_limit(monkeypatch):
    monkeypatch.setattr(delimited, "_LONGEST_ROW", 1 << 20)
    with open("rows.csv", "w") as file:
        file.write("sex,score\nF,1\nM," + "1" * (1 << 22))
    with pytest.raises(InputError, match=r"Row 2 .* longer than the limit of 1 MB"):
        rows_in("rows.csv")


def test_a_later_delimiter_still_wins_if_it_splits_the_header_better():
    with open("rows.csv", "w") as file:
        file.write("a;b;c;x,sex,score,y;sex;score\n1;2;3;4;F;0.5\n")
    assert rows_in("rows.csv") == [("F", "0.5")]
