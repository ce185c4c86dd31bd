import numpy as np
import pandas as pd
import pytest

import pybridge as pb

FORMULA = "Surv(time, status) ~ age + sex"


@pytest.fixture
def cohort(run, lung):
    data = lung.assign(sex=lung["sex"].map({1: "M", 2: "F"}))
    data["ph.lab"] = np.where(np.arange(228) == 4, "<5", lung["age"].astype(str))
    data.to_csv("cohort.csv", index=False)
    return data


def test_patterns_choose_the_markers_and_a_faulty_cell_fails_only_its_own(run, cohort):
    options = ["--markers", "ph.*", "--markers", "wt.loss", "--where", "age > 45", "--ref", "sex=M"]
    done = run("coxph-each", "cohort.csv", FORMULA, *options, "--json", "--out", "all.csv")
    found = pd.DataFrame(done.json["markers"]).set_index("column")
    assert found.index.tolist() == ["ph.ecog", "ph.karno", "ph.lab", "wt.loss"]
    assert "<5" in found["failure"]["ph.lab"]
    assert "1 marker could not be fitted" in done.err
    single = pb.coxph(FORMULA + " + wt.loss", cohort, subset="age > 45")
    assert found["estimate"]["wt.loss"] == pytest.approx(single.coef["wt.loss"])
    assert len(pd.read_csv("all.csv")) == 4


def test_a_pattern_passes_over_the_models_columns_and_must_match(run, cohort):
    done = run("coxph-each", "cohort.csv", FORMULA, "--markers", "*", "--cluster", "inst", "--json")
    expected = cohort.columns.drop(["time", "status", "age", "sex", "inst"])
    assert [row["column"] for row in done.json["markers"]] == expected.tolist()
    refused = run("coxph-each", "cohort.csv", FORMULA, "--markers", "gene*", status=2)
    assert "matches no column" in refused.err


def test_a_marker_can_have_a_reference_level_as_a_term_can(run, cohort):
    options = ["--markers", "ph.ecog", "--ref", "ph.ecog=1", "--ref", "sex=M", "--json"]
    found = pd.DataFrame(run("coxph-each", "cohort.csv", FORMULA, *options).json["markers"])
    single = pb.coxph(FORMULA + " + relevel(factor(ph.ecog), '1')", cohort)
    assert found["term"].tolist() == ["ph.ecog0", "ph.ecog2", "ph.ecog3"]
    assert found["estimate"].tolist() == pytest.approx(single.coef.tail(3).tolist())
