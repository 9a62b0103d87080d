"""A live model as the engine takes it. The engine's LiveModel explains each member."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stillfair._core import InputError, Model
from stillfair._models.frames import plain_labels
from stillfair._models.mitigated import told_groups
from stillfair._models.objects import predictor_for
from stillfair._models.own_predict import Asked
from stillfair._models.pipelines import nonlinear_step
from stillfair._models.predictor import Outputs, Translation, UntranslatableError

_UNKNOWN_LAYOUT = (AttributeError, LookupError, TypeError, ValueError)


class Live:
    flaw = ""
    files_sha256: str | None = None
    translation: Translation | Outputs | str = ""
    categories: Sequence[Any] = ()
    coded: Sequence[Any] = ()
    dropped: Sequence[int] = ()
    drawn_rows = np.empty(0, np.uint8)

    def __init__(
        self,
        model: Any,
        threads: int,
        features: list[str],
        groups: list[str],
        signature: Sequence[str] = (),
    ) -> None:
        self.predictor = predictor = told_groups(
            predictor_for(model), signature or features, groups
        )
        self._is_named_by_signature = bool(signature) and not predictor.names
        if self._is_named_by_signature:
            predictor.names = signature
        try:
            if categories := predictor.categories():
                self.categories = _known_labels(categories)
            if coded := predictor.coded():
                self.coded = _known_labels(coded)
            self.dropped = sorted(map(int, predictor.dropped()))
        except _UNKNOWN_LAYOUT as error:
            self.flaw = f": {error!r}"
            return
        try:
            if predictor.imported is None:
                self.translation = predictor.translate(threads)
        except UntranslatableError as reason:
            self.translation = str(reason)
        except InputError as error:
            self.flaw = f". {error}"
        except _UNKNOWN_LAYOUT as error:
            self.translation = f"the importer does not know its layout ({error})"

    def leaf_counts(self) -> Model | None:
        try:
            if (counted := self.predictor.leaf_counts()) is not None:
                self.drawn_rows = self.predictor.drawn_rows()
        except (ArithmeticError, *_UNKNOWN_LAYOUT):
            # Counts play no part in deciding, so a model may lack them or hold them damaged.
            return None
        return counted

    def nonlinear_step(self) -> str:
        return nonlinear_step(step for _, step in self.predictor.model.steps[:-1])

    def state_hash(self, column_keys: list[str]) -> str | None:
        from stillfair._models.state_hash import state_sha256

        # Nothing tells one model at an endpoint from another.
        if self.predictor.model is None:
            return None
        return state_sha256([self.predictor.model, column_keys])

    def asked(self, takes_likely_names: bool, **terms: Any) -> Asked:
        # The engine has found the columns by now, and the model was fitted without their names.
        if self._is_named_by_signature:
            self.predictor.names = None
        if takes_likely_names:
            self.predictor.names = self.predictor.likely_names()
        return Asked(self.predictor, **terms)


def _known_labels(labels: Mapping[int, Sequence[Any]]) -> list[dict[str, Any]]:
    return [
        {"position": at, "labels": plain_labels(known), "spellings": list(map(str, known))}
        for at, known in labels.items()
    ]
