import numpy as np
import pandas as pd
import polars as pl
import pytest
import skl2onnx
import statsmodels.api as sm
from catboost import CatBoostClassifier
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from scipy.special import softmax
from skl2onnx.common.data_types import StringTensorType
from sklearn import ensemble, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import stillfair
from stillfair import InputError

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(RANDOM.normal(size=(600, 2)), columns=["a", "b"])
Y = (2 * ROWS.a - ROWS.b + RANDOM.logistic(size=600) > 0).to_numpy()
LABELS = np.where(Y, "approve", "deny")
MATRIX = ROWS.to_numpy("float32")


def decided(model, rows=ROWS, **options):
    return stillfair.decide(model, rows, **options)[0].tolist()


def saved(graph, folder):
    (path := folder / "model.onnx").write_bytes(graph.SerializeToString())
    return path


def test_features_go_by_name_wherever_a_model_has_names(tmp_path):
    def cat():
        return CatBoostClassifier(5, verbose=0, allow_writing_files=False, thread_count=1)

    cat().fit(ROWS, Y * 1).save_model(tmp_path / "model.cbm")
    loaded = CatBoostClassifier().load_model(tmp_path / "model.cbm")
    wrapped = CalibratedClassifierCV(cat(), cv=2).fit(ROWS, Y * 1)
    for model in (loaded, wrapped):
        expected = (model.predict_proba(ROWS)[:, 1] >= 0.6).tolist()
        for rows in (ROWS[["b", "a"]], pl.from_pandas(ROWS[["b", "a"]])):
            assert decided(model, rows, threshold=0.6, features="b,a") == expected

    design = sm.add_constant(ROWS)
    logit = sm.Logit(Y, design).fit(disp=0)
    for rows in (ROWS[["b", "a"]], design[["b", "const", "a"]], design.to_numpy()):
        assert decided(logit, rows, threshold=0.6) == (logit.predict(design) >= 0.6).tolist()


@pytest.mark.parametrize(
    "form", [dict, pd.DataFrame, pl.DataFrame, lambda d: pd.DataFrame(d).to_dict("records")]
)
@pytest.mark.parametrize(
    ("names", "positive"),
    [(("yes", "no"), None), (("p_1", "p_0"), None), (("grant", "refuse"), "grant")],
)
def test_named_probabilities(form, names, positive):
    def model(rows):
        chance = np.where(rows.a > 0, 0.9, 0.2)
        return form(dict(zip(names, (chance, 1 - chance), strict=True)))

    class Listing:
        classes_ = ("refuse", "grant") if positive else (0, 1)
        predict = predict_proba = staticmethod(model)

    for each in (model, Listing()):
        assert decided(each, threshold=0.5, positive=positive) == (ROWS.a > 0).tolist()
    if positive:
        with pytest.raises(InputError, match="--positive"):
            decided(model, threshold=0.5)


@pytest.mark.parametrize("positive", ["approve", "deny"])
def test_onnx_scores_follow_the_graphs_labels(positive, tmp_path):
    for model, threshold in [
        (svm.SVC(), 0),
        (svm.LinearSVC(), 0),
        (ensemble.BaggingClassifier(LogisticRegression(), 2), 0.5),
        (CalibratedClassifierCV(LogisticRegression(), cv=2), 0.5),
    ]:
        path = saved(skl2onnx.to_onnx(model.fit(MATRIX, LABELS), MATRIX[:1]), tmp_path)
        expected = (model.predict(MATRIX) == positive).tolist()
        assert decided(path, MATRIX, positive=positive) == expected
        assert decided(path, MATRIX, positive=positive, threshold=threshold) == expected


def test_onnx_scores_that_contradict_the_labels_are_refused(tmp_path):
    graph = skl2onnx.to_onnx(LogisticRegression().fit(MATRIX, Y * 1), MATRIX[:1])
    graph.graph.node[-1].attribute[0].ints.reverse()
    with pytest.raises(InputError, match="contradict its own labels"):
        decided(saved(graph, tmp_path), MATRIX, threshold=0.5)


def test_each_onnx_encoder_gets_its_own_spelling_of_missing(tmp_path):
    spellings = {"job": ["clerk", "None", "chef", np.nan], "home": ["own", "rent", None]}
    rows = pd.DataFrame(
        {name: RANDOM.choice(np.array(held, object), 600) for name, held in spellings.items()},
        dtype=object,
    )
    y = rows.job.isna() | rows.home.isna()
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression()).fit(rows, y)
    named = [(name, StringTensorType([None, 1])) for name in rows]
    for inputs in (named, [("matrix", StringTensorType([None, 2]))]):
        path = saved(skl2onnx.convert_sklearn(model, initial_types=inputs), tmp_path)
        assert decided(path, rows) == y.tolist()


@pytest.mark.parametrize("steps", [[], [StandardScaler()]])
@pytest.mark.parametrize("positive", [0, 1])
def test_a_binary_multinomial_model_keeps_its_probabilities(steps, positive, own_predicts):
    model = make_pipeline(*steps, LogisticRegression()).fit(ROWS, Y * 1)
    model[-1].multi_class = "multinomial"
    score = model.decision_function(ROWS)
    chance = softmax(np.c_[-score, score], axis=1)[:, positive]
    assert decided(model, threshold=0.8, positive=positive) == (chance >= 0.8).tolist()
    assert own_predicts() == []


def coin(rows, random_state):
    return np.random.RandomState(random_state).rand(len(rows)) < 0.5


def test_one_seed_gives_one_result_at_any_batch_size(monkeypatch):
    rows = pd.DataFrame({"a": np.arange(20_000)})
    expected = decided(coin, rows, seed=3)
    assert expected != decided(coin, rows, seed=4)
    for size in (700, 5000):
        monkeypatch.setattr("stillfair._tables.table.BATCH_ROWS", size)
        assert decided(coin, rows, seed=3) == expected


def test_no_draws_are_repeated_within_a_table_or_in_the_next():
    rows = pd.DataFrame({"a": np.arange(140_000)})
    draws = np.r_[decided(coin, rows[:70_000]), decided(coin, rows[70_000:])]
    windows = np.lib.stride_tricks.sliding_window_view(draws, 64)
    assert np.unique(np.packbits(windows, axis=1).view(np.uint64)).size == len(windows)


def test_fairlearn_gets_the_seed_and_a_function_that_takes_none_is_refused():
    model = ExponentiatedGradient(LogisticRegression(), DemographicParity(), max_iter=6)
    model.fit(ROWS.to_numpy(), Y * 1, sensitive_features=ROWS.a > 0)
    for each in (model, make_pipeline("passthrough", model)):
        first = decided(each, MATRIX)
        assert first == decided(each, MATRIX) != decided(each, MATRIX, seed=1)
        assert np.mean(first) == pytest.approx(model._pmf_predict(MATRIX)[:, 1].mean(), abs=0.06)
    with pytest.raises(InputError, match=r"at random.*random_state"):
        decided(lambda rows: model.predict(rows), MATRIX)


def test_positive_is_refused_where_no_score_names_a_class():
    logit, line = sm.Logit(Y, ROWS).fit(disp=0), LinearRegression().fit(ROWS, Y)
    classes = sm.MNLogit(Y + 1, ROWS).fit(disp=0)
    classifier = LogisticRegression().fit(ROWS, Y + 1)
    for model, positive in (
        *((each, 0) for each in (logit, line, lambda rows: rows.a)),
        (logit, "approve"),
        # Each numbers the columns of the classes 1 and 2 from 0.
        (classes, 1),
        (lambda rows: pl.DataFrame(classifier.predict_proba(rows)), 1),
    ):
        with pytest.raises(InputError, match=r"--positive .*cannot choose"):
            decided(model, threshold=0.5, positive=positive)
        with pytest.raises(InputError, match=r"--positive .*cannot choose"):
            stillfair.audit(
                ROWS, group=Y, decision=model, features="a,b", top=0.5, positive=positive
            )
    assert decided(logit, threshold=0.5, positive=1) == (logit.predict(ROWS) >= 0.5).tolist()
    rows = ROWS.assign(old=np.where(logit.predict(ROWS) >= 0.5, "approve", "deny"), sex=Y)
    models = {"decision": "old", "update": logit, "update_threshold": 0.5}
    beside = stillfair.check(rows, group="sex", positive="approve", **models)
    assert beside.updates[0].disagreement == 0
