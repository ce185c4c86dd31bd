"""CSV and TSV files."""

import csv
import io
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pybridge.errors import DataError

from .grid import TOP_ROWS, Grid, count_names, find_header
from .options import ReadOptions

SEPARATORS = ",;\t|"

# A table has too few letters to tell code pages apart: given every choice, the detector reads a
# Windows file's "Zürich" as Baltic, and some UTF-8 as Korean.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_delimited(path: Path, options: ReadOptions) -> Grid:
    text = _decode(path.read_bytes(), options.encoding)
    top_rows = options.header + TOP_ROWS if options.header else TOP_ROWS
    content = text.removeprefix("\ufeff").encode()
    del text
    tops = {separator: _top(content, separator, top_rows) for separator in SEPARATORS}
    separator = max(tops, key=lambda separator: _fit_of(tops[separator][0]))
    rows, ends = tops[separator]
    position = find_header(rows, options.header)
    header = rows[position]
    below = {len(row) for row in rows[position + 1 :] if row}
    if separator != "," and below == {len(header) + 1}:
        header = ["", *header]  # R's write.table gives its row names no heading
    body = pa.py_buffer(content).slice(ends[position])
    return _parse_body(body, header, separator, first_row=position + 2)


def _decode(content: bytes, encoding: str | None) -> str:
    if encoding is not None:
        return content.decode(encoding)
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise DataError(
            "it is not text in a common encoding. Give `encoding` (--encoding), or check that "
            "the file's extension tells its format."
        )
    return str(match)


def _top(content: bytes, separator: str, count: int) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the offset in bytes at which each ends."""
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    sizes: list[int] = []

    def measured(line: str) -> str:
        sizes.append(len(line.encode()))
        return line

    rows, ends = [], []
    reader = csv.reader(map(measured, lines), delimiter=separator, skipinitialspace=True)
    # A wrong separator can make a field without end; the rows before it are enough to judge by.
    with suppress(csv.Error):
        for row in islice(reader, count):
            rows.append(row)
            ends.append(sum(sizes))
    return rows, ends


def _fit_of(rows: list[list[str]]) -> tuple[bool, int]:
    """How well a separator fits: it gives many names, and many rows of one length."""
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    names = max(map(count_names, rows), default=0)
    return names > 1, names * max(lengths.values(), default=0)


def _parse_body(body: pa.Buffer, header: list[str], separator: str, first_row: int) -> Grid:
    skipped: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.replace(separator, "").strip(' \t"\x1a'):
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    keys = [str(i) for i in range(len(header))]
    try:
        table = pyarrow.csv.read_csv(
            body if body.size else pa.py_buffer(b"\n"),
            # Arrow numbers the rows only when it reads on one thread.
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.large_string())),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise DataError(
            f"row {first_row + ragged[0].number - 1} has {ragged[0].actual_columns} fields where "
            f"the header has {len(header)}: {ragged[0].text[:80]!r}. Delete the row if it is a "
            f"note, or put quotes around values that hold {separator!r}."
        ) from None
    numbers = np.delete(np.arange(table.num_rows + len(skipped)), skipped) + first_row
    columns = [column.combine_chunks() for column in table.columns]
    columns = [_unquote(column, len(header), separator, numbers) for column in columns]
    return Grid.from_cells(header, columns, numbers, separator)


def _unquote(
    column: pa.Array, width: int, separator: str, row_numbers: npt.NDArray[np.int64]
) -> pa.Array:
    """Remove quotes that follow a space, and refuse a quote that has swallowed whole rows."""
    characters = column.buffers()[2]
    if characters is None or np.frombuffer(characters, np.uint8).min(initial=255) > ord(" "):
        return column  # neither a space nor a line end: most columns, found at little cost
    mark = f"\\x{ord(separator):02x}"
    swallowed = pc.match_substring_regex(
        column, f"[\r\n]([^\r\n{mark}]*{mark}){{{min(width - 1, 500)}}}"
    )
    if swallowed.true_count:
        row = row_numbers[pc.index(swallowed, True).as_py()]
        raise DataError(f'a quote (") opens in row {row} and does not close there.')
    if not pc.starts_with(column, " ").true_count:
        return column
    return pc.replace_substring_regex(column, r'^ +"(.*)" *$', r"\1")
