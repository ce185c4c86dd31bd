"""R's side of curves and log-rank tests."""

from typing import Any, cast

import numpy as np
import pandas as pd

from pybridge.bridge import call
from pybridge.models import Curves, LogRankTest
from pybridge.verification.claims import Changes, Claim, Floats, UnsupportedError
from pybridge.verification.cox_reference import items_of
from pybridge.verification.reruns import Reruns, how

RERUN = ("conf_type", "conf_lower", "conf_int", "stype", "ctype", "robust", "timefix")
PARTS = {
    "survival": "surv",
    "survival standard errors": "std.err",
    "survival lower limits": "lower",
    "survival upper limits": "upper",
    "cumulative hazard": "cumhaz",
    "cumulative hazard standard errors": "std.chaz",
}
MEDIANS = {"median": "quantile", "median lower limit": "lower", "median upper limit": "upper"}


class CurveReference:
    """Claims name a curve by its label, or by its number if they are step functions."""

    def __init__(self, curves: Curves) -> None:
        self.curves, self.reruns = curves, Reruns(curves)
        self.labels: list[str] = curves.glance()["curve"].tolist()
        self._known_quantiles: dict[tuple[Any, ...], Floats] = {}

    def __call__(self, claim: Claim, changes: Changes) -> Floats:
        index = claim.values.index
        if claim.quantity == "rows":
            counts = self.curves.glance()["n"]
            return counts.to_numpy(float)[[self.labels.index(label) for label in index]]
        if claim.quantity in MEDIANS:
            return self._quantiles(claim, MEDIANS[claim.quantity], 0.5, changes)
        options = how(changes, "hazard_error", "zero_limits")
        numbers = {label: number for number, label in enumerate(self.labels)}
        steps = cast(pd.MultiIndex, index)
        keys = [numbers.get(name, name) for name in steps.levels[0]]
        items = items_of(steps.set_levels(keys, level=0, verify_integrity=False))
        part = PARTS[claim.quantity]
        return np.asarray(call("verify$verified_curve", self._run(changes), part, items, options))

    def _run(self, changes: Changes) -> Any:
        if not changes.keys() & RERUN:
            return self.curves.r_object
        if self.curves._options is None:
            raise UnsupportedError("curves from a Cox fit are not rerun.")
        return self.reruns.get(changes, *RERUN)

    def _quantiles(self, claim: Claim, part: str, prob: float, changes: Changes) -> Floats:
        if changes.get("plateau") == "either":
            start, end = (
                self._quantiles(claim, part, prob, {**changes, "plateau": side})
                for side in ("start", "end")
            )
            return np.where(claim.values.to_numpy() == start, start, end)
        names = ["plateau", *["inverted", "zero_limits"] * (part != "quantile"), "first"]
        key = part, prob, *map(changes.get, [*names, *RERUN])
        if key not in self._known_quantiles:
            arguments = self._run(changes), part, prob, how(changes, *names)
            self._known_quantiles[key] = call("verify$verified_quantile", *arguments)
        found = self._known_quantiles[key]
        return np.asarray(found, float)[[self.labels.index(label) for label in claim.values.index]]


class LogRankReference:
    def __init__(self, test: LogRankTest) -> None:
        self.test, self.reruns = test, Reruns(test)

    def __call__(self, claim: Claim, changes: Changes) -> Floats:
        if not changes:
            return np.array([self.test.chisq])
        return np.asarray(call("[[", self.reruns.get(changes, "rho"), "chisq"))
