"""The user's own codes for a missing value, in columns that already have their types."""

import pandas as pd

from .options import ReadOptions


def without_missing_codes(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Blank the cells that equal a code, so that -99 also stands for -99.0, and empty text."""
    for position, name in enumerate(frame.columns):
        column, codes = frame.iloc[:, position], options.missing_in(name)
        if pd.api.types.is_bool_dtype(column):
            continue
        if pd.api.types.is_numeric_dtype(column):
            numbers = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna()
            coded = column.isin(numbers) if codes else None
        elif pd.api.types.infer_dtype(column) in ("string", "categorical"):
            coded = column.isin(["", *codes])
        else:
            continue
        if coded is not None and coded.any():
            frame.isetitem(position, column.mask(coded).array)
    return frame
