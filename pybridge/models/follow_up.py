"""Check follow-up for gaps and overlaps, and total it in person-years."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge import Call, evaluate, versions
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.display import Printout
from pybridge.models.result import Result
from pybridge.models.specification import Rows, names_in, r_options, specify

RATE_TABLES = ("survexp.us", "survexp.usr", "survexp.mn")


@dataclass(frozen=True, eq=False, repr=False)
class FollowUpCheck(Result):
    states: tuple[str, ...]
    transitions: pd.DataFrame
    """Counts from each state (rows) to each state (columns)."""
    problems: pd.DataFrame
    """`problem` (overlap, gap, jump or teleport) and `id`, under the index label of each row."""
    _text: str

    @property
    def flags(self) -> "pd.Series[int]":
        """The number of rows with each problem."""
        return self.problems["problem"].value_counts(sort=False)

    def tidy(self) -> pd.DataFrame:
        return self.problems.rename_axis("row").reset_index()

    def summary(self) -> Printout:
        """R's own printout."""
        return Printout("\n".join([self._text.rstrip(), "", *self._provenance()]))

    def _heading(self) -> str:
        return f"Transitions: {self.formula}"

    def _table(self) -> pd.DataFrame:
        return self.transitions

    def _findings(self) -> list[str]:
        found = ", ".join(f"{count} {kind}" for kind, count in self.flags.items() if count)
        return [f"Problems: {found}. See .problems." if found else "No problems."]


@strict_arguments
def survcheck(
    formula: str, data: Any, *, id: str, istate: str | None = None, subset: str | None = None
) -> FollowUpCheck:
    """Count transitions, and find each subject's gaps and overlaps, as R's `survcheck` does."""
    specification = specify(formula, data, "data", subset=subset, id=id, istate=istate)
    snapshot = specification.snapshot
    found, warnings = evaluate(Call("check_follow_up_rows", specification.r_object), snapshot.index)
    rows = found["problems"]
    ids = snapshot[id].take(np.concatenate(list(rows.values())).astype(int) - 1)
    kinds = pd.Categorical([kind for kind in rows for _ in rows[kind]], list(rows))
    return FollowUpCheck(
        formula=formula,
        rows=Rows.from_r(found, snapshot.index),
        warnings=warnings,
        versions=versions(),
        states=tuple(found["states"]),
        transitions=found["transitions"],
        problems=pd.DataFrame({"problem": kinds, "id": ids.array}, index=ids.index),
        _text=found["text"].item(),
    )


@dataclass(frozen=True, eq=False, repr=False)
class PersonYears(Result):
    table: pd.DataFrame
    """The groups that have follow-up, with `pyears`, `n`, and `event` and `expected` if any."""
    offtable: float
    """Follow-up that falls outside every `tcut()` interval."""

    def tidy(self) -> pd.DataFrame:
        return self.table.copy()

    def _heading(self) -> str:
        return f"Person-years: {self.formula}"

    def _table(self) -> pd.DataFrame:
        return self.table

    def _findings(self) -> list[str]:
        return [f"{self.offtable:.4g} fall outside the table."] if self.offtable else []


@strict_arguments
def pyears(
    formula: str,
    data: Any,
    *,
    scale: float = 365.25,
    weights: str | None = None,
    subset: str | None = None,
    ratetable: str | None = None,
    rmap: Mapping[str, str] | None = None,
    expect: str | None = None,
) -> PersonYears:
    """Total follow-up and events by group, as R's `pyears` does. `scale` is time units a year.

    For expected events, name a `ratetable`, and give R code for each of its dimensions, as in
    `rmap={"age": "age * 365.25", "sex": "sex", "year": "entry_date"}`.
    """
    if ratetable is None and (rmap or expect):
        raise OptionError(f"`rmap` and `expect` need a ratetable: {', '.join(RATE_TABLES)}.")
    dimensions: dict[str, str] = {}
    if ratetable is not None:
        check_choice("ratetable", ratetable, RATE_TABLES)
        check_choice("expect", expect or "event", ["event", "pyears"])
        names = ["age", "sex", "year", *(["race"] if ratetable == "survexp.usr" else [])]
        dimensions = {**dict(zip(names, names, strict=True)), **(rmap or {})}
    mapped, _ = names_in((), tuple(dimensions.values()))
    specification = specify(formula, data, "numeric", subset=subset, also=mapped, weights=weights)
    options = r_options({"scale": scale, "expect": expect})
    index = specification.snapshot.index
    request = Call("person_years", specification.r_object, options, ratetable, dimensions)
    found, warnings = evaluate(request, index)
    return PersonYears(
        formula=formula,
        rows=Rows.from_r(found, index),
        warnings=warnings,
        versions=versions(),
        table=found["table"].reset_index(drop=True),
        offtable=found["offtable"].item(),
    )
