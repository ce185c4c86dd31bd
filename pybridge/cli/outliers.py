"""`pybridge outliers`."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

import pybridge as pb
from pybridge import outlier_detection
from pybridge.errors import warn

from . import model_options as shared
from .options import POSITIVE, analysis, column
from .output import Output
from .source import Source

if TYPE_CHECKING:
    from pybridge.outlier_detection import ForwardSearch


@click.command()
@analysis(
    shared.label,
    shared.alpha,
    click.option(
        "--replicates",
        type=POSITIVE,
        metavar="N",
        help="Calibrate the p-values on this many simulated clean data sets.",
    ),
    shared.seed,
    shared.parallel,
    click.option("--search/--no-search", default=True, help="Run the forward search as a screen."),
    click.option(
        "--start",
        type=float,
        metavar="SIZE",
        help="The size of the search's first subset, as a count or a fraction of the rows.",
    ),
    click.option(
        "--baseline",
        metavar="FORM",
        help="The baseline hazard in the search's residuals: cox or product. [default: cox]",
    ),
    shared.ties,
    click.option(
        "--dist", metavar="NAME", help="Test a survreg model of this distribution, such as weibull."
    ),
    shared.weights,
    column("--cluster", "The column that groups correlated rows."),
    column("--subject", "The column that says which subject a row belongs to."),
)
def outliers(
    source: Source,
    output: Output,
    label: str | None,
    search: bool,
    start: float | None,
    baseline: str | None,
    ties: str | None,
    dist: str | None,
    weights: str | None,
    cluster: str | None,
    subject: str | None,
    **options: Any,
) -> None:
    """Test a model's rows for dying too early or living too long.

    The test holds its family-wise error rate, and says where a change of model explains a flag. For
    a Cox model with a row for each subject, the forward search's candidates follow as a screen,
    which finds some in clean data too. No row is removed.

    \b
    Example:
      pybridge outliers trial.csv "Surv(time, status) ~ arm + age" --id patient
    """
    searching = {
        "start": int(start) if start and start.is_integer() else start,
        "baseline": baseline,
    }
    if not search:
        shared.refuse_options(searching, "cannot go with --no-search")
    if not options["replicates"]:
        running = {name: options[name] for name in ("n_jobs", "scheduler")}
        shared.refuse_options(running, "goes with --replicates")
    data = source.read([weights, cluster, subject], label)
    fit: pb.CoxFit | pb.SurvregFit
    if dist:
        cox_only = {"ties": ties, "subject": subject, **searching}
        shared.refuse_options(cox_only, "cannot go with --dist")
        fit = source.fit(pb.survreg, data, dist=dist, weights=weights, cluster=cluster)
    else:
        fit = source.fit(pb.coxph, data, ties=ties, weights=weights, cluster=cluster, id=subject)
    # Replicates have a progress bar of their own.
    with nullcontext() if options["replicates"] else output.working("Testing the rows"):
        test = outlier_detection.outliers(fit, **shared.given(options))
    screen, asked = None, shared.given(searching)
    if search and isinstance(fit, pb.CoxFit) and (test.unit == "row" or asked):
        with output.working("Forward search"):
            screen = _screen(fit, asked)
    output.deliver(test.view(search=screen), {"exceedances": screen.view()} if screen else {})


def _screen(fit: "pb.CoxFit", options: dict[str, Any]) -> "ForwardSearch | None":
    """The forward search. If it fails and no option asked for it, warn and go on without it."""
    try:
        return outlier_detection.forward_search(fit, **options)
    except (pb.LimitError, pb.DataError, pb.FitError) as error:
        if options:
            raise
        warn(f"The forward search was left out. {error}", pb.DataWarning)
        return None
