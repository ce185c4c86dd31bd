"""`against` a model that the user fitted in a peer, with that peer's defaults."""

import lifelines
import numpy as np
import pandas as pd
import pytest
from lifelines.statistics import multivariate_logrank_test
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

import pybridge as pb
from pybridge.verification import verify

FORMULA = "Surv(time, status) ~ age + sex"
pytestmark = pytest.mark.filterwarnings("ignore:.*utcnow", "ignore:Starting with pandas")


@pytest.fixture
def data(lung):
    return lung[["time", "sex", "age"]].astype(float).assign(status=lung["status"] == 2)


def lifelines_cox(d):
    return lifelines.CoxPHFitter().fit(d, "time", "status")


def weibull(d):
    return lifelines.WeibullAFTFitter().fit(d, "time", "status")


def sksurv_cox(d):
    return CoxPHSurvivalAnalysis().fit(d[["sex", "age"]], Surv.from_arrays(d["status"], d["time"]))


def statsmodels_cox(d):
    return PHReg(d["time"], d[["sex", "age"]], d["status"].astype(int)).fit()


def lifelines_curve(d):
    return lifelines.KaplanMeierFitter().fit(d["time"], d["status"])


def statsmodels_curve(d):
    return SurvfuncRight(d["time"], d["status"].astype(int))


def log_rank(d):
    return multivariate_logrank_test(d["time"], d["sex"], d["status"])


REGRESSIONS = [
    (pb.coxph, FORMULA, lifelines_cox),
    (pb.coxph, FORMULA, sksurv_cox),
    (pb.coxph, FORMULA, statsmodels_cox),
    (pb.survreg, FORMULA, weibull),
]
MODELS = [
    *REGRESSIONS,
    (pb.survfit, "Surv(time, status) ~ 1", lifelines_curve),
    (pb.survfit, "Surv(time, status) ~ 1", statsmodels_curve),
    (pb.survdiff, "Surv(time, status) ~ sex", log_rank),
]


def rows(found):
    return found.table.set_index("quantity")


@pytest.mark.parametrize(("function", "formula", "peer"), MODELS)
def test_the_same_data_passes_but_a_flipped_status_or_dropped_row_differs(
    data, function, formula, peer
):
    fit = function(formula, data)
    found = verify(fit, peer(data))
    assert found.passed, found
    assert found.counts["unsupported"] == 0
    flipped = data.assign(status=data["status"] ^ (data.index == 7))
    for changed in flipped, data.drop(index=7):
        assert verify(fit, peer(changed)).table["verdict"][0] == "differs"


@pytest.mark.parametrize(("function", "formula", "peer"), REGRESSIONS)
def test_a_coefficient_off_by_one_percent_differs(data, function, formula, peer):
    model = peer(data)
    if peer is sksurv_cox:
        model.coef_[1] *= 1.01
    elif peer is statsmodels_cox:
        model.params = np.asarray(model.params) * [1, 1.01]
    else:
        model.params_[model.params_.index.get_level_values(-1) == "age"] *= 1.01
    found = rows(verify(function(formula, data), model)).loc["coefficients"]
    assert found["verdict"] == "differs"
    assert "for age" in found["cause"]


def test_a_dropped_row_that_changes_no_estimate_still_differs(data):
    early = pd.concat([data, data.head(1).assign(time=1.0, status=False)], ignore_index=True)
    found = rows(verify(pb.coxph(FORMULA, early), statsmodels_cox(data)))
    assert found.query("verdict == 'differs'").index.tolist() == ["rows"]


@pytest.mark.parametrize("peer", [sksurv_cox, statsmodels_cox])
def test_default_breslow_ties_are_explained_and_the_setting_works(data, peer):
    model = peer(data)
    found = rows(verify(pb.coxph(FORMULA, data), model)).loc["coefficients"]
    assert (found["verdict"], found["setting"]) == ("explained", 'ties="breslow"')
    assert verify(pb.coxph(FORMULA, data, ties="breslow"), model).table["verdict"][0] == "agrees"


def test_an_optimiser_that_stops_short_is_explained(data):
    fit = pb.survreg(FORMULA, data, dist="loglogistic")
    loose = lifelines.LogLogisticAFTFitter().fit(data, "time", "status")
    found = rows(verify(fit, loose)).loc["coefficients"]
    assert found["verdict"] == "explained"
    assert "stopped short" in found["cause"]
    tight = lifelines.LogLogisticAFTFitter().fit(
        data, "time", "status", fit_options={"ftol": 1e-15}
    )
    assert verify(fit, tight).table["verdict"][0] == "agrees"


@pytest.mark.parametrize("name", ["Weibull", "Exponential", "LogNormal", "LogLogistic"])
def test_distributions_without_covariates(data, name):
    fit = pb.survreg("Surv(time, status) ~ 1", data, dist=name.lower())
    fitter = getattr(lifelines, f"{name}Fitter")
    assert verify(fit, fitter().fit(data["time"], data["status"])).passed
    longer = verify(fit, fitter().fit(data["time"] * 1.01, data["status"]))
    assert longer.table["verdict"][0] == "differs"


def test_another_distribution_is_refused(data):
    with pytest.raises(pb.OptionError, match='goes with dist="weibull"'):
        verify(pb.survreg(FORMULA, data, dist="lognormal"), weibull(data))


def test_a_small_penalty_is_not_taken_for_stopping_short(data):
    model = lifelines.CoxPHFitter(penalizer=0.001).fit(data, "time", "status")
    assert verify(pb.coxph(FORMULA, data), model).table["verdict"][0] == "differs"


def test_another_reference_level_is_explained():
    veteran = pb.datasets.survival("veteran")
    text = veteran.assign(celltype=veteran["celltype"].astype(object))
    model = lifelines.CoxPHFitter().fit(text, "time", "status", formula="karno * celltype")
    found = verify(pb.coxph("Surv(time, status) ~ celltype * karno", veteran), model)
    assert found.passed, found
    assert "celltype = adeno" in rows(found).loc["coefficients", "cause"]


def test_columns_without_names_are_taken_in_r_s_order(data):
    fit = pb.coxph(FORMULA, data)
    for columns, passes in (["age", "sex"], True), (["sex", "age"], False):
        model = PHReg(data["time"].to_numpy(), data[columns].to_numpy(), data["status"] * 1).fit()
        assert verify(fit, model).passed is passes


def test_a_model_with_other_terms_differs(data):
    model = lifelines_cox(data)
    for right in "age", "age + sex + I(age^2)":
        found = rows(verify(pb.coxph(f"Surv(time, status) ~ {right}", data), model))
        assert found.loc["terms", "verdict"] == "differs"


def test_robust_errors_under_ties_are_explained(data):
    model = lifelines.CoxPHFitter().fit(data, "time", "status", robust=True)
    found = rows(verify(pb.coxph(FORMULA, data, robust=True), model)).loc["standard errors"]
    assert found["verdict"] == "explained"
    assert "row order" in found["cause"]


def test_time_varying_fitter():
    heart = pb.datasets.survival("heart")[["start", "stop", "event", "age", "surgery"]]
    model = lifelines.CoxTimeVaryingFitter().fit(heart, "event")
    assert verify(pb.coxph("Surv(start, stop, event) ~ age + surgery", heart), model).passed


def test_curves_are_matched_by_group(data):
    curves = pb.survfit("Surv(time, status) ~ sex", data)
    men, women = (lifelines_curve(group) for _, group in data.groupby("sex"))
    assert verify(curves, {2: women, "sex=1": men}).passed
    assert not verify(curves, {1: women, 2: men}).passed
    with pytest.raises(pb.OptionError, match="which curve"):
        verify(curves, men)
    with pytest.raises(pb.OptionError, match="does not name a curve"):
        verify(curves, {3: men})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (weibull, "goes with a result of survreg"),
        (lifelines_curve, "goes with a result of survfit"),
        (lambda d: lifelines.CoxPHFitter(), "has not been fitted"),
        (lambda d: CoxPHSurvivalAnalysis(), "has not been fitted"),
        (lambda d: lifelines.AalenAdditiveFitter(), "cannot read"),
        (lambda d: PHReg(d["time"], d[["age"]]), "cannot read"),
    ],
)
def test_a_model_that_cannot_be_compared_is_refused(data, make, message):
    with pytest.raises(pb.OptionError, match=message):
        verify(pb.coxph(FORMULA, data), make(data))
