"""Clouds of points that stay light at any size, and labels that keep clear of each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from pybridge.models.estimates import Floats
from pybridge.report.plots.style import BLUE, GREY, as_text, small_size, text_width, wrapped

ALL_DRAWN = 2000
"""Up to this many points or steps, every one is drawn."""
AS_VECTORS = 600
CLOUD_CELLS = 160


def distinct_points(*coordinates: Floats, cells: int) -> NDArray[np.intp]:
    """Positions of the first point in each cell of a grid. A point that stands alone is kept."""
    if len(coordinates[0]) <= ALL_DRAWN:
        return np.arange(len(coordinates[0]))
    cell = np.zeros(len(coordinates[0]), dtype=np.int64)
    for values in coordinates:
        known = np.isfinite(values)
        low, span = (values[known].min(), np.ptp(values[known])) if known.any() else (0, 0)
        place = np.where(known, (values - low) / (span or 1) * cells, cells + 1)
        cell = cell * (cells + 2) + place.astype(np.int64)
    return np.sort(np.unique(cell, return_index=True)[1])


def draw_cloud(ax: Axes, x: NDArray[Any], y: NDArray[Any], **style: Any) -> Line2D:
    drawn = distinct_points(x, np.log(y) if ax.get_yscale() == "log" else y, cells=CLOUD_CELLS)
    is_crowded = len(drawn) > AS_VECTORS
    look = {
        "color": BLUE, "marker": "o", "linestyle": "none", "markeredgewidth": 0,
        "markersize": 2.8 if is_crowded else 3.8, "alpha": 0.55, "rasterized": is_crowded,
    }  # fmt: skip
    return ax.plot(x[drawn], y[drawn], **{**look, **style})[0]


def label_points(ax: Axes, x: Any, y: Any, labels: Sequence[str]) -> None:
    """Write each label in the nearest free place. Call it once the axes' limits are set."""
    if not len(labels):
        return
    ax.margins(y=0.1)
    ax.autoscale_view()
    points_per_pixel = 72 / ax.figure.dpi
    places = ax.transData.transform(np.column_stack([x, y])) * points_per_pixel
    frame = Bbox(ax.bbox.get_points() * points_per_pixel)
    taken = [Bbox([place - 4, place + 4]) for place in places]
    others = np.vstack([_ink(line) for line in ax.lines]) * points_per_pixel
    for label, point, place in zip(labels, zip(x, y, strict=True), places, strict=True):
        text = wrapped(label, 28)
        size = np.array([text_width(text), small_size() * 1.15 * (text.count("\n") + 1)])
        box = _free_box(place, size, frame, taken, others)
        taken.append(box.padded(1))
        offset = (box.p0 + box.p1) / 2 - place
        is_far = (np.abs(offset) - size / 2).max() > 6
        leader = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 2}
        ax.annotate(
            text, point, tuple(offset), textcoords="offset points", ha="center", va="center",
            fontsize="small", in_layout=False, arrowprops=leader if is_far else None,
            **as_text(text),
        )  # fmt: skip


def _ink(line: Line2D) -> Floats:
    """Pixels that a line covers: its markers, or points along it."""
    corners = line.get_transform().transform(line.get_xydata())
    if line.get_linestyle() == "None" or not 1 < len(corners) < ALL_DRAWN:
        return corners
    along = np.linspace(0, len(corners) - 1, ALL_DRAWN)
    return np.column_stack([np.interp(along, range(len(corners)), side) for side in corners.T])


def _free_box(place: Floats, size: Floats, frame: Bbox, taken: list[Bbox], others: Floats) -> Bbox:
    directions = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
    centres = [place + way * (size / 2 + gap) for gap in (5, 14, 26, 40) for way in directions]
    boxes = [Bbox([centre - size / 2, centre + size / 2]) for centre in centres]

    def cost(box: Bbox) -> float:
        is_inside = frame.contains(*box.p0) and frame.contains(*box.p1)
        covers = ((others > box.p0 - 2) & (others < box.p1 + 2)).all(axis=1).any()
        return box.count_overlaps(taken) + (0 if is_inside else 2) + float(covers) / 2

    return min(boxes, key=cost)
