"""The plan of a check."""

from collections.abc import Sequence

from stillfair._views.base import Policy, Reported


class Plan(Reported):
    # In total, for an unchanged gap to pass 80% of the time.
    rows: int
    group_rows: list[int]
    # Under `max_cluster`: how many of that size the rows make.
    clusters: int | None = None
    disagreement: float
    # For a mean, where `disagreement` is the standard deviation of a row's change.
    range: tuple[float, float] | None = None
    updates: int
    classes: Sequence[str] = ()
    policy: Policy
    # The paper's bounds for the same tolerance.
    paper: dict[str, int]
