"""Coverage, wrong passes and wrong fails of AUC, F1 and balanced accuracy, by simulation.

Usage: auc_error_rates.py [auc] [designs] [decisions] [beside] [TRIALS]. A check's true change is
its tolerance. `beside` runs F1 and balanced accuracy with clusters, classes and cut-offs.
"""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.stats import norm, rankdata

import stillfair

TRIALS = next((int(word) for word in sys.argv[1:] if word.isdigit()), 1000)
EPSILON = 0.02
COLUMNS: dict[str, Any] = {"group": "group", "truth": "y", "decision": "old", "threads": 1}
random = np.random.default_rng(0)


def binormal(positives: int, negatives: int, auc: float, group: int, drop: float = 0) -> Any:
    """The update's scores are correlated 0.98 with the old ones, and its AUC is `drop` lower."""
    y = np.repeat([1, 0], [positives, negatives])
    old, more = random.normal(size=(2, len(y)))
    new = 0.98 * old + (1 - 0.98**2) ** 0.5 * more + y * 2**0.5 * norm.ppf(auc - drop)
    return {"y": y, "old": old + y * 2**0.5 * norm.ppf(auc), "new": new, "group": y * 0 + group}


def table(groups: list[Any]) -> pd.DataFrame:
    return pd.DataFrame({key: np.concatenate([g[key] for g in groups]) for key in groups[0]})


def delong(y: Any, scores: Any) -> tuple[float, float]:
    ranks, yes = rankdata(scores), y == 1
    of_positives = (ranks[yes] - rankdata(scores[yes])) / (~yes).sum()
    of_negatives = (ranks[~yes] - rankdata(scores[~yes])) / yes.sum()
    error = sum(each.var(ddof=1) / len(each) for each in (of_positives, of_negatives)) ** 0.5
    return of_positives.mean() - 1.96 * error, of_positives.mean() + 1.96 * error


def coverage(positives: int, negatives: int, auc: float) -> None:
    ours, theirs = [], []
    for _ in range(TRIALS):
        groups = [binormal(positives, negatives, auc, group) for group in (0, 1)]
        result = stillfair.audit(table(groups), **COLUMNS, metric="auc")
        ours += [(group.low, group.high) for group in result.metrics["auc"].groups]
        theirs += [delong(group["y"], group["old"]) for group in groups]
    both = np.array([ours, theirs])
    missed = ((both[..., 0] > auc) | (both[..., 1] < auc)).mean(axis=1)
    widths = np.diff(both).mean(axis=(1, 2))
    print(
        f"{positives} positives, {negatives} negatives, AUC {auc}: missed {missed[0]:.1%}, DeLong "
        f"{missed[1]:.1%}; {widths[0] / widths[1]:.2f} times as wide"
    )


def designed(title: str, clusters: int, most_rows: int, **options: Any) -> None:
    """A cluster's rows share a truth, a group and half the variance of their scores."""
    missed = 0
    for _ in range(TRIALS // 2):
        cluster = np.repeat(np.arange(clusters), random.integers(1, most_rows + 1, clusters))
        y = (random.random(clusters) < 0.3)[cluster]
        noise = random.normal(size=clusters)[cluster] + random.normal(size=len(y))
        old = noise / 2**0.5 + y * 2**0.5 * norm.ppf(0.8)
        columns = {"y": y, "old": old, "group": cluster % 2, "cluster": cluster}
        rows = pd.DataFrame(columns).assign(weight=random.choice([1, 1, 1, 10], len(y)))
        groups = stillfair.audit(rows, **COLUMNS, metric="auc", **options).metrics["auc"].groups
        missed += sum(not group.low <= 0.8 <= group.high for group in groups)
    print(f"AUC 0.8, {title}: missed {missed / TRIALS:.1%}")


def verdicts(title: str, draw: Callable[[], pd.DataFrame], **options: Any) -> None:
    seen = Counter(
        stillfair.check(draw(), **COLUMNS, update="new", epsilon=EPSILON, **options).verdict
        for _ in range(TRIALS // 2)
    )
    print(
        f"{title}: passed {2 * seen['pass'] / TRIALS:.1%}, failed {2 * seen['fail'] / TRIALS:.1%}"
    )


def auc_check(positives: int, negatives: int, auc: float) -> None:
    verdicts(
        f"Check of {positives} positives, {negatives} negatives, AUC {auc}",
        lambda: table([binormal(positives, negatives, auc, g, g * EPSILON) for g in (0, 1)]),
        metric="auc",
    )


def measure(metric: str, counts: Any) -> float:
    """Of counts by truth and decision."""
    (tn, fp), (fn, tp) = counts
    return float(
        2 * tp / (2 * tp + fp + fn) if metric == "f1" else (tp / (tp + fn) + tn / (tn + fp)) / 2
    )


def decisions(metric: str, rows: int, prevalence: float, labelled: float = 1) -> None:
    """A hundredth of the decisions flip, and group 1 also loses some of its true positives."""
    old = np.array([[0.95, 0.05], [0.2, 0.8]]) * [[1 - prevalence], [prevalence]]

    def shares(lost: float) -> Any:
        cells = old[:, :, None] * np.array([[0.99, 0.01], [0.01, 0.99]])
        cells[1, 1] += np.array([1, -1]) * lost * cells[1, 1, 1]
        return cells

    def after(lost: float) -> float:
        return measure(metric, shares(lost).sum(axis=1))

    lost = brentq(lambda lost: after(0) - after(lost) - EPSILON, 0, 1)
    index = pd.MultiIndex.from_product([[0, 1]] * 3 + [[0, 1]], names=["group", "y", "old", "new"])
    known = index.to_frame(index=False)
    lines = pd.concat([known, known.assign(y=np.nan)])

    def draw() -> pd.DataFrame:
        counts = np.ravel([random.multinomial(rows, shares(each).ravel()) for each in (0, lost)])
        kept = random.binomial(counts, labelled)
        return lines.assign(n=np.concatenate([kept, counts - kept]))

    options = {"metric": metric, "count": "n"} | (
        {"missing_truth": "random"} if labelled < 1 else {}
    )
    truth, missed = measure(metric, old), 0
    for _ in range(TRIALS // 2):
        for group in stillfair.audit(draw(), **COLUMNS, **options).metrics[metric].groups:
            missed += group.low is not None and not group.low <= truth <= group.high
    title = f"{metric} of {rows} rows, {prevalence:.0%} positive, {labelled:.0%} with truth"
    verdicts(f"{title}: missed {missed / TRIALS:.1%}; check", draw, **options)


def beside(metric: str, rows: int, **options: Any) -> None:
    """The groups start alike. Group 1 then loses enough of its last label's right outputs that the
    largest gap, over any classes or cut-offs, is the tolerance."""
    if "classes" in options:
        old = np.array([[48, 8, 4], [4, 24, 2], [1, 1, 8]]) / 100
        parts = [(own, own) for own in np.eye(3, dtype=int)]
    elif "cutoffs" in options:
        old = np.array([[40, 20, 7, 3], [2, 4, 9, 15]]) / 100
        parts = [(np.arange(2), 1 * (np.arange(4) >= first)) for first in (1, 2, 3)]
    else:
        old, parts = np.array([[66, 4], [6, 24]]) / 100, [(np.arange(2), np.arange(2))]
    levels = old.shape[1]

    def shares(lost: float) -> Any:
        cells = old[:, :, None] * (0.98 * np.eye(levels) + 0.02 / levels)
        cells[-1, -1, [0, -1]] += np.array([1, -1]) * lost * cells[-1, -1, -1]
        return cells

    def after(lost: float) -> Any:
        counts, sides = shares(lost).sum(axis=1), np.eye(2)
        return np.array([measure(metric, sides[y].T @ counts @ sides[yes]) for y, yes in parts])

    lost = brentq(lambda lost: abs(after(0) - after(lost)).max() - EPSILON, 0, 1)

    def group_of(group: int) -> Any:
        cells = shares(group * lost)
        if "cluster" in options:
            # Clusters have 1 to 9 rows, and four rows in five are a copy of their cluster's.
            cluster = np.repeat(np.arange(rows // 5), random.integers(1, 10, rows // 5))
            shared, own = random.choice(cells.size, (2, len(cluster)), p=cells.ravel())
            at = np.where(random.random(len(cluster)) < 0.8, shared[cluster], own)
            more = {"n": at * 0 + 1, "cluster": 2 * cluster + group}
        else:
            at, more = np.arange(cells.size), {"n": random.multinomial(rows, cells.ravel())}
        y, *outputs = np.unravel_index(at, cells.shape)
        before, new = ((each + 1) / 5 if "cutoffs" in options else each for each in outputs)
        return {"y": y, "old": before, "new": new, "group": y * 0 + group} | more

    def draw() -> pd.DataFrame:
        return table([group_of(0), group_of(1)])

    title = f"{metric} of {rows} rows with {' and '.join(options)}"
    options |= {"metric": metric, "count": "n"}
    missed: list[bool] = []
    gaps_missed = 0
    for _ in range(TRIALS // 2):
        found = stillfair.audit(draw(), **COLUMNS | {"decision": "new"}, **options).metrics[metric]
        gaps_missed += found.gap.low is not None and not found.gap.low <= EPSILON <= found.gap.high
        # Under cut-offs, the groups are shown at one that the rows chose.
        shown = [] if "cutoffs" in options else list((found.classes or {"": found}).values())
        for part, each in enumerate(shown):
            missed += [
                group.low is not None and not group.low <= after(at * lost)[part] <= group.high
                for at, group in enumerate(each.groups)
            ]
    of_groups = f"groups missed {np.mean(missed):.1%}, " if missed else ""
    verdicts(
        f"{title}: {of_groups}gap missed {2 * gaps_missed / TRIALS:.1%}; check", draw, **options
    )


if __name__ == "__main__":
    asked = [word for word in sys.argv[1:] if not word.isdigit()]
    asked = asked or ["auc", "designs", "decisions", "beside"]
    if "auc" in asked:
        for case in [(10, 500, 0.95), (30, 30, 0.99), (60, 3000, 0.86)]:
            coverage(*case)
        for auc in (0.6, 0.8, 0.95):
            coverage(1000, 1000, auc)
        for case in [(20, 200, 0.8), (100, 3000, 0.98), (2000, 2000, 0.8)]:
            auc_check(*case)
    if "designs" in asked:
        designed("600 clusters of 1 to 20 rows, taken as independent", 600, 20)
        designed("the same as clusters", 600, 20, cluster="cluster")
        designed("100 such clusters", 100, 20, cluster="cluster")
        designed("2,000 rows with weights of 1 or 10", 2000, 1, weight="weight")
    for metric in ["f1", "balanced_accuracy"] * ("decisions" in asked):
        for rows, prevalence, labelled in [(30, 0.3, 1), (2000, 0.02, 1), (20_000, 0.3, 1)]:
            decisions(metric, rows, prevalence, labelled)
        decisions(metric, 20_000, 0.3, 0.1)
    for metric in ["f1", "balanced_accuracy"] * ("beside" in asked):
        for rows in (200, 5000):
            beside(metric, rows, cluster="cluster", max_cluster=9)
            beside(metric, rows, classes="all")
            beside(metric, rows, cutoffs=(0.3, 0.7))
