"""Coverage and width where groups are probabilities, and known for a random 15%.

COMPAS's rows are the population, and each trial draws as many from them with replacement.
"""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import stillfair
from measure import DATA

TRIALS = 300
BLACK, WHITE = "African-American", "Caucasian"
NAMES = [BLACK, WHITE, "Hispanic", "Asian", "Native American", "Other"]
COLUMNS = ["pr_black", "pr_white", "pr_hisp", "pr_asian", "pr_aian", "pr_other"]
GIVEN: dict[str, Any] = {"decision": "old", "reference": WHITE, "threads": 1}
INFERRED: dict[str, Any] = GIVEN | {"group_probability": dict(zip(NAMES, COLUMNS, strict=True))}
SAMPLED: dict[str, Any] = INFERRED | {"group": "known", "missing_group": "random"}


def probabilities(people: pd.DataFrame) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    truth = (people.race.to_numpy()[:, None] == np.array(NAMES)).astype(float)
    # The posterior after a noisy signal of each person's group.
    good = truth.mean(0) * np.exp(2.5 * (2.5 * truth + random.normal(size=truth.shape)))
    good /= good.sum(1, keepdims=True)
    swapped = good[:, [1, 0, 2, 3, 4, 5]]
    return {
        "surnames": people[COLUMNS].to_numpy(),
        "good": good,
        "Black and White swapped": swapped,
        "swapped only for the selected": np.where(people[["old"]], swapped, good),
        "sure, and wrong for 2% of the selected": np.where(
            people[["old"]] & (random.random((len(people), 1)) < 0.02),
            truth[:, [1, 0, 2, 3, 4, 5]],
            truth,
        ),
        "noise": random.dirichlet(np.ones(6), len(people)),
    }


def drawn(people: pd.DataFrame, seed: int) -> pd.DataFrame:
    rows = people.sample(frac=1, replace=True, random_state=seed, ignore_index=True)
    return rows.assign(known=rows.race.where(np.random.default_rng(seed).random(len(rows)) < 0.15))


def gaps(audit: Any) -> dict[str, Any]:
    groups = audit.metrics["selection_rate"].groups
    return {group.group[0]: group.reference_difference for group in groups}


def audits(people: pd.DataFrame, name: str) -> None:
    rates = people.groupby("race").old.mean()
    misses, widths = dict.fromkeys(NAMES, 0), []
    for seed in range(TRIALS):
        rows = drawn(people, seed)
        found = gaps(stillfair.audit(rows, **SAMPLED))
        for group, gap in found.items():
            misses[group] += not gap.low <= rates[group] - rates[WHITE] <= gap.high
        if seed < 30:
            alone = gaps(stillfair.audit(rows.dropna(), group="known", **GIVEN))[BLACK]
            widths.append((found[BLACK].high - found[BLACK].low) / (alone.high - alone.low))
    others = max(misses[group] for group in NAMES[1:]) / TRIALS
    print(
        f"{name}: misses {misses[BLACK] / TRIALS:.1%}, other groups at most {others:.1%}; "
        f"width {np.mean(widths):.2f} of the 15% alone",
        flush=True,
    )


def harm_to_the_missed(people: pd.DataFrame) -> None:
    missed = (people.race == BLACK) & (people.pr_black < 0.1) & (people.decile_score == 4)
    people = people.assign(new=people.old | missed)
    truth = missed.sum() / (people.race == BLACK).sum()
    alone = stillfair.check(people, update="new", **INFERRED)
    old, new = (each.groups[0] for each in alone.group_probability.estimates)
    moves = [
        getattr(new, w).difference - getattr(old, w).difference for w in ("weighted", "regression")
    ]
    print(f"harm {truth:.4f} to the missed, none known: {alone.verdict}, estimates {moves}")
    given = SAMPLED | {"update": "new", "min_share": 0.2, "epsilon": truth}
    for design in ("a random 15%", "300 by label"):
        verdicts = []
        for seed in range(TRIALS):
            rows = drawn(people, seed)
            if design == "300 by label":
                chosen = stillfair.label(rows.drop(columns="known"), labels=300, seed=seed, **given)
                rows["known"] = rows.race.iloc[chosen.rows]
            verdicts.append(stillfair.check(rows, **given).verdict)
        print(f"  epsilon at that harm, {design}: {pd.Series(verdicts).value_counts().to_dict()}")


def hard_cases(cases: int = 30, trials: int = 200) -> None:
    """Random small populations, with rare groups, few known people and arbitrary probabilities."""
    random = np.random.default_rng(0)
    kinds = list(product("ABC", [0, 1], [0, 1], range(3)))
    people = pd.DataFrame(kinds, columns=["race", "old", "new", "guess"])
    given: dict[str, Any] = {"decision": "old", "update": "new", "count": "n", "reference": "A"}
    given |= {"group": "race", "missing_group": "random", "threads": 1, "epsilon": 0.999}
    given["group_probability"] = {name: name for name in "ABC"}
    misses = []
    for _ in range(cases):
        sure, flipping = random.choice([0.6, 0.98]), random.choice([0.02, 0.3])
        is_right = people.guess == people.race.map("ABC".index)
        share = random.gamma(1, size=len(people)) * np.where(people.old == people.new, 1, flipping)
        share *= np.where(people.race == "B", random.choice([0.05, 1]), 1)
        share *= np.where(is_right, 1, random.choice([0.01, 0.2, 1]))
        shift = (share * (people.new - people.old)).groupby(people.race).sum()
        shift /= pd.Series(share).groupby(people.race).sum()
        size, known = random.choice([2000, 50_000]), random.choice([40, 300, 1500])
        chances = {
            n: np.where(people.guess == at, sure, (1 - sure) / 2) for at, n in enumerate("ABC")
        }
        table = pd.concat([people, people.assign(race=None)], ignore_index=True)
        table = table.assign(**{name: np.tile(p, 2) for name, p in chances.items()})
        missed = np.zeros(2)
        for _ in range(trials):
            counts = random.multinomial(size, share / share.sum())
            sampled = random.binomial(counts, known / size)
            rows = table.assign(n=np.concatenate([sampled, counts - sampled]))
            groups = stillfair.check(rows, **given).updates[0].metrics["selection_rate"].groups
            found, truth = groups[1].reference_shift, shift["B"] - shift["A"]
            missed += [found.low > truth, found.high < truth] if found.high is not None else 0
        misses.append(missed / trials)
    print(f"hard cases, a side at 2.5%: mean {np.mean(misses):.2%}, worst {np.max(misses):.1%}")


if __name__ == "__main__":
    compas = pd.read_csv(DATA / "proxies/compas_surname_proxy.csv")
    compas["old"] = compas.decile_score >= 5
    for kind, chances in probabilities(compas).items():
        audits(compas.assign(**dict(zip(COLUMNS, chances.T, strict=True))), kind)
    harm_to_the_missed(compas)
    hard_cases()
