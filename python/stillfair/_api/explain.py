"""Where is the gap largest, or where did an update move it, and through which features?"""

from stillfair import _core
from stillfair._call import Call, command
from stillfair._outputs import kept
from stillfair._queries.shuffler import Shuffler
from stillfair._request import request_of
from stillfair._results.explain import ExplainResult


@command(
    "data group decision update features categorical truth metric positive truth_positive "
    "threshold update_threshold top rule epsilon scale min_ratio small_groups delta bound within "
    "bins reference min_share count weight max_weight id cluster max_cluster group_probability "
    "missing_group classes cutoffs range drop_missing missing missing_truth shifted radius "
    "trust_pickle columns delimiter encoding decimal sheet against fresh force report markdown csv "
    "min_cell policy seed threads"
)
def explain(call: Call) -> ExplainResult:
    """Finds the segments where a gap stands out, or with `update`, where its change does.

    With no `group`, it finds where the model errs, or where the update does worse. A segment has
    up to three conditions on `features`, or else on those that the models read. It is found on half
    of the rows and confirmed on the rest, and the chance of any wrong confirmation is at most
    `delta` (0.05). Given models, it also says how much of the figure goes with each feature.

    Rows that were searched can judge no later update, so give other rows than a check's. Each
    keyword is the command's option of that name: see `stillfair explain --help`.
    """
    request = request_of(call)
    found = _core.explain(request, Shuffler(call))
    return kept(ExplainResult.of(found, _reading=call.reading), call.origin, request)
