"""Compare a result with a printed table: SAS's or Stata's output, or a paper's."""

from pybridge.models import Curves, LogRankTest
from pybridge.verification.judging import judge
from pybridge.verification.result import Comparison
from pybridge.verification.sample import Verifiable

from .groups import group_accounts
from .layout import read_rows
from .regression import term_accounts

PEER = "table"


def compare_table(result: Verifiable, source: object) -> tuple[list[Comparison], list[str]]:
    """The comparisons, and notes on how the table was read."""
    usual = {Curves: "median", LogRankTest: "log_rank"}.get(type(result), "term")
    rows, notes = read_rows(source, usual)
    accounts = [
        *term_accounts(result, [row for row in rows if row.kind == "term"], notes),
        *group_accounts(result, [row for row in rows if row.kind != "term"], notes),
    ]
    return [row for account in accounts for row in judge(PEER, account)], notes
