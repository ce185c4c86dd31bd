"""Values for each subject that stand in for a censored outcome: pseudo-values and weights."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybridge.bridge import Call, evaluate
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.curves import Curves
from pybridge.models.estimates import Floats
from pybridge.models.fit import checked_times
from pybridge.models.per_row import PerRow
from pybridge.models.replies import parsed
from pybridge.models.specification import Rows, specify

TYPES = {
    "pstate": "pstate", "survival": "pstate", "cumhaz": "cumhaz", "chaz": "cumhaz",
    "auc": "auc", "rmst": "auc", "rmts": "auc", "sojourn": "auc",
}  # fmt: skip


class _PseudoReply(NamedTuple):
    values: Floats
    first_rows: Any
    states: tuple[str, ...] | None


@strict_arguments
def pseudo(curves: Curves, times: float | Sequence[float], type: str = "pstate") -> PerRow:
    """Each subject's pseudo-value, by the infinitesimal jackknife, as R's `pseudo` gives it.

    Within each curve they average to its estimate. A subject's case weight is already in its value.

    Parameters
    ----------
    curves
        A result of `survfit` on a formula, with any weights, subset and id.
    times
        One time or several, none past the end of a curve.
    type
        What the values stand for: "pstate" or "survival"; "cumhaz"; or the restricted mean up to
        each time, as "rmst", "rmts", "auc" or "sojourn".

    Returns
    -------
    Series or DataFrame
        On the data's index, with NaN for the rows left out; or by id, if a subject has several
        rows. A list of times gives a column for each, and multi-state curves one for each state
        (or transition) and time.

    Examples
    --------
    >>> import pybridge as pb
    >>> curves = pb.survfit("Surv(time, status) ~ 1", pb.datasets.survival("lung"))
    >>> print(pb.pseudo(curves, 365).mean().round(3))
    0.409
    """
    if not isinstance(curves, Curves):
        raise OptionError("pseudo() takes curves from survfit(), and times.")
    check_choice("type", str(type).lower(), list(TYPES))
    asked = checked_times(times)
    distinct, places = np.unique(asked, return_inverse=True)
    request = Call("by_subject$pseudo_values", curves._curves, distinct, TYPES[type.lower()])
    reply = parsed(_PseudoReply, evaluate(request, curves.rows.index).value)
    count = len(reply.values)
    values = reply.values.reshape(count, -1, len(distinct))[:, :, places].reshape(count, -1)
    if count == curves.n:
        values, index = curves.rows.spread(values), curves.rows.index
    else:
        index = pd.Index(curves.data[curves.options["id"]].take(reply.first_rows - 1))
    if reply.states is None:
        return _by_time(values, index, times, "pseudo")
    kind = "transition" if TYPES[type.lower()] == "cumhaz" else "state"
    columns = pd.MultiIndex.from_product([reply.states, asked.tolist()], names=[kind, "time"])
    return pd.DataFrame(values, index, columns if np.ndim(times) else columns.droplevel("time"))


@strict_arguments
def rttright(
    formula: str,
    data: Any,
    *,
    times: float | Sequence[float] | None = None,
    weights: str | None = None,
    subset: str | None = None,
    id: str | None = None,
    renorm: bool = True,
    timefix: bool = True,
    functions: Mapping[str, str] | None = None,
) -> PerRow:
    """Redistribute-to-the-right (inverse probability of censoring) weights, as R's `rttright`.

    The weights of the events up to a time add up to one minus the Kaplan-Meier curve.

    Parameters
    ----------
    formula
        An R formula such as "Surv(time, status) ~ 1". Weight moves only within the groups on its
        right.
    data
        A pandas, Polars or Arrow table that holds the formula's columns.
    times
        Redistribute only the censorings before this time, or before each of several. By default,
        all of them.
    weights
        The name of a column of case weights.
    subset
        An R condition that chooses the rows, such as "age > 50".
    id
        For (start, stop] data, the name of the column that says which subject a row belongs to.
    renorm
        Whether each group's case weights are first scaled to add up to one.
    timefix
        Whether times that differ only by rounding error count as tied.
    functions
        Your own R functions for the formula and `subset`, as source text by name.

    Returns
    -------
    Series or DataFrame
        On the data's index, with NaN for the rows left out. Several times get a column each.

    Examples
    --------
    >>> import pybridge as pb
    >>> aml = pb.datasets.survival("aml")
    >>> pb.rttright("Surv(time, status) ~ 1", aml).head(4).round(3).tolist()
    [0.043, 0.043, 0.0, 0.05]
    """
    asked = None if times is None else checked_times(times)
    model = specify(
        formula, data, "curves", subset=subset, functions=functions, weights=weights, id=id
    )
    request = Call(
        "by_subject$redistributed_weights", model.r_object, asked, bool(renorm), bool(timefix)
    )
    found = evaluate(request, model.index).value
    values = Rows.from_r(found, model.index).spread(found["values"])
    return _by_time(values, model.index, times, "weight")


def _by_time(values: Floats, index: "pd.Index[Any]", times: Any, name: str) -> PerRow:
    if not np.ndim(times):
        return pd.Series(values[:, 0], index, name=name)
    return pd.DataFrame(values, index, pd.Index(checked_times(times), name="time"))
