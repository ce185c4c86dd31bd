"""What the outlier test found, and how that is shown."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.errors import OptionError, strict_arguments
from pybridge.models.cox import CoxFit
from pybridge.models.parametric import SurvregFit
from pybridge.models.per_row import with_named_index, with_row_labels
from pybridge.models.result import ModelResult
from pybridge.outlier_detection.search_result import ForwardSearch
from pybridge.results import Column, Plot, Table, View
from pybridge.results.numerals import counted, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pybridge.report.rows import Ids

DIRECTIONS = ("died too early", "lived too long")
REFIT_COLUMNS = {
    "coef": Column("Estimate", digits=4),
    "se": Column("SE", digits=4),
    "refit_coef": Column("Without the flagged", digits=4),
    "refit_se": Column("SE", digits=4),
    "change": Column("Change, in standard errors"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(ModelResult):
    """The verdict on each row, and the fit without the flagged ones beside the original."""

    fit: CoxFit | SurvregFit
    refit: CoxFit | SurvregFit
    """Without the flagged rows, and any near misses. It is `fit` itself if there is no flag."""
    alpha: float
    replicates: int | None
    table: pd.DataFrame
    """For each input row: `time`, `event`, `expected` (its cumulative hazard in the robust fit),
    `direction`, `statistic` (-log of the one-sided `p_value`), `p_adjusted`, `flagged`,
    `explained_by` (the change of model that clears the flag, or "") and `in_refit`."""
    is_last_row: NDArray[np.bool_]
    """Marks the last of the used rows of each subject."""
    recoded: tuple[str, ...]
    """The terms that the refit codes differently, as when a spline's knots move."""

    @property
    def unit(self) -> str:
        """What is judged: "row", or "subject" if some subjects have several rows."""
        return "subject" if self.is_last_row.sum() < self.n else "row"

    @property
    def flagged(self) -> "pd.Index[Any]":
        """The labels of the rows whose adjusted p-value is at most `alpha`."""
        return self.table.index[self.table["flagged"].to_numpy()]

    @property
    def unexplained(self) -> "pd.Index[Any]":
        """The labels of the outliers: the flagged rows that no change of model explains."""
        table = self.table
        return table.index[(table["flagged"] & (table["explained_by"] == "")).to_numpy()]

    @property
    def comparison(self) -> pd.DataFrame:
        """By term: the original's and the refit's estimates, and the `change` in original SEs.

        A `recoded` term has no `change`, since its two estimates are of different things.
        """
        fit, refit = self.fit, self.refit
        columns = {"coef": fit.coef, "se": fit.se, "refit_coef": refit.coef, "refit_se": refit.se}
        table = pd.concat(columns, axis=1)
        change = (table["refit_coef"] - table["coef"]) / table["se"]
        return table.assign(change=change.mask(table.index.isin(self.recoded)))

    @strict_arguments
    def plot(self, *, ax: "Axes | None" = None, label: int = 10, id: "Ids" = None) -> "Axes":
        """Draw the evidence against each row, by its time.

        Parameters
        ----------
        ax
            The matplotlib axes to draw on. By default, a new figure is made.
        label
            How many of the flagged rows to name, the strongest first.
        id
            The rows' labels, in place of the data's index: a value for each row, or the name of a
            column that the fit used.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
        >>> ax = pb.outliers(fit).plot(label=3)
        """
        from pybridge.report.plots import plot_outliers

        return plot_outliers(self, ax=ax, label=label, id=id)

    def tidy(self) -> pd.DataFrame:
        """The columns of `table`, after `row`, which is each row's label.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
        >>> pb.outliers(fit).tidy().columns[:4].tolist()
        ['row', 'time', 'event', 'expected']
        """
        return with_row_labels(self.table)

    def glance(self) -> pd.DataFrame:
        """The counts, `alpha`, the rows flagged and unexplained, and the least adjusted p-value.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
        >>> pb.outliers(fit).glance()["n_flagged"].tolist()
        [0]
        """
        least = self.table["p_adjusted"].min()
        counts = {"n_flagged": len(self.flagged), "p_value": least}
        return (
            super().glance().assign(alpha=self.alpha, **counts, n_unexplained=len(self.unexplained))
        )

    @strict_arguments
    def view(self, *, search: ForwardSearch | None = None) -> View:
        """What the result shows: the flagged rows, the refit and each row's evidence.

        Parameters
        ----------
        search
            A forward search of the same fit. The exported rows then say which are its candidates.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
        >>> pb.outliers(fit).view().values["alpha"]
        0.05
        """
        rows, comparison = self.table, self.comparison.rename_axis("term")
        flagged = self._flagged_subjects()
        is_explained = (flagged["explained_by"] != "").to_numpy()
        tables = {}
        if is_explained.any():
            shown = flagged[is_explained].drop(columns=["expected", "statistic", "p_value"])
            tables["explained"] = Table(shown, "Flags that point at the model")
        tables["flagged"] = Table(
            flagged[~is_explained].drop(columns="explained_by"),
            "Outliers" * bool(is_explained.any()),
            caption="The flagged rows that no change of model explains.",
        )
        if len(flagged):
            title = "The fit, and the refit without the flagged rows"
            tables["comparison"] = Table(comparison, title, columns=REFIT_COLUMNS)
        values = {"alpha": self.alpha, "replicates": self.replicates, "flagged": self.flagged}
        values["unexplained"] = self.unexplained
        if search is not None:
            if search.formula != self.formula or not search.rows.index.equals(rows.index):
                raise OptionError("`search` must be a forward search of the fit that was tested.")
            rows["em_candidate"] = np.isin(np.arange(len(rows)), search.candidate_positions())
            values |= search.view().values
        caption = (
            "The evidence against each row. Each direction is adjusted for the number of rows that "
            "could have been as extreme, so the two need different strengths of evidence."
        )
        level = percent(self.alpha)
        verdict = self._flags_of("", other=bool(is_explained.any()))
        return self._view(
            f"Outlier test at a family-wise error of {level}",
            tables=tables,
            plots=[Plot(caption, self.plot)],
            exports={"rows": Table(rows), "comparison": Table(comparison)},
            values=values,
            headlines=lambda: [
                *self._model_faults(),
                f"The outlier test flags {verdict}, at a family-wise error of {level}.",
                *self._cautions(),
            ],
        )

    def _flagged_subjects(self) -> pd.DataFrame:
        """A row for each flag, the strongest first, with its `id` if subjects have several rows."""
        table = self.table.drop(columns=["flagged", "in_refit"])
        if self.unit == "subject":
            table.insert(0, "subject", self.fit.data[self.fit.options["id"]].to_numpy())
        table = table[self.table["flagged"].to_numpy() & self.is_last_row]
        return with_named_index(table.sort_values("statistic", ascending=False, kind="stable"))

    def _flags_of(self, explanation: str, other: bool = False) -> str:
        """The flags that have this explanation, as "3 rows" or "no other subject"."""
        count = int((self._flagged_subjects()["explained_by"] == explanation).sum())
        noun = "other " * other + self.unit
        return counted(count, noun) if count else f"no {noun}"

    def _model_faults(self) -> list[str]:
        return [
            f"The model is at fault for {self._flags_of(change)}: the rest of the data support "
            f"{change.replace('the form', 'another form', 1)}, and that clears the flag."
            for change in self.table["explained_by"].unique()
            if change
        ]

    def _cautions(self) -> list[str]:
        """What must be known before the verdict or the refit is relied on."""
        table = self.table
        if self.flagged.empty:
            return ["The test misses most early deaths, so a wrong record may go unflagged."]
        near = int((self.is_last_row & ~table["in_refit"] & ~table["flagged"]).sum())
        cautions = [
            f"The refit also leaves out {counted(near, self.unit)} that nearly got a flag."
        ] * bool(near)
        if self.recoded:
            cautions.append(
                "Knots, a scale or a reference level differ in the refit, so these terms cannot be "
                f"compared: {', '.join(self.recoded)}."
            )
        if self.unexplained.empty:
            return [*cautions, "Change the model: leaving out flagged rows does not mend it."]
        return [
            *cautions,
            "The refit without the flagged rows is a sensitivity analysis, not a corrected fit. "
            "The test misses most early deaths, and some long survivors in small data; any that "
            "remain bias the refit, and its intervals then cover far less than they claim.",
        ]

    def _findings(self) -> list[str]:
        simulated = [f"Calibrated on {self.replicates} simulated data sets."] * bool(
            self.replicates
        )
        if self.flagged.empty:
            least = self.table["p_adjusted"].min()
            verdict = f"No {self.unit} is flagged; the least adjusted p-value is {least:.2g}."
            return [verdict, *self._cautions(), *simulated]
        faults = self._model_faults()
        if self.unexplained.empty:
            return [
                *faults,
                f"No {self.unit} is an outlier, and none is removed.",
                *self._cautions(),
                *simulated,
            ]
        count = self._flags_of("", other=bool(faults))
        changes = [
            f"{term} {row['coef']:.3g} → {row['refit_coef']:.3g}"
            for term, row in self.comparison.dropna(subset="change").iterrows()
        ]
        return [
            *faults,
            f"{count} {'is' if count.startswith('1 ') else 'are'} flagged, and none is removed. "
            "No change of model that was tried explains that, so check the records.",
            *[f"Coefficients without the flagged rows: {', '.join(changes)}."] * bool(changes),
            *self._cautions(),
            *simulated,
        ]


def refit_estimates(found: Outliers) -> list[pd.DataFrame]:
    """The fit's and the refit's effects by term, with their limits, as `fit.measure` names them."""
    terms = found.fit.coef.index
    if len(terms) > 1:
        terms = terms.drop("(Intercept)", errors="ignore")
    tables = (fit.tidy(found.fit.measure != "Coefficient") for fit in (found.fit, found.refit))
    limits = ["estimate", "conf_low", "conf_high"]
    return [
        table.drop_duplicates("term").set_index("term").reindex(terms)[limits] for table in tables
    ]
