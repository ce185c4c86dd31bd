"""SAS, Stata and SPSS files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from .options import ReadOptions
from .value_labels import with_labels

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
    catalog = _catalog_labels(path, metadata, options.encoding)
    # Whole numbers with a missing value come as objects.
    return with_labels(frame.infer_objects(), catalog | metadata.variable_value_labels, options)


def _catalog_labels(path: Path, metadata: Any, encoding: str | None) -> dict[str, Any]:
    """SAS keeps labels in a catalog beside the data."""
    if path.suffix.lower() in (".sas7bdat", ".xpt"):
        for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
            if catalog.is_file():
                formats = pyreadstat.read_sas7bcat(str(catalog), encoding)[1].value_labels
                used = metadata.variable_to_label.items()
                return {name: formats[style] for name, style in used if style in formats}
    return {}
