"""How far a claim lies from R's values, and whether that is within tolerance."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybridge.printed_values import matches_printed, parse_printed
from pybridge.verification.claims import Changes, Claim, Floats, Reference

TOLERANCE = 1e-4
"""For whatever depends on where an optimiser stopped."""
CLOSED_FORM = (
    "survival", "survival standard errors", "survival lower limits", "survival upper limits",
    "cumulative hazard", "median", "median lower limit", "median upper limit",
    "log-rank statistic",
)  # fmt: skip
TOLERANCES = {
    **dict.fromkeys(("terms", "rows", "events"), 0.0),
    **dict.fromkeys(("log-likelihood", *CLOSED_FORM), 1e-8),
}
FLOORS = {
    "survival": 1e-6,
    "log-rank statistic": 1e-3,
    "PH test": 0.1,
    "log scale": 0.01,
    "log-likelihood": 1,
}
PRINTED_DIGITS = 9
"""A number with more digits was stored, not printed, and they outrun any fit's convergence."""


class Worst(NamedTuple):
    item: str
    r_value: float
    peer_value: float


@dataclass(frozen=True)
class Gap:
    largest: float
    tolerance: float
    matched: int
    unmatched: int
    worst: Worst

    @property
    def is_closed(self) -> bool:
        return not self.unmatched

    def describe(self, is_own: bool) -> str:
        item, ours, theirs = self.worst
        total = self.matched + self.unmatched
        count = f"{self.unmatched:,} of {total:,} values are off. " if total > 1 else ""
        side = "R" if is_own else "R, under the nearest conventions,"
        has = "no value" if math.isnan(ours) else f"{ours:.7g}"
        where = f" for {item}" if item else ""
        return f"No known convention removes it. {count}{side} has {has}{where}, not {theirs:.7g}."


def measure(claim: Claim, reference: Reference, changes: Changes) -> Gap:
    given = claim.values.to_numpy()
    is_printed = given.dtype.kind not in "fiu"
    theirs = (
        np.array([printed_float(text) for text in given]) if is_printed else given.astype(float)
    )
    ours = np.asarray(reference(claim, changes), float).reshape(theirs.shape)
    with np.errstate(all="ignore"):
        size = np.fmax(np.abs(ours), _floor(claim, reference, changes, ours))
        relative = np.nan_to_num(np.abs(theirs - ours) / size, nan=np.inf, posinf=np.inf)
    counted = ~np.isnan(theirs) if claim.has_gaps else np.ones(theirs.shape, bool)
    relative[(theirs == ours) | (np.isnan(theirs) & np.isnan(ours)) | ~counted] = 0
    tolerance = TOLERANCES.get(claim.quantity, TOLERANCE)
    is_off = relative > tolerance
    if is_printed:
        tolerance = math.nan
        is_off = ~np.array(list(map(_holds, given.tolist(), ours, relative)))
    at = np.unravel_index(np.argmax(np.where(is_off | ~is_off.any(), relative, -1)), ours.shape)
    worst = Worst(_label(claim.values, at), float(ours[at]), float(theirs[at]))
    off = int(is_off.sum())
    return Gap(float(relative.max()), tolerance, int(counted.sum()) - off, off, worst)


def _floor(claim: Claim, reference: Reference, changes: Changes, ours: Floats) -> Any:
    """Near zero a ratio says nothing, so a difference is set against at least this."""
    if claim.quantity == "coefficients":
        return 0.1 * reference(Claim("standard errors", claim.values), changes)
    if claim.quantity.endswith("residuals"):
        return np.sqrt(np.nansum(ours**2, axis=0) / np.isfinite(ours).sum(axis=0))
    return FLOORS.get(claim.quantity, 0)


def printed_float(text: str) -> float:
    """A printed cell is a number, a bound such as "<0.001", or empty for "not reached"."""
    return float(parse_printed(text.lstrip("<>"))) if text else math.nan


def _holds(text: str, computed: float, relative: float) -> bool:
    if not text:
        return math.isnan(computed)
    if text[0] in "<>":
        return computed < printed_float(text) if text[0] == "<" else computed > printed_float(text)
    if len(parse_printed(text).as_tuple().digits) > PRINTED_DIGITS:
        return relative <= TOLERANCE
    return matches_printed(text, float(computed))


def _label(values: "pd.Series[Any] | pd.DataFrame", at: tuple[Any, ...]) -> str:
    index, label = values.index, values.index[at[0]]
    if index.names == ["curve", "time"]:
        curve = label[0] if isinstance(label[0], str) else f"curve {label[0] + 1}"
        return f"{curve} at time {label[1]:g}"
    row = f"row {label}" if index.name == "row" else str(label)
    return f"{row}, {values.columns[at[1]]}" if isinstance(values, pd.DataFrame) else row
