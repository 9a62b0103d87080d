import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

import stillfair
from model_rows import fitted, lgb, mixed_rows, numeric_rows, xgb
from stillfair import InputError

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


@pytest.mark.parametrize(
    "model",
    [
        xgb(missing=0),
        xgb(missing=1.0000001),
        xgb(booster="dart", rate_drop=0.3),
        xgb(base_score=0.2, scale_pos_weight=3),
        xgb(tree_method="exact", gamma=4, max_depth=8),
        xgb(grow_policy="lossguide", max_leaves=90, max_depth=0),
        xgb(num_parallel_tree=3, subsample=0.5),
        xgboost.XGBRFClassifier(n_estimators=5, n_jobs=1),
        lgb(zero_as_missing=True),
        lgb(use_missing=False),
        lgb(boosting_type="dart"),
        lgb(boosting_type="rf", subsample=0.6, subsample_freq=1),
        lgb(sigmoid=0.7),
        lgb(objective="cross_entropy"),
        lgb(num_leaves=150, min_child_samples=2),
        lgb(min_child_samples=5000),
    ],
    ids=lambda model: type(model).__name__,
)
def test_each_option_is_imported(model, assert_imported):
    models = fitted([model], *numeric_rows(0, 1000, missing=0.1))
    rows = numeric_rows(1, missing=0.1)[0]
    rows[::7, 2] = np.resize([1e-36, -1e-36, np.float32(-1e-35), 2e-35, -2e-35], rows[::7].shape[0])
    rows[5::50, 3] = np.resize([np.inf, -np.inf, 1e300], rows[5::50].shape[0])
    assert_imported(models, rows)


def test_early_stopping_is_followed_as_each_object_and_file_follows_it(tmp_path, assert_imported):
    x, y = numeric_rows()
    held_out = [(x[300:600], y[300:600])]
    model = xgb(n_estimators=60, learning_rate=0.8, early_stopping_rounds=10)
    booster = model.fit(x[:300], y[:300], eval_set=held_out, verbose=False).get_booster()
    model.save_model(tmp_path / "wrapper.json")
    booster.save_model(tmp_path / "booster.ubj")
    best, every_round = model.predict(x), booster.predict(xgboost.DMatrix(x)) > 0.5
    assert (best != every_round).any()
    models = [model, tmp_path / "wrapper.json", booster, tmp_path / "booster.ubj"]
    assert_imported(models, x, [best, best, every_round, every_round])

    light = lightgbm.train(
        {"objective": "binary", "learning_rate": 0.8, "verbose": -1, "num_threads": 1},
        lightgbm.Dataset(x[:300], y[:300]),
        valid_sets=[lightgbm.Dataset(*held_out[0])],
        callbacks=[lightgbm.early_stopping(10, verbose=False)],
        keep_training_booster=True,
    )
    assert light.best_iteration < light.num_trees()
    assert_imported([light], x, [light.predict(x) > 0.5])


@pytest.mark.parametrize("one_hot_below", [1, 20])
def test_pandas_categories_are_matched_by_label_in_frames_and_files(
    one_hot_below, tmp_path, assert_imported
):
    frame, y = mixed_rows()
    models = [xgb(enable_categorical=True), lgb(min_data_per_group=5, cat_smooth=1)]
    models = fitted([m.set_params(max_cat_to_onehot=one_hot_below) for m in models], frame, y)
    expected = [model.predict(frame) for model in models]
    reordered = frame.assign(job=frame.job.cat.reorder_categories([*"hgfedcba"]))
    assert_imported(models, reordered, expected)

    files = [tmp_path / "x.json", tmp_path / "x.ubj", tmp_path / "l.txt"]
    models[0].save_model(files[0])
    models[0].save_model(files[1])
    models[1].booster_.save_model(files[2])
    frame.to_csv(tmp_path / "rows.csv", index=False)
    assert_imported(files, tmp_path / "rows.csv", [expected[0], *expected])


def test_an_unseen_category_is_missing_to_lightgbm_and_refused_for_xgboost(assert_imported):
    frame, y = mixed_rows()
    heavy, light = fitted([xgb(enable_categorical=True), lgb()], frame, y)
    frame["job"] = frame.job.cat.rename_categories({"d": "new"})
    assert_imported([light], frame)
    with pytest.raises(InputError, match="'job' has 'new' in row"):
        stillfair.decide([heavy], frame)


def test_numeric_category_codes_are_read_as_each_library_reads_them(assert_imported):
    random = np.random.default_rng(0)
    x = random.integers(0, 70, (3000, 2)).astype(float)
    y = (x[:, 0] % 3 == 0) ^ (x[:, 1] > 50)
    heavy = xgb(enable_categorical=True, feature_types=["c", "q"]).fit(x, y)
    light = lgb(min_data_per_group=5).fit(x, y, categorical_feature=[0])
    x[::4, 0] = np.resize([-1, -0.5, 3.7, 70, 500, np.nan], 750)
    assert_imported([heavy, light], x)
    columns = {"job": x[:, 0], "age": x[:, 1]}
    with pytest.raises(InputError, match=r"'job' as a category.*--categorical"):
        stillfair.decide([heavy], columns)
    assert_imported([heavy], columns, [heavy.predict(x)], categorical="job")


def test_lightgbm_asks_which_columns_were_ordered_categories(tmp_path, assert_imported):
    frame, y = mixed_rows()
    frame["region"] = frame.region.cat.as_ordered()
    model = lgb().fit(frame, y)
    assert_imported([model], frame)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(InputError, match="--categorical"):
        stillfair.decide([model], tmp_path / "rows.csv")
    assert_imported(
        [model], tmp_path / "rows.csv", [model.predict(frame)], categorical="job,region"
    )


def test_labels_that_xgboost_garbles_are_never_guessed(tmp_path):
    frame, y = mixed_rows()
    frame["job"] = frame.job.cat.rename_categories({"a": "aé"})
    model = xgb(enable_categorical=True).fit(frame, y)
    assert np.array_equal(stillfair.decide([model], frame)[0], model.predict(frame))
    frame.to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(InputError, match="not ASCII"):
        stillfair.decide([model], tmp_path / "rows.csv")


def test_categories_that_are_not_labels_to_the_model_keep_their_values(assert_imported):
    frame, y = mixed_rows()
    frame = frame.drop(columns="job")
    numbers = frame.astype(float)
    model = lgb().fit(numbers, y)
    assert_imported([model], frame, [model.predict(numbers)])


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (lgb(linear_tree=True), "linear trees"),
        (lgb(pred_early_stop=True, pred_early_stop_margin=0.1, pred_early_stop_freq=1), "early"),
        (xgboost.XGBClassifier(booster="gblinear", n_estimators=5), "linear booster"),
        (xgb(objective="binary:logitraw"), "binary:logitraw"),
        (xgb(objective="binary:hinge"), "binary:hinge"),
    ],
)
def test_other_options_run_through_the_model_itself(model, reason, own_predicts):
    x, y = numeric_rows(missing=0.1)
    assert np.array_equal(stillfair.decide([model.fit(x, y)], x)[0], model.predict(x))
    assert reason in own_predicts()[0]


def test_an_option_from_a_later_version_is_not_ignored(monkeypatch, own_predicts):
    x, y = numeric_rows()
    booster = lgb().fit(x, y).booster_
    text = booster.model_to_string().replace("shrinkage=", "novelty=1\nshrinkage=")
    monkeypatch.setattr(booster, "model_to_string", lambda: text)
    assert np.array_equal(stillfair.decide([booster], x)[0], booster.predict(x) > 0.5)
    assert "'novelty'" in own_predicts()[0]


def test_files_of_regressors_linear_trees_and_many_classes_decide_as_their_libraries(tmp_path):
    x, y = numeric_rows(rows=800)
    frame, three = pd.DataFrame(x, columns=[*"abcde"]), y + (x[:, 1] > 0)
    for model, target, options, expect in [
        (xgboost.XGBRegressor(n_estimators=3), x[:, 0], {"threshold": 0.25}, lambda p: p >= 0.25),
        (lightgbm.LGBMRegressor(verbose=-1), x[:, 0], {"threshold": 0.25}, lambda p: p >= 0.25),
        (xgb(), three, {"positive": [1, 2]}, lambda p: p > 0),
        (lgb(), three, {"positive": [1, 2]}, lambda p: p > 0),
        (lgb(linear_tree=True), y, {}, lambda p: p > 0),
    ]:
        getattr(model.fit(frame, target), "booster_", model).save_model(tmp_path / "model.json")
        decided = stillfair.decide([model, tmp_path / "model.json"], frame, **options)
        assert (decided == expect(model.predict(frame))).all()


def test_lightgbm_keeps_its_warnings_off_standard_output(capsys):
    x, y = numeric_rows(rows=300)
    model = lgb(verbose=1, min_data_in_leaf=5).fit(x, y)
    capsys.readouterr()
    stillfair.decide([model], x)
    stillfair.decide([model], x, threshold=0.3)
    printed = capsys.readouterr()
    assert (printed.out, "min_data_in_leaf" in printed.err) == ("", True)


@pytest.fixture
def block_libraries(monkeypatch):
    return lambda: [monkeypatch.setitem(sys.modules, n, None) for n in ("xgboost", "lightgbm")]


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (xgb(enable_categorical=True), "model.json"),
        (xgb(enable_categorical=True, base_score=0.2), "model.ubj"),
        (xgb(enable_categorical=True, booster="dart", rate_drop=0.3), "model.json"),
        (lgb(min_data_per_group=5), "model.txt"),
        (lgb(boosting_type="rf", subsample=0.6, subsample_freq=1), "model.txt"),
    ],
)
def test_a_file_decides_as_its_library_does_where_that_is_not_installed(
    model, name, tmp_path, block_libraries, assert_imported
):
    model.fit(*mixed_rows())
    getattr(model, "booster_", model).save_model(path := tmp_path / name)
    frame = mixed_rows(1)[0]
    frame.to_csv(tmp_path / "rows.csv", index=False)
    labels, chances = model.predict(frame), model.predict_proba(frame)[:, 1].astype(float)
    block_libraries()
    assert_imported([path], frame, [labels])
    assert_imported([path], tmp_path / "rows.csv", [labels])
    # Only the library's own arithmetic puts a row at its probability, and below the next number.
    for cut in (*chances[:25], *np.nextafter(chances[:25], 1)):
        assert np.array_equal(stillfair.decide([path], frame, threshold=cut)[0], chances >= cut)


def test_a_file_that_only_its_library_can_run_asks_for_that(tmp_path, block_libraries):
    x, y = numeric_rows(rows=300)
    three = y + (x[:, 1] > 0)
    xgb(booster="dart").fit(x, three).save_model(tmp_path / "model.json")
    (usual := xgb().fit(x, three)).save_model(tmp_path / "usual.json")
    expected = usual.predict(x) == 2
    block_libraries()
    assert (stillfair.decide([tmp_path / "usual.json"], x, positive=2) == expected).all()
    with pytest.raises(InputError, match="needs the package xgboost"):
        stillfair.decide([tmp_path / "model.json"], x, positive=2)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"name":"gbtree"', b'"name":"dart"'), (b'"split_type":[0', b'"split_type":[7')],
)
def test_a_damaged_file_is_refused_without_its_library_too(old, new, tmp_path, block_libraries):
    x, y = numeric_rows(rows=300)
    saved = xgb().fit(x, y).get_booster().save_raw("json")
    (tmp_path / "model.json").write_bytes(saved.replace(old, new))
    block_libraries()
    with pytest.raises(InputError, match="the rest of the model does not fit"):
        stillfair.decide([tmp_path / "model.json"], x)
