"""Words that the user typed, which a file holds but was read as other letters.

A detected encoding can be wrong. A filter on such a word would then match no row, without an error.
"""

import re
from collections.abc import Iterable

import pandas as pd

from pybridge.errors import DataError

# Those in which tables are commonly saved.
CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "euc-kr", "gb18030", "euc-jp", "koi8-r"),
)


def refuse_misread_words(typed: Iterable[str], data: pd.DataFrame, encoding: str) -> None:
    """`encoding` is the one in which the file behind `data` was taken to be."""
    words = [word for text in typed for word in re.findall(r"[\w\x80-\U0010ffff]+", text)]
    if not (words := [word for word in words if not word.isascii()]):
        return
    texts = data.select_dtypes(["object", "string", "category"])
    cells = (cell for _, column in texts.items() for cell in column.unique())
    held = "\n".join(map(str, [*data.columns, *cells]))
    for word in (word for word in words if word not in held):
        for page in CODE_PAGES:
            stored = word.encode(page, "ignore")
            misread = stored.decode(encoding, "replace")
            if stored.decode(page) == word and misread in held:
                raise DataError(
                    f"The file was taken to be in {encoding}, and so has {misread!r} where in "
                    f"{page} it would have {word!r}. Give the right `encoding` (--encoding)."
                )
