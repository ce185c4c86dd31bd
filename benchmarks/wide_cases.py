"""What wide.py times: each public call as a user would make it, and the same job in R."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from trial import SHORT, X, trial

import pybridge as pb

USUAL = 10_000


@cache
def awkward(rows):
    """The trial's columns, and others that give many strata, levels, ties, spells and intervals."""
    d = trial(rows)
    spell, month = d.id % 4, d.time // 30
    return d.assign(
        exact=d.time - np.random.default_rng(rows).random(rows),
        year=np.ceil(d.time / 365),
        centre=d.id % (rows // 50),
        region=(d.id % 40).map("region {}".format),
        subject=d.id // 4,
        start=100.0 * spell,
        stop=100.0 * spell + 100,
        left=30 * month + 1,
        right=(30 * month + 31).where(d.status == 1),
        weight=1 + d.x10.abs(),
        risk=1 / (1 + np.exp(d.x1)),
        age=365.25 * (60 + 5 * d.x9),
        sex=np.where(d.x8 > 0, "male", "female"),
        entered=pd.Timestamp("1990-01-01") + pd.to_timedelta(d.id % 3000, "D"),
    )


class Case(NamedTuple):
    work: Callable[[pd.DataFrame], object]
    in_r: str = ""
    rows: int = USUAL


Y, UNTIED, CAUSES = "Surv(time, status) ~ ", "Surv(exact, status) ~ ", "Surv(time, cause) ~ "
SPELLS, INTERVALS = "Surv(start, stop, status) ~ ", "Surv(left, right, type = 'interval2') ~ "
THREE = "x1 + x2 + x3"
STRATA, FACTOR, ARM = f"{SHORT} + strata(centre)", Y + "x1 + region", Y + "arm + x1"
RATES = {"ratetable": "survexp.us", "rmap": {"year": "entered"}}
RATES_IN_R = "ratetable = survexp.us, rmap = list(year = as.Date(entered))"
YEAR, YEARS, NEW = [365], [180, 365, 730], "transform(d, time = 365)"


def call(name, formula, r_options="", rows=USUAL, **options):
    """A function that R has too, and its result's table."""

    def work(d):
        found = getattr(pb, name)(formula, d, **options)
        return found.tidy() if isinstance(found, pb.Result) else found

    return Case(work, f"{name}({formula}, d{r_options and ', '}{r_options})", rows)


def after(formula, work, in_r="", rows=USUAL, fitter="coxph"):
    """A fit, and then `work(fit, d)`. R's code finds them as `fit` and `d`."""
    in_r = in_r and f"fit <- {fitter}({formula}, d); {in_r}"
    return Case(lambda d: work(getattr(pb, fitter)(formula, d), d), in_r, rows)


def residuals(formula, kind, **options):
    return after(formula, lambda f, d: f.residuals(kind), f"residuals(fit, '{kind}')", **options)


def curves(formula, work, in_r="", rows=USUAL):
    return after(formula, work, in_r, rows, "survfit")


def drawn(work, rows=USUAL // 5):
    return Case(lambda d: pb.write_report(work(d), "report.html"), rows=rows)


def written_and_read(d, file):
    pb.write_table(d, file)
    return pb.read_table(file)


weibull = partial(after, fitter="survreg")

FITS = {
    "coxph, many strata": call("coxph", STRATA),
    "coxph, wide factor": call("coxph", FACTOR),
    "coxph, heavy ties": call("coxph", "Surv(year, status) ~ " + THREE),
    "coxph, no ties, weights": call("coxph", UNTIED + THREE, "weights = weight", weights="weight"),
    "coxph, spells by subject": call("coxph", SPELLS + THREE + " + cluster(subject)"),
    "coxph, pspline": call("coxph", Y + "pspline(x1) + x2"),
    "coxph, frailty": call("coxph", Y + "x1 + frailty(centre)", rows=2000),
    "coxph, tt()": call("coxph", Y + "x1 + tt(x2)", rows=100),
    "coxph, multi-state": call("coxph", CAUSES + "x1 + strata(site)", "id = id", 3000, id="id"),
    "clogit": call("clogit", f"status ~ {THREE} + strata(subject)"),
    "survreg, wide factor": call("survreg", FACTOR, rows=3000),
    "survreg, intervals": call("survreg", INTERVALS + THREE),
    "survreg, strata": call("survreg", SHORT + " + strata(site)"),
    "survreg, log-normal": call("survreg", SHORT, "dist = 'lognormal'", dist="lognormal"),
    "survreg, clusters": call("survreg", SHORT + " + cluster(family)"),
    "crr": Case(
        lambda d: pb.crr(f"Surv(exact, cause) ~ {THREE}", d, etype="death").risk(d, times=YEAR)
    ),
}
AFTER_A_FIT = {
    "summary, many strata": after(STRATA, lambda f, d: f.summary(), "summary(fit)"),
    "augment": after(SHORT, lambda f, d: f.augment(), "predict(fit, se.fit = TRUE)"),
    "Schoenfeld residuals, many strata": residuals(STRATA, "scaledsch"),
    "score residuals, spells": residuals(SPELLS + THREE, "score"),
    "dfbetas, no ties": residuals(UNTIED + THREE, "dfbetas"),
    "survreg residuals, intervals": residuals(INTERVALS + THREE, "ldcase", fitter="survreg"),
    "cox_zph, many strata": after(STRATA, lambda f, d: pb.cox_zph(f), "cox.zph(fit)"),
    "cox_zph, wide factor": after(FACTOR, lambda f, d: pb.cox_zph(f), "cox.zph(fit)", 3000),
    "cox_zph, clusters": after(
        SHORT + " + cluster(family)", lambda f, d: pb.cox_zph(f), "cox.zph(fit)"
    ),
    "basehaz, many strata": after(STRATA, lambda f, d: pb.basehaz(f), "basehaz(fit)", 3000),
    "predict terms": after(
        FACTOR, lambda f, d: f.predict(d, "terms"), "predict(fit, d, 'terms')", 3000
    ),
    "predict expected, no ties": after(
        UNTIED + THREE,
        lambda f, d: f.predict(d, "expected", se_fit=True),
        "predict(fit, d, 'expected', se.fit = TRUE)",
    ),
    "predict, many new rows": Case(
        lambda d: pb.coxph(FACTOR, d[:1000]).predict(d), f"predict(coxph({FACTOR}, d[1:1000, ]), d)"
    ),
    "survival, many strata": after(
        STRATA, lambda f, d: f.survival(d, times=YEAR), f"predict(fit, {NEW}, 'survival')", 3000
    ),
    "risk with errors": after(UNTIED + THREE, lambda f, d: f.risk(d, times=YEARS, se_fit=True)),
    "risk, competing events": Case(
        lambda d: pb.coxph(CAUSES + THREE, d, id="id").risk(d, times=YEAR, etype="death"), rows=3000
    ),
    "survreg quantiles with errors": weibull(
        SHORT,
        lambda f, d: f.predict(d, "quantile", se_fit=True),
        "predict(fit, d, 'quantile', se.fit = TRUE)",
    ),
    "Cox curves, many curves": after(
        SHORT, lambda f, d: pb.survfit(f, newdata=d[:200]).tidy(), "survfit(fit, d[1:200, ])"
    ),
    "Cox curves, strata": after(
        SHORT + " + strata(site)",
        lambda f, d: pb.survfit(f, newdata=d[:50]).tidy(),
        "survfit(fit, d[1:50, ])",
    ),
    "concordance of a fit, many strata": after(
        STRATA, lambda f, d: pb.concordance(f), "concordance(fit)"
    ),
    "concordance, new rows": after(
        SHORT, lambda f, d: pb.concordance(f, newdata=d), "concordance(fit, newdata = d)"
    ),
    "anova, wide factor": after(FACTOR, lambda f, d: pb.anova(f), "anova(fit)", 3000),
    "anova, survreg": weibull(SHORT, lambda f, d: pb.anova(f), "fit$call$data <- d; anova(fit)"),
    "step": after(Y + " + ".join(X[2:7]), lambda f, d: pb.step(f), "step(fit, trace = 0)", 3000),
    "to_rds and read_rds": after(
        SHORT, lambda f, d: (f.to_rds("fit.rds"), pb.read_rds("fit.rds", d))
    ),
    "to_r_script": after(SHORT, lambda f, d: f.to_r_script("script")),
}
CURVES_AND_TESTS = {
    "survfit, many curves": call("survfit", Y + "centre", rows=3000),
    "survfit, no ties, weights": call(
        "survfit", UNTIED + "arm", "weights = weight", 2000, weights="weight"
    ),
    "survfit, spells by subject": call("survfit", SPELLS + "1", "id = subject", id="subject"),
    "survfit, delayed entry": call("survfit", "Surv(entry, time, status) ~ arm"),
    "survfit, intervals": call("survfit", INTERVALS + "1", rows=1000),
    "survfit, competing events": call("survfit", CAUSES + "site", rows=3000),
    "at, many curves": curves(
        Y + "centre", lambda c, d: c.at(YEARS), "summary(fit, c(180, 365, 730))", 3000
    ),
    "quantile, many curves": curves(Y + "centre", lambda c, d: c.quantile(), "quantile(fit)", 3000),
    "rmean, many curves": curves(
        Y + "centre", lambda c, d: c.rmean(365), "summary(fit, rmean = 365)", 3000
    ),
    "pseudo": curves(
        Y + "arm",
        lambda c, d: pb.pseudo(c, YEARS),
        "fit$call$data <- d; pseudo(fit, c(180, 365, 730))",
    ),
    "pseudo, restricted mean": curves(
        UNTIED + "1",
        lambda c, d: pb.pseudo(c, YEAR, "rmst"),
        "fit$call$data <- d; pseudo(fit, 365, 'rmst')",
    ),
    "survdiff, many strata": call("survdiff", Y + "arm + strata(centre)"),
    "survdiff, many groups": call("survdiff", UNTIED + "region"),
    "survdiff, weighted": call("survdiff", UNTIED + "arm", "rho = 1", rho=1),
    "survdiff, Gray's": Case(
        lambda d: pb.survdiff(CAUSES + "arm + strata(centre)", d, etype="death")
    ),
    "maxcombo": Case(lambda d: pb.maxcombo(UNTIED + "sex + strata(centre)", d)),
    "concordance, many strata": call("concordance", Y + "x1 + strata(centre)"),
    "concordance, spells": call("concordance", SPELLS + "x1"),
    "concordance, Uno's": call("concordance", UNTIED + "x1", "timewt = 'n/G2'", timewt="n/G2"),
}
FOLLOW_UP = {
    "survcheck": call("survcheck", SPELLS + "1", "id = subject", id="subject"),
    "pyears": call("pyears", Y + "arm + site"),
    "pyears, many groups": call("pyears", Y + "arm + centre"),
    "pyears, tcut": call("pyears", Y + "sex + tcut(age, 3652.5 * 0:12)"),
    "pyears, rate table": call("pyears", Y + "arm", RATES_IN_R, **RATES),
    "survexp": call("survexp", "time ~ arm", RATES_IN_R + ", times = 365", times=YEAR, **RATES),
    "survexp, individual": call(
        "survexp",
        "time ~ 1",
        RATES_IN_R + ", method = 'individual.s'",
        method="individual.s",
        **RATES,
    ),
    "survexp, Cox fit": after(
        SHORT,
        lambda f, d: pb.survexp("time ~ arm", d, ratetable=f, times=YEAR),
        "survexp(time ~ arm, d, ratetable = fit, times = 365)",
        500,
    ),
    "survexp, Cox fit, individual": after(
        UNTIED + THREE,
        lambda f, d: pb.survexp("exact ~ 1", d, ratetable=f, method="individual.s"),
        "survexp(exact ~ 1, d, ratetable = fit, method = 'individual.s')",
        1000,
    ),
    "rttright": call("rttright", UNTIED + "1"),
    "rttright, many groups": call("rttright", Y + "centre", "times = 365", 3000, times=YEAR),
    "surv_split": Case(
        lambda d: pb.surv_split(Y + ".", d, cut=YEARS),
        f"survSplit({Y} ., d, cut = c(180, 365, 730))",
    ),
    "finegray": call("finegray", CAUSES + "x1", rows=500),
    "finegray, many strata, weights": call(
        "finegray", CAUSES + "x1 + strata(centre)", "weights = weight", 2000, weights="weight"
    ),
    "tmerge": Case(
        lambda d: pb.tmerge(
            d[["id", "arm"]], d, "id", died="event(time, status)", late="tdc(entry, x1)"
        ),
        "tmerge(d[c('id', 'arm')], d, id, died = event(time, status), late = tdc(entry, x1))",
        3000,
    ),
}
PAPERS = {
    "compare_arms, many strata": Case(
        lambda d: pb.compare_arms(UNTIED + "arm + strata(centre)", d, times=YEARS).tidy()
    ),
    "compare_arms, competing events": Case(
        lambda d: pb.compare_arms(CAUSES + "arm", d, times=YEARS, etype="death").tidy()
    ),
    "subgroups": Case(lambda d: pb.subgroups(Y + "arm", d, by=["sex", "site"]).tidy(), rows=3000),
    "baseline_table": Case(
        lambda d: pb.baseline_table(d, [*X, "lab", "sex", "region"], "arm").tidy()
    ),
    "trial_section, to Word": Case(
        lambda d: pb.write_report(
            pb.trial_section(
                Y + "arm", d, control="control", times=YEARS, subgroups=["sex"], baseline=X
            ),
            "trial.docx",
        ),
        rows=2000,
    ),
    "validate, new rows": after(
        UNTIED + THREE, lambda f, d: pb.validate(f, d, times=YEARS).tidy(), rows=3000
    ),
    "validate, risks, competing events": Case(
        lambda d: pb.validate(CAUSES + "risk", d, times=YEAR, etype="death").tidy()
    ),
    "validate, optimism": after(
        SHORT, lambda f, d: pb.validate(f, times=YEAR, replicates=20, n_jobs=1).tidy(), rows=1000
    ),
    "standardize": after(
        UNTIED + "arm + x1", lambda f, d: pb.standardize(f, "arm", times=YEARS).tidy()
    ),
    "standardize, many strata": after(
        ARM + " + strata(centre)",
        lambda f, d: pb.standardize(f, "arm", times=YEAR).tidy(),
        rows=3000,
    ),
    "effect": after(Y + "ns(x1, 3) + x2 + x3", lambda f, d: pb.effect(f, "x1").tests),
    "effect, clusters": after(
        Y + "ns(x1, 3) + x2 + cluster(family)", lambda f, d: pb.effect(f, "x1").tests
    ),
    "pool": Case(
        lambda d: pb.pool(
            [pb.coxph(SHORT, d.assign(x1=d.x1 + i * d.x4 / 50)) for i in range(5)]
        ).tidy()
    ),
    "coxph_each, many strata": Case(lambda d: pb.coxph_each(STRATA, d, X[3:], n_jobs=1).tidy()),
    "bootstrap, spells by subject": after(
        SPELLS + THREE + " + cluster(subject)",
        lambda f, d: pb.bootstrap(f, 20, n_jobs=1).tidy(),
        rows=3000,
    ),
    "outliers, many strata": after(STRATA, lambda f, d: pb.outliers(f).tidy(), rows=3000),
    "outliers, survreg": weibull(SHORT, lambda f, d: pb.outliers(f).tidy(), rows=3000),
    "screen_residuals": after(SHORT, lambda f, d: pb.screen_residuals(f)),
    "forward_search, heavy ties": after(
        "Surv(year, status) ~ " + THREE,
        lambda f, d: pb.forward_search(f, start=len(d) * 9 // 10),
        rows=300,
    ),
    "wcov": Case(lambda d: pb.wcov(UNTIED + THREE, d, clusters=3).tidy()),
    "scan_clusters": Case(lambda d: pb.scan_clusters(SHORT, d).tidy(), rows=1000),
    "verify, a fit": after(UNTIED + THREE, lambda f, d: pb.verify(f), rows=500),
    "verify, curves": curves(UNTIED + "arm", lambda c, d: pb.verify(c), rows=1000),
}
OUTPUT = {
    "report, Cox fit with strata": drawn(lambda d: pb.coxph(ARM + " + strata(site)", d)),
    "report, survreg": drawn(lambda d: pb.survreg(UNTIED + THREE, d)),
    "report, curves": drawn(lambda d: pb.survfit(UNTIED + "arm", d), USUAL),
    "report, validation": drawn(lambda d: pb.validate(UNTIED + "risk", d, times=YEAR), USUAL),
    "printing many curves": curves(Y + "centre", lambda c, d: repr(c), "capture.output(fit)", 3000),
    "CSV, out and in": Case(partial(written_and_read, file="table.csv"), rows=3000),
    "Excel, out and in": Case(partial(written_and_read, file="table.xlsx"), rows=300),
    "pb.r, a frame there and back": Case(lambda d: pb.r("identity", d)),
}
CASES = FITS | AFTER_A_FIT | CURVES_AND_TESTS | FOLLOW_UP | PAPERS | OUTPUT

COMMANDS = {
    f"`pybridge {arguments[0]}`": arguments
    for arguments in [
        ["coxph", STRATA, "--out", "fit.xlsx"],
        ["survreg", INTERVALS + THREE, "--json"],
        ["survfit", UNTIED + "arm", "--out", "curves.xlsx"],
        ["coxph-each", Y + "arm", "--markers", "x*"],
        ["outliers", SHORT, "--no-search"],
        ["wcov", SHORT],
        ["verify", SHORT],
        ["validate", Y + "risk", "--risks", "--times", "365"],
        ["trial", Y + "arm", "--control", "control", "--subgroups", "sex", "--out", "trial.rtf"],
        ["report", ARM, "--out", "report.docx"],
    ]
}
