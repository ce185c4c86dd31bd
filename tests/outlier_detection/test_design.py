"""Which fits the outlier methods take."""

import pytest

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


@pytest.mark.parametrize("method", METHODS)
def test_a_parametric_fit_is_refused(veteran, method):
    with pytest.raises(pb.OptionError, match="coxph"):
        method(pb.survreg(FORMULA, veteran))


def test_subjects_with_several_rows_are_refused():
    fit = pb.coxph("Surv(start, stop, event) ~ age", pb.datasets.survival("heart"), id="id")
    for method in METHODS:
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
def test_error_rates_need_independent_unweighted_rows(veteran, formula, options, cause):
    fit = pb.coxph(formula, veteran, **options)
    search = forward_search(fit, 0.9)
    for method in (lambda: outliers(fit), search.envelopes):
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
