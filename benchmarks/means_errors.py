"""Coverage, widths and wrong verdicts for means, beside the t interval; and what pairing saves.

Usage: means_errors.py [coverage] [verdicts] [exposure] [retrain]. Each trial draws from a fixed
population, so the truth is known exactly.
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy import stats

import stillfair
from retrains import acs

TRIALS = 600
PEOPLE = 200_000
AMOUNTS: dict[str, Callable[[Any, Any], Any]] = {
    "mean": lambda output, _: output,
    "residual": lambda output, truth: truth - output,
    "absolute_error": lambda output, truth: np.abs(truth - output),
    "squared_error": lambda output, truth: (truth - output) ** 2,
}
Case = tuple[str, str, Any, Any, tuple[float, float]]


def populations() -> Iterator[Case]:
    """Its name, a metric, the outputs, the truths, and a range that holds them all."""
    random = np.random.default_rng(0)

    def case(name: str, metric: str, output: Any, truth: Any) -> Case:
        ends = min(output.min(), truth.min()), max(output.max(), truth.max())
        return name, metric, output, truth, ends

    for name, values in {
        "normal": random.normal(size=PEOPLE),
        "marks 1 to 5": random.binomial(4, 0.7, PEOPLE) + 1.0,
        "gamma, skew 1": random.gamma(4, size=PEOPLE),
        "log-normal, sigma 0.5": random.lognormal(0, 0.5, PEOPLE),
        "log-normal, sigma 2": random.lognormal(0, 2, PEOPLE),
    }.items():
        yield case(name, "mean", values, values)
    price = random.gamma(9, size=PEOPLE)
    chance, rare = random.beta(2, 3, PEOPLE), random.beta(1, 49, PEOPLE)
    for name, output, truth in (
        ("probabilities", chance, 1.0 * (random.random(PEOPLE) < chance)),
        ("2% outcomes", rare, 1.0 * (random.random(PEOPLE) < rare)),
        ("regression, R2 0.7", price, price + random.normal(0, 2, PEOPLE)),
    ):
        for metric in list(AMOUNTS)[1:]:
            yield case(name, metric, output, truth)


def coverage() -> None:
    print("95% intervals for a group: misses, and width over the t interval's")
    print("population, metric, rows: t misses | range given: misses, width | seen: misses, width")
    random = np.random.default_rng(1)
    for name, metric, output, truth, ends in populations():
        amounts = AMOUNTS[metric](output, truth)
        for size in (30, 1000):
            drawn = random.integers(0, PEOPLE, (TRIALS // 2, 2 * size))
            low, high = stats.ttest_1samp(
                amounts[drawn].reshape(TRIALS, size), 0, axis=1
            ).confidence_interval()
            missed = np.mean((low > amounts.mean()) | (high < amounts.mean()))
            line = f"{name}, {metric}, {size}: {missed:.1%}"
            for limits in (ends, None):
                found = []
                for some in drawn:
                    rows = {
                        "group": np.arange(2 * size) // size,
                        "output": output[some],
                        "truth": truth[some],
                    }
                    result = stillfair.audit(
                        rows,
                        group="group",
                        decision="output",
                        truth="truth",
                        metric=metric,
                        range=limits,
                        threads=1,
                    )
                    found += [(each.low, each.high) for each in result.metrics[metric].groups]
                lows, highs = np.transpose(found)
                missed = np.mean((lows > amounts.mean()) | (highs < amounts.mean()))
                line += f" | {missed:.1%}, {np.mean(highs - lows) / np.mean(high - low):.2f}"
            print(line, flush=True)


def verdicts() -> None:
    print("Checks at 5% with the true change right at the tolerance: wrong passes, wrong fails")
    random = np.random.default_rng(2)
    for name, metric, output, truth, ends in populations():
        if name.startswith(("normal", "marks", "log-normal, sigma 0.5")):
            continue
        spread = output.std()
        # The update is noisy for all, and one in twenty of the second group gets a large rise.
        noisy = output + random.normal(0, 0.1 * spread, PEOPLE)
        jumps = (random.random(PEOPLE) < 0.05) * random.exponential(2 * spread, PEOPLE)
        updated = np.clip([noisy, noisy + jumps], *ends)
        shifts = AMOUNTS[metric](updated, truth).mean(axis=1)
        asked: dict[str, Any] = {
            "metric": metric,
            "epsilon": abs(shifts[1] - shifts[0]),
            "range": ends,
        }
        line = f"{name}, {metric}"
        for sizes, more in (
            ((500, 30), {}),
            ((4000, 4000), {}),
            ((4000, 4000), {"weight": "weight", "max_weight": 3}),
        ):
            group, found = np.repeat([0, 1], sizes), []
            for _ in range(TRIALS // 2):
                some = random.integers(0, PEOPLE, group.size)
                rows = {"group": group, "old": output[some], "new": updated[group, some]}
                rows |= {"truth": truth[some], "weight": random.uniform(0.3, 3, group.size)}
                result = stillfair.check(
                    rows,
                    group="group",
                    decision="old",
                    update="new",
                    truth="truth",
                    threads=1,
                    **asked,
                    **more,
                )
                found.append(result.verdict)
            wrong = (f"{found.count(verdict) / len(found):.1%}" for verdict in ("pass", "fail"))
            line += f" | {sizes}{' weighted' * bool(more)}: {', '.join(wrong)}"
        print(line, flush=True)


def exposure() -> None:
    """Lists of eight, two of them from a group that the update moves down."""
    random = np.random.default_rng(3)
    minority = np.arange(8) < 2
    merit = random.normal(size=(PEOPLE // 4, 8)) - 0.3 * minority
    moved = merit + random.normal(0, 0.2, merit.shape) - 0.2 * minority
    old, new = (stats.rankdata(-each, axis=1) for each in (merit, moved))
    gaps = [1 / np.log2(1 + ranks) @ np.where(minority, -1 / 2, 1 / 6) for ranks in (old, new)]
    gap, change = gaps[0].mean(), gaps[1].mean() - gaps[0].mean()
    asked: dict[str, Any] = {
        "group": "group",
        "decision": "old",
        "cluster": "list",
        "metric": "exposure",
        "threads": 1,
    }
    for size in (30, 1000):
        found = []
        for some in random.integers(0, len(old), (TRIALS // 2, size)):
            rows = {"list": np.arange(size).repeat(8), "group": np.tile(minority * 1, size)}
            rows |= {"old": old[some].ravel(), "new": new[some].ravel()}
            ours: Any = stillfair.audit(rows, reference="1", **asked).metrics["exposure"].groups[0]
            low, high = ours.reference_difference.low, ours.reference_difference.high
            peer = stats.ttest_1samp(gaps[0][some], 0).confidence_interval()
            verdict = stillfair.check(
                rows, update="new", epsilon=change, max_cluster=8, **asked
            ).verdict
            misses = [not low <= gap <= high, not peer.low <= gap <= peer.high]
            found.append(
                [*misses, verdict == "pass", verdict == "fail", (high - low) / np.ptp(peer)]
            )
        said = (
            "misses {:.1%} (t over lists {:.1%}), wrong passes {:.1%}, fails {:.1%}, width {:.2f}"
        )
        print(f"The gap in exposure, {size} lists:", said.format(*np.mean(found, axis=0)))


def retrain() -> None:
    """The rows at which a real retrain's gap in mean score is shown to move by at most 0.01."""
    people, truth, taught, _ = acs()
    people = people.sample(frac=1, random_state=0)
    features, labels = (
        people.drop(columns=["race", "sex"]).to_numpy(np.float32),
        truth[people.index],
    )
    held = pd.DataFrame({"sex": people.sex.iloc[taught:]})
    for name, part in {"old": slice(0, taught // 2), "new": slice(taught // 2, taught)}.items():
        model = LGBMClassifier(verbose=-1, n_jobs=1).fit(features[part], labels.iloc[part])
        held[name] = model.predict_proba(features[taught:])[:, 1]
    asked: dict[str, Any] = {"group": "sex", "metric": "mean", "threads": 1}

    def paired(size: int, seed: int) -> bool:
        rows = held.sample(size, replace=True, random_state=seed)
        return (
            stillfair.check(rows, decision="old", update="new", epsilon=0.01, **asked).verdict
            == "pass"
        )

    def apart(size: int, seed: int) -> bool:
        """Both audits read the same rows, and only one side of each interval matters at a time."""
        rows = held.sample(size, replace=True, random_state=seed)
        old, new = (
            stillfair.audit(rows, decision=name, **asked).metrics["mean"].gap
            for name in ("old", "new")
        )
        return bool(np.subtract([new.high, old.high], [old.low, new.low]).max() <= 0.01)

    needed = []
    for passes, size in ((paired, 500), (apart, 20_000)):
        while np.mean([passes(size, seed) for seed in range(50)]) < 0.8:
            size = round(size * 1.1)
        needed.append(size)
    print(
        f"Rows to pass 80% of the time: paired {needed[0]:,}, two audits {needed[1]:,}, "
        f"{needed[1] / needed[0]:.0f}x"
    )


if __name__ == "__main__":
    for study in (coverage, verdicts, exposure, retrain):
        if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
            study()
