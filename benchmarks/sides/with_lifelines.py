"""lifelines. Its Cox fit computes the baseline hazard too."""

import lifelines
from lifelines.statistics import multivariate_logrank_test
from measure import measure
from trial import X


def cox(d):
    return lifelines.CoxPHFitter().fit(d, "time", "status").summary.coef


def cox_mixed(d):
    formula = "x1 + x2 + x3 + x4 + lab + arm"
    fit = lifelines.CoxPHFitter().fit(d.dropna(), "time", "status", strata="site", formula=formula)
    return fit.summary.coef


def weibull(d):
    return (
        lifelines.WeibullAFTFitter()
        .fit(d, "time", "status")
        .summary.coef["lambda_"][["Intercept", *X]]
    )


def kaplan_meier(d):
    fits = [lifelines.KaplanMeierFitter().fit(g.time, g.status) for _, g in d.groupby("arm")]
    return fits[0].survival_function_.iloc[1:4, 0]


def log_rank(d):
    return [multivariate_logrank_test(d.time, d.arm, d.status).test_statistic]


measure(globals())
