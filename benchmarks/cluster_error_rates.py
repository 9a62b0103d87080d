"""Misses and wrong verdicts over clusters, beside those of the cluster-robust normal interval.

Clusters have 1 to 40 rows, and the larger ones have higher rates. The update takes all approvals
from group b in a quarter of the clusters, and the tolerance is exactly the change that this makes.
Name parts to run only those: sizes, options, measures, top. A number sets the trials.
"""

import sys
from itertools import product
from typing import Any

import numpy as np
from scipy import optimize, stats

import stillfair

SIZES = np.arange(1, 41)
CHANCES = SIZES**-1.2 / (SIZES**-1.2).sum()
# By size, over the rate of all rows.
LIFTS = (0.7 + SIZES / 60) / np.average(0.7 + SIZES / 60, weights=CHANCES * SIZES)
HARMED = 0.25
GIVEN = {"group": "group", "decision": "old", "cluster": "cluster", "threads": 1}
Table = dict[str, np.ndarray]
random = np.random.default_rng(0)


def sample(clusters: int, rate: float, spanning: bool) -> Table:
    """Counts by cluster, group and decision. Group a has three quarters of b's rate."""
    size = random.choice(SIZES, clusters, p=CHANCES)
    in_b = random.binomial(size, 0.5) if spanning else size * (np.arange(clusters) % 2)
    mean = rate * LIFTS[size - 1]
    chance = random.beta(mean, 1 - mean)
    rows = np.array([size - in_b, in_b])
    approved = random.binomial(rows, [0.75 * chance, chance])
    cluster = np.tile(np.arange(clusters), 4)
    group = np.tile(np.repeat([0, 1], clusters), 2)
    old = np.repeat([1, 0], 2 * clusters)
    new = old * ~((random.random(clusters) < HARMED)[cluster] & (group == 1))
    count = np.concatenate([*approved, *(rows - approved)])
    weight = random.choice([1.0, 5.0], clusters, p=[0.8, 0.2])[cluster]
    table = {"cluster": cluster, "group": group, "old": old, "new": new, "n": count, "w": weight}
    return {name: column[count > 0] for name, column in table.items()}


def robust(table: Table, value: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """Group b's mean minus a's, and its cluster-robust standard error."""
    group = table["group"]
    totals = np.bincount(group, weight)
    means = np.bincount(group, weight * value) / totals
    shares = weight * (value - means[group]) / totals[group] * (2 * group - 1)
    sums = np.bincount(table["cluster"], shares)
    return means[1] - means[0], np.sqrt((sums**2).sum() * len(sums) / (len(sums) - 1))


def trial(table: Table, gap: float, change: float, **options: Any) -> list[float]:
    given = GIVEN | {"count": "n"} | options
    weight = table["n"] * (table["w"] if "weight" in options else 1)
    found = stillfair.audit(table, reference=0, **given).metrics["selection_rate"]
    ours = found.groups[1].reference_difference
    check = stillfair.check(table, update="new", epsilon=change, max_cluster=40, **given)
    estimate, error = robust(table, table["old"], weight)
    shift, shift_error = robust(table, table["new"] - table["old"], weight)
    return [
        not ours.low <= gap <= ours.high,
        abs(estimate - gap) > 1.96 * error,
        check.verdict == "pass",
        abs(shift) + 1.645 * shift_error <= change,
        check.verdict == "fail",
        ours.high - ours.low,
        2 * 1.96 * error,
    ]


def report(name: str, clusters: int, rate: float, spanning: bool, **options: Any) -> None:
    tables = (sample(clusters, rate, spanning) for _ in range(TRIALS))
    found = [trial(each, rate / 4, HARMED * rate, **options) for each in tables]
    *shares, ours, theirs = np.mean(found, axis=0)
    layout = "spanning" if spanning else "nested"
    cells = [f"{clusters:,} {layout}{name}", rate, *(f"{share:.1%}" for share in shares)]
    print("|", " | ".join(map(str, [*cells, f"{ours / theirs:.2f}"])), "|", flush=True)


def sizes() -> None:
    for rate, clusters, spanning in product((0.4, 0.02), (12, 60, 500, 3000), (False, True)):
        report("", clusters, rate, spanning)


def options() -> None:
    report(", betting", 500, 0.4, True, bound="betting")
    report(", weighted", 500, 0.4, False, weight="w", max_weight=5)
    report(", weighted, betting", 500, 0.4, False, weight="w", max_weight=5, bound="betting")


def measures() -> None:
    """Group b's value, which a sample of 400,000 clusters gives as the truth."""

    def drawn(clusters: int) -> Table:
        size = random.choice(SIZES, clusters, p=CHANCES)
        cluster = np.repeat(np.arange(clusters), size)
        score = (random.normal(size=clusters) + size / 40)[cluster]
        score += 0.5 * random.normal(size=len(cluster))
        truth = score + random.normal(size=clusters)[cluster] > 1
        return {"cluster": cluster, "group": cluster % 2, "old": score, "truth": truth}

    cut = {"truth": "truth", "threshold": 1}
    asked = {"mean": {"range": (0, 4)}, "f1": cut, "balanced_accuracy": cut}
    everyone = drawn(400_000)
    for metric, more in asked.items():
        given = GIVEN | more | {"metric": metric}
        truth = stillfair.audit(everyone, **given | {"cluster": None}).metrics[metric].overall
        for clusters in (60, 1000):
            audits = (stillfair.audit(drawn(clusters), **given) for _ in range(TRIALS))
            found = [audit.metrics[metric].groups[1] for audit in audits]
            misses = np.mean(
                [
                    not each.low <= truth.estimate <= each.high
                    for each in found
                    if each.low is not None
                ]
            )
            print(f"{metric}, {clusters:,} clusters: misses {misses:.1%}", flush=True)


def top() -> None:
    """Each model selects its top 30%. The update lowers group b, a fifth of the clusters."""

    def gap(lead: float) -> float:
        sf = stats.norm.sf
        cut = optimize.brentq(lambda at: 0.8 * sf(at) + 0.2 * sf(at - lead) - 0.3, -5, 5)
        return float(sf(cut - lead) - sf(cut))

    misses = passes = 0
    for _ in range(TRIALS):
        cluster = np.repeat(np.arange(1000), random.choice(SIZES, 1000, p=CHANCES))
        group = (random.random(1000) < 0.2).astype(int)[cluster]
        noise = 0.9 * random.normal(size=1000)[cluster] + 0.19**0.5 * random.normal(size=len(group))
        table = {
            "cluster": cluster,
            "group": group,
            "old": noise + group,
            "new": noise + 0.8 * group,
        }
        found = stillfair.audit(table, top=0.3, **GIVEN).metrics["selection_rate"].gap
        misses += not found.low <= gap(1) <= found.high
        limits = {"epsilon": gap(1) - gap(0.8), "max_cluster": 40}
        passes += stillfair.check(table, update="new", top=0.3, **limits, **GIVEN).verdict == "pass"
    print(f"top 30% of 1,000 clusters: misses {misses / TRIALS:.1%}, passes {passes / TRIALS:.1%}")


TRIALS = next((int(word) for word in sys.argv[1:] if word.isdigit()), 600)

if __name__ == "__main__":
    print("| Clusters | Rate | Misses | Robust | Wrong passes | Robust | Wrong fails | Width |")
    parts = (sizes, options, measures, top)
    for part in [each for each in parts if each.__name__ in sys.argv] or parts:
        part()
