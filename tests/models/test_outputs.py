"""Regressors, models of several classes and scores are the libraries' own, from C++."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn import discriminant_analysis, ensemble, linear_model, neural_network
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

import stillfair
from model_rows import fitted, lgb, mixed_rows, numeric_rows, other_models, tree_models, xgb

FEW = {"n_estimators": 9, "n_jobs": 1}
TREES = {
    "xgboost": lambda: XGBRegressor(**FEW),
    "xgboost, deep": lambda: XGBRegressor(**FEW, max_depth=11, reg_lambda=0),
    "xgboost, forest": lambda: XGBRegressor(**FEW, num_parallel_tree=2, subsample=0.5),
    "xgboost, poisson": lambda: XGBRegressor(**FEW, objective="count:poisson"),
    "lightgbm": lambda: LGBMRegressor(**FEW, verbose=-1),
    "lightgbm, 64 leaves": lambda: LGBMRegressor(**FEW, num_leaves=64, verbose=-1),
    "lightgbm, 65 leaves": lambda: LGBMRegressor(**FEW, num_leaves=65, verbose=-1),
    "lightgbm, 127 leaves": lambda: LGBMRegressor(
        **FEW, num_leaves=127, min_child_samples=3, verbose=-1
    ),
    "lightgbm, tweedie": lambda: LGBMRegressor(**FEW, objective="tweedie", verbose=-1),
    "lightgbm, forest": lambda: LGBMRegressor(
        **FEW, boosting_type="rf", subsample=0.5, subsample_freq=1, verbose=-1
    ),
    "forest": lambda: ensemble.RandomForestRegressor(5, random_state=0),
    "histograms": lambda: ensemble.HistGradientBoostingRegressor(max_iter=9),
}


def amounts(x, y):
    return np.exp(np.nan_to_num(x[:, 0]) / 2) + y


@pytest.mark.parametrize("rows", [40, 6000], ids=["walked", "sliced"])
@pytest.mark.parametrize("name", TREES)
def test_a_tree_regressor_gives_its_librarys_number_to_the_last_bit(name, rows, assert_imported):
    x, y = numeric_rows(missing=0.05)
    model = TREES[name]().fit(x, amounts(x, y))
    x = numeric_rows(1, rows, missing=0.05)[0]
    given = model.predict(x)
    for own in np.sort(given)[[rows // 7, rows // 2]]:
        for threshold in (own, np.nextafter(own, np.inf)):
            assert_imported([model], x, [given >= threshold], threshold=float(threshold))


def test_other_regressors(assert_imported):
    x, y = numeric_rows()
    models = [
        ensemble.GradientBoostingRegressor(n_estimators=8),
        ensemble.HistGradientBoostingRegressor(max_iter=8, loss="gamma"),
        linear_model.Ridge(),
        make_pipeline(StandardScaler(), linear_model.Lasso(0.01)),
        neural_network.MLPRegressor(hidden_layer_sizes=(9, 5), max_iter=9, random_state=0),
    ]
    fitted(models, x, amounts(x, y))
    x = numeric_rows(1)[0]
    expected = [model.predict(x) >= 1.2 for model in models]
    assert all(0 < each.mean() < 1 for each in expected)
    assert_imported(models, x, expected, threshold=1.2)


@pytest.mark.parametrize("rows", [300, 6000])
def test_models_of_several_classes(rows, assert_imported):
    x, y = numeric_rows()
    models = [
        *tree_models(),
        *other_models()[:2],
        discriminant_analysis.LinearDiscriminantAnalysis(),
        lgb(objective="multiclassova"),
    ]
    fitted(models, x, y + (x[:, 1] > 0) + (x[:, 3] > 1))
    x = numeric_rows(1, rows)[0]
    for label in range(4):
        assert_imported(models, x, [m.predict(x) == label for m in models], positive=label)
    expected = [m.predict_proba(x)[:, [1, 3]].sum(axis=1, dtype=float) >= 0.5 for m in models]
    assert_imported(models, x, expected, positive=[1, 3], threshold=0.5)


def test_categories_and_the_best_round_in_files(tmp_path, assert_imported):
    frame, y = mixed_rows()
    three = y + (frame["years worked"] > 12)
    new = mixed_rows(1)[0]
    stopped = xgb(enable_categorical=True, early_stopping_rounds=1, learning_rate=2)
    stopped.fit(frame, three, eval_set=[(new, three)], verbose=False).save_model(tmp_path / "x.ubj")
    assert stopped.best_iteration + 1 < stopped.get_booster().num_boosted_rounds()
    light = lgb().fit(frame, three)
    light.booster_.save_model(tmp_path / "l.txt")
    expected = [model.predict(new) == 1 for model in (stopped, light)] * 2
    models = [stopped, light, tmp_path / "x.ubj", tmp_path / "l.txt"]
    assert_imported(models, new, expected, positive=1)


def test_probabilities_that_the_importer_does_not_know_come_from_the_library(own_predicts):
    x, y = numeric_rows()
    [model] = fitted(other_models()[2:3], x, y + (x[:, 1] > 0))
    decided = stillfair.decide([model], x, positive=2, threshold=0.4)[0]
    assert (decided == (model.predict_proba(x)[:, 2] >= 0.4)).all()
    assert "probabilities" in own_predicts()[0]


def test_an_import_that_disagrees_gives_way_to_the_library(own_predicts, monkeypatch):
    x, y = numeric_rows()
    model = linear_model.Ridge().fit(x, amounts(x, y))
    monkeypatch.setattr(linear_model.Ridge, "predict", lambda self, x: x @ self.coef_)
    decided = stillfair.decide([model], x, threshold=0.2)[0]
    assert (decided == (x @ model.coef_ >= 0.2)).all()
    assert "disagreed" in own_predicts()[0]


def test_a_value_that_the_library_refuses_is_refused():
    x, y = numeric_rows()
    model = linear_model.Ridge().fit(x, amounts(x, y))
    x[1500, 0] = np.nan
    with pytest.raises(stillfair.InputError, match="NaN"):
        stillfair.decide([model], x, threshold=1)


@pytest.mark.parametrize("positive", [0, 1])
def test_top_cuts_at_the_librarys_own_probability(positive):
    x, y = numeric_rows()
    new = pd.DataFrame(numeric_rows(1, 6000)[0], columns=[*"abcde"])
    for model in fitted([xgb(), lgb(), tree_models()[1]], pd.DataFrame(x, columns=[*"abcde"]), y):
        result = stillfair.audit(new, group=new.a > 0, decision=model, top=0.3, positive=positive)
        [cut] = result.to_dict()["cutoffs"]
        second = model.predict_proba(new)[:, 1].astype(float)
        scores = second if positive else 1 - second
        assert cut["share"] == pytest.approx((scores >= cut["cutoff"]).mean(), abs=1e-12)
        assert cut["cutoff"] in scores


@pytest.mark.parametrize("names", [[0, 1, 2], ["low", "mid", "top"]])
def test_each_class_and_a_mean_equal_those_of_the_librarys_outputs(names):
    x, y = numeric_rows()
    frame, new = (pd.DataFrame(rows, columns=[*"abcde"]) for rows in (x, numeric_rows(1)[0]))
    for model, options in [
        (lgb().fit(frame, np.take(names, y + (x[:, 1] > 0))), {"classes": "all"}),
        (TREES["xgboost"]().fit(frame, amounts(x, y)), {"metric": "mean"}),
    ]:
        ours, theirs = (
            stillfair.audit(new, group=new.a > 0, decision=given, **options).to_dict()
            for given in (model, model.predict(new))
        )
        assert ours["metrics"] == theirs["metrics"]
        assert not any("own predict" in note for note in ours["notes"])


def test_the_number_of_a_class_is_not_taken_for_its_probability(tmp_path):
    x, y = numeric_rows()
    rows = pd.DataFrame(x, columns=[*"abcde"])
    xgb(objective="multi:softmax").fit(rows, y + (x[:, 1] > 0)).save_model(tmp_path / "x.json")
    given = {"group": rows.a > 0, "decision": tmp_path / "x.json", "positive": 2}
    with pytest.raises(stillfair.InputError, match="only the number of a class"):
        stillfair.audit(rows, **given, metric="mean")
    assert stillfair.audit(rows, **given).rows == len(rows)


def test_a_regressors_second_target_is_not_taken_for_its_output():
    x, y = numeric_rows()
    rows = pd.DataFrame(x, columns=[*"abcde"])
    model = linear_model.Ridge().fit(rows, np.c_[y, 2 * y])
    with pytest.raises(stillfair.InputError, match="several outputs"):
        stillfair.audit(rows, group=rows.a > 0, decision=model, metric="mean")
