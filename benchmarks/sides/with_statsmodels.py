"""statsmodels."""

from measure import measure
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import survdiff
from trial import X


def cox(d):
    return PHReg(d.time, d[X], status=d.status, ties="efron").fit().params


def log_rank(d):
    return [survdiff(d.time, d.status, d.arm)[0]]


measure(globals())
