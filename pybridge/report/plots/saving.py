"""A plot as a file."""

import os
from pathlib import Path

from pybridge.files import check_suffix, written_whole
from pybridge.report.plots.panels import Panels, figure_of

PLOT_SUFFIXES = (".png", ".pdf", ".svg")


def save_plot(axes: Panels, path: str | os.PathLike[str], dpi: float = 200) -> Path:
    """Write the figure that holds `axes`, whole or not at all, in the format of the suffix."""
    check_suffix(path, PLOT_SUFFIXES)
    with written_whole(path) as draft:
        figure_of(axes).savefig(draft, dpi=dpi, bbox_inches="tight")
    return Path(path).expanduser()
