"""Everything that pybridge raises or warns with."""

import sys
import warnings
from collections.abc import Iterable
from pathlib import Path


class PybridgeError(Exception):
    """Root of all pybridge's errors."""


class DataError(PybridgeError, ValueError):
    """The data, file or formula cannot be used as it stands."""


class OptionError(PybridgeError, ValueError, TypeError):
    """An argument is unknown, or has a value that is not allowed."""


class LimitError(PybridgeError):
    """The job is past a stated limit, which `pybridge.settings` can raise."""


class RError(PybridgeError):
    """R stopped with an error."""


class FitError(RError):
    """R returned a degenerate fit, whose numbers mean nothing."""


class WorkerError(PybridgeError):
    """The R process died. The next call starts a new one."""


class CallTimeoutError(WorkerError, TimeoutError):
    """R took longer than the `timeout` setting, and was stopped."""


class InstallError(PybridgeError):
    """The R runtime is missing, broken, or could not be installed."""


class PybridgeWarning(UserWarning):
    """Root of all pybridge's warnings."""


class RWarning(PybridgeWarning):
    """A warning raised in R."""


class DataWarning(PybridgeWarning):
    """The data could be used, but may not mean what was intended."""


def warn(message: str, category: type[PybridgeWarning]) -> None:
    """Warn at the first line outside pybridge, however deep the call."""
    package = Path(__file__).parent
    frame, level = sys._getframe(), 1
    while frame.f_back and (
        Path(frame.f_code.co_filename).is_relative_to(package)
        or frame.f_globals.get("__name__") == "functools"
    ):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not among the choices, and list them."""
    valid = list(choices)
    if value not in valid:
        raise OptionError(f"{name}={value!r} is not one of {', '.join(map(repr, valid))}.")
