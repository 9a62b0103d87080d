"""What are the group rates, gaps and ratios, and how sure are they?"""

from typing import Any

from stillfair import _core
from stillfair._call import Call, command
from stillfair._outputs import kept
from stillfair._queries import full_request, wants_queries
from stillfair._results.audit import NO_VERDICT, AuditResult, Ll144Result
from stillfair._results.policy import PolicyAuditResult


@command(
    "data group decision truth metric positive truth_positive threshold top rule epsilon scale "
    "min_ratio small_groups delta bound within bins reference min_share count weight max_weight id "
    "cluster max_cluster group_probability missing_group classes cutoffs range drop_missing "
    "missing missing_truth shifted radius features categorical trust_pickle queries scope journal "
    "batch_size timeout retries rate_limit columns delimiter encoding decimal sheet layout "
    "above_median unknown checks save force report junit markdown csv min_cell policy seed threads"
)
def audit(call: Call) -> AuditResult | Any:
    """Each group's rate, and the gap and ratio between groups, with intervals.

    `data` is a path or a table. `group`, `decision` and the other columns are names in it, or
    arrays. With `truth` and no `metric`, all five rates are shown. `save` writes a record, which
    fixes `rule` and `epsilon` for later checks. `policy` is a TOML file or a dict of options; if it
    lists tests, the result is a PolicyAuditResult. Each keyword is the option of that name:
    see `stillfair audit --help`.
    """
    if call.junit and all(each.min_ratio is None for each in (call, *call.tests)):
        raise _core.InputError(NO_VERDICT)
    if wants_queries(call):
        from stillfair._queries.audit import audit_by_queries

        return audit_by_queries(call)
    with full_request(call) as request:
        if call.tests:
            return kept(PolicyAuditResult.of(_core.audit(request)), call.origin, request)
        kind = AuditResult if call.layout is None else Ll144Result
        return kept(kind.of(_core.audit(request)), call.origin, request)
