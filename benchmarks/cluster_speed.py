"""An audit of 20 million rows in 5 million clusters, and of as many text ids, beside DuckDB.

Each is a whole process on one Parquet file. A number sets the threads, 1 by default.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import run_process

ROWS = 20_000_000
THREADS = next((word for word in sys.argv[1:] if word.isdigit()), "1")
MAKE = f"""copy (
    select hash(i) % {ROWS // 4} * 7919 % 999999937 as person, 'person-' || person as name,
        'applicant-' || i * 7919 % 999999937 as id, ['F', 'M'][1 + (person % 2)::int] as sex,
        hash(i + 1) % 5 < 2 as approved
    from range({ROWS}) t(i)
) to 'FILE'"""
BY_CLUSTER = """select sex, count(*), sum(n), sum(y), sum(n * n), sum(n * y), sum(y * y) from (
    select sex, count(*) n, count_if(approved)::bigint y from 'FILE' group by COLUMN, sex
) group by sex"""
BY_ID = """select sex, count(*), sum(y), max(n) from (
    select first(sex) sex, count(*) n, count_if(approved)::bigint y from 'FILE' group by id
) group by sex"""


def duckdb(query: str, path: Path) -> list[str]:
    text = f"set threads = {THREADS}; set enable_progress_bar = false; {query}"
    return [
        sys.executable,
        "-c",
        f"import duckdb; duckdb.execute({text.replace('FILE', str(path))!r})",
    ]


def measured(command: list[str]) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, megabytes = run_process(command)
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, megabytes


def compare(path: Path) -> None:
    audit = [sys.executable, "-m", "stillfair", "audit", str(path), "--threads", THREADS]
    audit += ["--group", "sex", "--decision", "approved"]
    print("With neither: {:.2f} s, {:.2f} CPU s, {:.0f} MB".format(*measured(audit)))
    for option, column, query in (
        ("--cluster", "person", BY_CLUSTER),
        ("--cluster", "name", BY_CLUSTER),
        ("--id", "id", BY_ID),
    ):
        ours = measured([*audit, option, column])
        peer = measured(duckdb(query.replace("COLUMN", column), path))
        figures = (
            f"{own:.4g} {unit} against {other:.4g} ({own / other:.2f}x)"
            for own, other, unit in zip(ours, peer, ("s", "CPU s", "MB"), strict=True)
        )
        print(f"{option} {column}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "rows.parquet"
        subprocess.run(duckdb(MAKE, file), check=True)
        compare(file)
