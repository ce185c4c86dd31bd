"""A plot as a file."""

import os
from pathlib import Path

from pybridge.files import check_suffix, written_whole
from pybridge.report.plots.panels import Panels, figure_of
from pybridge.report.plots.style import temporarily

PLOT_SUFFIXES = (".png", ".pdf", ".svg")


def save_plot(axes: Panels, path: str | os.PathLike[str], dpi: float = 200) -> Path:
    """Write the figure that holds `axes`, whole or not at all, in the format of the suffix."""
    check_suffix(path, PLOT_SUFFIXES)
    # Journals refuse the Type 3 fonts that matplotlib puts in a PDF file by default.
    with written_whole(path) as draft, temporarily({"pdf.fonttype": 42}):
        figure_of(axes).savefig(draft, dpi=dpi, bbox_inches="tight")
    return Path(path).expanduser()
