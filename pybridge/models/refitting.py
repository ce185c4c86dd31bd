"""The plan by which R fits a model again to resamples; r_scripts/model/resampling describes it."""

from pybridge.bridge import Call, RObject
from pybridge.models.fit import Fit, fit_options


def refitting_plan(fit: Fit, action: str) -> RObject:
    """`action` names the calling function, in the error for a fit that was read from a file."""
    options = fit_options(fit.require_own(action))
    fitter = Call("get", "trials$crr_fit") if fit.r_function == "crr" else fit.r_function
    return RObject(Call("refitting_plan", fit.specification.r_object, fitter, options))
