"""`read_table`: one call for every kind of data file."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from pybridge.errors import DataError, OptionError, PybridgeError, check_choice, strict_arguments

from .columns import Cells, refuse_numbers_with_strays, type_columns
from .delimited import read_delimited
from .labelled import read_labelled
from .missing import without_missing_codes
from .numerals import cast_plain, is_any_number
from .options import MissingCodes, ReadOptions
from .rds import read_rds_table
from .spelling import warn_of_respelled_levels
from .spreadsheet import read_spreadsheet


@dataclass(frozen=True)
class _Format:
    name: str
    suffixes: str
    read: Callable[[Path, ReadOptions], pd.DataFrame]
    options: tuple[str, ...] = ()
    typed: bool = True


def _read_text(path: Path, options: ReadOptions) -> pd.DataFrame:
    return type_columns(read_delimited(path, options), options)


def _read_sheet(path: Path, options: ReadOptions) -> pd.DataFrame:
    return type_columns(read_spreadsheet(path, options), options)


def _read_parquet(path: Path, options: ReadOptions) -> pd.DataFrame:
    frame = pd.read_parquet(path)
    # A named index, such as the patient's number, is a column to every other reader of the file.
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return (frame.reset_index(named) if named else frame).reset_index(drop=True)


_LAYOUT = ("header", "decimal", "keep_na")
_FORMATS = (
    _Format("CSV", ".csv .tsv .tab .txt", _read_text, ("encoding", *_LAYOUT), typed=False),
    _Format("Excel", ".xlsx .xlsm .xlsb .xls .ods", _read_sheet, ("sheet", *_LAYOUT), typed=False),
    _Format("Parquet", ".parquet .pq", _read_parquet),
    _Format("RDS", ".rds", read_rds_table, ("codes",)),
    _Format("SAS", ".sas7bdat .xpt", read_labelled, ("encoding", "codes")),
    _Format("Stata", ".dta", read_labelled, ("encoding", "codes")),
    _Format("SPSS", ".sav .zsav", read_labelled, ("encoding", "codes")),
    _Format("SPSS portable", ".por", read_labelled, ("codes",)),
)


@strict_arguments
def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    missing: MissingCodes | Mapping[str, MissingCodes] = (),
    keep_na: bool = False,
    text: str | Iterable[str] = (),
    codes: str | Iterable[str] = (),
    needed: Callable[[str], bool] = lambda name: True,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet, RDS, SAS, Stata or SPSS file, as its extension says.

    Parameters
    ----------
    path
        The file.
    sheet
        A workbook's sheet, by name or counted from 1. Needed if several hold a table.
    encoding
        The text encoding, in place of the one detected.
    header
        The row of column names, counted from 1, in place of the one found.
    decimal
        "." or ",", in place of the decimal mark found.
    missing
        Further values that mean missing: for all columns, or as a mapping by column.
    keep_na
        Keep `NA` and `.` as values in text columns.
    text
        Columns to read as text, whatever they hold.
    codes
        Labelled columns to read as their codes, such as a score that is to be fitted as a number.
    needed
        Whether the column of a given name will be used. The others come unchecked, as they are
        stored, so that a fault in one of them does not stop the reading.

    Raises
    ------
    DataError
        If the file is ambiguous, or a column of numbers or dates has a cell that is neither.
        The message names the cell.
    """
    file = Path(path).expanduser()
    named = [(names,) if isinstance(names, str) else tuple(names) for names in (text, codes)]
    options = ReadOptions(
        sheet, encoding, header, decimal, missing, keep_na, named[0], named[1], needed
    )
    kind = _format_of(file)
    _check_options(kind, options)
    try:
        frame = without_missing_codes(kind.read(file, options), options)
        for name in options.named_columns():
            check_choice("column", name, frame.columns)
        if kind.typed:
            frame = _check_text_columns(frame, options)
    except DataError as error:
        raise DataError(f"{file.name}: {error}") from None
    except (PybridgeError, MemoryError, Warning):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise DataError(f"{file.name} cannot be read as {kind.name}: {error}") from error
    warn_of_respelled_levels(frame, options)
    return frame


def _format_of(file: Path) -> _Format:
    if not file.exists():
        raise DataError(f"There is no file {file}.")
    for kind in _FORMATS:
        if file.suffix.lower() in kind.suffixes.split():
            return kind
    known = " ".join(kind.suffixes for kind in _FORMATS)
    raise DataError(f"{file.name}: the extension must tell the format, and be one of {known}.")


def _check_options(kind: _Format, options: ReadOptions) -> None:
    check_choice("decimal", options.decimal, (None, ".", ","))
    if 0 in (options.header, options.sheet):
        raise OptionError("`header` and `sheet` count from 1, as a spreadsheet does.")
    for name in ("sheet", "encoding", "codes", *_LAYOUT):
        value = getattr(options, name)
        if value not in (None, False, ()) and name not in kind.options:
            raise OptionError(f"`{name}` does not apply to {kind.name} files.")


def _check_text_columns(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Apply `text` where the file has types, and refuse numbers that a stray cell made text."""
    for position, name in enumerate(frame.columns):
        column = frame.iloc[:, position]
        if name in options.text:
            written = column.astype("string")
            if pd.api.types.is_float_dtype(column):
                written = written.str.removesuffix(".0")
            frame.isetitem(position, written.array)
        elif options.needed(name) and pd.api.types.infer_dtype(column) == "string":
            text = pa.array(column.astype(object), pa.large_string())
            refuse_numbers_with_strays(Cells(name, text, lambda i: i + 1), is_any_number(text))
            if options.missing_in(name) and (numbers := cast_plain(text)) is not None:
                frame.isetitem(position, numbers.to_pandas().array)  # its strays are gone
    return frame
