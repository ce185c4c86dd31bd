"""A test for outlying rows that resists masking and holds its family-wise error rate."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.bridge import Call, RObject, call, versions
from pybridge.errors import OptionError, check_level, strict_arguments
from pybridge.models.cox import CoxFit
from pybridge.models.estimates import Floats
from pybridge.models.parametric import SurvregFit
from pybridge.models.per_row import with_named_index, with_row_labels
from pybridge.models.replies import parsed
from pybridge.models.result import ModelResult
from pybridge.outlier_detection.design import (
    check_replicates,
    on_clean_data,
    require_independent_rows,
    tested_design,
)
from pybridge.outlier_detection.search_result import ForwardSearch
from pybridge.replicates import run_replicates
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


class _RowTests(NamedTuple):
    """R's test of each row that the fit used."""

    time: Floats
    event: NDArray[np.bool_]
    expected: Floats
    late: NDArray[np.bool_]
    """Whether the row leans towards living too long."""
    statistic: Floats
    adjusted: Floats
    trusted: NDArray[np.bool_]
    """The rows that the robust fit rests on."""
    is_last_row: NDArray[np.bool_]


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
        """By term: the original's and the refit's estimates, and the `change` in original SEs."""
        fit, refit = self.fit, self.refit
        columns = {"coef": fit.coef, "se": fit.se, "refit_coef": refit.coef, "refit_se": refit.se}
        table = pd.concat(columns, axis=1)
        return table.assign(change=(table["refit_coef"] - table["coef"]) / table["se"])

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
                *self._near_misses(),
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

    def _near_misses(self) -> list[str]:
        table = self.table
        count = int((self.is_last_row & ~table["in_refit"] & ~table["flagged"]).sum())
        sentence = f"The refit also leaves out {counted(count, self.unit)} that nearly got a flag."
        return [sentence] * bool(count)

    def _findings(self) -> list[str]:
        simulated = [f"Calibrated on {self.replicates} simulated data sets."] * bool(
            self.replicates
        )
        if self.flagged.empty:
            least = self.table["p_adjusted"].min()
            return [f"No row is flagged; the least adjusted p-value is {least:.2g}.", *simulated]
        faults = self._model_faults()
        if self.unexplained.empty:
            return [
                *faults,
                f"No {self.unit} is an outlier, and none is removed.",
                *self._near_misses(),
                *simulated,
            ]
        count = self._flags_of("", other=bool(faults))
        changes = [
            f"{term} {row['coef']:.3g} → {row['refit_coef']:.3g}"
            for term, row in self.comparison.iterrows()
        ]
        return [
            *faults,
            f"{count} {'is' if count.startswith('1 ') else 'are'} flagged, and none is removed. "
            "No change of model that was tried explains that, so check the records.",
            f"Coefficients without the flagged rows: {', '.join(changes)}.",
            *self._near_misses(),
            *simulated,
        ]


@strict_arguments
def outliers(
    fit: CoxFit | SurvregFit,
    alpha: float = 0.05,
    seed: int = 0,
    *,
    replicates: int | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Outliers:
    """Test each row for dying too early or living too long.

    Rows are judged against a robust fit, so that outliers do not hide one another. A subject with
    several rows under one `id` is judged as a whole. Where a change of model that the data support
    clears a flag, `explained_by` names it. No row is removed.

    Parameters
    ----------
    fit
        A result of `coxph` or `survreg`.
    alpha
        The family-wise error: the chance of flagging any row in clean data.
    seed
        Fixes the random numbers of `replicates`.
    replicates
        Calibrate the adjusted p-values on this many simulated clean data sets. By default they are
        computed, and no random number is drawn. It needs a Cox model of independent,
        unweighted rows.
    n_jobs
        The number of processes, or -1 for one on each core. By default, all cores are used once the
        work would take over ten seconds.
    scheduler
        A Dask client or the address of its scheduler, to run on a cluster.
    progress
        Whether to show a progress bar.

    Returns
    -------
    Outliers
        Each row's test in `table`, the `flagged` rows, those of them that are `unexplained`, and
        the `refit` without the flagged.

    Examples
    --------
    >>> import pybridge as pb
    >>> veteran = pb.datasets.survival("veteran")
    >>> fit = pb.coxph("Surv(time, status) ~ trt + celltype + karno + age", veteran)
    >>> pb.outliers(fit).flagged.tolist()
    [16, 43]
    """
    design = tested_design(fit)
    check_level("alpha", alpha)
    if replicates is not None:
        check_replicates(replicates, math.ceil(1 / alpha) - 1)
        if not isinstance(fit, CoxFit):
            raise OptionError("`replicates` is for Cox models. Leave it out for a parametric fit.")
        require_independent_rows(fit, "Calibration by `replicates`")
    found = parsed(_RowTests, call("outliers$outlier_test", design))
    adjusted = found.adjusted
    if replicates is not None:
        sampler = RObject(Call("outliers$clean_data_sampler", design, found.trusted))
        running = {"seed": seed, "n_jobs": n_jobs, "scheduler": scheduler, "progress": progress}
        adjusted = _calibrated(adjusted, sampler, replicates, running)
    table = _per_row(fit, found, fit.rows.spread(adjusted), alpha)
    flagged = table["flagged"].to_numpy()
    explained_by = np.full(len(table), "", dtype=object)
    if flagged.any():
        # A flag from `replicates` is cleared only if its computed p-value rises too.
        limit = np.where(adjusted <= alpha, np.maximum(found.adjusted, alpha), np.nan)
        explain = "outliers$explain_flags"
        explained_by[fit.rows.used] = call(explain, design, found.trusted, found.late, limit)
    left_out = fit.rows.spread(_left_out_of_refit(adjusted, found.is_last_row, alpha)) == 1
    refit = fit.update(data=fit.data[~left_out]) if flagged.any() else fit
    return Outliers(
        formula=fit.formula,
        rows=fit.rows,
        warnings=tuple(dict.fromkeys([*fit.warnings, *refit.warnings])),
        versions=versions(),
        fit=fit,
        refit=refit,
        alpha=alpha,
        replicates=replicates,
        table=table.assign(explained_by=explained_by, in_refit=fit.rows.used & ~left_out),
        is_last_row=fit.rows.spread(found.is_last_row) == 1,
    )


def _left_out_of_refit(
    adjusted: Floats, is_last_row: NDArray[np.bool_], alpha: float
) -> NDArray[np.bool_]:
    """The flagged rows, and the near misses.

    Where many outliers only just get their flag, a few just miss it, and would bias the refit.
    """
    narrow = int(np.sum((alpha / 10 < adjusted) & (adjusted <= alpha) & is_last_row))
    return adjusted <= max(alpha, min(2 * narrow * alpha, 0.5))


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


def _calibrated(
    adjusted: NDArray[np.float64], sampler: RObject, replicates: int, running: Mapping[str, Any]
) -> NDArray[np.float64]:
    """How often clean data has a row as extreme, counting the real data among the simulated."""
    replicate = on_clean_data("simulated_least_p", sampler, len(adjusted))
    runs = run_replicates(replicate, replicates, description="Calibration", **running)
    as_extreme = np.searchsorted(np.sort(np.concatenate(runs)), adjusted, side="right")
    return (1.0 + as_extreme) / (1 + replicates)


def _per_row(
    fit: CoxFit | SurvregFit, found: _RowTests, adjusted: NDArray[np.float64], alpha: float
) -> pd.DataFrame:
    spread = fit.rows.spread
    sides = np.nan_to_num(spread(found.late), nan=-1).astype(int)
    statistic = spread(found.statistic)
    columns = {
        **{name: spread(getattr(found, name)) for name in ("time", "event", "expected")},
        "direction": pd.Categorical.from_codes(sides, pd.Index(DIRECTIONS)),
        "statistic": statistic,
        "p_value": np.exp(-statistic),
        "p_adjusted": adjusted,
        "flagged": adjusted <= alpha,
    }
    return pd.DataFrame(columns, index=fit.rows.index)
