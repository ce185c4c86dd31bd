"""Adjusted survival or incidence curves by regression standardisation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pybridge.bridge import Call, call, evaluate
from pybridge.errors import (
    DataError,
    DataWarning,
    OptionError,
    check_choice,
    check_level,
    strict_arguments,
    warn,
)
from pybridge.models.estimates import Floats, wald_table
from pybridge.models.fit import Fit, checked_times
from pybridge.models.levels import level_text
from pybridge.models.replies import parsed
from pybridge.models.result import ModelResult
from pybridge.models.risks import Quantity, log_log_limits
from pybridge.results import Column, Plot, Table, View
from pybridge.results.numerals import paper_text, percent
from pybridge.results.table import with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class MeanRisks(NamedTuple):
    times: Floats
    risk: Floats
    """By time and level."""
    covariance: Floats
    """By time and pair of levels."""


@dataclass(frozen=True, eq=False, repr=False)
class StandardizedCurves(ModelResult):
    """The mean prediction of a fit's rows, with all of them given each level in turn."""

    variable: str
    levels: tuple[Any, ...]
    reference: Any
    quantity: Quantity
    etype: str | None
    conf_level: float
    _fit: Fit
    _values: pd.DataFrame
    _means: MeanRisks

    @property
    def measure(self) -> str:
        """What the estimates are, in words."""
        return f"incidence of {self.etype}" if self.etype else self.quantity

    def tidy(self) -> pd.DataFrame:
        """`level`, `time`, `estimate`, `std_error`, `conf_low` and `conf_high`.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> pb.standardize(fit, "sex", times=[365]).tidy()["estimate"].round(2).tolist()
        [0.34, 0.52]
        """
        return self._estimates(self._means)

    @property
    def contrasts(self) -> pd.DataFrame:
        """Each level's difference from the reference, and its ratio to it, at each time.

        A ratio's standard error is that of its logarithm.
        """
        return self._contrasts(self._means)

    @property
    def curves(self) -> pd.DataFrame:
        """As `tidy()`, at up to 200 times that span follow-up. These are what `plot()` draws."""
        return self._estimates(self._curve)

    @strict_arguments
    def plot(
        self, *, ax: "Axes | None" = None, contrast: str | None = None, conf_int: bool = True
    ) -> "Axes":
        """Draw the adjusted curves over all of follow-up.

        Parameters
        ----------
        ax
            The matplotlib axes to draw on. By default, a new figure is made.
        contrast
            "difference" or "ratio" draws that against the reference, in place of the curves.
        conf_int
            Whether to shade the pointwise confidence intervals.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> ax = pb.standardize(fit, "sex").plot(contrast="difference")
        """
        from pybridge.report.plots.standardized import plot_standardized

        if contrast is None:
            table = self.curves
        else:
            check_choice("contrast", contrast, ("difference", "ratio"))
            if len(self.levels) < 2:
                raise OptionError("A contrast needs two or more `levels`.")
            table = self._contrasts(self._curve)
            table = table[table["contrast"] == contrast]
        is_stepped = self._fit.r_function != "survreg"
        return plot_standardized(self, table, contrast, is_stepped, conf_int, ax)

    def view(self) -> View:
        """What the result shows: the adjusted estimates, their contrasts and the curves.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> list(pb.standardize(fit, "sex", times=[365]).view().tables)
        ['estimates', 'differences', 'ratios']
        """
        level, contrasts = self.conf_level, self.contrasts
        names = {"level": Column(self.variable, "text")}
        title = f"Adjusted {self.measure} by {self.variable}"
        estimate = with_interval(f"Adjusted {self.measure}", level)
        estimates = self.tidy().astype({"level": str})
        tables = {"estimates": Table(estimates, title, columns=names | {"estimate": estimate})}
        shown = {
            "difference": with_interval("Difference", level),
            "ratio": with_interval("Ratio", level, "ratio"),
        }
        for contrast, column in shown.items() if len(contrasts) else ():
            rows = contrasts[contrasts["contrast"] == contrast]
            tables[f"{contrast}s"] = Table(
                rows.drop(columns=["reference", "contrast", "std_error"]).astype({"level": str}),
                f"{contrast.capitalize()}s against {self.variable} = {self.reference}",
                columns=names | {"estimate": column},
            )
        caption = f"{title}, with {percent(level)} pointwise intervals."
        return self._view(
            "Standardised curves",
            tables=tables,
            notes=[
                "Each estimate is the mean of the rows' predictions, with every row given that "
                "level. Standard errors include the sampling of the covariates."
            ],
            plots=[Plot(caption, self.plot)],
            exports={"estimates": Table(self.tidy), "contrasts": Table(contrasts)},
            values={
                "variable": self.variable,
                "quantity": self.quantity,
                "etype": self.etype,
                "conf_level": level,
            },
            labels=self._fit.specification.labels,
            headlines=self._headlines,
        )

    @cached_property
    def _curve(self) -> MeanRisks:
        return _mean_risks(self._fit, self._values, "curve", self.etype)

    def _subset(self) -> str | None:
        return self._fit.options.get("subset")

    def _headlines(self) -> list[str]:
        last = self.contrasts.query("contrast == 'difference' and time == time.max()")
        return [
            f"Difference in adjusted {self.measure} at time {paper_text('time', row['time'])}, "
            f"{self.variable} = {row['level']} minus {self.variable} = {self.reference} "
            f"({percent(self.conf_level)} CI): "
            f"{paper_text('number', row['estimate'], row['conf_low'], row['conf_high'])}."
            for row in last.to_dict("records")
        ]

    def _on_own_scale(self, means: MeanRisks) -> tuple[Floats, Floats]:
        """The estimates by level and time, and their covariance by level, level and time."""
        count = len(self.levels)
        estimates = 1 - means.risk.T if self.quantity == "survival" else means.risk.T
        return estimates, means.covariance.T.reshape(count, count, -1)

    def _estimates(self, means: MeanRisks) -> pd.DataFrame:
        estimates, covariance = self._on_own_scale(means)
        errors = np.sqrt(covariance.diagonal().T).ravel()
        with np.errstate(divide="ignore"):
            cumhaz = -np.log1p(-means.risk.T.ravel())
        low, high = log_log_limits(cumhaz, errors, self.conf_level, self.quantity)
        columns = {
            "level": [level for level in self.levels for _ in means.times],
            "time": np.tile(means.times, len(self.levels)),
            "estimate": estimates.ravel(),
        }
        return pd.DataFrame(columns | {"std_error": errors, "conf_low": low, "conf_high": high})

    def _contrasts(self, means: MeanRisks) -> pd.DataFrame:
        estimates, covariance = self._on_own_scale(means)
        base = self.levels.index(self.reference)
        others = [k for k in range(len(self.levels)) if k != base]
        levels = [self.levels[k] for k in others for _ in means.times]
        tables = []
        for contrast in ("difference", "ratio"):
            is_ratio = contrast == "ratio"
            with np.errstate(all="ignore"):
                values = np.log(estimates) if is_ratio else estimates
                slopes = 1 / estimates if is_ratio else np.ones_like(estimates)
                scaled = covariance * slopes * slopes[:, None]
                variances = scaled[others, others] - 2 * scaled[others, base] + scaled[base, base]
                gaps = (values[others] - values[base]).ravel()
            errors = np.sqrt(np.maximum(variances, 0)).ravel()
            table = wald_table(levels, gaps, errors, is_ratio, self.conf_level)
            times = np.tile(means.times, len(others))
            tables.append(table.assign(reference=self.reference, time=times, contrast=contrast))
        columns = ["level", "reference", "time", "contrast", "estimate", "std_error"]
        joined = pd.concat(tables, ignore_index=True).rename(columns={"term": "level"})
        return joined[[*columns, "conf_low", "conf_high", "p_value"]]


@strict_arguments
def standardize(
    fit: Fit,
    variable: str,
    *,
    times: Sequence[float] | None = None,
    etype: object = None,
    levels: Sequence[Any] | None = None,
    reference: Any = None,
    quantity: Quantity | None = None,
    conf_level: float = 0.95,
) -> StandardizedCurves:
    """Adjusted survival or incidence at each level of a variable, with differences and ratios.

    Every row that was fitted is given each level in turn, and its predictions are averaged. This
    is also called the g-formula, or direct adjustment.

    Parameters
    ----------
    fit
        A result of `coxph`, `survreg` or `crr`.
    variable
        The name of a column that the model's covariates or strata use.
    times
        The times of the table. By default, a few round ones. The plot covers all of follow-up.
    etype
        The event of interest, where events compete. A Fine–Gray fit knows its own.
    levels
        The values to give the variable. By default, those that it has, if it is not continuous.
    reference
        The level that the others are compared with. By default, the first.
    quantity
        "survival", the default for one kind of event, or "risk". Competing events have only risks.
    conf_level
        The level of the confidence intervals.

    Returns
    -------
    StandardizedCurves
        With `tidy()`, `contrasts`, `curves` and `plot()`.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
    >>> pb.standardize(fit, "sex", times=[365]).contrasts["estimate"].round(2).tolist()
    [0.18, 1.54]
    """
    if not isinstance(fit, Fit):
        raise OptionError(
            f"standardize() takes a fit from coxph(), survreg() or crr(), not {type(fit).__name__}."
        )
    check_level("conf_level", conf_level)
    event = fit._event(etype)
    quantity = quantity or ("risk" if event else "survival")
    check_choice("quantity", quantity, ("risk",) if event else ("survival", "risk"))
    asked = None if times is None else np.unique(checked_times(times))
    values = _level_values(fit, variable, levels)
    labels = tuple(values[variable].tolist())
    base = 0 if reference is None else _position(reference, labels, "`reference`")
    means = _mean_risks(fit, values, asked, event)
    warnings = (*fit.warnings, *_warn_of_extrapolation(fit, values[variable]))
    return StandardizedCurves(
        fit.formula, fit.rows, warnings, fit.versions, variable, labels, labels[base],
        quantity, event, conf_level, fit, values, means,
    )  # fmt: skip


def _warn_of_extrapolation(fit: Fit, levels: "pd.Series[Any]") -> list[str]:
    if levels.dtype.kind not in "iuf":
        return []
    low, high = fit.data[levels.name][fit.rows.used].astype(float).agg(["min", "max"])
    if levels.astype(float).between(low, high).all():
        return []
    message = (
        f"{levels.name} runs from {low:.4g} to {high:.4g} in the data. Beyond that, the curves are "
        "extrapolated."
    )
    warn(message, DataWarning)
    return [message]


def _level_values(fit: Fit, variable: str, levels: Sequence[Any] | None) -> pd.DataFrame:
    names = fit._new_data_names
    check_choice("variable", variable, list(dict.fromkeys([*names.covariates, *names.strata])))
    arguments = fit.r_object, fit.specification.r_object, variable, levels is not None
    column = fit.data[variable]
    observed = column.iloc[call("standardize$level_rows", *arguments).astype(int) - 1]
    if levels is not None:
        if not pd.api.types.is_list_like(levels) or not len(levels) or any(map(pd.isna, levels)):
            raise OptionError("`levels` takes a list of one or more values, with none missing.")
        if column.dtype.kind in "iufmM":
            observed = pd.Series(list(levels), name=variable)
        else:
            known = observed.tolist()
            observed = observed.iloc[[_position(level, known, "The level") for level in levels]]
    return pd.DataFrame({variable: observed.drop_duplicates().reset_index(drop=True)})


def _position(level: Any, levels: Sequence[Any], name: str) -> int:
    texts = [level_text(known) for known in levels]
    if level_text(level) not in texts:
        listed = ", ".join(map(repr, levels[:20])) + ", ..." * (len(levels) > 20)
        raise DataError(f"{name} {level!r} is not among the levels, which are {listed}.")
    return texts.index(level_text(level))


def _mean_risks(fit: Fit, values: pd.DataFrame, times: Any, etype: str | None) -> MeanRisks:
    arguments = fit.r_object, fit.specification.r_object, values, times, etype
    request = Call("standardize$standardized_risks", *arguments)
    return parsed(MeanRisks, evaluate(request, fit.rows.index).value)
