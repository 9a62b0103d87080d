"""Generated rows for the tests of `repair`."""

import numpy as np

from applicants import applicants

FEATURES = ["skill", "proxy", "job"]
COLUMNS = {"group": "group", "decision": "decision", "truth": "truth", "epsilon": 0.06}


def rows_of(size, seed):
    """The truth leans on the proxy, so a model that learns it opens a gap."""
    rows = applicants(size, seed)
    noise = np.random.default_rng(seed).normal(size=size)
    merit = rows["skill"] + 0.8 * (rows["job"] == "pilot") + 0.4 * rows["proxy"].fillna(0)
    job = rows["job"].mask((rows["group"] == "b") & (rows["job"] == "clerk") & (noise > 0), "aide")
    return rows.assign(
        truth=(merit + 0.5 * noise > 0.6).astype(int),
        decision=(rows["skill"] > 0.1).astype(int),
        job=job.astype("category"),
    )


TRAIN, ROWS, FRESH = rows_of(4000, 1), rows_of(8000, 2), rows_of(20_000, 3)


def gap(decisions, rows=FRESH):
    return decisions[rows["group"] == "b"].mean() - decisions[rows["group"] == "a"].mean()
