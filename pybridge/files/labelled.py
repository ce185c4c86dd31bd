"""SAS, Stata and SPSS files."""

from pathlib import Path
from typing import Any

import pandas as pd

from .options import ReadOptions
from .value_labels import with_labels

_READERS = {
    ".dta": "read_dta",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".sav": "read_sav",
    ".xpt": "read_xport",
    ".zsav": "read_sav",
}


def read_labelled(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Read a file with its missing codes as missing, and its labelled columns as categoricals."""
    import pyreadstat  # slow to import, and other formats do without

    encoding = {"encoding": options.encoding} if options.encoding else {}
    frame: pd.DataFrame
    frame, metadata = getattr(pyreadstat, _READERS[path.suffix.lower()])(
        str(path), dates_as_pandas_datetime=True, **encoding
    )
    catalog = _catalog_labels(path, metadata, options.encoding)
    # Whole numbers with a missing value come as objects.
    return with_labels(frame.infer_objects(), catalog | metadata.variable_value_labels, options)


def _catalog_labels(path: Path, metadata: Any, encoding: str | None) -> dict[str, Any]:
    """SAS keeps labels in a catalog beside the data."""
    import pyreadstat

    if path.suffix.lower() in (".sas7bdat", ".xpt"):
        for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
            if catalog.is_file():
                formats = pyreadstat.read_sas7bcat(str(catalog), encoding)[1].value_labels
                used = metadata.variable_to_label.items()
                return {name: formats[style] for name, style in used if style in formats}
    return {}
