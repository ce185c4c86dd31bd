"""Fine and Gray's regression for the cumulative incidence of one of several competing events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from pybridge.bridge import Call, RObject, call, evaluate
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.fit import Fit, FitReply
from pybridge.models.fitting import build_fit
from pybridge.models.levels import level_text
from pybridge.models.log_rank import check_one_row_in_each_group
from pybridge.models.per_row import PerRow, for_input_rows, labelled, with_standard_errors
from pybridge.models.specification import specify
from pybridge.results.numerals import counted
from pybridge.results.result import Printout


@dataclass(frozen=True, eq=False, repr=False)
class FineGrayFit(Fit):
    """`nevent` counts the event of interest, and `loglik` is a pseudo-likelihood."""

    r_function = "crr"

    n_competing: int

    @property
    def etype(self) -> str:
        return str(self.options["etype"])

    @property
    def measure(self) -> str:
        return "Subdistribution hazard ratio"

    @property
    def r_value(self) -> Call:
        return Call("unclass", self.r_object)

    @strict_arguments
    def predict(self, newdata: Any = None, *, se_fit: bool = False) -> PerRow:
        """The linear predictor, which is zero where every covariate is zero or at its reference.

        Parameters
        ----------
        newdata
            A table with the model's covariates. By default, the rows that were fitted.
        se_fit
            Whether to give a frame of `fit` and `se_fit`.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.crr("Surv(time, factor(status)) ~ age", pb.datasets.survival("pbc"), etype=2)
        >>> len(fit.predict())
        418
        """
        rows = None if newdata is None else self.new_rows(newdata)
        index = self.rows.index if rows is None else rows.index
        request = Call("trials$crr_predictor", self.r_object, self.specification.r_object, rows)
        found = evaluate(request, index).value
        spread = self.rows.spread if newdata is None else np.asarray
        parts = [labelled(spread(values), index, "lp") for values in found.values()]
        return with_standard_errors(*parts) if se_fit else parts[0]

    @strict_arguments
    def residuals(self, type: str = "martingale") -> PerRow:
        """Residuals for each input row.

        Parameters
        ----------
        type
            "martingale", "score" or "dfbeta". The last two include the row's influence on the
            censoring curve.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.crr("Surv(time, factor(status)) ~ age", pb.datasets.survival("pbc"), etype=2)
        >>> fit.residuals("dfbeta").shape
        (418, 1)
        """
        check_choice("type", type, ("martingale", "score", "dfbeta"))
        values = call("trials$crr_residuals", self.r_object, self.specification.r_object, type)
        columns = None if type == "martingale" else self.estimates.terms
        return for_input_rows(values, self.rows, type, columns)

    def augment(self) -> pd.DataFrame:
        fitted = self.predict(se_fit=True).to_numpy()
        added = {".fitted": fitted[:, 0], ".se_fit": fitted[:, 1]}
        return self.data.assign(**added, **{".resid": self.residuals().to_numpy()})

    def summary(self) -> Printout:
        return self._printout(call("trials$crr_text", self.r_object).item(), *self._findings())

    def survival(
        self,
        newdata: Any = None,
        *,
        times: Sequence[float],
        se_fit: bool = False,
        conf_level: float = 0.95,
    ) -> pd.DataFrame:
        raise OptionError(
            "A Fine–Gray model gives one event's cumulative incidence, and one minus that is not "
            "survival. Use fit.risk(newdata, times=...)."
        )

    def to_rds(self, path: str | Path) -> Path:
        raise OptionError("survival has no object for a crr() fit. Use fit.to_r_script(folder).")

    def r_script(self) -> str:
        analyses = Call("list", Call("list", kind="fit", settings=Call("list", etype=self.etype)))
        model = self.specification.r_object
        return str(call("trials$trial_script", model, analyses, str(self.versions)).item())

    def _event(self, etype: object) -> str:
        if etype is not None and level_text(etype) != self.etype:
            raise OptionError(f"This fit is of {self.etype!r}. Fit {etype!r} with its own crr().")
        return self.etype

    def _refit(self, formulas: list[str], data: Any, options: dict[str, Any]) -> Self:
        return cast(Self, crr(formulas[0], data, **options))

    @classmethod
    def _own_fields(cls, reply: FitReply) -> dict[str, Any]:
        return {"n_competing": 0}

    @cached_property
    def _concordance(self) -> list[float]:
        return [math.nan, math.nan]

    def _observations(self) -> int:
        return self.nevent

    def _title(self) -> str:
        return f"Fine–Gray model of {self.etype}"

    def _settings(self) -> dict[str, Any]:
        return {"etype": self.etype, "n_competing": self.n_competing}

    def _ratio(self, exponentiate: bool) -> tuple[str, str]:
        return "hazard_ratio", self.measure

    def _findings(self) -> list[str]:
        return [
            f"Pseudo log-likelihood {self.loglik[1]:.3f}; {self.overall_test}.",
            f"{counted(self.n_competing, 'competing event')}. Ties are Breslow's, and standard "
            "errors are Fine and Gray's.",
            *self._caveats(),
        ]


@strict_arguments
def crr(formula: str, data: Any, *, etype: object = None, subset: str | None = None) -> FineGrayFit:
    """Fit Fine and Gray's model of one event's cumulative incidence, as `cmprsk::crr` does.

    For case weights, clusters or delayed entry, use `finegray` and `coxph`.

    Parameters
    ----------
    formula
        An R formula whose status is a categorical with censoring first, such as
        "Surv(time, event) ~ arm + age". Each of any `strata()` has its own baseline and censoring
        curve.
    data
        A pandas, Polars or Arrow table with one row for each subject.
    etype
        The event of interest. The others compete with it.
    subset
        An R condition that chooses the rows, such as "age > 50".

    Returns
    -------
    FineGrayFit
        A `Fit`, whose `risk()` predicts the cumulative incidence.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.crr("Surv(time, factor(status)) ~ age", pb.datasets.survival("pbc"), etype=2)
    >>> fit.n, fit.nevent
    (418, 161)
    """
    if not isinstance(formula, str):
        raise OptionError('crr() takes one formula, as text: "Surv(time, event) ~ arm".')
    event = level_text(etype)
    specification = specify(formula, data, "hazard", subset=subset)
    model = RObject(Call("trials$crr_model", specification.r_object, event))
    specification, index = replace(specification, r_object=model), specification.index
    whole = RObject(Call("trials$crr_fit", model))
    found, warnings = evaluate(Call("trials$describe_crr", whole, model), index)
    options = {"etype": event} | ({} if subset is None else {"subset": subset})
    fit = build_fit(FineGrayFit, specification, whole, found, index, warnings, options)
    check_one_row_in_each_group(data, specification, fit.rows)
    return replace(fit, n_competing=int(found["competing"].item()))
