"""The bootstrap estimate of how much a fit flatters itself on its own rows."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pybridge.bridge import Call, RObject, call
from pybridge.errors import FitError
from pybridge.models.estimates import Floats
from pybridge.models.fit import Fit
from pybridge.models.refitting import refitting_plan
from pybridge.replicates.resamples import Draws, run_resamples


def estimate_optimism(
    fits: Sequence[Fit], replicates: int, arguments: dict[str, Any], running: dict[str, Any]
) -> tuple[Floats, list[str]]:
    """The optimism by resample, measure, model and time; and a note on any resamples that failed.

    `arguments` are for R's `optimism_replicates`, and `running` for `run_resamples`.
    """
    plans = [refitting_plan(fit, "Without new data, validate") for fit in fits]
    units = RObject(Call("validate$shared_units", plans))
    count = int(call("[[", units, "count").item())
    refit = partial(_replicates, {**arguments, "plans": plans, "units": units})
    batches = run_resamples(refit, count, replicates, description="Optimism", **running)
    outcomes = [outcome for batch in batches for outcome in batch]
    failures = Counter(outcome for outcome in outcomes if isinstance(outcome, str))
    notes = []
    if failures:
        cause = failures.most_common(1)[0][0]
        notes = [f"{failures.total()} of {replicates} resamples failed, most often with: {cause}"]
    if failures.total() > replicates / 2:
        raise FitError(f"{notes[0]} Pass replicates=0 for the apparent values alone.")
    values = np.array([outcome for outcome in outcomes if not isinstance(outcome, str)])
    return values, notes


def _replicates(arguments: dict[str, Any], draws: Draws) -> list[Floats | str]:
    outcomes = call("validate$optimism_replicates", **arguments, draws=draws)
    return [each["failure"].item() if "failure" in each else each["value"] for each in outcomes]
