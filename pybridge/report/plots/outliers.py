"""The outlier test: each row's evidence, and what the flagged rows do to the estimates."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from pybridge.errors import strict_arguments
from pybridge.outlier_detection import Outliers
from pybridge.outlier_detection.calibrated_result import DIRECTIONS, refit_estimates
from pybridge.replicates import check_count
from pybridge.report.plots.panels import Names, chosen, documented_by, make_room, one_panel, require
from pybridge.report.plots.points import draw_cloud, label_points
from pybridge.report.plots.ratio_axis import interval_limits, plain_log_ticks
from pybridge.report.plots.style import (
    BLUE,
    DARK,
    GUIDE,
    RED,
    add_legend,
    as_text,
    name_axes,
    wrapped,
)
from pybridge.report.rows import Ids, row_labels
from pybridge.results.numerals import counted, percent

MOST_TERMS = 40


@documented_by(Outliers.plot, "The result of `outliers`.")
@strict_arguments
def plot_outliers(
    found: Outliers, *, ax: Axes | None = None, label: int = 10, id: Ids = None
) -> Axes:
    """See `Outliers.plot`."""
    require(found, Outliers, "plot_outliers()", "outliers()")
    check_count("label", label, least=0)
    names, table = row_labels(found.fit, id), found.table
    time, evidence = table["time"].to_numpy(), table["statistic"].to_numpy() / math.log(10)
    flagged = table["flagged"].to_numpy() & found.is_last_row
    explained = flagged & (table["explained_by"] != "").to_numpy()
    grouped = table["in_group"].to_numpy() & found.is_last_row & ~flagged
    outlying, plain = flagged & ~explained, found.is_last_row & ~flagged & ~grouped
    # Each direction has its own half, since the test adjusts each in its own way.
    y = np.where(table["direction"] == DIRECTIONS[0], -evidence, evidence)
    ax = one_panel(ax)
    ax.axhline(0, **GUIDE)
    draw_cloud(ax, time[plain], y[plain])
    marked: dict[str, Any] = {"color": RED, "marker": "D", "markersize": 5, "alpha": 1}
    draw_cloud(ax, time[outlying], y[outlying], **marked)
    if explained.any():
        draw_cloud(ax, time[explained], y[explained], **marked, fillstyle="none", markeredgewidth=1)
    if grouped.any():
        draw_cloud(ax, time[grouped], y[grouped], **marked | {"marker": "x", "markeredgewidth": 1})
    name_axes(ax, "Time", "Evidence: −log₁₀ p, before adjustment")
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(value):.10g}"))
    ax.margins(y=0.1)
    pointers = f"← {DIRECTIONS[0]}", f"{DIRECTIONS[1]} →"
    for direction, height, side in zip(pointers, (0, 1), ("bottom", "top"), strict=True):
        place: dict[str, Any] = {"transform": ax.transAxes, "rotation": 90, "va": side}
        ax.text(1.01, height, direction, color=DARK, fontsize="small", fontstyle="italic", **place)
    verdict = counted(flagged.sum(), found.unit) if flagged.any() else f"No {found.unit} is"
    title = f"{verdict} flagged at a family-wise error of {percent(found.alpha)}"
    if explained.any():
        title += f"\nHollow: {explained.sum():,} explained by a change of model"
    if grouped.any():
        title += f"\nCrosses: {grouped.sum():,} without a flag, in a group too large for chance"
    ax.set_title(title, loc="left", fontsize="medium", **as_text())
    strongest = np.flatnonzero(flagged)[np.argsort(-evidence[flagged], kind="stable")[:label]]
    label_points(ax, time[strongest], y[strongest], list(map(str, names[strongest])))
    return ax


@strict_arguments
def plot_refit(found: Outliers, *, ax: Axes | None = None, terms: Names = None) -> Axes:
    """The estimates and their 95% intervals, in the fit and in the refit.

    Parameters
    ----------
    found
        The result of `outliers`.
    ax
        The matplotlib axes to draw on. By default, a new figure is made.
    terms
        The coefficients to draw, in order. By default, all.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
    >>> ax = pb.plots.plot_refit(pb.outliers(fit))
    """
    require(found, Outliers, "plot_refit()", "outliers()")
    everyone, rest = refit_estimates(found)
    is_ratio = found.fit.measure != "Coefficient"
    names = everyone.index[chosen("terms", terms, list(everyone.index), MOST_TERMS)]
    rest = rest.loc[names]
    without = f"Without {counted(found.fit.n - found.refit.n, 'row')}"
    tables = {"All rows": everyone.loc[names], without: rest}
    labels = [wrapped(name, 34) for name in names]
    row_height = 0.25 + 0.15 * max(label.count("\n") + 1 for label in labels)
    ax = one_panel(ax, (6.8, 0.9 + row_height * len(names)))
    ax.set_xscale("log" if is_ratio else "linear")
    ends = np.vstack([table[["conf_low", "conf_high"]].to_numpy() for table in tables.values()])
    limits = ax.set_xlim(interval_limits(ends, is_ratio=is_ratio))
    handles = []
    for table, shift, colour, marker in zip(
        tables.values(), (-0.16, 0.16), (BLUE, RED), "so", strict=True
    ):
        y = np.arange(len(names)) + shift
        low, high = (table[end].clip(*limits) for end in ("conf_low", "conf_high"))
        ax.hlines(y, low, high, color=colour, linewidth=1.4)
        handles += ax.plot(table["estimate"].to_numpy(), y, marker, color=colour, markersize=5)
    ax.axvline(int(is_ratio), **GUIDE)
    ax.set_yticks(range(len(names)), labels, **as_text(*labels))
    ax.set_ylim(len(names) - 0.4, -0.6)
    if is_ratio:
        plain_log_ticks(ax.xaxis)
    name_axes(ax, f"{found.fit.measure} (95% CI)")
    add_legend(ax, handles, list(tables), beside=True)
    make_room(ax)
    return ax
