"""Run tasks on a Dask cluster, however few workers it has."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any, TypeVar

from pybridge.errors import OptionError

T = TypeVar("T")

CONNECT_SECONDS = 15
WORKER_WAIT_SECONDS = 60
# Each batch carries a copy of the data, so there are only enough to keep the workers busy.
LEAST_BATCHES, BATCHES_PER_THREAD = 64, 4


def run_on_cluster(
    tasks: Sequence[Callable[[], T]], scheduler: Any, few_at_a_time: bool = False
) -> Iterator[T]:
    """Yield the tasks' results in order. `scheduler` is a Dask client, or a scheduler's address.

    joblib's Dask backend is not used, since it runs tasks in the client if the cluster has
    one thread.
    """
    with ExitStack() as stack:
        client = _client(scheduler, stack)
        busy = BATCHES_PER_THREAD * max(1, sum(client.nthreads().values()))
        size = len(tasks) // max(LEAST_BATCHES, busy) + 1
        unsent = (
            client.submit(_Batch(tasks[first : first + size]), pure=False)
            for first in range(0, len(tasks), size)
        )
        futures = list(islice(unsent, busy if few_at_a_time else None))
        stack.callback(client.cancel, futures)
        _wait_for_a_worker(client)  # after submitting, which makes an adaptive cluster grow
        _free_this_workers_thread(stack)
        while futures:
            yield from futures[0].result()
            futures[:] = [*futures[1:], *islice(unsent, 1)]


class _Batch:
    """Several tasks as one callable, which Dask sends as it is, without looking inside."""

    def __init__(self, tasks: Sequence[Callable[[], Any]]) -> None:
        self.tasks = tasks
        self.__name__ = "pybridge"  # the label on Dask's dashboard

    def __call__(self) -> list[Any]:
        return [task() for task in self.tasks]


def _client(scheduler: Any, stack: ExitStack) -> Any:
    """The user's own client, which stays open, or a new one that closes with `stack`."""
    try:
        from distributed import Client
    except ImportError as error:
        raise OptionError("A scheduler needs Dask: install pybridge's `dask` extra.") from error
    if isinstance(scheduler, Client):
        return scheduler
    if not isinstance(scheduler, str):
        raise OptionError('scheduler is an address, such as "tcp://host:8786", or a Dask client.')
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise OptionError(f"No Dask scheduler answers at {scheduler!r}: {error}") from error
    stack.callback(client.close)
    return client


def _wait_for_a_worker(client: Any) -> None:
    if client.nthreads():
        return
    print(f"pybridge: waiting up to {WORKER_WAIT_SECONDS} s for a Dask worker", file=sys.stderr)
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except TimeoutError:
        raise OptionError(
            f"The Dask cluster still has no worker after {WORKER_WAIT_SECONDS} s. Start one, with "
            "`cluster.scale(1)` or `dask worker ADDRESS`. If workers wait in a queue, call "
            "`client.wait_for_workers(1)` first."
        ) from None


def _free_this_workers_thread(stack: ExitStack) -> None:
    """If the caller is itself a Dask task, its thread must not block the tasks it waits for."""
    from distributed import get_worker, rejoin, secede

    try:
        get_worker()
    except ValueError:
        return
    secede()  # type: ignore[no-untyped-call]
    stack.callback(rejoin)
