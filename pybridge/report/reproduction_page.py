"""The papers' figures as files, and a page of the published values beside ours."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pybridge.errors import OptionError, strict_arguments
from pybridge.files import check_destination
from pybridge.papers import Reproduction, published
from pybridge.papers.reproduction import PARTS
from pybridge.papers.simulation import AFTER_THE_FACT
from pybridge.render.page import Blocks, Text, section, write_page
from pybridge.report.paper_figures import PaperFigure, paper_figures
from pybridge.report.plots import save_plot
from pybridge.report.sections import provenance
from pybridge.results import Column, Plot, Table
from pybridge.results.numerals import counted
from pybridge.results.table import under_own_names

FIGURE_SUFFIXES = (".png", ".pdf")
TITLES = {
    published.INAN_ASKIN: (
        "A modelling approach to increase the explained risk in the proportional hazards regression"
    ),
    published.NOH_MOHAMED_TAIB: (
        "A detection measure of outliers based on forward search approach for Cox-regression model"
    ),
}


@strict_arguments
def write_reproduction(result: Reproduction, folder: str | os.PathLike[str]) -> Path:
    """Write each redrawn figure as PNG and PDF, and one self-contained page, whose path it returns.

    The folder is made if need be. Inan and Askin's Figures 1 and 2 come from the "simulation".

    Parameters
    ----------
    result
        The result of `reproduce`.
    folder
        The folder to write in. It is made if need be.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.write_reproduction(pb.reproduce("wcov"), "papers").name
    'reproduction-wcov.html'
    """
    if not isinstance(result, Reproduction):
        kind = type(result).__name__
        raise OptionError(f"write_reproduction() takes the result of reproduce(), not a {kind}.")
    target = Path(folder).expanduser()
    try:
        target.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OptionError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    figures = list(paper_figures(result))
    page = target / _page_name(result)
    for path in page, *(target / (f.stem + end) for f in figures for end in FIGURE_SUFFIXES):
        check_destination(path)
    sections = [section("Summary", partial(_summary, result))]
    for paper, rows in result.rows.groupby("paper", sort=False):
        drawings = [partial(_figure, each, target) for each in figures if each.paper == paper]
        sections.append(section(str(paper), partial(_values, str(paper), rows), *drawings))
    sections += [
        section("Beyond the papers", partial(_supplements, result)),
        section("Versions", partial(provenance.software, result.versions)),
    ]
    subtitle = "Each value that the papers print, beside the one that pybridge computes"
    return write_page(page, "Reproduction", [subtitle], sections, numbered=False)


def _page_name(result: Reproduction) -> str:
    """Each part has its own, so that several runs can fill one folder."""
    parts = [part for part in PARTS if getattr(result, part)]
    return f"reproduction-{parts[0]}.html" if len(parts) == 1 else "reproduction.html"


def _summary(result: Reproduction) -> Blocks:
    counts = ", ".join(f"{word} {count}" for word, count in result.counts.items())
    yield Text(f"Of {counted(len(result.rows), 'published value')}: {counts}.", "finding")
    yield Text(
        "A number matches within one unit of its last printed digit, and is close within 1%. "
        "Counts and sets of patients match only when equal."
    )
    if result.wcov and not result.simulation:
        yield Text(
            "For Inan and Askin's Tables and Figures 1 and 2, run: pybridge reproduce simulation",
            "note",
        )
    places = [result.rows["paper"], result.rows["table"]]
    verdicts = pd.get_dummies(result.rows["verdict"]).reindex(
        columns=list(result.counts), fill_value=0
    )
    tally = verdicts.groupby(places, sort=False).sum().reset_index()
    yield Table(tally, "The verdicts, by where the values are printed.")


def _values(paper: str, rows: pd.DataFrame) -> Blocks:
    yield Text(f"“{TITLES[paper]}”")
    for place, part in rows.groupby("table", sort=False):
        frame = part[["quantity", "published", "computed", "verdict", "note"]]
        frame = frame.assign(computed=frame["computed"].map(_computed))
        has_lists = any(isinstance(value, str) and len(value) > 12 for value in part["computed"])
        yield Table(
            frame.loc[:, (frame != "").any()],
            f"{place} of the paper.",
            columns={} if has_lists else dict.fromkeys(["published", "computed"], Column()),
            row_kinds=list(part["verdict"]),
        )


def _computed(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.6g}"


def _figure(figure: PaperFigure, folder: Path) -> Blocks:
    axes = figure.draw()
    for suffix in FIGURE_SUFFIXES:
        save_plot(axes, folder / (figure.stem + suffix))
    yield Plot(f"Figure {figure.number} of the paper, redrawn. {figure.caption}", lambda: axes)


def _supplements(result: Reproduction) -> Blocks:
    for title, frame in result.supplements.items():
        yield Table(frame, f"{title}.", columns=under_own_names(frame))
    if result.simulation:
        yield Text(AFTER_THE_FACT, "note")
