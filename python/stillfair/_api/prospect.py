"""Which models of this family keep the audit, what share is that, and which should ship?"""

from stillfair import _core
from stillfair._call import Call, command
from stillfair._families import family_asked, result_of
from stillfair._outputs import write_outputs
from stillfair._queries import wants_queries
from stillfair._request import request_of
from stillfair._results.prospect import PolicyProspectResult, ProspectResult


@command(
    "data policy against fresh group decision family parameters update features categorical models "
    "prefer max_accuracy_loss save_model train_share rashomon_epsilon plan_rows truth metric "
    "positive truth_positive threshold update_threshold top rule epsilon scale min_ratio "
    "small_groups delta bound within bins reference min_share count weight max_weight id cluster "
    "max_cluster group_probability missing_group classes cutoffs range drop_missing missing "
    "missing_truth shifted radius trust_pickle queries scope journal batch_size timeout retries "
    "rate_limit columns delimiter encoding decimal sheet report markdown csv min_cell seed threads"
)
def prospect(call: Call) -> ProspectResult | PolicyProspectResult:
    """Draws `models` (200) from a family, and judges each against the audited `decision`.

    `family` is "linear", "mlp", "forest" or "boosted"; a scikit-learn style estimator, with
    `parameters` as RandomizedSearchCV takes them; or a list or dict of fitted models. Drawn models
    read `features` and are fitted to `truth`, or else to the decisions, on rows that do not judge
    them.

    Under a `policy` with several tests a model must pass them all. `against` takes the policy and
    the audited model from a record, and spends from its ledger as a check does.

    With `prefer` (closest, accuracy or fairness), one model is chosen and then confirmed on rows
    that played no part in training or choosing it. `plan_rows=False` skips each undecided model's
    `rows_needed`, which takes longer than its verdict. Each other keyword is the command's option
    of that name: see `stillfair prospect --help`.
    """
    if wants_queries(call):
        from stillfair._queries.prospect import prospect_by_queries

        return prospect_by_queries(call)
    origin = call.origin
    call, options = family_asked(call)
    request = request_of(call)
    found = _core.prospect(request, options)
    result = (
        result_of(PolicyProspectResult, found, call, origin)
        if found.has_tests
        else result_of(ProspectResult, found, call, origin)
    )
    write_outputs(result, request)
    return result
