"""R's side of a Cox fit's by-products: baseline hazard, residuals and the PH test."""

from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge import RObject, call
from pybridge.models import Fit
from pybridge.verification.claims import Changes, Claim, Floats
from pybridge.verification.fit_reference import RERUN, FitReference
from pybridge.verification.reruns import how

RESIDUALS = {
    "martingale residuals": "martingale",
    "deviance residuals": "deviance",
    "Schoenfeld residuals": "schoenfeld",
    "score residuals": "score",
    "dfbeta residuals": "dfbeta",
}
# What a peer does differently once it has its coefficients, and the change that follows it in R.
AFTERWARDS = {"then_ties": "ties", "then_entry": "entry", "then_order": "order"}


class CoxReference(FitReference):
    def __init__(self, fit: Fit) -> None:
        super().__init__(fit)
        self._known_residuals: dict[tuple[Any, ...], Floats] = {}

    def _values(self, claim: Claim, changes: Changes) -> Floats:
        if claim.quantity == "baseline hazard":
            baseline = self.reruns.baseline(self._afterwards(changes), changes)
            read = items_of(claim.values.index), how(changes, "centre", "before")
            return np.asarray(call("verify$verified_baseline", baseline, self.model, *read))
        if claim.quantity in RESIDUALS:
            return self._residuals(RESIDUALS[claim.quantity], changes)
        if claim.quantity == "PH test":
            options = how(changes, "approximate", "ranks")
            found = np.asarray(
                call("verify$verified_ph_test", self._run(changes), self.model, options)
            )
            # A rerun with no iterations does not detect aliased terms, so they are dropped here.
            return found[self._estimable] if len(found) == self.size else found
        if claim.quantity == "standard errors" and changes.keys() & AFTERWARDS:
            fits = self._run(changes), self._afterwards(changes)
            errors = call("verify$verified_sandwich", *fits, self.model)
            return self.pick(self.estimates(changes), errors, claim, changes)
        return super()._values(claim, changes)

    def _afterwards(self, changes: Changes) -> RObject:
        """The model under the peer's later conventions, held at the coefficients of its fit."""
        later = {name: changes[key] for key, name in AFTERWARDS.items() if key in changes}
        if not later:
            return self._run(changes)
        held = {**changes, **later, **self.held_at(self._fitted(changes).estimates.values)}
        return self.reruns.get(held, *RERUN, "order")

    @property
    def _estimable(self) -> Any:
        return ~np.isnan(self.fit.estimates.values)

    def _residuals(self, kind: str, changes: Changes) -> Floats:
        if kind == "dfbeta" and changes:
            scores = self._residuals("score", {**changes, "weighted": True})
            variance = self._describe(self._run(changes)).naive[self._estimable][:, self._estimable]
            return np.asarray(scores @ variance)
        run = self._afterwards(changes)
        key = run, kind, changes.get("before"), changes.get("weighted")
        if key not in self._known_residuals:
            if changes.get("before"):
                found = call("verify$lagged_martingale", self.reruns.baseline(run, {}), self.model)
            else:
                options = how(changes, "weighted")
                found = call("verify$verified_residuals", run, self.model, kind, options)
            self._known_residuals[key] = np.asarray(found).reshape(self.fit.n, -1)
        values = self._known_residuals[key]
        return values if kind in ("martingale", "deviance") else values[:, self._estimable]


def items_of(index: "pd.Index[Any]") -> dict[str, Floats]:
    """The curves and times of step functions, for R."""
    return {
        "key": index.get_level_values(0).to_numpy(float),
        "time": index.get_level_values(1).to_numpy(float),
    }
