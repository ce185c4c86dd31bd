"""statsmodels: Cox and exponential models, Kaplan-Meier curves and the log-rank test."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.duration.hazard_regression import PHReg, PHRegResults
from statsmodels.duration.survfunc import SurvfuncRight, survdiff
from statsmodels.genmod.families import Poisson
from statsmodels.genmod.generalized_linear_model import GLM

from pybridge.models import CoxFit, Curves, LogRankTest, SurvregFit
from pybridge.verification import conventions as known
from pybridge.verification.claims import (
    Account,
    Attempt,
    Claim,
    Convention,
    UnsupportedError,
    single,
    steps,
)
from pybridge.verification.cox_reference import CoxReference
from pybridge.verification.curve_reference import CurveReference
from pybridge.verification.fit_reference import FitReference
from pybridge.verification.peers import shared
from pybridge.verification.sample import Sample

NAME = "statsmodels"

AT_RISK_ON_ENTRY = Convention(
    "A row is at risk at its entry time itself; in R, only after it.",
    "add a tiny amount to the entry times in statsmodels",
    entry="inclusive",
)
STRANDED = Convention(
    "A row whose interval holds no event gets score residuals for all earlier events: a fault.",
    "leave such rows out, as they add nothing to the fit",
    then_entry="stranded",
)
HAZARD_BEFORE = Convention(
    "The cumulative hazard leaves out its latest jump.",
    "read R's hazard just before each event time",
    before=True,
)
HAZARD_ERROR = Convention(
    "With weights, the standard error is that of the cumulative hazard.",
    "compare with cumhaz_std_error",
    hazard_error=True,
)


def cox(fit: CoxFit, sample: Sample) -> Account:
    sample.refuse(NAME, "weights")
    ties = "breslow" if fit.ties == "breslow" else "efron"
    model = PHReg(
        sample.time, sample.design.to_numpy(), sample.status, sample.entry, sample.strata,
        sample.offset, ties=ties,
    )  # fmt: skip
    fitted = model.fit()

    def robust_errors() -> "pd.Series[float]":
        sample.refuse_if_large(NAME)
        model.groups = np.arange(len(sample.time)) if sample.cluster is None else sample.cluster
        return sample.by_term(np.sqrt(model.robust_covariance(fitted.params).diagonal()))

    def residuals(quantity: str, name: str, *conventions: Convention) -> Attempt:
        def compute() -> Any:
            if name == "score":
                sample.refuse_if_large(NAME)
            return sample.by_row(getattr(fitted, f"{name}_residuals"))

        return Attempt(quantity, compute, conventions, has_gaps=True)

    claims: Sequence[Claim | Attempt] = [
        Claim("coefficients", sample.by_term(fitted.params), setting=shared.efron_setting(ties)),
        Attempt("standard errors", robust_errors, _score_conventions(model), has_gaps=True)
        if fit.robust
        else Claim("standard errors", sample.by_term(fitted.bse)),
        Claim("log-likelihood", single(fitted.llf)),
        _baseline(fitted, model.surv.stratum_names),
        residuals("martingale residuals", "martingale", known.BRESLOW_RESIDUALS, HAZARD_BEFORE),
        residuals("Schoenfeld residuals", "schoenfeld", known.BRESLOW_RESIDUALS),
        residuals("score residuals", "score", *_score_conventions(model)),
    ]
    return Account(CoxReference(fit), claims, [_fit_conventions(fit, model)])


def _fit_conventions(fit: CoxFit, model: Any) -> list[Convention]:
    return [*known.tie_handling(fit, model.ties), *[AT_RISK_ON_ENTRY] * (model.entry is not None)]


def _score_conventions(model: Any) -> list[Convention]:
    return [known.BRESLOW_RESIDUALS, *[STRANDED] * (model.entry is not None)]


def _baseline(fitted: Any, strata: Sequence[int]) -> Attempt:
    def compute() -> "pd.Series[float]":
        hazards = zip(strata, fitted.baseline_cumulative_hazard, strict=True)
        return steps((int(key), times, hazard) for key, (times, hazard, _) in hazards)

    conventions = [known.BRESLOW_BASELINE, known.BASELINE_AT_ZERO, HAZARD_BEFORE]
    return Attempt("baseline hazard", compute, conventions)


def parametric(fit: SurvregFit, sample: Sample) -> Account:
    """With its scale fixed, a Weibull model is a Poisson regression with an offset."""
    is_fixed = len(fit.estimates.terms) == len(fit.coef)
    if not (is_fixed and fit.dist in ("exponential", "rayleigh", "weibull")):
        raise UnsupportedError(f"{NAME} fits only Weibull models whose scale is fixed.")
    if sample.censoring != "right":
        raise UnsupportedError(f"{NAME} cannot do this with {sample.censoring} censoring.")
    weights = np.ones(len(sample.time)) if sample.weights is None else sample.weights
    log_time = np.log(sample.time)
    exposure = (log_time - (0 if sample.offset is None else sample.offset)) / fit.scale
    model = GLM(
        sample.status, sample.design.to_numpy(), Poisson(), offset=exposure, freq_weights=weights
    )
    fitted = model.fit(tol=1e-12)
    jacobian = (weights * sample.status) @ (log_time + np.log(fit.scale))
    setting = "a Poisson GLM with log(time) / scale as its offset"
    claims = [
        Claim("coefficients", sample.by_term(fitted.params), setting=setting),
        Claim("standard errors", sample.by_term(fitted.bse), known.variance_kind(fit, False)),
        Claim("log-likelihood", single(fitted.llf - jacobian)),
    ]
    return Account(FitReference(fit), claims, [[known.HAZARD_FORM]])


def curves(result: Curves, sample: Sample) -> Account:
    fitted = [
        SurvfuncRight(g.time, g.status, g.entry, freq_weights=g.weights) for g in sample.split()
    ]
    return _curve_account(result, dict(enumerate(fitted)), [])


def _curve_account(result: Curves, fitted: dict[int, Any], counts: list[Claim]) -> Account:
    reference, alpha = CurveReference(result), 1 - (result.conf_level or 0.95)
    is_weighted = any(getattr(each, "freq_weights", None) is not None for each in fitted.values())

    def along(part: str) -> "pd.Series[float]":
        return steps((key, each.surv_times, getattr(each, part)) for key, each in fitted.items())

    def times(read_off: Callable[[Any], float]) -> "pd.Series[float]":
        labels = [reference.labels[key] for key in fitted]
        return shared.by_curve(labels, [read_off(each) for each in fitted.values()])

    def limit(side: int) -> "pd.Series[float]":
        if is_weighted:
            raise UnsupportedError(f"With weights, {NAME} builds it on the wrong standard error.")
        return times(lambda each: each.quantile_ci(0.5, alpha)[side])

    claims: Sequence[Claim | Attempt] = [
        Attempt("survival", lambda: along("surv_prob")),
        Attempt(
            "survival standard errors", lambda: along("surv_prob_se"), [HAZARD_ERROR] * is_weighted
        ),
        Claim("median", times(lambda each: each.quantile(0.5)), [known.EITHER_END]),
        Attempt("median lower limit", lambda: limit(0), [known.INVERTED_TEST]),
        Attempt("median upper limit", lambda: limit(1), [known.INVERTED_TEST]),
        *counts,
    ]
    untied = [known.UNTIED] if counts else []
    return Account(reference, claims, [[*known.peer_curve_conventions(result), *untied]])


def log_rank(test: LogRankTest, sample: Sample) -> Account:
    weighting = {"weight_type": "fh", "fh_p": test.rho} if test.rho else {}
    found = survdiff(sample.time, sample.status, sample.group, strata=sample.strata, **weighting)
    return shared.log_rank_account(test, found[0])


def read(result: object, model: Any) -> Account:
    if isinstance(model, PHRegResults):
        return _read_cox(shared.counterpart(result, CoxFit, model), model)
    raise shared.unknown_model(model, f"{NAME}' PHReg(...).fit() and SurvfuncRight")


def _read_cox(fit: CoxFit, fitted: Any) -> Account:
    model, reference = fitted.model, CoxReference(fit)
    is_unnamed = all(re.fullmatch(r"x\d+", name) for name in model.exog_names) and not isinstance(
        model.data.orig_exog, pd.DataFrame | pd.Series
    )
    labels = shared.term_labels(fit, None if is_unnamed else model.exog_names, len(fitted.params))
    coefficients = pd.Series(np.asarray(fitted.params), labels)
    recoded = reference.terms.reference_levels(coefficients)
    is_robust = model.groups is not None
    variance = [*known.variance_kind(fit, is_robust), *_score_conventions(model) * is_robust]
    claims: Sequence[Claim | Attempt] = [
        Claim("coefficients", coefficients),
        Claim("standard errors", pd.Series(np.asarray(fitted.bse), labels), variance),
        Claim("log-likelihood", single(fitted.llf)),
        *([] if recoded or model.strata is not None else [_baseline(fitted, [0])]),
        *shared.whole_model_claims(len(labels), len(model.endog), int(model.status.sum())),
    ]
    return Account(reference, claims, [[*_fit_conventions(fit, model), known.UNTIED, *recoded]])


def read_curves(result: object, fitted: dict[int, Any]) -> Account:
    counts = {key: len(each.time) for key, each in fitted.items()}
    curves = shared.counterpart(result, Curves, next(iter(fitted.values())))
    return _curve_account(curves, fitted, shared.curve_counts(curves, counts))


def is_curve(model: object) -> bool:
    return isinstance(model, SurvfuncRight)
