"""Columns as Python users have them give the fit that they mean."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from numpy.testing import assert_allclose

import pybridge as pb

Y = "Surv(time, status) ~ "


def coefficients(terms, data, **options):
    return pb.coxph(Y + terms, data, **options).coef


@pytest.mark.parametrize("missing", [np.nan, None, pd.NA])
@pytest.mark.parametrize("values", [(False, True), (0, 1), ("a", "b")])
def test_a_missing_value_of_any_kind_drops_its_row(tiny, values, missing):
    column = pd.Series([values[g] for g in tiny.g], dtype=object)
    column[4] = missing
    fit = pb.coxph(Y + "x + g", tiny.assign(g=column))
    assert fit.n_dropped == 1
    assert_allclose(fit.coef, coefficients("x + g", tiny.drop(4)))


def test_nan_is_no_level_of_a_factor_or_stratum(tiny):
    tiny.loc[[1, 4], "g"] = np.nan
    assert pb.coxph(Y + "x + strata(g)", tiny).n == 14
    assert list(coefficients("factor(g)", tiny).index) == ["factor(g)1"]


def test_the_text_na_is_a_level(tiny):
    assert list(coefficients("g", tiny.assign(g=np.where(tiny.g, "NA", "EU"))).index) == ["gNA"]


@pytest.mark.parametrize(
    "dtype", ["Int8", "uint64", "UInt16", "Float32", "float16", "int64[pyarrow]", object, Decimal]
)
def test_every_kind_of_number_is_a_number(tiny, dtype):
    column = tiny.id.map(Decimal) if dtype is Decimal else tiny.id.astype(dtype)
    assert_allclose(coefficients("id", tiny.assign(id=column)), coefficients("id", tiny))


def test_large_ids_stay_apart_or_are_refused(tiny):
    expected = pb.coxph(Y + "x", tiny, cluster="id").se
    assert_allclose(pb.coxph(Y + "x", tiny.assign(id=tiny.id + 2**52), cluster="id").se, expected)
    with pytest.raises(pb.DataError, match=r"'id' holds .* astype\(str\)|'id' holds .*\.astype"):
        pb.coxph(Y + "x", tiny.assign(id=tiny.id + 2**60), cluster="id")


def test_a_product_of_integers_does_not_overflow(tiny):
    large = tiny.assign(a=tiny.id * 100_000, b=tiny.entry * 100_000)
    assert_allclose(coefficients("I(a * b)", large) * 1e10, coefficients("I(id * entry)", tiny))


@pytest.mark.parametrize("outcome", ["gap", "end - start", "as.numeric(end - start)"])
def test_a_duration_is_days_even_when_one_gap_is_short(tiny, outcome):
    days = tiny.time.astype(float).mask(tiny.index == 0, 30 / 86400)
    gap = pd.to_timedelta(days, unit="D").dt.round("s")
    start = pd.Timestamp("2024-03-25", tz="Europe/Berlin")  # the clocks change in the first week
    rows = tiny.assign(gap=gap, start=start, end=start + gap, days=days)
    fit = pb.survreg(f"Surv({outcome}, status) ~ x", rows)
    assert_allclose(fit.coef, pb.survreg("Surv(days, status) ~ x", rows).coef)
    assert "counted in days" in repr(fit)


def test_a_difference_of_dates_is_days(tiny):
    start = datetime.date(2024, 1, 1)
    rows = tiny.assign(start=start, end=[start + datetime.timedelta(int(t)) for t in tiny.time])
    fit = pb.survreg("Surv(end - start, status) ~ x", rows)
    assert_allclose(fit.coef, pb.survreg(Y + "x", rows).coef)
    with pytest.raises(pb.DataError, match="Subtract the start"):
        pb.coxph("Surv(end, status) ~ x", rows)


@pytest.mark.parametrize("term", ["arm", "factor(code)", "cut(code, c(-9, -0.5, 0.5, 9))"])
def test_a_first_level_that_only_dropped_rows_use_is_not_the_reference(tiny, term):
    tiny.loc[0, ["x", "g"]] = np.nan, -1
    arm = pd.Categorical.from_codes(tiny.g + 2, ["never", "dropped", "control", "treated"])
    found = coefficients(f"x + {term}", tiny.assign(arm=arm, code=tiny.g))
    assert_allclose(found, coefficients("x + g", tiny))
    assert found.index[1].endswith(("armtreated", "factor(code)1", "(0.5,9]"))


@pytest.mark.parametrize("term", ["arm", "factor(arm)", 'ifelse(g == 1, "Placebo", "drug")'])
def test_text_levels_are_ordered_ignoring_case(tiny, term):
    found = coefficients(term, tiny.assign(arm=np.where(tiny.g, "Placebo", "drug")))
    assert found.index[0].endswith("Placebo")
    assert_allclose(found, coefficients("g", tiny))


def test_a_categorical_keeps_its_order_and_has_treatment_contrasts(tiny):
    rows = tiny.assign(band=pd.cut(tiny.x, [-9, -0.4, 0.5, 9], labels=["low", "mid", "High"]))
    assert list(coefficients("band", rows).index) == ["bandmid", "bandHigh"]
    assert list(coefficients("ordered(band)", rows).index.str[-2:]) == [".L", ".Q"]


def test_text_in_an_expression_stays_text_when_it_is_also_a_factor(tiny):
    rows = tiny.assign(dose=np.where(tiny.g, "10", "250"), number=np.where(tiny.g, 10, 250))
    found = coefficients("I(as.numeric(dose) * x) + dose", rows)
    assert_allclose(found, coefficients("I(number * x) + factor(number)", rows))


@pytest.mark.parametrize("dtype", [object, "category"])
def test_empty_text_is_missing(tiny, dtype):
    arm = pd.Series(np.where(tiny.g, "b", "a")).mask(tiny.index == 3, "").mask(tiny.index == 6, " ")
    fit = pb.coxph(Y + "arm", tiny.assign(arm=arm.astype(dtype)))
    assert (fit.n_dropped, list(fit.coef.index)) == (2, ["armb"])


def test_odd_level_names_stay_whole(tiny):
    rows = tiny.assign(arm=np.where(tiny.g, "a=b, c", "$5 <i>"))
    curves = pb.survfit(Y + "arm", rows)
    assert list(curves.tidy().curve.cat.categories) == ["arm=$5 <i>", "arm=a=b, c"]
    assert list(pb.survdiff(Y + "arm", rows).table.index) == ["arm=$5 <i>", "arm=a=b, c"]
    assert "$5 &lt;i&gt;" in curves._repr_html_()


@pytest.mark.parametrize(
    "name",
    ["body weight", "âge", "体重", "a`b", "a\\b", 'stop("ran")', "row.names", "data", "T", "if"],
)
def test_odd_column_names_work_and_stay_text(tiny, name):
    quoted = "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"
    rows = tiny[["time", "status", "g"]].assign(**{name: tiny.x})
    plain = pb.coxph(Y + "g + x", tiny)
    for terms in f"g + {quoted}", ".":
        fit = pb.coxph(Y + terms, rows)
        assert_allclose(fit.coef, plain.coef)
        assert_allclose(fit.predict(rows), plain.predict(tiny))
        assert_allclose(pb.cox_zph(fit).table, pb.cox_zph(plain).table)
    grouped = rows.assign(**{name: tiny.g, "x": tiny.x})
    assert list(pb.survfit(Y + quoted, grouped).glance().curve) == [f"{name}=0", f"{name}=1"]
    assert pb.survdiff(Y + quoted, grouped).chisq == pb.survdiff(Y + "g", tiny).chisq
    assert_allclose(coefficients("x", grouped, cluster=name), coefficients("x", tiny))
    assert pb.coxph(Y + f"x + strata({quoted})", grouped).residuals("dfbeta").shape == (16, 1)


def test_two_used_columns_of_one_name_are_refused(tiny):
    doubled = pd.concat([tiny, tiny[["x"]]], axis=1)
    assert len(coefficients("g", doubled)) == 1
    with pytest.raises(pb.DataError, match="2 columns named 'x'"):
        coefficients("x", doubled)


@pytest.mark.parametrize(
    "index",
    [[0] * 16, list("ponmlkjihgfedcba"), pd.MultiIndex.from_product([["b", "a"], range(8)])],
)
def test_per_row_results_line_up_under_any_index(tiny, index):
    tiny.loc[5, "x"] = np.nan
    plain, rows = pb.coxph(Y + "x", tiny), tiny.set_axis(index)
    fit = pb.coxph(Y + "x", rows)
    for method in "residuals", "predict", "augment":
        found = getattr(fit, method)()
        assert found.index.equals(rows.index)
        assert_allclose(found, getattr(plain, method)())
    assert fit.predict(rows, se_fit=True).index.equals(rows.index)
    assert np.flatnonzero(fit.residuals().isna()).tolist() == [5]


@pytest.mark.parametrize("name", ["T", "pi", "left_in_r", "lung", "X"])
def test_a_name_that_is_no_column_is_not_taken_from_r(tiny, name):
    pb.r("left_in_r <<- rnorm(16); NULL")
    with pytest.raises(pb.DataError, match=f"no column '{name}'"):
        coefficients(name, tiny)


def test_a_misspelt_column_gets_the_nearest_names(tiny):
    with pytest.raises(pb.DataError, match="nearest are: 'time'"):
        pb.coxph("Surv(Time, status) ~ x", tiny)


def test_constants_work_inside_expressions(tiny):
    assert_allclose(coefficients("I(x * pi * T)", tiny) * np.pi, coefficients("x", tiny))


def test_what_the_user_does_in_r_changes_no_later_fit(tiny):
    expected = coefficients("factor(g) + exp(x)", tiny)
    pb.r(
        'options(contrasts = c("contr.sum", "contr.poly")); '
        'assign("exp", identity, globalenv()); NULL'
    )
    try:
        pd.testing.assert_series_equal(coefficients("factor(g) + exp(x)", tiny), expected)
    finally:
        pb.r("rm(exp, envir = globalenv())")


@pytest.mark.parametrize(
    "convert",
    [polars.from_pandas, lambda d: polars.from_pandas(d).lazy(), pyarrow.Table.from_pandas],
)
def test_polars_and_arrow_tables(tiny, convert):
    arm = pd.Categorical(np.where(tiny.g, "a", "z"), ["z", "a"])
    rows = tiny.assign(arm=arm, id=tiny.id.astype("Int64").mask(tiny.index == 2), s=tiny.status > 0)
    formula = "Surv(time, s) ~ arm + id"
    fit, expected = pb.coxph(formula, convert(rows)), pb.coxph(formula, rows)
    assert fit.n_dropped == 1
    assert_allclose(fit.coef.abs(), expected.coef.abs())
    assert_allclose(np.diff(fit.predict(convert(rows))), np.diff(expected.predict(rows)), atol=1e-9)


def test_a_polars_enum_keeps_its_order_and_a_categorical_is_sorted(tiny):
    rows = polars.from_pandas(tiny.assign(arm=np.where(tiny.g, "z", "a")))
    enum = rows.cast({"arm": polars.Enum(["z", "a"])})
    assert list(coefficients("arm", enum).index) == ["arma"]
    assert list(coefficients("arm", rows.cast({"arm": polars.Categorical})).index) == ["armz"]


def test_days_added_to_dates_are_never_taken_for_seconds(lung):
    entry = pd.Timestamp("2020-01-01") + pd.to_timedelta(lung.index, unit="D")
    rows = lung.assign(entry=entry, exit=entry + pd.to_timedelta(lung.time, unit="D"))
    with pytest.raises(pb.DataError, match="count the number in seconds"):
        pb.coxph(Y + "age", rows, subset="entry + 30 < exit")
    with pytest.raises(pb.DataError, match="count the number in seconds"):
        pb.survfit("Surv(pmin(exit, entry + 365) - entry, status) ~ 1", rows)
    for days in 'as.difftime(30, units = "days")', "30 * 86400", "30.01 * 86400":
        assert pb.coxph(Y + "age", rows, subset=f"entry + {days} < exit").n == sum(lung.time > 30)
    with pytest.raises(pb.DataError, match="count the number in seconds"):
        pb.coxph(
            Y + "age",
            rows.assign(entry=entry + pd.Timedelta(hours=9)),
            subset="entry + time > exit",
        )


@pytest.mark.parametrize("time", [pd.Timedelta(seconds=300), pd.Timestamp("1970-01-01")])
def test_an_option_in_the_unit_of_the_outcome_is_no_date_or_duration(lung, time):
    with pytest.raises(pb.OptionError, match="`start_time` takes numbers"):
        pb.survfit(Y + "1", lung, start_time=time)
    with pytest.raises(pb.OptionError, match="`ymax` takes numbers"):
        pb.concordance(Y + "age", lung, ymax=time)


@pytest.mark.parametrize(
    "wrap", [np.array, lambda hours: [hours], lambda hours: pd.Series([hours])]
)
def test_nor_are_times_in_any_container(lung, wrap):
    with pytest.raises(pb.OptionError, match="`times` takes numbers"):
        pb.survfit(Y + "1", lung).at(wrap(np.timedelta64(3, "h")))
