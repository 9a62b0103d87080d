import json
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import stillfair
from command_line import run
from shared_data import shared_file

NAMES = [
    "<script>alert(1)</script>",
    "=1+1",
    "[bold]",
    "a|b",
    '"><img src=x>',
    "{{ 7*7 }}",
    "W" * 90,
]
PLAIN = {"group": "sex", "decision": "current"}
FORESTS = {"family": "forest", "features": "income,debt_ratio,late_payments", "truth": "repaid"}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser):
    """Opens r.html at a phone's width. It must not complain, fetch or overflow."""
    page = browser.new_page(viewport={"width": 360, "height": 700})
    events = []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happened: events.append(happened))
    page.on("request", lambda request: events.append(request.url))

    def open_report():
        address = Path("r.html").resolve().as_uri()
        events.clear()
        page.goto(address)
        assert events == [address]
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("script, img, a, iframe").count() == 0
        return page

    yield open_report
    page.close()


def test_compas_by_race_and_sex_shows_propublicas_counts_and_warns_of_tiny_groups(opened):
    options = {"decision": "decile_score", "threshold": 5, "truth": "two_year_recid"}
    options["min_cell"] = 0
    stillfair.audit(
        shared_file("data/compas/compas.csv"), group=["race", "sex"], **options, report="r.html"
    )
    page = opened()
    assert page.locator("figure").count() == 6
    assert "on 7,214 rows" in page.inner_text("h1")
    assert "few rows of Asian / Female and Native American / Female" in page.inner_text(".sf-lead")


def test_a_failed_check_is_told_in_order_and_its_marks_lie_at_their_values(opened, rows):
    stillfair.audit(rows, **PLAIN, save="a.json")
    stillfair.check(rows, against="a.json", update="tuned")
    result = stillfair.check(rows, against="a.json", update="with_region", report="r.html")
    page = opened()
    assert page.inner_text(".sf-label") == "FAIL"
    assert page.locator("h2").all_inner_texts() == [
        "How large the gap itself is",
        "What changed",
        "In figures",
        "Rows missing, left out or too few",
        "Models",
        "Every model tried",
        "Earlier checks",
        "Method and limits",
        "To reproduce this",
        "Sign-off",
    ]
    assert "tuned" in page.inner_text("section:has-text('Earlier checks')")
    assert result.origin.hashes["rows"] in page.inner_text("article")

    def middle(selector):
        box = page.locator("figure").first.locator(selector).first.bounding_box()
        return box["x"] + box["width"] / 2

    zero, tolerance, cross = map(middle, ("text", ".sf-row .sf-rule", ".sf-row svg.sf-fail path"))
    drawn = 0.02 * (cross - zero) / (tolerance - zero)
    assert drawn == pytest.approx(result.updates[0].change.estimate, abs=0.002)


def test_200_forests_are_each_drawn_and_listed(opened, rows):
    result = stillfair.prospect(rows[:2000], **PLAIN, **FORESTS, prefer="accuracy", report="r.html")
    page = opened()
    places = {(model.verdict, model.gap, model.accuracy) for model in result.models}
    assert page.locator(".sf-field").first.locator("g > svg").count() == len(places) + 2
    assert page.locator("details tbody tr").count() == 200
    assert page.locator("polygon.sf-band").count() == 1


def test_names_stay_text_in_every_page(opened, rows):
    rows["<i>g"] = [NAMES[index % len(NAMES)] for index in rows.applicant]
    odd = {"group": "<i>g", "decision": rows.current.rename(NAMES[4]), "report": "r.html"}
    for make in (
        lambda: stillfair.audit(rows, **odd),
        lambda: stillfair.audit(rows, **odd, layout="ll144"),
        lambda: stillfair.check(rows, **odd, update=dict.fromkeys(NAMES[:3], "tuned")),
        lambda: stillfair.prospect(
            rows, **odd, update=dict.fromkeys(NAMES, "tuned"), prefer="closest"
        ),
    ):
        make()
        page = opened()
        assert set(NAMES) <= set(page.locator(".sf-row > span:first-child").all_inner_texts())
        assert page.locator("i").count() == 0


def test_50_groups_print_with_every_name_and_figure(opened, rows):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    rows["office"] = [f"office-{index % 50:02}" for index in rows.applicant]
    result = stillfair.audit(
        rows, group="office", decision="current", reference="office-00", report="r.html"
    )
    opened().pdf(path="r.pdf")
    text = subprocess.check_output(["pdftotext", "-layout", "r.pdf", "-"], text=True)
    for group in result.metrics["selection_rate"].groups:
        assert text.count(group.group[0]) >= 2
        assert f"{group.reference_ratio.estimate:.2f}" in text
    assert result.origin.hashes["rows"] in "".join(text.split())


def test_thousands_of_updates_stay_a_short_page_that_lists_them_all(opened, rows):
    flips = np.random.default_rng(0).random((2000, 1000)) < 0.5
    stillfair.check(
        rows[:1000],
        **PLAIN,
        update=flips,
        weight="age",
        max_weight=70,
        epsilon=0.9,
        report="r.html",
    )
    page = opened()
    assert page.evaluate("document.body.scrollHeight") < 4000
    assert 2000 in [each.locator("tbody tr").count() for each in page.locator("details").all()]


def test_the_command_in_a_report_gives_the_same_result(rows):
    rows.rename(columns={"sex": "the sex"}).to_csv("my rows.csv", index=False)
    options = {
        "group": ["the sex", "age"],
        "bins": {"age": [40]},
        "threshold": 0.5,
        "positive": None,
    }
    result = stillfair.check(
        "my rows.csv", decision="score", update=["tuned"], update_threshold=1, **options
    )
    assert run(*shlex.split(result.origin.command)[1:], "--json").json == result.to_dict()


@pytest.mark.parametrize(
    "keywords",
    [
        {"metric": "risk"},
        {"metric": "precision", "group": "sex", "within": "purpose"},
        {"metric": "equalized_odds", "group": ["age", "late_payments"]},
        {"metric": "stability"},
    ],
)
def test_a_notebook_shows_the_reports_own_view_of_any_result(rows, keywords):
    keywords = keywords | {"decision": "current", "truth": "repaid"}
    if keywords["metric"] == "stability":
        keywords["shifted"] = rows[:500]
    for result in (
        stillfair.audit(rows, **keywords),
        stillfair.check(rows, update="tuned", **keywords),
        stillfair.prospect(rows, update=["tuned", "current"], **keywords),
        stillfair.plan(),
    ):
        fragment = result._repr_html_()
        assert fragment in result.to_html()
        assert "<body" not in fragment
        assert not any(word in fragment for word in ("None", "nan"))


@pytest.mark.parametrize(
    ("system", "theme", "is_dark"),
    [
        ("light", 'data-jp-theme-light="false"', True),
        ("dark", 'data-jp-theme-light="true"', False),
        ("light", 'class="vscode-dark"', True),
        ("dark", 'class="vscode-high-contrast vscode-high-contrast-light"', False),
        ("dark", "", True),
    ],
)
def test_a_notebooks_theme_comes_before_the_systems(browser, rows, system, theme, is_dark):
    own = ".output table, .output tbody tr:nth-child(odd) { color: red; background: red }"
    view = stillfair.audit(rows, **PLAIN)._repr_html_()
    page = browser.new_page(color_scheme=system)
    page.set_content(f'<style>{own}</style><body {theme}><div class="output">{view}</div>')

    def style(selector, name):
        return page.locator(selector).first.evaluate(f"each => getComputedStyle(each).{name}")

    assert (style("article", "backgroundColor") != "rgb(255, 255, 255)") == is_dark
    assert style("td", "color") == style("h1", "color")
    assert style("tbody tr", "backgroundColor") == "rgba(0, 0, 0, 0)"
    page.close()


def test_the_commands_of_a_prospect_of_bins_and_of_a_false_reference_run(rows):
    rows.assign(old=rows.age > 40).to_csv("rows.csv")
    for result in (
        stillfair.prospect("rows.csv", **PLAIN, **FORESTS, models=2),
        stillfair.audit("rows.csv", group="old", decision="current", reference=False),
        stillfair.audit("rows.csv", group="age", decision="current", bins={"age": "30,40"}),
    ):
        done = run(*shlex.split(result.origin.command)[1:], "--json")
        assert json.loads(done.out) == result.to_dict()


def test_a_page_says_that_its_gaps_and_verdicts_hold_within_strata_only(rows):
    for result in (
        stillfair.prospect(rows, **PLAIN, **FORESTS, models=2, within="purpose"),
        stillfair.check(rows, **PLAIN, update=dict.fromkeys("abcdef", "tuned"), within="purpose"),
    ):
        page = result.to_html()
        assert "The largest gap in selection rate within any purpose is" in page
        assert "compared only within each purpose" in page


def test_a_checks_picture_marks_the_groups_that_are_left_out(rows):
    keywords = {"group": "purpose", "decision": "current", "update": "tuned", "min_share": 0.25}
    assert "study (left out)" in stillfair.check(rows, **keywords).to_html()
