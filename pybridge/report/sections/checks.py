"""Checks of a model: proportional hazards or the distribution, residuals and influence."""

import numpy as np
import pandas as pd

from pybridge.errors import OptionError
from pybridge.models import CoxFit, Fit, SurvregFit, cox_zph
from pybridge.report.numerals import counted, p_clause, p_text
from pybridge.report.page import Blocks, Text, picture, table
from pybridge.report.plots import plot_fitted_curve, plot_influence, plot_residuals, plot_schoenfeld
from pybridge.report.plots.points import ALL_DRAWN
from pybridge.report.rows import has_time_terms
from pybridge.report.sections.data import FEW_VALUES
from pybridge.report.sections.flags import INFLUENTIAL, Flags
from pybridge.report.sections.model import distribution_name

MOST_PANELS, MOST_LINEARITY_PANELS = 9, 6
LEVEL = 0.05


def proportional_hazards(fit: CoxFit) -> Blocks:
    require_terms(fit)
    if has_time_terms(fit):
        raise OptionError("With tt(), the model itself lets an effect change over time.")
    test = cox_zph(fit)
    terms = test.table["p"].iloc[:-1]
    overall, doubted = test.table["p"].iloc[-1], list(terms.index[terms < LEVEL])
    verdict = "rejects" if overall < LEVEL else "does not reject"
    yield Text(
        f"The global test {verdict} proportional hazards at 5% ({p_clause(overall)}).", "finding"
    )
    if doubted:
        yield Text(
            f"Tested one by one, with no adjustment for their number, these terms have p < 0.05: "
            f"{', '.join(doubted)}. If a term's effect changes over time, its hazard ratio is an "
            "average over the follow-up; strata() or tt() can model the change."
        )
    columns = {
        "Term": [*terms.index, "All terms"],
        "χ²": test.table["chisq"].to_numpy(),
        "df": test.table["df"].to_numpy(),
        "p": test.table["p"].map(p_text).to_numpy(),
    }
    yield table("Score tests of a trend in each effect over time (cox.zph).", pd.DataFrame(columns))
    shown, remark = _at_most(-terms.set_axis(test.residuals.columns), "the least p")
    caption = (
        "Scaled Schoenfeld residuals, with a smooth and two standard errors. Under proportional "
        f"hazards the smooth is level, like the dashed line.{remark}"
    )
    is_crowded = fit.nevent > ALL_DRAWN
    caption += (
        " The residuals are so many that they would hide the smooth, and are left out." * is_crowded
    )
    yield picture(caption, plot_schoenfeld(test, terms=shown, resid=not is_crowded))


def distribution(fit: SurvregFit) -> Blocks:
    yield Text(
        "The test of proportional hazards is for Cox models, so it does not apply. This model "
        f"assumes the {distribution_name(fit)} distribution instead.",
        "note",
    )
    caption = "The mean of the rows' fitted curves, which should follow the model-free estimate."
    yield picture(caption, plot_fitted_curve(fit))


def residuals(flags: Flags) -> Blocks:
    fit = flags.fit
    require_terms(fit)
    sign = "earlier" if isinstance(fit, CoxFit) else "later"
    caption = f"Deviance residuals. A positive one is an event {sign} than the model expects."
    caption += " Flagged rows are named." * bool(flags.rows.any())
    yield picture(caption, plot_residuals(fit, label=flags.rows, id=flags.names))


def linearity(flags: Flags) -> Blocks:
    fit = flags.fit
    data = fit.data.select_dtypes("number", "timedelta")
    linear = [name for name in data.columns if {name, f"`{name}`"} & set(fit.coef.dropna().index)]
    graded = [name for name in linear if data[name].nunique() > FEW_VALUES]
    if graded and isinstance(fit, CoxFit):
        shown = graded[:MOST_LINEARITY_PANELS]
        caption = (
            "Martingale residuals against the numeric covariates. A smooth that bends away from "
            "zero suggests a transformation or a spline."
        )
        caption += f" The first {len(shown)} of {len(graded)} are shown." * (shown != graded)
        yield picture(caption, plot_residuals(fit, "martingale", against=shown, label=0))


def influence(flags: Flags) -> Blocks:
    fit = flags.fit
    require_terms(fit)
    largest, count = flags.influence.max(), (flags.influence > INFLUENTIAL).any(axis=1).sum()
    flagged = (
        f"A move of more than {INFLUENTIAL} flags a row as influential ({counted(count, 'row')})."
    )
    yield Text(
        f"The most that one row moves a coefficient is about {largest.max():.2f} standard errors, "
        f"for {largest.idxmax()}. {flagged if count else ''}".strip()
    )
    shown, remark = _at_most(largest, "the most influential rows")
    caption = f"Each row's influence on each coefficient (dfbetas).{remark}"
    yield picture(caption, plot_influence(fit, terms=shown, label=flags.rows, id=flags.names))


def require_terms(fit: Fit) -> None:
    if not fit.coef.notna().any():
        raise OptionError("The model has no covariates.")


def _at_most(scores: "pd.Series[float]", reason: str) -> tuple[list[str], str]:
    """The terms with the highest scores, in their own order, and a remark if that is not all."""
    best = np.sort(np.argsort(-scores.to_numpy(), kind="stable")[:MOST_PANELS])
    remark = f" Of {len(scores)} terms, the {len(best)} with {reason} are shown."
    return list(scores.index[best]), remark if len(best) < len(scores) else ""
