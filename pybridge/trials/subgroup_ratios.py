"""Hazard ratios within subgroups, and tests that they differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import pandas as pd

from pybridge.errors import OptionError, strict_arguments
from pybridge.models.replies import parsed
from pybridge.models.specification import specify
from pybridge.results import Column, Plot, Table, View
from pybridge.results.numerals import counted, interval_text, p_text, percent
from pybridge.trials.level_order import with_levels_ordered
from pybridge.trials.result import NOT_ESTIMABLE, TrialResult, run_trial, shared_settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Reply(NamedTuple):
    overall: pd.DataFrame
    lacking: tuple[float, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Subgroups(TrialResult):
    """A row of `tidy()` holds one arm against the control, in one level of one variable."""

    _kind: ClassVar[str] = "subgroups"

    by: tuple[str, ...]
    min_events: int
    overall: pd.DataFrame
    """Each arm against the control in all subjects, with the counts and ratio of `tidy()`."""
    lacking: dict[str, int]
    """For each variable, the rows in which it is missing."""

    @property
    def footnotes(self) -> list[str]:
        """The methods, in sentences."""
        few = "no event" if self.min_events == 1 else f"fewer than {self.min_events} events"
        return [
            f"Each hazard ratio is from {self._cox_method()}, on the subgroup's rows of that arm "
            f"and {self.control}, with a Wald interval. It is not estimable where an arm has "
            f"{few}, or none while the other arm is at risk.",
            "The interaction p-value is a likelihood ratio test of arm by subgroup, in one model "
            "of the levels that have events. No p-value is adjusted for multiplicity.",
            *(
                f"{name} is missing in {counted(count, 'row')}, left out of its subgroups only."
                for name, count in self.lacking.items()
                if count
            ),
        ]

    def glance(self) -> pd.DataFrame:
        return super().glance().assign(control=self.control, n_variables=len(self.by))

    def view(self) -> View:
        arms = self.overall["arm"]
        names = ["subgroups"] if len(arms) == 1 else [f"subgroups_{i + 1}" for i in arms.index]
        return self._view(
            "Subgroups",
            tables={name: self._table(arm) for name, arm in zip(names, arms, strict=True)},
            notes=self.footnotes,
            plots=[
                Plot(f"{arm} against {self.control}, by subgroup.", partial(self.plot, arms=arm))
                for arm in arms
            ],
            exports={"subgroups": Table(self.tidy), "overall": Table(self.overall)},
            values={"conventions": self.conventions, "conf_level": self.conf_level},
        )

    @strict_arguments
    def plot(self, *, ax: "Axes | None" = None, arms: str | Sequence[str] | None = None) -> "Axes":
        """Draw a forest plot, with each subgroup's counts and each interaction test.

        Parameters
        ----------
        ax
            The matplotlib axes to draw on. By default, a new figure is made.
        arms
            The arms to draw against the control. By default, all.

        Examples
        --------
        >>> import pybridge as pb
        >>> veteran = pb.datasets.survival("veteran")
        >>> ax = pb.subgroups("Surv(time, status) ~ trt", veteran, by=["celltype"]).plot()
        """
        from pybridge.report.plots.trial import plot_subgroups

        return plot_subgroups(self, ax=ax, arms=arms)

    def _table(self, arm: str) -> Table:
        overall, tidy = self.overall, self.table
        lines = [("All subjects", *_cells(next(overall[overall["arm"] == arm].itertuples())), "")]
        kinds = [""]
        for variable, levels in tidy[tidy["arm"] == arm].groupby("variable", sort=False):
            p = levels["p_interaction"].iloc[0]
            lines.append((str(variable), "", "", "", NOT_ESTIMABLE if pd.isna(p) else p_text(p)))
            lines += [(str(row.level), *_cells(row), "") for row in levels.itertuples()]
            kinds += ["", *["level"] * len(levels)]
        labels = {
            "subgroup": "Subgroup",
            "arm": f"{arm}, events/n",
            "control": f"{self.control}, events/n",
            "hazard_ratio": f"Hazard ratio ({percent(self.conf_level)} CI)",
            "p_interaction": "Interaction p",
        }
        return Table(
            pd.DataFrame(lines, columns=list(labels)),
            f"{arm} against {self.control}",
            columns={name: Column(label, "text") for name, label in labels.items()},
            row_kinds=kinds,
        )


def _cells(row: Any) -> tuple[str, str, str]:
    ratio = interval_text(row.estimate, row.conf_low, row.conf_high, is_ratio=True)
    return (
        f"{row.n_events_arm}/{row.n_arm}",
        f"{row.n_events_control}/{row.n_control}",
        NOT_ESTIMABLE if math.isnan(row.estimate) else ratio,
    )


@strict_arguments
def subgroups(
    formula: str,
    data: Any,
    by: str | Sequence[str],
    *,
    control: object = None,
    conventions: str = "r",
    conf_level: float = 0.95,
    ties: str | None = None,
    min_events: int = 1,
    subset: str | None = None,
) -> Subgroups:
    """Estimate each arm's hazard ratio within subgroups, and test whether it differs among them.

    Parameters
    ----------
    formula
        The outcome and the arm, with any `strata()`, as for `compare_arms`.
    data
        A pandas, Polars or Arrow table with one row for each subject.
    by
        The names of the columns whose levels are the subgroups.
    control
        The arm that the others are compared with. By default, the first level.
    conventions
        "r" has Efron's method for ties, and "sas" Breslow's.
    conf_level
        The level of the confidence intervals.
    ties
        "efron" or "breslow", if not that of the conventions.
    min_events
        A ratio is not estimable, and so NaN, where either arm has fewer events than this.
    subset
        An R condition that chooses the rows, such as "PARAMCD == 'OS'".

    Returns
    -------
    Subgroups
        Its `tidy()` has `arm`, `variable`, `level`, `n`, `n_events`, `estimate`, `conf_low`,
        `conf_high` and `p_interaction`, and then the counts of the arm and of the control.

    Examples
    --------
    >>> import pybridge as pb
    >>> deaths = pb.datasets.survival("colon").query("etype == 2 and rx != 'Lev'")
    >>> by_sex = pb.subgroups("Surv(time, status) ~ rx", deaths, by=["sex"], control="Obs")
    >>> by_sex.tidy()["estimate"].round(2).tolist()
    [0.86, 0.52]
    """
    names = tuple(dict.fromkeys(by)) if pd.api.types.is_list_like(by) else (by,)
    variables = tuple(name for name in names if isinstance(name, str))
    if not variables or variables != names:
        raise OptionError('`by` names one or more columns, as in by=["SEX", "AGEGR1"].')
    if not isinstance(min_events, int) or min_events < 1:
        raise OptionError(f"min_events={min_events!r} must be a whole number, 1 or more.")
    settings = shared_settings(control, conventions, conf_level, ties)
    settings |= {"by": variables, "min_events": min_events}
    data, reordered = with_levels_ordered(data, variables, formula, subset)
    specification = specify(formula, data, "groups", subset=subset, also=variables)
    fields, found = run_trial("subgroups", data, specification, subset, settings, reordered)
    reply = parsed(_Reply, found)
    lacking = dict(zip(variables, map(int, reply.lacking), strict=True))
    return Subgroups(
        **fields, by=variables, min_events=min_events, overall=reply.overall, lacking=lacking
    )
