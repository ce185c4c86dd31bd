"""From claims to verdicts. A cause is named only if following it in R removes the difference."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pybridge.errors import DataError, FitError, LimitError, OptionError, PybridgeError, RError
from pybridge.verification.claims import (
    Account,
    Attempt,
    Claim,
    Convention,
    OtherQuestion,
    Reference,
    UnsupportedError,
    changes_of,
)
from pybridge.verification.conventions import TRUNCATED
from pybridge.verification.gaps import Gap, measure
from pybridge.verification.result import Comparison

R_HAS_NONE = (UnsupportedError, RError, DataError, OptionError, FitError, LimitError)
UNEXPLAINED = "No known convention removes it."
OTHER_ROWS = "It counts other rows or events than R used."


class _Cost(NamedTuple):
    """How badly a set of conventions accounts for the claims. Earlier fields matter more."""

    misfit: float
    """Zero if all values match. Otherwise the number that do not, plus one for each convention,
    so that no convention is named for the sake of one value that it matches by chance."""
    is_other_question: bool = False
    truncated: int = 0


@dataclass(frozen=True, eq=False)
class _Trial:
    reference: Reference
    claim: Claim
    _gaps: dict[tuple[Convention, ...], Gap] = field(default_factory=dict)

    def under(self, conventions: Sequence[Convention]) -> Gap | None:
        """None where R cannot follow these conventions."""
        try:
            return self.measured(*conventions)
        except R_HAS_NONE:
            return None

    def measured(self, *conventions: Convention) -> Gap:
        if conventions not in self._gaps:
            self._gaps[conventions] = measure(self.claim, self.reference, changes_of(conventions))
        return self._gaps[conventions]

    def is_settled_by(self, conventions: Sequence[Convention]) -> bool:
        gap = self.under(conventions)
        return gap is not None and gap.is_closed

    def following(self, shared: Sequence[Convention]) -> tuple[list[Convention], Gap | None]:
        """The shared conventions, the claim's own and truncation if it helps, with their gap."""
        conventions = [*shared, *self.claim.conventions]
        gap = self.under(conventions)
        if gap is not None and gap.is_truncation:
            conventions.append(TRUNCATED)
            gap = self.under(conventions)
        return conventions, gap

    def needed_among(self, conventions: Sequence[Convention]) -> list[Convention]:
        needed = list(conventions)
        # A claim is blamed on another question only if the conventions alone do not settle it.
        for convention in sorted(conventions, key=lambda each: not _is_convention(each))[::-1]:
            fewer = [other for other in needed if other is not convention]
            if fewer and self.is_settled_by(fewer):
                needed = fewer
        return needed


def _is_convention(departure: Convention) -> bool:
    return not isinstance(departure, OtherQuestion)


def judge(peer: str, account: Account) -> list[Comparison]:
    """A row for each claim, in order."""
    claims = [_computed(peer, claim) for claim in account.claims]
    trials = {
        i: _Trial(account.reference, claim)
        for i, claim in enumerate(claims)
        if isinstance(claim, Claim)
    }
    shared = _best_hypothesis(list(trials.values()), account.hypotheses)
    rows = [
        claim if isinstance(claim, Comparison) else _compare(peer, trials[i], shared)
        for i, claim in enumerate(claims)
    ]
    if account.is_printed and all(row.verdict != "differs" for row in rows):
        for i, trial in trials.items():
            rows[i] = _held_to(list(filter(_is_convention, shared)), trial, rows[i])
    return rows


def _held_to(shared: Sequence[Convention], trial: _Trial, row: Comparison) -> Comparison:
    """Mark a column that matches R as differing, if the other columns follow other conventions."""
    if row.verdict == "unsupported" or not (shared or trial.claim.conventions):
        return row
    conventions, gap = trial.following(shared)
    if gap is not None and gap.is_closed:
        return row
    causes = " ".join(each.cause for each in conventions)
    cause = f"It does not follow the conventions that the rest of the table implies. {causes}"
    return replace(row, verdict="differs", cause=cause, setting="")


def failure(peer: str, quantity: str, error: Exception) -> Comparison:
    """The row for what a peer cannot do, or failed to."""
    if isinstance(error, UnsupportedError):
        return Comparison(peer, quantity, cause=str(error))
    cause = f"{peer} failed: {type(error).__name__}: {first_line(error)}."
    return Comparison(peer, quantity, cause=cause)


def first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0][:200].rstrip(".")


def _computed(peer: str, claim: Claim | Attempt) -> Claim | Comparison:
    if isinstance(claim, Claim):
        return claim
    try:
        values = claim.compute()
    except PybridgeError:
        raise
    except Exception as error:  # a peer may fail in any way
        return failure(peer, claim.quantity, error)
    if np.all(pd.isna(values)) and not claim.quantity.startswith("median"):
        return Comparison(peer, claim.quantity, cause=f"{peer} gives no number for these rows.")
    return Claim(claim.quantity, values, claim.conventions, claim.has_gaps, claim.setting)


def _best_hypothesis(
    trials: list[_Trial], hypotheses: Sequence[Sequence[Convention]]
) -> Sequence[Convention]:
    """The first set of conventions that accounts for every value, or else for the most values."""
    best, least = hypotheses[0], _Cost(np.inf)
    if len(hypotheses) == 1:
        return best
    comparable = [trial for trial in trials if trial.under([]) is not None]
    for hypothesis in hypotheses:
        if (cost := _cost(comparable, hypothesis, least)) < least:
            best, least = hypothesis, cost
    return best


def _cost(trials: list[_Trial], hypothesis: Sequence[Convention], limit: _Cost) -> _Cost:
    """How many values a set of conventions fails to match, counted up to `limit`.

    A claim that does not match moves to the front of `trials`, so that the next set of conventions
    is tried on it first.
    """
    cost = _Cost(0, not all(map(_is_convention, hypothesis)))
    unmatched = 0
    for trial in list(trials):
        if cost >= limit:
            break
        conventions, gap = trial.following(hypothesis)
        if gap is not None and not gap.is_closed:
            trials.insert(0, trials.pop(trials.index(trial)))
        unmatched += trial.claim.values.size if gap is None else gap.unmatched
        cost = cost._replace(
            misfit=unmatched + len(hypothesis) if unmatched else 0,
            truncated=cost.truncated + (TRUNCATED in conventions),
        )
    return cost


def _compare(peer: str, trial: _Trial, shared: Sequence[Convention]) -> Comparison:
    claim = trial.claim
    try:
        own = trial.measured()
    except R_HAS_NONE as error:
        return Comparison(peer, claim.quantity, cause=f"R does not give it here: {error}")
    row = Comparison(peer, claim.quantity, own.largest, "agrees", "", claim.setting)
    row = replace(row, tolerance=own.tolerance, **own.worst._asdict())
    if own.is_closed:
        return row
    conventions, followed = trial.following(shared)
    if followed is None or not followed.is_closed:
        nearest = min(own, followed or own, key=lambda gap: (gap.unmatched, gap.largest))
        reason = OTHER_ROWS if claim.quantity in ("rows", "events", "censored") else UNEXPLAINED
        cause = f"{reason} {nearest.describe(nearest is own)}"
        return replace(row, verdict="differs", cause=cause, setting="")
    needed = trial.needed_among(conventions)
    return replace(
        row,
        verdict="explained" if all(map(_is_convention, needed)) else "differs",
        cause=" ".join(convention.cause for convention in needed),
        setting="; ".join(filter(None, [claim.setting, *(each.setting for each in needed)])),
        remaining=(trial.under(needed) or followed).largest,
    )
