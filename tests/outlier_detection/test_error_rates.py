"""Quick, seeded versions of benchmarks/outlier_study.py."""

import numpy as np
import pytest
from scipy.stats import binom

import pybridge as pb
from benchmarks.outlier_study import DESIGNS, result_line, simulate, study
from pybridge.outlier_detection import outliers

CLEAN = [name for name, design in DESIGNS.items() if not design.planted]


def runs(name, sets):
    design = DESIGNS[name]
    for number in range(sets):
        data = simulate(design, np.random.default_rng([7, list(DESIGNS).index(name), number]))
        yield data["planted"], outliers(pb.coxph(design.formula, data))


def test_clean_data_is_rarely_flagged():
    sets = {name: 10 if DESIGNS[name].n > 300 else 50 for name in CLEAN}
    flagged = {n: sum(len(found.flagged) > 0 for _, found in runs(n, sets[n])) for n in CLEAN}
    for name in CLEAN:
        assert flagged[name] <= binom.ppf(0.999, sets[name], 0.05), name
    assert sum(flagged.values()) <= binom.ppf(0.95, sum(sets.values()), 0.05)


@pytest.mark.parametrize("share", ["1%", "5%", "10%"])
def test_planted_long_survivors_are_found_and_the_refit_is_near_the_truth(share):
    power, false, coef = np.mean(
        [
            (flagged[planted].mean(), flagged[~planted].sum(), found.refit.coef.mean())
            for planted, found in runs(f"{share} long survivors", 50)
            for flagged in [found.table["flagged"]]
        ],
        axis=0,
    )
    assert power >= 0.9
    assert false < 1
    assert coef == pytest.approx(0.5, rel=0.1)


def test_the_screens_flag_clean_data_and_miss_outliers_that_mask_each_other():
    clean, masked = (
        study(name, 10, 10, seed=1, n_jobs=1) for name in ("standard", "5% long survivors")
    )
    for rule in "EM", "log-odds", "normal deviate", "deviance":
        assert clean["any", rule] == 1
        assert masked["found", rule] < 0.5
    assert masked["found", "Bonferroni"] == 0
    assert masked["found", "true model"] > 0.9
    assert result_line("standard", clean).count("100.0%") == 4
