"""The order that ADaM gives text levels, in a numeric companion such as AGEGR1N."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pybridge.bridge import Call, as_pandas, call, column_names
from pybridge.models.specification import names_in, take_columns


def with_levels_ordered(data: Any, names: Sequence[str], *code: object) -> tuple[Any, list[str]]:
    """Text becomes categorical where it has a companion, among `names` and the columns in `code`.

    Returns the data and the columns so reordered. `code` holds the formula and the subset. What is
    wrong with them is left for the model to say.
    """
    columns = column_names(data)
    by_upper = {name.upper(): name for name in columns}
    companions = {n: by_upper[f"{n.upper()}N"] for n in columns if f"{n.upper()}N" in by_upper}
    if not companions:
        return data, []
    texts = tuple(text for text in code if isinstance(text, str))
    used = {*names, *names_in((), texts)[0]}
    used -= set(call("trials$columns_computed_with", Call("as.character", texts)).tolist())
    ordered = {
        name: levels
        for name, companion in companions.items()
        if name in used and (levels := _in_order(data, name, companion)) is not None
    }
    if not ordered:
        return data, []
    frame = data if isinstance(data, pd.DataFrame) else as_pandas(data)
    return frame.assign(**ordered), list(ordered)


def _in_order(data: Any, name: str, companion: str) -> "pd.Categorical[Any] | None":
    text = take_columns(data, [name])[name]
    if pd.api.types.infer_dtype(text) != "string":
        return None
    codes = pd.to_numeric(as_pandas(data, [companion])[companion], errors="coerce")
    pairs = pd.DataFrame({"level": text.array, "code": codes.array}).drop_duplicates()
    pairs = pairs[pairs["level"].fillna("").str.strip() != ""]
    if pairs["code"].hasnans or not (pairs["level"].is_unique and pairs["code"].is_unique):
        return None
    levels = pairs.sort_values("code")["level"].tolist()
    return pd.Categorical(text.where(text.isin(levels)), levels)
