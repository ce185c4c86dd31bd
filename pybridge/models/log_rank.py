"""The log-rank test and its relatives."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pybridge.bridge import Call, evaluate, versions
from pybridge.errors import strict_arguments
from pybridge.models.display import Printout
from pybridge.models.estimates import chi_square_p
from pybridge.models.result import Result
from pybridge.models.specification import Rows, Specification, r_options, specify


@dataclass(frozen=True, eq=False, repr=False)
class LogRankTest(Result):
    specification: Specification
    subset: str | None
    rho: float
    table: pd.DataFrame
    """`n`, `observed` and `expected` for each group."""
    variance: pd.DataFrame
    chisq: float
    df: int
    p_value: float
    _text: str

    @property
    def data(self) -> pd.DataFrame:
        """A copy of the columns used."""
        return self.specification.snapshot.copy()

    def tidy(self) -> pd.DataFrame:
        return self.table.rename_axis("group").reset_index()

    def glance(self) -> pd.DataFrame:
        return super().glance().assign(statistic=self.chisq, df=self.df, p_value=self.p_value)

    def summary(self) -> Printout:
        """R's own printout."""
        return Printout("\n".join([self._text.rstrip(), "", *self._provenance()]))

    def _heading(self) -> str:
        return (
            f"{f'G-rho test (rho = {self.rho:g})' if self.rho else 'Log-rank test'}: {self.formula}"
        )

    def _table(self) -> pd.DataFrame:
        return self.table

    def _findings(self) -> list[str]:
        return [f"Chi-square {self.chisq:.4g} on {self.df} df, p = {self.p_value:.3g}."]


@strict_arguments
def survdiff(formula: str, data: Any, *, rho: float = 0, subset: str | None = None) -> LogRankTest:
    """Compare curves, as R's `survdiff` does. `rho=1` is the Peto and Peto test."""
    specification = specify(formula, data, "groups", subset=subset)
    index = specification.snapshot.index
    request = Call("log_rank_test", specification.r_object, r_options({"rho": rho or None}))
    found, warnings = evaluate(request, index)
    groups = pd.Index(found["groups"].tolist())
    chisq, df = found["chisq"].item(), int(found["df"][0])
    return LogRankTest(
        formula=formula,
        rows=Rows.from_r(found, index),
        warnings=warnings,
        versions=versions(),
        specification=specification,
        subset=subset,
        rho=rho,
        table=pd.DataFrame({name: found[name] for name in ("n", "observed", "expected")}, groups),
        variance=pd.DataFrame(found["var"].reshape(len(groups), -1), groups, groups),
        chisq=chisq,
        df=df,
        p_value=chi_square_p(chisq, df),
        _text=found["text"].item(),
    )
