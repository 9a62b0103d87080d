"""What is the most accurate model near this update that passes?"""

from functools import partial

from stillfair import _arguments as arguments
from stillfair import _core
from stillfair._call import Call, command
from stillfair._outputs import kept
from stillfair._request import named_updates, request_of
from stillfair._results.repair import RepairResult


@command(
    "data group decision update truth prefer max_accuracy_loss save_model train_share metric "
    "positive truth_positive threshold update_threshold top rule epsilon scale min_ratio "
    "small_groups delta bound within bins reference min_share count weight max_weight id cluster "
    "max_cluster group_probability missing_group classes cutoffs range drop_missing missing "
    "missing_truth features categorical trust_pickle columns delimiter encoding decimal sheet "
    "against fresh force report markdown csv min_cell policy seed threads",
    max_accuracy_loss=None,
)
def repair(call: Call) -> RepairResult:
    """Adds trees to an XGBoost, LightGBM or scikit-learn `update`, so that it passes a check.

    Some rows train the trees and choose among candidates. The rest confirm that one model, as its
    library runs it, and the chance of a wrong confirmation is at most `delta`. With
    `prefer="fairness"` it narrows the gap of the audited `decision` instead, for at most
    `max_accuracy_loss` (0.01). Each keyword is the command's option of that name: see
    `stillfair repair --help`.
    """
    from stillfair._models.mending import mender_of

    options = _core.RepairOptions()
    options.prefer = None if call.prefer is None else str(call.prefer).lower()
    for name in ("max_accuracy_loss", "train_share"):
        setattr(options, name, arguments.optional_number(name, getattr(call, name)))
    path = None if call.save_model is None else arguments.path_of("save_model", call.save_model)
    options.save_model = path
    request = request_of(call)
    found = _core.repair(request, options, partial(mender_of, path))
    _, start = (named_updates(call.update) or [(None, call.decision)])[0]
    wrapper = start if hasattr(start, "get_params") else None
    result = RepairResult.of(
        found.result, _file=found.file, _estimator=found.object, _wrapper=wrapper
    )
    return kept(result, call.origin, request)
