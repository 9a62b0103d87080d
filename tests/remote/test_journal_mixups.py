"""A journal's answers belong to one row of one model, and its address keeps its key."""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stillfair
from local_model_server import serving
from stillfair import InputError

COLUMNS = {"group": "sex", "decision": "old", "features": "x"}


@pytest.fixture(autouse=True)
def pool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STILLFAIR_TOKEN", raising=False)
    draw = np.random.default_rng(0)
    data = pd.DataFrame({"x": draw.random(1200), "sex": draw.choice(["F", "M"], 1200)})
    return data.assign(old=(data.x > 0.5) * 1)


def in_two_files(data, cut):
    Path("parts").mkdir()
    data[:cut].to_parquet("parts/a.parquet")
    data[cut:].to_parquet("parts/b.parquet")
    return "parts"


@pytest.mark.parametrize("cut", [300, 600])
def test_each_file_of_a_folder_gets_its_own_answers(pool, cut):
    folder = in_two_files(pool, cut)
    with serving() as server:
        assert np.array_equal(stillfair.decide(server.url, folder, features="x")[0], pool.old)
        assert len(server.answered) == 1200
        for queries in (None, 300):
            found = stillfair.check(folder, update=server.url, queries=queries, **COLUMNS)
            assert found.updates[0].disagreement == 0


def test_a_column_is_rehearsed_on_a_folder_as_on_one_table(pool):
    whole, parts = (
        stillfair.audit(data, queries=1200, **COLUMNS).to_dict()["metrics"]
        for data in (pool, in_two_files(pool, 900))
    )
    assert parts == whole


def test_a_function_does_not_inherit_the_answers_of_one_that_failed(pool):
    calls = []

    def failing(rows):
        calls.append(len(rows))
        return (rows.x > 0.5) * 1 if len(calls) < 4 else []

    options = COLUMNS | {"queries": 1000, "save": "c.json"}
    with pytest.raises(InputError, match="give that file as the journal"):
        stillfair.check(pool, update=failing, **options)
    [left] = Path().glob("*.journal")
    other = stillfair.check(pool, update=lambda rows: (rows.x > 0.9) * 1, **options)
    assert other.spent.reused == 0
    assert stillfair.verify("c.json", pool).verified
    mended = stillfair.check(
        pool, update=lambda rows: (rows.x > 0.5) * 1, journal=left, force=True, **options
    )
    assert mended.spent.reused == sum(calls[:3])


def test_the_answers_of_a_run_that_failed_long_ago_are_used_only_if_named(pool):
    with serving() as server:
        with pytest.raises(InputError, match="1,200 answers so far"):
            stillfair.check(pool, update=server.url, reference="nobody", **COLUMNS)
        [left] = Path().glob("*.journal")
        os.utime(left, (time.time() - 25 * 3600,) * 2)
        with pytest.raises(InputError, match="over a day ago"):
            stillfair.check(pool, update=server.url, **COLUMNS)
        assert stillfair.check(pool, update=server.url, journal=left, **COLUMNS).verdict == "pass"
        assert len(server.answered) == 1200


def test_each_endpoint_says_that_its_answers_are_old(pool):
    with serving() as first, serving() as second:
        options = COLUMNS | {"update": [first.url, second.url], "journal": ["a", "b"]}
        stillfair.check(pool, **options)
        notes = stillfair.check(pool, **options).notes
    assert sum("came from the journal" in note for note in notes) == 2


def test_decide_warns_of_old_answers(pool, caplog):
    for _ in range(2):
        assert not caplog.text
        stillfair.decide(lambda rows: rows.x > 0.5, pool, features="x", journal="j")
    assert "1,200 answers came from the journal" in caplog.text


def test_a_key_that_the_server_repeats_is_struck(pool):
    with serving(lambda *_: (400, {}, {"error": "no key hush/hush"})) as server:
        address = f"{server.url}?v=2&key=hush%2Fhush"
        with pytest.raises(InputError, match=r"400 .*no key \[query\]"):
            stillfair.check(pool, update=address, **COLUMNS)


def test_the_policy_of_a_record_of_queries_verifies_it(pool):
    policy = {"group": "sex", "queries": 1200}
    stillfair.audit(pool, decision="old", features="x", policy=policy, save="a.json")
    assert stillfair.verify("a.json", pool, policy=policy).verified


def test_a_refusal_names_the_option(pool):
    with pytest.raises(InputError, match="does not go with --queries"):
        stillfair.audit(pool, queries=100, cluster="x", **COLUMNS)


def test_a_function_of_a_matrix_takes_a_journal(pool):
    matrix, options = pool[["old", "x"]].to_numpy(), {"columns": "old,x", "features": "x"}
    found = stillfair.decide(lambda rows: rows[:, 0] > 0.5, matrix, journal="j", **options)
    assert np.array_equal(found[0], pool.old)
