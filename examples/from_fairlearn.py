"""A typical Fairlearn script, and the same with stillfair, line by line.

Both halves give the same figures. stillfair's also come with intervals, which the last line prints.
"""

from typing import Any

import numpy as np
import pandas as pd
from fairlearn.metrics import (
    MetricFrame,
    demographic_parity_difference,
    demographic_parity_ratio,
    equalized_odds_difference,
    false_positive_rate,
    selection_rate,
)
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, recall_score, roc_auc_score
from sklearn.model_selection import train_test_split

import stillfair

X, y = make_classification(6000, n_informative=6, flip_y=0.1, random_state=0)
everyone = np.where(X[:, 0] + X[:, 1] > 0, "Female", "Male")
X_train, X_test, y_train, y_true, _, sex = train_test_split(X, y, everyone, random_state=0)
model = LogisticRegression().fit(X_train, y_train)
y_pred, y_score = model.predict(X_test), model.predict_proba(X_test)[:, 1]


def with_fairlearn() -> dict[str, Any]:
    metrics = {
        "accuracy": accuracy_score,
        "recall": recall_score,
        "f1": f1_score,
        "selection_rate": selection_rate,
        "false_positive_rate": false_positive_rate,
    }
    frame = MetricFrame(metrics=metrics, y_true=y_true, y_pred=y_pred, sensitive_features=sex)
    auc = MetricFrame(metrics=roc_auc_score, y_true=y_true, y_pred=y_score, sensitive_features=sex)
    return {
        "overall": frame.overall,
        "by group": frame.by_group,
        "difference": frame.difference(),
        "ratio": frame.ratio(),
        "AUC by group": auc.by_group,
        "parity difference": demographic_parity_difference(y_true, y_pred, sensitive_features=sex),
        "parity ratio": demographic_parity_ratio(y_true, y_pred, sensitive_features=sex),
        "odds difference": equalized_odds_difference(y_true, y_pred, sensitive_features=sex),
    }


def with_stillfair() -> dict[str, Any]:
    metrics = ["accuracy", "recall", "f1", "selection_rate", "false_positive_rate"]
    found = stillfair.audit(metric=metrics, truth=y_true, decision=y_pred, group=sex).metrics
    auc = stillfair.audit(metric="auc", truth=y_true, decision=y_score, group=sex).metrics["auc"]
    odds = stillfair.audit(metric="equalized_odds", truth=y_true, decision=y_pred, group=sex)
    return {
        "overall": pd.Series({name: found[name].overall.estimate for name in metrics}),
        "by group": pd.DataFrame({name: by_group(found[name]) for name in metrics}),
        "difference": pd.Series({name: found[name].gap.estimate for name in metrics}),
        "ratio": pd.Series({name: found[name].ratio.estimate for name in metrics}),
        "AUC by group": by_group(auc),
        "parity difference": found["selection_rate"].gap.estimate,
        "parity ratio": found["selection_rate"].ratio.estimate,
        "odds difference": max(each.gap.estimate or 0 for each in odds.metrics.values()),
    }


def by_group(metric: Any) -> pd.Series:
    return pd.Series({str(group.name): group.estimate for group in metric.groups})


if __name__ == "__main__":
    ours = with_stillfair()
    for title, theirs in with_fairlearn().items():
        print(f"{title}, by Fairlearn:\n{theirs}\nand by stillfair:\n{ours[title]}\n")
    print(stillfair.audit(metric="auc", truth=y_true, decision=y_score, group=sex))
