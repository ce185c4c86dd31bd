"""For your own test suite: assert that a model or a table has R's numbers."""

from collections.abc import Sequence
from typing import Any

from pybridge.errors import strict_arguments
from pybridge.verification import Verification, verify
from pybridge.verification.sample import Verifiable


@strict_arguments
def assert_matches_r(
    fit: Verifiable,
    against: Any = None,
    *,
    peers: str | Sequence[str] | None = None,
    allow_explained: bool = True,
) -> Verification:
    """Run `verify`, and raise `AssertionError` with its table unless it passes.

    It fails if anything differs, or if nothing could be compared. With `allow_explained=False`
    it also fails on a difference that a convention explains.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    found = verify(fit, against, peers=peers)
    if not found.passed:
        raise AssertionError(f"{found.conclusion}\n\n{found}")
    if not allow_explained and found.counts["explained"]:
        raise AssertionError(f"Some numbers match R's only under other conventions.\n\n{found}")
    return found
