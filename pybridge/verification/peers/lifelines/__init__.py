"""lifelines: Cox and accelerated failure time models, Kaplan-Meier curves and the log-rank test."""

from typing import Any

from lifelines import CoxPHFitter, CoxTimeVaryingFitter
from lifelines.statistics import StatisticalResult

from pybridge.models import CoxFit, LogRankTest, SurvregFit
from pybridge.verification.claims import Account
from pybridge.verification.peers import shared

from .accelerated import FAMILIES, parametric, read_parametric
from .distributions import PARAMETERS, read_distribution
from .nonparametric import curves, is_curve, log_rank, read_curves, read_log_rank
from .proportional import cox, read_cox

__all__ = ["cox", "curves", "is_curve", "log_rank", "parametric", "read", "read_curves"]


def read(result: object, model: Any) -> Account:
    if isinstance(model, CoxPHFitter | CoxTimeVaryingFitter):
        return read_cox(shared.counterpart(result, CoxFit, model), model)
    if isinstance(model, tuple(family.fitter for family in FAMILIES)):
        return read_parametric(shared.counterpart(result, SurvregFit, model), model)
    if isinstance(model, tuple(PARAMETERS)):
        return read_distribution(shared.counterpart(result, SurvregFit, model), model)
    if isinstance(model, StatisticalResult):
        return read_log_rank(shared.counterpart(result, LogRankTest, model), model)
    raise shared.unknown_model(
        model,
        "lifelines' CoxPHFitter, CoxTimeVaryingFitter, WeibullAFTFitter, LogNormalAFTFitter, "
        "LogLogisticAFTFitter, their fitters without covariates, ExponentialFitter, "
        "KaplanMeierFitter and log-rank results",
    )
