"""Compute what the two papers print, and judge each value."""

from dataclasses import dataclass
from typing import Any, get_args

import pandas as pd

from pybridge.bridge import Versions, versions
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.models.display import format_number
from pybridge.papers.comparison import Part
from pybridge.papers.heart_attack import HeartAttack, heart_attack
from pybridge.papers.prostate_trial import ProstateTrial, prostate_trial
from pybridge.papers.simulation import Simulation, simulation
from pybridge.printed_values import Verdict

PARTS = ("wcov", "outliers", "simulation")
PAPER_REPLICATES = 100


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    rows: pd.DataFrame
    """paper, table, quantity, published (as printed), computed, verdict and note."""
    supplements: dict[str, pd.DataFrame]
    """Tables of ours that the papers do not have, by title."""
    wcov: HeartAttack | None
    outliers: ProstateTrial | None
    simulation: Simulation | None
    """This and the two before it hold the fits behind the rows and figures, if that part ran."""
    versions: Versions

    @property
    def counts(self) -> dict[str, int]:
        """The number of rows with each verdict."""
        return {word: int((self.rows["verdict"] == word).sum()) for word in get_args(Verdict)}

    def tidy(self) -> pd.DataFrame:
        return self.rows.copy()

    def __repr__(self) -> str:
        blocks = [
            f"{title}\n\n{table.drop(columns='note', errors='ignore').to_string(index=False)}\n"
            for title, table in self._tables().items()
        ]
        return "\n".join([*blocks, "The column `note` of .rows gives causes.", *self._notes()])

    def _repr_html_(self) -> str:
        blocks = [
            f"<p><strong>{title}</strong></p>{table.to_html(index=False, border=0)}"
            for title, table in self._tables().items()
        ]
        return "".join([*blocks, f"<p>{'<br>'.join(self._notes())}</p>"])

    def _tables(self) -> dict[str, pd.DataFrame]:
        """Whole, where other results' long tables are cut."""
        shown = self.rows["computed"].map(lambda x: x if isinstance(x, str) else f"{x:.6g}")
        tables = {"Published values beside ours": self.rows.assign(computed=shown)}
        return tables | {
            title: table.map(format_number) for title, table in self.supplements.items()
        }

    def _notes(self) -> list[str]:
        counts = ", ".join(f"{word}: {count}" for word, count in self.counts.items())
        return [f"Of {len(self.rows)} values, {counts}.", str(self.versions)]


@strict_arguments
def reproduce(
    which: str | None = None,
    *,
    replicates: int | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Reproduction:
    """Every value that a paper prints, beside ours, with a verdict and a note.

    `which` is "wcov" (Inan and Askin's real data), "outliers" (Noh, Mohamed and Taib) or
    "simulation" (Inan and Askin's Tables 1 and 2); by default, the first two. The other options
    are the simulation's, which has the paper's 100 `replicates` unless told otherwise.
    """
    if which is not None:
        check_choice("which", which, PARTS)
    options = {"replicates": replicates, "seed": seed, "n_jobs": n_jobs, "scheduler": scheduler}
    given = [name for name, value in options.items() if value is not None]
    if given and which != "simulation":
        raise OptionError(
            f'`{given[0]}` goes with "simulation"; the other parts have no replicates.'
        )
    heart = heart_attack() if which in (None, "wcov") else None
    prostate = prostate_trial() if which in (None, "outliers") else None
    simulated = None
    if which == "simulation":
        running = {"n_jobs": n_jobs, "scheduler": scheduler, "progress": progress}
        count = PAPER_REPLICATES if replicates is None else replicates
        simulated = simulation(count, 0 if seed is None else seed, running)
    parts: list[Part] = [part for part in (heart, prostate, simulated) if part is not None]
    rows = pd.DataFrame([row for part in parts for row in part.rows()])
    supplements = {title: table for part in parts for title, table in part.supplements().items()}
    return Reproduction(rows, supplements, heart, prostate, simulated, versions())
