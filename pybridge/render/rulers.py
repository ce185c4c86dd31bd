"""An axis's ticks and labels, for a figure whose limits will not change again.

matplotlib makes five artists for each tick, and places and measures them all whenever anything asks
where the axis ends: some twenty times for one picture. A `Ruler` stands in for the axis and draws
the same. It moves one tick from place to place, and measures each label once.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Tick, XAxis, YAxis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox, ScaledTranslation

Point = tuple[float, float]
ROUNDING = 1e-10


class Mark(NamedTuple):
    tick: Tick
    value: float
    label: str
    share: float
    """How far along the axis it is, from 0 to 1."""

    def placed(self) -> Tick:
        self.tick.update_position(self.value)
        self.tick.label1.set_text(self.label)
        return self.tick


def with_rulers(figure: Figure) -> list["Ruler"]:
    """Replace each axis that is at the bottom or on the left, and leave any other to matplotlib."""
    axes = [axis for ax in figure.axes if ax.axison for axis in (ax.xaxis, ax.yaxis)]
    return [
        Ruler(axis)
        for axis in axes
        if axis.get_visible()
        and {axis.get_ticks_position(), axis.get_label_position()} <= {"bottom", "left"}
    ]


class Ruler(Artist):
    def __init__(self, axis: XAxis | YAxis) -> None:
        super().__init__()
        self.axis, self.ax = axis, axis.axes
        self.along = int(isinstance(axis, YAxis))
        """The coordinate that changes along the axis: 0 for x, and 1 for y."""
        self._room: int | None = None
        self._marks: list[Mark] = []
        self._label_extents: dict[tuple[Tick, str], Any] = {}
        self._texts: list[tuple[Point, Any]] = []
        """Each text's anchor, as shares of the axes, and its corners, in pixels from there."""
        self.zorder = axis.get_zorder()
        self.set_clip_on(False)
        axis.set_visible(False)
        self.ax.add_artist(self)
        # These lie within the axes, and take longer to measure than the labels do.
        for artist in self.ax.patch, self.ax.spines["left" if self.along else "bottom"]:
            artist.set_in_layout(False)

    def get_tightbbox(self, renderer: Any = None) -> Bbox | None:
        self._arrange(renderer)
        if not self._texts:
            return None
        anchors, extents = zip(*self._texts, strict=True)
        corners = self.ax.transAxes.transform(anchors)[:, None] + np.array(extents)
        return Bbox([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))])

    def draw(self, renderer: Any) -> None:
        self._arrange(renderer)
        places: dict[Tick, list[Point]] = {}
        for mark in self._marks:
            tick = mark.placed()
            tick.gridline.draw(renderer)
            tick.label1.draw(renderer)
            places.setdefault(tick, []).append(self._point(mark.value))
        for tick, points in places.items():
            tick.tick1line.set_data(np.transpose(points))
            tick.tick1line.draw(renderer)
        self.axis.label.draw(renderer)
        self.axis.get_offset_text().draw(renderer)

    def _arrange(self, renderer: Any) -> None:
        """Choose the ticks and place the texts, unless there is room for as many as before."""
        if (room := self.axis.get_tick_space()) == self._room:
            return
        self._room, self._marks, self._texts = room, list(self._marks_in_view()), []
        for mark in self._marks:
            anchor, key = self._point(mark.share), (mark.tick, mark.label)
            if key not in self._label_extents:
                self._label_extents[key] = self._extent(mark.placed().label1, anchor, renderer)
            self._texts.append((anchor, self._label_extents[key]))
        deepest = min((extent[0, 1 - self.along] for _, extent in self._texts), default=0)
        depth = deepest * 72 / self.ax.figure.dpi
        name = self.axis.label
        anchor = self._point(name.get_position()[self.along])
        if name.get_text():
            extent = self._pin(name, anchor, self._point(0, depth - self.axis.labelpad), renderer)
            extent[:, self.along] = 0  # as in matplotlib's layout, a long name moves no margin
        offset, pad = self.axis.get_offset_text(), self.axis.OFFSETTEXTPAD
        offset.set_text(self.axis.get_major_formatter().get_offset())
        if offset.get_text():
            self._pin(offset, self._point(1), (0, pad if self.along else depth - pad), renderer)

    def _marks_in_view(self) -> Iterator[Mark]:
        axis, scaled = self.axis, self.axis.get_transform().transform
        start, end = scaled(axis.get_view_interval())
        for values, formatter, ticks in (
            (axis.get_majorticklocs(), axis.get_major_formatter(), axis.majorTicks),
            (axis.get_minorticklocs(), axis.get_minor_formatter(), axis.minorTicks),
        ):
            shares = (scaled(np.asarray(values, float)) - start) / (end - start)
            for i, label in enumerate(formatter.format_ticks(list(values))):
                if -ROUNDING <= shares[i] <= 1 + ROUNDING:
                    # Only an axis whose labels were styled one by one has a tick for each.
                    yield Mark(ticks[i if i < len(ticks) else 0], values[i], label, shares[i])

    def _point(self, along: float, across: float = 0) -> Point:
        return (across, along) if self.along else (along, across)

    def _pin(self, text: Text, anchor: Point, points: Point, renderer: Any) -> Any:
        """Keep a text at a distance from its anchor wherever the axes move, and give its extent."""
        shift = ScaledTranslation(points[0] / 72, points[1] / 72, self.ax.figure.dpi_scale_trans)
        text.set_position(anchor)
        text.set_transform(self.ax.transAxes + shift)
        self._texts.append((anchor, extent := self._extent(text, anchor, renderer)))
        return extent

    def _extent(self, text: Text, anchor: Point, renderer: Any) -> Any:
        return text.get_window_extent(renderer).get_points() - self.ax.transAxes.transform(anchor)
