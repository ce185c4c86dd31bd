"""Make curves: from a formula, or from a Cox fit."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybridge.bridge import Call, RObject, evaluate, versions
from pybridge.errors import OptionError, check_choice, check_level, strict_arguments
from pybridge.models.cox import CoxFit
from pybridge.models.curves import Curves
from pybridge.models.endpoints import subjects_in
from pybridge.models.fit import Fit, fit_options
from pybridge.models.replies import parsed
from pybridge.models.specification import Rows, r_limits, specify, take_columns

CHOICES: dict[str, tuple[object, ...]] = {
    "stype": (1, 2),
    "ctype": (1, 2),
    "conf_type": ("log", "log-log", "plain", "none", "logit", "arcsin"),
    "conf_lower": ("usual", "peto", "modified"),
}
NO_STATE = pd.Categorical([None], pd.Index([], dtype=object))
FORMULA_ONLY = (
    "weights",
    "subset",
    "cluster",
    "istate",
    "robust",
    "conf_lower",
    "timefix",
    "entry",
    "influence",
    "functions",
)


class _Keys(NamedTuple):
    """For each curve: its stratum, its row of the new data (0 for none), and its state."""

    stratum: tuple[str, ...]
    row: tuple[int, ...]
    state: tuple[str, ...] | None


class _Reply(NamedTuple):
    keys: _Keys
    method: str
    conf_level: float | None
    notes: tuple[str, ...]


@strict_arguments
def survfit(
    formula: str | CoxFit,
    data: Any = None,
    *,
    newdata: Any = None,
    weights: str | None = None,
    subset: str | None = None,
    id: str | None = None,
    cluster: str | None = None,
    istate: str | None = None,
    robust: bool | None = None,
    stype: int | None = None,
    ctype: int | None = None,
    se_fit: bool | None = None,
    conf_int: float | None = None,
    conf_type: str | None = None,
    conf_lower: str | None = None,
    start_time: float | None = None,
    p0: Sequence[float] | None = None,
    timefix: bool | None = None,
    censor: bool | None = None,
    time0: bool | None = None,
    entry: bool | None = None,
    influence: bool | None = None,
    functions: Mapping[str, str] | None = None,
) -> Curves:
    """Estimate survival or cumulative-incidence curves, as R's `survfit` does.

    A formula gives Kaplan-Meier curves or, for a categorical status, Aalen-Johansen ones. A Cox fit
    gives a curve for each row of `newdata`. An option left at None has R's default.

    Parameters
    ----------
    formula
        An R formula such as "Surv(time, status) ~ sex", or a result of `coxph`.
    data
        A pandas, Polars or Arrow table that holds the formula's columns.
    newdata
        For a Cox fit, a table of the covariates to give curves for.
    weights
        The name of a column of case weights.
    subset
        An R condition that chooses the rows, such as "age > 50".
    id
        The name of the column that says which subject a row belongs to.
    cluster
        The name of a column that groups correlated rows, for robust standard errors.
    istate
        For a multi-state outcome, the name of the column of each row's current state.
    robust
        Whether standard errors are the robust (infinitesimal jackknife) ones.
    stype
        1 estimates survival directly, as Kaplan and Meier do, and 2 as exp(-cumulative hazard).
    ctype
        1 estimates the hazard as Nelson and Aalen do, and 2 corrects it for tied events.
    se_fit
        Whether to compute standard errors and intervals. By default they are computed.
    conf_int
        The level of the confidence intervals. By default, 0.95.
    conf_type
        The intervals' method: "log" (the default), "log-log", "plain", "logit", "arcsin" or "none".
    conf_lower
        How lower limits allow for censoring: "usual", "peto" or "modified".
    start_time
        Give curves conditional on surviving to this time.
    p0
        For a multi-state outcome, each state's probability at the start.
    timefix
        Whether times that differ only by rounding error count as tied. By default they do.
    censor
        Whether `tidy()` and the R object list the times at which there was no event. By default
        they do.
    time0
        Whether `tidy()` and the R object begin each curve with a row for its start.
    entry
        For (start, stop] data with an `id`: whether `tidy()` lists entry times too, with `n_enter`.
    influence
        Whether to keep each subject's influence, for `influence()`. Errors are then robust.
    functions
        Your own R functions for the formula and `subset`, as source text by name:
        `{"old": "function(age) age > 70"}`. They belong to these curves and their exports.

    Returns
    -------
    Curves
        The curves, with `at()`, `median()`, `rmean()`, `plot()` and more.

    Examples
    --------
    >>> import pybridge as pb
    >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
    >>> curves.median()["estimate"].tolist()
    [270.0, 426.0]
    """
    options = {
        "weights": weights, "subset": subset, "id": id, "cluster": cluster, "istate": istate,
        "robust": robust, "stype": stype, "ctype": ctype, "se_fit": se_fit, "conf_int": conf_int,
        "conf_type": conf_type, "conf_lower": conf_lower, "start_time": start_time,
        "p0": None if p0 is None else tuple(map(float, p0)), "timefix": timefix,
        "censor": None if censor is None or censor else False, "time0": bool(time0) or None,
        "entry": bool(entry) or None, "influence": bool(influence) or None,
        "functions": dict(functions) if functions else None,
    }  # fmt: skip
    given = {name: value for name, value in options.items() if value is not None}
    for name in CHOICES.keys() & given:
        check_choice(name, given[name], CHOICES[name])
    if conf_int is not None:
        check_level("conf_int", conf_int)
    if "censor" in given and (entry or influence):
        raise OptionError("`entry` and `influence` list every time. Leave out censor=False.")
    if isinstance(formula, CoxFit):
        if data is not None and newdata is not None:
            raise OptionError("Curves from a Cox fit take `newdata` alone, not `data` too.")
        return _from_cox(formula, data if newdata is None else newdata, given)
    if isinstance(formula, Fit) and formula.r_function == "crr":
        raise OptionError("For a Fine–Gray fit's curves, use fit.risk(newdata, times=...).")
    if isinstance(formula, Fit):
        raise OptionError(
            "Only a Cox fit has such curves. For a parametric fit's, use "
            "fit.survival(newdata, times=...)."
        )
    if newdata is not None:
        raise OptionError("`newdata` goes with a Cox fit. With a formula, pass `data`.")
    return _from_formula(formula, data, given)


def _from_formula(formula: str, data: Any, options: dict[str, Any]) -> Curves:
    columns = {name: options.get(name) for name in ("weights", "id", "cluster", "istate", "subset")}
    specification = specify(
        formula, data, "curves", also=(), functions=options.get("functions"), **columns
    )
    curves = RObject(Call("curves_from_model", specification.r_object, fit_options(options)))
    index = specification.index
    described, warnings = evaluate(Call("describe_curves", curves), index)
    return Curves(
        formula=formula,
        rows=Rows.from_r(described, index),
        warnings=warnings,
        specification=specification,
        _options=options,
        _subjects=subjects_in(data),
        **_shared_fields(curves, parsed(_Reply, described), []),
    )


def _from_cox(fit: CoxFit, newdata: Any, options: dict[str, Any]) -> Curves:
    for name in FORMULA_ONLY:
        if name in options:
            advice = "" if name in ("entry", "influence") else ". For a Cox fit, pass it to coxph()"
            raise OptionError(f"`{name}` goes with a formula{advice}.")
    id = options.get("id")
    if newdata is None and (id or fit.states):
        raise OptionError("These curves need `newdata`: the covariates to draw them for.")
    rows = None
    if newdata is not None:
        rows = fit.new_rows(newdata, outcome=id is not None, strata=False)
        if id is not None:
            rows[id] = take_columns(newdata, [id])[id].array
    limits = r_limits()
    model = fit.specification.r_object
    curves = RObject(
        Call("curves_from_cox", fit.r_object, model, rows, id, fit_options(options), limits)
    )
    described, warnings = evaluate(
        Call("describe_curves", curves), None if rows is None else rows.index
    )
    reply = parsed(_Reply, described)
    return Curves(
        formula=fit.formula,
        rows=fit.rows.with_notes(reply.notes),
        warnings=(*fit.warnings, *warnings),
        specification=fit.specification,
        _options=None,
        **_shared_fields(curves, reply, [] if rows is None else _row_labels(rows.index)),
    )


def _row_labels(index: "pd.Index[Any]") -> list[str]:
    labels = [str(label) for label in index.tolist()]
    if len(set(labels)) == len(labels):
        return labels
    return [f"{label} (row {number})" for number, label in enumerate(labels, 1)]


def _shared_fields(curves: RObject, reply: _Reply, row_labels: list[str]) -> dict[str, Any]:
    labels = [
        ", ".join(filter(None, [row_labels[row - 1] if row else "", stratum])) or "all"
        for row, stratum in zip(reply.keys.row, reply.keys.stratum, strict=True)
    ]
    states = reply.keys.state
    return {
        "versions": versions(),
        "method": reply.method,
        "conf_level": reply.conf_level,
        "_curves": curves,
        "_keys": {
            "curve": _in_order(labels),
            "state": _in_order(states) if states else NO_STATE.repeat(len(labels)),
        },
    }


def _in_order(labels: Sequence[Any]) -> pd.Categorical:
    codes, distinct = pd.factorize(np.array(labels, dtype=object))
    return pd.Categorical.from_codes(codes, pd.Index(distinct), validate=False)
