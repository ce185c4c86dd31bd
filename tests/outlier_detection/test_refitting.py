"""The refit's rows, the meaning of its terms, and what is said about it."""

import numpy as np
import pytest

import pybridge as pb
from benchmarks.outlier_study import Design, simulate
from pybridge.outlier_detection import outliers
from pybridge.outlier_detection.refitting import recoded_terms, refit_without
from pybridge.report.sections.flags import Flags
from pybridge.report.sections.outliers import outlier_test

FORMULA = Design().formula


@pytest.fixture
def data():
    return simulate(Design(planted=0.02), np.random.default_rng(0))


@pytest.mark.parametrize("model", [pb.coxph, pb.survreg])
@pytest.mark.parametrize("subset", ["x1 > median(x1)", "seq_along(x1) <= 280"])
def test_a_subset_that_depends_on_other_rows_is_not_taken_again(data, model, subset):
    found = outliers(model(FORMULA, data, subset=subset))
    assert len(found.flagged)
    expected = model(FORMULA, data[found.table["in_refit"]])
    assert found.refit.n == expected.n
    np.testing.assert_allclose(found.refit.coef, expected.coef)


@pytest.mark.parametrize(
    ("term", "recoded"),
    [
        ("scale(x1)", ["scale(x1)"]),
        ("ns(x1, 2)", ["ns(x1, 2)1", "ns(x1, 2)2"]),
        ("ns(x1, knots = 0, Boundary.knots = c(-2, 2))", []),
    ],
)
def test_a_term_that_is_coded_from_the_rows_is_not_compared(data, term, recoded):
    found = outliers(pb.coxph(FORMULA.replace("x1", term), data))
    change = found.comparison["change"]
    assert change.index[change.isna()].tolist() == list(found.recoded) == recoded
    assert ("cannot be compared" in repr(found)) == bool(recoded)


@pytest.mark.parametrize(("level", "recoded"), [("a", ("(Intercept)", "sitec")), ("d", ())])
def test_levels_are_not_compared_once_their_reference_is_gone(data, level, recoded):
    data["site"] = np.where(data.index % 2, "b", "c")
    data.loc[[0, 1], ["site", "status"]] = level, 1
    fit = pb.survreg(f"{FORMULA} + site", data, dist="loglogistic")
    left_out = data.index < 2
    assert tuple(recoded_terms(fit, refit_without(fit, left_out), ~left_out)) == recoded


def test_neither_the_printout_nor_the_report_calls_the_refit_a_cure(data):
    flags = Flags(pb.coxph(FORMULA, data), data.index, 0.05)
    page = " ".join(getattr(block, "text", "") for block in outlier_test(flags))
    for text in repr(flags.test), page:
        assert "not a corrected fit" in text
    assert "misses most early deaths" in repr(outliers(flags.test.refit))


@pytest.mark.parametrize("model", [pb.coxph, pb.survreg])
def test_early_deaths_that_hide_one_another_are_left_out_as_a_group(model):
    data = simulate(Design(planted=0.1, early=True), np.random.default_rng(0))
    flags = Flags(model(FORMULA, data), data.index, alpha=1e-6)
    found, table = flags.test, flags.test.table
    assert found.flagged.empty
    assert table["in_group"][data["planted"]].sum() >= 27
    assert table["in_group"][~data["planted"]].sum() <= 5
    assert table["in_refit"].equals(~table["in_group"])
    np.testing.assert_allclose(found.refit.coef, model(FORMULA, data[table["in_refit"]]).coef)
    size = table["in_group"].sum()
    assert f"A group of {size} rows died too early" in repr(found)
    assert f"Crosses: {size}" in found.plot().get_title("left")
    listed = next(block.frame for block in outlier_test(flags) if hasattr(block, "frame"))
    assert listed["verdict"].tolist() == ["in a group"] * size


def test_the_refit_of_clean_data_is_the_fit_itself():
    fit = pb.coxph(FORMULA, simulate(Design(), np.random.default_rng(1)))
    assert outliers(fit).refit is fit


def test_the_report_says_which_spell_of_a_subject_was_judged():
    kidney = pb.datasets.survival("kidney")
    fit = pb.coxph("Surv(time, status) ~ age + sex", kidney, id="id")
    blocks = outlier_test(Flags(fit, kidney.index, 0.05))
    rows = next(block.frame for block in blocks if hasattr(block, "frame"))
    assert rows["data time"].tolist() == [152, 562]
    assert rows["time"].tolist() == [562, 562]
