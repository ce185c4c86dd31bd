"""Curves: their picture, their medians and values, and the test between them."""

import pandas as pd

from pybridge.models import Curves
from pybridge.report.curve_facts import VALUES, has_own_rows, log_rank_of
from pybridge.report.numerals import interval_text, number_text, p_clause, percent, time_text
from pybridge.report.page import Blocks, Text, picture, table
from pybridge.report.plots import plot_curves
from pybridge.report.plots.time_axis import time_ticks

MOST_LINES = 60


def curves_name(curves: Curves) -> str:
    return curves.method.removesuffix(" curves") + " curves"


def overview(curves: Curves) -> Blocks:
    yield from (Text(f"Warning: {warning}", "warning") for warning in curves.warnings)
    ax = plot_curves(curves)
    bands = (
        f", with pointwise {percent(curves.conf_level or 0)} intervals" if ax.collections else ""
    )
    yield picture(f"{curves_name(curves)}{bands}.", ax)


def summary(curves: Curves) -> Blocks:
    counts = curves.glance()
    frame = _keys(curves, counts).assign(Rows=counts["n"], Events=counts["n_events"])
    if not has_own_rows(curves):
        frame = _keys(curves, counts)
    if not curves.states:
        medians = curves.median()[VALUES].map(time_text).to_numpy()
        pattern = "{} ({} to {})" if _level(curves) else "{}"
        frame[f"Median{_level(curves)}"] = [pattern.format(*row) for row in medians]
    means = curves.rmean()
    frame["Restricted mean (SE)"] = [
        f"{number_text(mean, 4)} ({number_text(error)}){' *' * is_past}"
        for mean, error, is_past in zip(
            means["estimate"], means["std_error"], means["extrapolated"], strict=True
        )
    ]
    caption = f"The curves in summary. The mean is up to time {time_text(means['horizon'].max())}."
    caption += " * The curve ends sooner, and is taken as level from there." * bool(
        means["extrapolated"].any()
    )
    yield table(caption, frame, text=1 + bool(curves.states), most=MOST_LINES)


def values(curves: Curves) -> Blocks:
    seen = curves.tidy()["time"]
    ticks = time_ticks((min(0, seen.min()), seen.max()))
    found = curves.at(list(ticks[1:] if len(ticks) > 1 else [seen.max()]))
    frame = _keys(curves, found).assign(Time=found["time"].map(time_text))
    if has_own_rows(curves):
        frame["At risk"] = found["n_risk"]
    name = "Probability" if curves.states else "Survival"
    frame[name + _level(curves)] = pd.Series(_intervals(found)).where(
        found["estimable"], "not estimable"
    )
    yield table("The curves at round times.", frame, text=1 + bool(curves.states), most=MOST_LINES)


def comparison(curves: Curves) -> Blocks:
    test = log_rank_of(curves)
    statistic = f"χ² = {number_text(test.chisq)} on {test.df} df"
    yield Text(f"The log-rank test gives {statistic}, {p_clause(test.p_value)}.", "finding")
    frame = test.tidy().set_axis(["Curve", "Rows", "Events", "Expected"], axis=1)
    frame["Expected"] = [f"{count:,.1f}" for count in frame["Expected"]]
    yield table("Events observed, and expected if the curves were equal.", frame, most=MOST_LINES)


def _keys(curves: Curves, rows: pd.DataFrame) -> pd.DataFrame:
    keys = ["curve", "state"] if curves.states else ["curve"]
    return rows[keys].astype(str).rename(columns=str.title)


def _level(curves: Curves) -> str:
    return f" ({percent(curves.conf_level)} CI)" if curves.conf_level else ""


def _intervals(rows: pd.DataFrame) -> list[str]:
    return [interval_text(*row) for row in rows[VALUES].to_numpy()]
