"""This process's one worker: started on first use, shared by threads in turn, replaced if lost."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pybridge.bridge.process import WorkerProcess
from pybridge.bridge.runtime import ManagedRuntime, find_runtime, ready_runtime

_lock = threading.Lock()
_worker: WorkerProcess | None = None


def _discard() -> None:
    global _worker
    worker, _worker = _worker, None
    if worker:
        worker.close()


@contextmanager
def borrow_worker() -> Iterator[WorkerProcess]:
    """Lend a live worker to one thread."""
    global _worker
    with _lock:
        if _worker is None or not _worker.is_alive:
            _discard()
            _worker = WorkerProcess(ready_runtime())
        yield _worker


@contextmanager
def discarding_on_failure() -> Iterator[None]:
    """After Ctrl-C or a broken pipe, half a message may be in the channel: never reuse it."""
    try:
        yield
    except BaseException:
        _discard()
        raise


def start() -> None:
    """Start R in the background, if it is installed, so that the first call need not wait."""
    runtime = find_runtime()
    if not isinstance(runtime, ManagedRuntime) or runtime.is_installed:
        with borrow_worker():
            pass


def stop() -> None:
    """End the R process and free its memory. Results keep working; the next call starts anew."""
    with _lock:
        _discard()


def worker_pid() -> int | None:
    """The R process's id, if there is one now."""
    worker = _worker
    return worker.pid if worker else None


def _forget_parents_worker() -> None:
    global _lock, _worker
    if _worker:
        _worker.disown()
    _lock, _worker = threading.Lock(), None


atexit.register(_discard)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents_worker)
