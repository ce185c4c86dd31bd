"""The table by arm. Published SAS figures are from PHUSE's CAMIS project."""

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose
from plain_r import assert_same, rscript, run_r

import pybridge as pb

F = "Surv(time, status > 0) ~ arm + strata(site)"
COMPETING = "Surv(time, factor(status, 0:2)) ~ arm"
INTERVAL = ["estimate", "conf_low", "conf_high"]


def of(result, quantity, columns="estimate"):
    return result.tidy().query("quantity == @quantity")[columns].to_numpy()


def test_sas_conventions_give_what_sas_prints():
    whas = pb.datasets.whas500().assign(years=lambda d: (d.lenfol / 365.25).round(2))
    arms = pb.compare_arms("Surv(years, fstat) ~ afb", whas, times=[1, 3, 5], conventions="sas")
    assert [*of(arms, "events"), *of(arms, "censored")] == [168, 47, 254, 31]
    assert_allclose(of(arms, "q25", INTERVAL), [[0.94, 0.51, 1.45], [0.26, 0.05, 0.90]])
    assert_allclose(of(arms, "median", INTERVAL), [[5.91, 4.31, nan], [2.37, 1.15, 3.77]])
    assert_allclose(of(arms, "q75", INTERVAL), [[6.44, 6.44, nan], [6.43, 4.24, nan]])
    assert of(arms, "survival", INTERVAL).round(3).tolist() == [
        [0.739, 0.695, 0.779], [0.642, 0.591, 0.687], [0.530, 0.467, 0.589],
        [0.641, 0.524, 0.736], [0.455, 0.335, 0.567], [0.315, 0.195, 0.442],
    ]  # fmt: skip
    assert of(arms, "log_rank").round(4) == 10.8943
    assert all(word in " ".join(arms.footnotes) for word in ("log-log", "Breslow"))


def test_only_sas_gives_no_median_on_a_last_plateau():
    times = [54, 75, 77, 84, 87, 92, 103, 105, 112, 118]
    arm = pd.DataFrame({"time": times, "status": [1] * 5 + [0] * 5})
    data = pd.concat([arm.assign(arm=1), arm.assign(arm=2)])
    r, sas = (
        pb.compare_arms("Surv(time, status) ~ arm", data, conventions=c) for c in ("r", "sas")
    )
    assert_allclose([of(r, "median")[0], of(sas, "median")[0], of(sas, "q25")[0]], [102.5, nan, 77])


def test_each_arm_meets_the_control_on_their_own_rows_as_in_r(trial):
    arms = pb.compare_arms(F, trial, control="Placebo", times=[10], horizon=40, subset="age > 48")
    setup = f"""
      d <- subset(d, age > 48 & !is.na(site)); d$arm <- factor(d$arm, c("Placebo", "high", "low"))
      km <- survfit(Surv(time, status > 0) ~ arm, d); pair <- droplevels(subset(d, arm != "low"))
      m <- summary(km, rmean = 40)$table[, c("rmean", "se(rmean)")]
      at <- summary(km, times = 10); cox <- summary(coxph({F}, pair))"""
    expected = run_r(
        {
            "median": "unlist(quantile(km, 0.5))",
            "survival": "with(at, c(surv, lower, upper))",
            "follow_up": "unlist(quantile(survfit(Surv(time, status == 0) ~ arm, d), 0.5))",
            "rmst": "m",
            "hazard_ratio": "cox$conf.int[-2]",
            "log_rank": f"survdiff({F}, pair)$chisq",
            "overall": f"survdiff({F}, d)$chisq",
            "rmst_difference": "diff(m[1:2, 1]) + 0:1 * qnorm(.975) * sqrt(sum(m[1:2, 2]^2))",
            "survival_difference": "c(diff(at$surv[1:2]), sqrt(sum(at$std.err[1:2]^2)))",
            "rmst_ratio": "c(m[2, 1] / m[1, 1], sqrt(sum((m[1:2, 2] / m[1:2, 1])^2)))",
        },
        setup,
        {"d": trial},
    )
    for quantity in "median", "survival", "follow_up":
        assert_same(of(arms, quantity, INTERVAL), expected[quantity])
    assert_same(of(arms, "rmst", ["estimate", "std_error"]), expected["rmst"])
    assert_same(of(arms, "hazard_ratio", INTERVAL)[0], expected["hazard_ratio"])
    assert_same(of(arms, "log_rank")[0], expected["log_rank"])
    assert_same(arms.overall_test.statistic, expected["overall"])
    assert_same(of(arms, "rmst_difference", INTERVAL[::2])[0], expected["rmst_difference"])
    for quantity in "survival_difference", "rmst_ratio":
        assert_same(of(arms, quantity, ["estimate", "std_error"])[0], expected[quantity])
    assert arms.curves().n == arms.n == of(arms, "n").sum()


def test_swapping_the_control_inverts_every_contrast(trial):
    pair = trial[trial.arm != "low"]
    a, b = (pb.compare_arms(F, pair, control=c, times=[9]) for c in ("high", "Placebo"))
    for ratio in "hazard_ratio", "rmst_ratio":
        assert_allclose(of(a, ratio, INTERVAL), 1 / of(b, ratio, INTERVAL)[:, [0, 2, 1]])
    for difference in "survival_difference", "rmst_difference":
        assert_allclose(of(a, difference), -of(b, difference))
    assert_allclose(a.tidy().p_value.dropna(), b.tidy().p_value.dropna())


def test_before_any_censoring_the_estimates_are_plain_means(trial):
    data = trial.dropna().assign(time=lambda d: d.time + 30 * (d.status == 0))
    arms = pb.compare_arms(F, data, times=[10], horizon=25)
    assert_allclose(of(arms, "rmst"), data.time.clip(upper=25).groupby(data.arm).mean()[arms.arms])
    assert_allclose(of(arms, "survival"), (data.time > 10).groupby(data.arm).mean()[arms.arms])
    competing = pb.compare_arms(COMPETING, data, times=[10], etype=2)
    happened = (data.time <= 10) & (data.status == 2)
    assert_allclose(of(competing, "incidence"), happened.groupby(data.arm).mean()[arms.arms])


def test_nothing_is_extrapolated():
    data = pd.DataFrame({"time": [0.1 + 0.2, 2, 4, 1, 3, 9], "status": [1, 1, 0, 1, 0, 1]})
    data["arm"] = [1, 1, 1, 100000, 100000, 100000]
    formula = "Surv(time, status) ~ arm"
    arms = pb.compare_arms(formula, data, times=[0.3, 5, 20])
    assert arms.horizon == 4
    assert_allclose(of(arms, "survival"), [2 / 3, nan, nan, 1, 2 / 3, 0])
    assert "not estimable" in arms.view().tables["by_arm"].frame["1"].tolist()
    late = pb.compare_arms(formula, data.astype(float), horizon=10, control=100000)
    assert_allclose([*of(late, "rmst"), *of(late, "rmst_ratio")], [1 + 8 * 2 / 3, nan, nan])


def test_no_contrast_has_an_interval_without_width():
    data = pd.DataFrame({"time": [2, 3, 8, 9], "status": [1, 1, 1, 0], "arm": list("aabb")})
    arms = pb.compare_arms("Surv(time, status) ~ arm", data, times=[1, 5], horizon=1)
    contrasts = arms.tidy()[arms.tidy().quantity.str.contains("difference|rmst_ratio")]
    assert contrasts.estimate.tolist() == [0, 1, 0, 1]
    assert contrasts[["conf_low", "conf_high", "p_value"]].isna().all(axis=None)
    assert "1.000 (NE to NE)" in repr(arms)


@pytest.mark.parametrize(("formula", "etype"), [(F, None), (COMPETING, 1)])
def test_an_arm_without_events_has_no_ratio(trial, formula, etype):
    data = trial.assign(status=trial.status.where(trial.arm != "low", 0))
    arms = pb.compare_arms(formula, data, times=[0, 5], etype=etype)
    assert np.isnan(of(arms, "hazard_ratio")).tolist() == [True, False]
    assert "not estimable" in repr(arms)


def test_competing_events_give_the_numbers_of_the_single_analyses(trial):
    pair = trial[trial.arm != "low"]
    arms = pb.compare_arms(COMPETING, pair, times=[10], etype=2)
    assert_allclose(of(arms, "gray"), pb.survdiff(COMPETING, pair, etype=2).chisq)
    fits = {
        "subdistribution_hazard_ratio": pb.crr(COMPETING, pair, etype=2),
        "hazard_ratio": pb.coxph("Surv(time, status == 2) ~ arm", pair),
    }
    for quantity, fit in fits.items():
        assert_allclose(of(arms, quantity, INTERVAL), fit.tidy(True)[INTERVAL])
    curves = arms.curves().at([10]).query("state == '2'")
    assert_allclose(of(arms, "incidence", INTERVAL), curves[INTERVAL])


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        (F, {"control": "placebo"}, '"high", "low", "Placebo"'),
        (F + " + age", {}, "one term for the arm"),
        ("Surv(time, status > 0) ~ I(age + time / 100)", {}, "too many for arms"),
        (F + " + cluster(sex)", {}, "no cluster"),
        (F, {"weights": "age"}, "no argument 'weights'"),
        (F, {"subset": "arm == 'low'"}, "nothing to compare"),
        (F, {"etype": 1}, "one kind of event"),
        (F, {"horizon": 0}, "after zero"),
        ("Surv(0 * time, time, status > 0) ~ arm", {}, "from time zero"),
        (COMPETING, {}, 'one of "1", "2"'),
        (COMPETING, {"etype": 1, "horizon": 5}, "no restricted mean"),
    ],
)
def test_bad_requests_are_refused(trial, formula, options, message):
    with pytest.raises(pb.PybridgeError, match=message):
        pb.compare_arms(formula, trial, **options)


@pytest.mark.parametrize("etype", [None, 1])
def test_one_plain_script_gives_the_same_numbers(trial, tmp_path, etype):
    data = trial.rename(columns={"arm": "the arm"}).replace({"low": 'é"); stop("'})
    formula = (COMPETING if etype else F).replace("arm", "`the arm`")
    subset = "sex != '' & age > 45"
    shared = {"control": "Placebo", "subset": subset, "conventions": "sas"}
    arms = pb.compare_arms(formula, data, times=[10, 500], etype=etype, **shared)
    others = [] if etype else [pb.subgroups(formula, data, ["sex", "site"], **shared)]
    script = arms.to_r_script(tmp_path, *others)
    with script.open("a") as file:
        for name in ["arms", "subgroups"][: 1 + len(others)]:
            file.write(f'write.csv({name}$table, "{name}.csv", row.names = FALSE)\n')
    rscript(script, tmp_path)
    for name, result in zip(["arms", "subgroups"], [arms, *others], strict=False):
        written = pd.read_csv(tmp_path / f"{name}.csv")
        pd.testing.assert_frame_equal(written, result.tidy(), check_dtype=False, rtol=1e-12)
    with pytest.raises(pb.OptionError, match="same formula"):
        arms.r_script(pb.compare_arms(F, trial))
