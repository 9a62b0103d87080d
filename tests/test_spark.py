"""Real Spark, with two executor processes on loopback, against the single-machine result."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import stillfair
from stillfair._api.demo import lending_data

pyspark = pytest.importorskip("pyspark")
pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")

LOOPBACK = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
    "SPARK_HOME": pyspark.__path__[0],
    "SPARK_SCALA_VERSION": "2.13",
    "PYSPARK_PYTHON": sys.executable,
}
CHECK = {
    "group": "sex",
    "within": "purpose",
    "decision": "score",
    "threshold": 0.5,
    "update": ["retrained", "with_region"],
    "truth": "repaid",
    "metric": ["selection_rate", "equalized_odds"],
    "drop_missing": True,
}


@pytest.fixture(scope="module")
def rows():
    frame = pd.DataFrame(lending_data())
    frame.loc[::7, "sex"] = frame.sex[::7].str.upper()
    frame.loc[::101, "sex"] = None
    frame.loc[::503, "score"] = None
    frame["weight.kg"] = frame.debt_ratio + 0.1
    return frame


@pytest.fixture(scope="module")
def table(rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    rows.to_parquet(folder / "rows.parquet")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in LOOPBACK.items():
            patch.setenv(name, value)
        patch.chdir(folder)
        session = (
            pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.shuffle.partitions", "3")
            .config("spark.sql.adaptive.enabled", "false")
            .config("spark.sql.execution.arrow.maxRecordsPerBatch", "700")
            .getOrCreate()
        )
        yield session.read.parquet(str(folder / "rows.parquet"))
        session.stop()


def test_any_partitioning_gives_exactly_the_single_machine_result(table, rows):
    weighted = CHECK | {"weight": "weight.kg", "max_weight": 2}
    mostly_empty = table.repartition(12, "purpose")
    for frame, given in ((table, CHECK), (table.repartition(5), weighted), (mostly_empty, CHECK)):
        assert stillfair.check(frame, **given).to_dict() == stillfair.check(rows, **given).to_dict()


def test_group_probabilities_add_up_across_partitions(table, rows, tmp_path):
    more = {
        "known": "case when applicant % 5 = 0 then sex end",
        "p": "age / 128",
        "q": "1 - age / 128",
    }
    frame = table.selectExpr("*", *(f"{sql} as {name}" for name, sql in more.items()))
    local = rows.assign(known=rows.sex.where(rows.applicant % 5 == 0), p=rows.age / 128)
    local["q"] = 1 - local.p
    given = CHECK | {"group": "known", "missing_group": "random", "decision": "current"}
    given |= {"group_probability": {"Female": "p", "Male": "q"}, "threshold": None}
    found = stillfair.check(frame.repartition(3), **given, save=tmp_path / "a.json")
    assert found.to_dict()["updates"] == stillfair.check(local, **given).to_dict()["updates"]
    assert stillfair.verify(tmp_path / "a.json", local).verified


def test_classes_and_cutoffs_add_up_across_partitions(table, rows):
    by_class = {"decision": "purpose", "update": "purpose", "classes": "all"}
    by_cutoff = {"decision": "income", "update": "age", "cutoffs": (30, 60_000)}
    frame = table.repartition(4, "purpose")
    for given in (by_class, by_cutoff):
        expected = stillfair.check(rows, group="sex", **given).to_dict()
        assert stillfair.check(frame, group="sex", **given).to_dict() == expected


def test_models_are_scored_on_the_executors(table, rows, monkeypatch):
    features = ["income", "debt_ratio", "late_payments"]
    earlier = pd.DataFrame(lending_data(seed=1))
    forest = RandomForestClassifier(10, max_depth=5, random_state=0)
    forest.fit(earlier[features], earlier.current)
    given = {"group": "sex", "decision": "current", "features": features}
    given["update"] = {"forest": forest, "rule": lambda batch: batch["income"] > 50_000}
    expected = stillfair.check(rows, **given).to_dict()
    assert (stillfair.decide([forest], table)[0] == forest.predict(rows[features])).all()
    monkeypatch.setattr(type(table), "toArrow", lambda _: pytest.fail("rows reached the driver"))
    assert stillfair.check(table.repartition(3), **given).to_dict() == expected
    forest.set_params(bootstrap=False).fit(rows[features], rows.current)
    with pytest.raises(stillfair.InputError, match="held out"):
        stillfair.check(table.repartition(3), **given)


def test_an_empty_row_is_not_scored_and_a_line_of_totals_is_refused(table):
    people = [("x", "F", 2.0, [1]), ("y", "M", 0.5, [2])] * 10 + [("z", None, None, None)]
    schema = "name string, sex string, income double, visits array<int>"
    given = {"group": "sex", "decision": lambda r: ~(r.income < 1), "features": ["income"]}
    frame = table.sparkSession.createDataFrame([*people, (None, " ", None, None)], schema)
    found = stillfair.audit(frame, **given).to_dict()["metrics"]["selection_rate"]["groups"]
    assert [(g["positives"], g["rows"]) for g in found] == [(10, 10), (0, 10), (1, 1)]
    frame = table.sparkSession.createDataFrame([*people[:20], ("Total", None, 25.0, None)], schema)
    with pytest.raises(stillfair.InputError, match="looks like a total"):
        stillfair.audit(frame, **given)


def test_ids_meet_across_partitions(table, rows):
    given = {"decision": "current", "truth": "repaid", "metric": "robust_risk", "id": "person"}
    people = table.withColumn("person", table.age * 2 + table.repaid).repartition(4)
    local = rows.assign(person=rows.age * 2 + rows.repaid)
    assert stillfair.audit(people, **given).to_dict() == stillfair.audit(local, **given).to_dict()
    repeated = table.union(table.limit(1)).repartition(4)
    with pytest.raises(stillfair.InputError, match="is repeated"):
        stillfair.audit(repeated, group="sex", decision="current", id="applicant")


def test_bad_input_on_an_executor_is_an_input_error(table):
    with pytest.raises(stillfair.InputError, match=r"'purpose' has .* of partition 0.*--positive"):
        stillfair.audit(table, group="sex", decision="purpose")
    with pytest.raises(stillfair.InputError, match="no rows"):
        stillfair.audit(table.where("age < 0"), group="sex", decision="current")


def test_a_record_saved_from_spark_verifies_on_one_machine(table, rows, tmp_path):
    given = {"decision": "current", "truth": "repaid", "metric": "stability"}
    old, young = "age >= 40", "age < 40"
    record = tmp_path / "audit.json"
    stillfair.audit(
        table.where(old).repartition(3), shifted=table.where(young), save=record, **given
    )
    assert stillfair.verify(record, rows.query(old), shifted=rows.query(young)).exit_status == 0


def test_a_policy_counts_every_test_on_the_executors(table, rows, tmp_path):
    tests = [{"group": "purpose"}, {"group": "sex"}, {"bins": {"age": [30, 50]}}]
    call = {"decision": "score", "top": 0.3, "drop_missing": True, "policy": {"test": tests}}
    result = stillfair.audit(table, save=tmp_path / "audit.json", **call)
    assert [test.metrics for test in result.tests] == [
        test.metrics for test in stillfair.audit(rows, **call).tests
    ]
    assert stillfair.verify(tmp_path / "audit.json", rows)


def test_a_monitor_counts_a_batch_as_one_machine_does(table, rows, tmp_path):
    given = {"group": "sex", "decision": "current", "update": "with_region", "batch_id": "week 1"}
    spread = stillfair.monitor(table.repartition(3), state=tmp_path / "spark.json", **given)
    local = stillfair.monitor(rows, state=tmp_path / "local.json", **given)
    assert (spread.alarm, spread.change) == (True, local.change)


@pytest.mark.skipif(sys.platform != "linux", reason="finds the executor's process through /proc")
def test_an_executor_killed_midway_changes_no_count(table, rows, tmp_path):
    marker = tmp_path / "killed"

    def kill_own_executor_once(batches):
        for number, batch in enumerate(batches):
            if number == 3 and pyspark.TaskContext.get().partitionId() == 2 and not marker.exists():
                daemon = Path(f"/proc/{os.getppid()}/stat").read_text()
                executor = int(daemon.rpartition(")")[2].split()[1])
                assert (
                    "CoarseGrainedExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_text()
                )
                marker.write_text(str(executor))
                os.kill(executor, signal.SIGKILL)
            yield batch

    frame = table.drop("weight.kg").repartition(4)
    frame = frame.mapInArrow(kill_own_executor_once, frame.schema)
    assert stillfair.check(frame, **CHECK).to_dict() == stillfair.check(rows, **CHECK).to_dict()
    assert marker.exists()


def test_spark_connect_gives_the_same_result(rows, tmp_path):
    rows.to_parquet(tmp_path / "rows.parquet")
    program = f"""
import json, stillfair
from pyspark.sql import SparkSession
builder = SparkSession.builder.remote("local[2]").config("spark.ui.enabled", "false")
session = builder.config("spark.connect.grpc.binding.address", "127.0.0.1").getOrCreate()
frame = session.read.parquet("rows.parquet").repartition(3)
assert "connect" in type(frame).__module__
json.dump(stillfair.check(frame, id="applicant", **{CHECK!r}).to_dict(), open("result.json", "w"))
session.stop()
"""
    own_server = {
        name: value for name, value in os.environ.items() if not name.startswith("PYSPARK")
    }
    subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=own_server | LOOPBACK,
        check=True,
        timeout=300,
    )
    found = json.loads((tmp_path / "result.json").read_text())
    assert found == stillfair.check(rows, **CHECK).to_dict()


def test_the_top_share_is_of_all_partitions(table, rows):
    given = CHECK | {"threshold": None, "top": 0.3, "update": "debt_ratio"}
    found = stillfair.check(table.repartition(5), **given).to_dict()
    assert found == stillfair.check(rows, **given).to_dict()


def test_clusters_meet_across_partitions(table, rows, tmp_path):
    given = CHECK | {"cluster": "household", "max_cluster": 5000}
    homes = table.withColumn("household", (table.debt_ratio * 500).cast("int")).repartition(5)
    local = rows.assign(household=(rows.debt_ratio * 500).astype(int))
    found = stillfair.check(homes, save=tmp_path / "check.json", **given)
    assert found.to_dict()["updates"] == stillfair.check(local, **given).to_dict()["updates"]
    assert found.clusters == local.household[local.retrained.notna()].nunique()
    assert stillfair.verify(tmp_path / "check.json", data=local).verified


def test_means_are_the_same_on_any_partitions(table, rows):
    given = {"decision": "score", "update": "debt_ratio", "truth": "repaid", "drop_missing": True}
    tests = [
        {"group": "sex", "metric": "squared_error", "epsilon": 0.05},
        {"group": "purpose", "metric": ["mean", "residual"], "scale": "sd"},
    ]
    found = stillfair.check(table.repartition(12, "purpose"), **given, policy={"test": tests})
    assert found.to_dict() == stillfair.check(rows, **given, policy={"test": tests}).to_dict()


def test_auc_is_the_same_over_any_partitions(table, rows):
    given = CHECK | {"metric": "auc", "threshold": None, "within": None, "update": "debt_ratio"}
    homes = table.withColumn("household", (table.debt_ratio * 500).cast("int")).repartition(3)
    local = rows.assign(household=(rows.debt_ratio * 500).astype(int))
    for more in ({}, {"cluster": "household", "max_cluster": 5000}):
        found, expected = (stillfair.check(data, **given, **more) for data in (homes, local))
        assert found.to_dict()["updates"] == expected.to_dict()["updates"]
