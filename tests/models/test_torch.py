"""PyTorch modules. scripts/test-pytorch runs these, since PyPI's build is too large to install."""

import copy
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stillfair
from stillfair import InputError

torch = pytest.importorskip("torch", reason="PyTorch is not installed: run scripts/test-pytorch")
nn = torch.nn

NAMES = ["b", "a", "c"]
ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)).round(3), columns=NAMES)
ROWS["sex"] = ["f", "m"] * 200


def network(outputs, *last):
    torch.manual_seed(0)
    layers = nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.ReLU()
    return nn.Sequential(*layers, nn.Linear(8, outputs, bias=False), *last)


def outputs_of(model):
    rows = torch.tensor(ROWS[NAMES].to_numpy(), dtype=next(model.parameters()).dtype)
    return copy.deepcopy(model).eval()(rows).detach().numpy()


def decided(model, rows=ROWS, **options):
    return stillfair.decide(model, rows, features=NAMES, **options)[0]


@pytest.mark.parametrize("kind", [torch.float32, torch.float64])
def test_a_module_is_evaluated_and_left_as_it_was(kind, tmp_path):
    model = network(1, nn.Sigmoid()).to(kind)
    model[0].eval()
    scores = outputs_of(model)[:, 0].astype(float)
    cut = float(np.median(scores))
    ROWS.to_csv(tmp_path / "rows.csv")
    for rows in (ROWS, tmp_path / "rows.csv"):
        assert (decided(model, rows, threshold=cut) == (scores >= cut)).all()
    assert decided(model, ROWS[:1], threshold=cut) == (scores[0] >= cut)
    assert [part.training for part in model[:3]] == [False, True, True]
    assert model[1].num_batches_tracked == 0
    with pytest.raises(InputError, match="threshold"):
        decided(model)


def test_several_outputs_are_classes_and_only_probabilities_are_cut():
    model = network(2)
    expected = outputs_of(model).argmax(axis=1)
    assert 0 < expected.mean() < 1
    assert (decided(model) == expected).all()
    with pytest.raises(InputError, match="not probabilities"):
        decided(model, threshold=0.5)
    soft = nn.Sequential(model, nn.Softmax(dim=1))
    assert (decided(soft, threshold=0.52) == (outputs_of(soft)[:, 1] >= 0.52)).all()
    with pytest.raises(InputError, match="not a number"):
        decided(model, ROWS.assign(a=ROWS.a.mask(ROWS.index == 5)))
    three = network(3)
    assert (decided(three, positive=2) == (outputs_of(three).argmax(axis=1) == 2)).all()
    with pytest.raises(InputError):
        decided(nn.Sequential(three, nn.Softmax(dim=1)), threshold=0.5)
    with pytest.raises(InputError, match="one tensor"):
        decided(nn.LSTM(3, 1))


def test_a_record_tells_modules_apart_by_their_weights(tmp_path):
    models = [network(2), network(2), network(2)]
    models[2][0].bias.data += 1
    hashes = []
    for at, model in enumerate(models):
        path = tmp_path / f"{at}.json"
        stillfair.audit(ROWS, group="sex", decision=model, features=NAMES, save=path)
        hashes.append(json.loads(path.read_text())["models"][0]["state_sha256"])
    assert hashes[0] == hashes[1] != hashes[2]


@pytest.mark.parametrize("form", ["pickle", "pt2"])
def test_mlflows_flavour_needs_trust(form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "store").as_uri())
    import mlflow.pytorch

    model, example = network(2).eval(), ROWS[NAMES].astype("float32")
    example = example if form == "pickle" else example.to_numpy()
    mlflow.pytorch.save_model(
        model,
        "model",
        signature=mlflow.models.infer_signature(example),
        input_example=None if form == "pickle" else example[:5],
        serialization_format=form,
        pip_requirements=[],
    )
    with pytest.raises(InputError, match="--trust-pickle"):
        decided(Path("model"))
    options = {"trust_pickle": True, "features": None if form == "pickle" else NAMES}
    found = stillfair.decide("./model", ROWS[["a", "b", "c"]], **options)
    assert (found == outputs_of(model).argmax(axis=1)).all()


def test_fairlearns_adversarial_classifier():
    from fairlearn.adversarial import AdversarialFairnessClassifier

    model = AdversarialFairnessClassifier(
        backend="torch",
        predictor_model=[4],
        adversary_model=[2],
        epochs=3,
        learning_rate=0.05,
        random_state=0,
    )
    model.fit(ROWS[NAMES], 1 * (ROWS.a > 0), sensitive_features=ROWS.sex)
    expected = model.predict(ROWS[NAMES])
    assert 0 < expected.mean() < 1
    assert (decided(model) == expected).all()
