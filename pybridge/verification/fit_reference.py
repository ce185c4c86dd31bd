"""R's side of a Cox or parametric fit: its estimates, rerun and converted as a convention asks."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybridge.bridge import RObject, call
from pybridge.models import Fit, SurvregFit
from pybridge.models.estimates import Estimates
from pybridge.models.weibull_hazards import as_hazards
from pybridge.verification.claims import Changes, Claim, Floats, UnsupportedError
from pybridge.verification.reruns import Reruns, how
from pybridge.verification.terms import Terms

RERUN = ("ties", "robust", "timefix", "entry", "init", "iter_max", "maxiter")
SAME_LIKELIHOOD = 1e-10
SAME_ESTIMATES = 1e-7
"""Relative. Holding R so near its own estimates would cost reruns, and change no verdict."""
NEAR_MAXIMUM = 0.005
"""In log-likelihood: no estimate is then more than a tenth of a standard error from R's."""


class Stop(NamedTuple):
    """Where a peer's optimiser stopped, in R's parameters."""

    coefficients: "pd.Series[float]"
    log_scales: tuple[float, ...]
    loglik: float


class Fitted(NamedTuple):
    estimates: Estimates
    naive: Floats
    loglik: float


class FitReference:
    def __init__(self, fit: Fit) -> None:
        self.fit, self.reruns, self.terms = fit, Reruns(fit), Terms(fit)
        self.model = self.reruns.model
        self.size, self._estimated = len(fit.coef), fit.coef.count()
        self._described: dict[RObject, Fitted] = {}
        self._gradient_stops: dict[str | None, Floats | None] = {}

    def __call__(self, claim: Claim, changes: Changes) -> Floats:
        if changes and self.fit.r_function != "crr" and not self._is_reproducible:
            raise UnsupportedError("a rerun of the fit does not give its own estimates.")
        counts = {"terms": self._estimated, "rows": self.fit.n, "events": self.fit.nevent}
        if claim.quantity in counts:
            return np.array([counts[claim.quantity]], float)
        return self._values(claim, self._at_stop(self._at_gradient_stop(changes)))

    def _values(self, claim: Claim, changes: Changes) -> Floats:
        if claim.quantity == "log-likelihood":
            return np.array([self._fitted(changes).loglik])
        if claim.quantity == "concordance":
            if not changes:
                return np.asarray(self.fit.glance()["concordance"], float)
            options = how(changes, "no_entry", "no_weights", "scores")
            return np.asarray(
                call("verify$verified_concordance", self._run(changes), self.model, options)
            )
        estimates = self.estimates(changes)
        values = estimates.std_errors if "standard error" in claim.quantity else estimates.values
        if claim.quantity.startswith("log scale"):
            return _sized(values[self.size :], claim)
        return self.pick(estimates, values, claim, changes)

    def pick(self, estimates: Estimates, values: Any, claim: Claim, changes: Changes) -> Floats:
        """The values of the terms that the claim names, with NaN for any that R lacks."""
        references = changes.get("references", {})
        positions = self.terms.positions(claim.values.index, estimates.terms, references)
        return np.append(np.asarray(values, float), np.nan)[positions]

    def estimates(self, changes: Changes) -> Estimates:
        estimates, naive, _ = self._fitted(changes)
        if changes.get("naive"):
            estimates = replace(estimates, covariance=naive)
        if "references" in changes:
            estimates = self.terms.recoded(estimates, changes["references"])
        if changes.get("hazards") and isinstance(self.fit, SurvregFit):
            is_estimated = len(estimates.terms) > self.size
            estimates = as_hazards("", estimates, self.fit.scale, is_estimated).estimates
        if changes.get("log_shape"):
            signs = np.where(np.arange(len(estimates.terms)) < self.size, 1, -1)
            estimates = replace(estimates, values=signs * estimates.values)
        return estimates

    def _run(self, changes: Changes) -> RObject:
        if self.fit.r_function == "crr":
            raise UnsupportedError("a Fine–Gray fit has no other ties, variance or statistic.")
        is_own = not changes.keys() & RERUN
        return self.fit.r_object if is_own else self.reruns.get(changes, *RERUN)

    def _fitted(self, changes: Changes) -> Fitted:
        if not changes.keys() & {*RERUN, "naive"}:
            return Fitted(self.fit.estimates, self.fit.estimates.covariance, self.fit.loglik[1])
        return self._describe(self._run(changes))

    def _describe(self, run: RObject) -> Fitted:
        if run not in self._described:
            found = call("verify$rerun_estimates", run)
            own = self.fit.estimates
            if len(found["estimates"]) != len(own.terms):
                raise UnsupportedError("a rerun of the fit has other parameters.")
            values = np.where(np.isnan(own.values), np.nan, found["estimates"])
            covariance, naive = (found[k].reshape(own.covariance.shape) for k in ("var", "naive"))
            estimates = Estimates(own.terms, values, covariance)
            self._described[run] = Fitted(estimates, naive, float(found["loglik"][1]))
        return self._described[run]

    @cached_property
    def _is_reproducible(self) -> bool:
        """Whether a rerun with no changes gives the fit. Otherwise reruns would prove nothing."""
        again, own = self._describe(self.reruns.get({})).estimates, self.fit.estimates
        return all(
            np.allclose(first, second, rtol=1e-6, atol=1e-12, equal_nan=True)
            for first, second in [(again.values, own.values), (again.std_errors, own.std_errors)]
        )

    def held_at(self, values: Any) -> dict[str, Any]:
        """The changes that make R evaluate the model at these parameters, without a step."""
        limit = "maxiter" if isinstance(self.fit, SurvregFit) else "iter_max"
        return {"init": tuple(np.nan_to_num(values).tolist()), limit: 0}

    def _at_gradient_stop(self, changes: Changes) -> Changes:
        """Hold R at the Newton step where SAS's relative gradient criterion is first met."""
        if "gconv" not in changes:
            return changes
        if (ties := changes.get("ties")) not in self._gradient_stops:
            arguments = self.model, self.reruns.options, how(changes, "ties"), changes["gconv"]
            self._gradient_stops[ties] = call("verify$gradient_stop", *arguments, self.size)
        if self._gradient_stops[ties] is None:
            raise UnsupportedError("plain Newton steps do not reach the maximum.")
        return {**changes, **self.held_at(self._gradient_stops[ties])}

    def _at_stop(self, changes: Changes) -> Changes:
        """Hold R at the peer's estimates, if both find one likelihood there, near its maximum."""
        if "stop" not in changes:
            return changes
        stop: Stop = changes["stop"]
        coefficients = self.terms.in_r_coding(stop.coefficients, changes.get("references", {}))
        values, (found, _, top) = [*coefficients, *stop.log_scales], self._fitted(changes)
        own = np.nan_to_num(found.values)
        if len(values) == len(own) and np.allclose(values, own, rtol=SAME_ESTIMATES, atol=0):
            return changes
        held = {**changes, **self.held_at(values)}
        there = self._fitted(held).loglik
        if abs(there - stop.loglik) > SAME_LIKELIHOOD * abs(top) or top - there > NEAR_MAXIMUM:
            return changes
        return held


def _sized(values: Floats, claim: Claim) -> Floats:
    return values if len(values) == len(claim.values) else np.full(len(claim.values), np.nan)
