"""The measures, against their definitions, survival's functions and a published table."""

import pickle

import numpy as np
import pandas as pd
import pytest
from documented import run_page
from numpy.testing import assert_allclose
from plain_r import assert_same, run_r

import pybridge as pb
from pybridge.bridge import call
from pybridge.replicates.resamples import drawn_units

ONE, COMPETING = "Surv(time, status > 0)", "Surv(time, factor(status, 0:2))"
OUTCOMES = [(ONE, {}), (COMPETING, {"etype": 1})]
ASKED = {"times": [6], "thresholds": [0.3]}


@pytest.fixture(scope="module")
def cohort():
    """Times and risks are both heavily tied, and some rows are censored at the horizon of 6."""
    rng = np.random.default_rng(4)
    x, z = rng.normal(size=(2, 160)).round(1)
    times = rng.exponential([14, 9, 18], (160, 3)) * np.exp(np.outer(x, [0, -0.7, 0]))
    return pd.DataFrame(
        {
            "time": np.ceil(times.min(axis=1)),
            "status": times.argmin(axis=1),
            "x": x,
            "z": z,
            "risk": (1 / (1 + np.exp(0.4 - x))).round(2),
            "other": (1 / (1 + np.exp(-z - x / 2))).round(2),
            "w": rng.integers(1, 4, 160),
            "site": np.arange(160) % 6,
            "id": range(160),
        }
    )


def estimates(result, column="estimate"):
    return result.tidy().set_index("measure")[column]


def test_the_manual_reproduces_the_stratos_table():
    """The figures are those of McLernon and others, and of Giardiello's companion repository."""
    result = run_page("docs/validation.md")["external"]
    table = result.tidy().set_index(["time", "measure"])[["estimate", "conf_low", "conf_high"]]
    for place, published in {
        (5, "harrell_c"): (0.652, 0.62, 0.69),
        (5, "uno_c"): (0.635, 0.60, 0.67),
        (4.99, "auc"): (0.677, 0.62, 0.73),
    }.items():
        assert_allclose(table.loc[place], published, atol=5e-3)
        assert round(table.loc[place, "estimate"], 3) == published[0]
    assert_allclose(table.loc[5, "calibration_slope"], [1.05620, 0.81589, 1.29652], atol=5e-6)
    found = table["estimate"]
    assert_allclose(found[5][["observed_expected", "net_benefit"]], [1.01739, 0.36150], atol=5e-6)
    assert_allclose(found[4.99][["brier", "ipa"]], [0.225, 0.101], atol=5e-4)
    errors = result.calibration_errors().iloc[-1]
    assert_allclose([found[5, "ici"], errors.e50, errors.e90], [0.0302, 0.0263, 0.0747], atol=2e-4)


def by_definition(data, status, horizon):
    """Every pair and every weight, written out."""
    time, risk, w = (data[name].to_numpy(dtype=float) for name in ("time", "risk", "w"))

    def uncensored(before):
        lost = np.unique(time[(status == 0) & (time < before)])
        later = np.array([w[time > t].sum() for t in lost])
        return np.prod(later / (later + [w[(time == t) & (status == 0)].sum() for t in lost]))

    inflation = 1 / np.array([uncensored(min(t, horizon + 0.5)) for t in time])
    known = w * inflation * ((time > horizon) | (status > 0))
    case = (status == 1) & (time <= horizon)
    higher = (np.sign(np.subtract.outer(risk, risk)) + 1) / 2
    outlives = np.less.outer(time, time) | np.equal.outer(time, time) & (status != 1)
    competed = ~outlives & (status == 2)
    pairs = np.outer(w * case, w)
    own = inflation[:, None]
    observed = np.average(case, weights=known)
    brier = np.sum(known * (case - risk) ** 2) / w.sum()
    return {
        "harrell_c": np.average(higher, weights=pairs * (outlives | competed)),
        "uno_c": np.average(higher, weights=pairs * own * (outlives * own + competed * inflation)),
        "auc": np.average(higher, weights=np.outer(known * case, known * ~case)),
        "brier": brier,
        "ipa": 1 - brier / (observed * (1 - observed)),
        "observed_expected": observed / np.average(risk, weights=w),
    }


@pytest.mark.parametrize(("outcome", "options"), OUTCOMES)
def test_each_measure_is_its_definition(cohort, outcome, options):
    status = cohort.status.to_numpy().clip(max=2 if options else 1)
    expected = by_definition(cohort, status, 6)
    found = estimates(pb.validate(f"{outcome} ~ risk", cohort, times=[6], weights="w", **options))
    assert_allclose(found[list(expected)], list(expected.values()), rtol=1e-10)


@pytest.mark.parametrize(("outcome", "options"), OUTCOMES)
def test_errors_are_the_derivatives_by_each_clusters_weight(cohort, outcome, options):
    data = cohort.assign(w=cohort.w + cohort.id / 1000)  # so that no knot is about to move

    def table(site=None):
        moved = data.assign(w=data.w * (1 + 1e-5 * (data.site == site)))
        found = pb.validate(
            f"{outcome} ~ risk + other", moved, **ASKED, weights="w", cluster="site", **options
        )
        both = pd.concat([found.tidy(), found.differences], ignore_index=True)
        is_ratio = (both.measure == "observed_expected") & both.reference.isna()
        both.loc[is_ratio, "estimate"] = np.log(both.estimate[is_ratio])
        return both[both.measure != "uno_c"]  # its error takes the censoring curve as known

    base = table()
    slopes = np.array([(table(site).estimate - base.estimate) / 1e-5 for site in range(6)])
    assert_allclose(base.std_error, np.sqrt((slopes**2).sum(axis=0)), rtol=2e-3)


def test_the_measures_that_survival_can_give_are_its_own(cohort):
    expected = run_r(
        {
            "c": """sapply(c("n", "n/G2"), function(timewt) with(concordance(y ~ risk, d,
                ymax = 6, timewt = timewt, reverse = TRUE), c(concordance, sqrt(var))))""",
            "slope": "with(coxph(cut ~ x, d), c(coefficients, sqrt(var)))",
            "ici": """k <- quantile(d$x, c(0.1, 0.5, 0.9), type = 1)
                fit <- coxph(cut ~ ns(x, knots = k[2], Boundary.knots = k[-2]), d)
                mean(abs(1 - c(summary(survfit(fit, d), times = 6)$surv) - d$risk))""",
            "binomial": """coef(glm(status == 1 & time <= 6 ~ x, binomial("cloglog"), d,
                subset = status > 0, epsilon = 1e-14))[2]""",
            "benefit": """high <- d$risk >= 0.3
                f <- summary(survfit(Surv(time, factor(status)) ~ 1, d[high, ]), times = 6)
                mean(high) * (f$pstate[2] - (1 - f$pstate[2]) * 0.3 / 0.7)""",
        },
        """y <- with(d, Surv(time, status > 0)); d$x <- log(-log(1 - d$risk))
        cut <- with(d, Surv(pmin(time, 6), status > 0 & time <= 6))""",
        {"d": cohort},
    )
    table = pb.validate(f"{ONE} ~ risk", cohort, times=[6]).tidy().set_index("measure")
    table = table[["estimate", "std_error"]]
    assert_same(table.loc[["harrell_c", "uno_c"]].T, expected["c"])
    assert_same(table.loc["calibration_slope"], expected["slope"], 1e-6)
    assert_same([table.estimate["ici"]], expected["ici"], 1e-6)
    competing = pb.validate(f"{COMPETING} ~ risk", cohort, **ASKED, etype=1)
    assert_same([estimates(competing)["net_benefit"]], expected["benefit"])
    uncensored = pb.validate(f"{COMPETING} ~ risk", cohort, **ASKED, etype=1, subset="status > 0")
    assert_same([estimates(uncensored)["calibration_slope"]], expected["binomial"], 1e-6)


def test_weights_are_repeated_rows_and_clusters_undo_the_repeats(cohort):
    formula, options = f"{COMPETING} ~ risk", {**ASKED, "etype": 1}
    weighted = pb.validate(formula, cohort.assign(w=cohort.w / 7), weights="w", **options)
    repeated = pb.validate(
        formula, cohort.loc[cohort.index.repeat(cohort.w)], cluster="id", **options
    )
    pd.testing.assert_frame_equal(weighted.tidy(), repeated.tidy(), rtol=1e-4)


def test_follow_up_cut_at_the_horizon_is_scored_as_just_past_it(cohort):
    def cut(time):
        data = cohort.assign(status=cohort.status * (cohort.time <= 6))
        data.loc[(data.time >= 6) & (data.status == 0), "time"] = time
        return pb.validate(f"{ONE} ~ risk", data, times=[6 * (0.1 + 0.2) / 0.3])

    pd.testing.assert_frame_equal(cut(6).tidy(), cut(7).tidy())
    assert "count as event-free" in repr(cut(6))


def test_correct_risks_from_hazards_that_are_not_proportional_are_calibrated():
    rng = np.random.default_rng(0)
    x = rng.normal(size=8000)
    data = pd.DataFrame({"x": x, "time": np.exp(x + rng.normal(size=8000)), "status": x < 9})
    data.loc[0, "status"] = False
    fit = pb.survreg("Surv(time, status) ~ x", data, dist="lognormal")
    asked = {"times": [3], "measures": ["calibration_slope"]}
    assert estimates(pb.validate(fit, data, **asked)).item() == pytest.approx(1, abs=0.05)
    assert estimates(pb.validate(fit, data, calibration="cox", **asked)).item() > 1.1


@pytest.mark.parametrize(
    ("function", "formula", "options"),
    [
        (pb.coxph, f"{ONE} ~ x + strata(z > 0)", {"weights": "w"}),
        (pb.survreg, f"{ONE} ~ x", {"dist": "loglogistic"}),
        (pb.crr, f"{COMPETING} ~ x", {"etype": 2}),
        (pb.coxph, f"{COMPETING} ~ x", {"id": "id"}),
    ],
)
def test_a_fit_is_judged_as_the_column_of_its_risks(cohort, function, formula, options):
    fit = function(formula, cohort[:100], **options)
    asked = {"times": [4, 6]} | ({"etype": 2} if COMPETING in formula else {})
    new = cohort[60:].assign(x=lambda d: d.x.mask(d.id % 20 == 0))
    new[["a", "b"]] = fit.risk(new, **asked).to_numpy()
    column = formula.split("~")[0] + "~ cbind(a, b)"
    both = pb.validate({"fit": fit, "column": column}, new, subset="site > 0", **asked)
    assert (both.differences[["estimate", "std_error"]] == 0).all(axis=None)
    assert both.differences.p_value.isna().all()
    assert (both.n, both.n_dropped, both.calibration) == (80, 3, "binomial")


def test_models_are_scored_on_the_rows_that_all_can_predict(cohort):
    data = cohort.assign(other=cohort.other.mask(cohort.id < 15))
    both = pb.validate([f"{ONE} ~ risk", f"{ONE} ~ other"], data, **ASKED)
    assert (both.models, both.n, both.n_dropped) == (("risk", "other"), 145, 15)
    alone = pb.validate(f"{ONE} ~ risk", data[15:], **ASKED)
    pd.testing.assert_frame_equal(both.tidy().query("model == 'risk'"), alone.tidy())


def test_optimism_is_harrells_and_each_fit_gets_the_same_resample(cohort):
    data = cohort.assign(z=cohort.z.mask(cohort.id % 16 == 0))
    fits = [pb.coxph(f"{ONE} ~ {terms}", data, cluster="site") for terms in ("x", "x + z")]
    result = pb.validate(fits, **ASKED, replicates=2, seed=5)
    gaps = []
    for number in range(2):
        rows = pd.concat(data[data.site == site - 1] for site in drawn_units(6, 5, number))
        refits = [pb.coxph(fit.formula, rows) for fit in fits]
        own, original = (estimates(pb.validate(refits, each, **ASKED)) for each in (rows, data))
        gaps.append(own - original)
    table = result.tidy()
    assert_allclose(table.optimism, np.mean(gaps, axis=0), atol=1e-7)
    assert_allclose(table.apparent, estimates(pb.validate(fits, data, **ASKED)))
    assert_allclose(table.estimate, table.apparent - table.optimism)
    first, second = np.split(np.array(gaps)[:, table.measure != "ici"], 2, axis=1)
    resampled = np.var(second - first, axis=0, ddof=1)
    fixed = pb.validate(fits, data, **ASKED).differences.std_error ** 2
    variance = np.maximum(fixed, (fixed + resampled) / 2) + resampled / 2
    assert_allclose(result.differences.std_error**2, variance, rtol=1e-4)
    assert "overfitted" not in repr(pb.validate(fits[0], times=[6], measures=["auc"], replicates=8))


@pytest.mark.parametrize("is_fine_gray", [False, True])
def test_a_model_of_noise_is_corrected_to_chance(cohort, is_fine_gray):
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(160, 10))).add_prefix("n")
    formula, data = f"{COMPETING} ~ {' + '.join(noise)}", cohort.join(noise)
    fit = pb.crr(formula, data, etype=1) if is_fine_gray else pb.coxph(formula, data, id="id")
    result = pb.validate(fit, times=[6], etype=1, measures=["auc"], replicates=12)
    found = result.tidy().iloc[0]
    assert "badly overfitted" in repr(result)
    assert abs(found.estimate - 0.5) < found.apparent - 0.5
    assert found.conf_low < 0.5 < found.conf_high


def test_the_curves_agree_with_the_table_also_in_a_new_worker(cohort):
    result = pb.validate(f"{COMPETING} ~ risk", cohort, **ASKED, etype=1, weights="w")
    result, table = pickle.loads(pickle.dumps(result)), estimates(result)
    roc = result.roc_curve()
    area = (roc.specificity.diff() * roc.sensitivity.rolling(2).mean()).sum()
    assert area == pytest.approx(table["auc"])
    benefit = result.decision_curve().set_index("threshold")
    assert benefit.estimate[0.3] == pytest.approx(table["net_benefit"])
    assert benefit.estimate[0] == pytest.approx(benefit.treat_all[0])
    curve = result.calibration_curve()
    smooth = np.interp(cohort.risk, curve.predicted, curve.observed)
    distance = np.average(abs(smooth - cohort.risk), weights=cohort.w)
    assert distance == pytest.approx(table["ici"], abs=1e-3)


def test_the_draws_behind_the_calibration_index_do_not_turn_on_rounding_errors():
    for root in np.random.default_rng(0).normal(size=(30, 3, 3)):
        first, *others = (
            call("validate$evenly_spread_normals", root @ root.T * (1 + nudge))
            for nudge in (0, 1e-15, 3e-15, 1e-14)
        )
        assert_allclose(others, [first] * 3, atol=1e-8)
        assert_allclose(np.cov(np.reshape(first, (3, -1))), root @ root.T, atol=0.2)


def test_one_risk_for_all_is_at_chance_and_has_no_slope(cohort):
    result = pb.validate(f"{ONE} ~ risk", cohort.assign(risk=0.4), times=[6])
    found, observed = estimates(result), result.calibration_errors().observed[0]
    assert_allclose(found[["harrell_c", "uno_c", "auc", "ici"]], [0.5] * 3 + [observed - 0.4])
    assert np.isnan(found["calibration_slope"])
    assert "Not estimable in some rows: Calibration slope" in repr(result)


def test_risks_of_zero_and_one_are_calibrated_as_two_groups(cohort):
    data = cohort.assign(risk=cohort.risk.round(), status=1 + cohort.status % 2)  # none is censored
    result = pb.validate(f"{COMPETING} ~ risk", data, times=[6], etype=1)
    observed = ((data.status == 1) & (data.time <= 6)).groupby(data.risk).transform("mean")
    assert estimates(result)["ici"] == pytest.approx(abs(observed - data.risk).mean())
    assert "nearest other risk" in repr(result)
