"""Parquet's totals."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import stillfair
from stillfair import InputError
from stillfair._tables import open_table


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
