"""The package `survival` 2.0 for Python, a port to Rust. Its coxph() computes a concordance too."""

import numpy as np
import survival
from measure import measure
from trial import MIXED, PLAIN


def cox(d):
    return survival.coef(survival.coxph(PLAIN, d))


def cox_mixed(d):
    return survival.coef(survival.coxph(MIXED, d))


def weibull(d):
    return survival.coef(survival.survreg(PLAIN, d))


def cox_checked(d):
    fit = survival.coxph(PLAIN, d)
    survival.model_summary(fit)
    first = survival.r.residuals(fit, type="deviance")[0]
    return [first, *(row["chisq"] for row in survival.cox_zph(fit).table)]


def kaplan_meier(d):
    return np.asarray(survival.survfit("Surv(time, status) ~ arm", d).surv)[:3]


def log_rank(d):
    return [survival.survdiff("Surv(time, status) ~ arm", d).chisq]


def harrell(d):
    return [survival.concordance("Surv(time, status) ~ x1", data=d).concordance]


measure(globals())
