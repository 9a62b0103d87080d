"""Leaves out the columns of a CSV file that nobody asked for and that hold no words.

Other columns are read only to find labels of totals, stray quotes and wholly empty rows. Text with
no quote can be cut at any line, and if the columns kept hold all its letters, the rest hold none.
"""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from stillfair._core import InputError
from stillfair._tables.arrays import rows_blank_in

# No digit, sign or space comes this late in UTF-8, and every letter does.
_FIRST_LETTER = ord("A")

# Whole lines as blocks of these columns, or of all if none is named.
Parse = Callable[[memoryview, Sequence[str]], list[pa.RecordBatch]]


def has_letters(cell: str) -> bool:
    return ord(max(cell, default=" ")) >= _FIRST_LETTER


def pieces_of(stream: Any, size: int, skipped_lines: int) -> Iterator[memoryview | None]:
    """Runs of whole lines. None stands for the rest, if that needs a reader of the whole file."""
    text = stream.read(size)
    above = re.match(rb"(?:[^\r\n]*+(?:\r\n?+|\n)){%d}" % skipped_lines, text)
    start = above.end() if above else len(text)
    while text:
        following = stream.read(size)
        stop = max(map(text.rfind, b"\r\n")) + 1 if following else len(text)
        # Arrow would drop a byte-order mark from the start of any piece.
        if stop <= start or text.find(b'"', start) >= 0 or text.startswith(codecs.BOM_UTF8, start):
            yield None
            return
        yield memoryview(text)[start:stop]
        text, start = text[stop:] + following, 0


def worded_blocks(
    pieces: Iterator[memoryview | None], parse: Parse, kept: set[str], delimiters_in_row: bytes
) -> Iterator[pa.RecordBatch | None]:
    """Blocks of the `kept` columns, and of any other that could matter. None as in `pieces_of`."""
    in_delimiters = _letters(delimiters_in_row)
    for piece in pieces:
        if piece is None:
            yield None
            return
        try:
            blocks = parse(piece, sorted(kept, key=int))
            found = sum(len(b) * in_delimiters + sum(map(_letters_in, b.columns)) for b in blocks)
            if found != _letters(piece) or any(rows_blank_in(b.columns, len(b)) for b in blocks):
                blocks = parse(piece, ())
                kept = kept.union(n for b in blocks for n in b.schema.names if _letters_in(b[n]))
        except InputError:  # its row would be counted from the start of the piece
            yield None
            return
        yield from blocks


def _letters(text: Any) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) >= _FIRST_LETTER))


def _letters_in(column: pa.Array) -> int:
    _, offsets, data = column.buffers()
    ends = np.frombuffer(offsets, np.int32, len(column) + 1, 4 * column.offset)
    return 0 if data is None else _letters(memoryview(data)[ends[0] : ends[-1]])
