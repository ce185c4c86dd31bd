"""`pybridge reproduce`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import pybridge.report
from pybridge import bridge, files, papers

from . import model_options as shared
from .options import POSITIVE, json_option
from .output import Output, announce

if TYPE_CHECKING:
    import pandas as pd

    from .terminal import Section


@click.command()
@click.argument("which", required=False, type=click.Choice(["wcov", "outliers", "simulation"]))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Write a page, and every figure of the papers, into this folder.",
)
@click.option("--replicates", type=POSITIVE, metavar="N", help="Of the simulation; 100.")
@shared.seed
@shared.parallel
@json_option
def reproduce(which: str | None, out: Path | None, as_json: bool, **options: Any) -> None:
    """Set the values that two papers print beside ours.

    `wcov` is Inan and Askin's real-data study, and `outliers` that of Noh, Mohamed and Taib; both
    run by default. `simulation` is Inan and Askin's simulation study, which takes minutes.

    \b
    Example:
      pybridge reproduce outliers --out figures
    """
    if out:
        files.check_folder(out)
    bridge.start()
    output = Output(as_json)
    found = papers.reproduce(which, **options)
    if out:
        with output.working("Drawing the figures"):
            page = pybridge.report.write_reproduction(found, out)
        announce(page)
    output.print(
        lambda: {
            "rows": found.rows,
            "counts": found.counts,
            "supplements": found.supplements,
            "versions": found.versions,
        },
        lambda: _sections(found),
    )


def _sections(found: "papers.Reproduction") -> Iterator["Section"]:
    from .terminal import Section

    for (paper, place), rows in found.rows.groupby(["paper", "table"], sort=False):
        yield _table_section(f"{paper}, {place}", rows)
    for title, table in found.supplements.items():
        yield Section(title, table)
    counts = ", ".join(f"{verdict}: {count}" for verdict, count in found.counts.items())
    key = "A value matches within one unit of its last printed digit, and is close within 1%."
    yield Section("", notes=[str(found.versions), key, f"Of {len(found.rows)} values, {counts}."])


def _table_section(heading: str, rows: "pd.DataFrame") -> "Section":
    """One of a paper's tables, with each distinct note once, below it."""
    from .terminal import Section

    marks = {note: f"[{i}]" for i, note in enumerate(dict.fromkeys(filter(None, rows["note"])), 1)}
    table = rows[["quantity", "published", "computed", "verdict"]].assign(
        computed=list(map(_like_published, rows["computed"], rows["published"]))
    )
    if marks:
        table["note"] = [marks.get(note, "") for note in rows["note"]]
    return Section(heading, table, [f"{mark} {note}" for note, mark in marks.items()])


def _like_published(computed: float | str, published: str) -> str:
    """With one decimal more than the paper prints, so that the two compare at a glance."""
    if isinstance(computed, str):
        return computed
    decimals = len(published.partition(".")[2])
    return f"{computed:.{decimals + (bool(decimals) or computed % 1 != 0)}f}"
