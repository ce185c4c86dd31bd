"""The measures that a validation can give, and the checks of which are asked for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pybridge.errors import OptionError, check_choice
from pybridge.models.estimates import Floats

LABELS = {
    "harrell_c": "Harrell's C",
    "uno_c": "Uno's C",
    "auc": "AUC",
    "brier": "Brier score",
    "ipa": "IPA",
    "observed_expected": "Observed / expected",
    "calibration_slope": "Calibration slope",
    "ici": "ICI",
}
RANKING = {"harrell_c", "uno_c", "auc"}


def wanted_measures(measures: str | Sequence[str] | None, thresholds: Any) -> pd.DataFrame:
    """A `measure` and a `threshold` for each row that one model gets at one time."""
    names = [measures] if isinstance(measures, str) else LABELS if measures is None else measures
    cuts = [] if thresholds is None else checked_thresholds(thresholds).tolist()
    for name in names:
        if name == "net_benefit" and not cuts:
            raise OptionError("Net benefit needs `thresholds`, such as [0.1, 0.2].")
        check_choice("measures", name, [*LABELS, "net_benefit"])
    rows = [(name, np.nan) for name in dict.fromkeys(names) if name in LABELS]
    rows += [("net_benefit", cut) for cut in cuts]
    if not rows:
        raise OptionError(f"`measures` is empty. Choose from {', '.join(LABELS)}.")
    return pd.DataFrame(rows, columns=["measure", "threshold"])


def checked_thresholds(thresholds: Any) -> Floats:
    values = np.atleast_1d(thresholds)
    are_numbers = values.ndim == 1 and len(values) and values.dtype.kind in "iuf"
    if not (are_numbers and ((values >= 0) & (values < 1)).all()):
        raise OptionError("thresholds must be risks from 0 up to, but not, 1, such as [0.1, 0.2].")
    return np.asarray(pd.unique(values), dtype=float)
