"""What a file's name says that it holds."""

import os
import re
from functools import lru_cache

# A module of this package, and its class.
DELIMITED = ("delimited", "DelimitedTable")
JSON = ("json_lines", "JsonTable")
PARQUET = ("parquet", "ParquetTable")
PARQUET_ENDINGS = (".parquet", ".parq", ".pq")
JSON_LINES_ENDINGS = (".jsonl", ".ndjson", ".json")
_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data"), DELIMITED),
    **dict.fromkeys(PARQUET_ENDINGS, PARQUET),
    **dict.fromkeys((*JSON_LINES_ENDINGS, ".eval"), JSON),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), ("sheets", "SheetTable")),
    **dict.fromkeys((".feather", ".arrow", ".arrows", ".ipc"), ("feather", "FeatherTable")),
    **dict.fromkeys(
        (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt"), ("labelled", "LabelledTable")
    ),
}
# By the names that Arrow gives them, if it reads them.
COMPRESSIONS = {
    **{".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2"},
    **{".lz4": "lz4", ".xz": None, ".zip": None},
}
DATA_ENDING = "|".join(map(re.escape, _READERS))
PACKED_ENDING = "|".join(map(re.escape, COMPRESSIONS))

_EXPORT = "Export its table as CSV or Parquet."
_OTHERS = {
    ".rds .rda .rdata": ("an R data file", "Save it from R with write.csv or write_parquet."),
    ".pkl .pickle .joblib": ("a pickle", "Load it in Python if you trust it, and pass the table."),
    ".db .sqlite .sqlite3 .duckdb .mdb .accdb": ("a database", _EXPORT),
    ".npy .npz": ("a NumPy file", "Load it with numpy.load, and pass the array."),
    ".h5 .hdf5 .hdf": ("an HDF5 file", _EXPORT),
    ".avro": ("an Avro file", _EXPORT),
    ".orc": ("an ORC file", _EXPORT),
    ".mat": ("a MATLAB file", _EXPORT),
    ".numbers": ("an Apple Numbers file", "Export it as xlsx or CSV."),
    ".pdf .doc .docx .rtf .html .htm .xml .ipynb": ("a document", _EXPORT),
    ".tar .tgz .7z .rar": ("an archive", "Unpack it, and give the file or the folder."),
    ".snappy .deflate": ("a file in Hadoop's compression", "Write it with gzip or as Parquet."),
    ".sas7bcat": ("a SAS catalog of formats", "Give the .sas7bdat file that holds the rows."),
    ".onnx .ubj .skops": ("a model", "Give the rows first, and the model as --decision."),
}


@lru_cache(maxsize=8)
def endings_of(name: str) -> tuple[str, str]:
    """That of its format and that of its compression. Either may be empty."""
    stem, last = os.path.splitext(name.lower())
    return (os.path.splitext(stem)[1], last) if last in COMPRESSIONS else (last, "")


def reader_of(name: str) -> tuple[str, str]:
    return _READERS.get(endings_of(name)[0], DELIMITED)


def is_table(name: str) -> bool:
    return endings_of(name)[0] in _READERS


def other_kind(name: str) -> tuple[str, str] | None:
    """What a file is that no reader takes, and the way round."""
    ending = endings_of(name)[0]
    return next((kind for endings, kind in _OTHERS.items() if ending in endings.split()), None)
