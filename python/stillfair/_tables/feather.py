"""Feather and other files of Arrow batches. One is held in memory."""

from collections.abc import Sequence

import pyarrow as pa

from stillfair._tables.memory import Frame, MemoryTable
from stillfair._tables.nested import inner_fields, inner_values
from stillfair._tables.table import Reading
from stillfair._tables.unpacking import Plain


class FeatherTable(MemoryTable):
    def __init__(self, file: Plain, label: str, reading: Reading, needed: Sequence[str]) -> None:
        reading.refuse(label, "columns", "delimiter", "encoding", "sheet")
        with pa.OSFile(file.path) as source:
            # Hugging Face's datasets are streams of batches, under the same ending.
            is_stream = source.read_at(6, 0) != b"ARROW1"
            source.seek(0)
            rows = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(source).read_all()
        # The engine follows the file's offsets as they stand.
        rows.validate(full=True)
        for steps in inner_fields(rows.schema, needed):
            rows = rows.append_column(".".join(steps), inner_values(rows[steps[0]], steps))
        super().__init__(Frame(rows.column_names, len(rows), rows.column, lambda *_: None), reading)
        self.label = label
