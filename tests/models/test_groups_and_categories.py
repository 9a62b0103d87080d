"""Models that want their columns in a form of their own."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostClassifier, CatBoostRanker, CatBoostRegressor
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, ExponentiatedGradient, GridSearch
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import stillfair
from stillfair import InputError

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame({"sex": RANDOM.integers(2, size=2000), "town": RANDOM.choice(["a", "b"], 2000)})
ROWS["income"] = RANDOM.normal(size=2000) + 2 * ROWS.sex - (ROWS.town == "a")
ROWS["paid"] = 1 * (ROWS.income + RANDOM.normal(size=2000) > 0.5)


# XGBoost 3.2 itself fails to fit to the wider unsigned types.
@pytest.mark.parametrize("kind", ["int8", "uint8", "int16", "int32", "int64"])
def test_xgboost_gets_categories_of_its_own_integer_type(kind, tmp_path):
    rows = ROWS[["income"]].assign(band=(ROWS.sex * 7 + 3).astype(kind).astype("category"))
    model = xgboost.XGBClassifier(n_estimators=3, enable_categorical=True, n_jobs=1)
    model.fit(rows, ROWS.paid ^ ROWS.sex).save_model(tmp_path / "model.json")
    rows.to_csv(tmp_path / "rows.csv")
    others = ("int8", "uint16", "uint32", "uint64", "Int64")
    retyped = [rows.assign(band=rows.band.astype(each).astype("category")) for each in others]
    for data in (rows, tmp_path / "rows.csv", *retyped):
        assert (
            stillfair.decide([model, tmp_path / "model.json"], data) == model.predict(rows)
        ).all()


@pytest.mark.parametrize("group", [["sex"], ["town"], ["sex", "town"]])
@pytest.mark.parametrize("features", [["income"], ["sex", "income"]])
def test_a_threshold_optimizer_gets_the_groups(group, features, tmp_path):
    model = ThresholdOptimizer(estimator=LogisticRegression(), grid_size=50)
    model.fit(ROWS[features], ROWS.paid, sensitive_features=ROWS[group])
    chances = model._pmf_predict(ROWS[features], sensitive_features=ROWS[group])[:, 1]
    ROWS.to_csv(tmp_path / "rows.csv")
    for data in (ROWS, tmp_path / "rows.csv"):
        result = stillfair.audit(data, group=group, decision=model)
        for each in result.metrics["selection_rate"].groups:
            assert each.estimate == pytest.approx(chances.mean(), abs=0.04)
        assert "sensitive_features" in " ".join(result.notes)
    with pytest.raises(InputError, match="no threshold for"):
        stillfair.audit(ROWS.assign(race=ROWS.sex + 5), group="race", decision=model)


def test_a_threshold_optimizer_knows_groups_with_commas():
    rows = ROWS.assign(town=ROWS.town + ", north")
    model = ThresholdOptimizer(estimator=LogisticRegression(), grid_size=50)
    model.fit(rows[["income"]], rows.paid, sensitive_features=rows[["sex", "town"]])
    result = stillfair.audit(rows, group=["sex", "town"], decision=model)
    assert np.ptp([each.estimate for each in result.metrics["selection_rate"].groups]) < 0.08


def test_fairlearns_reductions_read_their_members_features(assert_imported, tmp_path):
    features = ROWS[["income", "sex"]]
    search = GridSearch(LogisticRegression(), DemographicParity(), grid_size=3)
    mixture = ExponentiatedGradient(LogisticRegression(), DemographicParity(), max_iter=6)
    for model in (search, mixture):
        model.fit(features, ROWS.paid, sensitive_features=ROWS.sex)
    assert_imported([search], ROWS, [search.predict(features)])
    chances = mixture._pmf_predict(features)[:, 1]
    ROWS.to_csv(tmp_path / "rows.csv")
    for data in (ROWS, tmp_path / "rows.csv"):
        [decided] = stillfair.decide(mixture, data)
        assert decided[chances > 1 - 1e-9].all()
        assert not decided[chances < 1e-9].any()
        assert decided.mean() == pytest.approx(chances.mean(), abs=0.03)


QUIET = {"iterations": 8, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


@pytest.mark.parametrize(
    "labels", [("a", "b"), (3, 10), ("3", "10"), (False, True), ("no", "yes"), ("False", "True")]
)
def test_catboost_knows_its_categories_in_frames_and_files(labels, tmp_path):
    rows = ROWS[["income"]].assign(kind=np.take(labels, ROWS.sex))
    model = CatBoostClassifier(**QUIET, cat_features=["kind"]).fit(rows, ROWS.paid ^ ROWS.sex)
    model.set_probability_threshold(0.45)
    model.save_model(tmp_path / "model.cbm")
    rows.to_csv(tmp_path / "rows.csv")
    rows.to_parquet(tmp_path / "rows.parquet")
    for data in (rows[["kind", "income"]], tmp_path / "rows.csv", tmp_path / "rows.parquet"):
        assert (
            stillfair.decide([model, tmp_path / "model.cbm"], data) == model.predict(rows)
        ).all()


@pytest.mark.parametrize(
    ("kind", "loss"),
    [
        (CatBoostClassifier, "Logloss"),
        (CatBoostClassifier, "CrossEntropy"),
        (CatBoostClassifier, "MultiClass"),
        (CatBoostRegressor, "RMSE"),
        (CatBoostRegressor, "Poisson"),
        (CatBoostRanker, "YetiRank"),
    ],
)
def test_a_catboost_file_scores_as_the_class_that_saved_it(kind, loss, tmp_path):
    rows, path = ROWS[["income", "sex"]], tmp_path / "model.cbm"
    groups = {"group_id": np.arange(len(ROWS)) // 10} if kind is CatBoostRanker else {}
    model = kind(**QUIET, loss_function=loss).fit(rows, ROWS.paid, **groups)
    model.save_model(path)
    scores = model.predict_proba(rows)[:, 1] if kind is CatBoostClassifier else model.predict(rows)
    cut = scores.mean()
    assert (stillfair.decide([model, path], ROWS, threshold=cut) == (scores >= cut)).all()
    if kind is CatBoostClassifier:
        assert (stillfair.decide([model, path], ROWS) == model.predict(rows).ravel()).all()
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="as a CatBoost model"):
        stillfair.decide(path, ROWS)


def test_onnx_inputs_are_found_under_the_names_that_the_converter_changed(tmp_path):
    names = {"income": "income ($)", "town": "home.town", "sex": "2nd-earner"}
    rows = ROWS[list(names)].astype({"sex": "float32", "income": "float32"}).rename(columns=names)
    columns = make_column_transformer((OneHotEncoder(), ["home.town"]), ("passthrough", [0, 2]))
    model = make_pipeline(columns, LogisticRegression()).fit(rows, ROWS.paid)
    graph = to_onnx(model, rows[:1])
    assert {each.name for each in graph.graph.input}.isdisjoint(rows)
    (path := tmp_path / "model.onnx").write_bytes(graph.SerializeToString())
    rows.to_csv(tmp_path / "rows.csv")
    for data in (rows.iloc[:, ::-1], tmp_path / "rows.csv"):
        assert (stillfair.decide(path, data) == model.predict(rows)).all()
    with pytest.raises(InputError, match="2 columns are named 'home_town'"):
        stillfair.decide(path, rows.assign(**{"home-town": "a"}))
