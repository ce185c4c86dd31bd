"""Bootstrap standard errors and intervals for a fit's coefficients."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.bridge import RObject, call, versions
from pybridge.errors import FitError, OptionError, RWarning, check_choice, strict_arguments, warn
from pybridge.models.effects import effect_terms
from pybridge.models.estimates import Floats, wald_table
from pybridge.models.fit import Fit
from pybridge.models.refitting import refitting_plan
from pybridge.models.replies import parsed
from pybridge.models.result import ModelResult
from pybridge.replicates import check_count, drawn_units, run_resamples
from pybridge.results import Column, Table, View
from pybridge.results.numerals import counted
from pybridge.results.table import with_interval

INTERVALS = ("percentile", "wald")
REPLICATES_IN_BATCH = 50
# Past this share of failures, the replicates that are left cannot show a term's tails.
MOST_FAILED = 0.05


class _Units(NamedTuple):
    unit: str
    sizes: NDArray[np.int64]
    rows: NDArray[np.int64]
    has_entry_times: bool
    are_few: bool

    def __str__(self) -> str:
        return counted(len(self.sizes), self.unit).replace("stratums", "strata")


class _Batch(NamedTuple):
    estimates: Floats
    failures: tuple[str, ...]
    blamed: NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(ModelResult):
    """The estimates are the fit's own; their errors and intervals come from the replicates."""

    fit: Fit
    seed: int
    replicates: pd.DataFrame
    """A row of coefficients for each replicate, which is NaN if it failed."""
    failures: pd.DataFrame
    """The number of each `replicate` that failed, and its `failure`."""
    unsupported: tuple[str, ...]
    """The terms that rest on too few rows to be resampled. They get no error or interval."""
    _units: _Units

    @property
    def unit(self) -> str:
        """What was drawn: "row", "subject", "cluster", "frailty group", "matched set" or
        "stratum"."""
        return self._units.unit

    @property
    def vcov(self) -> pd.DataFrame:
        """The covariance of the replicates."""
        return self._usable().cov()

    @strict_arguments
    def tidy(
        self, exponentiate: bool = False, conf_level: float = 0.95, interval: str = "percentile"
    ) -> pd.DataFrame:
        """A fit's columns, and `bias`: the mean of the replicates less the estimate.

        `std_error` is the replicates' standard deviation, and `p_value` is of a Wald test with it.

        Parameters
        ----------
        exponentiate
            Whether to give each estimate and its limits as ratios. The standard error and the bias
            stay on the log scale.
        conf_level
            The level of the confidence intervals.
        interval
            "percentile" takes the replicates' quantiles, and "wald" their standard deviation.
            Percentile limits are NaN if the replicates are too few: 95% needs 39, and 99% 199.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> pb.bootstrap(fit, 200).tidy(exponentiate=True)["conf_high"].round(1).tolist()
        [1.0, 0.8]
        """
        check_choice("interval", interval, INTERVALS)
        estimates = self.fit.estimates
        fitted = self._usable().to_numpy()
        errors = fitted.std(axis=0, ddof=1)
        table = wald_table(estimates.terms, estimates.values, errors, exponentiate, conf_level)
        if interval == "percentile":
            # The order statistics at (B + 1) p, which are unbiased for the tail's probability.
            tails = [(1 - conf_level) / 2, (1 + conf_level) / 2]
            limits = np.quantile(fitted, tails, axis=0, method="weibull")
            if not _reaches(len(fitted), conf_level):
                limits[:] = np.nan
            table["conf_low"], table["conf_high"] = np.exp(limits) if exponentiate else limits
        return table.assign(bias=fitted.mean(axis=0) - estimates.values)

    def glance(self) -> pd.DataFrame:
        drawn = {"n_units": len(self._units.sizes), "seed": self.seed}
        counts = {"n_replicates": len(self.replicates), "n_failed": len(self.failures)}
        return super().glance().assign(unit=self.unit, **drawn, **counts)

    @strict_arguments
    def resample(self, replicate: int = 0) -> NDArray[np.int64]:
        """The positions of a replicate's rows in the data, for `data.iloc`.

        Parameters
        ----------
        replicate
            Its number, counted from 0.

        Examples
        --------
        >>> import pybridge as pb
        >>> lung = pb.datasets.survival("lung")
        >>> boot = pb.bootstrap(pb.coxph("Surv(time, status) ~ age", lung), 20)
        >>> len(lung.iloc[boot.resample(7)])
        228
        """
        check_count("replicate", replicate, least=0)
        if replicate >= len(self.replicates):
            raise OptionError(f"The replicates are numbered 0 to {len(self.replicates) - 1}.")
        units = np.split(self._units.rows - 1, np.cumsum(self._units.sizes)[:-1])
        return np.concatenate([units[i - 1] for i in drawn_units(len(units), self.seed, replicate)])

    def view(self) -> View:
        measure, estimates = self.fit.measure, self.fit.estimates
        is_ratio = measure != "Coefficient"
        name = "ratio" if is_ratio else "coef"
        tidy = self.tidy(is_ratio)
        frame = pd.DataFrame({"term": estimates.terms, "coef": estimates.values}).assign(
            std_error=tidy["std_error"],
            fit_std_error=estimates.std_errors,
            **{name: tidy["estimate"]},
            conf_low=tidy["conf_low"],
            conf_high=tidy["conf_high"],
        )
        columns = {
            "coef": Column("Estimate", digits=4),
            "std_error": Column("Bootstrap SE", digits=4),
            "fit_std_error": Column("The fit's SE", digits=4),
            name: with_interval(measure, 0.95, "ratio" if is_ratio else "number"),
        }
        effects = effect_terms(tuple(self.fit.coef.index))
        kinds = ["" if term in effects else "nuisance" for term in estimates.terms]
        caption = "The coefficients, with bootstrap errors and percentile intervals."
        tables = {"coefficients": Table(frame, caption=caption, columns=columns, row_kinds=kinds)}
        if len(self.failures):
            reasons = self.failures["failure"].value_counts().rename("replicates").reset_index()
            tables["failures"] = Table(reasons, "Replicates that failed")
        exports = {
            "coefficients": Table(self.tidy),
            "glance": Table(self.glance, sheet="summary", is_record=True),
            "failures": Table(self.failures),
        }
        return self._view(
            "Bootstrap", tables=tables, exports=exports, labels=self.fit.specification.labels
        )

    def _usable(self) -> pd.DataFrame:
        fitted = self.replicates.drop(index=self.failures["replicate"].tolist())
        fitted.loc[:, fitted.columns.isin(self.unsupported)] = np.nan
        return fitted

    def _subset(self) -> str | None:
        return self.fit.options.get("subset")

    def _findings(self) -> list[str]:
        return [
            f"{counted(len(self.replicates), 'resample')} of {self._units}, with seed {self.seed}. "
            + (
                "The limits are of 95% percentile intervals."
                if _reaches(len(self.replicates) - len(self.failures), 0.95)
                else "That is too few for 95% percentile intervals."
            )
        ]


@strict_arguments
def bootstrap(
    fit: Fit,
    replicates: int = 1000,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Bootstrap:
    """Fit a model again to resamples of its rows, or of its subjects or clusters if it has them.

    Spline knots, centres and factor levels stay those of the whole data. A replicate that cannot
    be fitted is left out of the errors and intervals, and listed with its reason.

    Parameters
    ----------
    fit
        A result of `coxph`, `survreg`, `crr` or `clogit`.
    replicates
        The number of resamples.
    seed
        A resample depends only on this and on its own number, however the work is shared out.
    n_jobs
        The number of processes. By default, all cores if the work would take over ten seconds.
    scheduler
        A Dask scheduler's address, or a Dask client, to run on.
    progress
        Whether to show a progress bar, on a terminal or in Jupyter.

    Returns
    -------
    Bootstrap
        With `tidy()`, `vcov`, the `replicates` and any `failures`.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
    >>> pb.bootstrap(fit, replicates=200, seed=0).tidy()["std_error"].round(1).tolist()
    [0.0, 0.2]
    """
    if not isinstance(fit, Fit):
        raise OptionError(
            "bootstrap() takes a fit from coxph(), survreg(), crr() or clogit(), not a "
            f"{type(fit).__name__}."
        )
    check_count("replicates", replicates, least=2)
    terms = fit.estimates.terms
    if np.isnan(fit.estimates.values).all():
        raise OptionError("This fit has no coefficient to bootstrap.")
    plan = refitting_plan(fit, "bootstrap", "repeated_fits$bootstrap_plan")
    units = parsed(_Units, call("repeated_fits$describe_bootstrap", plan))
    batches = run_resamples(
        partial(_refit, plan, terms),
        len(units.sizes),
        replicates,
        seed=seed,
        batch=REPLICATES_IN_BATCH,
        n_jobs=n_jobs,
        scheduler=scheduler,
        description="Bootstrap",
        progress=progress,
    )
    values = np.vstack([batch.estimates for batch in batches])
    values[:, np.isnan(fit.estimates.values)] = np.nan
    table = pd.DataFrame(values, columns=pd.Index(terms, name="term")).rename_axis("replicate")
    reasons = pd.Series([reason for batch in batches for reason in batch.failures], name="failure")
    failures = reasons[reasons != ""].rename_axis("replicate").reset_index()
    blamed = np.sum([batch.blamed for batch in batches], axis=0)
    unsupported = _unsupported(fit, table, len(failures), blamed)
    warnings = (*fit.warnings, *_warn_of_failures(failures["failure"], replicates, unsupported))
    rows = fit.rows.with_notes(_assumptions(fit, units))
    return Bootstrap(
        fit.formula, rows, warnings, versions(), fit, seed, table, failures, unsupported, units
    )


def _reaches(replicates: int, conf_level: float) -> bool:
    """Whether the percentiles lie within the replicates. The extremes would cover too little."""
    return round((replicates + 1) * (1 - conf_level) / 2, 9) >= 1


def _refit(plan: RObject, terms: tuple[str, ...], draws: NDArray[np.int32]) -> _Batch:
    return parsed(_Batch, call("repeated_fits$bootstrap_estimates", plan, draws, terms))


def _unsupported(fit: Fit, table: pd.DataFrame, failed: int, blamed: Any) -> tuple[str, ...]:
    most = MOST_FAILED * len(table)
    # A rare reference level shrinks the spread of all its factor's terms, but fails only the last.
    is_shrunk = table.std().to_numpy() < fit.estimates.std_errors / 2
    return tuple(table.columns[(blamed > most) | (is_shrunk & (failed > most))])


def _warn_of_failures(
    reasons: "pd.Series[str]", replicates: int, unsupported: tuple[str, ...]
) -> list[str]:
    if reasons.empty:
        return []
    failed = f"{len(reasons):,} of {replicates:,} replicates failed"
    commonest = f"The commonest reason: {reasons.mode()[0]}"
    if replicates - len(reasons) < 2:
        raise FitError(f"{failed}, so there is no spread to measure. {commonest}")
    message = f"{failed} and are left out, which may make the intervals too narrow. {commonest}"
    if unsupported:
        message += f" Too few rows bear on {', '.join(unsupported)} to give an error or interval."
    warn(message, RWarning)
    return [message]


def _assumptions(fit: Fit, units: _Units) -> list[str]:
    notes = []
    if units.are_few:
        notes.append(f"With only {units} to draw, the errors and intervals are unreliable.")
    if units.unit == "row" and units.has_entry_times:
        notes.append("Rows are drawn singly. If a subject has several, give the fit an `id`.")
    if "weights" in fit.options:
        notes.append(
            "Each row is drawn with its weight, as a sampling weight. If the weights count "
            "identical subjects, repeat the rows instead."
        )
    return notes
