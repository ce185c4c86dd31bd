"""Excel and OpenDocument workbooks."""

import datetime as dt
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pybridge.errors import DataError, check_choice

from .grid import TOP_ROWS, Grid, count_names, find_header
from .options import ReadOptions


def read_spreadsheet(path: Path, options: ReadOptions) -> Grid:
    with CalamineWorkbook.from_path(path) as book:
        tells_merges = path.suffix.lower() != ".ods"
        load = cache(partial(book.get_sheet_by_name, load_merged_cells=tells_merges))
        sheet = _choose_sheet(book, options.sheet, load)
        rows = _rows(sheet, options.decimal or ".")
        position = find_header(rows[: options.header or TOP_ROWS], options.header)
        if tells_merges:
            _fill_merged(sheet, rows, position)
    header, body = rows[position], rows[position + 1 :]
    columns = [pa.array([row[i] for row in body], pa.large_string()) for i in range(len(header))]
    return Grid.from_cells(header, columns, np.arange(len(body)) + position + 2, None)


def _choose_sheet(
    book: CalamineWorkbook, wanted: str | int | None, load: Callable[[str], CalamineSheet]
) -> CalamineSheet:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        by_position = {str(number): name for number, name in enumerate(names, start=1)}
        name = str(wanted) if wanted in names else by_position.get(str(wanted), str(wanted))
        check_choice("sheet", name, names)
        return load(name)
    shown = [load(s.name) for s in sheets if s.visible == SheetVisibleEnum.Visible]
    tables = [sheet for sheet in shown if _holds_data(sheet)] or [s for s in shown if s.height]
    if not tables:
        raise DataError("it is empty.")
    if len(tables) > 1:
        listed = ", ".join(repr(sheet.name) for sheet in tables)
        raise DataError(f"several sheets hold a table: {listed}. Name one as `sheet` (--sheet).")
    return tables[0]


def _holds_data(sheet: CalamineSheet) -> bool:
    """Whether a sheet has names and rows of numbers, which a cover page or a codebook has not."""
    rows = _rows(sheet, ".", TOP_ROWS)
    with_numbers = sum(any(cell[:1].isdigit() for cell in row) for row in rows)
    return with_numbers > 1 and max(map(count_names, rows)) > 1


def _rows(sheet: CalamineSheet, decimal: str, count: int | None = None) -> list[list[str]]:
    cells = sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True)
    return [[_as_text(cell, decimal) for cell in row] for row in cells]


def _as_text(cell: object, decimal: str) -> str:
    """A cell as text that reads back as the same value, so that one reader types every column."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, dt.timedelta):
        return _as_text(cell / dt.timedelta(days=1), decimal)
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, CellError) else str(cell)


def _fill_merged(sheet: CalamineSheet, rows: list[list[str]], header: int) -> None:
    """Give a cell that is merged down over several rows to each of them."""
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        # A name merged down into the header is the header's; it must not run on into the data.
        last = bottom if top > header else min(bottom, header)
        for row in rows[top + 1 : last + 1]:
            if left < len(row):
                row[left] = rows[top][left]
