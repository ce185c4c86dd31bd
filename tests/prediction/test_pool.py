"""`pool` against a derivation, and behind a marker against mice."""

import math

import numpy as np
import pandas as pd
import pytest
from documented import ROOT
from numpy.testing import assert_allclose
from plain_r import assert_same, run_r
from scipy import stats

import pybridge as pb

Y = "Surv(time, status) ~ "
KNOTS = "ns(loss, knots = 8, Boundary.knots = c(0, 30))"


@pytest.fixture
def imputed(lung):
    """Three data sets, whose missing weight losses are drawn from the known ones."""
    lung = lung.rename(columns={"wt.loss": "loss"}).dropna(subset="inst")
    lung["loss"] = lung.loss.mask(lung.age % 4 == 0)
    lung["cause"] = np.where(lung.status == 2, 1 + lung.age % 2, 0)
    rng = np.random.default_rng(0)
    draws = (pd.Series(rng.choice(lung.loss.dropna(), len(lung)), lung.index) for _ in range(3))
    return [lung.assign(loss=lung.loss.fillna(draw)) for draw in draws]


@pytest.mark.r_packages
def test_every_number_is_mices(imputed):
    pb.install(["mice"])
    cases = [
        ("coxph", "loss + factor(sex)", {}),
        ("coxph", KNOTS + " + strata(sex)", {"weights": "sex", "cluster": "inst"}),
        ("coxph", "loss * age", {"subset": "loss < 20"}),
        ("survreg", "loss + factor(sex)", {}),
        ("survreg", "loss", {"cluster": "inst", "subset": "loss < 20"}),
    ]
    code = {}
    for number, (name, terms, options) in enumerate(cases):
        more = "".join(f", {key} = {value}" for key, value in options.items())
        fits = f"lapply(split(d, d$imputation), function(d) {name}({Y}{terms}, d{more}))"
        code |= {(number, df): f"table_of(pool({fits}, dfcom = {df}))" for df in ("NULL", "Inf", 9)}
    columns = [
        "estimate",
        "std_error",
        "statistic",
        "p_value",
        "conf_low",
        "conf_high",
        "df",
        "fmi",
    ]
    setup = """library(mice)
    table_of <- function(pooled) summary(pooled, "all", conf.int = TRUE, conf.level = 0.9)[
      c("estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high", "df", "fmi")]"""
    long = pd.concat([data.assign(imputation=i) for i, data in enumerate(imputed)])
    for (number, df), expected in run_r(code, setup, {"d": long}).items():
        name, terms, options = cases[number]
        fits = [getattr(pb, name)(Y + terms, data, **options) for data in imputed]
        pooled = pb.pool(fits, dfcom={"NULL": None, "Inf": math.inf}.get(df, df))
        assert_same(pooled.tidy(conf_level=0.9)[columns], expected, 1e-7)


@pytest.mark.r_packages
def test_the_manuals_recipe_gives_what_mice_alone_gives():
    pb.install(["mice"])
    page, variables = (ROOT / "docs/effects.md").read_text("utf-8"), {}
    exec(page.split("```python r_packages")[1].split("```")[0], variables)
    code = """d <- lung[c("time", "status", "age", "sex", "wt.loss", "meal.cal")]
        imputed <- mice::mice(d, m = 5, seed = 1, printFlag = FALSE)
        fits <- with(imputed, coxph(Surv(time, status) ~ age + sex + wt.loss + meal.cal))
        mice::pool(fits)$pooled[c("estimate", "df", "fmi")]"""
    assert_same(variables["pooled"].tidy()[["estimate", "df", "fmi"]], run_r({"": code})[""], 1e-7)


def test_rubins_formulas_hold_for_each_kind_of_fit(imputed):
    for fit in (
        lambda data: pb.coxph(Y + "loss + strata(sex)", data, weights="sex", cluster="inst"),
        lambda data: pb.survreg(Y + "loss", data, subset="ph.ecog < 2"),
        lambda data: pb.crr("Surv(time, factor(cause)) ~ loss", data, etype=1),
    ):
        fits = list(map(fit, imputed))
        q, u = np.array([[each.coef["loss"], each.se["loss"] ** 2] for each in fits]).T
        increase = (4 / 3) * q.var(ddof=1) / u.mean()
        df, error = 2 * (1 + 1 / increase) ** 2, math.sqrt(u.mean() * (1 + increase))
        pooled = pb.pool(fits, dfcom=math.inf)
        row = pooled.tidy(exponentiate=True).set_index("term").loc["loss"]
        limits = np.exp(stats.t.interval(0.95, df, q.mean(), error))
        assert_allclose(row[["conf_low", "conf_high", "std_error", "df"]], [*limits, error, df])
        assert row.fmi == pytest.approx((increase + 2 / (df + 3)) / (increase + 1))
        assert pooled.vcov.loc["loss", "loss"] == pytest.approx(error**2)


def test_copies_of_a_fit_pool_to_that_fit_with_the_degrees_of_freedom_of_complete_data(lung):
    fit = pb.coxph(Y + "age + sex", lung)
    pooled = pb.pool([fit, fit.update(ties="efron", iter_max=50)])
    assert_allclose([pooled.coef, pooled.se], [fit.coef, fit.se])
    assert_allclose(pooled.tidy().df, 163 * 164 / 166)
    assert "nothing in this model was imputed" in repr(pooled)
    large = pb.pool([fit, fit], dfcom=math.inf).tidy()
    pd.testing.assert_frame_equal(large.drop(columns=["df", "fmi"]), fit.tidy())


def test_a_pooled_contrast_is_the_pooled_coefficient_of_a_recoded_model(imputed):
    pooled = pb.pool(pb.coxph(Y + "loss * sex", data) for data in imputed)
    recoded = pb.pool(pb.coxph(Y + "loss * I(sex - 2)", data) for data in imputed)
    found = pooled.contrast({"loss": 1, "loss:sex": 2})
    assert_allclose(found.iloc[:, 1:], recoded.tidy().iloc[:1, 1:], rtol=1e-6)


@pytest.mark.parametrize(
    "term",
    ["ns(loss, 4)", "poly(loss, 2)", "scale(loss)", "I(loss / sd(loss))", "rank(loss)",
     "I(loss > mean(loss) + age - 60)", "cut(loss, quantile(loss, 0:7 / 7), labels = FALSE)"],
)  # fmt: skip
def test_a_term_that_each_imputation_codes_differently_is_refused(imputed, term):
    imputed[1].loc[imputed[1].age % 4 == 0, "loss"] += 12
    with pytest.raises(pb.DataError, match="State those as numbers"):
        pb.pool(pb.coxph(Y + term, data) for data in imputed)


def test_a_column_that_is_imputed_in_every_row_is_checked_too(imputed):
    redrawn = [data.assign(loss=(data.loss + 30) * (1 + k / 99)) for k, data in enumerate(imputed)]
    assert pb.pool(pb.coxph(Y + "log(loss)", data) for data in redrawn).m == 3
    with pytest.raises(pb.DataError, match="State those as numbers"):
        pb.pool(pb.coxph(Y + "I(loss / sd(loss))", data) for data in redrawn)


def test_stated_knots_and_splines_of_complete_columns_are_pooled(imputed):
    terms = f"{KNOTS} + ns(age, 2) + rank(inst) + I(loss > 5) + strata(loss > 10)"
    assert len(pb.pool(pb.coxph(Y + terms, data) for data in imputed).tidy()) == 6


def test_different_models_are_refused_with_the_difference(imputed, lung):
    data, other = (each.assign(arm=np.where(each.sex == 1, "a", "c")) for each in imputed[:2])
    cox, weibull = pb.coxph(Y + "loss + arm", data), pb.survreg(Y + "loss", data)
    cause = pb.crr("Surv(time, factor(cause)) ~ loss", data, etype=1)
    pairs = {
        "kind of fit": (cox, weibull),
        "formulas are": (cox, cox.update(". ~ . + strata(inst)", other)),
        "formulas are Surv": (cox, cox.update("Surv(time, status == 1) ~ .")),
        "ties is 'efron' in one and 'breslow'": (cox, cox.update(ties="breslow")),
        "subset is None": (cox, cox.update(subset="loss > 0")),
        "weights": (cox, cox.update(data=other, weights="sex")),
        "robust": (cox, cox.update(robust=True)),
        "dist": (weibull, weibull.update(dist="lognormal")),
        "scale": (weibull.update(scale=1), weibull.update(scale=2)),
        "etype": (cause, cause.update(etype=2)),
        "number of rows is": (cox, cox.update(data=other[1:])),
        "incomplete data": (cox, cox.update(data=other.assign(loss=lung["wt.loss"]))),
        # Both have the one coefficient armc, against different references.
        'levels "a", "c" in one and "b", "c"': (cox, cox.update(data=other.replace("a", "b"))),
        'and "c", "a"': (cox, cox.update(data=other.astype({"arm": pd.CategoricalDtype([*"ca"])}))),
        "aliased": (cox, cox.update(data=other.assign(loss=other.sex))),
    }
    for message, fits in pairs.items():
        with pytest.raises(pb.DataError, match=f"Fits 1 and 3 are different models.*{message}"):
            pb.pool([fits[0], *fits])


def test_bad_arguments_are_refused(lung):
    fit = pb.coxph(Y + "age", lung)
    for fits in fit, [], [fit], [fit, lung], "fits":
        with pytest.raises(pb.OptionError, match="two or more fits"):
            pb.pool(fits)
    with pytest.raises(pb.OptionError, match="no coefficient"):
        pb.pool([pb.coxph(Y + "1", lung)] * 2)
    for dfcom in 0, math.nan, "many":
        with pytest.raises(pb.OptionError, match="dfcom"):
            pb.pool([fit, fit], dfcom=dfcom)


def test_the_forest_and_the_report_show_the_pooled_interval(imputed, tmp_path):
    pooled = pb.pool(pb.coxph(Y + "factor(loss > 5)", data, subset="loss < 25") for data in imputed)
    row = pooled.tidy(exponentiate=True).iloc[0]
    interval = f"{row.estimate:.2f} ({row.conf_low:.2f}"
    assert any(text.get_text().startswith(interval) for text in pooled.plot().texts)
    page = pb.write_report([pooled], tmp_path / "pooled.html").read_text("utf-8")
    assert interval in page
    assert "The counts are the first fit" in page
