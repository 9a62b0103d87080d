"""What halving the gap by sex costs with `repair`, Fairlearn and OxonFair. Name acs or adult.

No model is told a row's group as it decides. It needs `pip install fairlearn oxonfair`, and
OMP_NUM_THREADS=1 for the times.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import oxonfair
import pandas as pd
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from lightgbm import LGBMClassifier
from oxonfair import group_metrics

import stillfair
from measure import DATA

ADULT = (
    "age workclass fnlwgt education years marital occupation relationship race sex gain loss "
    "hours country income"
)


def acs() -> tuple[pd.DataFrame, list[int]]:
    """The rows, and where those for training and those for repairing end."""
    rows = pd.read_parquet(DATA / "acs/ACSIncome.test.parquet").astype(float)
    rows = rows.assign(male=rows["SEX"] == 1, truth=rows["PINCP"]).astype({"truth": int})
    return rows.drop(columns=["SEX", "RAC1P", "PINCP"]), [100_000, 230_000]


def adult() -> tuple[pd.DataFrame, list[int]]:
    rows = pd.concat(
        pd.read_csv(DATA / "adult" / name, names=ADULT.split(), skipinitialspace=True, comment="|")
        for name in ("adult.data", "adult.test")
    )
    rows = rows.assign(male=rows["sex"] == "Male", truth=rows["income"].str.startswith(">") * 1)
    rows = rows.drop(columns=["sex", "race", "income", "fnlwgt"])
    texts = rows.select_dtypes(exclude=["number", "bool"])
    return rows.assign(**{name: texts[name].factorize()[0] for name in texts}), [16_000, 32_500]


def learner() -> LGBMClassifier:
    return LGBMClassifier(verbose=-1, n_jobs=1)


def features(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns=["male", "truth"])


def standing(chances: Any, rows: pd.DataFrame) -> tuple[float, float]:
    """The gap and the accuracy in points, expected over a randomised model's draws."""
    gap = chances[rows["male"]].mean() - chances[~rows["male"]].mean()
    return float(gap), 100 * float(np.where(rows["truth"], chances, 1 - chances).mean())


def peers(
    model: Any, train: pd.DataFrame, pool: pd.DataFrame, half: float
) -> Iterator[tuple[str, Callable[[pd.DataFrame], Any]]]:
    # Fairlearn bounds each group's distance from the overall rate.
    larger = max(train["male"].mean(), 1 - train["male"].mean())
    reduction = ExponentiatedGradient(learner(), DemographicParity(difference_bound=half * larger))
    reduction.fit(features(train), train["truth"], sensitive_features=train["male"])
    yield "Fairlearn", lambda rows: reduction._pmf_predict(features(rows))[:, 1]
    for name, fast in ("OxonFair", True), ("OxonFair, slow search", False):
        groups = learner().fit(features(train), train["male"])
        data = oxonfair.DataDict(pool["truth"], features(pool), pool["male"].to_numpy() * 1)
        fair = oxonfair.FairPredictor(model, data, inferred_groups=groups, use_fast=fast)
        fair.fit(group_metrics.accuracy, group_metrics.demographic_parity, half)
        yield name, lambda rows, fair=fair: np.asarray(fair.predict(features(rows)), float)


def compare(rows: pd.DataFrame, ends: list[int]) -> Iterator[dict[str, Any]]:
    train, pool, fresh = rows[: ends[0]], rows[ends[0] : ends[1]], rows[ends[1] :]
    model = learner().fit(features(train), train["truth"])
    gap, accuracy = standing(model.predict(features(fresh)), fresh)
    curve, seconds = [(gap, accuracy)], []
    for loss in np.geomspace(1.3, 6, 8) / np.sqrt(len(pool)):
        start = time.process_time()
        result = stillfair.repair(
            pool, group="male", truth="truth", decision=model, prefer="fairness",
            max_accuracy_loss=loss, threads=1,
        )  # fmt: skip
        seconds.append(time.process_time() - start)
        if result.confirmed:
            curve.append(standing(result.model.predict(features(fresh)), fresh))
    gaps, accuracies = np.transpose(sorted(curve))
    half = standing(model.predict(features(pool)), pool)[0] / 2
    start = time.process_time()
    for name, decide in peers(model, train, pool, half):
        spent = time.process_time() - start
        its_gap, its_accuracy = standing(decide(fresh), fresh)
        # Between the two confirmed models whose gaps are nearest to the peer's.
        ours = np.interp(its_gap, gaps, accuracies, left=np.nan)
        yield {
            "peer": name,
            "gap before": gap,
            "gap": its_gap,
            "its cost": accuracy - its_accuracy,
            "our cost": accuracy - ours,
            "its seconds": spent,
            "our seconds": np.median(seconds),
        }
        start = time.process_time()


if __name__ == "__main__":
    for study in sys.argv[1:]:
        every, parts = {"acs": acs, "adult": adult}[study]()
        table = pd.DataFrame(
            line
            for seed in range(int(os.environ.get("SEEDS", "1")))
            for line in compare(every.sample(frac=1, random_state=seed, ignore_index=True), parts)
        )
        means = table.groupby("peer").mean()
        print(study, table.round(3).to_string(), means.round(3).to_string(), sep="\n")
