"""The plan by which R fits a model again to resamples; r_scripts/model/resampling describes it."""

from pybridge.bridge import Call, RObject
from pybridge.models.fit import Fit, fit_options


def refitting_plan(fit: Fit, action: str, planner: str = "refitting_plan") -> RObject:
    """`action` names the calling function, in the error for a fit that was read from a file.

    `planner` is the R function that makes the plan.
    """
    options = fit_options(fit.require_own(action))
    fitter = Call("get", "trials$crr_fit") if fit.r_function == "crr" else fit.r_function
    return RObject(Call(planner, fit.specification.r_object, fitter, options))
