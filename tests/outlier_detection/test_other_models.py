"""The outlier test on parametric fits, weights, clusters and subjects with several rows."""

import numpy as np
import pandas as pd
import pytest

import pybridge as pb
from benchmarks.outlier_study import Design, simulate
from pybridge.outlier_detection import outliers
from tests.plain_r import assert_same, run_r

FORMULA = Design().formula
TERMS = FORMULA.split("~")[1]


def drawn(seed=0, **design):
    return simulate(Design(**design), np.random.default_rng(seed))


def assert_same_verdicts(table, other):
    for column in "expected", "statistic", "p_adjusted":
        np.testing.assert_allclose(table[column], other[column], 1e-4, 1e-8)
    assert table["explained_by"].tolist() == other["explained_by"].tolist()


@pytest.mark.parametrize("strata", [1, 3])
def test_splitting_follow_up_changes_no_subjects_verdict(strata):
    design = Design(n=200, planted=0.02, strata=strata, grid=0.01, weight_spread=0.5)
    data = simulate(design, np.random.default_rng(1))
    data.loc[5, "x2"] = np.nan
    cut = data["time"] * 0.4
    pieces = pd.concat([data.assign(entry=cut), data.assign(time=cut, status=0)], ignore_index=True)
    formula = design.formula.replace("(time", "(entry, time")
    split = outliers(pb.coxph(formula, pieces, id="subject", weights="weight"))
    whole = outliers(design.fit(data))
    assert_same_verdicts(split.table[:200], whole.table)
    assert_same_verdicts(split.table[200:], whole.table)
    assert split.refit.n == 2 * whole.refit.n == 2 * (199 - 4)
    assert "4 subjects are flagged" in repr(split)
    assert sorted(split.view().tables["flagged"].frame["subject"]) == whole.flagged.tolist()


def test_one_long_gap_between_recurrent_events_flags_the_whole_subject():
    rng = np.random.default_rng(0)
    x = np.repeat(np.linspace(-1.5, 1.5, 60), 5)
    gap = rng.exponential(np.exp(-x))
    gap[-3] = 12
    data = pd.DataFrame({"id": np.repeat(np.arange(60), 5), "x": x, "gap": gap, "status": 1})
    data.loc[4, "status"] = 0
    data["stop"] = data.groupby("id")["gap"].cumsum()
    data["start"] = data.groupby("id")["stop"].shift(fill_value=0)
    found = outliers(pb.coxph("Surv(start, stop, status) ~ x", data, id="id"))
    assert found.table["flagged"].tolist() == (data["id"] == 59).tolist()
    assert set(found.table["time"][-5:]) == {data["stop"].iloc[-3]}


@pytest.mark.parametrize("model", [pb.coxph, pb.survreg])
def test_the_unit_of_the_weights_does_not_matter_and_the_refit_keeps_the_options(model):
    data = drawn(planted=0.01, cluster_size=5, weight_spread=0.5)
    fits = [
        model(
            FORMULA, data.assign(weight=data["weight"] * unit), weights="weight", cluster="cluster"
        )
        for unit in (1, 1000)
    ]
    found, other = map(outliers, fits)
    assert_same_verdicts(found.table, other.table)
    assert found.table["flagged"].tolist() == data["planted"].tolist()
    call = f"{model.__name__}({FORMULA}, d, weights = weight, cluster = cluster)"
    assert_same(
        found.refit.coef, run_r({"b": f"coef({call})"}, frames={"d": data[~data["planted"]]})["b"]
    )


@pytest.mark.parametrize("model", [pb.coxph, pb.survreg])
@pytest.mark.parametrize("weight", ["weight", "exp(x1)"])
def test_weights_that_do_not_depend_on_the_outcome_change_no_verdict(model, weight):
    data = drawn(planted=0.02, weight_spread=1.2).eval(f"w = {weight}")
    weighted, plain = outliers(model(FORMULA, data, weights="w")), outliers(model(FORMULA, data))
    assert_same_verdicts(weighted.table, plain.table)


def test_case_cohort_weights_give_the_whole_cohorts_hazards():
    data = drawn(n=4000, censoring_rate=2, subcohort=0.2)
    table = outliers(pb.coxph(FORMULA, data, weights="weight")).table
    assert (table["expected"] / data["true_hazard"]).median() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("dist", "twin", "options"),
    [
        ("weibull", "extreme", {}),
        ("exponential", "extreme", {"scale": 1}),
        ("rayleigh", "extreme", {"scale": 0.5}),
        ("lognormal", "gaussian", {}),
        ("loglogistic", "logistic", {}),
    ],
)
def test_a_model_of_log_time_agrees_with_its_twin_on_the_real_line(dist, twin, options):
    errors = {"rayleigh": {"shape": 2, "beta": 1}}.get(dist, {"errors": dist})
    data = drawn(planted=0.02, **errors)
    found = outliers(pb.survreg(FORMULA, data, dist=dist))
    other = outliers(pb.survreg(f"Surv(log(time), status) ~ {TERMS}", data, dist=twin, **options))
    assert_same_verdicts(found.table, other.table)
    assert found.table["flagged"][data["planted"]].all()
    assert_same(found.table["time"], data["time"])


def test_a_distribution_of_the_users_own_agrees_with_the_one_that_it_copies():
    data = drawn(planted=0.02, errors="loglogistic")
    own = {
        "name": "own",
        "dist": "logistic",
        "trans": "function(y) log(y)",
        "dtrans": "function(y) 1 / y",
        "itrans": "function(x) exp(x)",
    }
    found, other = (outliers(pb.survreg(FORMULA, data, dist=dist)) for dist in (own, "loglogistic"))
    assert_same_verdicts(found.table, other.table)


@pytest.mark.filterwarnings("ignore:Every row is an event")
def test_a_parametric_p_value_is_near_students_prediction_interval():
    data = drawn(n=80, errors="lognormal", censoring_rate=1e-9)
    data.loc[0, "time"] = np.exp(-0.5 * data.loc[0, "x1":"x5"].sum() + 2.1)
    code = {"p": f"pt(rstudent(lm(log(time) ~ {TERMS}, d))[[1]], 73, lower.tail = FALSE)"}
    exact = run_r(code, frames={"d": data})["p"]
    table = outliers(pb.survreg(FORMULA, data, dist="lognormal")).table
    assert table["statistic"][0] == pytest.approx(-np.log(exact), rel=0.05)


def test_intervals_strata_and_offsets_are_judged_by_the_limit_that_is_known():
    data = drawn(errors="lognormal", censoring_rate=1e-9, strata=2)
    data = data.assign(
        low=data["time"] * 0.8, high=data["time"] * 1.2, shift=-np.log1p(data["group"])
    )
    data.loc[0, ["low", "high"]] = np.nan, data["time"][0] / 100
    data.loc[1, ["low", "high"]] = data["time"][1] * 100, np.nan
    data.loc[2, ["low", "high"]] = data["time"][2] / 100, data["time"][2] * 100
    data.loc[3, ["low", "high"]] = np.nan, data["time"][3] * 100
    formula = f"Surv(low, high, type = 'interval2') ~ {TERMS} + strata(group) + offset(shift)"
    table = outliers(pb.survreg(formula, data, dist="lognormal")).table
    flagged = table["direction"][table["flagged"]]
    assert flagged.to_dict() == {0: "died too early", 1: "lived too long"}


@pytest.mark.parametrize("typed", [999, -999])
def test_a_mistyped_covariate_is_found_in_a_parametric_fit(typed):
    data = drawn()
    row = data[data["status"] == 1]["time"].sub(0.4).abs().idxmin()
    data.loc[row, "x1"] = typed
    assert outliers(pb.survreg(FORMULA, data)).unexplained.tolist() == [row]


def test_a_parametric_fit_needs_no_covariate_and_may_have_an_aliased_one():
    data = drawn(beta=0).assign(twice=lambda d: 2 * d["x1"])
    data.loc[0, "time"] = 40
    for terms in "1", "x1 + twice":
        assert outliers(pb.survreg(f"Surv(time, status) ~ {terms}", data)).flagged.tolist() == [0]
