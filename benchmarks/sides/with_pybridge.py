"""From a pandas frame to a pandas result. Each function returns numbers that the sides compare."""

import tempfile
from pathlib import Path

from measure import measure
from trial import MIXED, PLAIN, SHORT

import pybridge as pb
from pybridge.bridge import worker_pid


def cox(d):
    return pb.coxph(PLAIN, d).tidy().estimate


def cox_mixed(d):
    return pb.coxph(MIXED, d).tidy().estimate


def weibull(d):
    return pb.survreg(PLAIN, d).tidy().estimate[:11]


def cox_checked(d):
    fit = pb.coxph(PLAIN, d)
    fit.summary()
    return [fit.residuals("deviance").iloc[0], *pb.cox_zph(fit).table.chisq]


def cox_robust(d):
    return pb.coxph(SHORT, d, cluster="family").se


def cox_entry(d):
    return pb.coxph("Surv(entry, time, status) ~ x1 + x2 + x3", d).tidy().estimate


def cox_competing(d):
    return pb.coxph("Surv(time, cause) ~ x1 + x2 + x3", d, id="id").se


def cox_dfbeta(d):
    return pb.coxph(PLAIN, d).residuals("dfbeta").iloc[0]


def cox_predict(d):
    return pb.coxph(PLAIN, d).predict(d, se_fit=True).iloc[0]


def cox_curves(d):
    return pb.survfit(pb.coxph(PLAIN, d), newdata=d[:5]).tidy().conf_low[:3]


def cox_basehaz(d):
    return pb.basehaz(pb.coxph(PLAIN, d)).hazard[:3]


def cox_anova(d):
    return pb.anova(pb.coxph(SHORT, d)).loglik


def cox_step(d):
    return pb.step(pb.coxph(SHORT + " + x5", d)).coef


def weibull_checked(d):
    fit = pb.survreg(PLAIN, d)
    return [fit.residuals("deviance").iloc[0], *fit.predict(type="quantile").iloc[0]]


def weibull_predict(d):
    return pb.survreg(PLAIN, d).predict(d, type="quantile").iloc[0]


def weibull_dfbeta(d):
    return pb.survreg(PLAIN, d).residuals("dfbeta").iloc[0]


def cox_wide(d):
    return pb.coxph("Surv(time, status) ~ x1 + factor(id %% 100)", d).tidy().estimate


def cox_strata(d):
    return pb.coxph(SHORT + " + strata(family)", d).tidy().estimate


def matched_sets(d):
    return pb.clogit("status ~ x1 + x2 + x3 + strata(family)", d).tidy().estimate


def many_curves(d):
    return pb.survfit("Surv(time, status) ~ I(id %% 500)", d).tidy().estimate[:3]


def turnbull(d):
    return pb.survfit("Surv(entry, time, type = 'interval2') ~ 1", d).tidy().estimate[:3]


def kaplan_meier(d):
    return pb.survfit("Surv(time, status) ~ arm", d).tidy().estimate[:3]


def incidence(d):
    return pb.survfit("Surv(time, cause) ~ arm", d).tidy().estimate[:3]


def log_rank(d):
    return [pb.survdiff("Surv(time, status) ~ arm", d).chisq]


def harrell(d):
    return [pb.concordance("Surv(time, status) ~ x1", d).concordance]


def split_rows(d):
    return [pb.surv_split(SHORT, d, cut=[100, 365, 730]).tstart.sum()]


def fine_gray_rows(d):
    return [pb.finegray("Surv(time, cause) ~ x1", d).fgwt.sum()]


def merge_rows(d):
    return [pb.tmerge(d, d, "id", death="event(time, status)", late="tdc(entry)").tstart.sum()]


def check_rows(d):
    return [pb.survcheck("Surv(entry, time, status) ~ 1", d, id="id").transitions.iloc[0, 0]]


def person_years(d):
    return pb.pyears("Surv(time, status) ~ arm + site", d).table.pyears[:3]


def search(d):
    return pb.forward_search(pb.coxph(SHORT, d), start=len(d) * 9 // 10).coef.iloc[0]


def search_by_rule(d):
    return pb.forward_search(pb.coxph(SHORT, d)).coef.iloc[0]


def outlier_test(d):
    fit = pb.coxph(SHORT, d)
    pb.outliers(fit)
    return fit.coef


def weight_covariate(d):
    return pb.wcov(SHORT, d, clusters=3).standard.coef


def verify(d):
    return [len(pb.verify(pb.coxph(SHORT, d)).table)]


def report(d):
    with tempfile.TemporaryDirectory() as folder:
        pb.write_report(pb.coxph(SHORT, d), Path(folder, "report.html"))
    return []


measure(globals(), worker_pid)
