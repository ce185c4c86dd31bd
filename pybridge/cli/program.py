"""The command group, and how errors and warnings reach the user."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from pybridge.errors import PybridgeError, PybridgeWarning
from pybridge.render.printable import printable


class Refusal(click.ClickException):
    exit_code = 2


class Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal without accents
        atexit.register(gc.freeze)  # or Python would search its libraries for garbage as it exits
        with warnings.catch_warnings():
            warnings.simplefilter("default", PybridgeWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except PybridgeError as error:
                raise Refusal(printable(str(error), keep_lines=True)) from error
            except MemoryError as error:
                raise Refusal("There is not enough memory for this job.") from error


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    click.echo(f"Warning: {printable(str(message), keep_lines=True)}", err=True)


def _commands() -> Iterator[click.Command]:
    """Every command that a module of this package defines."""
    for found in pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        members = vars(importlib.import_module(found.name)).values()
        yield from (member for member in members if isinstance(member, click.Command))


@click.group(
    cls=Program,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    commands=list(_commands()),
)
@click.version_option(package_name="pybridge-survival", prog_name="pybridge")
def main() -> None:
    """Survival analysis with R's survival package, from a data file to a report.

    FILE is a CSV, Excel, Parquet, RDS, SAS, Stata or SPSS file, and FORMULA is R's.

    \b
    Example:
      pybridge report trial.xlsx "Surv(time, status) ~ arm + age" --out report.html
    """
