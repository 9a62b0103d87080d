"""Does this update keep the audited rates, gaps and ratios?"""

from typing import Any

from stillfair import _core
from stillfair._call import Call, command
from stillfair._outputs import kept
from stillfair._queries import full_request, wants_queries
from stillfair._results.check import CheckResult
from stillfair._results.policy import PolicyCheckResult


@command(
    "data group decision update truth metric positive truth_positive threshold update_threshold "
    "top rule epsilon scale min_ratio small_groups delta bound within bins reference min_share "
    "count weight max_weight id cluster max_cluster group_probability missing_group classes "
    "cutoffs range drop_missing missing missing_truth shifted radius features categorical "
    "queries scope journal batch_size timeout retries rate_limit "
    "trust_pickle columns delimiter encoding decimal sheet against fresh save force report junit "
    "markdown csv min_cell policy seed threads"
)
def check(call: Call) -> CheckResult | Any:
    """Judges each `update` against the audited `decision`, on the same rows.

    The verdict is pass, fail or undecided. An update passes if its change under `rule` (same-gaps)
    is at most `epsilon` (0.02). The chance of any wrong pass is at most `delta` (0.05), provided
    that no model was fitted to, or chosen on, these rows. `against` takes the policy from an audit
    record, and enters the check in its ledger. `policy` is a TOML file or a dict of options; if it
    or the record lists tests, the result is a PolicyCheckResult. Each keyword is the option of that
    name: see `stillfair check --help`.
    """
    if wants_queries(call):
        from stillfair._queries.audit import check_by_queries

        return check_by_queries(call)
    with full_request(call) as request:
        found = _core.check(request)
        if found.kind == "policy_check":
            return kept(PolicyCheckResult.of(found), call.origin, request)
        return kept(CheckResult.of(found), call.origin, request)
