"""Where a command's result goes: the terminal or JSON, and the files of `--out`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pybridge import files

from .text import printable

if TYPE_CHECKING:
    import pandas as pd

    from .terminal import Section

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Output:
    """Each form of a result is passed as a function, and made only if it was asked for."""

    as_json: bool
    paths: Sequence[Path] = ()

    def check(self, suffixes: Sequence[str], inputs: Sequence[Path]) -> None:
        """Refuse a bad destination now, rather than after the work."""
        for path in self.paths:
            files.check_destination(path, inputs)
            files.check_suffix(path, suffixes)

    @contextmanager
    def working(self, task: str) -> Iterator[None]:
        """Show a spinner on a terminal, during work that cannot count its steps."""
        from rich.console import Console

        console = Console(stderr=True)
        with console.status(task) if console.is_terminal else nullcontext():
            yield

    def write(
        self,
        tables: Callable[[], Mapping[str, "pd.DataFrame"]],
        plot: Callable[[], Any] | None = None,
        to_rds: Callable[[Path], Any] | None = None,
    ) -> None:
        for path in self.paths:
            if plot and path.suffix.lower() in PLOT_SUFFIXES:
                _save_plot(plot, path)
            elif to_rds and path.suffix.lower() == ".rds":
                to_rds(path)
            else:
                files.write_table(tables(), path)
            announce(path)

    def print(
        self,
        document: Callable[[], Mapping[str, Any]],
        sections: Callable[[], Iterable["Section"]],
    ) -> None:
        from .document import print_document
        from .terminal import show

        if self.as_json:
            print_document(document())
        else:
            show(list(sections()))


def announce(path: Path) -> None:
    click.echo(f"Wrote {printable(str(path))}", err=True)


def _save_plot(plot: Callable[[], Any], path: Path) -> None:
    from pybridge.report.plots import off_screen, save_plot

    with off_screen():
        save_plot(plot(), path)
