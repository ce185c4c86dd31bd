"""Reshaping and totals of follow-up, on the inputs where their quicker steps could go wrong."""

import numpy as np
import pandas as pd
import pytest
from plain_r import assert_same, run_r

import pybridge as pb


def test_tmerge_counts_and_merges_repeated_times_as_r_does(lung):
    subjects = lung[["time", "status"]].assign(id=lung.index[::-1] * 2.5)
    visits = subjects.assign(day=subjects.time // 2, value=lung.age)
    visits = pd.concat([visits, visits[::2], visits[::3].assign(day=5)], ignore_index=True)
    rows = pb.tmerge(subjects[["id", "status"]], subjects, "id", died="event(time, status)")
    rows = pb.tmerge(rows, visits, "id", value="tdc(day, value)", seen="cumevent(day)")
    setup = """rows <- tmerge(subjects[c("id", "status")], subjects, id, died = event(time, status))
        rows <- tmerge(rows, visits, id, value = tdc(day, value), seen = cumevent(day))"""
    asked = {"rows": "data.matrix(rows)", "counts": "attr(rows, 'tcount')"}
    in_r = run_r(asked, setup, {"subjects": subjects, "visits": visits})
    assert_same(rows, in_r["rows"])
    assert_same(pd.DataFrame(rows.attrs["tcount"]).T, in_r["counts"])
    assert rows.attrs["tcount"]["seen"]["tied"] >= len(lung) // 2


def test_person_years_are_the_sums_of_their_rows_whatever_the_columns_are_called(lung):
    data = lung.assign(model=lung["ph.ecog"] / 2, terms=lung.sex.map({1: "m", 2: "f"}))
    found = pb.pyears("Surv(time, status) ~ model + terms", data, subset="age > 50", scale=1)
    sums = data[data.age > 50].groupby(["terms", "model"]).time.sum()
    assert found.table.set_index(["terms", "model"]).pyears.to_dict() == sums.to_dict()
    assert found.n_dropped == 1


def test_each_rows_expected_survival_needs_no_table_of_rows_by_times(lung):
    fit = pb.coxph("Surv(time, status) ~ age + strata(sex) + offset(age / 9)", lung, ties="breslow")
    late = lung.assign(time=lung.time.where(lung.index > 0, 5000))
    with pb.settings(max_cells=10 * len(lung)):
        found = pb.survexp("time ~ 1", late, ratetable=fit, method="individual.h")
    assert np.isnan(found[0])
    assert found[1:].to_numpy() == pytest.approx(fit.predict(type="expected")[1:].to_numpy())


@pytest.mark.parametrize("outcome", ["time, died", "entry, time, died", "time, cause"])
def test_a_row_without_a_time_keeps_its_status_when_follow_up_is_split(lung, outcome):
    data = lung.assign(time=lung.time.mask(lung.index % 3 == 0), died=lung.status - 1, entry=1)
    data["cause"] = pd.Categorical.from_codes((data.died * data.sex).astype(int), ["censor", *"ab"])
    status, kept = outcome.split(", ")[-1], data[data.time.isna() & (data.age > 50)]
    for cut in range(100, 600, 100):  # survival's answer depends on what its memory last held
        pieces = pb.surv_split(f"Surv({outcome}) ~ .", data, cut=[50, cut], subset="age > 50")
        assert pieces[status][kept.index].tolist() == kept[status].tolist()


def test_splitting_keeps_the_columns_of_a_dot_less_those_taken_out(lung):
    data = lung[["time", "status", "age", "sex", "inst"]].assign(note=[1, "a"] * 114)
    pieces = pb.surv_split("Surv(time, status) ~ . - inst", data, cut=200, subset="age > 70")
    assert set(pieces) == {"time", "status", "age", "sex", "note", "tstart"}
    assert pieces[["sex", "note"]].equals(data.loc[pieces.index, ["sex", "note"]])
    assert (pieces.time - pieces.tstart).sum() == data.time[data.age > 70].sum()


@pytest.fixture
def centres():
    """More strata than finegray() is given at once, with a long run that lacks the first event."""
    rng, count = np.random.default_rng(2), 700
    centre, code = rng.integers(0, 80, count), rng.integers(0, 3, count)
    code[(code == 1) & (centre >= 20) & (centre < 55)] = 2
    columns = {"time": rng.integers(1, 30, count) / 7 + 1e-12 * code, "centre": centre}
    cause = pd.Categorical.from_codes(code, ["none", "a", "b"])
    return pd.DataFrame(columns).assign(code=code, cause=cause, row=range(count))


@pytest.mark.parametrize("first_time", [0, 1])
def test_fine_gray_rows_of_many_strata_are_those_of_one_call_in_r(centres, first_time):
    centres.loc[0, "time"] = first_time
    formula = "Surv(time, factor(code)) ~ row + strata(centre)"
    found = pb.finegray(formula, centres, count="added")
    columns = ["row", "fgstart", "fgstop", "fgstatus", "fgwt", "added"]
    asked = {"rows": f"data.matrix(finegray({formula}, centres, count = 'added'))"}
    assert_same(found[columns], run_r(asked, "", {"centres": centres})["rows"])


def test_a_row_without_a_weight_has_no_part_in_the_censoring_curve(centres):
    data = centres.assign(w=(1 + centres.row % 3).mask(centres.row % 10 == 0))
    formula = "Surv(time, cause) ~ strata(centre %% 2)"
    with pytest.warns(pb.RWarning, match="70 rows with a missing outcome, stratum or weight"):
        found = pb.finegray(formula, data, weights="w")
    assert found.equals(pb.finegray(formula, data.dropna(), weights="w"))
    with pytest.raises(pb.DataError, match='No row has the event "a"'):
        pb.finegray(formula, data, subset="code != 1")


@pytest.mark.parametrize("method", ["hakulinen", "conditional"])
def test_a_large_cohorts_expected_survival_is_its_definition(lung, method):
    fit = pb.coxph("Surv(time, status) ~ age + offset(sex / 3)", lung)
    cohort = pd.concat([lung] * 2, ignore_index=True).eval("w = 1 + index % 3")
    found = pb.survexp("time ~ sex", cohort, ratetable=fit, weights="w", method=method)
    for sex, rows in cohort.groupby("sex"):
        curve = found[(found.curve == f"sex={sex}") & (found.n_risk > 0)]
        own = fit.survival(rows, times=[0, *curve.time]).to_numpy()
        followed = rows.time.to_numpy()[:, None] >= curve.time.to_numpy()
        shares = rows.w.to_numpy()[:, None] * followed * own[:, :-1] ** (method == "hakulinen")
        steps = np.average(np.diff(np.log(own)), axis=0, weights=shares)
        assert curve.estimate.to_numpy() == pytest.approx(np.exp(steps.cumsum()), rel=1e-10)
        assert curve.n_risk.tolist() == followed.sum(axis=0).tolist()


@pytest.mark.parametrize(("name", "label"), [("n", "n.1"), ("event", "event.1"), ("a b", "a b")])
def test_a_group_of_person_years_keeps_its_values_under_any_name(lung, name, label):
    data = lung.assign(**{name: lung.sex * 10})
    table = pb.pyears(f"Surv(time, status) ~ `{name}`", data).table
    assert table[label].tolist() == [10, 20]
    assert table["n"].tolist() == lung.groupby("sex").size().tolist()


def test_finegray_finds_delayed_entry_in_any_order_of_the_rows():
    rows = pd.DataFrame(
        {
            "id": [1, 1, 2, 3, 4, 5, 6],
            "start": [0, 1, 0, 0, 0, 0, 4.5],
            "stop": [1, 9, 2, 3, 7, 6, 8],
        }
    ).assign(cause=pd.Categorical([*"ccbaaca"], [*"cab"]))
    first, moved = (
        pb.finegray("Surv(start, stop, cause) ~ 1", rows.iloc[order], id="id", count="added rows")
        for order in (list(range(7)), [0, 6, 1, 2, 3, 4, 5])
    )
    assert moved.index.unique().tolist() == [0, 6, 1, 2, 3, 4, 5]
    pd.testing.assert_frame_equal(moved.sort_index(kind="stable"), first)
    assert first["added rows"].max() > 0
    with pytest.raises(pb.DataError, match="already has a column 'stop'"):
        pb.finegray("Surv(start, stop, cause) ~ 1", rows, id="id", count="stop")


def test_pyears_lists_a_group_whose_events_had_no_follow_up():
    rows = pd.DataFrame({"time": [0, 0, 5, 3], "dead": [1, 1, 1, 0], "arm": [*"aabb"]})
    with pytest.warns(pb.RWarning, match="follow-up"):
        assert pb.pyears("Surv(time, dead) ~ arm", rows).table.event.tolist() == [2, 1]


def test_expected_survival_ties_follow_up_that_differs_by_rounding(lung):
    exact = lung.assign(time=lung.time // 30 / 10 + 0.1)
    fit = pb.coxph("Surv(time, status) ~ age", exact)
    found, expected = (
        pb.survexp("time ~ 1", rows, ratetable=fit, times=[0.3, 0.7, 0.8])
        for rows in (exact.assign(time=exact.time + 50.3 - 50.3), exact)
    )
    pd.testing.assert_frame_equal(found, expected)


def test_a_fine_gray_row_of_weight_zero_keeps_it_after_all_others_are_censored():
    rows = pd.DataFrame({"time": [1, 2, 3, 4, 5], "w": [1, 2, 0, 0, 0]})
    rows["cause"] = pd.Categorical([*"acbca"], [*"cab"])
    found = pb.finegray("Surv(time, cause) ~ 1", rows, weights="w")
    assert found.fgwt[found.w == 0].eq(0).all()
