"""The rows that a report may name: those flagged as outliers or as influential."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.errors import PybridgeError
from pybridge.models import CoxFit, SurvregFit
from pybridge.models.diagnostics import row_residuals
from pybridge.outlier_detection import Outliers, outliers

INFLUENTIAL = 1
"""A row is flagged if it moves a coefficient by more than this many standard errors."""


@dataclass(eq=False)
class Flags:
    fit: CoxFit | SurvregFit
    names: "pd.Index[Any]"
    alpha: float

    @cached_property
    def test(self) -> Outliers:
        return outliers(self.fit, self.alpha)

    @cached_property
    def influence(self) -> pd.DataFrame:
        """The size of each row's dfbetas, for the estimable coefficients."""
        coef = self.fit.coef
        sizes = np.abs(row_residuals(self.fit, "dfbetas")[:, : len(coef)])
        return pd.DataFrame(sizes, columns=coef.index).loc[:, coef.notna().to_numpy()]

    @cached_property
    def rows(self) -> NDArray[np.bool_]:
        flagged = np.zeros(len(self.names), dtype=bool)
        # If either check does not apply to this fit, its own section says why.
        with suppress(PybridgeError):
            flagged |= self.test.table["flagged"].to_numpy()
        with suppress(PybridgeError):
            flagged |= (self.influence > INFLUENTIAL).any(axis=1).to_numpy()
        return flagged
