"""The versions that make a result."""

from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

from pybridge.bridge.calls import call
from pybridge.bridge.pins import locked_versions
from pybridge.bridge.session import worker_pid


@dataclass(frozen=True)
class Versions:
    r: str
    survival: str
    pybridge: str
    differences: tuple[str, ...] = ()
    """Where R or a package is not the version in renv.lock."""

    def __str__(self) -> str:
        text = f"R {self.r}, survival {self.survival}, pybridge {self.pybridge}"
        return f"{text} ({'; '.join(self.differences)})" if self.differences else text


@cache
def _own_version() -> str:
    return version("pybridge-survival")


def versions() -> Versions:
    """The versions of the R that is in use."""
    pid = worker_pid()
    return _versions_in(pid) if pid else _versions_in.__wrapped__(pid)


@lru_cache(maxsize=1)
def _versions_in(worker: Any) -> Versions:
    locked = locked_versions()
    found = dict(zip(locked, call("versions_of", list(locked)).tolist(), strict=True))
    differences = tuple(
        f"{name} is {found[name]}, renv.lock has {wanted}"
        for name, wanted in locked.items()
        if found[name] != wanted
    )
    return Versions(found["R"], found["survival"], _own_version(), differences)
