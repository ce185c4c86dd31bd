"""Outliers: the calibrated test, the estimates without the flagged rows."""

from typing import Any

import numpy as np
import pandas as pd

from pybridge.outlier_detection import Outliers
from pybridge.report.numerals import MISSING, counted, interval_text, p_clause, p_text, percent
from pybridge.report.page import Blocks, Text, picture, table
from pybridge.report.plots import plot_outliers, plot_refit
from pybridge.report.sections.data import in_formula_order
from pybridge.report.sections.flags import Flags

MOST_FLAGGED = 50
MOST_COLUMNS = 8


def outlier_test(flags: Flags) -> Blocks:
    found = flags.test
    count, least = len(found.flagged), p_clause(found.table["p_adjusted"].min())
    verdict = (
        f"The outlier test flags {counted(count, 'row')}"
        if count
        else "The outlier test flags no row"
    )
    yield Text(f"{verdict}, at a family-wise error of {percent(found.alpha)}.", "finding")
    yield Text(
        "Each row is tested for an event too early or a survival too long, against a robust fit in "
        "which outliers cannot hide one another. "
        + (
            "A flag may be a fault in the data or in the model: check these rows at their source. "
            "The model above includes them."
            if count
            else f"The row with the strongest evidence has an adjusted {least}."
        )
    )
    caption = (
        "The evidence against each row. Each direction is adjusted for the number of rows that "
        "could have been as extreme, so the two need different strengths of evidence."
    )
    yield picture(caption, plot_outliers(found, id=flags.names))
    if count:
        caption = "The flagged rows. Expected is the robust fit's number of events by that time."
        flagged = _flagged(found, flags.names)
        yield table(caption, flagged, text=2, most=MOST_FLAGGED)
        yield Text("Their effect on the estimates", "heading")
        yield table("Hazard ratios (95% CI) with and without the flagged rows.", _effect(found))
        caption = (
            "The estimates without the flagged rows are a sensitivity analysis: their intervals "
            "take no account of how the rows were chosen."
        )
        yield picture(caption, plot_refit(found))


def _flagged(found: Outliers, names: "pd.Index[Any]") -> pd.DataFrame:
    positions = np.flatnonzero(found.table["flagged"])
    positions = positions[
        np.argsort(-found.table["statistic"].to_numpy()[positions], kind="stable")
    ]
    rows = found.table.iloc[positions].reset_index(drop=True)
    columns = {
        str(names.name or "Row"): list(map(str, names[positions])),
        "Direction": rows["direction"].astype(str),
        "Expected": rows["expected"],
        "Adjusted p": rows["p_adjusted"].map(p_text),
    }
    values = in_formula_order(found.fit).iloc[positions, :MOST_COLUMNS].reset_index(drop=True)
    return pd.concat([pd.DataFrame(columns), values.astype(object).map(_as_recorded)], axis=1)


def _as_recorded(value: Any) -> str:
    return MISSING if pd.isna(value) else f"{value:.7g}" if isinstance(value, float) else str(value)


def _effect(found: Outliers) -> pd.DataFrame:
    terms = found.fit.coef.index
    columns: dict[str, Any] = {"Term": terms}
    for name, fit in ("All rows", found.fit), ("Without the flagged", found.refit):
        ratios = fit.tidy(exponentiate=True).set_index("term").reindex(terms)
        ends = ratios[["estimate", "conf_low", "conf_high"]].to_numpy()
        columns[name] = [interval_text(mid, low, high, is_ratio=True) for mid, low, high in ends]
    change = found.comparison["change"].reindex(terms).to_numpy()
    return pd.DataFrame({**columns, "Change, in standard errors": change})
