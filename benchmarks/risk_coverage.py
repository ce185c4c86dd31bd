"""How often the 95% intervals of `risk` and `standardize` hold the truth, at 1,000 rows.

Run as `python benchmarks/risk_coverage.py [SETS [FIRST_SEED [MODEL ...]]]`.
"""

import sys

import numpy as np
import pandas as pd

import pybridge as pb

ROWS, TIME = 1000, 1.0
PATIENT = pd.DataFrame({"arm": [1], "x": [0.5]})
SINGLE, CAUSES = "Surv(time, status) ~ arm + x", "Surv(time, factor(status, 0:2)) ~ arm + x"


def rate(data):
    return 0.5 * np.exp(0.8 * data.x - 0.5 * data.arm)


def other_rate(data):
    return 0.3 * np.exp(-0.3 * data.x + 0.2 * data.arm)


def single_risk(data):
    return 1 - np.exp(-rate(data) * TIME)


def cause_specific_risk(data):
    total = rate(data) + other_rate(data)
    return rate(data) / total * (1 - np.exp(-total * TIME))


def fine_gray_risk(data, time=TIME):
    return 1 - (1 - 0.6 * (1 - np.exp(-time))) ** (2 * rate(data))


def covariates(random, x=None):
    """`x` confounds `arm`."""
    x = random.normal(size=ROWS) if x is None else x
    return pd.DataFrame({"x": x, "arm": random.binomial(1, 1 / (1 + np.exp(-0.7 * x)))})


def censored(random, data, time, cause=1):
    end = random.uniform(0, 4, len(data))
    return data.assign(time=np.minimum(time, end), status=cause * (time <= end), id=data.index)


def single(random):
    data = covariates(random)
    return censored(random, data, random.exponential(1 / rate(data)))


def clustered(random):
    """Families of four with alike covariates and times, sampled more often where x is positive."""

    def alike():
        return random.normal(size=ROWS * 3 // 8).repeat(4) + random.normal(size=ROWS * 3 // 2)

    data = covariates(random, alike() / np.sqrt(2))
    # Two squared normals make an exponential time, so each member's own model is still Cox's.
    data = censored(random, data, (alike() ** 2 + alike() ** 2) / 4 / rate(data))
    data = data.assign(family=data.index // 4, w=np.where(data.x > 0, 1, 3.0))
    return data[random.random(len(data)) < 1 / data.w]


def cause_specific(random):
    data = covariates(random)
    times = random.exponential([1 / rate(data), 1 / other_rate(data)])
    return censored(random, data, times.min(axis=0), 1 + times.argmin(axis=0))


def fine_gray(random):
    data, draw = covariates(random), random.random(ROWS)
    is_first = draw < fine_gray_risk(data, np.inf)
    share = ((1 - (1 - draw) ** (0.5 / rate(data))) / 0.6).where(is_first, random.random(ROWS))
    return censored(random, data, -np.log1p(-share), 2 - is_first)


MODELS = {
    "Cox": (lambda random: pb.coxph(SINGLE, single(random)), single_risk, None),
    "Cox, clusters and sampling weights": (
        lambda random: pb.coxph(SINGLE, clustered(random), weights="w", cluster="family"),
        single_risk,
        None,
    ),
    "Weibull": (lambda random: pb.survreg(SINGLE, single(random)), single_risk, None),
    "Cause-specific": (
        lambda random: pb.coxph(CAUSES, cause_specific(random), id="id"),
        cause_specific_risk,
        1,
    ),
    "Fine–Gray": (lambda random: pb.crr(CAUSES, fine_gray(random), etype=1), fine_gray_risk, 1),
}


def truths(risk):
    x, weights = np.polynomial.hermite_e.hermegauss(40)
    means = [np.average(risk(pd.DataFrame({"x": x, "arm": a})), weights=weights) for a in (0, 1)]
    return np.array([risk(PATIENT).item(), *means, means[1] - means[0], means[1] / means[0]])


def limits(fit, etype):
    ends = ["conf_low", "conf_high"]
    risk = fit.risk(PATIENT, times=[TIME], etype=etype, se_fit=True)
    means = pb.standardize(fit, "arm", times=[TIME], etype=etype, quantity="risk")
    return np.vstack([table[ends] for table in (risk, means.tidy(), means.contrasts)]).T


def coverage(name, seeds):
    make_fit, risk, etype = MODELS[name]
    found = np.array([limits(make_fit(np.random.default_rng(seed)), etype) for seed in seeds])
    return ((found[:, 0] <= truths(risk)) & (truths(risk) <= found[:, 1])).mean(axis=0)


if __name__ == "__main__":
    sets, first = map(int, [*sys.argv[1:3], *[1000, 0][len(sys.argv[1:3]) :]])
    print(
        "| Model | One row's risk | Level 0 | Level 1 | Difference | Ratio |\n" + "|---" * 6 + "|"
    )
    for name in sys.argv[3:] or MODELS:
        shares = coverage(name, range(first, first + sets))
        print(f"| {name} | " + " | ".join(f"{100 * s:.1f}" for s in shares) + " |", flush=True)
