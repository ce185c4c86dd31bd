"""The paper's example, and the identity that W's infinite coefficient gives."""

import pickle

import numpy as np
import pandas as pd
import pytest
from plain_r import assert_same, run_r

import pybridge as pb
from pybridge.weight_covariate import wcov

approx = pytest.approx


@pytest.mark.parametrize(
    ("clusters", "times", "weighted", "total", "coef", "scale", "loglik"),
    [
        (
            3,
            [91.59, 684.32, 1566.73],
            144,
            700.66,
            [11.677, 0.066, -0.082, 0.013],
            1.885,
            -1326.923,
        ),
        (
            5,
            [66.56, 492.45, 1081.90, 1539.82, 2253.49],
            226,
            527.35,
            [5.4, 0.057, -0.014, 0.291],
            1.539,
            -1213.158,
        ),
    ],
)
def test_the_papers_example(formula, train, clusters, times, weighted, total, coef, scale, loglik):
    w = wcov(formula, train, clusters=clusters, m=2, seed=0)
    assert list(w.centers) == ["time", "bmi", "age", "gender"]
    assert w.centers["time"].tolist() == approx(times, abs=0.005)
    assert (w.weights > 0).sum() == weighted
    assert (w.weights[train["fstat"] == 1] == 0).all()
    assert w.weights.sum() == approx(total, abs=0.01)
    assert w.standard.coef.tolist() == approx([12.962, 0.106, -0.103, 0.168], abs=5e-4)
    assert w.proposed.coef.tolist() == approx([*coef, np.inf], abs=5e-4)
    assert (w.standard.scale, w.proposed.scale) == approx((1.898, scale), abs=5e-4)
    assert (w.standard.loglik[1], w.proposed.loglik[1]) == approx((-1396.323, loglik), abs=5e-4)
    assert w.lr == approx(2 * (loglik + 1396.323), abs=2e-3)


@pytest.mark.parametrize(
    ("clusters", "model", "loglik", "concordance", "r2", "r2_of_events"),
    [
        (3, "standard", -285.85, 0.742, 0.522, 0.369),
        (3, "proposed", -281.54, 0.748, 0.613, 0.661),
        (5, "proposed", -304.88, 0.669, -0.209, 0.818),
    ],
)
def test_the_papers_held_out_rows(
    formula, train, held_out, clusters, model, loglik, concordance, r2, r2_of_events
):
    scores = wcov(formula, train, clusters).evaluate(held_out).table.loc[model]
    assert scores["loglik"] == approx(loglik, abs=0.005)
    ours = scores[["concordance", "r2_lr", "r2_lr_using_outcome_events_only"]].tolist()
    assert ours == approx([concordance, r2, r2_of_events], abs=5e-4)


def test_the_proposed_model_is_the_limit_of_rs_fit_with_w_as_a_covariate(formula, train):
    weibull, cox = wcov(formula, train), wcov(formula, train, model="cox", ties="breslow")
    expected = run_r(
        {
            "weibull": "coef(weibull)[1:4]",
            "weibull_loglik": "weibull$loglik",
            "cox": "coef(cox)[1:3]",
            "cox_loglik": "cox$loglik",
            "signs": "sign(c(coef(survreg(f, d, maxiter = 6))[5], coef(cox)[4]))",
            "dropped": "c(coef(dropped), vcov(dropped))",
            "predicted": "predict(dropped, d, type = 'lp')",
        },
        f"f <- {formula} + w; weibull <- survreg(f, d)"
        f"; dropped <- survreg({formula}, d[d$w == 0, ])"
        "; cox <- suppressWarnings(coxph(f, d, ties = 'breslow', iter.max = 50))",
        {"d": train.assign(w=weibull.weights)},
    )
    for name, w in ("weibull", weibull), ("cox", cox):
        assert_same(w.proposed.coef.drop("W_cov"), expected[name], 1e-4)
        assert_same(w.proposed.loglik, expected[f"{name}_loglik"], 1e-7)
    assert [w.proposed.coef["W_cov"] for w in (weibull, cox)] == list(np.inf * expected["signs"])
    covariance = weibull.proposed.vcov.drop(index="W_cov", columns="W_cov").to_numpy()
    assert_same([*weibull.proposed.coef.iloc[:4], *covariance.ravel()], expected["dropped"])
    assert_same(weibull.proposed.predict(type="lp"), expected["predicted"])


def test_w_has_no_standard_error_or_p_value(fit):
    table = fit.tidy().set_index(["model", "term"])
    assert table.loc["proposed", "W_cov"].drop("estimate").isna().all()
    assert table.drop(("proposed", "W_cov")).notna().all(axis=None)
    assert "not chi-square" in repr(fit)
    assert "infinite" in fit.proposed.summary()
    assert fit.glance()[["n", "weighted_rows"]].iloc[0].tolist() == [400, 144]


def test_without_a_weighted_row_the_models_are_one(formula, train):
    w = wcov(formula, train[(train["fstat"] == 1) | (train["lenfol"] > 1600)])
    assert (w.weights == 0).all()
    assert w.lr == 0
    assert np.isnan(w.proposed.coef["W_cov"])
    assert w.lr_test(5).p_value == 1


def test_scaling_makes_w_independent_of_units(formula, train):
    changed = train.assign(lenfol=train["lenfol"] / 365, bmi=train["bmi"] * 100)
    days, years = (wcov(formula, data, 3, 1.5, scale=True) for data in (train, changed))
    np.testing.assert_allclose(days.weights, years.weights, rtol=1e-6)
    np.testing.assert_allclose(days.centers["time"], years.centers["time"] * 365, rtol=1e-6)
    assert not np.allclose(wcov(formula, changed, 3, 1.5).weights, days.weights)


def test_memberships_give_back_the_centres(fit, train):
    np.testing.assert_allclose(fit.memberships.sum(axis=1), 1)
    events = train[train["fstat"] == 1]
    squared = fit.memberships.loc[events.index] ** 2
    np.testing.assert_allclose(events["lenfol"] @ squared / squared.sum(), fit.centers["time"])


def test_results_outlive_pickling_the_worker_and_edits_of_the_frame(formula, train, held_out):
    w = wcov(formula, train)
    scores, weights = w.evaluate(held_out), w.weights
    train["age"] = 0
    edited = w.weights
    edited[:] = -1
    restored, restored_scores = pickle.loads(pickle.dumps((w, scores)))
    curves = scores.curves
    pb.stop()
    pd.testing.assert_series_equal(restored.weights, weights)
    pd.testing.assert_frame_equal(restored.evaluate(held_out).table, scores.table)
    pd.testing.assert_frame_equal(restored_scores.curves, curves)
    assert repr(restored) == repr(w)
