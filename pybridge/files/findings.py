"""What a file says beyond its cells, which stays with the frame in its `attrs`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, TypedDict

VALUE_CODES = "value_codes"
VARIABLE_LABELS = "variable_labels"
TIME_FORMATS = "time_formats"
NOTES = "file_notes"
DOUBTS = "file_doubts"
DETECTED_ENCODING = "detected_encoding"


class Doubt(TypedDict):
    """A column has two readings for as long as it holds `least` of `values`.

    `[None]` stands for a missing value, and `[]` for any value.
    """

    column: str
    values: list[Any]
    least: int
    message: str


@dataclass
class Findings:
    """Gathered apart from the frame, since pandas copies `attrs` at every step.

    All of it must be plain JSON, which is how `to_parquet` saves a frame's `attrs`.
    """

    value_codes: dict[str, dict[str, Any]] = field(default_factory=dict)
    variable_labels: dict[str, str] = field(default_factory=dict)
    time_formats: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    detected_encoding: str | None = None
    faults: list[str] = field(default_factory=list)
    """Messages about cells that do not fit their column. Only those cells keep them."""

    def doubt(self, column: str, values: list[Any], message: str, least: int = 1) -> None:
        self.doubts.append(Doubt(column=column, values=values, least=least, message=message))

    def inherit_doubts(self, saved: Iterable[Doubt], settled: Collection[str]) -> None:
        """Keep the doubts of a frame that was saved with them, unless an option settles them."""
        self.doubts += [d for d in saved if d not in self.doubts and d["column"] not in settled]

    def note_encoding(self, encoding: str, *, is_detected: bool = False) -> None:
        """Name any encoding but Unicode, since a wrong one changes letters without an error."""
        if not encoding.lower().startswith(("utf", "ascii", "us-ascii")):
            self.detected_encoding = encoding if is_detected else None
            self.notes.append(
                f"The file's text was read as {encoding}. If letters look wrong, give "
                "`encoding` (--encoding)."
            )

    def as_attrs(self) -> dict[str, Any]:
        """Only what was found, so that a plain file gives a frame without `attrs`."""
        found = {
            VALUE_CODES: self.value_codes,
            VARIABLE_LABELS: self.variable_labels,
            TIME_FORMATS: self.time_formats,
            NOTES: self.notes,
            DOUBTS: self.doubts,
        }
        return {key: value for key, value in found.items() if value}
