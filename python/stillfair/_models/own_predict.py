"""Decisions from a model's own methods."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from stillfair._core import Bits, InputError
from stillfair._models.chance import BLOCK_ROWS, require_repeated, seed_of, stream_of
from stillfair._models.frames import Features, Picked
from stillfair._models.named_scores import by_name, has_names
from stillfair._models.plain import plain
from stillfair._models.predictor import UntranslatableError
from stillfair._models.thread_pools import on_one_thread
from stillfair._tables import Batch, open_table
from stillfair._tables.arrays import sliceable, takeable, to_arrow
from stillfair._text import quoted

_OWN_ROWS = 1 << 16


@dataclass(frozen=True)
class Asked:
    """A predictor, and what a call asks of it. The engine's LiveModel explains the methods."""

    predictor: Any
    name: str
    threshold: float | None
    columns: Sequence[str]
    categorical: Sequence[int]
    # Whether each of its classes is positive, the classes by their keys, and --positive.
    positive: Sequence[bool]
    labels: Mapping[str, str]
    wanted: Sequence[str]
    # With the name of a monitor's batch.
    seed: tuple[int, str]
    # Where each call is paid for, or a record is only recomputed.
    asks_once: bool
    # Whether the engine wants the scores themselves, for --top.
    ranked: bool
    # A refusal, where only names on its scores could give --positive a use.
    if_unnamed: str

    @property
    def subject(self) -> str:
        return f"The model {quoted(self.name)}"

    @property
    def inverted(self) -> bool:
        return list(self.positive) == [True, False]

    def reader(self) -> Callable[[Batch], Iterator[Bits | Batch]]:
        return _OwnPredict(self).read

    def outputs(self, batch: Batch) -> Any:
        return plain(np.asarray(_OwnPredict(self).outputs(batch), object).tolist())

    def answers(self, batch: Batch, picked: Any, with_margins: bool) -> tuple[Bits, list[float]]:
        rows = self.rows(batch, picked)
        with self._aside(batch, picked):
            decisions = _decisions(self, np.asarray(_outputs(self, rows, picked.size)))
            with self.refusing():
                margins = self.predictor.margins(rows) if with_margins else None
        return decisions, [] if margins is None else np.ravel(margins).tolist()

    def depends_on_code(self, batch: Batch, picked: Any, code: float) -> bool:
        rows, cut = self.rows(batch, picked), self.threshold
        # A bare booster gives the second class's probability.
        cut = 1 - cut if cut is not None and self.inverted else cut
        with self._aside(batch, picked), self.refusing():
            first, second = (
                each.predict(rows) if cut is None else each.scores(rows) >= cut
                for each in (self.predictor, self.predictor.with_missing(code))
            )
        return not np.array_equal(first, second)

    def transformed(self, batch: Batch, lenient: bool) -> Features | str:
        excused = (UntranslatableError, InputError) if lenient else (UntranslatableError,)
        try:
            last: Features = self.predictor.transformed(self._features(batch))
        except excused as reason:
            return str(reason)
        return last

    def probe(self, batch: Batch, moved: Sequence[str], step: float) -> Batch:
        steps = step * np.eye(len(moved), len(moved) + 1, 1)
        first_row = np.zeros(len(moved) + 1, np.int64)
        fixed = set(self.columns) - set(moved)
        rows = {column: takeable(batch.known(column)).take(first_row) for column in fixed}
        [probe] = open_table(rows | dict(zip(moved, steps, strict=True))).batches(self.columns)
        return probe

    def rows(self, batch: Batch, picked: Picked = None) -> Any:
        return self.predictor.rows(self._features(batch), picked)

    def refusing(self) -> AbstractContextManager[None]:
        return self.predictor.refusing(self.subject)  # type: ignore[no-any-return]

    def _aside(self, batch: Batch, picked: Any) -> AbstractContextManager[None]:
        are_few = batch.rows >= max(_OWN_ROWS, 64 * picked.size)
        return on_one_thread(self.predictor.model) if are_few else nullcontext()

    def _features(self, batch: Batch) -> Features:
        return Features(batch, tuple(self.columns), frozenset(self.categorical))


class _OwnPredict:
    """Runs a model on one batch after another."""

    def __init__(self, source: Asked) -> None:
        if source.ranked and source.predictor.gives_class_numbers:
            raise InputError(
                f"{source.subject} gives only the number of a class, which is no score. Give its "
                "XGBClassifier, or train it with multi:softprob."
            )
        self._source = source
        self._seeded = source.predictor.seeded(source.threshold is not None)
        self._stream = ""
        self._asks_twice = source.predictor.may_be_random and not source.asks_once

    def read(self, batch: Batch) -> Iterator[Bits | Batch]:
        """In parts of a bounded size, or of one seed's block."""
        step, before = _OWN_ROWS, 0
        if self._seeded:
            step, before = BLOCK_ROWS, batch.first_row % BLOCK_ROWS
        for start in range(-before, batch.rows, step):
            yield self._read(batch.part(max(start, 0), step + min(start, 0)))

    def outputs(self, batch: Batch) -> Any:
        source, seeded = self._source, self._seeded
        if seeded is None:
            return _outputs(source, source.rows(batch), batch.rows)
        if not batch.first_row:
            self._stream = stream_of(source.seed, source.columns, batch)
        # Copies of the first row use up the draws of the block's rows in earlier batches.
        block, before = divmod(batch.first_row, BLOCK_ROWS)
        picked = np.maximum(np.arange(-before, batch.rows), 0)
        rows, seed = source.rows(batch, picked), seed_of(self._stream, block)
        return _outputs(source, rows, picked.size, lambda rows: seeded(rows, seed))[before:]

    def _read(self, batch: Batch) -> Bits | Batch:
        source = self._source
        outputs = self.outputs(batch)
        if self._asks_twice:
            self._asks_twice = False
            require_repeated(source.subject, outputs, self.outputs(batch))
        if source.positive and not source.ranked:
            return _decisions(source, np.asarray(outputs))
        if source.positive:
            outputs = _scores(source, np.asarray(outputs))
        elif source.labels or (source.ranked and hasattr(source.predictor.model, "n_features_in_")):
            # A regressor's two targets are not the scores of two classes.
            outputs = _one_each(source, np.asarray(outputs))
        if source.threshold is not None and np.shape(outputs)[1:] == (2,):
            if source.wanted:
                raise InputError(
                    f"{source.subject} gives two columns with no names, among which --positive "
                    "cannot choose. Return the score of the positive decision."
                )
            outputs = np.asarray(outputs)[:, 1]
        column = to_arrow(sliceable(outputs, source.name), source.name)
        return Batch(batch.table, batch.first_row, batch.rows, {source.name: column})


def _outputs(
    source: Asked, rows: Any, count: int, method: Callable[[Any], Any] | None = None
) -> Any:
    predictor, scored = source.predictor, source.threshold is not None
    with source.refusing():
        given = (method or (predictor.scores if scored else predictor.predict))(rows)
        outputs = by_name(source.subject, source.labels, source.wanted, given) if scored else given
    if source.if_unnamed and not has_names(given):
        raise InputError(source.if_unnamed)
    found = len(outputs) if hasattr(outputs, "__len__") and getattr(outputs, "ndim", 1) != 0 else 1
    if found != count or isinstance(outputs, str | dict) or outputs is None:
        raise InputError(
            f"{source.subject} must give one output for each row of a batch, but gave {found:,} "
            f"for {count:,}."
        )
    if hasattr(given, "iloc") and hasattr(rows, "iloc") and not _in_order(given.index, rows.index):
        raise InputError(
            f"{source.subject} gave a pandas object whose index is not that of its rows. Return "
            "the outputs in the rows' order."
        )
    return outputs


def _decisions(source: Asked, outputs: Any) -> Bits:
    """For a model whose classes are known."""
    predictor, count = source.predictor, len(outputs)
    if source.threshold is None or predictor.gives_only_labels:
        labels = _one_each(source, outputs) if source.threshold is None else outputs.reshape(-1)
        matches = [labels == label for label in predictor.classes or ()]
        if labels.size == count and np.logical_or.reduce(matches).all():
            if source.threshold is not None and not 0 < source.threshold <= 1:
                raise InputError(
                    f"{source.subject} gives only labels, so a threshold of {source.threshold:g} "
                    "would decide every row alike. Give none, or 0.5."
                )
            positive = list(compress(matches, source.positive))
            return Bits.from_bools(np.logical_or.reduce(positive))
    if source.threshold is None:
        raise InputError(
            f"{source.subject} gave outputs that are not its classes. If they are scores, give "
            "--threshold."
        )
    scores = _scores(source, outputs)
    if predictor.gives_probabilities and not 0 <= source.threshold <= 1:
        raise InputError(
            f"The threshold is {source.threshold:g}, but the model {quoted(source.name)} gives "
            "probabilities. Use one from 0 to 1."
        )
    return Bits.from_bools(scores >= source.threshold)


def _scores(source: Asked, outputs: Any) -> Any:
    """Of the positive classes."""
    predictor = source.predictor
    if source.ranked and predictor.gives_only_labels and np.isin(outputs, predictor.classes).all():
        raise InputError(f"{source.subject} gives only labels, which cannot be ranked or cut.")
    if outputs.shape[1:] == (len(source.positive),) and predictor.gives_probabilities:
        scores = outputs[:, list(source.positive)].sum(axis=1, dtype=float)
    elif len(source.positive) == 2 and not all(source.positive):
        scores = _one_each(source, outputs).astype(float)
        if source.inverted:
            scores = (1 if predictor.gives_probabilities else 0) - scores
    else:
        option = "--top or --cutoffs" if source.ranked else "--threshold"
        raise InputError(f"{source.subject} gives no probabilities for {option}.")
    if np.isnan(scores).any():
        raise InputError(f"{source.subject} gave a score that is not a number.")
    return scores


def _in_order(given: Any, asked: Any) -> bool:
    return bool(given.equals(asked) or np.array_equal(given, np.arange(len(asked))))


def _one_each(source: Asked, outputs: Any) -> Any:
    if outputs.size != len(outputs):
        raise InputError(f"{source.subject} gives several outputs for each row.")
    return outputs.reshape(-1)
