"""Python columns as R vectors, with every value and every missing value kept."""

import datetime
import numbers
from array import array
from decimal import Decimal
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.bridge.wire import INTEGER, LOGICAL, NA_INTEGER, REAL, TEXT, Call, Vector
from pybridge.errors import DataError

# R tells NA from NaN by these bits, and `factor()` would make a level of NaN.
NA_REAL = np.array([0x7FF80000000007A2], dtype=np.uint64).view(np.float64)[0]
NAIVE_ZONE = "GMT"
EPOCH = datetime.date(1970, 1, 1)


def text(*values: str) -> Vector:
    return Vector(TEXT, values)


def flag(value: bool) -> Vector:
    return Vector(LOGICAL, array("i", [value]))


def number(*values: float) -> Vector:
    return Vector(REAL, array("d", [NA_REAL if value != value else value for value in values]))


def frame_to_r(frame: pd.DataFrame) -> Call:
    """The columns, without the index: results are matched to rows by position."""
    names = [str(name) for name in frame.columns.tolist()]
    columns = [
        column_to_r(column, name) for name, (_, column) in zip(names, frame.items(), strict=True)
    ]
    return Call("as_frame", Call("list", *columns), text(*names), number(len(frame)))


def column_to_r(column: "pd.Series[Any]", name: str) -> Vector | Call:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return numbers_to_r(column.to_numpy(), name)
    if isinstance(dtype, pd.CategoricalDtype):
        return _factor(cast(pd.Categorical, column.array), name)
    if isinstance(dtype, pd.SparseDtype):
        return column_to_r(column.astype(dtype.subtype), name)
    if isinstance(dtype, pd.ArrowDtype) and dtype.kind not in "biuf":
        plain = column.array.__arrow_array__().to_pandas()
        return column_to_r(plain, name)
    if dtype.kind in "biuf":
        plain_dtype = dtype.numpy_dtype  # type: ignore[union-attr]
        values = column.to_numpy(plain_dtype, na_value=False if dtype.kind == "b" else 0)
        return numbers_to_r(values, name, column.isna().to_numpy())
    if dtype.kind in "mM":
        return _times(column)
    if isinstance(dtype, pd.StringDtype):
        return _text_column(column)
    return _objects(column, name)


def doubles(values: Any, missing: NDArray[np.bool_] | None = None) -> Vector:
    floats = np.ascontiguousarray(values, dtype=np.float64)
    absent = np.isnan(floats) if missing is None else missing | np.isnan(floats)
    return Vector(REAL, np.where(absent, NA_REAL, floats) if np.count_nonzero(absent) else floats)


def numbers_to_r(
    values: NDArray[Any], name: str, missing: NDArray[np.bool_] | None = None
) -> Vector:
    if values.dtype.kind == "f":
        return doubles(values, missing)
    largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
    if largest >= 2**31:
        if largest > 2**53:
            _refuse_inexact(values.tolist(), name)
        return doubles(values, missing)
    integers = values.astype(np.int32)
    if missing is not None:
        integers[missing] = NA_INTEGER
    return Vector(LOGICAL if values.dtype.kind == "b" else INTEGER, integers)


def _refuse_inexact(integers: list[int], name: str) -> None:
    for value in integers:
        if value.bit_length() > 1023 or int(float(value)) != value:
            raise DataError(
                f"{name!r} holds {value}, which R's numbers cannot hold exactly, so different "
                "values could merge. Use .astype(str) for an id, or .astype(float) for a measure."
            )


def _codes(codes: NDArray[Any]) -> Vector:
    return Vector(INTEGER, np.where(codes < 0, NA_INTEGER, codes.astype(np.int32) + 1).astype("i4"))


def _label(level: Any) -> str:
    """A level's name as R would write it: 1 for 1.0, and TRUE for True."""
    if isinstance(level, bool):
        return str(level).upper()
    return str(level).removesuffix(".0") if isinstance(level, float) else str(level)


def _factor(column: pd.Categorical, name: str) -> Call:
    labels = [_label(level) for level in column.categories.tolist()]
    if len(set(labels)) < len(labels):
        raise DataError(f"Two categories of {name!r} are written alike. Rename or merge them.")
    codes = _codes(column.codes)
    return Call("as_factor", codes, text(*labels), flag(bool(column.ordered)))


def _text_column(column: "pd.Series[Any]") -> Call:
    """Each distinct text crosses once."""
    codes, distinct = pd.factorize(column)
    levels = distinct.tolist()
    if column.dtype == object or getattr(column.dtype, "storage", "") == "python":
        # pandas hashes Python strings only up to a NUL; `text` refuses one if it sees it.
        levels += [value for value in set(column.dropna().tolist()) if "\0" in value]
    return Call("[", text(*levels), _codes(codes))


def _times(column: "pd.Series[Any]") -> Call:
    zone = getattr(column.dtype, "tz", None)
    values = (column.dt.tz_convert(None) if zone else column).to_numpy()
    per_second = np.timedelta64(1, "s") // np.timedelta64(1, np.datetime_data(values.dtype)[0])  # type: ignore[call-overload]
    whole, part = np.divmod(values.view(np.int64), per_second)
    seconds = doubles(whole + part / per_second, np.isnat(values))
    if values.dtype.kind == "m":
        return Call(".difftime", seconds, text("secs"))
    return Call(".POSIXct", seconds, text(_zone_name(zone)))


def _zone_name(zone: datetime.tzinfo | None) -> str:
    if zone is None:
        return NAIVE_ZONE
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    offset = zone.utcoffset(None)
    if not offset:
        return "UTC"
    # POSIX counts offsets westward.
    hours, minutes = divmod(abs(int(offset.total_seconds())) // 60, 60)
    return f"UTC{'-' if offset.total_seconds() > 0 else '+'}{hours:02}:{minutes:02}"


def _objects(column: "pd.Series[Any]", name: str) -> Vector | Call:
    """An object column is whatever all its values are."""
    missing = column.isna().to_numpy()
    present = column.to_numpy(dtype=object)[~missing]
    types = set(map(type, present))

    def all_are(*kinds: type) -> bool:
        return all(issubclass(found, kinds) for found in types)

    def spread(values: Any, dtype: type) -> NDArray[Any]:
        full: NDArray[Any] = np.zeros(len(column), dtype=dtype)
        full[~missing] = values
        return full

    if all_are(bool, np.bool_):
        return numbers_to_r(spread(present, bool), name, missing)
    if all_are(str):
        return _text_column(column)
    if all_are(datetime.timedelta, np.timedelta64):
        return _times(pd.to_timedelta(column.where(~missing, None)))
    if all_are(numbers.Real, Decimal, np.bool_):
        _refuse_inexact([int(v) for v in present if abs(v) > 2**53 and _is_whole(v)], name)
        values = spread(present, float)
        if all_are(numbers.Integral) and np.abs(values).max() < 2**31:
            return numbers_to_r(values.astype(np.int32), name, missing)
        return doubles(values, missing)
    if all_are(datetime.datetime, np.datetime64):
        zones = {getattr(value, "tzinfo", None) for value in present}
        if len(zones) == 1 or None not in zones:
            return _times(pd.to_datetime(column.where(~missing, None), utc=len(zones) > 1))
    elif types == {datetime.date}:
        days = spread([(day - EPOCH).days for day in present], float)
        return Call(".Date", doubles(days, missing))
    examples = {type(value): value for value in present[::-1]}.values()
    raise DataError(
        f"{name!r} holds values such as {' and '.join(map(repr, examples))}, which make no one R "
        "column. Make them all numbers, all text, all booleans, all dates or all durations."
    )


def _is_whole(value: Any) -> bool:
    return isinstance(value, numbers.Integral) or (
        isinstance(value, Decimal) and value.is_finite() and value == int(value)
    )
