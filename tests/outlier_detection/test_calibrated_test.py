import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pybridge as pb
from benchmarks.outlier_study import DESIGNS, Design, simulate
from pybridge.outlier_detection import outliers
from pybridge.report.sections.flags import Flags
from pybridge.report.sections.outliers import outlier_test
from tests.plain_r import assert_same, run_r

FORMULA = Design().formula


def drawn(seed=0, **design):
    return simulate(Design(**design), np.random.default_rng(seed))


def test_planted_survivors_are_found_and_refitted_without():
    data = drawn(planted=0.05).rename(index="row{}".format)
    fit = pb.coxph(FORMULA, data)
    found = outliers(fit)
    assert found.flagged.equals(data.index[data["planted"]])
    assert set(found.table.loc[found.flagged, "direction"]) == {"lived too long"}
    assert found.fit is fit
    assert fit.n == 300
    expected = run_r({"b": f"coef(coxph({FORMULA}, d))"}, frames={"d": data[~data["planted"]]})
    assert_same(found.refit.coef, expected["b"])
    assert_same(found.comparison["refit_coef"], expected["b"])
    assert "15 rows are flagged" in repr(pickle.loads(pickle.dumps(found)))


def test_the_first_death_of_the_lowest_risk_is_too_early():
    data = drawn()
    data.loc[0, ["x1", "x2", "x3", "x4", "x5", "time", "status"]] = *[-2.0] * 5, 1e-9, 1
    found = outliers(pb.coxph(FORMULA, data))
    assert found.flagged.tolist() == [0]
    assert found.table.loc[0, "direction"] == "died too early"


def test_a_censored_row_can_live_too_long_but_never_die_too_early():
    data = drawn(planted=0.01)
    data.loc[data["planted"], "status"] = 0
    table = outliers(pb.coxph(FORMULA, data)).table
    assert table.loc[data["planted"], "flagged"].all()
    assert set(table.loc[data["status"] == 0, "direction"]) == {"lived too long"}


@pytest.mark.parametrize(
    ("typed", "direction"), [(999, "lived too long"), (-999, "died too early")]
)
def test_a_mistyped_covariate_cannot_hide_by_taking_over_the_fit(typed, direction):
    data = drawn()
    row = data[data["status"] == 1]["time"].sub(0.4).abs().idxmin()
    data.loc[row, "x1"] = typed
    found = outliers(pb.coxph(FORMULA, data))
    assert abs(found.fit.coef["x1"]) < 0.05
    assert found.flagged.tolist() == [row]
    assert found.table.loc[row, "direction"] == direction


def test_a_rare_level_of_long_survivors_is_an_effect_and_no_outlier():
    data = drawn(planted=0.01)
    assert outliers(pb.coxph(f"{FORMULA} + planted", data)).flagged.empty


@pytest.mark.parametrize("beta", [0, 0.1])
def test_trimming_the_last_deaths_does_not_snowball(beta):
    data = drawn(n=3000, beta=beta, censoring_rate=0.002)
    fit = pb.coxph(FORMULA, data)
    table = outliers(fit).table
    assert not table["flagged"].any()
    assert table["expected"].mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("planted", [0, 0.01])
def test_the_last_deaths_of_a_high_risk_arm_are_no_group(planted):
    design = Design(width=1, covariates="binary", beta=2.5, planted=planted)
    sets = [simulate(design, np.random.default_rng(seed)) for seed in range(6)]
    lost = [(~outliers(design.fit(d)).table["in_refit"] & ~d["planted"]).sum() for d in sets]
    assert sum(lost) <= 6


@pytest.mark.parametrize("name", ["standard", "four strata", "delayed entry"])
def test_without_suspects_the_statistic_is_made_of_survivals_hazard_and_its_error(name):
    design = DESIGNS[name]
    data = simulate(design, np.random.default_rng(3)).iloc[:70]
    # An event's own step of the baseline is not outlived, so ask just before it.
    setup = f"""fit <- coxph({design.formula}, d, model = TRUE)
    before <- transform(d, time = time - 1e-7)
    curves <- lapply(seq_len(nrow(d)), function(i) {{
      curve <- survfit(fit, newdata = before[i, ], start.time = d$entry[i])
      at <- findInterval(before$time[i], curve$time) + 1
      c(c(0, curve$cumhaz)[at], c(0, curve$std.err)[at])
    }})"""
    expected = run_r({"H": "do.call(rbind, curves)"}, setup, {"d": data})
    hazard, error = expected["H"].reshape(2, -1)
    table = outliers(pb.coxph(design.formula, data)).table
    late = (table["direction"] == "lived too long").to_numpy() & (hazard > 0)
    shape = (hazard[late] / error[late]) ** 2
    assert late.sum() > 25
    assert_same(table["expected"][late], hazard[late], 1e-6)
    assert_same(table["p_value"][late], (1 + hazard[late] / shape) ** -shape, 1e-6)


def test_with_heavy_ties_the_hazard_is_the_grouped_models():
    data = drawn(grid=0.5, n=400, censoring_rate=1e-9).assign(period=lambda d: 2 * d["time"])
    data = data.assign(status=data["period"] <= 4, period=data["period"].clip(upper=4))
    setup = """long <- survSplit(Surv(period, status) ~ ., d, cut = 1:3, episode = "k")
    fit <- glm(status ~ factor(k) + x1 + x2 + x3 + x4 + x5, binomial("cloglog"), long)
    before <- exp(predict(fit)) * duplicated(long$subject, fromLast = TRUE)"""
    expected = run_r({"H": "c(rowsum(before, long$subject))"}, setup, {"d": data})["H"]
    table = outliers(pb.coxph(FORMULA.replace("time", "period"), data)).table
    late = (table["direction"] == "lived too long").to_numpy()
    np.testing.assert_allclose(table["expected"][late], expected[late], rtol=0.06)


def test_a_suspects_statistic_is_what_its_survival_costs_the_partial_likelihood():
    data = drawn(n=100, planted=0.01)
    row = data["planted"].idxmax()
    data.loc[row, "time"] = data["time"].quantile(0.85)
    cost = f"""(coxph({FORMULA}, d[d$subject != {row}, ])$loglik[2] -
      coxph({FORMULA}, transform(d, status = status * (subject != {row})))$loglik[2]) *
      (1 - 5 / sum(d$status))"""
    table = outliers(pb.coxph(FORMULA, data)).table
    assert_same(
        table["statistic"][data["planted"]], run_r({"c": cost}, frames={"d": data})["c"], 1e-6
    )


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.sampled_from([0, 0.1]), st.sampled_from([1, 3]))
def test_row_order_time_scale_and_covariate_units_do_not_matter(seed, grid, strata):
    design = Design(n=120, planted=0.02, grid=grid, strata=strata)
    data = simulate(design, np.random.default_rng(seed))
    changed = data.assign(time=np.sqrt(data["time"]), x1=2000 - 30 * data["x1"])
    table = outliers(pb.coxph(design.formula, data)).table
    other = outliers(pb.coxph(design.formula, changed.sample(frac=1, random_state=seed))).table
    for column in "statistic", "p_adjusted":
        np.testing.assert_allclose(other[column].sort_index(), table[column], 1e-5, 1e-9)
    assert (table["p_value"] <= table["p_adjusted"]).all()
    for _, side in table.sort_values("statistic").groupby("direction", observed=True):
        assert side["p_adjusted"].is_monotonic_decreasing


def test_alpha_moves_the_verdict_and_not_the_p_values():
    fit = pb.coxph(FORMULA, drawn(planted=0.1))
    strict, loose = outliers(fit, 1e-4), outliers(fit, 0.2)
    assert len(strict.flagged) < len(loose.flagged)
    pd.testing.assert_series_equal(strict.table["p_adjusted"], loose.table["p_adjusted"])


def test_missing_rows_a_subset_and_repeated_labels_stay_aligned():
    data = drawn(1, planted=0.01)
    clean = data.index[~data["planted"]]
    data.loc[clean[:4], "x2"] = np.nan
    data.loc[clean[4:9], "group"] = 1
    found = outliers(pb.coxph(FORMULA, data.set_axis(["same"] * 300), subset="group == 0"))
    assert found.table["flagged"].tolist() == data["planted"].tolist()
    assert np.flatnonzero(found.table["direction"].isna()).tolist() == clean[:9].tolist()
    assert found.refit.n == 300 - 9 - 3


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("lung", "Surv(time, status) ~ age + sex + ph.ecog"),
        ("pbc", "Surv(time, status == 2) ~ age + log(bili) + albumin + edema + log(protime)"),
        ("veteran", "Surv(time, status) ~ trt + celltype + karno + age"),
    ],
)
def test_textbook_models_of_real_data_get_few_flags(name, formula):
    assert len(outliers(pb.coxph(formula, pb.datasets.survival(name))).flagged) <= 2


def test_simulated_p_values_are_seeded_and_count_the_real_data():
    fit = pb.coxph(FORMULA, drawn(planted=0.01))
    first, again, other = (outliers(fit, seed=seed, replicates=19) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.table, again.table)
    assert first.flagged.tolist() == np.flatnonzero(drawn(planted=0.01)["planted"]).tolist()
    assert set(first.table.loc[first.flagged, "p_adjusted"]) == {1 / 20}
    assert other.replicates == 19
    with pytest.raises(pb.OptionError, match="from 19 up"):
        outliers(fit, replicates=18)


@pytest.mark.parametrize(("strata", "is_blind"), [(60, True), (10, False)])
def test_strata_too_small_for_any_power_are_named(strata, is_blind):
    design = Design(strata=strata, planted=0.05)
    flags = Flags(design.fit(drawn(strata=strata, planted=0.05)), pd.RangeIndex(300), 0.05)
    page = " ".join(getattr(block, "text", "") for block in outlier_test(flags))
    assert (len(flags.test.flagged) < 3) == is_blind
    for text in repr(flags.test), page:
        assert ("almost no power" in text) == is_blind


@pytest.mark.parametrize("alpha", [0, 1, 5, "0.05", np.nan])
def test_alpha_must_be_a_proportion(prostate_fit, alpha):
    with pytest.raises(pb.OptionError, match="between 0 and 1"):
        outliers(prostate_fit, alpha)
