import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plain_r import assert_same, rscript, run_r

import pybridge as pb
from pybridge.models.effects import effects_of

Y = "Surv(time, factor(status, 0:2)) ~ "


@pytest.fixture
def untied(trial):
    return trial.assign(time=trial.time + np.linspace(0, 0.5, len(trial)))


def test_without_ties_it_is_survivals_expanded_fit(untied):
    fit = pb.crr(Y + "arm + log(age) + strata(site)", untied, etype=2, subset="sex == 'F'")
    new = pd.DataFrame({"arm": ["low", "high", None], "age": [50, 70, 60], "site": list("baa")})
    setup = f"""
      d <- na.omit(subset(d, sex == "F")); d$arm <- factor(d$arm, c("high", "low", "Placebo"))
      long <- finegray({Y} arm + age + site + strata(site), d, etype = "2")
      fit <- coxph(Surv(fgstart, fgstop, fgstatus) ~ arm + log(age) + strata(site), long,
                   weights = fgwt, ties = "breslow")
      risk <- function(i) 1 - summary(survfit(fit, new[i, ]), times = c(5, 20))$surv"""
    code = {"coef": "coef(fit)", "loglik": "fit$loglik", "risk": "rbind(risk(1), risk(2))"}
    expected = run_r(code, setup, {"d": untied, "new": new})
    assert_same(fit.coef, expected["coef"], 1e-6)
    assert_same(fit.loglik, expected["loglik"])
    risk = fit.risk(new, times=[5, 20])
    assert_same(risk.iloc[:2], expected["risk"], 1e-6)
    assert risk.isna().sum().tolist() == [1, 1]


def test_without_competing_events_it_is_a_robust_cox_fit(trial):
    data = trial.assign(status=trial.status.clip(upper=1))
    terms = "arm * age + strata(site)"
    fit = pb.crr(Y + terms, data, etype=1)
    cox = pb.coxph("Surv(time, status) ~ " + terms, data, ties="breslow", robust=True)
    assert_allclose(fit.coef, cox.coef, rtol=1e-6)
    assert_allclose(fit.vcov, cox.vcov, rtol=1e-6)
    assert_allclose(fit.risk(times=[10]), 1 - cox.survival(times=[10]), rtol=1e-6)
    assert_allclose(fit.residuals(), cox.residuals(), atol=1e-7)


def test_a_rows_influence_is_the_change_that_a_copy_of_it_makes(untied):
    data = untied.dropna()
    fit = pb.crr(Y + "age", data, etype=1)
    influence = fit.residuals("dfbeta")["age"]
    assert (influence**2).sum() == pytest.approx(fit.se["age"] ** 2)
    many = data.loc[data.index.repeat(10)]
    for row in data.groupby("status").head(2).index:
        change = fit.update(data=pd.concat([many, data.loc[[row]]])).coef - fit.coef
        assert 10 * change["age"] == pytest.approx(influence[row], rel=0.03, abs=2e-6)


def test_units_order_and_aliased_terms_change_nothing(trial):
    fit = pb.crr(Y + "age + sex", trial, etype=1)
    moved = trial.assign(age=1e9 + 1e6 * trial.age, one=0.1).iloc[::-1]
    other = pb.crr(Y + "age + one + sex + I(2 * age)", moved, etype=1)
    assert other.aliased == ["one", "I(2 * age)"]
    assert_allclose(other.tidy().statistic.dropna(), fit.tidy().statistic)
    assert_allclose(other.risk(times=[9]).iloc[::-1], fit.risk(times=[9]))


def test_events_and_censoring_at_time_zero_are_like_any_others(trial):
    # cmprsk finds G(t-) by shrinking t, which leaves zero where it is, so its fit changes here.
    fit, earlier = (pb.crr(Y + "age", trial.assign(time=trial.time - k), etype=1) for k in (0, 1))
    assert set(trial.status[trial.time == 1]) == {0, 1, 2}
    assert_allclose(earlier.tidy().statistic, fit.tidy().statistic)


def test_each_subject_and_only_the_event_of_interest_is_counted(trial):
    fit, used = pb.crr(Y + "sex", trial, etype=2), trial.dropna(subset=["time", "sex"])
    assert (fit.n, fit.n_dropped) == (len(used), 4)
    assert [fit.n_competing, fit.nevent] == used.status.value_counts()[[1, 2]].tolist()
    assert effects_of(fit).rows.events.sum() == fit.nevent
    assert len(fit.augment()) == len(trial)


def test_an_infinite_coefficient_is_warned_of(trial):
    with pytest.warns(pb.RWarning, match="of I.status == 0.TRUE may be infinite"):
        pb.crr(Y + "age + I(status == 0)", trial, etype=1)


def test_the_script_gives_the_same_numbers(trial, tmp_path):
    fit = pb.crr(Y + "arm + age + strata(site)", trial, etype=1, subset="sex == 'M'")
    script = fit.to_r_script(tmp_path)
    script.write_text(script.read_text() + 'cat("\\n", format(c(coef(fit), fit$var), digits = 15))')
    printed = np.array(rscript(script, tmp_path).splitlines()[-1].split(), float)
    assert_allclose(printed, [*fit.coef, *fit.vcov.to_numpy().ravel()])


def test_what_it_lacks_is_refused_in_our_words(trial):
    fit = pb.crr(Y + "age", trial, etype=1)
    for function in (
        *(pb.anova, pb.step, pb.concordance, pb.cox_zph, pb.survfit, pb.outliers, pb.verify),
        pb.plots.plot_fitted_curve,
        lambda fit: fit.survival(times=[1]),
        lambda fit: fit.to_rds("fit.rds"),
        lambda fit: fit.risk(times=[1], etype=2),
        lambda fit: fit.update(weights="age"),
        lambda fit: fit.update(". ~ . + cluster(age)"),
        lambda fit: fit.update(". ~ pspline(age)"),
        lambda fit: fit.update("Surv(time, status > 0) ~ age"),
    ):
        with pytest.raises(pb.OptionError):
            function(fit)
