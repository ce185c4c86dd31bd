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
from pybridge.report.numerals import counted, number_text
from pybridge.report.page import Blocks, Text, picture, section, table, write_page
from pybridge.report.paper_figures import PaperFigure, paper_figures
from pybridge.report.plots import save_plot
from pybridge.report.sections import provenance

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
    yield table(
        "The verdicts, by where the values are printed.", tally.rename(columns=str.title), text=2
    )


def _values(paper: str, rows: pd.DataFrame) -> Blocks:
    yield Text(f"“{TITLES[paper]}”")
    for place, part in rows.groupby("table", sort=False):
        frame = part[["quantity", "published", "computed", "verdict", "note"]].fillna({"note": ""})
        frame = frame.assign(computed=frame["computed"].map(_computed)).rename(columns=str.title)
        frame = frame.loc[:, (frame != "").any()]
        words = ["Quantity", "Verdict", "Note"]
        if any(isinstance(value, str) and len(value) > 12 for value in part["computed"]):
            words += ["Published", "Computed"]
        yield table(f"{place} of the paper.", frame, text=words, kinds=part["verdict"])


def _computed(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.6g}"


def _figure(figure: PaperFigure, folder: Path) -> Blocks:
    axes = figure.draw()
    for suffix in FIGURE_SUFFIXES:
        save_plot(axes, folder / (figure.stem + suffix))
    yield picture(f"Figure {figure.number} of the paper, redrawn. {figure.caption}", axes)


def _supplements(result: Reproduction) -> Blocks:
    for title, frame in result.supplements.items():
        words = [str(name) for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]
        shown = frame.map(lambda cell: cell if isinstance(cell, str) else number_text(cell, 4))
        yield table(f"{title}.", shown, text=words)
