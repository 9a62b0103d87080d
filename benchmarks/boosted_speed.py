"""CPU time of `prospect` with trees, on one thread. Name the studies to run, or none for all.

`acs` and `adult` train and check 50 boosted models. LightGBM fits the very same draws on the same
rows, with the rows binned once, and computes each model's gap and accuracy but no interval.
`forest` looks for a fairer forest on all of ACS.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

import stillfair
from measure import print_ratio
from paper_data import Study, acs, adult
from stillfair import _core

MODELS = 50


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def like(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        "objective": "binary",
        "num_iterations": settings["trees"],
        "max_depth": settings["max_depth"],
        "num_leaves": 2 ** settings["max_depth"],
        "learning_rate": settings["learning_rate"],
        "lambda_l2": settings["l2"],
        "min_sum_hessian_in_leaf": 1,
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }


def beside_lightgbm(study: Study, rows: pd.DataFrame) -> None:
    options = {"truth": "truth", "family": "boosted", "models": MODELS, "threads": 1}
    found, ours = timed(stillfair.prospect, rows, **options, **study.columns)

    codes = {name: rows[name].astype("category").cat.codes for name in study.categories}
    matrix = rows[study.features].assign(**codes).to_numpy(float)
    truth, first = rows["truth"].to_numpy(bool), (rows["group"] == rows["group"].min()).to_numpy()
    training = np.isin(np.arange(len(rows)), found.rows_for("training"))
    categories = list(range(len(study.numbers), len(study.features)))
    fixed = {"verbose": -1, "num_threads": 1}
    binned = lightgbm.Dataset(
        matrix[training], truth[training], categorical_feature=categories, params=fixed
    )
    _, fitting = timed(binned.construct)
    judged, truth, first = matrix[~training], truth[~training], first[~training]

    def fit(index: int) -> lightgbm.Booster:
        times = _core.resample("boosted", int(training.sum()), 0, index)
        drawn = binned.subset(np.flatnonzero(times).tolist(), fixed).construct()
        drawn.set_weight(times[times > 0])
        return lightgbm.train(like(found.models[index].settings), drawn)

    def check(booster: lightgbm.Booster) -> tuple[float, float]:
        made = booster.predict(judged, raw_score=True, num_threads=1) > 0
        return abs(made[first].mean() - made[~first].mean()), (made == truth).mean()

    boosters, seconds = timed(list, map(fit, range(MODELS)))
    results, checking = timed(list, map(check, boosters))
    fitting += seconds
    work = f"{study.name}, {len(rows):,} rows, {MODELS} boosted models"
    print_ratio(work, ours, "LightGBM", fitting + checking, 3)
    ahead = np.array([model.accuracy for model in found.models]) - np.array(results)[:, 1]
    print(
        f"  LightGBM's training alone {fitting:.2f} s; its mean accuracy "
        f"{np.mean(results, axis=0)[1]:.2%}, and ours {100 * ahead.mean():+.2f} points "
        f"({100 * ahead.min():+.2f} to {100 * ahead.max():+.2f} by model)"
    )


def on_acs() -> None:
    study = acs()
    beside_lightgbm(study, study.decided(slice(100_000, 130_000)).iloc[:100_000])


def on_adult() -> None:
    study = adult()
    beside_lightgbm(study, study.decided())


def forest() -> None:
    study = acs()
    rows = study.decided(slice(None, 100_000))
    options = {"truth": "truth", "family": "forest", "prefer": "fairness", "threads": 1}
    result, seconds = timed(stillfair.prospect, rows, **options, **study.columns)
    found = result.attempt
    print(
        f"ACS, {len(rows):,} rows, 200 forests and a fairer one: {seconds:.1f} s (target 20); "
        f"confirmed {found.confirmed}; gap {found.audited_gap:.4f} -> {found.gap:.4f}; "
        f"accuracy {found.audited_accuracy:.2%} -> {found.accuracy:.2%}"
    )


if __name__ == "__main__":
    studies = {"acs": on_acs, "adult": on_adult, "forest": forest}
    for name in sys.argv[1:] or studies:
        studies[name]()
