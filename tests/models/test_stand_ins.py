"""survival's functions give the same objects with our quicker stand-ins as without them."""

import numpy as np
import pandas as pd
import pytest

import pybridge as pb
from pybridge.bridge import Call, call

Y = "Surv(time, status) ~ "

# The exported object, beside a plain run of its own call in the user's R.
DIFFERENCES = """function(fit, tolerance) {
  plain <- eval(fit$call)
  parts <- function(x) c(class(x), unclass(x)[!names(x) %in% c("call", "terms", "formula")])
  all.equal(parts(fit), parts(plain), tolerance = tolerance)
}"""


def differences(result, tolerance=0):
    return [str(found) for found in np.ravel(pb.r(DIFFERENCES, result, tolerance))]


@pytest.fixture
def rows(lung):
    rounding = 1e-12 * (np.arange(len(lung)) % 3)
    cause = pd.Categorical.from_codes((lung.status == 2) * (1 + lung.index % 2), ["no", "a", "b"])
    times = {"entry": lung.time // 3, "years": lung.time / 365.25 + rounding}
    name = pd.Categorical([f"p{number}" for number in lung.index])
    return lung.assign(**times, ill=lung.sex - 1, cause=cause, id=lung.index * 2.5, name=name)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (Y + "age + wt.loss", {}),
        (Y + "ill", {"subset": "age > 55", "timefix": False}),
        ("Surv(years, status) ~ age * factor(sex) + strata(inst)", {"ties": "breslow"}),
        (Y + "age + ill + offset(age / 50)", {"weights": "sex", "eps": 1e-4}),
        ("Surv(entry, time, status) ~ ill + ns(age, 2) + strata(ph.ecog)", {"weights": "sex"}),
        ("Surv(entry, time, status) ~ ill + meal.cal + offset(age / 50)", {}),
        ("Surv(years, status) ~ age + ill", {"cluster": "inst"}),
        ("Surv(years, cause) ~ age + ill", {"id": "id"}),
        (Y + "age + ill + strata(inst)", {"ties": "exact"}),
        (Y + "ill + pspline(age)", {}),
    ],
)
def test_a_cox_object_is_that_of_coxph_to_the_last_digit(rows, formula, options):
    assert differences(pb.coxph(formula, rows, **options)) == ["True"]


@pytest.mark.parametrize(
    ("terms", "options"),
    [
        ("age + wt.loss + ill", {}),
        ("factor(sex)", {"dist": "lognormal", "subset": "age > 55"}),
        ("age + offset(ill)", {"dist": "loglogistic", "weights": "ph.karno"}),
        ("age * sex", {"dist": "exponential"}),
        ("ill", {"dist": "rayleigh"}),
        ("age + strata(sex)", {"cluster": "inst", "weights": "sex"}),
        ("ns(age, 2)", {"dist": "gaussian"}),
    ],
)
def test_a_parametric_object_is_that_of_survreg(rows, terms, options):
    assert differences(pb.survreg(Y + terms, rows, **options), 1e-9) == ["True"]


@pytest.mark.parametrize("dist", ["weibull", "lognormal", "logistic"])
@pytest.mark.parametrize("terms", ["age + wt.loss + offset(ill / 4)", "ill + strata(cause == 'a')"])
@pytest.mark.parametrize(
    "outcome", ["time, status", "time, status, type = 'left'", "low, high, type = 'interval2'"]
)
def test_so_is_one_with_strata_or_other_censoring(rows, outcome, terms, dist):
    low = rows.time - rows.time // 2 * (rows.index % 3 == 0)
    rows = rows.assign(low=low.mask(rows.index % 7 == 1), high=rows.time.where(rows.status == 2))
    fit = pb.survreg(
        f"Surv({outcome}) ~ {terms}", rows, dist=dist, weights="sex", subset="age > 45"
    )
    assert differences(fit, 1e-8) == ["True"]
    lean = call("lean_fit", fit.specification.r_object, "survreg", Call("list", dist=dist))
    assert tuple(lean["terms"]) == tuple(fit.vcov.index)
    whole = call("describe_fit", fit.r_object, fit.specification.r_object)
    assert whole["terms"].tolist() == lean["terms"].tolist()


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("Surv(years, status) ~ sex + ph.ecog", {}),
        (Y + "factor(ph.ecog)", {"subset": "ph.ecog %in% c(0, 2, 3)"}),
        ("Surv(entry, time, status) ~ ph.ecog", {"stype": 2, "subset": "age > 55"}),
        ("Surv(entry, time, status) ~ sex", {"id": "id", "weights": "ph.karno", "entry": True}),
        ("Surv(years, cause) ~ sex", {"cluster": "inst"}),
        ("Surv(years, cause) ~ sex", {"id": "name", "influence": True}),
        ("Surv(entry, time, cause) ~ 1", {"id": "id", "influence": True}),
    ],
)
def test_curves_are_those_of_survfit_to_the_last_digit(rows, formula, options):
    assert differences(pb.survfit(formula, rows, **options)) == ["True"]


def test_a_turnbull_curve_takes_the_steps_of_survfit_to_the_last_digit(rows):
    rows = rows.assign(high=(rows.time * 1.3).where(rows.status == 2), w=rows.age / 60)
    formula = "Surv(time, high, type = 'interval2') ~ sex"
    plain = pb.r(f"function(d) survfit({formula}, d, weights = w)$surv", rows)
    assert pb.survfit(formula, rows, weights="w").tidy().estimate.tolist() == list(plain.clip(0))


def test_a_turnbull_curve_is_refused_by_its_size():
    # Ten intervals that do not overlap give ten steps.
    rows = {"low": np.arange(10.0), "high": np.arange(10) + 0.5}
    formula = "Surv(low, high, type = 'interval2') ~ 1"
    with pb.settings(max_cells=1000):
        assert len(pb.survfit(formula, rows).tidy()) == 10
    with pb.settings(max_cells=999), pytest.raises(pb.LimitError, match="1,000 numbers"):
        pb.survfit(formula, rows)


@pytest.mark.parametrize("outcome", ["Surv(time, status)", "Surv(entry, time, status)"])
def test_risk_sets_are_counted_within_strata(rows, outcome):
    model = pb.coxph(outcome + " ~ age + strata(sex)", rows).specification.r_object
    expected = pb.survfit(outcome + " ~ sex", rows).tidy().query("n_event > 0")
    assert (call("risk_sets", model).to_numpy() == expected[["n_risk", "n_event"]].to_numpy()).all()


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
def test_the_whole_object_is_not_fitted_again(lung, function):
    _, name, options, lean = function(Y + "age", lung).r_object.recipe.args
    model = function(Y + "age", lung).specification.r_object
    whole = Call("fit_model", model, name, options, Call("[[<-", lean, "iter", 99))
    assert call("[[", whole, "iter").item() == 99


@pytest.mark.parametrize(
    "terms",
    [
        "age + strata(inst)",
        "I(age > 60) + strata(sex)",
        "ifelse(age > 60, '9', '10')",
        "factor(sex)",
    ],
)
def test_the_concordance_of_a_score_is_survivals(rows, terms):
    formula = "Surv(years, status) ~ " + terms
    found = pb.concordance(formula, rows, weights="ph.karno", cluster="inst")
    plain = f"concordance({formula}, d, ph.karno, cluster = inst)"
    plain = f"function(d) with({plain}, c(concordance, var))"
    assert [found.concordance, found.se**2] == pytest.approx(list(pb.r(plain, rows)), rel=1e-12)


def test_the_tree_of_a_concordance_is_survivals():
    sizes = [*range(1, 70), 1023, 1024, 1025, 5000]
    expected = pb.r("function(sizes) unlist(lapply(sizes, survival:::btree))", sizes)
    assert [node for size in sizes for node in call("tree_order", size)] == list(expected)


@pytest.fixture
def many_rows(rows):
    """Enough rows for the steps that are swapped only on large data."""
    many = pd.concat([rows] * 10, ignore_index=True)
    return many.assign(age=many.age + many.index % 7, time=many.time + many.index % 11)


@pytest.mark.parametrize("outcome", ["time", "years", "entry, time", "time * 3e7", "time + 0.5"])
def test_large_data_is_sorted_as_survival_sorts_it(many_rows, outcome):
    fit = pb.coxph(f"Surv({outcome}, status) ~ age + ill + strata(ph.ecog)", many_rows)
    assert differences(fit) == ["True"]
    plain = pb.r("function(fit) unname(cox.zph(fit)$table[, 1])", fit)
    assert pb.cox_zph(fit).table["chisq"].tolist() == list(plain)
    assert differences(pb.survfit(f"Surv({outcome}, status) ~ sex", many_rows)) == ["True"]


@pytest.mark.parametrize("conf_type", ["log", "log-log", "plain", "logit", "arcsin"])
@pytest.mark.parametrize("conf_lower", ["usual", "peto", "modified"])
def test_limits_are_survivals_where_a_curve_is_at_one_or_zero(conf_type, conf_lower):
    rows = pd.DataFrame({"time": [1, 2, 3, 4, 1, 2, 3], "status": [0, 1, 1, 1, 0, 0, 0]})
    rows["arm"] = list("aaaabbb")
    curves = pb.survfit(Y + "arm", rows, conf_type=conf_type, conf_lower=conf_lower)
    assert differences(curves) == ["True"]


@pytest.mark.parametrize("kind", ["formula", "cox"])
def test_each_of_many_curves_has_its_own_summaries(many_rows, kind):
    curves = pb.survfit(Y + "age", many_rows)
    if kind == "cox":
        fit = pb.coxph(Y + "ill + strata(age)", many_rows)
        curves = pb.survfit(fit, newdata=pd.DataFrame({"ill": [0, 1]}))
    code = """function(fit) list(
      at = c(summary(fit, 100, extend = TRUE)$surv), median = c(quantile(fit, 0.5)$quantile),
      mean = unname(summary(fit, rmean = 300)$table[, "rmean"])
    )"""
    plain = pb.r(code, curves)
    at = curves.at(100)
    assert at["estimate"][at["estimable"]].tolist() == list(plain["at"][at["estimable"]])
    np.testing.assert_array_equal(curves.quantile(0.5)["estimate"], plain["median"])
    np.testing.assert_array_equal(curves.rmean(300)["estimate"], plain["mean"])


@pytest.mark.parametrize(
    "options", [{}, {"stype": 2}, {"ctype": 2}, {"conf_lower": "modified", "subset": "age > 60"}]
)
@pytest.mark.parametrize("terms", ["1", "factor(ph.ecog)", "sex + I(wt.loss > 0)"])
@pytest.mark.parametrize(
    "times", ["time %/% 30", "(time %/% 30) * (age %% 3) %/% 2, time %/% 30 + 1"]
)
def test_rows_that_are_counted_once_give_survivals_curves(many_rows, times, terms, options):
    curves = pb.survfit(f"Surv({times}, status) ~ {terms}", many_rows, **options)
    assert differences(curves) == ["True"]


@pytest.mark.parametrize("options", [{}, {"conf_type": "log-log", "stype": 1}])
@pytest.mark.parametrize("count", [1, 3])
def test_cox_curves_are_those_of_survfit(rows, count, options):
    fit = pb.coxph(Y + "age + sex + offset(age / 50)", rows, weights="sex")
    curves = pb.survfit(fit, newdata=rows[:count], **options)
    code = """function(fit) {
      parts <- function(x) unlist(unclass(x)[c("time", "surv", "std.err", "lower", "upper")])
      all.equal(parts(fit), parts(eval(fit$call)), tolerance = 1e-8)
    }"""
    assert pb.r(code, curves) is True


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize(
    "terms", ["cause", "age + factor(ph.ecog) + ill + cause", "0 + cause + age"]
)
def test_main_effects_are_coded_as_model_matrix_codes_them(rows, terms, intercept):
    code = """function(d, terms, intercept) {
      frame <- model.frame(reformulate(terms), d, na.action = NULL)
      terms <- attr(frame, "terms")
      ours <- design_from(terms, frame, intercept, rows = d$age > 45)
      if (!intercept) attr(terms, "intercept") <- 1
      plain <- model.matrix(terms, frame)[d$age > 45, ]
      if (!intercept) plain <- plain[, -1]
      identical(c(ours), c(plain)) && identical(colnames(ours), colnames(plain))
    }"""
    check = Call("eval", Call("str2lang", code))
    assert call("do.call", check, Call("list", rows, terms, intercept)).item()
