"""What a validation shows: its tables, sentences and plots."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pybridge.results import Column, Plot, Table
from pybridge.results.numerals import interval_text, percent, time_text
from pybridge.results.table import with_interval

from .measures import LABELS, RANKING

if TYPE_CHECKING:
    from .result import Validation

FEW = 20
HEADLINES = {
    "auc": "AUC",
    "observed_expected": "observed/expected",
    "calibration_slope": "calibration slope",
}
CALIBRATION_MODELS = {"cox": "a Cox model", "binomial": "a binomial model of the outcome"}
PLOTS = {
    "calibration": "Observed risk, smoothed by a three-knot spline, against predicted risk, with "
    "pointwise {level} intervals. The ticks mark the percentiles of the predicted risks.",
    "roc": "ROC curves. Cases have had the event by that time, and all others are controls.",
    "decision": "The net benefit of treating those whose risk reaches each threshold.",
}


def view_parts(result: "Validation") -> dict[str, Any]:
    level = result.conf_level
    estimate = "Estimate" if result.replicates is None else "Corrected"
    counts = Table(
        result.counts,
        "Follow-up",
        caption="The rows by their state at each time.",
        columns={
            "n_competing": Column("Competing", "count"),
            "n_censored": Column("Censored", "count"),
        },
    )
    tables = {"measures": _table(result, result.tidy(), "Measures", estimate)}
    exports = {"measures": Table(result.tidy)}
    if len(result.differences):
        tables["differences"] = _table(result, result.differences, "Differences", "Difference")
        exports["differences"] = Table(result.differences)
    shown = (
        counts if result.etype else replace(counts, source=counts.frame.drop(columns="n_competing"))
    )
    remark = " No curve is corrected for optimism." * (result.replicates is not None)
    return {
        "tables": {**tables, "counts": shown},
        "exports": {**exports, "counts": counts},
        "notes": list(_notes(result)),
        "plots": [
            Plot(caption.format(level=percent(level)) + remark, partial(result.plot, kind))
            for kind, caption in PLOTS.items()
        ],
        "values": {
            "etype": result.etype,
            "conf_level": level,
            "calibration": result.calibration,
            "replicates": result.replicates,
        },
        "headlines": lambda: [*_headlines(result), *findings(result)],
    }


def _table(result: "Validation", table: pd.DataFrame, title: str, heading: str) -> Table:
    unshown = ["std_error", "threshold", "optimism", *["model"] * (len(result.models) == 1)]
    if result.replicates is not None:
        unshown.append("p_value")
    if result.replicates == 0:
        unshown.append("apparent")
        heading = f"Apparent {heading.lower()}" if "reference" in table else "Apparent"
    frame = table.assign(measure=_labels(table)).drop(columns=unshown, errors="ignore")
    first = [
        name for name in ("model", "reference", "time", "measure", "apparent") if name in frame
    ]
    columns = {"estimate": with_interval(heading, result.conf_level)}
    caption = "Each model minus its reference." if "reference" in table else _subject(result)
    frame = frame[[*first, *frame.columns.drop(first)]]
    return Table(frame, title, caption=caption, columns=columns)


def _subject(result: "Validation") -> str:
    event = "" if result.etype is None else f" of the event {result.etype}"
    return f"The performance of the predicted risk{event}, by each time."


def _labels(table: pd.DataFrame) -> list[str]:
    rows: Any = table.itertuples()
    return [LABELS.get(row.measure) or f"Net benefit at {percent(row.threshold)}" for row in rows]


def _headlines(result: "Validation") -> Iterator[str]:
    table = result.tidy().dropna(subset="estimate")
    table = table[table["measure"].isin(list(HEADLINES))]
    for _, part in table.groupby(["model", "time"], sort=False):
        rows: list[Any] = list(part.itertuples())
        values = "; ".join(
            f"{HEADLINES[row.measure]} {interval_text(row.estimate, row.conf_low, row.conf_high)}"
            for row in rows
        )
        start = f"Model {rows[0].model}, at" if len(result.models) > 1 else "At"
        yield f"{start} time {time_text(rows[0].time)}: {values}."


def findings(result: "Validation") -> list[str]:
    table, lines = result.tidy(), []
    if result.replicates:
        lines.append(f"Estimates are corrected for optimism by {result.replicates:,} resamples.")
    elif result.replicates == 0:
        lines.append("These are apparent values, on the rows that were fitted, and so optimistic.")
    counts = result.counts
    lines += [
        f"By time {time_text(time)} fewer than {FEW} subjects have had the event, or remain at "
        "risk, so the intervals may be too narrow."
        for time in counts["time"][counts[["n_events", "n_risk"]].min(axis=1) < FEW]
    ]
    if result.replicates:
        ranking = table[table["measure"].isin(list(RANKING))]
        is_overfitted = ranking["optimism"] > np.maximum((ranking["apparent"] - 0.5) / 3, 0.05)
        lines += [
            f"Model {model} is badly overfitted, so even its corrected values are too good. A "
            "model of pure noise keeps about a third of its apparent lead over chance."
            for model in ranking.loc[is_overfitted, "model"].unique()
        ]
    backwards = table["measure"].isin(["auc", "harrell_c"]) & (table["conf_high"] < 0.5)
    lines += [
        f"Model {model} gives higher risks to those who fare better. Are they survival "
        "probabilities?"
        for model in table.loc[backwards, "model"].unique()
    ]
    if undefined := list(dict.fromkeys(_labels(table[table["estimate"].isna()]))):
        lines.append(
            f"Not estimable in some rows: {', '.join(undefined)}. The risks are all equal or "
            "separate the outcomes, or too few subjects are followed for that long."
        )
    return lines


def _notes(result: "Validation") -> Iterator[str]:
    measures = set(result.tidy()["measure"])
    if result.etype is not None:
        yield f"The risk is the cumulative incidence of {result.etype}. Other events compete."
    if measures & {"calibration_slope", "ici"}:
        yield (
            f"The calibration slope and ICI come from {CALIBRATION_MODELS[result.calibration]}, on "
            "the complementary log-log of the risk."
        )
