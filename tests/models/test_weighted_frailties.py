"""Whole-number weights must act as repeated rows, which survival's frailties do not."""

import pytest
from numpy.testing import assert_allclose

import pybridge as pb

Y = "Surv(time, status) ~ age + sex + "


@pytest.fixture
def counted(lung):
    return lung.dropna(subset="inst").assign(count=lambda d: d.age % 5 + 1)


@pytest.mark.parametrize(
    "term",
    [
        "frailty(inst, theta = 1{})",
        "frailty(inst, 'gaussian'{})",
        "frailty.gaussian(inst, theta = 0.3{})",
        "frailty.t(inst, theta = 0.3{})",
    ],
)
def test_weights_are_repeated_rows(counted, term):
    options = {"ties": "breslow", "subset": "inst != 3"}
    fit = pb.coxph(Y + term.format(""), counted, weights="count", **options)
    repeated = counted.loc[counted.index.repeat(counted["count"])]
    expected = pb.coxph(Y + term.format(", sparse = FALSE"), repeated, **options)
    assert_allclose(fit.vcov, expected.vcov, rtol=1e-6, atol=1e-12)
    assert_allclose(fit.coef, expected.coef, rtol=1e-6, atol=1e-12)
    assert "sparse = FALSE" in " ".join(fit.notes)
    # The sparse method approximates the variance, but has the same estimates.
    sparse = pb.coxph(Y + term.format(""), repeated, **options).frailties()
    assert list(fit.frailties().index) == list(sparse.index)
    assert_allclose(fit.frailties(), sparse, atol=0.03)


def test_a_gamma_variance_is_not_estimated_without_its_weights(counted):
    with pytest.raises(pb.OptionError, match=r"frailty\.gaussian"):
        pb.coxph(Y + "frailty(inst)", counted, weights="count")


def test_a_saved_fit_that_lost_its_weights_says_so(counted, tmp_path):
    path = str(tmp_path / "fit.rds")
    fit = f"coxph({Y} frailty(inst, theta = 0.1), d, weights = 1 + (age > 75))"
    pb.r(f"function(d, path) saveRDS({fit}, path)", counted, path)
    with pytest.warns(pb.RWarning, match="left the weights out"):
        pb.read_rds(path, data=counted)
