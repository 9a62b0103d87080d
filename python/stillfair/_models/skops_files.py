"""skops files, which hold scikit-learn models without running code."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stillfair._core import InputError, Model
from stillfair._models.scikit import histogram_arrays, tree_arrays
from stillfair._text import listed

# skops leaves these to the caller. The trees are among them because scikit-learn follows their
# indexes unchecked, so we check every one. The rest are plain data.
_TREE = "sklearn.tree._tree.Tree"
_HISTOGRAM_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
_TRUSTED = {
    _TREE,
    _HISTOGRAM_TREE,
    "collections.OrderedDict",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.utils._bunch.Bunch",
    "stillfair.repaired.RepairedClassifier",
}


def untrusted_in(data: bytes) -> list[str]:
    import skops.io

    return sorted(set(skops.io.get_untrusted_types(data=data)) - _TRUSTED)


def read_skops(data: bytes, trust_all: bool) -> Any:
    import skops.io

    if (unknown := untrusted_in(data)) and not trust_all:
        raise InputError(
            f"it holds {listed(unknown)}, which could run code. Give --trust-pickle only if you "
            "trust whoever wrote it"
        )
    model = skops.io.loads(data, trusted=[*_TRUSTED, *unknown])
    for part, features in _parts(model, 10**6, set()):
        kind = f"{type(part).__module__}.{type(part).__name__}"
        if kind == _TREE:
            if not part.node_count == part.capacity == len(part.value):
                raise ValueError("a tree's nodes do not match their count")
            Model.from_trees(features, [tree_arrays(part, np.zeros(part.node_count))])
        elif kind == _HISTOGRAM_TREE:
            if np.any(part.nodes["feature_idx"] < 0):
                raise ValueError("a tree reads a negative feature")
            Model.from_trees(features, [histogram_arrays(part, np.arange(features))])
    return model


def _parts(value: Any, features: int, seen: set[tuple[int, int]]) -> Iterator[tuple[Any, int]]:
    """Every object inside `value`, with the number of features that its estimator is given."""
    if (id(value), features) in seen:
        return
    seen.add((id(value), features))
    yield value, features
    inside: Any = ()
    if isinstance(value, dict):
        inside = value.values()
    elif isinstance(value, list | tuple):
        inside = value
    elif isinstance(value, np.ndarray):
        inside = value.flat if value.dtype == object else ()
    elif hasattr(value, "__dict__") and not isinstance(value, type):
        inside = vars(value).values()
        features = vars(value).get("n_features_in_", features)
        # A forest or booster hands its trees the rows unchecked.
        members = vars(value).get("estimators_", ())
        if any(
            hasattr(member, "tree_") and member.n_features_in_ > features
            for member in getattr(members, "flat", members)
        ):
            raise ValueError("a tree reads more features than its model")
    for part in inside:
        yield from _parts(part, features, seen)
