"""Which Python and R the worker runs on, and the environment that they get."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from pybridge.bridge.pins import conda_specs, locked_versions
from pybridge.errors import InstallError, check_choice

# Variables that would make the managed runtime load someone else's code or settings.
FOREIGN = ("R_", "_R_", "RPY2_", "PYTHON", "LD_", "DYLD_", "CONDA_", "TZDIR")
WINDOWS = sys.platform == "win32"


def home() -> Path:
    chosen = os.environ.get("PYBRIDGE_HOME") or platformdirs.user_cache_dir("pybridge")
    return Path(chosen).expanduser().resolve()


def is_offline() -> bool:
    return os.environ.get("PYBRIDGE_OFFLINE", "").lower() not in ("", "0", "false", "no")


def _fixed_environment() -> dict[str, str]:
    """What makes R's text, times and sums the same on every machine."""
    locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    return {
        "LC_ALL": locale,
        "LANGUAGE": "en",
        "TZ": "UTC",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        # For speed alone: a large fit otherwise spends a fifth of its time collecting garbage,
        # and a tenth faulting in small pages.
        "R_VSIZE": "128M",
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    }


@dataclass(frozen=True)
class ManagedRuntime:
    """The R that pybridge installs for itself."""

    prefix: Path

    @property
    def marker(self) -> Path:
        """Written last, so a runtime without it is an unfinished one."""
        return self.prefix / "pybridge-installed"

    @property
    def is_installed(self) -> bool:
        # R has its own path built in, so a runtime that was moved does not count.
        return self.marker.is_file() and self.marker.read_bytes() == os.fsencode(self.prefix)

    @property
    def r_home(self) -> Path:
        return self.prefix / "lib" / "R"

    @property
    def rscript(self) -> Path:
        return self.r_home / "bin" / ("Rscript.exe" if WINDOWS else "Rscript")

    @property
    def python(self) -> list[str]:
        return [str(self.prefix / ("python.exe" if WINDOWS else "bin/python")), "-I"]

    def environment(self) -> dict[str, str]:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(FOREIGN)}
        programs = self.prefix / ("Library/bin" if WINDOWS else "bin")
        return {
            **inherited,
            **_fixed_environment(),
            "PATH": os.pathsep.join([str(programs), os.environ.get("PATH", ""), os.defpath]),
            "R_HOME": str(self.r_home),
            "R_LIBS_USER": "NULL",
            "R_ENVIRON_USER": os.devnull,
            "R_PROFILE_USER": os.devnull,
        }


@dataclass(frozen=True)
class SystemRuntime:
    """The user's own R, loaded by the rpy2 in the user's Python."""

    @property
    def python(self) -> list[str]:
        return [sys.executable, "-P"]

    def environment(self) -> dict[str, str]:
        return {**os.environ, **_fixed_environment()}


Runtime = ManagedRuntime | SystemRuntime


def managed_runtime() -> ManagedRuntime:
    """Each set of pins has its own folder, so two releases can share a home."""
    digest = hashlib.sha256(repr(conda_specs()).encode()).hexdigest()[:8]
    return ManagedRuntime(home() / f"r-{locked_versions()['R']}-{digest}")


def find_runtime() -> Runtime:
    """The runtime that `PYBRIDGE_RUNTIME` chooses, installed or not."""
    choice = os.environ.get("PYBRIDGE_RUNTIME", "").lower() or "managed"
    check_choice("PYBRIDGE_RUNTIME", choice, ["managed", "system"])
    return SystemRuntime() if choice == "system" else managed_runtime()


def ready_runtime() -> Runtime:
    """The chosen runtime, installed first if this is its first use."""
    runtime = find_runtime()
    if isinstance(runtime, ManagedRuntime) and not runtime.is_installed:
        from pybridge.bridge.installer import install  # slow to import, and needed once

        install()
    return runtime


def refuse_if_offline(missing: str, command: str) -> None:
    if is_offline():
        raise InstallError(
            f"{missing}, and PYBRIDGE_OFFLINE forbids a download. Run `{command}` with "
            f"PYBRIDGE_OFFLINE unset, or run it on another machine with PYBRIDGE_HOME={home()} "
            "and copy that folder to the same path here."
        )
