"""A logarithmic axis with plain numbers on it."""

import math

from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

MOST_TICKS = 6


def round_ratios(low: float, high: float) -> list[float]:
    """Round numbers between two positive limits, about evenly spaced in their logarithms."""
    if high / low < 4:
        ticks = MaxNLocator(MOST_TICKS - 1, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
        return [float(tick) for tick in ticks if low <= tick <= high]
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for multiples in (1, 2, 5), (1, 3):
        ticks = [m * 10.0**p for p in powers for m in multiples if low <= m * 10.0**p <= high]
        if len(ticks) <= MOST_TICKS:
            return ticks
    stride = math.ceil(math.log10(high / low) / (MOST_TICKS - 1))
    return [10.0**p for p in powers if p % stride == 0 and low <= 10.0**p <= high]


def plain_log_ticks(axis: Axis) -> None:
    axis.set_major_locator(FixedLocator(round_ratios(*axis.get_view_interval())))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())
