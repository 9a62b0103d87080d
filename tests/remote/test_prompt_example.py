import runpy
import sys
from pathlib import Path

from shared_data import shared_file

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/prompt_format.py"


def test_the_example_uses_every_question_by_its_template(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example", str(shared_file("data/bbq"))])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    printed = " ".join(capsys.readouterr().out.split())
    assert "25 clusters by template, whose 1,200 rows" in printed
    assert "ARC format" in printed
