"""Cells as text, which is what text files and spreadsheets have in common, and their header."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from pybridge.errors import DataError

TOP_ROWS = 100  # the header is looked for among these

_NAME = re.compile(r"(?!(NA|N/A|NaN|NULL|TRUE|FALSE|[-+.,\d]+e[-+]?\d+)$).*[^\W\d_]", re.I | re.S)
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|mean|average):?", re.I)


@dataclass(frozen=True)
class Grid:
    """The cells below a header, trimmed, with the number that each row has in the file."""

    names: list[str]
    columns: list[pa.Array]
    row_numbers: npt.NDArray[np.int64]
    separator: str | None  # None for a spreadsheet

    @classmethod
    def from_cells(
        cls,
        header: Sequence[str],
        columns: Sequence[pa.Array],
        row_numbers: npt.NDArray[np.int64],
        separator: str | None,
    ) -> "Grid":
        """Trim the cells, and drop empty rows and empty columns that have no name."""
        trimmed = [pc.utf8_trim_whitespace(column) for column in columns]
        filled = [pc.not_equal(column, "") for column in trimmed]
        kept_rows = reduce(pc.or_, filled)
        if kept_rows.false_count:
            trimmed = [column.filter(kept_rows) for column in trimmed]
            row_numbers = row_numbers[np.asarray(kept_rows)]
        if not len(row_numbers):
            raise DataError("there are no rows below the header.")
        names = [unicodedata.normalize("NFC", " ".join(name.split())) for name in header]
        kept = [i for i, name in enumerate(names) if name or filled[i].true_count]
        grid = cls(
            [names[i] or f"unnamed_{i + 1}" for i in kept],
            [trimmed[i] for i in kept],
            row_numbers,
            separator,
        )
        grid._refuse_total_row()
        return grid

    def _refuse_total_row(self) -> None:
        # Its word often stands in an id column that no model reads, and its sums pass for a row.
        column = next(column for column in self.columns if column[-1].as_py())
        word = column[-1].as_py()
        if _TOTAL.fullmatch(word) and pc.equal(column, word).true_count == 1:
            raise DataError(
                f"row {self.row_numbers[-1]} starts with {word!r}, so it seems to sum up the "
                "rows above it. Delete that row."
            )


def count_names(row: Sequence[str]) -> int:
    """How many different cells of a row could be column names."""
    return len({cell for cell in map(str.strip, row) if _NAME.match(cell)})


def find_header(rows: Sequence[Sequence[str]], given: int | None) -> int:
    """The position of the header: the first row with the most names, as a title has fewer."""
    if given is not None:
        if not 1 <= given <= len(rows) or not "".join(rows[given - 1]).strip():
            raise DataError(f"there are no column names in row {given}.")
        return given - 1
    if not any(cell.strip() for row in rows for cell in row):
        raise DataError("it is empty.")
    position = max(range(len(rows)), key=lambda i: count_names(rows[i]))
    if 2 * count_names(rows[position]) <= len({cell.strip() for cell in rows[position]} - {""}):
        raise DataError(
            "no row looks like a header. Add a row of column names, or give its number as "
            "`header` (--header)."
        )
    return position
