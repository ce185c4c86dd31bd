"""The path of a forward search, its effect measure EM, and the rows that EM points to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.cox import CoxFit
from pybridge.models.result import Result
from pybridge.outlier_detection.envelopes import Envelopes, simulate_envelopes

# R writes a term that has a space in backquotes, so no coefficient can have this name.
VARIANCE = "residual variance"
Statistics = str | Iterable[str] | None


@dataclass(frozen=True, eq=False, repr=False)
class ForwardSearch(Result):
    """The statistics of a Cox fit at each subset size m, from `start` to all the rows."""

    fit: CoxFit
    start: int
    start_by_rule: int | None
    """What the leave-one-out rule gave, before any raising; None if a start was given."""
    baseline: str
    statistics: pd.DataFrame
    """By m: each estimable coefficient, then the variance of the subset's deviance residuals."""
    events: "pd.Series[int]"
    """The subset's events, by m."""
    moves: pd.DataFrame
    """By row label: the `m` at which it `enters` or else leaves, and its `position` in the input.

    The first subset's rows enter at `start`.
    """

    @property
    def coef(self) -> pd.DataFrame:
        return self.statistics.drop(columns=VARIANCE).rename_axis(columns="term")

    @property
    def variance(self) -> "pd.Series[float]":
        return self.statistics[VARIANCE].copy()

    @property
    def em(self) -> pd.DataFrame:
        """Each statistic's absolute change on the step to m."""
        return self.statistics.diff().abs().iloc[1:]

    @property
    def cutoffs(self) -> "pd.Series[float]":
        """The mean of each statistic's EM plus two standard deviations."""
        em = self.em
        return (em.mean() + 2 * em.std()).rename("cutoff")

    @property
    def exceedances(self) -> pd.DataFrame:
        """By row label, a line for each statistic whose EM passed its cut-off as that row entered.

        `interchange` marks a step at which rows also left, so that several share the one change.
        """
        em, cutoffs = self.em, self.cutoffs.to_numpy()
        entering = self.moves[self.moves["enters"] & (self.moves["m"] > self.start)]
        changes = em.to_numpy()[entering["m"].to_numpy() - self.start - 1]
        move, statistic = np.nonzero(changes > cutoffs)
        found = entering.iloc[move]
        columns = {
            "statistic": em.columns[statistic],
            "m": found["m"].to_numpy(),
            "em": changes[move, statistic],
            "cutoff": cutoffs[statistic],
            "interchange": np.isin(found["m"], self.moves["m"][~self.moves["enters"]]),
            "position": found["position"].to_numpy(),
        }
        return pd.DataFrame(columns, index=found.index)

    @property
    def candidates(self) -> "pd.Index[Any]":
        """The labels of the rows that enter at a step where any EM is above its cut-off."""
        return self.candidates_from(None)

    def candidates_from(self, statistics: Statistics) -> "pd.Index[Any]":
        """The candidates from one statistic or several, as in `candidates_from(search.coef)`."""
        return self.rows.index[self.candidate_positions(statistics)]

    def candidate_positions(self, statistics: Statistics = None) -> NDArray[np.int64]:
        """The candidates' positions in the input, for an index whose labels repeat."""
        found = self.exceedances
        if statistics is not None:
            names = [statistics] if isinstance(statistics, str) else list(statistics)
            for name in names:
                check_choice("statistic", name, self.statistics.columns)
            found = found[found["statistic"].isin(names)]
        return np.unique(found["position"].to_numpy(np.int64))

    def subset(self, m: int) -> "pd.Index[Any]":
        """The labels of the rows in the subset of size m."""
        if m not in self.statistics.index:
            raise OptionError(f"m={m!r} must be a size from {self.start} to {self.n}.")
        latest = self.moves[self.moves["m"] <= m].groupby("position")["enters"].last()
        return self.rows.index[latest.index[latest.to_numpy()].to_numpy()]

    @strict_arguments
    def envelopes(
        self,
        replicates: int = 100,
        level: float = 0.9,
        *,
        seed: int = 0,
        n_jobs: int | None = None,
        scheduler: Any = None,
        progress: bool = True,
    ) -> Envelopes:
        """Pointwise bands for the statistics and EM, from searches on clean simulated data."""
        running = {"seed": seed, "n_jobs": n_jobs, "scheduler": scheduler, "progress": progress}
        return simulate_envelopes(
            self.fit, self.statistics, self.baseline, replicates, level, running
        )

    def plot(self, **options: Any) -> Any:
        """The path and the EM of each statistic."""
        from pybridge.report.plots import plot_forward_search

        return plot_forward_search(self, **options)

    def _heading(self) -> str:
        return f"Forward search from {self.start:,} of {self.n:,} rows: {self.formula}"

    def _table(self) -> pd.DataFrame:
        steps = self.exceedances.groupby(["m", "position"])
        table = steps.agg(statistics=("statistic", ", ".join), interchange=("interchange", "first"))
        labels = self.rows.index[table.index.get_level_values("position").to_numpy(np.int64)]
        return table.reset_index("m").set_axis(labels)

    def _findings(self) -> list[str]:
        count = len(self.candidates)
        lines = [
            f"{count:,} candidate{'' if count == 1 else 's'} by the EM rule. It is a screen, and "
            "finds candidates in clean data too; outliers() is a test."
        ]
        if self.start_by_rule is not None and self.start_by_rule < self.start:
            lines.append(
                f"The start was raised from {self.start_by_rule:,}, where the search collapses."
            )
        if self.baseline == "product":
            lines.append("Residuals use the product-form baseline.")
        return lines
