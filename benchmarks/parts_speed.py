"""--classes and --cutoffs on 5 million rows at one thread, intervals included, beside the bare
rates from Polars and Fairlearn. Then the peak memory of a stream, as it grows tenfold."""

import os
import sys
import time
from functools import partial

from measure import best_seconds, print_ratio, run_process

ROWS = 5_000_000
BATCH = 250_000
PEER_ROWS = 100_000
cpu_seconds = partial(best_seconds, repeats=3, clock=time.process_time)


def drawn(rows: int, seed: int = 0) -> dict:
    import numpy as np

    random = np.random.default_rng(seed)
    score = random.random(rows)
    label = random.integers(5, size=rows, dtype=np.int8)
    return {
        "group": random.integers(4, size=rows, dtype=np.int8),
        "score": score,
        "rescored": score + 0.01 * random.normal(size=rows),
        "label": label,
        "relabelled": np.where(random.random(rows) < 0.02, 0, label),
    }


OPTIONS = {
    "classes": {"decision": "label", "update": "relabelled", "classes": "all"},
    "cutoffs": {"decision": "score", "update": "rescored", "cutoffs": (0.3, 0.7)},
}


def stream(name: str, batches: int) -> None:
    import pyarrow as pa

    import stillfair

    parts = (pa.record_batch(drawn(BATCH, seed)) for seed in range(batches))
    reader = pa.RecordBatchReader.from_batches(pa.record_batch(drawn(1)).schema, parts)
    stillfair.check(reader, group="group", threads=1, **OPTIONS[name])


def speed() -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars as pl
    from fairlearn.metrics import demographic_parity_difference

    import stillfair

    frame = pl.DataFrame(drawn(ROWS))
    few = frame.head(PEER_ROWS).to_pandas()
    for name, options in OPTIONS.items():
        columns = [options["decision"], options["update"]]

        def counts(column: str, name: str = name) -> object:
            # The counts from which the rates of 5 classes, or at 401 cut-offs, follow.
            key = pl.col(column)
            if name == "cutoffs":
                key = (key.clip(0.299, 0.7) * 1000).cast(pl.Int16)
            return frame.group_by("group", key).len()

        audited = {key: value for key, value in options.items() if key != "update"}
        given = {"data": frame, "group": "group", "threads": 1}
        audit = cpu_seconds(lambda given=given | audited: stillfair.audit(**given))
        check = cpu_seconds(lambda given=given | options: stillfair.check(**given))
        one, two = (cpu_seconds(lambda c=column, f=counts: f(c)) for column in columns)
        print_ratio(f"audit --{name}", audit, "Polars", one, None)
        print_ratio(f"check --{name}", check, "Polars", one + two, None)
        decided = few.label == 0 if name == "classes" else few.score >= 0.5
        peer = cpu_seconds(
            lambda decided=decided: demographic_parity_difference(
                decided, decided, sensitive_features=few.group
            ),
            repeats=1,
        )
        print(f"  Fairlearn, one gap with no interval on {PEER_ROWS:,} rows: {peer * 1e3:.0f} ms")


if sys.argv[1:]:
    stream(sys.argv[1], int(sys.argv[2]))
else:
    for name in OPTIONS:
        small, large = (run_process([sys.executable, __file__, name, n])[1] for n in ("8", "80"))
        print(f"--{name}: {small:.0f} MB for 2 million rows, {large:.0f} MB for 20 million")
    speed()
