"""Options that are numbers in the unit of the outcome."""

import datetime
from typing import Any

from pybridge.errors import OptionError


def refuse_dates(**options: Any) -> None:
    """R would count a timestamp or a duration in seconds."""
    for name, given in options.items():
        if _holds_dates(given):
            raise OptionError(
                f"`{name}` takes numbers in the unit of the outcome, not dates or durations. An "
                "outcome made of those is in days: divide a duration by pd.Timedelta(days=1), and "
                "from a date, first subtract the origin of follow-up."
            )


def _holds_dates(given: Any) -> bool:
    kind = getattr(getattr(given, "dtype", None), "kind", "O")
    if kind != "O":
        return kind in "mM"
    if isinstance(given, list | tuple) or getattr(given, "ndim", 0) > 0:
        return any(map(_holds_dates, given))
    return isinstance(given, datetime.date | datetime.timedelta)
