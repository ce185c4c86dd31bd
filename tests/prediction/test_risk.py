"""Predicted risks and their errors, against survival's curves and against their definitions."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from cohorts import CAUSES, SINGLE, cohort, jackknife
from numpy.testing import assert_allclose
from plain_r import assert_same, run_r

import pybridge as pb

TIMES = [3, 8]
NEW = pd.DataFrame({"arm": ["a", "b"], "x": [-1.0, 0.5], "site": [1, 2], "o": [0.3, 0]})


@pytest.fixture(scope="module")
def data():
    return cohort(120)


def test_risks_and_errors_are_those_of_survivals_curves(data):
    large = cohort(1500, step=None).assign(x=lambda d: 2 * d.x)
    far = pd.DataFrame({"arm": "b", "x": [-9.0, 0, 3, 9, 14]})
    setup = f"""
      at <- function(fit, i) summary(survfit(fit, new[i, ]), times = c(3, 8))
      both <- function(fit) with(Map(rbind, at(fit, 1)[c("surv", "std.err")],
                                 at(fit, 2)[c("surv", "std.err")]), cbind(surv, std.err))
      states <- function(fit, rows) {{
        t(summary(survfit(fit, rows, se.fit = FALSE), times = c(3, 8))$pstate[, , 2])
      }}
      d$n <- d$id %% 3 + 1; large$status[large$status == 2 & large$id %% 2 == 0] <- 3
      cox <- coxph({SINGLE} arm + x + strata(site), d, weights = n)
      late <- coxph(Surv(entry, time, status > 0) ~ arm + x, d, ties = "breslow")"""
    code = {
        "cox": "both(cox)",
        "late": "both(late)",
        "tied": f"states(coxph({CAUSES} arm + x, d, id = id, weights = w), new)",
        "large": "states(coxph(Surv(time, factor(status)) ~ arm + x, large, id = id), far)",
    }
    expected = run_r(code, setup, {"d": data, "new": NEW, "large": large, "far": far})
    cox = pb.coxph(SINGLE + "arm + x + strata(site)", data.assign(n=data.id % 3 + 1), weights="n")
    late = pb.coxph("Surv(entry, time, status > 0) ~ arm + x", data, ties="breslow")
    for name, fit in {"cox": cox, "late": late}.items():
        assert_same(fit.survival(NEW, times=TIMES, se_fit=True)[["fit", "se_fit"]], expected[name])
    tied = pb.coxph(CAUSES + "arm + x", data, id="id", weights="w")
    assert_same(tied.risk(NEW, times=TIMES, etype=1), expected["tied"])
    large.loc[(large.status == 2) & (large.id % 2 == 0), "status"] = 3
    fit = pb.coxph("Surv(time, factor(status)) ~ arm + x", large, id="id")
    found = fit.risk(far, times=TIMES, etype=1).to_numpy().ravel("F")
    assert_allclose(found, expected["large"], rtol=0, atol=1e-9)


def everything(fit, etype, errors=False):
    """Two rows' risks, and the standardised ones with their contrasts; or the errors of those."""
    risk = fit.risk(NEW, times=TIMES, etype=etype, se_fit=errors)
    means = pb.standardize(fit, "arm", times=TIMES, etype=etype, quantity="risk")
    levels, contrasts = means.tidy(), means.contrasts
    if errors:
        return np.concatenate([np.ravel(risk["se_fit"]), levels.std_error, contrasts.std_error])
    differences, ratios = contrasts.estimate.to_numpy().reshape(2, -1)
    return np.concatenate([np.ravel(risk), levels.estimate, differences, np.log(ratios)])


@pytest.mark.parametrize(
    ("function", "formula", "options"),
    [
        (pb.coxph, SINGLE + "arm + x + offset(o) + strata(site)", {"subset": "id > 5"}),
        (pb.coxph, "Surv(entry, time, status > 0) ~ x + strata(arm)", {"id": "id"}),
        (pb.coxph, SINGLE + "strata(arm)", {}),
        (pb.coxph, "Surv(entry, time, factor(status)) ~ arm + x + offset(o)", {"id": "id"}),
        (pb.coxph, [CAUSES + "arm", "1:2 ~ x + strata(site)"], {"id": "id", "ties": "efron"}),
        (pb.coxph, [CAUSES + "arm", "1:2 + 1:3 ~ x / common"], {"id": "id"}),
        (pb.survreg, SINGLE + "arm + x + offset(o) + strata(site)", {}),
    ],
)
def test_robust_errors_are_the_infinitesimal_jackknifes(data, function, formula, options):
    etype = 1 if "factor" in str(formula) else None
    data = data.assign(x=data.x.mask((data.id == 9) & isinstance(formula, str)))
    refit = partial(function, formula, weights="w", cluster="family", **options)
    expected = jackknife(lambda data: everything(refit(data), etype), data)
    assert_allclose(everything(refit(data), etype, True), expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("options", "is_robust"),
    [
        ({"weights": "w"}, True),
        ({"cluster": "family"}, True),
        ({"id": "family"}, True),
        ({"robust": True}, True),
        ({"id": "id", "weights": "site"}, False),
        ({"weights": "w", "robust": False}, False),
    ],
)
def test_errors_without_coefficients_are_robust_when_they_would_be_with_one(
    data, options, is_robust
):
    # Twins with opposite x give it no effect, and no influence on the risk at zero.
    twins = pd.concat([data.assign(x=1), data.assign(x=-1, id=data.id + len(data))])
    fits = [pb.coxph(SINGLE + terms, twins, **options) for terms in ("x", "1")]
    assert fits[0].robust == is_robust
    assert_allclose(*(fit.risk(NEW.assign(x=0), times=TIMES, se_fit=True) for fit in fits))


def test_a_stratum_within_one_cluster_has_no_robust_errors(data):
    fit = pb.coxph(SINGLE + "arm + strata(family)", data, cluster="family")
    assert fit.risk(times=TIMES).notna().all(axis=None)
    assert (pb.standardize(fit, "arm", times=TIMES).tidy().std_error > 0).all()
    for ask in partial(fit.risk, se_fit=True), partial(pb.standardize, fit, "family"):
        with pytest.raises(pb.OptionError, match="all in one cluster"):
            ask(times=TIMES)


def test_an_infinite_covariate_is_refused(data):
    new, terms = NEW.assign(site=[1, 0]), "log(site) * x"
    cox = pb.coxph(SINGLE + terms, data)
    for ask in (
        partial(cox.survival, new, times=TIMES),
        partial(pb.survfit, cox, newdata=new),
        partial(pb.standardize, cox, "site", levels=[0]),
        partial(pb.survreg(SINGLE + "offset(log(site))", data).risk, new, times=TIMES),
        partial(pb.crr(CAUSES + terms, data, etype=1).risk, new, times=TIMES),
        partial(pb.coxph(CAUSES + terms, data, id="id").risk, new, times=TIMES, etype=1),
    ):
        with pytest.raises(pb.DataError, match="covariate is infinite"):
            ask()


def test_joining_steps_into_blocks_changes_the_errors_by_little():
    data = cohort(900, step=None)
    refit = partial(pb.coxph, CAUSES + "arm + x", id="id", weights="w", cluster="family")
    expected = jackknife(lambda data: everything(refit(data), 1), data)
    assert_allclose(everything(refit(data), 1, True), expected, rtol=0.02)


def test_fine_gray_errors_are_the_changes_that_a_copy_of_each_row_makes():
    data, copies = cohort(30, step=None, seed=3), 60
    many = data.loc[data.index.repeat(copies)]
    risk = pb.crr(CAUSES + "x", many, etype=1).risk(NEW, times=[5], se_fit=True)
    moved = [
        pb.crr(CAUSES + "x", pd.concat([many, data.loc[[row]]]), etype=1).risk(NEW, times=[5])
        for row in data.index
    ]
    changes = np.array(moved) - risk["fit"].to_numpy()
    assert_allclose(risk["se_fit"], np.sqrt(copies * (changes**2).sum(axis=0)), rtol=0.03)


def test_without_competing_events_fine_gray_is_a_robust_cox_fit(data):
    data = data[data.status < 2]
    cox = pb.coxph(SINGLE + "arm + x + strata(site)", data, ties="breslow", robust=True)
    fine_gray = pb.crr(CAUSES + "arm + x + strata(site)", data, etype=1)
    for errors in False, True:
        assert_allclose(everything(fine_gray, 1, errors), everything(cox, None, errors), rtol=1e-6)


def test_counts_as_weights_are_repeated_rows(data):
    data = data.assign(n=data.id % 3 + 1)
    repeated = data.loc[data.index.repeat(data.n)].assign(id=range(data.n.sum()))
    for etype, fit in [
        (None, partial(pb.coxph, SINGLE + "arm + x", ties="breslow")),
        (1, partial(pb.coxph, CAUSES + "arm + x", id="id", robust=False)),
        (None, partial(pb.survreg, SINGLE + "arm + x", dist="lognormal")),
    ]:
        found, expected = fit(data, weights="n"), fit(repeated)
        assert_allclose(everything(found, etype, True), everything(expected, etype, True), 1e-6)


def test_an_offset_is_a_covariate_with_a_known_coefficient(data):
    fit = pb.coxph(CAUSES + "arm + x", data, id="id")
    shifted = pb.coxph(CAUSES + "arm + x + offset(x + 2)", data, id="id")
    assert_allclose(everything(shifted, 2, True), everything(fit, 2, True), rtol=1e-6)


def test_a_row_that_lacks_one_causes_covariate_counts_for_the_other(data):
    data = data.assign(x=data.x.mask(data.id < 20))
    fit = pb.coxph([CAUSES + "arm", "1:2 ~ x"], data, id="id")
    first = pb.coxph("Surv(time, status == 1) ~ arm + x", data, ties="breslow")
    second = pb.coxph("Surv(time, status == 2) ~ arm", data, ties="breslow")
    either = fit.risk(times=TIMES, etype=1) + fit.risk(times=TIMES, etype=2)
    assert either.isna().sum().tolist() == [20, 20]
    assert_allclose(1 - either, first.survival(times=TIMES) * second.survival(times=TIMES), 1e-6)


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
def test_risk_and_survival_are_complements_with_their_limits(data, function):
    fit = function(SINGLE + "arm + pspline(x, df = 2) + strata(site)", data)
    new = pd.concat([NEW, NEW.assign(x=np.nan)]).set_axis(list("aabb"))
    asked = {"times": [8, 0, 3], "se_fit": True, "conf_level": 0.9}
    risk, survival = fit.risk(new, **asked), fit.survival(new, **asked)
    assert risk.index.equals(new.index)
    assert risk.isna().sum(axis=1).tolist() == [0, 0, 12, 12]
    assert (risk.xs(0, axis=1, level="time").dropna() == 0).all(axis=None)
    assert_allclose(risk["se_fit"], survival["se_fit"])
    assert_allclose(risk[["fit", "conf_low"]], 1 - survival[["fit", "conf_high"]])
    known = survival.xs(8, axis=1, level="time").dropna()
    margin = 1.6448536 * known.se_fit / (known.fit * -np.log(known.fit))
    assert_allclose(known.conf_low, known.fit ** np.exp(margin), rtol=1e-6)


def test_a_risk_is_unknown_past_its_strata_and_refused_past_them_all(data):
    data = data[(data.site == 1) | (data.time < 6)]
    fit = pb.coxph(CAUSES + "x + strata(site)", data, id="id")
    risk = fit.risk(NEW, times=[-1, *TIMES], etype=1, se_fit=True)
    assert risk["conf_high"].isna().to_numpy().tolist() == [[0, 0, 0], [0, 0, 1]]
    assert (fit.risk(NEW, times=[0], etype=1, se_fit=True) == 0).all(axis=None)
    with pytest.raises(pb.DataError, match="999 is past the end of follow-up"):
        fit.risk(NEW, times=[3, 999], etype=1)
    with pytest.raises(pb.DataError, match="8 is past the end of follow-up in one of the strata"):
        pb.standardize(fit, "x", levels=[0], times=TIMES, etype=1)
    with pytest.raises(pb.DataError, match="site=3"):
        fit.risk(NEW.assign(site=3), times=TIMES, etype=1)


@pytest.mark.parametrize(
    ("formula", "options", "asked", "message"),
    [
        (CAUSES + "x", {"id": "id"}, {}, "Set `etype` to one of"),
        (CAUSES + "x", {"id": "id"}, {"etype": 0}, "names no event"),
        (SINGLE + "x", {}, {"etype": 1}, "one kind of event"),
        (SINGLE + "x", {}, {"conf_level": 95}, "conf_level"),
        (SINGLE + "tt(x)", {"tt": "function(x, t, ...) x * t"}, {}, "tt.. term"),
        (SINGLE + "x + frailty(id %% 9, theta = 1)", {}, {"se_fit": True}, "sparse frailty"),
        ([CAUSES + "x", "1:2 + 1:3 ~ 1 / shared"], {"id": "id"}, {"etype": 1}, "each event"),
        (CAUSES + "x", {"id": "id", "istate": "arm"}, {"etype": 1}, "starts in one state"),
    ],
)
def test_what_has_no_risk_is_refused(data, formula, options, asked, message):
    with pytest.raises(pb.OptionError, match=message):
        pb.coxph(formula, data, **options).risk(NEW, times=TIMES, **asked)


def test_matched_sets_have_no_risk(data):
    fit = pb.clogit("status > 0 ~ x + strata(id %/% 4)", data, method="efron")
    for ask in partial(fit.risk, times=[1]), partial(pb.standardize, fit, "x", levels=[0]):
        with pytest.raises(pb.OptionError, match="conditional logistic"):
            ask()


def test_a_time_has_one_risk_whatever_others_are_asked(data):
    fit = pb.coxph(CAUSES + "arm + x", data, id="id")
    many = fit.risk(NEW, times=np.arange(60, 0, -1) / 4, etype=2, se_fit=True)
    one = fit.risk(NEW, times=[2], etype=2, se_fit=True)
    assert_allclose(many.xs(2, axis=1, level="time"), one)


@pytest.mark.parametrize("terms", ["arm", "arm + ns(x, 2)"])
def test_fine_gray_counts_no_subject_twice(data, terms):
    twice = pd.concat([data, data]).rename(columns={"id": "USUBJID"})
    with pytest.raises(pb.DataError, match="USUBJID has several rows"):
        pb.crr(CAUSES + terms, twice, etype=1)
