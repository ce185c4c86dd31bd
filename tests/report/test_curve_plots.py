import pickle

import numpy as np
import pandas as pd
import pytest
from plain_r import assert_same, run_r
from report.reading import height, legend, points, steps, texts

import pybridge as pb

TIMES = [100, 500, 1500, 2500]
FORMULA = "Surv(time, status) ~ rx"


@pytest.fixture(scope="module")
def curves(colon):
    return pb.survfit(FORMULA, colon)


@pytest.fixture(scope="module")
def competing():
    rows = pb.datasets.survival("mgus2")
    cause = np.where(rows.pstat == 1, "pcm", np.where(rows.death == 1, "death", "censor"))
    return rows.assign(cause=pd.Categorical(cause, ["censor", "pcm", "death"]))


@pytest.fixture(scope="module")
def in_r():
    setup = f"""
    d <- colon[colon$etype == 2, ]
    s <- summary(survfit({FORMULA}, d), times = c({", ".join(map(str, TIMES))}))
    mgus2$cause <- factor(with(mgus2, ifelse(pstat == 1, 1, 2 * death)), 0:2)
    m <- summary(survfit(Surv(ptime, cause) ~ sex, mgus2), times = c(0, 100, 200))
    """
    expressions = {
        "survival": "s$surv", "event": "1 - s$surv", "cumhaz": "s$cumhaz",
        "cloglog": "log(-log(s$surv))", "lower": "s$lower", "upper": "s$upper",
        "at_risk": "s$n.risk", "censored": "sort(unique(d$time[d$status == 0 & d$rx == 'Obs']))",
        "incidence": "m$pstate[, 2:3]", "state_at_risk": "m$n.risk[, 1]",
    }  # fmt: skip
    return run_r(expressions, setup)


def counts(ax):
    return [float(text.replace(",", "")) for text in texts(ax) if text[0].isdigit()]


@pytest.mark.parametrize("fun", ["survival", "event", "cumhaz", "cloglog"])
def test_lines_have_rs_values_on_each_scale(curves, in_r, fun):
    drawn = np.concatenate([height(line, TIMES) for line in steps(curves.plot(fun=fun))])
    known = np.isfinite(in_r[fun])
    np.testing.assert_array_equal(np.isfinite(drawn), known)
    assert_same(drawn[known], in_r[fun][known])


def test_bands_marks_and_table_have_rs_values(curves, in_r):
    ax = curves.plot(times=TIMES)
    limits = zip(in_r["lower"].reshape(3, -1), in_r["upper"].reshape(3, -1), strict=True)
    for band, (lower, upper) in zip(ax.collections, limits, strict=True):
        [outline] = band.get_paths()
        for time, low, high in list(zip(TIMES, lower, upper, strict=True))[1:]:
            probes = [(time + 0.01, y) for y in (low - 1e-6, low + 1e-6, high - 1e-6, high + 1e-6)]
            assert outline.contains_points(probes).tolist() == [False, True, True, False]
    assert_same(points(ax)[0][0], in_r["censored"])
    assert_same(counts(ax), in_r["at_risk"])
    assert legend(ax) == ["rx=Obs", "rx=Lev", "rx=Lev+5FU"]
    assert all(tuple(line.get_xydata()[0]) == (0, 1) for line in steps(ax))


def test_competing_risks_show_each_cause_and_count_those_still_at_risk(competing, in_r):
    curves = pb.survfit("Surv(ptime, cause) ~ sex", competing)
    ax = curves.plot(times=[0, 100, 200])
    assert legend(ax) == ["pcm: sex=F", "death: sex=F", "pcm: sex=M", "death: sex=M"]
    drawn = [height(steps(ax)[i], [0, 100, 200]) for i in (0, 2, 1, 3)]
    assert_same(np.concatenate(drawn), in_r["incidence"])
    assert_same(counts(ax), in_r["state_at_risk"])
    assert ax.get_ylabel() == "Cumulative incidence"
    assert curves.plot(states="(s0)").get_ylabel() == "Probability in state"


def test_the_table_counts_only_those_who_have_entered():
    rows = pd.DataFrame({"entry": [0, 0, 4, 4], "time": [6, 8, 7, 9], "status": [1, 1, 0, 1]})
    ax = pb.survfit("Surv(entry, time, status) ~ 1", rows).plot(times=[1, 3, 5])
    assert counts(ax) == [2, 2, 4]


def test_a_default_tick_does_not_fall_just_after_an_event():
    rows = pd.DataFrame({"time": [0.1, 0.3, 0.3, 0.6], "status": 1 - np.eye(4, dtype=int)[0]})
    assert counts(pb.survfit("Surv(time, status) ~ 1", rows).plot()) == [4, 4, 3, 3, 1, 1, 1]


def test_a_conditional_curve_starts_at_its_start_time(colon):
    [line] = steps(pb.survfit("Surv(time, status) ~ 1", colon, start_time=365).plot())
    assert tuple(line.get_xydata()[0]) == (365, 1)


def test_medians_test_and_labels_are_added_on_request(curves):
    ax = curves.plot(median=True, p_value=True, labels=["a", "_b", "c"])
    upright = [line.get_xdata()[0] for line in ax.lines if list(line.get_ydata()) == [0, 0.5]]
    assert upright == [2083, 2152]
    assert ax.get_legend().get_title().get_text() == "Log-rank p = 0.003"
    assert legend(ax) == ["a", "_b", "c"]


def test_a_models_curves_claim_no_subjects_of_their_own(lung):
    fit = pb.coxph("Surv(time, status) ~ age", lung)
    curves = pb.survfit(fit, newdata=pd.DataFrame({"age": [50, 70]}))
    ax = curves.plot()
    assert (len(steps(ax)), texts(ax), points(ax)) == (2, [], [])
    with pytest.raises(pb.OptionError, match="no numbers at risk"):
        curves.plot(risk_table=True)


def test_many_groups_stay_distinct_or_say_how_many_they_are(colon):
    rows = colon.assign(few=colon.id % 20, many=colon.id % 40)
    ax = pb.survfit("Surv(time, status) ~ few", rows).plot()
    assert len({(line.get_color(), line.get_linestyle()) for line in steps(ax)}) == 20
    ax = pb.survfit("Surv(time, status) ~ many", rows).plot()
    assert (len(steps(ax)), ax.get_legend().get_title().get_text()) == (40, "40 curves")


def test_a_large_curve_is_thinned_by_less_than_the_eye_sees(large):
    curves = pb.survfit("Surv(time, status) ~ 1", large)
    [line], exact = steps(curves.plot()), curves.tidy()
    assert len(line.get_xdata()) < 1500
    assert np.abs(height(line, exact["time"]) - exact["estimate"]).max() < 0.002


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fun": "log"}, "'survival', 'event'"),
        ({"fun": "cumhaz", "median": True}, "`median` goes with"),
        ({"states": "a"}, "multi-state"),
        ({"labels": ["a"]}, "each of the 3 curves"),
        ({"xlim": (5, 1)}, "two increasing times"),
        ({"times": []}, "finite numbers"),
        ({"colour": "red"}, "It takes: ax, fun"),
        ({"ax": "left"}, "matplotlib axes"),
    ],
)
def test_bad_options_are_refused(curves, options, message):
    with pytest.raises(pb.OptionError, match=message):
        curves.plot(**options)


def test_a_log_rank_test_that_would_ignore_weights_is_refused(tiny):
    with pytest.raises(pb.OptionError, match="`weights`"):
        pb.survfit("Surv(time, status) ~ g", tiny, weights="w").plot(p_value=True)


def test_a_log_rank_test_that_would_count_a_subject_twice_is_refused(lung, tmp_path):
    once, formula = lung.assign(USUBJID=[f"PT-{i}" for i in lung.index]), "Surv(time, status) ~ sex"
    twice = pd.concat([once.assign(assessor=1), once.assign(assessor=2)])
    curves = pb.survfit(formula, twice)
    for option in "p_value", "hazard_ratio":
        with pytest.raises(pb.DataError, match="USUBJID has several rows in one arm for 228"):
            curves.plot(**{option: True})
    assert b"PT-1" not in pickle.dumps(curves)
    page = pb.write_report(curves, tmp_path / "page.html", verify=False).read_text("utf-8")
    assert "Not available. USUBJID has several rows" in page
    assert "PT-" not in page
    stacked = twice.assign(PARAMCD=twice.assessor, PARAM=twice.assessor * 2)
    assert pb.survfit(formula + " + strata(PARAM)", stacked).plot(p_value=True).get_legend()
    ax = pb.survfit(formula, twice, subset="assessor == 1").plot(p_value=True)
    assert ax.get_legend().get_title().get_text() == "Log-rank p = 0.001"


def test_the_p_value_that_was_given_is_drawn(curves, colon):
    def drawn(given, of=curves):
        title = of.plot(p_value=given).get_legend().get_title()
        assert not title.get_parse_math()
        return title.get_text()

    formula = "Surv(time, status) ~ rx + strata(node4)"
    tests = {
        "stratified": f"survdiff({formula}, d)$pvalue",
        "peto": "survdiff(Surv(time, status) ~ rx, d, rho = 1)$pvalue",
        "subset": f"survdiff({formula}, d, subset = sex == 0)$pvalue",
    }
    p = {name: v[0] for name, v in run_r(tests, "d <- subset(colon, etype == 2)").items()}
    assert drawn(pb.survdiff(formula, colon)) == f"Stratified log-rank p = {p['stratified']:.3f}"
    peto = pb.survdiff("Surv(time, status) ~ rx", colon, rho=1)
    assert drawn(peto) == f"G-rho (rho = 1) p = {p['peto']:.3f}"
    women = pb.survfit(formula, colon, subset="sex == 0")
    assert drawn(True, women) == f"Stratified log-rank p = {p['subset']:.3f}"
    given = [np.float32(0.25), 0, 1, "$p$ = .2"]
    assert list(map(drawn, given)) == ["p = 0.250", "p < 0.001", "p = 1.000", "$p$ = .2"]
    for bad in 5, float("nan"), [0.1], curves:
        with pytest.raises(pb.OptionError, match="`p_value` takes"):
            drawn(bad)
    with pytest.raises(pb.OptionError, match="`cluster`"):
        drawn(True, pb.survfit("Surv(time, status) ~ rx + cluster(id)", colon))


def test_a_plot_states_the_level_and_method_of_its_intervals(lung):
    curves = pb.survfit("Surv(time, status) ~ sex", lung, conf_int=0.9, conf_type="log-log")
    assert curves.plot().get_title("right") == "90% pointwise confidence intervals (log-log)"
    assert curves.plot(fun="cumhaz").get_title("right").endswith("(plain)")
    assert curves.plot(conf_int=False).get_title("right") == ""
