"""The result of `validate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pybridge.bridge import RObject, call
from pybridge.errors import strict_arguments
from pybridge.models.result import ModelResult
from pybridge.results import View

from .measures import checked_thresholds
from .view import findings, view_parts

if TYPE_CHECKING:
    from pybridge.report.plots.panels import Names, Panels


@dataclass(frozen=True, eq=False, repr=False)
class Validation(ModelResult):
    """`nevent` counts the predicted event over all follow-up, and `counts` by each time."""

    models: tuple[str, ...]
    times: tuple[float, ...]
    etype: str | None
    conf_level: float
    calibration: str
    """The model behind the calibration slope and curve: "cox" or "binomial"."""
    replicates: int | None
    """The resamples behind the correction for optimism. None with new data."""
    subset: str | None
    differences: pd.DataFrame
    """Each `model` minus each earlier one, its `reference`, in the columns of `tidy`."""
    counts: pd.DataFrame
    """By each time, the rows with the event, with a competing one, censored, and still at risk."""
    _scores: pd.DataFrame
    _sample: RObject

    def tidy(self) -> pd.DataFrame:
        """A row for each model, time and measure.

        The columns are `model`, `measure`, `time`, `estimate`, `std_error`, `conf_low` and
        `conf_high`. Without new data the estimate is corrected, and `apparent` and `optimism`
        follow. Net benefit adds its `threshold`. The error of observed over expected is that of its
        logarithm.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> pb.validate(fit, times=[365], replicates=0).tidy()["measure"].tolist()[:3]
        ['harrell_c', 'uno_c', 'auc']
        """
        return self._scores.copy()

    def calibration_curve(self) -> pd.DataFrame:
        """The smoothed `observed` risk, with limits, at each percentile of the `predicted` risks.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> pb.validate(fit, times=[365], replicates=0).calibration_curve().columns[2:4].tolist()
        ['predicted', 'observed']
        """
        return self._curves("calibration_curves", self.conf_level)

    def calibration_errors(self) -> pd.DataFrame:
        """The `observed` and `expected` risk, and the distances of the curve from the diagonal.

        `e50`, `e90` and `emax` are their median, 90th percentile and maximum.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> errors = pb.validate(fit, times=[365], replicates=0).calibration_errors()
        >>> errors["observed"].round(2).tolist()
        [0.59]
        """
        return self._curves("calibration_errors")

    def roc_curve(self) -> pd.DataFrame:
        """The `sensitivity` and `specificity` of calling risks from each `threshold` up positive.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> pb.validate(fit, times=[365], replicates=0).roc_curve()["sensitivity"].round(2).tolist()
        [1.0, 0.69, 0.0]
        """
        return self._curves("roc_curves")

    @strict_arguments
    def decision_curve(self, thresholds: Sequence[float] | None = None) -> pd.DataFrame:
        """The net benefit at each `threshold`, with its interval, beside that of `treat_all`.

        It is NaN where none of those above the threshold was followed for long enough.

        Parameters
        ----------
        thresholds
            The risks from which a subject is treated. By default, each hundredth.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> curve = pb.validate(fit, times=[365], replicates=0).decision_curve([0.5])
        >>> curve["treat_all"].round(2).tolist()
        [0.18]
        """
        cuts = np.arange(100) / 100 if thresholds is None else checked_thresholds(thresholds)
        return self._curves("decision_curves", cuts, self.conf_level)

    @strict_arguments
    def plot(
        self, kind: str = "calibration", *, ax: "Panels" = None, models: "Names" = None
    ) -> "Panels":
        """Draw a curve for each model, in a panel for each time. None is corrected for optimism.

        Parameters
        ----------
        kind
            "calibration", "roc" or "decision".
        ax
            The matplotlib axes to draw on, one for each time. By default, a new figure is made.
        models
            The names of the models to draw. By default, all.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> ax = pb.validate(fit, times=[365], replicates=0).plot("roc")
        """
        from pybridge.report.plots.validation import plot_validation

        return plot_validation(self, kind, ax, models)

    def view(self) -> View:
        title = "Validation on new data" if self.replicates is None else "Internal validation"
        return self._view(title, **view_parts(self))

    def _curves(self, function: str, *arguments: Any) -> pd.DataFrame:
        table = call(f"validate${function}", self._sample, *arguments)
        return with_names(table.reset_index(drop=True), self.models, self.times)

    def _findings(self) -> list[str]:
        return findings(self)

    def _subset(self) -> str | None:
        return self.subset


def with_names(table: pd.DataFrame, models: Sequence[str], times: Sequence[float]) -> pd.DataFrame:
    """R's table with each model and time in place of its position."""
    names: dict[str, Sequence[Any]] = {"model": models, "reference": models, "time": times}
    return table.assign(
        **{
            column: np.array(values)[table[column].to_numpy(dtype=int) - 1]
            for column, values in names.items()
            if column in table
        }
    )
