"""Compare a number as someone printed it with one that was computed."""

import math
from decimal import Decimal, InvalidOperation
from typing import Literal

from pybridge.errors import DataError

Verdict = Literal["matches", "close", "differs"]
CLOSE = Decimal("0.01")


def parse_printed(printed: str) -> Decimal:
    """The number with its printed precision: "0.870" keeps its zero. Typeset minus signs count."""
    try:
        number = Decimal(printed.strip().replace("−", "-"))
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        raise DataError(f"{printed!r} is not a printed number, such as 0.870 or 1.2e-05.")
    return number


def last_digit_unit(printed: str) -> Decimal:
    """One unit of the last printed digit: 0.001 for "0.870", and 1e-6 for "1.2e-05"."""
    return Decimal(1).scaleb(int(parse_printed(printed).as_tuple().exponent))


def matches_printed(printed: str, computed: float) -> bool:
    """Is `computed` within one unit of the last digit? Authors truncate as well as round."""
    return _distance(printed, computed) <= last_digit_unit(printed)


def printed_verdict(printed: str, computed: float) -> Verdict:
    """`matches` within one unit of the last digit, `close` within 1%, and otherwise `differs`."""
    if matches_printed(printed, computed):
        return "matches"
    is_close = _distance(printed, computed) <= CLOSE * abs(parse_printed(printed))
    return "close" if is_close else "differs"


def _distance(printed: str, computed: float) -> Decimal:
    # In decimal, so that binary rounding cannot decide a case on the boundary.
    number = parse_printed(printed)
    return abs(number - Decimal(str(computed))) if math.isfinite(computed) else Decimal("Infinity")
