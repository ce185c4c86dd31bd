"""Run any R code, with the conversions that the models use."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge.calls import call
from pybridge.bridge.wire import Call


def r(code: str, /, *args: Any, **kwargs: Any) -> Any:
    """Evaluate R code and return its value; if that is a function, call it with the arguments.

    Frames, columns, arrays, lists, dictionaries and pybridge's fits can be arguments. R's options
    are restored afterwards, so no later fit is affected.

    >>> r("function(x, by) x * by", 2, by=21)
    42.0
    """
    arguments = Call("list", *map(_with_row_names, [*args, *kwargs.values()]))
    names = Call("as.character", [""] * len(args) + list(kwargs))
    return _unboxed(call("run_user_code", code, arguments, names, Path.cwd()))


def _with_row_names(value: Any) -> Any:
    """A frame's index goes along where R's row names can hold it: unique integers or text."""
    if not isinstance(value, pd.DataFrame) or not value.index.is_unique or value.index.hasnans:
        return value
    index = value.index
    integers = index.inferred_type == "integer" and len(index) and np.abs(index).max() < 2**31
    if integers or index.inferred_type == "string":
        return Call("attr<-", value, "row.names", index)
    return value


def _unboxed(value: Any) -> Any:
    """R has no scalars: a vector of length one is the nearest thing."""
    if isinstance(value, dict):
        return {name: _unboxed(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_unboxed(item) for item in value]
    if isinstance(value, np.ndarray | pd.api.extensions.ExtensionArray) and value.shape == (1,):
        return value.tolist()[0]
    return value
