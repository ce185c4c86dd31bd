"""Run the forward search of Noh, Mohamed and Taib."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.bridge import Call, RObject, call, versions
from pybridge.errors import DataError, OptionError, check_choice, strict_arguments
from pybridge.models.cox import CoxFit
from pybridge.models.estimates import Floats
from pybridge.models.replies import parsed
from pybridge.models.specification import r_limits
from pybridge.outlier_detection.design import design_of, require_covariates
from pybridge.outlier_detection.search_result import VARIANCE, ForwardSearch

BASELINES = ("cox", "product")
USUAL_STARTS = (0.75, 0.8, 0.85, 0.9, 0.95)


class _Run(NamedTuple):
    """One search in R. `row`, `step` and `enters` describe each move of a row."""

    start: int
    path: Floats
    """For each subset size: the coefficients, the variance and the number of events."""
    row: NDArray[np.int64]
    step: Floats
    enters: NDArray[np.bool_]


@strict_arguments
def forward_search(
    fit: CoxFit, start: float | None = None, *, baseline: str = "cox"
) -> ForwardSearch:
    """Follow a Cox fit as its rows enter, from those that it describes best to the worst.

    The candidates are a screen: clean data has them too. `outliers` is a test.

    Parameters
    ----------
    fit
        A result of `coxph`.
    start
        The first subset's size, as a count or a fraction. By default it is the number of rows whose
        leave-one-out coefficients are typical, raised if the search would collapse from there.
    baseline
        The baseline hazard in the residuals: "cox" for survival's, or "product" for the paper's
        product form.

    Returns
    -------
    ForwardSearch
        Each statistic at each subset size, and the `candidates`.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
    >>> pb.forward_search(fit, start=0.9).start
    123
    """
    search = _prepare(fit, baseline, "forward_search")
    if start is not None:
        return _result(fit, baseline, _from_given(search, _as_count(start, fit.n)))
    by_rule = int(call("outliers$default_start", search)[0])
    return _result(fit, baseline, _stable_run(search, by_rule), by_rule)


@strict_arguments
def candidates_by_start(
    fit: CoxFit,
    starts: Iterable[float] | None = None,
    *,
    statistics: str | Iterable[str] | None = None,
    baseline: str = "cox",
) -> pd.DataFrame:
    """Show which rows are candidates from which start of the forward search.

    Parameters
    ----------
    fit
        A result of `coxph`.
    starts
        Counts or fractions. By default, those of 75%, 80%, ..., 95% that do not collapse.
    statistics
        The names of one or more coefficients, or "residual variance". None stands for all of them.
    baseline
        The baseline hazard in the residuals: "cox" for survival's, or "product" for the paper's
        product form.

    Returns
    -------
    DataFrame
        A row for each candidate, and a true or false column for each start.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.coxph("Surv(time, status) ~ karno", pb.datasets.survival("veteran"))
    >>> pb.candidates_by_start(fit, [0.9, 0.95]).columns.tolist()
    [123, 130]
    """
    search = _prepare(fit, baseline, "candidates_by_start")
    if starts is None:
        sizes = sorted({min(round(share * fit.n), fit.n - 2) for share in USUAL_STARTS})
        runs = [run for size in sizes if (run := _run(search, size))]
        runs = runs or [_stable_run(search, sizes[-1])]
    else:
        given = list(starts) if isinstance(starts, Iterable) else []
        if not given:
            raise OptionError("starts must be a list of counts or fractions, as in [0.8, 0.9].")
        runs = [_from_given(search, size) for size in sorted({_as_count(s, fit.n) for s in given})]
    chosen = list(statistics) if pd.api.types.is_list_like(statistics) else statistics  # type: ignore[arg-type]
    marks = pd.DataFrame(index=range(fit.rows.total))
    for result in (_result(fit, baseline, run) for run in runs):
        marks[result.start] = marks.index.isin(result.candidate_positions(chosen))
    return marks.set_axis(fit.rows.index)[marks.any(axis=1).to_numpy()].rename_axis(columns="start")


def _prepare(fit: CoxFit, baseline: str, function: str) -> RObject:
    require_covariates(fit, function)
    check_choice("baseline", baseline, BASELINES)
    if fit.n < 4 or fit.nevent < 2:
        raise DataError("A forward search needs at least four rows and two events.")
    model, options = fit.specification.r_object, (fit.ties, baseline, r_limits(), f"{function}()")
    return RObject(Call("outliers$checked_search", model, design_of(fit), *options))


def _as_count(start: Any, rows: int) -> int:
    is_fraction = isinstance(start, Real) and 0 < float(start) < 1
    count = round(float(start) * rows) if is_fraction else start
    # The cut-off takes a standard deviation, so there must be two steps.
    if not isinstance(count, Integral) or not 2 <= int(count) <= rows - 2:
        raise OptionError(
            f"start={start!r} must be a count from 2 to {rows - 2:,}, or a fraction of the "
            f"{rows:,} rows that gives one, such as 0.9."
        )
    return int(count)


def _run(search: RObject, start: int) -> _Run | None:
    """None if the search collapses from this start."""
    found = call("outliers$search_from", search, start)
    return parsed(_Run, found) if found else None


def _stable_run(search: RObject, least: int) -> _Run:
    return parsed(_Run, call("outliers$stable_search", search, least))


def _from_given(search: RObject, start: int) -> _Run:
    if found := _run(search, start):
        return found
    works = _stable_run(search, start + 1).start
    raise OptionError(
        f"The forward search collapses from start={start}: the subset sheds its events, or a "
        f"coefficient runs off to infinity. start={works} works."
    )


def _result(fit: CoxFit, baseline: str, found: _Run, by_rule: int | None = None) -> ForwardSearch:
    start = found.start
    sizes = pd.RangeIndex(start, fit.n + 1, name="m")
    terms = [term for term in fit.estimates.terms if term not in fit.aliased]
    columns = pd.Index([*terms, VARIANCE], name="statistic")
    positions = np.flatnonzero(fit.rows.used)[found.row - 1]
    moves = {"m": found.step.astype(int), "enters": found.enters, "position": positions}
    return ForwardSearch(
        formula=fit.formula,
        rows=fit.rows,
        warnings=fit.warnings,
        versions=versions(),
        fit=fit,
        start=start,
        start_by_rule=by_rule,
        baseline=baseline,
        statistics=pd.DataFrame(found.path[:, :-1], index=sizes, columns=columns),
        events=pd.Series(found.path[:, -1].astype(int), index=sizes, name="events"),
        moves=pd.DataFrame(moves, index=fit.rows.index[positions]),
    )
