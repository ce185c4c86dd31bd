"""R vectors as NumPy and pandas objects."""

import datetime
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge.to_r import EPOCH, NAIVE_ZONE
from pybridge.bridge.wire import INTEGER, LIST, LOGICAL, NA_INTEGER, RAW, REAL, TEXT, Vector

SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}


def from_r(vector: Vector | None, adopt: Callable[[str], object] = str) -> Any:
    """Convert by shape: a data frame or labelled matrix, a named vector, a list, or an array.

    A vector of length one stays an array, so that code need not guess which it has. `adopt`
    takes the key of a value that stays in R, and gives what stands for it.
    """
    if vector is None:
        return None
    attributes = vector.attributes or {}
    names = attributes["names"].values if "names" in attributes else None
    if "pybridge_key" in _classes(vector):
        return adopt(vector.values[0])
    if vector.kind == LIST:
        if "data.frame" in _classes(vector):
            return _frame(vector)
        items = [from_r(item, adopt) for item in vector.values]
        is_mapping = names is not None and all(names) and len(set(names)) == len(names)
        return dict(zip(names, items, strict=True)) if names and is_mapping else items
    values = _values(vector)
    if "dim" in attributes:
        return _array(values, attributes)
    return values if names is None else pd.Series(values, index=names)


def _classes(vector: Vector) -> list[str]:
    attributes = vector.attributes or {}
    return attributes["class"].values if "class" in attributes else []


def _values(vector: Vector) -> Any:
    if vector.attributes and (classed := _classed_values(vector, vector.attributes)) is not None:
        return classed
    if vector.kind == TEXT:
        return np.array(vector.values, dtype=object)
    if vector.kind == RAW:
        return vector.values.tobytes()
    if vector.kind in (LOGICAL, INTEGER):
        missing = vector.values == NA_INTEGER
        if vector.kind == LOGICAL:
            truths = vector.values > 0
            return pd.arrays.BooleanArray(truths, missing) if missing.any() else truths
        integers = vector.values.astype(np.int64)
        return pd.arrays.IntegerArray(integers, missing) if missing.any() else integers
    return _floats(vector) if vector.kind == REAL else vector.values.copy()


def _floats(vector: Vector) -> Any:
    """R's NA is a signalling NaN, which would make NumPy warn in later arithmetic."""
    if vector.kind != REAL:
        return np.where(vector.values == NA_INTEGER, np.nan, vector.values)
    with np.errstate(invalid="ignore"):
        return vector.values * 1.0


def _classed_values(vector: Vector, attributes: dict[str, Vector]) -> Any:
    classes = _classes(vector)
    if "factor" in classes or "pybridge_text" in classes:
        codes = np.maximum(vector.values, 0) - 1
        levels = attributes["levels"].values
        if "pybridge_text" in classes:
            return np.array([*levels, None], dtype=object)[codes]
        levels = ["<NA>" if level is None else level for level in levels]
        return pd.Categorical.from_codes(codes, pd.Index(levels), ordered="ordered" in classes)
    if "Date" in classes:
        days = np.floor(_floats(vector)).tolist()
        return np.array([None if d != d else EPOCH + datetime.timedelta(d) for d in days], object)
    if "difftime" in classes:
        seconds = _floats(vector) * SECONDS[attributes["units"].values[0]]
        return pd.array(_microseconds(seconds).view("m8[us]"))
    if "POSIXct" in classes:
        times = pd.DatetimeIndex(_microseconds(_floats(vector)).view("M8[us]"))
        zone = attributes["tzone"].values[0] if "tzone" in attributes else ""
        if zone in ("", NAIVE_ZONE):
            return times.array
        return times.tz_localize("UTC").tz_convert(_zone(zone)).array
    return None


def _zone(name: str) -> str:
    posix = re.fullmatch(r"UTC([+-])(\d\d:\d\d)", name)
    return ("+" if posix[1] == "-" else "-") + posix[2] if posix else name


def _microseconds(seconds: Any) -> Any:
    known = np.isfinite(seconds)
    part, whole = np.modf(np.where(known, seconds, 0))
    count = whole.astype(np.int64) * 10**6 + np.round(part * 1e6).astype(np.int64)
    return np.where(known, count, np.iinfo(np.int64).min)


def _array(values: Any, attributes: dict[str, Vector]) -> Any:
    shape = tuple(attributes["dim"].values.tolist())
    dimnames = attributes["dimnames"].values if "dimnames" in attributes else [None] * len(shape)
    labels = [None if names is None else names.values for names in dimnames]
    if len(shape) == 1:
        return values if labels[0] is None else pd.Series(values, index=labels[0])
    array = np.asarray(values).reshape(shape, order="F")
    if len(shape) == 2 and any(labels):
        return pd.DataFrame(array, index=labels[0], columns=labels[1], copy=False)
    return array


def _frame(vector: Vector) -> pd.DataFrame:
    attributes = vector.attributes or {}
    names = attributes["names"].values if "names" in attributes else []
    columns = {
        position: pd.Series([from_r(cell) for cell in column.values], dtype=object).array
        if column.kind == LIST
        else _values(column)
        for position, column in enumerate(vector.values)
    }
    frame = pd.DataFrame(columns, index=_index(attributes["row.names"]), copy=False)
    frame.columns = pd.Index(names)
    return frame


def _index(row_names: Vector) -> "pd.Index[Any]":
    values = row_names.values
    if row_names.kind == INTEGER and len(values) == 2 and values[0] == NA_INTEGER:
        # R's short form of 1:n, where a negative n means that the rows have no names of their own.
        count = int(values[1])
        return pd.RangeIndex(-count) if count <= 0 else pd.RangeIndex(1, count + 1)
    index: pd.Index[Any] = pd.Index(_values(row_names))
    return index
