"""`pb.validate`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pybridge.bridge import Call, RObject, evaluate, versions
from pybridge.errors import OptionError, check_choice, check_level, strict_arguments
from pybridge.models.estimates import wald_table
from pybridge.models.fit import Fit, checked_times
from pybridge.models.levels import level_text
from pybridge.models.specification import Rows
from pybridge.replicates.running import check_count

from .measures import RANKING, wanted_measures
from .optimism import estimate_optimism
from .predictions import Judging, Models, Prediction, keyed
from .result import Validation, with_names

REPLICATES = 200


@strict_arguments
def validate(
    model: Models,
    newdata: Any = None,
    *,
    times: Sequence[float],
    etype: object = None,
    thresholds: Sequence[float] | None = None,
    measures: Sequence[str] | None = None,
    calibration: str | None = None,
    outcome: str | None = None,
    weights: str | None = None,
    cluster: str | None = None,
    subset: str | None = None,
    conf_level: float = 0.95,
    replicates: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Validation:
    """Judge predicted risks: their discrimination, calibration, accuracy and net benefit.

    Every measure is of the risk by one of `times`, and uses the follow-up to that time. Censoring
    is taken to be independent of the covariates. Several models are scored on the rows that all of
    them can predict, and compared in pairs.

    Parameters
    ----------
    model
        A fit from `coxph`, `survreg` or `crr`; a formula whose terms are columns of risks, such as
        "Surv(time, status) ~ risk", or "... ~ cbind(risk_1, risk_5)" for two times; or a list or
        dictionary of those.
    newdata
        A table with one row for each subject. Without it, the fits are judged on their own rows,
        and each estimate is corrected for optimism by the bootstrap.
    times
        The times by which risk is predicted, in the unit of the outcome.
    etype
        With competing events, the one whose risk is predicted. A `crr` fit brings its own.
    thresholds
        The risks at which to give the net benefit of treating, such as [0.1, 0.2].
    measures
        Any of "harrell_c", "uno_c", "auc", "brier", "ipa", "observed_expected",
        "calibration_slope" and "ici". By default, all.
    calibration
        The model behind the calibration slope and curve: "cox", or "binomial" for the outcome at
        that time. By default it is "cox", unless events compete or a fit's hazards are not
        proportional.
    outcome
        The fits' outcome in `newdata`, such as "Surv(years, died)". By default, each fit's own.
    weights
        The column of `newdata` that holds sampling weights.
    cluster
        The column of `newdata` that groups correlated rows. By default, the fit's, if it is there.
    subset
        An R condition that chooses rows of `newdata`, such as "age > 50".
    conf_level
        The level of the confidence intervals.
    replicates
        Without `newdata`, the number of resamples: 200 by default, or 0 for apparent values alone.
    seed
        The seed of the resamples.
    n_jobs
        The number of processes, or -1 for one on each core. By default, all cores are used once the
        resamples would take over ten seconds.
    scheduler
        A Dask client or the address of its scheduler, to run on a cluster.
    progress
        Whether to show a progress bar.

    Returns
    -------
    Validation
        Its `tidy()` has the measures, `differences` the paired comparisons, and `plot()` draws the
        calibration, ROC and decision curves.

    Examples
    --------
    >>> import pybridge as pb
    >>> gbsg = pb.datasets.survival("gbsg")
    >>> fit = pb.coxph("Surv(rfstime, status) ~ size + nodes + pgr", gbsg[::2])
    >>> found = pb.validate(fit, gbsg[1::2], times=[1000], measures=["auc", "brier"])
    >>> found.tidy()["estimate"].round(2).tolist()
    [0.73, 0.21]
    """
    models = keyed(model)
    fits = [each for _, each in models if isinstance(each, Fit)]
    asked, wanted = checked_times(times), wanted_measures(measures, thresholds)
    check_level("conf_level", conf_level)
    _check_options(asked, calibration, outcome, fits)
    replicates = _replicate_count(replicates, newdata)
    event = _event(etype, fits)
    columns = {"weights": weights, "cluster": cluster, "subset": subset}
    is_ranking = set(wanted["measure"]) <= RANKING
    predictions = Judging(newdata, asked, event, outcome, columns, is_ranking).predictions(models)
    index, made = predictions[0].index, [each.r_object for each in predictions]
    sample = RObject(Call("validate$validation_sample", made, asked, event, calibration))
    described, warnings = evaluate(Call("validate$describe_sample", sample), index)
    rows, optimism = Rows.from_r(described, index), None
    if replicates:
        arguments = {"sample": sample, "predictions": made, "etype": event, "wanted": wanted}
        running = {"seed": seed, "n_jobs": n_jobs, "scheduler": scheduler, "progress": progress}
        optimism, notes = estimate_optimism(fits, replicates, arguments, running)
        rows, replicates = rows.with_notes(notes), len(optimism)
    request = Call("validate$validation_tables", sample, wanted, conf_level, optimism)
    tables, warnings = evaluate(request, index, warnings)
    names, horizons = tuple(each.name for each in predictions), tuple(asked.tolist())
    scores, differences = (
        _labelled(table, names, horizons, wanted, is_own=newdata is None)
        for table in (tables["scores"], _with_tests(tables, conf_level, newdata))
    )
    return Validation(
        formula=_formulas(predictions),
        rows=rows,
        warnings=warnings,
        versions=versions(),
        models=names,
        times=horizons,
        etype=event,
        conf_level=conf_level,
        calibration=described["calibration"].item(),
        replicates=replicates if newdata is None else None,
        subset=fits[0].options.get("subset") if newdata is None else subset,
        differences=differences,
        counts=described["counts"].astype(int).set_axis(pd.Index(asked, name="time")).reset_index(),
        _scores=scores,
        _sample=sample,
    )


def _check_options(times: Any, calibration: str | None, outcome: Any, fits: list[Fit]) -> None:
    if len(set(times)) < len(times):
        raise OptionError("`times` holds one time twice.")
    if calibration is not None:
        check_choice("calibration", calibration, ("cox", "binomial"))
    if outcome is not None and not (fits and isinstance(outcome, str) and "~" not in outcome):
        raise OptionError('`outcome` goes with fits, and is text such as "Surv(years, died)".')


def _replicate_count(replicates: int | None, newdata: Any) -> int:
    if replicates is None:
        return REPLICATES if newdata is None else 0
    check_count("replicates", replicates, least=0)
    if replicates and newdata is not None:
        raise OptionError("`replicates` correct a fit on its own rows. New data needs none.")
    return replicates


def _event(etype: object, fits: list[Fit]) -> str | None:
    own = [fit.options["etype"] for fit in fits if fit.r_function == "crr"]
    events = list(dict.fromkeys(filter(None, [level_text(etype), *own])))
    if len(events) > 1:
        raise OptionError(
            f"One validation is of one event, but `etype` and the crr() fits name {events}."
        )
    return events[0] if events else None


def _formulas(predictions: Sequence[Prediction]) -> str:
    if len({each.formula for each in predictions}) == 1:
        return predictions[0].formula
    return "; ".join(f"({each.name}) {each.formula}" for each in predictions)


def _with_tests(tables: dict[str, Any], conf_level: float, newdata: Any) -> pd.DataFrame:
    differences: pd.DataFrame | None = tables["differences"]
    if differences is None:
        differences = tables["scores"][:0].assign(reference=1)
    estimates, errors = (differences[name].to_numpy() for name in ("estimate", "std_error"))
    wald = wald_table([""] * len(errors), estimates, errors, False, conf_level)
    # On the fits' own rows, the difference between nested models is not normal under the null.
    p_value = float("nan") if newdata is None else wald["p_value"]
    return differences.assign(**wald[["conf_low", "conf_high"]], p_value=p_value)


def _labelled(
    table: pd.DataFrame,
    models: Sequence[str],
    times: Sequence[float],
    wanted: pd.DataFrame,
    is_own: bool,
) -> pd.DataFrame:
    order = [name for name in ("model", "reference", "time", "wanted") if name in table]
    table = with_names(table.sort_values(order, ignore_index=True), models, times)
    table = table.join(wanted.set_axis(wanted.index + 1.0), on="wanted")
    columns = ["model", "reference", "measure", "time", "estimate", "std_error", "conf_low"]
    columns += ["conf_high", "p_value", *["apparent", "optimism"] * is_own]
    columns += ["threshold"] * bool(wanted["threshold"].notna().any())
    return table[[name for name in columns if name in table]]
