"""The rows that settle whether a real retrain kept the gap in AUC: one check, or two audits.

Two LightGBM models learn ACS income from different halves of the training rows. Samples are drawn
with replacement from the held-out rows. The audits' bounds on the gap by sex are subtracted, each
at half the error, which holds although both audits read the same rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import stillfair
from retrains import acs

EPSILON, TRIALS = 0.01, 40
AUC: dict[str, Any] = {"group": "sex", "truth": "y", "metric": "auc", "count": "n", "threads": 1}


def held_out() -> pd.DataFrame:
    rows, truth, taught, _ = acs()
    order = np.random.default_rng(0).permutation(len(rows))
    features = rows.drop(columns=["race", "sex"]).apply(lambda c: pd.factorize(c, sort=True)[0])
    held = pd.DataFrame({"sex": rows.sex, "y": truth}).iloc[order[taught:]]
    for name, part in zip(("old", "new"), np.split(order[:taught], 2), strict=True):
        model = LGBMClassifier(verbose=-1, n_jobs=1).fit(features.iloc[part], truth.iloc[part])
        held[name] = model.predict_proba(features.iloc[order[taught:]])[:, 1]
    return held


def one_check(rows: pd.DataFrame) -> bool:
    result = stillfair.check(rows, **AUC, decision="old", update="new", epsilon=EPSILON)
    return result.verdict == "pass"


def two_audits(rows: pd.DataFrame) -> bool:
    first = str(rows.sex.min())
    old, new = (
        stillfair.audit(rows, **AUC, decision=name, reference=first).to_dict()["metrics"]["auc"]
        for name in ("old", "new")
    )
    before, after = (each["groups"][1]["reference_difference"] for each in (old, new))
    return bool(max(after["high"] - before["low"], before["high"] - after["low"]) <= EPSILON)


def rows_needed(held: pd.DataFrame, passes: Callable[[pd.DataFrame], bool], size: float) -> int:
    """From `size`, in steps of a tenth, until four samples in five pass."""
    random = np.random.default_rng(0)
    while True:
        failures = 0
        for _ in range(TRIALS):
            counts = np.bincount(random.integers(len(held), size=int(size)), minlength=len(held))
            failures += not passes(held.assign(n=counts)[counts > 0])
            if failures > TRIALS / 5:
                break
        else:
            return int(size)
        size *= 1.1


if __name__ == "__main__":
    held = held_out()
    paired, apart = rows_needed(held, one_check, 2000), rows_needed(held, two_audits, 50_000)
    print(
        f"One check: {paired:,} rows. Two audits: {apart:,} rows, {apart / paired:.1f} times more."
    )
