"""A validation's calibration, ROC and decision curves."""

from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from pybridge.errors import check_choice
from pybridge.report.plots.panels import Names, Panels, chosen, panels, returned
from pybridge.report.plots.style import (
    BAND,
    DARK,
    DISTINCT_LINES,
    GUIDE,
    add_legend,
    line_style,
    name_axes,
)
from pybridge.results.numerals import time_text

if TYPE_CHECKING:
    from pybridge.prediction.validation import Validation

Curves = list[tuple[pd.DataFrame, dict[str, Any]]]
"""Each model's rows at one time, with the style of its line."""


def plot_validation(result: "Validation", kind: str, ax: Panels, models: Names) -> Panels:
    """See `Validation.plot`."""
    kinds = {
        "calibration": (result.calibration_curve, _draw_calibration),
        "roc": (result.roc_curve, _draw_roc),
        "decision": (result.decision_curve, _draw_decision),
    }
    check_choice("kind", kind, kinds)
    compute, draw = kinds[kind]
    numbers = chosen("models", models, result.models, DISTINCT_LINES)
    names = [result.models[i] for i in numbers] if len(result.models) > 1 else ["Model"]
    table = compute()
    axes = panels(ax, len(result.times), size=(5.4, 4.2) if len(result.times) == 1 else None)
    for each, time in zip(axes, result.times, strict=True):
        now = table[table["time"] == time]
        draw(each, [(now[now["model"] == result.models[i]], line_style(i)) for i in numbers])
        name_axes(each, each.get_xlabel(), each.get_ylabel(), f"By time {time_text(time)}")
    guides, labels = axes[0].get_legend_handles_labels()
    lines = [Line2D([], [], **line_style(i)) for i in numbers]
    add_legend(axes[0], [*lines, *guides], [*names, *labels])
    return returned(axes)


def _draw_calibration(ax: Axes, curves: Curves) -> None:
    for place, (curve, style) in enumerate(curves):
        x, colour = curve["predicted"], style["color"]
        ax.plot(x, curve["observed"], marker="o" if len(curve) < 10 else "", **style)
        ax.fill_between(x, curve["conf_low"], curve["conf_high"], color=colour, **BAND)
        heights = 0.03 * place, 0.03 * place + 0.025
        ax.vlines(x, *heights, color=colour, linewidth=0.5, transform=ax.get_xaxis_transform())
    highest = pd.concat(curve[["predicted", "observed"]] for curve, _ in curves).max().max()
    end = min(1.0, 1.1 * highest) or 1.0
    ax.plot([0, end], [0, end], label="Ideal", **GUIDE)
    ax.set(xlim=(0, end), ylim=(0, end), xlabel="Predicted risk", ylabel="Observed risk")


def _draw_roc(ax: Axes, curves: Curves) -> None:
    for curve, style in curves:
        ax.plot(1 - curve["specificity"], curve["sensitivity"], **style)
    ax.plot([0, 1], [0, 1], label="Chance", **GUIDE)
    ax.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel="1 − specificity", ylabel="Sensitivity")


def _draw_decision(ax: Axes, curves: Curves) -> None:
    for curve, style in curves:
        ax.plot(curve["threshold"], curve["estimate"], **style)
    ax.plot(curve["threshold"], curve["treat_all"], label="Treat all", **GUIDE)
    ax.axhline(0, color=DARK, linewidth=0.8, label="Treat none", zorder=1.5)
    # Treating all at a threshold of zero gains the observed risk, which nothing can exceed.
    most = curve["treat_all"].iloc[0]
    useful = max(each["threshold"][each["estimate"] > most / 100].max() for each, _ in curves)
    ax.set(xlim=(0, min(1.0, 1.1 * useful + 0.02)), ylim=(-0.15 * most, 1.08 * most))
    ax.set(xlabel="Threshold risk", ylabel="Net benefit")
