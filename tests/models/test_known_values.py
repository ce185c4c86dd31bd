"""Values that were published, derived on paper, or fixed for the tiny data set."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import pybridge as pb

FORMULA = "Surv(time, status) ~ x + g"


def digits(expected):
    return approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("ties", "expected"),
    [
        ("efron", [0.7390213, 0.4801500]),
        ("breslow", [0.665179, 0.391555]),
        ("exact", [0.8672858, 0.4958861]),
    ],
)
def test_coefficients_under_each_way_with_ties(tiny, ties, expected):
    assert list(pb.coxph(FORMULA, tiny, ties=ties).coef) == digits(expected)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"robust": True}, [0.2007487, 0.5698615]),
        ({"cluster": "id"}, [0.2065358, 0.3665471]),
        ({"weights": "w"}, [0.2260024, 0.5176004]),
    ],
)
def test_robust_standard_errors(tiny, options, expected):
    fit = pb.coxph(FORMULA, tiny, **options)
    assert list(fit.se) == digits(expected)
    assert "robust" in repr(fit)


def test_delayed_entry(tiny):
    fit = pb.coxph("Surv(entry, time, status) ~ x + g", tiny)
    assert list(fit.coef) == digits([0.6533155, -0.0367931])


def test_what_follows_from_a_fit(tiny):
    fit = pb.coxph(FORMULA, tiny)
    assert list(pb.cox_zph(fit).table.p) == digits([0.7535917, 0.2911591, 0.4666131])
    assert fit.residuals("martingale")[0] == digits(0.8006304)
    assert pb.basehaz(fit, centered=False).set_index("time").hazard[2] == digits(0.06876996)
    assert float(pb.concordance(fit)) == digits(0.7613636)


def test_python_booleans_with_missing_values(tiny):
    status = tiny.status.astype(bool).astype(object)
    status[[2, 7]] = None
    fit = pb.coxph(FORMULA, tiny.assign(status=status))
    assert (fit.n, fit.nevent, fit.n_dropped) == (14, 12, 2)
    assert list(fit.coef) == digits([0.7205900, 0.3374566])
    assert "2 rows dropped as missing" in repr(fit)


SIX = pd.DataFrame(
    {"time": [1, 1, 6, 6, 8, 9], "status": [1, 0, 1, 1, 0, 1], "x": [1, 1, 1, 0, 0, 0]}
)


def test_six_rows_derived_on_paper():
    formula = "Surv(time, status) ~ x"
    assert pb.coxph(formula, SIX, ties="breslow").coef.x == approx(math.log((3 + 33**0.5) / 2))
    assert pb.coxph(formula, SIX).coef.x == digits(1.676857)
    with pytest.warns(pb.RWarning, match="infinite|converge"):
        assert pb.coxph(formula, SIX, ties="exact").coef.x > 10


def test_each_median_on_a_plateau_is_that_of_its_namesake_in_r():
    rows = pd.DataFrame({"t": [54, 75, 77, 84, 87, 92, 103, 105, 112, 118], "s": [1] * 5 + [0] * 5})
    curves = pb.survfit("Surv(t, s) ~ 1", rows)
    assert curves.median().estimate.item() == 102.5
    assert curves.glance()["median"].item() == 87


def test_prostate_model_of_noh_mohamed_and_taib():
    prostate = pb.datasets.prostate()
    assert (len(prostate), prostate.status.sum()) == (310, 206)
    fit = pb.step(pb.coxph("Surv(time, status) ~ .", prostate))
    assert list(fit.coef.index) == ["rx1", "wt1", "sz1", "sg1", "hx"]
    assert list(fit.coef) == digits([-0.367114, -0.328638, 0.814482, 0.759781, 0.451620])
    assert digits(0.843934) == pb.cox_zph(fit).table.p.GLOBAL
    assert digits(0.870138) == pb.cox_zph(fit, method="splus").table.p.GLOBAL


def test_weibull_model_of_inan_and_askin():
    whas = pb.datasets.whas500()
    assert (len(whas), whas.fstat.sum()) == (500, 215)
    fit = pb.survreg("Surv(lenfol, fstat) ~ bmi + age + gender", whas[:400])
    assert [*fit.coef, fit.scale] == approx([12.962, 0.106, -0.103, 0.168, 1.898], abs=1e-3)
    assert fit.loglik[1] == approx(-1396.323, abs=1e-3)


def test_weibull_hazards_invert_the_information_of_their_own_likelihood(lung):
    hazards = pb.survreg("Surv(time, status) ~ age + sex", lung).proportional_hazards()
    table = hazards.tidy()
    x, event = np.c_[np.ones(len(lung)), lung.age, lung.sex], lung.status.to_numpy() - 1
    scaled = hazards.shape * np.log(lung.time.to_numpy())
    cumulative, slopes = np.exp(x @ table.estimate[:3] + scaled), np.c_[x, scaled]
    score = slopes.T @ (event - cumulative) + [0, 0, 0, event.sum()]
    information = slopes.T @ (cumulative[:, None] * slopes)
    information[3, 3] -= scaled @ (event - cumulative)
    errors = np.sqrt(np.linalg.inv(information).diagonal())
    assert np.linalg.solve(information, score) == approx(0, abs=1e-7)
    assert list(table.std_error) == approx(errors, rel=1e-6)
    assert hazards.shape_se == approx(hazards.shape * errors[3], rel=1e-6)
    ratios = hazards.hazard_ratios
    assert list(ratios.std_error) == approx(ratios.hazard_ratio * errors[1:3], rel=1e-6)
