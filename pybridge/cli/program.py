"""The command group, and how errors and warnings reach the user."""

import io
import sys
import warnings
from typing import Any

import click

from pybridge.errors import PybridgeError, PybridgeWarning

from . import curves, models, outliers, report, reproduce, runtime, verify, weights
from .text import printable


class Refusal(click.ClickException):
    exit_code = 2


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal without accents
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


@click.group(
    cls=Program,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    commands=[
        models.coxph,
        models.survreg,
        curves.survfit,
        weights.wcov,
        outliers.outliers,
        verify.verify,
        report.report,
        reproduce.reproduce,
        runtime.install,
        runtime.doctor,
    ],
)
@click.version_option(package_name="pybridge-survival", prog_name="pybridge")
def main() -> None:
    """Survival analysis with R's survival package, from a data file to a report.

    FILE is a CSV, Excel, Parquet, RDS, SAS, Stata or SPSS file, and FORMULA is R's.

    \b
    Example:
      pybridge report trial.xlsx "Surv(time, status) ~ arm + age" --out report.html
    """
