"""Cox proportional hazards models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from pybridge.bridge import call
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.collapsing import collapsed, collapsed_deviance, is_asked
from pybridge.models.fit import Fit, FitReply
from pybridge.models.fitting import run_fit
from pybridge.models.per_row import PerRow
from pybridge.models.specification import Formula, specify

TIES = ("efron", "breslow", "exact")
RESIDUALS = (
    "martingale", "deviance", "score", "schoenfeld", "scaledsch", "dfbeta", "dfbetas", "partial",
)  # fmt: skip
PREDICTIONS = ("lp", "risk", "expected", "terms", "survival")


@dataclass(frozen=True, eq=False, repr=False)
class CoxFit(Fit):
    r_function = "coxph"

    ties: str
    states: tuple[str, ...]
    """The states of a multi-state model, and otherwise empty."""

    @strict_arguments
    def residuals(
        self, type: str = "martingale", *, weighted: bool | None = None, collapse: Any = None
    ) -> PerRow:
        """Residuals for each input row, or for each event if they are Schoenfeld's.

        Parameters
        ----------
        type
            "martingale", "deviance", "score", "schoenfeld", "scaledsch", "dfbeta", "dfbetas" or
            "partial".
        weighted
            Whether to multiply each residual by its row's weight. By default, as R does for that
            type.
        collapse
            Sum over the rows of each group, which then label the result. Give the name of a column
            that the fit used, a value for each input row, or True for the fit's cluster or id.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.residuals("deviance").head(2).round(2).tolist()
        [0.0, -0.44]
        """
        check_choice("type", type, RESIDUALS)
        if is_asked(collapse) and type in ("schoenfeld", "scaledsch", "partial"):
            raise OptionError(
                f"`collapse` does not apply to {type} residuals, which do not add up."
            )
        if is_asked(collapse) and type == "deviance" and not self.states:
            if weighted:
                raise OptionError("Collapsed deviance residuals cannot be weighted.")
            return collapsed_deviance(
                self.residuals(collapse=collapse), self.predict(type="expected", collapse=collapse)
            )
        return collapsed(self._residuals(type, weighted=weighted), self, collapse)

    @strict_arguments
    def predict(
        self,
        newdata: Any = None,
        type: str = "lp",
        *,
        se_fit: bool = False,
        reference: str | None = None,
        collapse: Any = None,
    ) -> PerRow:
        """R's predictions, for the fitted rows or for new ones.

        Parameters
        ----------
        newdata
            A table with the model's covariates. By default, the rows that were fitted.
        type
            "lp" (the linear predictor), "risk" (its exponential), "terms", "expected" or
            "survival". The last two are at each row's own time; `survival()` takes other times,
            and `risk()` gives the probability of an event.
        se_fit
            Whether to give standard errors too, in a frame with `fit` and `se_fit`.
        reference
            What the linear predictor is relative to: the means within each stratum ("strata"),
            those of the whole "sample", or "zero".
        collapse
            Sum the fitted rows' predictions by group, as in `residuals`.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.predict(type="risk").head(2).round(2).tolist()
        [1.49, 1.35]
        """
        check_choice("type", type, PREDICTIONS)
        is_at_time = type in ("expected", "survival")
        if reference is not None:
            check_choice(
                "reference", reference, ["sample"] if is_at_time else ["strata", "sample", "zero"]
            )
        if is_asked(collapse) and (newdata is not None or se_fit or type == "survival"):
            raise OptionError(
                "`collapse` sums predictions of the fit's own rows. Standard errors and survival "
                "probabilities do not add up; for new data, use groupby()."
            )
        rows = None if newdata is None else self.new_rows(newdata, outcome=is_at_time, strata=False)
        return collapsed(self._predictions(rows, type, se_fit, reference=reference), self, collapse)

    def coef_by_transition(self) -> pd.DataFrame:
        """A multi-state model's coefficients, a column for each transition: R's `matrix=TRUE`.

        Examples
        --------
        >>> import pybridge as pb
        >>> import pandas as pd
        >>> mgus = pb.datasets.survival("mgus2")
        >>> cause = mgus["pstat"].where(mgus["pstat"] == 1, 2 * mgus["death"]).astype(int)
        >>> mgus["event"] = pd.Categorical.from_codes(cause, ["none", "pcm", "death"])
        >>> pb.coxph("Surv(ptime, event) ~ age", mgus, id="id").coef_by_transition().shape
        (1, 2)
        """
        table: pd.DataFrame = call("transition_coefficients", self.r_object)
        return table

    def frailties(self) -> "pd.Series[float]":
        """The random effect of each group of a `frailty()` term.

        Examples
        --------
        >>> import pybridge as pb
        >>> kidney = pb.datasets.survival("kidney")
        >>> len(pb.coxph("Surv(time, status) ~ sex + frailty(id, theta = 1)", kidney).frailties())
        38
        """
        found = call("frailties_of", self.r_object, self.specification.r_object)
        return pd.Series(found["values"], index=found["groups"], name="frailty")

    @classmethod
    def _own_fields(cls, reply: FitReply) -> dict[str, Any]:
        return {"ties": reply.ties, "states": reply.states or ()}

    def _refit(self, formulas: list[str], data: Any, options: dict[str, Any]) -> Self:
        return coxph(formulas, data, **options)  # type: ignore[return-value]

    def _observations(self) -> int:
        return self.nevent

    @property
    def measure(self) -> str:
        return "Hazard ratio"

    def _title(self) -> str:
        return f"Cox model ({self.ties} ties)"

    def _settings(self) -> dict[str, Any]:
        return {"ties": self.ties}

    def _ratio(self, exponentiate: bool) -> tuple[str, str]:
        return "hazard_ratio", self.measure

    def _findings(self) -> list[str]:
        numbered = ", ".join(f"{i} = {state}" for i, state in enumerate(self.states, 1))
        return [*super()._findings(), *([f"States: {numbered}."] if self.states else [])]


@strict_arguments
def coxph(
    formula: Formula,
    data: Any,
    *,
    ties: str | None = None,
    weights: str | None = None,
    subset: str | None = None,
    cluster: str | None = None,
    id: str | None = None,
    istate: str | None = None,
    robust: bool | None = None,
    init: Sequence[float] | None = None,
    tt: str | Sequence[str] | None = None,
    functions: Mapping[str, str] | None = None,
    nocenter: Sequence[float] | None = None,
    singular_ok: bool | None = None,
    iter_max: int | None = None,
    eps: float | None = None,
    toler_chol: float | None = None,
    toler_inf: float | None = None,
    outer_max: int | None = None,
    timefix: bool | None = None,
) -> CoxFit:
    """Fit a Cox proportional hazards model, as R's `coxph` does.

    An option left at None has R's default.

    Parameters
    ----------
    formula
        An R formula, such as "Surv(time, status) ~ age + strata(sex)". A multi-state model may have
        a list of them.
    data
        A pandas, Polars or Arrow table that holds the formula's columns.
    ties
        How tied times are handled: "efron" (the default, but "breslow" for a multi-state outcome),
        "breslow" or "exact".
    weights
        The name of a column of case weights.
    subset
        An R condition that chooses the rows, such as "age > 50".
    cluster
        The name of a column that groups correlated rows, for robust standard errors.
    id
        The name of the column that says which subject a row belongs to.
    istate
        For a multi-state outcome, the name of the column of each row's current state.
    robust
        Whether standard errors are the robust (sandwich) ones. By default they are if there are
        clusters or fractional weights.
    init
        Starting values for the coefficients.
    tt
        The R function of a `tt()` term, such as "function(x, t, ...) x * log(t)", or a list with
        one for each such term.
    functions
        Your own R functions for the formula, `subset` and `tt`, as source text by name:
        `{"per_decade": "function(x) x / 10"}`. They belong to this result and its exports.
    nocenter
        A column whose values are all among these is not centred, so its reference value in
        predictions and curves is zero. By default, -1, 0 and 1; `[]` centres every column.
    singular_ok
        Whether a term that is a combination of others gets NaN (the default), and not an error.
    iter_max
        The maximum number of iterations.
    eps
        The fit has converged once the log-likelihood's relative change is below this.
    toler_chol
        The tolerance at which a term counts as a combination of the others.
    toler_inf
        The tolerance of the warning that a coefficient may be infinite.
    outer_max
        The maximum number of outer iterations of a penalised fit.
    timefix
        Whether times that differ only by rounding error count as tied. By default they do.

    Returns
    -------
    CoxFit
        The fit, with `tidy()`, `summary()`, `predict()`, `plot()` and more.

    Examples
    --------
    >>> import pybridge as pb
    >>> lung = pb.datasets.survival("lung")
    >>> fit = pb.coxph("Surv(time, status) ~ age + sex", lung)
    >>> fit.coef.round(3).to_dict()
    {'age': 0.017, 'sex': -0.513}
    """
    if ties is not None:
        check_choice("ties", ties, TIES)
    if tt is not None and not isinstance(tt, str | list | tuple):
        raise OptionError('`tt` is R code as text, such as "function(x, t, ...) x * log(t)".')
    columns = {"weights": weights, "cluster": cluster, "id": id, "istate": istate}
    specification = specify(
        formula, data, "hazard", subset=subset, also=(), functions=functions, **columns
    )
    options = {
        **columns,
        "subset": subset,
        "ties": ties,
        "robust": robust,
        "init": None if init is None else tuple(map(float, init)),
        "tt": tuple(tt) if isinstance(tt, list) else tt,
        "functions": dict(functions) if functions else None,
        "nocenter": None if nocenter is None else tuple(map(float, nocenter)),
        "singular_ok": singular_ok,
        "iter_max": iter_max,
        "eps": eps,
        "toler_chol": toler_chol,
        "toler_inf": toler_inf,
        "outer_max": outer_max,
        "timefix": timefix,
    }
    return run_fit(CoxFit, specification, options)


def require_cox(fit: object, function: str) -> None:
    if not isinstance(fit, CoxFit):
        raise OptionError(f"{function}() takes a fit from coxph(), not a {type(fit).__name__}.")


@strict_arguments
def basehaz(fit: CoxFit, centered: bool = True) -> pd.DataFrame:
    """The cumulative baseline hazard of a Cox fit, as R's `basehaz` gives it.

    Parameters
    ----------
    fit
        A result of `coxph`.
    centered
        Whether the baseline is at the covariates' means. Otherwise it is at zero.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
    >>> pb.basehaz(fit).columns.tolist()
    ['hazard', 'time']
    """
    require_cox(fit, "basehaz")
    table: pd.DataFrame = call(
        "baseline_hazard", fit.r_object, fit.specification.r_object, centered
    )
    return table.reset_index(drop=True)
