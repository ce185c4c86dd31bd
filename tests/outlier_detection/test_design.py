"""Which fits the outlier methods take."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import pybridge as pb
from pybridge.outlier_detection import (
    candidates_by_start,
    forward_search,
    outliers,
    screen_residuals,
)

FORMULA = "Surv(time, status) ~ karno"
METHODS = [forward_search, candidates_by_start, screen_residuals, outliers]


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        (FORMULA, {"ties": "exact"}, "exact ties"),
        ("Surv(time, status) ~ 1", {}, "at least one covariate"),
        ("Surv(time, status) ~ pspline(karno)", {}, "penalised"),
        ("Surv(time, status) ~ tt(karno)", {"tt": "function(x, t, ...) x * log(t)"}, "tt()"),
        ("Surv(time, factor(status * trt)) ~ karno", {"id": "row"}, "one kind of event"),
    ],
)
def test_other_kinds_of_cox_model_are_refused(veteran, formula, options, cause):
    fit = pb.coxph(formula, veteran.assign(row=veteran.index), **options)
    for method in METHODS:
        with pytest.raises(pb.OptionError, match=cause):
            method(fit)


@pytest.mark.parametrize("method", METHODS[:-1])
def test_the_screens_refuse_a_parametric_fit(veteran, method):
    with pytest.raises(pb.OptionError, match="coxph"):
        method(pb.survreg(FORMULA, veteran))


def test_the_test_refuses_a_penalised_or_simulated_parametric_fit(veteran):
    with pytest.raises(pb.OptionError, match="penalised"):
        outliers(pb.survreg("Surv(time, status) ~ pspline(karno)", veteran))
    with pytest.raises(pb.OptionError, match="is for Cox models"):
        outliers(pb.survreg(FORMULA, veteran), replicates=19)


def test_screens_and_simulations_refuse_subjects_with_several_rows():
    fit = pb.coxph("Surv(start, stop, event) ~ age", pb.datasets.survival("heart"), id="id")
    for method in (*METHODS[:-1], lambda fit: outliers(fit, replicates=19)):
        with pytest.raises(pb.OptionError, match="several rows"):
            method(fit)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        (FORMULA, {"weights": "w"}, "weights"),
        (FORMULA, {"cluster": "diagtime"}, "clusters"),
        (f"{FORMULA} + cluster(diagtime)", {}, "clusters"),
    ],
)
def test_simulations_need_independent_unweighted_rows(veteran, formula, options, cause):
    fit = pb.coxph(formula, veteran, **options)
    search = forward_search(fit, 0.9)
    for method in (lambda: outliers(fit, replicates=19), search.envelopes):
        with pytest.raises(pb.OptionError, match=cause):
            method()


def test_a_saved_fit_needs_its_data(veteran, tmp_path):
    fit = pb.coxph(FORMULA, veteran)
    path = tmp_path / "fit.rds"
    save = f"function(d, path) saveRDS(coxph(as.formula('{FORMULA}', globalenv()), d), path)"
    pb.r(save, veteran, str(path))
    with pytest.raises(pb.DataError, match="data=df"):
        forward_search(pb.read_rds(path))
    saved = pb.read_rds(path, data=veteran)
    assert forward_search(saved, 0.9).candidates.equals(forward_search(fit, 0.9).candidates)
    with pytest.raises(pb.OptionError, match="read from a file"):
        outliers(saved)


ROW = st.tuples(st.integers(1, 5), st.booleans(), st.integers(-2, 2), st.integers(0, 3))


@pytest.mark.filterwarnings("ignore::pybridge.RWarning")
@given(st.lists(ROW, min_size=2, max_size=14), st.booleans(), st.booleans())
def test_tiny_degenerate_data_gets_an_answer_or_our_own_refusal(rows, stratified, delayed):
    data = pd.DataFrame(rows, columns=["time", "status", "x", "g"])
    outcome = "Surv((time - 1) * (g > 1), time, status)" if delayed else "Surv(time, status)"
    try:
        fit = pb.coxph(f"{outcome} ~ x + {'strata(g)' if stratified else 'g'}", data)
    except pb.PybridgeError:
        assume(False)
    refusals = pb.OptionError, pb.DataError, pb.FitError
    with suppress(*refusals):
        assert outliers(fit, 0.5, replicates=2).table["p_adjusted"].between(0, 1).all()
    with suppress(*refusals):
        assert outliers(fit).table["p_adjusted"].between(0, 1).all()
    with suppress(*refusals):
        assert screen_residuals(fit)["survival"].between(0, 1).all()
    with suppress(*refusals):
        search = forward_search(fit, baseline="product" if delayed == stratified else "cox")
        assert np.isfinite(search.statistics).all(axis=None)
        assert np.isfinite(search.envelopes(3).upper).all(axis=None)


@pytest.mark.filterwarnings("ignore::pybridge.RWarning")
@settings(max_examples=25)
@given(st.lists(ROW, min_size=4, max_size=14), st.sampled_from(["g", "strata(g > 1)"]))
def test_a_tiny_parametric_fit_gets_an_answer_or_our_own_refusal(rows, term):
    data = pd.DataFrame(rows, columns=["time", "status", "x", "g"])
    try:
        fit = pb.survreg(f"Surv(time, status) ~ x + {term}", data)
    except pb.PybridgeError:
        assume(False)
    with suppress(pb.DataError, pb.FitError):
        assert outliers(fit, 0.9).table["p_adjusted"].between(0, 1).all()
