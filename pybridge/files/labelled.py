"""SAS, Stata and SPSS files, whose values may carry labels."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from pybridge.errors import DataWarning, warn

from .missing import without_missing_codes
from .options import ReadOptions
from .status_codes import VALUE_CODES

_READERS: dict[str, Callable[..., Any]] = {
    ".dta": pyreadstat.read_dta,
    ".por": pyreadstat.read_por,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".sav": pyreadstat.read_sav,
    ".xpt": pyreadstat.read_xport,
    ".zsav": pyreadstat.read_sav,
}


def read_labelled(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Read a file with its missing codes as missing, and its labelled columns as categoricals."""
    encoding = {"encoding": options.encoding} if options.encoding else {}
    frame: pd.DataFrame
    frame, metadata = _READERS[path.suffix.lower()](
        str(path), dates_as_pandas_datetime=True, **encoding
    )
    # Whole numbers with a missing value come as objects.
    frame = without_missing_codes(frame.infer_objects(), options)
    labels = {**_catalog_labels(path, metadata, options.encoding), **metadata.variable_value_labels}
    codes = {}
    for name, label_of in labels.items():
        if name in frame and options.needed(name):
            levels = _levels(frame[name], name, label_of)
            if levels:
                frame[name] = pd.Categorical(frame[name].map(levels), list(levels.values()))
                codes[name] = {label: code for code, label in levels.items()}
    if codes:
        frame.attrs[VALUE_CODES] = codes
    return frame


def _catalog_labels(path: Path, metadata: Any, encoding: str | None) -> dict[str, Any]:
    """SAS keeps labels in a catalog beside the data."""
    if path.suffix.lower() in (".sas7bdat", ".xpt"):
        for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
            if catalog.is_file():
                formats = pyreadstat.read_sas7bcat(str(catalog), encoding)[1].value_labels
                used = metadata.variable_to_label.items()
                return {name: formats[style] for name, style in used if style in formats}
    return {}


def _levels(column: "pd.Series[Any]", name: str, label_of: Mapping[Any, str]) -> dict[Any, str]:
    """Each value's label in the order of the codes, or nothing if the column is a measurement."""
    values = sorted(column.dropna().unique().tolist())
    labelled = [value for value in values if label_of.get(value, "").strip()]
    if 2 * len(labelled) <= len(values) and not (labelled and len(values) == 2):
        if labelled and pd.api.types.is_numeric_dtype(column):
            listed = ", ".join(f"{value:g} = {label_of[value]!r}" for value in labelled[:5])
            warn(
                f"Column {name!r} labels only some values ({listed}), so it stays numbers. If a "
                "label means missing, list its value in `missing` (--missing).",
                DataWarning,
            )
        return {}
    plain = {value: str(value).removesuffix(".0") for value in values}
    levels = {value: label_of.get(value, "").strip() or plain[value] for value in values}
    uses = Counter(levels.values())
    return {
        value: label if uses[label] == 1 else f"{label} ({plain[value]})"
        for value, label in levels.items()
    }
