"""A test for outlying rows that resists masking and holds its family-wise error rate."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.bridge import Call, RObject, call, versions
from pybridge.errors import OptionError, check_level, strict_arguments
from pybridge.models.cox import CoxFit
from pybridge.models.estimates import Floats
from pybridge.models.parametric import SurvregFit
from pybridge.models.replies import parsed
from pybridge.outlier_detection.calibrated_result import DIRECTIONS, Outliers
from pybridge.outlier_detection.design import (
    check_replicates,
    on_clean_data,
    require_independent_rows,
    tested_design,
)
from pybridge.outlier_detection.refitting import recoded_terms, refit_without
from pybridge.replicates import run_replicates


class _RowTests(NamedTuple):
    """R's test of each row that the fit used."""

    time: Floats
    event: NDArray[np.bool_]
    expected: Floats
    late: NDArray[np.bool_]
    """Whether the row leans towards living too long."""
    statistic: Floats
    adjusted: Floats
    trusted: NDArray[np.bool_]
    """The rows that the robust fit rests on."""
    in_group: NDArray[np.bool_]
    is_last_row: NDArray[np.bool_]
    baseline_events: int


@strict_arguments
def outliers(
    fit: CoxFit | SurvregFit,
    alpha: float = 0.05,
    seed: int = 0,
    *,
    replicates: int | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Outliers:
    """Test each row for dying too early or living too long.

    Rows are judged against a robust fit, so that outliers do not hide one another. A subject with
    several rows under one `id` is judged as a whole. Where a change of model that the data support
    clears a flag, `explained_by` names it. Rows that are too many to be chance are marked
    `in_group`, even if none of them can be flagged. No row is removed from `fit`.

    Parameters
    ----------
    fit
        A result of `coxph` or `survreg`.
    alpha
        The family-wise error: the chance of flagging any row in clean data.
    seed
        Fixes the random numbers of `replicates`.
    replicates
        Calibrate the adjusted p-values on this many simulated clean data sets. By default they are
        computed, and no random number is drawn. It needs a Cox model of independent,
        unweighted rows.
    n_jobs
        The number of processes, or -1 for one on each core. By default, all cores are used once the
        work would take over ten seconds.
    scheduler
        A Dask client or the address of its scheduler, to run on a cluster.
    progress
        Whether to show a progress bar.

    Returns
    -------
    Outliers
        Each row's test in `table`, the `flagged` rows, those of them that are `unexplained`, and
        the `refit` without the flagged rows and any group.

    Examples
    --------
    >>> import pybridge as pb
    >>> veteran = pb.datasets.survival("veteran")
    >>> fit = pb.coxph("Surv(time, status) ~ trt + celltype + karno + age", veteran)
    >>> pb.outliers(fit).flagged.tolist()
    [43]
    """
    design = tested_design(fit)
    check_level("alpha", alpha)
    if replicates is not None:
        check_replicates(replicates, math.ceil(1 / alpha) - 1)
        if not isinstance(fit, CoxFit):
            raise OptionError("`replicates` is for Cox models. Leave it out for a parametric fit.")
        require_independent_rows(fit, "Calibration by `replicates`")
    found = parsed(_RowTests, call("outliers$outlier_test", design))
    adjusted = found.adjusted
    if replicates is not None:
        sampler = RObject(Call("outliers$clean_data_sampler", design, found.trusted))
        running = {"seed": seed, "n_jobs": n_jobs, "scheduler": scheduler, "progress": progress}
        adjusted = _calibrated(adjusted, sampler, replicates, running)
    table = _per_row(fit, found, fit.rows.spread(adjusted), alpha)
    flagged = table["flagged"].to_numpy()
    explained_by = np.full(len(table), "", dtype=object)
    if flagged.any():
        # A flag from `replicates` is cleared only if its computed p-value rises too.
        limit = np.where(adjusted <= alpha, np.maximum(found.adjusted, alpha), np.nan)
        # Long survivors far from a flag are taken back, or no data would show effects that fade.
        trusted = found.trusted | (found.late & (found.adjusted > 0.5))
        explain = "outliers$explain_flags"
        explained_by[fit.rows.used] = call(explain, design, trusted, found.late, limit)
    in_group = fit.rows.spread(found.in_group) == 1
    for direction in DIRECTIONS:  # a group whose flags are all the model's fault is so too
        members = in_group & (table["direction"] == direction).to_numpy()
        if (members & flagged).any() and (explained_by[members & flagged] != "").all():
            in_group &= ~members
    left_out = flagged | in_group
    refit = refit_without(fit, left_out) if left_out.any() else fit
    in_refit = fit.rows.used & ~left_out
    return Outliers(
        formula=fit.formula,
        rows=fit.rows,
        warnings=tuple(dict.fromkeys([*fit.warnings, *refit.warnings])),
        versions=versions(),
        fit=fit,
        refit=refit,
        alpha=alpha,
        replicates=replicates,
        table=table.assign(explained_by=explained_by, in_group=in_group, in_refit=in_refit),
        is_last_row=fit.rows.spread(found.is_last_row) == 1,
        recoded=tuple(recoded_terms(fit, refit, in_refit)) if left_out.any() else (),
        baseline_events=found.baseline_events,
    )


def _calibrated(
    adjusted: NDArray[np.float64], sampler: RObject, replicates: int, running: Mapping[str, Any]
) -> NDArray[np.float64]:
    """How often clean data has a row as extreme, counting the real data among the simulated."""
    replicate = on_clean_data("simulated_least_p", sampler, len(adjusted))
    runs = run_replicates(replicate, replicates, description="Calibration", **running)
    as_extreme = np.searchsorted(np.sort(np.concatenate(runs)), adjusted, side="right")
    return (1.0 + as_extreme) / (1 + replicates)


def _per_row(
    fit: CoxFit | SurvregFit, found: _RowTests, adjusted: NDArray[np.float64], alpha: float
) -> pd.DataFrame:
    spread = fit.rows.spread
    sides = np.nan_to_num(spread(found.late), nan=-1).astype(int)
    statistic = spread(found.statistic)
    columns = {
        **{name: spread(getattr(found, name)) for name in ("time", "event", "expected")},
        "direction": pd.Categorical.from_codes(sides, pd.Index(DIRECTIONS)),
        "statistic": statistic,
        "p_value": np.exp(-statistic),
        "p_adjusted": adjusted,
        "flagged": adjusted <= alpha,
    }
    return pd.DataFrame(columns, index=fit.rows.index)
