"""Checks on where output goes, quick enough to make before the work that produces it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from pybridge.errors import OptionError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


def check_destination(
    path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()
) -> None:
    """Refuse a path where no file can be written, or that is an input under any of its names."""
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():
        raise OptionError(f"Cannot write {path}: it is a folder or a device. Give a file name.")
    if not target.parent.is_dir():
        raise OptionError(f"Cannot write {path}: there is no folder {target.parent}.")
    for source in (Path(name).expanduser() for name in inputs):
        if target.exists() and source.exists() and target.samefile(source):
            raise OptionError(f"Cannot write {path}: it is the input file. Give another name.")


def check_folder(path: str | os.PathLike[str]) -> None:
    """Refuse a folder that cannot be made or written in."""
    target = Path(path).expanduser().absolute()
    nearest = next(folder for folder in (target, *target.parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise OptionError(f"Cannot write in {path}: {nearest} is a file, or is read-only.")


def check_suffix(path: str | os.PathLike[str], allowed: Sequence[str]) -> str:
    """The path's extension in lower case, if it is one of those allowed."""
    suffix = Path(path).suffix.lower()
    if suffix not in allowed:
        raise OptionError(f"Cannot write {path}: the name must end in one of {', '.join(allowed)}.")
    return suffix
