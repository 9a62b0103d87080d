"""Means and errors in plan, explain and monitor."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error

import stillfair
from priced_rows import PEERS, PRICES, prices
from stillfair import InputError


def test_a_planned_check_of_a_mean_passes_four_times_in_five():
    planned = stillfair.plan(metric="mean", range=(0, 50), epsilon=0.5, disagreement=4).rows
    random, passes = np.random.default_rng(0), 0
    for _ in range(60):
        old = random.uniform(20, 30, planned)
        rows = {
            "group": np.arange(planned) % 2,
            "old": old,
            "new": old + random.normal(0, 4, planned),
        }
        result = stillfair.check(rows, **PRICES, update="new", epsilon=0.5, range=(0, 50))
        passes += result.verdict == "pass"
    assert 44 <= passes < 60


def test_explain_finds_where_a_price_rose_and_the_feature_behind_it():
    rows = prices(rows=30_000)
    rows["zone"] = np.random.default_rng(5).integers(0, 10, len(rows))
    rows["postcode"] = 1.0 * ((rows.group == "b") & (rows.zone < 3))
    given = {"group": "group", "metric": "mean", "features": ["paid", "zone", "weight"]}
    rows["new"] += 3 * rows.postcode
    first = stillfair.explain(rows, **given, decision="old", update="new").segments[0]
    assert (first.confirmed, [each.feature for each in first.conditions]) == (True, ["zone"])
    assert first.low < 3 < first.high

    given["features"] = ["paid", "postcode"]
    models = {"decision": lambda r: r.paid, "update": lambda r: r.paid + 3 * r.postcode}
    driver = stillfair.explain(rows, **given, **models).drivers[0]
    assert (driver.feature, driver.effect) == ("postcode", pytest.approx(0.9, abs=0.15))


def test_explain_finds_where_a_regressor_errs():
    rows = prices(rows=8000)
    rows["old"] += 9 * (rows.site == "y")
    given = {"decision": "old", "truth": "paid", "features": ["site", "weight"]}
    result = stillfair.explain(rows, **given, metric="absolute_error")
    assert result.overall.estimate == pytest.approx(mean_absolute_error(rows.paid, rows.old))
    assert (result.segments[0].confirmed, result.segments[0].conditions[0].feature) == (
        True,
        "site",
    )
    assert "rate" not in result.text()


@pytest.mark.parametrize(
    "options", [{}, {"rule": "no-worse", "metric": "residual", "truth": "paid"}]
)
def test_the_monitor_of_a_mean_is_quiet_until_a_price_rises(options, tmp_path):
    given = PRICES | {"update": "new", "epsilon": 1, "state": tmp_path / "state.json"} | options
    with pytest.raises(InputError, match=r"Give .*range"):
        stillfair.monitor(prices(), **given)
    batches = [prices(seed, 6000) for seed in range(7)]
    for rows in batches[:4]:
        result = stillfair.monitor(rows, **given, range=(0, 300))
    assert not result.alarm
    assert result.change.low <= 0 < result.change.high < 1
    so_far = pd.concat(batches[:4]).query("group == 'a'")
    assert result.groups[0].after == pytest.approx(PEERS[given["metric"]](so_far.paid, so_far.new))
    assert not stillfair.monitor(batches[3], state=given["state"]).counted
    for rows in batches[4:]:
        rows["new"] += 3 * (rows.group == "c")
        result = stillfair.monitor(rows, state=given["state"])
    assert result.alarm
    assert "c" in map(str, result.between)
