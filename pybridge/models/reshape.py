"""Cut follow-up into pieces: at given times, or for a Fine and Gray model."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pybridge.bridge import Call, as_pandas, evaluate
from pybridge.errors import DataError, strict_arguments
from pybridge.models.fit import checked_times
from pybridge.models.specification import r_options, specify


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
    """Split each row at the times in `cut`, as R's `survSplit` does.

    `~ .` keeps all columns. `episode` names a new column for the period's number, and `id` one for
    the row's. The pieces keep their row's index label, and their status is 0/1.
    """
    source = as_pandas(data)
    _refuse_overwriting(source, [episode, id])
    specification = specify(formula, source, "data", subset=subset)
    options = {
        "cut": checked_times(cut), "episode": episode and ".episode", "start": start, "end": end,
        "event": event, "zero": zero,
    }  # fmt: skip
    request = Call("split_follow_up", specification.r_object, r_options(options))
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
    """The weighted rows for a Fine and Gray model of the event `etype`, as R's `finegray` makes.

    Fit them with `coxph("Surv(fgstart, fgstop, fgstatus) ~ ...", rows, weights="fgwt", id=...)`.
    `strata()` in the formula gives each stratum its own censoring curve.
    """
    specification = specify(formula, data, "data", subset=subset, weights=weights, id=id)
    source = specification.snapshot
    _refuse_overwriting(source, [prefix + end for end in ("start", "stop", "status", "wt")])
    options = r_options({"etype": etype, "prefix": prefix, "count": count})
    pieces = evaluate(Call("fine_gray_rows", specification.r_object, options), source.index).value
    added = [name for name in pieces if name in (".row", count) or name.startswith(prefix)]
    return carry_columns(source, pieces[added])
