"""The user's markers, read a block of columns at a time so that the table is never copied."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import eq
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from pybridge.bridge import as_pandas, column_names, wire
from pybridge.bridge.frames import is_frame
from pybridge.bridge.to_r import column_to_r
from pybridge.errors import DataError, OptionError
from pybridge.files import refuse_doubts
from pybridge.files.findings import DOUBTS
from pybridge.models.specification import take_columns

# A block is one call of R: long enough to hide that call's cost, and short enough to show progress.
MOST_MARKERS_IN_BLOCK, MOST_CELLS_IN_BLOCK = 250, 250_000


class Columns(NamedTuple):
    """A block's markers as R takes them."""

    names: list[str]
    stacks: list[Any]
    """Each holds markers of one type end to end, since a vector for each is slow to send."""
    refused: dict[str, str]
    """The reason for each marker that cannot be sent."""

    def add(self, alike: Mapping[str, ExtensionArray]) -> None:
        name = next(iter(alike))
        try:
            stack = column_to_r(_stacked([*alike.values()]), name)
            wire.write(wire.Call("list", stack))  # which refuses text that R cannot hold
        except DataError as error:
            if len(alike) == 1:
                self.refused[name] = str(error)
            else:
                for name, values in alike.items():
                    self.add({name: values})
        else:
            self.names.extend(alike)
            self.stacks.append(stack)


def _kind(column: "pd.Series[Any]") -> Hashable:
    """Columns of one kind are read alike. One that holds objects is read by its own values."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return repr(list(dtype.categories.array)), dtype.ordered
    return (str(column.name),) if dtype == np.dtype(object) else dtype


def _stacked(alike: Sequence[ExtensionArray]) -> "pd.Series[Any]":
    if not isinstance(dtype := alike[0].dtype, pd.CategoricalDtype):
        return pd.concat(map(pd.Series, alike), ignore_index=True)
    # pd.concat() would be slow to compare their categories.
    codes = np.concatenate([cast(pd.Categorical, values).codes for values in alike])
    return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype))


@dataclass(frozen=True, eq=False)
class Block:
    """Some columns of a table. Only they are sent to another process."""

    table: Any
    names: Sequence[str]
    positions: Sequence[int]
    rows: NDArray[np.intp] | None
    """The table's row for each row of the data, if they are in another order."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Block, (self._frame(), self.names, range(len(self.names)), None)

    def columns(self, count: int) -> Columns:
        """`count` is the number of rows that the markers must have."""
        frame = self._frame()
        if len(frame) != count:
            raise DataError(f"The markers have {len(frame):,} rows, but the data has {count:,}.")
        doubted = {doubt["column"] for doubt in frame.attrs.get(DOUBTS, ())}
        kinds = zip(self.names, frame.dtypes.tolist(), strict=True)
        is_number = np.array([dtype.kind in "iuf" and name not in doubted for name, dtype in kinds])
        numbers = frame if is_number.all() else frame.loc[:, is_number]
        stack = numbers.to_numpy(float, na_value=np.nan).ravel(order="F")
        found = Columns(numbers.columns.tolist(), [stack], {})
        rest = frame.loc[:, ~is_number] if is_number.any() else frame
        alike: dict[Hashable, dict[str, ExtensionArray]] = defaultdict(dict)
        has_doubts = _has_doubts(rest)  # for all at once, since asking for each is slow
        for name, column in rest.items():
            try:
                if has_doubts:
                    refuse_doubts(rest[[name]], partial(eq, name))
                alike[_kind(column)][str(name)] = column.array
            except DataError as error:
                found.refused[str(name)] = str(error)
        for columns in alike.values():
            found.add(columns)
        return found

    def _frame(self) -> pd.DataFrame:
        if isinstance(self.table, pd.DataFrame):
            frame = self.table.take(list(self.positions), axis=1)
            frame.columns = pd.Index(self.names)
        else:  # a Polars or Arrow table
            named = self.table.select(self.names) if hasattr(self.table, "select") else self.table
            frame = as_pandas(named, list(self.names))[list(self.names)]
        return frame if self.rows is None else frame.iloc[self.rows]


def _has_doubts(frame: pd.DataFrame) -> bool:
    try:
        refuse_doubts(frame, lambda name: name in frame.columns)
    except DataError:
        return True
    return False


def marker_blocks(data: Any, markers: Any, index: "pd.Index[Any]") -> list[Block]:
    """`markers` names columns of `data`, or is a table of its own. `index` is the data's."""
    rows = None
    if isinstance(markers, np.ndarray) and markers.ndim == 2:
        table, wanted = pd.DataFrame(markers, copy=False), None
    elif isinstance(markers, Mapping) or is_frame(markers):
        table, wanted = markers, None
        if isinstance(markers, pd.DataFrame) and isinstance(data, pd.DataFrame):
            rows = _matching_rows(markers.index, index)
    elif isinstance(markers, str) or pd.api.types.is_list_like(markers):
        table, wanted = data, [markers] if isinstance(markers, str) else list(map(str, markers))
    else:
        raise OptionError("`markers` is a list of the data's column names, or a table of markers.")
    if isinstance(table, Mapping):
        has_index = any(isinstance(column, pd.Series) for column in table.values())
        table = pd.DataFrame(dict(table), copy=False)
        if has_index and isinstance(data, pd.DataFrame):
            rows = _matching_rows(table.index, index)
    present = column_names(table)
    names = present if wanted is None else list(dict.fromkeys(wanted))
    if not names:
        raise OptionError("There are no markers. Name one or more columns.")
    counts, places = Counter(present), {name: place for place, name in enumerate(present)}
    if unclear := [name for name in names if counts[name] != 1]:
        take_columns(table, unclear[:1])  # raises for that name
    size = max(1, min(MOST_MARKERS_IN_BLOCK, MOST_CELLS_IN_BLOCK // max(1, len(index))))
    groups = (names[first : first + size] for first in range(0, len(names), size))
    return [Block(table, group, [places[name] for name in group], rows) for group in groups]


def _matching_rows(own: "pd.Index[Any]", index: "pd.Index[Any]") -> NDArray[np.intp] | None:
    if own.equals(index):
        return None
    rows = own.get_indexer(index) if own.is_unique else None
    if rows is None or (rows < 0).any():
        problem = "repeats a label" if rows is None else f"lacks {index[rows < 0].tolist()[0]!r}"
        raise DataError(
            f"Markers are matched to the data's rows by the index, and theirs {problem}. Give both "
            "tables the samples for an index, with a column for each marker. If the rows are in "
            "the same order already, use markers.set_axis(data.index)."
        )
    return rows
