"""How results look in a terminal and in Jupyter."""

from html import escape
from typing import Any

import pandas as pd


class Printout(str):
    """R's printed text, which shows as it is at a prompt too."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def format_number(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    if value != value:
        return "NaN"
    is_count = abs(value) < 1e15 and value == round(value)
    return f"{value:.0f}" if is_count or 1e4 <= abs(value) < 1e15 else f"{value:#.4g}".rstrip(".")


class Displayed:
    """A result that shows as a heading, a table and notes. None of it calls R."""

    def _heading(self) -> str:
        raise NotImplementedError

    def _table(self) -> pd.DataFrame:
        raise NotImplementedError

    def _notes(self) -> list[str]:
        raise NotImplementedError

    def __repr__(self) -> str:
        table = self._table()
        body = [] if table.empty else [table.map(format_number).to_string(max_rows=60), ""]
        return "\n".join([self._heading(), "", *body, *self._notes()])

    def _repr_html_(self) -> str:
        table = self._table()
        body = "" if table.empty else table.map(format_number).to_html(max_rows=60, border=0)
        notes = "<br>".join(map(escape, self._notes()))
        # The classes keep MathJax from reading a level's dollar signs as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{escape(self._heading())}</strong></p>{body}"
            f"<p><small>{notes}</small></p></div>"
        )
