"""matplotlib's SVG output, without the work that it would repeat for each text and each dot."""

# mypy: allow-untyped-calls

import base64
import io
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox, IdentityTransform
from PIL import Image

POINTS_PER_INCH = 72
NO_METADATA: Any = dict.fromkeys(("Creator", "Date", "Format", "Type"))
FEW_DOTS = 20

_text_size = lru_cache(1024)(text_to_path.get_text_width_height_descent)


class SvgCanvas(FigureCanvasSVG):
    @cached_property
    def _measurer(self) -> RendererSVG:
        return _Renderer(self.figure, io.StringIO())

    def get_renderer(self) -> RendererSVG:
        """The layout would otherwise start to save the figure whenever it needs a renderer."""
        return self._measurer

    def print_svg(self, filename: Any, *, bbox_inches_restore: Any = None, **_: Any) -> None:
        figure, dpi, text = self.figure, self.figure.dpi, io.StringIO()
        figure.set_dpi(POINTS_PER_INCH)
        width, height = figure.get_size_inches()
        vectors = _Renderer(figure, text, dpi)
        renderer: Any = MixedModeRenderer(
            figure, width, height, dpi, vectors, bbox_inches_restore=bbox_inches_restore
        )
        figure.draw(renderer)
        vectors.finalize()
        filename.write(text.getvalue().encode())


class _Renderer(RendererSVG):
    def __init__(self, figure: Figure, text: io.StringIO, dpi: float = POINTS_PER_INCH) -> None:
        super().__init__(*figure.bbox.size, text, image_dpi=dpi, metadata=NO_METADATA)
        self.text, self.clouds = text, 0

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        return _text_size(s, prop.copy(), ismath)

    def draw_markers(self, gc: Any, *arguments: Any) -> None:
        """A cloud is copies of one dot. matplotlib would write out the style of each."""
        shape, size, path, to_page, *fill = arguments
        frame = gc.get_clip_rectangle()
        if len(path) <= FEW_DOTS or frame is None or gc.get_clip_path()[0] is not None:
            super().draw_markers(gc, *arguments)
            return
        self.clouds += 1
        name, box, unclipped = f"dot{self.clouds}", self._place(frame), self.new_gc()
        unclipped.copy_properties(gc)
        unclipped.set_clip_rectangle(None)
        cloud = self.writer.start("svg", viewBox=" ".join(box.values()), **box)  # which clips
        definition = self.writer.start("defs")
        self.writer.start("g", id=name)
        origin = Path([(0, self.height)])
        super().draw_markers(unclipped, shape, size, origin, IdentityTransform(), *fill)
        self.writer.close(definition)
        points = to_page.transform(path.vertices)
        self.text.writelines(
            f'<use xlink:href="#{name}" x="{x:.2f}" y="{self.height - y:.2f}"/>\n'
            for x, y in points[np.isfinite(points).all(axis=1)].tolist()
        )
        self.writer.close(cloud)

    def draw_image(self, gc: Any, x: float, y: float, im: Any, transform: Any = None) -> None:
        """A crowded cloud. Light compression halves its time, and adds a tenth to its size."""
        if transform is not None or gc.get_clip_rectangle() is not None or not im.size:
            super().draw_image(gc, x, y, im, transform)
            return
        png = io.BytesIO()
        Image.fromarray(im[::-1]).save(png, "png", compress_level=3)
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        height, width = np.multiply(im.shape[:2], POINTS_PER_INCH / self.image_dpi)
        box = self._place(Bbox.from_bounds(x, y, width, height))
        self.writer.element("image", attrib={"xlink:href": source, **box})

    def _place(self, box: Bbox) -> dict[str, str]:
        """A rectangle's attributes. SVG measures from the top."""
        place = {"x": box.x0, "y": self.height - box.y1, "width": box.width, "height": box.height}
        return {name: f"{value:.3f}" for name, value in place.items()}
