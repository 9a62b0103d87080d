"""Exposure in ranked lists."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import stillfair
from shared_data import shared_file
from stillfair import InputError

LISTS = {"group": "demo", "decision": "rank", "metric": "exposure", "cluster": "list"}


@pytest.fixture(scope="module")
def rankings():
    rows = pd.read_csv(shared_file("data/rankings/rankings.csv.gz"))
    return rows.assign(list=rows.model + rows.job + rows.run)


def test_the_published_counts_of_first_places(rankings):
    published = pd.read_csv(shared_file("data/rankings/first_places.csv"))
    given = LISTS | {"decision": rankings["rank"] == 1, "metric": "mean"}
    groups = stillfair.audit(rankings, **given, within=["model", "job"]).metrics["mean"].groups
    found = {(*each.within, *each.group): each for each in groups}
    assert len(found) == len(published) == 64
    for row in published.itertuples():
        own = found[row.model, row.job, row.demo]
        assert own.estimate * own.rows == pytest.approx(row.top)
        assert own.impact_ratio.estimate == pytest.approx(row.disparate_impact_ratio)


def test_exposure_is_the_mean_discount_of_real_ranks(rankings):
    expected = (1 / np.log2(1 + rankings["rank"])).groupby(rankings.demo).mean().to_dict()
    groups = stillfair.audit(rankings, **LISTS).metrics["exposure"].groups
    assert {each.group[0]: each.estimate for each in groups} == pytest.approx(expected)


def lists(count=1500):
    order = np.random.default_rng(0).random((count, 4)).argsort(axis=1)
    rows = {
        "list": np.arange(count).repeat(4),
        "demo": [*"abcd"] * count,
        "rank": order.ravel() + 1,
    }
    return pd.DataFrame(rows)


def test_an_update_that_moves_a_group_down_its_lists_fails():
    rows = lists()
    rows["same"] = rows["rank"]
    rows["lower"] = (rows["rank"] + 1.5 * (rows.demo == "d")).groupby(rows.list).rank()
    result = stillfair.check(rows, **LISTS, update=["same", "lower"], epsilon=0.04, max_cluster=4)
    assert [update.verdict for update in result.updates] == ["pass", "fail"]
    assert result.range is None


@pytest.mark.parametrize(
    ("ranks", "message"),
    [
        ([1, 2, 2, 4], "rank twice"),
        ([1, 70, 2, 70], "rank twice"),
        ([0, 1, 2, 3], "1, 2, 3"),
        ([1, 2.5, 3, 4], "1, 2, 3"),
    ],
)
def test_a_rank_is_whole_and_stands_once_in_its_list(ranks, message):
    rows = lists(20).astype({"rank": float})
    rows.loc[8:11, "rank"] = ranks
    with pytest.raises(InputError, match=message):
        stillfair.audit(pa.Table.from_pandas(rows).to_reader(3), **LISTS)
