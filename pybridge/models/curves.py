"""Survival and probability-in-state curves."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pybridge.bridge import Call, RObject, call
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.curves_view import for_reading, headlines
from pybridge.models.export import save_rds, save_script
from pybridge.models.fit import checked_times, fit_options
from pybridge.models.log_rank import LogRankTest
from pybridge.models.result import ModelResult
from pybridge.models.specification import Specification
from pybridge.results import Column, Plot, Table, View
from pybridge.results.immutable import detached
from pybridge.results.result import Printout
from pybridge.results.table import with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pybridge.models.cox import CoxFit
    from pybridge.report.plots.curve_keys import ByCurve
    from pybridge.report.plots.panels import Names


@dataclass(frozen=True, eq=False, repr=False)
class Curves(ModelResult):
    """One or more curves. Every table starts with `curve` and `state`, which identify them.

    `curve` is R's label ("rx=Obs"), the label of a row of new data, or "all". `state` is missing
    unless the outcome is multi-state.
    """

    method: str
    conf_level: float | None
    specification: Specification
    _options: Mapping[str, Any] | None
    """None for curves from a Cox fit."""
    _curves: RObject
    _keys: Mapping[str, pd.Categorical]
    _subjects: pd.DataFrame | None = None
    """Numbers for the data's USUBJID, which a plot's test and ratio check."""

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that were given, besides the formula and the data."""
        return deepcopy(dict(self._options or {}))

    @property
    def data(self) -> pd.DataFrame:
        """A copy of the columns used."""
        return self.specification.snapshot

    @property
    def r_object(self) -> Call:
        return Call("survfit_object", self._curves)

    @property
    def r_value(self) -> Call:
        """What R gets when these curves are an argument: a survfit with a self-contained call."""
        return Call("exported_curves", self._curves)

    @property
    def states(self) -> tuple[str, ...]:
        """The states of a multi-state outcome, and otherwise empty."""
        return tuple(self._keys["state"].categories)

    def tidy(self) -> pd.DataFrame:
        """A row for each curve and observed time.

        `estimate` is survival or the probability of the state, and `std_error` is on that scale,
        as in R's `summary`. The counts are weighted, if there are weights. For a state that is
        never left, such as a competing event, `n_risk` counts those still at risk in any state.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> curves.tidy()["estimate"].head(2).round(3).tolist()
        [0.978, 0.971]
        """
        return self._keyed(call("curve_table", self._curves))

    @strict_arguments
    def at(self, times: float | Sequence[float]) -> pd.DataFrame:
        """Values and numbers at risk at given times, in increasing order.

        `n_event` and `n_censor` count since the time before. Past a curve's last time, and before
        multi-state curves start, `estimable` is false and the estimates are NaN.

        Parameters
        ----------
        times
            One or more times, in the unit of the outcome.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> curves.at(365)["estimate"].round(2).tolist()
        [0.34, 0.53]
        """
        return self._keyed(call("curve_values_at", self._curves, np.unique(checked_times(times))))

    @strict_arguments
    def quantile(self, probs: float | Sequence[float] = (0.25, 0.5, 0.75)) -> pd.DataFrame:
        """Times by which these proportions have had the event, by R's `quantile`.

        Parameters
        ----------
        probs
            One or more proportions, from 0 to 1.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> curves.quantile(0.25)["estimate"].tolist()
        [144.0, 226.0]
        """
        wanted = np.atleast_1d(np.asarray(probs, dtype=float))
        if not len(wanted) or not ((wanted >= 0) & (wanted <= 1)).all():
            raise OptionError("probs must lie between 0 and 1.")
        found = call("curve_quantiles", self._curves, wanted)
        count = len(self._keys["curve"])
        by_curve = {name: values.reshape(-1, count).T.ravel() for name, values in found.items()}
        table = {
            "key": np.arange(1, count + 1).repeat(len(wanted)),
            "prob": np.tile(wanted, count),
            "estimate": by_curve["quantile"],
            "conf_low": by_curve.get("lower", np.nan),
            "conf_high": by_curve.get("upper", np.nan),
        }
        return self._keyed(table)

    def median(self) -> pd.DataFrame:
        """The median by R's `quantile`, with its interval.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> curves.median()["estimate"].tolist()
        [270.0, 426.0]
        """
        return self.quantile(0.5).drop(columns="prob")

    @strict_arguments
    def rmean(self, horizon: float | str = "common") -> pd.DataFrame:
        """The restricted mean time alive, or in each state.

        R carries a curve on flat past its last time, and the column `extrapolated` says where that
        happened.

        Parameters
        ----------
        horizon
            The time that the mean runs to: a number, "common" for the last time of any curve, or
            "individual" for each curve's own.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> curves.rmean(365)["estimate"].round().tolist()
        [241.0, 297.0]
        """
        if isinstance(horizon, str):
            check_choice("horizon", horizon, ["common", "individual"])
        else:
            horizon = checked_times(horizon).item()
        return self._keyed(call("restricted_means", self._curves, horizon))

    def influence(self) -> pd.DataFrame:
        """Each unit's influence on each curve at each time, for curves made with `influence=True`.

        `unit` is the cluster, the id, or else the row's label. The squares of `estimate` add up to
        the curve's variance at that time, and those of `cumhaz` to the cumulative hazard's.

        Examples
        --------
        >>> import pybridge as pb
        >>> aml = pb.datasets.survival("aml")
        >>> pb.survfit("Surv(time, status) ~ 1", aml, influence=True).influence().columns.tolist()
        ['curve', 'state', 'time', 'unit', 'estimate', 'cumhaz']
        """
        if not self.options.get("influence"):
            raise OptionError("Make the curves from a formula, with influence=True.")
        found = call("influence_table", self._curves)
        columns = {name: column.array for name, column in found["table"].items()}
        if found["is_by_row"].item():
            columns["unit"] = self.rows.index.to_flat_index()[columns["unit"].to_numpy() - 1].array
        return self._keyed({**columns, "key": columns["key"].to_numpy()})

    def glance(self) -> pd.DataFrame:
        """R's printed table: a row for each curve, with counts, and the median as R prints it.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> curves.glance()["n_events"].tolist()
        [112.0, 53.0]
        """
        overview: pd.DataFrame = detached(self._overview)
        return overview

    @strict_arguments
    def summary(self, times: Sequence[float] | None = None) -> Printout:
        """R's own printout of the curves.

        Parameters
        ----------
        times
            Print the table of `at` for these times instead.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> text = curves.summary(times=[180, 365])
        """
        if times is None:
            text = call("summary_text", self.r_object).item()
        else:
            text = self.at(times).dropna(axis=1, how="all").to_string(index=False)
        return self._printout(text, *self._findings())

    @strict_arguments
    def view(
        self,
        *,
        times: Sequence[float] | None = None,
        quantiles: Sequence[float] | None = None,
        horizon: float | None = None,
    ) -> View:
        """What the result shows: the counts and medians, any further tables, and the plot.

        Parameters
        ----------
        times
            Add the table of `at` for these times.
        quantiles
            Add the table of `quantile` for these proportions.
        horizon
            Add the table of `rmean` up to this time.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> list(curves.view(times=[365]).tables)
        ['overview', 'at']
        """
        level, name = self.conf_level, "Probability" if self.states else "Survival"
        median = with_interval("Median", level, "time")
        tables = {"overview": for_reading(self, self.glance(), median=median)}
        requests: list[tuple[str, str, Any, Any, Column]] = [
            ("at", "At the given times", self.at, times, with_interval(name, level)),
            (
                "quantiles",
                "Quantiles",
                self.quantile,
                quantiles,
                with_interval("Time", level, "time"),
            ),
            ("rmean", "Restricted means", self.rmean, horizon, Column("Mean", digits=4)),
        ]
        exports = {}
        for key, title, method, argument, estimate in requests:
            if argument is not None:
                exports[key] = Table(method(argument))
                tables[key] = for_reading(self, exports[key].frame, title, estimate=estimate)
        return self._view(
            self.method,
            tables=tables,
            plots=[Plot(f"{self.method.removesuffix(' curves')} curves.", self.plot)],
            exports={**exports, "curves": Table(self.tidy), "overview": Table(self.glance)},
            values={"method": self.method, "conf_level": level},
            headlines=lambda: headlines(self),
        )

    @strict_arguments
    def plot(
        self,
        *,
        ax: "Axes | None" = None,
        fun: str | None = None,
        states: "Names" = None,
        conf_int: bool | None = None,
        censor: bool | None = None,
        risk_table: "bool | Names" = None,
        times: Sequence[float] | None = None,
        xlim: tuple[float, float] | None = None,
        median: bool = False,
        p_value: bool | float | str | LogRankTest | None = False,
        labels: "ByCurve" = None,
        colors: "ByCurve" = None,
        linestyles: "ByCurve" = None,
        hazard_ratio: "bool | str | CoxFit | None" = False,
        percent: bool = False,
        time_unit: str | None = None,
        show_in: str | None = None,
        break_by: float | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
        title: str | None = None,
    ) -> "Axes":
        """Draw the curves, with their intervals, censoring marks and numbers at risk.

        Parameters
        ----------
        ax
            The matplotlib axes to draw on. By default, a new figure is made.
        fun
            The scale: "survival" (the default), "event" (one minus survival), "cumhaz" or
            "cloglog".
        states
            The states of multi-state curves to draw. By default, all but the first.
        conf_int
            Whether to draw pointwise intervals. By default they are drawn for up to 4 lines.
        censor
            Whether to mark censored times. By default they are marked for up to 12 lines.
        risk_table
            Whether to write the numbers at risk below. By default they are, for up to 12 curves.
            A list chooses among the rows "at_risk", "events" and "censored".
        times
            The time axis's ticks, which are also the risk table's columns.
        xlim
            The first and last time to draw.
        median
            Whether to mark the medians.
        p_value
            A test from `survdiff`, a number or text, to write in the legend. True writes the
            log-rank test of the curves' own formula and subset.
        labels
            A name for each curve: a list, or a mapping from levels, as in {1: "Men"}.
        colors
            A matplotlib colour for each curve, as a list or a mapping.
        linestyles
            "solid", "dashed", "dotted" or "dashdot" for each curve, as a list or a mapping.
        hazard_ratio
            A fit from `coxph`, or text, to write in the legend. True writes each curve's
            unadjusted hazard ratio to the first.
        percent
            Whether the probabilities are percentages.
        time_unit
            The outcome's unit, such as "days", for the axis's label.
        show_in
            Another unit for the time axis: "days", "weeks", "months" or "years". `times`, `xlim`
            and `break_by` are then in that unit.
        break_by
            The step between the time axis's ticks.
        xlabel
            The time axis's label.
        ylabel
            The other axis's label.
        title
            The plot's title.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> ax = curves.plot(p_value=True, median=True, labels=["Men", "Women"])
        >>> ax = curves.plot(percent=True, time_unit="days", show_in="months", break_by=6)
        """
        from pybridge.report.plots import plot_curves

        return plot_curves(
            self,
            ax=ax,
            fun=fun,
            states=states,
            conf_int=conf_int,
            censor=censor,
            risk_table=risk_table,
            times=times,
            xlim=xlim,
            median=median,
            p_value=p_value,
            labels=labels,
            colors=colors,
            linestyles=linestyles,
            hazard_ratio=hazard_ratio,
            percent=percent,
            time_unit=time_unit,
            show_in=show_in,
            break_by=break_by,
            xlabel=xlabel,
            ylabel=ylabel,
            title=title,
        )

    def to_rds(self, path: str | Path) -> Path:
        """Save R's survfit object, with the columns that it used, row by row.

        Parameters
        ----------
        path
            The file to write.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> curves.to_rds("curves.rds").name
        'curves.rds'
        """
        return save_rds(self, path)

    def r_script(self) -> str:
        """Plain R that makes these curves from `data.rds`.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> "survfit(" in curves.r_script()
        True
        """
        if self._options is None:
            raise OptionError("These curves come from a Cox fit. Export that fit instead.")
        model, options = self.specification.r_object, fit_options(self._options)
        return str(call("r_script", model, "survfit", options, str(self.versions)).item())

    def to_r_script(self, folder: str | Path) -> Path:
        """Write `fit.R` and `data.rds`, which give the same curves with no pybridge.

        Parameters
        ----------
        folder
            The folder to write in. It is made if need be.

        Examples
        --------
        >>> import pybridge as pb
        >>> curves = pb.survfit("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> curves.to_r_script("for-r").name
        'fit.R'
        """
        return save_script(self.r_script(), self.specification, folder)

    @cached_property
    def _overview(self) -> pd.DataFrame:
        return self._keyed(call("curve_overview", self._curves))

    def _subset(self) -> str | None:
        return self.options.get("subset")

    def _keyed(self, columns: dict[str, Any]) -> pd.DataFrame:
        """The table behind its curves' labels. A shorter column from R is repeated."""
        positions = columns.pop("key").astype(int, copy=False) - 1
        keys = {name: labels[positions] for name, labels in self._keys.items()}
        for name, values in columns.items():
            if isinstance(values, np.ndarray) and len(values) < len(positions):
                columns[name] = np.tile(values, len(positions) // len(values))
        return pd.DataFrame({**keys, **columns}, copy=False)
