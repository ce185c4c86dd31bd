"""A printed table's coefficients, hazard ratios and scales."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pybridge.errors import DataError
from pybridge.models import CoxFit, Fit, SurvregFit
from pybridge.models.estimates import Estimates
from pybridge.models.parametric import FIXED_SCALE
from pybridge.verification import conventions as known
from pybridge.verification.claims import Account, Changes, Claim, Convention, Floats, combinations
from pybridge.verification.fit_reference import FitReference
from pybridge.verification.gaps import printed_float
from pybridge.verification.sample import Verifiable
from pybridge.verification.terms import Terms, find

from .layout import Row, claims_from, meaning, note_unused

QUANTITIES = {
    "estimate": "coefficients",
    "hazard_ratio": "hazard ratios",
    "std_error": "standard errors",
    "conf_low": "lower limits",
    "conf_high": "upper limits",
    "ratio_low": "hazard ratio lower limits",
    "ratio_high": "hazard ratio upper limits",
    "statistic": "z statistics",
    "chisq": "Wald chi-squares",
    "p_value": "p-values",
}
COLUMNS = {quantity: column for column, quantity in QUANTITIES.items()}
SCALES = {
    "scale": "scale sigma 1p gamma",
    "log scale": "logscale lnsigma lngamma",
    "shape": "shape weibullshape p",
    "log shape": "logshape lnp",
}
RATIOS = Convention(
    "The table has ratios, such as hazard ratios: the exponentials of the coefficients.",
    "fit.tidy(exponentiate=True)",
    ratios=True,
)
DELTA = Convention(
    "The standard errors are those of the ratios, by the delta method.",
    "multiply R's by the ratio",
    delta=True,
)
SHAPE = Convention("The shape is one over R's scale.", "1 / fit.scale", shape=True)


def wald_column(estimates: Estimates, column: str, changes: Changes) -> Floats:
    is_ratio = column in ("hazard_ratio", "ratio_low", "ratio_high") or "ratios" in changes
    table = estimates.tidy(is_ratio, changes.get("conf_int", 0.95))
    table["std_error"] *= np.exp(estimates.values) if "delta" in changes else 1
    table["chisq"] = table["statistic"] ** 2
    name = column.replace("hazard_ratio", "estimate").replace("ratio_", "conf_")
    return table[name].to_numpy(float)


class TermReference(FitReference):
    def _values(self, claim: Claim, changes: Changes) -> Floats:
        column, estimates = COLUMNS[claim.quantity], self.estimates(changes)
        return self.pick(estimates, wald_column(estimates, column, changes), claim, changes)


class ScaleReference(FitReference):
    """A claim's quantity is a key of `SCALES`, followed by the column if it is not the estimate."""

    def _values(self, claim: Claim, changes: Changes) -> Floats:
        form, _, words = claim.quantity.partition(": ")
        estimates = self.estimates(changes)
        variance = estimates.covariance[-1:, -1:] * (len(estimates.terms) > self.size)
        log_scale = np.log([self.fit.scale]) * (-1 if "shape" in changes else 1)  # type: ignore[attr-defined]
        plain = {} if form.startswith("log") else {"ratios": True, "delta": True}
        found = wald_column(
            Estimates(("",), log_scale, variance), COLUMNS.get(words, "estimate"), plain
        )
        return np.repeat(found, len(claim.values))


def term_accounts(result: Verifiable, rows: list[Row], notes: list[str]) -> Iterator[Account]:
    if not rows:
        return
    if not isinstance(result, Fit):
        raise DataError(
            f"The table has a coefficient or hazard ratio for {rows[0].label!r}. Verify it with a "
            "Cox or parametric fit, which takes medians and log-rank tests too."
        )
    if not all(row.label for row in rows):
        raise DataError("Each coefficient in the table needs its name, in a `term` column.")
    note_unused(rows, QUANTITIES, notes)
    reference = TermReference(result)
    scales = [row for row in rows if _scale_form(result, row)]
    terms = _without_reference_rows([row for row in rows if row not in scales], reference.terms)
    if terms:
        yield _term_account(reference, [_with_ratio_limits(row) for row in terms], notes)
    for row in scales:
        yield _scale_account(result, row)


def _scale_form(fit: Fit, row: Row) -> str | None:
    has_one_scale = isinstance(fit, SurvregFit) and np.ndim(fit.scale) == 0
    is_term = find(row.label, list(fit.coef.index)) >= 0
    return meaning(row.label, SCALES) if has_one_scale and not is_term else None


def _scale_account(fit: Fit, row: Row) -> Account:
    form = str(_scale_form(fit, row))
    cells = {name.replace("hazard_ratio", "estimate"): cell for name, cell in row.cells.items()}
    quantities = {name: f"{form}: {words}" for name, words in QUANTITIES.items()} | {
        "estimate": form
    }
    shape = [SHAPE] * form.endswith("shape")
    hypotheses = [shape, [*shape, *known.variance_kind(fit, not fit.robust)]]
    claims = claims_from([replace(row, cells=cells)], quantities, [row.label])
    return Account(ScaleReference(fit), claims, hypotheses)


def _without_reference_rows(rows: list[Row], terms: Terms) -> list[Row]:
    """Name bare levels in full, and drop the row of a reference level, which has 0 or 1 alone."""
    rows = [replace(row, label=terms.full_name(row.label)) for row in rows]
    for variable in terms.classes:
        found = [find(term, [row.label for row in rows]) for term in variable.terms]
        if min(found) >= 0:
            bare = [i for i in found if set(map(printed_float, rows[i].cells.values())) <= {0, 1}]
            rows = [row for i, row in enumerate(rows) if [i] != bare[:1]]
    return rows


def _with_ratio_limits(row: Row) -> Row:
    """Beside a hazard ratio, limits are the ratio's, unless it has its own."""
    if "hazard_ratio" not in row.cells or "ratio_low" in row.cells:
        return row
    return replace(row, cells={n.replace("conf_", "ratio_"): c for n, c in row.cells.items()})


def _term_account(reference: TermReference, rows: list[Row], notes: list[str]) -> Account:
    fit, labels = reference.fit, [row.label for row in rows]
    claims = claims_from(rows, QUANTITIES, labels)
    columns = {name for row in rows for name in row.cells}
    others: list[Sequence[Convention]] = []
    if isinstance(fit, CoxFit):
        others.append([each for ties in known.TIES for each in known.tie_handling(fit, ties)])
    if columns - {"estimate", "hazard_ratio"}:
        others.append(known.variance_kind(fit, not fit.robust))
    hypotheses = [
        [*rest, *reading]
        for reading in _readings(reference, rows, columns)
        for rest in combinations(others)
    ]
    if len(labels) < fit.coef.count():
        notes.append(f"The table has {len(labels)} of the fit's {fit.coef.count()} coefficients.")
    return Account(reference, claims, sorted(hypotheses, key=len))


def _readings(
    reference: TermReference, rows: list[Row], columns: set[str]
) -> Iterator[list[Convention]]:
    """The ways to read the numbers that need no rerun: their form, scale and reference levels."""
    fit = reference.fit
    is_weibull = isinstance(fit, SurvregFit) and fit.dist in ("weibull", *FIXED_SCALE)
    has_hazard_form = is_weibull and np.ndim(fit.scale) == 0  # type: ignore[attr-defined]
    may_be_ratios = "estimate" in columns and "hazard_ratio" not in columns
    for form, scale in itertools.product(
        combinations([[known.HAZARD_FORM] * has_hazard_form]),
        combinations([[RATIOS] * may_be_ratios]),
    ):
        effects = [_effect(row, bool(scale)) for row in rows]
        signed = pd.Series(effects, [row.label for row in rows]) * (-1 if form else 1)
        has_ratio_errors = "std_error" in columns and bool(scale or "hazard_ratio" in columns)
        choices = [reference.terms.reference_levels(signed), [DELTA] * has_ratio_errors]
        yield from ([*form, *scale, *rest] for rest in combinations(choices))


def _effect(row: Row, is_ratio: bool) -> float:
    """A number with the sign of the row's coefficient."""
    if "estimate" in row.cells:
        return printed_float(row.cells["estimate"]) - is_ratio
    return printed_float(row.cells.get("hazard_ratio", "")) - 1
