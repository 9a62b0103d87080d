"""A repaired model is its library's own, and is the very model that was confirmed."""

import hashlib
import json

import numpy as np
import pytest

import stillfair
from command_line import run
from proxied import COLUMNS, FEATURES, FRESH, ROWS, TRAIN, gap

lightgbm = pytest.importorskip("lightgbm")
xgboost = pytest.importorskip("xgboost")


def fitted(library, labels=TRAIN["truth"], features=FEATURES, **settings):
    if library == "lightgbm":
        model = lightgbm.LGBMClassifier(n_estimators=25, verbose=-1, n_jobs=1, **settings)
    else:
        settings |= {"enable_categorical": True, "max_depth": 3}
        model = xgboost.XGBClassifier(n_estimators=25, n_jobs=1, **settings)
    return model.fit(TRAIN[features], labels)


def probabilities(library, path, rows):
    if library == "lightgbm":
        return lightgbm.Booster(model_file=path).predict(rows[FEATURES])
    return xgboost.Booster(model_file=path).inplace_predict(rows[FEATURES])


@pytest.mark.parametrize(
    ("library", "settings"),
    [
        ("lightgbm", {}),
        ("lightgbm", {"zero_as_missing": True, "sigmoid": 2}),
        ("xgboost", {}),
        ("xgboost", {"booster": "dart", "rate_drop": 0.1, "num_parallel_tree": 2}),
    ],
)
def test_the_saved_file_keeps_the_gap_on_fresh_rows(library, settings, tmp_path):
    update, path = fitted(library, **settings), tmp_path / "repaired.json"
    assert stillfair.check(ROWS, update=update, **COLUMNS).verdict == "fail"
    result = stillfair.repair(ROWS, update=update, save_model=path, **COLUMNS)
    assert result.confirmed
    assert result.check.verdict == "pass"
    assert result.added_trees > 0
    after = probabilities(library, path, FRESH) > 0.5
    assert abs(gap(after) - gap(FRESH["decision"])) < 0.06
    assert np.mean(after == FRESH["truth"]) > np.mean(FRESH["decision"] == FRESH["truth"]) + 0.01
    assert type(result.model) is type(update)
    assert np.array_equal(result.model.predict(FRESH[FEATURES]), after)
    assert np.array_equal(stillfair.decide([path], FRESH)[0], after)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_the_check_counts_what_the_library_decides_at_the_cut_off(library, tmp_path):
    rows, path = ROWS.assign(score=ROWS["decision"]), tmp_path / "repaired.json"
    options = COLUMNS | {"decision": "score", "threshold": 0.6, "save_model": path}
    result = stillfair.repair(rows, update=fitted(library), **options)
    assert result.confirmed
    assert result.threshold == 0.6
    # Each part is the same for one seed, so a second run, which adds nothing, judges that file.
    column = rows.assign(score=(probabilities(library, path, rows) >= 0.6).astype(int))
    again = stillfair.repair(column, update=path, **options | {"save_model": None, "epsilon": 0.9})
    judged = result.check.updates[0].metrics["selection_rate"].groups
    by_library = again.check.updates[0].metrics["selection_rate"].groups
    assert [each.after for each in judged] == [each.before for each in by_library]
    assert result.accuracy.repaired == again.accuracy.audited


def test_a_positive_label_that_comes_first_is_kept():
    labels = np.where(TRAIN["truth"] == 1, "approve", "deny")
    rows = ROWS.assign(decision=np.where(ROWS["decision"] == 1, "approve", "deny"))
    result = stillfair.repair(
        rows, update=fitted("lightgbm", labels), positive="approve", truth_positive=1, **COLUMNS
    )
    after = result.model.predict(FRESH[FEATURES]) == "approve"
    assert abs(gap(after) - gap(FRESH["decision"])) < 0.06
    assert np.mean(after == FRESH["truth"]) > 0.75


def test_added_trees_follow_the_best_round(tmp_path):
    update = xgboost.XGBClassifier(
        learning_rate=0.9, early_stopping_rounds=5, enable_categorical=True, n_jobs=1
    )
    held = [(FRESH[FEATURES][:999], FRESH["truth"][:999])]
    update.fit(TRAIN[FEATURES], TRAIN["truth"], eval_set=held, verbose=False)
    result = stillfair.repair(ROWS, update=update, **COLUMNS)
    rounds = result.model.get_booster().num_boosted_rounds()
    assert rounds == update.best_iteration + 1 + result.added_trees
    assert abs(gap(result.model.predict(FRESH[FEATURES])) - gap(FRESH["decision"])) < 0.06


def test_fairness_narrows_the_audited_gap_and_draws_the_search():
    model = fitted("lightgbm")
    options = COLUMNS | {"decision": model, "prefer": "fairness", "max_accuracy_loss": 0.04}
    result = stillfair.repair(ROWS, **options)
    before, after = model.predict(FRESH[FEATURES]), result.model.predict(FRESH[FEATURES])
    assert gap(after) < gap(before) - 0.04
    assert np.mean(after == FRESH["truth"]) > np.mean(before == FRESH["truth"]) - 0.04
    page = result.to_html()
    assert "Accuracy against the gap" in page
    assert all(each.name in page for each in result.candidates)
    assert stillfair.repair(ROWS, threads=1, **options).to_dict() == result.to_dict()


def test_nothing_is_saved_unless_it_is_confirmed(tmp_path):
    fitted("lightgbm").booster_.save_model(tmp_path / "new.txt")
    ROWS[:900].to_csv(tmp_path / "rows.csv", index=False)
    done = run(
        "repair", tmp_path / "rows.csv", "--group", "group", "--decision", "decision", "--truth",
        "truth", "--update", tmp_path / "new.txt", "--epsilon", "0.002", "--json", "--save-model",
        tmp_path / "repaired.txt",
    )  # fmt: skip
    assert (done.status, done.json["confirmed"], done.json["saved"]) == (3, False, None)
    assert not (tmp_path / "repaired.txt").exists()


def test_a_page_hides_what_a_tiny_group_takes_part_in():
    rows = ROWS[:3000].assign(group=["c"] * 8 + list(ROWS["group"][8:3000]))
    result = stillfair.repair(rows, update=fitted("lightgbm"), **COLUMNS)
    assert not result.confirmed
    assert result.model is None
    assert "Accuracy against the gap" not in result.to_html()
    assert str(result.candidates[0].gap)[:6] not in result.to_csv()


def test_searched_rows_enter_the_ledger(tmp_path):
    record, update = tmp_path / "audit.json", fitted("lightgbm")
    stillfair.audit(ROWS, save=record, **COLUMNS | {"epsilon": 0.09})
    with pytest.raises(stillfair.InputError, match="record's own rows"):
        stillfair.repair(ROWS, update=update, against=record)
    other = FRESH[:8000]
    result = stillfair.repair(other, update=update, against=record)
    assert result.confirmed
    assert result.check.policy.delta == pytest.approx(0.005)
    with pytest.raises(stillfair.InputError, match="searched by repair"):
        stillfair.check(other, update=result.model, against=record)
    stillfair.repair(ROWS, update=update, against=record, force=True)
    entries = json.loads((tmp_path / "audit.ledger.json").read_text())["entries"]
    assert [each["use"] for each in entries] == ["kept", "searched"] * 2
    assert entries[3]["forced"]


def ledger_of(record):
    return json.loads(record.with_suffix(".ledger.json").read_text())["entries"]


def test_the_ledger_names_the_saved_file(tmp_path):
    record, path = tmp_path / "audit.json", tmp_path / "repaired.txt"
    stillfair.audit(ROWS, save=record, **COLUMNS | {"epsilon": 0.09})
    stillfair.repair(FRESH[:8000], update=fitted("lightgbm"), against=record, save_model=path)
    [entered] = ledger_of(record)[0]["updates"]
    assert entered["model_sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("rule", "loss", "verdicts"),
    [
        ("no-wider", 0.04, ["pass", None]),
        # It passes the rule, but misses the goal.
        ("no-wider", 0, ["undecided", None]),
        ("same-gaps", 0.04, [None]),
    ],
)
def test_fairness_against_a_record_enters_no_pass_that_it_did_not_earn(
    rule, loss, verdicts, tmp_path
):
    record, model = tmp_path / "audit.json", fitted("lightgbm")
    stillfair.audit(ROWS, save=record, rule=rule, **COLUMNS | {"decision": model})
    result = stillfair.repair(
        FRESH, decision=model, against=record, prefer="fairness", max_accuracy_loss=loss
    )
    assert result.confirmed == (loss > 0)
    assert result.check.policy.delta == pytest.approx(0.005)
    assert [each["verdict"] for each in ledger_of(record)] == verdicts
    assert ("no check against the record" in result.text(width=999)) == (rule == "same-gaps")


def test_a_policy_is_kept_in_every_test(tmp_path):
    def with_band(rows):
        return rows.assign(band=np.where(rows["job"] == "pilot", "b", "a"))

    rows, fresh, update = with_band(FRESH), with_band(ROWS), fitted("lightgbm")
    options = {"decision": "decision", "truth": "truth"}
    policy = {"epsilon": 0.06, "test": [{"group": "group"}, {"group": "band"}]}
    before = stillfair.check(rows, update=update, policy=policy, **options)
    assert [test.verdict for test in before.tests] == ["fail", "fail"]
    stillfair.audit(fresh, policy=policy, save=tmp_path / "audit.json", **options)
    result = stillfair.repair(rows, update=update, against=tmp_path / "audit.json")
    assert [test.verdict for test in result.check.tests] == ["pass", "pass"]
    after = result.model.predict(fresh[FEATURES])
    for by in (fresh, fresh.assign(group=fresh["band"])):
        assert abs(gap(after, by) - gap(fresh["decision"], by)) < 0.06
    assert "Test 2, by band" in result.to_html()


def test_one_test_that_cannot_pass_blocks_a_confirmation():
    rows = ROWS.assign(band=["c"] * 8 + ["d"] * (len(ROWS) - 8))
    policy = {"epsilon": 0.06, "test": [{"group": "group"}, {"group": "band"}]}
    result = stillfair.repair(
        rows, decision="decision", truth="truth", update=fitted("lightgbm"), policy=policy
    )
    assert (result.confirmed, result.model) == (False, None)
    assert "Accuracy against the gap" not in result.to_html()


def confirming(rows, result):
    """A split goes by the groups, the share and the seed alone, so prospect can tell it."""
    share = result.split["training"] / len(rows)
    drawn = {"family": "linear", "models": 1, "features": ["skill"], "train_share": share}
    return np.sort(stillfair.prospect(rows, **COLUMNS, **drawn).rows_for("confirming"))


@pytest.mark.parametrize(
    "tests", [[], [{"group": "group"}, {"group": "group", "rule": "no-wider"}]]
)
def test_under_top_it_is_a_check_of_the_confirming_rows(tests):
    rows = ROWS.assign(score=ROWS["skill"].round(2))
    options = COLUMNS | {
        "decision": "score",
        "top": 0.2,
        "policy": {"test": tests} if tests else None,
    }
    result = stillfair.repair(rows, update=fitted("lightgbm"), **options)
    scores = result.model.predict_proba(FRESH[FEATURES])[:, 1]
    new, old = (each >= np.quantile(each, 0.8) for each in (scores, FRESH["skill"]))
    assert result.added_trees > 0
    assert abs(gap(new) - gap(old)) < 0.06
    alone = stillfair.check(rows.iloc[confirming(rows, result)], update=result.model, **options)
    ours, theirs = result.tests[0], alone.tests[0] if tests else alone
    assert [each.cutoff for each in ours.cutoffs] == [each.cutoff for each in theirs.cutoffs]
    assert ours.updates[0].change == theirs.updates[0].change


@pytest.mark.parametrize("options", [{}, {"top": 0.3}, {"metric": "equalized_odds"}])
def test_the_confirming_rows_choose_nothing(options):
    rows = ROWS.assign(score=ROWS["skill"])
    options = COLUMNS | options | {"decision": "score"} if "top" in options else COLUMNS | options
    first = stillfair.repair(rows, update=fitted("lightgbm"), **options)
    held = confirming(rows, first)
    for column in ("score", "skill", "proxy"):
        rows.loc[held, column] += 1
    for column in ("truth", "decision"):
        rows.loc[held, column] = 1 - rows.loc[held, column]
    second = stillfair.repair(rows, update=fitted("lightgbm"), **options)
    assert second.candidates == first.candidates
    assert second.accuracy != first.accuracy


def test_with_few_rows_it_leans_towards_the_audited_decisions():
    options = COLUMNS | {"update": fitted("lightgbm"), "epsilon": 0.03}
    result = stillfair.repair(ROWS, **options)
    [chosen] = [each for each in result.candidates if each.chosen]
    assert not chosen.name.endswith("pull 0")
    assert chosen.disagreement < result.candidates[0].disagreement
    assert abs(gap(result.model.predict(FRESH[FEATURES])) - gap(FRESH["decision"])) < 0.03


def test_a_floor_is_reached():
    model = fitted("lightgbm")
    options = COLUMNS | {"decision": model, "update": model, "rule": "no-worse", "min_ratio": 0.8}
    assert stillfair.check(ROWS, **options).verdict == "fail"
    after = stillfair.repair(ROWS, **options).model.predict(FRESH[FEATURES])
    assert after[FRESH["group"] == "a"].mean() > 0.8 * after[FRESH["group"] == "b"].mean()


def test_the_check_counts_only_its_own_rows_without_truth():
    rows = ROWS.assign(truth=ROWS["truth"].mask(ROWS.index % 4 > 0), repaired=0)
    result = stillfair.repair(rows, update=fitted("lightgbm"), **COLUMNS)
    missing = rows["truth"].iloc[confirming(ROWS, result)].isna().sum()
    assert result.check.coverage.rows_without_truth == missing


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"update": "truth"}, "no XGBoost, LightGBM or"),
        ({"update": None}, "Give the --update"),
        ({"truth": None}, "needs --truth"),
        ({"group": "job"}, "the group itself"),
        ({"group": None, "policy": {"test": [{"group": "group"}, {"group": "job"}]}}, "itself"),
        ({"max_accuracy_loss": 0.02}, "is for --prefer"),
        ({"prefer": "fairness", "rule": "same-gaps"}, "forbids"),
        ({"train_share": 0}, "left for training"),
        ({"save_model": "never.onnx"}, "LightGBM's own text"),
        ({"save_model": "never.pkl"}, "LightGBM's own text"),
    ],
)
def test_what_cannot_work_is_refused(options, reason):
    with pytest.raises(stillfair.InputError, match=reason):
        stillfair.repair(ROWS[:2000], **COLUMNS | {"update": fitted("lightgbm")} | options)


def test_a_cluster_stays_on_one_side_of_each_split():
    once = ROWS[:3000].assign(person=range(3000))
    rows = once.loc[once.index.repeat(3)].reset_index(drop=True)
    options = COLUMNS | {"cluster": "person", "max_cluster": 3}
    repaired = stillfair.repair(rows, update=fitted("lightgbm"), **options).to_dict()
    assert 3 * repaired["check"]["clusters"] == repaired["split"]["confirming"]
    found = stillfair.prospect(
        rows, family="linear", features=["skill"], models=5, prefer="accuracy", **options
    )
    parts = [
        set(rows.person[found.rows_for(use)]) for use in ("training", "choosing", "confirming")
    ]
    assert all(parts)
    assert sum(map(len, parts)) == 3000
