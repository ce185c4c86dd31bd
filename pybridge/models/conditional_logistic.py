"""Conditional logistic regression, for matched sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from pybridge.bridge import Call, call, evaluate
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.collapsing import collapsed
from pybridge.models.fit import BY_PARAMETER, Fit, FitReply
from pybridge.models.fitting import run_fit
from pybridge.models.per_row import PerRow
from pybridge.models.replies import parsed
from pybridge.models.specification import specify

TIES = {"exact": "exact", "approximate": "breslow", "efron": "efron", "breslow": "breslow"}
RESIDUALS = ("martingale", "deviance", "score", "dfbeta", "dfbetas", "partial")


class _Formulas(NamedTuple):
    cox: str
    shown: str
    case: str


@dataclass(frozen=True, eq=False, repr=False)
class ClogitFit(Fit):
    """In R it is the Cox model that `clogit` fits. Its events are the cases."""

    r_function = "coxph"

    method: str

    @strict_arguments
    def residuals(
        self, type: str = "martingale", *, weighted: bool | None = None, collapse: Any = None
    ) -> PerRow:
        """Residuals for each input row.

        Parameters
        ----------
        type
            "martingale", "deviance" or "partial"; unless the method is exact, also "score",
            "dfbeta" and "dfbetas".
        weighted
            Whether to multiply each residual by its row's weight. By default, as R does for that
            type.
        collapse
            Sum over the rows of each group: the name of a column that the fit used, such as the
            matched set, or a value for each input row.

        Examples
        --------
        >>> import pybridge as pb
        >>> infert = pb.r("infert")
        >>> len(pb.clogit("case ~ induced + strata(stratum)", infert).residuals())
        248
        """
        check_choice("type", type, RESIDUALS)
        if self.method == "exact" and type in BY_PARAMETER:
            raise OptionError(
                f'The exact method has no {type} residuals. Use method="efron", which is the same '
                "where each set has one case."
            )
        if collapse is not None and type in ("deviance", "partial"):
            raise OptionError(f"`collapse` does not apply to {type} residuals of matched sets.")
        return collapsed(self._residuals(type, weighted=weighted), self, collapse)

    @strict_arguments
    def predict(
        self,
        newdata: Any = None,
        type: str = "lp",
        *,
        se_fit: bool = False,
        reference: str | None = None,
    ) -> PerRow:
        """Log odds or odds, relative to a reference, for the fitted rows or for new ones.

        Parameters
        ----------
        newdata
            A table with the model's covariates. By default, the rows that were fitted.
        type
            "lp" (the log odds ratio), "risk" (the odds ratio) or "terms".
        se_fit
            Whether to give standard errors too, in a frame with `fit` and `se_fit`.
        reference
            The means within each matched set ("strata"), those of the whole "sample", or "zero".

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.clogit("case ~ induced + strata(stratum)", pb.r("infert"))
        >>> fit.predict(reference="zero").head(2).round(2).tolist()
        [0.07, 0.07]
        """
        check_choice("type", type, ("lp", "risk", "terms"))
        if reference is not None:
            check_choice("reference", reference, ["strata", "sample", "zero"])
        rows = None if newdata is None else self.new_rows(newdata, strata=False)
        return self._predictions(rows, type, se_fit, reference=reference)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that were given, besides the formula and the data."""
        given = super().options
        return {"method": given.pop("ties"), **given}

    @property
    def measure(self) -> str:
        return "Odds ratio"

    @classmethod
    def _own_fields(cls, reply: FitReply) -> dict[str, Any]:
        return {"method": reply.ties}

    def _refit(self, formulas: list[str], data: Any, options: dict[str, Any]) -> Self:
        return clogit(formulas[0], data, **options)  # type: ignore[return-value]

    def _observations(self) -> int:
        return self.nevent

    def _title(self) -> str:
        return f"Conditional logistic model ({self.method} method)"

    def _settings(self) -> dict[str, Any]:
        return {"model": "clogit", "method": self.method}

    def _ratio(self, exponentiate: bool) -> tuple[str, str]:
        return "odds_ratio", self.measure


@strict_arguments
def clogit(
    formula: str,
    data: Any,
    *,
    method: str = "exact",
    weights: str | None = None,
    subset: str | None = None,
    cluster: str | None = None,
    functions: Mapping[str, str] | None = None,
    init: Sequence[float] | None = None,
    iter_max: int | None = None,
    eps: float | None = None,
) -> ClogitFit:
    """Fit a conditional logistic regression to matched sets, as R's `clogit` does.

    Parameters
    ----------
    formula
        An R formula such as "case ~ exposure + strata(set)". The outcome is 0/1, 1/2 or boolean.
    data
        A pandas, Polars or Arrow table that holds the formula's columns.
    method
        The "exact" conditional likelihood, or the approximation of "efron" or "breslow" (also
        called "approximate"). All agree where each set has one case.
    weights
        The name of a column of case weights. The exact method has none.
    subset
        An R condition that chooses the rows, such as "age > 50".
    cluster
        The name of a column that groups correlated rows, for robust standard errors. The exact
        method has none.
    functions
        Your own R functions for the formula and `subset`, as source text by name.
    init
        Starting values for the coefficients.
    iter_max
        The maximum number of iterations.
    eps
        The fit has converged once the log-likelihood's relative change is below this.

    Returns
    -------
    ClogitFit
        The fit, with `tidy()`, `summary()`, `predict()`, `plot()` and more.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.clogit("case ~ spontaneous + induced + strata(stratum)", pb.r("infert"))
    >>> fit.tidy(exponentiate=True)["estimate"].round(2).tolist()
    [7.29, 4.09]
    """
    check_choice("method", method, list(TIES))
    if not isinstance(formula, str):
        raise OptionError('The formula comes first, as text: "case ~ x + strata(set)", data.')
    formulas = parsed(_Formulas, call("matched$restated_formulas", formula))
    cases = specify(formulas.case, data, "cases", subset=subset, functions=functions)
    evaluate(Call("matched$check_cases", cases.r_object), cases.index)
    specification = specify(
        formulas.cox, data, "hazard", subset=subset, functions=functions, weights=weights,
        cluster=cluster,
    )  # fmt: skip
    checks = Call("matched$check_matched_sets", specification.r_object, TIES[method])
    evaluate(checks, specification.index)
    options = {
        "ties": TIES[method], "weights": weights, "subset": subset, "cluster": cluster,
        "functions": dict(functions) if functions else None,
        "init": None if init is None else tuple(map(float, init)), "iter_max": iter_max, "eps": eps,
    }  # fmt: skip
    return run_fit(ClogitFit, replace(specification, given=formulas.shown), options)
