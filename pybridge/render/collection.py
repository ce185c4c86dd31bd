"""Python's garbage collector, held back during work that makes many objects and frees few."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """Importing and drawing would each spend a sixth of their time on searches that find little."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def collection_skipped() -> Iterator[None]:
    """For a command's imports, which leave no garbage to search for when the pause ends."""
    with collection_paused():
        yield
        gc.freeze()
        gc.unfreeze()  # into the oldest generation, which is seldom searched
