"""Predicted risks and their errors, against survival's curves and against their definitions."""

import numpy as np
import pandas as pd
import pytest
from cohorts import CAUSES, SINGLE, cohort, jackknife
from numpy.testing import assert_allclose
from plain_r import assert_same, run_r

import pybridge as pb

TIMES = [3, 8]
NEW = pd.DataFrame({"arm": ["a", "b"], "x": [-1.0, 0.5], "site": [1, 2], "o": [0.3, 0]})


@pytest.fixture(scope="module")
def data():
    return cohort(120)


def test_risks_and_errors_are_those_of_survivals_curves(data):
    large = cohort(1500, step=None).assign(x=lambda d: 2 * d.x)
    far = pd.DataFrame({"arm": "b", "x": [-9.0, 0, 3, 9, 14]})
    setup = f"""
      at <- function(fit, i) summary(survfit(fit, new[i, ]), times = c(3, 8))
      both <- function(fit) with(Map(rbind, at(fit, 1)[c("surv", "std.err")],
                                 at(fit, 2)[c("surv", "std.err")]), cbind(surv, std.err))
      states <- function(fit, rows) {{
        t(summary(survfit(fit, rows, se.fit = FALSE), times = c(3, 8))$pstate[, , 2])
      }}
      d$n <- d$id %% 3 + 1; large$status[large$status == 2 & large$id %% 2 == 0] <- 3
      cox <- coxph({SINGLE} arm + x + strata(site), d, weights = n)
      late <- coxph(Surv(entry, time, status > 0) ~ arm + x, d, ties = "breslow")"""
    code = {
        "cox": "both(cox)",
        "late": "both(late)",
        "tied": f"states(coxph({CAUSES} arm + x, d, id = id, weights = w), new)",
        "large": "states(coxph(Surv(time, factor(status)) ~ arm + x, large, id = id), far)",
    }
    expected = run_r(code, setup, {"d": data, "new": NEW, "large": large, "far": far})
    cox = pb.coxph(SINGLE + "arm + x + strata(site)", data.assign(n=data.id % 3 + 1), weights="n")
    late = pb.coxph("Surv(entry, time, status > 0) ~ arm + x", data, ties="breslow")
    for name, fit in {"cox": cox, "late": late}.items():
        assert_same(fit.survival(NEW, times=TIMES, se_fit=True)[["fit", "se_fit"]], expected[name])
    tied = pb.coxph(CAUSES + "arm + x", data, id="id", weights="w")
    assert_same(tied.risk(NEW, times=TIMES, etype=1), expected["tied"])
    large.loc[(large.status == 2) & (large.id % 2 == 0), "status"] = 3
    fit = pb.coxph("Surv(time, factor(status)) ~ arm + x", large, id="id")
    found = fit.risk(far, times=TIMES, etype=1).to_numpy().ravel("F")
    assert_allclose(found, expected["large"], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("function", "formula", "options"),
    [
        (pb.coxph, SINGLE + "arm + x + offset(o) + strata(site)", {"subset": "id > 5"}),
        (pb.coxph, "Surv(entry, time, status > 0) ~ x + strata(arm)", {"id": "id"}),
        (pb.coxph, "Surv(entry, time, factor(status)) ~ arm + x + offset(o)", {"id": "id"}),
        (pb.coxph, [CAUSES + "arm", "1:2 ~ x + strata(site)"], {"id": "id", "ties": "efron"}),
        (pb.coxph, [CAUSES + "arm", "1:2 + 1:3 ~ x / common"], {"id": "id"}),
        (pb.survreg, SINGLE + "arm + x + offset(o) + strata(site)", {}),
    ],
)
def test_robust_errors_are_the_infinitesimal_jackknifes(data, function, formula, options):
    etype = 1 if "factor" in str(formula) else None
    data = data.assign(x=data.x.mask((data.id == 9) & isinstance(formula, str)))

    def estimates(data, errors=False):
        fit = function(formula, data, weights="w", cluster="family", **options)
        risk = fit.risk(NEW, times=TIMES, etype=etype, se_fit=errors)
        means = pb.standardize(fit, "arm", times=TIMES, etype=etype, quantity="risk")
        table = pd.concat([means.tidy(), means.contrasts], ignore_index=True)
        if errors:
            return np.append(risk["se_fit"], table.std_error)
        return np.append(risk, table.estimate.mask(table.contrast == "ratio", np.log))

    assert_allclose(estimates(data, True), jackknife(estimates, data), rtol=1e-3)
