"""Error rates and power of the outlier rules, on simulated data.

    python benchmarks/outlier_study.py [--sets 1000] [--screen-sets 200] [--seed 2027] [DESIGN ...]

prints the figures of docs/outliers.md.
"""

import argparse
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import pybridge as pb
from pybridge.outlier_detection import forward_search, outliers, screen_residuals
from pybridge.replicates import run_replicates

Flags = NDArray[np.bool_]
Scores = dict[tuple[str, str], float]
COVARIATES = ["x1", "x2", "x3", "x4", "x5"]
ALPHA = 0.05
RULES = ["outliers", "EM", "log-odds", "normal deviate", "deviance", "Bonferroni", "true model"]


@dataclass(frozen=True)
class Design:
    n: int = 300
    beta: float = 0.5
    binary: bool = False
    shape: float = 1
    """Of the Weibull baseline, whose scale is 1."""
    censoring_rate: float = 0.4
    censoring_slope: float = 0
    """The effect of the risk score on the log hazard of censoring."""
    grid: float = 0
    """Times are rounded up to a multiple of this."""
    strata: int = 1
    delayed_entry: bool = False
    planted: float = 0
    """The share of rows that are made outliers."""
    early: bool = False
    """Plant early deaths in place of long survivors."""

    @property
    def formula(self) -> str:
        outcome = "Surv(entry, time, status)" if self.delayed_entry else "Surv(time, status)"
        return f"{outcome} ~ {' + '.join(COVARIATES)}" + " + strata(group)" * (self.strata > 1)


DESIGNS = {
    "standard": Design(),
    "heavy ties": Design(grid=0.25),
    "70% censoring": Design(censoring_rate=2.9),
    "binary covariates": Design(binary=True),
    "Weibull baseline": Design(shape=2),
    "n = 100": Design(n=100),
    "n = 2,000": Design(n=2000),
    "four strata": Design(strata=4),
    "delayed entry": Design(delayed_entry=True),
    "censoring by risk": Design(censoring_slope=-1),
    "weak effects, little censoring": Design(beta=0.1, censoring_rate=0.05),
}
for share in (0.01, 0.05, 0.1):
    DESIGNS[f"{share:.0%} long survivors"] = Design(planted=share)
DESIGNS["10% long survivors, n = 100"] = Design(n=100, planted=0.1)
for share in (0.01, 0.05, 0.1):
    DESIGNS[f"{share:.0%} early deaths"] = Design(planted=share, early=True)


def simulate(design: Design, rng: np.random.Generator) -> pd.DataFrame:
    """One data set, with each row's `true_hazard` at its time and whether it was `planted`.

    The highest-risk rows get an event among the latest 5% of times, or the lowest-risk rows one
    among the earliest 5%.
    """
    size = design.n, len(COVARIATES)
    x = rng.integers(0, 2, size) if design.binary else rng.normal(size=size)
    score = design.beta * x.sum(axis=1)
    group = rng.integers(0, design.strata, design.n)
    rate = np.exp(score) * (1 + group)
    entry = rng.random(design.n) * design.delayed_entry
    death = (entry**design.shape + rng.exponential(1 / rate)) ** (1 / design.shape)
    lost = entry + rng.exponential(np.exp(-design.censoring_slope * score) / design.censoring_rate)
    time, status = np.minimum(death, lost), death <= lost

    planted = np.zeros(design.n, dtype=bool)
    planted[np.argsort(score if design.early else -score)[: round(design.planted * design.n)]] = 1
    tail = rng.uniform(0, 0.05, planted.sum())
    time[planted] = np.quantile(time, tail if design.early else 1 - tail)
    true_hazard = rate * (time**design.shape - entry**design.shape)
    if design.grid:
        time = np.ceil(time / design.grid) * design.grid
    outcome = {
        "entry": entry,
        "time": time,
        "status": (status | planted).astype(int),
        "group": group,
    }
    frame = pd.DataFrame(x, columns=COVARIATES)
    return frame.assign(**outcome, true_hazard=true_hazard, planted=planted)


def bonferroni(survival: pd.Series, event: pd.Series) -> Flags:
    level = ALPHA / 2 / len(survival)
    return ((survival <= level) | ((event == 1) & (1 - survival <= level))).to_numpy()


def scores_of(flags: Mapping[str, Flags], data: pd.DataFrame) -> Scores:
    planted = data["planted"].to_numpy()
    scores = {}
    for rule, flagged in flags.items():
        scores["any", rule] = flagged[~planted].any()
        scores["false", rule] = flagged[~planted].sum()
        scores["found", rule] = flagged[planted].mean() if planted.any() else np.nan
    return scores


def run_tests(design: Design, rng: np.random.Generator) -> Scores:
    data = simulate(design, rng)
    found = outliers(pb.coxph(design.formula, data), ALPHA)
    flags = {
        "outliers": found.table["flagged"].to_numpy(),
        "true model": bonferroni(np.exp(-data["true_hazard"]), data["status"]),
    }
    return scores_of(flags, data) | {
        ("coef", "fit"): found.fit.estimates.values.mean(),
        ("coef", "refit"): found.refit.estimates.values.mean(),
        ("data", "censored"): 1 - found.nevent / found.n,
    }


def run_screens(design: Design, rng: np.random.Generator) -> Scores:
    data = simulate(design, rng)
    fit = pb.coxph(design.formula, data)
    screen = screen_residuals(fit)
    flags = {
        "log-odds": screen["log_odds_flag"].to_numpy(),
        "normal deviate": screen["normal_deviate_flag"].to_numpy(),
        "deviance": screen["deviance"].abs().to_numpy() > 1.96,
        "Bonferroni": bonferroni(screen["survival"], data["status"]),
    }
    with suppress(pb.OptionError, pb.FitError):  # a start of 90% can collapse
        search = forward_search(fit, 0.9)
        flags["EM"] = np.isin(np.arange(fit.n), search.candidate_positions(search.coef))
    return scores_of(flags, data) | {("data", "collapsed"): "EM" not in flags}


def study(name: str, sets: int, screen_sets: int, seed: int, n_jobs: int | None) -> pd.Series:
    """The mean scores of one design. The screens get the first of the tests' data sets."""
    own_seed = seed * 100 + list(DESIGNS).index(name)
    means = []
    for run, count in (run_tests, sets), (run_screens, min(sets, screen_sets)):
        replicate = partial(run, DESIGNS[name])
        runs = run_replicates(replicate, count, seed=own_seed, n_jobs=n_jobs, description=name)
        means.append(pd.DataFrame(runs, dtype=float).mean())
    return pd.concat(means)


def table_line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def result_line(name: str, means: pd.Series) -> str:
    share = "found" if DESIGNS[name].planted else "any"
    cells = [
        f"{means.get((share, rule), np.nan):.1%} ({means.get(('false', rule), np.nan):.2f})"
        for rule in RULES
    ]
    facts = [f"{means['coef', 'fit']:.3f}", f"{means['coef', 'refit']:.3f}"]
    facts += [f"{means['data', 'censored']:.0%}", f"{means['data', 'collapsed']:.1%}"]
    return table_line([name, *cells, *facts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", metavar="DESIGN", help="by default, all")
    parser.add_argument("--sets", type=int, default=1000)
    parser.add_argument("--screen-sets", type=int, default=200, help="for EM and the residuals")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    if unknown := set(given.designs) - set(DESIGNS):
        parser.error(f"{sorted(unknown)} are not among {list(DESIGNS)}")
    print("Clean data: the sets with any flag. Planted: the outliers found.")
    print("In brackets: false flags in a set. Fit and refit: the mean coefficient.\n")
    heads = ["design", *RULES, "fit", "refit", "censored", "EM collapsed"]
    print(table_line(heads), table_line(["---"] * len(heads)), sep="\n")
    for name in given.designs or DESIGNS:
        means = study(name, given.sets, given.screen_sets, given.seed, given.jobs)
        print(result_line(name, means), flush=True)


if __name__ == "__main__":
    main()
