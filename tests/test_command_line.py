"""The command line as a process: its streams, exit statuses and signals."""

import inspect
import os
import pty
import signal
import subprocess
import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import stillfair
from command_line import run
from stillfair._call import DECLARED
from stillfair._cli.commands import COMMANDS

PROGRAM = [sys.executable, "-m", "stillfair"]
PYTHON_ONLY = {"parameters", "plan_rows"}
GIVEN = ["--group", "sex", "--decision", "current"]
MINUTES_OF_WORK = ["--family", "mlp", "--features", "age,income", "--models", "100000"]


@pytest.fixture(scope="module")
def lending(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "lending.csv"
    stillfair.demo(write=path)
    return path


def test_the_demo_shows_an_audit_and_each_verdict_on_generated_data():
    done = run("demo")
    labels = [
        line.split()[0] for line in done.out.splitlines() if line[:4].isupper() and line[0] != "#"
    ]
    assert (done.status, labels) == (0, ["DEMO", "AUDIT", "PASS", "FAIL", "UNDECIDED"])
    assert "generated" in done.out.splitlines()[0]


def test_the_demo_overwrites_nothing(lending):
    assert run("demo", "--write", lending).status == 2


@pytest.mark.parametrize(
    ("update", "status"), [("retrained", 0), ("with_region", 1), ("tuned", 3), ("age", 2)]
)
def test_the_exit_status_is_the_verdict(lending, update, status):
    assert run("check", lending, *GIVEN, "--update", update).status == status


def test_json_equals_the_python_result(lending):
    given = {"group": "sex", "decision": "current"}
    assert (
        run("audit", lending, *GIVEN, "--json").json == stillfair.audit(lending, **given).to_dict()
    )
    done = run("check", lending, *GIVEN, "--update", "tuned", "--json")
    assert done.json == stillfair.check(lending, update="tuned", **given).to_dict()
    assert (
        run("plan", "--shares", "0.7,0.3", "--json").json
        == stillfair.plan(shares=[0.7, 0.3]).to_dict()
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_every_keyword_is_an_option_with_help(command):
    described = {name for name, field in DECLARED.items() if "flag" in field.metadata}
    assert set(inspect.signature(getattr(stillfair, command)).parameters) <= described | PYTHON_ONLY
    assert "--json" in run(command, "--help").out


@pytest.mark.parametrize("extra", [["--decision", "tuned"], ["--epsilo", "0.1"], ["--delta", "5%"]])
def test_a_doubtful_command_is_a_usage_error(lending, extra):
    assert run("check", lending, *GIVEN, "--update", "tuned", *extra).status == 2


def test_a_negative_threshold_is_a_value(lending):
    done = run("audit", lending, "--group", "sex", "--decision", "score", "--threshold", "-1e-3")
    assert (done.status, "decides every row alike" in done.err) == (0, True)


@pytest.mark.parametrize("crash", [lambda *_: 1 / 0, lambda *_: sys.exit(0)])
def test_a_crash_is_not_a_verdict(lending, monkeypatch, crash):
    monkeypatch.delenv("STILLFAIR_TRACEBACK", raising=False)
    monkeypatch.setattr("stillfair._core.check", crash)
    done = run("check", lending, *GIVEN, "--update", "retrained")
    assert (done.status, done.out) == (4, "")
    assert "internal error" in done.err
    assert "Traceback" not in done.err


def test_a_broken_installation_is_not_a_verdict(tmp_path):
    (tmp_path / "pyarrow.py").write_text("raise ImportError('broken')")
    program = os.path.join(os.path.dirname(sys.executable), "stillfair")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([program, "plan"], env=environment, capture_output=True, text=True)
    assert (done.returncode, "broken" in done.stderr) == (4, True)


def test_names_cannot_steer_the_terminal(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text('g,d\n"\x1b[2Jx\nPASS",1\n[bold]\u202e,0\n')
    for done in (run("audit", path, "--group", "g", "--decision", name) for name in "dg"):
        shown = done.out + done.err
        assert "[bold]\\u202e" in shown
        assert "\x1b" not in shown
        assert "\nPASS" not in shown


def test_standard_input_is_read_quietly_without_heavy_imports(lending):
    program = "import sys; from stillfair._cli.main import main; main(); print(*sys.modules)"
    command = [sys.executable, "-c", program, "check", "-", *GIVEN, "--update", "retrained"]
    done = subprocess.run(command, input=lending.read_text(), capture_output=True, text=True)
    assert (done.stdout[:4], done.stderr) == ("PASS", "")
    assert not {"pandas", "duckdb", "rich", "sklearn", "jinja2"} & set(done.stdout.split())


def test_long_work_shows_progress_on_a_terminal_and_stops_at_ctrl_c(lending):
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*PROGRAM, "prospect", lending, *GIVEN, *MINUTES_OF_WORK],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=environment,
    ) as process:
        os.close(terminal)
        shown = b""
        while b"0:00:0" not in shown:  # the bar's clock
            shown += os.read(screen, 1024)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stdout.read()) == (130, b"")
    os.close(screen)


def test_ctrl_c_ends_a_call_that_never_looks_for_it():
    program = (
        "import stillfair, _stillfair_command; from hashlib import pbkdf2_hmac\n"
        "stillfair.plan = lambda: print(flush=True) or pbkdf2_hmac('md5', b'', b'', 2**30)\n"
        "exit(_stillfair_command.main())"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program, "plan"], stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(60) == 130
        finally:
            process.kill()


def test_memory_does_not_grow_with_the_rows(tmp_path):
    rows = np.arange(1_000_000)
    block = pa.table({"sex": pa.array(["F", "M"]).take(rows % 2), "current": rows % 3 == 0})
    peaks = []
    for blocks in (6, 60):
        path = tmp_path / f"{blocks}.parquet"
        pyarrow.parquet.write_table(pa.concat_tables([block] * blocks), path)
        peaks.append(peak_megabytes("audit", path, *GIVEN))
    assert peaks[1] < peaks[0] + 40


def peak_megabytes(*arguments):
    # Through a small parent, since a child's peak starts from that of the process that forked it.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    output = subprocess.check_output([sys.executable, "-c", measure, *PROGRAM, *arguments])
    return int(output.split()[-1]) / (2**20 if sys.platform == "darwin" else 2**10)
