"""Held-out scores against plain R, and held-out rows read as the training rows were."""

import numpy as np
import pandas as pd
import pytest
from plain_r import assert_same, run_r

import pybridge as pb
from pybridge.weight_covariate import wcov

# The test puts held-out events at 10 and 403, and a censoring at 403 too.
TIMES = [10, 200, 403, 600]
RICH = "Surv(lenfol, fstat) ~ ns(age, 2) + scale(bmi) + group * gender"
SETUP = f"""
f <- {RICH}; times <- c{tuple(TIMES)}
weibull <- list(survreg(f, d), survreg(f, d, subset = w == 0))
cox <- list(coxph(f, d, model = TRUE), coxph(f, d, subset = w == 0, model = TRUE))
weibull_loglik <- function(fit, rows) {{
  lp <- predict(fit, rows, type = "lp")
  sum(ifelse(rows$fstat == 1, dweibull(rows$lenfol, 1 / fit$scale, exp(lp), log = TRUE),
             pweibull(rows$lenfol, 1 / fit$scale, exp(lp), FALSE, TRUE)))
}}
cox_loglik <- function(fit, rows) {{
  coxph(Surv(lenfol, fstat) ~ offset(predict(fit, rows)), rows)$loglik
}}
weibull_curves <- function(fit, at) {{
  sapply(at, function(t) 1 - psurvreg(t, predict(fit, test, type = "lp"), fit$scale))
}}
cox_curves <- function(fit, at) t(summary(survfit(fit, test), at, extend = TRUE)$surv)
# Graf's weights, with a censoring after the events of its day.
g <- survfit(Surv(lenfol + (1 - fstat) / 2, 1 - fstat) ~ 1, test)
brier_of <- function(surviving) sapply(seq_along(times), function(i) {{
  died <- test$lenfol <= times[i] & test$fstat == 1
  alive <- test$lenfol >= times[i] & !died
  uncensored <- stepfun(g$time, c(1, g$surv))(pmin(test$lenfol, times[i]))
  mean((died * surviving[, i]^2 + alive * (1 - surviving[, i])^2) / uncensored)
}})
"""


def with_group(data):
    return data.assign(group=np.array(["a", "b", "c"])[np.arange(len(data)) % 3])


@pytest.mark.parametrize("model", ["weibull", "cox"])
def test_scores_and_curves_equal_plain_rs(train, held_out, model):
    train, held_out = with_group(train), with_group(held_out)
    held_out.loc[held_out.index[:3], ["lenfol", "fstat"]] = [[10, 1], [403, 1], [403, 0]]
    w = wcov(RICH, train, model=model)
    found = w.evaluate(held_out, times=TIMES)
    null = {
        "weibull": "weibull_loglik(survreg(Surv(lenfol, fstat) ~ 1, d), test)",
        "cox": "coxph(Surv(lenfol, fstat) ~ 1, test)$loglik",
    }[model]
    unweighted = f"test[test$fstat == 1 | test$lenfol > {w.centers['time'].max()}, ]"
    expected = run_r(
        {
            "loglik": f"sapply({model}, {model}_loglik, test)",
            "null": null,
            "with_w": f"lost <- {null} - {model}_loglik({model}[[2]], {unweighted}); "
            "1 - exp(2 * lost / sum(test$fstat))",
            "concordance": f"sapply({model}, \\(x) concordance(x, newdata = test)$concordance)",
            "brier": f"sapply({model}, function(fit) brier_of({model}_curves(fit, times)))",
            "curves": f"sapply({model}, function(fit) colMeans({model}_curves(fit, grid$time)))",
            "all": "summary(survfit(Surv(lenfol, fstat) ~ 1, test), grid$time)$surv",
            "events": "sapply(grid$time, function(t) mean(test$lenfol[test$fstat == 1] > t))",
        },
        SETUP,
        {"d": train.assign(w=w.weights), "test": held_out, "grid": found.curves.reset_index()},
    )
    assert_same(found.table["loglik"], expected["loglik"])
    assert_same([found.loglik_null], expected["null"])
    assert_same(found.table["r2_lr_using_outcome_in_w"].iloc[1:], expected["with_w"])
    assert_same(found.table["concordance"], expected["concordance"])
    assert_same(found.brier, expected["brier"])
    assert_same(found.table["brier"], expected["brier"].reshape(2, -1).mean(axis=1))
    assert_same(found.curves[["standard", "proposed"]], expected["curves"])
    assert_same(found.curves["kaplan_meier"], expected["all"])
    assert_same(found.curves["kaplan_meier_events"], expected["events"])


def test_the_brier_score_is_survivals_own_where_that_runs(formula, train):
    expected = run_r(
        {"brier": f"brier(coxph({formula}, d), c(1, 368, 1000))$brier"}, frames={"d": train}
    )
    found = wcov(formula, train, model="cox").evaluate(train, times=[1, 368, 1000])
    assert_same(found.brier["standard"], expected["brier"])


@pytest.mark.parametrize(
    "term",
    [
        "group",
        "factor(code)",
        "C(group, contr.sum)",
        "ordered(group)",
        "ifelse(code > 0, 'x', 'y')",
    ],
)
def test_held_out_rows_with_only_some_levels_keep_the_training_coding(train, held_out, term):
    train, held_out = (with_group(d).assign(code=np.arange(len(d)) % 3) for d in (train, held_out))
    w = wcov(f"Surv(lenfol, fstat) ~ age + {term}", train)
    parts = [w.evaluate(rows).table["loglik"] for _, rows in held_out.groupby("group")]
    np.testing.assert_allclose(sum(parts), w.evaluate(held_out).table["loglik"])
    assert w.evaluate(train).table["loglik"]["standard"] == pytest.approx(w.standard.loglik[1])


def test_an_unseen_level_is_named(train, held_out):
    w = wcov("Surv(lenfol, fstat) ~ group", with_group(train))
    with pytest.raises(pb.DataError, match='level "z"'):
        w.evaluate(held_out.assign(group="z"))


def test_incomplete_held_out_rows_are_counted(fit, held_out):
    holed = held_out.astype({"fstat": "Int64", "age": float})
    holed.loc[400, "fstat"], holed.loc[401, "age"] = pd.NA, np.nan
    found = fit.evaluate(holed)
    assert (found.n, found.n_dropped, found.nevent) == (98, 2, held_out["fstat"].iloc[2:].sum())
    assert "2 rows dropped as missing" in repr(found)
    pd.testing.assert_frame_equal(found.table, fit.evaluate(held_out.iloc[2:]).table)


def test_censored_rows_of_a_one_two_status_are_not_read_as_events(formula, train, held_out):
    w = wcov(formula, train.assign(fstat=train["fstat"] + 1))
    with pytest.raises(pb.DataError, match="coded differently"):
        w.evaluate(held_out.assign(fstat=1))
    with pytest.raises(pb.DataError, match="coded differently"):
        w.evaluate(held_out)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.drop(columns="fstat"), "no column 'fstat'"),
        (lambda d: d.iloc[:0], "no rows"),
        (lambda d: d.assign(fstat=0), "no events"),
        (lambda d: d.assign(age=np.nan), "No held-out row is complete"),
        (lambda d: d.assign(age="old"), "holds text"),
        (lambda d: d.assign(fstat=d["fstat"] * 2), "must be 0/1"),
        (lambda d: d.assign(lenfol=d["lenfol"].mask(d.index == 450, -1)), "negative.*row 450"),
        (lambda d: d.assign(lenfol=d["lenfol"].mask(d.index == 450, 0)), "zero.*row 450"),
        (lambda d: d.assign(bmi=d["bmi"].mask(d.index == 450, np.inf)), "infinite.*row 450"),
    ],
)
def test_bad_held_out_rows_are_refused(fit, held_out, change, message):
    with pytest.raises(pb.DataError, match=message):
        fit.evaluate(change(held_out))


@pytest.mark.parametrize("times", [[0], [5000], [], [np.nan]])
def test_brier_times_outside_the_follow_up_are_refused(fit, held_out, times):
    with pytest.raises(pb.OptionError, match="times"):
        fit.evaluate(held_out, times=times)
