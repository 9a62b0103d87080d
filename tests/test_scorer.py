"""A gap as a score in scikit-learn's searches."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import (
    MetricFrame,
    demographic_parity_difference,
    equalized_odds_difference,
    mean_prediction,
)
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import stillfair

RANDOM = np.random.default_rng(0)
SEX = pd.Series(RANDOM.integers(2, size=300), RANDOM.permutation(300), name="sex")
X = pd.DataFrame({"income": SEX + RANDOM.normal(size=300)})
Y = 1 * (X.income + RANDOM.normal(size=300) > 0.5)


def test_a_search_gets_fairlearns_gaps_for_each_fold():
    scoring = {
        "parity": stillfair.scorer(SEX.sort_index()),
        "odds": stillfair.scorer(SEX, metric="equalized_odds", threshold=0.5),
    }
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, scoring=scoring, refit=False, cv=folds)
    scores = search.fit(X, Y).cv_results_
    for at, (train, test) in enumerate(folds.split(X)):
        decided = LogisticRegression().fit(X.iloc[train], Y.iloc[train]).predict(X.iloc[test])
        gaps = {"parity": demographic_parity_difference, "odds": equalized_odds_difference}
        for name, gap in gaps.items():
            expected = gap(Y.iloc[test], decided, sensitive_features=SEX.iloc[test])
            assert scores[f"split{at}_test_{name}"][0] == pytest.approx(-expected)


def test_a_group_with_no_rate_gives_no_score_and_an_array_is_refused():
    rows, nobody = X.assign(sex=SEX), DummyClassifier(strategy="constant", constant=0).fit(X, Y)
    assert stillfair.scorer("sex")(nobody, rows, Y) == 0
    assert np.isnan(stillfair.scorer("sex", metric="precision")(nobody, rows, Y))
    with pytest.raises(stillfair.InputError, match="fold"):
        stillfair.scorer(SEX.to_numpy())


@pytest.mark.parametrize("labels", [(0, 1), ("yes", "no")])
def test_a_metric_of_scores_gets_the_probability_of_the_positive_class(labels):
    truth = Y.map(dict(enumerate(labels)))
    model = LogisticRegression().fit(X, truth)
    chances = model.predict_proba(X)[:, list(model.classes_).index(labels[1])]
    peers = {"auc": roc_auc_score, "brier_score_loss": brier_score_loss, "mean": mean_prediction}
    expected = MetricFrame(metrics=peers, y_true=Y, y_pred=chances, sensitive_features=SEX)
    for metric, gap in expected.difference().items():
        found = stillfair.scorer(SEX, metric=metric, positive=labels[1])(model, X, truth)
        assert found == pytest.approx(-gap, rel=1e-5)


def test_any_model_is_scored_even_on_its_training_rows():
    margins = LinearSVC().fit(X, Y)
    chosen = margins.decision_function(X) > np.quantile(margins.decision_function(X), 0.7)
    gap = demographic_parity_difference(Y, chosen, sensitive_features=SEX)
    assert stillfair.scorer(SEX, top=0.3)(margins, X, Y) == pytest.approx(-gap)
    tree = DecisionTreeClassifier().fit(X, Y)
    gap = demographic_parity_difference(Y, Y, sensitive_features=SEX)
    assert stillfair.scorer(SEX)(tree, X, Y) == pytest.approx(-gap)
    line = make_pipeline(FunctionTransformer(np.asarray), LinearRegression()).fit(X, X.income + Y)
    means = pd.Series(line.predict(X), X.index).groupby(SEX).mean()
    found = stillfair.scorer(SEX, metric="mean")(line, X, X.income + Y)
    assert found == pytest.approx(means.min() - means.max())


def test_x_may_be_a_series_of_texts():
    texts = Y.map({0: "turned down", 1: "taken on"})
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, Y)
    gap = demographic_parity_difference(Y, Y, sensitive_features=SEX)
    assert stillfair.scorer(SEX)(model, texts, Y) == pytest.approx(-gap)


def test_weights_follow_the_fold_and_a_slip_is_refused_before_the_search():
    weights, model = X.income.abs().sort_index(), LogisticRegression().fit(X, Y)
    gap = demographic_parity_difference(
        Y[:99],
        model.predict(X[:99]),
        sensitive_features=SEX[:99],
        sample_weight=X.income[:99].abs(),
    )
    assert stillfair.scorer(SEX, weight=weights)(model, X[:99], Y[:99]) == pytest.approx(-gap)
    for slip in ({"weight": weights.to_numpy()}, {"metric": "recal"}, {"missing": -999}):
        with pytest.raises(stillfair.InputError, match=next(iter(slip))):
            stillfair.scorer(SEX, **slip)


def test_the_truth_is_read_only_where_the_metric_needs_it():
    line, classes = LinearRegression().fit(X, X.income), LogisticRegression().fit(X, Y + 1)
    gap = demographic_parity_difference(Y, X.income >= 0.5, sensitive_features=SEX)
    assert stillfair.scorer(SEX, threshold=0.5)(line, X, X.income) == pytest.approx(-gap)
    gap = equalized_odds_difference(Y, classes.predict(X) - 1, sensitive_features=SEX)
    found = stillfair.scorer(SEX, metric="equalized_odds", positive=2)(classes, X, Y + 1)
    assert found == pytest.approx(-gap)


def test_a_group_that_is_left_out_needs_no_rate_and_a_random_model_gets_the_seed():
    model, group = LogisticRegression().fit(X, Y), SEX.mask(SEX.index == Y.idxmin(), 2)
    assert np.isnan(stillfair.scorer(group, metric="recall")(model, X, Y))
    assert stillfair.scorer(group, metric="recall", min_share=0.01)(model, X, Y) < 0

    def predict(rows, random_state):
        return np.random.default_rng(random_state).integers(2, size=len(rows))

    gap = demographic_parity_difference(Y, predict(X, 3), sensitive_features=SEX)
    assert stillfair.scorer(SEX, seed=3)(SimpleNamespace(predict=predict), X) == pytest.approx(-gap)
