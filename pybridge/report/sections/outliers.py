"""Outliers: the calibrated test, and the estimates without the rows that it points to."""

from typing import Any

import pandas as pd

from pybridge.models.description import in_formula_order
from pybridge.outlier_detection import Outliers
from pybridge.outlier_detection.calibrated_result import REFIT_COLUMNS, refit_estimates
from pybridge.render.page import Blocks, Text, findings_of
from pybridge.report.plots import plot_refit
from pybridge.report.sections.flags import Flags
from pybridge.results import Column, Plot, Table
from pybridge.results.numerals import p_clause

MOST_FLAGGED = 50
MOST_COLUMNS = 8


def outlier_test(flags: Flags) -> Blocks:
    found = flags.test
    count, least = len(found.flagged), p_clause(found.table["p_adjusted"].min())
    view = found.view()
    yield from findings_of(view)
    yield Text(
        f"Each {found.unit} is tested for an event too early or a survival too long, against a "
        "robust fit that leaves out the suspects. "
        + (
            "Where a change of model explains a flag, make that change and keep the row. Check any "
            "other flagged row at its source. The model above includes them all."
            if count
            else f"The row with the strongest evidence has an adjusted {least}."
        )
    )
    yield Plot(view.plots[0].caption, lambda: found.plot(id=flags.names))
    if found.refit.n < found.fit.n:
        yield _left_out(found, flags.names)
        yield Text("Their effect on the estimates", "heading")
        yield _effect(found)
        caption = "The estimates with and without these rows."
        yield Plot(caption, lambda: plot_refit(found))


def _left_out(found: Outliers, names: "pd.Index[Any]") -> Table:
    rows = found.table.reset_index(drop=True)
    rows = rows[rows["flagged"] | rows["in_group"]]
    rows = rows.sort_values("statistic", ascending=False, kind="stable")
    tests = rows[["direction", "expected", "p_adjusted"]]
    caption = (
        "The rows that the refit leaves out. Expected is the robust fit's number of events by that "
        "time."
    )
    if found.unit == "subject":
        tests = rows[["time"]].join(tests)
        caption = (
            "Every row of the subjects that the refit leaves out, with the verdict on their most "
            "surprising spell. Expected is the robust fit's number of events in that spell."
        )
    if not rows["flagged"].all():
        tests = tests.assign(verdict=rows["flagged"].map({True: "flagged", False: "in a group"}))
    if (rows["explained_by"] != "").any():
        tests = rows[["explained_by"]].join(tests)
    # The prefix keeps the user's columns apart from ours, whatever their names.
    recorded = in_formula_order(found.fit).reset_index(drop=True).iloc[rows.index, :MOST_COLUMNS]
    columns = {f"data {name}": Column(str(name), "text") for name in recorded}
    frame = tests.join(recorded.add_prefix("data "))
    frame.insert(0, "label", list(map(str, names[rows.index])))
    return Table(
        frame,
        caption,
        columns={
            "label": Column(str(names.name or "Row"), "text"),
            "explained_by": Column("Explained by", "text"),
            "verdict": Column("Verdict", "text"),
            "time": Column("Spell's end"),
            **columns,
        },
        most_rows=MOST_FLAGGED,
    )


def _effect(found: Outliers) -> Table:
    everyone, rest = refit_estimates(found)
    frame = found.comparison[["change"]].reindex(everyone.index)
    columns = {"change": REFIT_COLUMNS["change"]}
    measure = found.fit.measure
    for name, effects in ("Without them", rest), ("All rows", everyone):
        limits = f"{name} low", f"{name} high"
        frame = effects.set_axis([name, *limits], axis=1).join(frame, how="right")
        columns[name] = Column(name, "number" if measure == "Coefficient" else "ratio", limits)
    return Table(frame, f"{measure}s (95% CI) with and without those rows.", columns=columns)
