"""Plain copies of what a reader cannot take as it lies: pipes, archives and programs' logs."""

import json
import lzma
import os
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from stillfair._core import InputError
from stillfair._tables.folders import is_passed_over
from stillfair._tables.formats import COMPRESSIONS, DELIMITED, PARQUET, endings_of, reader_of
from stillfair._text import listed, name_key, quoted

_INSPECT_START = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_SPARK_PART = re.compile(r"part-\d+-.*[-.]c\d{3}\.csv(\.\w+)?")
_QUOTED = rb'"[^"]*(?:""[^"]*)*"'
_DOUBLED_QUOTES = re.compile(rb'(?:[^"]++|(?<![^,;\t|\n])%s(?![^,;\t|\r\n]))*+' % _QUOTED)
_SPARK_CELL = re.compile(rb'"(?:[^"\\]|\\.)*+"', re.DOTALL)


class Copy:
    """A temporary file. It has no name, so a kill leaves none, and it goes when this does."""

    def __init__(self, write: Callable[[IO[bytes]], object]) -> None:
        with tempfile.TemporaryFile() as file:
            write(file)
            descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, descriptor)
        self.path = f"/dev/fd/{descriptor}"

    @classmethod
    def of(cls, stream: Any) -> "Copy":
        return cls(lambda file: shutil.copyfileobj(stream, file))


@dataclass(frozen=True)
class Plain:
    """A file as its reader takes it."""

    place: str | Copy
    # Its ending chooses the reader.
    name: str
    notes: list[str] = field(default_factory=list)

    @property
    def path(self) -> str:
        return self.place.path if isinstance(self.place, Copy) else self.place

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """With a position of its own, which openings of a copy could otherwise share."""
        with pa.OSFile(self.path) as file:
            stream = file.get_stream(0, file.size())
            codec = isinstance(self.place, str) and COMPRESSIONS.get(endings_of(self.name)[1])
            yield pa.CompressedInputStream(stream, codec) if codec else stream


def unpacked(path: str, label: str, needed: Sequence[str]) -> Plain:
    file = _decompressed(Plain(path, os.path.basename(path)), label)
    ending = endings_of(file.name)[0]
    if ending == ".eval" or (ending == ".json" and _starts_as_inspect_log(file)):
        return _inspect_samples(file, label, needed)
    return _with_doubled_quotes(file) if _SPARK_PART.fullmatch(file.name) else file


def _decompressed(file: Plain, label: str) -> Plain:
    packing = endings_of(file.name)[1]
    if not packing or _is_read_as_it_lies(file, packing):
        return file
    if packing == ".zip":
        with opened_archive(file, label) as archive:
            names = [
                member.filename
                for member in archive.infolist()
                if not member.is_dir() and not is_passed_over(member.filename)
            ]
            if len(names) != 1:
                raise InputError(
                    f"{label} holds {listed(names) or 'no data file'}, where one file is needed. "
                    "Unpack it, and give the file or the folder."
                )
            # pandas may name the member after the archive, ending and all.
            name = names[0].removesuffix(".zip")
            with archive.open(names[0]) as stream:
                return Plain(Copy.of(stream), name if Path(name).suffix else Path(file.name).stem)
    try:
        with lzma.open(file.path) if packing == ".xz" else file.opened() as stream:
            return Plain(Copy.of(stream), Path(file.name).stem)
    except lzma.LZMAError as error:
        raise InputError(f"{label} cannot be read: {error}") from None


def _is_read_as_it_lies(file: Plain, packing: str) -> bool:
    """JSON never is, as DuckDB takes a stream that was cut short for a shorter file."""
    if reader_of(file.name) != PARQUET:
        return reader_of(file.name) == DELIMITED and bool(COMPRESSIONS[packing])
    # The ending may only tell what is used inside.
    with open(file.path, "rb") as stream:
        return stream.read(4) == b"PAR1"


@contextmanager
def opened_archive(file: Plain, label: str) -> Iterator[Any]:
    # Inspect packs its logs with Zstandard.
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile
    try:
        with zipfile.ZipFile(file.path) as archive:
            yield archive
    except (zipfile.BadZipFile, RuntimeError, zlib.error, lzma.LZMAError, ZstdError):
        raise InputError(
            f"{label} cannot be read as a zip archive. It is damaged, or needs a password or "
            "another program. Unpack it, and give what it holds."
        ) from None


def _starts_as_inspect_log(file: Plain) -> bool:
    with file.opened() as stream:
        return bool(_INSPECT_START.match(stream.read(256)))


def _inspect_samples(file: Plain, label: str, needed: Sequence[str]) -> Plain:
    """An evaluation log of Inspect, as a line of JSON for each sample."""
    epochs = set()

    def lines_of(samples: Any) -> Copy:
        def line(sample: dict[str, Any]) -> bytes:
            epochs.add(sample["epoch"])
            kept = {key: sample[key] for key in sample if key not in ("events", "attachments")}
            return json.dumps(kept).encode() + b"\n"

        return Copy(lambda copy: copy.writelines(map(line, samples)))

    try:
        if endings_of(file.name)[0] == ".eval":
            with opened_archive(file, label) as archive:
                # A sample that was run again is written again under its name, and the last counts.
                names = dict.fromkeys(archive.namelist())
                log = json.loads(archive.read("header.json")) if "header.json" in names else {}
                samples = (n for n in names if n.startswith("samples/") and n.endswith(".json"))
                copy = lines_of(json.loads(archive.read(name)) for name in samples)
        else:
            with file.opened() as stream:
                log = json.loads(stream.read())
            copy = lines_of(log.get("samples") or ())
        status = str(log.get("status", "started"))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{label} cannot be read as a log of Inspect. It is damaged.") from None
    if not epochs:
        raise InputError(f"{label} is a log of Inspect that holds no samples.")
    if len(epochs) > 1 and not {"epoch", "id"} & set(map(name_key, needed)):
        raise InputError(
            f"{label} holds each sample in {len(epochs):,} epochs, which would count as more "
            "evidence than they are. Give --within epoch."
        )
    unfinished = f"The run in {label} has the status {quoted(status)}, so samples may be missing."
    return Plain(copy, "samples.jsonl", [unfinished] * (status != "success"))


def _with_doubled_quotes(file: Plain) -> Plain:
    """Unless told otherwise, Spark writes a quote inside a value as \\" where others double it."""
    with file.opened() as stream:
        last = b""
        while (block := stream.read(1 << 22)) and b'\\"' not in last + block:
            last = block[-1:]
    if not block:
        return file
    with file.opened() as stream:
        text = stream.read()
    if _DOUBLED_QUOTES.fullmatch(text):
        return file

    def doubled(cell: re.Match[bytes]) -> bytes:
        return re.sub(rb'\\(["\\])', lambda pair: pair[1].replace(b'"', b'""'), cell[0])

    return Plain(Copy(lambda copy: copy.write(_SPARK_CELL.sub(doubled, text))), "part.csv")
