"""Inan and Askin's simulation: Tables 1 and 2, and Figures 1 and 2."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybridge.papers import published
from pybridge.papers.comparison import Place, Row
from pybridge.results import Immutable
from pybridge.weight_covariate import Case, Evaluation, Scenario, Study, simulation_study, wcov

QUANTITIES = {
    "lr": "mean LR",
    "r2_standard": "mean R², standard",
    "r2_proposed_using_outcome": "mean R², proposed",
}
SCENARIOS = (1, 2)
SHAPES = (0.25, 0.5, 1)
SENSITIVITY_CASE = (300, 100, 3)
CAUSE = "It turns on the Weibull shape: see the sensitivity."
NEARER_READING = {"shape": 1, "censoring_shape": 0.5, "keep_event_times": True, "scored": "events"}
AFTER_THE_FACT = (
    "The nearer reading is not the paper's stated design. It was found after the fact, as the "
    "closest of about sixty that were tried, so it is a lead and has no verdicts. It has Weibull "
    "shape 1; censoring of shape 0.5, which sets the status but leaves each row its event time; "
    "and R² on the held-out events alone."
)


@dataclass(frozen=True, eq=False)
class Figure(Immutable):
    case: Case
    replicates: pd.DataFrame
    """Panels a and b: LR and R² in each replicate."""
    evaluation: Evaluation
    """Panel c: the curves of one more data set."""


@dataclass(frozen=True, eq=False)
class Simulation(Immutable):
    study: Study
    sensitivity: Study
    """One case of each scenario, at the stated Weibull shape and at others."""
    figures: dict[int, Figure]
    nearer: Study
    """The same cases under a reading that was found after the fact. It has no verdicts."""

    def rows(self) -> Iterator[Row]:
        cases = self.study.table.to_dict("records")
        for table, quantity, printed, case, score in _printed_values():
            ours, place = cases[case], Place(published.INAN_ASKIN, table)
            yield place.number(quantity, printed, ours[score], _note(score, ours), CAUSE)

    def supplements(self) -> dict[str, pd.DataFrame]:
        sensitivity = "Shape sensitivity at {} + {} rows, c = {}".format(*SENSITIVITY_CASE)
        return {
            "Every case, with Monte Carlo errors and the outcome-blind score": _with_errors(
                self.study, ["scenario", "n_train", "clusters"]
            ),
            f"{sensitivity} (the paper states 0.25)": _with_errors(
                self.sensitivity, ["scenario", "shape"]
            ),
            **self._both_readings(),
        }

    def _both_readings(self) -> dict[str, pd.DataFrame]:
        values = pd.DataFrame(_printed_values())
        for name, study in ("stated design", self.study), ("nearer reading", self.nearer):
            means = {score: _with_error(study.table, score) for score in QUANTITIES}
            values[name] = [means[row.score][row.case] for row in _printed_values()]
        shown = values.drop(columns=["table", "case", "score"])
        return {
            f"{table} beside a nearer reading, found after the fact": rows.reset_index(drop=True)
            for table, rows in shown.groupby(values["table"])
        }


class _Printed(NamedTuple):
    table: str
    quantity: str
    published: str
    case: int
    score: str


def _printed_values() -> Iterator[_Printed]:
    for case, (key, values) in enumerate(published.SIMULATION.items()):
        for (score, name), printed in zip(QUANTITIES.items(), values, strict=True):
            if printed is not None:
                quantity = "{} + {} rows, c = {}: {}".format(*key[1:], name)
                yield _Printed(f"Table {key[0]}", quantity, printed, case, score)


def paper_cases(**changes: Any) -> dict[tuple[int, int, int, int], Case]:
    """The 24 cases, by scenario, training rows, test rows and clusters."""
    scenarios = {number: Scenario.paper(number, **changes) for number in SCENARIOS}
    return {key: Case(scenarios[key[0]], *key[1:]) for key in published.SIMULATION}


def simulation(replicates: int, seed: int, running: Mapping[str, Any]) -> Simulation:
    cases = paper_cases()
    study = simulation_study(cases.values(), replicates, seed=seed, **running)
    reshaped = [
        Case(Scenario.paper(number, shape=shape), *SENSITIVITY_CASE)
        for number in SCENARIOS
        for shape in SHAPES
    ]
    sensitivity = simulation_study(reshaped, replicates, seed=seed, **running)
    figures = {
        number: _figure(cases[key], study, seed)
        for number, key in published.SIMULATION_FIGURES.items()
    }
    reread = paper_cases(**NEARER_READING).values()
    nearer = simulation_study(reread, replicates, seed=seed, **running)
    return Simulation(study, sensitivity, figures, nearer)


def _with_errors(study: Study, keys: list[str]) -> pd.DataFrame:
    table = study.table.reset_index(drop=True)
    shown = {
        name: _with_error(table, score)
        for score, name in {**QUANTITIES, "r2_proposed": "proposed, outcome-blind"}.items()
    }
    return table[keys].assign(**shown)


def _with_error(table: pd.DataFrame, score: str) -> "pd.Series[str]":
    return table[score].map("{:.3f}".format) + table[f"{score}_se"].map(" ± {:.3f}".format)


def _note(score: str, ours: Mapping[Any, Any]) -> str:
    parts = [f"Monte Carlo error {ours[f'{score}_se']:.2g}."]
    if score == "r2_proposed_using_outcome":
        parts.append(f"Outcome-blind: {ours['r2_proposed']:.2f} ± {ours['r2_proposed_se']:.2g}.")
    if ours["failed"]:
        parts.append(f"Failed replicates: {ours['failed']}.")
    return " ".join(parts)


def _figure(case: Case, study: Study, seed: int) -> Figure:
    rng = np.random.default_rng(seed)
    train, test = (case.scenario.generate(n, rng) for n in (case.n_train, case.n_test))
    evaluation = wcov(case.scenario.formula, train, case.clusters, seed=seed).evaluate(test)
    replicates = study.replicates[study.replicates["case"] == study.cases.index(case)]
    return Figure(case, replicates.reset_index(drop=True), evaluation)
