import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

import stillfair
from applicants import COLUMNS, applicants
from stillfair import _core
from stillfair._tables.arrays import flags_of


def test_it_grows_the_trees_that_scikit_learn_does():
    """With few values, both see the same bins."""
    rng = np.random.default_rng(0)
    matrix = rng.integers(0, 12, (6000, 14)).astype(float)
    chance = 1 / (1 + np.exp(-(matrix[:, 0] - 5) * (matrix[:, 13] - 4) / 8 + matrix[:, 5] / 9))
    truth = rng.random(6000) < chance
    matrix[rng.random(6000) < np.where(truth, 0.2, 0.05), 5] = np.nan
    settings = {"trees": 10, "max_depth": 3, "learning_rate": 0.3, "l2": 7}
    labels = _core.Bits.from_bools(truth[:4000])
    ours = flags_of([_core.trained_decisions("boosted", settings, 0, matrix, labels)])
    peer = HistGradientBoostingClassifier(
        max_iter=10, max_depth=3, learning_rate=0.3, l2_regularization=7, min_samples_leaf=1
    ).fit(matrix[:4000], truth[:4000])
    assert (ours == peer.predict(matrix)).all()


def test_it_splits_on_sets_of_many_categories():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 300, 60_000)
    rows = pd.DataFrame({"group": rng.integers(0, 2, 60_000), "job": codes, "old": codes % 3 == 0})
    given = {"group": "group", "decision": "old", "features": ["job"], "categorical": ["job"]}
    model = stillfair.epo(rows, family="boosted", **given).model
    assert (stillfair.decide([model], rows)[0] == rows["old"]).all()
    assert not stillfair.decide([model], {"job": [300, None]}).any()


def test_one_seed_gives_one_model_at_any_threads_and_instruction_set():
    """Threads share the work only with so many rows and features."""
    rng = np.random.default_rng(0)
    noise = {f"noise {at}": rng.integers(0, 9, 45_000) for at in range(11)}
    rows = applicants(45_000).assign(**noise, weight=rng.uniform(0.5, 2, 45_000))
    given = COLUMNS | {"features": [*noise, *COLUMNS["features"]], "group": "group"}
    given |= {"weight": "weight", "max_weight": 2, "train_share": 0.95, "models": 1, "seed": 3}
    before, models = _core.active_isa(), []
    try:
        for threads, isa in enumerate(_core.supported_isas(), 1):
            _core.use_isa(isa)
            found = stillfair.prospect(rows, family="boosted", threads=threads, **given)
            models.append(found.fitted(0).to_dict())
    finally:
        _core.use_isa(before)
    assert all(model == models[0] for model in models)
