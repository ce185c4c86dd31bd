"""Simulation studies of W_cov, on the paper's scenarios or one's own."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge import Versions, versions
from pybridge.errors import DataError, DataWarning, FitError, OptionError, strict_arguments, warn
from pybridge.models.estimates import Floats
from pybridge.replicates import check_count, run_replicates
from pybridge.results import Provenance, Result, Table, View
from pybridge.results.table import under_own_names
from pybridge.weight_covariate.method import Method
from pybridge.weight_covariate.scenarios import Scenario
from pybridge.weight_covariate.scores import r2_lr, score_split

KEYS = ["scenario", "shape", "n_train", "n_test", "clusters"]
SCORES = [
    "lr", "r2_standard", "r2_proposed_using_outcome", "r2_proposed",
    "concordance_standard", "concordance_proposed", "censored", "r2_standard_all_rows",
]  # fmt: skip


@dataclass(frozen=True)
class Case:
    """One line of a study: where the rows come from, how many, and how many clusters.

    Parameters
    ----------
    scenario
        The `Scenario` that the rows are drawn from.
    n_train
        The number of rows to fit.
    n_test
        The number of rows to score.
    clusters
        The number of fuzzy clusters.

    Examples
    --------
    >>> import pybridge as pb
    >>> case = pb.Case(pb.Scenario.paper(1, shape=1), n_train=100, n_test=50, clusters=2)
    """

    scenario: Scenario
    n_train: int
    n_test: int
    clusters: int

    def __post_init__(self) -> None:
        if not isinstance(self.scenario, Scenario):
            raise OptionError("A case starts with a Scenario, such as Scenario.paper(1).")
        check_count("n_train", self.n_train, least=len(self.scenario.coefficients) + 3)
        check_count("n_test", self.n_test, least=2)
        check_count("clusters", self.clusters, least=1)


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    cases: tuple[Case, ...]
    table: pd.DataFrame
    """A row for each case: the replicates that failed, and each score's mean and its `_se`."""
    replicates: pd.DataFrame
    """A row for each case and replicate; `case` is the position in `cases`. NaN if it failed."""
    settings: str
    versions: Versions

    def tidy(self) -> pd.DataFrame:
        return self.table

    def glance(self) -> pd.DataFrame:
        """The numbers of cases, of replicates of each, and of data sets that failed.

        Examples
        --------
        >>> import pybridge as pb
        >>> case = pb.Case(pb.Scenario.paper(1, shape=1), n_train=100, n_test=50, clusters=2)
        >>> study = pb.simulation_study([case], replicates=3, progress=False)
        >>> study.glance()["replicates"].tolist()
        [3]
        """
        counts = {"cases": len(self.cases), "replicates": len(self.replicates) // len(self.cases)}
        return pd.DataFrame([{**counts, "failed": self.table["failed"].sum()}])

    def view(self) -> View:
        means, count = self.table[[*KEYS, "failed", *SCORES[:4]]], self.glance()["replicates"][0]
        note = (
            "r2_proposed_using_outcome is the paper's score, with W from each test row's own "
            "outcome; r2_proposed has W = 0. tidy() adds concordance and Monte Carlo errors."
        )
        if any(case.scenario.scored == "events" for case in self.cases):
            means = means.assign(r2_standard_all_rows=self.table["r2_standard_all_rows"])
            note += (
                " Where a scenario scores the events alone, that goes for r2_standard and the "
                "paper's score; compare r2_proposed with r2_standard_all_rows."
            )
        shown = Table(means, caption="Each case's mean scores.", columns=under_own_names(means))
        return View(
            f"Simulation study of W_cov ({self.settings}), {count:,} replicates",
            tables={"cases": shown},
            notes=[note],
            provenance=Provenance(self.versions),
            exports={"cases": Table(self.table), "replicates": Table(self.replicates)},
        )


@strict_arguments
def simulation_study(
    cases: Iterable[Case],
    replicates: int = 100,
    *,
    m: float = 2,
    model: str = "weibull",
    scale: bool = False,
    starts: int = 1,
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Study:
    """For each case and replicate: draw training and test rows, fit both models, and score them.

    A case's numbers do not depend on the other cases. Cases that differ only in their clusters
    see the same rows, so their differences are paired.

    Parameters
    ----------
    cases
        A list of `Case` objects.
    replicates
        The number of data sets to simulate for each case.
    m
        The fuzziness of the clusters, above 1.
    model
        "weibull" or "cox".
    scale
        Whether to divide each clustered column by its standard deviation among the events.
    starts
        The number of random starts of the clustering, of which the best is kept.
    seed
        Fixes the random numbers.
    n_jobs
        The number of processes, or -1 for one on each core. By default, all cores are used once the
        work would take over ten seconds.
    scheduler
        A Dask client or the address of its scheduler, to run on a cluster.
    progress
        Whether to show a progress bar.

    Returns
    -------
    Study
        Each case's mean scores in `table`, and the single `replicates`.

    Examples
    --------
    >>> import pybridge as pb
    >>> case = pb.Case(pb.Scenario.paper(1, shape=1), n_train=100, n_test=50, clusters=2)
    >>> study = pb.simulation_study([case], replicates=3, progress=False)
    >>> len(study.replicates)
    3
    """
    listed = tuple(cases) if isinstance(cases, Iterable) else ()
    if not listed or not all(isinstance(case, Case) for case in listed):
        raise OptionError("cases must be a list such as [Case(Scenario.paper(1), 300, 100, 3)].")
    check_count("replicates", replicates, least=1)
    methods = [Method(case.clusters, m, model, None, scale, starts) for case in listed]
    running = {"n_jobs": n_jobs, "scheduler": scheduler, "progress": progress}
    replicate = partial(_run_cases, listed, methods)
    found = run_replicates(replicate, replicates, seed=seed, description="Simulation", **running)
    table, each = _tabulate(listed, np.array(found))
    if failed := table["failed"].sum():
        problem = f"{failed} of {len(each)} data sets could not be clustered, fitted or scored"
        if failed == len(each):
            raise FitError(f"{problem}. Use more rows, fewer clusters or an m nearer 1.")
        warn(f"{problem}. The means leave them out, and `failed` counts them.", DataWarning)
    return Study(listed, table, each, methods[0].describe(), versions())


def _run_cases(
    cases: Sequence[Case], methods: Sequence[Method], rng: np.random.Generator
) -> list[list[float]]:
    pairs = zip(cases, methods, strict=True)
    return [_run_case(case, method, copy.deepcopy(rng)) for case, method in pairs]


def _run_case(case: Case, method: Method, rng: np.random.Generator) -> list[float]:
    train, test = case.scenario.draw(case.n_train, rng), case.scenario.draw(case.n_test, rng)
    events = int(test.event.sum())
    try:
        scores = score_split(train, test, method, rng, times=np.empty(0)) if events else None
    except (DataError, FitError):
        scores = None
    if scores is None:
        return [math.nan] * len(SCORES)
    blind = r2_lr(scores.loglik, events)
    papers = scores.loglik_of_events if case.scenario.scored == "events" else scores.loglik_with_w
    return [
        2 * np.diff(scores.training_loglik)[0],
        *r2_lr(papers, events),
        blind[1],
        *scores.concordance,
        float(1 - train.event.mean()),
        blind[0],
    ]


def _tabulate(cases: Sequence[Case], found: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The summary, and the single replicates, from an array by replicate, case and score."""
    keys = pd.DataFrame(
        [(c.scenario.name, c.scenario.shape, c.n_train, c.n_test, c.clusters) for c in cases],
        columns=KEYS,
    ).rename_axis("case")
    index = pd.MultiIndex.from_product([keys.index, range(len(found))], names=["case", "replicate"])
    scores = pd.DataFrame(found.swapaxes(0, 1).reshape(-1, len(SCORES)), index, SCORES)
    by_case = scores.groupby("case")
    means, errors = by_case.mean(), by_case.sem().add_suffix("_se")
    paired = [name for score in SCORES for name in (score, f"{score}_se")]
    table = keys.assign(failed=len(found) - by_case["lr"].count()).join(means.join(errors)[paired])
    return table, keys.join(scores).reset_index()
