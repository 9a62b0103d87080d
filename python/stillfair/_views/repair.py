"""A repair."""

from collections.abc import Sequence

from stillfair._views.base import Group, Interval, Reported
from stillfair._views.check import Check
from stillfair._views.policy import PolicyCheck
from stillfair._views.view import View


class Standing(View):
    """On the rows for choosing. Of several metrics or tests, the gap is the widest."""

    gap: float | None
    accuracy: float | None


class Candidate(Standing):
    name: str
    change: float | None
    disagreement: float | None
    # Whether it met the aim on those rows with room to spare.
    clears: bool | None
    chosen: bool


class Accuracies(View):
    """On the confirming rows."""

    audited: float | None
    start: float | None
    repaired: float | None


class Repair(Reported):
    confirmed: bool
    # On the confirming rows, of the one model that was put to them.
    check: Check | PolicyCheck
    prefer: str
    max_accuracy_loss: float | None
    # The name of the model that the trees were added to, its library and its cut-off.
    start: str
    library: str
    threshold: float | None
    top: float | None
    added_trees: int
    saved: str | None
    # Whether a record's rule, which forbids a narrower gap, gave way to its one-sided form.
    sets_rule_aside: bool
    split: dict[str, int]
    accuracy: Accuracies
    # The audited model's accuracy minus the repaired one's, with one-sided bounds.
    accuracy_loss: Interval
    harmed_group: Group | None
    audited: Standing
    candidates: list[Candidate]

    @property
    def tests(self) -> Sequence[Check]:
        """The confirming check of each test of the policy, or else the only one."""
        return self.check.tests if isinstance(self.check, PolicyCheck) else [self.check]
