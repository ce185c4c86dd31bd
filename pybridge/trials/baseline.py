"""A trial's baseline characteristics by arm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pybridge.bridge import Call, call, evaluate, versions
from pybridge.errors import OptionError, check_choice, strict_arguments
from pybridge.files import refuse_misread_words
from pybridge.models.endpoints import check_one_row_each, endpoints_in
from pybridge.models.export import save_script_with_data
from pybridge.models.levels import level_text
from pybridge.models.result import ModelResult
from pybridge.models.specification import Rows, names_in, take_columns
from pybridge.results import Provenance, Table, View
from pybridge.results.labels import variable_labels
from pybridge.trials.baseline_view import baseline_for_reading
from pybridge.trials.level_order import with_levels_ordered

QUANTILE_TYPES = {"r": 7, "sas": 2}
FIRST_COLUMNS = ["variable", "level", "arm", "n", "n_missing", "percent"]


@dataclass(frozen=True, eq=False, repr=False)
class BaselineTable(ModelResult):
    """A row of `tidy()` holds one variable, or one of its levels, in one arm or in the total."""

    data: pd.DataFrame
    """A copy of the columns used."""
    subset: str | None
    table: pd.DataFrame
    arms: tuple[str, ...]
    """The control, and then the others in their order."""
    conventions: str
    _settings: Mapping[str, Any]

    def tidy(self) -> pd.DataFrame:
        return self.table

    def glance(self) -> pd.DataFrame:
        largest = self.table["smd"].abs().max()
        row = {"n": self.n, "n_dropped": self.n_dropped, "control": self.arms[0]}
        return pd.DataFrame([{**row, "largest_smd": largest}])

    def view(self) -> View:
        shown = baseline_for_reading(self.table, self.arms, self.conventions)
        return self._view(
            "Baseline characteristics",
            tables={"baseline": shown},
            exports={"baseline": Table(self.tidy)},
            values={"conventions": self.conventions},
            labels=lambda: variable_labels(self.data),
        )

    def _provenance(self) -> Provenance:
        counts = {"n": self.n, "n_dropped": self.n_dropped}
        return Provenance(self.versions, self.warnings, self.notes, self.rows.describe(), counts)

    def r_script(self) -> str:
        """Plain R that gives the same table from `data.rds`.

        Examples
        --------
        >>> import pybridge as pb
        >>> table = pb.baseline_table(pb.datasets.survival("veteran"), ["age"], by="trt")
        >>> "baseline_summary(" in table.r_script()
        True
        """
        given = self.data, self.subset, Call("list", **self._settings), str(self.versions)
        return str(call("baseline$baseline_script", *given).item())

    def to_r_script(self, folder: str | Path) -> Path:
        """Write `fit.R` and `data.rds`, which give the same table with no pybridge.

        Parameters
        ----------
        folder
            The folder to write in. It is made if need be.

        Examples
        --------
        >>> import pybridge as pb
        >>> table = pb.baseline_table(pb.datasets.survival("veteran"), ["age"], by="trt")
        >>> table.to_r_script("for-r").name
        'fit.R'
        """
        return save_script_with_data(self.r_script(), self.data, folder)


@strict_arguments
def baseline_table(
    data: Any,
    variables: str | Sequence[str],
    by: str,
    *,
    control: object = None,
    categorical: str | Sequence[str] = (),
    conventions: str = "r",
    subset: str | None = None,
) -> BaselineTable:
    """Describe each arm at baseline, with missing counts and standardised differences.

    Parameters
    ----------
    data
        A pandas, Polars or Arrow table with one row for each subject.
    variables
        The columns to describe. Numbers get a mean and quartiles, and all others get counts.
    by
        The column of arms.
    control
        The arm that the standardised differences are from. By default, the first level.
    categorical
        Those of the variables whose numbers are codes, to be counted.
    conventions
        "r" has the quartiles of R's `quantile`, and "sas" those of SAS's default definition.
    subset
        An R condition that chooses the rows, such as "SAFFL == 'Y'".

    Returns
    -------
    BaselineTable
        Its `tidy()` has `variable`, `level`, `arm`, `n`, `n_missing`, `percent`, `mean`, `sd`,
        `median`, `q25`, `q75`, `min`, `max` and `smd`. In the total's rows, `arm` is missing.

    Examples
    --------
    >>> import pybridge as pb
    >>> table = pb.baseline_table(pb.datasets.survival("veteran"), ["age", "celltype"], by="trt")
    >>> table.tidy()["mean"].head(3).round(1).tolist()
    [57.5, 59.1, 58.3]
    """
    names, codes = named_columns("variables", variables), named_columns("categorical", categorical)
    if not names or not isinstance(by, str):
        raise OptionError('Name the columns, as in baseline_table(data, ["AGE"], by="TRT01P").')
    if not isinstance(subset, str | None):
        raise OptionError('`subset` takes R code as text, such as "age > 50".')
    for name in codes:
        check_choice("categorical", name, names)
    check_choice("conventions", conventions, QUANTILE_TYPES)
    refuse_misread_words([subset], data)
    required, optional = names_in((), () if subset is None else (subset,))
    data, reordered = with_levels_ordered(data, [*names, by], subset)
    snapshot = take_columns(data, [*names, by, *required], optional)
    settings = {
        "variables": names,
        "by": by,
        "control": level_text(control),
        "categorical": codes or None,
        "quantile_type": QUANTILE_TYPES[conventions],
    }
    arguments = snapshot, subset, Call("list", **settings), endpoints_in(data), by in reordered
    found, warnings = evaluate(Call("baseline$baseline_table", *arguments), snapshot.index)
    rows = Rows.from_r(found, snapshot.index.copy(deep=True))
    check_one_row_each(data, lambda: snapshot[by], rows.used)
    table = found["table"].reset_index(drop=True)
    arms = tuple(table["arm"].dropna().unique())
    return BaselineTable(
        formula="",
        rows=rows,
        warnings=warnings,
        versions=versions(),
        data=snapshot,
        subset=subset,
        table=table[[*FIRST_COLUMNS, *table.columns.drop(FIRST_COLUMNS)]],
        arms=arms,
        conventions=conventions,
        _settings={**settings, "control": arms[0]},
    )


def named_columns(argument: str, given: Any) -> tuple[str, ...]:
    """One name or several, each once."""
    names = list(given) if pd.api.types.is_list_like(given) else [given]
    if not all(isinstance(name, str) for name in names):
        raise OptionError(f'`{argument}` takes the names of columns, as in ["AGE", "SEX"].')
    return tuple(dict.fromkeys(names))
