"""`read_table`: one call for every kind of data file."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path

import pandas as pd

from pybridge.errors import (
    DataError,
    DataWarning,
    OptionError,
    PybridgeError,
    check_choice,
    strict_arguments,
    warn,
)

from .columns import type_columns
from .delimited import read_delimited
from .doubts import mark_cells
from .findings import DETECTED_ENCODING, DOUBTS, Findings
from .labelled import read_labelled
from .misread_text import refuse_misread_words
from .options import MAX_BYTES, MissingCodes, ReadOptions
from .parquet import read_parquet
from .rds import read_rds_table, read_workspace
from .spreadsheet import read_spreadsheet
from .stored_columns import finish_columns
from .unpacking import PACKED_SUFFIXES, unpacked, unpacked_name


@dataclass(frozen=True)
class _Format:
    name: str
    suffixes: str
    read: Callable[[Path, ReadOptions, Findings], pd.DataFrame]
    options: tuple[str, ...] = ()
    typed: bool = True


def _read_text(path: Path, options: ReadOptions, findings: Findings) -> pd.DataFrame:
    return type_columns(read_delimited(path, options, findings), options, findings)


def _read_sheet(path: Path, options: ReadOptions, findings: Findings) -> pd.DataFrame:
    return type_columns(read_spreadsheet(path, options), options, findings)


_LAYOUT = ("header", "skip", "decimal")
_FORMATS = (
    _Format("CSV", ".csv .tsv .tab .psv .txt .dat", _read_text, ("encoding", *_LAYOUT), False),
    _Format("Excel", ".xlsx .xlsm .xlsb .xls .ods", _read_sheet, ("sheet", *_LAYOUT), False),
    _Format("Parquet", ".parquet .pq", read_parquet),
    _Format("RDS", ".rds", read_rds_table, ("codes",)),
    _Format("RData", ".rdata .rda", read_workspace, ("sheet", "codes")),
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
    skip: int = 0,
    decimal: str | None = None,
    missing: MissingCodes | Mapping[str, MissingCodes] = (),
    keep_na: bool = False,
    text: str | Iterable[str] = (),
    codes: str | Iterable[str] = (),
    merge_spellings: str | Iterable[str] = (),
    keep_spellings: str | Iterable[str] = (),
    needed: Callable[[str], bool] | None = None,
    max_bytes: float = MAX_BYTES,
) -> pd.DataFrame:
    """Read a text, Excel, Parquet, R, SAS, Stata or SPSS file, as its extension says.

    Parameters
    ----------
    path
        The file, which may be compressed, as in `trial.csv.gz`.
    sheet
        A workbook's sheet, by name or counted from 1, or the name of a data frame in an RData
        file. Needed if the file holds several tables.
    encoding
        The text encoding, in place of the one detected or declared.
    header
        The row of column names, counted from 1, in place of the one found.
    skip
        The number of rows just below the header to leave out, such as descriptions or units.
    decimal
        "." or ",", in place of the decimal mark found.
    missing
        Further values that mean missing: for all columns, or as a mapping by column.
    keep_na
        Keep `NA`, `.` and codes such as `[Not Available]` as values in text columns.
    text
        Columns to read as text, whatever they hold.
    codes
        Columns to read as the numbers that the file stores, without their labels or date format.
    merge_spellings
        Columns in which levels such as "Placebo" and "placebo." are one. The most frequent
        spelling is kept.
    keep_spellings
        Columns in which such levels differ, as the genotypes "Aa" and "aa" do.
    needed
        Whether the column of a given name will be used. A fault in such a column is an error at
        once, and the others come unchecked, as they are stored.
    max_bytes
        The most that the file may hold once unpacked. `math.inf` lifts the limit.

    Returns
    -------
    pandas.DataFrame
        The table. Its `attrs["variable_labels"]` maps columns to their descriptions, if the file
        has any.

    Raises
    ------
    DataError
        If the file's layout is ambiguous, or a `needed` column of numbers or dates has a cell
        that is neither. The message names the row.
    LimitError
        If the file holds more than `max_bytes`.

    Warns
    -----
    DataWarning
        If a column can be read in two ways, or has a cell such as `<5` among numbers. A model
        that uses it stops until you settle that.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import pybridge as pb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "trial.csv")
    ...     _ = path.write_text("time;status;age\\ndays;;years\\n12,5;1;61\\n30;0;999\\n")
    ...     trial = pb.read_table(path, skip=1, missing={"age": 999})
    >>> trial
       time  status   age
    0  12.5       1  61.0
    1  30.0       0   NaN
    """
    options = ReadOptions(
        file=Path(path).expanduser(),
        sheet=sheet,
        encoding=encoding,
        header=header,
        skip=skip,
        decimal=decimal,
        missing=missing,
        keep_na=keep_na,
        text=_names(text),
        codes=_names(codes),
        merge_spellings=_names(merge_spellings),
        keep_spellings=_names(keep_spellings),
        needed=needed or (lambda name: True),
        defers_faults=needed is None,
        max_bytes=max_bytes,
    )
    if not options.file.exists():
        raise DataError(f"There is no file {options.file}.")
    findings = Findings()
    frame = _read(options, findings)
    doubts = [doubt for doubt in findings.doubts if options.needed(doubt["column"])]
    mark_cells(frame, doubts)
    # Other programs will not stop at these columns, so say it now too.
    if messages := [*findings.faults, *(doubt["message"] for doubt in doubts)]:
        more = [f"There are {len(messages) - 5} more."] if len(messages) > 5 else []
        opening = "A model that uses such a column will stop until you choose how to read it."
        warn("\n".join([*messages[:5], *more, opening]), DataWarning)
    return frame


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _read(options: ReadOptions, findings: Findings) -> pd.DataFrame:
    file, described = options.file, "an archive"
    try:
        kind = _format_of(unpacked_name(file))
        described = kind.name
        _check_options(kind, options)
        with unpacked(file, options) as path:
            frame = kind.read(path, options, findings)
        if findings.detected_encoding:
            frame.attrs[DETECTED_ENCODING] = findings.detected_encoding
            codes = {code for name in frame.columns for code in options.missing_in(name)}
            refuse_misread_words([*codes, *options.named_columns()], frame)
        for name in options.named_columns():
            check_choice("column", name, frame.columns)
        saved, frame.attrs = frame.attrs, {}  # a Parquet file keeps those of the frame it came from
        frame = finish_columns(frame, options, findings, has_types=kind.typed)
    except DataError as error:
        raise DataError(f"{file.name}: {error}") from None
    except (PybridgeError, MemoryError, Warning):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise DataError(f"{file.name} cannot be read as {described}: {error}") from error
    findings.inherit_doubts(saved.pop(DOUBTS, ()), options.named_columns())
    frame.attrs = saved | findings.as_attrs()
    return frame


def _format_of(name: str) -> _Format:
    for kind in _FORMATS:
        if Path(name).suffix.lower() in kind.suffixes.split():
            return kind
    known = " ".join(kind.suffixes for kind in _FORMATS)
    raise DataError(
        f"the extension must tell the format, and be one of {known}. "
        f"One of {' '.join(PACKED_SUFFIXES)} may follow it."
    )


def _check_options(kind: _Format, options: ReadOptions) -> None:
    check_choice("decimal", options.decimal, (None, ".", ","))
    if 0 in (options.header, options.sheet):
        raise OptionError("`header` and `sheet` count from 1, as a spreadsheet does.")
    if not isinstance(options.skip, Integral) or options.skip < 0:
        raise OptionError(f"`skip` is a number of rows below the header, not {options.skip!r}.")
    if not isinstance(options.max_bytes, Real) or not options.max_bytes > 0:
        raise OptionError(f"`max_bytes` must be a positive number, not {options.max_bytes!r}.")
    if both := set(options.merge_spellings) & set(options.keep_spellings):
        raise OptionError(f"{min(both)!r} is in both `merge_spellings` and `keep_spellings`.")
    for name in ("sheet", "encoding", "codes", *_LAYOUT):
        if getattr(options, name) not in (None, 0, ()) and name not in kind.options:
            raise OptionError(f"`{name}` does not apply to {kind.name} files.")
