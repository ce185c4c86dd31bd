"""Numbers as a paper prints them."""

import math
from typing import Any

import numpy as np
import pandas as pd

MISSING = "–"


def number_text(value: Any, digits: int = 3) -> str:
    """Whole numbers in full, and others to `digits` significant figures."""
    if pd.isna(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if abs(value) < 1e12 and (value == round(value) or abs(value) >= 10**digits):
        text = f"{round(value):,}"
    else:
        text = f"{value:#,.{digits}g}".rstrip(".")
    return text.replace("-", "−")


def p_text(p: float) -> str:
    if math.isnan(p):
        return MISSING
    # A third decimal throughout, and more where rounding would carry a value across 0.05.
    return "<0.001" if p < 0.001 else f"{p:.4f}" if 0.0495 <= p < 0.0505 else f"{p:.3f}"


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p_text(p)}"


def interval_text(estimate: float, low: float, high: float, is_ratio: bool = False) -> str:
    """An estimate with its limits. Ratios get the decimals that tell them apart, and from 1."""
    values = np.array([estimate, low, high], dtype=float)
    if is_ratio and ((values > 0.1) & (values < 100)).all():
        closest = np.abs([high - low, (high - low) / 2]).min()
        decimals = int(np.clip(1 - np.floor(np.log10(max(closest, 1e-9)) + 0.3), 2, 8))
        texts = [f"{value:.{decimals}f}" for value in values]
    elif is_ratio:
        texts = [f"{v:.1e}" if 1e5 <= v < math.inf else number_text(v) for v in values]
    else:
        texts = [number_text(value) for value in values]
    return texts[0] if np.isnan(values[1:]).all() else "{} ({} to {})".format(*texts)


def time_text(time: float) -> str:
    """With all the figures that a recorded time is likely to have."""
    return "not reached" if math.isnan(time) else f"{time:,.7g}".replace("-", "−")


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"
