"""Compare a trial's results with a second programmer's table of them."""

from collections import defaultdict

import pandas as pd

from pybridge.errors import OptionError
from pybridge.models import survdiff
from pybridge.trials import ArmComparison
from pybridge.verification.claims import Account, Claim
from pybridge.verification.gaps import EXACT
from pybridge.verification.judging import judge
from pybridge.verification.result import Comparison
from pybridge.verification.set_aside import SetAside
from pybridge.verification.tables import PEER, compare_table
from pybridge.verification.tables.columns import as_text
from pybridge.verification.tables.headings import role_of

from .reading import TrialTable
from .values import TrialOutcome, TrialReference
from .wording import quantity_of


def compare_trial_table(
    result: TrialOutcome, source: object, aside: SetAside
) -> tuple[list[Comparison], list[str]]:
    """The comparisons, and notes on how the table was read."""
    text, stored = as_text(source)
    if isinstance(result, ArmComparison):
        if _is_of_curves(text) and result.etype is None:
            return compare_table(result.curves(), source, aside)
        if _is_of_all_arms(text):
            test = survdiff(result.formula, result.data, etype=result.etype, subset=result.subset)
            return compare_table(test, source, aside)
    table = TrialTable(result, text, stored, aside)
    reference = TrialReference(result, [entry.key for entry in table.entries], table.level)
    by_name = defaultdict(list)
    for entry in table.entries:
        # A control's line has a blank where the others have their contrasts.
        if entry.text or reference.has(entry.key, entry.part):
            by_name[reference.register(entry.key, entry.part)].append(entry)
    if not by_name and not table.unread:
        raise OptionError("The table holds no numbers.")
    claims = [
        Claim(
            name,
            pd.Series([e.text for e in entries], [e.key.label for e in entries], dtype=object),
            tolerance=None if "hazard" in name else EXACT,
        )
        for name, entries in by_name.items()
    ]
    account = Account(reference, claims, reference.hypotheses(), is_printed=True)
    rows = judge(PEER, aside.removed_from(account))
    return rows + [Comparison(PEER, name, cause=why) for name, why in table.unread.items()], []


def _is_of_curves(text: pd.DataFrame) -> bool:
    """Whether it is SAS's table of quartiles, of product-limit estimates or of censoring."""
    return bool({"prob", "failure", "left", "censored_share"} & set(map(role_of, text.columns)))


def _is_of_all_arms(text: pd.DataFrame) -> bool:
    """Whether it is SAS's table of tests of equality, which names no arm."""
    roles = set(map(role_of, text.columns))
    named = [quantity_of(cell)[0] or "" for cell in text.to_numpy().flat]
    if any(name.endswith(("difference", "ratio")) for name in named):
        return False
    return "chisq" in roles and roles <= {"quantity", "chisq", "df", "p_value"}
