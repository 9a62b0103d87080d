"""Has production drifted from the audit?"""

from stillfair import _core
from stillfair._arguments import path_of
from stillfair._call import Call, command
from stillfair._outputs import write_outputs
from stillfair._request import data_of, request_of
from stillfair._results.monitor import MonitorResult, PolicyMonitorResult


@command(
    "data state policy against batch_id group decision update truth metric positive truth_positive "
    "threshold update_threshold top rule epsilon scale min_ratio small_groups delta within bins "
    "reference min_share count id cluster max_cluster group_probability missing_group classes "
    "cutoffs range drop_missing missing missing_truth features categorical trust_pickle columns "
    "delimiter encoding decimal sheet report markdown min_cell seed threads"
)
def monitor(call: Call) -> MonitorResult | PolicyMonitorResult:
    """Adds a batch of new rows to the file `state`, and says whether a change is over `epsilon`.

    With `update` it watches the change from `decision` to that, on the same rows. Without, it
    watches the gaps of `decision` against those in the record `against`. However often it is
    called, the chance of ever raising a false alarm is at most `delta`. No alarm is not a pass.
    Under a `policy`, or a policy's record, it watches every test, and they share `delta`.

    The first call fixes the options, and later ones need only the batch and the state. Each keyword
    is the command's option of that name: see `stillfair monitor --help`.
    """
    if call.state is None:
        raise _core.InputError(
            "Give --state: the file in which the monitor remembers earlier batches."
        )
    state = path_of("state", call.state)
    batch_id = None if call.batch_id is None else str(call.batch_id).strip()
    request = request_of(call)
    found = _core.monitor(request, state, batch_id, lambda file: data_of(file, call.reading))
    kind = PolicyMonitorResult if "tests" in found.json else MonitorResult
    result = kind.of(found, call.origin)
    write_outputs(result, request)
    return result
