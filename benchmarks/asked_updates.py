"""Queries that `check --queries` saves against a paired uniform sample, and its wrong verdicts."""

import argparse
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import stillfair
from few_queries import FEATURES, FITTED_ON, POOL, ROWS


def scores(rows: slice, **settings: Any) -> Any:
    model = LGBMClassifier(verbose=-1, n_jobs=1, **settings)
    model.fit(ROWS[FEATURES][rows], ROWS["truth"][rows])
    return model.predict_proba(ROWS[FEATURES][:POOL])[:, 1]


def population() -> pd.DataFrame:
    """The audited model is fitted to 25,000 rows, and its updates to 25,000 others."""
    middle = FITTED_ON.start + 25_000
    rows = ROWS[:POOL].assign(score=scores(slice(FITTED_ON.start, middle)))
    rows["decided"] = rows["score"] >= 0.5
    rows["retrain"] = scores(slice(middle, FITTED_ON.stop)) >= 0.5
    rows["smaller"] = scores(slice(middle, FITTED_ON.stop), n_estimators=25, num_leaves=8) >= 0.5
    # It refuses the best-scored 3% of women, where the fewest queries go.
    women = rows["score"].where(rows["SEX"] == 2)
    rows["hidden"] = rows["retrain"] & ~(women > women.quantile(0.97))
    # The same model, but for rare and opposite changes in each group, all far from the cut-off.
    men = rows["score"].where(rows["SEX"] == 1)
    rows["rare"] = rows["decided"] ^ ((women > women.quantile(0.995)) | (men < men.quantile(0.005)))
    return rows


def uniform_queries(cells: pd.DataFrame, update: str, margin: float) -> int:
    """The size of a paired uniform sample, with the expected counts, that has this margin."""
    low, high = 100, 10**7
    while high - low > 1:
        size = (low + high) // 2
        sample = cells.assign(rows=(cells["rows"] * size / cells["rows"].sum()).round())
        found = stillfair.check(
            sample, group="group", decision="decided", update=update, count="rows", epsilon=0.9
        ).updates[0]
        low, high = (
            (size, high) if found.change.high - found.change.estimate > margin else (low, size)
        )
    return high


def study(rows: pd.DataFrame, update: str, queries: int, runs: int, has_scores: bool) -> None:
    options: dict[str, Any] = {"group": "group", "update": update, "threads": 1}
    true = stillfair.check(rows, decision="decided", **options).updates[0]
    options |= {"decision": "score", "threshold": 0.5} if has_scores else {"decision": "decided"}
    changes = [
        stillfair.check(
            rows.sample(POOL, replace=True, random_state=seed),
            features=FEATURES,
            queries=queries,
            seed=seed,
            **options,
        )
        .updates[0]
        .change
        for seed in range(runs)
    ]
    margin = np.mean([change.high - change.estimate for change in changes])
    cells = rows.groupby(["group", "decided", update]).size().reset_index(name="rows")
    edge = true.change.estimate
    print(
        f"{update} ({true.disagreement:.1%} differ, change {edge:.4f}), {queries:,} queries, "
        f"{'with' if has_scores else 'no'} scores: margin {margin:.4f}; a paired uniform sample "
        f"needs {uniform_queries(cells, update, margin) / queries:.2f}x; with epsilon at the true "
        f"change, {sum(change.high <= edge for change in changes)} of {runs} pass and "
        f"{sum(change.low > edge for change in changes)} fail",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("updates", nargs="*", default=["retrain", "smaller", "hidden", "rare"])
    parser.add_argument("--queries", type=int, nargs="+", default=[1000, 3000])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--no-scores", action="store_true", help="give only audited decisions")
    parser.add_argument("--tuning", action="store_true", help="use the rows that it was tuned on")
    asked = parser.parse_args()
    everyone = population()
    for name in asked.updates:
        for budget in asked.queries:
            study(everyone, name, budget, asked.runs, not asked.no_scores)
