"""What every result that is made from a formula and data has."""

from dataclasses import dataclass

import pandas as pd

from pybridge.bridge import Versions
from pybridge.models.display import Displayed
from pybridge.models.specification import Rows


@dataclass(frozen=True, eq=False, repr=False)
class Result(Displayed):
    formula: str
    rows: Rows
    warnings: tuple[str, ...]
    """R's warnings, as they were raised."""
    versions: Versions

    @property
    def n(self) -> int:
        """The number of rows used."""
        return self.rows.count

    @property
    def nevent(self) -> int:
        return self.rows.events or 0

    @property
    def n_dropped(self) -> int:
        """The number of rows dropped for missing values."""
        return self.rows.missing

    @property
    def n_subjects(self) -> int | None:
        """The number of distinct ids, if an `id` was given."""
        return self.rows.subjects

    @property
    def notes(self) -> tuple[str, ...]:
        """How the data was read: which value is the event, which unit a duration has."""
        return self.rows.notes

    def _findings(self) -> list[str]:
        return []

    def _notes(self) -> list[str]:
        return [*self._findings(), *self._provenance()]

    def _provenance(self) -> list[str]:
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        return [*self.rows.describe(), *warnings, str(self.versions)]

    def _counts(self) -> dict[str, float]:
        subjects = float("nan") if self.n_subjects is None else self.n_subjects
        return {
            "n": self.n,
            "n_dropped": self.n_dropped,
            "n_subjects": subjects,
            "n_events": self.nevent,
        }

    def glance(self) -> pd.DataFrame:
        """The counts, as one row."""
        return pd.DataFrame([self._counts()])
