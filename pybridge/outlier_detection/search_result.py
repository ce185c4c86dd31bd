"""The path of a forward search, its effect measure EM, and the rows that EM points to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.cox import CoxFit
from pybridge.models.per_row import with_named_index
from pybridge.models.result import ModelResult
from pybridge.outlier_detection.envelopes import Envelopes, simulate_envelopes
from pybridge.results import Column, Plot, Table, View

if TYPE_CHECKING:
    from pybridge.report.plots.panels import Names
    from pybridge.report.rows import Ids

# R writes a term that has a space in backquotes, so no coefficient can have this name.
VARIANCE = "residual variance"
Statistics = str | Iterable[str] | None


@dataclass(frozen=True, eq=False, repr=False)
class ForwardSearch(ModelResult):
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
        coef = self.statistics.iloc[:, :-1]
        coef.columns = coef.columns.rename("term")
        return coef

    @property
    def variance(self) -> "pd.Series[float]":
        return self.statistics[VARIANCE]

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
        """The labels of the rows that are candidates by some of the statistics.

        Parameters
        ----------
        statistics
            The names of one or more coefficients, or "residual variance". None stands for all of
            them.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
        >>> search = pb.forward_search(fit, start=0.9)
        >>> search.candidates_from("karno").tolist()
        [74, 118]
        """
        return self.rows.index[self.candidate_positions(statistics)]

    def candidate_positions(self, statistics: Statistics = None) -> NDArray[np.int64]:
        """The candidates' positions in the input, for an index whose labels repeat.

        Parameters
        ----------
        statistics
            The names of one or more coefficients, or "residual variance". None stands for all of
            them.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
        >>> search = pb.forward_search(fit, start=0.9)
        >>> search.candidate_positions("karno").tolist()
        [74, 118]
        """
        found = self.exceedances
        if statistics is not None:
            names = [statistics] if isinstance(statistics, str) else list(statistics)
            for name in names:
                check_choice("statistic", name, self.statistics.columns)
            found = found[found["statistic"].isin(names)]
        return np.unique(found["position"].to_numpy(np.int64))

    def subset(self, m: int) -> "pd.Index[Any]":
        """The labels of the rows in one of the subsets.

        Parameters
        ----------
        m
            The subset's size, from `start` to the number of rows.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
        >>> search = pb.forward_search(fit, start=0.9)
        >>> len(search.subset(130))
        130
        """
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
        """Pointwise bands for the statistics and EM, from searches on clean simulated data.

        Parameters
        ----------
        replicates
            The number of data sets to simulate.
        level
            The share of clean searches that a band covers at each step.
        seed
            Fixes the random numbers.
        n_jobs
            The number of processes, or -1 for one on each core. By default, all cores are used once
            the work would take over ten seconds.
        scheduler
            A Dask client or the address of its scheduler, to run on a cluster.
        progress
            Whether to show a progress bar.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
        >>> search = pb.forward_search(fit, start=0.9)
        >>> search.envelopes(replicates=10, progress=False).level
        0.9
        """
        running = {"seed": seed, "n_jobs": n_jobs, "scheduler": scheduler, "progress": progress}
        return simulate_envelopes(
            self.fit, self.statistics, self.baseline, replicates, level, running
        )

    @strict_arguments
    def plot(
        self,
        kind: str = "both",
        *,
        ax: Any = None,
        statistics: "Names" = None,
        envelopes: Envelopes | bool = False,
        label: int = 5,
        id: "Ids" = None,
    ) -> Any:
        """Draw each statistic as the subset grows, and its change at each step (EM).

        The steps whose EM passes the cut-off are marked.

        Parameters
        ----------
        kind
            "progression", "em" or "both".
        ax
            The matplotlib axes to draw on: one for each panel, or one to divide. By default, a new
            figure is made.
        statistics
            The names of one or more coefficients, or "residual variance". None stands for all of
            them.
        envelopes
            The result of `envelopes()`, or True to simulate them now.
        label
            At how many steps to name the rows that enter, the greatest EM first.
        id
            The rows' labels, in place of the data's index: a value for each row, or the name of a
            column that the fit used.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
        >>> search = pb.forward_search(fit, start=0.9)
        >>> ax = search.plot("em", statistics="karno")
        """
        from pybridge.report.plots import plot_forward_search

        return plot_forward_search(
            self, kind, ax=ax, statistics=statistics, envelopes=envelopes, label=label, id=id
        )

    def tidy(self) -> pd.DataFrame:
        """A row for each subset size `m` and `statistic`: its `estimate`, `em` and `cutoff`.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
        >>> search = pb.forward_search(fit, start=0.9)
        >>> search.tidy().shape
        (30, 5)
        """
        long = self.statistics.melt(value_name="estimate", ignore_index=False).reset_index()
        em = self.em.reindex(self.statistics.index).to_numpy().ravel(order="F")
        return long.assign(em=em, cutoff=long["statistic"].map(self.cutoffs))

    def glance(self) -> pd.DataFrame:
        """The counts, the `start` and the number of candidates, as one row.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
        >>> search = pb.forward_search(fit, start=0.9)
        >>> search.glance()["start"].tolist()
        [123]
        """
        return super().glance().assign(start=self.start, n_candidates=len(self.candidates))

    def view(self) -> View:
        caption = "The candidates, with the subset size m at which each enters."
        shown = with_named_index(self._candidate_steps())
        return self._view(
            f"Forward search from {self.start:,} of {self.n:,} rows",
            tables={"candidates": Table(shown, caption=caption, columns={"m": Column("m")})},
            plots=[Plot("Each statistic as the rows enter, and its change, EM.", self.plot)],
            exports={
                "exceedances": Table(lambda: self.exceedances.drop(columns="position")),
                "path": Table(self.tidy),
            },
            values={"start": self.start, "candidates": self.candidates},
        )

    def _candidate_steps(self) -> pd.DataFrame:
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
