"""The time-out and the limits on a job's size, from the environment or a `with` block."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from functools import lru_cache

from pybridge.errors import OptionError, check_names


@dataclass(frozen=True)
class Settings:
    """Each field can also be set for a whole process, as `PYBRIDGE_<FIELD>`."""

    timeout: float = math.inf
    """Seconds that one call to R may take."""
    max_coefficients: float = 1_000
    """Columns of a model matrix, or groups of curves or of a log-rank test."""
    max_cells: float = 500_000_000
    """Numbers in a model matrix, a table of curves, or the work space of a fit or a curve."""
    max_table_rows: float = 10_000_000
    """Rows of a table that `surv_split` or `finegray` makes, or of curves from a Cox fit."""
    max_exact_work: float = 20_000_000_000
    """Arithmetic steps in one iteration of a fit with exact ties."""
    max_tt_rows: float = 20_000_000
    """Rows that `tt()` expands the data to."""
    max_search_rows: float = 50_000
    """Rows in a forward search."""


NAMES = [field.name for field in fields(Settings)]
VARIABLES = [f"PYBRIDGE_{name.upper()}" for name in NAMES]
_overridden: ContextVar[Settings | None] = ContextVar("pybridge_settings", default=None)


def _positive(name: str, value: str | float) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not number > 0:
        raise OptionError(f"{name} must be a positive number or inf, not {value!r}.")
    return number


def current_settings() -> Settings:
    """The settings of the enclosing `settings` block, or else of the environment variables."""
    if overridden := _overridden.get():
        return overridden
    return _from_environment(*map(os.environ.get, VARIABLES))


@lru_cache(maxsize=1)
def _from_environment(*texts: str | None) -> Settings:
    return Settings(
        **{
            name: _positive(variable, text)
            for name, variable, text in zip(NAMES, VARIABLES, texts, strict=True)
            if text
        }
    )


@contextmanager
def settings(**changes: float) -> Iterator[Settings]:
    """Change the time-out or a limit on a job's size, within a `with` block in this thread.

    To change one for a whole process, set its environment variable, such as PYBRIDGE_TIMEOUT.

    Parameters
    ----------
    **changes : float
        New values by name: each a positive number, or ``math.inf`` for no limit. `timeout` is
        the number of seconds that one call to R may take. The limits, such as `max_coefficients`
        and `max_cells`, are the fields of `pb.Settings`; a `LimitError` names the one to raise.

    Yields
    ------
    Settings
        All the values that are in force within the block.

    Examples
    --------
    >>> import pybridge as pb
    >>> with pb.settings(timeout=60, max_coefficients=5_000) as current:
    ...     fit = pb.coxph("Surv(time, status) ~ age", pb.datasets.survival("lung"))
    >>> current.timeout
    60.0
    """
    check_names("settings", changes, NAMES)
    changed = replace(current_settings(), **{k: _positive(k, v) for k, v in changes.items()})
    token = _overridden.set(changed)
    try:
        yield changed
    finally:
        _overridden.reset(token)
