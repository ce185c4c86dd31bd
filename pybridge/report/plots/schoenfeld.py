"""Scaled Schoenfeld residuals, whose smooth estimates each coefficient over time."""

import numpy as np
from matplotlib.axes import Axes

from pybridge.errors import strict_arguments
from pybridge.models import PHTest
from pybridge.models.diagnostics import schoenfeld_smooths
from pybridge.models.estimates import Floats
from pybridge.replicates import check_count
from pybridge.report.plots.panels import (
    Names,
    Panels,
    chosen,
    documented_by,
    panels,
    require,
    returned,
)
from pybridge.report.plots.points import draw_cloud
from pybridge.report.plots.style import BAND, GREY, GUIDE, RED, name_axes
from pybridge.report.plots.time_axis import mark_times
from pybridge.results.labels import labelled
from pybridge.results.numerals import p_clause

TIME_TICKS = 5


@documented_by(PHTest.plot, "The result of `cox_zph`.")
@strict_arguments
def plot_schoenfeld(
    ph_test: PHTest, *, ax: Panels = None, terms: Names = None, df: int = 4, resid: bool = True
) -> Panels:
    """See `PHTest.plot`."""
    require(ph_test, PHTest, "plot_schoenfeld()", "cox_zph()")
    check_count("df", df, least=2)
    names = list(ph_test.residuals.columns)
    positions = chosen("terms", terms, names)
    x = np.asarray(ph_test.transformed_time, dtype=np.float64)
    times = ph_test.residuals.index.to_numpy()
    residuals = ph_test.residuals.to_numpy()[:, positions]
    variances = ph_test.variance.to_numpy().diagonal()[positions]
    smooths = schoenfeld_smooths(x, residuals, variances, df)
    axes = panels(ax, len(positions))
    for each, position, y, smooth in zip(axes, positions, residuals.T, smooths, strict=True):
        if resid:
            draw_cloud(each, x, y, color=GREY, alpha=0.45)
        each.axhline(np.nanmean(y), **{**GUIDE, "color": "black", "zorder": 2.5})
        if smooth is not None:
            each.plot(smooth.x, smooth.fit, color=RED, linewidth=1.8, zorder=3)
            band = {**BAND, "alpha": 0.25, "zorder": 2.4}
            each.fill_between(smooth.x, smooth.low, smooth.high, color=RED, **band)
        _name_panel(each, ph_test, position, is_smoothed=smooth is not None)
        if ph_test.transform != "identity":
            _mark_round_times(each, x, times)
    return returned(axes)


def _name_panel(ax: Axes, ph_test: PHTest, position: int, is_smoothed: bool) -> None:
    title, measure = labelled(ph_test.residuals.columns[position], ph_test.view().labels()), "β(t)"
    tests = ph_test.table.drop(index="GLOBAL", errors="ignore")
    # The S-Plus test is by coefficient, so it has no p-value for a term with several.
    if len(tests) == ph_test.residuals.shape[1]:
        title += f" ({p_clause(tests['p'].iloc[position])})"
        if tests["df"].iloc[position] > 1:
            measure = "Multiple of the effect"
    title += "" if is_smoothed else ": too few event times to smooth"
    name_axes(ax, _time_label(ph_test.transform), measure, title)


def _time_label(transform: str) -> str:
    scales = {"identity": "", "km": " (Kaplan–Meier scale)", "rank": " (ranks)", "log": " (log)"}
    return "Time" + scales.get(transform, " (transformed)")


def _mark_round_times(ax: Axes, x: Floats, times: Floats) -> None:
    """Ticks at round times, evenly spread along the transformed axis."""
    places, first = np.unique(x, return_index=True)
    evenly = places[0] + np.ptp(places) * (np.arange(TIME_TICKS) + 0.5) / TIME_TICKS
    exact = np.interp(evenly, places, times[first])
    for digits in range(2, 12):
        rounded = np.unique([float(f"{time:.{digits}g}") for time in exact])
        if len(rounded) == len(np.unique(exact)):
            break
    rounded = rounded[(rounded >= times.min()) & (rounded <= times.max())]
    order = np.argsort(times)
    mark_times(ax, np.interp(rounded, times[order], x[order]), rounded)
