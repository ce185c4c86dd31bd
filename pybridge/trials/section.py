"""A trial's whole survival section: baseline, arms, curves and subgroups, from the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pybridge.bridge import Call, call
from pybridge.errors import OptionError, strict_arguments
from pybridge.models.export import save_script_with_data
from pybridge.models.result import ModelResult
from pybridge.models.specification import take_columns
from pybridge.models.time_units import time_scale
from pybridge.results import Plot, Table, View
from pybridge.trials import subgroup_ratios
from pybridge.trials.arms import ArmComparison, compare_arms
from pybridge.trials.baseline import BaselineTable, baseline_table, named_columns
from pybridge.trials.level_order import with_levels_ordered
from pybridge.trials.result import each_rows_arm
from pybridge.trials.subgroup_ratios import Subgroups


@dataclass(frozen=True, eq=False, repr=False)
class TrialSection(ModelResult):
    """`tidy()` and `glance()` are those of `arms`. A part that was not asked for is None."""

    arms: ArmComparison
    subgroups: Subgroups | None
    baseline: BaselineTable | None
    data: pd.DataFrame
    """A copy of the columns used."""
    _time_axis: Mapping[str, Any]

    def tidy(self) -> pd.DataFrame:
        return self.arms.tidy()

    def glance(self) -> pd.DataFrame:
        return self.arms.glance()

    def view(self) -> View:
        unit = self._time_axis["time_unit"]
        arms = self.arms.view()
        if unit:  # under each table, since each may have a page of its own
            note = f"Times are in {unit}."
            tables = {name: replace(t, notes=[note, *t.notes]) for name, t in arms.tables.items()}
            arms = replace(arms, tables=tables)
        parts = [part.view() for part in (self.baseline, self.subgroups) if part]
        parts.insert(bool(self.baseline), arms)
        plots = [plot for part in parts for plot in part.plots]
        plots[0] = Plot(plots[0].caption, partial(self.arms.plot, **self._time_axis))
        return replace(
            arms,
            title="Survival by arm",
            tables={name: table for part in parts for name, table in _with_notes(part).items()},
            notes=(),
            plots=plots,
            provenance=self._provenance(),
            exports={name: t for part in (arms, *parts) for name, t in part.exported.items()},
            labels=lambda: {name: text for part in parts for name, text in part.labels().items()},
        )

    def r_script(self) -> str:
        """Plain R that gives all the tables' numbers from `data.rds`.

        Examples
        --------
        >>> import pybridge as pb
        >>> veteran = pb.datasets.survival("veteran")
        >>> "library(survival)" in pb.trial_section("Surv(time, status) ~ trt", veteran).r_script()
        True
        """
        script = self.arms.r_script(*filter(None, [self.subgroups]))
        if self.baseline:
            settings = Call("list", **self.baseline._settings)
            script += call("baseline$baseline_sequel", self.data, settings).item()
        return script

    def to_r_script(self, folder: str | Path) -> Path:
        """Write `fit.R` and `data.rds`, which give the same numbers with no pybridge.

        Parameters
        ----------
        folder
            The folder to write in. It is made if need be.

        Examples
        --------
        >>> import pybridge as pb
        >>> veteran = pb.datasets.survival("veteran")
        >>> pb.trial_section("Surv(time, status) ~ trt", veteran).to_r_script("for-r").name
        'fit.R'
        """
        return save_script_with_data(self.r_script(), self.data, folder)


def _with_notes(view: View) -> dict[str, Table]:
    """A part's tables, with its notes on the methods under the last."""
    tables = dict(view.tables)
    name, last = tables.popitem()
    return {**tables, name: replace(last, notes=[*last.notes, *view.notes])}


@strict_arguments
def trial_section(
    formula: str,
    data: Any,
    *,
    control: object = None,
    times: Sequence[float] | None = None,
    horizon: float | None = None,
    etype: object = None,
    subgroups: str | Sequence[str] = (),
    baseline: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    conventions: str = "r",
    conf_level: float = 0.95,
    time_unit: str | None = None,
    show_in: str | None = None,
    subset: str | None = None,
) -> TrialSection:
    """Make a trial's survival section, which `write_report` puts in Word.

    It joins `baseline_table`, `compare_arms`, the curves, and `subgroups` with its forest plot.

    Parameters
    ----------
    formula
        The outcome and the arm, with any `strata()`, as for `compare_arms`.
    data
        A pandas, Polars or Arrow table, such as ADaM's ADTTE.
    control
        The arm that the others are compared with. By default, the first level.
    times
        Landmarks at which to give survival, in the outcome's unit.
    horizon
        Where the restricted means end. By default, the last time at which every arm is followed.
    etype
        With competing events, the one to analyse.
    subgroups
        The columns whose levels are the subgroups.
    baseline
        The columns to describe at baseline, in the rows that are analysed.
    categorical
        Those of the baseline columns whose numbers are codes, to be counted.
    conventions
        "r" or "sas", as for `compare_arms` and `baseline_table`.
    conf_level
        The level of the confidence intervals.
    time_unit
        The outcome's unit, such as "days", for the time axis and a footnote.
    show_in
        Another unit for the time axis: "days", "weeks", "months" or "years".
    subset
        An R condition that chooses the endpoint and the population, such as "PARAMCD == 'OS'".

    Returns
    -------
    TrialSection
        Its parts are `arms`, `subgroups` and `baseline`.

    Examples
    --------
    >>> import pybridge as pb
    >>> section = pb.trial_section(
    ...     "Surv(time, status) ~ rx", pb.datasets.survival("colon"), subset="etype == 2",
    ...     control="Obs", times=[1825], subgroups=["sex"], baseline=["age", "nodes"],
    ... )
    >>> list(section.view().tables)[:3]
    ['baseline', 'by_arm', 'against_control']
    """
    by, described = named_columns("subgroups", subgroups), named_columns("baseline", baseline)
    if by and etype is not None:
        raise OptionError(
            "Subgroups take one kind of event. For cause-specific hazard ratios, make a second "
            'section with an outcome such as Surv(time, status == "relapse").'
        )
    time_scale(time_unit, show_in)
    ordered, _ = with_levels_ordered(data, described, formula, subset)
    extra = take_columns(ordered, described) if described or categorical else None
    shared: dict[str, Any] = {"conventions": conventions, "conf_level": conf_level}
    shared |= {"control": control, "subset": subset}
    arms = compare_arms(formula, data, times=times, horizon=horizon, etype=etype, **shared)
    ratios = subgroup_ratios.subgroups(formula, data, by, **shared) if by else None
    columns, table = (ratios or arms).data, None
    if extra is not None:
        for name in extra.columns.difference(columns.columns):
            columns[name] = extra[name].array
        table = _baseline_of(arms, columns, described, categorical)
    warnings = [warning for part in (arms, ratios, table) if part for warning in part.warnings]
    return TrialSection(
        formula=arms.formula,
        rows=arms.rows,
        warnings=tuple(dict.fromkeys(warnings)),
        versions=arms.versions,
        arms=arms,
        subgroups=ratios,
        baseline=table,
        data=columns,
        _time_axis={"time_unit": time_unit, "show_in": show_in},
    )


def _baseline_of(
    arms: ArmComparison, columns: pd.DataFrame, names: Sequence[str], codes: str | Sequence[str]
) -> BaselineTable:
    by = ".arm"
    rows = columns[list(names)].assign(**{by: each_rows_arm(arms.specification)})[arms.rows.used]
    return baseline_table(
        rows, names, by, control=arms.control, categorical=codes, conventions=arms.conventions
    )
