"""Build (start, stop] data from events and measurements."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

import pandas as pd

from pybridge.bridge import Call, as_pandas, call
from pybridge.errors import OptionError, check_names
from pybridge.files import refuse_misread_words
from pybridge.models.reshape import carry_columns
from pybridge.models.specification import names_in, take_columns

OPTIONS = ("idname", "tstartname", "tstopname", "delay", "na_rm", "tdcstart")


def tmerge(
    data1: Any,
    data2: Any,
    id: str,
    *,
    tstart: str | float | date | timedelta | None = None,
    tstop: str | float | date | timedelta | None = None,
    options: Mapping[str, Any] | None = None,
    **terms: str,
) -> pd.DataFrame:
    """Add events and time-dependent covariates to (start, stop] rows, as R's `tmerge` does.

    The first call sets the span of follow-up. The result's `.attrs` carry what later calls need,
    and R's counts of where the new times fell: `pd.DataFrame(result.attrs["tcount"]).T`.

    Times are all numbers or durations, which become days; or all dates, or all timestamps, which
    need `tstart` and are returned as they came. A number added to a timestamp counts days, as do
    the difference of two and the `delay`.

    Parameters
    ----------
    data1
        A table with a row for each subject, or the result of an earlier call.
    data2
        A table with the times of the events or measurements.
    id
        The name of the column, in both tables, that identifies the subject.
    tstart
        In the first call, the start of follow-up: one time, or R code on `data2`.
    tstop
        In the first call, the end of follow-up. Without `tstart`, it is by default the time of the
        first `event()`.
    options
        R's options: idname, tstartname, tstopname, delay, na_rm and tdcstart.
    **terms
        The new columns, each as R code on `data2`: "event(...)", "cumevent(...)", "tdc(...)" or
        "cumtdc(...)".

    Examples
    --------
    >>> import pybridge as pb
    >>> myeloid = pb.datasets.survival("myeloid")
    >>> rows = pb.tmerge(
    ...     myeloid[["id", "trt"]], myeloid, "id", died="event(futime, death)", sct="tdc(txtime)"
    ... )
    >>> len(rows)
    1009
    """
    options = dict(options or {})
    check_names("tmerge's options", options, OPTIONS)
    for name, code in terms.items():
        if not isinstance(code, str) or not call("follow_up$is_new_column", code).item():
            raise OptionError(
                f"{name}={code!r} is not a new column: event(), cumevent(), tdc() or cumtdc() "
                "of a time, as text. The other arguments are data1, data2, id, tstart, tstop and "
                "options."
            )
    if tstart is not None and tstop is None:
        raise OptionError('`tstart` needs `tstop` too, as in tstart="entry", tstop="exit".')
    span = {k: v for k, v in {"tstart": tstart, "tstop": tstop}.items() if v is not None}
    refuse_misread_words(terms.values(), data2)
    codes = (code for code in (*terms.values(), *span.values()) if isinstance(code, str))
    required, optional = names_in((), tuple(codes))
    updates = take_columns(data2, [id, *required], optional)
    source = as_pandas(data1)
    memory = source.attrs.get("tmerge")
    own = [id] if memory is None else [*memory["names"].values(), *memory["events"]]
    base = take_columns(source, own, terms)
    r_options = {name.replace("_", "."): value for name, value in options.items()}
    found = call(
        "follow_up$merge_in_time",
        base,
        updates,
        id,
        Call("list", **terms),
        Call("list", **span),
        r_options,
        memory,
    )
    pieces = found["rows"].drop(columns=[id] if memory is None else own[:1])
    merged = carry_columns(source, pieces).reset_index(drop=True)
    merged.attrs = {
        **source.attrs,
        "tmerge": {
            "names": {role: name.item() for role, name in found["names"].items()},
            "events": found["events"].tolist(),
            "covariates": found["covariates"].tolist(),
        },
        "tcount": {**source.attrs.get("tcount", {}), **found["counts"].T.to_dict()},
    }
    return merged
