"""The result of a prospect."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from stillfair import _arguments as arguments
from stillfair._core import InputError
from stillfair._report.prospect_summary import summarize_policy_prospect, summarize_prospect
from stillfair._report.summary import Summary
from stillfair._results.base import EXIT_STATUS, Result
from stillfair._views.prospect import Choice, PolicyProspect, Prospect
from stillfair._views.spending import Spending

if TYPE_CHECKING:
    from stillfair._report.page import Page


def _without_rows(_: Any) -> NoReturn:
    raise InputError("A copied result does not hold the rows. Run prospect again, with its seed.")


class FamilyResult(Result):
    """It can train any of its models again."""

    _fitted: Callable[[int], Any]
    _rows_for: Callable[[str], NDArray[np.intp]]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_fitted": _without_rows, "_rows_for": _without_rows}

    @property
    def model(self) -> Any:
        """The confirmed model, which `check` and `decide` take. None if none was confirmed."""
        return vars(self).get("_model") if self._json["chosen"] else None

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS["undecided"] if self._json["unconfirmed"] else 0

    def fitted(self, index: int) -> Any:
        """The model behind `models[index]`, trained again from its seed."""
        return self._fitted(arguments.whole_number("index", index, below=len(self._json["models"])))

    def rows_for(self, use: str) -> NDArray[np.intp]:
        """The positions in the data of the rows for "training", "choosing" or "confirming"."""
        if use not in self._json["split"]:
            raise InputError(f"use is {use!r}. Give training, choosing or confirming.")
        return self._rows_for(use)


class ProspectResult(FamilyResult, Prospect):
    """The chance of any wrong verdict among `models` is at most delta."""

    @property
    def chosen(self) -> Choice | None:
        return self.attempt if self.attempt and self.attempt.confirmed else None

    def summary(self) -> Summary:
        return summarize_prospect(self)

    def page(self) -> "Page":
        from stillfair._report.prospect_page import prospect_page

        return prospect_page(self, self.summary())

    def _records(self) -> list[dict[str, Any]]:
        left_out = ("metrics", "limiting_group")
        return [
            {key: value for key, value in model.items() if key not in left_out}
            for model in self._json["models"]
        ]


class PolicyProspectResult(FamilyResult, PolicyProspect):
    """A usual result for each of a policy's `tests`, and the verdicts over them all."""

    @property
    def tests(self) -> list[ProspectResult]:
        """With the origin, which tells their own pages what to hide."""
        return [
            ProspectResult(json, details, notes=[], origin=self.origin, _model=None)
            for json, details in zip(self._json["tests"], self._details["tests"], strict=True)
        ]

    @property
    def against(self) -> Spending | None:
        return self.tests[0].against

    def summary(self) -> Summary:
        return summarize_policy_prospect(self, self.tests)

    def page(self) -> "Page":
        from stillfair._report.prospect_page import policy_prospect_page

        return policy_prospect_page(self, self.tests)

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"test": number} | row
            for number, test in enumerate(self.tests, 1)
            for row in test._records()
        ]
