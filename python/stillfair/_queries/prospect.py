"""A prospect in which the black box is asked about a limited number of rows."""

from stillfair._call import Call
from stillfair._families import family_asked, result_of
from stillfair._outputs import write_outputs
from stillfair._queries.asking import asking_for
from stillfair._results.queries import QueryProspectResult


def prospect_by_queries(call: Call) -> QueryProspectResult:
    listing, options = family_asked(call)
    with asking_for(call, listing.update) as (asking, request):
        result = result_of(QueryProspectResult, asking.prospect(options), listing, call.origin)
        write_outputs(result, request)
    return result
