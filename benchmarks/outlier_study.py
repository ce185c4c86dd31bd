"""Error rates and power of the outlier test, on simulated data.

    python benchmarks/outlier_study.py [--sets 1000] [--planted-sets 200] [--seed 2031] [DESIGN ...]
    python benchmarks/outlier_study.py --screens [DESIGN ...]

print the tables of docs/outliers.md: for the test, and for the screening rules.
"""

import argparse
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

import pybridge as pb
from pybridge.outlier_detection import forward_search, outliers, screen_residuals
from pybridge.replicates import run_replicates

Flags = NDArray[np.bool_]
Scores = dict[tuple[str, str], float]
COVARIATES = ["x1", "x2", "x3", "x4", "x5"]
ALPHA = 0.05
SCREENS = ["EM", "log-odds", "normal deviate", "deviance", "Bonferroni"]
RESULTS = [
    "Flagged",
    "Unexplained",
    "True model",
    "Changed",
    "Fit",
    "Refit",
    "If changed",
    "Oracle",
]
# The errors of log time. Heavier tails have smaller scales, or no test could find an outlier.
ERRORS = {
    "weibull": stats.gumbel_l(),
    "exponential": stats.gumbel_l(),
    "lognormal": stats.norm(scale=0.5),
    "loglogistic": stats.logistic(scale=0.3),
    "t": stats.t(4, scale=0.2),
    "wide lognormal": stats.norm(),
}
COVARIATE_DRAWS: dict[str, Callable[..., NDArray[np.float64]]] = {
    "normal": lambda rng, size: rng.normal(size=size),
    "binary": lambda rng, size: rng.integers(0, 2, size).astype(float),
    "uniform": lambda rng, size: rng.uniform(-(3**0.5), 3**0.5, size),
    "heavy-tailed": lambda rng, size: rng.standard_t(5, size) * 0.6**0.5,
    "log-normal": lambda rng, size: rng.lognormal(0, 0.6, size) - 1.2,
}


@dataclass(frozen=True)
class Design:
    n: int = 300
    beta: float = 0.5
    covariates: str = "normal"
    width: int = len(COVARIATES)
    """The number of covariates."""
    shape: float = 1
    """Of the Weibull baseline, whose scale is 1."""
    errors: str | None = None
    """A key of ERRORS, in place of that baseline."""
    parametric: bool = False
    """Fit by survreg, with those errors."""
    dist: str | None = None
    """A wrong distribution for survreg to fit."""
    cured: float = 0
    censoring_rate: float = 0.4
    end: float = np.inf
    """The time at which all follow-up ends."""
    censoring_slope: float = 0
    """The effect of the risk score on the log hazard of censoring."""
    grid: float = 0
    """Times are rounded up to a multiple of this."""
    periodic: bool = False
    """Censoring is at the last multiple of `grid`, as in a study with regular examinations."""
    strata: int = 1
    delayed_entry: bool = False
    weight_spread: float = 0
    """The standard deviation of the log weights, which have nothing to do with the outcome."""
    subcohort: float = 1
    """The share of the censored that is sampled, and weighted to stand for them all."""
    early_sample: float = 1
    """The same, for the rows that end before time 0.3."""
    cluster_size: int = 1
    """A cluster shares x1, and its times have a normal copula with a correlation of 0.5."""
    visits: bool = False
    """x1 changes at a visit, which starts a subject's second row."""
    planted: float = 0
    """The share of subjects that are made outliers."""
    early: bool = False
    """Plant early deaths in place of long survivors."""
    mistyped: bool = False
    """Plant an x1 that is ten times too large, in rows where it is above 1."""

    @property
    def formula(self) -> str:
        time = "entry, time" if self.delayed_entry or self.visits else "time"
        outcome = f"Surv({'log(time)' if self.errors == 't' else time}, status)"
        return f"{outcome} ~ {' + '.join(COVARIATES[: self.width])}" + " + strata(group)" * (
            self.strata > 1
        )

    @property
    def is_model_right(self) -> bool:
        return not self.cured and not self.dist and (self.parametric or self.errors is None)

    def fit(self, data: pd.DataFrame) -> "pb.CoxFit | pb.SurvregFit":
        options: dict[str, Any] = {"cluster": "cluster"} if self.cluster_size > 1 else {}
        if self.weight_spread or self.subcohort * self.early_sample < 1:
            options |= {"weights": "weight", "robust": True}
        if self.parametric:
            return pb.survreg(self.formula, data, dist=self.dist or self.errors, **options)
        return pb.coxph(self.formula, data, id="subject" if self.visits else None, **options)


OTHER_MODELS = {
    "heavy ties": Design(grid=0.25),
    "two arms, strong effect": Design(width=1, covariates="binary", beta=2),
    "weights": Design(weight_spread=0.5),
    "very unequal weights": Design(weight_spread=1.2),
    "case-cohort weights": Design(n=450, censoring_rate=0.8, subcohort=0.25),
    "clusters of 5": Design(cluster_size=5),
    "subjects with two rows": Design(visits=True),
    "time-dependent covariate, n = 150": Design(n=150, visits=True),
    **{
        f"survreg, {dist}": Design(errors=dist, parametric=True)
        for dist in ("weibull", "exponential", "lognormal", "loglogistic", "t")
    },
    "survreg, very unequal weights": Design(errors="weibull", parametric=True, weight_spread=1.2),
}
SMALL_STRATA = {f"strata of {size}": Design(strata=300 // size) for size in (5, 20)}
DESIGNS = {
    "standard": Design(),
    "n = 100": Design(n=100),
    **OTHER_MODELS,
    **SMALL_STRATA,
    "heavy ties, periodic censoring": Design(grid=0.25, periodic=True),
    "two arms, ties, a fixed end, n = 1,000": Design(
        n=1000, width=1, covariates="binary", beta=0.7, grid=0.06, end=3, censoring_rate=0.001
    ),
    "early rows undersampled": Design(n=450, early_sample=0.2),
    "uniform covariates, n = 100": Design(n=100, covariates="uniform"),
    "heavy-tailed covariates": Design(covariates="heavy-tailed"),
    "log-normal covariates": Design(covariates="log-normal"),
    "binary covariates": Design(covariates="binary"),
    "70% censoring": Design(censoring_rate=2.9),
    "four strata": Design(strata=4),
    "delayed entry": Design(delayed_entry=True),
    "censoring by risk": Design(censoring_slope=-1),
    "weak effects, little censoring": Design(beta=0.1, censoring_rate=0.05),
    "n = 2,000": Design(n=2000),
    "Cox fit of log-normal times": Design(errors="wide lognormal"),
    "Cox fit with 20% cured": Design(cured=0.2),
    "log-normal survreg of exponential times": Design(
        errors="exponential", parametric=True, dist="lognormal"
    ),
    **{f"{share:.0%} long survivors": Design(planted=share) for share in (0.01, 0.05, 0.1)},
    "10% long survivors, n = 100": Design(n=100, planted=0.1),
    **{
        f"5% long survivors, {name}": replace(design, planted=0.05)
        for name, design in (OTHER_MODELS | SMALL_STRATA).items()
    },
    **{f"{s:.0%} early deaths": Design(planted=s, early=True) for s in (0.01, 0.05, 0.1)},
    "1% mistyped covariates": Design(planted=0.01, mistyped=True, width=1, beta=1),
}
SCREENED = ["standard", "1% long survivors", "5% long survivors", "5% early deaths"]


def simulate(design: Design, rng: np.random.Generator) -> pd.DataFrame:
    """One data set, with each subject's `true_hazard` at its time and whether it was `planted`.

    The highest risks get an event among the latest 5% of times, or the lowest risks one among the
    earliest 5%.
    """
    n = design.n
    x = COVARIATE_DRAWS[design.covariates](rng, (n, design.width))
    cluster = np.arange(n) // design.cluster_size
    x[:, 0] = x[cluster, 0]
    score = design.beta * x.sum(axis=1)
    group = np.arange(n) % design.strata
    rate = np.exp(score) * (1 + group % 4)
    entry = rng.random(n) * design.delayed_entry
    hazard = rng.exponential(size=n)
    if design.cluster_size > 1:
        hazard = -stats.norm.logcdf((rng.normal(size=n) + rng.normal(size=n)[cluster]) / 2**0.5)
    death = (entry**design.shape + hazard / rate) ** (1 / design.shape)
    lost = entry + rng.exponential(np.exp(-design.censoring_slope * score) / design.censoring_rate)
    if design.errors:
        death = np.exp(ERRORS[design.errors].isf(np.exp(-hazard))) / rate
    if design.cured:
        death[rng.random(n) < design.cured] = np.inf
    if design.visits:
        visit, change = rng.uniform(0.1, 1, n), rng.normal(0, 0.5, n)
        speed = np.exp(design.beta * change)
        death = np.where(death > visit, visit + (death - visit) / speed, death)
    if design.periodic:
        lost = np.maximum(lost // design.grid, 1) * design.grid
    lost = np.minimum(lost, design.end)
    time, status = np.minimum(death, lost), death <= lost

    planted = np.zeros(n, dtype=bool)
    count = round(design.planted * n)
    if design.mistyped:
        planted[np.flatnonzero(x[:, 0] > 1)[:count]] = True
        x[planted, 0] *= 10
        rate = np.exp(design.beta * x.sum(axis=1))
    else:
        planted[np.argsort(score if design.early else -score)[:count]] = True
        tail = rng.uniform(0, 0.05, count)
        time[planted] = np.quantile(time, tail if design.early else 1 - tail)
        status |= planted
    true_hazard = rate * (time**design.shape - entry**design.shape)
    if design.errors:
        true_hazard = -ERRORS[design.errors].logsf(np.log(true_hazard))
    if design.cured:
        true_hazard = -np.log(design.cured + (1 - design.cured) * np.exp(-true_hazard))
    if design.visits:
        true_hazard += rate * (speed - 1) * np.maximum(time - visit, 0)
    if design.grid:
        time = np.ceil(time / design.grid) * design.grid
    columns = {
        **dict(zip(COVARIATES, x.T, strict=False)),
        "entry": entry,
        "time": time,
        "status": status.astype(int),
        "group": group,
        "cluster": cluster,
        "subject": np.arange(n),
        "weight": rng.lognormal(0, design.weight_spread, n),
        "true_hazard": true_hazard,
        "planted": planted,
    }
    data = pd.DataFrame(columns)
    if design.visits:
        before = data.assign(time=np.minimum(time, visit), status=data["status"] * (time <= visit))
        after = data.assign(entry=visit, x1=x[:, 0] + change)[time > visit]
        data = pd.concat([before, after], ignore_index=True)
    return sampled(data, design, rng) if design.subcohort * design.early_sample < 1 else data


def sampled(data: pd.DataFrame, design: Design, rng: np.random.Generator) -> pd.DataFrame:
    chance = np.where(data["status"], 1.0, design.subcohort)
    chance[data["time"] < 0.3] *= design.early_sample
    return data.assign(weight=1 / chance)[rng.random(len(data)) < chance]


def bonferroni(survival: NDArray[np.float64], event: Flags) -> Flags:
    level = ALPHA / 2 / len(survival)
    return (survival <= level) | (event & (1 - survival <= level))


def scores_of(flags: Mapping[str, Flags], planted: Flags) -> Scores:
    scores = {}
    for rule, flagged in flags.items():
        scores["any", rule] = flagged[~planted].any()
        scores["false", rule] = flagged[~planted].sum()
        scores["found", rule] = flagged[planted].mean() if planted.any() else np.nan
    return scores


def run_test(design: Design, rng: np.random.Generator) -> Scores:
    data = simulate(design, rng)
    found = outliers(design.fit(data), ALPHA)
    table, first = found.table, ~data["subject"].duplicated().to_numpy()
    flagged = table["flagged"].to_numpy()[first]
    event = data.groupby("subject")["status"].any().to_numpy()
    flags = {
        "outliers": flagged,
        "unexplained": flagged & (table["explained_by"].to_numpy()[first] == ""),
        "true model": bonferroni(np.exp(-data["true_hazard"].to_numpy()[first]), event),
    }
    scores = scores_of(flags, data["planted"].to_numpy()[first])
    slopes = slice(design.parametric, design.parametric + design.width)
    truth = -design.beta if design.parametric else design.beta
    oracle = design.fit(data[~data["planted"]]) if design.planted else found.fit
    for name, fit in ("fit", found.fit), ("refit", found.refit), ("oracle", oracle):
        coef, se = fit.coef.to_numpy()[slopes], fit.se.to_numpy()[slopes]
        scores["coverage", name] = np.mean(np.abs(coef - truth) <= 1.959964 * se)
    is_changed = not table["in_refit"].all()
    scores["any", "left out"] = is_changed
    scores["coverage", "changed refit"] = scores["coverage", "refit"] if is_changed else np.nan
    return scores


def run_screens(design: Design, rng: np.random.Generator) -> Scores:
    data = simulate(design, rng)
    fit = pb.coxph(design.formula, data)
    screen = screen_residuals(fit)
    flags = {
        "log-odds": screen["log_odds_flag"].to_numpy(),
        "normal deviate": screen["normal_deviate_flag"].to_numpy(),
        "deviance": screen["deviance"].abs().to_numpy() > 1.96,
        "Bonferroni": bonferroni(screen["survival"].to_numpy(), data["status"].to_numpy() == 1),
    }
    with suppress(pb.OptionError, pb.FitError):  # a start of 90% can collapse
        search = forward_search(fit, 0.9)
        flags["EM"] = np.isin(np.arange(fit.n), search.candidate_positions(search.coef))
    return scores_of(flags, data["planted"].to_numpy())


def study(
    name: str, sets: int, seed: int, n_jobs: int | None = 1, run: Callable[..., Scores] = run_test
) -> pd.Series:
    """The mean scores of one design."""
    own_seed = seed * 100 + list(DESIGNS).index(name)
    replicate = partial(run, DESIGNS[name])
    runs = run_replicates(replicate, sets, seed=own_seed, n_jobs=n_jobs, description=name)
    return pd.DataFrame(runs, dtype=float).mean()


def table_line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def rule_cells(name: str, means: pd.Series, rules: Iterable[str]) -> list[str]:
    share = "found" if DESIGNS[name].planted else "any"
    return [f"{means[share, rule]:.1%} ({means['false', rule]:.2f})" for rule in rules]


def result_cells(name: str, means: pd.Series) -> list[str]:
    covered = [means["coverage", fit] for fit in ("fit", "refit", "changed refit", "oracle")]
    rules = rule_cells(name, means, ["outliers", "unexplained", "true model"])
    is_right = DESIGNS[name].is_model_right
    cells = [f"{share:.1%}" if is_right and not np.isnan(share) else "" for share in covered]
    return [*rules, f"{means['any', 'left out']:.1%}", *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", metavar="DESIGN", help="by default, all")
    parser.add_argument("--sets", type=int, default=1000, help="for clean data")
    parser.add_argument("--planted-sets", type=int, default=200, help="and for the screens")
    parser.add_argument("--screens", action="store_true", help="measure EM and the residuals")
    parser.add_argument("--seed", type=int, default=2031)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    if unknown := set(given.designs) - set(DESIGNS):
        parser.error(f"{sorted(unknown)} are not among {list(DESIGNS)}")
    print("Clean data: the sets with any flag. Planted: the outliers found.")
    print("In brackets: false flags in a set. Changed: the sets whose refit leaves out a row.")
    print("The last four: the coverage of 95% intervals. The oracle lacks the planted rows.\n")
    heads = SCREENS if given.screens else RESULTS
    print(table_line(["Design", "Sets", *heads]), table_line(["---"] * (2 + len(heads))), sep="\n")
    for name in given.designs or (SCREENED if given.screens else DESIGNS):
        sets = given.planted_sets if DESIGNS[name].planted or given.screens else given.sets
        means = study(
            name, sets, given.seed, given.jobs, run_screens if given.screens else run_test
        )
        cells = rule_cells(name, means, SCREENS) if given.screens else result_cells(name, means)
        print(table_line([name, f"{sets:,}", *cells]), flush=True)


if __name__ == "__main__":
    main()
