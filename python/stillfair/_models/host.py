"""The models that only Python can run. The importers are loaded once the engine meets one."""

from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from stillfair import _arguments as arguments
from stillfair._call import Call
from stillfair._core import HostModels, Imported
from stillfair._models.mlflow_folders import MlflowModel
from stillfair._tables import Attached

_module = cache(import_module)


@dataclass(frozen=True)
class _Host:
    """It answers for the engine's HostModels, and goes to Spark's executors."""

    trust_pickle: bool
    threads: int
    features: list[str]
    # Empty unless all are columns of the table.
    groups: list[str]

    def model_of(self, model: Any) -> Any:
        live = partial(
            _module("stillfair._models.live").Live,
            threads=self.threads,
            features=self.features,
            groups=self.groups,
        )
        if not isinstance(model, MlflowModel):
            return live(model)
        from stillfair._models.mlflow_flavours import opened

        predictor, signature = opened(model, self.trust_pickle, self.threads)
        made = live(predictor, signature=signature)
        made.files_sha256 = model.sha256
        return made

    def open(self, path: Path, file: Imported) -> Any:
        from stillfair._models.files import predictor_of

        predictor = predictor_of(path, file, self.trust_pickle, self.threads)
        return predictor and self.model_of(predictor)


def host_models(call: Call) -> HostModels:
    groups = arguments.columns("group", call.group, has_table=call.data is not None)
    named = [] if any(isinstance(name, Attached) for name in groups) else groups
    features = list(call.spec.features)
    return HostModels.of(_Host(call.trust_pickle is True, call.thread_count, features, named))
