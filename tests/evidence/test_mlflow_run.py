"""Results logged to real MLflow, with a store in a local folder."""

import sys
from pathlib import Path

import lightgbm
import pandas as pd
import pytest

import stillfair
from proxied import COLUMNS, FEATURES, ROWS, TRAIN
from stillfair import InputError

PLAIN = {"group": "sex", "decision": "current"}


@pytest.fixture
def mlflow(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "store").as_uri())
    import mlflow

    return mlflow


def logged(mlflow, *results):
    with mlflow.start_run() as run:
        for result in results:
            result.log_to_mlflow()
    return mlflow.get_run(run.info.run_id)


def file_of(mlflow, run, name):
    return mlflow.artifacts.load_text(f"{run.info.artifact_uri}/{name}")


def test_an_audit_and_a_check_share_a_run(mlflow, rows):
    check = stillfair.check(rows, **PLAIN, update=["current", "with_region"], epsilon=0.03)
    run = logged(mlflow, stillfair.audit(rows, **PLAIN), check)
    metrics, tags, rates = run.data.metrics, run.data.tags, rows.groupby("sex").current.mean()
    assert metrics["stillfair/audit/selection_rate/groups/Female/estimate"] == rates.Female
    gap = metrics["stillfair/audit/selection_rate/gap/estimate"]
    assert gap == pytest.approx(rates.Male - rates.Female)
    high = metrics["stillfair/check/updates/with_region/change/high"]
    assert high == check.updates[1].change.high
    assert run.data.params["stillfair/check/epsilon"] == "0.03"
    assert "stillfair/audit/verdict" not in tags
    assert tags["stillfair/check/verdict"] == "fail"
    assert tags["stillfair/check/updates/current/verdict"] == "pass"
    assert file_of(mlflow, run, "stillfair/check/report.html") == check.to_html()


def test_each_test_of_a_policy_has_its_own_options_and_verdict(mlflow, rows):
    tests = [{"group": "sex", "min_ratio": 0.9}, {"group": "purpose", "min_ratio": 0.5}]
    policy = {"test": tests, "about": {"owner": "Credit risk"}}
    data = logged(mlflow, stillfair.audit(rows, decision="current", policy=policy)).data
    name = "stillfair/policy_audit"
    verdicts = [data.tags[f"{name}/{of}verdict"] for of in ("", "tests/1/", "tests/2/")]
    assert verdicts == ["fail", "fail", "pass"]
    assert data.params[f"{name}/tests/2/group"] == '["purpose"]'
    assert data.params[f"{name}/about/owner"] == "Credit risk"


def test_any_name_of_a_group_gets_a_key_of_its_own(mlflow):
    names = ["<25", ">25", "..", "a/b", "a", "女性", "W" * 300, "W" * 301]
    rows = pd.DataFrame({"sex": names * 10, "current": [n // 8 <= n % 8 for n in range(80)]})
    metrics = logged(mlflow, stillfair.audit(rows, **PLAIN)).data.metrics
    rates = [rate for key, rate in metrics.items() if "/groups/" in key and "/estimate" in key]
    assert sorted(rates) == [n / 10 for n in range(1, 9)]


def test_a_small_groups_decisions_change_nothing_unless_min_cell_shows_them(mlflow, rows):
    def contents(decision, **options):
        two = pd.DataFrame({"sex": "X", "current": [decision] * 2})
        run = logged(mlflow, stillfair.audit(pd.concat([rows, two]), **PLAIN, **options))
        del run.data.tags["mlflow.runName"]
        return run.data.to_dictionary(), file_of(mlflow, run, "stillfair/audit/table.csv")

    assert contents(0) == contents(1)
    shown, _ = contents(1, min_cell=0)
    assert shown["metrics"]["stillfair/audit/selection_rate/groups/X/estimate"] == 1


def test_a_monitors_batches_are_steps(mlflow, rows):
    options = PLAIN | {"update": "tuned", "state": "s.json"}
    looks = [stillfair.monitor(batch, **options) for batch in (rows[:3000], rows[3000:])]
    run = logged(mlflow, *looks).info.run_id
    history = mlflow.MlflowClient().get_metric_history(run, "stillfair/monitor/change/high")
    assert [(m.step, m.value) for m in history] == [(k.batches, k.change.high) for k in looks]


def test_other_kinds_of_result_log_their_main_figure(mlflow, rows):
    two = rows.assign(sex=rows.sex.mask(rows.index < 2, "X"))
    updated = PLAIN | {"update": "with_region"}
    policy = {"decision": "current", "update": "tuned", "policy": {"test": [{"group": "sex"}] * 2}}
    model = lightgbm.LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1)
    model.fit(TRAIN[FEATURES], TRAIN.truth)
    results = {
        "audit/tables/sex by race/gap/high": stillfair.audit(
            rows, **PLAIN | {"group": ["sex", "race"]}, layout="ll144"
        ),
        "explain/segments/1/estimate": stillfair.explain(rows, **updated, features="age,income"),
        "check/updates/purpose/selection_rate/classes/car/after": stillfair.check(
            rows, group="sex", decision="purpose", update="purpose", classes="all"
        ),
        "prospect/ratio/estimate": stillfair.prospect(rows, **updated),
        "policy_check/tests/2/rows": stillfair.check(two, **policy),
        "policy_prospect/tests/2/ratio/estimate": stillfair.prospect(two, **policy),
        "policy_monitor/tests/2/alarm": stillfair.monitor(two, **policy, state="s.json"),
        "repair/check/rows": stillfair.repair(ROWS[:2000], update=model, **COLUMNS),
        "plan/rows": stillfair.plan(),
    }
    metrics = logged(mlflow, *results.values()).data.metrics
    assert {f"stillfair/{key}" for key in results} <= metrics.keys()


def test_a_second_result_needs_its_own_name(mlflow, rows):
    first, second = (stillfair.audit(part, **PLAIN) for part in (rows, rows[:500]))
    with mlflow.start_run() as run:
        first.log_to_mlflow()
        with pytest.raises(InputError, match="already has a result"):
            second.log_to_mlflow()
        with pytest.raises(InputError, match="name must be"):
            second.log_to_mlflow("a?")
        second.log_to_mlflow("few")
    metrics = mlflow.get_run(run.info.run_id).data.metrics
    assert (metrics["stillfair/audit/rows"], metrics["few/rows"]) == (6000, 500)


def test_it_needs_mlflow_and_an_active_run(mlflow, monkeypatch):
    with pytest.raises(InputError, match="start_run"):
        stillfair.plan().log_to_mlflow()
    assert not Path("store").exists()
    monkeypatch.setitem(sys.modules, "mlflow", None)
    with pytest.raises(InputError, match="pip install mlflow"):
        stillfair.plan().log_to_mlflow()
