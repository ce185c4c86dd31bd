"""The classical residual screens, side by side."""

import numpy as np
import pandas as pd
from scipy.special import ndtri_exp

from pybridge.bridge import call
from pybridge.errors import strict_arguments
from pybridge.models.cox import CoxFit
from pybridge.outlier_detection.design import (
    design_of,
    require_covariates,
    require_rows_are_subjects,
)

# Nardi and Schemper's cut-offs: each marks a fitted survival outside about 2.5% to 97.5%.
LOG_ODDS_CUTOFF = 3.66
NORMAL_DEVIATE_CUTOFF = 1.96


@strict_arguments
def screen_residuals(fit: CoxFit) -> pd.DataFrame:
    """Nardi and Schemper's residuals, deviance residuals and dfbetas, for each input row.

    `survival` is the fitted S at the row's own time; `log_odds` is log(S / (1 - S)), and
    `normal_deviate` the normal quantile of S. For a censored row both take S / 2 for S, which is
    our reading. Positive values are early deaths, and negative ones long survivals.

    The flags are screens, which mark about one clean row in twenty. `outliers` is a test.

    Parameters
    ----------
    fit
        A result of `coxph`.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
    >>> int(pb.screen_residuals(fit)["log_odds_flag"].sum())
    5
    """
    require_covariates(fit, "screen_residuals")
    require_rows_are_subjects(fit, "screen_residuals")
    event = fit.rows.spread(call("outliers$events_of_design", design_of(fit)))
    # Rounding can leave a hazard of zero a little below it.
    hazard = np.maximum(event - fit.residuals("martingale").to_numpy(), 0)
    log_survival = -hazard - (1 - event) * np.log(2)
    with np.errstate(divide="ignore"):
        log_odds = log_survival - np.log(-np.expm1(log_survival))
    normal_deviate = ndtri_exp(log_survival)
    columns = {
        "survival": np.exp(-hazard),
        "log_odds": log_odds,
        "normal_deviate": normal_deviate,
        "log_odds_flag": np.abs(log_odds) > LOG_ODDS_CUTOFF,
        "normal_deviate_flag": np.abs(normal_deviate) > NORMAL_DEVIATE_CUTOFF,
        "deviance": fit.residuals("deviance").to_numpy(),
    }
    influence = {f"dfbetas_{term}": v.to_numpy() for term, v in fit.residuals("dfbetas").items()}
    return pd.DataFrame(columns | influence, index=fit.rows.index)
