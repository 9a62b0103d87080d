"""Generated prices from two models, and other libraries' measures of them."""

import numpy as np
import pandas as pd
from fairlearn.metrics import mean_prediction
from sklearn.metrics import mean_absolute_error, mean_squared_error

PEERS = {
    "mean": mean_prediction,
    "residual": lambda truth, output, sample_weight=None: np.average(
        truth - output, weights=sample_weight
    ),
    "absolute_error": mean_absolute_error,
    "squared_error": mean_squared_error,
}
PRICES = {"group": "group", "decision": "old", "metric": "mean"}


def prices(seed=0, rows=3000):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"group": random.choice(["a", "b", "c"], rows, p=[0.5, 0.3, 0.2])})
    frame["site"] = random.choice(["x", "y"], rows)
    frame["paid"] = np.round(random.gamma(9, 11, rows) + 5 * (frame.group == "b"), 2)
    frame["old"] = frame.paid + random.normal(0, 6, rows)
    frame["new"] = frame.old + random.normal(0, 1, rows)
    frame["weight"] = random.uniform(0.2, 3, rows)
    return frame
