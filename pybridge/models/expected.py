"""Expected survival, from population rates or from a Cox model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pybridge import errors
from pybridge.bridge import Call, column_names, evaluate
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.files import refuse_misread_words
from pybridge.models.cox import CoxFit
from pybridge.models.fit import checked_times
from pybridge.models.per_row import PerRow
from pybridge.models.rate_tables import backquoted, mapped, table_and_dimensions
from pybridge.models.specification import Rows, names_in, specify
from pybridge.models.time_options import refuse_dates

METHODS = ("ederer", "hakulinen", "conditional", "individual.h", "individual.s")


@strict_arguments
def survexp(
    formula: str,
    data: Any,
    *,
    ratetable: Any = "survexp.us",
    rmap: Mapping[str, str] | None = None,
    times: float | Sequence[float] | None = None,
    method: str | None = None,
    scale: float = 1,
    weights: str | None = None,
    subset: str | None = None,
    functions: Mapping[str, str] | None = None,
) -> PerRow:
    """The survival expected of a cohort or of each subject, as R's `survexp` gives it.

    Parameters
    ----------
    formula
        The groups, as in "~ sex", or each row's follow-up and the groups, as in "time ~ sex". With
        a rate table, follow-up is in days.
    data
        A pandas, Polars or Arrow table that holds the columns of the formula and of `rmap`.
    ratetable
        "survexp.us", "survexp.usr", "survexp.mn", a result of `coxph`, or your own table. That has
        a column `daily_hazard`, and a row for each combination of its other columns: text for a
        group, and days or dates for where each band of age or calendar time starts.
    rmap
        R code for the rate table's dimensions or the fit's covariates, where no column has that
        name and unit: `{"age": "age * 365.25", "year": "entry_date"}`.
    times
        The times of the curves. By default, those of the follow-up or of the Cox fit.
    method
        For curves, "ederer" (the default without follow-up), "hakulinen" (the default with it) or
        "conditional". For each row at its own time, "individual.s" (survival) or "individual.h"
        (the cumulative hazard).
    scale
        The curves' `time` is divided by this, such as 365.25 for years.
    weights
        For curves from a Cox fit, the name of a column of case weights.
    subset
        An R condition that chooses the rows, such as "age > 50".
    functions
        Your own R functions for the formula, `subset` and `rmap`, as source text by name.

    Returns
    -------
    DataFrame or Series
        Curves have `curve`, `time`, `n_risk` and `estimate`, which is NaN once nobody is followed.
        Individual values are on the data's index, with NaN for the rows left out.

    Examples
    --------
    >>> import pybridge as pb
    >>> mgus = pb.datasets.survival("mgus2")
    >>> rmap = {"age": "age * 365.25", "year": "as.Date(paste0(dxyr, '-07-01'))"}
    >>> pb.survexp("~ sex", mgus, rmap=rmap, times=[3652])["estimate"].round(2).tolist()
    [0.6, 0.52]
    """
    if not isinstance(formula, str):
        raise OptionError('The formula comes first, as text: "~ sex" or "time ~ sex", data.')
    refuse_dates(scale=scale)
    has_follow_up = not formula.lstrip().startswith("~")
    method = method or ("hakulinen" if has_follow_up else "ederer")
    asked = None if times is None else np.unique(checked_times(times))
    _check_request(method, has_follow_up, asked, scale, weights, isinstance(ratetable, CoxFit))
    source: tuple[Any, ...]
    if isinstance(ratetable, CoxFit):
        needed = ratetable._new_data_names
        present = [name for name in needed.frailty if name in [*column_names(data), *(rmap or ())]]
        dimensions = mapped([*needed.covariates, *needed.strata, *present], rmap)
        function = "follow_up$expected_from_fit"
        source = ratetable.r_object, ratetable.specification.r_object
    else:
        table, dimensions = table_and_dimensions(ratetable, rmap)
        function, source = "follow_up$expected_from_table", (table,)
    refuse_misread_words(dimensions.values(), data)
    also, _ = names_in((), tuple(dimensions.values()))
    if not has_follow_up:  # a model needs an outcome with a value for each row
        formula = f"numeric(length({backquoted([*also, *column_names(data)][0])})) {formula}"
    model = specify(
        formula, data, "numeric", subset=subset, also=also, functions=functions, weights=weights
    )
    options = {"method": method, "times": asked, "has_follow_up": has_follow_up}
    found = evaluate(
        Call(function, model.r_object, options, *source, dimensions), model.index
    ).value
    rows = Rows.from_r(found, model.index)
    if method.startswith("individual"):
        return pd.Series(rows.spread(found["values"]), model.index, name="expected")
    if rows.missing:
        errors.warn(
            f"Incomplete rows are left out of the curves: {rows.missing:,}.", errors.DataWarning
        )
    return found["table"].assign(time=found["table"]["time"] / scale)


def _check_request(
    method: str, has_follow_up: bool, times: Any, scale: float, weights: str | None, is_fit: bool
) -> None:
    check_choice("method", method, METHODS)
    if not has_follow_up and method != "ederer":
        raise OptionError(f'method="{method}" needs follow-up on the left, as in "time ~ 1".')
    if method == "ederer" and has_follow_up:
        raise OptionError('Ederer\'s method ignores follow-up. Write "~ groups", and give `times`.')
    if method.startswith("individual") and (times is not None or scale != 1 or weights):
        raise OptionError("Individual values take no `times`, `scale` or `weights`.")
    if not is_fit and weights:
        raise OptionError("survival would ignore `weights` with a rate table. Repeat the rows.")
    if not (is_fit or has_follow_up) and times is None:
        raise OptionError("Give `times`, or each row's follow-up on the left of the formula.")
    if (times is not None and times[0] < 0) or not scale > 0:
        raise OptionError("`times` cannot be negative, and `scale` must be positive.")
