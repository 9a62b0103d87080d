"""Misses, wrong passes and wrong fails of --classes and --cutoffs, each with a known truth.

Every change is right at the tolerance, where a pass and a fail are both as wrong as they can be.
"""

import functools
import itertools
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import stillfair

TRIALS = int(sys.argv[1]) if sys.argv[1:] else 200
EPSILON = 0.05
RANGE = (0.3, 0.7)
# Halfway between two of the counted cut-offs.
BETWEEN = 0.5005
GIVEN = {"group": "group", "decision": "old", "threads": 1}
random = np.random.default_rng(0)
Table = dict[str, Any]


def verdicts(name: str, draw: Callable[[], Table], trials: int, **options: Any) -> None:
    found = Counter(
        stillfair.check(draw(), **GIVEN, update="new", epsilon=EPSILON, **options).verdict
        for _ in range(trials)
    )
    print(f"{name}: {found['pass'] / trials:.1%} pass, {found['fail'] / trials:.1%} fail")


def misses(name: str, draw: Callable[[], Table], gap: float, trials: int, **options: Any) -> None:
    results = (stillfair.audit(draw(), **GIVEN, **options) for _ in range(trials))
    gaps = [next(iter(result.metrics.values())).gap for result in results]
    print(f"{name}: {np.mean([not each.low <= gap <= each.high for each in gaps]):.1%} miss")


def uniform(sizes: tuple[int, int], update: Callable[[Any], Any], power: float = 1) -> Table:
    """Only the second group's scores are raised to the power, and updated."""
    group = np.repeat([0, 1], sizes)
    old = random.random(group.size) ** np.where(group, power, 1)
    return {"group": group, "old": old, "new": np.where(group, update(old), old)}


def at_one_cutoff(old: Any) -> Any:
    return np.where((old >= BETWEEN) & (old < BETWEEN + EPSILON), BETWEEN - 1e-6, old)


def cutoffs() -> None:
    for sizes in ((3000, 3000), (3000, 150)):
        for name, update, rule in (
            ("at every cut-off", lambda old: old - EPSILON, "same-gaps"),
            ("only between two counted cut-offs", at_one_cutoff, "same-gaps"),
            ("only between two counted cut-offs", at_one_cutoff, "no-worse"),
        ):
            verdicts(
                f"cutoffs, {sizes}, {rule}, change {name}",
                lambda sizes=sizes, update=update: uniform(sizes, update),
                TRIALS,
                cutoffs=RANGE,
                rule=rule,
            )
        grid = np.linspace(*RANGE, 100_001)
        for power in (1, 2):
            gap = np.max(grid ** (1 / power) - grid)
            misses(
                f"cutoffs, {sizes}, gap {gap:.2f}",
                lambda sizes=sizes, power=power: uniform(sizes, np.copy, power),
                gap,
                TRIALS,
                cutoffs=RANGE,
            )


def labelled(sizes: tuple[int, int], shares: list[float]) -> Table:
    """The audited model is right 4 times in 5. In the second group, the update moves a share of
    the rows from a right first class to the second."""

    def cells(group: int) -> Iterator[tuple[int, int, int, float]]:
        for truth, old in itertools.product(range(len(shares)), repeat=2):
            share = shares[truth] * (0.8 if old == truth else 0.2 / (len(shares) - 1))
            moved = EPSILON * (group == 1 and old == truth == 0)
            yield from ((truth, old, old, share - moved), (truth, old, 1, moved))

    tables = []
    for group, size in enumerate(sizes):
        *labels, chances = np.transpose(list(cells(group)))
        tables.append([np.full(chances.size, group), *labels, random.multinomial(size, chances)])
    return dict(
        zip(("group", "truth", "old", "new", "n"), np.hstack(tables).astype(int), strict=True)
    )


def classes() -> None:
    given = {"classes": "all", "truth": "truth", "count": "n"}
    for sizes, shares in (
        ((3000, 3000), [0.5, 0.3, 0.2]),
        ((3000, 150), [0.6, 0.2, 0.1, 0.08, 0.02]),
    ):

        def draw(sizes: tuple[int, int] = sizes, shares: list[float] = shares) -> Table:
            return labelled(sizes, shares)

        for metric in ("selection_rate", "accuracy"):
            name = f"{len(shares)} classes, {sizes}, {metric}"
            verdicts(name, draw, 5 * TRIALS, **given, metric=metric)
            misses(f"{name}, gap 0", draw, 0, 5 * TRIALS, **given, metric=metric)
        misses(
            f"{len(shares)} classes, {sizes}, gap {EPSILON}",
            lambda draw=draw: (table := draw()) | {"old": table["new"]},
            EPSILON,
            5 * TRIALS,
            **given,
            metric="selection_rate",
        )


def designed(design: str, *, as_labels: bool) -> Table:
    """The second group loses its scores just above one cut-off. A cluster's rows share a score, and
    a weight rises with the score."""
    group = np.repeat([0, 1], 1500)
    old = random.random(group.size)
    lost = EPSILON
    if design == "ratio":
        lost *= 1 - BETWEEN
    if design == "weights":
        # The weights 0.5 + score add up to EPSILON over the lost scores.
        lost = np.sqrt((0.5 + BETWEEN) ** 2 + 2 * EPSILON) - (0.5 + BETWEEN)
    new = np.where((group == 1) & (old >= BETWEEN) & (old < BETWEEN + lost), BETWEEN - 1e-6, old)
    table = {"group": group, "old": old, "new": new, "weight": 0.5 + old}
    if as_labels:
        # The lost rows go to two other classes, so each of those moves by half as many.
        other = 2 + np.arange(group.size) % 2
        table |= {name: np.where(table[name] >= BETWEEN, 1, other) for name in ("old", "new")}
    sizes = random.integers(1, 6, group.size) if design == "clusters" else 1
    table["person"] = np.arange(group.size)
    return {name: np.repeat(column, sizes) for name, column in table.items()}


def designs() -> None:
    for design, options in (
        ("clusters", {"cluster": "person", "max_cluster": 5}),
        ("weights", {"weight": "weight", "max_weight": 1.5}),
        ("ratio", {"scale": "ratio", "reference": "0"}),
    ):
        for name, parts, trials in (("classes", "all", 5 * TRIALS), ("cutoffs", RANGE, TRIALS)):
            verdicts(
                f"{name}, {design}",
                functools.partial(designed, design, as_labels=name == "classes"),
                trials,
                **{name: parts},
                **options,
            )


classes()
cutoffs()
designs()
