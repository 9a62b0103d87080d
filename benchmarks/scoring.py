"""Times stillfair.decide, import included, beside each model's own predict and ONNX Runtime.

    python benchmarks/scoring.py [--isa avx512 avx2] [--keep FOLDER] [CASE ...]

Everything uses all cores. ONNX Runtime is timed on a case's first model, whole and in blocks, and
the faster time is multiplied by the number of models; converting is not timed. Each run also
checks that no decision differs from the library's.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxmltools
import onnxruntime
import skl2onnx
from onnxmltools.convert.common.data_types import FloatTensorType

import stillfair
from measure import best_seconds, print_ratio
from scoring_cases import CASES, Case
from stillfair import _core

# A library's threads spin after its last call, and would slow whatever is timed next.
REST_SECONDS = 0.5


def as_onnx(model: Any, rows: np.ndarray) -> Any:
    types = [("X", FloatTensorType([None, rows.shape[1]]))]
    if type(model).__name__ == "XGBClassifier":
        converted = onnxmltools.convert_xgboost(model, initial_types=types)
    elif type(model).__name__ == "LGBMClassifier":
        converted = onnxmltools.convert_lightgbm(model, initial_types=types, zipmap=False)
    else:
        converted = skl2onnx.to_onnx(model, rows[:1], options={"zipmap": False})
    return converted.SerializeToString()


def onnx_seconds(models: list[Any], rows: np.ndarray, kept: Path, repeats: int) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(kept.read_bytes(), options)
    label = [session.get_outputs()[0].name]
    blocks = [{"X": rows[first : first + 16_384]} for first in range(0, len(rows), 16_384)]
    time.sleep(REST_SECONDS)
    whole = best_seconds(lambda: session.run(label, {"X": rows}), repeats)
    blocked = best_seconds(lambda: [session.run(label, block) for block in blocks], repeats)
    return min(whole, blocked) * len(models)


def numpy_product(models: list[Any], rows: np.ndarray, block: int) -> Callable[[], np.ndarray]:
    weights = np.concatenate([model.coef_ for model in models])
    cuts = -np.array([model.intercept_ for model in models])

    def run() -> np.ndarray:
        decisions = np.empty((len(models), len(rows)), bool)
        for first in range(0, len(rows), block):
            span = slice(first, first + block)
            np.greater(weights @ rows[span].T, cuts, out=decisions[:, span])
        return decisions

    return run


def compare(name: str, case: Case, folder: Path, isas: list[str], prepare: bool) -> None:
    models, rows = case.fitted(folder), case.data()
    kept = folder / f"{name}.onnx"
    if "linear" not in name and not kept.exists():
        kept.write_bytes(as_onnx(models[0], rows))
    if prepare:
        return
    repeats = 3 if len(models) == 1 else 1
    own: list[Any] = [None]
    if "linear" in name:
        products = [numpy_product(models, rows, block) for block in (128, 512, 2048, 8192)]
        peers = {"NumPy": min(best_seconds(product, 3) for product in products)}
        own[0] = [model.predict(rows) for model in models]
    else:

        def predict() -> None:
            own[0] = [model.predict(rows) for model in models]

        peers = {"predict": best_seconds(predict, repeats)}
        if case.rows > 1000:
            peers["ONNX Runtime"] = onnx_seconds(models, rows, kept, 3)
    print(f"  {name}:", ", ".join(f"{peer} {1e3 * s:.4g} ms" for peer, s in peers.items()))
    fastest = min(peers, key=peers.__getitem__)
    for isa in isas:
        _core.use_isa(isa)
        time.sleep(REST_SECONDS)
        ours = best_seconds(lambda: stillfair.decide(models, rows), 3)
        for decided, expected in zip(stillfair.decide(models, rows), own[0], strict=True):
            assert np.array_equal(decided, expected), f"{name} differs from its library"
        print_ratio(f"{name} ({isa})", ours, fastest, peers[fastest], case.target)
        if "network" in name:
            products = len(rows) * sum(layer.size for each in models for layer in each.coefs_)
            print(f"  {products / ours / 1e9:.0f} billion multiply-adds a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--isa", nargs="+", default=[_core.active_isa()])
    parser.add_argument("--keep", type=Path, help="a folder for the fitted models")
    parser.add_argument("--prepare", action="store_true", help="only fit and convert the models")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.cases:
            compare(name, CASES[name], options.keep or Path(scratch), options.isa, options.prepare)


if __name__ == "__main__":
    main()
