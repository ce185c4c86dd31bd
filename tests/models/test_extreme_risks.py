"""Cox fits whose risk scores differ by many powers of ten."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plain_r import run_r

import pybridge as pb

OUTCOMES = ["Surv(time, dead)", "Surv(start, time, dead)"]


@pytest.fixture
def mistyped():
    """The last patient dies, with an albumin in g/L where the others' is in g/dL."""
    rows = pb.datasets.survival("pbc")
    rows = rows.assign(time=rows.time // 30 + 1, dead=rows.status == 2, weight=1 + rows.id % 3 / 4)
    rows.loc[0, ["time", "dead", "albumin"]] = 500, True, 35
    rows.loc[5, "age"] = np.nan
    return rows.assign(start=rows.time // 2 * (rows.id % 2 == 0), family=rows.id // 2)


def same_fit_without_that_patient(formula, rows, **options):
    """Their risk adds nothing to any earlier risk set, and they die alone."""
    return pb.coxph(formula, rows, **options), pb.coxph(formula, rows.drop(0), **options)


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize(
    ("terms", "options"),
    [
        ("albumin", {}),
        ("albumin + age", {"ties": "breslow", "weights": "weight", "subset": "id != 9"}),
        ("albumin + age + strata(sex) + offset(bili / 10)", {"weights": "weight"}),
    ],
)
def test_residuals_and_robust_errors_keep_their_digits(mistyped, outcome, terms, options):
    formula = f"{outcome} ~ {terms}"
    fit, rest = same_fit_without_that_patient(formula, mistyped, cluster="family", **options)
    assert_allclose(fit.se, rest.se, rtol=1e-6)
    assert fit.overall_test.statistic == pytest.approx(rest.overall_test.statistic, rel=1e-6)
    for type in ("martingale", "score", "dfbeta"):
        assert_allclose(fit.residuals(type).drop(0), rest.residuals(type), rtol=1e-5, atol=1e-7)
    asked = {"newdata": mistyped[1:3], "times": 50, "se_fit": True}
    assert_allclose(fit.risk(**asked)["se_fit"], rest.risk(**asked)["se_fit"], rtol=1e-5)


@pytest.mark.parametrize("terms", ["albumin", "albumin + pspline(age, 2) + strata(sex)"])
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_so_do_those_of_a_fit_that_is_not_robust(mistyped, outcome, terms):
    mistyped.loc[0, "age"] = 50
    fit, rest = same_fit_without_that_patient(f"{outcome} ~ {terms}", mistyped)
    for type in ("martingale", "dfbeta"):
        assert_allclose(fit.residuals(type).drop(0), rest.residuals(type), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("later", [[], ["1:3 ~ age"]])
def test_and_those_of_a_multi_state_fit(mistyped, later):
    cause = mistyped.status.mask(mistyped.dead, 2)
    rows = mistyped.assign(cause=pd.Categorical.from_codes(cause, ["none", "graft", "death"]))
    rows.loc[7, "albumin"] = np.nan
    fit, rest = same_fit_without_that_patient(
        ["Surv(time, cause) ~ albumin", *later], rows, id="id"
    )
    assert_allclose(fit.se, rest.se, rtol=1e-4)


def test_a_marker_an_exported_script_and_a_saved_fit_agree(mistyped, tmp_path):
    formula = "Surv(start, time, dead) ~ age"
    fit, rest = same_fit_without_that_patient(formula + " + albumin", mistyped, cluster="family")
    each = pb.coxph_each(formula, mistyped, ["albumin"], cluster="family", progress=False)
    assert each.tidy()["std_error"][0] == pytest.approx(rest.se["albumin"])
    fit.to_r_script(tmp_path / "script")
    setup = f"setwd('{tmp_path / 'script'}'); invisible(capture.output(source('fit.R')))"
    setup += "; saveRDS(eval(fit$call), 'plain.rds')"
    assert run_r({"se": "sqrt(diag(fit$var))"}, setup)["se"] == pytest.approx(rest.se.tolist())
    saved = pb.read_rds(tmp_path / "script" / "plain.rds", data=mistyped)
    assert_allclose(saved.se, rest.se, rtol=1e-6)


def test_a_risk_set_that_is_lost_among_later_entries_is_refused(mistyped):
    rows = mistyped.assign(start=1, time=mistyped.time + 1.0)
    rows.loc[0, ["start", "time"]] = 0, 0.5
    with pytest.raises(pb.FitError, match="powers of ten"):
        pb.coxph("Surv(start, time, dead) ~ albumin", rows)


def test_an_infinite_estimate_leaves_the_other_errors_right(mistyped):
    rows = mistyped.assign(spared=~mistyped.dead & (mistyped.id % 5 == 0))
    with pytest.warns(pb.RWarning, match="infinite"):
        fit = pb.coxph("Surv(time, dead) ~ albumin + spared", rows, cluster="id")
    rest = pb.coxph("Surv(time, dead) ~ albumin", rows.drop(0).query("not spared"), cluster="id")
    assert fit.se["albumin"] == pytest.approx(rest.se["albumin"], rel=1e-4)


def test_a_penalised_fit_whose_risks_would_be_capped_is_refused():
    rng = np.random.default_rng(0)
    x, z = np.append(rng.normal(size=198), [24, 40]), rng.normal(size=200)
    time = pd.Series(rng.exponential(size=200) / np.exp(x)).rank()
    rows = pd.DataFrame({"time": time, "x": x, "z": z})
    with pytest.raises(pb.FitError, match="caps them"):
        pb.coxph("Surv(time) ~ x + ridge(z, theta = 1e-6)", rows)


def test_a_capped_row_that_is_in_no_risk_set_stops_nothing(mistyped):
    mistyped.loc[0, ["time", "dead", "bili"]] = 0, False, 200
    formula = "Surv(time, dead) ~ bili + ridge(age, theta = 1, scale = FALSE)"
    fit, rest = same_fit_without_that_patient(formula, mistyped)
    assert_allclose(fit.coef, rest.coef, rtol=1e-6)


def test_a_capped_first_death_is_refused_since_it_would_shrink_the_errors():
    rng = np.random.default_rng(2)
    rows = pd.DataFrame({"x": rng.normal(size=1000), "z": rng.normal(size=1000)})
    rows["time"] = rng.exponential(np.exp(-0.03 * rows.x)) + 0.01
    rows.loc[0, ["x", "time"]] = 9999, 0.005
    with pytest.raises(pb.FitError, match="caps them"):
        pb.coxph("Surv(time) ~ x + ridge(z, theta = 1e-9)", rows)
