"""Timing and data that the benchmarks share."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

SHARED = Path(os.environ.get("STILLFAIR_SHARED", Path(__file__).resolve().parents[2] / "shared"))
DATA = SHARED / "data"


def best_seconds(
    work: Callable[[], object], repeats: int = 5, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The fastest of several runs, since noise only ever adds time."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def print_ratio(work: str, ours: float, peer_name: str, peer: float, target: float | None) -> None:
    goal = "" if target is None else f" (target {target:g}x{', MISSED' * (peer / ours < target)})"
    print(
        f"{work}: {ours * 1e3:.4g} ms; {peer_name} {peer * 1e3:.4g} ms; {peer / ours:.3g}x{goal}",
        flush=True,
    )


def run_process(command: Sequence[str | Path]) -> tuple[float, float]:
    """Its seconds and peak megabytes. Call it from a small process: the peak starts from ours."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1, 3):
        raise RuntimeError(process.communicate()[1].decode())
    return seconds, usage.ru_maxrss / 1024
