"""scikit-learn's linear models, networks and trees."""

import copy
import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stillfair._core import Activation, Link, Model, Scale, SplitTest
from stillfair._models.predictor import (
    COUNTED_TREES,
    DOUBLE_ROUNDOFF,
    SINGLE_ROUNDOFF,
    Outputs,
    Predictor,
    Translation,
    UntranslatableError,
)

TreeArrays = tuple[list[Any], list[list[int]]]

_MOST_NODES = 30_000_000
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
# Looking up an enum's member is slow enough to show over thousands of models.
_LOG_ODDS, _MARGIN = Scale.log_odds, Scale.margin
_LOGISTIC = {"LinearDiscriminantAnalysis", "LogisticRegression", "LogisticRegressionCV"}

_BOOSTING_LOSSES = {
    **dict.fromkeys(("absolute_error", "huber", "quantile", "squared_error"), Link.identity),
    **dict.fromkeys(("gamma", "poisson"), Link.exp),
    **dict.fromkeys(("exponential", "log_loss"), Link.softmax),
}
_LINEAR_REGRESSORS = (
    *("ARDRegression", "BayesianRidge", "ElasticNet", "ElasticNetCV", "HuberRegressor", "Lasso"),
    *("LassoCV", "LinearRegression", "LinearSVR", "QuantileRegressor", "Ridge", "RidgeCV"),
    "SGDRegressor",
)


def _dense(model: Model, weights: Any, takes_threshold: bool = True) -> Translation:
    roundoff = SINGLE_ROUNDOFF if weights.itemsize < 8 else DOUBLE_ROUNDOFF
    return Translation(model, roundoff, 0.0, sys.float_info.max, False, takes_threshold)


class LinearPredictor(Predictor):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.linear_class = type(model).__name__
        multinomial = getattr(model, "multi_class", None) == "multinomial"
        self.is_softmax = multinomial and len(self.classes or ()) == 2

    def translate(self, threads: int) -> Translation | Outputs:
        weights, bias = self.model.coef_, self.model.intercept_
        if not isinstance(weights, np.ndarray):
            weights = weights.toarray()
        if not self.is_binary():
            return self._outputs(np.atleast_2d(weights), bias)
        if weights.size != self.width:
            raise UntranslatableError("it has several outputs")
        loss = getattr(self.model, "loss", None)
        logistic = loss == "log_loss" or type(self.model).__name__ in _LOGISTIC
        model = Model.from_weights(
            weights,
            bias.item() if isinstance(bias, np.ndarray) else float(bias),
            _LOG_ODDS if logistic else _MARGIN,
        )
        return _dense(model, weights, takes_threshold=loss != "modified_huber")

    def _outputs(self, weights: Any, bias: Any) -> Outputs:
        _require_double(weights)
        if len(weights) != len(self.classes or [0]):
            raise UntranslatableError("it has several outputs")
        biases = np.broadcast_to(bias, len(weights)).tolist()
        scores = [Model.from_weights(w, b) for w, b in zip(weights, biases, strict=True)]
        # The others rescale each class's own probability, as some older solvers do too.
        is_softmax = (
            type(self.model).__name__ in _LOGISTIC
            and getattr(self.model, "multi_class", None) != "ovr"
            and self.model.solver != "liblinear"
        )
        link = Link.softmax if is_softmax else Link.identity
        return Outputs(scores, link, sys.float_info.max, False, is_softmax)


def _require_double(weights: Any) -> None:
    if weights.itemsize < 8:
        raise UntranslatableError("its sums in single precision depend on their order")


class NetworkPredictor(Predictor):
    def translate(self, threads: int) -> Translation | Outputs:
        network = self.model
        if network.activation not in Activation.__members__:
            raise UntranslatableError(f"the importer does not know {network.activation!r} units")
        layers = list(zip(network.coefs_, network.intercepts_, strict=True))
        activation = Activation[network.activation]
        if network.n_outputs_ != 1:
            raise UntranslatableError("it has several outputs")
        model = Model.from_layers(layers, activation)
        if self.is_binary():
            return _dense(model, network.coefs_[0])
        _require_double(network.coefs_[0])
        return Outputs([model], Link[network.out_activation_], sys.float_info.max, False)


def tree_arrays(tree: Any, leaves: Any) -> TreeArrays:
    nodes = tree.__getstate__()["nodes"]
    fields = [nodes[name] for name in ("feature", "left_child", "right_child", "threshold")]
    return [*fields, leaves, nodes["missing_go_to_left"]], []


def _counted(features: int, members: Sequence[Any]) -> Model:
    trees = [tree_arrays(member.tree_, member.tree_.n_node_samples) for member in members]
    return Model.from_trees(features, trees, comparison=SplitTest.single_at_most, threads=1)


class ForestPredictor(Predictor):
    """A decision tree, random forest or extra trees."""

    def leaf_counts(self) -> Model:
        members = getattr(self.model, "estimators_", [self.model])
        return _counted(self.model.n_features_in_, members[:1])

    def drawn_rows(self) -> Any:
        if not getattr(self.model, "bootstrap", False):
            return super().drawn_rows()
        # The forest draws each tree's rows again when asked, so it is asked about one tree.
        first = copy.copy(self.model)
        first.estimators_ = first.estimators_[:1]
        drawn = np.zeros(first._n_samples, np.uint8)
        drawn[first.estimators_samples_[0]] = 1
        return drawn

    def translate(self, threads: int) -> Translation | Outputs:
        members = getattr(self.model, "estimators_", [self.model])
        if self.model.n_outputs_ != 1:
            raise UntranslatableError("it has several outputs")
        models = [
            Model.from_trees(
                self.model.n_features_in_,
                [tree_arrays(member.tree_, member.tree_.value[:, 0, at]) for member in members],
                comparison=SplitTest.single_at_most,
                averaged=True,
                scale=Scale.probability,
                threads=threads,
            )
            for at in self._classes_to_import(members)
        ]
        takes_missing = members[0].__sklearn_tags__().input_tags.allow_nan
        if not self.is_binary():
            return Outputs(models, Link.identity, _LARGEST_SINGLE, takes_missing)
        # It compares two sums, and the other class's has its own rounding.
        slack = len(members) * DOUBLE_ROUNDOFF
        return Translation(models[0], DOUBLE_ROUNDOFF, slack, _LARGEST_SINGLE, takes_missing)

    def _classes_to_import(self, members: Sequence[Any]) -> Sequence[int]:
        count = len(self.classes or [0])
        if count > 2 and count * sum(each.tree_.node_count for each in members) > _MOST_NODES:
            raise UntranslatableError("its trees are too large to hold once for each class")
        return [1] if self.is_binary() else range(count)

    def predict(self, rows: Any) -> Any:
        return self._for(rows).predict(rows)

    def scores(self, rows: Any) -> Any:
        return self._for(rows).predict_proba(rows) if self.classes else self.predict(rows)

    def _for(self, rows: Any) -> Any:
        """On few rows, one thread is quicker, and it adds the trees in a fixed order."""
        if rows.shape[0] > 20_000:
            return self.model
        serial = copy.copy(self.model)
        serial.n_jobs = None
        return serial


class BoostingPredictor(Predictor):
    def leaf_counts(self) -> Model:
        return _counted(self.model.n_features_in_, self.model.estimators_[:COUNTED_TREES, 0])

    def translate(self, threads: int) -> Translation | Outputs:
        booster = self.model
        # The exponential loss works on half the log-odds.
        factor = 2.0 if booster.loss == "exponential" else 1.0
        if booster.loss not in _BOOSTING_LOSSES or booster.init not in (None, "zero"):
            raise UntranslatableError("the importer does not know its loss or initial estimator")
        step = factor * booster.learning_rate
        bases = factor * booster._raw_predict_init(np.zeros((1, booster.n_features_in_)))
        models = [
            Model.from_trees(
                booster.n_features_in_,
                [tree_arrays(each.tree_, step * each.tree_.value[:, 0, 0]) for each in members],
                comparison=SplitTest.single_at_most,
                base=base,
                threads=threads,
            )
            for members, base in zip(booster.estimators_.T, bases.ravel().tolist(), strict=True)
        ]
        if not self.is_binary():
            return Outputs(models, _BOOSTING_LOSSES[booster.loss], _LARGEST_SINGLE, False)
        ties_positive = models[0].with_cut(math.nextafter(0, -1))
        return Translation(ties_positive, DOUBLE_ROUNDOFF, 0.0, _LARGEST_SINGLE, False)


class HistogramPredictor(Predictor):
    """HistGradientBoosting, whose trees read the categorical features first."""

    def translate(self, threads: int) -> Translation | Outputs:
        booster = self.model
        if booster.loss not in _BOOSTING_LOSSES:
            raise UntranslatableError("the importer does not know its loss")
        models = [
            Model.from_trees(
                booster.n_features_in_,
                self._trees(booster._predictors, "value", at),
                base=base,
                threads=threads,
            )
            for at, base in enumerate(booster._baseline_prediction.ravel().tolist())
        ]
        if self.is_binary():
            return Translation(models[0], DOUBLE_ROUNDOFF)
        return Outputs(models, _BOOSTING_LOSSES[booster.loss])

    def leaf_counts(self) -> Model:
        trees = self._trees(self.model._predictors[:COUNTED_TREES], "count")
        return Model.from_trees(self.model.n_features_in_, trees, threads=1)

    def _trees(self, rounds: Sequence[Any], leaf: str, output: int = 0) -> list[TreeArrays]:
        coded, width = self.categories(), self.model.n_features_in_
        order = np.array([*coded, *(at for at in range(width) if at not in coded)])
        return [histogram_arrays(trees[output], order, leaf) for trees in rounds]

    def categories(self) -> Mapping[int, Sequence[Any]]:
        if getattr(self.model, "_preprocessor", None) is None:
            return {}
        known = self.model._preprocessor.named_transformers_["encoder"].categories_
        positions = np.flatnonzero(self.model.is_categorical_).tolist()
        return {at: labels.tolist() for at, labels in zip(positions, known, strict=True)}

    coded = categories


def histogram_arrays(tree: Any, order: Any, leaf: str = "value") -> TreeArrays:
    # The records are packed, so their fields are copied to align them.
    nodes = tree.nodes
    columns = [
        order[nodes["feature_idx"]],
        np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64)),
        nodes["right"].astype(np.int64),
        nodes["num_threshold"].copy(),
        nodes[leaf].astype(float),
        nodes["missing_go_to_left"].copy(),
        np.where(nodes["is_categorical"], nodes["bitset_idx"].astype(np.int64), -1),
    ]
    return columns, [members_of(bitset) for bitset in tree.raw_left_cat_bitsets]


def members_of(bitset: Any) -> list[int]:
    """The bits that are set in an array of 32-bit words."""
    bits = np.unpackbits(bitset.astype("<u4").view(np.uint8), bitorder="little")
    members: list[int] = np.flatnonzero(bits).tolist()
    return members


PREDICTORS: dict[str, type[Predictor]] = {
    **dict.fromkeys((*_LOGISTIC, *_LINEAR_REGRESSORS), LinearPredictor),
    "LinearSVC": LinearPredictor,
    "PassiveAggressiveClassifier": LinearPredictor,
    "Perceptron": LinearPredictor,
    "RidgeClassifier": LinearPredictor,
    "RidgeClassifierCV": LinearPredictor,
    "SGDClassifier": LinearPredictor,
    **{
        name + task: predictor
        for task in ("Classifier", "Regressor")
        for name, predictor in {
            "DecisionTree": ForestPredictor,
            "ExtraTree": ForestPredictor,
            "ExtraTrees": ForestPredictor,
            "RandomForest": ForestPredictor,
            "GradientBoosting": BoostingPredictor,
            "HistGradientBoosting": HistogramPredictor,
            "MLP": NetworkPredictor,
        }.items()
    },
}
