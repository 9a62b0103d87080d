"""Endpoints and costly functions as models like any other, which answer every row."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from stillfair._arguments import is_address, path_of, repeated
from stillfair._call import Call
from stillfair._core import Census, InputError, Request, Source, Spec
from stillfair._models.frames import Features, Picked
from stillfair._models.host import host_models
from stillfair._models.mlflow_folders import require_outside
from stillfair._models.predictor import Predictor, Translation, UntranslatableError
from stillfair._queries import asking, models_in
from stillfair._queries.black_box import BlackBox
from stillfair._queries.endpoint import require_apart
from stillfair._request import files_of, named_updates, request_of
from stillfair._tables import Batch


class _Answered(Predictor):
    """Its answers come through a journal. `model` is the function, or None for an endpoint."""

    may_be_random = False

    def __init__(self, census: Census, model: Any) -> None:
        self.model, self.names, self._census = model, census.features, census

    def translate(self, threads: int) -> Translation:
        raise UntranslatableError(f"it is {'an endpoint' if self.model is None else 'a function'}")

    def rows(self, features: Features, picked: Picked = None) -> Batch:
        return features.batch

    def predict(self, rows: Batch) -> Any:
        return self._census.answers(rows)

    scores = predict

    def seeded(self, scored: bool) -> None:
        return None


class EveryRow(ExitStack):
    """A call's black boxes. `spec` is a record's, where that says how to read them."""

    def __init__(self, call: Call, spec: Spec | None = None) -> None:
        super().__init__()
        self._call, self._spec = call, spec
        self._censuses: list[Census] = []

    def request_of(self, call: Call) -> Request:
        self._censuses.clear()
        models, updates = models_in(call), named_updates(call.update)
        places = _asked_among(call, models)
        blank = ["" if is_address(model) else model for model in models]
        update = call.update
        if any(map(is_address, models[1:])):
            names = [name for name, _ in updates]
            update = dict(zip(names, blank[1:], strict=True)) if any(names) else blank[1:]
        call = replace(call, decision=blank[0], update=update)
        request = request_of(call)
        sources: list[Any] = [request.decision, *request.updates]
        for at, source in self._sources(request_of(call), models, sources, places).items():
            sources[at] = source
        request.decision, request.updates = sources[0], sources[1:]
        self._watch(request)
        return request

    def add_to_updates(self, request: Request, models: Sequence[Any]) -> None:
        """For a request that has only updates, with a name alone for each endpoint."""
        every, alone = [None, *models], Request()
        alone.spec, alone.host_models = request.spec, request.host_models
        if self._call.journal is not None:
            alone.data_files = list(files_of(self._call.data))
            journals = filter(None, repeated(self._call.journal))
            require_outside(models, [path_of("journal", each) for each in journals])
        sources: list[Any] = [None, *request.updates]
        asked = self._sources(alone, every, sources, _asked_among(self._call, every))
        request.updates = [asked.get(at, source) for at, source in enumerate(sources)][1:]
        self._watch(request)

    def notes(self) -> list[str]:
        return [note for census in self._censuses for note in census.journal.notes()]

    def _sources(
        self, alone: Request, models: Sequence[Any], sources: Sequence[Any], places: list[int]
    ) -> dict[int, Source]:
        """`alone` is a request to spare, which is made to hold each black box in turn."""
        call, found = self._call, {}
        boxes = [self.enter_context(closing(BlackBox(call, models[at]))) for at in places]
        require_apart([box.endpoint for box in boxes if box.endpoint])
        journals = asking.journals_of(call, len(places))
        # A run would wait for its own hold on the file.
        if len({path_of("journal", j).resolve() for j in journals if j}) < sum(map(bool, journals)):
            raise InputError("Give each model a --journal of its own.")
        alone.spec = self._spec or alone.spec
        for at, box, journal in zip(places, boxes, journals, strict=True):
            source = sources[at]
            if box.endpoint:
                source = asking.named(source.name or box.endpoint.name)
            alone.decision, alone.updates = (Source.named(""), [source]) if at else (source, [])
            census = Census(alone, asking.options_of(call, journal), box)
            self.enter_context(asking.holding(census.journal))
            self._censuses.append(census)
            model = _Answered(census, None if box.endpoint else models[at])
            found[at] = asking.named(source.name, Source.live(model))
        return found

    def _watch(self, request: Request) -> None:
        request.host_models = host_models(self._call)
        for census in self._censuses:
            census.watch(request)


def _asked_among(call: Call, models: Sequence[Any]) -> list[int]:
    """The endpoints, or else the one model that a journal can be for. The first is the decision."""
    asking.require_endpoint_for_its_options(call, list(models))
    if places := [at for at, model in enumerate(models) if is_address(model)]:
        return places
    places = [at for at, model in enumerate(models) if callable(model)]
    if not (places := [at for at in places if at] or places):
        option = "--batch-size" if call.journal is None else "--journal"
        raise InputError(f"{option} needs --queries, an endpoint or a function.")
    return places
