"""The data that a command works on: a file, a formula, and the rows and levels chosen."""

import importlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pybridge as pb
from pybridge import files
from pybridge.errors import OptionError

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

COLUMN_OPTIONS = ("weights", "cluster", "id", "istate")


@dataclass(frozen=True)
class Source:
    file: Path
    formula: str
    where: str | None
    references: Mapping[str, str]
    reading: Mapping[str, Any]
    """Arguments of `read_table`."""

    def read(self, columns: Sequence[str | None] = (), label: str | None = None) -> "pd.DataFrame":
        """The file's rows, labelled by the column `label`, or else numbered from 1."""
        import pandas as pd

        def needed(name: str) -> bool:
            return name in columns or self._uses(name, f"{self.formula} {self.where or ''}")

        data = files.read_table(self.file, needed=needed, **self.reading)
        data.index = _labels(data, label) if label else pd.RangeIndex(1, len(data) + 1, name="row")
        for name, level in self.references.items():
            self._check_can_be_factor(name, data)
            data[name] = _with_reference(_one_column(data, name), level)
        _use_the_wait_for_r()
        return data

    def fit(
        self, function: Callable[..., T], data: "pd.DataFrame | None" = None, **options: Any
    ) -> T:
        """Call a model function on the chosen rows, with the options that were given."""
        given = {name: value for name, value in options.items() if value not in (None, ())}
        if data is None:
            data = self.read([given.get(name) for name in COLUMN_OPTIONS])
        data = files.with_status_codes(data, self.formula, self.where)
        result = function(self.formula, data, subset=self.where, **given)
        self.check_references(data, result)
        return result

    def chosen_rows(self) -> "pd.DataFrame":
        """The rows that meet `where`, for a function that takes no subset."""
        data = files.with_status_codes(self.read(), self.formula, self.where)
        if self.where is None:
            return data
        # A trivial model, so that the condition means exactly what it does in any other.
        trivial = pb.survfit("Surv(.one) ~ 1", data.assign(**{".one": 1}), subset=self.where)
        return data[trivial.rows.used]

    def check_references(self, data: "pd.DataFrame", result: Any) -> None:
        """An unused level is dropped, and the reference would silently move to the next."""
        for name, level in self.references.items():
            if not (data[name].cat.codes.to_numpy()[result.rows.used] == 0).any():
                raise OptionError(f"--ref {name}={level}: none of the rows used has that level.")

    def _check_can_be_factor(self, name: str, data: "pd.DataFrame") -> None:
        column = _one_column(data, name)
        if not self._uses(name, self.formula.partition("~")[2]):
            raise OptionError(f"--ref names {name!r}, which is not among the formula's terms.")
        code = f"{self.formula} {self.where or ''}"
        if column.dtype.kind in "iuf" and re.search(files.as_number(name), code):
            raise OptionError(
                f"--ref makes {name!r} a factor, but it is used as a number too. In place of "
                f'--ref, write relevel(factor({name}), "{self.references[name]}") in the formula.'
            )

    @staticmethod
    def _uses(column: str, code: str) -> bool:
        """Whether R code may use a column: by its name, or by the dot that stands for all."""
        return bool(re.search(f"{files.mention_of(column)}|{files.mention_of('.')}", code))


def _use_the_wait_for_r() -> None:
    """With a small file R is still starting, so what the printing needs is free to import now."""
    for module in ("scipy.special", "pybridge.cli.terminal"):
        importlib.import_module(module)


def _one_column(data: "pd.DataFrame", name: str) -> "pd.Series[Any]":
    from pybridge.models.specification import take_columns

    return take_columns(data, [name])[name]


def _labels(data: "pd.DataFrame", name: str) -> "pd.Index[Any]":
    import pandas as pd

    column = _one_column(data, name)
    written = column.astype(str)
    if column.dtype.kind == "f":
        written = written.str.removesuffix(".0")
    written = written.mask(column.isna(), "row " + pd.Series(data.index + 1).astype(str))
    # 007 stays as it is written; 7 is a number, also in JSON.
    are_numbers = written.str.fullmatch(r"0|[1-9][0-9]{0,14}").all()
    return pd.Index(written.astype("int64") if are_numbers else written, name=name)


def _with_reference(column: "pd.Series[Any]", reference: str) -> "pd.Categorical":
    """The column as a categorical with this level first, and the rest in their usual order."""
    import pandas as pd

    values = pd.Categorical(column).remove_unused_categories()
    if column.dtype.kind in "iuf":
        values = values.rename_categories(lambda number: str(number).removesuffix(".0"))
    elif column.dtype.kind == "b":
        values = values.rename_categories(lambda flag: str(flag).upper())
    values = values.rename_categories(str)
    levels = list(values.categories)
    if column.dtype.kind == "O" and column.dtype != "category":
        levels.sort(key=lambda level: (level.lower(), level))
    if reference not in levels:
        listed = ", ".join(map(repr, levels[:20])) + ", ..." * (len(levels) > 20)
        raise OptionError(f"--ref: {column.name!r} has no level {reference!r}. It has {listed}.")
    levels.remove(reference)
    return values.reorder_categories([reference, *levels], ordered=False)
