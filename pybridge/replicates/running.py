"""Send tasks to this process, to one process a core, or to Dask, behind a progress bar."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import joblib
import numpy as np
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from pybridge.bridge import current_settings
from pybridge.errors import OptionError, PybridgeWarning, warn
from pybridge.replicates.cluster import run_on_cluster
from pybridge.replicates.isolation import run_isolated

T = TypeVar("T")

# Starting a process with its own R takes about three seconds; less work than this gains nothing.
WORTH_PROCESSES_SECONDS = 10.0


def run_replicates(
    replicate: Callable[[np.random.Generator], T],
    count: int,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    description: str = "Replicates",
    progress: bool = True,
) -> list[T]:
    """Call `replicate` `count` times, each with a generator seeded by `seed` and its number.

    By default the work spreads over all cores once the first replicates show that the rest
    would take over ten seconds.
    `n_jobs` fixes the number of processes. `scheduler` is a Dask scheduler's address, or a client.
    The results are in order, and the same however they were run.
    """
    check_count("seed", seed, least=0)
    tasks = [partial(_seeded, replicate, seed, number) for number in range(count)]
    return run_tasks(
        tasks, n_jobs=n_jobs, scheduler=scheduler, description=description, progress=progress
    )


def run_tasks(
    tasks: Sequence[Callable[[], T]],
    *,
    sizes: Sequence[int] | None = None,
    carry_data: bool = False,
    n_jobs: int | None = None,
    scheduler: Any = None,
    description: str,
    progress: bool = True,
) -> list[T]:
    """Run calls that differ by more than their seed, such as folds, as `run_replicates` does.

    `sizes` are how many items each task counts for on the progress bar. Tasks that `carry_data`
    of their own go to a cluster a few at a time, so that it never holds them all.
    """
    if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
        raise OptionError("n_jobs must be a number of processes, or -1 for one on each core.")
    if n_jobs is not None and scheduler is not None:
        raise OptionError("Give n_jobs or a scheduler, not both: a cluster uses all its workers.")
    results: list[T] = []
    warned: dict[tuple[str, type[PybridgeWarning]], None] = {}
    sizes = sizes or [1] * len(tasks)
    with _progress_bar(description, sum(sizes), progress) as advance:
        for result, raised in _outcomes(tasks, n_jobs, scheduler, carry_data):
            advance(sizes[len(results)])
            results.append(result)
            warned.update(dict.fromkeys(raised))
    for message, category in warned:
        warn(f"In a replicate: {message}", category)
    return results


def check_count(name: str, value: object, *, least: int) -> None:
    """Refuse a count or a seed that is not a whole number, or is too small."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise OptionError(f"{name} must be a whole number from {least} up, not {value!r}.")


def _seeded(replicate: Callable[[np.random.Generator], T], seed: int, number: int) -> T:
    return replicate(np.random.default_rng([seed, number]))


def _outcomes(
    tasks: Sequence[Callable[[], Any]], n_jobs: int | None, scheduler: Any, carry_data: bool
) -> Iterator[Any]:
    chosen = vars(current_settings())
    isolated = [partial(run_isolated, task, chosen) for task in tasks]
    backend, configured_jobs = joblib.parallel.get_active_backend()
    if scheduler is None and type(backend).__name__ == "DaskDistributedBackend":
        scheduler = backend.client
    if scheduler is not None:
        yield from run_on_cluster(isolated, scheduler, carry_data)
        return
    done, count = 0, len(tasks)
    if n_jobs in (None, 1):
        started = None  # the first replicate may include the start of R, so it is not timed
        while done < count and (n_jobs == 1 or not _is_slow(started, done - 1, count - done)):
            yield isolated[done]()
            done, started = done + 1, started or time.perf_counter()
    if done < count:
        yield from _parallel(backend, n_jobs or configured_jobs or -1)(
            joblib.delayed(task)() for task in isolated[done:]
        )


def _parallel(backend: Any, n_jobs: int) -> Any:
    if isinstance(backend, joblib.parallel.MultiprocessingBackend):
        # That backend cannot send closures or report progress; loky's local processes can.
        return joblib.Parallel(n_jobs, backend="loky", return_as="generator")
    streams = backend.supports_return_generator
    return joblib.Parallel(n_jobs, return_as="generator" if streams else "list")


def _is_slow(started: float | None, timed: int, left: int) -> bool:
    if started is None or timed < 1 or joblib.cpu_count() < 2:
        return False
    return (time.perf_counter() - started) / timed * left > WORTH_PROCESSES_SECONDS


@contextmanager
def _progress_bar(description: str, count: int, wanted: bool) -> Iterator[Callable[[int], None]]:
    console = Console(stderr=True)
    shown = wanted and (console.is_terminal or console.is_jupyter)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not shown, redirect_stdout=False
    ) as bar:
        task = bar.add_task(description, total=count)
        yield partial(bar.advance, task)
