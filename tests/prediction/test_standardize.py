"""Standardised curves. Their errors are held to the jackknife in test_risk.py."""

import numpy as np
import pandas as pd
import pytest
from cohorts import CAUSES, SINGLE, cohort
from numpy.testing import assert_allclose

import pybridge as pb


@pytest.fixture(scope="module")
def data():
    return cohort(120).assign(x=lambda d: d.x.mask(d.id == 30))


@pytest.fixture(scope="module")
def fit(data):
    return pb.coxph(SINGLE + "arm * x + factor(family)", data, weights="w", subset="id > 9")


@pytest.mark.parametrize(
    ("variable", "asked", "levels"),
    [("arm", None, ["a", "b"]), ("family", None, [0, 1, 2]), ("x", [1, -0.5], [1, -0.5])],
)
def test_an_estimate_is_the_weighted_mean_prediction_of_the_rows_used(
    data, fit, variable, asked, levels
):
    used = data.dropna().query("id > 9")
    expected = np.array([
        np.average(fit.survival(used.assign(**{variable: level}), times=[3, 8]), 0, used.w)
        for level in levels
    ])  # fmt: skip
    found = pb.standardize(fit, variable, times=[8, 3], levels=asked, reference=levels[-1])
    assert found.tidy()["level"].tolist() == np.repeat(levels, 2).tolist()
    assert_allclose(found.tidy()["estimate"], expected.ravel())
    contrasts = [expected[:-1] - expected[-1], expected[:-1] / expected[-1]]
    assert_allclose(found.contrasts["estimate"], np.ravel(contrasts))
    assert (found.n, found.n_dropped) == (109, 1)


def test_with_strata_alone_the_curves_are_nelson_and_aalens(data):
    fit = pb.coxph(SINGLE + "strata(arm)", data, ties="breslow")
    curves = pb.survfit(SINGLE + "arm", data, stype=2).at([3, 8])
    assert_allclose(pb.standardize(fit, "arm", times=[3, 8]).tidy().estimate, curves.estimate)


def test_levels_keep_a_categoricals_order(data):
    data = data.assign(arm=pd.Categorical(data.arm, ["unused", "b", "a"]))
    found = pb.standardize(pb.crr(CAUSES + "arm + x", data, etype=1), "arm", times=[3])
    assert (found.levels, found.reference, found.measure) == (("b", "a"), "b", "incidence of 1")


def test_a_level_beyond_the_data_warns_and_survival_stays_a_probability(fit):
    with pytest.warns(pb.DataWarning, match="extrapolated"):
        found = pb.standardize(fit, "x", levels=[0, 500], times=[8])
    assert "extrapolated" in repr(found)
    assert 0 <= found.tidy().estimate.min() < 1e-12


@pytest.mark.filterwarnings("ignore:the robust variance is not defined")
def test_counts_in_clusters_are_repeated_rows_in_a_penalised_fit(data):
    terms, options = "arm + ridge(x, theta = 1, scale = FALSE)", {"ties": "breslow", "cluster": "g"}
    data = data.assign(g=data.id % 20)
    counted = pb.coxph(SINGLE + terms, data, weights="site", **options)
    repeated = pb.coxph(SINGLE + terms, data.loc[data.index.repeat(data.site)], **options)
    errors = (pb.standardize(fit, "arm", times=[3]).tidy().std_error for fit in (counted, repeated))
    assert_allclose(*errors, rtol=1e-6)


def test_the_plot_draws_the_tables_numbers(fit):
    def at_eight(line):
        return line.get_ydata()[line.get_xdata() <= 8][-1]

    found = pb.standardize(fit, "arm", times=[0, 8])
    assert_allclose([*map(at_eight, found.plot().lines)], found.tidy().query("time == 8").estimate)
    ratio = found.plot(contrast="ratio").lines[0]
    assert_allclose(at_eight(ratio), found.contrasts.estimate.iloc[-1])


def test_a_report_holds_the_tables_and_the_curves(fit, tmp_path):
    pb.write_report([pb.standardize(fit, "arm")], tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    for text in "Differences against arm = a", "pointwise intervals", "arm = b minus arm = a":
        assert text in page


@pytest.mark.parametrize(
    ("variable", "options", "message"),
    [
        ("site", {}, "variable"),
        ("x", {}, "Choose some with `levels`"),
        ("x", {"levels": [1, None]}, "none missing"),
        ("arm", {"levels": ["a", "c"]}, "'c' is not among the levels"),
        ("family", {"levels": [7]}, "cannot predict with family = 7 in every row"),
        ("arm", {"reference": "c"}, "'c' is not among the levels"),
        ("arm", {"times": [999]}, "past the end of follow-up"),
        ("arm", {"etype": 1}, "one kind of event"),
        ("arm", {"quantity": "odds"}, "quantity"),
    ],
)
def test_a_bad_request_is_refused(fit, variable, options, message):
    with pytest.raises((pb.OptionError, pb.DataError), match=message):
        pb.standardize(fit, variable, **options)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        (SINGLE + "arm + frailty(family, theta = 1)", {}, "frailty"),
        (SINGLE + "arm + I(arm == 'b')", {}, "aliased"),
        ("Surv(entry, time, status > 0) ~ arm", {}, "one row for each subject"),
        (SINGLE + "arm", {"ties": "exact"}, "exact ties"),
    ],
)
def test_a_fit_that_cannot_be_standardised_is_refused(data, formula, options, message):
    with pytest.raises(pb.OptionError, match=message):
        pb.standardize(pb.coxph(formula, data, **options), "arm")
