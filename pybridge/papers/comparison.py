"""One printed value beside ours, with the verdict that the two give."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import pandas as pd

from pybridge.printed_values import Verdict, printed_verdict


class Row(NamedTuple):
    paper: str
    table: str
    quantity: str
    published: str
    computed: float | str
    verdict: Verdict
    note: str


class Part(Protocol):
    """A part of a paper, computed anew."""

    def rows(self) -> Iterable[Row]: ...

    def supplements(self) -> dict[str, pd.DataFrame]: ...


@dataclass(frozen=True)
class Place:
    """A table or a section of a paper. `cause` is noted only on a row that does not match."""

    paper: str
    table: str

    def number(
        self, quantity: str, published: str, computed: float, note: str = "", cause: str = ""
    ) -> Row:
        verdict = printed_verdict(published, computed)
        return self._row(quantity, published, float(computed), verdict, note, cause)

    def exact(
        self, quantity: str, published: Iterable[Any], computed: Iterable[Any], cause: str = ""
    ) -> Row:
        """Counts, codes and ids match only when equal."""
        theirs, ours = (", ".join(map(str, items)) or "none" for items in (published, computed))
        return self._row(
            quantity, theirs, ours, "matches" if theirs == ours else "differs", "", cause
        )

    def _row(
        self,
        quantity: str,
        published: str,
        ours: float | str,
        verdict: Verdict,
        note: str,
        cause: str,
    ) -> Row:
        notes = [note] if verdict == "matches" else [note, cause]
        return Row(
            self.paper, self.table, quantity, published, ours, verdict, " ".join(notes).strip()
        )
