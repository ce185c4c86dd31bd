"""Compute what the two papers print, and judge each value."""

from dataclasses import dataclass
from typing import Any, get_args

import pandas as pd

from pybridge.bridge import Versions, versions
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.papers.comparison import Part
from pybridge.papers.heart_attack import HeartAttack, heart_attack
from pybridge.papers.prostate_trial import ProstateTrial, prostate_trial
from pybridge.papers.simulation import AFTER_THE_FACT, Simulation, simulation
from pybridge.printed_values import Verdict
from pybridge.results import Column, Result, Table, View
from pybridge.results.numerals import like_printed
from pybridge.results.table import under_own_names

PARTS = ("wcov", "outliers", "simulation")
PAPER_REPLICATES = 100
VERDICT_RULE = "A match is within one unit of the last printed digit, and close is within 1%."


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Result):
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
        return self.rows

    def glance(self) -> pd.DataFrame:
        """The number of values, and of those with each verdict, as one row.

        Examples
        --------
        >>> import pybridge as pb
        >>> pb.reproduce("wcov").glance().columns.tolist()
        ['values', 'matches', 'close', 'differs']
        """
        return pd.DataFrame([{"values": len(self.rows), **self.counts}])

    def view(self) -> View:
        places = self.rows.groupby(["paper", "table"], sort=False)
        tables = [_beside_ours(f"{paper}, {place}", rows) for (paper, place), rows in places]
        for title, frame in self.supplements.items():
            tables.append(Table(frame, title, columns=under_own_names(frame)))
        counts = ", ".join(f"{word}: {count}" for word, count in self.counts.items())
        tally = f"Of {len(self.rows)} values, {counts}."
        caveats = [AFTER_THE_FACT] if self.simulation else []
        return View(
            "The papers' values beside ours",
            tables={table.title: table for table in tables},
            notes=[*caveats, str(self.versions), VERDICT_RULE, tally],  # the tally is the last line
            exports={"rows": Table(self.rows)},
            values={name: getattr(self, name) for name in ("counts", "supplements", "versions")},
            headlines=lambda: [tally],
        )


def _beside_ours(title: str, rows: pd.DataFrame) -> Table:
    frame = rows[["quantity", "published", "computed", "verdict", "note"]].assign(
        computed=list(map(like_printed, rows["computed"], rows["published"]))
    )
    columns = {"published": Column(), "computed": Column(), "note": Column(kind="footnote")}
    shown = frame.loc[:, (frame != "").any()]
    return Table(shown, title, columns=columns, row_kinds=list(rows["verdict"]))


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
    """Set every value that a paper prints beside ours, with a verdict and a note.

    Parameters
    ----------
    which
        "wcov" (Inan and Askin's real data), "outliers" (Noh, Mohamed and Taib) or "simulation"
        (Inan and Askin's Tables 1 and 2). By default, the first two.
    replicates
        The simulation's replicates. By default, the paper's 100.
    seed
        Fixes the simulation's random numbers. By default, 0.
    n_jobs
        The number of processes, or -1 for one on each core. By default, all cores are used once the
        work would take over ten seconds.
    scheduler
        A Dask client or the address of its scheduler, to run on a cluster.
    progress
        Whether to show a progress bar.

    Returns
    -------
    Reproduction
        The values in `rows`, and the fits behind them.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.reproduce("wcov").counts
    {'matches': 42, 'close': 3, 'differs': 3}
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
