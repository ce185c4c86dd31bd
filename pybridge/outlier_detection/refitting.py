"""The user's own model without the outliers, and which of its terms keep their meaning."""

import numpy as np
from numpy.typing import NDArray

from pybridge.models.cox import CoxFit
from pybridge.models.parametric import SurvregFit


def refit_without(fit: CoxFit | SurvregFit, left_out: NDArray[np.bool_]) -> CoxFit | SurvregFit:
    refit = fit.update(data=fit.data[~left_out])
    if np.array_equal(refit.rows.used, fit.rows.used[~left_out]):
        return refit
    # A subset such as "age > median(age)" picks other rows once some are gone.
    return fit.update(data=fit.data[fit.rows.used & ~left_out], subset=None)


def recoded_terms(
    fit: CoxFit | SurvregFit, refit: CoxFit | SurvregFit, in_refit: NDArray[np.bool_]
) -> list[str]:
    """The coefficients that mean something else in the refit.

    R takes a spline's knots, a scale, a set of breaks and a reference level from the rows at hand.
    """
    before = fit.model_matrix().loc[in_refit[fit.rows.used], fit.coef.dropna().index]
    after = refit.model_matrix()[refit.coef.dropna().index]
    shared = before.columns.intersection(after.columns)
    # A column that has values but no coefficient has become the reference for other levels.
    is_rebased = before.drop(columns=shared).to_numpy().any()
    recoded = [
        term
        for term in shared.drop("(Intercept)", errors="ignore")
        if (is_rebased and term not in fit.data)
        or not np.allclose(before[term], after[term], atol=0)
    ]
    return ["(Intercept)"] * ("(Intercept)" in shared and bool(recoded or is_rebased)) + recoded
