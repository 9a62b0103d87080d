"""An audit of files of several shapes, beside Polars and DuckDB counting the same groups.

Usage: file_shapes.py [THREADS]. At one thread it gives CPU time, and otherwise time on the clock.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

THREADS = int(sys.argv[1]) if sys.argv[1:] else 1
os.environ["POLARS_MAX_THREADS"] = str(THREADS)

import duckdb  # noqa: E402
import numpy as np  # noqa: E402
import polars as pl  # noqa: E402

import stillfair  # noqa: E402
from measure import best_seconds  # noqa: E402

FILES = 2000


def rows(count: int, columns: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    others = {f"x{at}": random.integers(1000, size=count) for at in range(columns - 2)}
    sex = pl.Series(["F", "M"]).gather(random.integers(2, size=count))
    return pl.DataFrame({"sex": sex, "hired": random.integers(2, size=count), **others})


def write_shapes(folder: Path) -> dict[str, str]:
    for at, part in enumerate(rows(200 * FILES, 8).iter_slices(200)):
        part.write_csv(folder / f"part-{at}.csv")
        part.write_parquet(folder / f"part-{at}.parquet")
        part.write_parquet(folder / f"snappy-{at}.parquet", compression="snappy")
        part.write_ndjson(folder / f"part-{at}.jsonl")
    rows(20_000, 1000).write_csv(folder / "wide.csv")
    rows(3_000_000, 8).write_csv(folder / "long.csv")
    rows(1_500_000, 8).write_csv(folder / "quoted.csv", quote_style="non_numeric")
    return {
        f"{FILES:,} CSV files of 200 rows": f"{folder}/part-*.csv",
        f"{FILES:,} Parquet files of 200 rows": f"{folder}/part-*.parquet",
        "The same packed with Snappy, not Zstandard": f"{folder}/snappy-*.parquet",
        f"{FILES:,} JSON Lines files of 200 rows": f"{folder}/part-*.jsonl",
        "A CSV of 1,000 columns and 20,000 rows": f"{folder}/wide.csv",
        "A CSV of 8 columns and 3,000,000 rows": f"{folder}/long.csv",
        "Half as many rows, with text in quotes": f"{folder}/quoted.csv",
    }


def by_stillfair(place: str) -> None:
    stillfair.audit(place, group="sex", decision="hired", threads=THREADS)


def by_polars(place: str) -> None:
    scan = {".csv": pl.scan_csv, ".jsonl": pl.scan_ndjson}.get(Path(place).suffix, pl.scan_parquet)
    scan(place).group_by("sex").agg(pl.col("hired").sum(), pl.len()).collect()


def by_duckdb(place: str) -> None:
    with duckdb.connect(config={"threads": THREADS}) as database:
        database.sql(f"SELECT sex, sum(hired), count(*) FROM '{place}' GROUP BY sex").fetchall()


def best(work: Callable[[], object]) -> float:
    clock = time.process_time if THREADS == 1 else time.perf_counter
    return best_seconds(work, 5, clock)


if __name__ == "__main__":
    print("| Shape | stillfair | Polars | DuckDB | Time over the faster |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for shape, place in write_shapes(Path(scratch)).items():
            times = [best(partial(run, place)) for run in (by_stillfair, by_polars, by_duckdb)]
            cells = " | ".join(f"{seconds * 1e3:,.0f} ms" for seconds in times)
            print(f"| {shape} | {cells} | {times[0] / min(times[1:]):.2f} |")
