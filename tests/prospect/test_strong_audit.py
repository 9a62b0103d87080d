import json
import pickle

import numpy as np
import pytest
from scipy.stats import beta, loguniform
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import stillfair
from applicants import COLUMNS, FEATURES, PROPERTIES, applicants, case, errors, judging_rows, value
from command_line import run
from stillfair import InputError

FAMILIES = ["linear", "mlp", "forest", "boosted"]
ROWS = applicants(3000)
LINEAR = {"group": "group", "family": "linear", "models": 10, **COLUMNS}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("metric", PROPERTIES)
def test_values_diameter_and_rashomon_set_agree_with_brute_force(metric, family):
    rows, keywords = case(metric, 500)
    epsilon = 0.0303
    found = stillfair.prospect(
        family=family,
        models=12,
        rule="same-value",
        epsilon=epsilon,
        rashomon_epsilon=0.0101,
        **COLUMNS,
        **keywords,
    )
    judged = rows.iloc[judging_rows(found)]
    decisions = stillfair.decide([found.fitted(index) for index in range(12)], judged)
    values = np.array([value(metric, judged, each) for each in decisions])
    changes = abs(values - value(metric, judged, judged["decision"]))
    accuracies = np.array([1 - errors(metric, judged, each).mean() for each in decisions])
    inside, near = changes <= epsilon, accuracies >= accuracies.max() - 0.0101

    assert [model.gap for model in found.models] == pytest.approx(values)
    assert [model.change.estimate for model in found.models] == pytest.approx(changes)
    assert [model.accuracy for model in found.models] == pytest.approx(accuracies)
    assert found.ratio.estimate == inside.mean()
    assert found.diameter == (pytest.approx(np.ptp(values[inside])) if inside.any() else None)
    assert found.family_diameter == pytest.approx(np.ptp(values))
    assert found.rashomon.members == np.flatnonzero(near).tolist()
    assert found.rashomon.ratio == near.mean()
    assert found.rashomon.in_prospect_class == (near & inside).sum()


def test_verdicts_are_those_of_check_and_the_interval_is_clopper_pearson():
    found = stillfair.prospect(ROWS, epsilon=0.06, **LINEAR | {"models": 300})
    checked = stillfair.check(
        ROWS.iloc[judging_rows(found)],
        group="group",
        decision="decision",
        update=[found.fitted(index) for index in range(300)],
        epsilon=0.06,
        delta=0.025,
    )
    assert [model.verdict for model in found.models] == [u.verdict for u in checked.updates]
    for epsilon, ratio in found.curve:
        passed = sum(update.change.high <= epsilon for update in checked.updates)
        failed = sum(update.change.low > epsilon for update in checked.updates)
        low = beta.ppf(0.0125, passed, 301 - passed) if passed else 0
        high = beta.ppf(0.9875, 301 - failed, failed) if failed else 1
        assert (ratio.low, ratio.high) == pytest.approx((low, high), abs=1e-3)
    assert dict(found.curve)[0.06] == found.ratio
    assert 0 < found.ratio.low < found.ratio.estimate


def test_verdicts_and_the_ratio_hold_for_a_population():
    population = applicants(5000, seed=9)
    audited = value("selection_rate", population, population["decision"])
    options = LINEAR | {"models": 20, "epsilon": 0.025, "rule": "same-value"}
    wrong = covered = decided = 0
    for trial in range(20):
        rows = population.sample(20_000, replace=True, random_state=trial)
        found = stillfair.prospect(rows, seed=trial, train_share=0.05, **options)
        decisions = stillfair.decide([found.fitted(index) for index in range(20)], population)
        inside = (
            np.array(
                [abs(value("selection_rate", population, each) - audited) for each in decisions]
            )
            <= 0.025
        )
        verdicts = np.array([model.verdict for model in found.models])
        wrong += (verdicts == np.where(inside, "fail", "pass")).any()
        covered += found.ratio.low <= inside.mean() <= found.ratio.high
        decided += (verdicts != "undecided").sum()
    assert wrong <= 1
    assert covered >= 19
    assert decided > 100


@pytest.mark.parametrize("family", FAMILIES)
def test_one_seed_gives_one_result_on_any_threads_and_from_a_file(family, tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    options = LINEAR | {"family": family, "models": 3}
    found = stillfair.prospect(ROWS, threads=1, **options).to_dict()
    done = run(
        *("prospect", tmp_path / "rows.csv", "--group", "group", "--decision", "decision"),
        *("--truth", "truth", "--features", "skill,proxy,job", "--family", family),
        *("--models", 3, "--threads", 3, "--json"),
    )
    assert (done.status, done.json) == (0, found)
    assert stillfair.prospect(ROWS, seed=1, **options).to_dict()["models"] != found["models"]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_learns_nothing_from_judging_rows_or_other_columns(family):
    options = LINEAR | {"family": family, "models": 1}
    found = stillfair.prospect(ROWS, **options)
    other = ROWS.assign(decision=~ROWS["decision"], hint=ROWS["truth"])
    other.loc[judging_rows(found), ["skill", "proxy", "job", "truth"]] = [9, np.nan, "spy", True]
    assert stillfair.prospect(other, **options).fitted(0).to_dict() == found.fitted(0).to_dict()
    assert [source["column"] for source in found.fitted(0).to_dict()["inputs"]] == FEATURES


def test_a_person_and_their_perturbations_stay_on_one_side():
    rows, keywords = case("robust_risk", 100)
    found = stillfair.prospect(family="linear", models=1, **COLUMNS, **keywords)
    taught = set(rows["id"].iloc[found.rows_for("training")])
    assert len(taught) == found.split["training"] == 40
    assert taught.isdisjoint(rows["id"].iloc[judging_rows(found)])


def test_without_truth_models_copy_the_decisions():
    found = stillfair.prospect(ROWS, **LINEAR | {"truth": None})
    assert min(model.disagreement for model in found.models) < 0.02
    assert (found.rashomon, found.models[0].accuracy) == (None, None)
    assert "accuracy" not in found.text()


def test_a_count_is_the_same_as_repeated_rows():
    rows = ROWS[:300].assign(times=np.arange(300) % 4)
    counted = stillfair.prospect(rows, count="times", **LINEAR)
    repeated = stillfair.prospect(rows.loc[rows.index.repeat(rows["times"])], **LINEAR)
    assert counted.to_dict() == repeated.to_dict()


def test_weights_spellings_and_missing_decisions_follow_the_rules_of_check():
    rows = ROWS.assign(
        weight=1 + np.arange(3000) % 3,
        group=ROWS["group"].where(ROWS.index % 5 > 0, ROWS["group"].str.upper()),
        decision=ROWS["decision"].astype(float).where(ROWS.index % 7 > 0),
    )
    options = {"weight": "weight", "max_weight": 3, "drop_missing": True, "within": "job"}
    found = stillfair.prospect(rows, **LINEAR | {"models": 1}, **options)
    [update] = stillfair.check(
        rows.iloc[judging_rows(found)],
        group="group",
        decision="decision",
        update=found.fitted(0),
        delta=0.025,
        **options,
    ).updates
    assert found.models[0].change.to_dict() == pytest.approx(update.change.to_dict())


def test_a_list_has_a_share_and_is_judged_on_every_row():
    listed = {"same": "decision", "only a": ROWS["group"] == "a"}
    found = stillfair.prospect(ROWS, group="group", decision="decision", family=listed)
    assert [(m.name, m.verdict) for m in found.models] == [("same", "pass"), ("only a", "fail")]
    assert found.ratio == stillfair.Interval(0.5, 0.5, 0.5)
    assert found.split["training"] == 0


@pytest.mark.parametrize(
    ("estimator", "parameters"),
    [
        (LogisticRegression(), {"C": loguniform(0.01, 10)}),
        (DecisionTreeClassifier(max_features=2), {"max_depth": [2, 3, 4, 5]}),
    ],
)
def test_an_estimator_is_drawn_from_its_parameter_distribution(estimator, parameters):
    options = LINEAR | {"family": estimator, "parameters": parameters, "models": 4}
    found = stillfair.prospect(ROWS, **options)
    assert len({json.dumps(model.settings) for model in found.models}) > 1
    judged = ROWS.iloc[judging_rows(found)]
    accuracy = (stillfair.decide([found.fitted(3)], judged)[0] == judged["truth"]).mean()
    assert found.models[3].accuracy == pytest.approx(accuracy)
    assert accuracy > 0.65


def test_numbers_are_categories_only_when_named_so():
    code = np.arange(3000) % 30
    rows = ROWS.assign(code=code, decision=code % 2 == 0)
    options = LINEAR | {"truth": None, "features": "code"}
    as_number = stillfair.prospect(rows, **options)
    as_category = stillfair.prospect(rows, categorical="code", **options)
    assert as_number.models[0].disagreement > 0.4 > 0.05 > as_category.models[0].disagreement


def test_notes_name_a_feature_that_is_empty_or_the_group_or_has_too_many_categories():
    rows = ROWS.assign(day=[f"day {number}" for number in range(3000)], skill=np.nan)
    found = stillfair.prospect(rows, **LINEAR | {"features": "day,group,skill"})
    empty, too_many, by_group = found.notes
    assert "'skill' has no values" in empty
    assert "'day' has 3,000 categories" in too_many
    assert "read 'group'" in by_group


def test_a_result_pickles_with_its_model_and_without_the_rows():
    found = stillfair.prospect(ROWS, prefer="closest", **LINEAR)
    copy = pickle.loads(pickle.dumps(found))
    assert copy.to_dict() == found.to_dict()
    assert copy.model.to_dict() == found.model.to_dict()
    with pytest.raises(InputError, match="does not hold the rows"):
        copy.fitted(0)


def test_the_terminal_view_leads_with_the_share_and_gives_the_recipe():
    found = stillfair.prospect(ROWS, **LINEAR)
    assert found.text().startswith(f"PROSPECT  For an estimated {found.ratio.estimate:.1%} of")
    assert found.recipe in found.text()
    assert list(found.to_frame()["name"]) == [f"linear {number}" for number in range(1, 11)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"family": None}, "Give --family"),
        ({"family": []}, "Give --family"),
        ({"family": "svm"}, "linear, mlp, forest or boosted"),
        ({"features": None}, "Give --features"),
        ({"features": "skill,Truth"}, "the truth"),
        ({"features": "skill,wage"}, "no column 'wage'"),
        ({"categorical": "group"}, "Give it in --features too"),
        ({"models": 0}, "--models is 0"),
        ({"models": 100_001}, "to 100,000"),
        ({"train_share": 1}, "--train-share is 1"),
        ({"train_share": 0}, "leaves none"),
        ({"parameters": {"C": [1]}}, "needs a scikit-learn style estimator"),
        ({"family": LogisticRegression(), "parameters": {"D": [1]}}, "could not be fitted"),
        ({"data": ROWS.assign(skill=[f"${n}" for n in range(3000)])}, "must hold numbers"),
        ({"data": ROWS.assign(skill=np.inf)}, "'skill' has inf in row 1"),
        ({"data": ROWS.assign(skill=["tbc", *map(str, range(2999))])}, "row 1 has 'tbc'"),
    ],
)
def test_bad_input_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        stillfair.prospect(**{"data": ROWS} | LINEAR | changes)
