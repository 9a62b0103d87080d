"""A model as its own library runs it. Each importer extends this with a translation."""

import inspect
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from stillfair._core import Imported, InputError, Link, Model
from stillfair._models.frames import Features, Picked
from stillfair._tables.arrays import is_instance
from stillfair._text import printable

SINGLE_ROUNDOFF = 2.0**-24
# Wider than a double's own, for the few steps that libraries take beside the sums that we bound.
DOUBLE_ROUNDOFF = 2.0**-50
# A booster's trees differ in shape, so this many are looked at for the most telling leaf counts.
COUNTED_TREES = 16


class UntranslatableError(Exception):
    """The model must run through its own predict. The message says why."""


class Translation(NamedTuple):
    """The engine's, in its order."""

    model: Model
    roundoff: float = 0.0  # of the library's arithmetic; 0 if ours is the only one
    slack: float = 0.0  # further difference in the score
    # The feature values that the library accepts.
    largest: float = math.inf
    takes_missing: bool = True
    # Whether the model's scale is that of the library's probabilities or scores.
    takes_threshold: bool = True


class Outputs(NamedTuple):
    """The engine's OutputModel, in its order: of a regressor, or a score for each class."""

    scores: list[Model]
    link: Link = Link.identity
    largest: float = math.inf
    takes_missing: bool = True
    gives_probabilities: bool = True


class Predictor:
    """Anything with `predict`, or a callable."""

    names: Sequence[str] | None = None  # its features, if it names them
    width: int | None = None  # their number, if it knows
    classes: Sequence[Any] | None = None  # its labels, if it knows
    texts: Sequence[int] = ()  # the positions of features that are known to be texts
    notes: Sequence[str] = ()
    absent_value = 0.0  # what it reads where a sparse matrix holds nothing
    # Whether its two probabilities are a softmax of minus and plus its score.
    is_softmax = False
    may_be_random = True
    from_prospect = False
    has_labels = True  # or else its class 1 is the positive decision, whatever --positive is
    is_pipeline = False
    linear_class = ""
    # A booster or our own model, as the engine has read it. That stands for `translate` and
    # `leaf_counts`, and says how the columns are read.
    imported: Imported | None = None

    def __init__(self, model: Any) -> None:
        self.model = model
        self.names = _listed(getattr(model, "feature_names_in_", None))
        self.width = getattr(model, "n_features_in_", None)
        self.classes = _listed(getattr(model, "classes_", None))

    @property
    def gives_probabilities(self) -> bool:
        return hasattr(self.model, "predict_proba")

    @property
    def gives_only_labels(self) -> bool:
        return not (self.gives_probabilities or hasattr(self.model, "decision_function"))

    def translate(self, threads: int) -> Translation | Outputs:
        if not hasattr(self.model, "predict"):
            raise UntranslatableError("it is a function")
        raise UntranslatableError(f"there is no importer for {type(self.model).__name__}")

    def leaf_counts(self) -> Model | None:
        """Some of its trees, whose leaves hold their numbers of training rows."""
        return None

    def drawn_rows(self) -> Any:
        """Marks the training rows that those trees were fitted to. Empty if they had them all."""
        return np.empty(0, np.uint8)

    def likely_names(self) -> Sequence[str]:
        """Names that it carries, which may or may not be those of the columns that it reads."""
        return ()

    def dropped(self) -> Collection[int]:
        """The positions of features that it must be given, and surely does not read."""
        return ()

    def coded(self) -> Mapping[int, Sequence[Any]]:
        """The labels of the features that the translated model reads as a label's index."""
        return {}

    def categories(self) -> Mapping[int, Sequence[Any]]:
        """The labels that it knows for features at these positions."""
        return {}

    @property
    def gives_class_numbers(self) -> bool:
        """Whether its `scores` only number the classes of a model that does not list them."""
        return False

    @property
    def takes_polars(self) -> bool:
        return True

    @cached_property
    def _column_kinds(self) -> dict[str, str]:
        return {}

    def rows(self, features: Features, picked: Picked = None) -> Any:
        """All or some rows, in the form that the methods below take."""
        rows = features.own_rows(
            picked,
            self.names,
            self.categories(),
            self._column_kinds,
            polars=self.takes_polars,
            texts=self.texts,
        )
        if self.names is not None or self.width is None:
            return rows
        # A frame with numbered columns gives a model no names, yet its categories count.
        if features.has_pandas_categories() and not any(isinstance(name, str) for name in rows):
            return rows
        return np.asarray(rows)

    def predict(self, rows: Any) -> Any:
        """A label for each row, or from a model that has none, a score."""
        return _method(self.model, False)(rows)

    def scores(self, rows: Any) -> Any:
        """Probabilities, a column for each class; failing that, one score for each row."""
        if self.is_softmax:
            # scikit-learn 1.8 dropped this rule, and so misreads the models of earlier versions.
            lean = np.tanh(self.model.decision_function(rows))
            return np.stack([1 - lean, 1 + lean], axis=1) / 2
        return _method(self.model, True)(rows)

    def seeded(self, scored: bool) -> Callable[[Any, int], Any] | None:
        """`scores` or `predict` as a function of the rows and a seed, if it takes one."""
        method = _method(self.model, scored)
        # A pipeline hands its keywords to its last step.
        last = (
            self.model.steps[-1][1]
            if is_instance(self.model, "sklearn.pipeline", "Pipeline")
            else self.model
        )
        try:
            parameters = inspect.signature(_method(last, scored)).parameters
        except (TypeError, ValueError):  # some compiled functions have no signature
            return None
        keyword = next((name for name in ("random_state", "seed") if name in parameters), None)
        return None if keyword is None else lambda rows, seed: method(rows, **{keyword: seed})

    def margins(self, rows: Any) -> Any:
        """What the translated model's scores should be, if the library can say so cheaply."""
        return None

    @contextmanager
    def refusing(self, name: str) -> Iterator[None]:
        """A model may raise anything if it is damaged, or the rows are not those it expects."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            cause = printable(str(error).strip().partition("\n")[0][:500])
            if not isinstance(error, ValueError):
                cause = f"{type(error).__name__}: {cause}"
            raise InputError(f"{name} refused these rows: {cause}") from error

    def is_binary(self) -> bool:
        """Otherwise it is a regressor, or has more classes."""
        if self.classes is None:
            return False
        if isinstance(self.classes[0], np.ndarray) or len(self.classes) < 2:
            raise UntranslatableError("it does not choose one of several classes")
        return len(self.classes) == 2


def _method(model: Any, scored: bool) -> Any:
    names = ("predict_proba", "decision_function", "predict") if scored else ("predict",)
    return next((getattr(model, name) for name in names if hasattr(model, name)), model)


def _listed(values: Any) -> list[Any] | None:
    if values is None:
        return None
    return values.tolist() if isinstance(values, np.ndarray) else list(values)
