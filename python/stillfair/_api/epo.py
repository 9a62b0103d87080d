"""The paper's weak audit: a model of the family whose property matches the black box's."""

from stillfair import _core
from stillfair._call import Call, command
from stillfair._families import family_asked, listed_in, model_of
from stillfair._request import request_of
from stillfair._results.epo import EpoResult


@command(
    "data group decision family parameters features categorical models truth metric positive "
    "truth_positive threshold update_threshold rule delta bound within bins min_share count "
    "weight max_weight id drop_missing shifted radius trust_pickle columns delimiter encoding "
    "decimal sheet seed threads",
    rule="same-value",
)
def epo(call: Call) -> EpoResult:
    """The EPO oracle (Algorithm 1): the least audit loss, with ties broken by agreement.

    The loss is |model's value - black box's|, or with `rule="same-gaps"` the largest shift of a
    signed gap. Over a list the result is exact. For a built-in family the loss is
    optimised, and losses under 0.001 tie. For an estimator it is the nearest of `models` draws.

    Every row is used, so none is left to confirm the result: `prospect(prefer="closest")` does
    both. The keywords are those of `prospect`.
    """
    call, options = family_asked(call)
    found = _core.epo(request_of(call), options)
    return EpoResult.of(found.take_result(), _model=model_of(found, listed_in(call)))
