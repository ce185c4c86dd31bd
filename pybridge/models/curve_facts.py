"""What plots and pages need to know of a set of curves."""

from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pybridge.bridge import call
from pybridge.errors import OptionError
from pybridge.models.description import has_special, outcome_type
from pybridge.models.estimates import Floats
from pybridge.models.log_rank import LogRankTest, check_one_row_in_each_group, survdiff

if TYPE_CHECKING:
    from pybridge.models.cox import CoxFit
    from pybridge.models.curves import Curves

VALUES = ["estimate", "conf_low", "conf_high"]


def has_own_rows(curves: "Curves") -> bool:
    """Whether each curve has its own numbers at risk, which a curve from a Cox fit does not."""
    return curves.method in ("Kaplan-Meier", "Nelson-Aalen", "Aalen-Johansen")


def steps_of(curves: "Curves") -> pd.DataFrame:
    """`tidy()`, with a first row for each curve where it starts."""
    steps = curves.tidy()
    origin = call("curve_origin", curves.r_object).item()
    if curves.states:
        start = curves.at(origin).drop(columns="estimable")
    else:
        start = steps.drop_duplicates("curve").assign(time=origin, estimate=1.0, cumhaz=0.0)
        start = start.assign(cumhaz_std_error=0.0)
    limit = start["estimate"] if steps["conf_low"].notna().any() else np.nan
    start = start.assign(conf_low=limit, conf_high=limit, n_censor=0.0)
    joined = pd.concat([start, steps], ignore_index=True)
    # R counts a censored row only under its current state, but every state's line gets a mark.
    if curves.states:
        same_time = joined.groupby(["curve", "time"], observed=True)["n_censor"]
        joined["n_censor"] = same_time.transform("sum")
    return joined


def on_scale(steps: pd.DataFrame, fun: str, conf_level: float | None) -> pd.DataFrame:
    """The estimate and its limits on another scale; NaN where that is infinite."""
    values = steps[VALUES].to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        if fun == "event":
            values = 1 - values[:, [0, 2, 1]]
        elif fun == "cloglog":
            values = np.log(-np.log(values[:, [0, 2, 1]]))
        elif fun == "cumhaz":
            z = np.nan if conf_level is None else NormalDist().inv_cdf((1 + conf_level) / 2)
            margins = np.outer(steps["cumhaz_std_error"], [-z, z])
            hazard = steps[["cumhaz"]].to_numpy()
            values = np.column_stack([hazard, np.maximum(hazard + margins, 0)])
    values = np.where(np.isfinite(values), values, np.nan)
    return steps.assign(**dict(zip(VALUES, values.T, strict=True)))


def occupied_states(curves: "Curves") -> list[str]:
    """The states in which some row is at risk, as against those that are only entered."""
    return list(call("report$occupied_states", curves.r_object).tolist())


def numbers_at_risk(curves: "Curves", times: Floats) -> pd.DataFrame:
    """A row for each curve and a column for each time, counting each subject once."""
    found = curves.at(list(times))
    if curves.states:
        found = found[found["state"].isin(occupied_states(curves))]
    return found.groupby(["curve", "time"], observed=True)["n_risk"].sum().unstack("time")


def counts_so_far(curves: "Curves", column: str, times: Floats, states: Any) -> pd.DataFrame:
    """Events or censorings up to and at each time. Only entries to `states` count as events."""
    steps = curves.tidy()
    if curves.states and column == "n_event":
        steps = steps[steps["state"].isin(states)]
    counts = {
        time: steps[column]
        .where(steps["time"] <= time, 0)
        .groupby(steps["curve"], observed=True)
        .sum()
        for time in times
    }
    return pd.DataFrame(counts)


def interval_method(curves: "Curves") -> str:
    """The method of the confidence intervals, such as "log" or "log-log"."""
    return str(call("report$interval_method", curves.r_object).item())


def last_common_time(curves: "Curves") -> float:
    """The latest time at which every curve is known. One that has reached zero stays known."""
    last = curves.tidy().drop_duplicates(["curve", "state"], keep="last")
    is_open = (last["estimate"] > 0) | bool(curves.states)
    return float(last["time"][is_open].min() if is_open.any() else last["time"].max())


def log_rank_of(curves: "Curves") -> LogRankTest:
    """The log-rank test of the curves' formula and subset. Refused if it would ignore an option."""
    ignored = {"weights", "cluster", "id", "start_time"} & curves.options.keys()
    if curves.options.get("timefix") is False:
        ignored.add("timefix")
    if has_special(curves.specification, "cluster"):
        ignored.add("cluster")
    if ignored or outcome_type(curves.specification) != "right" or not has_own_rows(curves):
        cause = f"curves made with `{min(ignored)}`" if ignored else "these curves"
        raise OptionError(
            f"The log-rank test does not apply to {cause}: it compares one kind of event among "
            "independent, unweighted, right-censored rows. Use a Cox model's tests."
        )
    if "functions" in curves.options:
        raise OptionError("The log-rank test takes no `functions`. Make the groups a column.")
    if len(curves.glance()) < 2:
        raise OptionError("The log-rank test needs two or more curves.")
    _refuse_repeated_subjects(curves)
    return survdiff(curves.formula, curves.data, subset=curves.options.get("subset"))


def _refuse_repeated_subjects(curves: "Curves") -> None:
    if curves._subjects is not None:
        check_one_row_in_each_group(curves._subjects, curves.specification, curves.rows)


def cox_model_of(curves: "Curves") -> "CoxFit":
    """Each curve against the first, on the curves' own rows, weights and clusters."""
    from pybridge.models.cox import coxph  # which imports this module

    options, model = curves.options, curves.specification
    ignored = "start_time" in options or has_special(model, "cluster")
    if ignored or curves.states or not has_own_rows(curves) or len(curves.glance()) < 2:
        raise OptionError(
            "hazard_ratio=True compares two or more plain curves of one kind of event. For these "
            "curves, give a fit from coxph(), or text."
        )
    if outcome_type(model) == "right" and not {"id", "cluster"} & options.keys():
        _refuse_repeated_subjects(curves)
    groups = pd.Categorical(call("curve_groups", model.r_object))
    codes = np.full(curves.rows.total, -1)
    codes[curves.rows.used] = groups.codes
    data = curves.data.assign(**{".curve": pd.Categorical.from_codes(codes, groups.categories)})
    formula = call("updated_formula", model.r_object, ". ~ .curve").item()
    shared = ("subset", "weights", "cluster", "id", "robust", "timefix")
    return coxph(formula, data, **{name: options[name] for name in shared if name in options})
