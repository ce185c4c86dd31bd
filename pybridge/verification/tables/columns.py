"""Read a printed table as text, and find the role of each of its columns."""

import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from pybridge.bridge import as_pandas
from pybridge.errors import DataError
from pybridge.files import read_table
from pybridge.verification.set_aside import SetAside
from pybridge.verification.terms import find

from . import cells
from .groups import Groups
from .headings import COLUMNS, ROWS, role_of
from .printed import PrintedTable
from .spanning import UNNAMED, with_spans_named

LABELS = ("term", "level", "quantity", "group")
KEYS = ("time", "prob", "stratum")
"""Numbers that say what a row is about."""
STRATUM_NUMBER = r"([1-9]\d*(\.0)?|\.|T|Total)?"
SAS_TRANSFORMS = {
    "LOGLOG": "log-log", "LOG": "log", "LINEAR": "plain", "LOGIT": "logit", "ASINSQRT": "arcsin",
}  # fmt: skip


def read_columns(source: Any, groups: Groups, aside: SetAside, table: PrintedTable) -> pd.DataFrame:
    """The cells as text, in columns named by role. `table` gets the headings and what is unread."""
    text, stored = as_text(source)
    text = text[[n for n in text.columns if not aside.covers(n) and not numbers_rows(text[n])]]
    text = _with_groups_as_rows(text, groups)
    variables = _variable_columns(text, groups)
    others = [name for name in text.columns if name not in variables.values()]
    roles = table.headings = _roles(text[others], groups, bool(variables))
    if not roles.keys() - {*LABELS, *KEYS}:
        raise DataError(
            f"No column of the table holds results: it has {', '.join(text.columns)}. "
            f"Name them from: {', '.join(COLUMNS)}."
        )
    unread = [name for name in others if name not in roles.values()]
    for name in [name for name in unread if name.casefold() == "transform"]:
        table.scale = _stated_scale(text[name])
    for name in unread:
        # A label such as SAS's "AFB 0" describes its row, so only bare numbers count there.
        results = text[name][~(text[name].str.contains(r"[^\W\d]") & _is_description(name))]
        if any(map(cells.holds_number, results)):
            table.unread[name] = "It holds numbers under a heading that is not known."
    if words := [name for name in unread if name not in table.unread]:
        table.notes.append(f"Columns not compared: {', '.join(words)}.")
    found = {
        role: cells.with_trailing_zeros(text[name].tolist())
        if name in stored and role not in (*LABELS, *KEYS)
        else text[name].tolist()
        for role, name in roles.items()
    }
    found["group"] = [
        ", ".join(_group_label(variable, row[name]) for variable, name in variables.items())
        for _, row in text.iterrows()
    ]
    return pd.DataFrame(found)


def _stated_scale(transforms: "pd.Series[str]") -> str | None:
    """R's `conf_type` for SAS's column of the transformation that its limits use."""
    scales = set(transforms.str.upper().map(SAS_TRANSFORMS).dropna())
    if len(scales) > 1:
        raise DataError("The table has limits on two scales. Verify each scale on its own.")
    return scales.pop() if scales else None


def as_text(source: Any) -> tuple[pd.DataFrame, list[str]]:
    """The table, and the columns whose numbers were stored as numbers."""
    is_workbook = False
    if isinstance(source, str | os.PathLike):
        table = read_table(source, needed=lambda name: False)  # so that text stays as it is
        is_workbook = Path(source).suffix.lower().startswith((".xls", ".ods"))
    else:
        table = as_pandas(source)
    table = with_spans_named(table.rename(columns=str))
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise DataError(f"The table has two columns headed {repeated!r}. Rename one.")
    has_terms = any(role_of(name) == "term" for name in table.columns)
    if all(name is not None and str(name) not in table for name in table.index.names):
        table = table.reset_index().rename(columns=str)
    elif not has_terms and not pd.api.types.is_integer_dtype(table.index):
        table.insert(0, "term", [" ".join(map(str, key)) for key in table.index.to_frame().values])
    stored = list((table if is_workbook else table.select_dtypes("number")).columns)
    return table.astype("string").fillna("").apply(lambda column: column.str.strip()), stored


def numbers_rows(column: "pd.Series[str]") -> bool:
    """Whether it is the line number that R's write.csv, pandas' to_csv and PROC PRINT add."""
    is_unnamed = re.fullmatch(rf"(?i){UNNAMED}|obs", str(column.name))
    numberings = [[str(i + start) for i in range(len(column))] for start in (0, 1)]
    return bool(is_unnamed) and column.tolist() in numberings


def _is_description(heading: str) -> bool:
    return heading.casefold() in ("label", "description")


def _with_groups_as_rows(text: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """Stack a table that has a row for each quantity and a column for each group."""
    arms = [name for name in text.columns[1:] if role_of(name) is None and groups.has_group(name)]
    if not arms or {"level", "value"} & set(text.columns):
        return text
    arms += [name for name in text.columns[1:] if name and name.casefold() in Groups.EVERYONE]
    kept = [name for name in text.columns if name not in arms]
    return text.melt(kept, list(dict.fromkeys(arms)), var_name="level", value_name="value")


def _variable_columns(text: pd.DataFrame, groups: Groups) -> dict[str, str]:
    """The columns that are headed by a variable of the model and hold its levels, as in SAS."""
    names = [name for name in text.columns if role_of(name) in (None, "term")]
    has_rival = sum(role_of(name) == "term" for name in names) > 1
    names = [name for name in names if has_rival or role_of(name) is None]
    places = {variable.name: find(variable.name, names) for variable in groups.classes}
    return {variable: names[place] for variable, place in places.items() if place >= 0}


def _group_label(variable: str, cell: str) -> str:
    is_bare = not cells.is_blank(cell) and not cell.startswith(f"{variable}=")
    return f"{variable}={cell}" if is_bare and cell.casefold() not in Groups.EVERYONE else cell


def _roles(text: pd.DataFrame, groups: Groups, has_variables: bool) -> dict[str, str]:
    roles: dict[str, str] = {}
    for name in text.columns:
        role = _role(text[name], roles, groups)
        if role in roles:
            raise DataError(
                f"The columns {roles[role]!r} and {name!r} both hold the {role}. Rename one, or "
                "leave it out with `set_aside` (--set-aside)."
            )
        if role is not None:
            roles[role] = name
    is_labelled = has_variables or roles.keys() & {"term", "stratum"}
    if not is_labelled and len(text.columns) and text.columns[0] not in roles.values():
        roles["term"] = text.columns[0]
    return roles


def _role(column: "pd.Series[str]", earlier: dict[str, str], groups: Groups) -> str | None:
    name = str(column.name)
    role = role_of(name)
    if name.casefold() == "stratum" and column.str.fullmatch(STRATUM_NUMBER).all():
        return "stratum"  # SAS numbers the groups from 1, whatever their values
    if role == "term" and "term" in earlier:
        return None if _is_description(name) else "level"
    if role == "statistic" and any(role_of(cell, ROWS) for cell in column):
        return "quantity"
    # Beside the time that was asked for, SAS prints the last event time under its variable's name.
    if list(earlier)[-1:] == ["time"] and earlier["time"].casefold() == "timelist":
        return "event_time" if role in (None, "time") else role
    return "time" if role is None and find(name, groups.outcome[:1]) >= 0 else role
