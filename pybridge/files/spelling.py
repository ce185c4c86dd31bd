"""Levels that are one word typed in two ways."""

import unicodedata

import pandas as pd

from pybridge.errors import DataWarning, warn

from .options import ReadOptions

_MOST_LEVELS = 100  # a column with more holds ids or free text


def warn_of_respelled_levels(frame: pd.DataFrame, options: ReadOptions) -> None:
    """Warn where "Placebo" and "placebo." would be fitted as two arms.

    They are not merged, since case can carry meaning, as in the genotypes AA, Aa and aa.
    """
    for position, name in enumerate(frame.columns):
        column = frame.iloc[:, position]
        if column.dtype.kind != "O" or name in options.text or not options.needed(name):
            continue
        if pd.api.types.infer_dtype(column) != "string":
            continue
        levels = column.dropna().unique()
        spellings: dict[str, str] = {}
        for level in levels if len(levels) <= _MOST_LEVELS else ():
            word = " ".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")
            if spellings.setdefault(word, level) != level:
                warn(
                    f"Column {name!r} has both {spellings[word]!r} and {level!r}, which count as "
                    "different levels. If that is meant, name the column in `text` (--text).",
                    DataWarning,
                )
                break
