"""Data frames saved in R, by `saveRDS` or `save`."""

import re
from contextlib import suppress
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pybridge import bridge
from pybridge.errors import DataError, RError, check_choice

from .findings import Findings
from .options import ReadOptions
from .stored_times import DAY, SECOND, Scale, convert_times
from .time_formats import is_business_calendar, sas_scale, spss_scale, stata_scale
from .value_labels import apply_labels

_SCALES = {
    "Date": Scale(DAY, "1970-01-01"),
    "POSIXct": Scale(SECOND, "1970-01-01"),
    "difftime": Scale(SECOND),
}


def read_rds_table(path: Path, options: ReadOptions, findings: Findings) -> pd.DataFrame:
    saved = _read_in_r("saveRDS", "read_data_file", path.resolve())
    if "class" in saved:
        raise DataError(
            f"it holds an object of class {saved['class'].item()!r}, not a data frame. "
            "`pybridge.read_rds` reads a fit."
        )
    return _frame(saved, options, findings)


def read_workspace(path: Path, options: ReadOptions, findings: Findings) -> pd.DataFrame:
    name = None if options.sheet is None else str(options.sheet)
    saved = _read_in_r("save", "read_workspace", path.resolve(), name)
    if "frames" not in saved:
        return _frame(saved, options, findings)
    if saved["frames"] is None or not len(saved["frames"]):
        raise DataError("it holds no data frame.")
    frames = saved["frames"].tolist()
    if name is not None:
        check_choice("sheet", name, frames)
    listed = ", ".join(map(repr, frames))
    raise DataError(f"it holds several data frames: {listed}. Name one as `sheet` (--sheet).")


def _read_in_r(writer: str, reader: str, *arguments: Any) -> Any:
    try:
        return bridge.call(f"files${reader}", *arguments)
    except RError as error:
        raise DataError(f"R cannot read it as a file from {writer}(): {error}") from error


def _frame(saved: dict[str, Any], options: ReadOptions, findings: Findings) -> pd.DataFrame:
    names, kinds = saved["names"].tolist(), saved["kinds"].tolist()
    columns = {}
    for i, (name, kind) in enumerate(zip(names, kinds, strict=True)):
        column = _column(saved["columns"][i], kind).rename(name)
        if kind in _SCALES and name not in options.codes:
            column = convert_times(column, _SCALES[kind], kind, options, findings)
            column = _as_dates(column) if kind == "Date" else _in_zone(column, saved["zones"][i])
        elif kind == "haven_labelled" and isinstance(codes := saved["value_labels"][i], pd.Series):
            labels = dict(zip(codes.tolist(), codes.index, strict=True))
            column = apply_labels(column, labels, options, findings)
        if column.dtype.kind in "iuf" and name not in options.codes:
            for program, formats in saved["formats"].items():
                _doubt_counts_of_time(name, program, formats[i], findings)
        if saved["variable_labels"][i]:
            findings.variable_labels[name] = saved["variable_labels"][i]
        columns[i] = column
    frame = pd.DataFrame(columns, copy=False).set_axis(names, axis="columns")
    if saved["row_names"] is not None:
        frame.insert(0, "row.names", saved["row_names"], allow_duplicates=True)
    return frame


def _doubt_counts_of_time(name: str, program: str, style: str, findings: Findings) -> None:
    """haven leaves a time whose format it does not know as a number, which keeps that format.

    So does any number computed from it, such as the same time in days.
    """
    scale_of = {"SAS": sas_scale, "Stata": stata_scale, "SPSS": spss_scale}[program]
    if scale_of(style, 0) or is_business_calendar(style):
        findings.doubt(
            name,
            [],
            f"Column {name!r} holds plain numbers with the {program} time format {style}, so they "
            f"may count seconds or another unit. Read the {program} file itself, or name the "
            "column in `codes` (--codes) to use the numbers as they are.",
        )


def _column(values: Any, kind: str) -> "pd.Series[Any]":
    if isinstance(values, pd.DataFrame):  # a column of lists
        return values["cells"]
    if kind == "character":
        return _text(values["bytes"], values["missing"])
    if kind == "integer64":
        integers = np.frombuffer(values, "<i8").copy()
        missing = integers == np.iinfo(np.int64).min
        values = pd.arrays.IntegerArray(integers, missing) if missing.any() else integers
    return pd.Series(values, copy=False)


def _text(joined: bytes, missing: Any) -> "pd.Series[Any]":
    """Strings that each end in a zero byte, of which those at the positions `missing` are NA."""
    if not joined.isascii():  # R lets a string hold bytes that are no text
        joined = joined.decode(errors="backslashreplace").encode()
    offsets = np.append(0, np.flatnonzero(np.frombuffer(joined, np.uint8) == 0) + 1)
    valid = np.ones(len(offsets) - 1, bool)
    valid[missing - 1] = False
    buffers = [*map(pa.py_buffer, (np.packbits(valid, bitorder="little"), offsets, joined))]
    ended = pa.Array.from_buffers(pa.large_binary(), len(valid), buffers)
    column: pd.Series[Any] = pc.binary_slice(ended, 0, -1).view(pa.large_string()).to_pandas()
    return column


def _as_dates(times: "pd.Series[Any]") -> "pd.Series[Any]":
    """As `datetime.date`, which goes back to R as a Date. Each distinct day is made once."""
    codes, days = pd.factorize(times)
    dates = np.array([*pd.DatetimeIndex(days).date, None], dtype=object)
    return pd.Series(dates[codes], dtype=object, copy=False)


def _in_zone(times: "pd.Series[Any]", name: str) -> "pd.Series[Any]":
    if name in ("", "GMT"):
        return times
    zone: tzinfo = UTC  # an unknown zone leaves the same instants, and so the same follow-up
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        # R follows POSIX, where GMT+2 is two hours behind, and so do the Etc zones.
        zone = ZoneInfo(re.sub(r"^(?:GMT|UTC)([-+])0?(\d+)(?::00)?$", r"Etc/GMT\1\2", name))
    return pd.Series(pd.DatetimeIndex(times).tz_localize(UTC).tz_convert(zone))
