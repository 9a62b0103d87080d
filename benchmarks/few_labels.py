"""How few outcomes an equalized-odds check of a real retrain needs, if `label` chooses them.

Usage: few_labels.py [acs] [adult]. The held-out rows are the population. Each trial draws new rows
from them with replacement, so the true change is known.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

import retrains
import stillfair

TRIALS = 200
POOL = 20_000
# By sex, Adult's retrain moves a gap by 0.0197, which no design can pass at 0.02.
EPSILON = {"acs": 0.02, "adult": 0.04}
GATE: dict[str, Any] = {"decision": "old", "update": "new", "truth": "y", "threads": 1}
GATE |= {"metric": "equalized_odds", "threshold": 0.5}


def population(name: str) -> pd.DataFrame:
    rows, truth, taught, _ = getattr(retrains, name)()
    held = next(retrains.scored(rows.reset_index(drop=True), truth, taught))
    held = held.assign(y=truth.to_numpy(float)[held.index])
    return held.assign(**{key: pd.factorize(held[key], sort=True)[0] for key in ("race", "sex")})


def change_in(people: pd.DataFrame, **given: Any) -> float:
    return stillfair.check(people, **GATE | given).updates[0].change.estimate


def trials(people: pd.DataFrame, labels: int, pool: int, count: int, **given: Any) -> list[Any]:
    found = []
    for seed in range(count):
        rows = people.sample(pool, replace=True, random_state=seed)
        if labels < pool:
            chosen = stillfair.label(
                rows.drop(columns="y"), labels=labels, seed=seed, **GATE | given
            )
            rows["y"] = rows.y.where(np.isin(np.arange(pool), chosen.rows))
        found.append(stillfair.check(rows, missing_truth="random", **GATE | given).updates[0])
    return found


def passes(people: pd.DataFrame, labels: int, pool: int, count: int, **given: Any) -> None:
    passed = np.mean([u.verdict == "pass" for u in trials(people, labels, pool, count, **given)])
    design = f"{labels:,} of {pool:,} by label" if labels < pool else f"{labels:,} uniform"
    print(f"  {design}: {passed:.0%} of {count} pass", flush=True)


def sexes(people: pd.DataFrame, name: str) -> None:
    differ = ((people.old >= 0.5) != (people.new >= 0.5)).mean()
    print(f"{name} by sex: {differ:.1%} differ, change {change_in(people, group='sex'):.4f}")
    for labels in (10_000, 12_000, POOL):
        passes(people, labels, labels, TRIALS // 2, group="sex", epsilon=EPSILON[name])
    for labels in (300, 500, 1000):
        passes(people, labels, POOL, TRIALS, group="sex", epsilon=EPSILON[name])


def at_the_tolerance(people: pd.DataFrame) -> None:
    harmed = people.assign(new=people.new - 0.03 * (people.sex == people.sex.mode()[0]))
    truth = change_in(harmed, group="sex")
    for labels in (100, 500):
        found = trials(harmed, labels, POOL, TRIALS, group="sex", epsilon=truth)
        wrong = [f"{np.mean([u.verdict == v for u in found]):.2%}" for v in ("pass", "fail")]
        print(f"  change = epsilon = {truth:.3f}, {labels} labels: passes, fails {wrong}")


def races(people: pd.DataFrame, name: str) -> None:
    by_race: dict[str, Any] = {"group": "race", "min_share": 0.05}
    print(f"{name} by race, groups of 5% or more: change {change_in(people, **by_race):.4f}")
    for labels, pool in ((100_000, 100_000), (2000, 100_000), (5000, 100_000)):
        passes(people, labels, pool, TRIALS // 5, **by_race)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["acs", "adult"]:
        held_out = population(name)
        sexes(held_out, name)
        at_the_tolerance(held_out)
        races(held_out, name)
