"""Predicted risk and survival at chosen times, with their intervals."""

from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from pybridge.bridge import Call, evaluate
from pybridge.errors import check_level
from pybridge.models.estimates import Floats

if TYPE_CHECKING:
    from pybridge.models.fit import Fit

Quantity = Literal["risk", "survival"]


def predicted(
    fit: "Fit",
    quantity: Quantity,
    newdata: Any,
    times: Floats,
    se_fit: bool,
    conf_level: float,
    *etype: str | None,
) -> pd.DataFrame:
    """A row for each row and a column for each time, or with `se_fit` four such sets of columns."""
    check_level("conf_level", conf_level)
    rows = None if newdata is None else fit.new_rows(newdata)
    index = fit.rows.index if rows is None else rows.index
    arguments = fit.r_object, fit.specification.r_object, rows, times, bool(se_fit), *etype
    function = "predict_risk" if quantity == "risk" else "predict_survival"
    found = evaluate(Call(function, *arguments), index).value
    values, columns = found["fit"], pd.Index(times, name="time")
    if se_fit:
        limits = log_log_limits(found["cumhaz"], found["se"], conf_level, quantity)
        values = np.hstack([values, found["se"], *limits])
        parts = ["fit", "se_fit", "conf_low", "conf_high"]
        columns = pd.MultiIndex.from_product([parts, columns], names=[None, "time"])
    if rows is None:
        values = fit.rows.spread(values)
    return pd.DataFrame(values, index=index, columns=columns)


def log_log_limits(
    cumhaz: Floats, std_error: Floats, conf_level: float, quantity: Quantity
) -> tuple[Floats, Floats]:
    """Limits that are symmetric in log(cumhaz), so that risk's and survival's are complements."""
    margin = NormalDist().inv_cdf((1 + conf_level) / 2) * std_error
    with np.errstate(all="ignore"):
        factor = np.exp(margin * np.exp(cumhaz) / cumhaz)
        factor[(margin == 0) | (cumhaz == 0) | np.isinf(cumhaz)] = 1
        low, high = cumhaz / factor, cumhaz * factor
    if quantity == "survival":
        return np.exp(-high), np.exp(-low)
    return -np.expm1(-low), -np.expm1(-high)
