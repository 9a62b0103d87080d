"""Each program's own files give the rows that it would show, or a message that names the cause."""

import bz2
import gzip
import json
import lzma
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

import stillfair
from stillfair import InputError

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

ROWS = pd.DataFrame({"sex": list("FFFMMM"), "hired": [1, 0, 0, 1, 1, 0]})
RIGHT = {"F": (1, 3), "M": (2, 3)}
CSV = ROWS.to_csv(index=False)
# ROWS and a column of scores, as LibreOffice and ReadStat save them.
SAVED = Path(__file__).parent / "saved"
PART = "part-0000{}-5a1c0f3e-77aa-4b1e-9c1d-0123456789ab-c000"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def audit(data, **options):
    return stillfair.audit(data, **{"group": "sex", "decision": "hired"} | options)


def counts(data, **options):
    groups = audit(data, **options).to_dict()["metrics"]["selection_rate"]["groups"]
    return {each["group"][0]: (each["positives"], each["rows"]) for each in groups}


def saved(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(name, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(name, "w", method) as archive:
        for member, content in members:
            archive.writestr(member, content)
    return name


def as_stream(path):
    table = pa.table(ROWS)
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write(table)


WRITERS = {
    "rows.feather": ROWS.to_feather,
    "rows.arrow": as_stream,
    "rows.xlsm": lambda path: ROWS.to_excel(path, engine="openpyxl"),
    "rows.dta": ROWS.to_stata,
    "rows.dta.gz": ROWS.to_stata,
    "rows.sav": lambda path: pyreadstat.write_sav(ROWS, path),
    "rows.zsav": lambda path: pyreadstat.write_sav(ROWS, path, compress=True),
    "rows.por": lambda path: pyreadstat.write_por(ROWS, path),
    "rows.xpt": lambda path: pyreadstat.write_xport(ROWS, path),
    "rows.csv.xz": ROWS.to_csv,
    "rows.csv.zip": ROWS.to_csv,
    "rows.parquet.gzip": lambda path: ROWS.to_parquet(path, compression="gzip"),
    "rows.jsonl.bz2": lambda path: ROWS.to_json(path, orient="records", lines=True),
    "rows.json.zip": lambda path: ROWS.to_json(path, orient="records"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_read_whole_or_refused(name):
    WRITERS[name](name)
    assert counts(name) == RIGHT
    saved(name, Path(name).read_bytes()[: Path(name).stat().st_size // 2])
    with pytest.raises(InputError):
        audit(name)


@pytest.mark.parametrize("name", ["rows.ods", "broken.ods", "merged.xls", "rows.sas7bdat.xz"])
def test_a_format_that_python_cannot_write_is_read(name):
    assert counts(SAVED / name) == RIGHT


def test_only_a_true_gap_in_an_open_document_is_missing():
    scored = {"decision": "score", "threshold": 0.5, "drop_missing": True}
    assert counts(SAVED / "rows.ods", **scored) == {"F": (1, 2), "M": (2, 3)}
    with pytest.raises(InputError, match="'#DIV/0!' in row 2"):
        audit(SAVED / "broken.ods", **scored)
    with pytest.raises(InputError, match=r"row 2 .*Save the file as xlsx"):
        audit(SAVED / "merged.ods")


@pytest.mark.parametrize("packing", ["gz", "zst", "bz2", "lz4"])
@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_a_packed_file_that_lacks_its_end_is_refused(ending, packing):
    whole = {"csv": CSV.encode(), "jsonl": lines(ROWS.to_dict("records")).encode()}.get(ending)
    whole = whole or ROWS.to_parquet()
    cut = whole.rfind(b"\n", 0, -1) + 1
    codec = {"gz": "gzip", "zst": "zstd"}.get(packing, packing)
    with pa.CompressedOutputStream(name := f"rows.{ending}.{packing}", codec) as stream:
        stream.write(whole[:cut])
    with pa.CompressedOutputStream("end", codec) as stream:
        stream.write(whole[cut:])
    packed = Path(name).read_bytes() + Path("end").read_bytes()
    assert counts(saved(name, packed)) == RIGHT
    with pytest.raises(InputError, match="cannot be read: "):
        audit(saved(name, packed[:-12]))


def test_an_archive_holds_one_table():
    ROWS.to_excel("rows.xlsx")
    members = [("a/rows.xlsx", Path("rows.xlsx").read_bytes()), ("__MACOSX/a/._rows.xlsx", "x")]
    assert counts(zipped("one.zip", [*members, ("README.md", "x")])) == RIGHT
    with pytest.raises(InputError, match=r"'a\.csv', 'b\.csv'.*Unpack"):
        audit(zipped("two.zip", [("a.csv", CSV), ("b.csv", CSV)]))


@pytest.mark.parametrize(("ending", "pack"), [(".bz2", bz2.compress), (".xz", lzma.compress)])
def test_a_packed_copy_in_a_folder_is_refused(ending, pack):
    saved("all/rows.csv", CSV)
    saved("all/rows.csv" + ending, pack(CSV.encode()))
    with pytest.raises(InputError, match="same rows"):
        audit("all")


@pytest.fixture(params=["rows.dta", "rows.sav"])
def labelled(request):
    def write(labels, **columns):
        writer = pyreadstat.write_dta if request.param == "rows.dta" else pyreadstat.write_sav
        writer(ROWS.assign(**columns), request.param, variable_value_labels=labels)
        return request.param

    return write


def test_labels_say_what_codes_mean(labelled):
    labels = {"sex": {1: "F", 2: "M"}, "hired": {0: "Yes", 1: "No"}}
    path = labelled(labels, sex=[1, 1, 1, 2, 2, 2], hired=1 - ROWS.hired)
    assert counts(path) == RIGHT
    assert "value labels" in " ".join(audit(path).notes)
    assert counts(path, group="sex.code", decision="hired.code") == {"1": (2, 3), "2": (1, 3)}


def test_labels_neither_merge_values_nor_drop_those_without_one(labelled):
    path = labelled({"sex": {1: "Other", 2: "other"}}, sex=[1, 1, 2, 3, 3, np.nan])
    assert counts(path) == {"Other (1)": (1, 2), "other (2)": (0, 1), "3": (2, 2), None: (0, 1)}


def test_a_labelled_code_is_no_number_and_none_is_no_gap(labelled):
    path = labelled({"kids": {0: "None", 9: "Refused"}}, kids=[0, 0, 1, 4, 9, 9])
    with pytest.raises(InputError, match=r"(?s)(?=.*None \(0\))(?=.*kids\.code)"):
        audit(path, group="kids", bins="kids=2")
    for missing in (9, "Refused"):
        found = counts(path, group="kids.code", bins="kids.code=2", missing=missing)
        assert found == {"under 2": (1, 3), "2 and over": (1, 1), None: (1, 2)}
        assert counts(path, group="kids", missing=missing)[None] == (1, 2)


def test_declared_missing_values_are_missing():
    ranges = {"age": [{"lo": 97, "hi": 99}], "sex": ["X"]}
    rows = ROWS.assign(age=[30, 40, 98, 99, 70, 80], sex=list("FFXMMM"))
    labels = {"age": {98: "Refused"}}
    pyreadstat.write_sav(rows, "rows.sav", missing_ranges=ranges, variable_value_labels=labels)
    rows = ROWS.assign(age=pd.Series([30, 40, "a", np.nan, 70, 80], dtype=object))
    pyreadstat.write_dta(rows, "rows.dta", missing_user_values={"age": ["a"]})
    for path in ("rows.sav", "rows.dta"):
        found = counts(path, group="age", bins="age=62")
        assert found == {"under 62": (1, 2), "62 and over": (1, 2), None: (1, 2)}
    assert counts("rows.sav")[None] == (0, 1)


def test_a_stata_float_reaches_its_own_threshold():
    ROWS.assign(hired=np.float32(0.7) * ROWS.hired.astype("float32")).to_stata("rows.dta")
    assert counts("rows.dta", threshold=0.7) == RIGHT
    with pytest.raises(InputError, match="--sheet does not apply"):
        audit("rows.dta", sheet="May")


NESTED = [{"doc": {"who": {"sex": s}, "n": 1}, "out": {"hired": h}} for s, h in ROWS.to_numpy()]


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.parquet", "rows.feather"])
def test_dots_lead_to_nested_fields(name):
    records = [*NESTED, {"doc": None, "out": {"hired": 1}}]
    saved("rows.jsonl", lines(records))
    pyarrow.parquet.write_table(pa.Table.from_pylist(records), "rows.parquet")
    pd.DataFrame(records).to_feather("rows.feather")
    assert counts(name, group="doc.who.Sex", decision="out.hired") == RIGHT | {None: (1, 1)}
    assert counts(name, group=["doc.n", "out.hired"], decision="out.hired")[None] == (1, 1)
    with pytest.raises(InputError, match=r"Did you mean 'doc\.who\.sex'"):
        audit(name, group="doc.who.sx", decision="out.hired")
    for decision in ("out.hired", "hired"):
        with pytest.raises(InputError, match=r"Did you mean '(doc\.who\.sex|out\.hired)'\?"):
            audit(name, decision=decision)


def test_json_has_lists_and_keys_with_dots_and_one_spelling():
    records = [{"a.b": {"c.d": s}, "said": [[h, 5]]} for s, h in ROWS.to_numpy()]
    options = {"group": "a.b.c.d", "decision": "said.0.0"}
    assert counts(saved("rows.jsonl", lines(records)), **options) == RIGHT
    with pytest.raises(InputError, match="one spelling"):
        audit(saved("rows.jsonl", lines([*records, {"a.b": {"C.d": "F"}}])), **options)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("name", ["run.eval", "run.json"])
def test_logs_of_inspect(name):
    def log(epochs, status):
        samples = [
            {"id": at, "epoch": e, "metadata": {"sex": s}, "scores": {"match": {"value": "IC"[h]}}}
            for e in epochs
            for at, (s, h) in enumerate(ROWS.to_numpy())
        ]
        header = {"version": 2, "status": status, "eval": {}}
        saved("run.json", json.dumps(header | {"samples": samples}, indent=2))
        retried = [samples[0] | {"scores": None}, *samples]
        members = [(f"samples/{s['id']}_epoch_{s['epoch']}.json", json.dumps(s)) for s in retried]
        zipped("run.eval", [*members, ("header.json", json.dumps(header))], zipfile.ZIP_ZSTANDARD)
        return name

    options = {"group": "metadata.sex", "decision": "scores.match.value", "positive": "C"}
    assert counts(log([1], "success"), **options) == RIGHT
    assert "'cancelled'" in " ".join(audit(log([1], "cancelled"), **options).notes)
    with pytest.raises(InputError, match="--within epoch"):
        audit(log([1, 2], "success"), **options)
    assert audit(name, within="epoch", **options).rows == 12


def test_sparks_json_parts_omit_nulls_but_may_not_rename():
    saved(f"out/{PART.format(0)}.json.gz", gzip.compress(b""))
    saved(f"out/{PART.format(1)}.json", lines([{"hired": 1}]))
    saved(f"out/{PART.format(2)}.json", lines(ROWS.to_dict("records")))
    assert counts("out") == RIGHT | {None: (1, 1)}
    assert "'sex' counts as missing" in " ".join(audit("out").notes)
    saved(f"out/{PART.format(3)}.json", lines([{"gender": "F", "hired": 1}]))
    with pytest.raises(InputError, match="no column 'sex'"):
        audit("out")


@pytest.mark.parametrize("cell", [r'"a \"b\", c\\"', r'"a ""b"", c\"'])
def test_sparks_csv_parts_quote_in_either_way(cell):
    saved(f"out/{PART.format(0)}.csv", "")
    saved(f"out/{PART.format(1)}.csv", f'{cell},1\nx\\y,0\n"",1\n')
    found = counts("out", columns="sex,hired")
    assert found == {'a "b", c\\': (1, 1), "x\\y": (0, 1), None: (1, 1)}


@pytest.mark.parametrize("title", ["Applicants,,", "Applicants, May 2026", "All applicants"])
def test_a_title_above_a_file_with_no_header(title):
    rows = ROWS.assign(job="x").to_csv(index=False, header=False)
    assert counts(saved("rows.csv", f"{title}\n{rows}"), columns="sex,hired,job") == RIGHT
    assert "1 title row" in " ".join(audit("rows.csv", columns="sex,hired,job").notes)


@pytest.mark.parametrize("damaged", ["F,,", "F,1", "Not known,1", "7,,"])
def test_a_damaged_first_row_is_no_title(damaged):
    rows = ROWS.assign(job="x").to_csv(index=False, header=False)
    with pytest.raises(InputError):
        audit(saved("rows.csv", f"{damaged}\n{rows}"), columns="sex,hired,job")


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("rows.rds", gzip.compress(b"X\n"), "an R data file"),
        ("rows.pkl", pickle.dumps([1]), "a pickle"),
        ("rows.xml", b"<rows>\n</rows>", "a document"),
        ("rows.tar.gz", gzip.compress(b"rows.csv\0\0\0"), "an archive"),
    ],
)
def test_data_of_another_kind_is_named(name, content, kind):
    with pytest.raises(InputError, match=f"is {kind}"):
        audit(saved(name, content))


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("new.csv", CSV, "is a table"),
        ("new.csv.gz", gzip.compress(CSV.encode()), "is a table"),
        ("new.xlsx", b"PK\3\4", "is a table"),
        ("new.jsonl", lines([{"a": 1}] * 2), "is a table"),
        ("new.pt", b"PK\3\4", "PyTorch"),
        ("new.cbm", b"CBM1", "CatBoost"),
        ("new.txt", "1\n0\n1\n", "is not an XGBoost"),
        ("new.txt", "0.25\n0.5\n", "is not an XGBoost"),
        ("new.bin", b"", "is not an XGBoost"),
    ],
)
def test_only_what_could_be_a_pickle_is_called_one(name, content, kind):
    with pytest.raises(InputError, match=kind) as refusal:
        stillfair.check(ROWS, group="sex", decision="hired", update=Path(saved(name, content)))
    assert "pickle" not in str(refusal.value)


@pytest.mark.parametrize("writer", ["to_excel", "to_csv"])
@pytest.mark.parametrize("reading", [{"threshold": 0.5}, {"positive": "1"}], ids=str)
def test_a_broken_formula_is_neither_missing_nor_a_refusal(tmp_path, writer, reading):
    def audited(error, **options):
        path = tmp_path / ("rows.csv" if writer == "to_csv" else "rows.xlsx")
        rows = pd.DataFrame({"sex": list("FFMM"), "hired": [1, error, 0, 1], "other": "#REF!"})
        getattr(rows, writer)(path)
        asked = {"group": "sex", "decision": "hired", "drop_missing": True}
        return stillfair.audit(path, **asked, **reading, **options)

    with pytest.raises(InputError, match="has '#DIV/0!'"):
        audited("#DIV/0!")
    assert audited("#N/A").rows == audited("#DIV/0!", missing="#DIV/0!").rows == 3


def test_a_process_that_has_read_json_can_fork(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"sex": "F", "hired": 1}\n{"sex": "M", "hired": 0}\n')
    script = (
        "import os, stillfair, sys\n"
        "def rows(): return stillfair.audit('rows.jsonl', group='sex', decision='hired').rows\n"
        "rows()\n"
        "sys.exit(os.waitstatus_to_exitcode(os.wait()[1]) if os.fork() else 5 + rows())"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, timeout=60).returncode == 7
