"""The same model in the Python libraries that are installed."""

import math

import pandas as pd

from pybridge import verification
from pybridge.models import CoxFit, Curves, SurvregFit
from pybridge.render.page import Blocks, Text
from pybridge.results import Table
from pybridge.results.numerals import counted
from pybridge.results.table import under_own_names

MOST_ROWS_UNASKED = 10_000


def comparison(result: CoxFit | SurvregFit | Curves, wanted: bool | None) -> Blocks:
    if wanted is False:
        yield Text("Left out on request.", "note")
        return
    if wanted is None and result.n > MOST_ROWS_UNASKED:
        slow = f"Left out, as the other libraries are slow past {MOST_ROWS_UNASKED:,} rows."
        yield Text(f"{slow} Ask for it with verify=True, or --verify.", "note")
        return
    found = verification.verify(result)
    counts, rows = found.counts, found.table
    remarks = [row.remark for row in found.comparisons]
    distinct = list(dict.fromkeys(filter(None, remarks)))
    if counts["unsupported"] == len(rows):
        yield Text(" ".join(["Nothing was compared.", *distinct]), "note")
        return
    tally = f"agree: {counts['agrees']}; differ for a known reason: {counts['explained']}"
    verdict = "no difference" if found.passed else counted(counts["differs"], "difference")
    yield Text(
        f"Refitting in other libraries leaves {verdict} unexplained ({tally}).",
        "finding" if found.passed else "warning",
    )
    peers = ", ".join(f"{name} {version}" for name, version in found.peer_versions.items())
    yield Text(
        f"The same rows were fitted again in {peers}. Every other number on this page is R's."
    )
    cells: dict[str, dict[str, str]] = {}
    for row, remark in zip(found.comparisons, remarks, strict=True):
        number = distinct.index(remark) + 1 if remark else None
        cells.setdefault(row.peer, {})[row.quantity] = _cell(row.verdict, row.difference, number)
    grid = pd.DataFrame(cells, index=rows["quantity"].unique()).fillna("")
    caption = "Each library's verdict, with its largest relative difference from R."
    yield Table(grid.rename_axis("quantity"), caption, columns=under_own_names(grid))
    yield from (Text(f"[{i}] {remark}", "footnote") for i, remark in enumerate(distinct, 1))


def _cell(verdict: str, difference: float, remark: int | None) -> str:
    size = "" if math.isnan(difference) else f" ({difference:.2g})"
    return verdict + size + (f" [{remark}]" if remark else "")
