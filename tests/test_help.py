"""Each command's help opens with an example that runs."""

import re
import shlex

import lightgbm
import pandas as pd
import pytest

import stillfair
from command_line import run
from stillfair._api.demo import lending_data
from stillfair._cli.commands import COMMANDS


def test_each_example_runs_as_it_is_printed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in COMMANDS:
        example = re.search(r"example:\n(.*?)\n\n", run(name, "--help").out, re.S)[1]
        program, *words = shlex.split(example.replace("\\\n", ""))
        assert (program, words[0]) == ("stillfair", name)
        if name == "repair":
            rows = pd.DataFrame(lending_data(seed=1))
            data = lightgbm.Dataset(rows[["income", "debt_ratio"]], rows.repaid)
            settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
            lightgbm.train(settings, data, 3).save_model("model.txt")
        done = run(*words)
        assert done.status in (0, 1, 3), done.err


def test_common_options_come_first_and_then_the_five_choices():
    shown = run("check", "--help").out
    parts = re.split(r"^(\S.*):\n", shown, flags=re.M)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    expected = {
        "common options": "--update ",
        "which rows count, and which belong together": "--cluster ",
        "which groups": "--within ",
        "which output": "--top ",
        "which measure": "--metric ",
        "what must hold": "--rule ",
    }
    assert list(sections)[2:8] == list(expected)
    assert all(f"  {option}" in sections[title] for title, option in expected.items())


def test_a_keyword_of_fairlearn_is_told_its_name_here():
    with pytest.raises(
        TypeError, match=r"Give y_pred as decision\. Give sensitive_features as group"
    ):
        stillfair.audit(y_pred=[0, 1], sensitive_features=["a", "b"])
