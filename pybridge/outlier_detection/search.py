"""Run the forward search of Noh, Mohamed and Taib."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge import Call, RObject, call, versions
from pybridge.errors import DataError, OptionError, check_choice, strict_arguments
from pybridge.models.cox import CoxFit
from pybridge.models.specification import r_limits
from pybridge.outlier_detection.design import design_of, require_covariates
from pybridge.outlier_detection.search_result import VARIANCE, ForwardSearch

BASELINES = ("cox", "product")
USUAL_STARTS = (0.75, 0.8, 0.85, 0.9, 0.95)


@strict_arguments
def forward_search(
    fit: CoxFit, start: float | None = None, *, baseline: str = "cox"
) -> ForwardSearch:
    """Follow a Cox fit as its rows enter, from those that it describes best to the worst.

    `start` is the first subset's size, as a count or a fraction. By default it is the number of
    rows whose leave-one-out coefficients are typical, raised if the search would collapse from
    there. `baseline="product"` takes residuals from the paper's product-form baseline hazard in
    place of survival's.

    The candidates are a screen: clean data has them too. `outliers` is a test.
    """
    search = _prepare(fit, baseline, "forward_search")
    if start is not None:
        return _result(fit, baseline, _from_given(search, _as_count(start, fit.n)))
    by_rule = int(call("default_start", search)[0])
    return _result(fit, baseline, call("stable_search", search, by_rule), by_rule)


@strict_arguments
def candidates_by_start(
    fit: CoxFit,
    starts: Iterable[float] | None = None,
    *,
    statistics: str | Iterable[str] | None = None,
    baseline: str = "cox",
) -> pd.DataFrame:
    """Which rows are candidates from which start, with a column for each start.

    `starts` are counts or fractions; by default, those of 75%, 80%, ..., 95% that do not collapse.
    `statistics` is as in `ForwardSearch.candidates_from`.
    """
    search = _prepare(fit, baseline, "candidates_by_start")
    if starts is None:
        sizes = sorted({min(round(share * fit.n), fit.n - 2) for share in USUAL_STARTS})
        runs = [run for size in sizes if (run := call("search_from", search, size))]
        runs = runs or [call("stable_search", search, sizes[-1])]
    else:
        given = list(starts) if isinstance(starts, Iterable) else []
        if not given:
            raise OptionError("starts must be a list of counts or fractions, as in [0.8, 0.9].")
        runs = [_from_given(search, size) for size in sorted({_as_count(s, fit.n) for s in given})]
    chosen = list(statistics) if pd.api.types.is_list_like(statistics) else statistics  # type: ignore[arg-type]
    marks = pd.DataFrame(index=range(len(fit.rows.index)))
    for result in (_result(fit, baseline, run) for run in runs):
        marks[result.start] = marks.index.isin(result.candidate_positions(chosen))
    return marks.set_axis(fit.rows.index)[marks.any(axis=1).to_numpy()].rename_axis(columns="start")


def _prepare(fit: CoxFit, baseline: str, function: str) -> RObject:
    require_covariates(fit, function)
    check_choice("baseline", baseline, BASELINES)
    if fit.n < 4 or fit.nevent < 2:
        raise DataError("A forward search needs at least four rows and two events.")
    call("check_search_size", fit.n, r_limits())
    return RObject(Call("new_search", design_of(fit), fit.ties, baseline))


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


def _from_given(search: RObject, start: int) -> Any:
    if found := call("search_from", search, start):
        return found
    works = int(call("stable_search", search, start + 1)["start"][0])
    raise OptionError(
        f"The forward search collapses from start={start}: the subset sheds its events, or a "
        f"coefficient runs off to infinity. start={works} works."
    )


def _result(
    fit: CoxFit, baseline: str, found: Mapping[str, Any], by_rule: int | None = None
) -> ForwardSearch:
    start = int(found["start"][0])
    sizes = pd.RangeIndex(start, fit.n + 1, name="m")
    terms = [term for term in fit.estimates.terms if term not in fit.aliased]
    columns = pd.Index([*terms, VARIANCE], name="statistic")
    positions = np.flatnonzero(fit.rows.used)[found["row"] - 1]
    moves = {"m": found["step"].astype(int), "enters": found["enters"], "position": positions}
    return ForwardSearch(
        formula=fit.formula,
        rows=fit.rows,
        warnings=fit.warnings,
        versions=versions(),
        fit=fit,
        start=start,
        start_by_rule=by_rule,
        baseline=baseline,
        statistics=pd.DataFrame(found["path"][:, :-1], index=sizes, columns=columns),
        events=pd.Series(found["path"][:, -1].astype(int), index=sizes, name="events"),
        moves=pd.DataFrame(moves, index=fit.rows.index[positions]),
    )
