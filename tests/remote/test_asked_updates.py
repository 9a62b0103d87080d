"""Endpoints and costly functions as updates, about every row or a few, and their records."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest

import stillfair
from command_line import run
from local_model_server import serving
from stillfair import InputError

SCHEMAS = Path(__file__).parents[2] / "docs/schemas"
COLUMNS = {"group": "sex", "decision": "score", "threshold": 0.5}


def people(rows, seed=0):
    """The local server's model is the one with the scores `x`."""
    draw = np.random.default_rng(seed)
    data = pd.DataFrame({"score": draw.random(rows), "sex": draw.choice(["F", "M"], rows)})
    data["x"] = data.score + draw.normal(0, 0.03, rows)
    data["repaid"] = draw.random(rows) < data.score
    data["home"] = data.index // 3
    return data.assign(town=draw.choice(["Ayr", "Bath"], rows), size=draw.integers(1, 4, rows))


@pytest.fixture(autouse=True)
def pool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STILLFAIR_TOKEN", raising=False)
    (data := people(3000)).to_parquet("pool.parquet")
    return data


@pytest.fixture
def scorer():
    def scores(number, answers):
        return 200, {}, {"predictions": [row[0] for row in server.requests[-1]["data"]]}

    with serving(scores) as server:
        yield server


def rows_sent(server):
    return sum(len(request["data"]) for request in server.requests)


def judged(result):
    tests = result.to_dict().get("tests") or [result.to_dict()]
    return [{**test["updates"][0], "name": None} for test in tests]


def never(rows):
    pytest.fail("asked")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"threshold": None, "top": 0.3},
        {"threshold": None, "truth": "repaid", "metric": "auc"},
        {"threshold": None, "metric": "mean", "range": (0, 1), "epsilon": 0.02},
        {"threshold": None, "cutoffs": (0.4, 0.6)},
        {"cluster": "home", "max_cluster": 3},
        {"weight": "size", "max_weight": 3, "within": "town"},
        {"count": "size", "truth": "repaid", "metric": "equalized_odds", "update_threshold": 0.4},
        {"group": None, "policy": {"test": [{"group": "sex"}, {"group": "town"}]}},
    ],
)
def test_without_queries_an_endpoint_gives_the_result_of_its_column(scorer, options):
    options = COLUMNS | options
    served = stillfair.check("pool.parquet", update=scorer.url, features="x", **options)
    assert judged(served) == judged(stillfair.check("pool.parquet", update="x", **options))
    assert rows_sent(scorer) == 3000
    assert {tuple(request["columns"]) for request in scorer.requests} == {("x",)}


def test_a_check_that_broke_off_goes_on_and_shows_no_key():
    with serving(lambda number, _: (400, {}, {}) if number == 4 else None) as server:
        command = ["check", "pool.parquet", "--group", "sex", "--decision", "score"]
        command += ["--threshold", 0.5, "--update", f"{server.url}?key=hush", "--features", "x"]
        command += ["--epsilon", 0.05, "--save", "c.json", "--report", "page.html"]
        broken, done = run(*command), run(*command)
        assert (broken.status, done.status, len(server.answered)) == (2, 0, 3000)
        assert "750 answers so far" in broken.err
        [journal] = Path().glob("*.journal")
        written = [Path(name).read_text() for name in ("c.json", "page.html", journal)]
        assert "hush" not in "".join([done.out, done.err, *written])
        again = ["--update", f"{server.url}?key=hush", "--journal", journal]
        assert run("verify", "c.json", "pool.parquet", *again).status == 0
        assert len(server.answered) == 3000


def test_a_costly_function_is_asked_once_with_a_journal(pool):
    options = COLUMNS | {"features": "x", "journal": "j"}
    few = stillfair.check(pool, update=lambda rows: rows.x, queries=500, **options)
    asked = []
    every = stillfair.check(pool, update=lambda r: asked.extend(r.index) or r.x, **options)
    assert (few.queries, len(asked), len(set(asked))) == (500, 2500, 2500)
    assert judged(every) == judged(stillfair.check(pool, update=never, **options))
    assert judged(every) == judged(stillfair.check(pool, update="x", **COLUMNS))


def test_two_endpoints_are_compared_but_share_no_token(monkeypatch):
    options = {"group": "sex", "features": "x", "batch_size": 3000}
    with serving() as old, serving(lambda _, a: (200, {}, {"predictions": [0] * len(a)})) as new:
        stillfair.audit("pool.parquet", decision=old.url, save="a.json", **options)
        found = stillfair.check("pool.parquet", decision=old.url, update=new.url, **options)
        assert found.updates[0].disagreement == pytest.approx(0.5, abs=0.03)
        # Nothing but its decisions shows that an endpoint is still the audited model.
        with pytest.raises(InputError, match="decides them differently"):
            stillfair.check("pool.parquet", decision=new.url, update=old.url, against="a.json")
        with pytest.raises(InputError, match="twice"):
            stillfair.check("pool.parquet", decision=old.url, update=old.url, **options)
        monkeypatch.setenv("STILLFAIR_TOKEN", "token")
        with pytest.raises(InputError, match="2 servers"):
            stillfair.check("pool.parquet", decision=old.url, update=new.url, **options)


def test_decide_takes_an_endpoint(pool, scorer):
    found = stillfair.decide(
        [scorer.url, lambda rows: 1 - rows.x], pool, features="x", threshold=0.3
    )
    assert np.array_equal(found, [pool.x >= 0.3, 1 - pool.x >= 0.3])
    matrix = stillfair.decide(
        scorer.url, pool[["x"]].to_numpy(), columns="x", features="x", threshold=0.3
    )
    assert np.array_equal(matrix, found[:1])
    with pytest.raises(InputError, match="--features"):
        stillfair.decide(scorer.url, pool)


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "same-value"},
        {"rule": "no-worse", "scale": "ratio", "min_ratio": 0.8, "reference": "M"},
        {"truth": "repaid", "metric": "equal_opportunity", "within": "town", "rule": "no-wider"},
    ],
)
def test_queries_about_every_row_give_the_usual_check(pool, options):
    pool["repaid"] = pool.repaid.where(pool.index % 50 > 0)
    options = COLUMNS | options | {"update": "x"}
    usual = stillfair.check(pool, **options).updates[0]
    asked = stillfair.check(pool, features="x", queries=3000, **options).updates[0]
    assert (asked.verdict, asked.disagreement) == (usual.verdict, usual.disagreement)
    # Unknown truths are bounded in another way.
    near = 0.01 if "truth" in options else 1e-6
    assert asked.change.to_dict() == pytest.approx(usual.change.to_dict(), abs=near)


@pytest.mark.parametrize("has_scores", [True, False])
def test_the_audited_model_guides_the_queries_to_its_cut_off(has_scores):
    data, asked = people(30_000), []
    options = COLUMNS if has_scores else {"group": "sex", "decision": data.score >= 0.5}
    result = stillfair.check(
        data,
        update=lambda rows: asked.extend(rows.index) or (rows.x >= 0.5) * 1,
        features="x,score",
        queries=1500,
        report="page.html",
        **options,
    )
    uniform = stillfair.check(data[:1500], update="x", **COLUMNS).updates[0].change
    change = result.updates[0].change
    assert len(asked) == len(set(asked)) == 1500
    # A tenth of the rows are this near.
    assert np.mean(abs(data.score[asked] - 0.5) < 0.05) > 0.17
    assert change.high - change.estimate < 0.8 * (uniform.high - uniform.estimate)
    assert "1,500 of the 30,000 rows" in Path("page.html").read_text()


@pytest.mark.parametrize("options", [{}, {"scope": "pool"}, {"scope": "pool", "bound": "betting"}])
def test_harm_that_hides_far_from_the_cut_off_does_not_pass(options):
    """The update refuses the best-scored women, by just over the tolerance."""
    verdicts = []
    for seed in range(40):
        data = people(8000, seed)
        data["hidden"] = data.x.mask((data.sex == "F") & (data.score > 1 - 0.045), 0)
        change = stillfair.check(data, update="hidden", **COLUMNS).updates[0].change.estimate
        epsilon = 0.999 * (change if options else 0.045)
        asked = {"update": "hidden", "features": "x", "queries": 600, "seed": seed, "threads": 1}
        verdicts.append(
            stillfair.check(data, epsilon=epsilon, **COLUMNS, **asked, **options).verdict
        )
    assert verdicts.count("pass") <= 4
    assert verdicts.count("fail") <= 4
    asked["update"] = "x"
    assert stillfair.check(data, epsilon=0.1, **COLUMNS, **asked, **options).verdict == "pass"
    asked |= {"update": "hidden", "queries": 4000}
    assert stillfair.check(data, epsilon=0.01, **COLUMNS, **asked, **options).verdict == "fail"


def test_each_new_look_at_an_update_spends_a_check_and_none_is_paid_for_in_vain(scorer):
    stillfair.audit("pool.parquet", save="a.json", checks=2, **COLUMNS)

    def against(**options):
        return stillfair.check("pool.parquet", against="a.json", features="score", **options)

    # It flips no row, so only the rows asked about tell these looks apart.
    first = against(update=scorer.url, queries=100, journal="j", save="c.json")
    assert (first.verdict, first.policy.delta, first.against.spent) == ("undecided", 0.025, 1)
    assert "queries among" in first.text()
    assert (
        against(update=scorer.url, queries=100, journal="j").to_dict()["against"]["use"] == "repeat"
    )
    assert against(update=scorer.url, queries=120, journal="j").against.spent == 2
    sent = rows_sent(scorer)
    for options in ({"queries": 3000}, {}):
        with pytest.raises(InputError, match="none is left"):
            against(update=scorer.url, **options)
    assert stillfair.verify("c.json", "pool.parquet").verified
    assert rows_sent(scorer) == sent
    schema = json.loads((SCHEMAS / "ledger.schema.json").read_text())
    jsonschema.validate(json.loads(Path("a.ledger.json").read_text()), schema)


@pytest.mark.parametrize("command", ["audit", "check"])
def test_a_record_of_queries_is_verified_from_its_journal_alone(pool, command):
    with serving() as server:
        asked = {"decision": server.url} if command == "audit" else COLUMNS | {"update": server.url}
        asked |= {"group": "sex", "truth": "repaid", "features": "x,town", "queries": 400}
        getattr(stillfair, command)("pool.parquet", save="r.json", **asked)
    schema = json.loads((SCHEMAS / "record.schema.json").read_text())
    jsonschema.validate(json.loads(Path("r.json").read_text()), schema)
    assert run("verify", "r.json", "pool.parquet").status == 0
    [journal] = Path().glob("*.journal")
    lines = journal.rename("moved").read_text().splitlines(keepends=True)
    assert "--journal" in run("verify", "r.json", "pool.parquet").err
    assert stillfair.verify("r.json", pool, journal="moved").verified

    Path("short").write_text("".join(lines[:-1]))
    assert not stillfair.verify("r.json", pool, journal="short").verified
    assert Path("short").read_text() == "".join(lines[:-1])
    for changed in (pool.assign(x=pool.x.mask(pool.index == 7, 2)), pool.assign(sex=pool.town)):
        assert not stillfair.verify("r.json", changed, journal="moved").verified
    with pytest.raises(InputError, match=r"estimates|records a check"):
        stillfair.check(pool, decision="score", update="x", against="r.json")


def test_a_saved_audit_of_a_fitted_model_gets_a_journal_and_counts_only_its_answers(pool):
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression().fit(pool[["x"]], pool.repaid.map({True: "ok", False: "no"}))
    options = {"group": "sex", "positive": "ok", "threshold": 0.6, "queries": 200}
    stillfair.audit(pool, decision=model, save="a.json", **options)
    cells = [
        c for group in json.loads(Path("a.json").read_text())["groups"] for c in group["cells"]
    ]
    assert sum(cell["rows"] for cell in cells if cell["decision"] is not None) == 200
    assert stillfair.verify("a.json", pool).verified


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"update": [never, never]}, "one --update"),
        ({"small_groups": "margin"}, "--small-groups"),
        ({"top": 0.3, "threshold": None}, "--top"),
        ({"cluster": "home", "max_cluster": 3}, "--cluster"),
        ({"group": "nothing"}, "nothing"),
        ({"save": "pool.parquet"}, "replace"),
        ({"save": "j", "journal": "j"}, "replace"),
        ({"against": "a.json", "scope": "pool"}, "population"),
        ({"against": "a.json", "fresh": True}, "--fresh is refused"),
        ({"against": "a.json", "epsilon": 0.5}, "contradicts"),
        ({"against": "a.json", "decision": "x"}, "not the audited model"),
        ({"queries": None, "journal": "j", "update": "x"}, "needs --queries"),
        ({"queries": None, "timeout": 3}, "endpoint"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_query(options, message):
    stillfair.audit("pool.parquet", save="a.json", **COLUMNS)
    with pytest.raises(InputError, match=message):
        stillfair.check(
            "pool.parquet", **COLUMNS | {"update": never, "features": "x", "queries": 99} | options
        )
