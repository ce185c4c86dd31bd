"""A frame from a file, on its way into a model."""

from collections.abc import Collection

import pandas as pd

from pybridge.errors import DataError

from .column_uses import ColumnUses, column_uses
from .doubts import refuse_doubts
from .findings import DOUBTS, NOTES, TIME_FORMATS, VALUE_CODES
from .misread_text import refuse_misread_words
from .status_codes import restore_status_codes


def for_model(
    data: pd.DataFrame,
    formulas: tuple[str, ...],
    subset: str | None = None,
    also: Collection[str | None] = (),
    *,
    is_reshaping: bool = False,
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The frame as a model should see it, and the notes on how its file was read.

    `also` names the columns used outside the formulas, such as the weights. Reshaping only
    carries the terms along, so the doubts about them are left for the model that follows.
    """
    attrs = data.attrs
    refuse_misread_words([*formulas, subset, *also], data)
    if attrs.keys() & {DOUBTS, TIME_FORMATS, VALUE_CODES}:
        uses = column_uses(formulas, subset)
        if DOUBTS in attrs and not is_reshaping:
            refuse_doubts(data, lambda name: name in also or uses.includes(name))
            data = data.copy(deep=False)
            data.attrs = {key: value for key, value in attrs.items() if key != DOUBTS}
        _refuse_dates_as_numbers(data, uses)
        data = restore_status_codes(data, uses)
    return data, tuple(attrs.get(NOTES, ()))


def _refuse_dates_as_numbers(data: pd.DataFrame, uses: ColumnUses) -> None:
    """R would count a date in seconds since 1970, which is not what its file's program counts."""
    for name, style in data.attrs.get(TIME_FORMATS, {}).items():
        misused = uses.of(name) & {"equals_number", "ranked_by_number", "arithmetic"}
        misused |= uses.of(name, "outcome") & {"surv_argument", "as_number"}
        if misused and pd.api.types.is_datetime64_any_dtype(data.get(name)):
            raise DataError(
                f"Column {name!r} holds dates (its format is {style}), but is used as a number. "
                "Follow-up is a difference, as in Surv(end - start, status), and as.Date(start) "
                "+ 30 adds days. To use the numbers that the file stores, name the column in "
                "`codes` (--codes)."
            )
