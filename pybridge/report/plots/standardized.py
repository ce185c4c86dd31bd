"""Adjusted curves, or their differences or ratios, with pointwise intervals."""

from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.axes import Axes

from pybridge.report.plots.panels import one_panel
from pybridge.report.plots.ratio_axis import interval_limits, plain_log_ticks
from pybridge.report.plots.style import BAND, GUIDE, add_legend, line_style, name_axes

if TYPE_CHECKING:
    from pybridge.prediction.standardization import StandardizedCurves


def plot_standardized(
    result: "StandardizedCurves",
    table: pd.DataFrame,
    contrast: str | None,
    is_stepped: bool,
    conf_int: bool,
    ax: Axes | None,
) -> Axes:
    ax = one_panel(ax)
    lines, labels = [], []
    for level, rows in table.groupby("level", sort=False):
        style = line_style(result.levels.index(level))
        drawstyle = "steps-post" if is_stepped else "default"
        lines += ax.plot(rows["time"], rows["estimate"], drawstyle=drawstyle, **style)
        labels.append(f"{level} against {result.reference}" if contrast else str(level))
        if conf_int:
            step: Any = "post" if is_stepped else None
            limits = rows["conf_low"], rows["conf_high"]
            ax.fill_between(rows["time"], *limits, step=step, color=style["color"], **BAND)
    ax.margins(x=0)
    if contrast:
        ax.axhline(float(contrast == "ratio"), **GUIDE)
    else:
        ax.set_ylim(0, 1.02 if result.quantity == "survival" else None)
    if contrast == "ratio":
        ax.set_yscale("log")
        ax.set_ylim(interval_limits(table[["conf_low", "conf_high"]].dropna().to_numpy(), True))
        plain_log_ticks(ax.yaxis)
    start = {None: "Adjusted", "difference": "Difference in adjusted", "ratio": "Ratio of adjusted"}
    name_axes(ax, "Time", f"{start[contrast]} {result.measure}")
    add_legend(ax, lines, labels, title=result.variable, title_fontsize="small")
    return ax
