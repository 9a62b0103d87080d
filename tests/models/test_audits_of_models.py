import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import stillfair
from model_rows import fitted, lgb, mixed_rows, numeric_rows, xgb
from stillfair import InputError
from stillfair._models.model_file import EncodedModel

FEATURES = [*"abcde"]


def linear(weights, **source):
    model = {"type": "linear", "weights": list(weights), "bias": 0}
    header = {"kind": "stillfair-model", "format": 1, "scale": "log_odds", "cut": 0}
    return EncodedModel.from_dict(header | {"inputs": [source], "model": model})


def by_category(column, weights):
    known = {"categories": list(weights), "one_hot": True, "unseen": "ignore"}
    return linear(weights.values(), type="category", column=column, **known)


OURS = linear([1], type="number", column="a", fill=None, indicator=False)


@pytest.fixture(scope="module")
def case():
    x, y = numeric_rows()
    frame = pd.DataFrame(x, columns=FEATURES)
    models = fitted(
        [LogisticRegression(), xgb(), lgb(), KNeighborsClassifier()], frame[:500], y[:500]
    )
    columns = {f"m{at}": model.predict(frame) for at, model in enumerate(models)}
    return models, frame.assign(sex=np.where(x[:, 3] > 0, "f", "m"), y=y, **columns)


def verdicts_in(result):
    """Without what only a model can tell."""
    return [{k: v for k, v in u.items() if k != "new_features"} for u in result["updates"]]


def test_models_get_the_verdicts_of_their_decision_columns(case):
    models, frame = case
    updates = {"m1": models[1], "m2": "m2", "m3": models[3]}
    by_model = stillfair.check(frame, group="sex", decision=models[0], update=updates)
    by_column = stillfair.check(frame, group="sex", decision="m0", update=list(updates))
    assert verdicts_in(by_model.to_dict()) == by_column.to_dict()["updates"]
    assert by_model.notes == [
        "The model 'm3' ran through its own predict, since there is no importer for "
        "KNeighborsClassifier."
    ]


def test_the_command_line_takes_files_features_and_a_threshold(case, tmp_path):
    models, frame = case
    frame.to_csv(tmp_path / "rows.csv", index=False)
    unnamed = lgb().fit(*numeric_rows(seed=1))
    unnamed.booster_.save_model(tmp_path / "new.txt")
    (tmp_path / "old.bin").write_bytes(pickle.dumps(models[0]))
    command = (
        "check rows.csv --group sex --decision old.bin --update new.txt --threshold 0.4 --json"
    )

    def run(more):
        words = [sys.executable, "-m", "stillfair", *command.split(), *more.split()]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    refused = run("--features a,b,c,d,e")
    assert refused.returncode == 2
    assert "--trust-pickle" in refused.stderr
    scores = [model.predict_proba(frame[FEATURES])[:, 1] for model in (models[0], unnamed)]
    expected = stillfair.check(
        frame, group="sex", decision=scores[0], update={"new.txt": scores[1]}, threshold=0.4
    )
    found = json.loads(run("--features a,b,c,d,e --trust-pickle").stdout)
    assert verdicts_in(found) == expected.to_dict()["updates"]


def test_a_callable_sees_only_its_features_and_must_be_given_them(case):
    frame = case[1]

    def model(rows):
        assert list(rows.columns) == ["b", "a"]
        return np.where(rows.a > 0, "grant", "refuse")

    result = stillfair.audit(frame, group="sex", decision=model, features="b,a", positive="grant")
    expected = stillfair.audit(frame, group="sex", decision=frame.a > 0)
    assert result.to_dict()["metrics"] == expected.to_dict()["metrics"]
    with pytest.raises(InputError, match="--features"):
        stillfair.audit(frame, group="sex", decision=model)
    with pytest.raises(InputError, match="never occurs"):
        stillfair.audit(frame, group="sex", decision=model, features="b,a", positive="yes")


def test_a_model_with_other_labels_than_the_audited_column_is_refused(case):
    models, frame = case
    options = {
        "group": "sex",
        "decision": np.where(frame.m1, "grant", "refuse"),
        "positive": "grant",
    }
    with pytest.raises(InputError, match=r"--update-threshold 0\.5"):
        stillfair.check(frame, update=models[1], **options)
    same = stillfair.check(frame, update=models[1], update_threshold=0.5, **options)
    assert same.updates[0].disagreement == 0


def test_our_own_model_needs_no_labels(case):
    frame = case[1]
    labels = np.where(frame.a > 0, "grant", "refuse")
    for decision, update in [(labels, OURS), (OURS, labels)]:
        result = stillfair.check(
            frame, group="sex", decision=decision, update=update, positive="grant"
        )
        assert result.updates[0].disagreement == 0


def test_a_threshold_for_a_score_column_is_refused_for_a_probability(case):
    models, frame = case
    for model in (models[1], models[3]):
        with pytest.raises(InputError, match="from 0 to 1"):
            stillfair.check(frame, group="sex", decision="b", threshold=3, update=model)


def test_a_file_does_not_take_the_place_of_a_column(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    OURS.save("m0")
    OURS.save("m.1")
    frame = case[1].assign(**{"m.1": case[1].m1})
    for name, decisions in [("m0", frame.m0), ("./m0", frame.a > 0)]:
        result = stillfair.check(frame, group="sex", decision=decisions, update=name)
        assert result.updates[0].disagreement == 0
    with pytest.raises(InputError, match="both a file and a column"):
        stillfair.audit(frame, group="sex", decision="m.1")
    with pytest.raises(InputError, match="no such file"):
        stillfair.audit(frame, group="sex", decision="absent.json")


@pytest.mark.parametrize(("rows", "threads"), [(3000, 1), (700, 3), (64, 2)])
def test_models_decide_alike_at_any_batch_size(
    rows, threads, case, tmp_path, monkeypatch, own_predicts
):
    models, frame = case
    monkeypatch.setattr("stillfair._tables.table.BATCH_ROWS", rows)
    monkeypatch.setattr("stillfair._models.own_predict._OWN_ROWS", 300)
    models[1].save_model(tmp_path / "model.ubj")
    filled = linear([1], type="number", column="a", fill=0, indicator=False)
    given = [models[0], tmp_path / "model.ubj", *models[2:], pickle.loads(pickle.dumps(filled))]
    expected = np.c_[frame[["m0", "m1", "m2", "m3"]], frame.a > 0].T
    assert np.array_equal(stillfair.decide(given, frame, threads=threads), expected)
    [note] = own_predicts()
    assert note.startswith("The model 'model 4' ")


def test_wide_rows_are_encoded_in_parts():
    model = by_category("code", {f"c{at}": at % 3 - 1 for at in range(40_000)})
    codes = np.random.default_rng(0).integers(40_000, size=2000)
    found = stillfair.decide(model, {"code": [f"C{code}" for code in codes]})
    assert np.array_equal(found[0], codes % 3 == 2)


def test_a_wholly_empty_row_is_not_a_row_even_to_a_model_that_takes_missing_values(case):
    models, frame = case
    padded = frame.reindex(range(len(frame) + 3))
    found, expected = (stillfair.audit(f, group="sex", decision=models[1]) for f in (padded, frame))
    assert found.to_dict()["metrics"] == expected.to_dict()["metrics"]


def test_a_note_names_a_label_that_a_model_has_no_category_for():
    frame, y = mixed_rows(rows=600)
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["job"]))
    models = fitted([lgb(), make_pipeline(encoder, LogisticRegression())], frame, y)
    frame = mixed_rows(seed=1, rows=600)[0]
    ours = by_category("job", dict.fromkeys("abcdefgh", 1))
    options = {"group": "region", "decision": ours, "update": models}
    assert stillfair.check(frame, **options).notes == []
    frame["job"] = frame.job.cat.rename_categories({"d": "pilot"})
    assert stillfair.check(frame, **options).notes == [
        "Each of 'decision', 'update 1', 'update 2' has no category for some values of 'job', such "
        "as 'pilot'."
    ]


def test_each_of_many_linear_models_gets_its_own_decisions():
    x, y = numeric_rows(rows=700)
    models = [copy.deepcopy(model) for model in [LogisticRegression().fit(x, y)] * 301]
    for at, model in enumerate(models):
        model.coef_ += np.random.default_rng(at).normal(size=5)
    assert np.array_equal(stillfair.decide(models, x), [model.predict(x) for model in models])


def test_a_records_model_file_keeps_its_name_and_shows_no_folder(case, tmp_path, monkeypatch):
    _, frame = case
    monkeypatch.chdir(tmp_path)
    lgb().fit(*numeric_rows(seed=1)).booster_.save_model("old.txt")
    stillfair.audit(frame, group="sex", decision="old.txt", features=FEATURES, save="audit.json")
    result = stillfair.check(frame, update=frame[FEATURES[0]] > 0, against="audit.json")
    assert result.to_dict()["decision"] == "old.txt"
    assert str(tmp_path) not in result.to_html()
