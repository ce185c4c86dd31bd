"""The `pybridge` command.

Its modules import pandas and the rest of pybridge inside their functions, so that `--help` is
quick and a command can start R first.
"""

from .program import main

__all__ = ["main"]
