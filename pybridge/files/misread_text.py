"""Words that the user typed, which a file holds but was read as other letters.

A detected encoding can be wrong. A filter on such a word would then match no row, without an error.
"""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from pybridge.errors import DataError

from .findings import DETECTED_ENCODING

# Those in which tables are commonly saved.
CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "euc-kr", "gb18030", "euc-jp", "koi8-r"),
)
_NOT_DETECTED = ("big5", "cp1257", "iso8859-2", "mac-roman", "cp850")
_WORD = re.compile(r"[\w\x80-\U0010ffff]+")


def refuse_misread_words(typed: Iterable[str | None], data: Any) -> None:
    """Stop if `data` came from a file whose encoding was detected, and so misread a typed word."""
    encoding = data.attrs.get(DETECTED_ENCODING) if isinstance(data, pd.DataFrame) else None
    words = [word for text in typed if encoding and text for word in _WORD.findall(text)]
    if not encoding or not (words := [word for word in words if not word.isascii()]):
        return
    texts = data.select_dtypes(["object", "string", "category"])
    cells = (cell for _, column in texts.items() for cell in column.unique())
    held = "\n".join(map(str, [*data.columns, *cells]))
    held_words = set(_WORD.findall(held))
    for word in (word for word in words if word not in held):
        for page in (*CODE_PAGES, *_NOT_DETECTED):
            stored = word.encode(page, "ignore")
            misread = stored.decode(encoding, "replace")
            # One letter within a longer word is likely a coincidence.
            is_held = misread in (held_words if len(misread) == 1 else held)
            if is_held and stored.decode(page) == word:
                raise DataError(
                    f"The file was taken to be in {encoding}, and so has {misread!r} where in "
                    f"{page} it would have {word!r}. Give the right `encoding` (--encoding)."
                )
