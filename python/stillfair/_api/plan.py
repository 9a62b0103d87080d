"""How many rows do I need?"""

from stillfair import _core
from stillfair._arguments import number, number_list, whole_number
from stillfair._call import Call, command
from stillfair._results.plan import PlanResult


@command(
    "metric range disagreement updates shares rule epsilon delta bound max_cluster vc_dimension "
    "classes seed threads"
)
def plan(call: Call) -> PlanResult:
    """The rows at which an update that leaves the gaps unchanged passes 80% of the time.

    `disagreement` is the expected share of differing decisions, `updates` how many are checked
    together, and `shares` the groups' relative sizes. The paper's bounds stand beside the answer.
    With `max_cluster`, it plans for clusters of that many rows that all change together.
    For a mean, `disagreement` is the standard deviation of a row's change, within `range`.
    For AUC, it is the share of pairs that change order, and the rows are those of the rarer truth.
    `classes` lists all the labels of a model with more than two.
    """
    dimension = call.vc_dimension
    found = _core.plan(
        call.spec,
        number("disagreement", call.disagreement),
        whole_number("updates", call.updates, least=1),
        number_list("shares", call.shares),
        None if dimension is None else whole_number("vc_dimension", dimension, least=1),
        call.thread_count,
    )
    # A bound of the paper's can be too large for the engine's whole numbers.
    return PlanResult.of(found, paper={key: int(n) for key, n in found.json["paper"].items()})
