"""The range and the ticks of the time axis."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator

from pybridge.errors import OptionError
from pybridge.models.estimates import Floats
from pybridge.models.fit import checked_times

MOST_TICKS = 50


def time_limits(steps: pd.DataFrame, xlim: Any, times: Any, is_log: bool) -> tuple[float, float]:
    if xlim is not None:
        given = np.ravel(xlim)
        is_pair = given.shape == (2,) and given.dtype.kind in "iuf" and np.isfinite(given).all()
        if not is_pair or given[0] >= given[1] or (is_log and given[0] <= 0):
            raise OptionError("`xlim` takes two increasing times, positive ones on a log axis.")
        return float(given[0]), float(given[1])
    shown = steps["time"][steps["estimate"].notna()].to_numpy()
    shown = np.append(shown, [] if times is None else checked_times(times))
    shown = shown[shown > 0] if is_log else shown
    if not len(shown):
        raise OptionError("No point of these curves can be drawn on this scale.")
    return shown.min(), shown.max() if np.ptp(shown) else shown.max() + 1


def chosen_ticks(limits: tuple[float, float], times: Any, break_by: Any) -> Floats:
    if break_by is None:
        return time_ticks(limits) if times is None else np.unique(checked_times(times))
    if times is not None:
        raise OptionError("Give `times` or `break_by`, not both.")
    least = (limits[1] - limits[0]) / MOST_TICKS
    if not isinstance(break_by, Real) or not least <= float(break_by) < np.inf:
        raise OptionError(f"`break_by` takes a time of at least {least:.3g}, in the axis's unit.")
    step = float(break_by)
    return _within(step * np.arange(limits[0] // step, limits[1] // step + 2), limits)


def time_ticks(limits: tuple[float, float]) -> Floats:
    return _within(
        np.asarray(MaxNLocator(8, steps=[1, 2, 2.5, 5, 10]).tick_values(*limits)), limits
    )


def mark_times(ax: Axes, places: Floats, times: Floats) -> None:
    """Unlike `set_xticks`, this leaves the ticks' artists to be made when they are needed."""
    ax.xaxis.set_major_locator(FixedLocator(places.tolist()))
    ax.xaxis.set_major_formatter(FixedFormatter([f"{time:.10g}" for time in times]))


def _within(ticks: Floats, limits: tuple[float, float]) -> Floats:
    # The ticks are rounded, since in floating point 3 × 0.1 falls after an event at 0.3.
    ticks = np.array([float(f"{tick:.12g}") for tick in ticks])
    return ticks[(ticks >= limits[0]) & (ticks <= limits[1])]
