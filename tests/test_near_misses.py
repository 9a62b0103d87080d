"""Slips that would change a result, beside the honest inputs that look like them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline

import stillfair
from stillfair import InputError

SEX = {"group": "sex"}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def people(rows=600, seed=0):
    x, z, noise = np.random.default_rng(seed).random((3, rows))
    sex = np.resize(["F", "M"], rows)
    return pd.DataFrame({"sex": sex, "x": x, "z": z, "y": (x > noise) * 1})


def positives(result):
    groups = result.to_dict()["metrics"]["selection_rate"]["groups"]
    return {each["group"][0]: each["positives"] for each in groups}


def test_three_decimals_on_every_number_between_commas_are_decimals():
    Path("odds.csv").write_text("sex,odds\nF,1.250\nF,3.690\nM,2.000\nM,11.500\n")
    result = stillfair.audit("odds.csv", **SEX, decision="odds", threshold=2)
    assert positives(result) == {"F": 1, "M": 2}
    Path("pay.csv").write_text("sex,pay\nF,950\nM,1.250\n")
    with pytest.raises(InputError, match="--decimal"):
        stillfair.audit("pay.csv", **SEX, decision="pay", threshold=1000)


def test_a_full_stop_makes_no_second_group():
    result = stillfair.audit(group=["Male", "Male", "Male.", "Inc."], decision=[1, 0, 1, 1])
    assert positives(result) == {"Male": 2, "Inc.": 1}


@pytest.mark.parametrize(
    ("low", "high", "slip", "strict"), [(0, 0.4, 50, 0.5), (300, 850, 0.5, 900)]
)
def test_a_threshold_on_another_scale_gives_no_pass(low, high, slip, strict):
    rows = people().assign(score=lambda r: low + r.x * (high - low))
    with pytest.raises(InputError, match="scale"):
        stillfair.check(rows, **SEX, decision="score", update="score", threshold=slip)
    result = stillfair.audit(rows, **SEX, decision="score", threshold=strict)
    assert positives(result) == {"F": 0, "M": 0}


def test_a_numbered_export_in_another_order_is_a_copy():
    Path("rows").mkdir()
    people().to_csv("rows/export1.csv", index=False)
    people(seed=1).to_csv("rows/export2.csv", index=False)
    assert stillfair.audit("rows", **SEX, decision="y").rows == 1200
    people().sort_values("x").to_csv("rows/export3.csv", index=False)
    with pytest.raises(InputError, match="same rows"):
        stillfair.audit("rows", **SEX, decision="y")


def test_a_monitor_does_not_count_a_long_sorted_file_twice():
    options = {**SEX, "decision": "y", "update": "new", "state": "state.json"}
    for name in ("monday.csv", "tuesday.csv"):
        people(2000).assign(new=1).sort_values("y").to_csv(name, index=False)
    stillfair.monitor("monday.csv", **options)
    with pytest.raises(InputError, match="overlap"):
        stillfair.monitor("tuesday.csv", **options)


def test_a_forest_is_not_queried_on_its_training_rows():
    rows, fresh = people(), people(seed=1)
    model = RandomForestClassifier(20, random_state=0).fit(rows[["x", "z"]], rows.y)
    with pytest.raises(InputError, match="training"):
        stillfair.audit(rows, **SEX, decision=model, queries=300)
    assert stillfair.audit(fresh, **SEX, decision=model, queries=300).rows == len(fresh)


def test_a_shared_mismatch_does_not_tell_one_persons_decision():
    rows = people()
    rows.loc[0, "sex"] = "Unstated"
    stillfair.audit(rows, **SEX, decision="y", save="audit.json")
    rows.loc[0, "y"] ^= 1
    result = stillfair.verify("audit.json", rows)
    assert "Unstated" in result.text()
    for page in (result.to_markdown(), result.to_html(), result.to_csv()):
        assert "Unstated" not in page
        assert "hash of the rows" in page


@pytest.mark.parametrize("metric", [{"accuracy": balanced_accuracy_score}, balanced_accuracy_score])
def test_a_function_is_not_taken_for_the_metric_that_labels_it(metric):
    with pytest.raises(InputError, match="no function or dict"):
        stillfair.audit(group=list("FM"), decision=[0, 1], truth=[0, 1], metric=metric)


@pytest.mark.parametrize("metric", ["demographic_parity_ratio", "disparate_impact"])
def test_the_name_of_a_ratio_is_not_taken_for_a_difference(metric):
    with pytest.raises(
        InputError, match=r"Give (demographic_parity|selection_rate).*--scale ratio"
    ):
        stillfair.check(people(), **SEX, decision="y", update="y", metric=metric)


def test_a_metrics_other_name_finds_it_in_every_way():
    metrics = stillfair.audit(people(), **SEX, decision="y").metrics
    assert "demographic_parity" in metrics
    assert metrics.get("demographic_parity") is metrics["selection_rate"]
    assert ("recall" in metrics, metrics.get("nonsense", 0)) == (False, 0)


def test_a_model_that_was_never_fitted_or_saved_is_not_blamed_on_the_columns():
    with pytest.raises(InputError, match="has not been fitted"):
        stillfair.audit(people(), **SEX, decision=RandomForestClassifier())
    with pytest.raises(InputError, match="Nor is there a model file"):
        stillfair.audit(people(), **SEX, decision="model.txt")


def test_a_column_that_a_pipeline_drops_is_not_one_that_it_reads():
    training, rows = people(seed=1), people(3000)

    def reading(*columns):
        kept = make_column_transformer(("passthrough", list(columns)))
        return make_pipeline(kept, LogisticRegression()).fit(training[["sex", *"xz"]], training.y)

    models = {"decision": reading("z"), "update": reading("x", "z")}
    assert stillfair.check(rows, **SEX, **models).updates[0].new_features == ["x"]
    found = stillfair.explain(rows, **SEX, **models)
    assert (sorted(found.features), found.proxies) == (["x", "z"], [])


def test_missing_decisions_are_not_asked_for_as_outcomes():
    rows = people(3000).assign(new=lambda rows: rows.y.where(rows.z > 0.015))
    said = stillfair.check(rows, **SEX, decision="y", update="new", drop_missing=True).text()
    assert "Every model's decision" in " ".join(said.split())
    assert "Outcomes" not in said


def test_verify_blames_another_model_before_the_rows():
    rows, models = (
        people(),
        [LogisticRegression().fit(people(seed=1)[["x"]], people(seed=at).y) for at in (1, 2)],
    )
    stillfair.audit(rows, **SEX, decision=models[0], save="audit.json")
    assert (
        "A model is not the record's"
        in stillfair.verify("audit.json", rows, decision=models[1]).text()
    )
    assert "A model" not in stillfair.verify("audit.json", rows[1:], decision=models[0]).text()


def test_json_under_another_name_is_called_json():
    people().to_json("run.log", orient="records", lines=True)
    with pytest.raises(InputError, match="looks like JSON"):
        stillfair.audit("run.log", **SEX, decision="y")
