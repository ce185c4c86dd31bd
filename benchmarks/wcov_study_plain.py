"""Inan and Askin's 24 simulation cases as a plain script: one process, scikit-fuzzy and pandas2ri.

It imports nothing from pybridge, but draws the same random numbers, so the means must agree.
Run it in a Python that has rpy2, pandas and scikit-fuzzy, and an R with survival.
"""

import argparse
import json
import time

# First, because an R that is loaded after SciPy can meet the wrong C++ runtime.
from rpy2 import robjects  # isort: skip

import numpy as np
import pandas as pd
import skfuzzy
from rpy2.robjects import pandas2ri

# Coefficients, the probability of each 0/1 covariate (None for a normal one), and censoring.
SCENARIOS = {1: ((-1, -1, -1), (None,) * 3, 0.40), 2: ((-2, -0.2, -1), (0.5, 0.7, None), 0.25)}
SIZES = {(300, 100): (2, 3, 4, 5), (500, 250): (4, 5, 8, 10), (1000, 500): (5, 8, 10, 15)}
SHAPE = 0.25
COVARIATES = ["x1", "x2", "x3"]
SCORES = [
    "lr", "r2_standard", "r2_proposed_using_outcome", "r2_proposed",
    "concordance_standard", "concordance_proposed",
]  # fmt: skip

FIT_AND_SCORE = """
library(survival)
function(train, test) {
  standard <- survreg(Surv(time, status) ~ x1 + x2 + x3, train)
  # The limit of the fit with w as a covariate, whose coefficient is infinite.
  proposed <- survreg(Surv(time, status) ~ x1 + x2 + x3, train[train$w == 0, ])
  loglik <- function(lp, scale) {
    ifelse(test$status == 1, dweibull(test$time, 1 / scale, exp(lp), log = TRUE),
           pweibull(test$time, 1 / scale, exp(lp), lower.tail = FALSE, log.p = TRUE))
  }
  null <- sum(loglik(standard$icoef[1], exp(standard$icoef[2])))
  r2 <- function(terms) 1 - exp(2 * (null - sum(terms)) / sum(test$status))
  lp <- cbind(predict(standard, test, type = "lp"), predict(proposed, test, type = "lp"))
  blind <- loglik(lp[, 2], proposed$scale)
  y <- Surv(test$time, test$status)
  c(2 * (proposed$loglik[2] - standard$loglik[2]), r2(loglik(lp[, 1], standard$scale)),
    r2(blind[test$w == 0]), r2(blind),
    apply(lp, 2, function(x) concordancefit(y, x, std.err = FALSE)$concordance))
}
"""


def latent(scenario, n, rng):
    coefficients, kinds, _ = SCENARIOS[scenario]
    x = np.column_stack([rng.standard_normal(n) if p is None else rng.random(n) < p for p in kinds])
    return x, np.exp(x @ coefficients) * rng.weibull(SHAPE, n), rng.weibull(SHAPE, n)


def censoring_scale(scenario):
    _, event, censoring = latent(scenario, 400_000, np.random.default_rng(0))
    return np.quantile(event / censoring, 1 - SCENARIOS[scenario][2])


def generate(scenario, n, scale, rng):
    x, event, censoring = latent(scenario, n, rng)
    return pd.DataFrame(x, columns=COVARIATES).assign(
        time=np.minimum(event, scale * censoring), status=(event <= scale * censoring).astype(int)
    )


def weight(rows, centers, longest):
    closeness = 1 / ((rows[COVARIATES].to_numpy()[:, None] - centers[:, 1:]) ** 2).sum(axis=2)
    gaps = centers[:, 0] - rows["time"].to_numpy()[:, None]
    allowed = (gaps > 0) & (rows["status"].to_numpy()[:, None] == 0)
    membership = allowed * closeness / closeness.sum(axis=1, keepdims=True)
    best = np.arange(len(rows)), membership.argmax(axis=1)
    return np.where(allowed[best], membership[best] / (gaps[best] / longest), 0)


def replicate(fit_and_score, scenario, sizes, clusters, scale, rng):
    train, test = (generate(scenario, n, scale, rng) for n in sizes)
    events = train.loc[train["status"] == 1, ["time", *COVARIATES]].to_numpy()
    start = rng.random((clusters, len(events)))
    centers, *_ = skfuzzy.cmeans(events.T, clusters, 2, 1e-9, 20_000, init=start / start.sum(0))
    for rows in train, test:
        rows["w"] = weight(rows, centers, train["time"].max())
    with (robjects.default_converter + pandas2ri.converter).context():
        return np.asarray(fit_and_score(train, test))


def study(replicates, seed):
    fit_and_score = robjects.r(FIT_AND_SCORE)
    for scenario in SCENARIOS:
        scale = censoring_scale(scenario)
        for sizes, counts in SIZES.items():
            for clusters in counts:
                generators = (np.random.default_rng([seed, n]) for n in range(replicates))
                found = [
                    replicate(fit_and_score, scenario, sizes, clusters, scale, rng)
                    for rng in generators
                ]
                yield {
                    "scenario": f"Scenario {scenario}",
                    "n_train": sizes[0],
                    "n_test": sizes[1],
                    "clusters": clusters,
                    **dict(zip(SCORES, np.mean(found, axis=0).tolist(), strict=True)),
                }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    started = time.perf_counter()
    cases = list(study(options.replicates, options.seed))
    print(json.dumps({"seconds": time.perf_counter() - started, "cases": cases}))
