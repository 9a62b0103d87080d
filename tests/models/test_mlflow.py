"""Models that the real MLflow saved, in folders and in a local registry."""

import json
import pickle
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import onnx.parser
import pandas as pd
import pytest
import yaml
from catboost import CatBoost, CatBoostClassifier
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from xgboost import Booster

import stillfair
from command_line import run
from model_rows import lgb, numeric_rows, xgb
from stillfair import InputError

pytestmark = pytest.mark.filterwarnings("ignore:Hint. Inferred schema", "error:X has feature names")

X, Y = numeric_rows(rows=600)
NAMES = ["e", "d", "c", "b", "a"]
TRAINING = pd.DataFrame(X, columns=NAMES)
NEW = pd.DataFrame(numeric_rows(1, 600)[0], columns=NAMES)
ROWS = NEW[sorted(NAMES)].assign(sex=["f", "m"] * 300)
AUDITED = {"data": ROWS, "group": "sex"}


@pytest.fixture(autouse=True)
def mlflow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("DO_NOT_TRACK", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "store").as_uri())
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", (tmp_path / "store").as_uri())
    monkeypatch.setattr(sys, "path", list(sys.path))
    import mlflow

    return mlflow


def save(flavour, model, folder="model", example=TRAINING, params=None, **options):
    from mlflow.models import infer_signature

    options |= {"signature": infer_signature(example, params=params), "pip_requirements": []}
    if flavour.__name__.endswith("pyfunc"):
        flavour.save_model(folder, python_model=model, **options)
    else:
        flavour.save_model(model, folder, **options)
    return f"./{folder}"


def linear(**options):
    return LogisticRegression(**options).fit(X, Y)


def edit_manifest(change):
    manifest = yaml.safe_load(Path("model/MLmodel").read_text())
    change(manifest["flavors"])
    Path("model/MLmodel").write_text(yaml.safe_dump(manifest))


@pytest.mark.parametrize(
    ("flavour", "make", "needs_trust"),
    [
        ("sklearn", linear, False),
        ("xgboost", lambda: xgb().fit(X, Y), False),
        ("xgboost", lambda: xgb().fit(TRAINING, Y).get_booster(), False),
        ("lightgbm", lambda: lgb().fit(X, Y).booster_, False),
        ("lightgbm", lambda: lgb().fit(TRAINING, Y), True),
    ],
)
def test_a_librarys_model_is_imported_and_reads_the_signatures_columns(
    mlflow, flavour, make, needs_trust, assert_imported
):
    model = make()
    options = {"serialization_format": "cloudpickle"} if needs_trust else {}
    folder = save(getattr(mlflow, flavour), model, **options)
    with warnings.catch_warnings(action="ignore"):
        expected = mlflow.pyfunc.load_model(folder).predict(NEW) > 0.5
    ROWS.to_csv("rows.csv")
    for data in (ROWS, "rows.csv"):
        assert_imported([folder], data, [expected], trust_pickle=needs_trust)
    if needs_trust:
        with pytest.raises(InputError, match="--trust-pickle"):
            stillfair.decide(folder, ROWS)


def test_catboost_and_onnx_need_no_trust(mlflow):
    cat = CatBoostClassifier(5, verbose=0, allow_writing_files=False, thread_count=1).fit(X, Y)
    graph = to_onnx(linear(), X[:1], options={"zipmap": False})
    save(mlflow.catboost, cat, "cat")
    save(mlflow.onnx, graph, "onnx", save_as_external_data=False)
    decided = stillfair.decide([Path("cat"), "onnx/MLmodel"], ROWS)
    assert (decided == [cat.predict(NEW.to_numpy()), linear().predict(NEW.to_numpy())]).all()


def test_onnx_weights_beside_the_graph_are_read(mlflow):
    weights = np.random.default_rng(0).normal(size=(5, 100))
    graph = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 13]> net (double[N, 5] x) => (double[N, 1] y) {
            hidden = MatMul(x, weights)
            y = ReduceMax<axes = [1]>(hidden)
        }"""
    )
    graph.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    folder = save(mlflow.onnx, graph)
    assert Path("model/model.onnx").stat().st_size < weights.nbytes
    expected = (NEW.to_numpy() @ weights).max(axis=1) >= 6
    assert (stillfair.decide(folder, ROWS, threshold=6) == expected).all()


def test_a_python_model_gets_the_signatures_types(mlflow):
    def rule(model_input):
        assert list(model_input.dtypes.astype(str))[:3] == ["float64", "int32", "bool"]
        return (model_input.pay * model_input.years > 4) & model_input.owns | (
            model_input.zip == "7"
        )

    rows = pd.DataFrame({"zip": ["7", "8"] * 6, "pay": range(12), "years": 1, "owns": True})
    example = rows.astype({"pay": float, "years": "int32"})[["pay", "years", "owns", "zip"]]
    folder = save(mlflow.pyfunc, rule, example=example)
    rows.to_csv("rows.csv")
    for data in (rows, "rows.csv"):
        decided = stillfair.decide(
            [folder, mlflow.pyfunc.load_model(folder)], data, trust_pickle=True
        )
        assert (decided == rule(example).to_numpy()).all()
    with pytest.raises(InputError, match=r"'years' as int32, but it holds 1\.5"):
        stillfair.decide(folder, rows.assign(years=1.5), trust_pickle=True)


@pytest.mark.parametrize("way", ["params", "raw scores", "other file"])
def test_what_mlflow_serves_otherwise_than_the_file_runs_through_mlflow(mlflow, way):
    if way == "params":
        booster = xgb().fit(TRAINING, Y).get_booster()
        folder = save(mlflow.xgboost, booster, params={"output_margin": True})
    elif way == "raw scores":
        options = {"iterations": 5, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
        folder = save(mlflow.catboost, CatBoost(options | {"loss_function": "Logloss"}).fit(X, Y))
    else:
        folder = save(mlflow.sklearn, linear())
        save(mlflow.sklearn, LogisticRegression().fit(TRAINING, 1 - Y), "other")
        shutil.copy("other/model.skops", "model/other.skops")
        edit_manifest(lambda flavours: flavours["python_function"].update(model_path="other.skops"))
    with pytest.raises(InputError, match="--trust-pickle"):
        stillfair.decide(folder, ROWS, threshold=0.3)
    expected = mlflow.pyfunc.load_model(folder).predict(NEW) >= 0.3
    assert (stillfair.decide(folder, ROWS, threshold=0.3, trust_pickle=True) == expected).all()


def test_a_booster_from_a_classifiers_file_uses_every_round(mlflow):
    model = xgb().set_params(early_stopping_rounds=9)
    model.fit(TRAINING, Y, eval_set=[(TRAINING, 1 - Y)], verbose=False).save_model("first.ubj")
    folder = save(mlflow.xgboost, Booster(model_file="first.ubj"))
    expected = mlflow.pyfunc.load_model(folder).predict(NEW) > 0.5
    assert (expected != model.predict(NEW)).any()
    assert (stillfair.decide(folder, ROWS) == expected).all()
    assert (stillfair.decide(save(mlflow.xgboost, model, "own"), ROWS) == model.predict(NEW)).all()


def test_a_signature_that_feeds_lightgbm_other_columns_is_refused(mlflow):
    booster = lgb().fit(TRAINING, Y).booster_
    with pytest.raises(InputError, match="in their places"):
        stillfair.decide(save(mlflow.lightgbm, booster, example=TRAINING[sorted(NAMES)]), ROWS)


def test_a_signatures_text_stays_text_though_it_looks_like_a_number(mlflow):
    rows = pd.DataFrame({"grade": ["1.0", "1.5"] * 20})
    passed = (rows.grade == "1.5").to_numpy()
    rows.to_csv("rows.csv")
    pipeline = make_pipeline(FunctionTransformer(lambda x: x == "1.5"), LogisticRegression())
    cat = CatBoostClassifier(5, verbose=0, allow_writing_files=False, cat_features=["grade"])
    options = {"serialization_format": "cloudpickle"}
    folders = [
        save(mlflow.sklearn, pipeline.fit(rows, passed), example=rows, **options),
        save(mlflow.catboost, cat.fit(rows, passed.astype(int)), "cat", example=rows),
    ]
    assert (stillfair.decide(folders, "rows.csv", trust_pickle=True) == passed).all()


class Marks:
    """Leaves a file behind when it is unpickled."""

    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize("way", ["pickle", "loader", "class", "skops"])
def test_no_code_of_a_folder_runs_without_trust(mlflow, way):
    model = xgb().fit(X, Y) if way == "class" else linear()
    if way == "skops":
        model.extra_ = shutil.which
    options = {"skops_trusted_types": ["shutil.which"]} if way == "skops" else {}
    folder = save(mlflow.xgboost if way == "class" else mlflow.sklearn, model, **options)
    Path("model/code").mkdir()
    Path("model/code/marking.py").write_text("open('ran', 'w').close()")
    edit_manifest(lambda flavours: flavours["python_function"].update(code="code"))
    if way == "pickle":
        Path("model/model.skops").write_bytes(pickle.dumps(Marks()))
    elif way == "loader":
        edit_manifest(lambda flavours: flavours["python_function"].update(loader_module="marking"))
    elif way == "class":
        edit_manifest(lambda flavours: flavours["xgboost"].update(model_class="marking.Model"))
    with pytest.raises(InputError, match="--trust-pickle"):
        stillfair.decide(folder, ROWS)
    assert not Path("ran").exists()


def test_two_models_never_share_a_module_that_differs(mlflow):
    def rule(model_input):
        import lending_cut

        return model_input.e > lending_cut.CUT

    for cut in (0, 1):
        Path("lending_cut.py").write_text(f"CUT = {cut}")
        save(mlflow.pyfunc, rule, f"v{cut}", code_paths=["lending_cut.py"])
    Path("lending_cut.py").unlink()
    with pytest.raises(InputError, match="another version of its module 'lending_cut'"):
        stillfair.decide(["./v0", "./v1"], ROWS, trust_pickle=True)
    assert (stillfair.decide("./v0", ROWS, trust_pickle=True) == (ROWS.e > 0).to_numpy()).all()


def test_two_models_never_share_a_module_whose_data_differs(mlflow):
    def rule(model_input):
        import lending_rules

        return model_input.e > int(Path(lending_rules.__file__).with_name("cut.txt").read_text())

    Path("source/lending_rules").mkdir(parents=True)
    Path("source/lending_rules/__init__.py").touch()
    for cut in (0, 1):
        Path("source/lending_rules/cut.txt").write_text(str(cut))
        save(mlflow.pyfunc, rule, f"v{cut}", code_paths=["source/lending_rules"])
    with pytest.raises(InputError, match="another version of its module 'lending_rules'"):
        stillfair.decide(["./v0", "./v1"], ROWS, trust_pickle=True)
    for _ in range(2):
        assert (stillfair.decide("./v0", ROWS, trust_pickle=True) == (ROWS.e > 0).to_numpy()).all()


def test_a_folder_that_cannot_be_used_says_why(mlflow):
    folder = save(mlflow.xgboost, xgb().fit(X, Y))
    with pytest.raises(InputError, match="is in a model's folder"):
        stillfair.audit(**AUDITED, decision=folder, report="model/model.ubj")
    with pytest.raises(InputError, match="is in a model's folder"):
        stillfair.monitor(**AUDITED, decision=folder, update=folder, state="model/state.json")
    for asked in ({"queries": 100, "features": list(X)}, {}):
        with pytest.raises(InputError, match="is in a model's folder"):
            stillfair.check(**AUDITED, decision=folder, update=len, journal="model/j", **asked)
    with pytest.raises(InputError, match="is in a model's folder"):
        stillfair.decide([folder, len], ROWS, journal="model/j")
    with pytest.raises(InputError, match="no file MLmodel"):
        stillfair.audit(**AUDITED, decision="./")
    with pytest.raises(InputError, match="no column 'model'"):
        stillfair.audit(**AUDITED, decision="model")
    whole = Path("model/model.ubj").read_bytes()
    Path("whole.ubj").write_bytes(whole)
    Path("model/model.ubj").write_bytes(whole[:999])
    with pytest.raises(InputError, match=r"Cannot read 'model/model\.ubj'"):
        stillfair.decide(folder, ROWS)
    edit_manifest(lambda flavours: flavours["xgboost"].update(data="../whole.ubj"))
    with pytest.raises(InputError, match="it has no file"):
        stillfair.decide(folder, ROWS)
    Path("model/MLmodel").write_text("flavors: [")
    with pytest.raises(InputError, match="as an MLflow model"):
        stillfair.decide(folder, ROWS)


@pytest.fixture
def registered(mlflow):
    """Two versions, of which the first is the champion."""
    client = mlflow.MlflowClient()
    client.create_registered_model("credit")
    for name, model in (("old", linear()), ("new", linear(C=0.001))):
        client.create_model_version(
            "credit", Path(save(mlflow.sklearn, model, name)).resolve().as_uri()
        )
    client.set_registered_model_alias("credit", "champion", "1")
    ROWS.to_csv("rows.csv")
    return client


def test_addresses_are_fetched_only_where_the_call_names_them(mlflow, registered, monkeypatch):
    models = ["--decision", "models:/credit@champion", "--update", "models:/credit/2"]
    done = run("check", "rows.csv", "--group", "sex", *models, "--save", "check.json")
    assert "models:/credit/2" in done.out
    assert run("verify", "check.json", "rows.csv", *models).status == 0
    expected = [model.predict(NEW.to_numpy()) for model in (linear(), linear(C=0.001))]
    assert (stillfair.decide(models[1::2], ROWS) == np.array(expected)).all()
    with pytest.raises(InputError, match="cannot fetch 'models:/credit/3'"):
        stillfair.decide("models:/credit/3", ROWS)

    fetched = []
    monkeypatch.setattr(mlflow.artifacts, "download_artifacts", lambda *a, **_: fetched.append(a))
    assert "Pass it as" in run("verify", "check.json", "rows.csv").err
    for key, value in [("decision", "models:/credit/1"), ("update", {"a": "runs:/1/model"})]:
        with pytest.raises(InputError, match="is an address"):
            stillfair.check(**AUDITED, policy={key: value})
    assert not fetched


def test_a_record_holds_the_hash_of_each_models_files(registered):
    def by_shell(folder):
        command = "find * -type f | LC_ALL=C sort | xargs shasum -a 256 | shasum -a 256"
        return subprocess.check_output(command, shell=True, cwd=folder, text=True).split()[0]

    models = {"decision": "models:/credit@champion", "update": "./new"}
    hashes = [by_shell("old"), by_shell("new")]
    stillfair.check(**AUDITED, **models, save="check.json")
    recorded = json.loads(Path("check.json").read_text())["models"]
    assert [model["model_sha256"] for model in recorded] == hashes

    stillfair.audit(**AUDITED, decision="./old", save="audit.json")
    checked = stillfair.check(ROWS, against="audit.json", **models)
    assert checked.to_dict()["against"]["confirmed_by"] == "file"
    shutil.copy("old/MLmodel", "new/notes.txt")
    assert not stillfair.verify("check.json", ROWS, **models).verified


def test_an_alias_that_moved_is_not_the_audited_model(registered):
    stillfair.audit(**AUDITED, decision="models:/credit@champion", save="audit.json")
    registered.set_registered_model_alias("credit", "champion", "2")
    with pytest.raises(InputError, match="is not the audited model"):
        stillfair.check(
            ROWS, against="audit.json", decision="models:/credit@champion", update="./old"
        )
