"""A repaired scikit-learn model is an estimator, and is the very model that was confirmed."""

import json
import pickle

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC

import stillfair
from command_line import run
from proxied import COLUMNS, FEATURES, FRESH, ROWS, TRAIN, gap

skops = pytest.importorskip("skops.io")


def encoded(last):
    steps = (SimpleImputer(), ["skill", "proxy"]), (OneHotEncoder(), ["job"])
    return make_pipeline(make_column_transformer(*steps), last)


def fitted(model, features=FEATURES, labels=TRAIN["truth"]):
    return model.fit(TRAIN[features], labels)


def assert_mended(after):
    assert abs(gap(after) - gap(FRESH["decision"])) < 0.06
    assert np.mean(after == FRESH["truth"]) > np.mean(FRESH["decision"] == FRESH["truth"]) + 0.01


def columns_read(model):
    def walk(tree):
        return {tree[0], *walk(tree[3]), *walk(tree[4])} if isinstance(tree, list) else set()

    return {model.feature_names_in_[at] for tree in json.loads(model.trees) for at in walk(tree)}


@pytest.mark.parametrize(
    "model",
    [
        encoded(LogisticRegression()),
        encoded(LinearSVC()),
        encoded(RandomForestClassifier(10, min_samples_leaf=20, random_state=0)),
        HistGradientBoostingClassifier(max_iter=20),
    ],
)
def test_the_saved_estimator_keeps_the_gap_and_seldom_needs_trust(model, tmp_path):
    update, path = fitted(model), tmp_path / "repaired.skops"
    assert stillfair.check(ROWS, update=update, **COLUMNS).verdict == "fail"
    result = stillfair.repair(ROWS, update=update, save_model=path, **COLUMNS)
    loaded = skops.load(path, trusted=skops.get_untrusted_types(file=path))
    after = loaded.predict(FRESH[FEATURES])
    assert_mended(after)
    assert is_classifier(result.model)
    assert hasattr(loaded, "predict_proba") == hasattr(update, "predict_proba")
    assert np.array_equal(result.model.predict(FRESH[FEATURES]), after)
    # With categories, this booster holds a function.
    trust = isinstance(model, HistGradientBoostingClassifier)
    assert any("--trust-pickle" in note for note in result.notes) == trust
    assert np.array_equal(stillfair.decide([path], FRESH, trust_pickle=trust)[0], after)


def test_files_in_and_a_file_out(tmp_path):
    skops.dump(fitted(encoded(LogisticRegression())), tmp_path / "new.skops")
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    done = run(
        "repair", tmp_path / "rows.csv", "--group", "group", "--decision", "decision", "--truth",
        "truth", "--update", tmp_path / "new.skops", "--epsilon", "0.06", "--json", "--save-model",
        tmp_path / "repaired.pkl",
    )  # fmt: skip
    assert (done.status, done.json["library"]) == (0, "scikit-learn")
    assert any("--trust-pickle" in note for note in done.json["notes"])
    model = pickle.loads((tmp_path / "repaired.pkl").read_bytes())
    assert_mended(model.predict(FRESH[FEATURES]))
    # The pipeline finds its columns by name, so the trees must too.
    assert np.array_equal(model.predict(FRESH[FRESH.columns[::-1]]), model.predict(FRESH[FEATURES]))


def test_a_matrix_a_cut_off_and_a_first_label_are_kept():
    def matrix(rows):
        return rows[["skill", "proxy"]].fillna(0).to_numpy()

    update = LogisticRegression().fit(matrix(TRAIN), np.where(TRAIN["truth"], "approve", "deny"))
    rows = ROWS.fillna({"proxy": 0}).assign(decision=np.where(ROWS["decision"], "approve", "deny"))
    options = {"positive": "approve", "truth_positive": 1, "update_threshold": 0.3}
    result = stillfair.repair(
        rows, update=update, features=["skill", "proxy"], **options, **COLUMNS
    )
    after = result.model.predict_proba(matrix(FRESH))[:, 0] >= 0.3
    assert abs(gap(after) - gap(FRESH["decision"])) < 0.06
    assert after.mean() > FRESH["truth"].mean() + 0.05


def test_trees_read_nothing_that_the_pipeline_leaves_out():
    def with_copy(rows):
        return rows.assign(copy=(rows["group"] == "b") * 1.0)

    blanked = FunctionTransformer(lambda rows: 0 * rows)
    steps = (SimpleImputer(), ["skill", "proxy"]), (blanked, ["copy"])
    update = make_pipeline(make_column_transformer(*steps), LogisticRegression())
    update.fit(with_copy(TRAIN)[["group", "copy", "skill", "proxy"]], TRAIN["truth"])
    result = stillfair.repair(with_copy(ROWS), update=update, **COLUMNS)
    assert columns_read(result.model) - {"skill"} == {"proxy"}
    with pytest.raises(stillfair.InputError, match="cannot be written"):
        stillfair.repair(with_copy(ROWS), update=update, save_model="never.pkl", **COLUMNS)


def test_a_pipeline_may_end_in_a_booster_and_select_the_top():
    lightgbm = pytest.importorskip("lightgbm")
    update = fitted(encoded(lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1)))
    result = stillfair.repair(ROWS, update=update, top=0.3, **COLUMNS | {"decision": "skill"})
    scores = result.model.decision_function(FRESH[FEATURES])
    new, old = (each >= np.quantile(each, 0.7) for each in (scores, FRESH["skill"]))
    assert abs(gap(new) - gap(old)) < 0.06


def test_fitting_the_original_again_leaves_the_confirmed_model_alone():
    update = fitted(encoded(LogisticRegression()))
    model = stillfair.repair(ROWS, update=update, **COLUMNS).model
    fitted(update, labels=1 - TRAIN["truth"])
    assert_mended(model.predict(FRESH[FEATURES]))


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        (encoded(LinearRegression()), {"update_threshold": 0.5}, "two classes"),
        (FixedThresholdClassifier(encoded(LogisticRegression()), threshold=0.7), {}, "its cut-off"),
        (encoded(LogisticRegression()), {"group": "job"}, "the group itself"),
        (encoded(LogisticRegression()), {"save_model": "model.json"}, "skops or .pkl"),
    ],
)
def test_what_cannot_work_is_refused(model, options, reason):
    with pytest.raises(stillfair.InputError, match=reason):
        stillfair.repair(ROWS[:2000], update=fitted(model), **COLUMNS | options)
