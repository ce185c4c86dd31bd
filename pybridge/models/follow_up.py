"""Check follow-up for gaps and overlaps, and total it in person-years."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybridge.bridge import Call, evaluate, versions
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.files import refuse_misread_words
from pybridge.models.estimates import Floats
from pybridge.models.per_row import with_row_labels
from pybridge.models.rate_tables import RATE_TABLES, table_and_dimensions
from pybridge.models.replies import parsed
from pybridge.models.result import ModelResult
from pybridge.models.specification import Rows, names_in, r_options, specify
from pybridge.results import Column, Table, View
from pybridge.results.result import Printout


class _CheckReply(NamedTuple):
    states: tuple[str, ...]
    transitions: pd.DataFrame
    problems: dict[str, Floats]
    """The rows with each kind of problem."""
    text: str


class _YearsReply(NamedTuple):
    table: pd.DataFrame
    offtable: float


@dataclass(frozen=True, eq=False, repr=False)
class FollowUpCheck(ModelResult):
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
        return with_row_labels(self.problems)

    def summary(self) -> Printout:
        """R's own printout.

        Examples
        --------
        >>> import pybridge as pb
        >>> heart = pb.datasets.survival("heart")
        >>> check = pb.survcheck("Surv(start, stop, event) ~ 1", heart, id="id")
        >>> text = check.summary()
        """
        return self._printout(self._text)

    def view(self) -> View:
        counts = self.transitions.rename_axis("from")
        states = {name: Column(name, "count") for name in counts.columns}
        caption = "Transitions from each state (rows) to each state (columns)."
        return self._view(
            "Transitions",
            tables={"transitions": Table(counts, caption=caption, columns=states)},
            exports={"problems": Table(self.tidy), "transitions": Table(counts)},
        )

    def _findings(self) -> list[str]:
        found = ", ".join(f"{count} {kind}" for kind, count in self.flags.items() if count)
        return [f"Problems: {found}. See .problems." if found else "No problems."]


@strict_arguments
def survcheck(
    formula: str, data: Any, *, id: str, istate: str | None = None, subset: str | None = None
) -> FollowUpCheck:
    """Count transitions, and find each subject's gaps and overlaps, as R's `survcheck` does.

    Parameters
    ----------
    formula
        An R formula such as "Surv(start, stop, event) ~ 1".
    data
        A pandas, Polars or Arrow table that holds the formula's columns.
    id
        The name of the column that says which subject a row belongs to.
    istate
        For a multi-state outcome, the name of the column of each row's current state.
    subset
        An R condition that chooses the rows, such as "age > 50".

    Examples
    --------
    >>> import pybridge as pb
    >>> heart = pb.datasets.survival("heart")
    >>> check = pb.survcheck("Surv(start, stop, event) ~ 1", heart, id="id")
    >>> check.flags.to_dict()
    {'overlap': 0, 'gap': 0, 'jump': 0, 'teleport': 0}
    """
    specification = specify(formula, data, "data", subset=subset, id=id, istate=istate)
    snapshot = specification.snapshot
    found, warnings = evaluate(
        Call("follow_up$check_follow_up_rows", specification.r_object), snapshot.index
    )
    reply = parsed(_CheckReply, found)
    rows = reply.problems
    ids = snapshot[id].take(np.concatenate(list(rows.values())).astype(int) - 1)
    kinds = pd.Categorical([kind for kind in rows for _ in rows[kind]], list(rows))
    return FollowUpCheck(
        formula=formula,
        rows=Rows.from_r(found, snapshot.index),
        warnings=warnings,
        versions=versions(),
        states=reply.states,
        transitions=reply.transitions,
        problems=pd.DataFrame({"problem": kinds, "id": ids.array}, index=ids.index),
        _text=reply.text,
    )


@dataclass(frozen=True, eq=False, repr=False)
class PersonYears(ModelResult):
    table: pd.DataFrame
    """The groups that have follow-up, with `pyears`, `n`, and `event` and `expected` if any."""
    offtable: float
    """Follow-up that falls outside every `tcut()` interval."""

    def tidy(self) -> pd.DataFrame:
        return self.table

    def view(self) -> View:
        columns = {"pyears": Column("Person-years", digits=4), "event": Column("Events", "count")}
        table = Table(self.table, caption="Follow-up and events by group.", columns=columns)
        return self._view("Person-years", tables={"person_years": table})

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
    ratetable: Any = None,
    rmap: Mapping[str, str] | None = None,
    expect: str | None = None,
) -> PersonYears:
    """Total the follow-up and the events by group, as R's `pyears` does.

    Parameters
    ----------
    formula
        An R formula such as "Surv(time, status) ~ sex". `tcut()` makes groups that change with
        time.
    data
        A pandas, Polars or Arrow table that holds the formula's columns.
    scale
        The number of the outcome's time units in a year.
    weights
        The name of a column of case weights.
    subset
        An R condition that chooses the rows, such as "age > 50".
    ratetable
        For expected events: "survexp.us", "survexp.usr", "survexp.mn", or your own table, as
        `survexp` describes it.
    rmap
        R code for each of the rate table's dimensions, as in `{"age": "age * 365.25", "sex": "sex",
        "year": "entry_date"}`.
    expect
        What is expected from the rate table: "event" (the default) or "pyears".

    Examples
    --------
    >>> import pybridge as pb
    >>> lung = pb.datasets.survival("lung")
    >>> pb.pyears("Surv(time, status) ~ sex", lung).table["pyears"].round(1).tolist()
    [107.0, 83.5]
    """
    if ratetable is None and (rmap or expect):
        raise OptionError(f"`rmap` and `expect` need a ratetable: {', '.join(RATE_TABLES)}.")
    dimensions: dict[str, str] = {}
    if ratetable is not None:
        check_choice("expect", expect or "event", ["event", "pyears"])
        ratetable, dimensions = table_and_dimensions(ratetable, rmap)
    refuse_misread_words(dimensions.values(), data)
    mapped, _ = names_in((), tuple(dimensions.values()))
    specification = specify(formula, data, "numeric", subset=subset, also=mapped, weights=weights)
    options = r_options({"scale": scale, "expect": expect})
    index = specification.index
    request = Call("follow_up$person_years", specification.r_object, options, ratetable, dimensions)
    found, warnings = evaluate(request, index)
    reply = parsed(_YearsReply, found)
    return PersonYears(
        formula=formula,
        rows=Rows.from_r(found, index),
        warnings=warnings,
        versions=versions(),
        table=reply.table,
        offtable=reply.offtable,
    )
