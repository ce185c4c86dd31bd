"""Cut follow-up into pieces: at given times, or for a Fine and Gray model."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pybridge.bridge import Call, as_pandas, evaluate
from pybridge.errors import DataError, strict_arguments
from pybridge.models.fit import checked_times
from pybridge.models.specification import r_options, specify
from pybridge.models.time_options import refuse_dates


def carry_columns(source: pd.DataFrame, pieces: pd.DataFrame) -> pd.DataFrame:
    """Each piece with the columns and the index label of the row that it came from."""
    carried = source.take(pieces.pop(".row").to_numpy() - 1)
    return carried.assign(**{str(name): column.array for name, column in pieces.items()})


def _refuse_overwriting(source: pd.DataFrame, names: Sequence[str | None]) -> None:
    for name in names:
        if name in source.columns:
            raise DataError(f"The data already has a column {name!r}. Choose another name for it.")


@strict_arguments
def surv_split(
    formula: str,
    data: Any,
    *,
    cut: float | Sequence[float],
    episode: str | None = None,
    start: str | None = None,
    end: str | None = None,
    event: str | None = None,
    zero: float | None = None,
    id: str | None = None,
    subset: str | None = None,
) -> pd.DataFrame:
    """Split each row's follow-up at given times, as R's `survSplit` does.

    The pieces keep their row's index label, and their status is 0 or 1.

    Parameters
    ----------
    formula
        An R formula whose right side lists the columns to keep. "~ ." keeps all.
    data
        A pandas, Polars or Arrow table that holds the formula's columns.
    cut
        The times to split at.
    episode
        The name of a new column for the period's number.
    start
        The name of the column for each piece's start. By default, the formula's, or "tstart".
    end
        The name of the column for each piece's end. By default, the formula's.
    event
        The name of the column for each piece's status. By default, the formula's.
    zero
        The time at which follow-up starts, if the outcome has no start. By default, 0.
    id
        The name of a new column for the row's number.
    subset
        An R condition that chooses the rows, such as "age > 50".

    Examples
    --------
    >>> import pybridge as pb
    >>> lung = pb.datasets.survival("lung")
    >>> len(pb.surv_split("Surv(time, status) ~ .", lung, cut=[180, 365], episode="period"))
    452
    """
    refuse_dates(cut=cut)
    source = as_pandas(data)
    _refuse_overwriting(source, [episode, id])
    specification = specify(formula, source, "reshaping", subset=subset)
    options = {
        "cut": checked_times(cut), "episode": episode and ".episode", "start": start, "end": end,
        "event": event, "zero": zero,
    }  # fmt: skip
    request = Call("follow_up$split_follow_up", specification.r_object, r_options(options))
    pieces = evaluate(request, source.index).value.rename(columns={".episode": episode})
    if id is not None:
        pieces[id] = pieces[".row"]
    return carry_columns(specification.snapshot, pieces)


@strict_arguments
def finegray(
    formula: str,
    data: Any,
    *,
    etype: str | None = None,
    weights: str | None = None,
    id: str | None = None,
    subset: str | None = None,
    prefix: str = "fg",
    count: str | None = None,
) -> pd.DataFrame:
    """Make the weighted rows for a Fine and Gray model, as R's `finegray` does.

    Parameters
    ----------
    formula
        An R formula with a categorical status, whose first level is censoring. `strata()` gives
        each stratum its own censoring curve.
    data
        A pandas, Polars or Arrow table that holds the formula's columns.
    etype
        The event of interest. By default, the first.
    weights
        The name of a column of case weights.
    id
        The name of the column that says which subject a row belongs to.
    subset
        An R condition that chooses the rows, such as "age > 50".
    prefix
        The start of the new columns' names: fgstart, fgstop, fgstatus and fgwt.
    count
        The name of a new column that numbers the rows added for each subject.

    Examples
    --------
    >>> import pybridge as pb
    >>> import pandas as pd
    >>> mgus = pb.datasets.survival("mgus2")
    >>> cause = mgus["pstat"].where(mgus["pstat"] == 1, 2 * mgus["death"]).astype(int)
    >>> mgus["event"] = pd.Categorical.from_codes(cause, ["none", "pcm", "death"])
    >>> rows = pb.finegray("Surv(ptime, event) ~ sex", mgus[:200], etype="pcm", id="id")
    >>> fit = pb.coxph("Surv(fgstart, fgstop, fgstatus) ~ sex", rows, weights="fgwt", id="id")
    """
    specification = specify(formula, data, "reshaping", subset=subset, weights=weights, id=id)
    source = specification.snapshot
    _refuse_overwriting(
        source, [count, *(prefix + end for end in ("start", "stop", "status", "wt"))]
    )
    options = r_options({"etype": etype, "prefix": prefix, "count": count and ".count"})
    pieces = evaluate(
        Call("follow_up$fine_gray_rows", specification.r_object, options), source.index
    ).value
    added = [name for name in pieces if name in (".row", ".count") or name.startswith(prefix)]
    return carry_columns(source, pieces[added].rename(columns={".count": count}))
