"""Holds one drawn case to some of the identities."""

import re
import warnings

import numpy as np

import pybridge as pb
from identities import consistency, same_result
from identities.drawing import STRATA, SUBSETS, draw_case

IDENTITIES = [*same_result.IDENTITIES, *consistency.IDENTITIES]
# survfit() gives the last without cause, for a share of 1 + 1e-16.
EXPECTED_WARNINGS = re.compile("may be infinite|Ran out of iterations|Every row is an event|NaNs")


def is_right_refusal(error, case):
    if isinstance(error, pb.LimitError | pb.OptionError):
        return "Exact ties, with" in str(error) or "need `istate`" in str(error)
    if isinstance(error, pb.DataError):
        return "beside a penalised term" in str(error) and case.has("(v", "frailty")
    is_named = re.search("cannot start this penalised fit|not converge. Take out", str(error))
    return isinstance(error, pb.FitError) and (has_small_stratum(case) or is_named)


def has_small_stratum(case):
    """A stratum's scale runs to zero if the coefficients can fit all of its few events exactly."""
    term = next((term for term in case.terms if term in STRATA), None)
    if case.function != "survreg" or term is None:
        return False
    chosen = SUBSETS[case.options["subset"]](case.data) if "subset" in case.options else True
    return (case.data.status * chosen).groupby(STRATA[term](case.data)).sum().min() <= 12


def check_seed(seed, most=2, identities=IDENTITIES, draw=draw_case):
    """The names of the identities that applied and held. A failure says which case it was."""
    case, rng = draw(seed), np.random.default_rng([seed, 1])
    held = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pb.RWarning)
        identity = check_seed
        try:
            result = case.run()
            # An infinite coefficient has no digits to compare.
            if result.warnings:
                assert all(EXPECTED_WARNINGS.search(text) for text in result.warnings), (
                    result.warnings
                )
                identities = [consistency.every_method_works_or_refuses]
                held.append(f"warned: {result.warnings[0][:25]}")
            for position in rng.permutation(len(identities)):
                identity = identities[position]
                if len(held) < most and identity(case, result, rng) is not False:
                    held.append(identity.__name__)
        except Exception as error:
            if is_right_refusal(error, case):
                return [*held, f"refused: {type(error).__name__}"]
            error.add_note(f"seed {seed}, {identity.__name__}: {case}")
            raise
    return held
