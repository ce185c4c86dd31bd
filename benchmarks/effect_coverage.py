"""The coverage of the intervals of `effect` and `pool`, and the size of the non-linearity test.

Run as `python benchmarks/effect_coverage.py [REPLICATES] [PATTERN OF THE CASES]`. Each data set
has 1,000 subjects.
"""

import re
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd

import pybridge as pb

ROWS = 1000
AT = np.array([-1.5, -0.5, 1, 1.5])
Y = "Surv(time, status) ~ "


def draw(rng, shape, kind="plain"):
    """Weibull times of shape 2, whose log hazard is `shape(x, group)` and half of z."""
    units = ROWS // 2 if kind == "pairs" else ROWS
    x, group = rng.uniform(-2, 2, units), rng.integers(2, size=units)
    data = pd.DataFrame({"x": x, "z": rng.normal(size=units), "group": group, "id": range(units)})
    hazard = np.exp(shape(x, group) + data.z / 2)
    data["time"], cause = np.sqrt(rng.exponential(1 / hazard)), 1
    if kind == "competing":  # Fine and Gray's design, in which the first event's model holds
        u = rng.random(units)
        is_first = u < 1 - 0.5**hazard
        quantile = np.where(is_first, 2 * (1 - (1 - u) ** (1 / hazard)), rng.random(units))
        data["time"], cause = -np.log1p(-quantile), np.where(is_first, 1, 2)
    if kind == "frailty":
        data["id"] %= 100
        data["time"] /= np.sqrt(rng.gamma(2, 1 / 2, 100))[data.id]
    if kind == "pairs":  # two subjects who share their event time, but not their censoring
        data = pd.concat([data, data], ignore_index=True)
    end = rng.uniform(0, 3, ROWS)
    return data.assign(status=cause * (data.time < end), time=np.minimum(data.time, end))


def straight(x, group):
    return x / 2


def bent(x, group):
    return x / 4 + x**2 / 5


def wavy(x, group):
    return np.sin(2 * x) / 3


def bent_in_one_group(x, group):
    return x / 4 + group * x**2 / 5


def cox(terms, **options):
    return partial(pb.coxph, Y + terms, **options)


def weibull(terms, **options):
    return partial(pb.survreg, Y + terms, **options)


# The fit, the kind of data, the true curve, and what turns a log hazard ratio into the fit's scale.
# The effect of x gives the coverage. That of z is a straight line, and gives the size.
EFFECTS = {
    "Cox, pspline": (cox("pspline(x) + pspline(z)"), "plain", bent, 1),
    "Cox, ns": (cox("ns(x, 4) + ns(z, 4)"), "plain", bent, 1),
    "Cox, poly by strata": (
        cox("(poly(x, 2) + poly(z, 2)) * strata(group)"), "plain", bent_in_one_group, 1,
    ),
    "Cox, nsk, clustered": (cox("nsk(x, 4) + nsk(z, 4)", cluster="id"), "pairs", bent, 1),
    "Weibull, bs": (weibull("bs(x, 4) + bs(z, 4)"), "plain", bent, -1 / 2),
    "Fine–Gray, ns": (
        partial(pb.crr, "Surv(time, factor(status, 0:2)) ~ ns(x, 4) + ns(z, 4)", etype=1),
        "competing", bent, 1,
    ),
    "Weibull, pspline, clustered": (
        weibull("pspline(x) + pspline(z)", cluster="id"), "pairs", bent, -1 / 2,
    ),
    "Cox, pspline, frailty": (
        cox("pspline(x) + pspline(z) + frailty(id, theta = 0.5)"), "frailty", bent, 1,
    ),
    "Cox, pspline, wavy": (cox("pspline(x) + pspline(z)"), "plain", wavy, 1),
}  # fmt: skip
POOLS = {
    "Pooled Cox": (cox("x + z"), 1),
    "Pooled Weibull": (weibull("x + z"), -1 / 2),
}


def effect_replicate(rng, fit, kind, shape, factor):
    fitted = fit(draw(rng, shape, kind))
    curve = pb.effect(fitted, "x", at=AT, reference=0).tidy()
    group = curve["curve"].eq("group=1") if "curve" in curve else 0
    truth = np.exp(factor * shape(curve["value"], group))
    test = pb.effect(fitted, "z").nonlinearity
    return truth.between(curve["conf_low"], curve["conf_high"]), test.p_value < 0.05


def imputations(rng, data, count=5):
    """Draws of z from a normal regression on x, the status and the cumulative hazard."""
    order = np.argsort(data.time.to_numpy())
    cumhaz = np.empty(ROWS)
    cumhaz[order] = np.cumsum(data.status.to_numpy()[order] / np.arange(ROWS, 0, -1))
    x = np.column_stack([np.ones(ROWS), data.x, data.status, cumhaz, data.x * cumhaz])
    known = data.z.notna().to_numpy()
    beta, squares, *_ = np.linalg.lstsq(x[known], data.z[known])
    spread = np.linalg.inv(x[known].T @ x[known])
    for _ in range(count):
        variance = squares[0] / rng.chisquare(known.sum() - len(beta))
        drawn = rng.normal(x @ rng.multivariate_normal(beta, variance * spread), np.sqrt(variance))
        yield data.assign(z=np.where(known, data.z, drawn))


def pool_replicate(rng, fit, factor):
    data = draw(rng, straight)
    data["z"] = data.z.mask(rng.random(ROWS) < 0.3 + data.x / 10)
    table = pb.pool(map(fit, imputations(rng, data))).tidy().set_index("term").loc[["x", "z"]]
    return (table["conf_low"] < factor / 2) & (factor / 2 < table["conf_high"]), np.nan


def main(replicates=1000, wanted=""):
    warnings.simplefilter("ignore")
    print("| Case | Coverage, lowest to highest | Size of the 5% test |\n|---|---|---|")
    for number, (name, case) in enumerate((POOLS | EFFECTS).items()):
        if re.search(wanted, name):
            replicate = effect_replicate if name in EFFECTS else pool_replicate
            seeds = ([number, each] for each in range(int(replicates)))
            found = [replicate(np.random.default_rng(seed), *case) for seed in seeds]
            coverage, size = (np.mean(each, axis=0) for each in zip(*found, strict=True))
            shown = "" if np.isnan(size) else f"{size:.1%}"
            print(
                f"| {name} | {coverage.min():.1%} to {coverage.max():.1%} | {shown} |", flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
