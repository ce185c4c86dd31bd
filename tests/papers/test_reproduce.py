import pickle

import numpy as np
import pandas as pd
import pytest

import pybridge as pb
from pybridge.papers import reproduce
from pybridge.papers.comparison import Place


@pytest.fixture(scope="module")
def real_data():
    return reproduce()


@pytest.fixture(scope="module")
def simulated():
    return reproduce("simulation", replicates=2, n_jobs=1)


def test_every_printed_value_has_a_row(real_data):
    rows = real_data.rows
    assert list(rows) == ["paper", "table", "quantity", "published", "computed", "verdict", "note"]
    assert rows.groupby(["paper", "table"], sort=False).size().tolist() == [22, 22, 4, 21, 3, 6, 3]
    assert not rows.duplicated(["paper", "table", "quantity"]).any()
    assert real_data.counts == {"matches": 69, "close": 3, "differs": 9}


def test_only_the_known_values_fail_to_match_and_each_has_a_note(real_data):
    rows = real_data.rows.query("verdict != 'matches'")
    assert (rows["note"] != "").all()
    assert rows.query("verdict == 'close'")["published"].tolist() == ["1.893", "1.532", "1.548"]
    assert rows["note"].iloc[0] == "Table 4 prints 1.898 for the same fit."
    differing = rows.query("verdict == 'differs'")
    assert differing["computed"].iloc[:3].tolist() == pytest.approx([0.369, 0.661, 0.818], abs=5e-4)
    assert differing["table"].iloc[3:].tolist() == ["Table 2"] * 6


def test_the_prostate_model_and_its_test(real_data):
    expected = [-0.367114, -0.328638, 0.814482, 0.759781, 0.451620]
    np.testing.assert_allclose(real_data.outliers.fit.coef, expected, atol=5e-7)
    row = real_data.rows.set_index("quantity").loc["global p of cox.zph"]
    assert row["computed"] == pytest.approx(0.870138, abs=5e-7)
    assert "0.844" in row["note"]


def test_the_candidates_depend_on_the_start(real_data):
    assert real_data.outliers.search.start == 272
    table = real_data.supplements["Candidates from the coefficients, by the search's start"]
    candidates = table.set_index("start")["candidates"]
    assert candidates[272] == "5, 64, 65, 143, 168, 266, 293, 425, 474, 497"
    assert candidates[279] == "5, 64, 143, 217, 266, 293"


def test_each_paper_can_be_asked_for_alone(real_data):
    wcov, outliers = reproduce("wcov"), reproduce("outliers")
    assert (wcov.outliers, outliers.wcov) == (None, None)
    assert [*wcov.rows["computed"], *outliers.rows["computed"]] == [*real_data.rows["computed"]]


def test_the_result_pickles_and_shows_every_row(real_data):
    restored = pickle.loads(pickle.dumps(real_data))
    for shown in repr(restored), restored._repr_html_():
        assert shown.count("matches") == 69 + 1
    assert restored.wcov.evaluations[5].curves["proposed"].is_monotonic_decreasing


def test_ids_and_counts_match_only_when_equal():
    place = Place("paper", "table")
    assert place.exact("patients", [310], [311]).verdict == "differs"
    assert place.exact("ids", [135, 451], [135]).verdict == "differs"
    assert place.exact("ids", [], [], cause="why")[3:] == ("none", "none", "matches", "")


def test_the_simulation_has_all_cases_with_errors_and_blind_scores(simulated):
    rows, table = simulated.rows, simulated.simulation.study.table
    assert (len(table), len(rows), table["failed"].sum()) == (24, 71, 0)
    assert rows["note"].str.startswith("Monte Carlo error").all()
    assert rows["note"].str.contains("Outcome-blind").sum() == 23
    assert (
        rows["computed"].iloc[-3:].tolist()
        == table.iloc[-1][["lr", "r2_standard", "r2_proposed_using_outcome"]].tolist()
    )
    assert (table["r2_proposed_using_outcome"] > table["r2_standard"]).all()
    assert table["r2_proposed"].mean() < table["r2_standard"].mean()


def test_the_papers_r2_needs_a_shape_near_one(simulated):
    by_shape = simulated.simulation.sensitivity.table.groupby("shape")["r2_standard"].mean()
    assert by_shape[[0.25, 1]].tolist() == pytest.approx([0.125, 0.72], abs=0.15)


def test_the_nearer_reading_stands_beside_the_stated_design_and_has_no_verdicts(simulated):
    nearer = simulated.simulation.nearer.table
    beside = pd.concat(v for title, v in simulated.supplements.items() if "after the fact" in title)
    assert list(beside) == ["quantity", "published", "stated design", "nearer reading"]
    assert beside["published"].tolist() == simulated.rows["published"].tolist()
    stated, found = (beside[name].str.split().str[0].astype(float) for name in list(beside)[2:])
    assert stated.tolist() == pytest.approx(simulated.rows["computed"].tolist(), abs=1e-3)
    assert found.iloc[0] == pytest.approx(nearer["lr"][0], abs=1e-3)
    assert "not the paper's stated design" in repr(simulated)


def test_the_nearer_reading_comes_near_the_printed_standard_r2(simulated):
    cases = [case for case in simulated.simulation.nearer.cases if case.clusters == 2]
    means = pb.simulation_study(cases, 20, n_jobs=1).table["r2_standard"]
    assert means.tolist() == pytest.approx([0.72, 0.57], abs=0.06)


def test_the_simulations_figures_have_their_cases(simulated):
    figures = pickle.loads(pickle.dumps(simulated)).simulation.figures
    assert [(f.case.n_train, f.case.clusters) for f in figures.values()] == [(1000, 15), (500, 10)]
    assert (
        figures[2].replicates[["scenario", "clusters"]].to_numpy().tolist()
        == [["Scenario 2", 10]] * 2
    )
    assert figures[2].evaluation.n == 250


def test_bad_options_are_refused():
    with pytest.raises(pb.OptionError, match="'wcov', 'outliers', 'simulation'"):
        reproduce("all")
    with pytest.raises(pb.OptionError, match='`replicates` goes with "simulation"'):
        reproduce(replicates=10)
    with pytest.raises(pb.OptionError, match="replicates must be a whole number"):
        reproduce("simulation", replicates=0)
