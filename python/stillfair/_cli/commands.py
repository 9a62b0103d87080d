"""The commands, and what each one's help opens with."""

import re
from typing import NamedTuple

WIDTH = 78


class Command(NamedTuple):
    question: str
    # On the rows that the demo's example writes.
    call: str
    # The keywords that most calls need.
    common: str

    @property
    def example(self) -> str:
        """The call, broken between options so that a shell takes it as it is."""
        lines = [" "]
        for part in re.split(r" (?=--)", f"stillfair {self.call}"):
            if len(f"{lines[-1]} {part} \\") > WIDTH:
                lines[-1:] = [f"{lines[-1]} \\", "   "]
            lines[-1] += f" {part}"
        return "\n".join(["example:", *lines])


_AUDITED = "lending.csv --group sex --decision current"

# Each is the function of that name in the package.
COMMANDS = {
    "demo": Command(
        "What does this do? Runs the main job on generated lending data.",
        "demo --write lending.csv",
        "write",
    ),
    "audit": Command(
        "What are the group rates, gaps and ratios, and how sure are they?",
        f"audit {_AUDITED} --save audit.json",
        "group decision truth threshold min_ratio save report",
    ),
    "check": Command(
        "Does this update keep them?",
        f"check {_AUDITED} --update retrained",
        "group decision update truth threshold epsilon against report",
    ),
    "label": Command(
        "Which rows' outcomes, or groups, are worth getting for a check or an audit?",
        f"label {_AUDITED} --update retrained --metric equalized_odds --labels 500 "
        "--write chosen.csv",
        "labels group decision update metric write",
    ),
    "explain": Command(
        "Where is the gap largest, or where did it move and through which features?",
        f"explain {_AUDITED} --update with_region --features age,income,debt_ratio",
        "group decision update features truth report",
    ),
    "prospect": Command(
        "Which models of this family keep them, what share is that, and which should ship?",
        f"prospect {_AUDITED} --family linear --features income,debt_ratio --models 50",
        "group decision family features truth models prefer save_model",
    ),
    "repair": Command(
        "What is the most accurate model near this update that passes?",
        f"repair {_AUDITED} --truth repaid --update model.txt --save-model repaired.txt",
        "group decision update truth epsilon save_model report",
    ),
    "plan": Command(
        "How many rows do I need?",
        "plan --disagreement 0.03 --shares 0.7,0.3",
        "disagreement shares epsilon updates",
    ),
    "monitor": Command(
        "Has production drifted from the audit?",
        f"monitor {_AUDITED} --update retrained --state monitor.json",
        "state against group decision update report",
    ),
    "verify": Command(
        "Does this record follow from these rows?",
        "verify audit.json lending.csv",
        "",
    ),
}
