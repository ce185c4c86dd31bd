"""From cells of text to typed columns, naming any cell that does not fit its column."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pybridge.errors import DataError

from .dates import DATE, parse_dates
from .grid import Grid
from .numerals import DECORATED, NumberStyle, is_any_number
from .options import ReadOptions

_MISSING_TEXT = ["NA", ".", "#N/A"]
# Among words these may be answers, but among numbers or dates they can only mean missing.
_MISSING_VALUE = [
    *_MISSING_TEXT,
    *("na", "N/A", "n/a", "NaN", "nan", "NAN", "NaT", "NULL", "null", "<NA>"),
    *(f".{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"),
]
_MANY_LEVELS = 10
_LARGEST_EXACT = 2**53


@dataclass(frozen=True)
class Cells:
    """One column's text, with None for missing, and the way to point at a row."""

    name: str
    text: pa.Array
    row_number: Callable[[int], int]

    def refusal(self, kind: str, strays: pa.Array) -> DataError:
        positions = pc.indices_nonzero(strays).to_pylist()
        first = self.text[positions[0]].as_py()
        found = ", ".join(
            f"row {self.row_number(i)} has {self.text[i].as_py()[:40]!r}" for i in positions[:3]
        )
        more = f" (and {len(positions) - 3} more)" if len(positions) > 3 else ""
        if kind == "numbers" and is_any_number(pa.array([first])).true_count:
            return DataError(
                f"in column {self.name!r}, {found}{more}, and the file leaves its decimal mark in "
                "doubt. Use one mark throughout, and give it as `decimal` (--decimal)."
            )
        return DataError(
            f"column {self.name!r} holds {kind}, but {found}{more}. Correct such cells, list "
            "them in `missing` (--missing), or name the column in `text` (--text) if it is a "
            "factor or a label."
        )


def type_columns(grid: Grid, options: ReadOptions) -> pd.DataFrame:
    style = NumberStyle(grid, options.decimal)
    columns: list[pd.Series[Any]] = []
    faults = []
    for name, text in zip(grid.names, grid.columns, strict=True):
        cells = Cells(
            name,
            _without(text, ["", *options.missing_in(name)]),
            lambda position: int(grid.row_numbers[position]),
        )
        try:
            as_text = name in options.text or not options.needed(name)
            values = None if as_text else _typed(cells, style)
        except DataError as fault:
            faults.append(str(fault))
            continue
        if values is None:
            words = _without(cells.text, [] if options.keep_na else _MISSING_TEXT)
            values = _composed(words).to_pandas()
        columns.append(values.rename(name))
    if faults:
        raise DataError("\nAlso, ".join(faults[:5]))
    return pd.concat(columns, axis="columns")


def refuse_numbers_with_strays(cells: Cells, accepted: pa.Array) -> None:
    """Refuse a column that would become a factor with a level for each of many numbers."""
    levels = cells.text.drop_null().unique()
    numeric = pc.or_(is_any_number(levels), pc.match_substring_regex(levels, DECORATED)).true_count
    if numeric >= _MANY_LEVELS and 2 * numeric > len(levels) and accepted.false_count:
        raise cells.refusal("numbers", pc.invert(accepted))


def _typed(cells: Cells, style: NumberStyle) -> "pd.Series[Any] | None":
    """The column as numbers, booleans or dates, or None if it is text."""
    cells = Cells(cells.name, _without(cells.text, _MISSING_VALUE), cells.row_number)
    numbers = style.parse(cells.text)
    if numbers is not None:
        return _number_column(numbers, cells.text)
    levels, counts = pc.value_counts(cells.text.drop_null()).flatten()

    def is_most(matches: pa.Array) -> bool:
        return bool(2 * (pc.sum(counts.filter(matches)).as_py() or 0) > pc.sum(counts).as_py())

    if is_most(is_any_number(levels)):
        raise cells.refusal("numbers", pc.invert(style.accepts(cells.text)))
    if is_most(pc.match_substring_regex(levels, DATE)):
        return _date_column(cells)
    if {"true", "false"}.issuperset(pc.utf8_lower(levels[:7]).to_pylist()) and len(levels) < 7:
        flags: pd.Series[Any] = pc.equal(pc.utf8_lower(cells.text), "true").to_pandas()
        return flags.astype("boolean") if cells.text.null_count else flags
    if len(levels) >= _MANY_LEVELS:
        refuse_numbers_with_strays(cells, style.accepts(cells.text))
    return None


def _number_column(numbers: pa.Array, text: pa.Array) -> "pd.Series[Any] | None":
    column: pd.Series[Any] = numbers.to_pandas()
    if not (np.abs(column) >= _LARGEST_EXACT).any():
        return column
    # Long ids: as floats, neighbours would merge.
    if pa.types.is_integer(numbers.type):
        return pd.Series(numbers.to_pylist(), dtype="Int64")
    return column if pc.ascii_is_decimal(text).false_count else None


def _date_column(cells: Cells) -> "pd.Series[Any]":
    readings = parse_dates(cells.text)
    strays = pc.and_(pa.array(readings[0].isna().to_numpy()), cells.text.is_valid())
    if strays.true_count:
        raise cells.refusal("dates", strays)
    if len(readings) > 1:
        position = int(np.argmax(readings[0].notna() & (readings[0] != readings[1])))
        raise DataError(
            f"in column {cells.name!r}, row {cells.row_number(position)} has "
            f"{cells.text[position].as_py()!r}, and no row shows whether the day or the month "
            "comes first. Write the dates as year-month-day, or name the column in `text` (--text)."
        )
    return readings[0]


def _composed(text: pa.Array) -> pa.Array:
    """With each accented letter in one form, as a Mac and a PC may write it in two."""
    if not pc.string_is_ascii(text).false_count:
        return text
    coded = text.dictionary_encode()
    levels = [unicodedata.normalize("NFC", level) for level in coded.dictionary.to_pylist()]
    return pa.array(levels, text.type).take(coded.indices)


def _without(text: pa.Array, codes: Sequence[str]) -> pa.Array:
    # Few cells are as short as a code, and looking up only those is much quicker.
    short = text.filter(
        pc.less_equal(pc.binary_length(text), max((len(c.encode()) for c in codes), default=0))
    )
    values = pa.array(codes, text.type)
    if not pc.is_in(short, values).true_count:
        return text
    return pc.if_else(pc.is_in(text, values), None, text)
