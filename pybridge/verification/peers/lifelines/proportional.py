"""lifelines' Cox models."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import pandas as pd
from lifelines import CoxPHFitter
from lifelines.statistics import proportional_hazard_test

from pybridge.errors import OptionError
from pybridge.models import CoxFit
from pybridge.verification import conventions as known
from pybridge.verification.claims import Account, Attempt, Claim, Convention, single, steps
from pybridge.verification.cox_reference import CoxReference
from pybridge.verification.fit_reference import Stop
from pybridge.verification.peers import shared
from pybridge.verification.sample import Sample

from .frames import NAME, UNWEIGHTED_PAIRS, covariate_frame, stopped_early

CONVERGED = {"precision": 1e-14, "r_precision": 1e-15}

AT_MEANS = Convention(
    "The baseline is at the plain mean of every column; R keeps 0/1 columns at 0, and weights.",
    "survfit(fit, newdata=those means)",
    centre="means",
)
NO_ENTRY_AFTERWARDS = Convention(
    "It ignores delayed entry once the coefficients are found.",
    "Surv(stop, status), init=fit.coef, iter_max=0",
    then_entry="ignored",
)
PAIRS_WITHOUT_ENTRY = Convention(
    "Concordance ignores delayed entry.", "leave the entry times out of R's", no_entry=True
)
ROW_ORDER = Convention(
    "Score residuals take tied times one by one, in row order.",
    "break the ties in both programs",
    then_order="rows",
)
WEIGHTED = Convention("The residuals are weighted.", "residuals(weighted=True)", weighted=True)
APPROXIMATE_TEST = Convention(
    "The test is Grambsch and Therneau's approximation.",
    'cox_zph(fit, method="splus")',
    approximate=True,
)
EVENT_RANKS = Convention(
    "Time is the event's number, counted through strata and ties in row order.",
    'transform="rank", where there are no ties, strata or censoring',
    ranks=True,
)


def cox(fit: CoxFit, sample: Sample) -> Account:
    sample.refuse(NAME, "offset")
    if sample.entry is not None:
        sample.refuse_if_large(NAME)
    frame, names = covariate_frame(sample)
    frame = frame.assign(time=sample.time, status=sample.event)
    columns = {"entry_col": "entry", "strata": "strata", "weights_col": "weights"}
    given = {role: name for role, name in columns.items() if getattr(sample, name) is not None}
    frame = frame.assign(**{name: getattr(sample, name) for name in given.values()})
    # Batches are quicker where most rows are tied. None leaves the choice to lifelines.
    is_tied = bool(frame.filter(["strata", "time"]).duplicated().mean() > 0.5)
    solver = {"fit_options": CONVERGED, "batch_mode": is_tied or None}
    options = {"duration_col": "time", "event_col": "status", **given, **solver}
    model = CoxPHFitter().fit(frame, **options)

    def refit(rows: pd.DataFrame, **more: Any) -> Any:
        """The same model again, from lifelines' own estimates on its standardised scale."""
        start = (model.params_ * frame[names].std()).to_numpy(copy=True)
        return CoxPHFitter().fit(rows, initial_point=start, **options, **more)

    def robust_errors() -> "pd.Series[float]":
        sample.refuse_if_large(NAME)
        cluster = None if sample.cluster is None else "cluster"
        rows = frame.assign(cluster=sample.cluster) if cluster else frame
        return sample.by_term(refit(rows, robust=True, cluster_col=cluster).standard_errors_)

    has_entry = sample.entry is not None
    claims: Sequence[Claim | Attempt] = [
        Claim("coefficients", sample.by_term(model.params_)),
        Attempt("standard errors", robust_errors, _sandwich_conventions(has_entry))
        if fit.robust
        else Claim("standard errors", sample.by_term(model.standard_errors_)),
        Claim("log-likelihood", single(model.log_likelihood_)),
        _baseline(model),
        _concordance(model),
        *_diagnostics(model, frame, sample),
        *_influence(frame, names, refit, sample),
    ]
    stop = Stop(sample.by_term(model.params_), (), model.log_likelihood_)
    conventions = [*known.tie_handling(fit, "efron"), stopped_early(stop, "")]
    return Account(CoxReference(fit), claims, [conventions])


def _sandwich_conventions(has_entry: bool) -> list[Convention]:
    return [*[NO_ENTRY_AFTERWARDS] * has_entry, ROW_ORDER]


def _baseline(model: Any) -> Attempt:
    def compute() -> "pd.Series[float]":
        # lifelines repeats each stratum's hazard at the other strata's times.
        jumps = (each.drop_duplicates() for _, each in model.baseline_cumulative_hazard_.items())
        return steps((key, hazard.index, hazard) for key, hazard in enumerate(jumps))

    no_entry = [NO_ENTRY_AFTERWARDS] * (getattr(model, "entry_col", None) is not None)
    return Attempt("baseline hazard", compute, [known.BRESLOW_BASELINE, AT_MEANS, *no_entry])


def _concordance(model: Any) -> Attempt:
    conventions = [UNWEIGHTED_PAIRS, PAIRS_WITHOUT_ENTRY]
    if (scored := getattr(model, "_predicted_partial_hazards_", None)) is not None:
        conventions.append(known.rounded_scores(scored["T"], scored["E"], scored["P"]))
    return Attempt("concordance", lambda: single(model.concordance_index_), conventions)


def _residuals(model: Any, frame: pd.DataFrame, kind: str) -> Any:
    found = model.compute_residuals(frame, kind).reindex(frame.index)
    return found.get(kind, found)


def _diagnostics(model: Any, frame: pd.DataFrame, sample: Sample) -> list[Attempt]:
    def residuals(kind: str) -> Any:
        sample.refuse(NAME, "entry")
        if kind == "schoenfeld":
            sample.refuse_if_large(NAME)
        return sample.by_row(_residuals(model, frame, kind))

    def ph_test() -> "pd.Series[float]":
        sample.refuse(NAME, "entry")
        sample.refuse_if_large(NAME)
        return sample.by_term(proportional_hazard_test(model, frame).test_statistic)

    breslow = [known.BRESLOW_RESIDUALS]
    return [
        Attempt("martingale residuals", partial(residuals, "martingale"), breslow),
        Attempt("deviance residuals", partial(residuals, "deviance"), breslow),
        Attempt("Schoenfeld residuals", partial(residuals, "schoenfeld"), has_gaps=True),
        Attempt("PH test", ph_test, [APPROXIMATE_TEST, EVENT_RANKS]),
    ]


def _influence(
    frame: pd.DataFrame, names: list[str], refit: Callable[[pd.DataFrame], Any], sample: Sample
) -> list[Attempt]:
    """Score and dfbeta residuals, which lifelines gets right only for standardised covariates."""
    spread = frame[names].std()
    scaled = frame.assign(**{n: (frame[n] - frame[n].mean()) / spread[n] for n in names})
    model = cache(partial(refit, scaled))

    def residuals(kind: str, power: int) -> Any:
        sample.refuse(NAME, "entry")
        sample.refuse_if_large(NAME)
        return sample.by_row(_residuals(model(), scaled, kind) * spread**power)

    attempt = partial(Attempt, setting="standardise the covariates for lifelines, and scale back")
    return [
        attempt("score residuals", partial(residuals, "score", 1), [ROW_ORDER, WEIGHTED]),
        attempt("dfbeta residuals", partial(residuals, "delta_beta", -1), [ROW_ORDER]),
    ]


def read_cox(fit: CoxFit, model: Any) -> Account:
    shared.require_fitted(model, "params_")
    if getattr(model, "baseline_estimation_method", "breslow") != "breslow":
        raise OptionError("This CoxPHFitter has a parametric baseline, so it is not R's Cox model.")
    reference, coefficients = CoxReference(fit), model.params_
    is_robust = bool(model.robust or getattr(model, "cluster_col", None))
    variance = known.variance_kind(fit, is_robust)
    if is_robust:
        variance += _sandwich_conventions(model.entry_col is not None)
    has_by_products = isinstance(model, CoxPHFitter)
    events = model.event_observed
    claims: Sequence[Claim | Attempt] = [
        Claim("coefficients", coefficients),
        Claim("standard errors", model.standard_errors_, variance),
        Claim("log-likelihood", single(model.log_likelihood_)),
        *([_baseline(model)] if has_by_products and not model.strata else []),
        *([_concordance(model)] if has_by_products else []),
        *shared.whole_model_claims(len(coefficients), len(events), int(events.sum())),
    ]
    conventions = [
        *known.tie_handling(fit, "efron"),
        known.UNTIED,
        *reference.terms.reference_levels(coefficients),
        stopped_early(Stop(coefficients, (), model.log_likelihood_), str(CONVERGED)),
    ]
    return Account(reference, claims, [conventions])
