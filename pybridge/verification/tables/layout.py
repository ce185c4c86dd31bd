"""What each row and column of a printed table holds."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from pybridge.bridge import as_pandas
from pybridge.errors import DataError
from pybridge.files import read_table
from pybridge.printed_values import parse_printed
from pybridge.verification.claims import Claim
from pybridge.verification.gaps import printed_float

from . import cells

# Headings are matched without case, spaces or punctuation.
HEADINGS = {
    "term": "term parameter variable covariate group curve arm strata stratum name label",
    "level": "level classval0 level1",
    "quantity": "quantity kind measure",
    "time": "time timelist",
    "estimate": "estimate coef coefficient parameterestimate value beta b estimate95ci",
    "hazard_ratio": "hazardratio hr hazratio expcoef expb hr95ci hazardratio95ci",
    "median": "median mediansurvival median95ci",
    "survival": "survival surv survival95ci",
    "std_error": "stderror se stderr secoef standarderror robustse robuststderr sdfstderr",
    "conf_low": "conflow lower lower95 lcl lowercl cilower lowerci lowerlimit ll coeflower95",
    "conf_high": "confhigh upper upper95 ucl uppercl ciupper upperci upperlimit ul coefupper95",
    "ratio_low": "hrlowercl expcoeflower95",
    "ratio_high": "hruppercl expcoefupper95",
    "interval": "ci 95ci interval 95confinterval confidenceinterval",
    "statistic": "statistic z",
    "chisq": "chisq chisquare waldchisq chi2",
    "p_value": "pvalue p probchisq prchisq prz pz",
}
LABELS = ("term", "level", "quantity")
VALUES = ("estimate", "hazard_ratio", "median", "survival")
QUANTITIES = {
    "term": "coefficient coef estimate",
    "hazard_ratio": HEADINGS["hazard_ratio"],
    "median": HEADINGS["median"],
    "survival": HEADINGS["survival"],
    "log_rank": "logrank logranktest logrankstatistic logrankchisq stratifiedlogrank",
}


@dataclass(frozen=True)
class Row:
    kind: str
    """One of "term", "median", "survival" and "log_rank"."""
    label: str
    cells: Mapping[str, str]
    """Printed numbers, under the keys of `HEADINGS`."""


def meaning(text: str, vocabulary: Mapping[str, str]) -> str | None:
    word = re.sub(r"[\W_]", "", text).casefold()
    return next((name for name, words in vocabulary.items() if word in words.split()), None)


def claims_from(rows: list[Row], quantities: Mapping[str, str], index: Any) -> list[Claim]:
    """A claim for each column that any of the rows fills. `index` labels the rows."""
    columns = pd.DataFrame([row.cells for row in rows], index=index, dtype=object)
    return [
        Claim(quantity, columns[name].dropna())
        for name, quantity in quantities.items()
        if name in columns
    ]


def note_unused(rows: Iterable[Row], used: Iterable[str], notes: list[str]) -> None:
    unused = {(row.kind, name) for row in rows for name in row.cells.keys() - set(used)}
    notes += [f"Not compared: {name} in {kind} rows." for kind, name in sorted(unused)]


def read_rows(source: Any, usual: str) -> tuple[list[Row], list[str]]:
    """`usual` is the kind of a row that does not say what it is."""
    table, notes = _recognised(*_as_text(source))
    records = [part for record in table.to_dict("records") for part in _parts(record)]
    rows = [_row_from(record, usual) for record in records if record.keys() - {*LABELS, "time"}]
    if not rows:
        raise DataError("The table holds no numbers to compare.")
    commas = cells.has_decimal_commas(cell for row in rows for cell in row.cells.values())
    return [_with_numbers(row, commas) for row in rows], notes


def _as_text(source: Any) -> tuple[pd.DataFrame, list[str]]:
    """The table, and the columns whose numbers were stored as numbers."""
    is_workbook = False
    if isinstance(source, str | os.PathLike):
        table = read_table(source, needed=lambda name: False)  # so that text stays as it is
        is_workbook = Path(source).suffix.lower().startswith((".xls", ".ods"))
    else:
        table = as_pandas(source)
    table = table.rename(columns=str)
    stored = list((table if is_workbook else table.select_dtypes("number")).columns)
    has_terms = any(meaning(name, HEADINGS) == "term" for name in table.columns)
    if not has_terms and not pd.api.types.is_integer_dtype(table.index):
        table.insert(0, "term", [" ".join(map(str, key)) for key in table.index.to_frame().values])
    return table.astype("string").fillna(""), stored


def _recognised(table: pd.DataFrame, stored: list[str]) -> tuple[pd.DataFrame, list[str]]:
    roles: dict[str, str] = {}
    for name in table.columns:
        role = meaning(name, HEADINGS)
        if role == "term" and "term" in roles:
            role = "level"
        if role in roles:
            raise DataError(f"The columns {roles[role]!r} and {name!r} both hold the {role}.")
        if role is not None:
            roles[role] = name
    if "term" not in roles and len(table.columns) and table.columns[0] not in roles.values():
        roles["term"] = table.columns[0]
    if not roles.keys() & {*VALUES, "std_error", "statistic", "chisq", "p_value"}:
        raise DataError(
            f"No column of the table holds results: it has {', '.join(table.columns)}. "
            f"Name them from: {', '.join(HEADINGS)}."
        )
    for role, name in roles.items():
        if name in stored and role not in LABELS:
            table[name] = cells.with_trailing_zeros(table[name].tolist())
    others = [name for name in table.columns if name not in roles.values()]
    notes = [f"Columns not compared: {', '.join(others)}."] if others else []
    return table[list(roles.values())].set_axis(list(roles), axis=1), notes


def _parts(record: Mapping[Any, str]) -> Iterator[dict[str, str]]:
    """The cells that hold something, apart for each of a hazard ratio, a median and a survival."""
    texts = {name: cell.strip() for name, cell in record.items()}
    found = {n: cell for n, cell in texts.items() if n in LABELS or not cells.is_blank(cell)}
    values = [name for name in VALUES[1:] if name in found]
    if len(values) < 2:
        yield _with_limits(found)
        return
    if unclear := found.keys() - {*LABELS, *values, "time"}:
        raise DataError(
            f"A row of the table has {' and '.join(values)}, so its {min(unclear)} could belong "
            "to either. Give each a row of its own."
        )
    for kept in values:
        dropped = {*values, *(["time"] if kept != "survival" else [])} - {kept}
        yield _with_limits({name: cell for name, cell in found.items() if name not in dropped})


def _with_limits(record: dict[str, str]) -> dict[str, str]:
    for name in [name for name in VALUES if name in record]:
        record[name], interval = cells.split_estimate(record[name])
        if interval:
            record["interval"] = interval
    if "interval" in record:
        record["conf_low"], record["conf_high"] = cells.split_interval(record.pop("interval"))
    return record


def _row_from(record: dict[str, str], usual: str) -> Row:
    term, level, quantity = (record.pop(name, "") for name in LABELS)
    if not quantity and (named := meaning(term, QUANTITIES)) in ("log_rank", "median"):
        quantity, term = str(named), ""
    if quantity:
        kind = meaning(quantity, QUANTITIES)
    else:
        otherwise = "survival" if "time" in record else usual
        kind = next((name for name in VALUES[1:] if name in record), otherwise)
    if kind is None:
        raise DataError(
            f"The quantity {quantity!r} is not one of coefficient, hazard ratio, median, survival "
            "and log-rank."
        )
    if kind in VALUES and "estimate" in record and kind not in record:
        record[kind] = record.pop("estimate")
    label = f"{term} {level}".strip()
    if kind == "survival" and "time" not in record:
        raise DataError(f"The survival of {label or 'all rows'} needs a time, in a `time` column.")
    return Row("term" if kind == "hazard_ratio" else kind, label, record)


def _with_numbers(row: Row, decimal_commas: bool) -> Row:
    try:
        numbers = {name: cells.printed_number(c, decimal_commas) for name, c in row.cells.items()}
        parse_printed(numbers.get("time", "0"))
        if printed_float(numbers.get("survival", "")) > 1:  # so a percentage
            shares = {n: cell for n, cell in numbers.items() if cell and n != "time"}
            numbers |= {n: cells.printed_number(f"{cell}%", False) for n, cell in shares.items()}
    except DataError as error:
        raise DataError(f"In the table's row for {row.label or row.kind}: {error}") from None
    return replace(row, cells=numbers)
