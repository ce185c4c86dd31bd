"""A fit's numbers in R, as the outlier methods need them, and clean data simulated from them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pybridge.bridge import Call, RObject, call
from pybridge.errors import DataError, OptionError
from pybridge.models.cox import CoxFit, require_cox
from pybridge.models.fit import fit_options
from pybridge.models.parametric import SurvregFit


def require_covariates(fit: CoxFit, function: str) -> None:
    """Refuse the fits that none of the methods takes."""
    require_cox(fit, function)
    if fit.ties == "exact":
        raise OptionError(f'{function}() does not take exact ties. Fit with ties="efron".')
    if fit.states:
        raise OptionError(f"{function}() takes one kind of event. Fit each kind on its own.")
    if len(fit.aliased) == len(fit.estimates.terms):
        raise OptionError(f"{function}() needs a model with at least one covariate.")


def design_of(fit: CoxFit) -> RObject:
    """The rows used, without aliased columns; r_scripts/outliers/design.R describes it."""
    if not fit.specification.columns:
        raise DataError("The outlier methods need the fit's data. Use read_rds(path, data=df).")
    estimable = ~np.isnan(fit.estimates.values)
    timefix = fit.options.get("timefix", True)
    return RObject(Call("outliers$outlier_design", fit.specification.r_object, estimable, timefix))


def tested_design(fit: CoxFit | SurvregFit) -> RObject:
    """The design for the outlier test, which also takes parametric fits."""
    if not isinstance(fit, CoxFit | SurvregFit):
        kind = type(fit).__name__
        raise OptionError(f"outliers() takes a fit from coxph() or survreg(), not a {kind}.")
    options = fit.require_own("outliers")  # the refit needs them, whether or not a row is flagged
    if isinstance(fit, CoxFit):
        require_covariates(fit, "outliers")
        return design_of(fit)
    model, estimable = fit.specification.r_object, fit.coef.notna().to_numpy()
    return RObject(Call("outliers$parametric_design", model, estimable, fit_options(options)))


def require_rows_are_subjects(fit: CoxFit, function: str) -> None:
    call("outliers$check_rows_are_subjects", fit.specification.r_object, f"{function}()")


def require_independent_rows(fit: CoxFit, what: str) -> None:
    call("outliers$check_independent_rows", fit.specification.r_object, what)


def check_replicates(replicates: int, least: int) -> None:
    if not isinstance(replicates, int | np.integer) or replicates < least:
        raise OptionError(f"replicates must be a whole number from {least} up, not {replicates!r}.")


def on_clean_data(
    function: str, sampler: RObject, rows: int, *arguments: Any
) -> Callable[[np.random.Generator], Any]:
    """A replicate that runs an R function on one data set from `clean_data_sampler`."""
    return partial(_replicate, function, sampler, rows, arguments)


def _replicate(
    function: str, sampler: RObject, rows: int, arguments: tuple[Any, ...], rng: np.random.Generator
) -> Any:
    return call(f"outliers${function}", sampler, rng.random((rows, 4)), *arguments)
