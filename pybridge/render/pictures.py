"""A finished figure as the bytes of a picture, cropped as `savefig(bbox_inches="tight")` would.

That call draws the figure twice. Here it is drawn once.
"""

import io

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from pybridge.render.rulers import with_rulers
from pybridge.render.svg import NO_METADATA, POINTS_PER_INCH, SvgCanvas

MARGIN_INCHES = 0.1


def picture_of(figure: Figure, kind: str, dpi: float) -> bytes:
    """`kind` is "svg" or "png". The figure is of no further use."""
    canvas = SvgCanvas(figure) if kind == "svg" else FigureCanvasAgg(figure)
    figure.set_dpi(POINTS_PER_INCH if kind == "svg" else dpi)
    renderer = canvas.get_renderer()
    rulers = with_rulers(figure)
    if layout := figure.get_layout_engine():
        layout.execute(figure)
        figure.set_layout_engine(None)
    outline = figure.get_tightbbox(renderer)
    inches = figure.dpi_scale_trans.inverted()
    names = [ruler.axis.label for ruler in rulers if ruler.axis.label.get_text()]
    extents = [name.get_window_extent(renderer).transformed(inches) for name in names]
    cropped = Bbox.union([outline, *extents]).padded(MARGIN_INCHES)
    drawing = io.BytesIO()
    figure.savefig(drawing, format=kind, dpi=dpi, bbox_inches=cropped, metadata=NO_METADATA)
    return drawing.getvalue()
