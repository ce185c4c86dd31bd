"""A finished figure as the bytes of a picture, cropped as `savefig(bbox_inches="tight")` would.

That call draws the figure twice, and works out each axis's ticks and measures their labels some
twenty times. Here it is drawn once, and an axis is measured again only after it has moved.
"""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

MARGIN_INCHES, POINTS_PER_INCH = 0.1, 72
NO_METADATA: Any = dict.fromkeys(("Creator", "Date", "Format", "Type"))
# Some are private. A version of matplotlib that lacks one is only slower.
MEASURING_METHODS = ("_update_ticks", "_get_ticklabel_bboxes", "_update_label_position")


def picture_of(figure: Figure, kind: str, dpi: float) -> bytes:
    """`kind` is "svg" or "png". The figure is of no further use."""
    (FigureCanvasSVG if kind == "svg" else FigureCanvasAgg)(figure)
    figure.set_dpi(POINTS_PER_INCH if kind == "svg" else dpi)
    for ax in figure.axes:
        for axis in ax.xaxis, ax.yaxis:
            for name in filter(partial(hasattr, axis), MEASURING_METHODS):
                setattr(axis, name, _once_in_each_place(getattr(axis, name), ax))
    if layout := figure.get_layout_engine():
        layout.execute(figure)
        figure.set_layout_engine(None)
    cropped = figure.get_tightbbox().padded(MARGIN_INCHES)
    drawing = io.BytesIO()
    figure.savefig(drawing, format=kind, dpi=dpi, bbox_inches=cropped, metadata=NO_METADATA)
    return drawing.getvalue()


def _once_in_each_place(measure: Callable[..., Any], ax: Axes) -> Callable[..., Any]:
    last: list[Any] = [None, None]

    def measured(*arguments: Any, **options: Any) -> Any:
        place = ax.bbox.get_points().tobytes(), ax.viewLim.get_points().tobytes()
        if place != last[0]:
            last[:] = place, measure(*arguments, **options)
        return last[1]

    return measured
