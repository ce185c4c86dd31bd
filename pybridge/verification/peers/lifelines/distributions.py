"""lifelines' parametric fitters without covariates, which go with `survreg(... ~ 1)`."""

from typing import Any

import numpy as np
from lifelines import ExponentialFitter, LogLogisticFitter, LogNormalFitter, WeibullFitter

from pybridge.models import SurvregFit
from pybridge.verification import conventions as known
from pybridge.verification.claims import Account, Claim, single
from pybridge.verification.fit_reference import FitReference, Stop
from pybridge.verification.peers import shared

from .accelerated import CONVERGED, require_dist, scale_claims
from .frames import stopped_early

PARAMETERS = {
    WeibullFitter: ("weibull", -1),
    ExponentialFitter: ("exponential", 0),
    LogNormalFitter: ("lognormal", 1),
    LogLogisticFitter: ("loglogistic", -1),
}
"""R's name, and the sign of the second parameter's logarithm against R's log scale."""


def read_distribution(fit: SurvregFit, model: Any) -> Account:
    shared.require_fitted(model, "params_")
    dist, sign = next(found for kind, found in PARAMETERS.items() if isinstance(model, kind))
    require_dist(fit, model, dist)
    given, errors = (model.summary[column].to_numpy() for column in ("coef", "se(coef)"))
    is_logged = model.summary.index != "mu_"
    values = np.where(is_logged, np.log(given), given)
    errors = np.where(is_logged, errors / given, errors)
    intercept, variance = single(values[0], "(Intercept)"), known.variance_kind(fit, False)
    setting = f"take the logarithm of {' and '.join(model.summary.index[is_logged])}"
    claims = [
        Claim("coefficients", intercept, setting=setting),
        Claim("standard errors", single(errors[0], "(Intercept)"), variance),
        *(scale_claims(fit, sign, values[1:], errors[1:], variance) if sign else []),
        Claim("log-likelihood", single(model.log_likelihood_)),
        *shared.whole_model_claims(1, len(model.event_observed), None),
    ]
    stop = Stop(intercept, tuple(sign * values[1:]), model.log_likelihood_)
    return Account(FitReference(fit), claims, [[stopped_early(stop, str(CONVERGED))]])
