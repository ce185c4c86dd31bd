"""What the user has said about a file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeGuard

MissingCode = str | float
MissingCodes = MissingCode | Iterable[MissingCode]


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_table`, which describes them."""

    sheet: str | int | None
    encoding: str | None
    header: int | None
    decimal: str | None
    missing: MissingCodes | Mapping[str, MissingCodes]
    keep_na: bool
    text: tuple[str, ...]
    codes: tuple[str, ...]
    needed: Callable[[str], bool]

    def missing_in(self, column: str) -> list[str]:
        """The user's own codes for a missing value in this column."""
        codes = self.missing.get(column, ()) if isinstance(self.missing, Mapping) else self.missing
        return [str(code) for code in codes] if _is_many(codes) else [str(codes)]

    def named_columns(self) -> list[str]:
        return [
            *self.text,
            *self.codes,
            *(self.missing if isinstance(self.missing, Mapping) else ()),
        ]


def _is_many(codes: MissingCodes) -> TypeGuard[Iterable[MissingCode]]:
    return isinstance(codes, Iterable) and not isinstance(codes, str)
