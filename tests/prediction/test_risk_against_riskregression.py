"""riskRegression is the oracle for predicted risks, standardised ones, and their errors."""

import numpy as np
import pandas as pd
import pytest
from cohorts import CAUSES, SINGLE, cohort
from plain_r import assert_same, run_r

import pybridge as pb

pytestmark = pytest.mark.r_packages
TIMES = [3, 8]
NEW = pd.DataFrame({"arm": ["a", "b"], "x": [-1.0, 0.5], "site": [1, 2]})
TERMS = "arm + x + strata(site)"
DATA = cohort(1000, step=None)


@pytest.fixture(scope="module")
def expected():
    pb.install(["riskRegression"])
    setup = f"""
      suppressMessages(library(riskRegression)); library(prodlim); times <- c(3, 8)
      d$dead <- as.integer(d$status > 0)
      cox <- coxph(Surv(time, dead) ~ {TERMS}, d, x = TRUE)
      causes <- CSC(Hist(time, status) ~ {TERMS}, d)
      means <- function(fit, ...) {{
        found <- ate(fit, data = d, treatment = "arm", times = times, verbose = FALSE,
                     product.limit = FALSE, ...)
        both <- function(table) cbind(table$estimate, table$se)
        rbind(both(found$meanRisk[order(treatment, time)]), both(found$diffRisk),
              with(found$ratioRisk, cbind(estimate, se / estimate)))
      }}"""
    code = {
        "cox": "with(predictCox(cox, times, new, se = TRUE), cbind(survival, survival.se, "
        "survival.lower, survival.upper))",
        "causes": "with(predict(causes, new, times, cause = 1, se = TRUE), "
        "cbind(absRisk, absRisk.se))",
        "crr": "predictRisk(FGR(Hist(time, status) ~ arm + x, d, cause = 1), new, times)",
        "cox means": "means(cox)",
        "causes means": "means(causes, cause = 1)",
    }
    return run_r(code, setup, {"d": DATA, "new": NEW})


def means_of(fit, **options):
    found = pb.standardize(fit, "arm", times=TIMES, quantity="risk", **options)
    return np.vstack([t[["estimate", "std_error"]] for t in (found.tidy(), found.contrasts)])


def test_a_robust_cox_fit_gives_the_same_numbers(expected):
    fit = pb.coxph(SINGLE + TERMS, DATA, robust=True)
    assert_same(fit.survival(NEW, times=TIMES, se_fit=True), expected["cox"], 1e-6)
    assert_same(means_of(fit), expected["cox means"], 1e-6)
    assert_same(means_of(fit.update(robust=False)), expected["cox means"], 1e-6)


def test_cause_specific_risks_differ_only_by_the_form_of_a_step(expected):
    # survival ends 1 - exp(-h) of what is left at a step, and riskRegression h.
    fit = pb.coxph(CAUSES + TERMS, DATA, id="id")
    found = fit.risk(NEW, times=TIMES, etype=1, se_fit=True)
    assert_same(found[["fit", "se_fit"]], expected["causes"], 5e-3)
    assert_same(means_of(fit, etype=1), expected["causes means"], 1e-2)


def test_fine_gray_risks_are_the_same(expected):
    fit = pb.crr(CAUSES + "arm + x", DATA, etype=1)
    assert_same(fit.risk(NEW, times=TIMES), expected["crr"], 1e-5)
