"""A parametric fit, and its null model, end at the maximum. SciPy's likelihood is the judge."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plain_r import assert_same, run_r
from scipy import optimize, stats

import pybridge as pb
from pybridge.models.parametric import LOG_TIME, REAL_LINE

ERRORS = {
    **dict.fromkeys(["weibull", "exponential", "rayleigh", "extreme"], stats.gumbel_l),
    **dict.fromkeys(["lognormal", "loggaussian", "gaussian"], stats.norm),
    **dict.fromkeys(["loglogistic", "logistic"], stats.logistic),
    "t": stats.t(4),
}
FIXED_SCALES = {"exponential": 1, "rayleigh": 0.5}
BOUNDS = "Surv(lower, upper, type = 'interval2') ~ "


def wear_out(seed, shape, censoring="right", reach=1.5, n=200):
    """Weibull lives of scale 1,000, each inspected at a uniform time up to `reach` times that."""
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 2, n)
    life = 1000 * rng.weibull(shape, n) * np.exp(0.5 * x / shape)
    seen = 1000 * rng.uniform(0, reach, n)
    failed = life <= seen
    width = np.exp(0.5 / shape)
    lower, upper = {
        "right": (np.minimum(life, seen), np.where(failed, life, np.nan)),
        "left": (np.where(failed, np.nan, life), np.maximum(life, seen)),
        "interval": (np.where(failed, life / width, seen), np.where(failed, life * width, np.nan)),
    }[censoring]
    return pd.DataFrame({"lower": lower, "upper": upper, "x": x}).assign(
        time=np.minimum(life, seen), status=failed.astype(int)
    )


def loglik(rows, dist, predictor, scale):
    errors, linear = ERRORS[dist], np.log if dist in LOG_TIME else np.asarray
    low, high = ((linear(rows[end].to_numpy()) - predictor) / scale for end in ("lower", "upper"))
    with np.errstate(all="ignore"):
        exact = errors.logpdf(low) - np.log(scale * (rows.lower if dist in LOG_TIME else 1))
        inside = np.where(
            low > 0, errors.sf(low) - errors.sf(high), errors.cdf(high) - errors.cdf(low)
        )
        cases = [low == high, np.isnan(high), np.isnan(low)]
        return np.select(
            cases, [exact, errors.logsf(low), errors.logcdf(high)], np.log(inside)
        ).sum()


def assert_at_maximum(fit, rows, dist):
    """SciPy agrees on the log-likelihood, and climbs no higher, for the null model either."""

    def highest(design):
        def loss(step):
            scale = FIXED_SCALES.get(dist, fit.scale * np.exp(step[-1]))
            moved = fit.coef.to_numpy()[: design.shape[1]] + step[:-1] * fit.scale
            return -np.nan_to_num(loglik(rows, dist, design @ moved, scale), nan=-1e300)

        start = np.zeros(design.shape[1] + 1)
        simplex = np.vstack([start, 0.3 * np.eye(len(start))])
        options = {"initial_simplex": simplex, "fatol": 1e-6, "xatol": 1}
        return -optimize.minimize(loss, start, method="Nelder-Mead", options=options).fun

    design = np.column_stack([np.ones(len(rows)), rows.x])
    assert fit.loglik[1] == pytest.approx(loglik(rows, dist, design @ fit.coef, fit.scale))
    assert_allclose(fit.loglik, [highest(design[:, :1]), highest(design)], atol=1e-3)


def test_the_wear_out_data_reaches_what_r_reaches_from_a_good_start(tmp_path):
    rows = pd.read_csv(Path(__file__).parents[1] / "data" / "wear_out.csv")
    fit = pb.survreg("Surv(time, status) ~ x", rows)
    assert_allclose(
        [fit.coef["x"], fit.scale, fit.loglik[1]], [0.148319, 0.124008, -53.350113], 5e-6
    )
    assert "started again" in " ".join(fit.notes)
    script, saved = fit.to_r_script(tmp_path).as_posix(), fit.to_rds(tmp_path / "f.rds").as_posix()
    numbers = "c(coef(fit), fit$var, fit$loglik)"
    in_r = run_r({
        "script": f'capture.output(source("{script}", chdir = TRUE)); {numbers}',
        "saved": f'fit <- readRDS("{saved}"); {numbers}',
    })  # fmt: skip
    for expected in in_r.values():
        assert_same([*fit.coef, *fit.vcov.to_numpy().flat, *fit.loglik], expected)


@pytest.mark.parametrize("shape", [5, 8])
def test_thirty_sets_of_worn_units_are_all_fitted(shape):
    for seed in range(30):
        rows = wear_out(seed, shape)
        fit = pb.survreg("Surv(time, status) ~ x", rows)
        # At the maximum of a Weibull likelihood, the hazards add up to the events.
        hazards = np.exp((np.log(rows.time) - fit.predict(type="lp")) / fit.scale)
        assert hazards.sum() == pytest.approx(rows.status.sum(), rel=1e-4)
        if seed < 3:
            assert_at_maximum(fit, rows, "weibull")


@pytest.mark.parametrize("dist", [*LOG_TIME, *REAL_LINE])
@pytest.mark.parametrize(
    ("shape", "censoring", "reach"),
    [(0.4, "right", 0.05), (12, "left", 1.2), (25, "interval", 1.3)],
)
def test_every_distribution_and_kind_of_censoring(dist, shape, censoring, reach):
    rows = wear_out(len(dist), shape, censoring, reach)
    assert_at_maximum(pb.survreg(BOUNDS + "x", rows, dist=dist), rows, dist)


def test_too_few_iterations_do_not_give_a_wrong_fit(lung):
    formula = "Surv(time, status) ~ ph.ecog + sex"
    assert_allclose(pb.survreg(formula, lung, maxiter=2).coef, pb.survreg(formula, lung).coef, 1e-6)


def test_a_likelihood_without_a_maximum_is_an_error():
    rows = pd.DataFrame({"time": [5, 5, 5, 2, 3], "status": [1, 1, 1, 0, 0]})
    with pytest.raises(pb.FitError, match="degenerate"):
        pb.survreg("Surv(time, status) ~ 1", rows)


def test_anova_and_step_compare_fits_that_are_at_their_maximum():
    rows = wear_out(1, 8).assign(noise=np.cos(np.arange(200)))
    fits = [pb.survreg(f"Surv(time, status) ~ {terms}", rows) for terms in ("1", "x", "x + noise")]
    assert_allclose(pb.anova(fits[2]).loglik, [fit.loglik[1] for fit in fits])
    assert pb.step(fits[2]).aic == pytest.approx(min(fit.aic for fit in fits))


@pytest.mark.parametrize("seed", range(4))
def test_w_cov_gets_its_models_at_their_maximum(seed):
    rows = wear_out(seed, 8).assign(x=lambda d: d.x + np.cos(np.arange(200)) / 10)
    found = pb.wcov("Surv(time, status) ~ x", rows, clusters=2)
    null = pb.survreg("Surv(time, status) ~ 1", rows)
    # Scored on its own rows, each model has the log-likelihood of its fit.
    scored = found.evaluate(rows).tidy().set_index("model").loc["standard"]
    gain = found.standard.loglik[1] - null.loglik[1]
    assert scored.r2_lr == pytest.approx(-np.expm1(-2 * gain / rows.status.sum()))


@pytest.mark.parametrize("seed", range(6))
def test_an_aliased_column_is_not_fitted_where_the_scale_is_tiny(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(50, 10, 90)
    data = pd.DataFrame({"x": x, "twin": 12 * x, "status": rng.random(90) < 0.8})
    data["time"] = np.exp(0.02 * x + 0.004 * np.log(rng.exponential(size=90)))
    try:
        fit = pb.survreg("Surv(time, status) ~ x + twin", data)
    except pb.FitError as error:
        assert "Take out twin" in str(error)  # noqa: PT017
    else:
        assert fit.aliased == ["twin"]
        assert fit.se["x"] == pytest.approx(
            pb.survreg("Surv(time, status) ~ x", data).se["x"], 1e-3
        )
