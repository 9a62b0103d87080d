"""The input rules, and every kind of in-memory table."""

import decimal
import pickle

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import stillfair
from stillfair import InputError
from stillfair._api.demo import lending_data

GROUP = ["a", "a", "b", "b", "b"]
DECISION = [1, 0, 1, 1, 0]
EXPECTED = {"a": (1, 2), "b": (2, 3)}


def counts(data=None, **given):
    given = {"group": "g", "decision": "d"} | given
    groups = stillfair.audit(data, **given).metrics["selection_rate"].groups
    return {g.group[0]: (g.positives, g.rows) for g in groups}


FRAME = pd.DataFrame({"g": GROUP, "d": DECISION})
WITH_EMPTY_ROW = FRAME.reindex([0, 1, 9, 2, 3, 4]).reset_index(drop=True)
TABLES = {
    "dict": lambda: {"g": GROUP, "d": DECISION},
    "pandas": lambda: FRAME,
    "pandas objects": lambda: FRAME.astype(object),
    "pandas categories": lambda: FRAME.astype("category"),
    "pandas nullable": lambda: FRAME.astype({"g": "string", "d": "boolean"}),
    "pandas on arrow": lambda: FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "pandas sparse": lambda: FRAME.astype({"d": pd.SparseDtype(int, 0)}),
    "polars": lambda: pl.from_pandas(FRAME),
    "polars categories": lambda: pl.from_pandas(FRAME).cast({"g": pl.Categorical, "d": pl.Float32}),
    "polars lazy": lambda: pl.from_pandas(FRAME).lazy(),
    "arrow chunks": lambda: pa.concat_tables([pa.table(FRAME)[:3], pa.table(FRAME)[3:]]),
    "arrow slice": lambda: pa.table({"g": ["z", *GROUP], "d": [None, *map(bool, DECISION)]})[1:],
    "arrow stream": lambda: pa.table(FRAME).to_reader(2),
    "duckdb": lambda: duckdb.from_df(FRAME),
    "numpy records": lambda: FRAME.to_records(index=False),
    "decimals": lambda: {"g": GROUP, "d": [decimal.Decimal(f"{d}.0000000000") for d in DECISION]},
    "odd numpy": lambda: {"g": np.array(GROUP, "S"), "d": np.array(DECISION[::-1], ">f2")[::-1]},
    "other case": lambda: {" G ": GROUP, "D": [" Yes", "no", "TRUE", "1.0", "0"]},
    "an empty row": lambda: WITH_EMPTY_ROW,
    "an empty row in a query": lambda: pl.from_pandas(WITH_EMPTY_ROW).lazy(),
    "an empty row in a stream": lambda: pa.table(WITH_EMPTY_ROW).to_reader(2),
    "polars objects": lambda: pl.DataFrame(
        {"g": pl.Series(GROUP, dtype=pl.Object), "d": pl.Series(DECISION, dtype=pl.Int128)}
    ),
    "long doubles": lambda: {"g": GROUP, "d": np.array(DECISION, np.longdouble)},
}


@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_of_table_gives_the_same_counts(kind):
    assert counts(TABLES[kind]()) == EXPECTED


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pl.Series, pa.array, pd.Categorical])
def test_arrays_stand_in_for_columns(wrap):
    assert counts(group=wrap(GROUP), decision=wrap(DECISION)) == EXPECTED
    assert counts(FRAME, decision=wrap(DECISION)) == EXPECTED


@pytest.mark.parametrize("kind", ["U", "O", "T"])
def test_many_numpy_texts_are_read_rightly(kind):
    names = np.array(["Zoë", "a much longer name for a group", "", "zoë"], kind)
    rows = np.arange(200_000)
    found = counts(group=names[rows % 4], decision=rows % 4 == 0)
    assert found == {
        "a much longer name for a group": (0, 50_000),
        "Zoë": (50_000, 100_000),
        None: (0, 50_000),
    }


def test_updates_come_as_a_list_a_dict_a_frame_or_a_matrix():
    first, second = np.array(DECISION), np.zeros(5, bool)
    forms = [
        [first, second],
        {"x": first, "y": second},
        pd.DataFrame({"x": first, "y": second}),
        np.array([first, second]),
    ]
    for update in forms:
        result = stillfair.check(FRAME, group="g", decision="d", update=update)
        assert [u.disagreement for u in result.updates] == [0, 0.6]
    assert len(stillfair.check(FRAME, group="g", decision="d", update=DECISION).updates) == 1


def test_spellings_of_one_value_merge_under_the_most_common_and_are_reported():
    group = ["Émile", "E\u0301mile", " ÉMILE\xa0", 1, "1.0", 1.0, "01", "None", None, np.nan, " "]
    result = stillfair.audit(group=group, decision=[1] * len(group))
    found = {g.group[0]: g.rows for g in result.metrics["selection_rate"].groups}
    assert found == {"Émile": 3, "1": 3, "01": 1, "None": 1, None: 3}
    assert result.notes == ["In 'group', 'ÉMILE' counted as 'Émile'."]


def test_codes_that_are_one_number_are_reported_as_merged():
    result = stillfair.audit(group=["1.1", "1.10", "2"], decision=[1, 0, 1])
    assert result.notes == ["In 'group', '1.10' counted as '1.1'."]


def test_wide_letters_and_full_stops_merge():
    result = stillfair.audit(group=["M", "M", "\uff2d", "F", "F."], decision=[1] * 5)
    assert [g.rows for g in result.metrics["selection_rate"].groups] == [2, 3]
    assert "'F.' counted as 'F'" in result.notes[0]


def test_pandas_intervals_and_periods_keep_their_names():
    assert list(counts(group=pd.cut(pd.Series([30, 50]), [0, 40, 99]), decision=[0, 1])) == [
        "(0, 40]",
        "(40, 99]",
    ]
    months = pd.period_range("2020-01", periods=2, freq="M")
    assert list(counts(group=months, decision=[0, 1])) == ["2020-01", "2020-02"]


def test_an_empty_row_makes_no_group_when_others_are_dropped():
    frame = pd.concat([WITH_EMPTY_ROW, pd.DataFrame({"g": ["b"]})])
    assert counts(frame, drop_missing=True) == EXPECTED


def test_a_row_is_not_empty_if_an_array_has_a_value_for_it():
    with pytest.raises(InputError, match="no decision in 1 row"):
        counts({"x": [1, None, 3]}, group=np.array(list("aab")), decision=[1, None, 0])


def test_an_update_of_yes_and_no_stands_beside_audited_scores():
    given = {"group": GROUP, "decision": [0.9, 0.1, 0.8, 0.7, 0.2], "threshold": 0.5}
    result = stillfair.check(update=["yes", "No", "yes", "yes", "yes"], **given)
    assert [update.disagreement for update in result.updates] == [0.2]


def test_a_pandas_index_of_names_is_a_list_of_columns():
    result = stillfair.check(FRAME, group=FRAME.columns[:1], decision="d", update=FRAME.columns[1:])
    assert result.updates[0].name == "d"


def test_a_query_that_fails_as_it_is_read_is_bad_input():
    queries = [
        pl.from_pandas(FRAME).lazy().cast({"g": pl.Int8}),
        duckdb.from_df(FRAME).select("g::INT AS g, d"),
    ]
    for query in queries:
        with pytest.raises(InputError, match="query failed"):
            counts(query)


def test_large_whole_numbers_stay_distinct_groups():
    assert len(counts(group=[2**62, 2**62 + 1], decision=[0, 1])) == 2


@pytest.mark.parametrize("missing", [None, np.nan, "", " ", "NA", "n/a", "NULL", "#N/A", "?"])
def test_a_missing_decision_is_never_a_refusal_of_the_applicant(missing):
    table = {"g": [*GROUP, "a"], "d": ["ok", "no", "ok", "ok", "no", missing]}
    with pytest.raises(InputError, match=r"no decision in 1 row, first in row 6\..*--drop-missing"):
        counts(table, positive="ok")
    assert counts(table, positive="ok", drop_missing=True) == EXPECTED


def test_a_masked_value_is_missing():
    with pytest.raises(InputError, match="no decision in 1 row"):
        counts(FRAME, decision=np.ma.array(DECISION, mask=[0, 0, 1, 0, 0]))


def test_rows_with_no_truth_leave_only_the_metrics_that_need_it():
    result = stillfair.audit(FRAME, group="g", decision="d", truth=[1, None, 0, 1, np.nan])
    assert result.metrics["selection_rate"].overall.rows == 5
    assert result.metrics["error_rate"].overall.rows == 3
    assert result.coverage.rows_without_truth == 2


def test_a_stored_score_reaches_its_own_threshold():
    scores = np.array([0.7, 0.6, 0.7, 9, -1], np.float32)
    assert counts(FRAME, decision=scores, threshold=0.7) == EXPECTED
    assert counts(FRAME, decision=pd.Categorical(scores), threshold=0.7) == EXPECTED


def test_zero_can_be_the_positive_value():
    assert (
        counts(FRAME, positive=0) == counts(FRAME, positive="false") == {"a": (1, 2), "b": (1, 3)}
    )


LABELS = ["ok", "no", "ok", "ok", "no"]
REFUSED = {
    "raw scores": ({"decision": [0.9, 0.1, 0.8, 0.7, 0.2]}, r"'0\.9' in row 1.*--threshold"),
    "codes 1 and 2": ({"decision": [1, 2, 1, 1, 2]}, r"'2' in row 2.*--positive"),
    "unused positive": (
        {"decision": LABELS, "positive": "okay"},
        r"'okay' never occurs.*'no', 'ok'",
    ),
    "truth left unturned": ({"truth": "d", "positive": 0}, "--truth-positive"),
    "a stray full stop": (
        {"decision": ["ok", "no", "ok.", "ok", "no"], "positive": "ok"},
        "full stop",
    ),
    "text truth": ({"truth": LABELS}, "--truth-positive"),
    "text score": ({"decision": [1, 2, "high", 3, 4], "threshold": 2}, r"row 3 has 'high'"),
    "other labels": (
        {"decision": LABELS, "positive": "ok", "update": [["ok", "yes"] * 2 + ["ok"]]},
        "do not use",
    ),
    "threshold on 0/1": (
        {"decision": [7, 1, 8, 9, 2], "threshold": 5, "update": "d"},
        "--update-threshold 1",
    ),
    "missing weight": ({"weight": [1, 1, None, 1, 1]}, "no value in row 3"),
    "infinite weight": ({"weight": [1, np.inf, 1, 1, 1]}, "'inf' in row 2"),
    "zero weights": ({"weight": [0] * 5}, "Every weight is 0"),
    "fractional count": ({"count": [1, 1, 1, 1.5, 1]}, r"'1\.5' in row 4.*--weight"),
    "repeated id": ({"id": [7, 8, "7.0", 9, 10]}, "repeated in row 3"),
    "short array": ({"decision": [1, 0]}, "2 values, but there are 5 rows"),
    "probability pairs": ({"decision": np.ones((5, 2))}, r"shape \(5, 2\)"),
    "other index": ({"decision": FRAME.d[::-1]}, "indexes .* differ"),
    "no such column": ({"group": "gg"}, r"no column 'gg'.*Did you mean 'g'"),
    "no such reference": ({"reference": "c"}, r"not a group.*'a', 'b'"),
    "no group": ({"group": None}, "Give --group"),
    "all left out": ({"min_share": 0.5}, "two groups"),
    "falling edges": ({"bins": "d=2,1"}, "rising edges"),
    "percent delta": ({"delta": 5}, "write 5% as 0.05"),
    "nan threshold": ({"threshold": np.nan}, "--threshold is nan"),
    "unknown metric": ({"metric": "goodness"}, "selection_rate"),
    "unknown rule": ({"update": "d", "rule": "same"}, "same-gaps"),
    "negative threads": ({"threads": -1}, "--threads"),
    "nested values": ({"group": pa.array([[1]] * 5)}, "holds list"),
    "too many updates": ({"update": ["d"] * 100_001}, "limit of 100,000"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_input_is_refused_with_its_cause(case):
    given, message = REFUSED[case]
    command = stillfair.check if "update" in given else stillfair.audit
    with pytest.raises(InputError, match=message) as refusal:
        command(FRAME, **({"group": "g", "decision": "d"} | given))
    assert isinstance(pickle.loads(pickle.dumps(refusal.value)), ValueError)


@pytest.mark.parametrize("groups", [1001, 300_000])
def test_too_many_groups_are_refused(groups):
    with pytest.raises(InputError, match="limit of 1,000 groups"):
        counts(group=np.arange(groups), decision=np.ones(groups))


def test_strata_have_a_limit_each_and_one_together(tmp_path):
    def rows(strata, groups):
        at = np.arange(strata * groups)
        return {"job": at // groups, "g": at % groups, "d": at % 2}

    options = {"group": "g", "within": "job", "decision": "d"}
    record = tmp_path / "audit.json"
    result = stillfair.audit(rows(400, 3), save=record, **options)
    assert len(result.metrics["selection_rate"].groups) == 1200
    assert stillfair.verify(record, rows(400, 3)).verified
    with pytest.raises(InputError, match="1,000 groups in a stratum"):
        stillfair.audit(rows(2, 1001), **options)
    with pytest.raises(InputError, match="100,000 groups over all strata"):
        stillfair.audit(rows(9091, 11), **options)


def test_the_last_of_100_000_groups_keeps_its_own_rows():
    at = np.arange(100_000)
    rows = {"job": at // 2, "g": at % 2, "d": at >= 1 << 16, "person": at // 2}
    result = stillfair.audit(rows, group="g", within="job", decision="d", cluster="person")
    groups = result.to_dict()["metrics"]["selection_rate"]["groups"]
    assert [group["estimate"] for group in groups] == rows["d"].tolist()


def test_a_thousand_groups_are_allowed_however_they_are_spelled():
    names = [f"{spelling}{n}" for n in range(1000) for spelling in "gG"]
    assert len(counts(group=names, decision=np.ones(2000))) == 1000


def test_row_order_batch_size_and_thread_count_change_nothing(monkeypatch):
    frame = pd.concat([pd.DataFrame(lending_data(seed)) for seed in range(4)])
    frame.loc[frame.age % 5 == 0, "sex"] = "FEMALE"
    for extra in ({}, {"weight": "debt_ratio", "max_weight": 1, "count": "late_payments"}):
        given = {
            "group": ["sex", "purpose"],
            "decision": "current",
            "update": ["tuned", "retrained"],
        } | extra
        expected = stillfair.check(frame, threads=1, **given).to_dict()
        for seed, (rows, threads) in enumerate([(513, 2), (70_000, 7)]):
            with monkeypatch.context() as patch:
                patch.setattr("stillfair._tables.table.BATCH_ROWS", rows)
                shuffled = frame.sample(frac=1, random_state=seed)
                assert stillfair.check(shuffled, threads=threads, **given).to_dict() == expected


@pytest.mark.parametrize("option", ["rule", "bound", "missing_truth"])
def test_an_unknown_word_cannot_steer_a_terminal(option):
    with pytest.raises(stillfair.InputError, match=r"is 'a\\x01\\x1b'\. Use"):
        stillfair.check(group=[0, 1], decision=[0, 1], update=[0, 1], **{option: "a\x01\x1b"})
