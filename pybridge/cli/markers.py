"""`pybridge coxph-each`."""

import fnmatch
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click

import pybridge as pb
from pybridge.errors import DataWarning, OptionError
from pybridge.files import TABLE_SUFFIXES

from . import model_options as shared
from .options import analysis
from .output import Output
from .source import COLUMN_OPTIONS, Source


@click.command("coxph-each")
@analysis(
    click.option(
        "--markers",
        multiple=True,
        required=True,
        metavar="PATTERN",
        help="A marker's column, or a pattern such as 'gene_*'. A pattern passes over the "
        "columns that the model uses. Can be repeated.",
    ),
    shared.ties,
    shared.weights,
    shared.robust,
    shared.subject,
    click.option(
        "--adjust",
        metavar="METHOD",
        help="How to adjust the p-values: BH, BY, holm or bonferroni. [default: BH]",
    ),
    shared.conf_level,
    click.option("--exponentiate", is_flag=True, help="Give hazard ratios in JSON and files."),
    shared.parallel,
    writes=TABLE_SUFFIXES,
)
def coxph_each(
    source: Source,
    output: Output,
    markers: Sequence[str],
    exponentiate: bool,
    conf_level: float,
    **options: Any,
) -> None:
    """Fit one Cox model for each of many markers.

    Each marker is added to FORMULA in turn. The markers with the smallest p-values are printed,
    and --out and --json have them all.

    \b
    Example:
      pybridge coxph-each cohort.csv "Surv(time, status) ~ age" --markers "gene_*" --out genes.csv
    """
    import pandas as pd

    from pybridge.files.column_uses import column_uses
    from pybridge.models.levels import with_reference

    roles = [options.get(name) for name in COLUMN_OPTIONS]
    with warnings.catch_warnings():
        # A faulty cell then fails its own marker, with the same message, and stops no other.
        warnings.simplefilter("ignore", DataWarning)
        table = pb.read_table(source.file, **source.reading)
    table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    uses = column_uses((source.formula,), source.where)
    free = [name for name in table.columns if name not in roles and name not in uses.mentions]
    names = [name for pattern in markers for name in _matching(pattern, table.columns, free)]
    of_terms = dict(source.references)
    for name in of_terms.keys() & names & set(free):
        table[name] = with_reference(table[name], of_terms.pop(name))
    if of_terms:
        table[list(of_terms)] = replace(source, references=of_terms).read(roles)[list(of_terms)]
    fits = source.fit(pb.coxph_each, table, markers=names, **options)
    output.deliver(fits.view(exponentiate, conf_level))


def _matching(pattern: str, columns: Any, free: list[str]) -> list[str]:
    if pattern in columns:
        return [pattern]
    if found := [name for name in free if fnmatch.fnmatchcase(name, pattern)]:
        return found
    examples = ", ".join(map(repr, free[:8])) or "none"
    raise OptionError(
        f"--markers {pattern!r} matches no column. Those that the model does not use include: "
        f"{examples}. Put a pattern in quotes, or the shell may replace it."
    )
