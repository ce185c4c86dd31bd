"""Bootstrap resamples of a fit's units, which R refits a batch at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pybridge.replicates.running import check_count, run_tasks

T = TypeVar("T")
Draws = NDArray[np.int32]

# A batch is one call of R. It is long enough to hide that call's cost, and short enough to show
# progress and to share out.
MOST_DRAWS_IN_BATCH = 200_000


def drawn_units(units: int, seed: int, replicate: int) -> Draws:
    """The units of one resample, counted from 1 as R does."""
    return np.random.default_rng([seed, replicate]).integers(1, units + 1, units, dtype=np.int32)


def run_resamples(
    refit: Callable[[Draws], T],
    units: int,
    count: int,
    *,
    seed: int = 0,
    batch: int = 10,
    n_jobs: int | None = None,
    scheduler: Any = None,
    description: str = "Resamples",
    progress: bool = True,
) -> list[T]:
    """Call `refit` on up to `batch` resamples at a time, as a matrix with a column for each.

    A resample depends only on `seed` and its number. The batches' results are in order.
    """
    check_count("seed", seed, least=0)
    size = max(1, min(batch, MOST_DRAWS_IN_BATCH // units))
    batches = [range(first, min(first + size, count)) for first in range(0, count, size)]
    return run_tasks(
        [partial(_refit_batch, refit, units, seed, numbers) for numbers in batches],
        sizes=[len(numbers) for numbers in batches],
        n_jobs=n_jobs,
        scheduler=scheduler,
        description=description,
        progress=progress,
    )


def _refit_batch(refit: Callable[[Draws], T], units: int, seed: int, numbers: range) -> T:
    return refit(np.column_stack([drawn_units(units, seed, number) for number in numbers]))
