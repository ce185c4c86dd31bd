"""A formula with a snapshot of the columns that it uses, and the account of its rows."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge import files
from pybridge.bridge import Call, RObject, Settings, as_pandas, call, column_names, current_settings
from pybridge.errors import DataError, OptionError
from pybridge.models.endpoints import ENDPOINT_COLUMNS, endpoints_in
from pybridge.models.replies import parsed
from pybridge.models.time_options import refuse_dates
from pybridge.results import Immutable
from pybridge.results.immutable import detached
from pybridge.results.labels import labels_of_terms

Formula = str | Sequence[str]
Purpose = Literal[
    "hazard", "log_time", "real_line", "curves", "groups", "numeric", "cases", "data", "reshaping"
]


@dataclass(frozen=True, eq=False)
class Specification(Immutable):
    formulas: tuple[str, ...]
    """With `.` written out as the columns that it stood for."""
    given: str
    """The formulas as the user wrote them."""
    snapshot: pd.DataFrame
    """The columns used, as they were when the result was made."""
    r_object: RObject
    """The prepared model; r_scripts/model/data/prepare_model.R describes it."""

    @property
    def index(self) -> "pd.Index[Any]":
        """The labels of the input's rows."""
        index: pd.Index[Any] = detached(self._stored("snapshot").index)
        return index

    @property
    def columns(self) -> list[str]:
        """The names of the columns used. A fit that was read without its data has none."""
        return list(self._stored("snapshot").columns)

    def labels(self) -> dict[str, str]:
        """The text, on paper, of the terms and curves whose columns have variable labels."""
        return labels_of_terms(self._stored("snapshot"))


def specify(
    formula: Formula,
    data: Any,
    purpose: Purpose,
    *,
    subset: str | None = None,
    also: Collection[str] = (),
    functions: Mapping[str, str] | None = None,
    **columns: str | None,
) -> Specification:
    """Take what a model needs from the data. `columns` names the weights, id, cluster or istate."""
    formulas = tuple(formula) if isinstance(formula, list | tuple) else (formula,)
    for text in formulas or [None]:
        check_formula(text)
    for role, value in {**columns, "subset": subset}.items():
        if value is not None and not isinstance(value, str):
            what = 'R code as text, such as "age > 50"' if role == "subset" else "a column's name"
            raise OptionError(f"`{role}` takes {what}, not a {type(value).__name__}.")
    named = {role: name for role, name in columns.items() if name is not None}
    sources = _function_sources(functions)
    texts = _written_out(tuple(map(str, formulas)), data, named.values(), sources)
    file_notes: tuple[str, ...] = ()
    is_reshaping = purpose == "reshaping"
    if isinstance(data, pd.DataFrame) and data.attrs:
        files.refuse_misread_words(sources.values(), data)
        used = [*named.values(), *also]
        data, file_notes = files.for_model(data, texts, subset, used, is_reshaping=is_reshaping)
    conditions = () if subset is None else (subset,)
    required, optional = names_in(texts, conditions)
    if sources:  # a function may be an argument, as in sapply(x, f)
        optional += tuple(name for name in required if name in sources)
        required = tuple(name for name in required if name not in sources)
    # Reshaping only copies the columns behind a dot, so the model that follows will check them.
    carried = set(required).difference(*names_in(formulas, conditions)) if is_reshaping else ()
    snapshot = take_columns(data, [*required, *named.values(), *also], optional, carried)
    snapshot.index = detached(snapshot.index)
    limits = r_limits()
    sent, read = snapshot, texts
    if carried:
        sent = snapshot.drop(columns=list(carried))
        read = _written_out(formulas, data, {*named.values(), *carried}, sources)
    roles = Call("list", **named)
    rules = "data" if is_reshaping else purpose
    recipe = Call("prepare_model", read, sent, roles, subset, rules, limits, sources or None)
    # A fit that scores new rows brings its own terms, as `also`.
    is_separated = purpose == "numeric" and any(name.upper() in ENDPOINT_COLUMNS for name in also)
    if not is_separated and (endpoints := endpoints_in(data, named.get("id"))):
        recipe = Call("with_endpoints_checked", recipe, endpoints)
    if file_notes:
        recipe = Call("files$with_file_notes", recipe, file_notes)
    return Specification(texts, "; ".join(formulas), snapshot, RObject(recipe))


def check_formula(formula: object) -> None:
    if not isinstance(formula, str):
        raise OptionError('The formula comes first, as text: "Surv(time, status) ~ age", data.')


def _function_sources(functions: Mapping[str, str] | None) -> dict[str, str]:
    if functions is None:
        return {}
    if not isinstance(functions, Mapping) or not all(
        isinstance(text, str) and text for pair in functions.items() for text in pair
    ):
        raise OptionError('`functions` maps names to R code, as in {"f": "function(x) x^2"}.')
    return dict(functions)


def _written_out(
    formulas: tuple[str, ...], data: Any, roles: Collection[str], functions: Collection[str]
) -> tuple[str, ...]:
    """The formulas with `.` expanded and `- x` applied, so that no unused column is exported."""
    required, _ = names_in(formulas)
    if "." not in required and "-" not in formulas[0]:
        return formulas
    names = column_names(data)
    _require_columns((name for name in required if name not in functions), names, data)
    covariates = (name for name in dict.fromkeys(names) if name not in roles and "." in required)
    return _formula_written_out(formulas[0], tuple(covariates)), *formulas[1:]


@lru_cache(maxsize=64)
def _formula_written_out(formula: str, names: tuple[str, ...]) -> str:
    return str(call("written_out", formula, Call("as.character", names)).item())


def r_limits() -> RObject:
    """The limits now in force. A result keeps them, so it can be made again under others."""
    return _limits_in_r(current_settings())


@lru_cache(maxsize=8)
def _limits_in_r(settings: Settings) -> RObject:
    return RObject(Call("list", **vars(settings)))


@lru_cache(maxsize=512)
def names_in(
    formulas: tuple[str, ...], expressions: tuple[str, ...] = ()
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names that must be columns, and those that may be. R's own parser finds them."""
    found = call("formula_names", Call("as.character", formulas), Call("as.character", expressions))
    return tuple(found["required"].tolist()), tuple(found["optional"].tolist())


def take_columns(
    data: Any, required: Iterable[str], optional: Iterable[str] = (), carried: Collection[str] = ()
) -> pd.DataFrame:
    """A copy of some columns, where "." stands for all. Only `carried` ones may be ambiguous."""
    names = column_names(data)
    wanted = list(dict.fromkeys(required))
    _require_columns(wanted, names, data)
    wanted += [name for name in optional if name in names and name not in wanted]
    if isinstance(data, pd.DataFrame):
        files.refuse_doubts(data, lambda name: name in wanted and name not in carried)
    return as_pandas(data, None if "." in wanted else wanted)


def _require_columns(wanted: Iterable[str], names: list[str], data: Any) -> None:
    for name in wanted:
        if name not in names and name != ".":
            raise DataError(_absent(name, names, data))


def _absent(name: str, names: list[str], data: Any) -> str:
    if isinstance(data, pd.DataFrame) and name in data.index.names:
        return f"{name!r} is the data's index, not a column. Use data.reset_index()."
    folded = {other.casefold(): other for other in names}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=3, cutoff=0.3)
    shown = [folded[match] for match in nearest] or names[:12]
    hint = "The nearest are" if nearest else "Its columns include"
    quoting = " Write a name with spaces or signs in backquotes." * any(
        not other.replace(".", "_").isidentifier() for other in shown
    )
    return f"The data has no column {name!r}. {hint}: {', '.join(map(repr, shown))}.{quoting}"


def r_options(options: Mapping[str, Any]) -> Call:
    """Python's options under R's names, leaving out those that were not given."""
    refuse_dates(**options)
    return Call("list", **{k.replace("_", "."): v for k, v in options.items() if v is not None})


class _RowsReply(NamedTuple):
    left_out: NDArray[np.int64]
    missing: int
    events: int | None
    subjects: int | None
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Rows(Immutable):
    """Which of the input's rows a result used."""

    index: "pd.Index[Any]"
    left_out: NDArray[np.int64]
    """Positions of the rows that were incomplete or outside the subset."""
    missing: int
    events: int | None
    subjects: int | None
    notes: tuple[str, ...]

    @classmethod
    def from_r(cls, described: Mapping[str, Any], index: "pd.Index[Any]") -> "Rows":
        found = parsed(_RowsReply, described)
        return cls(
            index, found.left_out - 1, found.missing, found.events, found.subjects, found.notes
        )

    def with_notes(self, notes: Iterable[str]) -> "Rows":
        return replace(self, notes=(*self.notes, *notes))

    @property
    def total(self) -> int:
        """The number of input rows."""
        return len(self._stored("index"))

    @property
    def count(self) -> int:
        return self.total - len(self.left_out)

    @property
    def used(self) -> NDArray[np.bool_]:
        mask = np.ones(self.total, dtype=bool)
        mask[self.left_out] = False
        return mask

    def spread(self, values: Any) -> NDArray[np.float64]:
        """Values of the used rows, with NaN put in for the others."""
        array = np.asarray(values, dtype=float)
        if not len(self.left_out):
            return array
        full = np.full((self.total, *array.shape[1:]), np.nan)
        full[self.used] = array
        return full

    def describe(self) -> str:
        counts = [f"{self.count:,} rows"]
        if self.subjects is not None:
            counts.append(f"{self.subjects:,} subjects")
        if self.events is not None:
            counts.append(f"{self.events:,} events")
        line = ", ".join(counts)
        if self.missing:
            line += (
                f"; {self.missing:,} {'row' if self.missing == 1 else 'rows'} dropped as missing"
            )
        if outside := len(self.left_out) - self.missing:
            line += f"; {outside:,} outside the subset"
        return line + "."
