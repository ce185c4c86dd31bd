"""Refits in the real peers. Where a verdict is `explained`, its setting is checked on its own."""

import dataclasses
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from plain_r import run_r

import pybridge as pb
from pybridge.testing import assert_matches_r
from pybridge.verification import PEERS, sample, verify

TINY = "Surv(time, status) ~ x + g"
ENTRY = "Surv(entry, time, status) ~ x + g"


def row(found, peer, quantity):
    return found.table.set_index(["peer", "quantity"]).loc[peer, quantity]


def compared(found):
    """The peers that gave something, once it is certain that none failed or differs."""
    table = found.table
    assert found.passed, found
    assert not table["cause"].str.contains("failed").any(), found
    return set(table.loc[table["verdict"] != "unsupported", "peer"])


def test_cox_fit_agrees_in_every_peer_on_plain_r_s_numbers(lung):
    found = verify(pb.coxph("Surv(time, status) ~ ph.ecog", lung))
    expressions = {
        "coefficients": "coef(f)",
        "standard errors": "sqrt(vcov(f))",
        "log-likelihood": "logLik(f)",
        "concordance": "concordance(f)$concordance",
    }
    r = run_r(expressions, "f <- coxph(Surv(time, status) ~ ph.ecog, lung)")
    assert compared(found) == set(PEERS)
    rows = found.table[found.table["quantity"].isin(r)]
    assert len(rows) == 9
    assert set(rows["verdict"]) == {"agrees"}
    for side in ("r_value", "peer_value"):
        np.testing.assert_allclose(rows[side], [r[name][0] for name in rows["quantity"]], rtol=1e-6)


def test_heavy_ties_within_strata_are_refitted_with_robust_errors(lung):
    rows = lung.assign(time=np.ceil(lung.time / 100), w=1 + lung.age % 3)
    fit = pb.coxph(
        "Surv(time, status) ~ age + ph.ecog + strata(sex)", rows, weights="w", robust=True
    )
    found = verify(fit, peers="lifelines")
    assert compared(found) == {"lifelines"}
    assert row(found, "lifelines", "coefficients")["verdict"] == "agrees"
    assert row(found, "lifelines", "standard errors")["remaining"] < 1e-6


def test_only_the_conventions_that_matter_are_named(tiny):
    tied = row(verify(pb.coxph(TINY, tiny)), "scikit-survival", "baseline hazard")
    untied = tiny.assign(time=tiny["time"] + np.arange(16) / 100)
    plain = row(verify(pb.coxph(TINY, untied)), "scikit-survival", "baseline hazard")
    assert tied["verdict"] == plain["verdict"] == "explained"
    assert "Breslow" in tied["cause"]
    assert plain["setting"] == "basehaz(fit, centered=False)"
    assert plain["remaining"] < 1e-6 < 1e-3 < plain["difference"]


@pytest.mark.parametrize("ties", ["breslow", "exact"])
def test_a_peer_without_the_fit_s_ties_is_explained_by_its_own(tiny, ties):
    found = verify(pb.coxph(TINY, tiny, ties=ties))
    coefficients = row(found, "lifelines", "coefficients")
    assert compared(found) == set(PEERS)
    assert (coefficients["verdict"], coefficients["setting"]) == ("explained", 'ties="efron"')
    assert coefficients["peer_value"] == pytest.approx(
        {"x": 0.7390213, "g": 0.48015}[coefficients["item"][0]]
    )


@pytest.mark.parametrize(
    ("formula", "options", "peers"),
    [
        ("Surv(time, status) ~ x + strata(g)", {}, "lifelines statsmodels"),
        ("Surv(time, status) ~ x * strata(g)", {}, "lifelines statsmodels"),
        (TINY, {"weights": "w"}, "lifelines"),
        (TINY, {"cluster": "id"}, "lifelines scikit-survival statsmodels"),
        (TINY, {"robust": True, "subset": "time > 1"}, "lifelines scikit-survival statsmodels"),
        (ENTRY, {"cluster": "id"}, "lifelines statsmodels"),
        ("Surv(time, status) ~ x + offset(w / 3)", {}, "statsmodels"),
        ("Surv(time, status) ~ x + I(2 * x) + g", {}, "lifelines scikit-survival statsmodels"),
        ("Surv(time, status) ~ I(x + 200) + g", {}, "lifelines scikit-survival statsmodels"),
    ],
)
def test_cox_models_pass_in_the_peers_that_have_them(tiny, formula, options, peers):
    assert compared(verify(pb.coxph(formula, tiny, **options))) == set(peers.split())


def test_statsmodels_counts_a_row_at_its_entry_time(tiny):
    found = row(verify(pb.coxph(ENTRY, tiny), peers="statsmodels"), "statsmodels", "coefficients")
    assert found["verdict"] == "explained"
    assert "entry time" in found["cause"]
    later = pb.coxph(ENTRY, tiny.assign(entry=tiny["entry"] + 1e-3))
    assert verify(later, peers="statsmodels").table["verdict"][0] == "agrees"


def test_statsmodels_score_of_a_row_that_spans_no_event(tiny):
    idle = tiny.iloc[[0]].assign(entry=5.2, time=5.4, status=0)
    fit = pb.coxph(ENTRY, pd.concat([tiny, idle]), ties="breslow")
    found = row(verify(fit, peers="statsmodels"), "statsmodels", "score residuals")
    assert np.allclose(fit.residuals("score").iloc[-1], 0)
    assert found["verdict"] == "explained"
    assert "holds no event" in found["cause"]


def test_concordance_of_start_stop_rows_leaves_r_alive():
    fit = pb.coxph("Surv(start, stop, event) ~ age + transplant", pb.datasets.survival("heart"))
    assert row(verify(fit, peers="lifelines"), "lifelines", "concordance")["verdict"] == "explained"


@pytest.mark.parametrize(
    ("formula", "options", "peer"),
    [
        (TINY, {}, "lifelines"),
        (TINY, {"dist": "lognormal", "weights": "w"}, "lifelines"),
        (TINY, {"dist": "loglogistic", "cluster": "id"}, "lifelines"),
        (TINY, {"dist": "gaussian"}, "lifelines"),
        ("Surv(time - 5, status) ~ x + offset(w)", {"dist": "logistic"}, "lifelines"),
        ("Surv(time, status) ~ x + strata(g)", {}, "lifelines"),
        ('Surv(time, status, type = "left") ~ x', {"dist": "extreme"}, "lifelines"),
        ('Surv(time, time + 2, status * 3, type = "interval") ~ x', {}, "lifelines"),
        (TINY, {"dist": "exponential", "weights": "w"}, "statsmodels"),
        ("Surv(time, status) ~ x + offset(w)", {"scale": 0.7}, "statsmodels"),
    ],
)
def test_parametric_models_pass(tiny, formula, options, peer):
    found = verify(pb.survreg(formula, tiny, **options))
    assert compared(found) == {peer}
    assert row(found, peer, "log-likelihood")["verdict"] == "agrees"


def test_weibull_shape_is_converted(lung):
    found = row(verify(pb.survreg("Surv(time, status) ~ sex", lung)), "lifelines", "log scale")
    assert found["verdict"] == "explained"
    assert found["peer_value"] == pytest.approx(-found["r_value"])


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("Surv(time, status) ~ g", {}),
        ("Surv(time, status) ~ 1", {"conf_int": 0.9, "stype": 2, "ctype": 2}),
        ("Surv(entry, time, status) ~ 1", {"conf_type": "plain"}),
        ("Surv(time, status) ~ g", {"weights": "id", "conf_lower": "peto"}),
    ],
)
def test_curves_pass(tiny, formula, options):
    assert compared(verify(pb.survfit(formula, tiny, **options))) >= {"lifelines", "statsmodels"}


def test_the_named_setting_makes_intervals_agree(lung):
    limits = "survival lower limits"
    usual = row(verify(pb.survfit("Surv(time, status) ~ sex", lung)), "lifelines", limits)
    assert usual["setting"] == 'conf_type="log-log"'
    changed = verify(pb.survfit("Surv(time, status) ~ sex", lung, conf_type="log-log"))
    assert set(changed.table["verdict"]) == {"agrees"}


def test_median_on_a_plateau():
    data = pd.DataFrame({"time": [1, 2, 4, 8], "status": [1, 1, 1, 0]})
    table = verify(pb.survfit("Surv(time, status) ~ 1", data)).table.query("quantity == 'median'")
    assert set(table["verdict"]) == {"explained"}
    assert set(table["r_value"]) == {3}
    assert set(table["peer_value"]) <= {2, 4}


def test_median_limit_of_a_band_that_rises_again():
    data = pd.DataFrame({"entry": [0] * 4 + [2] * 30, "time": [1, *range(3, 36)]})
    curves = pb.survfit("Surv(entry, time, time < 9) ~ 1", data, conf_type="log-log")
    assert curves.tidy()["conf_low"][0] < 0.5
    found = row(verify(curves, peers="lifelines"), "lifelines", "median lower limit")
    assert found["peer_value"] == 1 != found["r_value"]
    assert found["verdict"] == "explained"


@pytest.mark.parametrize(
    ("right", "rho", "peers"),
    [("ph.ecog", 0, 3), ("sex", 1, 2), ("sex + strata(ph.ecog)", 0, 1)],
)
def test_log_rank_agrees(lung, right, rho, peers):
    found = verify(pb.survdiff(f"Surv(time, status) ~ {right}", lung, rho=rho))
    assert found.counts == {"agrees": peers, "explained": 0, "differs": 0, "unsupported": 3 - peers}


def test_no_convention_explains_a_coefficient_off_by_one_percent(tiny):
    fit = pb.coxph(TINY, tiny.assign(time=tiny["time"] + np.arange(16) / 100), ties="breslow")
    wrong = dataclasses.replace(fit.estimates, values=fit.estimates.values * [1.01, 1])
    found = verify(dataclasses.replace(fit, estimates=wrong))
    assert set(found.table.query("quantity == 'coefficients'")["verdict"]) == {"differs"}
    assert not found
    with pytest.raises(AssertionError, match="No known convention"):
        assert_matches_r(dataclasses.replace(fit, estimates=wrong))


@pytest.mark.parametrize(
    "make",
    [
        lambda d: pb.coxph("Surv(time, status) ~ ridge(x, theta = 1)", d),
        lambda d: pb.coxph("Surv(time, status) ~ 1", d),
        lambda d: pb.survreg(TINY, d, dist="t"),
        lambda d: pb.survfit(pb.coxph(TINY, d)),
    ],
)
def test_nothing_compared_is_not_a_pass(tiny, make):
    found = verify(make(tiny))
    assert found.counts["unsupported"] == len(found.table) == 3
    assert not found.passed
    with pytest.raises(AssertionError, match="nothing was compared"):
        assert_matches_r(make(tiny))


def test_a_peer_that_stops_far_from_the_maximum_differs(tiny):
    found = verify(pb.coxph("Surv(time, status) ~ I(x + 2000) * g", tiny), peers="lifelines")
    assert found.table["verdict"][0] == "differs"
    assert found.notes[0].startswith("lifelines warned")


def test_a_missing_peer_shows_as_missing(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "sksurv", None)
    found = verify(pb.coxph(TINY, tiny), peers=["scikit-survival"])
    assert "not installed" in found.table["cause"].item()
    assert not found.passed


def test_a_failing_peer_shows_as_failed():
    data = pd.DataFrame(
        {"entry": [0, 2, 2, 2, 2], "time": [1, 3, 4, 5, 6], "status": [1, 1, 1, 1, 0]}
    )
    found = verify(pb.survfit("Surv(entry, time, status) ~ 1", data), peers="lifelines")
    assert found.table["verdict"].item() == "unsupported"
    assert "lifelines failed: StatError" in found.table["cause"].item()


def test_slow_parts_are_left_out_of_large_fits(tiny, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS_FOR_SLOW_PARTS", 10)
    found = verify(pb.coxph(TINY, tiny))
    assert "quadratic" in row(found, "lifelines", "score residuals")["cause"]
    assert row(found, "lifelines", "coefficients")["verdict"] == "agrees"


def test_a_saved_fit_is_verified_like_a_new_one(tiny, tmp_path):
    fit = pb.coxph(TINY, tiny, ties="breslow", cluster="id")
    saved = pb.read_rds(fit.to_rds(tmp_path / "fit.rds"))
    assert verify(saved).table["verdict"].tolist() == verify(fit).table["verdict"].tolist()


def test_result_pickles_and_displays(tiny):
    found = pickle.loads(pickle.dumps(verify(pb.survfit("Surv(time, status) ~ x < 1", tiny))))
    assert list(found.table)[:5] == ["peer", "quantity", "difference", "verdict", "cause"]
    assert 'conf_type="log-log"' in repr(found)
    assert "x &lt; 1" in found._repr_html_()


def test_assertion_can_forbid_explained_differences(tiny):
    fit = pb.coxph(TINY, tiny)
    assert assert_matches_r(fit, peers="scikit-survival").passed
    with pytest.raises(AssertionError, match="only under other conventions"):
        assert_matches_r(fit, peers="scikit-survival", allow_explained=False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"peers": "sas"}, "lifelines"),
        ({"peers": []}, "lifelines"),
        ({"against": 3}, "takes a fitted model"),
        ({"against": "sas.csv", "peers": "lifelines"}, "does not go with"),
        ({"fit": TINY}, "takes a result of"),
        ({"tolerance": 1}, "has no argument"),
    ],
)
def test_bad_arguments_are_refused(tiny, arguments, message):
    with pytest.raises(pb.OptionError, match=message):
        verify(**{"fit": pb.coxph(TINY, tiny), **arguments})
