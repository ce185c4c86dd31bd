"""What the comparisons of a trial's arms share: their conventions, and their R script."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from pybridge.bridge import Call, call, evaluate, versions
from pybridge.errors import OptionError, check_choice, check_level
from pybridge.models.endpoints import check_one_row_each
from pybridge.models.export import save_script
from pybridge.models.levels import level_text
from pybridge.models.replies import parsed
from pybridge.models.result import ModelResult
from pybridge.models.specification import Rows, Specification
from pybridge.results.immutable import detached

NOT_ESTIMABLE = "not estimable"
TIES = {"r": "efron", "sas": "breslow"}


class _Reply(NamedTuple):
    table: pd.DataFrame
    control: str
    outcome: str
    arm_term: str
    strata: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class TrialResult(ModelResult):
    _kind: ClassVar[str]

    specification: Specification
    subset: str | None
    table: pd.DataFrame
    control: str
    outcome: str
    """The formula's left side."""
    arm_term: str
    """The formula's term for the arm."""
    strata: tuple[str, ...]
    """The variables inside `strata()`."""
    conventions: str
    conf_level: float
    ties: str
    _settings: Mapping[str, Any]

    @property
    def data(self) -> pd.DataFrame:
        """A copy of the columns used."""
        return self.specification.snapshot

    @property
    def options(self) -> dict[str, Any]:
        """The arguments besides the formula and the data, with the conventions filled in."""
        return {**detached(dict(self._settings)), "subset": self.subset}

    def tidy(self) -> pd.DataFrame:
        return self.table

    def r_script(self, *others: "TrialResult") -> str:
        """Plain R that gives the same numbers from `data.rds`.

        Parameters
        ----------
        *others
            Results of `compare_arms` or `subgroups` to add, of the same formula, data and subset.

        Examples
        --------
        >>> import pybridge as pb
        >>> arms = pb.compare_arms("Surv(time, status) ~ trt", pb.datasets.survival("veteran"))
        >>> "library(survival)" in arms.r_script()
        True
        """
        results = self, *others
        analyses = [Call("list", kind=r._kind, settings=_in_r(r._settings)) for r in results]
        model = _shared_specification(results).r_object
        script = call("trials$trial_script", model, Call("list", *analyses), str(self.versions))
        return str(script.item())

    def to_r_script(self, folder: str | Path, *others: "TrialResult") -> Path:
        """Write `fit.R` and `data.rds`, which give the same numbers with no pybridge.

        Parameters
        ----------
        folder
            The folder to write in. It is made if need be.
        *others
            Results of `compare_arms` or `subgroups` to add, of the same formula, data and subset.

        Examples
        --------
        >>> import pybridge as pb
        >>> formula, veteran = "Surv(time, status) ~ trt", pb.datasets.survival("veteran")
        >>> by_cell = pb.subgroups(formula, veteran, by=["celltype"])
        >>> pb.compare_arms(formula, veteran).to_r_script("for-r", by_cell).name
        'fit.R'
        """
        return save_script(self.r_script(*others), _shared_specification((self, *others)), folder)

    def _subset(self) -> str | None:
        return self.subset

    def _cox_method(self) -> str:
        strata = f", stratified by {', '.join(self.strata)}" if self.strata else ""
        return f"a Cox model with {self.ties.capitalize()}'s method for ties{strata}"


def _shared_specification(results: tuple[TrialResult, ...]) -> Specification:
    """That of the result whose data holds all the others' columns."""
    if not all(isinstance(result, TrialResult) for result in results):
        raise OptionError("A trial's script holds results of compare_arms() and subgroups().")
    widest = max(results, key=lambda result: len(result.specification.columns))
    data = widest.data
    for result in results:
        same_model = (result.formula, result.subset) == (widest.formula, widest.subset)
        if not same_model or not data.filter(result.specification.columns).equals(result.data):
            raise OptionError(
                "Results in one script need the same formula, data and subset, and one "
                "subgroups() with all the variables. Export these one by one."
            )
    return widest.specification


def _in_r(settings: Mapping[str, Any]) -> Call:
    return Call("list", **{name: value for name, value in settings.items() if value is not None})


def shared_settings(
    control: object, conventions: str, conf_level: float, ties: str | None
) -> dict[str, Any]:
    check_choice("conventions", conventions, TIES)
    check_level("conf_level", conf_level)
    if ties is not None:
        check_choice("ties", ties, TIES.values())
    return {
        "control": level_text(control),
        "conventions": conventions,
        "conf_level": conf_level,
        "ties": ties or TIES[conventions],
    }


def each_rows_arm(specification: Specification) -> Any:
    """The arm may be an expression, so its values come from the model."""
    return call("baseline$model_arms", specification.r_object)


def run_trial(
    function: str,
    data: Any,
    specification: Specification,
    subset: str | None,
    settings: dict[str, Any],
    reordered: list[str],
) -> tuple[dict[str, Any], Mapping[str, Any]]:
    """The fields of a `TrialResult`, and R's whole reply."""
    index = specification.index
    asked = _in_r({**settings, "reordered": reordered})
    request = Call(f"trials${function}", specification.r_object, asked)
    found, warnings = evaluate(request, index)
    reply = parsed(_Reply, found)
    rows = Rows.from_r(found, index)
    check_one_row_each(data, lambda: each_rows_arm(specification), rows.used)
    return {
        **reply._asdict(),
        **{name: settings[name] for name in ("conventions", "conf_level", "ties")},
        "formula": specification.given,
        "rows": rows,
        "warnings": warnings,
        "versions": versions(),
        "specification": specification,
        "subset": subset,
        "_settings": {**settings, "control": reply.control},
    }, found
