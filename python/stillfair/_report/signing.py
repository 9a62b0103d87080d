"""What a validator signs for: the models, and a place to sign."""

from collections.abc import Sequence

from stillfair._report.page import Blanks, Section, folded
from stillfair._report.parts import span_of
from stillfair._report.summary import Grid
from stillfair._report.wording import percent, score
from stillfair._views.base import Counted
from stillfair._views.check import UpdateResult

SIGN_OFF = Section("Sign-off", [Blanks(["Reviewed by", "Role", "Date", "Signature"])])
_MOST_MODELS = 50


def models_section(result: Counted, updates: Sequence[UpdateResult] = ()) -> Section:
    policy, listed = result.policy, updates[:_MOST_MODELS]
    columns = {
        "model": [result.decision, *(update.name for update in listed)],
        "role": ["audited", *["update"] * len(listed)],
    }
    if result.top is not None:
        columns["cut-off"] = [score(each.cutoff) for each in result.cutoffs]
        columns["selected"] = [percent(each.share) for each in result.cutoffs]
    elif result.cutoff_range:
        columns["cut-off"] = [span_of(result)] * (len(listed) + 1)
    elif policy.reads_decisions:
        later = policy.threshold if policy.update_threshold is None else policy.update_threshold
        columns["cut-off"] = [
            "its own decisions" if given is None else score(given)
            for given in (policy.threshold, *[later] * len(listed))
        ]
    if listed and listed[0].accuracy_before is not None and not result.cutoff_range:
        accuracies = (listed[0].accuracy_before, *(update.accuracy_after for update in listed))
        columns["accuracy"] = list(map(percent, accuracies))
    rows = [list(row) for row in zip(*columns.values(), strict=False)]
    title = f"The first {len(listed)} of {len(updates):,} updates" * (len(listed) < len(updates))
    return Section("Models", [folded(Grid(list(columns), rows, 2, title), "models")])
