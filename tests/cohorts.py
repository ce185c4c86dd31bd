"""Made-up cohorts with competing events, and the jackknife by its definition."""

import numpy as np
import pandas as pd

SINGLE = "Surv(time, status > 0) ~ "
CAUSES = "Surv(time, factor(status, 0:2)) ~ "


def cohort(size, step=1, seed=1):
    """`x` confounds `arm`. Times are multiples of `step`, and so tied, unless it is None."""
    random = np.random.default_rng(seed)
    x = random.normal(size=size)
    treated = random.random(size) < 1 / (1 + np.exp(-x))
    rates = [np.full(size, 0.05), 0.08 * np.exp(0.6 * x - 0.5 * treated), 0.05 * np.exp(-0.3 * x)]
    times = random.exponential(1 / np.array(rates))
    time = times.min(axis=0) if step is None else np.ceil(times.min(axis=0) / step) * step
    columns = {
        "id": np.arange(size),
        "time": time,
        "status": times.argmin(axis=0),
        "entry": np.floor(time * random.random(size) * (random.random(size) < 0.4)),
        "arm": np.where(treated, "b", "a"),
        "x": x,
        "o": random.normal(0, 0.3, size),
        "site": random.integers(1, 3, size),
        "family": random.integers(0, 3, size),
        "w": random.uniform(0.5, 2, size),
    }
    return pd.DataFrame(columns)


def jackknife(estimates, data, change=1e-5):
    """Standard errors from the derivative of `estimates(data)` by each family's weights."""
    base = estimates(data)
    moved = [
        estimates(data.assign(w=data.w * (1 + change * (data.family == family))))
        for family in data.family.unique()
    ]
    return np.linalg.norm((np.array(moved) - base) / change, axis=0)
