import os
import socket
import subprocess
import sys
import threading
import time
from email.utils import formatdate
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stillfair
from command_line import run
from local_model_server import serving
from stillfair import InputError
from stillfair._queries import endpoint

TOKEN = "s3cret/token-value"
OPTIONS = ["--group", "sex", "--features", "x,age,town", "--queries", "200", "--json"]


@pytest.fixture(autouse=True)
def pool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STILLFAIR_TOKEN", raising=False)
    monkeypatch.setattr(endpoint, "FIRST_WAIT_SECONDS", 0.01)
    draw = np.random.default_rng(0)
    rows = pd.DataFrame({"x": draw.random(2000), "age": draw.integers(18, 80, 2000)})
    rows["town"], rows["sex"] = draw.choice(["Ayr", "Bath"], 2000), draw.choice(["F", "M"], 2000)
    rows.to_csv("pool.csv", index=False)
    return rows


def ask(url, *more):
    return run("audit", "pool.csv", "--decision", url, *OPTIONS, *more)


def test_only_the_features_are_sent_in_batches_and_the_answer_is_the_callables(pool):
    with serving() as server:
        done = ask(server.url.removesuffix("/invocations"), "--batch-size", 30)
    assert {tuple(request["columns"]) for request in server.requests} == {("x", "age", "town")}
    assert max(len(request["data"]) for request in server.requests) == 30
    assert {tuple(map(type, row)) for row in server.answered} == {(float, int, str)}
    assert len({row[0] for row in server.answered}) == len(server.answered) == done.json["queries"]
    local = stillfair.audit(
        "pool.csv", group="sex", decision=lambda r: r.x > 0.5, features="x,age,town", queries=200
    )
    assert done.json["metrics"] == local.to_dict()["metrics"]


@pytest.mark.parametrize(
    "body",
    [
        lambda answers: {"predictions": answers[:-1]},
        lambda answers: {"predictions": [*answers, 1]},
        lambda answers: {"predictions": [None, *answers[1:]]},
        lambda answers: {"predictions": ["", *answers[1:]]},
        lambda answers: {"predictions": [{"a": 1, "b": 0} for _ in answers]},
        lambda answers: {"predictions": [[0.2, 0.8] for _ in answers]},
        lambda answers: {"predictions": ["error" for _ in answers]},
        lambda answers: {"predictions": [0.7 for _ in answers]},
        lambda answers: {"predictions": [float("nan") for _ in answers]},
        lambda answers: {"outputs": answers},
        lambda answers: b"<html>Sign in</html>",
        lambda answers: b"[" * 100_000,
        lambda answers: b" " * 3_000_000,
    ],
)
def test_a_short_or_malformed_reply_is_an_error_at_once(body):
    with serving(lambda number, answers: (200, {}, body(answers))) as server:
        done = ask(server.url)
    assert (done.status, done.out, len(server.requests)) == (2, "", 1)


@pytest.mark.parametrize(
    "entries",
    [
        lambda answers: [{"error": 500}, *answers[1:]],
        lambda answers: [{"error": 500} for _ in answers],
        lambda answers: [*({"score": answer} for answer in answers[1:]), {"status": 500}],
        lambda answers: [[0.3, 1] for _ in answers],
    ],
)
def test_a_rows_error_or_a_label_beside_a_score_is_no_score(entries):
    with serving(lambda number, answers: (200, {}, {"predictions": entries(answers)})) as server:
        done = ask(server.url, "--threshold", "0.5")
    assert (done.status, len(server.requests)) == (2, 1)


@pytest.mark.parametrize(
    ("name", "value"),
    [("p.parquet", "007"), ("p.csv", 2**60 + 1), ("p.csv", True), ("p.csv", 1e300**0.1)],
)
def test_a_files_values_reach_the_model_unchanged(pool, name, value):
    rows = pool.assign(v=value)
    (rows.to_csv if name.endswith("csv") else rows.to_parquet)(name, index=False)
    with serving() as server:
        stillfair.audit(name, group="sex", decision=server.url, features="x,v", queries=10)
    assert {repr(row[1]) for row in server.answered} == {repr(value)}


@pytest.mark.parametrize("failure", [InputError("No room."), KeyboardInterrupt()])
@pytest.mark.parametrize("command", ["audit", "prospect"])
def test_a_failure_after_the_last_query_costs_no_answer(monkeypatch, command, failure):
    def fail(*_):
        raise failure

    options = {"group": "sex", "features": "x,age", "queries": 100}
    options |= {"family": "linear", "models": 2} if command == "prospect" else {}
    writer = "audit.kept" if command == "audit" else "prospect.write_outputs"
    with serving() as server:
        with monkeypatch.context() as patch:
            patch.setattr(f"stillfair._queries.{writer}", fail)
            with pytest.raises(type(failure)):
                getattr(stillfair, command)("pool.csv", decision=server.url, **options)
        result = getattr(stillfair, command)("pool.csv", decision=server.url, **options)
    assert len(server.answered) == result.spent.reused == 100


def test_a_query_string_that_the_server_echoes_is_not_shown():
    with serving(lambda *_: (404, {}, b"Cannot POST /invocations?key=hush")) as server:
        done = ask(server.url + "?key=hush")
    assert (done.status, "hush" in done.err) == (2, False)


def test_certificates_that_cannot_be_read_are_bad_input(monkeypatch):
    monkeypatch.setattr(endpoint, "_is_loopback", lambda host: False)
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    with pytest.raises(InputError, match="SSL_CERT_FILE"):
        endpoint.Endpoint("https://127.0.0.1", endpoint.Pacing(60, 4, 0))


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        (lambda answer: {"0": answer}, []),
        (lambda answer: [bool(answer)], []),
        (lambda answer: ["deny", "approve"][answer], ["--positive", "approve"]),
        (lambda answer: [0.9 - 0.8 * answer, 0.1 + 0.8 * answer], ["--threshold", "0.5"]),
    ],
)
def test_records_labels_and_probabilities_give_the_same_audit(shape, options):
    with (
        serving() as plain,
        serving(lambda _, a: (200, {}, {"predictions": [*map(shape, a)]})) as other,
    ):
        assert ask(other.url, *options).json["metrics"] == ask(plain.url).json["metrics"]


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(as_date):
    def busy_once(number, answers):
        after = formatdate(time.time() + 2, usegmt=True) if as_date else 1
        return (429, {"Retry-After": after}, {}) if number == 1 else None

    with serving(busy_once) as server:
        assert ask(server.url).status == 0
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 0.95


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        ((503, {}, {}), 3),
        ((200, {"Content-Length": 999}, b'{"predictions": [1'), 3),
        ((400, {}, {}), 1),
        ((429, {"Retry-After": 86_400}, {}), 1),
    ],
)
def test_retries_are_bounded_and_only_for_passing_failures(reply, requests):
    with serving(lambda number, answers: reply) as server:
        assert ask(server.url, "--retries", 2).status == 2
    assert len(server.requests) == requests
    assert not list(Path().glob("*.journal"))


def test_an_unreadable_reply_is_asked_for_again_unless_a_threshold_makes_sense_of_it():
    def babble_once(number, answers):
        return (200, {}, {"predictions": ["busy"] * len(answers)}) if number == 3 else None

    with serving(babble_once) as server:
        assert [ask(server.url).status, ask(server.url).status] == [2, 0]
    assert len(server.answered) == 200
    with serving(lambda _, answers: (200, {}, {"predictions": [a / 2 for a in answers]})) as server:
        assert "--threshold" in ask(server.url).err
        assert ask(server.url, "--threshold", 0.3).json["queries_reused"] > 0


def test_a_slow_reply_times_out():
    with serving(lambda number, answers: time.sleep(1)) as server:
        done = ask(server.url, "--timeout", 0.05, "--retries", 0)
    assert done.status == 2
    assert "--timeout" in done.err


def test_the_rate_limit_spaces_requests():
    with serving() as server:
        assert ask(server.url, "--rate-limit", 20).status == 0
    times = [request["at"] for request in server.requests]
    assert sum(b - a for a, b in pairwise(times)) >= 0.05 * (len(times) - 2) > 0


def test_the_token_reaches_the_endpoint_and_nothing_else(monkeypatch):
    monkeypatch.setenv("STILLFAIR_TOKEN", TOKEN)
    with serving() as target:
        replies = [
            None,
            (307, {"Location": target.url}, {}),
            (400, {}, ("Bad header " + TOKEN.replace("/", "\\/")).encode()),
            (200, {}, TOKEN.encode()),
            (200, {}, {"predictions": [TOKEN] * 20}),
        ]
        for reply in replies:
            with serving(lambda number, answers, reply=reply: reply) as server:
                done = ask(server.url + "?key=s3cret", "--report", "page.html")
            assert done.status == (2 if reply else 0)
            assert server.requests[0]["headers"]["Authorization"] == f"Bearer {TOKEN}"
            written = [path.read_text() for path in Path().iterdir()]
            assert "s3cret" not in "".join([done.out, done.err, *written])
        refused = ask(target.url.replace("//", "//me:s3cret@"))
    assert (refused.status, target.requests) == (2, [])
    assert "s3cret" not in refused.err


def test_a_token_is_not_sent_in_the_clear_beyond_loopback(monkeypatch):
    monkeypatch.setenv("STILLFAIR_TOKEN", TOKEN)
    monkeypatch.setattr(endpoint, "_is_loopback", lambda host: False)
    with pytest.raises(InputError, match="in the clear"):
        endpoint.Endpoint("http://127.0.0.1/invocations", endpoint.Pacing(60, 4, 0))


def test_a_killed_audit_resumes_and_pays_for_no_answer_twice():
    reached, killed = threading.Event(), threading.Event()

    def stall_the_fifth(number, answers):
        if number == 5:
            reached.set()
            killed.wait(60)
            return 503, {}, {}
        return None

    with serving(stall_the_fifth) as server, serving() as undisturbed:
        command = ["audit", "pool.csv", "--decision", server.url, *OPTIONS]
        with subprocess.Popen([sys.executable, "-m", "stillfair", *command]) as process:
            assert reached.wait(60)
            process.kill()
        killed.set()
        [journal] = Path().glob("*.journal")
        journal.write_bytes(journal.read_bytes() + b'{"rows":[5,6],"answ')
        paid = len(server.answered)
        resumed = run(*command).json
        assert resumed["metrics"] == ask(undisturbed.url).json["metrics"]
        assert resumed["queries_reused"] == paid > 0
        assert len({row[0] for row in server.answered}) == len(server.answered) == 200
        # A finished audit's answers are not taken for those of a model deployed since.
        assert run(*command).json["queries_reused"] == 0


def test_a_journal_is_refused_for_other_rows_and_another_file_is_left_alone(pool):
    Path("notes.txt").write_text("mine")
    with serving() as server:
        assert ask(server.url, "--journal", "j").status == 0
        assert ask(server.url, "--journal", "j", "--delta", 0.01).json["queries_reused"] == 200
        for path in ("notes.txt", "pool.csv"):
            assert ask(server.url, "--journal", path).status == 2
        pool[::-1].to_csv("pool.csv", index=False)
        assert "other rows" in ask(server.url, "--journal", "j").err
    assert (len(server.answered), Path("notes.txt").read_text()) == (200, "mine")


@pytest.mark.filterwarnings("ignore:Hint. Inferred schema")
def test_a_real_mlflow_server_gives_the_models_own_results(pool, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("DO_NOT_TRACK", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", Path("runs").absolute().as_uri())
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    import httpx
    import mlflow.sklearn
    from sklearn.linear_model import LogisticRegression

    features = pool[["x", "age"]]
    model = LogisticRegression().fit(features, pool.x + pool.age / 100 > 1)
    signature = mlflow.models.infer_signature(features, model.predict(features))
    mlflow.sklearn.save_model(
        model, "model", signature=signature, pip_requirements=[], serialization_format="cloudpickle"
    )
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = f"mlflow models serve -m model --env-manager local --host 127.0.0.1 --port {port}"
    old = {"decision": "x", "threshold": 0.5}
    server = subprocess.Popen(command.split(), start_new_session=True)
    try:
        for _ in range(600):
            assert server.poll() is None
            try:
                httpx.get(f"{url}/ping", trust_env=False)
                break
            except httpx.TransportError:
                time.sleep(0.2)
        options = {"group": "sex", "queries": 300}
        served = stillfair.audit("pool.csv", decision=url, features="x,age", **options)
        checked = stillfair.check(pool, update={"new": url}, features="x,age", **old, **options)
        every_row = stillfair.check(pool, group="sex", update={"new": url}, features="x,age", **old)
        decided = stillfair.decide(url, pool, features="x,age", batch_size=2000)
        with pytest.raises(InputError, match=r"status 400.*age"):
            stillfair.audit("pool.csv", decision=url, features="x", **options)
    finally:
        os.killpg(server.pid, 9)
        server.wait()
    assert served.metrics == stillfair.audit("pool.csv", decision=model, **options).metrics
    made = {"new": model.predict(features) * 1.0}
    assert np.array_equal(decided[0], made["new"])
    assert every_row.updates == stillfair.check(pool, group="sex", update=made, **old).updates
    rehearsed = stillfair.check(pool, update=made, features="x,age", **old, **options)
    assert checked.updates == rehearsed.updates


@pytest.mark.parametrize(
    ("categorical", "sent"), [(None, {True, False}), ("flag", {"True", "False"})]
)
def test_true_and_false_are_sent_as_written_only_if_they_are_categories(
    tmp_path, categorical, sent
):
    (rows := tmp_path / "flags.csv").write_text("x,flag\n0.1,True\n0.9,False\n")
    options = {"features": "x,flag", "categorical": categorical, "journal": tmp_path / "j"}
    with serving() as server:
        stillfair.decide(server.url, rows, **options)
    assert {flag for _, flag in server.answered} == sent
