"""Queries saved against uniform sampling, coverage, and the work between queries, on ACS rows."""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import stillfair
from paper_data import acs

POOL = 100_000
FITTED_ON = slice(POOL, POOL + 50_000)
# The design was tuned on the first 150,000 rows. Without --tuning, none of those plays any part.
STUDY = acs()
if "--tuning" not in sys.argv:
    STUDY = replace(STUDY, rows=STUDY.rows[FITTED_ON.stop :].reset_index(drop=True))
ROWS = STUDY.rows.assign(SEX=STUDY.rows["group"])
FEATURES = [*STUDY.features, "SEX"]

Decisions = NDArray[np.bool_]


def logistic() -> Decisions:
    """On the ten columns as numbers, as Ding et al. fit it."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), LogisticRegression())
    return (
        model.fit(ROWS[FEATURES][FITTED_ON], ROWS["truth"][FITTED_ON]).predict(ROWS[FEATURES]) > 0
    )


def one_hot() -> Decisions:
    """A logistic regression with some 800 weights, too many to learn from the budget."""
    return STUDY.decided(FITTED_ON)["decision"].to_numpy() > 0


def boosted() -> Decisions:
    from lightgbm import LGBMClassifier

    model = LGBMClassifier(verbose=-1, n_jobs=1)
    return (
        model.fit(ROWS[FEATURES][FITTED_ON], ROWS["truth"][FITTED_ON]).predict(ROWS[FEATURES]) > 0
    )


def unlearnable() -> Decisions:
    return np.random.default_rng(0).random(len(ROWS)) < np.where(ROWS["SEX"] == 1, 0.55, 0.3)


def hidden() -> Decisions:
    """The logistic model, but it refuses the 3% of women nearest to 45 whom that would accept."""
    decisions, women = logistic(), (ROWS["SEX"] == 2).to_numpy()
    distance = np.where(decisions & women, abs(ROWS["AGEP"] - 45) + ROWS["OCCP"] / 1e4, np.inf)
    return decisions & (distance > np.sort(distance)[int(0.03 * women.sum())])


# Each black box, with its budget.
CASES: dict[str, tuple[Callable[[], Decisions], int]] = {
    "logistic": (logistic, 1000),
    "lightgbm": (boosted, 3000),
    "unlearnable": (unlearnable, 1000),
    "hidden": (hidden, 1000),
    "one-hot": (one_hot, 1000),
}


def gap_in(result: stillfair.AuditResult) -> stillfair.Interval:
    return result.metrics["selection_rate"].gap


def uniform_queries(pool: pd.DataFrame, width: float) -> int:
    """The size of a uniform sample, with the expected counts, whose interval is this wide."""
    cells = pool.groupby(["group", "made"]).size().reset_index(name="rows")
    low, high = 10, 10**7
    while high - low > 1:
        size = (low + high) // 2
        sample = cells.assign(rows=(cells["rows"] * size / len(pool)).round())
        gap = gap_in(stillfair.audit(sample, group="group", decision="made", count="rows"))
        low, high = (size, high) if gap.high - gap.low > width else (low, size)
    return high


def study(name: str, runs: int, scope: str) -> None:
    black_box, queries = CASES[name]
    everyone = ROWS.assign(made=black_box())
    described = everyone[:POOL] if scope == "pool" else everyone
    true = gap_in(stillfair.audit(described, group="group", decision="made")).estimate
    options = {"group": "group", "decision": "made", "features": FEATURES, "scope": scope}
    options["categorical"] = STUDY.categories if name == "one-hot" else None
    gaps, families = [], Counter[str]()
    for seed in range(runs):
        pool = (
            described if scope == "pool" else everyone.sample(POOL, replace=True, random_state=seed)
        )
        result = stillfair.audit(pool, queries=queries, seed=seed, threads=1, **options)
        gaps.append(gap_in(result))
        families[result.to_dict()["surrogate"]["family"]] += 1
    width = np.mean([gap.high - gap.low for gap in gaps])
    uniform = uniform_queries(described, width)
    corrected = uniform / (1 + uniform / POOL * (scope == "pool"))
    print(
        f"{name}, {scope}, {queries:,} queries, {runs} runs: width {width:.4f}; uniform sampling "
        f"needs {uniform / queries:.2f}x, or {corrected / queries:.2f}x with a finite-pool "
        f"correction; coverage {np.mean([gap.low <= true <= gap.high for gap in gaps]):.1%}; "
        f"{dict(families)}",
        flush=True,
    )


def seconds_on_a_million(name: str) -> None:
    black_box, queries = CASES[name]
    pool = ROWS.assign(made=black_box()).sample(10**6, replace=True, random_state=0)
    start = time.perf_counter()
    stillfair.audit(
        pool,
        group="group",
        decision="made",
        features=FEATURES,
        categorical=STUDY.categories if name == "one-hot" else None,
        queries=queries,
    )
    print(f"{name}, a million rows: {time.perf_counter() - start:.2f} s in all", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--scope", choices=["pool", "population"], default="pool")
    parser.add_argument("--time", action="store_true", help="time a pool of a million instead")
    parser.add_argument("--tuning", action="store_true", help="use the rows that it was tuned on")
    asked = parser.parse_args()
    for case in asked.cases:
        if asked.time:
            seconds_on_a_million(case)
        else:
            study(case, asked.runs, asked.scope)
