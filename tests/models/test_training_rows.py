import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import stillfair
from model_rows import lgb, mixed_rows, xgb
from stillfair import InputError

FEATURES = [*"abc"]
ROWS = 6000
MODELS = {
    "tree": DecisionTreeClassifier(random_state=0),
    "forest": ensemble.RandomForestClassifier(2, random_state=0),
    "extra trees": ensemble.ExtraTreesClassifier(2, max_depth=6, random_state=0),
    "regressor": ensemble.RandomForestRegressor(2, random_state=0),
    "boosting": ensemble.GradientBoostingClassifier(n_estimators=8, random_state=0),
    "histogram": ensemble.HistGradientBoostingClassifier(max_iter=3),
    "xgboost": xgb(),
    "lightgbm": lgb(),
    "pipeline": make_pipeline(StandardScaler(), lgb()),
}


def people(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=FEATURES)
    frame["y"] = (frame.a - frame.b + random.logistic(size=rows) > 0) * 1
    return frame.assign(sex=random.choice(["f", "m"], rows))


TRAINING, NEW = people(ROWS, 0), people(ROWS, 1)


def trained(model, rows=TRAINING):
    return model.fit(rows[FEATURES], rows.y)


def is_refused(model, rows):
    try:
        stillfair.audit(rows, group="sex", decision=model, threshold=0.5)
    except InputError as error:
        if "held out" in str(error):
            return True
        raise
    return False


@pytest.mark.parametrize("name", MODELS)
def test_training_rows_are_refused_and_as_many_new_ones_are_not(name):
    model = trained(MODELS[name])
    assert is_refused(model, TRAINING.sample(frac=1, random_state=0))
    assert is_refused(model, pd.concat([TRAINING, NEW]))
    assert not is_refused(model, NEW)
    assert stillfair.decide(model, TRAINING, threshold=0.5).shape == (1, ROWS)


def test_a_deep_tree_finds_its_rows_among_others_and_most_of_them_alone():
    model = trained(MODELS["tree"])
    assert is_refused(model, pd.concat([TRAINING, NEW[:2000]]).sample(frac=1, random_state=0))
    assert is_refused(model, TRAINING.sample(frac=0.9, random_state=0))


def test_a_shallow_bootstrap_forest_finds_its_rows_in_their_order():
    assert is_refused(trained(ensemble.RandomForestClassifier(2, max_depth=5)), TRAINING)


def test_files_categories_and_every_command(tmp_path):
    frame, y = mixed_rows()
    lgb().fit(frame, y).booster_.save_model(tmp_path / "model.txt")
    xgb(enable_categorical=True, max_depth=6).fit(frame, y).save_model(tmp_path / "model.ubj")
    frame.assign(y=y).to_csv(rows := tmp_path / "rows.csv", index=False)
    for model in (tmp_path / "model.txt", tmp_path / "model.ubj"):
        given = {"group": "region", "decision": "y", "update": [model]}
        for command in (stillfair.check, stillfair.prospect):
            with pytest.raises(InputError, match="' had many or all"):
                command(rows, **given)
        with pytest.raises(InputError, match="held out"):
            stillfair.monitor(rows, state=tmp_path / "state.json", **given)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("layout", ["after a test file", "in shards", "in shards, then others"])
def test_training_rows_are_found_among_a_folders_files(tmp_path, ending, layout):
    def folder_of(rows, name):
        shards = [rows[start : start + 500] for start in range(0, ROWS, 500)]
        others = people(4000, 2)
        parts = {"after a test file": [others, rows], "in shards": shards}
        (tmp_path / name).mkdir()
        for at, part in enumerate(parts.get(layout, [*shards, others])):
            getattr(part, f"to_{ending}")(tmp_path / name / f"{at:02}.{ending}", index=False)
        return tmp_path / name

    model = trained(MODELS["lightgbm"])
    assert is_refused(model, folder_of(TRAINING, "old"))
    assert not is_refused(model, folder_of(NEW, "new"))


def test_counts_add_over_batches(monkeypatch):
    monkeypatch.setattr("stillfair._tables.table.BATCH_ROWS", 700)
    model = trained(MODELS["lightgbm"])
    assert not is_refused(model, TRAINING[2500:])
    assert is_refused(model, TRAINING)


@pytest.mark.parametrize(("levels", "rows"), [(2, 80_000), (2, 80_003), (5, 3001), (10, 3000)])
@pytest.mark.parametrize("depth", [1, 3, None])
def test_a_balanced_design_with_new_outcomes_is_not_refused(levels, rows, depth):
    grid = np.resize(list(itertools.product(range(levels), repeat=3)), (rows, 3))
    old, new = people(rows, 2), people(rows, 3)
    old[FEATURES] = new[FEATURES] = grid
    assert not is_refused(trained(DecisionTreeClassifier(max_depth=depth), old), new)


@pytest.mark.parametrize("rounded", [False, True])
def test_no_equal_split_is_refused(rounded):
    for seed, size in enumerate([8, 30, 100, 1000] * 10):
        rows = people(2 * size, seed).round(0 if rounded else 9)
        rows["sex"], rows["y"] = np.resize(["f", "m"], 2 * size), np.resize([0, 0, 1], 2 * size)
        model = trained(DecisionTreeClassifier(max_depth=[None, 1, 2][seed % 3]), rows[:size])
        assert not is_refused(model, rows[size:])
