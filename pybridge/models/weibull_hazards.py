"""A Weibull fit in proportional hazards form: H(t) = exp(b0 + x'b) t^shape."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pybridge.errors import strict_arguments
from pybridge.models.display import Displayed
from pybridge.models.estimates import Estimates

LOG_SHAPE = "Log(shape)"


@dataclass(frozen=True, eq=False, repr=False)
class WeibullHazards(Displayed):
    """Standard errors are by the delta method."""

    formula: str
    estimates: Estimates
    shape: float
    shape_se: float
    """Zero if the scale was fixed."""

    @strict_arguments
    def tidy(self, exponentiate: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """The log rate, the log hazard ratios and the log shape; or their exponentials."""
        return self.estimates.tidy(exponentiate, conf_level)

    @property
    def hazard_ratios(self) -> pd.DataFrame:
        """For each covariate: `hazard_ratio`, its `std_error` and 95% limits, and `p_value`."""
        table = self.tidy(exponentiate=True).set_index("term")
        table = table.drop(["(Intercept)", LOG_SHAPE], errors="ignore").drop(columns="statistic")
        table["std_error"] *= table["estimate"]
        return table.rename(columns={"estimate": "hazard_ratio"})

    def _heading(self) -> str:
        return f"Weibull proportional hazards: {self.formula}"

    def _table(self) -> pd.DataFrame:
        return self.hazard_ratios.rename_axis(None)

    def _notes(self) -> list[str]:
        return [f"Shape {self.shape:.4g} (standard error {self.shape_se:.4g})."]


def as_hazards(formula: str, aft: Estimates, scale: float, is_estimated: bool) -> WeibullHazards:
    """Each coefficient becomes -coefficient / scale, and the log shape is -log(scale)."""
    values = -aft.values / scale
    jacobian = -np.eye(len(values)) / scale
    terms = aft.terms
    if is_estimated:
        values[-1], terms = -aft.values[-1], (*terms[:-1], LOG_SHAPE)
        jacobian[:, -1] = [*np.nan_to_num(-values[:-1]), -1]
    estimates = Estimates(terms, values, jacobian @ aft.covariance @ jacobian.T)
    shape_se = estimates.std_errors[-1] / scale if is_estimated else 0
    return WeibullHazards(formula, estimates, 1 / scale, float(shape_se))
