"""One adapter for each peer. An adapter imports its peer, so it loads only when it is needed.

Each has `cox`, `parametric`, `curves` and `log_rank`, which refit a result's rows, and `read`,
which takes the user's own fitted model. All of them return an `Account`.
"""

from importlib import import_module
from types import ModuleType

PEERS = {"lifelines": "lifelines", "scikit-survival": "sksurv", "statsmodels": "statsmodels"}
"""Each peer's name, and the package that it is imported as."""


def adapter(peer: str) -> ModuleType:
    return import_module(f"{__name__}.{PEERS[peer]}")


def peer_of(model: object) -> str | None:
    """The peer that made an object, which may be of the user's subclass."""
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    return next((peer for peer, package in PEERS.items() if package in packages), None)
