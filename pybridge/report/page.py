"""A page as sections of text, tables, pictures and code, and its HTML file."""

import base64
import io
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from pybridge.errors import PybridgeError, PybridgeWarning, warn
from pybridge.files import written_whole
from pybridge.report.numerals import number_text
from pybridge.report.plots.panels import Panels, PartlyDrawnWarning, figure_of, off_screen
from pybridge.report.plots.style import temporarily

PAGE_SUFFIXES = (".html", ".htm")
MOST_ROWS = 200
# Text stays text in a picture, so the reader's fonts draw any script, and it is far smaller.
PICTURE_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "pybridge"}


@dataclass(frozen=True)
class Text:
    text: str
    kind: str = "plain"
    """Or "finding", "note", "warning", "footnote", "heading" or "code"."""


@dataclass(frozen=True)
class Table:
    caption: str
    head: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    is_numeric: tuple[bool, ...]
    row_kinds: tuple[str, ...]
    left_out: int


@dataclass(frozen=True)
class Picture:
    caption: str
    source: str


Block = Text | Table | Picture
Blocks = Iterator[Block]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: tuple[Block, ...]


def table(
    caption: str,
    frame: pd.DataFrame,
    *,
    text: int | Sequence[str] = 1,
    kinds: Iterable[str] | None = None,
    most: int = MOST_ROWS,
) -> Table:
    """`text` names the columns that are not figures, or counts them from the left."""
    head = tuple(map(str, frame.columns))
    shown = frame.head(most).itertuples(index=False)
    rows = tuple(tuple(c if isinstance(c, str) else number_text(c) for c in row) for row in shown)
    is_numeric = [i >= text if isinstance(text, int) else h not in text for i, h in enumerate(head)]
    row_kinds = ("",) * len(rows) if kinds is None else tuple(kinds)
    return Table(caption, head, rows, tuple(is_numeric), row_kinds, len(frame) - len(rows))


def picture(caption: str, axes: Panels) -> Picture:
    drawing = io.BytesIO()
    metadata: Any = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure: Figure = figure_of(axes)
    figure.savefig(drawing, format="svg", dpi=125, bbox_inches="tight", metadata=metadata)
    encoded = base64.b64encode(drawing.getvalue()).decode("ascii")
    return Picture(caption, f"data:image/svg+xml;base64,{encoded}")


def section(title: str, *parts: Callable[[], Iterable[Block]]) -> Section:
    """Run each part. One that cannot finish says why, and the others go on."""
    blocks: list[Block] = []
    faults: list[str] = []
    style = temporarily("default", PICTURE_STYLE)
    with style, off_screen(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PybridgeWarning)
        for part in parts:
            try:
                for block in part():
                    blocks.append(block)  # one by one, to keep what came before a failure
            except PybridgeError as error:
                blocks.append(Text(f"Not available. {error}", "note"))
            except Exception as error:
                faults.append(f"This part failed. {type(error).__name__}: {error}")
                blocks.append(Text(faults[-1], "warning"))
    for each in caught:
        if each.category is PartlyDrawnWarning:
            blocks.append(Text(str(each.message).splitlines()[0], "note"))
        elif issubclass(each.category, PybridgeWarning):
            blocks.append(Text(f"Warning: {each.message}", "warning"))
    for fault in faults:
        warn(f"{title}: {fault}", PybridgeWarning)
    return Section(title, tuple(dict.fromkeys(blocks)))


def write_page(
    path: str | os.PathLike[str],
    title: str,
    subtitles: Sequence[str],
    sections: Sequence[Section],
    numbered: bool = True,
) -> Path:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    page = template.render(title=title, subtitles=subtitles, sections=sections, numbered=numbered)
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8")
    return Path(path).expanduser()
