"""`pybridge report`."""

from dataclasses import replace
from typing import Any

import click

import pybridge
from pybridge.render import REPORT_SUFFIXES
from pybridge.render.collection import collection_skipped

from . import model_options as shared
from .any_model import fit_chosen, model_choice
from .options import analysis
from .output import Output, announce
from .source import Source


@click.command()
@analysis(
    shared.label,
    click.option("--title", help="The page's heading."),
    shared.alpha,
    click.option(
        "--verify/--no-verify",
        default=None,
        help="Refit in the other libraries that are installed. By default, up to 10,000 rows.",
    ),
    model_choice("coxph", "survreg", "survfit", subject="--subject"),
    writes=REPORT_SUFFIXES,
    needs_out=True,
)
def report(
    source: Source,
    output: Output,
    title: str | None,
    alpha: float | None,
    verify: bool | None,
    **options: Any,
) -> None:
    """Write a page or a Word document on a model, its checks and its outliers.

    \b
    Example:
      pybridge report trial.xlsx "Surv(time, status) ~ arm + age" --id patient --out report.html
    """
    with collection_skipped():
        from pybridge.report import write_report  # now, while R is starting
    fit = fit_chosen(source, **options)
    if isinstance(fit, pybridge.Curves):
        unused = {"id": options["label"], "alpha": alpha}
        shared.refuse_options(unused, "goes with a model, not with curves")
    settings = shared.given({"title": title, "alpha": alpha})
    for path in output.paths:
        with output.working("Checking the model and drawing the plots"):
            write_report(fit, path, source=source.origin, verify=verify, **settings)
        announce(path)
    view = fit.view()
    exports = {name: table for name, table in view.exported.items() if name == "coefficients"}
    Output(output.as_json).deliver(
        replace(view, exports=exports, values={"report": output.paths[0]})
    )
