"""One adjusted Cox model for each of many markers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge import Call, RObject, call, evaluate, versions
from pybridge.errors import OptionError, RWarning, check_choice, strict_arguments, warn
from pybridge.models.cox import TIES
from pybridge.models.estimates import wald_table
from pybridge.models.result import ModelResult
from pybridge.models.specification import Rows, check_formula, names_in, r_options, specify
from pybridge.repeated_fits.marker_table import Block, marker_blocks
from pybridge.replicates import run_tasks
from pybridge.results import Column, Table, View
from pybridge.results.numerals import counted
from pybridge.results.table import with_interval

ADJUSTMENTS = {
    "BH": "by Benjamini and Hochberg's method",
    "BY": "by Benjamini and Yekutieli's method",
    "holm": "by Holm's method",
    "bonferroni": "by Bonferroni's method",
}
MOST_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class MarkerFits(ModelResult):
    """`n` and `nevent` count the rows before any marker's missing values are dropped."""

    adjust: str
    subset: str | None
    _table: pd.DataFrame

    @property
    def failures(self) -> pd.DataFrame:
        """The `column` and the `failure` of each marker that has no estimate."""
        failed = self._table.loc[self._table["failure"] != "", ["column", "failure"]]
        return failed.drop_duplicates().reset_index(drop=True)

    @strict_arguments
    def tidy(self, exponentiate: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """A row for each marker, in the order given; a categorical one has a row for each level.

        Parameters
        ----------
        exponentiate
            Whether to give each estimate and its limits as hazard ratios.
        conf_level
            The level of the confidence intervals.

        Returns
        -------
        DataFrame
            `column`, a fit's columns, `n`, `n_events` and `p_adjusted`. `failure` says why a row
            has no estimate, and `warning` is what R said of its fit; both are empty for most.

        Examples
        --------
        >>> import pybridge as pb
        >>> lung = pb.datasets.survival("lung")
        >>> fits = pb.coxph_each("Surv(time, status) ~ age", lung, ["sex", "ph.ecog"])
        >>> fits.tidy(exponentiate=True)["estimate"].round(2).tolist()
        [0.6, 1.56]
        """
        table = self._table
        estimates, errors = table["estimate"].to_numpy(), table["std_error"].to_numpy()
        wald = wald_table(table["term"].tolist(), estimates, errors, exponentiate, conf_level)
        later = table[["n", "n_events", "p_adjusted", "failure", "warning"]]
        return pd.concat([table["column"], wald, later], axis=1).copy()

    def glance(self) -> pd.DataFrame:
        counts = {
            "n_markers": self._table["column"].nunique(),
            "n_failed": self.failures["column"].nunique(),
            "n_tests": self._table["p_adjusted"].count(),
        }
        return super().glance().assign(**counts, adjust=self.adjust)

    @strict_arguments
    def view(self, exponentiate: bool = False, conf_level: float = 0.95) -> View:
        """What the result shows: the markers with the smallest p-values, and any that failed.

        Parameters
        ----------
        exponentiate
            Whether files and JSON have hazard ratios. The printed table always does.
        conf_level
            The level of the confidence intervals.

        Examples
        --------
        >>> import pybridge as pb
        >>> lung = pb.datasets.survival("lung")
        >>> pb.coxph_each("Surv(time, status) ~ age", lung, ["sex"]).view().title
        'Cox model for each marker'
        """
        tidy = self.tidy(True, conf_level)
        first = tidy[tidy["failure"] == ""].sort_values("p_value", kind="stable").head(MOST_SHOWN)
        shown = ["term", "n", "estimate", "conf_low", "conf_high", "p_value", "p_adjusted"]
        tables = {
            "markers": Table(
                first[shown + ["warning"] * any(first["warning"])]
                .rename(columns={"estimate": "hazard_ratio"})
                .reset_index(drop=True),
                "The smallest p-values" if len(tidy) > MOST_SHOWN else "",
                caption=f"The markers in order of p, up to {MOST_SHOWN}.",
                columns={
                    "hazard_ratio": with_interval("Hazard ratio", conf_level, "ratio"),
                    "warning": Column(kind="footnote"),
                },
            )
        }
        if len(failures := self.failures):
            columns = {"failure": Column("Reason", "footnote")}
            title = "Not fitted" + f": the first {MOST_SHOWN}" * (len(failures) > MOST_SHOWN)
            tables["failures"] = Table(failures.head(MOST_SHOWN), title, columns=columns)
        return self._view(
            "Cox model for each marker",
            tables=tables,
            exports={
                "markers": Table(partial(self.tidy, exponentiate, conf_level)),
                "glance": Table(self.glance, sheet="summary", is_record=True),
            },
            values={"exponentiated": exponentiate, "conf_level": conf_level},
        )

    def _subset(self) -> str | None:
        return self.subset

    def _findings(self) -> list[str]:
        adjusted = self._table["p_adjusted"]
        return [
            f"{counted(self._table['column'].nunique(), 'marker')}, each in a model of its own, on "
            "the rows that have it.",
            f"p < 0.05 in {(adjusted < 0.05).sum():,} of {counted(adjusted.count(), 'Wald test')}, "
            f"once adjusted {ADJUSTMENTS[self.adjust]}.",
        ]


@strict_arguments
def coxph_each(
    formula: str,
    data: Any,
    markers: Any,
    *,
    ties: str | None = None,
    weights: str | None = None,
    subset: str | None = None,
    cluster: str | None = None,
    id: str | None = None,
    robust: bool | None = None,
    functions: Mapping[str, str] | None = None,
    adjust: str = "BH",
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> MarkerFits:
    """Add each marker in turn to a Cox model, and give its coefficient.

    A marker's row is that of `coxph` with "+ marker" in the formula, so it loses only its own
    missing values. A marker that cannot be fitted keeps its row, with the reason.

    Parameters
    ----------
    formula
        The outcome and what to adjust for, such as "Surv(time, status) ~ age + strata(site)".
        For no adjustment, end it in "~ 1".
    data
        A pandas, Polars or Arrow table that holds the formula's columns.
    markers
        Names of columns of `data`; or a table or 2-D array with a column for each marker. Two
        pandas tables are matched by their index, and any others by position.
    ties, weights, subset, cluster, id, robust, functions
        As for `coxph`.
    adjust
        How `p_adjusted` allows for the number of tests: "BH", "BY", "holm" or "bonferroni".
    n_jobs
        The number of processes. By default, all cores if the work would take over ten seconds.
    scheduler
        A Dask scheduler's address, or a Dask client, to run on.
    progress
        Whether to show a progress bar, on a terminal or in Jupyter.

    Returns
    -------
    MarkerFits
        Its `tidy()` has a row for each marker, and `failures` lists those without an estimate.

    Examples
    --------
    >>> import pybridge as pb
    >>> lung = pb.datasets.survival("lung")
    >>> fits = pb.coxph_each("Surv(time, status) ~ age + sex", lung, ["ph.ecog", "meal.cal"])
    >>> fits.tidy()["n"].tolist()
    [227, 181]
    """
    check_formula(formula)
    check_choice("adjust", adjust, ADJUSTMENTS)
    if ties is not None:
        check_choice("ties", ties, TIES)
    if "." in names_in((formula,))[0]:
        raise OptionError("A dot could stand for the markers too. Name the terms to adjust for.")
    columns = {"weights": weights, "cluster": cluster, "id": id}
    specification = specify(
        formula, data, "hazard", subset=subset, also=(), functions=functions, **columns
    )
    model, index = specification.r_object, specification.index
    blocks = marker_blocks(data, markers, index)
    given = r_options({"columns": r_options(columns), "subset": subset, "functions": functions})
    options = r_options({"ties": ties, "robust": robust})
    names = [name for block in blocks for name in block.names]
    plan = RObject(Call("repeated_fits$marker_plan", model, given, options, len(names)))
    described, warnings = evaluate(Call("repeated_fits$describe_marker_plan", plan), index)
    parts = run_tasks(
        [partial(_fit_block, plan, block, len(index)) for block in blocks],
        sizes=[len(block.names) for block in blocks],
        carry_data=True,
        n_jobs=n_jobs,
        scheduler=scheduler,
        description="Markers",
        progress=progress,
    )
    table = _joined(parts, names, adjust)
    troubles = _troubles(table)
    for trouble in troubles:
        warn(trouble, RWarning)
    rows = Rows.from_r(described, index)
    return MarkerFits(formula, rows, (*warnings, *troubles), versions(), adjust, subset, table)


def _fit_block(plan: RObject, block: Block, count: int) -> list[pd.DataFrame]:
    names, stacks, refused = block.columns(count)
    sent = Call("as.character", names), Call("list", *stacks)
    parts = [call("repeated_fits$fit_markers", plan, *sent)] if names else []
    if refused:
        unknown = dict.fromkeys(["estimate", "std_error", "n", "n_events"], np.nan)
        reasons = pd.DataFrame({"column": list(refused), "failure": list(refused.values())})
        parts.append(reasons.assign(term="", warning="", **unknown))
    return parts


def _joined(parts: list[list[pd.DataFrame]], names: list[str], adjust: str) -> pd.DataFrame:
    table = pd.concat([frame for part in parts for frame in part], ignore_index=True)
    order = np.argsort(pd.Index(names).get_indexer(pd.Index(table["column"])), kind="stable")
    table = table.iloc[order].reset_index(drop=True).astype({"n": "Int64", "n_events": "Int64"})
    z = (table["estimate"] / table["std_error"]).to_numpy()
    return table.assign(p_adjusted=call("repeated_fits$adjusted_p_values", z, adjust))


def _troubles(table: pd.DataFrame) -> list[str]:
    troubles = []
    for kind, what in ("failure", "could not be fitted"), ("warning", "drew a warning from R"):
        if len(found := table[table[kind] != ""]):
            troubles.append(
                f"{counted(found['column'].nunique(), 'marker')} {what}; the `{kind}` column says "
                f"why. The first is {found['column'].iloc[0]!r}: {found[kind].iloc[0]}"
            )
    return troubles
