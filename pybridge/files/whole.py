"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pybridge.errors import OptionError

from .destination import check_destination


@contextmanager
def written_whole(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if the block succeeds.

    After a failure, whatever was at `path` is untouched and no temporary file remains.
    """
    check_destination(path)
    named = Path(path).expanduser()
    target = named.resolve()
    # Beside the target, since a rename is atomic only within one file system.
    draft = target.with_name(f".pybridge-{secrets.token_hex(8)}{named.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            draft.chmod(target.stat().st_mode)  # a private file stays private
        yield draft
        draft.replace(target)
    except OSError as error:
        if error.errno is None:  # not from the file system: a time-out in R, say
            raise
        raise OptionError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
