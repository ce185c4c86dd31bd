"""The log-rank test and its relatives."""

import math
import re
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import pandas as pd

from pybridge.bridge import Call, call, evaluate, versions
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.description import has_special
from pybridge.models.endpoints import check_one_row_each
from pybridge.models.estimates import Floats, chi_square_p
from pybridge.models.levels import level_text
from pybridge.models.replies import parsed
from pybridge.models.result import ModelResult
from pybridge.models.specification import Rows, Specification, r_options, specify
from pybridge.results import Column, Table, View
from pybridge.results.numerals import console_p_clause, number_text, p_clause
from pybridge.results.result import Printout
from pybridge.results.table import sentence_case

WEIGHTINGS = {
    "gehan": "Gehan–Wilcoxon",
    "tarone-ware": "Tarone–Ware",
    "peto": "Peto–Peto",
    "modified-peto": "modified Peto–Peto",
}
ALTERNATIVES = ("two-sided", "less", "greater")


class _Reply(NamedTuple):
    groups: tuple[str, ...]
    n: Floats
    observed: Floats
    expected: Floats
    var: Floats
    chisq: float
    df: int


@dataclass(frozen=True, eq=False, repr=False)
class LogRankTest(ModelResult):
    specification: Specification
    subset: str | None
    rho: float
    table: pd.DataFrame
    """`n`, `observed` and `expected` for each group."""
    variance: pd.DataFrame
    chisq: float
    df: int
    p_value: float
    _is_stratified: bool
    gamma: float = 0
    weighting: str | None = None
    etype: str | None = None
    alternative: str = "two-sided"
    z: float = math.nan
    """Of two groups: positive if the second has more events than expected. NaN for more groups."""

    @property
    def options(self) -> dict[str, Any]:
        """The arguments besides the formula and the data."""
        names = ("rho", "gamma", "weighting", "etype", "alternative", "subset")
        return {name: getattr(self, name) for name in names}

    @property
    def data(self) -> pd.DataFrame:
        """A copy of the columns used."""
        return self.specification.snapshot

    def tidy(self) -> pd.DataFrame:
        return self.table.rename_axis("group").reset_index()

    def glance(self) -> pd.DataFrame:
        return super().glance().assign(statistic=self.chisq, df=self.df, p_value=self.p_value)

    def summary(self) -> Printout:
        """R's own printout.

        Examples
        --------
        >>> import pybridge as pb
        >>> test = pb.survdiff("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
        >>> "Chisq" in test.summary()
        True
        """
        options = _r_options(self.rho, self.gamma, self.weighting, self.etype)
        found = call("log_rank_text", self.specification.r_object, options)
        has_all = found["has_test"].item() and self.alternative == "two-sided"
        return self._printout(found["text"].item(), *([] if has_all else self._findings()))

    @property
    def name(self) -> str:
        """Which test this is, as in "stratified log-rank"."""
        family = f"G-rho (rho = {self.rho:g})" if self.rho else "log-rank"
        if self.gamma:
            family = f"Fleming–Harrington ({self.rho:g}, {self.gamma:g})"
        if self.weighting:
            family = WEIGHTINGS[self.weighting]
        if self.etype is not None:
            family = f"Gray's (rho = {self.rho:g})" if self.rho else "Gray's"
        sides = "one-sided " * (self.alternative != "two-sided")
        return sides + "stratified " * self._is_stratified + family

    def view(self) -> View:
        caption = "Events observed, and expected if the curves were equal."
        columns = {"observed": Column("Events", "count"), "expected": Column(digits=4)}
        if self.rho or self.gamma or self.weighting:
            caption = "Weighted sums of the events observed, and expected if the curves were equal."
            columns["observed"] = Column("Observed", digits=4)
        statistic = f"χ² = {number_text(self.chisq)} on {self.df} df, {p_clause(self.p_value)}"
        if self.alternative != "two-sided":
            claim = direction(self.alternative, self.table.index.tolist())
            statistic = f"z = {number_text(self.z)}, {p_clause(self.p_value)}, {claim}"
        return self._view(
            f"{sentence_case(self.name)} test",
            tables={"groups": Table(self.tidy, caption=caption, columns=columns)},
            exports={"test": Table(self.glance, is_record=True), "groups": Table(self.tidy)},
            headlines=lambda: [f"The {self.name} test gives {statistic}."],
        )

    def _subset(self) -> str | None:
        return self.subset

    def _findings(self) -> list[str]:
        p = console_p_clause(self.p_value)
        event = [] if self.etype is None else [f"The incidence compared is that of {self.etype}."]
        if self.alternative == "two-sided":
            return [f"Chi-square {self.chisq:.4g} on {self.df} df, {p}.", *event]
        claim = direction(self.alternative, self.table.index.tolist())
        return [f"z = {self.z:.4g}, {p}, {claim}.", *event]


def direction(alternative: str, groups: list[str]) -> str:
    """What a one-sided test is evidence for, since that rests on the order of the groups."""
    side = "lower" if alternative == "less" else "higher"
    against = f"than {groups[0]}" if len(groups) > 1 else "than expected"
    return f"for the alternative that {groups[-1]} has a {side} hazard {against}"


def normal_p(z: float, alternative: str) -> float:
    if alternative == "two-sided":
        return math.erfc(abs(z) / math.sqrt(2))
    return math.erfc((z if alternative == "greater" else -z) / math.sqrt(2)) / 2


def check_exponent(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise OptionError(f"{name}={value!r} must be a number, zero or more.")


def check_one_row_in_each_group(data: Any, specification: Specification, rows: Rows) -> None:
    """Refuse ADaM data in which a group has a subject twice for one endpoint."""
    # A test within subjects, by strata(USUBJID), accounts for their several rows.
    if re.search(r"(?i)\bstrata\([^()]*\bUSUBJID\b", specification.given):
        return
    check_one_row_each(data, lambda: call("row_groups", specification.r_object), rows.used)


def _r_options(rho: float, gamma: float, weighting: str | None, etype: str | None) -> Call:
    options = {"rho": rho or None, "gamma": gamma or None, "weighting": weighting, "etype": etype}
    return r_options(options)


@strict_arguments
def survdiff(
    formula: str,
    data: Any,
    *,
    rho: float = 0,
    gamma: float = 0,
    weighting: str | None = None,
    alternative: str = "two-sided",
    etype: object = None,
    subset: str | None = None,
) -> LogRankTest:
    """Compare survival curves by the log-rank test or a relative, as R's `survdiff` does.

    Parameters
    ----------
    formula
        An R formula such as "Surv(time, status) ~ arm + strata(site)".
    data
        A pandas, Polars or Arrow table that holds the formula's columns.
    rho
        Events are weighted by survival to this power: 0 is the log-rank test, and 1 is Peto and
        Peto's.
    gamma
        Events are also weighted by one minus survival to this power, as by Fleming and Harrington.
    weighting
        In place of `rho` and `gamma`: "gehan", "tarone-ware", "peto" or "modified-peto", as in SAS.
    alternative
        "two-sided", or for two groups that the second's hazard is "less" or "greater".
    etype
        With competing events, the one whose cumulative incidence Gray's test compares.
    subset
        An R condition that chooses the rows, such as "age > 50".

    Returns
    -------
    LogRankTest
        The test's `chisq`, `df`, `z` and `p_value`, and each group's events in `table`.

    Examples
    --------
    >>> import pybridge as pb
    >>> test = pb.survdiff("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
    >>> round(test.p_value, 4)
    0.0013
    """
    check_choice("alternative", alternative, ALTERNATIVES)
    check_exponent("gamma", gamma or 0)
    if weighting is not None:
        weighting = str(weighting).lower().replace(" ", "-").replace("_", "-")
        check_choice("weighting", weighting, WEIGHTINGS)
        if rho or gamma:
            raise OptionError("Give `weighting`, or `rho` and `gamma`, but not both.")
    event = level_text(etype)
    if event is not None and (gamma or weighting):
        raise OptionError("Gray's test is weighted by `rho` alone, not `gamma` or `weighting`.")
    specification = specify(formula, data, "groups", subset=subset)
    index = specification.index
    options = _r_options(rho, gamma, weighting, event)
    found, warnings = evaluate(Call("log_rank_test", specification.r_object, options), index)
    rows = Rows.from_r(found, index)
    check_one_row_in_each_group(data, specification, rows)
    reply = parsed(_Reply, found)
    groups = pd.Index(reply.groups)
    if alternative != "two-sided" and len(groups) > 2:
        raise OptionError(f"A one-sided test compares two groups, but there are {len(groups)}.")
    excess = reply.observed[-1] - reply.expected[-1]
    z = math.copysign(math.sqrt(max(reply.chisq, 0)), excess) if len(groups) <= 2 else math.nan
    is_two_sided = alternative == "two-sided"
    counts = {"n": reply.n, "observed": reply.observed, "expected": reply.expected}
    return LogRankTest(
        formula=formula,
        rows=rows,
        warnings=warnings,
        versions=versions(),
        specification=specification,
        subset=subset,
        rho=rho,
        table=pd.DataFrame(counts, groups),
        variance=pd.DataFrame(reply.var.reshape(len(groups), -1), groups, groups),
        chisq=reply.chisq,
        df=reply.df,
        p_value=chi_square_p(reply.chisq, reply.df) if is_two_sided else normal_p(z, alternative),
        _is_stratified="strata" in formula and has_special(specification, "strata"),
        gamma=gamma or 0,
        weighting=weighting,
        etype=event,
        alternative=alternative,
        z=z,
    )
