"""Frailty fits where survival loses the weights, a covariate or its way."""

import numpy as np
import pandas as pd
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


@pytest.fixture
def centres():
    """A covariate of the groups, not of their members."""
    rng = np.random.default_rng(0)
    group = np.arange(600) % 30
    x, frailty = rng.uniform(size=30)[group], rng.gamma(1, size=30)[group]
    data = pd.DataFrame({"time": rng.exponential(1 / frailty), "x": x, "g": group})
    return data.assign(status=rng.random(600) < 0.9)


def test_a_covariate_that_the_sparse_method_loses_is_not_called_aliased(centres):
    with pytest.raises(pb.FitError, match="sparse = FALSE"):
        pb.coxph("Surv(time, status) ~ x + frailty(g, theta = 1)", centres)
    dense = pb.coxph("Surv(time, status) ~ x + frailty(g, theta = 1, sparse = FALSE)", centres)
    assert not dense.aliased


@pytest.mark.parametrize("term", ["pspline(x)", "pspline(x, theta = 0.999999)"])
def test_a_fit_that_diverges_gives_no_numbers(centres, term):
    with pytest.raises(pb.FitError):
        pb.coxph(f"Surv(time, status) ~ {term} + frailty(g, theta = 1, sparse = FALSE)", centres)


@pytest.mark.parametrize("fit", [pb.coxph, pb.survreg])
def test_one_cluster_has_no_robust_variance(centres, fit):
    with pytest.raises(pb.DataError, match="one cluster"):
        fit("Surv(time, status) ~ x", centres.assign(g=1), cluster="g")


def test_a_sparse_frailty_that_stalls_beside_a_covariate_of_its_groups_is_refused():
    rng, n = np.random.default_rng(103), 100
    x, group = rng.lognormal(size=n), rng.integers(0, n // 8, n)
    frailty, size = 2 * rng.normal(size=n)[group], rng.normal(size=n)[group]
    death = rng.exponential(size=n) * np.exp(-np.minimum(x, 4) - frailty - size)
    end = rng.exponential(size=n)
    outcome = {"time": np.minimum(death, end), "status": death < end}
    rows = pd.DataFrame({**outcome, "x": x, "size": size, "group": group})
    formula = "Surv(time, status) ~ x + size + frailty(group, theta = 2{})"
    with pytest.raises(pb.FitError, match=r"covariate of the groups.*sparse = FALSE"):
        pb.coxph(formula.format(""), rows)
    assert np.isfinite(pb.coxph(formula.format(", sparse = FALSE"), rows).se).all()
