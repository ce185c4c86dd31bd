"""`pybridge coxph` and `pybridge survreg`."""

from collections.abc import Iterator
from dataclasses import dataclass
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
    view = _View.taken_from(options)
    fit = source.fit(pb.coxph, **options)
    view.deliver(fit, output, ph_test=pb.cox_zph(fit) if zph else None)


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
    view = _View.taken_from(options)
    fit = source.fit(pb.survreg, **options)
    view.deliver(fit, output, hazards=fit.proportional_hazards() if hazards else None)


@dataclass(frozen=True)
class _View:
    """How the user wants to see a fit."""

    conf_level: float
    exponentiate: bool
    summary: bool

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "_View":
        return cls(options.pop("conf_level"), options.pop("exponentiate"), options.pop("summary"))

    def deliver(
        self,
        fit: "pb.CoxFit | pb.SurvregFit",
        output: Output,
        ph_test: Any = None,
        hazards: Any = None,
    ) -> None:
        from .terminal import Section

        extras = {"ph_test": ph_test.tidy()} if ph_test else {}
        if hazards:
            extras["hazards"] = self._tidy(hazards)

        def sections() -> Iterator[Section]:
            yield from self._fit_sections(fit)
            if ph_test:
                yield Section.of(ph_test)
            if hazards:
                table = self._table(hazards, "hazard_ratio")
                yield Section.of(hazards, table[table["term"].isin(hazards.hazard_ratios.index)])

        output.write(
            lambda: {"coefficients": self._tidy(fit), "model": fit.glance(), **extras},
            lambda: fit.plot(conf_level=self.conf_level),
            fit.to_rds,
        )
        output.print(lambda: {**self._document(fit), **extras}, sections)

    def _fit_sections(self, fit: "pb.Fit") -> Iterator["Section"]:
        from .terminal import Section

        if self.summary:
            yield Section("", notes=[fit.summary()])
        # R's printout knows neither option.
        if not self.summary or self.exponentiate or self.conf_level != 0.95:
            ratio = "exp(coef)" if self.exponentiate else None
            yield Section.of(
                fit, self._table(fit, "hazard_ratio" if isinstance(fit, pb.CoxFit) else ratio)
            )

    def _tidy(self, model: Any) -> "pd.DataFrame":
        table: pd.DataFrame = model.tidy(self.exponentiate, self.conf_level)
        return table

    def _document(self, fit: "pb.Fit") -> dict[str, Any]:
        from .document import first_row, provenance

        return {
            "model": fit.r_function,
            **{
                name: getattr(fit, name) for name in ("ties", "dist", "scale") if hasattr(fit, name)
            },
            **provenance(fit),
            "exponentiated": self.exponentiate,
            "conf_level": self.conf_level,
            "coefficients": self._tidy(fit),
            "glance": first_row(fit.glance()),
            **({"summary": fit.summary()} if self.summary else {}),
        }

    def _table(self, model: Any, ratio: str | None) -> "pd.DataFrame":
        """Coefficients with their limits, or with the ratios of this name and theirs."""
        shown: pd.DataFrame = model.tidy(ratio is not None, self.conf_level)
        linear: pd.DataFrame = model.tidy()
        table = linear[["term", "estimate", "std_error"]].rename(columns={"estimate": "coef"})
        level = f"{100 * self.conf_level:g}%"
        names = {"estimate": ratio} if ratio else {}
        names |= {"conf_low": f"lower {level}", "conf_high": f"upper {level}", "p_value": "p_value"}
        return table.join(shown[list(names)].rename(columns=names))
