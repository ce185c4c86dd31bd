"""What holds for the models' data and outcomes holds through wcov."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import pybridge as pb
from pybridge.weight_covariate import wcov


def assert_same_fit(ours, expected):
    np.testing.assert_allclose(ours.weights.dropna(), expected.weights, rtol=1e-6)
    np.testing.assert_allclose(ours.proposed.coef, expected.proposed.coef, rtol=1e-7)


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d.assign(fstat=d["fstat"] + 1),
        lambda d: d.assign(fstat=d["fstat"].astype(bool), gender=d["gender"].astype("boolean")),
        lambda d: d.assign(lenfol=pd.to_timedelta(d["lenfol"], unit="D")),
        lambda d: d.assign(gender=np.where(d["gender"] == 1, "NA", "male")),
        lambda d: d.assign(gender=pd.Categorical(d["gender"], [9, 0, 1], ordered=True)),
        lambda d: d.astype({"age": "UInt8", "bmi": object, "lenfol": "double[pyarrow]"}),
        lambda d: d.set_axis(pd.MultiIndex.from_arrays([["a"] * len(d), np.arange(len(d)) % 7])),
        pl.from_pandas,
    ],
)
def test_the_form_of_the_data_changes_nothing(formula, fit, train, held_out, change):
    w = wcov(formula, change(train))
    assert_same_fit(w, fit)
    np.testing.assert_allclose(w.evaluate(change(held_out)).table, fit.evaluate(held_out).table)


def test_a_labelled_status_works_in_training_and_held_out_rows(formula, fit, held_out, tmp_path):
    path, labels = tmp_path / "whas.sav", {"fstat": {0: "Alive", 1: "Dead"}}
    pyreadstat.write_sav(pb.datasets.whas500(), path, variable_value_labels=labels)
    data = pb.read_table(path)
    found = wcov(formula, data.iloc[:400]).evaluate(data.iloc[400:])
    np.testing.assert_allclose(found.table, fit.evaluate(held_out).table)


def test_missing_values_are_dropped_counted_and_aligned(formula, train):
    holed = train.assign(
        fstat=train["fstat"].astype("boolean").mask(train.index == 2),
        gender=train["gender"].map({0: "a", 1: "b"}).mask(train.index == 7, ""),
    ).set_axis([f"p{row % 50}" for row in train.index])
    w = wcov(formula, holed)
    assert w.weights.index.equals(holed.index)
    assert np.flatnonzero(w.weights.isna()).tolist() == [2, 7]
    assert (w.n, w.n_dropped, w.proposed.limit.n_dropped) == (398, 2, 2)
    assert "2 rows dropped as missing" in repr(w)
    assert_same_fit(w, wcov(formula, train.drop([2, 7])))


def test_odd_names_and_a_dot_stay_columns(fit, train, held_out):
    names = {
        "lenfol": "time",
        "fstat": "état",
        "bmi": "W_cov_",
        "age": "stop('x')",
        "gender": "row.names",
    }
    train, held_out = (d[list(names)].rename(columns=names) for d in (train, held_out))
    w = wcov("Surv(time, état) ~ .", train)
    assert_same_fit(w, fit)
    np.testing.assert_allclose(w.evaluate(held_out).table["loglik"], [-285.85, -281.54], atol=0.01)


def test_a_covariate_cannot_take_ws_name(train):
    with pytest.raises(pb.DataError, match="W_cov"):
        wcov("Surv(lenfol, fstat) ~ W_cov", train.rename(columns={"age": "W_cov"}))


@pytest.mark.parametrize("model", ["weibull", "cox"])
def test_a_collinear_column_is_aliased_in_both_models(train, held_out, model):
    w = wcov("Surv(lenfol, fstat) ~ age + I(2 * age)", train, model=model)
    assert np.isnan([w.standard.coef["I(2 * age)"], w.proposed.coef["I(2 * age)"]]).all()
    assert "aliased with other terms: I(2 * age)" in repr(w)
    assert w.evaluate(train).table["loglik"]["standard"] == pytest.approx(w.standard.loglik[1])


@pytest.mark.parametrize("model", ["weibull", "cox"])
def test_a_covariate_far_from_zero_changes_no_score(formula, train, held_out, model):
    near = wcov(formula, train, model=model).evaluate(held_out)
    train, held_out = (d.assign(age=d["age"] + 50_000) for d in (train, held_out))
    far = wcov(formula, train, model=model).evaluate(held_out)
    np.testing.assert_allclose(far.table, near.table, rtol=1e-6)
    np.testing.assert_allclose(far.curves, near.curves, rtol=1e-6)


def test_a_warning_is_raised_once_at_the_users_line_and_kept(formula, train):
    with pytest.warns(pb.RWarning, match="Every row is an event") as raised:
        w = wcov(formula, train[train["fstat"] == 1])
    assert [warning.filename for warning in raised] == [__file__]
    assert "Warning: Every row is an event" in repr(w)


def test_a_level_that_only_weighted_rows_have_is_refused(fit, train):
    rare = (fit.weights > 0) & (train.index < 200)
    data = train.assign(site=np.where(rare, "rare", np.where(train.index % 2, "a", "b")))
    with pytest.warns(pb.RWarning, match="infinite"), pytest.raises(pb.DataError, match="siterare"):
        wcov("Surv(lenfol, fstat) ~ age + site", data)


@pytest.mark.parametrize("model", ["weibull", "cox"])
@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("Surv(lenfol, CNSR) ~ age", "CNSR == 0"),
        ("Surv(lenfol, three) ~ age", "three == 2"),
        ("Surv(lenfol, factor(three)) ~ age", "one kind of event"),
        ("Surv(lenfol / 2, lenfol, fstat) ~ age", "without entry times"),
        ("Surv(lenfol, fstat, type = 'left') ~ age", "right-censored"),
        ("Surv(lenfol - 2, fstat) ~ age", "negative"),
        ("Surv(lenfol, fstat > 1) ~ age", "no events"),
        ("Surv(lenfol, fstat) ~ agee", "nearest are: 'age'"),
        ("Surv(lenfol, fstat) ~ I(1 / gender)", "infinite"),
        ("Surv(lenfol, fstat) ~ 1", "needs a covariate"),
        ("Surv(lenfol, fstat) ~ age + survival::strata(gender)", r"no place for strata\(gender\)"),
        ("Surv(lenfol, fstat) ~ age + stats::offset(bmi)", r"no place for offset\(bmi\)"),
        ("Surv(lenfol, fstat) ~ age + cluster(three)", r"no place for cluster\(three\)"),
        ("Surv(lenfol, fstat) ~ pspline(age)", r"no place for pspline\(age\)"),
        ("Surv(lenfol, fstat) ~ tt(age)", r"no place for tt\(age\)|Cox models only"),
    ],
)
def test_what_the_method_cannot_take_is_refused(train, model, formula, message):
    data = train.assign(CNSR=1 - train["fstat"], three=train.index % 3)
    with pytest.raises((pb.DataError, pb.OptionError), match=message):
        wcov(formula, data, model=model)


def test_only_the_weibull_model_needs_positive_times_and_an_intercept(train):
    for formula, message in {
        "Surv(lenfol - 1, fstat) ~ age": "time of zero",
        "Surv(lenfol, fstat) ~ age - 1": "intercept",
    }.items():
        with pytest.raises(pb.DataError, match=message):
            wcov(formula, train)
        assert wcov(formula, train, model="cox").lr > 100


def test_an_id_used_as_a_factor_is_refused_before_clustering():
    data = pd.DataFrame({"t": np.arange(1, 3001), "d": np.arange(3000) % 2})
    with pytest.raises(pb.LimitError, match="coefficients"):
        wcov("Surv(t, d) ~ factor(id)", data.assign(id=data["t"]))
