"""One call's queries, from its options until its result has been written."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from stillfair import _arguments as arguments
from stillfair._call import Call
from stillfair._core import Asking, InputError, Journaled, QueryOptions, Request, Source
from stillfair._queries import ENDPOINT_OPTIONS, is_asked, models_in
from stillfair._queries.black_box import BlackBox
from stillfair._request import named_updates, request_of

MAX_QUERIES = 10_000_000


@contextmanager
def asking_for(call: Call, listed: Any = None) -> Iterator[tuple[Asking, Request]]:
    """The black box is a check's update, and otherwise the decision."""
    is_check = call.command == "check"
    name, model = None, call.decision
    if is_check:
        if len(updates := named_updates(call.update)) != 1:
            raise InputError("With --queries, give one --update: the model to ask.")
        if arguments.is_address(call.decision):
            raise InputError(
                "--queries limits the questions to the update, and the audited model decides every "
                "row. Save its decisions with stillfair.decide, and give them as a column."
            )
        [(name, model)] = updates
    require_endpoint_for_its_options(call, [model])
    options = options_of(call, *journals_of(call, 1))
    with closing(BlackBox(call, model)) as box:
        call = call if is_check else replace(call, update=listed)
        if not box.endpoint:
            request = request_of(call)
        elif is_check:
            request = request_of(replace(call, update=""))
            request.updates = [named(name or box.endpoint.name)]
        else:
            request = request_of(replace(call, decision=""))
            request.decision = named(box.endpoint.name)
        asking = Asking(request, is_check, options, box)
        with holding(asking.journal):
            yield asking, request


def replay_request(call: Call) -> Request:
    """To verify a record of queries. Its journal stands in the place of an update."""
    if is_asked(replace(call, journal=None), models_in(call)) or call.update is not None:
        raise InputError(
            "The record is of queries, and no model is asked. Give only its --journal."
        )
    request, journal = request_of(call), Source()
    journal.file = arguments.path_of("journal", *journals_of(call, 1))
    request.updates = [journal]
    return request


@contextmanager
def holding(journal: Journaled) -> Iterator[None]:
    """Until the result has been written, so that a failure before then loses no answer."""
    is_delivered = False
    try:
        yield
        is_delivered = True
    except InputError as error:
        if kept := journal.kept():
            raise InputError(f"{error} {kept}") from None
        raise
    finally:
        journal.close(is_delivered)


def named(name: str, source: Source | None = None) -> Source:
    source = source or Source()
    source.name = name
    return source


def require_endpoint_for_its_options(call: Call, models: list[Any]) -> None:
    for option in ENDPOINT_OPTIONS:
        if getattr(call, option) is not None and not any(map(arguments.is_address, models)):
            raise InputError(f"--{option.replace('_', '-')} is for an endpoint.")


def journals_of(call: Call, count: int) -> list[Any]:
    given = arguments.repeated(call.journal) or [None] * count
    if len(given) != count:
        raise InputError(f"Give --journal once for each model that is asked: {count:,} in all.")
    return given


def options_of(call: Call, journal: Any) -> QueryOptions:
    options = QueryOptions()
    if call.queries is not None:
        options.queries = arguments.whole_number("queries", call.queries, 1, MAX_QUERIES + 1)
    options.scope = str(call.scope or options.scope).lower()
    if call.batch_size is not None:
        options.batch_size = arguments.whole_number("batch_size", call.batch_size, 1, 100_001)
    if journal is not None:
        options.journal = arguments.path_of("journal", journal)
    return options
