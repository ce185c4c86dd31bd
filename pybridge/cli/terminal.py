"""Tables for a terminal. Cells go in as `Text`, so that rich never reads them as markup."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pybridge.models.display import Displayed, format_number

from .text import printable

UNLIMITED_WIDTH = 100_000
NARROWEST_TEXT = 16
STYLES = {
    **dict.fromkeys(("matches", "agrees", "ok"), "green"),
    **dict.fromkeys(("close", "explained", "warning"), "yellow"),
    **dict.fromkeys(("differs", "failed"), "red"),
}


@dataclass(frozen=True)
class Section:
    """A heading, a table and the notes below it. The table's index shows if it has a name."""

    heading: str
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: Iterable[str] = ()

    @classmethod
    def of(cls, result: Displayed, table: pd.DataFrame | None = None) -> "Section":
        """A result as Python shows it, with another table if one is given."""
        if table is None:
            table = result._table()
            if not any(table.index.names) and not isinstance(table.index, pd.RangeIndex):
                table = table.rename_axis(" ")
        return cls(result._heading(), table, result._notes())


def show(sections: Iterable[Section]) -> None:
    """Print sections. Words wrap to fit a terminal, but never in a file or a pipe."""
    console = Console(highlight=False)
    width = console.width if console.is_terminal else UNLIMITED_WIDTH
    console.width = UNLIMITED_WIDTH  # so that rich cuts nothing
    said: set[str] = set()
    for number, section in enumerate(sections):
        if number:
            console.print()
        if section.heading:
            console.print(Text(printable(section.heading), style="bold"), soft_wrap=True)
        if not section.table.empty:
            _print_table(console, _as_rich(section.table, width - 1))
        # Results on the same data each end with its counts and the versions. Footnotes must stay.
        notes = [note for note in section.notes if note not in said or note.startswith("[")]
        said.update(notes)
        if notes and not section.table.empty:
            console.print()
        for note in notes:
            text = printable(note, keep_lines=True)
            if "\n" not in text:
                text = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
            console.print(Text(text), soft_wrap=True)


def _as_rich(frame: pd.DataFrame, width: int) -> Table:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [printable(str(name)) for name in frame.columns]
    columns = [[_cell(value) for value in values.tolist()] for _, values in frame.items()]
    widths = _widths([[name, *cells] for name, cells in zip(names, columns, strict=True)], width)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name, dtype, fitted in zip(names, frame.dtypes, widths, strict=True):
        is_number = dtype.kind in "iuf" or name in ("published", "computed")
        table.add_column(Text(name), justify="right" if is_number else "left", width=fitted)
    styles = [STYLES if name in ("verdict", "status") else {} for name in names]
    for row in zip(*columns, strict=True):
        table.add_row(*(Text(t, style.get(t, "")) for t, style in zip(row, styles, strict=True)))
    return table


def _widths(columns: list[list[str]], room: int) -> list[int]:
    """Narrow the widest columns to fit the room, if that can be done without breaking a word."""
    whole = [max(1, *map(cell_len, cells)) for cells in columns]
    least = [max(map(cell_len, " ".join(cells).split()), default=1) for cells in columns]
    for cap in range(min(max(whole), room), NARROWEST_TEXT - 1, -1):
        widths = [max(low, min(high, cap)) for low, high in zip(least, whole, strict=True)]
        if sum(widths) + 2 * (len(widths) - 1) <= room:
            return widths
    return whole


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    if pd.isna(value):
        return "NA" if isinstance(value, float) else ""
    return printable(format_number(value))


def _print_table(console: Console, table: Table) -> None:
    for line in console.render_lines(table, pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        console.print(text, soft_wrap=True)
