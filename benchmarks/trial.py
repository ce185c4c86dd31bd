"""Seeded data for the benchmarks: ten covariates, times tied to whole days, a quarter censored."""

import numpy as np
import pandas as pd

X = [f"x{i}" for i in range(1, 11)]
PLAIN = "Surv(time, status) ~ " + " + ".join(X)
MIXED = "Surv(time, status) ~ x1 + x2 + x3 + x4 + lab + arm + strata(site)"
SHORT = "Surv(time, status) ~ x1 + x2 + x3"


def trial(rows, columns=None, seed=2027):
    """All the columns, or those named. Any side can make them: it needs only NumPy and pandas."""
    generator = np.random.default_rng([seed, rows])
    data = {name: generator.normal(size=rows) for name in X}
    risk = sum(
        data[name] * effect for name, effect in zip(X, np.linspace(-0.3, 0.4, 10), strict=True)
    )
    event, end = generator.weibull(1.2, rows) * np.exp(-risk), generator.exponential(3, rows)
    data["time"] = np.ceil(365 * np.minimum(event, end))
    data["status"] = (event < end).astype(int)
    extras = {
        "lab": lambda g: np.where(g.random(rows) < 0.05, np.nan, g.normal(size=rows)),
        "arm": lambda g: g.choice(["control", "high", "low"], rows),
        "site": lambda g: g.integers(1, 21, rows),
        "id": lambda g: np.arange(rows),
        "family": lambda g: g.integers(0, rows // 4, rows),
        "entry": lambda g: np.floor(data["time"] * g.random(rows) / 2),
        "cause": lambda g: pd.Categorical.from_codes(
            data["status"] * g.integers(1, 3, rows), ["censor", "death", "relapse"]
        ),
    }
    for number, (name, make) in enumerate(extras.items()):
        if columns is None or name in columns:
            data[name] = make(np.random.default_rng([seed, rows, number]))
    return pd.DataFrame({name: data[name] for name in columns or data})
