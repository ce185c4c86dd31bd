"""A test for outlying rows that resists masking and holds its family-wise error rate."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.bridge import Call, RObject, call, versions
from pybridge.errors import check_level, strict_arguments
from pybridge.models.cox import CoxFit
from pybridge.models.result import Result
from pybridge.outlier_detection.design import (
    check_replicates,
    design_of,
    on_clean_data,
    require_covariates,
    require_independent_rows,
)
from pybridge.replicates import run_replicates

DIRECTIONS = ("died too early", "lived too long")


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(Result):
    """The verdict on each row, and the fit without the flagged ones beside the original."""

    fit: CoxFit
    refit: CoxFit
    """Without the flagged rows. It is `fit` itself if there are none."""
    alpha: float
    replicates: int | None
    table: pd.DataFrame
    """For each input row: `time`, `event`, `expected` (its cumulative hazard in the robust fit),
    `direction`, `statistic` (-log of the one-sided `p_value`), `p_adjusted` and `flagged`."""

    @property
    def flagged(self) -> "pd.Index[Any]":
        """The labels of the rows whose adjusted p-value is at most `alpha`."""
        return self.table.index[self.table["flagged"].to_numpy()]

    @property
    def comparison(self) -> pd.DataFrame:
        """By term: the original's and the refit's estimates, and the `change` in original SEs."""
        fit, refit = self.fit, self.refit
        columns = {"coef": fit.coef, "se": fit.se, "refit_coef": refit.coef, "refit_se": refit.se}
        table = pd.concat(columns, axis=1)
        return table.assign(change=(table["refit_coef"] - table["coef"]) / table["se"])

    def plot(self, **options: Any) -> Any:
        """Each row's evidence, with the flagged rows named."""
        from pybridge.report.plots import plot_outliers

        return plot_outliers(self, **options)

    def _heading(self) -> str:
        return f"Outlier test at a family-wise error of {100 * self.alpha:g}%: {self.formula}"

    def _table(self) -> pd.DataFrame:
        flagged = self.table[self.table["flagged"].to_numpy()]
        return flagged.drop(columns="flagged").sort_values("statistic", ascending=False)

    def _findings(self) -> list[str]:
        count = len(self.flagged)
        simulated = [f"Calibrated on {self.replicates} simulated data sets."] * bool(
            self.replicates
        )
        if not count:
            least = self.table["p_adjusted"].min()
            return [f"No row is flagged; the least adjusted p-value is {least:.2g}.", *simulated]
        changes = [
            f"{term} {row['coef']:.3g} → {row['refit_coef']:.3g}"
            for term, row in self.comparison.iterrows()
        ]
        return [
            f"{count:,} {'row is' if count == 1 else 'rows are'} flagged, and none is removed. "
            "A flag may be a fault in the data or in the model.",
            f"Coefficients without the flagged rows: {', '.join(changes)}.",
            *simulated,
        ]


@strict_arguments
def outliers(
    fit: CoxFit,
    alpha: float = 0.05,
    seed: int = 0,
    *,
    replicates: int | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Outliers:
    """Test each row for dying too early or living too long, at a family-wise error of `alpha`.

    Rows are judged against a robust fit, so that outliers do not hide one another. By default the
    adjusted p-values are computed, and no random number is drawn. With `replicates` they are
    calibrated on that many clean data sets like this one, simulated from `seed`; `n_jobs`,
    `scheduler` and `progress` say how those run.
    """
    require_covariates(fit, "outliers")
    check_level("alpha", alpha)
    if replicates is not None:
        check_replicates(replicates, math.ceil(1 / alpha) - 1)
    fit.require_own("outliers")  # the refit needs them, so refuse whether or not a row is flagged
    design = design_of(fit)
    require_independent_rows(fit, "The outlier test")
    found = call("outlier_test", design)
    adjusted = found["adjusted"]
    if replicates is not None:
        sampler = RObject(Call("clean_data_sampler", design, found["trusted"]))
        running = {"seed": seed, "n_jobs": n_jobs, "scheduler": scheduler, "progress": progress}
        adjusted = _calibrated(adjusted, sampler, replicates, running)
    table = _per_row(fit, found, fit.rows.spread(adjusted), alpha)
    flagged = table["flagged"].to_numpy()
    refit = fit.update(data=fit.data[~flagged]) if flagged.any() else fit
    return Outliers(
        formula=fit.formula,
        rows=fit.rows,
        warnings=tuple(dict.fromkeys([*fit.warnings, *refit.warnings])),
        versions=versions(),
        fit=fit,
        refit=refit,
        alpha=alpha,
        replicates=replicates,
        table=table,
    )


def _calibrated(
    adjusted: NDArray[np.float64], sampler: RObject, replicates: int, running: Mapping[str, Any]
) -> NDArray[np.float64]:
    """How often clean data has a row as extreme, counting the real data among the simulated."""
    replicate = on_clean_data("simulated_least_p", sampler, len(adjusted))
    runs = run_replicates(replicate, replicates, description="Calibration", **running)
    as_extreme = np.searchsorted(np.sort(np.concatenate(runs)), adjusted, side="right")
    return (1.0 + as_extreme) / (1 + replicates)


def _per_row(
    fit: CoxFit, found: Mapping[str, Any], adjusted: NDArray[np.float64], alpha: float
) -> pd.DataFrame:
    spread = fit.rows.spread
    sides = np.nan_to_num(spread(found["late"]), nan=-1).astype(int)
    statistic = spread(found["statistic"])
    columns = {
        **{name: spread(found[name]) for name in ("time", "event", "expected")},
        "direction": pd.Categorical.from_codes(sides, pd.Index(DIRECTIONS)),
        "statistic": statistic,
        "p_value": np.exp(-statistic),
        "p_adjusted": adjusted,
        "flagged": adjusted <= alpha,
    }
    return pd.DataFrame(columns, index=fit.rows.index)
