"""Where survival is wrong, the right number: by derivation, or by another route in plain R."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plain_r import assert_same, run_r
from scipy import stats

import pybridge as pb

Y = "Surv(time, status) ~ "
BOUNDS = "Surv(lower, upper, type = 'interval2') ~ "


@pytest.fixture
def weighted(lung):
    return lung.assign(w=lung.age % 5 + 0.5)


@pytest.fixture
def intervals(lung):
    lower = (lung.time // 60 * 60).where(lung.time >= 60)
    return lung.assign(lower=lower, upper=(lung.time // 60 * 60 + 60).where(lung.status == 2))


def in_script(result, folder, **expressions):
    path = result.to_r_script(folder).as_posix()
    return run_r(expressions, f'invisible(capture.output(source("{path}", chdir = TRUE)))')


@pytest.mark.parametrize(
    "term", ["pspline(age, df = 3)", "ridge(age, ph.karno, theta = 1)", "age + frailty(inst)"]
)
def test_penalised_residuals_keep_to_their_strata(lung, term):
    fit = pb.coxph(Y + term + " + strata(sex)", lung)
    assert_allclose(fit.residuals().groupby(lung.sex).sum(), 0, atol=1e-8)
    assert fit.predict(type="expected").sum() == pytest.approx(fit.nevent)
    assert "within strata" in repr(fit)


def test_the_exports_have_those_residuals_too(lung, tmp_path):
    fit = pb.coxph(Y + "pspline(age, df = 3) + strata(sex)", lung)
    found = in_script(
        fit,
        tmp_path,
        script="residuals(fit)",
        saved=f'residuals(readRDS("{fit.to_rds(tmp_path / "fit.rds").as_posix()}"))',
        counting="residuals(coxph(Surv(0 * time, time, status) ~ pspline(age, df = 3) + "
        "strata(sex), lung))",
    )
    for expected in found.values():
        assert_same(fit.residuals(), expected, 1e-6)


def test_new_rows_take_the_offset_as_the_fit_does():
    rows = pd.DataFrame({
        "t": range(1, 7), "s": [1, 1, 0, 1, 1, 1], "x": [1, 0, 1, 1, 0, 0],
        "o": [-2, -1, -2, -3, -1, -2],
    })  # fmt: skip
    fit = pb.coxph("Surv(t, s) ~ x + offset(o)", rows)
    expected = [0.7146, 0.8056, 0.4307, 0.4397, 0.2714, 0.2277]
    assert_allclose(fit.predict(rows, "survival"), expected, atol=5e-5)
    assert_allclose(fit.predict(se_fit=True).fit, fit.predict())
    at_zero = pb.basehaz(fit, centered=False).hazard * fit.predict(type="risk", reference="zero")
    assert_allclose(np.exp(-at_zero), expected, atol=5e-5)


def test_a_robust_curve_has_a_robust_restricted_mean(weighted, tmp_path):
    def mean_of(rows):
        return pb.survfit(Y + "1", rows, weights="w").rmean(500).iloc[0]

    found = mean_of(weighted)
    assert found.std_error == pytest.approx(mean_of(weighted.assign(w=weighted.w / 10)).std_error)
    # The infinitesimal jackknife by its definition: each weight times the mean's derivative by it.
    expected = in_script(
        pb.survfit(Y + "1", weighted, weights="w"),
        tmp_path,
        script="robust_rmean_se(fit, data, 500)",
        derived="area <- function(v) summary(survfit(Surv(time, status) ~ 1, data, weights = v, "
        "se.fit = FALSE), rmean = 500)$table[['rmean']]; "
        "sqrt(sum(sapply(1:228, function(i) area(replace(data$w, i, data$w[i] * (1 + 1e-6))) - "
        "area(data$w))^2)) / 1e-6",
    )
    for value in expected.values():
        assert_same([found.std_error], value, 1e-5)
    assert 12 < found.std_error < 14


def test_copies_of_a_subject_in_one_cluster_add_no_precision(lung):
    lung = lung.assign(id=lung.index)
    once = pb.survfit(Y + "sex", lung, robust=True).rmean(500)
    thrice = pb.survfit(Y + "sex", pd.concat([lung] * 3), cluster="id").rmean(500)
    assert_allclose(thrice.std_error, once.std_error)
    assert_allclose(once.std_error, pb.survfit(Y + "sex", lung).rmean(500).std_error)


@pytest.mark.parametrize(("stype", "ctype"), [(1, 2), (2, 1)])
def test_robust_errors_are_on_the_right_scale(lung, stype, ctype):
    robust, usual = (
        pb.survfit(Y + "1", lung, stype=stype, ctype=ctype, robust=robust).at(500)
        for robust in (True, False)
    )
    columns = ["std_error", "conf_low", "conf_high"]
    assert_allclose(robust[columns], usual[columns], rtol=0.03)


def test_curves_by_group_count_every_recurrent_event(tmp_path):
    cgd = pb.datasets.survival("cgd")
    curves = pb.survfit("Surv(tstart, tstop, status) ~ treat", cgd, id="id")
    assert curves.glance()[["n_subjects", "n_events"]].to_numpy().tolist() == [[65, 56], [63, 20]]
    found = in_script(
        curves,
        tmp_path,
        script="with(summary(fit[1], c(100, 300)), c(cumhaz, std.chaz))",
        alone="with(summary(survfit(Surv(tstart, tstop, status) ~ 1, cgd, id = id, "
        "subset = treat == 'placebo'), c(100, 300)), c(cumhaz, std.chaz))",
    )
    for expected in found.values():
        assert_same(curves.at([100, 300])[["cumhaz", "cumhaz_std_error"]][:2], expected)


def test_a_robust_fit_has_a_robust_overall_test():
    bladder = pb.datasets.survival("bladder")
    fit = pb.coxph("Surv(stop, event) ~ rx + strata(enum)", bladder, cluster="id", ties="breslow")
    row = fit.glance().iloc[0]
    assert (row.test, round(row.p_value, 3)) == ("robust Wald", 0.143)
    assert "p = 0.143" in repr(fit)
    assert "p = 0.143" in fit.summary()
    assert pb.anova(fit).p_value[1] == pytest.approx(row.p_value)


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
def test_robust_fits_are_compared_by_wald_tests(lung, function):
    small, large = (function(Y + terms, lung, cluster="inst") for terms in ("age", "age + sex"))
    expected = large.tidy().set_index("term").p_value["sex"]
    for table in pb.anova(small, large), pb.anova(large):
        assert (table.test.iloc[-1], table.p_value.iloc[-1]) == (
            "robust Wald",
            pytest.approx(expected),
        )
    with pytest.raises(pb.OptionError, match="Wald"):
        pb.anova(function(Y + "log(age)", lung, cluster="inst"), large)


@pytest.mark.parametrize(
    ("rest", "options"), [("", {"weights": "count"}), (" + offset(sex / 2)", {})]
)
def test_terms_are_added_with_the_weights_and_offset(lung, rest, options):
    lung = lung.assign(count=1 + lung.index % 3)
    fits = [pb.coxph(Y + terms + rest, lung, **options) for terms in ("age", "age + I(age^2)")]
    assert_allclose(pb.anova(fits[1]).loglik, [*fits[0].loglik, fits[1].loglik[1]])


def test_selection_does_not_depend_on_the_scale_of_sampling_weights(weighted):
    formula = Y + "age + sex + wt.loss + ph.ecog"
    fits = [pb.coxph(formula, weighted.assign(w=weighted.w * k), weights="w") for k in (0.01, 99.9)]
    small, large = (pb.step(fit).formula for fit in fits)
    assert small == large
    assert "sex" in small


def test_the_weighted_test_of_proportionality_is_robust(lung):
    lung = lung.assign(time=lung.time + lung.index / 1000, w=lung.age % 5 + 0.5)
    test = pb.cox_zph(pb.coxph(Y + "age + sex", lung, weights="w"), "identity")
    # The same score test from survival's own residuals, on follow-up cut at every event.
    setup = """
        fit <- coxph(Surv(time, status) ~ age + sex, d, weights = w)
        d$id <- seq_len(nrow(d))
        cuts <- survSplit(Surv(time, status) ~ ., d, cut = d$time[d$status == 2])
        wide <- coxph(Surv(tstart, time, status) ~ age + sex + I(age * time) + I(sex * time), cuts,
                      weights = w, init = c(coef(fit), 0, 0), iter.max = 0, robust = FALSE)
        u <- residuals(wide, "score", collapse = cuts$id, weighted = TRUE)
        information <- solve(wide$var)
        e <- u[, 3:4] - u[, 1:2] %*% solve(information[1:2, 1:2], information[1:2, 3:4])
    """
    wanted = "c(colSums(e)^2 / colSums(e^2), colSums(e) %*% solve(crossprod(e), colSums(e)))"
    assert_same(test.table.chisq, run_r({"x": wanted}, setup, {"d": lung})["x"], 1e-6)
    assert "robust" in repr(test)


def test_a_frailty_adds_no_degrees_of_freedom_to_the_test_of_proportionality():
    rats = pb.datasets.survival("rats")
    for terms in "rx + frailty(litter, theta = 0.5)", "frailty(litter, theta = 0.5) + rx":
        table = pb.cox_zph(pb.coxph(Y + terms, rats)).table
        assert_allclose(table.loc["GLOBAL"], table.loc["rx"])


def test_curves_of_a_frailty_fit_give_its_expected_events():
    rats = pb.datasets.survival("rats")
    fit = pb.coxph(Y + "rx + frailty(litter, theta = 0.5)", rats, ties="breslow")
    assert_allclose(fit.predict(rats), fit.predict())
    hazard = pb.survfit(fit, newdata=rats[1:2]).at(rats.time[1]).cumhaz
    assert_allclose(hazard, rats.status[1] - fit.residuals()[1])
    typical = fit.predict(rats[["rx"]])
    assert_allclose(fit.predict(rats.assign(litter=-1)), typical)


def test_standard_errors_of_predictions_follow_the_delta_method(lung):
    fit = pb.coxph(Y + "age + sex", lung)
    lp, risk = (fit.predict(type=kind, se_fit=True) for kind in ("lp", "risk"))
    assert_allclose(risk.se_fit, lp.se_fit * risk.fit)
    aft = pb.survreg(Y + "age + sex", lung)
    errors = aft.predict(type="terms", se_fit=True)["se_fit"]
    assert_allclose(errors.age, (lung.age - lung.age.mean()).abs() * aft.se["age"])


def test_expected_events_over_an_interval_have_the_error_of_that_stretch_of_the_curve():
    heart = pb.datasets.survival("heart")
    row = heart[:1].assign(start=40.5, stop=300.5, age=15)
    found = pb.coxph("Surv(start, stop, event) ~ age + surgery", heart).predict(
        row, "expected", se_fit=True
    )
    code = (
        "fit <- coxph(Surv(start, stop, event) ~ age + surgery, heart); "
        "with(summary(survfit(fit, row, start.time = 40.5), 300.5), c(cumhaz, std.chaz))"
    )
    assert_same(found, run_r({"x": code}, frames={"row": row})["x"])


def test_the_restricted_mean_of_a_cox_curve_allows_for_the_coefficients():
    rng = np.random.default_rng(1)
    far, found = pd.DataFrame({"x": [-2.5]}), []
    for _ in range(100):
        x = rng.normal(size=150)
        rows = pd.DataFrame({"time": rng.exponential(np.exp(-0.2 * x)), "x": x})
        rows = rows.assign(status=rows.time < 2, time=rows.time.clip(upper=2))
        found.append(pb.survfit(pb.coxph(Y + "x", rows), newdata=far).rmean(1.5).iloc[0])
    found = pd.DataFrame(found)
    assert found.std_error.mean() == pytest.approx(found.estimate.std(), rel=0.15)


def test_curves_of_a_fit_with_sampling_weights_vary_as_their_errors_say():
    rng = np.random.default_rng(2)
    typical, found = pd.DataFrame({"x": [0.0]}), []
    for _ in range(300):
        x = rng.normal(size=200)
        rows = pd.DataFrame(
            {"time": rng.exponential(np.exp(-x / 2)), "w": 40 * rng.random(200) ** 2}
        )
        fit = pb.coxph("Surv(time, time < 2) ~ x", rows.assign(x=x), weights="w")
        found.append(pb.survfit(fit, newdata=typical).at(0.7).iloc[0])
    found = pd.DataFrame(found)
    assert found.std_error.mean() == pytest.approx(found.estimate.std(), rel=0.15)


def test_interval_censored_rows_have_the_derivatives_of_their_likelihood(intervals):
    fit = pb.survreg(BOUNDS + "age + sex", intervals, dist="lognormal")
    inside = intervals.dropna(subset=["lower", "upper"])

    def loglik(shift, stretch):
        centre = fit.predict(inside, "lp") + shift * 1e-4
        life = stats.norm(centre, fit.scale * np.exp(stretch * 1e-4))
        return np.log(life.cdf(np.log(inside.upper)) - life.cdf(np.log(inside.lower)))

    found = fit.residuals("matrix").loc[inside.index]
    mixed = loglik(1, 1) - loglik(1, -1) - loglik(-1, 1) + loglik(-1, -1)
    assert_allclose(found.ds, (loglik(0, 1) - loglik(0, -1)) / 2e-4, atol=1e-5)
    assert_allclose(found.dds, (loglik(0, 1) - 2 * loglik(0, 0) + loglik(0, -1)) / 1e-8, atol=1e-3)
    assert_allclose(found.dsg, mixed / 4e-8, atol=1e-3)


def test_the_robust_variance_of_narrow_intervals_is_that_of_exact_times(lung, tmp_path):
    narrow = lung.assign(lower=lung.time, upper=(lung.time * 1.0001).where(lung.status == 2))
    fit = pb.survreg(BOUNDS + "age + strata(sex)", narrow, cluster="inst")
    assert_allclose(fit.vcov, pb.survreg(Y + "age + strata(sex)", lung, cluster="inst").vcov, 1e-2)
    assert_same(fit.vcov, in_script(fit, tmp_path, var="fit$var")["var"])


def test_an_interval_from_zero_is_left_censored_in_every_distribution(intervals):
    fits = [
        pb.survreg(BOUNDS + "age", rows, dist="loglogistic")
        for rows in (intervals, intervals.fillna({"lower": 0}))
    ]
    assert_allclose(fits[0].coef, fits[1].coef)


def test_a_penalised_parametric_fit_keeps_its_offset(lung):
    fits = [pb.survreg(Y + f"{x} + offset(sex)", lung) for x in ("age", "ridge(age, theta = 1e-9)")]
    assert_allclose(fits[1].predict(), fits[0].predict(), rtol=1e-5)


def test_terms_that_are_constant_in_every_stratum_have_no_estimate(lung):
    fit = pb.coxph(Y + "I(log(inst) / 3) + strata(inst)", lung)
    assert (fit.aliased, fit.df) == (["I(log(inst)/3)"], 0)


def test_weighted_penalised_efron_fits_to_intervals_are_refused(lung):
    rows, formula = lung.assign(zero=0), "Surv(zero, time, status) ~ ridge(age, theta = 1e-9)"
    with pytest.raises(pb.OptionError, match="breslow"):
        pb.coxph(formula, rows, weights="sex")
    fits = [pb.coxph(f, rows, weights="sex", ties="breslow") for f in (formula, Y + "age")]
    assert_allclose(fits[0].coef, fits[1].coef, rtol=1e-6)


def test_asked_times_tie_with_observed_ones():
    rows = pd.DataFrame(
        {"time": [51.0 - 50.3, 0.2, 1.5, 2], "status": [1, 1, 1, 0], "x": [1, 2, 0, 3]}
    )
    assert rows.time[0] > 0.7
    assert pb.survfit(Y + "1", rows).at(0.7)[["time", "estimate", "n_risk"]].values.tolist() == [
        [0.7, 0.5, 3]
    ]
    assert pb.survfit(Y + "1", rows, timefix=False).at(0.7).estimate[0] == 0.75
    fit = pb.coxph(Y + "x", rows)
    after = fit.survival(times=[0.8]).to_numpy()
    assert_allclose(fit.survival(times=[0.7]), after)
    assert_allclose(fit.predict(rows.assign(time=0.7), "survival"), after[:, 0])
    assert_allclose(pb.survfit(fit, newdata=rows).at(0.7).estimate, after[:, 0])


def test_times_so_small_that_they_would_be_tied_are_refused(lung):
    with pytest.raises(pb.DataError, match="smaller unit"):
        pb.coxph("Surv(time / 1e9, status) ~ age", lung)


def test_a_rate_table_asks_for_dates_and_for_age_in_days(lung):
    rows = lung.assign(year=1990, entry=pd.Timestamp("1990-07-01"))
    in_days = {"age": "age * 365.25"}
    with pytest.raises(pb.DataError, match="date of entry"):
        pb.pyears(Y + "sex", rows, ratetable="survexp.us", rmap=in_days)
    with pytest.raises(pb.DataError, match="age in days"):
        pb.pyears(Y + "sex", rows, ratetable="survexp.us", rmap={"year": "entry"})
    found = [
        pb.pyears(Y + "sex", rows, ratetable="survexp.us", rmap={**in_days, "year": year}).table
        for year in ("entry", "as.Date(paste0(year, '-07-01'))")
    ]
    assert_allclose(found[0].expected, found[1].expected)


def test_a_turnbull_curve_of_exact_times_is_the_kaplan_meier_curve(weighted):
    rows = weighted.assign(lower=weighted.time, upper=weighted.time.where(weighted.status == 2))
    columns = ["estimate", "std_error", "conf_low", "conf_high"]
    for options in {}, {"weights": "w"}, {"cluster": "inst"}:
        turnbull, usual = (pb.survfit(outcome + "sex", rows, **options) for outcome in (BOUNDS, Y))
        assert_allclose(turnbull.at([100, 500])[columns], usual.at([100, 500])[columns])
        assert_allclose(turnbull.rmean(600).std_error, usual.rmean(600).std_error)


@pytest.mark.parametrize("kind", ["visits", "left"])
def test_turnbull_curves_vary_as_their_errors_say(kind):
    rng, found = np.random.default_rng(3), []
    for _ in range(120):
        life = rng.exponential(4, 120)
        if kind == "visits":  # seen every year or every other year, for eight years
            gap = rng.integers(1, 3, 120)
            lower = life // gap * gap
            rows = {"lower": lower.clip(max=8), "upper": np.where(life > 8, np.nan, lower + gap)}
        else:
            first = rng.integers(1, 5, 120)
            rows = {"lower": np.where(life < first, np.nan, life), "upper": np.maximum(life, first)}
        curves = pb.survfit(BOUNDS + "1", pd.DataFrame(rows))
        found.append(pd.concat([curves.at(3), curves.rmean(6)])[["estimate", "std_error"]])
    found = np.array(found, dtype=float)
    assert_allclose(found[..., 1].mean(axis=0), found[..., 0].std(axis=0), rtol=0.2)


def test_the_script_has_those_errors_too(intervals, tmp_path):
    curves = pb.survfit(BOUNDS + "sex", intervals)
    assert_same(curves.tidy().conf_low, in_script(curves, tmp_path, low="fit$lower")["low"])


def test_a_robust_comparison_needs_the_same_offset(lung):
    small, large = (pb.coxph(Y + f"age + {x}", lung, robust=True) for x in ("offset(sex)", "sex"))
    with pytest.raises(pb.OptionError, match="same offset"):
        pb.anova(small, large)


@pytest.mark.parametrize("options", [{"robust": True}, {"weights": "w"}])
def test_the_copies_that_tt_makes_are_not_independent(weighted, options):
    fit = pb.coxph(Y + "tt(age)", weighted, tt="function(x, ...) x", **options)
    assert_allclose(fit.se, pb.coxph(Y + "age", weighted, **options).se)


@pytest.mark.parametrize("rest", ["age", "age + strata(sex)"])
def test_fine_gray_weights_are_repeated_rows(rest):
    mgus = pb.datasets.survival("mgus2")[::4]
    codes = np.where(mgus.pstat == 1, 1, 2 * mgus.death).astype(int)
    mgus = mgus.assign(cause=pd.Categorical.from_codes(codes, list("cpd")), k=1 + 3 * (codes == 0))
    fits = [
        pb.coxph(
            f"Surv(fgstart, fgstop, fgstatus) ~ {rest}",
            pb.finegray(f"Surv(ptime, cause) ~ {rest}", rows, etype="p", **options),
            weights="fgwt",
            ties="breslow",
        )
        for rows, options in [(mgus, {"weights": "k"}), (mgus.loc[mgus.index.repeat(mgus.k)], {})]
    ]
    assert_allclose(fits[0].coef, fits[1].coef)


def test_a_covariate_path_does_not_depend_on_the_order_of_its_rows():
    fit = pb.coxph("Surv(start, stop, event) ~ age", pb.datasets.survival("heart"))
    path = pd.DataFrame({"id": 9, "start": [0, 50], "stop": [50, 400], "age": [0, 20]})
    forwards, backwards = (pb.survfit(fit, path[::way], id="id").at([30, 100]) for way in (1, -1))
    assert_allclose(backwards.estimate, forwards.estimate)
    late = pb.survfit(fit, path, id="id", start_time=30.5).at(100).estimate[0]
    assert late == pytest.approx(forwards.estimate[1] / forwards.estimate[0])
    with pytest.raises(pb.DataError, match="overlap"):
        pb.survfit(fit, path.assign(start=0), id="id")


def test_a_group_that_ends_before_the_start_time_has_no_counts():
    veteran = pb.datasets.survival("veteran")
    curves = pb.survfit(Y + "celltype", veteran, start_time=200)
    late = veteran[veteran.time >= 200].groupby("celltype", observed=True).size()
    assert curves.glance().n.tolist() == late.tolist()
    assert "celltype=adeno" in repr(curves)


def test_the_concordance_of_a_fit_with_an_id_is_by_subject_everywhere():
    heart = pb.datasets.survival("heart")
    formula = "Surv(start, stop, event) ~ age + transplant"
    fit = pb.coxph(formula, heart, id="id")
    found = [fit.glance().concordance_se[0], pb.concordance(fit).se, pb.concordance(fit, heart).se]
    assert_allclose(found, pb.coxph(formula, heart, cluster="id").glance().concordance_se[0])


def test_curves_keep_the_contrasts_of_their_fit():
    veteran = pb.datasets.survival("veteran")
    found, expected = (
        pb.survfit(pb.coxph(Y + term, veteran), veteran[::40]).at(50).estimate
        for term in ("C(celltype, contr.sum)", "celltype")
    )
    assert_allclose(found, expected)


@pytest.mark.parametrize("aliased", ["I(log(inst) / 3)", "I(age / 7 + 0.1)"])
def test_an_aliased_term_leaves_a_penalised_fit_as_it_is(lung, aliased):
    terms = "age + ridge(sex, theta = 1) + frailty.gaussian(ph.ecog, theta = 0.3) + strata(inst)"
    plain, fit = (pb.coxph(Y + terms + more, lung) for more in ("", f" + {aliased}"))
    assert len(fit.aliased) == 1
    assert_allclose(fit.coef.dropna(), plain.coef, rtol=1e-6)
    assert fit.df == pytest.approx(plain.df, abs=0.01)


def test_a_log_rank_test_compares_only_groups_that_share_a_stratum(lung):
    rows = lung.dropna(subset="ph.ecog").assign(ill=lambda d: d["ph.ecog"] > 1)
    formula = "Surv(time, status) ~ ph.ecog"
    parts = [pb.survdiff(formula, part) for _, part in rows.groupby("ill")]
    test = pb.survdiff(formula + " + strata(ill)", rows)
    assert (test.chisq, test.df) == pytest.approx((sum(part.chisq for part in parts), 2))
    assert "on 2 df" in str(test.summary())
    with pytest.raises(pb.DataError, match="nothing to test"):
        pb.survdiff("Surv(time, status) ~ ill + strata(ph.ecog)", rows)


def test_a_product_limit_cox_curve_has_errors_that_no_recoding_changes(lung):
    rows = lung.assign(woman=lung.sex - 1, man=2 - lung.sex, count=1 + (lung.age > 70) * 3)
    copies = rows.loc[rows.index.repeat(rows["count"])]
    fits = [pb.coxph(Y + term, rows, weights="count", ties="breslow") for term in ("woman", "man")]
    fits += [pb.coxph(Y + "sex", copies, ties="breslow")]
    first, second, third = (pb.survfit(fit, newdata=rows[:1], stype=1) for fit in fits)
    assert_allclose(first.tidy().std_error, second.tidy().std_error, rtol=1e-6)
    assert_allclose(first.tidy().std_error, third.tidy().std_error, rtol=1e-6)
    assert "reference level" in " ".join(first.notes)
    assert "reference level" not in " ".join(third.notes)


@pytest.mark.parametrize("is_nested", [True, False])
def test_curves_warn_of_a_subject_in_two_clusters_only_if_there_is_one(lung, is_nested):
    rows = pb.surv_split(Y + "sex", lung, cut=[200], id="id")
    rows["cause"] = pd.Categorical.from_codes(rows.status.astype(int) * rows.id % 3, [*"nab"])
    rows["centre"] = rows.id % 9 if is_nested else np.arange(len(rows)) % 9
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        pb.survfit("Surv(tstart, time, cause) ~ 1", rows, id="id", cluster="centre")
    assert any("more than one cluster" in str(each.message) for each in caught) != is_nested
