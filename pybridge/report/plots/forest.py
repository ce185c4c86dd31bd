"""A forest plot of a model's effects."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pybridge.errors import strict_arguments
from pybridge.models import Fit
from pybridge.models.effects import Effects, effects_of
from pybridge.report.plots.panels import Names, chosen, documented_by, make_room, one_panel, require
from pybridge.report.plots.ratio_axis import interval_limits, plain_log_ticks
from pybridge.report.plots.style import (
    BLUE,
    GREY,
    GUIDE,
    as_text,
    name_axes,
    small_size,
    text_width,
    wrapped,
)

LEVELS = ("level", "reference")
MOST_ROWS = 80
GAP = 12  # points


@documented_by(Fit.plot, "A result of `coxph` or `survreg`.")
@strict_arguments
def plot_forest(
    fit: Fit, *, ax: Axes | None = None, terms: Names = None, conf_level: float = 0.95
) -> Axes:
    """See `Fit.plot`."""
    require(fit, Fit, "plot_forest()", "coxph() or survreg()")
    return plot_effects(effects_of(fit, conf_level), ax, terms)


def plot_effects(effects: Effects, ax: Axes | None, terms: Names) -> Axes:
    """A forest plot of the variables in `terms`."""
    variables = list(effects.rows["variable"].unique())
    wanted = [variables[i] for i in chosen("terms", terms, variables, MOST_ROWS)]
    rows = pd.concat([effects.rows[effects.rows["variable"] == name] for name in wanted])
    if terms is None:
        rows = rows.iloc[chosen("terms", None, list(rows["label"]), MOST_ROWS)]
    columns = list(effects.text_columns(rows).items())
    return draw_forest(ax, rows, columns, effects.measure, effects.is_ratio)


def draw_forest(
    ax: Axes | None,
    rows: pd.DataFrame,
    columns: list[tuple[str, list[str]]],
    measure: str,
    is_ratio: bool,
    is_compact: bool = False,
) -> Axes:
    """Each row's `label` and interval, and then `columns`: a heading and a text for each row."""
    names = [_row_name(row, 20 if is_compact else 34) for row in rows.itertuples()]
    heights = np.array([0.45 + 0.55 * (name.count("\n") + 1) for name in names])
    rows = rows.assign(y=heights.cumsum() - heights / 2)
    columns = [(_heading(head), column) for head, column in columns]
    widths = [max(text_width(head, "bold"), *map(text_width, column)) for head, column in columns]
    names_width = max(text_width(name, "bold") for name in names)
    width = (1.7 if is_compact else 3) + (names_width + sum(widths) + 5 * GAP) / 72
    size = (width, 0.9 + heights.sum() * small_size() / 33)
    ax = one_panel(ax, size)
    ax.set_ylim(heights.sum() + 0.2, -0.1)
    _draw_intervals(ax, rows, is_ratio)
    name_axes(ax, measure)
    _write_names(ax, rows, names, names_width)
    for (head, column), edge in zip(columns, np.cumsum(np.add(widths, GAP)), strict=True):
        _write_cell(ax, head, -0.3, edge, fontweight="bold", va="bottom")
        for y, text in zip(rows["y"], column, strict=True):
            _write_cell(ax, text, y, edge)
    make_room(ax)
    return ax


def _heading(text: str) -> str:
    """One that already has several lines holds an arm's name, which may be long."""
    lines = text.split("\n")
    return text if len(lines) == 1 else "\n".join(wrapped(line, 12) for line in lines)


def _row_name(row: Any, width: int) -> str:
    indent = "   " if row.kind in LEVELS else ""
    return "\n".join(indent + line for line in wrapped(row.label, width).split("\n"))


def _draw_intervals(ax: Axes, rows: pd.DataFrame, is_ratio: bool) -> None:
    low, high = interval_limits(rows[["conf_low", "conf_high"]].to_numpy(), is_ratio)
    null = float(is_ratio)
    ax.set_xscale("log" if is_ratio else "linear")
    ax.set_xlim(low, high)
    if is_ratio:
        plain_log_ticks(ax.xaxis)
    ax.axvline(null, **GUIDE)
    known = rows[rows["estimate"].notna()]
    left, right = known["conf_low"].clip(low, high), known["conf_high"].clip(low, high)
    ax.hlines(known["y"], left, right, color=BLUE, linewidth=1.4)
    mark: dict[str, Any] = {"linestyle": "none", "markersize": 5.5, "clip_on": False}
    inside = known[known["estimate"].between(low, high)]
    ax.plot(inside["estimate"], inside["y"], marker="s", color=BLUE, **mark)
    for y, edge, marker in (
        (known["y"][known["conf_low"] < low], low, "<"),
        (known["y"][known["conf_high"] > high], high, ">"),
    ):
        if len(y):
            ax.plot(np.full(len(y), edge), y, marker=marker, color=BLUE, **mark)
    if len(y := rows["y"][rows["kind"] == "reference"]):
        ax.plot(np.full(len(y), null), y, marker="s", color=GREY, markerfacecolor="white", **mark)


def _write_names(ax: Axes, rows: pd.DataFrame, names: list[str], width: float) -> None:
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0, pad=width + GAP / 2)
    ax.set_yticks(rows["y"], names, ha="left", multialignment="left", **as_text(*names))
    for label, kind in zip(ax.get_yticklabels(), rows["kind"], strict=True):
        label.set_fontweight("normal" if kind in LEVELS else "bold")


def _write_cell(ax: Axes, text: str, y: float, right_edge: float, **style: Any) -> None:
    if text:
        ax.annotate(
            text, (1, y), (right_edge, 0), xycoords=ax.get_yaxis_transform(), ha="right",
            textcoords="offset points", fontsize="small", annotation_clip=False,
            **as_text(text), **{"va": "center", **style},
        )  # fmt: skip
