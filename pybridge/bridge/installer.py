"""Install the managed runtime from conda-forge: whole, or not at all."""

import asyncio
import contextlib
import os
import re
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import rattler
import rattler.exceptions
from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from pybridge.bridge.pins import conda_name, conda_specs, locked_versions
from pybridge.bridge.runtime import (
    ManagedRuntime,
    SystemRuntime,
    find_runtime,
    home,
    refuse_if_offline,
)
from pybridge.errors import InstallError, OptionError

DISK_BYTES = 1_600_000_000


def install(packages: Sequence[str] = (), *, force: bool = False) -> Path:
    """Install R and survival if they are missing, add R `packages`, and return the folder.

    Added packages never move one that is already there. `force` installs from scratch.
    """
    runtime = find_runtime()
    if isinstance(runtime, SystemRuntime):
        raise InstallError(
            "PYBRIDGE_RUNTIME=system uses your own R, which pybridge never changes. "
            "Unset it to install the managed runtime, or use install.packages() in your R."
        )
    wanted = [
        _checked_name(name) for name in ([packages] if isinstance(packages, str) else packages)
    ]
    try:
        home().mkdir(parents=True, exist_ok=True)
        with _install_lock():
            if force or not runtime.is_installed:
                _install_afresh(runtime, force)
            _add_packages(runtime, wanted)
    except OSError as error:
        raise _failure(runtime, error) from error
    return runtime.prefix


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"(r-)?[A-Za-z][A-Za-z0-9.]*", name):
        raise OptionError(f"{name!r} is not the name of an R package, such as 'cmprsk'.")
    return conda_name(name)


def _install_lock() -> Any:
    lock = FileLock(home() / "install.lock")
    try:
        return lock.acquire(timeout=0)
    except Timeout:
        _notify("waiting for another process that is installing R")
        return lock.acquire()


def _notify(message: str) -> None:
    print(f"pybridge: {message}", file=sys.stderr, flush=True)


def _install_afresh(runtime: ManagedRuntime, force: bool) -> None:
    refuse_if_offline(f"R is not installed in {runtime.prefix}", "pybridge install")
    if re.search(r"""[\s'"$`\\]""", runtime.prefix.as_posix()):
        raise InstallError(
            f"R cannot run from a path with spaces or quotes, as {home()} has. "
            "Set PYBRIDGE_HOME to a folder without them."
        )
    if (free := shutil.disk_usage(home()).free) < DISK_BYTES:
        raise InstallError(
            f"R needs {DISK_BYTES / 1e9:.1f} GB, and {home()} has {free / 1e9:.1f} GB free. "
            "Free some space, or set PYBRIDGE_HOME to a folder on another disk."
        )
    records = _solve(runtime, conda_specs(), pinned=[])
    locked = locked_versions()
    _notify(
        f"installing R {locked['R']} and survival {locked['survival']}, once: "
        f"{_megabytes(records)} to download, {DISK_BYTES / 1e9:.1f} GB on disk, in {home()} "
        "(PYBRIDGE_HOME moves it)"
    )
    runtime.marker.unlink(missing_ok=True)
    # The runtime's files are hard links into the cache, so damage to one is damage to both.
    for folder in [runtime.prefix, home() / "downloads"] if force else [runtime.prefix]:
        if folder.exists():
            shutil.rmtree(folder)
    _link(runtime, records)
    runtime.marker.write_bytes(os.fsencode(runtime.prefix))


def _add_packages(runtime: ManagedRuntime, wanted: list[str]) -> None:
    if not wanted:
        return
    installed: list[rattler.RepoDataRecord] = [
        rattler.PrefixRecord.from_path(path) for path in runtime.prefix.glob("conda-meta/*.json")
    ]
    present = {record.name.normalized for record in installed}
    if missing := [name for name in wanted if name not in present]:
        names = ", ".join(missing)
        refuse_if_offline(f"The runtime lacks {names}", f"pybridge install --with {missing[0][2:]}")
        records = _solve(runtime, [*present, *missing], pinned=installed)
        new = [record for record in records if record.name.normalized not in present]
        _notify(f"adding {names}: {_megabytes(new)} to download, in {runtime.prefix}")
        _link(runtime, [*installed, *new])


def _megabytes(records: list[rattler.RepoDataRecord]) -> str:
    return f"{sum(record.size or 0 for record in records) / 1e6:.0f} MB"


def _solve(
    runtime: ManagedRuntime, specs: list[str], pinned: list[rattler.RepoDataRecord]
) -> list[rattler.RepoDataRecord]:
    solving = rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=home() / "index"),
        pinned_packages=pinned,
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    records: list[rattler.RepoDataRecord] = _wait_for(solving, runtime)
    return records


class _Reporter(rattler.InstallerReporter):
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.task = progress.add_task("R packages and libraries", total=None)

    def on_transaction_start(self, total_operations: int) -> None:
        self.progress.update(self.task, total=total_operations)

    def on_transaction_operation_complete(self, operation: int) -> None:
        self.progress.advance(self.task)


def _link(runtime: ManagedRuntime, records: list[rattler.RepoDataRecord]) -> None:
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        reporter = _Reporter(progress)  # type: ignore[abstract]  # the other hooks do nothing
        linking = rattler.install(records, runtime.prefix, home() / "downloads", reporter=reporter)
        _wait_for(linking, runtime)


def _wait_for(coroutine: Any, runtime: ManagedRuntime) -> Any:
    """Run on a thread of its own, since Jupyter's thread already has an event loop."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)
    with contextlib.closing(loop), ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(loop.run_until_complete, task).result()
        except Exception as error:  # rattler's errors share no base class
            raise _failure(runtime, error) from error
        finally:
            loop.call_soon_threadsafe(task.cancel)  # after Ctrl-C, stop before the lock is let go


def _failure(runtime: ManagedRuntime, cause: Exception) -> InstallError:
    if isinstance(cause, rattler.exceptions.SolverError):
        advice = "conda-forge has no such package, or no build that fits the pinned R."
    else:
        advice = (
            "Check the network and the disk, and run `pybridge install` again. "
            "PYBRIDGE_HOME moves the folder."
        )
    return InstallError(f"Could not install into {runtime.prefix}: {str(cause).strip()}\n{advice}")
