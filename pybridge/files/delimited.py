"""Text files whose fields are parted by commas, semicolons, tabs, bars or spaces."""

import codecs
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import chardet
import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pybridge.errors import DataError, OptionError

from .findings import Findings
from .grid import Grid, is_comment, is_text, skip_advice
from .misread_text import CODE_PAGES
from .missing import MISSING_VALUE
from .options import ReadOptions
from .plain_columns import plain_types
from .text_layout import Layout, body_of, find_layout

# A table has too few letters to tell all code pages apart: given every choice, the detector reads
# a Windows file's "città" as Baltic, its "Crohn’s" as Big5, its "España" as Mac Roman and its "µg"
# as DOS, Windows Korean or ISO 8859-2.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *CODE_PAGES,
    # chardet takes a lone "España" for Breton, distrusts so rare a language, and turns to the
    # runner-up. That would be Windows-1250; this one is passed over in turn for Windows-1252.
    "hp-roman8",
)


def read_delimited(path: Path, options: ReadOptions, findings: Findings) -> Grid:
    content = _as_utf8(path.read_bytes(), options.encoding, findings)
    layout = find_layout(content, options)
    body = body_of(content, layout)
    types, decimal = plain_types(layout, content, options)
    if types:
        with suppress(pa.ArrowInvalid):  # a later cell is not plain, and needs a closer look
            return _parse_body(body, layout, types, decimal)
    return _parse_body(body, layout, {}, None)


def _as_utf8(content: bytes, given: str | None, findings: Findings) -> bytes:
    # The one accent may be in the last row. Under any nearer bound, chardet copies the file twice.
    # From version 8, it would by default call ASCII Windows-1252.
    detect = partial(
        chardet.detect, max_bytes=sys.maxsize, include_encodings=_ENCODINGS, prefer_superset=False
    )
    encoding = given or detect(content)["encoding"]
    if encoding is None:
        raise DataError(
            "it is not text in a common encoding. Give `encoding` (--encoding), or check that "
            "the file's extension tells its format."
        )
    findings.note_encoding(encoding, is_detected=not given)
    if not given and encoding == "ascii":
        return content  # decoding would only copy it twice
    try:
        return content.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise OptionError(f"encoding={encoding!r} is not a known one, such as cp1250.") from None
    except UnicodeError as error:
        raise DataError(
            f"it is not all {encoding} text ({error}). Give the right `encoding` (--encoding)."
        ) from None


def _parse_body(
    body: pa.Buffer, layout: Layout, types: dict[int, pa.DataType], decimal: str | None
) -> Grid:
    skipped: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        is_note = is_comment([row.text]) and (row.actual_columns == 1 or row.text[1:2] in " #")
        if row.text.replace(layout.separator, "").strip(' \t"\x1a') and not is_note:
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    try:
        table = _read_csv(body, layout, types, decimal, on_ragged)
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise _ragged_row(ragged[0], layout) from None
    numbers = np.arange(layout.first_row, layout.first_row + table.num_rows + len(skipped))
    if skipped:
        numbers = np.delete(numbers, skipped)
    columns = [column.combine_chunks() for column in table.columns]
    columns = [_unquote(column, layout, numbers) for column in columns]
    return Grid.from_cells(
        layout.header, columns, numbers, layout.header_row, layout.separator, decimal
    )


def _read_csv(
    body: pa.Buffer,
    layout: Layout,
    types: dict[int, pa.DataType],
    decimal: str | None,
    on_ragged: Callable[[pyarrow.csv.InvalidRow], str],
) -> pa.Table:
    kinds = {str(i): types.get(i, pa.large_string()) for i in range(len(layout.header))}
    return pyarrow.csv.read_csv(
        body if body.size else pa.py_buffer(b"\n"),
        # Arrow numbers the rows only when it reads on one thread.
        pyarrow.csv.ReadOptions(column_names=list(kinds), use_threads=False, block_size=1 << 22),
        pyarrow.csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=kinds,
            null_values=["", *MISSING_VALUE],
            decimal_point=decimal or ".",
            check_utf8=False,
        ),
    )


def _ragged_row(row: pyarrow.csv.InvalidRow, layout: Layout) -> DataError:
    number = layout.first_row + row.number - 1
    way_out = (
        f"If it holds descriptions or units, {skip_advice(number - layout.header_row)}. Else put"
        if row.number == 1
        else "Delete the row if it is a note, or put"
    )
    gaps = " Between spaces, a missing value must be written, as NA." * (layout.separator == " ")
    return DataError(
        f"row {number} has {row.actual_columns} fields where the header has {len(layout.header)}: "
        f"{row.text[:80]!r}. {way_out} quotes around values that hold {layout.separator!r}.{gaps}"
    )


def _unquote(column: pa.Array, layout: Layout, row_numbers: npt.NDArray[np.int64]) -> pa.Array:
    """Remove quotes that follow a space, and refuse a quote that has swallowed whole rows."""
    if not is_text(column) or column.buffers()[2] is None:
        return column
    # Most columns have neither a line end nor a quote, which their bytes show at little cost.
    characters = np.frombuffer(column.buffers()[2], np.uint8)
    if characters.min(initial=255) <= ord("\r"):
        mark = f"\\x{ord(layout.separator):02x}"
        fields = min(len(layout.header) - 1, 500)
        swallowed = pc.match_substring_regex(column, f"[\r\n]([^\r\n{mark}]*{mark}){{{fields}}}")
        if swallowed.true_count:
            row = row_numbers[pc.index(swallowed, True).as_py()]
            raise DataError(f'a quote (") opens in row {row} and does not close there.')
    if not (characters == ord('"')).any():
        return column
    return pc.replace_substring_regex(column, r'^ +"(.*)" *$', r"\1")
