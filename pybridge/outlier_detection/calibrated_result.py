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
# With fewer events to show each baseline hazard, most gross outliers are missed.
LEAST_BASELINE_EVENTS = 10
REFIT_COLUMNS = {
    "coef": Column("Estimate", digits=4),
    "se": Column("SE", digits=4),
    "refit_coef": Column("Refit", digits=4),
    "refit_se": Column("SE", digits=4),
    "change": Column("Change, in standard errors"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(ModelResult):
    """The verdict on each row, and the fit without the flagged ones beside the original."""

    fit: CoxFit | SurvregFit
    refit: CoxFit | SurvregFit
    """Without the flagged rows, and any `in_group`. It is `fit` itself if there are none."""
    alpha: float
    replicates: int | None
    table: pd.DataFrame
    """For each input row: `time`, `event`, `expected` (its cumulative hazard in the robust fit),
    `direction`, `statistic` (-log of the one-sided `p_value`), `p_adjusted`, `flagged`,
    `explained_by` (the change of model that clears the flag, or ""), `in_group` (whether it is one
    of a group of rows that are too many to be chance) and `in_refit`."""
    is_last_row: NDArray[np.bool_]
    """Marks the last of the used rows of each subject."""
    recoded: tuple[str, ...]
    """The terms that the refit codes differently, as when a spline's knots move."""
    baseline_events: int
    """The events that show a typical row's baseline hazard: in a Cox model, its stratum's."""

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
        >>> pb.outliers(fit).glance()["n_unexplained"].tolist()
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
        if len(self._unflagged_group()):
            tables["group"] = Table(
                self._unflagged_group().drop(columns=["statistic", "p_adjusted", "explained_by"]),
                "In a group, without a flag of their own",
            )
        if self.refit.n < self.fit.n:
            title = "The fit, and the refit without those rows"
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
                *self._groups(),
                *self._cautions(),
            ],
        )

    def _subjects(self, chosen: "pd.Series[bool]") -> pd.DataFrame:
        """The chosen verdicts, the strongest first, with the `id` if subjects have several rows."""
        table = self.table.drop(columns=["flagged", "in_group", "in_refit"])
        if self.unit == "subject":
            table.insert(0, "subject", self.fit.data[self.fit.options["id"]].to_numpy())
        table = table[chosen.to_numpy() & self.is_last_row]
        return with_named_index(table.sort_values("statistic", ascending=False, kind="stable"))

    def _flagged_subjects(self) -> pd.DataFrame:
        return self._subjects(self.table["flagged"])

    def _unflagged_group(self) -> pd.DataFrame:
        return self._subjects(self.table["in_group"] & ~self.table["flagged"])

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

    def _groups(self) -> list[str]:
        """What is said of each group that has members without a flag."""
        sizes = self._subjects(self.table["in_group"])["direction"].value_counts()
        return [
            f"A group of {counted(sizes[str(direction)], self.unit)} {direction}, far more than "
            f"chance would give. The refit leaves it out, with the {count:,} that had no flag. "
            "Those may be sound, and effects that change with time can cause such a group too."
            for direction, count in self._unflagged_group()["direction"].value_counts().items()
            if count
        ]

    def _cautions(self) -> list[str]:
        """What must be known before the verdict or the refit is relied on."""
        cautions = [
            f"The test has almost no power here: a typical {self.unit}'s baseline hazard rests on "
            f"only {counted(self.baseline_events, 'event')}, as in small strata. Even a gross "
            "outlier would seldom be flagged."
        ] * (self.baseline_events < LEAST_BASELINE_EVENTS)
        if self.refit.n == self.fit.n:
            return cautions or [
                "The test misses most early deaths, so a wrong record may go unflagged."
            ]
        if self.recoded:
            cautions.append(
                "Knots, a scale or a reference level differ in the refit, so these terms cannot be "
                f"compared: {', '.join(self.recoded)}."
            )
        if len(self.flagged) and self.unexplained.empty:
            return [*cautions, "Change the model: leaving out flagged rows does not mend it."]
        return [
            *cautions,
            "The refit is a sensitivity analysis, not a corrected fit. Its intervals do not allow "
            "for the choice of rows, and in small data they cover less than they claim.",
        ]

    def _verdict(self) -> str:
        if self.flagged.empty:
            least = self.table["p_adjusted"].min()
            return f"No {self.unit} is flagged; the least adjusted p-value is {least:.2g}."
        if self.unexplained.empty:
            return f"No {self.unit} is an outlier, and none is removed."
        count = self._flags_of("", other=len(self.unexplained) < len(self.flagged))
        return (
            f"{count} {'is' if count.startswith('1 ') else 'are'} flagged, and none is removed. "
            "No change of model that was tried explains that, so check the records."
        )

    def _findings(self) -> list[str]:
        changes = [
            f"{term} {row['coef']:.3g} → {row['refit_coef']:.3g}"
            for term, row in self.comparison.dropna(subset="change").iterrows()
        ]
        is_explained = len(self.flagged) and self.unexplained.empty
        is_compared = changes and self.refit.n < self.fit.n and not is_explained
        return [
            *self._model_faults(),
            self._verdict(),
            *self._groups(),
            *[f"Coefficients in the refit: {', '.join(changes)}."] * bool(is_compared),
            *self._cautions(),
            *[f"Calibrated on {self.replicates} simulated data sets."] * bool(self.replicates),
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
