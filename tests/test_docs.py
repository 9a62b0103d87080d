"""The documentation's snippets run, print what they show, and its links lead somewhere.

A command must exit with 0, unless it ends in a comment such as `# exits with 1`.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import stillfair
from command_line import run

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_command(command):
    words = shlex.split(command, comments=True)
    if words[0] == "stillfair" and not re.search(r"[|<>$;&]", command):
        done = run(*words[1:])
        return done.status, done.out + done.err
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", command], env=os.environ | path, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def assert_shows(shown, output):
    """Each shown line is in the output, in order. `...` stands for any text."""
    rest = " ".join(output.split())
    for part in re.split(r"\.\.\.|\n", shown):
        words = " ".join(part.split())
        assert words in rest, output
        rest = rest[rest.index(words) + len(words) :]


@each_page
def test_snippets_run_in_order_and_print_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stillfair.demo(write="lending.csv")
    names = {}
    for name, text in re.findall(
        r"`(\S+\.toml)`:\n\n```toml\n(.*?)^```", page.read_text(), re.M | re.S
    ):
        Path(name).write_text(text)
    for kind, text in re.findall(r"^```(python|console)\n(.*?)^```", page.read_text(), re.M | re.S):
        if kind == "python":
            exec(compile(text, page.name, "exec"), names)
            continue
        for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:]:
            command, *shown = step.splitlines()
            status, output = run_command(command)
            stated = re.search(r"# exits with (\d+)$", command)
            assert status == (int(stated[1]) if stated else 0), f"{command}\n{output}"
            assert_shows("\n".join(shown), output)


@each_page
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\((docs/[^)#]*)", PAGES[0].read_text())
    assert set(PAGES[1:]) <= {ROOT / target for target in linked}


def test_the_way_to_a_first_repair_is_ten_minutes_of_reading():
    """At 200 words a minute, with code and output. The README counts down to its table of pages."""
    readme = PAGES[0].read_text().partition("## Documentation")[0]
    pages = [(ROOT / "docs" / name).read_text() for name in ("concepts.md", "tutorial.md")]
    assert len(" ".join([readme, *pages]).split()) <= 2000
