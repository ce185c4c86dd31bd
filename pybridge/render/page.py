"""A self-contained HTML page, made of sections of text, tables and plots."""

import base64
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Literal

import jinja2

from pybridge.errors import PybridgeError, PybridgeWarning, warn
from pybridge.files import written_whole
from pybridge.render.collection import collection_paused
from pybridge.render.figures import PartlyDrawnWarning, figure_of, off_screen, temporarily
from pybridge.render.pictures import picture_of
from pybridge.results.labels import labelled
from pybridge.results.table import Table, WrittenTable, for_paper
from pybridge.results.view import Plot, View

# Text stays text in a picture, so the reader's fonts draw any script, and it is far smaller.
PICTURE_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "pybridge"}
PRINT_DPI = 300
# The headings of the columns whose cells name the user's variables.
NAMING_HEADINGS = ("Term", "Curve", "Group", "Subgroup", "Variable", "Column")
NO_FONT = (
    "Warning: matplotlib knows no font for some letters of a figure. Install one, such as Noto "
    "Sans CJK, and delete matplotlib's list of fonts in its cache folder."
)

_is_for_print = ContextVar("is_for_print", default=False)


@dataclass(frozen=True)
class Text:
    text: str
    kind: Literal["plain", "finding", "note", "warning", "footnote", "heading", "code"] = "plain"


@dataclass(frozen=True, eq=False)
class Grid:
    caption: str
    written: WrittenTable
    row_kinds: Sequence[str]
    total: int


@dataclass(frozen=True)
class Picture:
    caption: str
    source: str


Block = Text | Table | Plot
Blocks = Iterator[Block]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: tuple[Text | Grid | Picture, ...]

    def texts(self, kind: str) -> list[str]:
        return [b.text for b in self.blocks if isinstance(b, Text) and b.kind == kind]

    def under(self, labels: Mapping[str, str]) -> "Section":
        """The section with these labels in its tables, in place of the variables' names."""
        blocks = (_relabelled(b, labels) if isinstance(b, Grid) else b for b in self.blocks)
        return Section(self.title, tuple(blocks))


def _relabelled(grid: Grid, labels: Mapping[str, str]) -> Grid:
    levels = {row for row, kind in enumerate(grid.row_kinds) if kind == "level"}
    columns = list(grid.written.columns)
    for position, column in enumerate(columns):
        if column.heading in NAMING_HEADINGS:
            cells = [c if i in levels else labelled(c, labels) for i, c in enumerate(column.cells)]
            columns[position] = column._replace(cells=cells)
    return replace(grid, written=grid.written._replace(columns=columns))


@contextmanager
def for_print(is_wanted: bool) -> Iterator[None]:
    """Within this block, sections hold their pictures as PNG, which every word processor shows."""
    token = _is_for_print.set(is_wanted)
    try:
        yield
    finally:
        _is_for_print.reset(token)


def findings_of(view: View) -> Iterator[Text]:
    """The sentences that "In brief" repeats."""
    return (
        Text(line, "finding") for line in (view.headlines() if view.headlines else view.findings)
    )


def section_of(view: View) -> Section:
    """Any view as a section of a page."""

    def findings() -> Blocks:
        yield from map(Text, filter(None, [view.formula, *view.selection]))
        headlines = list(findings_of(view))
        yield from headlines
        said = {line.text for line in headlines}
        yield from (Text(line) for line in view.findings if line not in said)

    def provenance() -> Blocks:
        if source := view.provenance:
            yield from (Text(f"Warning: {warning}", "warning") for warning in source.warnings)
            yield Text(" ".join([source.rows, *source.notes, str(source.versions)]), "footnote")

    notes = [Text(note, "footnote") for note in view.notes]
    exhibits = [partial(iter, [each]) for each in (*view.tables.values(), *notes, *view.plots)]
    return section(view.title, findings, *exhibits, provenance).under(view.labels())


def section(title: str, *parts: Callable[[], Iterable[Block]]) -> Section:
    """Run each part. One that cannot finish says why, and the others go on."""
    blocks: list[Text | Grid | Picture] = []
    faults: list[str] = []
    style = temporarily("default", PICTURE_STYLE)
    with style, off_screen(), collection_paused(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PybridgeWarning)
        for part in parts:
            try:
                for block in part():
                    blocks += _rendered(block)  # one by one, to keep what precedes a failure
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
        elif _is_for_print.get() and "missing from font" in str(each.message):
            blocks.append(Text(NO_FONT, "warning"))
    for fault in faults:
        warn(f"{title}: {fault}", PybridgeWarning)
    # Several parts may give the same reason or warning, but a footnote stays with its table.
    distinct = {i if getattr(b, "kind", "") == "footnote" else b: b for i, b in enumerate(blocks)}
    return Section(title, tuple(distinct.values()))


def _rendered(block: Block) -> Iterator[Text | Grid | Picture]:
    if isinstance(block, Text):
        yield block
    elif isinstance(block, Plot):
        kind, dpi = ("png", PRINT_DPI) if _is_for_print.get() else ("svg+xml", 125)
        encoded = base64.b64encode(picture_of(figure_of(block.draw()), kind[:3], dpi)).decode(
            "ascii"
        )
        yield Picture(block.caption, f"data:image/{kind};base64,{encoded}")
    elif not block.frame.empty:
        written, caption = for_paper(block), block.caption or block.title
        yield Grid(caption, written, list(block.row_kinds), len(block.frame))
        yield from (Text(footnote, "footnote") for footnote in written.footnotes)


def write_page(
    path: str | os.PathLike[str],
    title: str,
    subtitles: Sequence[str],
    sections: Sequence[Section],
    numbered: bool = True,
) -> Path:
    page = _template().render(
        title=title, subtitles=subtitles, sections=sections, numbered=numbered
    )
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8")
    return Path(path).expanduser()


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
