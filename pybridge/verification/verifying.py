"""`verify`: refit a result in the peers, or compare it with the user's own model or table."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import numpy as np

from pybridge.bridge.frames import is_frame
from pybridge.errors import DataError, OptionError, PybridgeError, check_choice, strict_arguments
from pybridge.models import CoxFit, Curves, Fit, LogRankTest, SurvregFit
from pybridge.trials import ArmComparison, FineGrayFit, MaxCombo, Subgroups
from pybridge.verification.claims import Account, Reference, UnsupportedError
from pybridge.verification.judging import failure, first_line, judge
from pybridge.verification.other_analyses import with_other_analysis
from pybridge.verification.peers import PEERS, adapter, peer_of
from pybridge.verification.result import Comparison, Verification
from pybridge.verification.sample import Sample, Verifiable, sample_of
from pybridge.verification.set_aside import SetAside
from pybridge.verification.terms import find_group

KINDS = {CoxFit: "cox", SurvregFit: "parametric", Curves: "curves", LogRankTest: "log_rank"}
TABLES_ONLY = (ArmComparison, Subgroups, MaxCombo, FineGrayFit)
WHOLE = "model"
"""The `quantity` of the one row that a peer gets when it cannot fit the model at all."""


@strict_arguments
def verify(
    fit: Verifiable | ArmComparison | Subgroups | MaxCombo,
    against: Any = None,
    *,
    peers: str | Sequence[str] | None = None,
    set_aside: str | Sequence[str] = (),
) -> Verification:
    """Compare a result with other programs', and explain each difference that can be explained.

    A table or model passes only if each of its numbers was compared, and is either R's or becomes
    R's when R is rerun under another convention, such as Breslow's ties.

    Parameters
    ----------
    fit
        A result of `coxph`, `survreg`, `survfit` or `survdiff`; or, against a table, of
        `compare_arms`, `subgroups`, `maxcombo` or `crr`.
    against
        Your own fitted lifelines, scikit-survival or statsmodels model; for curves, a mapping
        from group to fitted curve. Or a table of printed results, as a frame or a file's path.
        Without it, the same rows and design are refitted in each peer.
    peers
        The peers to refit in, if not all of "lifelines", "scikit-survival" and "statsmodels".
    set_aside
        What to leave out of the comparison: a table's columns by heading, its rows by label, or
        quantities by their name in the result. The result's notes list them.

    Returns
    -------
    Verification
        `.passed` is the outcome, and `.table` has a verdict and a cause for each quantity.

    Examples
    --------
    >>> import pandas as pd
    >>> import pybridge as pb
    >>> fit = pb.coxph("Surv(time, status) ~ sex", pb.datasets.survival("lung"))
    >>> table = pd.DataFrame({"term": ["sex"], "HR": ["0.59 (0.42, 0.82)"], "N": [228]})
    >>> pb.verify(fit, table).passed
    True
    >>> pb.verify(fit, table.assign(N=227)).passed
    False
    """
    if not isinstance(fit, (*KINDS, *TABLES_ONLY)):
        raise OptionError(
            "verify() takes a result of coxph(), survreg(), survfit() or survdiff(), or of a "
            f"trial's analyses, not a {type(fit).__name__}. Another program's model goes in "
            "`against`."
        )
    is_weighted = isinstance(fit, LogRankTest) and (fit.gamma or fit.weighting or fit.etype)
    if (isinstance(fit, TABLES_ONLY) or is_weighted) and not _is_table(against):
        raise OptionError(
            "This result is verified against a printed table. Give a frame or a file's path in "
            "`against` (--against)."
        )
    if not fit.specification.columns:
        raise DataError("Verifying needs the fit's data. Use read_rds(path, data=df).")
    if against is not None and peers is not None:
        raise OptionError("`peers` chooses where to refit, so it does not go with `against`.")
    aside = SetAside(set_aside)
    if isinstance(fit, ArmComparison | Subgroups | MaxCombo):
        from pybridge.verification.trials import compare_trial_table

        rows, notes = compare_trial_table(fit, against, aside)
    elif against is None:
        rows, notes = _refit_in(fit, _chosen(peers), aside)
    else:
        rows, notes = _compare(fit, against, aside)
        rows = with_other_analysis(rows, fit, lambda other: _compare(other, against, aside)[0])
    aside.require_found()
    # A refit holds whatever the peer can give, but the user's own numbers must all be compared.
    left = [row.quantity for row in rows if row.verdict == "unsupported" and against is not None]
    used = [name for name in dict.fromkeys(row.peer for row in rows) if _is_installed(name)]
    return Verification(
        subject=fit.view().heading,
        comparisons=tuple(rows),
        peer_versions={name: version(name) for name in used},
        versions=fit.versions,
        notes=(*notes, *aside.notes),
        uncompared=tuple(dict.fromkeys(left)),
    )


def _is_table(against: object) -> bool:
    return isinstance(against, str | os.PathLike) or is_frame(against)


def _compare(
    result: Verifiable, against: Any, aside: SetAside
) -> tuple[list[Comparison], list[str]]:
    if _is_table(against):
        from pybridge.verification.tables import compare_table

        return compare_table(result, against, aside)
    return _compare_model(result, against, aside), []


def _chosen(peers: str | Sequence[str] | None) -> list[str]:
    names = [peers] if isinstance(peers, str) else list(PEERS if peers is None else peers)
    for name in names or [""]:
        check_choice("peers", name, PEERS)
    return list(dict.fromkeys(names))


def _is_installed(peer: str) -> bool:
    return peer in PEERS and find_spec(PEERS[peer]) is not None


@contextmanager
def _quietly() -> Iterator[list[warnings.WarningMessage]]:
    """Collect a peer's warnings, since they concern a call that the user did not make."""
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="ignore"):
        warnings.simplefilter("always")
        yield caught


def _refit_in(
    result: Verifiable, peers: list[str], aside: SetAside
) -> tuple[list[Comparison], list[str]]:
    try:
        sample = _comparable_sample(result)
    except UnsupportedError as error:
        return [failure(peer, WHOLE, error) for peer in peers], []
    rows, notes = [], []
    references: dict[type, Reference] = {}
    for peer in peers:
        with _quietly() as caught:
            found = _refit(result, sample, peer, aside, references)
        rows += found
        troubles = [each.message for each in caught if "Convergence" in each.category.__name__]
        if troubles and any(row.verdict == "differs" for row in found):
            notes.append(f"{peer} warned: {first_line(troubles[0])}.")
    return rows, notes


def _comparable_sample(result: Verifiable) -> Sample:
    if isinstance(result, Curves):
        if result.method not in ("Kaplan-Meier", "Nelson-Aalen") or "start_time" in result.options:
            raise UnsupportedError(
                "Of curves, only Kaplan-Meier and Nelson-Aalen ones from the start are refitted."
            )
    elif isinstance(result, Fit) and not result.coef.count():
        raise UnsupportedError("The model has no coefficients to compare.")
    sample = sample_of(result)
    if isinstance(result, LogRankTest) and sample.offset is not None:
        raise UnsupportedError("No peer has the one-sample log-rank test.")
    return sample


def _refit(
    result: Verifiable,
    sample: Sample,
    peer: str,
    aside: SetAside,
    references: dict[type, Reference],
) -> list[Comparison]:
    if not _is_installed(peer):
        cause = f"{peer} is not installed. It comes with pybridge's `verify` extra."
        return [Comparison(peer, WHOLE, cause=cause)]
    kind = next(name for kind, name in KINDS.items() if isinstance(result, kind))
    try:
        account: Account = getattr(adapter(peer), kind)(result, sample)
    except PybridgeError:
        raise
    except Exception as error:  # a peer may fail in any way, even on import
        return [failure(peer, WHOLE, error)]
    # The peers share many conventions, so the reruns that R made for one serve the next.
    reference = references.setdefault(type(account.reference), account.reference)
    return judge(peer, aside.removed_from(replace(account, reference=reference)))


def _compare_model(result: Verifiable, against: Any, aside: SetAside) -> list[Comparison]:
    models = list(against.values()) if isinstance(against, Mapping) else [against]
    peer = peer_of(models[0]) if models else None
    if peer is None:
        raise OptionError(
            "`against` takes a fitted model of lifelines, scikit-survival or statsmodels, a data "
            f"frame or a file's path, not a {type(against).__name__}."
        )
    with _quietly():
        if all(map(adapter(peer).is_curve, models)):
            account = adapter(peer).read_curves(result, _by_curve(result, against))
        elif isinstance(against, Mapping):
            raise OptionError("A mapping in `against` holds one peer's Kaplan-Meier curves.")
        else:
            account = adapter(peer).read(result, against)
        return judge(peer, aside.removed_from(account))


def _by_curve(result: Verifiable, against: Any) -> dict[int, Any]:
    """The user's fitted curves, under the numbers of R's."""
    labels = result.glance()["curve"].tolist() if isinstance(result, Curves) else ["all"]
    if not isinstance(against, Mapping):
        if len(labels) > 1:
            raise OptionError(f"Say which curve it is, as in against={{{labels[0]!r}: model}}.")
        return {0: against}
    numbered = {}
    for name, model in against.items():
        if (number := find_group(str(name), labels)) < 0 or number in numbered:
            raise OptionError(f"{name!r} does not name a curve of its own among {labels}.")
        numbered[number] = model
    return numbered
