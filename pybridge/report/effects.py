"""A model's effects as a reader wants them: by variable, with each factor's reference level."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pybridge.bridge import call
from pybridge.models import Fit, SurvregFit
from pybridge.models.parametric import LOG_TIME
from pybridge.report.numerals import interval_text, p_text, percent

# A coefficient of a spline or a polynomial means nothing by itself.
BASIS = re.compile(r"((?:ps|ns|nsk|bs|poly)\([^:]*\))\d+")
WORDS = {"heading": "", "reference": "reference", "curve": "a curve"}
NUMBERS = ["estimate", "conf_low", "conf_high", "p_value"]


@dataclass(frozen=True, eq=False)
class Effects:
    measure: str
    is_ratio: bool
    conf_level: float
    rows: pd.DataFrame
    """`variable`, `label`, `kind` ("level", "term" or one of WORDS), `n`, `events`, NUMBERS."""

    def text_columns(self, rows: pd.DataFrame) -> dict[str, list[str]]:
        listed = rows.to_dict("records")
        columns = {
            "Events / rows": [
                "" if pd.isna(row["n"]) else f"{row['events']:,.0f} / {row['n']:,.0f}"
                for row in listed
            ],
            f"{self.measure} ({percent(self.conf_level)} CI)": list(map(self._estimate, listed)),
            "p": ["" if pd.isna(row["p_value"]) else p_text(row["p_value"]) for row in listed],
        }
        return {head: column for head, column in columns.items() if any(column)}

    def _estimate(self, row: Any) -> str:
        if row["kind"] in WORDS:
            return WORDS[row["kind"]]
        if pd.isna(row["estimate"]):
            return "not estimable"
        return interval_text(row["estimate"], row["conf_low"], row["conf_high"], self.is_ratio)


def effects_of(fit: Fit, conf_level: float = 0.95) -> Effects:
    measure = "Hazard ratio"
    if isinstance(fit, SurvregFit):
        measure = "Time ratio" if fit.dist in LOG_TIME else "Coefficient"
    is_ratio = measure != "Coefficient"
    table = fit.tidy(is_ratio, conf_level).iloc[: len(fit.coef)]
    table = table[table["term"] != "(Intercept)"]
    columns = ["variable", "label", "kind", "n", "events", *NUMBERS]
    rows = pd.DataFrame(list(_rows(table.to_dict("records"), factors_of(fit))), columns=columns)
    return Effects(measure, is_ratio, conf_level, rows.astype(dict.fromkeys(columns[3:], float)))


def factors_of(fit: Fit) -> dict[str, pd.DataFrame]:
    """For each factor that is a term by itself: `level`, `n` and `events`, the reference first."""
    return dict(call("factor_levels", fit.specification.r_object) or {})


def _rows(terms: list[Any], factors: dict[str, pd.DataFrame]) -> Iterator[dict[Any, Any]]:
    names, position = [term["term"] for term in terms], 0
    coded = {name: [name + level for level in f["level"][1:]] for name, f in factors.items()}
    while position < len(terms):
        name = next((n for n, c in coded.items() if names[position:][: len(c)] == c), None)
        if name is None:
            if not (basis := BASIS.fullmatch(names[position])):
                label = _unquoted(names[position])
                yield {**terms[position], "variable": label, "label": label, "kind": "term"}
            elif not position or not names[position - 1].startswith(basis[1]):
                yield {"variable": basis[1], "label": basis[1], "kind": "curve"}
            position += 1
            continue
        count, variable = len(coded.pop(name)), _unquoted(name)
        yield {"variable": variable, "label": variable, "kind": "heading"}
        estimates = [{"kind": "reference"}, *terms[position : position + count]]
        for level, estimate in zip(factors[name].to_dict("records"), estimates, strict=True):
            yield {
                "variable": variable,
                "label": level["level"],
                "kind": "level",
                **level,
                **estimate,
            }
        position += count


def _unquoted(name: str) -> str:
    return name[1:-1] if name.count("`") == 2 and name[0] == name[-1] == "`" else name
