"""Data frames saved in R."""

from pathlib import Path

import pandas as pd

from pybridge import bridge
from pybridge.errors import DataError, RError

from .options import ReadOptions
from .value_labels import with_labels


def read_rds_table(path: Path, options: ReadOptions) -> pd.DataFrame:
    try:
        saved = bridge.call("read_data_file", path.resolve())
    except RError as error:
        raise DataError(f"R cannot read it as a file from saveRDS(): {error}") from error
    if "class" in saved:
        raise DataError(
            f"it holds an object of class {saved['class'].item()!r}, not a data frame. "
            "`pybridge.read_rds` reads a fit."
        )
    frame: pd.DataFrame = saved["data"]
    if frame.index.inferred_type == "string":
        frame.insert(0, "row.names", frame.index, allow_duplicates=True)
    labels = {
        name: dict(zip(codes.tolist(), codes.index, strict=True))
        for name, codes in zip(saved["labelled"], saved["labels"], strict=True)
        if isinstance(codes, pd.Series)
    }
    return with_labels(frame.reset_index(drop=True), labels, options)
