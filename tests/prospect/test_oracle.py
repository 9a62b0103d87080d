import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import stillfair
from applicants import COLUMNS, PROPERTIES, applicants, case, errors, judging_rows, value
from shared_data import shared_file

FAMILIES = ["linear", "mlp", "forest", "boosted"]


def rule_with(cut, slope):
    return lambda rows: rows["skill"] + slope * rows["proxy"].fillna(0) > cut


@pytest.mark.parametrize("metric", PROPERTIES)
def test_over_a_list_the_oracle_is_the_brute_force_minimum(metric):
    rows, keywords = case(metric, 60)
    rules = [rule_with(cut, slope) for cut in np.linspace(-1, 1, 15) for slope in (-1, 0, 0.3, 1)]
    audited = value(metric, rows, rows["decision"])

    def rank(index):
        decisions = rules[index](rows)
        differ = errors(metric, rows, decisions) != errors(metric, rows, rows["decision"])
        return round(abs(value(metric, rows, decisions) - audited), 12), differ.mean()

    best = min(map(rank, range(len(rules))))
    found = stillfair.epo(family=rules, **COLUMNS, **keywords)
    assert rank(found.index) == best
    assert found.model is rules[found.index]
    assert (found.loss, 1 - found.agreement) == pytest.approx(best)
    assert found.estimate == pytest.approx(value(metric, rows, found.model(rows)))
    assert found.audited.low < found.audited.estimate == pytest.approx(audited)


def test_agreement_breaks_a_tie_and_only_a_tie():
    audited = np.array([1, 1, 1, 0, 1, 0, 0, 0])
    listed = {
        "near, but off": np.array([1, 1, 1, 1, 1, 0, 0, 0]),
        "reversed": audited[::-1].copy(),
        "matching": np.array([1, 1, 0, 1, 1, 0, 0, 0]),
    }
    found = stillfair.epo(group=np.arange(8) // 4, decision=audited, family=listed)
    assert (found.name, found.loss, found.agreement) == ("matching", 0, 0.75)
    assert found.text().startswith("CLOSEST  The model 'matching' has an audit loss of 0.0000")


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("metric", PROPERTIES)
def test_a_trained_model_matches_a_black_box_that_it_cannot_copy(metric, family):
    rows, keywords = case(metric, 1200)
    if metric == "risk":
        # Otherwise no model without `job` errs as seldom.
        rows.loc[::12, "decision"] = ~rows["decision"]
    found = stillfair.epo(family=family, **COLUMNS | {"features": "skill,proxy"}, **keywords)
    reached = value(metric, rows, stillfair.decide([found.model], rows)[0])
    assert found.estimate == pytest.approx(reached)
    assert abs(reached - value(metric, rows, rows["decision"])) <= 0.002
    assert found.agreement > 0.75


@pytest.mark.parametrize("metric", PROPERTIES)
def test_on_one_feature_no_threshold_has_less_loss_than_the_linear_oracle(metric):
    rows, keywords = case(metric, 80)
    found = stillfair.epo(family="linear", **COLUMNS | {"features": "skill"}, **keywords)
    audited = value(metric, rows, rows["decision"])
    losses = [abs(value(metric, rows, rows["skill"] > cut) - audited) for cut in rows["skill"]]
    assert found.loss <= max(min(losses), 0.001) + 1e-12


def test_the_oracle_matches_a_weighted_gap():
    rows = applicants(1500)
    rows["weight"] = np.where(rows["job"] == "pilot", 5, 1)
    options = COLUMNS | {"group": "group", "weight": "weight", "features": "skill,proxy"}
    found = stillfair.epo(rows, family="linear", **options)
    repeated = rows.loc[rows.index.repeat(rows["weight"])]
    reached = value("selection_rate", repeated, stillfair.decide([found.model], repeated)[0])
    assert abs(reached - value("selection_rate", repeated, repeated["decision"])) <= 0.002


def test_an_estimators_oracle_is_the_nearest_of_its_draws():
    rows = applicants(500)
    options = {"group": "group", "family": DecisionTreeClassifier(max_depth=3), **COLUMNS}
    few, more = (stillfair.epo(rows, models=count, **options) for count in (1, 10))
    assert more.loss < few.loss


@pytest.mark.parametrize("family", FAMILIES)
def test_on_compas_the_oracle_matches_the_gap_and_agrees_on_other_rows(family):
    rows = pd.read_csv(shared_file("data/compas/compas.csv"))
    features = ["age", "priors_count", "juv_fel_count", "juv_misd_count", "juv_other_count"]
    black_box = LogisticRegression().fit(rows[features], rows["two_year_recid"])
    rows["group"] = rows["race"] == "Caucasian"
    found = stillfair.epo(
        rows[:3600], group="group", decision=black_box, family=family, features=features
    )
    ours, theirs = stillfair.decide([found.model, black_box], rows[3600:])
    assert found.loss <= 0.002
    assert (ours == theirs).mean() >= 0.9


def robust_risk_over_corners(model, rows, radius):
    """A linear score is extreme at a corner of the ball. An empty cell stays empty."""
    corners = [
        rows.assign(skill=rows["skill"] + up, proxy=rows["proxy"] + across)
        for up in (-radius, radius)
        for across in (-radius, radius)
    ]
    wrong = [stillfair.decide([model], corner)[0] != rows["truth"] for corner in corners]
    return np.any(wrong, axis=0).mean()


def test_robust_risk_over_a_ball_agrees_with_its_corners():
    rows = applicants(1500)
    black_box = LogisticRegression().fit(rows[["skill"]], rows["truth"])
    options = COLUMNS | {"decision": black_box, "metric": "robust_risk", "radius": 0.3}

    closest = stillfair.epo(rows, family="linear", **options)
    assert closest.estimate == pytest.approx(robust_risk_over_corners(closest.model, rows, 0.3))
    assert abs(closest.estimate - robust_risk_over_corners(black_box, rows, 0.3)) <= 0.002

    found = stillfair.prospect(rows, family="linear", models=3, **options)
    judged = rows.iloc[judging_rows(found)]
    for index, model in enumerate(found.models):
        assert model.gap == pytest.approx(
            robust_risk_over_corners(found.fitted(index), judged, 0.3)
        )
    with pytest.raises(stillfair.InputError, match="exact only for --family linear"):
        stillfair.prospect(rows, family="forest", **options)
