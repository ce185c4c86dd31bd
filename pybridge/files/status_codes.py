"""Where a labelled column stands for its codes: as the status of a model."""

import re
from typing import Any

import pandas as pd

from pybridge.errors import DataError

VALUE_CODES = "value_codes"  # in a frame's attrs: {column: {label: code}}

_NO_EVENT = re.compile(r"[cz]ens(o|u|i)r|alive|living|surviv|free|\b(no|not|none|false)\b", re.I)
_EVENT = re.compile(r"dead|death|died|deceased|\b(yes|true)\b|^(event|fail)", re.I)
_COMPARISON = r"\s*(?:[=!<>]=|[<>]|%in%)\s*"


def mention_of(column: str) -> str:
    """A regular expression for a column's name in R code."""
    quoted = re.escape(column.replace("\\", "\\\\").replace("`", "\\`"))
    return rf"(?:`{quoted}`|(?<![\w.`]){re.escape(column)}(?![\w.`]))"


def as_number(column: str) -> str:
    """A regular expression for R code that would misread a factor: as 1, 2, 3, or as missing."""
    mention = mention_of(column)
    return rf"as\.(?:numeric|integer|double)\(\s*{mention}|{mention}\s*[<>]|[<>]=?\s*{mention}"


def with_status_codes(data: pd.DataFrame, formula: str, subset: str | None = None) -> pd.DataFrame:
    """Give the labelled columns of a formula's outcome their codes back.

    `read_table` makes a categorical of a labelled column, which suits a covariate. A status keeps
    its labels only where the formula asks for them, as in `status == "Dead"` or `factor(status)`.
    """
    outcome, _, covariates = formula.partition("~")
    elsewhere = f"{covariates}\n{subset or ''}"
    for name, codes in data.attrs.get(VALUE_CODES, {}).items():
        if not _still_labelled(data.get(name), codes):
            continue
        mention = mention_of(name)
        if _stands_for_codes(mention, outcome, codes):
            _refuse(name, codes, _with_label(mention), elsewhere, "Here it stands for its codes.")
            data = data.assign(**{name: data[name].map(codes).astype(float)})
        else:
            way_out = "Use its labels, or name it in `codes` (--codes) to read it as numbers."
            _refuse(
                name,
                codes,
                f"{_with_number(mention)}|{as_number(name)}",
                f"{outcome}\n{elsewhere}",
                way_out,
            )
    return data


def _still_labelled(column: Any, codes: dict[str, Any]) -> bool:
    dtype = getattr(column, "dtype", None)
    return (
        isinstance(dtype, pd.CategoricalDtype)
        and set(dtype.categories) <= set(codes)
        and not any(isinstance(code, str) for code in codes.values())
    )


def _with_number(mention: str) -> str:
    number = r"(?:c\(\s*)?-?\d"
    return rf"{mention}{_COMPARISON}{number}|(?<![\w.])\d+{_COMPARISON}{mention}"


def _with_label(mention: str) -> str:
    return rf"{mention}{_COMPARISON}(?:c\(\s*)?[\"']|[\"']{_COMPARISON}{mention}"


def _stands_for_codes(mention: str, outcome: str, codes: dict[str, Any]) -> bool:
    if not re.search(mention, outcome):
        return False
    if re.search(rf"{_with_label(mention)}|factor\(\s*{mention}", outcome):
        return False
    if re.search(rf"{_with_number(mention)}|(\d\s*-|!)\s*{mention}", outcome) or len(codes) > 2:
        return True
    # R takes the higher code for the event. Where the labels say otherwise, or leave 1 and 2 in
    # doubt, the column keeps them, and the model asks which one is the event.
    labels = sorted(codes, key=lambda label: codes[label])
    lower, higher = labels[0], labels[-1]
    if _NO_EVENT.search(higher) or (lower != higher and _means_event(lower)):
        return False
    return set(codes.values()) <= {0, 1} or bool(_NO_EVENT.search(lower)) or _means_event(higher)


def _means_event(label: str) -> bool:
    return bool(_EVENT.search(label)) and not _NO_EVENT.search(label)


def _refuse(name: str, codes: dict[str, Any], misuse: str, code: str, way_out: str) -> None:
    # R would compare a label with a number as text, and silently find no row equal.
    if re.search(misuse, code):
        listed = ", ".join(f'{value:g} = "{label}"' for label, value in codes.items())
        raise DataError(f"Column {name!r} is labelled ({listed}). {way_out}")
