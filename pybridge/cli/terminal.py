"""Tables for a terminal. Cells go in as `Text`, so that rich never reads them as markup."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pybridge.models.display import Displayed, format_number

from .text import printable

UNLIMITED_WIDTH = 10_000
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
    console = Console(highlight=False)
    said: set[str] = set()
    for number, section in enumerate(sections):
        if number:
            console.print()
        if section.heading:
            console.print(Text(printable(section.heading), style="bold"), soft_wrap=True)
        if not section.table.empty:
            _print_table(console, _as_rich(section.table))
        # Results on the same data each end with its counts and the versions.
        for note in section.notes:
            if note not in said:
                console.print(Text(printable(note, keep_lines=True)), soft_wrap=True)
            said.add(note)


def _as_rich(frame: pd.DataFrame) -> Table:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, dtype in frame.dtypes.items():
        is_number = dtype.kind in "iuf" or name in ("published", "computed")
        table.add_column(
            Text(printable(str(name))),
            justify="right" if is_number else "left",
            no_wrap=dtype.kind in "iuf" or name in ("verdict", "status"),
            overflow="fold",
        )
    coloured = [name in ("verdict", "status") for name in frame.columns]
    for row in frame.itertuples(index=False, name=None):
        texts = [_cell(value) for value in row]
        table.add_row(
            *(Text(t, STYLES.get(t, "") * c) for t, c in zip(texts, coloured, strict=True))
        )
    return table


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    if pd.isna(value):
        return "NA" if isinstance(value, float) else ""
    return printable(format_number(value))


def _print_table(console: Console, table: Table) -> None:
    """Wrap words to fit a terminal, but never cut a number, and never wrap in a file or pipe."""
    roomy = console.options.update_width(UNLIMITED_WIDTH)
    needed = console.measure(table, options=roomy)
    fits = console.is_terminal and needed.minimum <= console.width
    options = console.options if fits else roomy
    for line in console.render_lines(table, options, pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        console.print(text, soft_wrap=True)
