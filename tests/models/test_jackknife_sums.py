"""The robust errors of curves of independent rows, which are summed in linear time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plain_r import run_r

import pybridge as pb

OUTCOMES = ["Surv(time, cause)", "Surv(time, cause != 'none')", "Surv(start, time, cause)"]


def drawn(seed, count=40):
    rng = np.random.default_rng(seed)
    time = np.floor(rng.exponential(size=count) * rng.choice([3, 1e4]))
    codes = rng.integers(1, 2 + seed % 3, count) * (rng.random(count) < rng.choice([0.6, 1]))
    rows = pd.DataFrame({"time": time, "start": -1, "id": rng.permutation(count)})
    rows["cause"] = pd.Categorical.from_codes(codes, ["none", "a", "b", "c"])
    rows["arm"] = pd.Series(rng.integers(0, 2, count)).mask(rows.id == 0)
    return rows.assign(weight=np.exp(rng.normal(size=count)))


@pytest.mark.filterwarnings("ignore:Every row is an event")
@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("seed", range(6))
def test_they_are_survivals(outcome, seed):
    options = [{"weights": "weight"}, {"robust": True, "start_time": 0.5}][seed % 2]
    curves = pb.survfit(f"{outcome} ~ arm", drawn(seed), id="id", subset="id != 5", **options)
    code = """function(fit) {
      errors <- function(x) unclass(x)[intersect(c("std.err", "std.chaz", "std.auc"), names(x))]
      all.equal(errors(fit), errors(eval(fit$call)), tolerance = 1e-10)
    }"""
    assert pb.r(code, curves) is True


@pytest.mark.filterwarnings("ignore:Every row is an event")
@pytest.mark.parametrize("outcome", OUTCOMES[:2])
def test_they_are_those_of_a_separate_run_of_r(outcome):
    rows, formula = drawn(2), f"{outcome} ~ strata(arm)"
    setup = f"""d$cause <- factor(d$cause, c("none", "a", "b", "c"))
      fit <- survfit({formula}, d, weights = weight, subset = id != 5)"""
    expected = run_r({"se": "fit$std.err"}, setup, {"d": rows})["se"]
    found = pb.survfit(formula, rows, weights="weight", subset="id != 5").tidy()
    assert_allclose(found.std_error, expected, rtol=1e-9, atol=1e-12)


def test_a_restricted_mean_has_the_error_of_its_derivatives_by_each_weight():
    rows = drawn(2, 14).assign(time=np.arange(14) // 2 + 1, arm=[np.nan, *[0, 1] * 6, 0])

    def means(weights):
        data = rows.assign(weight=weights)
        formula = "Surv(time, cause) ~ strata(arm)"
        return pb.survfit(formula, data, weights="weight", subset="time != 2").rmean(5)

    fitted = means(rows.weight)
    moved = [means(rows.weight * (1 + 1e-7 * (rows.id == id))).estimate for id in rows.id]
    slopes = (np.array(moved) - fitted.estimate.to_numpy()) / 1e-7
    assert fitted.std_error.max() > 0.1
    assert_allclose(fitted.std_error, np.sqrt((slopes**2).sum(axis=0)), atol=1e-6)


@pytest.mark.filterwarnings("ignore:Every row is an event")
@pytest.mark.parametrize("outcome", OUTCOMES[:2])
def test_they_sum_the_squared_derivatives_by_each_weight(outcome):
    rows = drawn(1, 14)

    def curves(weights):
        data = rows.assign(weight=weights)
        found = pb.survfit(f"{outcome} ~ arm", data, weights="weight", subset="id != 5")
        return found.tidy()

    fitted = curves(rows.weight)
    moved = [curves(rows.weight * (1 + 1e-7 * (rows.id == id))).estimate for id in rows.id]
    slopes = (np.array(moved) - fitted.estimate.to_numpy()) / 1e-7
    assert_allclose(fitted.std_error, np.sqrt((slopes**2).sum(axis=0)), atol=1e-6)


@pytest.mark.filterwarnings("ignore:Every row is an event")
@pytest.mark.parametrize("outcome", OUTCOMES[:2])
@pytest.mark.parametrize("seed", range(4))
def test_a_censoring_moves_no_limit_by_even_a_rounding_error(outcome, seed):
    rows = drawn(seed, 200).assign(time=np.arange(200) + 1)
    rows.loc[::2, "cause"] = "none"
    found = pb.survfit(f"{outcome} ~ 1", rows, weights="weight").tidy()
    moves = found.groupby("state", dropna=False, observed=True)[["std_error", "conf_low"]].diff()
    assert (moves[found.time % 2 == 1].fillna(0) == 0).all(axis=None)


def test_a_state_that_everybody_has_entered_has_no_error():
    rows = drawn(0).assign(cause=pd.Categorical(["a"] * 40, ["none", "a", "b"]))
    with_all = pb.survfit("Surv(time, cause) ~ 1", rows, weights="weight").tidy()
    assert with_all.query("state == 'a'").std_error.iloc[-1] == 0


def test_arcsine_limits_of_competing_risks_follow_from_the_errors():
    found = pb.survfit("Surv(time, cause) ~ arm", drawn(1), conf_type="arcsin").tidy()
    found = found.query("0.001 < estimate < 0.999")
    p = found.estimate
    half = 1.959963984540054 * found.std_error / (2 * np.sqrt(p * (1 - p)))
    assert_allclose(found.conf_low, np.sin(np.maximum(np.arcsin(np.sqrt(p)) - half, 0)) ** 2)


def test_multi_state_curves_name_the_cause_where_survival_would_stop():
    rows = drawn(1)
    with pytest.raises(pb.DataError, match="Every row used is censored"):
        pb.survfit(
            "Surv(time, cause) ~ 1", rows.assign(cause=rows.cause.where(rows.id < 0, "none"))
        )
    last = rows.groupby("arm").time.max()
    with pytest.raises(pb.DataError, match=f'beyond `start_time` in "arm={last.idxmin():g}"'):
        pb.survfit("Surv(time, cause) ~ arm", rows, start_time=last.min())
