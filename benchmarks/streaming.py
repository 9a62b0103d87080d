"""An audit of a large Parquet file beside a DuckDB GROUP BY, each as a process of its own.

Usage: streaming.py FOLDER [MILLIONS]. The generated files are kept in the folder for later runs.
"""

import subprocess
import sys
from pathlib import Path

from measure import print_ratio, run_process

STILLFAIR = Path(sys.executable).with_name("stillfair")
GENERATE = """
COPY (SELECT ['White', 'Black or African American', 'Hispanic', 'Asian', 'Other']
               [(hash(i) % 5)::INT + 1] AS race,
             (hash(i + 1e12) % 100 < 40)::INT AS decision,
             (hash(i + 2e12) % 1000)::INT AS unread
      FROM range({rows}) AS numbers(i)) TO '{path}'
"""
GROUP_BY = "SELECT race, count(*), sum(decision) FROM '{path}' GROUP BY race"


def duckdb(query: str) -> list[str]:
    program = "import duckdb, sys; duckdb.execute(sys.argv[1]).fetchall()"
    return [sys.executable, "-c", program, query]


def main(folder: Path, millions: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    seconds = {}
    for size in (millions // 10, millions):
        path = folder / f"{size}m.parquet"
        if not path.exists():
            query = GENERATE.format(rows=size * 10**6, path=path)
            subprocess.run(duckdb(query), check=True, capture_output=True)
        audit = [STILLFAIR, "audit", path, "--group", "race", "--decision", "decision"]
        seconds[size], megabytes = min(run_process(audit) for _ in range(3))
        peer, _ = min(run_process(duckdb(GROUP_BY.format(path=path))) for _ in range(3))
        target = 1 / 1.5 if size == millions else None
        print_ratio(
            f"audit of {size}M rows in {megabytes:.0f} MB", seconds[size], "DuckDB", peer, target
        )
    print(
        f"Ten times the rows takes {seconds[millions] / seconds[millions // 10]:.1f} times as long."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 200)
