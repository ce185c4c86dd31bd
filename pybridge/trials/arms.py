"""A trial's survival by arm, and each arm against the control."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.curve_fitting import CHOICES, survfit
from pybridge.models.curves import Curves
from pybridge.models.estimates import ChiSquareTest
from pybridge.models.fit import checked_times
from pybridge.models.levels import level_text
from pybridge.models.replies import parsed
from pybridge.models.specification import specify
from pybridge.results import Plot, Table, View
from pybridge.trials import arms_view
from pybridge.trials.level_order import with_levels_ordered
from pybridge.trials.result import TrialResult, run_trial, shared_settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pybridge.report.plots.curve_keys import ByCurve
    from pybridge.report.plots.panels import Names

INTERVALS = {"r": "log", "sas": "log-log"}


class _Test(NamedTuple):
    chisq: float
    df: int


class _Reply(NamedTuple):
    overall: _Test
    horizon: float | None


@dataclass(frozen=True, eq=False, repr=False)
class ArmComparison(TrialResult):
    """A row of `tidy()` holds one quantity of one arm. What is not estimable is NaN."""

    _kind: ClassVar[str] = "arms"

    times: tuple[float, ...]
    horizon: float | None
    """Where the restricted means end. None with competing events."""
    etype: str | None
    conf_type: str
    overall_test: ChiSquareTest
    """The test that all the arms are alike."""

    @property
    def arms(self) -> list[str]:
        """The control, and then the others in their order."""
        return list(dict.fromkeys(self.table["arm"]))

    @property
    def footnotes(self) -> list[str]:
        """The methods, in sentences."""
        return arms_view.footnotes(self, self._cox_method(), self._settings["horizon"] is None)

    def curves(self) -> Curves:
        """Each arm's curve, from the same rows and with the same kind of interval.

        Examples
        --------
        >>> import pybridge as pb
        >>> arms = pb.compare_arms("Surv(time, status) ~ trt", pb.datasets.survival("veteran"))
        >>> ax = arms.curves().plot()
        """
        data, subset = self.data, self.subset
        if self.strata and self.rows.missing:
            # A row whose condition is missing counts as incomplete, as one without a stratum does.
            data[".complete"] = pd.array(np.where(self.rows.used, 1, np.nan), "boolean")
            subset = ".complete" if subset is None else f".complete & ({subset})"
        return survfit(
            f"{self.outcome} ~ {self.arm_term}",
            data,
            subset=subset,
            conf_int=self.conf_level,
            conf_type=self.conf_type,
        )

    def glance(self) -> pd.DataFrame:
        test = self.overall_test
        overall = {"statistic": test.statistic, "df": test.df, "p_value": test.p_value}
        return super().glance().assign(**overall, test=test.name, control=self.control)

    def view(self) -> View:
        curves = "Kaplan–Meier curves" if self.etype is None else "Cumulative incidence"
        return self._view(
            "Comparison of arms",
            tables=arms_view.tables(self),
            notes=self.footnotes,
            plots=[Plot(f"{curves} by arm. Ticks mark censored times.", self.plot)],
            exports={"arms": Table(self.tidy), "test": Table(self.glance, is_record=True)},
            values={"conventions": self.conventions, "conf_level": self.conf_level},
            headlines=lambda: arms_view.headlines(self),
        )

    @strict_arguments
    def plot(
        self,
        *,
        ax: "Axes | None" = None,
        fun: str | None = None,
        conf_int: bool | None = False,
        censor: bool | None = None,
        risk_table: "bool | Names" = None,
        times: Sequence[float] | None = None,
        xlim: tuple[float, float] | None = None,
        median: bool = False,
        p_value: bool = True,
        hazard_ratio: bool = True,
        labels: "ByCurve" = None,
        colors: "ByCurve" = None,
        linestyles: "ByCurve" = None,
        percent: bool = False,
        time_unit: str | None = None,
        show_in: str | None = None,
        break_by: float | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
        title: str | None = None,
    ) -> "Axes":
        """Draw each arm's curve, with the numbers at risk, the hazard ratios and the test.

        Parameters
        ----------
        p_value, hazard_ratio
            Whether to write this comparison's test of all arms, and its hazard ratios.
        ax, fun, conf_int, censor, risk_table, times, xlim, median, labels, colors, linestyles
            As for `Curves.plot`.
        percent, time_unit, show_in, break_by, xlabel, ylabel, title
            As for `Curves.plot`.

        Examples
        --------
        >>> import pybridge as pb
        >>> arms = pb.compare_arms("Surv(time, status) ~ trt", pb.datasets.survival("veteran"))
        >>> ax = arms.plot(labels={1: "Standard", 2: "Test"}, percent=True)
        """
        from pybridge.report.plots.trial import plot_arms

        return plot_arms(
            self, ax=ax, fun=fun, conf_int=conf_int, censor=censor, risk_table=risk_table,
            times=times, xlim=xlim, median=median, p_value=p_value, hazard_ratio=hazard_ratio,
            labels=labels, colors=colors, linestyles=linestyles, percent=percent, title=title,
            time_unit=time_unit, show_in=show_in, break_by=break_by, xlabel=xlabel, ylabel=ylabel,
        )  # fmt: skip

    def _findings(self) -> list[str]:
        return arms_view.overall_finding(self)


@strict_arguments
def compare_arms(
    formula: str,
    data: Any,
    *,
    control: object = None,
    times: Sequence[float] | None = None,
    horizon: float | None = None,
    etype: object = None,
    conventions: str = "r",
    conf_level: float = 0.95,
    conf_type: str | None = None,
    ties: str | None = None,
    subset: str | None = None,
) -> ArmComparison:
    """Summarise survival in each arm of a trial, and compare each arm with the control.

    Each comparison uses the rows of its two arms alone.

    Parameters
    ----------
    formula
        The outcome and the arm, as in "Surv(AVAL, CNSR == 0) ~ TRTP + strata(SEX)". `strata()`
        stratifies the tests and hazard ratios only.
    data
        A pandas, Polars or Arrow table with one row for each subject.
    control
        The arm that the others are compared with. By default, the first level.
    times
        Landmarks at which to give survival, or cumulative incidence.
    horizon
        Where the restricted means end. By default, the last time at which every arm is followed.
    etype
        With competing events, the one to analyse.
    conventions
        "r" has log intervals and Efron's ties. "sas" has log-log intervals, Breslow's ties, SAS's
        rule for a quantile on a last plateau, and Aalen's standard error of an incidence.
    conf_level
        The level of the confidence intervals.
    conf_type
        The curves' intervals, as in `survfit`, if not those of the conventions.
    ties
        "efron" or "breslow", if not that of the conventions.
    subset
        An R condition that chooses the rows, such as "PARAMCD == 'OS'".

    Returns
    -------
    ArmComparison
        Its `tidy()` has `arm`, `quantity`, `time`, `estimate`, `std_error`, `conf_low`,
        `conf_high` and `p_value`. A ratio's standard error is that of its logarithm.

    Examples
    --------
    >>> import pybridge as pb
    >>> deaths = pb.datasets.survival("colon").query("etype == 2")
    >>> arms = pb.compare_arms("Surv(time, status) ~ rx", deaths, control="Obs", times=[1825])
    >>> arms.tidy().query("quantity == 'hazard_ratio'")["estimate"].round(2).tolist()
    [0.97, 0.69]
    """
    settings = shared_settings(control, conventions, conf_level, ties)
    conf_type = conf_type or INTERVALS[conventions]
    check_choice("conf_type", conf_type, [kind for kind in CHOICES["conf_type"] if kind != "none"])
    has_times = times is not None and np.size(times) > 0
    landmarks = np.unique(checked_times(times)) if has_times else np.empty(0)
    if (landmarks < 0).any():
        raise OptionError("times are counted from the start of follow-up, so none is negative.")
    is_time = isinstance(horizon, int | float | np.number) and 0 < horizon < np.inf
    if horizon is not None and not is_time:
        raise OptionError(f"horizon={horizon!r} must be a time after zero, in the outcome's unit.")
    event = level_text(etype)
    settings |= {"times": landmarks, "horizon": horizon, "etype": event, "conf_type": conf_type}
    data, reordered = with_levels_ordered(data, (), formula, subset)
    specification = specify(formula, data, "groups", subset=subset)
    fields, found = run_trial("compare_arms", data, specification, subset, settings, reordered)
    reply = parsed(_Reply, found)
    name = "stratified " * bool(fields["strata"]) + ("log-rank" if event is None else "Gray's")
    return ArmComparison(
        **fields,
        times=tuple(landmarks.tolist()),
        horizon=reply.horizon,
        etype=event,
        conf_type=conf_type,
        overall_test=ChiSquareTest(name, *reply.overall),
    )
