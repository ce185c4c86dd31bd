import pickle

import numpy as np
import pandas as pd
import pytest

import pybridge as pb
from pybridge.weight_covariate import Case, Scenario, simulation_study, wcov


@pytest.mark.parametrize(
    ("number", "changes", "rate"),
    [
        (1, {}, 0.4),
        (2, {}, 0.25),
        (1, {"shape": 2, "intercept": 3, "censoring_shape": 1, "censoring": 0.45}, 0.45),
    ],
)
def test_generated_rows_follow_the_scenario(number, changes, rate):
    scenario = Scenario.paper(number, **changes)
    data = scenario.generate(40_000, seed=1)
    assert 1 - data["status"].mean() == pytest.approx(rate, abs=0.008)
    fit = pb.survreg(scenario.formula, data)
    truth = [scenario.intercept, *scenario.coefficients, -np.log(scenario.shape)]
    table = fit.tidy()
    assert ((table["estimate"] - truth).abs() < 4 * table["std_error"]).all()


def test_the_censoring_scale_has_its_derived_value_without_covariate_effects():
    # With equal shapes k, the share censored is 1 / (1 + scale^k).
    assert Scenario([0], shape=2, censoring=0.2).censoring_scale == pytest.approx(2, rel=0.005)


def test_covariates_can_be_binary_or_ones_own():
    data = Scenario([1, 1], [0.7, lambda rng, n: rng.uniform(2, 3, n)]).generate(5_000)
    assert data["x1"].isin([0, 1]).all()
    assert data["x1"].mean() == pytest.approx(0.7, abs=0.02)
    assert data["x2"].between(2, 3).all()


@pytest.mark.parametrize("model", ["weibull", "cox"])
def test_a_replicate_is_wcov_and_evaluate_on_its_rows(model):
    scenario = Scenario.paper(2, shape=1)
    study = simulation_study([Case(scenario, 200, 80, 2)], 3, seed=5, model=model)
    rng = np.random.default_rng([5, 2])
    train, test = scenario.generate(200, rng), scenario.generate(80, rng)
    w = wcov(scenario.formula, train, 2, model=model)
    scores, ours = w.evaluate(test).table, study.replicates.iloc[2]
    assert ours["lr"] == pytest.approx(w.lr)
    assert ours[["r2_standard", "r2_proposed"]].tolist() == pytest.approx(scores["r2_lr"].tolist())
    assert ours["r2_proposed_using_outcome"] == pytest.approx(
        scores["r2_lr_using_outcome_in_w"]["proposed"]
    )
    assert ours["concordance_proposed"] == pytest.approx(scores["concordance"]["proposed"])
    assert study.table["lr"][0] == pytest.approx(study.replicates["lr"].mean())
    assert study.table["lr_se"][0] == pytest.approx(study.replicates["lr"].std() / np.sqrt(3))
    assert repr(pickle.loads(pickle.dumps(study))) == repr(study)


def test_censoring_can_set_the_status_and_leave_the_event_times():
    kept = Scenario.paper(1, keep_event_times=True).generate(300)
    assert kept["status"].equals(Scenario.paper(1).generate(300)["status"])
    uncensored = Scenario.paper(1, censoring=1e-9).generate(300)
    assert uncensored["status"].all()
    assert kept["time"].equals(uncensored["time"])


def test_a_scenario_can_score_the_held_out_events_alone():
    scenario = Scenario.paper(2, shape=1, scored="events")
    ours = simulation_study([Case(scenario, 200, 80, 2)], 1, seed=5).replicates.iloc[0]
    rng = np.random.default_rng([5, 0])
    train, test = scenario.generate(200, rng), scenario.generate(80, rng)
    scores = wcov(scenario.formula, train, 2).evaluate(test).table
    for names, score in (
        (["r2_standard", "r2_proposed_using_outcome"], "r2_lr_using_outcome_events_only"),
        (["r2_standard_all_rows", "r2_proposed"], "r2_lr"),
    ):
        assert ours[names].tolist() == pytest.approx(scores[score].tolist())
    with pytest.raises(pb.OptionError, match="'all', 'events'"):
        Scenario.paper(1, scored="deaths")


def test_a_case_does_not_depend_on_the_others():
    first, second = (Case(Scenario.paper(number), 100, 50, 2) for number in (1, 2))
    both, alone = (simulation_study(cases, 2).table for cases in ([first, second], [second]))
    pd.testing.assert_series_equal(both.iloc[1], alone.iloc[0], check_names=False, check_exact=True)


def test_failed_replicates_are_counted_and_left_out():
    scenario = Scenario([0.5], shape=1, censoring=0.8)
    with pytest.warns(pb.DataWarning, match="could not be clustered"):
        study = simulation_study([Case(scenario, 15, 5, 3)], 30, n_jobs=1)
    assert 0 < study.table["failed"][0] == study.replicates["lr"].isna().sum() < 30
    assert study.table["lr"][0] == pytest.approx(study.replicates["lr"].dropna().mean())
    with pytest.raises(pb.FitError, match="2 of 2"):
        simulation_study([Case(scenario, 15, 5, 30)], 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Scenario([]), "needs coefficients"),
        (lambda: Scenario([1], [0.5, 0.5]), "a covariate for each"),
        (lambda: Scenario([np.nan]), "coefficient must be a number"),
        (lambda: Scenario([1], ["uniform"]), "not 'uniform'"),
        (lambda: Scenario([1], [lambda rng, n: [1]]), "n finite numbers"),
        (lambda: Scenario([1], censoring=40), "between 0 and 1"),
        (lambda: Scenario([1], shape=0), "shape must be"),
        (lambda: Scenario([1], shape=0.001), "too small or too large"),
        (lambda: Scenario.paper(3), "not one of 1, 2"),
        (lambda: Scenario.paper(1, shap=1), "no argument 'shap'"),
        (lambda: Case(1, 300, 100, 3), "starts with a Scenario"),
        (lambda: Case(Scenario.paper(1), 3, 100, 3), "n_train"),
        (lambda: simulation_study([]), "must be a list"),
    ],
)
def test_bad_designs_are_refused(make, message):
    with pytest.raises(pb.PybridgeError, match=message):
        make()
