import numpy as np
import pandas as pd
import polars as pl
import pytest

import stillfair
from stillfair import InputError

FEATURES = ["x", "y", "town"]


def people(rows=6000, seed=0):
    draw = np.random.default_rng(seed)
    data = pd.DataFrame({"x": draw.random(rows), "y": draw.random(rows)})
    data["town"] = draw.choice(["Ayr", "Bath", "Cork"], rows)
    data["sex"] = np.where(draw.random(rows) < 0.2 + 0.3 * data.x, "F", "M")
    data["repaid"] = draw.random(rows) < data.x
    return data


def lender(rows):
    x, y, town = (np.asarray(rows[name]) for name in FEATURES)
    return x + y / 2 + 0.2 * (town == "Ayr") > 0.8


def ask(data, **options):
    usual = {"group": "sex", "decision": lender, "features": FEATURES, "queries": 400}
    return stillfair.audit(data, **usual | options)


def test_a_callable_sees_only_its_features_and_each_row_at_most_once():
    seen = []
    result = ask(people(), decision=lambda rows: seen.append(rows) or lender(rows))
    rows = pd.concat(seen)
    assert list(rows.columns) == FEATURES
    assert rows.index.is_unique
    assert len(rows) == result.to_dict()["queries"] == 400
    assert "from 400 queries" in result.text()


def test_every_kind_of_table_and_a_column_give_one_result(tmp_path):
    data = people()
    data.to_csv(tmp_path / "pool.csv", index=False)
    expected = ask(data).metrics
    for table in (pl.from_pandas(data), data.to_dict("list"), tmp_path / "pool.csv"):
        assert ask(table, threads=1).metrics == expected
    assert ask(data.assign(made=lender(data)), decision="made").metrics == expected


def test_the_pool_intervals_hold_the_counted_rates_of_each_metric_and_stratum():
    data = people()
    data.loc[::7, "y"] = np.nan
    options = {
        "group": "sex",
        "truth": "repaid",
        "within": "town",
        "reference": "M",
        "delta": 0.001,
    }
    counted = stillfair.audit(data, decision=lender(data), **options).metrics
    asked = ask(data, queries=1200, scope="pool", **options).metrics
    assert set(counted) - set(asked) == {"precision"}
    for name, metric in asked.items():
        assert metric.gap.low <= counted[name].gap.estimate <= metric.gap.high
        for ours, true in zip(metric.groups, counted[name].groups, strict=True):
            assert ours.rows == true.rows
            assert ours.low <= true.estimate <= ours.high < ours.low + 0.35


def test_a_small_group_gets_its_share():
    data = people(20_000)
    data.loc[:299, "sex"] = "X"
    seen = []
    ask(data, queries=600, decision=lambda rows: seen.extend(rows.index) or lender(rows))
    assert (data.sex[seen] == "X").sum() >= 150


def test_the_population_interval_covers_a_black_box_that_answers_at_random():
    misses = 0
    for seed in range(60):
        draw = np.random.default_rng(seed + 1000)
        result = ask(
            people(600, seed), decision=lambda r, d=draw: d.random(len(r)) < 0.3, queries=500
        )
        group = result.metrics["selection_rate"].groups[0]
        misses += not group.low <= 0.3 <= group.high
    assert misses <= 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"save": "audit.json", "checks": 5}, "--checks does not go"),
        ({"weight": "x"}, "--weight does not go"),
        ({"queries": 1}, "at least 2"),
        ({"queries": 10**8}, "10,000,000"),
        ({"scope": "all"}, "population or pool"),
        ({"bound": "betting"}, "--scope pool"),
        ({"metric": "precision", "truth": "repaid"}, "precision"),
        ({"reference": "Q"}, "not a group"),
        ({"report": "no/such/folder.html"}, "folder"),
        ({"features": None}, "--features"),
        ({"timeout": 5}, "endpoint"),
        ({"queries": None, "scope": "pool"}, "needs --queries"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_query(options, message):
    with pytest.raises(InputError, match=message):
        ask(people(500), decision=lambda rows: pytest.fail("asked"), **options)


def test_a_callables_journal_survives_its_failure_and_a_wrong_label_stays_refused(tmp_path):
    data, asked = people(), []

    def flaky(rows):
        asked.extend(rows.index)
        if len(asked) > 60 and not (tmp_path / "mended").exists():
            del asked[-len(rows) :]
            raise KeyboardInterrupt
        return np.where(lender(rows), "approve", "deny")

    options = {"decision": flaky, "journal": tmp_path / "j"}
    with pytest.raises(KeyboardInterrupt):
        ask(data, positive="approve", **options)
    (tmp_path / "mended").touch()
    assert ask(data, positive="approve", **options).metrics == ask(data).metrics
    assert len(asked) == len(set(asked)) == 400
    for _ in range(2):
        with pytest.raises(InputError, match="never occurs"):
            ask(data, positive="aprove", **options)


def test_the_report_says_that_the_rates_are_from_queries(tmp_path):
    ask(people(), report=tmp_path / "page.html")
    assert "from 400 queries" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("rule", ["same-gaps", "same-value", "no-worse", "no-wider"])
@pytest.mark.parametrize("scope", ["pool", "population"])
def test_a_prospect_bounds_each_listed_models_counted_change(rule, scope):
    data = people(20_000)
    data["same"], data["kinder"] = lender(data), lender(data) | ((data.sex == "F") & (data.y > 0.4))
    options = {"group": "sex", "update": ["same", "kinder"], "rule": rule, "epsilon": 0.08}
    counted = stillfair.check(data, decision="same", **options).updates
    found = stillfair.prospect(
        data, decision=lender, features=FEATURES, queries=1000, scope=scope, **options
    )
    assert [model.verdict for model in found.models] == ["pass", "fail"]
    for model, true in zip(found.models, counted, strict=True):
        assert model.change.low <= true.change.estimate <= model.change.high
        assert model.disagreement == pytest.approx(true.disagreement, abs=0.02)


@pytest.mark.parametrize("truth", [None, "repaid"])
def test_a_prospect_of_a_family_stays_within_its_queries(truth, tmp_path):
    seen = []
    found = stillfair.prospect(
        people(),
        group="sex",
        decision=lambda rows: seen.extend(rows.index) or lender(rows),
        truth=truth,
        family="linear",
        features=FEATURES,
        models=10,
        queries=800,
        report=tmp_path / "page.html",
    )
    assert len(seen) == len(set(seen)) == found.to_dict()["queries"] == 800
    assert found.audited_accuracy is None
    assert "800 queries" in found.text()
    assert (np.mean([model.disagreement for model in found.models]) < 0.1) == (truth is None)


@pytest.mark.parametrize(
    ("kind", "sha256"),
    [
        ("frame", "07ef54a5e5e0394b86f4adf10bdd267825db261321c687d981ae736bdefab8ef"),
        ("csv", "25432296ab4cbc06936eae1c7326296932aac7c05690195b71550bd444917eff"),
        ("parquet", "25432296ab4cbc06936eae1c7326296932aac7c05690195b71550bd444917eff"),
        ("jsonl", "e432ac22ba0170939a9e2da47cfee191d04aadf34d14f2d266b07114b3cbadad"),
    ],
)
def test_a_journal_of_the_first_release_is_reused_whole(tmp_path, kind, sha256):
    data = pd.DataFrame({"sex": ["F", "M"] * 4, "x": [0.1, 0.9, 0.6, np.nan, 0.7, 0.2, 0.8, 0.3]})
    data["town"] = ["Ayr", "o'b", "\"'\\", "Zoë", "東京😀", " ", "ayr", "Ayr"]
    data["digits"] = ["1", "2", "30", "1"] * 2
    data.to_csv(tmp_path / "p.csv", index=False)
    data.to_parquet(tmp_path / "p.parquet")
    data.to_json(tmp_path / "p.jsonl", orient="records", lines=True)
    (tmp_path / "j").write_text(
        '{"format":1,"kind":"query_journal","created":"2027-01-02T12:06:29Z","model":"decision",'
        f'"sha256":"{sha256}"}}\n{{"rows":[0,1,2,3,4,5,6,7],'
        '"answers":[false,true,true,false,true,false,true,false],"crc32":3875405773}\n'
    )
    result = ask(
        data if kind == "frame" else tmp_path / f"p.{kind}",
        decision=lambda rows: pytest.fail("asked"),
        features="x,town,digits",
        journal=tmp_path / "j",
    )
    assert result.to_dict()["queries_reused"] == 8
    assert [group.positives for group in result.metrics["selection_rate"].groups] == [3, 1]


@pytest.mark.parametrize("output", [float("nan"), None, b"1", {"error": 500}, [0.3, 0.7]])
def test_an_output_that_is_no_answer_is_shown_as_it_was_given(output):
    with pytest.raises(InputError) as refusal:
        ask(people(500), decision=lambda rows: [output] * len(rows))
    assert f"answered {output!r} for row" in str(refusal.value)


def test_a_rehearsal_reads_a_polars_text_column_and_says_if_it_is_a_feature():
    data = people().assign(made=lambda rows: np.where(lender(rows), "yes", "no"))
    assert ask(pl.from_pandas(data), decision="made").metrics == ask(data).metrics
    assert "can copy" in ask(data, decision="made", features="x,made").notes[0]


def test_a_black_box_that_refuses_everyone_has_no_ratio():
    found = ask(people(), decision=lambda rows: [0] * len(rows)).metrics["selection_rate"]
    assert (found.gap.estimate, found.ratio.estimate) == (0, None)
    assert all(group.estimate == 0 < group.high for group in found.groups)


def test_the_pool_shows_which_of_many_categories_are_alike():
    """The model reads only the job, of which the answers meet under half."""
    draw = np.random.default_rng(0)
    standing, job = draw.normal(size=600), draw.integers(0, 600, 12_000)
    data = pd.DataFrame(
        {"job": [f"j{each}" for each in job], "sex": draw.choice(["F", "M"], len(job))}
    )
    data = data.assign(school=standing[job] + draw.normal(0, 1.5, len(job)), made=standing[job] > 0)
    gap = ask(data, decision="made", features="job,school", queries=800, scope="pool")
    counted = stillfair.audit(data[:800], group="sex", decision="made")
    ours, uniform = (each.metrics["selection_rate"].groups[0] for each in (gap, counted))
    assert ours.high - ours.low < 0.85 * (uniform.high - uniform.low)
