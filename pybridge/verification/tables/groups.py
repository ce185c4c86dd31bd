"""A printed table's medians, survival at given times and log-rank tests.

They may accompany any result. What the result does not itself hold is computed from its data.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge import call
from pybridge.errors import DataError
from pybridge.models import Curves, LogRankTest, survdiff, survfit
from pybridge.verification import conventions as known
from pybridge.verification.claims import (
    Account,
    Changes,
    Claim,
    Convention,
    Floats,
    UnsupportedError,
    combinations,
)
from pybridge.verification.curve_reference import CurveReference
from pybridge.verification.sample import Verifiable
from pybridge.verification.terms import class_variables, find, find_group

from .layout import Row, claims_from, note_unused

Grouping = tuple[str, ...] | None
"""The variables that make the groups, or None for the result's own curves."""

MEDIAN = {"median": "median", "conf_low": "median lower limit", "conf_high": "median upper limit"}
SURVIVAL = {
    "survival": "survival",
    "std_error": "survival standard errors",
    "conf_low": "survival lower limits",
    "conf_high": "survival upper limits",
}
LOG_RANK = {
    **dict.fromkeys(("estimate", "statistic", "chisq"), "log-rank statistic"),
    "p_value": "log-rank p-value",
}
EVERYONE = ("", "all", "overall", "total")
PLATEAUS = [
    Convention(
        f"Where a curve stays at exactly one half, the median is the {end} of that stretch; R "
        "takes its midpoint.",
        f"curves.quantile({prob})",
        plateau=end,
    )
    for end, prob in [("start", 0.4999999), ("end", 0.5000001)]
]
Z_STATISTIC = Convention("The statistic is z.", "the square root of R's chi-square", root=True)


class _Data:
    """The result's rows, grouped in other ways."""

    def __init__(self, result: Verifiable) -> None:
        self.result, self.model = result, result.specification.r_object
        self.classes = class_variables(self.model)
        self.options: dict[str, Any] = (
            {"subset": result.subset} if isinstance(result, LogRankTest) else result.options
        )
        self.variables: tuple[str, ...] = tuple(call("covariate_names", self.model).tolist())
        self.strata: tuple[str, ...] = tuple(
            call("special_variables", self.model, "strata").tolist()
        )

    def formula(self, variables: tuple[str, ...], strata: tuple[str, ...] = ()) -> str:
        return str(call("grouping_formula", self.model, list(variables), list(strata)).item())

    def curves(self, grouping: Grouping) -> Curves:
        if grouping is None:
            return self.result  # type: ignore[return-value]
        names = ("subset", "weights", "id", "conf_type", "conf_int")
        options: dict[str, Any] = {name: self.options.get(name) for name in names}
        return survfit(self.formula(grouping), self.result.data, **options)

    def test(self, variables: tuple[str, ...], strata: tuple[str, ...], rho: float) -> LogRankTest:
        formula, subset = self.formula(variables, strata), self.options.get("subset")
        return survdiff(formula, self.result.data, rho=rho, subset=subset)

    def locate(self, label: str) -> tuple[Grouping, int]:
        """The grouping that a label belongs to, and its number there."""
        own = self.result.glance()["curve"].tolist() if isinstance(self.result, Curves) else []
        if (number := find_group(label or "all", own)) >= 0:
            return None, number
        if label.casefold() in EVERYONE:
            return (), 0
        groupings = {(v.name,): [f"{v.name}={level}" for level in v.levels] for v in self.classes}
        if isinstance(self.result, LogRankTest):
            groupings[self.variables] = self.result.table.index.tolist()  # type: ignore[index]
        found = [
            (key, n) for key, names in groupings.items() if (n := find_group(label, names)) >= 0
        ]
        if len(found) != 1:
            names = ["all", *own, *(name for names in groupings.values() for name in names)]
            raise DataError(
                f"The table's group {label!r} does not name exactly one of: "
                f"{'; '.join(list(dict.fromkeys(names))[:30])}."
            )
        return found[0]


class _PrintedCurves(CurveReference):
    def __call__(self, claim: Claim, changes: Changes) -> Floats:
        if self.curves.states:
            raise UnsupportedError("multi-state curves have no one survival or median.")
        values = super().__call__(claim, changes)
        if claim.quantity not in SURVIVAL.values():
            return values
        known_at = self.curves.at(claim.values.index.get_level_values(1).tolist())
        estimable = known_at.set_index(["curve", "time"])["estimable"]
        return np.where(estimable.loc[claim.values.index], values, np.nan)


def group_accounts(result: Verifiable, rows: list[Row], notes: list[str]) -> Iterator[Account]:
    if not rows:
        return
    data = _Data(result)
    by_grouping: dict[Grouping, list[tuple[int, Row]]] = defaultdict(list)
    for kind, used in ("median", MEDIAN), ("survival", [*SURVIVAL, "time"]), ("log_rank", LOG_RANK):
        note_unused([row for row in rows if row.kind == kind], used, notes)
    for row in rows:
        if row.kind != "log_rank":
            grouping, number = data.locate(row.label)
            by_grouping[grouping].append((number, row))
    for grouping, numbered in by_grouping.items():
        curves = data.curves(grouping)
        if grouping is not None:
            notes.append(f"R's curves are from survfit: {curves.formula}, {curves.n:,} rows.")
        yield _curve_account(curves, numbered)
    for row in rows:
        if row.kind == "log_rank":
            yield _test_account(data, row, _tested(data, row.label, list(by_grouping)), notes)


def _curve_account(curves: Curves, numbered: list[tuple[int, Row]]) -> Account:
    reference = _PrintedCurves(curves)
    rows = [replace(row, label=reference.labels[number]) for number, row in numbered]
    medians, points = ([row for row in rows if row.kind == kind] for kind in ("median", "survival"))
    where = pd.MultiIndex.from_tuples(
        [(row.label, float(row.cells["time"])) for row in points], names=["curve", "time"]
    )
    claims = [
        *claims_from(medians, MEDIAN, [row.label for row in medians]),
        *claims_from(points, SURVIVAL, where),
    ]
    own = curves.options.get("conf_type", "log")
    scales = [name for name in ("log-log", "plain", "log", "logit", "arcsin") if name != own]
    choices = [
        [known.interval_scale(name) for name in scales],
        PLATEAUS * bool(medians),
        [known.INVERTED_TEST] * bool(medians),
        [known.GREENWOOD] * bool(curves.options.keys() & {"weights", "id", "cluster", "robust"}),
    ]
    return Account(reference, claims, combinations(choices))


def _tested(data: _Data, label: str, groupings: list[Grouping]) -> tuple[str, ...]:
    """The variables whose groups a log-rank row compares."""
    classes = [variable.name for variable in data.classes]
    if (number := find(label, classes)) >= 0:
        return (classes[number],)
    if label.casefold() in EVERYONE and data.variables:
        if isinstance(data.result, Curves | LogRankTest):
            return data.variables
        for candidates in list(filter(None, groupings)), [(name,) for name in classes]:
            if len(candidates) == 1:
                return candidates[0]
    raise DataError(
        "Say which variable the table's log-rank test compares, in its `term` column. The "
        f"result has: {', '.join(classes) or 'none with groups'}."
    )


def _test_account(data: _Data, row: Row, variables: tuple[str, ...], notes: list[str]) -> Account:
    rho = data.result.rho if isinstance(data.result, LogRankTest) else 0
    is_own = isinstance(data.result, LogRankTest) and variables == data.variables
    if not is_own:
        notes.append(f"R's log-rank test is from survdiff: {data.formula(variables, data.strata)}.")

    def reference(claim: Claim, changes: Changes) -> Floats:
        test: Any = data.result
        if changes.keys() - {"root"} or not is_own:
            test = data.test(variables, changes.get("strata", data.strata), changes.get("rho", rho))
        if claim.quantity == LOG_RANK["p_value"]:
            return np.array([test.p_value])
        sign = -1 if claim.values.iloc[0].startswith("-") else 1  # the groups' order sets z's
        return np.array([sign * test.chisq**0.5 if "root" in changes else test.chisq])

    stratifications = [
        Convention(f"The test is stratified by {name}.", f"add strata({name})", strata=(name,))
        for name in (each.name for each in data.classes if each.name not in variables)
    ]
    if data.strata:
        stratifications = [Convention("The test is not stratified.", "drop strata()", strata=())]
    choices = [stratifications, [known.event_weights(0 if rho else 1)], [Z_STATISTIC]]
    return Account(reference, claims_from([row], LOG_RANK, [row.label]), combinations(choices))
