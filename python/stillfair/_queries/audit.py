"""An audit or a check from a limited number of queries."""

from stillfair._call import Call
from stillfair._outputs import kept
from stillfair._queries.asking import asking_for
from stillfair._results.queries import QueryAuditResult, QueryCheckResult


def audit_by_queries(call: Call) -> QueryAuditResult:
    with asking_for(call) as (asking, request):
        return kept(QueryAuditResult.of(asking.audit()), call.origin, request)


def check_by_queries(call: Call) -> QueryCheckResult:
    with asking_for(call) as (asking, request):
        return kept(QueryCheckResult.of(asking.check()), call.origin, request)
