"""SAS's listings, in which one heading spans two columns, under the names of its data sets."""

import re

import pandas as pd

UNNAMED = r"|(?:unnamed|column)\W*_?\d+"
_LIMITS = re.compile(r"(?i)(.*?) ?(hazard ratio|wald|) ?confidence (?:limits|interval)")
_PAIRS = {
    "hazard ratio": ("HRLowerCL", "HRUpperCL"),
    "wald": ("WaldLower", "WaldUpper"),
    "": ("Lower", "Upper"),
}


def with_spans_named(table: pd.DataFrame) -> pd.DataFrame:
    names = {}
    for first, second in zip(table.columns, table.columns[1:], strict=False):
        # pandas reads a heading that is repeated over both columns with ".1" added.
        if not re.fullmatch(rf"(?i){UNNAMED}|{re.escape(first)}\.1", second):
            continue
        if first.casefold() == "parameter":
            names[second] = "ClassVal0"
        elif limits := _LIMITS.fullmatch(first):
            level, kind = limits[1], limits[2].casefold()
            names[first], names[second] = (f"{level} {name}".strip() for name in _PAIRS[kind])
            if kind == "wald":
                names["Point Estimate"] = "HazardRatio"
    return table.rename(columns=names)
