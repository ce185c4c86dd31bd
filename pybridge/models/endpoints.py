"""The columns that tell whether ADaM data holds several endpoints or rows for a subject."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge import Call, as_pandas, call, column_names
from pybridge.errors import DataError

ENDPOINT_COLUMNS = ("PARAMCD", "PARAM", "PARAMN")


def endpoints_in(data: Any, id: str | None = None) -> Call | None:
    """What R's `check_endpoints` needs, or None if the data cannot hold several endpoints.

    These columns stay apart from a model's own, so that no export holds them.
    """
    names = column_names(data)
    twins = [name for name in names if name.upper() in ENDPOINT_COLUMNS]
    column = next((name for name in twins if name.upper() == "PARAMCD"), None)
    if column is None:
        return None
    subject = _subject_column(data) or id
    rows = as_pandas(data, [column, *filter(None, [subject])])
    codes, values = rows[column].factorize()
    if len(values) < 2:
        return None
    return Call(
        "list",
        column=column,
        twins=Call("as.character", twins),
        values=Call("as.character", [str(value) for value in values]),
        codes=codes + 1,
        subject=subject,
        subjects=None if subject is None else rows[subject].factorize()[0] + 1,
    )


def check_held_out_endpoints(data: Any, columns: Sequence[str]) -> None:
    """Refuse to score rows whose endpoints the model's `columns` do not tell apart."""
    if endpoints := endpoints_in(data):
        present = [name for name in columns if name in column_names(data)]
        call("check_held_out_endpoints", endpoints, as_pandas(data, present))


def check_one_row_each(data: Any, arms: Callable[[], Any], used: Any) -> None:
    """Refuse to count rows as subjects if an arm has one twice. A crossover has each arm once."""
    if (column := _subject_column(data)) is None:
        return
    subjects = as_pandas(data, [column])[column]
    rows = pd.DataFrame({"subject": subjects.array, "arm": pd.Series(arms()).array})[used].dropna()
    rows = rows[rows["subject"].astype(str).str.strip() != ""]
    if len(repeated := rows["subject"][rows.duplicated()].unique()):
        raise DataError(
            f"{column} has several rows in one arm for {len(repeated):,} of the subjects, so they "
            "would be counted more than once. Choose one row for each, such as one assessor's or "
            "one visit's, with `subset` (--where). If the rows are the units to count, drop "
            f"{column}."
        )


def subjects_in(data: Any) -> pd.DataFrame | None:
    """What `check_one_row_each` reads, with numbers for the ids, for a result to test later."""
    column = _subject_column(data)
    if column is None or column_names(data).count(column) > 1:
        return None
    codes, ids = as_pandas(data, [column])[column].factorize()
    is_known = np.append(pd.Index(ids).astype(str).str.strip() != "", False)[codes]
    return pd.DataFrame({column: np.where(is_known, codes, np.nan)})


def _subject_column(data: Any) -> str | None:
    return next((name for name in column_names(data) if name.upper() == "USUBJID"), None)
