"""Every command, through Python and the command line, on small and large generated files.

Usage: interfaces.py FOLDER [JOB ...]. The generated files are kept in the folder for later runs.
"""

import shlex
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from measure import run_process

STILLFAIR = Path(sys.executable).with_name("stillfair")
AUDITED = "--group sex --decision current"
SCORED = "--group sex --decision card --update card_retrained"
FEATURES = "--features age,income,debt_ratio,late_payments,purpose"
# Each job's large size, and its command. DATA is the file, and OUT a new folder.
JOBS = {
    "audit": (20_000_000, f"audit DATA {AUDITED} --truth repaid --group purpose"),
    "weights": (20_000_000, f"audit DATA {AUDITED} --weight income"),
    "ids": (20_000_000, f"audit DATA {AUDITED} --id applicant"),
    "check": (20_000_000, f"check DATA {AUDITED} --update retrained --update tuned"),
    "model": (20_000_000, f"check DATA {AUDITED} --update FOLDER/model.json --save OUT/c.json"),
    "model, ten files": (
        200_000_000,
        f"check DATA {AUDITED} --update FOLDER/model.json --save OUT/c.json",
    ),
    "report": (20_000_000, f"audit DATA {AUDITED} --save OUT/a.json --report OUT/a.html"),
    "verify": (20_000_000, "verify DATA.json DATA"),
    "against": (20_000_000, "check DATA --against DATA.json --update retrained"),
    "ll144": (20_000_000, f"audit DATA {AUDITED} --group purpose --layout ll144"),
    "monitor": (20_000_000, f"monitor DATA {AUDITED} --update retrained --state OUT/m.json"),
    "csv": (3_000_000, f"check DATA.csv {AUDITED} --update retrained"),
    "csv and model": (3_000_000, f"check DATA.csv {AUDITED} --update FOLDER/model.json"),
    "jsonl": (1_000_000, f"check DATA.jsonl {AUDITED} --update retrained"),
    "xlsx": (100_000, f"check DATA.xlsx {AUDITED} --update retrained"),
    "policy": (
        20_000_000,
        "check DATA --decision current --update retrained --policy FOLDER/p.toml",
    ),
    "top": (20_000_000, f"check DATA {SCORED} --top 0.3"),
    "cutoffs": (20_000_000, f"check DATA {SCORED} --cutoffs 640,700"),
    "mean": (20_000_000, f"check DATA {SCORED} --metric mean --epsilon 1"),
    "auc": (20_000_000, f"check DATA {SCORED} --metric auc --truth repaid"),
    "classes": (20_000_000, "audit DATA --group sex --decision purpose --classes all"),
    "clusters": (20_000_000, f"audit DATA {AUDITED} --cluster applicant"),
    "label": (
        1_000_000,
        f"label DATA {AUDITED} --update retrained --metric recall --labels 500 --write OUT/l.csv",
    ),
    "explain": (1_000_000, f"explain DATA {AUDITED} {FEATURES} --update FOLDER/model.json"),
    "repair": (1_000_000, f"repair DATA {AUDITED} --update FOLDER/model.json --truth repaid"),
    "queries": (1_000_000, f"audit DATA {AUDITED} {FEATURES} --queries 500"),
    "linear": (1_000_000, f"prospect DATA {AUDITED} {FEATURES} --family linear --models 50"),
    "mlp": (1_000_000, f"prospect DATA {AUDITED} {FEATURES} --family mlp --models 50"),
    "forest": (1_000_000, f"prospect DATA {AUDITED} {FEATURES} --family forest --models 50"),
    "boosted": (1_000_000, f"prospect DATA {AUDITED} {FEATURES} --family boosted --models 50"),
}


def generate(folder: Path) -> None:
    import numpy as np
    import pandas as pd
    import xgboost

    import stillfair
    from stillfair._api.demo import lending_data

    folder.mkdir(parents=True, exist_ok=True)
    pool = pd.concat(pd.DataFrame(lending_data(seed)) for seed in range(50))
    numbers = ["age", "income", "debt_ratio", "late_payments"]
    xgboost.XGBClassifier().fit(pool[numbers][:20_000], pool.current[:20_000]).save_model(
        folder / "model.json"
    )
    for rows in (1000, 1_000_000, 20_000_000):
        path = folder / f"{rows}.parquet"
        pd.concat([pool] * -(-rows // len(pool)))[:rows].assign(
            applicant=np.arange(rows)
        ).to_parquet(path, index=False)
        stillfair.audit(path, group="sex", decision="current", save=f"{path}.json")
    for rows, write, ending in (
        (3_000_000, partial(pd.DataFrame.to_csv, index=False), "csv"),
        (1_000_000, partial(pd.DataFrame.to_json, orient="records", lines=True), "jsonl"),
        (100_000, partial(pd.DataFrame.to_excel, index=False), "xlsx"),
    ):
        for size in (1000, rows):
            write(pd.concat([pool] * 3)[:size], folder / f"{size}.parquet.{ending}")
    tests = (f'[[test]]\ngroup = "{name}"\n' for name in ("sex", "race", "purpose"))
    (folder / "p.toml").write_text("".join(tests))
    (folder / "200000000.parquet").mkdir()
    for copy in range(10):
        # Copies of one table would be refused.
        other = pd.concat([pool.assign(income=pool.income + copy)] * (20_000_000 // len(pool)))
        other.to_parquet(folder / "200000000.parquet" / f"{copy}.parquet", index=False)


def time_call(words: list[str]) -> None:
    """The second of two calls, as the first also loads modules."""
    import stillfair
    from stillfair._cli.parser import parse

    for run in ("first", "second"):
        keywords = parse([word.replace("RUN", run) for word in words])
        start = time.perf_counter()
        getattr(stillfair, keywords.pop("command"))(**keywords)
    print(time.perf_counter() - start)


def main(folder: Path, names: list[str]) -> None:
    from tempfile import TemporaryDirectory

    if not (folder / "20000000.parquet.json").exists():
        subprocess.run([sys.executable, __file__, "--generate", folder], check=True)
    print("| Job | Python, 1,000 rows | Command | Large | Python | Command | Memory |")
    for name in names or JOBS:
        large, command = JOBS[name]
        with TemporaryDirectory() as out:

            def words(rows: int, command: str = command) -> list[str]:
                line = command.replace("DATA", f"FOLDER/{rows}.parquet")
                return [word.replace("FOLDER", str(folder)) for word in shlex.split(line)]

            cells = []
            for rows in (1000, large):
                own = [word.replace("OUT/", f"{out}/{rows}-RUN-") for word in words(rows)]
                call = float(subprocess.check_output([sys.executable, __file__, "--call", *own]))
                seconds, megabytes = run_process([STILLFAIR, *own])
                cells.append(f"{call * 1e3:,.{0 if call > 0.01 else 1}f} ms | {seconds:.2f} s")
        print(f"| {name} | {cells[0]} | {large:,} | {cells[1]} | {megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--generate":
        generate(Path(sys.argv[2]))
    elif sys.argv[1] == "--call":
        time_call(sys.argv[2:])
    else:
        main(Path(sys.argv[1]), sys.argv[2:])
