"""Each row's residual, and its influence on each coefficient."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from pybridge.errors import DataError, OptionError, check_choice, strict_arguments
from pybridge.models import CoxFit, Fit, SurvregFit
from pybridge.models.diagnostics import observed_events, residual_smooth, row_residuals
from pybridge.models.estimates import Floats
from pybridge.replicates import check_count
from pybridge.report.plots.panels import Names, Panels, chosen, panels, require, returned
from pybridge.report.plots.points import draw_cloud, label_points
from pybridge.report.plots.style import BLUE, GUIDE, RED, name_axes, share_legend
from pybridge.report.rows import Ids, row_labels
from pybridge.results.labels import labelled

Label = int | pd.Series | NDArray[np.bool_]
MOST_LABELS = 10
COX_TYPES = ("deviance", "martingale")
PARAMETRIC_TYPES = ("deviance", "response", "working", "ldcase", "ldresp", "ldshape")
SMOOTHED = ("martingale", "working")
INFLUENCES = {"dfbetas": "Change, in standard errors", "dfbeta": "Change in the coefficient"}


@strict_arguments
def plot_residuals(
    fit: CoxFit | SurvregFit,
    type: str = "deviance",
    *,
    ax: Panels = None,
    against: Names = None,
    label: Label = 3,
    id: Ids = None,
) -> Panels:
    """Draw each row's residual against the linear predictor, or against covariates.

    Martingale and working residuals, whose mean is zero under the model, get a lowess smooth.

    Parameters
    ----------
    fit
        A result of `coxph` or `survreg`.
    type
        "deviance"; for a Cox fit also "martingale"; for a parametric one also "response",
        "working", "ldcase", "ldresp" or "ldshape".
    ax
        The matplotlib axes to draw on: one for each panel, or one to divide. By default, a new
        figure is made.
    against
        One or more numeric columns that the fit used, each for its own panel.
    label
        How many of the largest to name, or a mask of the rows that may be named.
    id
        The rows' labels, in place of the data's index: a value for each row, or the name of a
        column that the fit used.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
    >>> ax = pb.plots.plot_residuals(fit, "martingale", against="age")
    """
    require(fit, Fit, "plot_residuals()", "coxph() or survreg()")
    check_choice("type", type, COX_TYPES if isinstance(fit, CoxFit) else PARAMETRIC_TYPES)
    names, nameable = row_labels(fit, id), _nameable(label, fit)
    y = row_residuals(fit, type)
    across = _across(fit, against)
    is_event = observed_events(fit)
    kind = f"Likelihood displacement ({type})" if type[:2] == "ld" else f"{type.title()} residual"
    axes = panels(ax, len(across))
    for each, (name, x) in zip(axes, across.items(), strict=True):
        known = np.isfinite(x) & np.isfinite(y)
        _draw_residuals(each, x[known], y[known], is_event[known], type in SMOOTHED)
        name_axes(each, labelled(name, fit.specification.labels()), kind)
        _label_largest(each, x, y, names, *nameable)
    share_legend(axes, is_own_figure=ax is None)
    return returned(axes)


def _draw_residuals(
    ax: Axes, x: Floats, y: Floats, is_event: NDArray[np.bool_], smooth: bool
) -> None:
    ax.axhline(0, **GUIDE)
    for name, rows, colour, marker in (
        ("Event", is_event, RED, "o"),
        ("Censored", ~is_event, BLUE, "^"),
    ):
        if rows.any():
            draw_cloud(ax, x[rows], y[rows], color=colour, marker=marker, label=name)
    if smooth and len(np.unique(x)) > 2:
        ax.plot(*residual_smooth(x, y), color="black", linewidth=1.6, label="Lowess smooth")


@strict_arguments
def plot_influence(
    fit: CoxFit | SurvregFit,
    type: str = "dfbetas",
    *,
    ax: Panels = None,
    terms: Names = None,
    label: Label = 3,
    id: Ids = None,
) -> Panels:
    """Draw how much each row moves each coefficient, in a panel for each coefficient.

    Parameters
    ----------
    fit
        A result of `coxph` or `survreg`.
    type
        "dfbetas", in standard errors, or "dfbeta", in the coefficient's own unit.
    ax
        The matplotlib axes to draw on: one for each panel, or one to divide. By default, a new
        figure is made.
    terms
        The coefficients to draw, in order. By default, all.
    label
        How many of the largest to name, or a mask of the rows that may be named.
    id
        The rows' labels, in place of the data's index: a value for each row, or the name of a
        column that the fit used.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
    >>> ax = pb.plots.plot_influence(fit, terms="age")
    """
    require(fit, Fit, "plot_influence()", "coxph() or survreg()")
    check_choice("type", type, INFLUENCES)
    names, nameable = row_labels(fit, id), _nameable(label, fit)
    estimable = np.flatnonzero(fit.coef.notna())
    positions = estimable[chosen("terms", terms, list(fit.coef.index[estimable]))]
    changes = row_residuals(fit, type)
    x = np.arange(1.0, len(changes) + 1)
    axes = panels(ax, len(positions))
    for each, position in zip(axes, positions, strict=True):
        each.axhline(0, **GUIDE)
        draw_cloud(each, x, changes[:, position])
        term = labelled(fit.coef.index[position], fit.specification.labels())
        name_axes(each, "Position in the data", INFLUENCES[type], term)
        each.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 2.5, 5, 10]))
        _label_largest(each, x, changes[:, position], names, *nameable)
    return returned(axes)


def _across(fit: CoxFit | SurvregFit, against: Names) -> dict[str, Floats]:
    if against is None:
        return {"Linear predictor": fit.predict(type="lp").to_numpy()}
    data = fit.data
    data = data.iloc[:, chosen("against", against, list(data.columns))]
    for name in data:
        if not pd.api.types.is_numeric_dtype(data[name]):
            raise DataError(f"against={name!r} must be a column of numbers.")
    return {str(name): data[name].to_numpy(dtype=float, na_value=np.nan) for name in data}


def _nameable(label: Label, fit: Fit) -> tuple[NDArray[np.bool_], int]:
    """The rows that may be named, and how many of them."""
    rows = fit.rows.total
    if np.ndim(label) == 0:
        check_count("label", label, least=0)
        return np.ones(rows, dtype=bool), int(np.asarray(label))
    mask = np.asarray(label)
    is_aligned = not isinstance(label, pd.Series) or label.index.equals(fit.rows.index)
    if mask.dtype != bool or mask.shape != (rows,) or not is_aligned:
        raise OptionError("`label` is a count, or True or False for each row of the fitted data.")
    return mask, MOST_LABELS


def _label_largest(
    ax: Axes, x: Floats, y: Floats, names: "pd.Index[Any]", among: NDArray[np.bool_], count: int
) -> None:
    if not count:
        return
    known = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & among)
    largest = known[np.argsort(-np.abs(y[known]), kind="stable")[:count]]
    if len(largest):
        ax.plot(x[largest], y[largest], "o", color="black", fillstyle="none", ms=5.5, mew=0.7)
    label_points(ax, x[largest], y[largest], list(map(str, names[largest])))
