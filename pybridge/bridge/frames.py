"""Accept any data frame as input."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pybridge.errors import DataError


def is_frame(value: Any) -> bool:
    return isinstance(value, pd.DataFrame) or _foreign_frame(value) is not None


def _foreign_frame(value: Any) -> Any:
    import narwhals  # slow to import, and pandas users never need it

    frame = narwhals.from_native(value, pass_through=True)
    return frame if isinstance(frame, narwhals.DataFrame | narwhals.LazyFrame) else None


def column_names(data: Any) -> list[str]:
    if isinstance(data, pd.DataFrame):
        return [str(name) for name in data.columns.tolist()]
    if isinstance(data, Mapping):
        return [str(name) for name in data]
    if (frame := _foreign_frame(data)) is None:
        raise DataError(
            f"The data must be a pandas, Polars or Arrow table, not {type(data).__name__}. "
            "pb.read_table(path) reads a file."
        )
    return list(frame.collect_schema().names())


def as_pandas(data: Any, columns: list[str] | None = None) -> pd.DataFrame:
    """A private pandas copy of a pandas, Polars or Arrow table, or of some of its columns."""
    names = column_names(data)
    wanted = names if columns is None else columns
    for name in wanted:
        if names.count(name) > 1:
            raise DataError(f"The data has {names.count(name)} columns named {name!r}. Rename one.")
    if isinstance(data, Mapping):
        data = pd.DataFrame(dict(data))
    if isinstance(data, pd.DataFrame):
        whole = set(wanted) == set(names)
        copy = (data if whole else data.iloc[:, sorted(map(names.index, wanted))]).copy()
        if not all(isinstance(name, str) for name in copy.columns.tolist()):
            copy.columns = pd.Index(column_names(copy))
        return copy
    return _from_foreign(_foreign_frame(data).lazy().select(wanted).collect())


def _from_foreign(frame: Any) -> pd.DataFrame:
    import narwhals

    if frame.implementation.is_polars():
        # Unlike its Enum, Polars's Categorical lists values as it met them: no order of the user's.
        frame = frame.with_columns(
            narwhals.selectors.by_dtype(narwhals.Categorical).cast(narwhals.String)
        )
    # Nullable integers, since NumPy's would turn an id with a missing value into a float.
    converted: pd.DataFrame = frame.to_arrow().to_pandas(types_mapper=_nullable_integer)
    return converted.copy()


def _nullable_integer(arrow_type: Any) -> Any:
    return {"int64": pd.Int64Dtype(), "uint64": pd.UInt64Dtype()}.get(str(arrow_type))
