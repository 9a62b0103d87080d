"""Times audits of regressors and multiclass models beside their libraries and ONNX Runtime.

    python benchmarks/output_speed.py [ROWS [THREADS]]

Ours is the whole audit by sex, with intervals: a regressor's mean, or one class's selection rate.
A peer only predicts, on 100,000 of the rows, and its time is scaled up. Times are CPU seconds.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

ROWS, THREADS = (*map(int, sys.argv[1:]), *(5_000_000, 2)[len(sys.argv) - 1 :])
os.environ |= {"OMP_NUM_THREADS": str(THREADS), "OMP_WAIT_POLICY": "passive"}

import lightgbm  # noqa: E402
import numpy as np  # noqa: E402
import onnxmltools  # noqa: E402
import onnxruntime  # noqa: E402
import pandas as pd  # noqa: E402
import skl2onnx  # noqa: E402
import xgboost  # noqa: E402
from onnxmltools.convert.common.data_types import FloatTensorType  # noqa: E402
from sklearn import ensemble  # noqa: E402

import stillfair  # noqa: E402
from measure import DATA, print_ratio  # noqa: E402

PEER_ROWS = 100_000
FEATURES = ["AGEP", "COW", "SCHL", "MAR", "OCCP", "POBP", "RAC1P", "PINCP"]
JOBS = {"n_jobs": THREADS}


def cpu_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(2):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def session_of(model: Any, x: np.ndarray) -> onnxruntime.InferenceSession:
    inputs = [("x", FloatTensorType([None, x.shape[1]]))]
    library = type(model).__module__.partition(".")[0]
    if library == "xgboost":
        graph = onnxmltools.convert_xgboost(model, initial_types=inputs)
    elif library == "lightgbm":
        graph = onnxmltools.convert_lightgbm(model, initial_types=inputs, zipmap=False)
    else:
        graph = skl2onnx.to_onnx(
            model, x[:1], options={"zipmap": False} if hasattr(model, "classes_") else None
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = THREADS, 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph.SerializeToString(), options)


def compare(name: str, model: Any, table: pd.DataFrame, options: dict[str, Any]) -> None:
    x = np.ascontiguousarray(table[FEATURES][:PEER_ROWS])
    session = session_of(model, x)
    peers = {
        "its library": cpu_seconds(lambda: model.predict(x)),
        "ONNX Runtime": cpu_seconds(lambda: session.run(None, {session.get_inputs()[0].name: x})),
    }
    options = options | {"decision": model, "features": FEATURES, "threads": THREADS}
    ours = cpu_seconds(lambda: stillfair.audit(table, group="SEX", missing="none", **options))
    faster = min(peers, key=peers.__getitem__)
    print_ratio(name, ours, faster, peers[faster] * len(table) / len(x), 4)


def main() -> None:
    people = pd.read_parquet(DATA / "acs/ACSIncome.test.parquet")
    taught, rest = people[:20_000], people[20_000:].astype(dict.fromkeys(FEATURES, "float32"))
    x = taught[FEATURES].to_numpy("float32")
    table = rest.sample(ROWS, replace=True, random_state=0, ignore_index=True)
    hours, bands = taught["WKHP"], np.digitize(taught["WKHP"], [30, 40, 41])
    forest = {"n_estimators": 50, "random_state": 0, **JOBS}
    for name, model in {
        "XGBoost": xgboost.XGBRegressor(**JOBS),
        "LightGBM": lightgbm.LGBMRegressor(verbose=-1, **JOBS),
        "Forest of depth 8": ensemble.RandomForestRegressor(max_depth=8, **forest),
        "Full-grown forest": ensemble.RandomForestRegressor(**forest),
    }.items():
        compare(f"{name}, regressor", model.fit(x, hours), table, {"metric": "mean"})
    for name, model in {
        "XGBoost": xgboost.XGBClassifier(n_estimators=50, **JOBS),
        "LightGBM": lightgbm.LGBMClassifier(n_estimators=50, verbose=-1, **JOBS),
        "Forest of depth 8": ensemble.RandomForestClassifier(max_depth=8, **forest),
        "Full-grown forest": ensemble.RandomForestClassifier(**forest),
    }.items():
        compare(f"{name}, four classes", model.fit(x, bands), table, {"positive": 3})


if __name__ == "__main__":
    main()
