"""From claims to verdicts. A cause is named only if following it in R removes the difference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pybridge.errors import DataError, LimitError, OptionError, PybridgeError, RError
from pybridge.verification.claims import (
    Account,
    Attempt,
    Claim,
    Convention,
    Reference,
    UnsupportedError,
    changes_of,
)
from pybridge.verification.gaps import Gap, measure
from pybridge.verification.result import Comparison

R_HAS_NONE = (UnsupportedError, RError, DataError, OptionError, LimitError)


@dataclass(frozen=True, eq=False)
class _Trial:
    reference: Reference
    claim: Claim

    def under(self, conventions: Sequence[Convention]) -> Gap | None:
        """None where R cannot follow these conventions."""
        try:
            return measure(self.claim, self.reference, changes_of(conventions))
        except R_HAS_NONE:
            return None

    def is_settled_by(self, conventions: Sequence[Convention]) -> bool:
        gap = self.under(conventions)
        return gap is not None and gap.is_closed

    def needed_among(self, conventions: Sequence[Convention]) -> list[Convention]:
        needed = list(conventions)
        for convention in reversed(conventions):
            fewer = [other for other in needed if other is not convention]
            if fewer and self.is_settled_by(fewer):
                needed = fewer
        return needed


def judge(peer: str, account: Account) -> Iterator[Comparison]:
    claims = [_computed(peer, claim) for claim in account.claims]
    trials = [_Trial(account.reference, claim) for claim in claims if isinstance(claim, Claim)]
    shared = _best_hypothesis(trials, account.hypotheses)
    for claim in claims:
        if isinstance(claim, Claim):
            yield _compare(peer, _Trial(account.reference, claim), shared)
        else:
            yield claim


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
    """The first that accounts for every value; failing that, for the most."""
    best, most = hypotheses[0], -1
    for hypothesis in hypotheses if len(hypotheses) > 1 else ():
        gaps = [trial.under([*hypothesis, *trial.claim.conventions]) for trial in trials]
        if all(gap is not None and gap.is_closed for gap in gaps):
            return hypothesis
        if (matched := sum(gap.matched for gap in gaps if gap is not None)) > most:
            best, most = hypothesis, matched
    return best


def _compare(peer: str, trial: _Trial, shared: Sequence[Convention]) -> Comparison:
    claim = trial.claim
    try:
        own = measure(claim, trial.reference, {})
    except R_HAS_NONE as error:
        return Comparison(peer, claim.quantity, cause=f"R does not give it here: {error}")
    row = Comparison(peer, claim.quantity, own.largest, "agrees", "", claim.setting)
    row = replace(row, tolerance=own.tolerance, **own.worst._asdict())
    if own.is_closed:
        return row
    conventions = [*shared, *claim.conventions]
    followed = trial.under(conventions) if conventions else None
    if followed is None or not followed.is_closed:
        nearest = min(own, followed or own, key=lambda gap: (gap.unmatched, gap.largest))
        return replace(row, verdict="differs", cause=nearest.describe(nearest is own), setting="")
    needed = trial.needed_among(conventions)
    return replace(
        row,
        verdict="explained",
        cause=" ".join(convention.cause for convention in needed),
        setting="; ".join(filter(None, [claim.setting, *(each.setting for each in needed)])),
        remaining=(trial.under(needed) or followed).largest,
    )
