"""The options of the model functions. pybridge checks their values, and lists the valid ones."""

from typing import Any

import click

from pybridge.errors import OptionError

from .options import POSITIVE, PROPORTION, Numbers, column, together

ties = click.option("--ties", metavar="METHOD", help="efron (the default), breslow or exact.")
dist = click.option(
    "--dist",
    metavar="NAME",
    help="weibull, exponential, lognormal, loglogistic, gaussian or another of R's survreg.",
)
conf_type = click.option(
    "--conf-type", metavar="TYPE", help="Of curves: log (the default), log-log, plain, logit, ..."
)
weights = column("--weights", "Case weights.")
subject = column("--id", "The subject that a row belongs to.")
label = column("--id", "Label the rows by this column.", "label")
istate = column("--istate", "Each row's initial state, for a multi-state outcome.")
robust = together(
    column("--cluster", "Clusters of rows, for robust standard errors."),
    click.option("--robust/--no-robust", default=None, help="Robust standard errors."),
)
timefix = click.option(
    "--timefix/--no-timefix", default=None, help="Tie times that differ by rounding alone."
)
init = click.option("--init", type=Numbers(), help="Starting values of the coefficients.")
conf_level = click.option(
    "--conf-level", type=PROPORTION, default=0.95, metavar="P", help="Of intervals; 0.95."
)
alpha = click.option(
    "--alpha", type=PROPORTION, metavar="P", help="The outlier test's family-wise error; 0.05."
)
seed = click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", help="Of the random numbers; 0."
)
parallel = together(
    click.option(
        "--jobs", "n_jobs", type=POSITIVE, metavar="N", help="Processes; by default, as pays."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run replicates on this Dask cluster."),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave, so that the others keep the API's defaults."""
    return {name: value for name, value in options.items() if value is not None}


def refuse_options(options: dict[str, Any], reason: str) -> None:
    """Refuse options that would have no effect."""
    for name in given(options):
        raise OptionError(f"--{name.removeprefix('n_').replace('_', '-')} {reason}.")
