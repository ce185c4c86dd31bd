"""Outcomes and fits that R would get wrong, or get right in silence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybridge as pb

Y = "Surv(time, status) ~ "
every_function = pytest.mark.parametrize(
    "function", [pb.coxph, pb.survreg, pb.survfit, pb.survdiff, pb.concordance]
)


@pytest.mark.parametrize(
    ("recode", "note"),
    [(lambda s: s, "status == 1"), (lambda s: s + 1, "status == 2"), (lambda s: s > 0, "== TRUE")],
)
def test_the_output_says_which_value_is_the_event(tiny, recode, note):
    fit = pb.coxph(Y + "x", tiny.assign(status=recode(tiny.status)))
    assert fit.nevent == 12
    assert note in repr(fit)
    assert note in fit.summary()


@every_function
def test_a_status_with_no_censoring_warns(tiny, function):
    with pytest.warns(pb.RWarning, match="Every row is an event"):
        function(Y + "g", tiny.assign(status=1))


@every_function
@pytest.mark.parametrize("name", ["CNSR", "censored", "os_cnsr"])
def test_a_bare_censoring_flag_is_questioned(tiny, function, name):
    rows = tiny.assign(**{name: 1 - tiny.status})
    with pytest.raises(pb.DataError, match=f"{name} == 0.*{name} == 1"):
        function(f"Surv(time, {name}) ~ g", rows)
    assert function(f"Surv(time, {name} == 0) ~ g", rows).nevent == 12


@pytest.mark.parametrize("status", ["s", "factor(s)"])
def test_an_unused_censoring_level_stays_the_censoring_level(status):
    events = ["death", "relapse", "relapse", "death", "relapse", "death"]
    rows = pd.DataFrame({"t": range(1, 7), "s": pd.Categorical(events, ["no", "death", "relapse"])})
    curves = pb.survfit(f"Surv(t, {status}) ~ 1", rows)
    assert_allclose(curves.at(6).set_index("state").estimate[["death", "relapse"]], 0.5)
    assert 'Censored: s == "no"' in repr(curves)


@every_function
@pytest.mark.parametrize(
    ("status", "values", "shown"),
    [
        ("s", pd.Categorical(["dead", "alive"] * 8), 's == "dead"'),
        ("factor(s)", ["b", "a", "c", "a"] * 4, '"a", "b", "c", in no stated order'),
        ("s", [0, 1, 2, 1] * 4, r"0, 1, 2.*Surv\(time, s == 2\)"),
        ("s", ["dead", "alive"] * 8, '"alive", "dead"'),
    ],
)
def test_an_ambiguous_status_is_refused_with_its_values(tiny, function, status, values, shown):
    with pytest.raises(pb.DataError, match=shown):
        function(f"Surv(time, {status}) ~ g", tiny.assign(s=values))


@every_function
@pytest.mark.parametrize(("time", "cause"), [(-1, "negative"), (np.inf, "infinite")])
def test_impossible_follow_up_is_refused_by_row(tiny, function, time, cause):
    rows = tiny.assign(time=tiny.time.mask(tiny.index == 3, time)).rename(index="p{}".format)
    with pytest.raises(pb.DataError, match=f"{cause}.*row 'p3'"):
        function(Y + "g", rows)
    assert function(Y + "g", rows, subset="time > 0 & time < Inf").n == 15


def test_zero_is_a_time_unless_its_logarithm_is_needed(tiny):
    tiny.loc[0, "time"] = 0
    assert pb.coxph(Y + "x", tiny).n == 16
    assert pb.survreg("Surv(time - 5, status) ~ x", tiny, dist="gaussian").n == 16
    with pytest.raises(pb.DataError, match=r"zero has no logarithm.*row 0"):
        pb.survreg(Y + "x", tiny)


def test_intervals_must_run_forwards_and_not_overlap(tiny):
    formula = "Surv(entry, time, status) ~ x"
    with pytest.raises(pb.DataError, match=r"later than the start.*rows 2, 4"):
        pb.coxph(formula, tiny.assign(entry=tiny.entry.mask(tiny.index.isin([2, 4]), 3)))
    with pytest.raises(pb.DataError, match=r"overlap.*rows 0, 1, 2, 3"):
        pb.coxph(formula, tiny, id="id")
    assert (
        pb.coxph(formula + " + strata(k)", tiny.assign(k=tiny.index % 2), id="id").n_subjects == 8
    )


def test_open_bounds_and_interval_codes_are_valid(tiny):
    upper = (tiny.time + 1).where(tiny.status == 1, np.inf)
    rows = tiny.assign(upper=upper, code=3 * tiny.status)
    by_bounds = pb.survreg("Surv(time, upper, type = 'interval2') ~ x", rows)
    by_codes = pb.survreg("Surv(time, upper, code, type = 'interval') ~ x", rows)
    assert by_bounds.n == 16
    assert_allclose(by_bounds.coef, by_codes.coef)
    with pytest.raises(pb.DataError, match="ends before it starts"):
        pb.survreg("Surv(time, entry, type = 'interval2') ~ x", rows)


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg, pb.survdiff])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.assign(status=0), "no events"),
        (lambda d: d[:0], "no rows"),
        (lambda d: d.assign(g=np.nan), "No row is complete.* g"),
        (lambda d: d.assign(g=np.inf), "g is infinite"),
    ],
)
def test_data_with_nothing_to_fit_is_refused(tiny, function, change, cause):
    with pytest.raises(pb.DataError, match=cause):
        function(Y + "g", change(tiny))


@pytest.mark.parametrize(
    "rows",
    [
        {"time": [5, 5, 5, 5, 1, 2], "status": [1, 1, 1, 1, 0, 0], "x": [1, 2, 3, 4, 5, 6]},
        {"time": [1, 2, 4, 8, 1, 1], "status": [1, 1, 1, 1, 0, 0], "x": [1, 2, 3, 4, 5, 6]},
    ],
)
def test_a_fit_whose_scale_collapses_is_an_error(rows):
    with pytest.raises(pb.RError, match="degenerate"):
        pb.survreg(Y + "x", pd.DataFrame(rows))


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
@pytest.mark.parametrize("unit", [1, 1000])
def test_an_infinite_coefficient_warns_at_the_users_line_and_stays_on_the_result(
    tiny, function, unit
):
    with pytest.warns(pb.RWarning, match="may be infinite") as caught:
        fit = function(Y + "x + z", tiny.assign(z=unit * (1 - tiny.status)))
    assert [warning.filename for warning in caught] == [__file__]
    assert "may be infinite" in fit.warnings[0]
    assert "may be infinite" in repr(fit)
    assert "may be infinite" in fit.summary()


def test_no_convergence_warns(lung):
    with pytest.warns(pb.RWarning, match="did not converge"):
        pb.coxph(Y + "ph.ecog + sex", lung, iter_max=2)


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
def test_a_collinear_term_is_nan_and_named(tiny, function):
    rows = tiny.assign(twice=2 * tiny.x)
    fit = function(Y + "x + twice", rows)
    assert fit.aliased == ["twice"]
    assert fit.tidy().set_index("term").loc["twice"].isna().all()
    assert "aliased with other terms: twice" in repr(fit)
    assert_allclose(fit.predict(rows), function(Y + "x", rows).predict())


def test_only_those_who_have_entered_are_at_risk():
    rows = pd.DataFrame(
        {"a": [0, 0, 4, 4], "b": [6, 8, 7, 9], "s": [1, 1, 0, 1], "x": [1, 2, 4, 1.5]}
    )
    fit = pb.coxph("Surv(a, b, s) ~ x", rows)
    for curves in pb.survfit("Surv(a, b, s) ~ 1", rows), pb.survfit(fit):
        assert curves.at([0, 1, 3, 5]).n_risk.tolist() == [2, 2, 2, 4]
    states = rows.assign(s=pd.Categorical(list("pqcp"), list("cpq")), id=range(4))
    at_risk = pb.survfit("Surv(a, b, s) ~ 1", states, id="id").at([1, 5]).n_risk
    assert at_risk.tolist() == [2, 4] * 3


def test_a_curve_past_its_last_time_is_not_estimable_unless_it_reached_zero(tiny):
    late = pb.survfit(Y + "g", tiny).at([11, 20]).set_index(["curve", "time"])
    assert late.estimable.tolist() == [True, False, True, True]
    assert np.isnan(late.estimate["g=0", 20])
    assert late.estimate["g=1", 20] == 0


def test_times_that_differ_by_rounding_are_tied_on_every_path(tiny):
    exact = tiny.assign(time=tiny.time / 10)
    rough = exact.assign(time=exact.time.mask(exact.index == 3, 0.1 + 0.2))
    for options in {}, {"robust": True}, {"ties": "exact"}:
        found, expected = (pb.coxph(Y + "x", rows, **options).coef for rows in (rough, exact))
        assert_allclose(found, expected, rtol=1e-12)
    assert len(pb.survfit(Y + "1", rough).tidy()) == tiny.time.nunique()
    assert pb.survdiff(Y + "g", rough).chisq == pb.survdiff(Y + "g", exact).chisq


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
@pytest.mark.parametrize(
    "term", ["survival::strata(g)", "stats::offset(g)", "survival::cluster(id)"]
)
def test_a_special_with_its_package_name_is_still_special(tiny, function, term):
    found, expected = (function(f"{Y}x + {t}", tiny) for t in (term, term.split("::")[1]))
    pd.testing.assert_frame_equal(found.tidy(), expected.tidy())


def test_a_fit_is_untouched_by_later_edits_and_fits(tiny):
    expected = pb.cox_zph(pb.coxph(Y + "x", tiny)).table
    x = tiny.x.to_numpy(copy=True)
    rows = pd.DataFrame({"time": tiny.time, "status": tiny.status, "x": x}, copy=False)
    fit = pb.coxph(Y + "x", rows)
    x[:] = x[::-1]
    pb.coxph(Y + "x", rows)
    handed_out = fit.data
    handed_out.loc[:, "x"] = 0
    pb.stop()
    pd.testing.assert_frame_equal(pb.cox_zph(fit).table, expected)


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
@pytest.mark.parametrize(
    "term",
    ["arm", "factor(code)", 'relevel(factor(arm), "b")', "I(code > mean(code))", "scale(code)"],
)
def test_new_data_is_coded_as_the_training_data_was(tiny, function, term):
    rows = tiny.assign(arm=np.array(list("cab"))[tiny.index % 3], code=tiny.index % 3)
    fit = function(Y + f"x + {term}", rows)
    some = rows[rows.code == 0].astype({"arm": "category"})
    assert_allclose(fit.predict(some), fit.predict()[some.index])


@pytest.mark.parametrize("term", ["arm", "factor(code)", "x + strata(arm)"])
def test_an_unseen_level_is_refused_by_name(tiny, term):
    rows = tiny.assign(arm=np.where(tiny.g, "a", "b"), code=tiny.g)
    fit, unseen = pb.coxph(Y + term, rows), rows[3:4].assign(arm="77", code=77)
    for use in fit.predict, lambda new: pb.survfit(fit, newdata=new):
        with pytest.raises(pb.DataError, match=r'level "77".*row 3'):
            use(unseen)


@pytest.mark.parametrize("term", ["rank(x)", "cut(x, 3)"])
def test_a_term_that_depends_on_other_rows_is_refused_for_new_data(tiny, term):
    with pytest.raises(pb.DataError, match="depends on the other rows"):
        pb.coxph(Y + term, tiny).predict(tiny[:4])


def test_new_data_with_missing_values_keeps_its_rows(lung):
    rows = lung[:4].assign(sex=[1, np.nan, 2, 1])
    for function in pb.coxph, pb.survreg:
        fit = function(Y + "age + wt.loss + strata(sex)", lung)
        assert fit.predict(rows).isna().tolist() == [True, True, False, False]
        assert fit.survival(rows, times=[100])[100].isna().tolist() == [True, True, False, False]


def test_curves_do_not_depend_on_where_a_covariate_is_centred(tiny):
    far = tiny.assign(x=tiny.x + 2020)
    fits = [(pb.coxph(Y + "x", rows), rows[:3]) for rows in (tiny, far)]
    assert_allclose(*(pb.survfit(fit, newdata=new).tidy().conf_low for fit, new in fits), rtol=1e-7)
    assert_allclose(*(fit.survival(new, times=[5]) for fit, new in fits), rtol=1e-7)
    with pytest.raises(pb.DataError, match="centered=True"):
        pb.basehaz(fits[1][0], centered=False)


def test_strata_with_frailty_predict(lung):
    fit = pb.coxph(Y + "age + strata(sex) + frailty(inst, theta = 0.1)", lung)
    assert fit.predict(reference="sample").count() == fit.augment()[".fitted"].count() == 227
    shifts = (fit.predict() - fit.predict(reference="sample")).groupby(lung.sex)
    assert_allclose(shifts.min(), shifts.max())


def test_fits_on_different_rows_or_strata_are_not_compared(lung):
    small = pb.coxph(Y + "age", lung)
    for terms, cause in ("age + wt.loss", "different rows"), ("age + strata(sex)", "strata"):
        with pytest.raises(pb.DataError, match=cause):
            pb.anova(small, pb.coxph(Y + terms, lung))


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
def test_selection_and_sequential_tests_hold_the_rows_fixed(lung, function):
    columns = ["time", "status", "age", "sex", "meal.cal"]
    fit, complete = (function(Y + ".", rows) for rows in (lung[columns], lung[columns].dropna()))
    pd.testing.assert_frame_equal(pb.step(fit).tidy(), pb.step(complete).tidy())
    pd.testing.assert_frame_equal(pb.anova(fit), pb.anova(complete))


def test_models_that_cannot_be_nested_get_no_p_value(lung):
    for other in "sex", "I(age > 50) + I(age > 70)":
        fits = pb.coxph(Y + "age + sex:age", lung), pb.coxph(Y + other + " + I(age > 60)", lung)
        assert pb.anova(*fits).p_value.isna().all()


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
def test_new_data_finds_its_strata_whatever_the_width_of_their_labels(tiny, function):
    rows = tiny.assign(k=np.where(tiny.id > 4, 100, 1))
    fit = function("Surv(event = status, time = time) ~ x + strata(g, k)", rows)
    assert_allclose(fit.predict(rows[:2]), fit.predict()[:2])
    single = function(Y + "x + strata(both)", rows.assign(both=1000 * rows.g + rows.k))
    assert_allclose(fit.survival(rows[:2], times=[3]), single.survival(times=[3])[:2])


def test_a_text_column_with_one_value_is_named(tiny):
    with pytest.raises(pb.DataError, match='arm is "a" in every row used'):
        pb.coxph(Y + "x + arm", tiny.assign(arm="a"))


def test_exact_ties_with_delayed_entry_give_a_whole_fit(tiny):
    fit = pb.coxph("Surv(0 * time, time, status) ~ x + g", tiny, ties="exact")
    assert_allclose(fit.coef, [0.8672858, 0.4958861], rtol=1e-6)
    assert (fit.ties, "Likelihood ratio test" in fit.summary()) == ("exact", True)


def test_a_single_group_keeps_its_name_and_its_total(tiny):
    assert pb.survfit(Y + "g", tiny, subset="g == 1").glance().curve.tolist() == ["g=1"]
    totals = pb.pyears(Y + "1", tiny, scale=1).table.iloc[0]
    assert totals.to_dict() == {"pyears": tiny.time.sum(), "n": 16, "event": 12}


def test_a_row_whose_subset_condition_is_missing_is_dropped_as_missing(tiny):
    tiny.loc[1, "w"], tiny.loc[5, "x"] = np.nan, np.nan
    rows = tiny.assign(s=pd.Categorical.from_codes(tiny.status * (1 + tiny.id % 2), list("cab")))
    formulas, known = ["Surv(time, s) ~ x", "1:2 ~ g"], rows[rows.w < 2].reset_index()
    fit = pb.coxph(formulas, rows.reset_index(), id="index", subset="w < 2")
    assert fit.n_dropped == 2
    assert fit.rows.index[fit.rows.used].tolist() == known.dropna()["index"].tolist()
    pieces = pb.surv_split(Y + "x", rows, cut=4, subset="w < 2")
    assert pieces.index.unique().tolist() == known["index"].tolist()


def test_fine_gray_weights_follow_their_rows_across_strata(tiny):
    rows = tiny.assign(s=pd.Categorical.from_codes(tiny.status * (1 + tiny.id % 2), list("cab")))
    formula = "Surv(time, s) ~ x + strata(g)"
    first_pieces = pb.finegray(formula, rows, weights="w").query("fgstart == 0")
    assert_allclose(first_pieces.fgwt, first_pieces.w)


def test_tmerge_takes_a_first_frame_of_ids_alone(tiny):
    rows = tiny.assign(id=tiny.index)
    merged = pb.tmerge(rows[["id"]], rows, "id", death="event(time, status)")
    assert merged.to_dict("list") == {
        "id": list(rows.id),
        "tstart": [0] * 16,
        "tstop": list(rows.time),
        "death": list(rows.status),
    }


@pytest.mark.parametrize("code", ["event (time, status)", "survival::event(time, status)"])
def test_tmerge_reads_a_new_column_as_r_does(tiny, code):
    rows = tiny.assign(id=range(len(tiny)))
    assert pb.tmerge(rows[["id"]], rows, "id", died=code)["died"].tolist() == list(rows["status"])


@pytest.mark.parametrize(
    "scope",
    [
        "~ age + `sex ~ code`",
        "age + `sex ~ code`",
        ". ~ . + `sex ~ code` # not ~ weight",
        "`sex ~ code`",
        {"lower": None, "upper": "~ . + `sex ~ code`"},
    ],
)
def test_step_reads_its_scope_as_r_does(scope):
    lung = pb.datasets.survival("lung").rename(columns={"sex": "sex ~ code"})
    fit = pb.coxph("Surv(time, status) ~ age", lung)
    assert pb.step(fit, scope, data=lung).formula == "Surv(time, status) ~ age + `sex ~ code`"


@pytest.mark.parametrize("outcome", ["Surv(time, status)", "Surv(time / 2, time, status)"])
@pytest.mark.parametrize("terms", ["age", "age + sex", "age + strata(sex)"])
def test_a_cox_model_of_one_row_is_refused(lung, outcome, terms):
    for data, subset in (lung[:1], None), (lung[:3], "time == 306"):
        with pytest.raises(pb.DataError, match="Only one row"):
            pb.coxph(f"{outcome} ~ {terms}", data, subset=subset)
