"""What is compared between two results that should be the same."""

import re

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import pybridge as pb

LIMITS = ["estimate", "std_error", "conf_low", "conf_high"]


def assert_close(found, expected, label="", tolerance=2e-4):
    found, expected = (np.asarray(values, dtype=float) for values in (found, expected))
    assert found.shape == expected.shape, f"{label}: shapes {found.shape} and {expected.shape}"
    size = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    assert_allclose(found, expected, tolerance, tolerance * 0.05 * size + 1e-9, err_msg=label)


def assert_same_numbers(found, expected, leave_out=(), only=None):
    for name in expected.keys() - set(leave_out) if only is None else expected.keys() & set(only):
        assert_close(found[name], expected[name], name)


def some_times(case):
    """Times at which every curve is under way, and which no observed time is near."""
    return case.data.time.quantile([0.3, 0.5]).to_numpy() * 1.00123


def some_rows(case, result):
    return case.data[result.rows.used].iloc[[0, 5, -1]]


def numbers_of(result, rows, times):
    """By name. `rows` are new data, and `times` are in the result's own unit."""
    if isinstance(result, pb.Curves):
        return numbers_of_curves(result, times)
    table = result.tidy()
    found = {
        "estimates": table.estimate,
        "errors": table.std_error,
        "loglik": result.loglik,
        "test": [result.overall_test.statistic * (result.overall_test.df > 0)],
    }
    if "tt(" in result.formula:
        return found
    if getattr(result, "states", None):
        return found | numbers_of_states(result, rows, times)
    found["survival"] = result.survival(rows, times=times)
    if "frailty" not in result.formula:
        found["risk"] = result.risk(rows, times=times, se_fit=True)
    if isinstance(result, pb.SurvregFit):
        return {**found, "quantiles": result.predict(rows, "quantile", se_fit=True)}
    curves = numbers_of_curves(pb.survfit(result, newdata=rows), times)
    found |= {f"curve {name}": values for name, values in curves.items()}
    if result.coef.filter(regex="^(?!gauss:|gamma:)").notna().any() and result.ties != "exact":
        # A penalty applies to the terms times g(t) too, so the unit of time may then only shift g.
        transform = "log" if "(v" in result.formula else "identity"
        found["proportionality"] = [pb.cox_zph(result, transform).table.chisq["GLOBAL"]]
    return found


def is_competing(fit):
    return all(transition.startswith("1:") for transition in fit.coef_by_transition())


def numbers_of_states(fit, rows, times):
    found = {}
    if not re.search("offset|x:arm.*strata|strata.*x:arm", fit.formula):
        # Each row has a curve in every stratum, in the order of their labels.
        found["curve values"] = np.sort(pb.survfit(fit, newdata=rows).at(times).estimate)
    if "curve values" in found and "at" not in fit.specification.columns and is_competing(fit):
        found["risk"] = fit.risk(rows, times=times, etype="relapse", se_fit=True)
    is_unweighted = {"w", "count"}.isdisjoint(fit.specification.columns)
    if "strata" not in fit.formula and is_unweighted and fit.coef.notna().any():
        found["proportionality"] = [pb.cox_zph(fit, "identity").table.chisq["GLOBAL"]]
    return found


def numbers_of_curves(curves, times):
    at, means = curves.at(times), curves.rmean(times[-1])
    return {
        "values": at.estimate,
        "limits": at[LIMITS].where(at.estimate.between(1e-6, 1 - 1e-6)),
        "hazard": at[["cumhaz", "cumhaz_std_error"]],
        "at risk": at.n_risk,
        "means": means[["estimate", "std_error"]],
    }


def area_under(table, start, horizon):
    steps = table[table.time < horizon]
    first = float(pd.isna(table.state.iloc[0]) or table.state.iloc[0] == "(s0)")
    return np.diff([start, *steps.time, horizon]) @ [first, *steps.estimate]
