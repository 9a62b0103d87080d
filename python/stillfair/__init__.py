"""Audit a model's fairness, and check which updates keep the audited result."""

from importlib import import_module
from typing import Any

from stillfair._core import InputError

InputError.__module__ = __name__

__version__ = "0.1.0"

_FUNCTIONS = (
    "audit",
    "check",
    "decide",
    "demo",
    "epo",
    "explain",
    "label",
    "monitor",
    "plan",
    "prospect",
    "repair",
    "verify",
)
# Each is loaded when it is first used, so that a command starts sooner.
_HOMES = {
    "AuditResult": "_results.audit",
    "CheckResult": "_results.check",
    "EpoResult": "_results.epo",
    "ExplainResult": "_results.explain",
    "InputError": "_core",
    "Interval": "_views.base",
    "LabelResult": "_results.label",
    "MonitorResult": "_results.monitor",
    "NotPassedError": "_results.check",
    "PlanResult": "_results.plan",
    "PolicyAuditResult": "_results.policy",
    "PolicyCheckResult": "_results.policy",
    "PolicyMonitorResult": "_results.monitor",
    "PolicyProspectResult": "_results.prospect",
    "ProspectResult": "_results.prospect",
    "RepairResult": "_results.repair",
    "VerifyResult": "_results.verify",
    "scorer": "_api.scorer",
    "theory": "theory",
    **{name: f"_api.{name}" for name in _FUNCTIONS},
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stillfair' has no attribute {name!r}")
    home = import_module(f"stillfair.{_HOMES[name]}")
    return globals().setdefault(name, home if name == "theory" else getattr(home, name))


def __dir__() -> list[str]:
    return [*globals(), *_HOMES.keys() - globals().keys()]
