"""Quick, seeded versions of benchmarks/outlier_study.py."""

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.outlier_study import (
    DESIGNS,
    OTHER_MODELS,
    SMALL_STRATA,
    rule_cells,
    run_screens,
    study,
)

SEED = 7
CLEAN = [name for name, design in DESIGNS.items() if design.is_model_right and not design.planted]


def test_clean_data_is_rarely_flagged():
    sets = {name: 3 if DESIGNS[name].n > 500 or name in SMALL_STRATA else 16 for name in CLEAN}
    flagged = {n: round(study(n, sets[n], SEED)["any", "outliers"] * sets[n]) for n in CLEAN}
    for name in CLEAN:
        assert flagged[name] <= binom.ppf(0.999, sets[name], 0.05), name
    assert sum(flagged.values()) <= binom.ppf(0.95, sum(sets.values()), 0.05)


def test_planted_long_survivors_are_found_not_explained_away_and_the_refit_covers():
    names = ["1% long survivors", "10% long survivors"]
    names += [f"5% long survivors, {name}" for name in OTHER_MODELS]
    means = {name: study(name, 5, SEED) for name in names}
    for name, scores in means.items():
        assert scores["found", "outliers"] >= 0.8, name
        assert scores["false", "outliers"] < 1, name
    assert np.mean([scores["found", "unexplained"] for scores in means.values()]) >= 0.93
    lost = [scores["coverage", "oracle"] - scores["coverage", "refit"] for scores in means.values()]
    assert np.mean(lost) <= 0.04


def test_most_long_survivors_are_found_in_small_data():
    scores = study("10% long survivors, n = 100", 30, SEED)
    assert scores["found", "unexplained"] >= 0.7
    assert scores["coverage", "refit"] >= 0.75


@pytest.mark.parametrize("name", ["5% early deaths", "10% early deaths"])
def test_the_refit_covers_where_early_deaths_ruin_the_fit(name):
    scores = study(name, 10, SEED)
    assert scores["coverage", "fit"] < 0.6
    assert scores["coverage", "refit"] >= scores["coverage", "oracle"] - 0.1


@pytest.mark.parametrize("name", [name for name in DESIGNS if not DESIGNS[name].is_model_right])
def test_a_wrong_models_flags_are_mostly_explained(name):
    scores = study(name, 30, SEED)
    assert scores["any", "unexplained"] <= 0.1 < scores["any", "outliers"]


def test_the_screens_flag_clean_data_and_miss_outliers_that_mask_each_other():
    clean, masked = (
        study(name, 5, SEED, run=run_screens) for name in ("standard", "5% long survivors")
    )
    for rule in "EM", "log-odds", "normal deviate", "deviance":
        assert clean["any", rule] == 1
        assert masked["found", rule] < 0.5
    assert masked["found", "Bonferroni"] == 0
    assert rule_cells("standard", clean, ["EM"])[0].startswith("100.0%")


def test_the_last_ties_of_a_clean_trial_are_no_group():
    scores = study("two arms, ties, a fixed end, n = 1,000", 12, SEED)
    assert scores["any", "left out"] <= 1 / 12


def test_mistyped_covariates_do_not_hide_one_another():
    scores = study("1% mistyped covariates", 20, SEED)
    assert scores["found", "outliers"] >= 0.9
    assert scores["false", "outliers"] <= 0.2
