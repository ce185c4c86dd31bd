"""`pybridge coxph` and `pybridge survreg`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import click

import pybridge as pb

from . import model_options as shared
from .options import POSITIVE, TABLE_OR_PLOT, analysis, together
from .output import Output
from .source import Source

if TYPE_CHECKING:
    import pandas as pd

    from .terminal import Section

FIT_FILES = (*TABLE_OR_PLOT, ".rds")

_presentation = together(
    shared.conf_level,
    click.option("--exponentiate", is_flag=True, help="Ratios for estimates, in JSON and files."),
    click.option("--summary", is_flag=True, help="Show R's own printout."),
)


@click.command()
@analysis(
    shared.ties,
    shared.weights,
    shared.robust,
    shared.subject,
    shared.istate,
    click.option("--tt", multiple=True, metavar="FUNCTION", help="The R function of a tt() term."),
    shared.init,
    click.option("--iter-max", type=click.IntRange(min=0), metavar="N", help="Most iterations."),
    click.option("--eps", type=float, help="Tolerance of convergence."),
    shared.timefix,
    click.option("--zph", is_flag=True, help="Test proportional hazards too."),
    _presentation,
    writes=FIT_FILES,
)
def coxph(source: Source, output: Output, zph: bool, **options: Any) -> None:
    """Fit a Cox proportional hazards model.

    \b
    Example:
      pybridge coxph trial.csv "Surv(time, status) ~ arm + age" --ref arm=Placebo --zph
    """
    shown = _pop_presentation(options)
    fit = source.fit(pb.coxph, **options)
    _deliver(fit, output, {"ph_test": pb.cox_zph(fit)} if zph else {}, **shown)


@click.command()
@analysis(
    shared.dist,
    shared.weights,
    shared.robust,
    click.option("--scale", type=float, help="Fix the scale."),
    click.option("--parms", type=float, metavar="DF", help="Degrees of freedom of --dist t."),
    shared.init,
    click.option("--maxiter", type=POSITIVE, metavar="N", help="Most iterations."),
    click.option("--rel-tolerance", type=float, help="Tolerance of convergence."),
    click.option("--hazards", is_flag=True, help="Give a Weibull fit as hazard ratios too."),
    _presentation,
    writes=FIT_FILES,
)
def survreg(source: Source, output: Output, hazards: bool, **options: Any) -> None:
    """Fit a parametric model: a Weibull, unless --dist names another.

    \b
    Example:
      pybridge survreg trial.csv "Surv(time, status) ~ arm + age" --dist lognormal
    """
    shown = _pop_presentation(options)
    fit = source.fit(pb.survreg, **options)
    _deliver(fit, output, {"hazards": fit.proportional_hazards()} if hazards else {}, **shown)


def _pop_presentation(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.pop(name) for name in ("conf_level", "exponentiate", "summary")}


def fit_document(fit: "pb.Fit", exponentiate: bool = False, conf_level: float = 0.95) -> Any:
    from .document import provenance

    own = {name: getattr(fit, name) for name in ("ties", "dist", "scale") if hasattr(fit, name)}
    return {
        "model": fit.r_function,
        **own,
        **provenance(fit),
        "exponentiated": exponentiate,
        "conf_level": conf_level,
        "coefficients": fit.tidy(exponentiate, conf_level),
        "glance": fit.glance().to_dict("records")[0],
    }


def fit_section(fit: "pb.Fit", exponentiate: bool = False, conf_level: float = 0.95) -> "Section":
    from .terminal import Section

    table = fit.tidy(False, conf_level).rename(columns={"estimate": "coef"})
    columns = ["term", "coef", "std_error", "conf_low", "conf_high", "p_value"]
    if exponentiate or isinstance(fit, pb.CoxFit):
        name = "hazard_ratio" if isinstance(fit, pb.CoxFit) else "exp(coef)"
        ratios = fit.tidy(True, conf_level).rename(columns={"estimate": name})
        table = ratios.assign(coef=table["coef"])
        columns.insert(3, name)
    level = f"{100 * conf_level:g}%"
    limits = {"conf_low": f"lower {level}", "conf_high": f"upper {level}"}
    return Section.of(fit, table[columns].rename(columns=limits))


def _deliver(
    fit: "pb.CoxFit | pb.SurvregFit",
    output: Output,
    extras: Mapping[str, Any],
    conf_level: float,
    exponentiate: bool,
    summary: bool,
) -> None:
    from .terminal import Section

    tidied = {name: extra.tidy() for name, extra in extras.items()}

    def tables() -> dict[str, "pd.DataFrame"]:
        return {"coefficients": fit.tidy(exponentiate, conf_level), "model": fit.glance(), **tidied}

    def document() -> dict[str, Any]:
        printout = {"summary": fit.summary()} if summary else {}
        return {**fit_document(fit, exponentiate, conf_level), **tidied, **printout}

    def sections() -> Iterator[Section]:
        if summary:
            yield Section("", notes=[fit.summary()])
        else:
            yield fit_section(fit, exponentiate, conf_level)
        yield from map(Section.of, extras.values())

    output.write(tables, lambda: fit.plot(conf_level=conf_level), fit.to_rds)
    output.print(document, sections)
