"""Which family of models a call asks for, whatever form it was given in."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from stillfair import _arguments as arguments
from stillfair._call import Call
from stillfair._core import FamilyOptions, Imported, InputError, Prospected
from stillfair._models.model_file import EncodedModel
from stillfair._origin import Origin
from stillfair._request import named_updates
from stillfair._results.prospect import FamilyResult

MAX_MODELS = 100_000

Found = TypeVar("Found", bound=FamilyResult)


def family_asked(call: Call) -> tuple[Call, FamilyOptions]:
    """The call with any listed models as its updates, and the engine's options."""
    family, parameters, options = call.family, call.parameters, FamilyOptions()
    if family is not None and call.update is not None:
        raise InputError("Give --family to draw models or --update to list them, not both.")
    if isinstance(family, tuple) and len(family) == 2 and isinstance(family[1], Mapping):
        family, parameters = family
    is_estimator = hasattr(family, "fit") and hasattr(family, "get_params")
    if is_estimator:
        from stillfair._families.estimators import Estimators

        options.host(partial(Estimators, family, parameters, call.spec.seed))
    elif parameters is not None:
        raise InputError("parameters needs a scikit-learn style estimator as the family.")
    elif isinstance(family, str):
        options.family = family
    elif family is not None:
        call = replace(call, update=family)

    if call.models is not None:
        # Any other number than that of the listed models gets an error of its own.
        limits = (1, MAX_MODELS + 1) if call.update is None else (-(2**63), 2**63)
        options.models = arguments.whole_number("models", call.models, *limits)
    options.prefer = None if call.prefer is None else str(call.prefer).lower()
    options.max_accuracy_loss = arguments.number("max_accuracy_loss", call.max_accuracy_loss)
    options.rashomon_epsilon = arguments.optional_number("rashomon_epsilon", call.rashomon_epsilon)
    options.train_share = arguments.optional_number("train_share", call.train_share)
    options.plan_rows = bool(call.plan_rows)
    if call.save_model is not None:
        options.save_model = arguments.path_of("save_model", call.save_model)
    return call, options


def model_of(found: Prospected, listed: list[Any], index: int | None = None) -> Any:
    """A member as its user takes it: the one at `index`, or else the chosen one, if any."""
    member = found.member(index)
    if isinstance(member, Imported):
        return EncodedModel(member, found.raw_values)
    return listed[member] if isinstance(member, int) else member


def listed_in(call: Call) -> list[Any]:
    return [model for _, model in named_updates(call.update)]


def result_of(kind: type[Found], found: Prospected, call: Call, origin: Origin) -> Found:
    """`call` is from `family_asked`."""
    fitted = partial(model_of, found, listed_in(call))
    result = kind.of(found.take_result(), _model=fitted(), _fitted=fitted, _rows_for=found.rows_for)
    return result._with(origin=replace(origin, hashes=result._details["hashes"]))
