"""ONNX files, which ONNX Runtime runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillfair._models.frames import Features, Picked
from stillfair._models.onnx_graph import Graph
from stillfair._models.predictor import Predictor, Translation, UntranslatableError
from stillfair._text import listed

_NUMBER_TYPES = {"float": "float32", "double": "float64"}
_FRACTIONS = ("tensor(float", "tensor(double", "seq(map(")
# scikit-learn lists a missing category last, and its converter writes that as Python prints it.
_MISSING_CATEGORIES = ("nan", "None", "<NA>")


class OnnxPredictor(Predictor):
    """Several inputs are columns of those names. A single input is a matrix of features."""

    def __init__(self, data: bytes, threads: int = 0) -> None:
        import onnxruntime

        self.data = data
        graph = Graph(data)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        self.model = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
        self.feeds = self.model.get_inputs()
        self.from_prospect = self.model.get_modelmeta().producer_name == "stillfair"
        self.has_labels = not self.from_prospect
        if len(self.feeds) > 1 or self.from_prospect:
            self.names = [feed.name for feed in self.feeds]
        elif isinstance(width := [*self.feeds[0].shape, 1][1], int):
            self.width = width
        outputs = self.model.get_outputs()
        self.label = next((o.name for o in outputs if not o.type.startswith(_FRACTIONS)), None)
        self.score = next((o.name for o in outputs if o.type.startswith(_FRACTIONS)), None)
        self.classes = graph.classes(self.label) if self.label else None
        self._margins = self.label is not None and graph.gives_margins(self.label)
        self._texts = graph.categories(
            {
                feed.name: [at] if self.names else range(self.width or 0)
                for at, feed in enumerate(self.feeds)
            }
        )

    @property
    def gives_probabilities(self) -> bool:
        return self.score is not None and not (self._margins and len(self.classes or ()) == 2)

    @property
    def gives_only_labels(self) -> bool:
        return self.score is None

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxPredictor, (self.data,)

    def translate(self, threads: int) -> Translation:
        raise UntranslatableError("ONNX Runtime runs ONNX files")

    def rows(self, features: Features, picked: Picked = None) -> Any:
        feeds = {}
        for at, feed in enumerate(self.feeds):
            positions = [at] if self.names else range(len(features.columns))
            columns = [self._column(features, position, feed.type[7:-1]) for position in positions]
            feeds[feed.name] = columns[0] if len(feed.shape) == 1 else np.stack(columns, axis=1)
        return feeds

    def _column(self, features: Features, position: int, kind: str) -> NDArray[Any]:
        if kind == "string":
            known = self._texts.get(position, self._texts.get(None, []))
            # An ONNX text has no missing value. Imputers take the empty text for one.
            blank = (
                known[-1] if known and known[-1] in _MISSING_CATEGORIES and "" not in known else ""
            )
            texts = features.respelled(position, known)
            return np.array([blank if text != text else str(text) for text in texts], object)
        return features.numbers(position, _NUMBER_TYPES.get(kind, kind))

    def predict(self, rows: Any) -> Any:
        return self._run([self.label or self.score], rows)[0]

    def scores(self, rows: Any) -> Any:
        if self.label is None or self.score is None:
            return self.predict(rows)
        labels, scores = self._run([self.label, self.score], rows)
        labels, columns = labels.reshape(-1), scores.reshape(len(scores), -1)
        if not self.gives_probabilities:
            # An SVM's margin is written with the opposite sign to a linear model's.
            scores, second = columns[:, -1], labels == (self.classes or ())[-1]
            scores = -scores if np.where(second, scores, -scores).sum() < 0 else scores
            columns = scores[:, None]
        if self.classes or np.isin(labels, range(max(columns.shape[1], 2))).all():
            _require_agreement(labels, columns, self.classes or range(max(columns.shape[1], 2)))
        return scores

    def _run(self, outputs: list[str | None], feeds: dict[str, Any]) -> list[Any]:
        """A model exported for a fixed number of rows gets that many at a time."""
        count = len(feeds[self.feeds[0].name])
        fixed = self.feeds[0].shape[:1]
        step = fixed[0] if fixed and isinstance(fixed[0], int) and fixed[0] > 0 else count
        parts = []
        for first in range(0, count, step):
            rows = np.minimum(np.arange(first, first + step), count - 1)
            feed = feeds if step == count else {name: part[rows] for name, part in feeds.items()}
            parts.append(list(map(self._as_array, self.model.run(outputs, feed))))
        return [np.concatenate(output)[:count] for output in zip(*parts, strict=True)]

    def _as_array(self, output: Any) -> Any:
        if not isinstance(output, list):
            return output
        return [[row[label] for label in self.classes or sorted(row)] for row in output]


def _require_agreement(labels: Any, columns: Any, classes: Sequence[Any]) -> None:
    """A graph may label at any cut, but a class's rows must be those that score higher for it."""
    chosen = np.stack([labels == label for label in classes], axis=1)
    if columns.shape[1] == 1 and len(classes) == 2:
        columns = np.hstack([-columns, columns])
    if columns.shape == chosen.shape and chosen.any(axis=1).all():
        # Among several classes, a narrow winner may score less than another row's runner-up.
        if len(classes) > 2 and chosen[np.arange(len(labels)), columns.argmax(axis=1)].mean() > 0.5:
            return
        if not any(
            own.any() and not own.all() and column[own].mean() < column[~own].mean()
            for own, column in zip(chosen.T, columns.T, strict=True)
        ):
            return
    raise ValueError(
        f"its scores for {listed(map(str, classes))} contradict its own labels. Leave out "
        "--threshold to use the labels, or export the model again."
    )
