"""AUC by group with its intervals, beside scikit-learn's without, and the memory of a long file.

Usage: auc_speed.py [memory]. Both take one thread, and the times are CPU time.
"""

import sys
import tempfile
import time
from pathlib import Path

from measure import best_seconds, print_ratio, run_process

ROWS = 5_000_000
WRITE = """
import sys, duckdb
duckdb.execute(f'''COPY (SELECT i % 2 AS g, hash(i) % 3 = 0 AS y, random() + y::INT / 2 AS score
                         FROM range({sys.argv[1]}) AS numbers(i)) TO '{sys.argv[2]}' ''')
"""


def speed(groups: int) -> None:
    import numpy as np
    import pandas as pd
    from sklearn.metrics import roc_auc_score

    import stillfair

    random = np.random.default_rng(0)
    truth = (random.random(ROWS) < 0.3).astype(np.int8)
    score = 1 / (1 + np.exp(1.5 - 1.3 * truth - random.normal(size=ROWS)))
    rows = pd.DataFrame({"group": random.integers(groups, size=ROWS), "y": truth, "score": score})
    ours: list[float | None] = []
    theirs: list[float] = []

    def audit() -> None:
        result = stillfair.audit(
            rows, group="group", decision="score", truth="y", metric="auc", threads=1
        )
        ours[:] = [group.estimate for group in result.metrics["auc"].groups]

    def peer() -> None:
        theirs[:] = [roc_auc_score(own.y, own.score) for _, own in rows.groupby("group")]

    seconds = best_seconds(audit, 5, time.process_time), best_seconds(peer, 2, time.process_time)
    apart = np.abs(np.array(ours) - theirs).max()
    work = f"AUC of {groups} groups, within {apart:.1g}"
    print_ratio(work, seconds[0], "scikit-learn", seconds[1], 10)


def memory(folder: Path) -> None:
    for rows in (ROWS, 4 * ROWS):
        path = folder / "rows.parquet"
        run_process([sys.executable, "-c", WRITE, str(rows), path])
        options = ["--group=g", "--decision=score", "--truth=y", "--metric=auc", "--threads=1"]
        command = Path(sys.executable).with_name("stillfair")
        print(f"{rows:,} rows: {run_process([command, 'audit', path, *options])[1]:.0f} MB")


if __name__ == "__main__":
    if sys.argv[1:] == ["memory"]:
        with tempfile.TemporaryDirectory() as scratch:
            memory(Path(scratch))
    else:
        speed(2)
        speed(5)
