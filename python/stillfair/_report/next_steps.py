"""What a failed check says of new features, and the commands to run next."""

import shlex
from itertools import pairwise

from stillfair._arguments import is_address
from stillfair._report.summary import Grid
from stillfair._report.wording import joined
from stillfair._views.check import Check, UpdateResult

_MOST_NAMED = 5


def after_a_fail(check: Check) -> list[str | Grid]:
    failed = [update for update in check.updates if update.verdict == "fail"]
    blocks: list[str | Grid] = [
        f"{update.name} reads {joined(update.new_features)}, which {check.decision} does not."
        for update in failed[:_MOST_NAMED]
        if update.new_features
    ]
    words = shlex.split(check.origin.command) if check.origin and failed else []
    measures = [check.policy.measure(metric) for metric in check.policy.metrics]
    # explain takes neither stability nor robust risk.
    is_explained = not {"stability", "robust_risk"} & {*check.policy.metrics}
    is_explained &= all(each.is_rate or each.is_amount for each in measures)
    is_explained &= not (check.classes or check.compares_labels or check.cutoff_range)
    # Nor does it ask a black box.
    is_asked = any(word in ("--queries", "--journal") or is_address(word) for word in words)
    if words[1:2] != ["check"] or not is_explained or is_asked or check.group_probability:
        return blocks
    # A search spoils its rows for later checks, so under a record each command needs its own.
    rows = {"explain": "OTHER_ROWS", "repair": "YET_OTHER_ROWS"} if check.against else {}
    data = words[2]
    words, has_models = _for_one(words[2:], check, failed[0]), failed[0].new_features is not None
    features = [] if has_models or "--features" in words else ["--features", "A,B,..."]
    commands = [("To see where it moved, and through which features:", "explain", features)]
    has_gaps = all(each.between_groups and each.is_rate for each in measures)
    if has_models and has_gaps:
        is_estimator = failed[0].name.endswith((".skops", ".pkl", ".pickle", ".joblib"))
        is_text = failed[0].name.endswith(".txt")
        saved = "mended.skops" if is_estimator else "mended.txt" if is_text else "mended.json"
        more = [*(() if "--truth" in words else ("--truth", "COL")), "--save-model", saved]
        commands.append(("To mend an XGBoost, LightGBM or scikit-learn model:", "repair", more))
    # A table's lines never wrap, so the command can be copied.
    return blocks + [
        Grid([purpose], [[shlex.join(["stillfair", name, rows.get(name, data), *words, *more])]])
        for purpose, name, more in commands
    ]


def _for_one(given: list[str], check: Check, update: UpdateResult) -> list[str]:
    """The check's arguments after its data, with just this update."""
    words = []
    for before, word in pairwise(given):
        if len(check.updates) == 1 or "--update" not in (before, word.partition("=")[0]):
            words.append(word)
    return [*words, f"--update={update.name}"] if len(check.updates) > 1 else words
