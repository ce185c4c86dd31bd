"""`pybridge validate`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import pybridge as pb
from pybridge.errors import OptionError, PybridgeError
from pybridge.render import REPORT_SUFFIXES

from . import model_options as shared
from .options import INPUT_FILE, TABLE_OR_PLOT, Numbers, analysis, column
from .output import Output, announce
from .source import Source

if TYPE_CHECKING:
    import pandas as pd

PLOTS = ("calibration", "roc", "decision")
COLUMNS = ("weights", "cluster", "id")
MODEL_OPTIONS = {"coxph": (*COLUMNS, "ties"), "survreg": (*COLUMNS[:2], "dist"), "crr": ()}


@click.command()
@analysis(
    click.option("--times", type=Numbers(), required=True, help="Judge the risk by these times."),
    click.option(
        "--test",
        type=INPUT_FILE,
        metavar="FILE",
        help="Judge the model on this file. Without one, the bootstrap corrects for optimism.",
    ),
    click.option("--test-sheet", metavar="NAME", help="That file's sheet. [default: --sheet]"),
    click.option("--test-where", metavar="CONDITION", help="That file's rows. [default: --where]"),
    click.option("--outcome", metavar="SURV", help="The outcome there, if it is named otherwise."),
    click.option("--risks", is_flag=True, help="Fit nothing: the terms are columns of risks."),
    click.option(
        "--model",
        type=click.Choice(list(MODEL_OPTIONS)),
        help="The kind of model. By default it is coxph, but survreg if --dist is given and crr if "
        "--etype is.",
    ),
    click.option(
        "--compare",
        multiple=True,
        metavar="FORMULA",
        help='Another model to fit and compare, such as ". ~ . + marker". Can be repeated.',
    ),
    click.option("--etype", metavar="EVENT", help="With competing events, the one to predict."),
    click.option("--thresholds", type=Numbers(), help="Give the net benefit at these risks."),
    click.option("--measures", metavar="NAME,...", help="Give only these, such as auc,brier."),
    click.option("--calibration", metavar="cox|binomial", help="The model of the calibration."),
    shared.ties,
    shared.dist,
    column("--weights", "The column of sampling weights."),
    column("--cluster", "The column that groups correlated rows."),
    shared.subject,
    shared.conf_level,
    click.option(
        "--replicates",
        type=click.IntRange(min=0),
        metavar="N",
        help="Resamples for the correction for optimism. [default: 200]",
    ),
    shared.seed,
    shared.parallel,
    click.option(
        "--plot",
        type=click.Choice(PLOTS),
        default=PLOTS[0],
        help="What a picture in --out shows. [default: calibration]",
    ),
    click.option("--title", help="The document's heading."),
    writes=(*REPORT_SUFFIXES, *TABLE_OR_PLOT),
)
def validate(source: Source, output: Output, plot: str, title: str | None, **options: Any) -> None:
    """Judge a model's predicted risks: discrimination, calibration and net benefit.

    \b
    Examples:
      pybridge validate a.csv "Surv(years, died) ~ age + stage" --times 5 --test b.csv
      pybridge validate b.csv "Surv(years, died) ~ risk" --risks --times 5 --out report.docx
    """
    fitting = {name: options.pop(name) for name in ("model", "ties", "dist", *COLUMNS)}
    testing = {name: options.pop(name) for name in ("test", "test_sheet", "test_where")}
    compared, origin = options.pop("compare"), source.origin
    if options["measures"]:
        options["measures"] = [name.strip() for name in options["measures"].split(",")]
    if options.pop("risks"):
        columns = {name: fitting.pop(name) for name in COLUMNS[:2]}
        shared.refuse_options(fitting | testing | {"compare": compared or None}, "needs a fit")
        result = source.fit(pb.validate, **columns, **options)
    else:
        fits = _fits(source, compared, options["etype"], **fitting)
        if testing["test"] is None:
            shared.refuse_options(testing | {"outcome": options["outcome"]}, "goes with --test")
        else:
            test = _test_source(source, options["outcome"], **testing)
            data = test.read([*_columns_in(compared), *(fitting[name] for name in COLUMNS)])
            options |= {"newdata": data, "subset": test.where}
            options["weights"] = fitting["weights"] if fitting["weights"] in data else None
            origin += f", validated on {test.origin}"
        result = pb.validate(fits, **shared.given(options))
    documents = [path for path in output.paths if path.suffix.lower() in REPORT_SUFFIXES]
    for path in documents:
        pb.write_report(result, path, title=title, source=origin)
        announce(path)
    view, others = result.view(), [path for path in output.paths if path not in documents]
    Output(output.as_json, others).deliver(replace(view, plots=[view.plots[PLOTS.index(plot)]]))


def _fits(
    source: Source, compared: tuple[str, ...], etype: str | None, model: str | None, **options: Any
) -> list[Any]:
    given = shared.given(options)
    data = source.read([*_columns_in(compared), *(given.get(name) for name in COLUMNS)])
    chosen = model or ("survreg" if "dist" in given else "crr" if etype else "coxph")
    foreign = {name: value for name, value in given.items() if name not in MODEL_OPTIONS[chosen]}
    shared.refuse_options(foreign, f"does not go with --model {chosen}")
    event = etype if chosen == "crr" else None
    try:
        fit = source.fit(getattr(pb, chosen), data, **given, etype=event)
    except PybridgeError as error:
        if "id statement is required" not in str(error):
            raise
        raise OptionError(
            "The outcome has competing events. Give --etype alone for a Fine-Gray model, or with "
            "--model coxph --id COLUMN for cause-specific hazards."
        ) from None
    fits = [fit, *(fit.update(formula, data) for formula in compared)]
    for each in fits:
        if model is None and _look_like_risks(each.new_rows(each.data)):
            raise OptionError(
                f"Every covariate of {each.formula} lies between 0 and 1. If they are predicted "
                "risks, judge them with --risks, since a fit would recalibrate them. If not, add "
                f"--model {chosen}."
            )
    return fits


def _look_like_risks(covariates: "pd.DataFrame") -> bool:
    return not covariates.empty and all(
        values.dtype.kind == "f" and values.dropna().between(0, 1).all() and (values % 1 > 0).any()
        for _, values in covariates.items()
    )


def _test_source(
    source: Source, outcome: str | None, test: Path, test_sheet: str | None, test_where: str | None
) -> Source:
    formula = f"{outcome} ~{source.formula.partition('~')[2]}" if outcome else source.formula
    reading = {**source.reading, "sheet": test_sheet or source.reading["sheet"]}
    return Source(test, formula, test_where or source.where, {}, reading)


def _columns_in(formulas: tuple[str, ...]) -> list[str]:
    from pybridge.models.specification import names_in

    return [name for names in names_in(formulas) for name in names] if formulas else []
