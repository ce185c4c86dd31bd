"""scikit-survival. Its Cox fit has a baseline hazard, but no standard errors."""

from measure import measure
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv
from trial import X


def cox(d):
    return CoxPHSurvivalAnalysis(ties="efron").fit(d[X], Surv.from_arrays(d.status, d.time)).coef_


def kaplan_meier(d):
    groups = d.groupby("arm")
    fits = [kaplan_meier_estimator(g.status > 0, g.time, conf_type="log-log") for _, g in groups]
    return fits[0][1][:3]


measure(globals())
