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
