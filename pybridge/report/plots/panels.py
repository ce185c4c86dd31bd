"""Where a plot is drawn: on the caller's axes, or on a new figure."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.transforms import Bbox

from pybridge.errors import OptionError, PybridgeWarning, check_choice, warn
from pybridge.report.plots.style import apply_style

Panels = Any  # one Axes, or an array of them, as from plt.subplots
Names = str | Sequence[str] | None
MOST_PANELS = 24
SINGLE, PANEL = (6.8, 4.2), (3.3, 2.5)

USUAL_MARGINS = np.array([[40, 20], [10, 20]])  # in points: left and below, right and above

_is_off_screen = ContextVar("is_off_screen", default=False)


class PartlyDrawnWarning(PybridgeWarning):
    """A plot leaves some terms out. The first line says so, and the second how to choose."""


@contextmanager
def off_screen() -> Iterator[None]:
    """Within this block, new figures stay out of pyplot: they can be saved, and never show."""
    token = _is_off_screen.set(True)
    try:
        yield
    finally:
        _is_off_screen.reset(token)


def new_figure(size: tuple[float, float]) -> Figure:
    if _is_off_screen.get():
        return Figure(size, layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained")


def one_panel(ax: Panels, size: tuple[float, float] = SINGLE) -> Axes:
    return panels(ax, 1, size=size)[0]


def panels(
    ax: Panels, count: int, *, columns: int | None = None, size: tuple[float, float] | None = None
) -> list[Axes]:
    """`count` styled axes. One that is given for several panels is divided among them."""
    columns = columns or (2 if count == 4 else min(count, 3))
    rows = math.ceil(count / columns)
    if ax is None:
        size = size or (SINGLE if count == 1 else (PANEL[0] * columns, PANEL[1] * rows + 0.3))
        figure = new_figure(size)
        grid = figure.add_gridspec(rows, columns, wspace=0.05, hspace=0.12 / rows)
        found = [figure.add_subplot(grid[i]) for i in range(count)]
    else:
        found = _given(ax, count, rows, columns)
    for each in found:
        apply_style(each)
    return found


def _given(ax: Panels, count: int, rows: int, columns: int) -> list[Axes]:
    given = list(np.ravel(ax))
    if not all(isinstance(each, Axes) for each in given):
        raise OptionError(f"`ax` takes matplotlib axes, not a {type(ax).__name__}.")
    if len(given) == count:
        return given
    if len(given) != 1 or (place := given[0].get_subplotspec()) is None:
        raise OptionError(f"This plot needs {count} axes, and `ax` has {len(given)}.")
    grid = place.subgridspec(rows, columns, wspace=0.35, hspace=0.5)
    given[0].set_subplotspec(grid[0])
    return [given[0], *(given[0].figure.add_subplot(grid[i]) for i in range(1, count))]


def make_room(ax: Axes) -> None:
    """Shrink the axes for the text around them, where no layout engine will do so."""
    figure = figure_of(ax)
    is_laid_out = isinstance(
        figure.get_layout_engine(), ConstrainedLayoutEngine | TightLayoutEngine
    )
    if is_laid_out or (outer := ax.get_tightbbox()) is None:
        return
    overflow = (ax.bbox.get_points() - outer.get_points()) * [[1], [-1]]
    excess = np.clip(overflow - USUAL_MARGINS * figure.dpi / 72, 0, None)
    excess *= np.minimum(1, 0.75 * np.array(ax.bbox.size) / np.maximum(excess.sum(axis=0), 1))
    inner = Bbox(ax.bbox.get_points() + excess * [[1], [-1]])
    ax.set_position(inner.transformed(ax.figure.transSubfigure.inverted()))
    ax.set_in_layout(True)  # so that a later tight_layout() still counts it


def returned(axes: Sequence[Axes]) -> Panels:
    return axes[0] if len(axes) == 1 else np.array(axes, dtype=object)


def figure_of(axes: Panels) -> Figure:
    first = np.ravel(axes)[0]
    if not isinstance(first, Axes):
        raise OptionError(f"Expected the axes that a plot returned, not a {type(axes).__name__}.")
    figure: Figure = first.figure.figure  # the second step leaves a subfigure
    return figure


def chosen(
    argument: str, wanted: Names, available: Sequence[str], most: int = MOST_PANELS
) -> list[int]:
    """Positions of the names asked for; by default of all, or of as many as can be read."""
    if not len(available):
        raise OptionError(f"There is nothing to draw: this result has no {argument}.")
    if wanted is None:
        if len(available) > most:
            message = f"Only the first {most} of {len(available):,} {argument} are drawn."
            warn(f"{message}\nChoose others with `{argument}=`.", PartlyDrawnWarning)
        return list(range(min(len(available), most)))
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    for name in names or [""]:
        check_choice(argument, name, available)
    return [i for name in dict.fromkeys(names) for i, each in enumerate(available) if each == name]


def require(result: object, kind: type, taker: str, source: str) -> None:
    if not isinstance(result, kind):
        raise OptionError(f"{taker} takes the result of {source}, not a {type(result).__name__}.")
