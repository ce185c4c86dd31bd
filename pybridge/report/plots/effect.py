"""An effect along a covariate."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pybridge.models.effects import Effects
from pybridge.models.estimates import Floats
from pybridge.prediction import EffectCurve
from pybridge.report.plots.forest import plot_effects
from pybridge.report.plots.panels import chosen, one_panel
from pybridge.report.plots.ratio_axis import interval_limits, plain_log_ticks
from pybridge.report.plots.style import (
    BAND,
    DARK,
    DISTINCT_LINES,
    GUIDE,
    add_legend,
    line_style,
    name_axes,
)
from pybridge.results.numerals import paper_text, percent


def plot_effect(
    effect: EffectCurve, drawn: pd.DataFrame, rug: Floats | None, ax: Axes | None
) -> Axes:
    """See `EffectCurve.plot`."""
    ax = one_panel(ax)
    names = list(drawn["curve"].unique())
    names = [names[i] for i in chosen("by", None, names, DISTINCT_LINES)]
    lines = []
    for number, name in enumerate(names):
        curve, style = drawn[drawn["curve"] == name], line_style(number)
        limits = curve["conf_low"], curve["conf_high"]
        ax.fill_between(curve["value"], *limits, color=style["color"], **BAND)
        lines += ax.plot(curve["value"], curve["estimate"], **style)
    null = float(effect.is_ratio)
    ax.axhline(null, **GUIDE)
    ax.plot(effect.reference, null, marker="o", color=DARK, markerfacecolor="white")
    ax.set_xlim(drawn["value"].min(), drawn["value"].max())
    ax.set_yscale("log" if effect.is_ratio else "linear")
    ax.set_ylim(interval_limits(drawn[["conf_low", "conf_high"]].to_numpy(), effect.is_ratio))
    if effect.is_ratio:
        plain_log_ticks(ax.yaxis)
    if rug is not None:
        ax.vlines(rug, 0, 0.02, transform=ax.get_xaxis_transform(), color=DARK, linewidth=0.5)
    if any(names):
        add_legend(ax, lines, names, beside=len(names) > 4)
    against = f"against {paper_text('text', effect.reference)} ({percent(effect.conf_level)} CI)"
    name_axes(ax, effect.label, f"{effect.measure} {against}")
    return ax


def plot_levels(effect: EffectCurve, drawn: pd.DataFrame, ax: Axes | None) -> Axes:
    """A forest plot of the levels, under a heading for each curve."""
    is_reference = drawn["value"] == effect.reference
    drawn = drawn.assign(
        label=[paper_text("text", value) for value in drawn["value"]],
        kind=np.where(is_reference, "reference", "level"),
        estimate=drawn["estimate"].mask(is_reference),
    )
    parts = []
    for name, curve in drawn.groupby("curve", sort=False):
        heading = f"{effect.label} at {name!s}" if name else effect.label
        parts += [pd.DataFrame({"label": [heading], "kind": "heading"}), curve]
    rows = pd.concat(parts).assign(variable=effect.variable, n=np.nan, events=np.nan)
    measure = f"{effect.measure} against {paper_text('text', effect.reference)}"
    return plot_effects(Effects(measure, effect.is_ratio, effect.conf_level, "", rows), ax, None)
