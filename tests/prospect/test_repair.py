"""A repaired model is its library's own, and is the very model that was confirmed."""

import json

import numpy as np
import pytest

import stillfair
from applicants import applicants
from command_line import run

lightgbm = pytest.importorskip("lightgbm")
xgboost = pytest.importorskip("xgboost")

FEATURES = ["skill", "proxy", "job"]
COLUMNS = {"group": "group", "decision": "decision", "truth": "truth", "epsilon": 0.06}


def rows_of(size, seed):
    """The truth leans on the proxy, so a model that learns it opens a gap."""
    rows = applicants(size, seed)
    noise = np.random.default_rng(seed).normal(size=size)
    merit = rows["skill"] + 0.8 * (rows["job"] == "pilot") + 0.4 * rows["proxy"].fillna(0)
    job = rows["job"].mask((rows["group"] == "b") & (rows["job"] == "clerk") & (noise > 0), "aide")
    return rows.assign(
        truth=(merit + 0.5 * noise > 0.6).astype(int),
        decision=(rows["skill"] > 0.1).astype(int),
        job=job.astype("category"),
    )


TRAIN, ROWS, FRESH = rows_of(4000, 1), rows_of(8000, 2), rows_of(20_000, 3)


def fitted(library, labels=TRAIN["truth"], features=FEATURES, **settings):
    if library == "lightgbm":
        model = lightgbm.LGBMClassifier(n_estimators=25, verbose=-1, n_jobs=1, **settings)
    else:
        settings |= {"enable_categorical": True, "max_depth": 3}
        model = xgboost.XGBClassifier(n_estimators=25, n_jobs=1, **settings)
    return model.fit(TRAIN[features], labels)


def gap(decisions, rows=FRESH):
    return decisions[rows["group"] == "b"].mean() - decisions[rows["group"] == "a"].mean()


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


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"update": "truth"}, "no XGBoost or LightGBM"),
        ({"update": None}, "Give the --update"),
        ({"truth": None}, "needs --truth"),
        ({"group": "job"}, "the group itself"),
        ({"top": 0.3}, "fixed cut-off"),
        ({"max_accuracy_loss": 0.02}, "is for --prefer"),
        ({"prefer": "fairness", "rule": "same-gaps"}, "forbids"),
        ({"train_share": 0}, "left for training"),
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
