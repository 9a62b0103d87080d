"""An audit of a mean, with its intervals, beside a bare Polars group_by; and memory as rows grow.

Usage: means_speed.py [THREADS]. At one thread it gives CPU time, and otherwise time on the clock.
"""

import os
import resource
import sys
import time
from collections.abc import Callable, Iterator

THREADS = int(sys.argv[1]) if sys.argv[1:] else 1
os.environ["POLARS_MAX_THREADS"] = str(THREADS)

import numpy as np  # noqa: E402
import polars as pl  # noqa: E402
import pyarrow as pa  # noqa: E402

import stillfair  # noqa: E402
from measure import print_ratio  # noqa: E402

ROWS = 5_000_000
NAMES = np.array(["Asian", "Black", "Hispanic", "Other", "White"])


def best(work: Callable[[], object]) -> float:
    clock = time.process_time if THREADS == 1 else time.perf_counter
    times = []
    for _ in range(7):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def memory() -> None:
    random = np.random.default_rng(0)

    def batches(count: int) -> Iterator[pa.RecordBatch]:
        for _ in range(count):
            old = random.lognormal(4, 0.5, 250_000)
            yield pa.record_batch(
                {"group": random.integers(0, 5, old.size), "old": old, "new": old * 1.01}
            )

    for count in (20, 200):
        rows = pa.RecordBatchReader.from_batches(next(batches(1)).schema, batches(count))
        stillfair.check(
            rows,
            group="group",
            decision="old",
            update="new",
            metric="mean",
            epsilon=1,
            threads=THREADS,
        )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"A check of {count * 250_000:,} streamed rows: peak {peak:.0f} MB")


def speed() -> None:
    random = np.random.default_rng(0)
    codes = pl.Series(random.integers(0, NAMES.size, ROWS))
    text = pl.Series(NAMES).gather(codes)
    prices = random.lognormal(4, 0.5, ROWS)
    for kind, group in {
        "text": text,
        "categories": text.cast(pl.Categorical),
        "integers": codes,
    }.items():
        rows = pl.DataFrame({"group": group, "price": prices})
        ours = best(
            lambda r=rows: stillfair.audit(
                r, group="group", decision="price", metric="mean", threads=THREADS
            )
        )  # type: ignore[misc]
        peer = best(lambda r=rows: r.group_by("group").agg(pl.col("price").mean()))  # type: ignore[misc]
        print_ratio(f"Means of {ROWS:,} rows, groups as {kind}", ours, "Polars", peer, 1)


if __name__ == "__main__":
    memory()
    speed()
