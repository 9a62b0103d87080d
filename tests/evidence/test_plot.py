"""A result's Matplotlib figure shows what its report does."""

import io
import sys

import matplotlib
import pandas as pd
import pytest
from matplotlib import pyplot

import stillfair
from proxied import COLUMNS, FEATURES, ROWS, TRAIN
from stillfair import InputError

matplotlib.use("agg")

PLAIN = {"group": "sex", "decision": "current"}
UPDATED = PLAIN | {"update": "with_region"}
POLICY = {"decision": "current", "policy": {"test": [{"group": "sex"}, {"group": "purpose"}]}}
FAMILY = {"family": "linear", "features": "income,debt_ratio", "models": 3}


@pytest.fixture(autouse=True)
def closing_figures():
    yield
    pyplot.close("all")


def drawn(figure):
    """As SVG, in which each text stays one string."""
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "same"}):
        figure.savefig(svg := io.StringIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()


def repaired(_):
    import lightgbm

    model = lightgbm.LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1)
    return stillfair.repair(ROWS[:2000], update=model.fit(TRAIN[FEATURES], TRAIN.truth), **COLUMNS)


@pytest.mark.parametrize(
    "call",
    [
        lambda rows: stillfair.audit(rows, **PLAIN | {"group": ["sex", "race"]}, layout="ll144"),
        lambda rows: stillfair.audit(rows, **PLAIN | {"decision": "score"}, cutoffs=(0.4, 0.6)),
        lambda rows: stillfair.check(rows, **UPDATED),
        lambda rows: stillfair.explain(rows, **UPDATED, features="age,income,debt_ratio"),
        lambda rows: stillfair.prospect(rows, **PLAIN, **FAMILY),
        lambda rows: stillfair.monitor(rows, **POLICY, update="tuned", state="s.json"),
        repaired,
    ],
)
def test_each_chart_of_the_report_is_drawn(rows, call):
    result = call(rows)
    assert len(result.plot().axes) == result.to_html().count("<figure") > 0


def test_marks_lie_at_each_groups_rate_and_bounds(rows):
    result = stillfair.audit(rows, **PLAIN)
    [axes] = result.plot(0).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["Female", "Male"]
    lines = [line.get_xydata().tolist() for line in axes.lines]
    rates = rows.groupby("sex").current.mean()
    for y, group in enumerate(result.metrics["selection_rate"].groups):
        assert [[rates.iloc[y], y]] in lines
        assert [[group.low, y], [group.high, y]] in lines


def test_a_policys_charts_name_their_test(rows):
    titles = [axes.get_title() for axes in stillfair.audit(rows, **POLICY).plot().axes]
    assert ["purpose" in title for title in titles] == [False, False, True, True]


def test_names_stay_text(rows):
    names = {"Female": "$25k to $50k", "Male": r"$\frac{$"}
    rows = rows.assign(sex=rows.sex.map(names), **{"_$x^$": rows.tuned})
    with matplotlib.rc_context({"text.usetex": True}):
        figure = stillfair.check(rows, **PLAIN, update="_$x^$").plot(2)
    svg = drawn(figure)
    assert all(f">{name}" in svg for name in [*names.values(), "_$x^$, with its"])


def test_a_small_groups_decisions_change_nothing_unless_min_cell_shows_them(rows):
    def picture(decision, **options):
        two = pd.DataFrame({"sex": "X", "current": [decision] * 2})
        return drawn(stillfair.audit(pd.concat([rows, two]), **PLAIN, **options).plot())

    assert (hidden := picture(0)) == picture(1)
    assert "Hidden, so that no person" in hidden
    assert picture(0, min_cell=0) != picture(1, min_cell=0)


@pytest.mark.parametrize(
    ("command", "options"),
    [("monitor", {"state": "s.json", "update": "tuned"}), ("prospect", FAMILY)],
)
def test_one_test_of_a_policy_hides_small_groups_too(rows, command, options):
    rows.loc[:1, "sex"] = "X"
    result = getattr(stillfair, command)(rows, **POLICY, **options)
    assert "Hidden, so that no person" in result.tests[0].to_html()
    assert result.to_html().count("To reproduce this") == 1


def test_what_cannot_be_drawn_is_refused_and_leaves_no_figure(rows, monkeypatch):
    with pytest.raises(InputError, match="has no chart"):
        stillfair.plan().plot()
    many = stillfair.audit(rows.assign(sex=rows.applicant % 1000), **PLAIN)
    for chart, message in [(None, "one at a time"), (0, "to_html"), (2, "chart")]:
        with pytest.raises(InputError, match=message):
            many.plot(chart)
    assert not pyplot.get_fignums()
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(InputError, match="pip install matplotlib"):
        many.plot()
