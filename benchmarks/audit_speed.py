"""Audits and checks beside Polars and Fairlearn, in one run at equal threads, intervals included.

Name parts to run only those: large, compas, updates, groups, command.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from fairlearn.metrics import MetricFrame, demographic_parity_difference, selection_rate

import stillfair
from measure import DATA, best_seconds, print_ratio

RACES = np.array(["White", "Black or African American", "Hispanic", "Asian", "Native", "Other"])
SHARES = [0.55, 0.15, 0.18, 0.07, 0.02, 0.03]
# A few runs of 10 ms can all fall in one busy moment of the machine.
SHORT_RUNS = 40
random = np.random.default_rng(0)


def applicants(rows: int, names: np.ndarray = RACES) -> pl.DataFrame:
    shares = SHARES if names is RACES else None
    group = pl.Series(names).gather(random.choice(len(names), rows, p=shares))
    return pl.DataFrame({"group": group, "decision": random.random(rows) < 0.4})


def large() -> None:
    rows = 5_000_000
    shapes = {
        "6 text groups": applicants(rows),
        "2 short text groups": applicants(rows, np.array(["F", "M"])),
        "200 text groups": applicants(rows, np.array([f"district {n}" for n in range(200)])),
    }
    for shape, frame in shapes.items():
        counts = frame.lazy().group_by("group").agg(pl.len(), pl.col("decision").sum())
        peer = best_seconds(counts.collect, SHORT_RUNS)
        forms = {"Polars": frame}
        if shape == "6 text groups":
            forms["pandas"] = frame.to_pandas()
        for form, table in forms.items():
            audit = partial(stillfair.audit, table, group="group", decision="decision")
            ours = best_seconds(audit, SHORT_RUNS)
            print_ratio(f"audit, 5M rows of {form}, {shape}", ours, "Polars group_by", peer, 2)

    frame = shapes["6 text groups"].to_pandas()
    ours = best_seconds(partial(stillfair.audit, frame, group="group", decision="decision"))
    sample = frame[:200_000]
    decisions = sample["decision"].astype(int)
    peer = best_seconds(
        lambda: demographic_parity_difference(
            decisions, decisions, sensitive_features=sample["group"]
        ),
        1,
    )
    print_ratio("audit, per million rows", ours / 5, "Fairlearn", peer * 5, 100)


def compas() -> None:
    frame = pd.read_csv(DATA / "compas" / "compas.csv")
    frame["flagged"] = (frame["decile_score"] >= 5).astype(int)
    peer = best_seconds(
        lambda: MetricFrame(
            metrics=selection_rate,
            y_true=frame["two_year_recid"],
            y_pred=frame["flagged"],
            sensitive_features=frame["race"],
            n_boot=100,
            ci_quantiles=[0.025, 0.975],
        ).difference_ci(),
        1,
    )
    audit = partial(stillfair.audit, frame, group="race", decision="flagged")
    print_ratio("audit of COMPAS", best_seconds(audit, 20), "MetricFrame, 100 resamples", peer, 500)
    all_rates = best_seconds(partial(audit, truth="two_year_recid"), 20)
    print_ratio("the same, with all five rates", all_rates, "MetricFrame, one rate", peer, None)


def updates() -> None:
    rows = 1_000_000
    frame = applicants(rows)
    old = frame["decision"].to_numpy()
    arrays = {f"u{n}": old ^ (random.random(rows, np.float32) < 0.03) for n in range(200)}
    frame = frame.with_columns(pl.Series(name, values) for name, values in arrays.items())
    counts = (
        frame.lazy()
        .group_by("group")
        .agg(
            pl.len(),
            pl.col("decision").sum(),
            pl.col(list(arrays)).sum(),
            (pl.col(list(arrays)) & pl.col("decision")).sum().name.suffix("_kept"),
        )
    )
    peer = best_seconds(counts.collect, 3)
    check = partial(stillfair.check, frame, group="group", decision="decision")
    for form, given in (("Polars columns", list(arrays)), ("NumPy arrays", arrays)):
        ours = best_seconds(partial(check, update=given), 3)
        print_ratio(f"check of 200 {form}, 1M rows", ours, "Polars counts", peer, 2)


def groups() -> None:
    rows = 1_000_000
    frame = applicants(rows, np.array([f"branch {n}" for n in range(1000)]))
    frame = frame.with_columns(
        truth=random.random(rows) < 0.5,
        update=frame["decision"] ^ pl.Series(random.random(rows) < 0.05),
    )
    given = {"group": "group", "decision": "decision"}
    seconds = best_seconds(partial(stillfair.audit, frame, truth="truth", **given), 1)
    print(f"audit of five rates, 1,000 groups: {seconds:.3f} s (target 2)")
    for rule in ("same-gaps", "same-value", "no-worse", "no-wider"):
        seconds = best_seconds(
            partial(stillfair.check, frame, update="update", rule=rule, **given), 1
        )
        print(f"check under {rule}, 1,000 groups: {seconds:.3f} s (target 2)")


def command() -> None:
    program = Path(sys.executable).with_name("stillfair")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "small.csv")
        applicants(1000).with_columns(update=pl.col("decision")).write_csv(path)
        for words in (["audit"], ["check", "--update", "update"]):
            line = [program, *words, path, "--group", "group", "--decision", "decision"]
            seconds = best_seconds(partial(subprocess.run, line, capture_output=True, check=False))
            print(f"stillfair {words[0]} on a small CSV: {seconds:.3f} s (target 0.5)")


if __name__ == "__main__":
    for part in (large, compas, updates, groups, command):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
