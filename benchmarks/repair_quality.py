"""What `repair` achieves on ACS. Name the studies to run, or none for all."""

import os
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import xgboost

import stillfair
from measure import DATA

SEEDS = int(os.environ.get("SEEDS", "10"))
ACS = pd.read_parquet(DATA / "acs/ACSIncome.test.parquet").sample(frac=1, random_state=0)
ACS = ACS.astype(float)
FEATURES = [name for name in ACS if name not in ("PINCP", "SEX", "RAC1P")]
FOUR = ["AGEP", "COW", "SCHL", "POBP"]
TRAIN, POOL, FRESH = ACS[:100_000], ACS[100_000:230_000], ACS[230_000:]


@cache
def fitted(library: str, *features: str) -> Any:
    model = (
        lightgbm.LGBMClassifier(verbose=-1, n_jobs=1)
        if library == "lightgbm"
        else xgboost.XGBClassifier(n_jobs=1, learning_rate=0.1)
    )
    return model.fit(TRAIN[[*features]], TRAIN["PINCP"].astype(int))


def repaired(rows: pd.DataFrame, judged: pd.DataFrame, **options: Any) -> Any:
    """The saved file's probabilities by its library's own predict, or None if none was saved."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        result = stillfair.repair(rows, truth="PINCP", save_model=path, **options)
        if not result.confirmed:
            return None
        if result.library == "lightgbm":
            booster = lightgbm.Booster(model_file=path)
            return booster.predict(judged[FEATURES], num_threads=1)
        return xgboost.Booster(model_file=path).inplace_predict(judged[FEATURES])


def accuracy(decisions: Any) -> float:
    return float(np.mean(decisions == FRESH["PINCP"]))


def gap(decisions: Any, rows: pd.DataFrame = FRESH) -> float:
    return float(decisions[rows["SEX"] == 1].mean() - decisions[rows["SEX"] == 2].mean())


def gain_kept(library: str = "lightgbm", group: str = "SEX", **options: Any) -> None:
    old, new = fitted(library, *FOUR), fitted(library, *FEATURES)
    low, high = accuracy(old.predict(FRESH[FOUR])), accuracy(new.predict(FRESH[FEATURES]))
    options |= {"group": group, "decision": old, "update": new}
    verdict = stillfair.check(POOL, truth="PINCP", **options).verdict
    found = [repaired(POOL, FRESH, seed=seed, **options) for seed in range(SEEDS)]
    kept = [(accuracy(each > 0.5) - low) / (high - low) for each in found if each is not None]
    print(f"  accuracy {low:.4f} to {high:.4f}, the update's verdict {verdict}")
    print(f"  {len(kept)} of {SEEDS} seeds confirm, and keep {np.round(kept, 2)} of the gain")
    print(f"  mean {np.mean(kept):.3f}")


def ceiling(group: str, truths: tuple[int, ...] = (), **options: Any) -> None:
    """What an oracle keeps, and how often a check of so many rows would pass it.

    It learns on all 130,000 rows, knows the audited decision exactly, and sets its prices on the
    very population that is sampled. It is a yardstick within this method, and no proof.
    """
    old = fitted("lightgbm", *FOUR).predict(FRESH[FOUR]) * 1.0
    margin = fitted("lightgbm", *FEATURES).predict(FRESH[FEATURES], raw_score=True)
    low, high = accuracy(old), accuracy(margin > 0)
    reference, *others = POOL[group].value_counts().loc[lambda rows: rows > 2000].index

    def effects(rows: pd.DataFrame) -> Any:
        def share(value: float, truth: int | None) -> Any:
            among = (rows[group] == value) & (truth is None or rows["PINCP"] == truth)
            return among / among.mean()

        return np.array(
            [share(g, t) - share(reference, t) for g in others for t in truths or [None]]
        )

    def learnt(target: Any) -> Any:
        trees = lightgbm.LGBMRegressor(verbose=-1, n_jobs=1)
        return trees.fit(POOL[FEATURES], target).predict(FRESH[FEATURES])

    known, exact = effects(POOL), effects(FRESH) / len(FRESH)
    outputs = np.array([learnt(each / each.max()) for each in known])
    strain = np.clip(learnt((known**2).sum(0) / (known**2).sum(0).mean()), 0, 8)
    for pull, off in ((0, 0.02), (0, 0), (0.25, 0), (0.5, 0), (1, 0), (1.5, 0), (2, 0), (3, 0)):
        prices, steps, last = np.zeros(len(known)), np.full(len(known), 0.25), 0
        for _ in range(40):
            after = margin + prices @ outputs + pull * (2 * old - 1) * (1 + 2 * strain) / 3 > 0
            shift = exact @ (after - old)
            miss = shift - np.where(prices, -np.sign(prices) * off, shift.clip(-off, off))
            steps, last = steps * np.where(miss * last < 0, 0.5, 1.2), miss
            prices -= steps * np.sign(miss)
        cells = FRESH[[group, "PINCP"]].assign(old=old, new=after).value_counts().reset_index()
        random, passed = np.random.default_rng(0), {}
        for size in (68_000, 130_000):
            draws = random.multinomial(size, cells["count"] / len(FRESH), 4 * SEEDS)
            columns = {"group": group, "decision": "old", "update": "new", "truth": "PINCP"}
            passed[size] = sum(
                stillfair.check(cells.assign(count=n), count="count", **columns, **options).verdict
                == "pass"
                for n in draws
            )
        kept = (accuracy(after) - low) / (high - low)
        print(f"  pull {pull}, gaps off by {off}: keeps {kept:.2f}, of {4 * SEEDS} pass {passed}")


def errors(rows: int = 6000, epsilon: float = 0.03, top: float | None = None) -> None:
    """Some fresh rows are the population, so each confirmed model's true change is known."""

    def selected(scores: Any) -> Any:
        return scores >= (0.5 if top is None else np.quantile(scores, 1 - top))

    population = FRESH[:20_000]
    audited = fitted("lightgbm", *FOUR).predict_proba(population[FOUR])[:, 1]
    population = population.assign(old=audited if top else selected(audited))
    options = {"group": "SEX", "decision": "old", "update": fitted("lightgbm", *FEATURES)}
    changes = []
    for trial in range(trials := 10 * SEEDS):
        sample = population.sample(rows, replace=True, random_state=trial)
        after = repaired(sample, population, epsilon=epsilon, top=top, seed=trial, **options)
        if after is not None:
            changes.append(gap(selected(after), population) - gap(selected(audited), population))
    wrong = sum(abs(change) > epsilon for change in changes)
    print(f"  {len(changes)} of {trials} trials confirm, {wrong} of them wrongly")


def errors_at_the_edge(rows: int = 4000, epsilon: float = 0.03) -> None:
    """The hardest case: every candidate's true change is just over the tolerance.

    The update reads one coin, which tells nothing of the group, so trees cannot move its gap of 0.
    """
    random = np.random.default_rng(0)
    coins = pd.DataFrame({"coin": np.arange(200) % 2})
    update = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1).fit(coins, coins["coin"])
    confirmed = 0
    for trial in range(trials := 100 * SEEDS):
        group, coin = random.integers(2, size=(2, rows))
        lost = random.random(rows) < 0.05 + 2.002 * epsilon * group
        table = {"group": group, "coin": coin, "old": coin * ~lost}
        columns = {"group": "group", "decision": "old", "truth": "truth", "update": update}
        result = stillfair.repair(table | {"truth": coin}, epsilon=epsilon, seed=trial, **columns)
        confirmed += result.confirmed
    print(f"  {confirmed} of {trials} trials confirm, each of them wrongly")


STUDIES = {
    "lightgbm": gain_kept,
    "xgboost": lambda: gain_kept("xgboost"),
    "race": lambda: gain_kept(group="RAC1P", small_groups="margin"),
    "odds": lambda: gain_kept(metric="equalized_odds"),
    "sex-ceiling": lambda: ceiling("SEX"),
    "race-ceiling": lambda: ceiling("RAC1P", small_groups="margin"),
    "odds-ceiling": lambda: ceiling("SEX", (0, 1), metric="equalized_odds"),
    "errors": errors,
    "top-errors": lambda: errors(top=0.3),
    "edge": errors_at_the_edge,
}

if __name__ == "__main__":
    for study in sys.argv[1:] or STUDIES:
        print(study, flush=True)
        STUDIES[study]()
