"""An axis for ratios: its limits, and plain numbers on its logarithmic scale."""

import math

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from pybridge.models.estimates import Floats

MOST_TICKS = 6
WIDEST_RATIO = 1000


def interval_limits(ends: Floats, is_ratio: bool) -> tuple[float, float]:
    """Limits that hold no effect and the intervals, of which `ends` has one in each row."""
    if is_ratio:
        with np.errstate(divide="ignore"):
            ends = np.log(ends)
        # An estimate that is heading for infinity must not squeeze the others into a dot.
        ends = ends[
            np.ptp(np.nan_to_num(ends, posinf=1e9, neginf=-1e9), axis=1)
            < 2 * math.log(WIDEST_RATIO)
        ]
        ends = ends.clip(-100, 100)
    ends = np.append(ends[np.isfinite(ends)], 0)
    margin = 0.06 * np.ptp(ends) or 1
    low, high = ends.min() - margin, ends.max() + margin
    return (math.exp(low), math.exp(high)) if is_ratio else (low, high)


def round_ratios(low: float, high: float) -> list[float]:
    """Round numbers between two positive limits, about evenly spaced in their logarithms."""
    if high / low < 4:
        ticks = MaxNLocator(MOST_TICKS - 1, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
        return [float(tick) for tick in ticks if low <= tick <= high]
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for multiples in (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3):
        ticks = [m * 10.0**p for p in powers for m in multiples if low <= m * 10.0**p <= high]
        if len(ticks) <= MOST_TICKS:
            return ticks
    stride = math.ceil(math.log10(high / low) / (MOST_TICKS - 1))
    return [10.0**p for p in powers if p % stride == 0 and low <= 10.0**p <= high]


def plain_log_ticks(axis: Axis) -> None:
    axis.set_major_locator(FixedLocator(round_ratios(*axis.get_view_interval())))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())
