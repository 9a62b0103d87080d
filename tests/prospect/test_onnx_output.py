import copy
import pickle

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import stillfair
from applicants import applicants
from command_line import run
from stillfair import InputError
from stillfair._models.model_file import EncodedModel

FAMILIES = ["linear", "mlp", "forest", "boosted"]
FEATURES = ["skill", "proxy", "job", "region", "label"]
MISSING = ["-999", "?"]


def untidy(size):
    """Several spellings of a category, codes for missing, and numbers that are categories."""
    rows, rng = applicants(size), np.random.default_rng(1)
    spellings = {"pilot": ["pilot", " Pilot", "PILOT "], "nurse": ["nurse", "NA"]}
    region = rng.choice([1, 2, 10.5, -999, np.nan], size)
    return rows.assign(
        job=[rng.choice(spellings.get(job, [job, "?", " ?"])) for job in rows["job"].fillna("")],
        proxy=rows["proxy"].mask(rng.random(size) < 0.05, -999),
        region=region,
        label=rng.integers(0, 5, size),
        decision=np.where(rows["decision"] | (region == 10.5), "approved", "refused"),
    )


ROWS = untidy(8000)
OPTIONS = {"group": "group", "decision": "decision", "positive": "approved", "missing": MISSING}


def prospect(family, **more):
    options = {"features": FEATURES, "categorical": ["region"], "epsilon": 0.1, "prefer": "closest"}
    return stillfair.prospect(ROWS, family=family, models=1, **OPTIONS | options | more)


def served(path, rows):
    """The labels and probabilities that ONNX Runtime gives, with no help from stillfair."""
    session = onnxruntime.InferenceSession(path)
    feeds = {
        feed.name: rows[[feed.name]].fillna("").to_numpy(object)
        if feed.type == "tensor(string)"
        else rows[[feed.name]].to_numpy(float)
        for feed in session.get_inputs()
    }
    return session.run(None, feeds)


@pytest.fixture(scope="module", params=FAMILIES)
def shipped(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "model.onnx"
    return prospect(request.param, save_model=path), path


def test_onnx_runtime_decides_raw_rows_as_the_confirmed_model_does(shipped):
    found, path = shipped
    onnx.checker.check_model(path, full_check=True)
    unseen = ROWS[:500].assign(job="diver", region=7.0, skill=np.nan)
    rows = pd.concat([ROWS, unseen, unseen.assign(skill=ROWS["skill"])], ignore_index=True)
    cleaned = rows.replace({-999: np.nan, "?": None, " ?": None})
    [expected] = stillfair.decide([found.model], cleaned)
    labels, probabilities = served(path, rows)
    assert 0.2 < expected.mean() < 0.8
    assert (labels == expected).all()
    assert probabilities[labels == 1, 1].min() >= probabilities[labels == 0, 1].max()
    assert served(path, rows[:1])[0].tolist() == [expected[0]]


def test_check_reads_the_file_back_with_the_same_verdict(shipped, tmp_path):
    found, path = shipped
    confirming = ROWS.iloc[found.rows_for("confirming")]
    confirming.to_csv(tmp_path / "rows.csv", index=False)
    done = run(
        *("check", tmp_path / "rows.csv", "--group", "group", "--decision", "decision"),
        *("--positive", "approved", "--epsilon", 0.1, "--update", path, "--json"),
    )
    live = stillfair.check(confirming, update=path, epsilon=0.1, **OPTIONS).to_dict()
    chosen = found.to_dict()["chosen"]
    assert done.status == found.exit_status == 0
    for update in (done.json["updates"][0], live["updates"][0]):
        assert update["change"] == pytest.approx(chosen["change"])
        assert update["disagreement"] == chosen["disagreement"]


def test_the_file_keeps_its_cut_and_its_positive_side(shipped):
    found, path = shipped
    rows = ROWS.assign(refused=(ROWS["decision"] == "refused") * 1, score=ROWS["skill"])
    for audited in (
        {"decision": "refused", "positive": 0},
        {"decision": "score", "threshold": 0.9},
    ):
        updates = stillfair.check(
            rows, group="group", update=[path, found.model], missing=MISSING, **audited
        ).updates
        assert updates[0].disagreement == updates[1].disagreement


def test_a_result_saves_the_same_file_later(shipped, tmp_path):
    found, path = shipped
    pickle.loads(pickle.dumps(found.model)).save(tmp_path / "later.ONNX")
    assert (tmp_path / "later.ONNX").read_bytes() == path.read_bytes()


def plain_score(document, row):
    """docs/model-format.md, for a row of numbers that are all present."""
    model = document["model"]
    if model["type"] == "trees":
        total = 0.0
        for tree in model["trees"]:
            at = 0
            while (feature := tree["feature"][at]) >= 0:
                at = tree["left" if row[feature] <= tree["value"][at] else "right"][at]
            total += tree["value"][at]
        return model["base"] + total / (len(model["trees"]) if model["averaged"] else 1)
    layers = model.get("layers") or [{"weights": model["weights"], "biases": [model["bias"]]}]
    for layer in layers:
        sums = np.array(layer["biases"], float)
        for value, weights in zip(row, np.reshape(layer["weights"], (len(row), -1)), strict=True):
            sums += value * weights
        row = np.maximum(sums, 0)
    return float(sums[0])


@pytest.mark.parametrize("family", FAMILIES)
def test_ties_at_a_threshold_or_at_the_cut_fall_on_the_same_side(family, tmp_path):
    features, path = ["skill", "label"], tmp_path / "model.onnx"
    found = prospect(family, features=features, categorical=None, prefer=None)
    document = found.fitted(0).to_dict()
    edges = [
        value
        for tree in document["model"].get("trees", [])
        for feature, value in zip(tree["feature"], tree["value"], strict=True)
        if feature == 0
    ] or ROWS["skill"][:100]
    skill = np.concatenate([edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)])
    rows = pd.DataFrame({"skill": skill, "label": np.arange(len(skill)) % 5 * 1.0})
    for row in range(5):
        score = plain_score(document, rows.iloc[row].to_numpy())
        for cut, decision in ((score, 0), (np.nextafter(score, -np.inf), 1)):
            model = EncodedModel.from_dict(document | {"cut": cut})
            model.save(path)
            labels, _ = served(path, rows)
            assert labels[row] == decision
            assert (labels == stillfair.decide([model], rows)[0]).all()


@pytest.mark.parametrize("feature", ["skill", "job"])
def test_a_model_of_one_feature_names_it(feature, tmp_path):
    model = prospect("boosted", features=[feature], categorical=None, prefer=None).fitted(0)
    model.save(tmp_path / "model.onnx")
    rows = ROWS[~ROWS["job"].str.contains("?", regex=False)]
    ours, onnx_file = stillfair.decide([model, tmp_path / "model.onnx"], rows)
    assert ours.any()
    assert (ours == onnx_file).all()


def test_a_model_that_onnx_would_change_is_refused(tmp_path):
    document = prospect("mlp", prefer=None).fitted(0).to_dict()
    curved, strict = copy.deepcopy(document), copy.deepcopy(document)
    curved["model"]["activation"] = "tanh"
    strict["inputs"][2]["unseen"] = "refuse"
    for changed in (curved, strict):
        with pytest.raises(InputError, match="Save this one as JSON"):
            EncodedModel.from_dict(changed).save(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())
