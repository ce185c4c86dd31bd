"""Options that are numbers in the unit of the outcome."""

import datetime
from typing import Any

import numpy as np

from pybridge.errors import OptionError


def refuse_dates(**options: Any) -> None:
    """R would count a timestamp or a duration in seconds."""
    kinds = datetime.date, datetime.timedelta, np.datetime64, np.timedelta64
    for name, given in options.items():
        is_sequence = isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 1
        if any(isinstance(value, kinds) for value in (given if is_sequence else [given])):
            raise OptionError(
                f"`{name}` takes numbers in the unit of the outcome, not dates or durations. An "
                "outcome made of those is in days: divide a duration by pd.Timedelta(days=1), and "
                "from a date, first subtract the origin of follow-up."
            )
