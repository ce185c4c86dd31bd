"""A result's own call, run again in R with changes."""

from typing import Any

from pybridge.bridge import Call, RObject
from pybridge.models import CoxFit, Fit, LogRankTest, SurvregFit
from pybridge.models.fit import fit_options
from pybridge.models.specification import r_options
from pybridge.verification.claims import Changes
from pybridge.verification.sample import Verifiable, r_function_of


class Reruns:
    """Keeps each rerun in R for as long as the verification lasts."""

    def __init__(self, result: Verifiable) -> None:
        self.result = result
        self.model = result.specification.r_object
        self.options = fit_options(_options_of(result))
        self._made: dict[str, RObject] = {}
        self._baselines: dict[tuple[RObject, int | None], RObject] = {}

    def get(self, changes: Changes, *names: str) -> RObject:
        """The rerun under the named changes. It is made once for each set of their values."""
        chosen = {name: changes[name] for name in names if name in changes}
        key = repr(sorted(chosen.items()))
        if key not in self._made:
            arguments = self.model, r_function_of(self.result), self.options, r_options(chosen)
            self._made[key] = RObject(Call("verify$rerun", *arguments))
        return self._made[key]

    def baseline(self, fit: RObject, changes: Changes) -> RObject:
        """A Cox fit's baseline curves, which several conventions read in different ways."""
        recipe = Call("verify$baseline_curves", fit, self.model, how(changes, "ctype"))
        return self._baselines.setdefault((fit, changes.get("ctype")), RObject(recipe))


def _options_of(result: Verifiable) -> dict[str, Any]:
    if isinstance(result, LogRankTest):
        return {"rho": result.rho}
    # A fit that was read from a file has no options on record.
    known: dict[str, Any] = {}
    if isinstance(result, CoxFit):
        known["ties"] = result.ties
    if isinstance(result, SurvregFit):
        known["dist"] = result.dist
    if isinstance(result, Fit) and result.robust and result._options is None:
        known["robust"] = True
    # `censor` only chooses the rows that are shown, and survfit() on a formula does not take it.
    return {**known, **result.options, "censor": None}


def how(changes: Changes, *names: str) -> Call:
    """The named changes, as a list for R."""
    return r_options({name: changes[name] for name in names if name in changes})
