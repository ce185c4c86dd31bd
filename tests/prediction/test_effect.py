"""`effect` against R's predictions and refits, and against identities that do not rest on R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plain_r import assert_same, run_r

import pybridge as pb

Y = "Surv(time, status) ~ "
AT = {"at": [45, 52.5, 75], "reference": 60}
# The design's rows at the ages, less that at 60, by R's own coding of new data.
IN_R = """
ratios <- function(fit, sex = 1) {
  x <- model.matrix(delete.response(terms(fit)), data.frame(age = c(60, 45, 52.5, 75), sex = sex))
  x <- sweep(x[-1, ], 2, x[1, ])[, -1, drop = FALSE]
  own <- seq_len(ncol(x)) + inherits(fit, "survreg")
  c(exp(x %*% coef(fit)[own]), sqrt(diag(x %*% fit$var[own, own] %*% t(x))))
}
wald <- function(fit, pattern) {
  j <- grep(pattern, names(coef(fit)))
  c(coef(fit)[j] %*% solve(fit$var[j, j], coef(fit)[j]), length(j))
}
"""
TERMS = [
    "ns(age, 3)", "bs(age, 4)", "nsk(age, 3)", "poly(age, 3)", "log(age)",
    "age + I(age^2)", "ns(log(age), 2)",
]  # fmt: skip


def numbers(effect):
    return effect.tidy()[["estimate", "std_error"]]


def statistics(effect, test):
    return effect.tests.query("test == @test")[["statistic", "df"]].iloc[-1]


def test_ratios_and_tests_are_those_of_plain_r(lung):
    cases = {(name, term): "" for name in ("coxph", "survreg") for term in TERMS}
    cases |= {(name, "ns(age, 4)"): ", cluster = inst" for name in ("coxph", "survreg")}
    code = {key: f"ratios({key[0]}({Y}{key[1]} + sex, lung{more}))" for key, more in cases.items()}
    cubic = f"coxph({Y}age + I((age - 60)^2) + I((age - 60)^3) + sex, lung)"
    code |= {
        "any effect": f"wald({cubic}, 'age')",
        "non-linearity": f"wald({cubic}, 'I')",
        "women": f"ratios(coxph({Y}ns(age, 2) * sex, lung), 2)",
        "interaction": f"wald(coxph({Y}ns(age, 2) * sex, lung), ':')",
    }
    expected = run_r(code, IN_R)
    for (name, term), more in cases.items():
        fit = getattr(pb, name)(f"{Y}{term} + sex", lung, cluster="inst" if more else None)
        assert_same(numbers(pb.effect(fit, "age", **AT)), expected[name, term])
    effect = pb.effect(pb.coxph(Y + "poly(age, 3) + sex", lung), "age")
    for test in "any effect", "non-linearity":
        assert_same(statistics(effect, test), expected[test], 1e-6)
    crossed = pb.coxph(Y + "ns(age, 2) * sex", lung)
    assert_same(numbers(pb.effect(crossed, "age", by={"sex": 2}, **AT)), expected["women"])
    assert_same(statistics(pb.effect(crossed, "age"), "interaction"), expected["interaction"])


def test_a_penalised_spline_keeps_its_estimate_and_has_limits_corrected_for_bias(lung):
    terms = ["pspline(age)", "pspline(age, theta = 0.9)", "pspline(age, df = 0)"]
    cases = [(name, f"{Y}{term} + sex") for name in ("coxph", "survreg") for term in terms]
    # survival's two variances give the smoother S, and 2b - Sb is b less its estimated bias.
    corrected = """
    corrected <- function(fit) {
      step <- 2 * diag(nrow(fit$var)) - fit$var2 %*% solve(fit$var)
      fit$coefficients <- step %*% c(coef(fit), if (length(fit$scale)) log(fit$scale))
      fit$var <- step %*% fit$var2 %*% t(step)
      ratios(fit)
    }"""
    code = "{{fit <- {}({}, lung); c(ratios(fit)[1:3], corrected(fit))}}"
    expected = run_r({case: code.format(*case) for case in cases}, IN_R + corrected)
    for name, formula in cases:
        effect = pb.effect(getattr(pb, name)(formula, lung), "age", **AT)
        found = effect.tidy()
        centres = np.sqrt(found.conf_low * found.conf_high)
        assert_same([*found.estimate, *centres, *found.std_error], expected[name, formula], 1e-6)
        assert "bias of smoothing" in repr(effect)
    fit = pb.coxph(cases[0][1], lung)
    assert_allclose(pb.effect(fit, "sex").tidy().std_error[1], fit.se["sex"])


def test_a_penalised_spline_of_a_group_s_covariate_counts_the_variation_between_groups():
    rng = np.random.default_rng(0)
    group = np.arange(600) % 30
    x, frailty = rng.uniform(size=30)[group], rng.gamma(20, size=30)[group]
    data = pd.DataFrame({"time": rng.exponential(1 / frailty), "x": x, "g": group})
    data["status"] = rng.random(600) < 0.9
    straight, smooth = (
        pb.effect(pb.coxph(f"{Y}{term} + frailty(g, theta = 0.05)", data), "x")
        for term in ("x", "pspline(x, theta = 0.999999)")
    )
    assert_allclose(numbers(smooth), numbers(straight), rtol=0.01)
    assert_allclose(statistics(smooth, "any effect"), statistics(straight, "any effect"), rtol=0.02)


@pytest.mark.parametrize("name", ["coxph", "survreg", "crr"])
def test_a_robust_test_is_near_that_from_leaving_out_each_unit(name):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"x": rng.normal(size=90), "w": rng.uniform(1, 2, 90), "s": [0, 1] * 45})
    data["time"], data["status"] = rng.exponential(np.exp(-data.x / 2)), rng.random(90) < 0.8
    data["unit"] = data.index if name == "crr" else data.index // 3
    data.loc[5, "x"] = np.nan
    outcome, options = Y, {"weights": "w", "cluster": "unit"}
    if name == "crr":
        outcome, options = "Surv(time, factor(status * (1 + (w > 1.8)))) ~ ", {"etype": 1}

    def fitted(rows):
        return getattr(pb, name)(outcome + "x + I(x^2) + strata(s)", rows, **options)

    fit = fitted(data)
    bend = fit.coef["I(x^2)"]
    changes = [fitted(data[data.unit != k]).coef["I(x^2)"] - bend for k in data.unit.unique()]
    test = pb.effect(fit, "x").nonlinearity
    jackknife = np.sum(np.square(changes))
    assert test.name == "robust Wald"
    assert abs(bend**2 / test.statistic - jackknife) < (jackknife - fit.se["I(x^2)"] ** 2) / 2


def test_the_robust_test_of_a_stiff_penalised_spline_is_that_of_a_straight_line(lung):
    straight, smooth = (
        statistics(pb.effect(pb.survreg(Y + term, lung, cluster="inst"), "age"), "any effect")
        for term in ("age", "pspline(age, theta = 0.999999)")
    )
    assert_allclose(smooth, straight, rtol=0.01)


def test_a_linear_term_gives_its_coefficient_times_the_distance(lung):
    lung["cause"] = np.where(lung.status == 2, 1 + lung.age % 2, 0)
    for fit in (
        pb.coxph(Y + "age + offset(sex) + strata(ph.ecog)", lung),
        pb.coxph(Y + "age + frailty(inst, theta = 0.1)", lung),
        pb.survreg(Y + "age + strata(sex)", lung, dist="lognormal"),
        pb.crr("Surv(time, factor(cause)) ~ age + sex", lung, etype=1),
        pb.clogit("status ~ age + strata(ph.ecog)", lung),
    ):
        effect = pb.effect(fit, "age", at=[70], reference=60, conf_level=0.9)
        found = effect.tidy().drop(columns="value")
        assert_allclose(found, fit.contrast({"age": 10}, True, 0.9)[found.columns])
        assert (effect.measure, effect.nonlinearity) == (fit.measure, None)
    gaussian = pb.survreg(Y + "age", lung, dist="gaussian")
    assert_allclose(
        pb.effect(gaussian, "age", at=70, reference=60).tidy().estimate, 10 * gaussian.coef["age"]
    )


def test_every_spelling_of_one_curve_gives_the_same_ratios_and_tests(lung):
    lung["cause"] = np.where(lung.status == 2, 1 + lung.age % 2, 0)
    cubics = [
        "poly(age, 3)", "bs(age, 3)", "age + bs(age, 3)",
        "scale(age) + I((age - mean(age))^2) + I((age / 50)^3)",
    ]  # fmt: skip
    for fit in (
        lambda terms: pb.survreg(Y + terms, lung, weights="sex", subset="wt.loss < 20"),
        lambda terms: pb.crr(f"Surv(time, factor(cause)) ~ {terms} + strata(sex)", lung, etype=1),
    ):
        first, *others = (pb.effect(fit(terms), "age", **AT) for terms in cubics)
        assert first.nonlinearity.df == 2
        for other in others:
            assert_allclose(numbers(other), numbers(first), rtol=1e-6)
            pd.testing.assert_frame_equal(other.tests, first.tests, rtol=1e-6)


def test_curves_within_strata_are_those_of_separate_fits(lung):
    lung["w"], lung["sex"] = 1 + lung.age % 3, lung.sex.map({1: "m", 2: "f"})
    spline = "ns(age, knots = 60, Boundary.knots = c(45, 75))"
    options = {"weights": "w", "cluster": "inst"}
    both = pb.coxph(f"{Y}{spline} * strata(sex)", lung, subset="wt.loss < 30", **options)
    found = pb.effect(both, "age", **AT)
    for sex in "fm":
        alone = pb.coxph(Y + spline, lung, subset=f"wt.loss < 30 & sex == '{sex}'", **options)
        expected, is_own = pb.effect(alone, "age", **AT), f"curve == 'sex={sex}'"
        assert_allclose(found.tidy().query(is_own).iloc[:, 1:], expected.tidy(), rtol=1e-6)
        assert_allclose(found.tests.query(is_own).statistic, expected.tests.statistic, rtol=1e-6)


def test_a_ratio_is_that_of_predicted_cumulative_hazards_with_offsets_and_modifiers(lung):
    lung["heavy loss"] = lung["wt.loss"].gt(10).astype("boolean").mask(lung["wt.loss"].isna())
    terms = "log(age):`heavy loss` + age:ph.karno + offset(age / 90) + strata(sex, `heavy loss`)"
    fit = pb.coxph(Y + terms, lung)
    found = pb.effect(fit, "age", at=[50], reference=70, by={"ph.karno": [70, 90]}).tidy()
    assert len(found) == 4
    for loss in False, True:
        rows = pd.DataFrame({"age": [50, 70], "heavy loss": loss, "ph.karno": 70, "sex": 2})
        hazards = np.log(fit.survival(rows, times=[300]).to_numpy().ravel())
        own = found[found.curve.str.contains(str(loss).upper()) & found.curve.str.contains("=70")]
        assert_allclose(own.estimate, hazards[0] / hazards[1])


def test_levels_are_compared_at_each_value_of_a_modifier(lung):
    lung["arm"] = pd.Categorical.from_codes(lung.age.astype(int) % 3, ["c", "a", "b"])
    fit = pb.coxph(Y + "arm * age + factor(sex)", lung)
    found = pb.effect(fit, "arm", at=["b"], reference="a", by={"age": [50, 70]})
    weights = {"armb": 1, "arma": -1, "armb:age": 70, "arma:age": -70}
    assert_allclose(numbers(found).iloc[1], fit.contrast(weights, True).iloc[0, 1:3].astype(float))
    assert pb.effect(fit, "arm").tidy().value.tolist() == ["c", "a", "b"]
    assert_allclose(pb.effect(fit, "sex").tidy().estimate, [1, np.exp(fit.coef["factor(sex)2"])])
    assert len(found.plot().get_yticklabels()) == 4


def test_a_subset_sets_the_levels_and_a_column_may_have_the_name_of_a_constant(lung):
    fit = pb.coxph(Y + "factor(ph.ecog) + T", lung.assign(T=lung.age), subset="ph.ecog > 0")
    levels = pb.effect(fit, "ph.ecog").tidy()
    assert levels.value.tolist() == [1, 2, 3]
    assert_allclose(np.log(levels.estimate[1:]), fit.coef[:2])
    assert_allclose(np.log(pb.effect(fit, "T", at=61, reference=60).tidy().estimate), fit.coef["T"])


def test_non_linearity_is_tested_only_where_the_model_can_be_straight(lung):
    def of(terms):
        return pb.effect(pb.coxph(Y + terms, lung), "age")

    for terms in "log(age)", "I(age > 60)", "cut(age, c(0, 60, 70, 90))", "ridge(age, sex, df = 1)":
        assert of(terms).nonlinearity is None
    lung["log_age"] = np.log(lung.age)
    logged = pb.effect(pb.coxph(Y + "ns(log_age, 3)", lung), "log_age")
    assert_allclose(of("ns(log(age), 3)").tests.statistic, logged.tests.statistic)
    assert "straight line in log(age)" in repr(of("ns(log(age), 3)"))


def test_a_penalised_test_ignores_a_straight_line_and_tends_to_the_unpenalised_one(lung):
    def tests(terms):
        return statistics(pb.effect(pb.coxph(Y + terms, lung), "age"), "non-linearity")

    free = tests("pspline(age, nterm = 4, penalty = FALSE)")
    assert_allclose(tests("pspline(age, nterm = 4, theta = 1e-9)"), free, rtol=1e-3)
    spline = "pspline(age, theta = 0.5)"
    lung["line"] = -lung.age / 4
    assert_allclose(tests(spline + " + offset(line)"), tests(spline), rtol=1e-3)


def test_an_effect_that_the_data_cannot_separate_is_not_estimable(lung):
    found = pb.effect(pb.coxph(Y + "age + months", lung.assign(months=12 * lung.age)), "age", **AT)
    assert found.tidy().estimate.isna().all()
    assert found.tests.empty
    assert "not estimable" in repr(found)


def test_the_plot_draws_the_table_and_joins_a_report(lung, tmp_path):
    effect = pb.effect(pb.coxph(Y + "ns(age, 3) * sex", lung), "age", **AT)
    ax = effect.plot()
    for line, (_, curve) in zip(ax.lines, effect.tidy().groupby("curve"), strict=False):
        assert_allclose(np.interp(curve.value, *line.get_data()), curve.estimate)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["sex=1", "sex=2"]
    page = pb.write_report([effect], tmp_path / "effect.html").read_text("utf-8")
    assert "Hazard ratio by age: any effect, p" in page


def test_values_beyond_the_data_warn_or_are_refused(lung):
    fit = pb.coxph(Y + "log(age) * wt.loss", lung)
    for asked in {"at": [90]}, {"reference": 20}, {"by": {"wt.loss": 99}}:
        with pytest.warns(pb.RWarning, match="extrapolated"):
            assert "extrapolated" in repr(pb.effect(fit, "age", **asked))
    with pytest.raises(pb.DataError, match="no finite value at age=0"):
        pb.effect(fit, "age", at=[0])


@pytest.mark.parametrize(
    ("terms", "variable", "options", "message"),
    [
        ("ns(age, 2)", "ns(age, 2)", {}, 'covariates, which are: "age"'),
        ("I(1 * one)", "one", {}, "the same in every row"),
        ("1", "age", {}, "which are: none"),
        ("age + strata(age > 60)", "age", {}, "strata"),
        ("age + frailty(inst)", "inst", {}, "frailty groups"),
        ("rank(age)", "age", {}, "depends on the other rows"),
        ("factor(ph.ecog)", "ph.ecog", {"at": [1.5]}, "no level 1.5"),
        ("age * factor(sex)", "age", {"by": {"sex": 3}}, "no level 3"),
        ("age + sex", "age", {"by": {"sex": 1}}, "no other column"),
        ("age * sex", "age", {"by": "sex"}, "maps columns"),
        ("age", "age", {"at": ["old"]}, "finite numbers"),
        ("age", "age", {"at": [np.inf]}, "finite numbers"),
        ("age", "age", {"at": [np.nan]}, "missing"),
        ("age", "age", {"at": []}, "one or more"),
        ("age", "age", {"reference": [50, 60]}, "one value"),
        ("age", "age", {"conf_level": 95}, "between 0 and 1"),
        ("age", ["age"], {}, "one column"),
    ],
)
def test_bad_input_names_its_cause(lung, terms, variable, options, message):
    with pytest.raises((pb.OptionError, pb.DataError), match=message):
        pb.effect(pb.coxph(Y + terms, lung.assign(one=1)), variable, **options)


def test_fits_without_one_ratio_are_refused(lung):
    lung["cause"], lung["id"] = np.where(lung.status == 2, 1 + lung.age % 2, 0), range(len(lung))
    for fit, message in (
        (pb.coxph("Surv(time, factor(cause)) ~ age", lung, id="id"), "each transition"),
        (pb.coxph(Y + "age + tt(age)", lung[:40], tt="function(x, t, ...) x * log(t)"), "tt"),
        (pb.survfit(Y + "sex", lung), "not a Curves"),
    ):
        with pytest.raises(pb.OptionError, match=message):
            pb.effect(fit, "age")
