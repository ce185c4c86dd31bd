"""The MaxCombo test: the largest of several weighted log-rank statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybridge.bridge import Call, evaluate, versions
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.estimates import Floats
from pybridge.models.log_rank import (
    ALTERNATIVES,
    check_exponent,
    check_one_row_in_each_group,
    direction,
    normal_p,
)
from pybridge.models.replies import parsed
from pybridge.models.result import ModelResult
from pybridge.models.specification import Rows, Specification, specify
from pybridge.results import Column, Table, View
from pybridge.results.numerals import number_text, p_clause

MOST_WEIGHTS = 8


class _Reply(NamedTuple):
    groups: tuple[str, ...]
    each: Floats
    z: float
    correlation: Floats
    p_value: float
    is_stratified: bool


@dataclass(frozen=True, eq=False, repr=False)
class MaxCombo(ModelResult):
    specification: Specification
    subset: str | None
    alternative: str
    groups: tuple[str, ...]
    table: pd.DataFrame
    """`rho`, `gamma`, `z` and the unadjusted `p_value` of each test."""
    correlation: pd.DataFrame
    z: float
    """The most extreme statistic: positive if the second group has more events than expected."""
    p_value: float
    """Allows for the choice among the tests."""
    _is_stratified: bool

    @property
    def data(self) -> pd.DataFrame:
        """A copy of the columns used."""
        return self.specification.snapshot

    @property
    def options(self) -> dict[str, Any]:
        """The arguments besides the formula and the data."""
        exponents = {name: self.table[name].tolist() for name in ("rho", "gamma")}
        return {**exponents, "alternative": self.alternative, "subset": self.subset}

    def tidy(self) -> pd.DataFrame:
        return self.table

    def glance(self) -> pd.DataFrame:
        counts = super().glance()
        return counts.assign(statistic=self.z, p_value=self.p_value, alternative=self.alternative)

    def view(self) -> View:
        caption = "Each Fleming–Harrington test, with its own unadjusted p-value."
        columns = {"z": Column("z", digits=4)}
        return self._view(
            "Stratified MaxCombo test" if self._is_stratified else "MaxCombo test",
            tables={"tests": Table(self.tidy, caption=caption, columns=columns)},
            notes=[f"A positive z means more events than expected in {self.groups[1]}."],
            exports={"test": Table(self.glance, is_record=True), "tests": Table(self.tidy)},
        )

    def _subset(self) -> str | None:
        return self.subset

    def _findings(self) -> list[str]:
        is_two_sided = self.alternative == "two-sided"
        sides = "two-sided" if is_two_sided else direction(self.alternative, list(self.groups))
        return [f"MaxCombo z = {number_text(self.z, 4)}, {p_clause(self.p_value)}, {sides}."]


@strict_arguments
def maxcombo(
    formula: str,
    data: Any,
    *,
    rho: Sequence[float] = (0, 1, 0, 1),
    gamma: Sequence[float] = (0, 0, 1, 1),
    alternative: str = "two-sided",
    subset: str | None = None,
) -> MaxCombo:
    """Compare two groups by the most extreme of several Fleming–Harrington tests.

    The p-value is an integral over the tests' joint normal distribution. It draws no random
    numbers, so it is the same on every run.

    Parameters
    ----------
    formula
        An R formula such as "Surv(time, status) ~ arm + strata(site)".
    data
        A pandas, Polars or Arrow table with one row for each subject.
    rho, gamma
        The exponents of each test, as in `survdiff`. By default, the log-rank test and those for
        early, late and middle differences.
    alternative
        "two-sided", or that the second group's hazard is "less" or "greater".
    subset
        An R condition that chooses the rows, such as "age > 50".

    Returns
    -------
    MaxCombo
        The test's `z` and `p_value`, and each weighting's in `table`.

    Examples
    --------
    >>> import pybridge as pb
    >>> test = pb.maxcombo("Surv(lenfol, fstat) ~ afb", pb.datasets.whas500())
    >>> round(test.z, 4), round(test.p_value, 3)
    (3.3015, 0.002)
    """
    check_choice("alternative", alternative, ALTERNATIVES)
    if np.ndim(rho) != 1 or np.shape(rho) != np.shape(gamma) or not 0 < len(rho) <= MOST_WEIGHTS:
        raise OptionError(f"rho and gamma are lists of the same length, at most {MOST_WEIGHTS}.")
    for name, values in {"rho": rho, "gamma": gamma}.items():
        for value in values:
            check_exponent(name, value)
    exponents = {"rho": np.array(rho, float), "gamma": np.array(gamma, float)}
    specification = specify(formula, data, "groups", subset=subset)
    request = Call("trials$max_combo", specification.r_object, *exponents.values(), alternative)
    found, warnings = evaluate(request, specification.index)
    rows = Rows.from_r(found, specification.index)
    check_one_row_in_each_group(data, specification, rows)
    reply = parsed(_Reply, found)
    p_values = [normal_p(z, alternative) for z in reply.each]
    names = [f"FH({a:g}, {b:g})" for a, b in zip(rho, gamma, strict=True)]
    return MaxCombo(
        formula=formula,
        rows=rows,
        warnings=warnings,
        versions=versions(),
        specification=specification,
        subset=subset,
        alternative=alternative,
        groups=reply.groups,
        table=pd.DataFrame({**exponents, "z": reply.each, "p_value": p_values}),
        correlation=pd.DataFrame(reply.correlation.reshape(len(names), -1), names, names),
        z=reply.z,
        # Bonferroni's bounds hold exactly, where the integral has a small error.
        p_value=min(max(reply.p_value, min(p_values)), len(p_values) * min(p_values)),
        _is_stratified=reply.is_stratified,
    )
