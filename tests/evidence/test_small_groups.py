"""Pages to share tell nothing of a small group's decisions or outcomes."""

import csv
import io
import itertools
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stillfair
from stillfair._report.mlflow_run import entries_of

PLAIN = {"group": "sex", "decision": "old"}
# The audited decision, the update's and the outcome, for each of two people.
SECRETS = [[one, one] for one in itertools.product((0, 1), repeat=3)] + [[(1, 0, 1), (0, 1, 0)]]


def people(secret, group="X"):
    rng = np.random.default_rng(3)
    old, truth = rng.integers(0, 2, (2, 600))
    rows = pd.DataFrame({"old": old, "new": old ^ (rng.random(600) < 0.05), "truth": truth})
    rows = rows.assign(sex=["F", "M"] * 300, site=["a", "a", "b", "b"] * 150)
    small = pd.DataFrame(secret, columns=["old", "new", "truth"]).assign(sex=group, site="a")
    return pd.concat([rows, small], ignore_index=True)


def shared(result):
    formats = ["to_html", "_repr_html_", "to_markdown", "to_csv"]
    formats += ["to_junit"] * bool(getattr(result, "verdict", None))
    text = "\n".join(getattr(result, name)() for name in formats if hasattr(result, name))
    text += repr(entries_of(result._shared(), result._shared().summary()))
    assert not re.search(r"\bnan\b", text)
    return re.sub(r"\d{4}-\d\d-\d\d[T ][\d:]+", "", text)


def table(result):
    return list(csv.DictReader(io.StringIO(result.to_csv().lstrip("\ufeff"))))


def audit(rows, **options):
    return stillfair.audit(rows, **PLAIN | options)


def check(rows, **options):
    return stillfair.check(rows, **PLAIN | {"update": "new"} | options)


def pooled(rows, **options):
    others = pd.DataFrame({"old": [0, 1] * 5, "new": [0, 1] * 5}).assign(sex="Y", truth=1)
    return check(pd.concat([rows, others]), small_groups="margin", **options)


def against(rows, **options):
    Path("a.json").unlink(missing_ok=True)
    for ledger in Path().glob("a.*"):
        ledger.unlink()
    audit(rows, save="a.json")
    return stillfair.check(rows, against="a.json", update="new", **options)


def monitor(rows, **options):
    Path("state.json").unlink(missing_ok=True)
    return stillfair.monitor(rows, state="state.json", update="new", **PLAIN | options)


def prospect(rows, **options):
    return stillfair.prospect(rows, update=["new", "old"], **PLAIN | options)


def queries(rows, **options):
    box = {"decision": lambda asked: asked["old"], "features": "old", "queries": len(rows)}
    return audit(rows, **box | options)


ODDS = {"truth": "truth", "metric": "equalized_odds"}
CALLS = [
    (audit, {"report": "r.html"}),
    (audit, {"truth": "truth", "save": "a.json", "force": True}),
    (audit, {"truth": "truth", "reference": "X"}),
    (audit, {"within": "site", "reference": "F"}),
    (audit, {"min_share": 0.01, "reference": "X"}),
    (audit, {"truth": "truth", "metric": "risk"}),
    (audit, {"layout": "ll144", "group": ["sex", "site"], "min_cell": 5}),
    (queries, {}),
    (check, {"reference": "X"}),
    (check, {"update": ["new", "old"], "within": "site", **ODDS}),
    (check, {"truth": "truth", "metric": "precision"}),
    (check, {"min_share": 0.01, "epsilon": 0.2}),
    (audit, {"min_ratio": 0.8, "reference": "F"}),
    (audit, {"min_ratio": 0.8}),
    (check, {"min_ratio": 0.5, "scale": "ratio", "truth": "truth"}),
    (check, {"small_groups": "margin", "rule": "no-worse", "epsilon": 0.1, "min_ratio": 0.5}),
    (check, {"small_groups": "margin", "reference": "X"}),
    (pooled, {}),
    (against, {}),
    (monitor, {}),
    (monitor, {"min_share": 0.01, "truth": "truth", "metric": "true_positive_rate"}),
    (prospect, {"truth": "truth"}),
    (prospect, {"truth": "truth", "prefer": "accuracy", "min_share": 0.01, "epsilon": 0.5}),
]


@pytest.mark.parametrize(("call", "options"), CALLS)
def test_a_small_groups_rows_change_nothing_but_the_verdict(call, options):
    pages, whole = {}, set()
    for secret in SECRETS:
        result = call(people(secret), **options)
        # A prospect's verdict includes its share of the family.
        verdict = result.summary().headline if call is prospect else result.summary().label
        verdict += str([update.verdict for update in getattr(result, "updates", ())])
        pages.setdefault(verdict, set()).add(shared(result))
        whole.add(json.dumps(result.to_dict()))
        assert "hidden" not in repr(result)
    assert len(whole) > len(pages)
    assert [len(same) for same in pages.values()] == [1] * len(pages)
    assert "Hidden, so that no person" in result.to_markdown()
    assert "Hidden, so that no person" in result.to_html()


def test_large_groups_keep_their_figures_and_a_group_left_out_leaves_the_gap():
    rows = people(SECRETS[-1])
    rates = rows.groupby("sex").old.mean()
    f, m, x = table(audit(rows))
    assert [float(f["estimate"]), float(m["estimate"])] == pytest.approx(rates[:2].tolist())
    assert (x["rows"], x["positives"], f["impact_ratio_estimate"]) == ("2", "hidden", "hidden")
    assert f"is {abs(rates.F - rates.M):.3f} (" in audit(rows, min_share=0.01).to_markdown()


@pytest.mark.parametrize(
    ("size", "min_cell", "selected"),
    [(4, None, "hidden"), (5, None, "5"), (1, 0, "1"), (9, 10, "hidden"), (2, 2, "2")],
)
def test_the_limit_counts_people(size, min_cell, selected):
    rows = pd.DataFrame({"sex": list("FMX"), "old": [0, 1, 1], "n": [50, 50, size]})
    audit(rows, count="n", min_cell=min_cell, csv="t.csv")
    assert str(pd.read_csv("t.csv").positives[2]) == selected


def test_few_people_under_one_rate_hide_the_rates_that_would_give_it_away():
    result = audit(people([(1, 1, 1)] * 2 + [(1, 1, 0), (0, 0, 0)] * 20), truth="truth")
    rows = {row["metric"]: row["rows"] for row in table(result) if row["group"] == "X"}
    assert rows.pop("selection_rate") == "42"
    assert list(rows.values()) == ["hidden"] * 4


def test_a_rate_that_was_not_asked_for_cannot_be_found_by_subtraction():
    rows = people([(1, 1, 1)] * 2 + [(1, 1, 0), (0, 0, 0)] * 20)
    both = audit(rows, truth="truth", metric=["selection_rate", "false_positive_rate"])
    alone = audit(rows, truth="truth", metric="false_positive_rate")
    assert (table(both)[-1]["positives"], table(alone)[-1]["positives"]) == ("hidden", "20")


def test_local_law_144_lists_every_category_by_default():
    assert table(audit(people([(1, 1, 1)]), layout="ll144"))[-1]["positives"] == "1"


def test_a_monitor_hides_the_looks_at_which_a_group_was_still_small():
    monitor(people(SECRETS[0]))
    later = stillfair.monitor(people([(1, 1, 1)] * 30), state="state.json")
    first, second = (row["change_estimate"] for row in table(later))
    assert (first, float(second)) == ("hidden", later.change.estimate)


def test_the_record_is_the_same_whatever_is_hidden():
    for min_cell in (0, 50):
        audit(people(SECRETS[0]), min_cell=min_cell, save=f"{min_cell}.json")
    one, other = (json.loads(Path(f"{n}.json").read_text()) for n in (0, 50))
    assert {key for key in one if one[key] != other[key]} <= {"created", "sha256"}


@pytest.mark.parametrize("call", [audit, check, monitor, prospect, queries])
@pytest.mark.parametrize("min_cell", [-1, 2.5, True])
def test_a_bad_limit_is_refused_before_the_rows_are_read(call, min_cell):
    with pytest.raises(stillfair.InputError, match="--min-cell is"):
        call("absent.csv", min_cell=min_cell)


def test_the_share_that_top_selects_leaves_no_small_group_by_subtraction():
    rows = people(SECRETS[0]).assign(old=lambda t: np.random.default_rng(1).random(len(t)))
    rows.loc[:99, "sex"] = "Y"
    result = audit(rows, top=0.3)
    hidden = [row["group"] for row in table(result) if row["positives"] == "hidden"]
    assert hidden == ["X", "Y"]
    assert "the figures of Y, which a reader could take from a total" in result.to_markdown()


@pytest.mark.parametrize(("other", "covered"), [("site", ["X", "Y"]), (["sex", "site"], ["X"])])
def test_one_test_of_a_policy_gives_away_no_small_group_of_another(other, covered):
    rows = people(SECRETS[-1])
    rows.loc[:99, "sex"] = "Y"
    policy = {"test": [{"group": "sex"}, {"group": other}]}
    first = [
        r for r in table(stillfair.audit(rows, decision="old", policy=policy)) if r["test"] == "1"
    ]
    hidden = [row["group"] for row in first if row["positives"] == "hidden"]
    assert hidden == covered
