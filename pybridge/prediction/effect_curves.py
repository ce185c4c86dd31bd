"""A model's hazard or time ratio along one covariate, against a reference value."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pybridge.bridge import Call, evaluate
from pybridge.errors import OptionError, check_level, strict_arguments
from pybridge.models import Fit
from pybridge.models.estimates import ChiSquareTest, Floats, chi_square_p, wald_table
from pybridge.models.levels import level_text
from pybridge.models.replies import parsed
from pybridge.models.result import ModelResult
from pybridge.results import Column, Plot, Table, View
from pybridge.results.numerals import p_clause, paper_text, percent
from pybridge.results.table import sentence_case, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TESTS = {"any effect": "effect", "non-linearity": "nonlinearity", "interaction": "interaction"}


class _Reply(NamedTuple):
    table: pd.DataFrame
    drawn: pd.DataFrame
    """Both have `curve`, `value`, the linear predictor's `estimate`, and the `centre` and
    `std_error` of its interval."""
    reference: Any
    is_discrete: bool
    rug: Floats | None
    tests: pd.DataFrame
    scale: str | None
    """What the test of non-linearity takes for a straight line: the column, or a transform."""
    is_penalised: bool
    is_corrected: bool


@dataclass(frozen=True, eq=False, repr=False)
class EffectCurve(ModelResult):
    """The ratio at each value of `variable` against `reference`, with tests of its shape."""

    variable: str
    label: str
    """The variable's label, if its file gave it one, or else its name."""
    measure: str
    conf_level: float
    robust: bool
    _found: _Reply
    _chosen_rows: str | None

    @property
    def reference(self) -> Any:
        return self._found.reference.item()

    @property
    def is_ratio(self) -> bool:
        """False for a model of the time itself, such as a Gaussian, which gives differences."""
        return self.measure != "Difference"

    @property
    def tests(self) -> pd.DataFrame:
        """Wald tests of any effect, of non-linearity and, between curves, of interaction."""
        tests = self._found.tests.reset_index(drop=True)
        p_values = list(map(chi_square_p, tests["statistic"], tests["df"]))
        return self._without_lone_curve(tests.assign(p_value=np.array(p_values, dtype=float)))

    @property
    def nonlinearity(self) -> ChiSquareTest | None:
        """The test that every curve is a straight line, if the model can be one and can bend."""
        return self._overall_tests().get("non-linearity")

    def tidy(self) -> pd.DataFrame:
        """A row for each value: `value`, `estimate`, `std_error`, the limits and `p_value`.

        The standard error is that of the ratio's logarithm. With interactions, `curve` comes first.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ ns(age, 3)", pb.datasets.survival("lung"))
        >>> pb.effect(fit, "age", at=[50, 70], reference=60).tidy().shape
        (2, 6)
        """
        return self._without_lone_curve(self._with_limits(self._found.table))

    def glance(self) -> pd.DataFrame:
        overall = {TESTS[name]: test.p_value for name, test in self._overall_tests().items()}
        p_values = {f"p_{name}": overall.get(name, math.nan) for name in TESTS.values()}
        row = {**self._counts(), "variable": self.variable, "reference": self.reference}
        return pd.DataFrame([row | p_values])

    def view(self) -> View:
        against = f"against {paper_text('text', self.reference)}"
        kind: Any = "ratio" if self.is_ratio else "number"
        columns = {
            "value": Column(self.label, "text"),
            "estimate": with_interval(self.measure, self.conf_level, kind),
        }
        shown = self.tidy()
        shown.loc[shown.pop("std_error") == 0, ["conf_low", "conf_high"]] = np.nan
        caption = f"{self.measure} by {self.label}, {against}"
        tests = Table(
            self.tests,
            caption="Wald tests of the effect's shape.",
            columns={"statistic": Column("χ²")},
        )
        return self._view(
            f"Effect of {self.label}, {against}",
            tables={"effect": Table(shown, caption=caption + ".", columns=columns), "tests": tests},
            plots=[
                Plot(f"{caption}, with pointwise {percent(self.conf_level)} intervals.", self.plot)
            ],
            exports={"effect": Table(self.tidy), "tests": tests},
            values={"variable": self.variable, "reference": self.reference},
            headlines=self._headlines,
        )

    @strict_arguments
    def plot(self, *, ax: "Axes | None" = None, rug: bool = True) -> "Axes":
        """Draw each curve with its pointwise band, or a forest plot if the variable has levels.

        A curve runs from the 1st to the 99th percentile, and on to any value that was asked for.

        Parameters
        ----------
        ax
            The matplotlib axes to draw on. By default, a new figure is made.
        rug
            Whether to mark where the data lies, by a tick at each half percentile.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ ns(age, 3)", pb.datasets.survival("lung"))
        >>> ax = pb.effect(fit, "age").plot()
        """
        from pybridge.report.plots.effect import plot_effect, plot_levels

        drawn = self._with_limits(self._found.drawn)
        if self._found.is_discrete:
            return plot_levels(self, drawn, ax)
        return plot_effect(self, drawn, self._found.rug if rug else None, ax)

    def _with_limits(self, found: pd.DataFrame) -> pd.DataFrame:
        estimates = np.array(found["centre"]), np.array(found["std_error"])
        table = wald_table(found["curve"].tolist(), *estimates, self.is_ratio, self.conf_level)
        table["estimate"] = np.array(np.exp(found.estimate) if self.is_ratio else found.estimate)
        table["p_value"] = table["p_value"].where(table["std_error"] > 0)
        table = table.assign(value=np.array(found["value"])).rename(columns={"term": "curve"})
        numbers = ["estimate", "std_error", "conf_low", "conf_high", "p_value"]
        return table[["curve", "value", *numbers]]

    def _without_lone_curve(self, table: pd.DataFrame) -> pd.DataFrame:
        return table if any(self._found.table["curve"]) else table.drop(columns="curve")

    def _overall_tests(self) -> dict[str, ChiSquareTest]:
        tests = self._found.tests
        name = "robust Wald" if self.robust else "Wald"
        # The joint tests come last.
        rows = tests[tests["curve"].isin(tests["curve"].tail(1))].to_dict("records")
        return {row["test"]: ChiSquareTest(name, row["statistic"], row["df"]) for row in rows}

    def _headlines(self) -> list[str]:
        names = {"non-linearity": f"non-linearity in {self._found.scale}"}
        clauses = "; ".join(
            f"{names.get(name, name)}, {p_clause(test.p_value)}"
            for name, test in self._overall_tests().items()
        )
        return [f"{sentence_case(self.measure)} by {self.label}: {clauses}."] if clauses else []

    def _subset(self) -> str | None:
        return self._chosen_rows

    def _findings(self) -> list[str]:
        found = self._found
        is_tested = self.nonlinearity is not None
        lines = {
            f"Estimates are {self.measure.lower()}s, with {percent(self.conf_level)} limits.": True,
            "Standard errors and tests are robust.": self.robust,
            "Tests of shape take Mancl and DeRouen's small-sample variance.": found.is_corrected,
            "Limits and p-values are corrected for the bias of smoothing, so the estimate need not "
            "be at their centre.": (found.drawn["centre"] - found.drawn["estimate"]).any(),
            f"Non-linearity is tested against a straight line in {found.scale}.": is_tested,
            "There is no test of non-linearity, since the model fixes the curve's shape.": (
                not is_tested and not found.is_discrete and len(found.tests) > 0
            ),
            "Unlike summary()'s, these tests are rescaled for the penalty.": found.is_penalised,
            "A curve that an offset moves, or that is not estimable throughout, has no tests.": (
                not set(found.table["curve"]) <= set(found.tests["curve"])
            ),
            "There are too few clusters for some tests.": found.tests["statistic"].isna().any(),
            "An effect that rests on an aliased term is not estimable.": (
                found.table["estimate"].isna().any()
            ),
        }
        return [line for line, applies in lines.items() if applies]


@strict_arguments
def effect(
    fit: Fit,
    variable: str,
    *,
    at: Sequence[Any] | None = None,
    reference: Any = None,
    by: Mapping[str, Any] | None = None,
    conf_level: float = 0.95,
) -> EffectCurve:
    """The hazard or time ratio along a covariate, against a reference value.

    Every term that holds the covariate counts: splines, transforms, interactions and offsets.

    Parameters
    ----------
    fit
        A result of `coxph`, `survreg`, `crr` or `clogit`.
    variable
        The column's name: "age" for the term `ns(age, 3)`.
    at
        The values to report. By default, the 5th, 25th, 50th, 75th and 95th percentiles of the rows
        used, or every level.
    reference
        The value at which the ratio is 1. By default, the median; or the first level, or the lower
        of two values.
    by
        Values of the columns that the variable interacts with, as in `{"age": [50, 70]}`. Each
        combination gets a curve. By default, every level of such a column, or its median.
    conf_level
        The level of the pointwise confidence intervals.

    Returns
    -------
    EffectCurve
        Its `tidy()` has the ratios, `tests` the tests of their shape, and `plot()` the curve.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.coxph("Surv(time, status) ~ ns(age, 3) + sex", pb.datasets.survival("lung"))
    >>> age = pb.effect(fit, "age", at=[50, 70], reference=60)
    >>> age.tidy()["estimate"].round(2).tolist(), age.nonlinearity.df
    ([0.88, 1.05], 2.0)
    """
    if not isinstance(fit, Fit):
        raise OptionError(
            f"effect() takes a fit from coxph(), survreg() or crr(), not a {type(fit).__name__}."
        )
    if not isinstance(variable, str):
        raise OptionError('effect() takes the name of one column, as in pb.effect(fit, "age").')
    if by is not None and not isinstance(by, Mapping):
        raise OptionError('`by` maps columns to their values, as in by={"age": [50, 70]}.')
    if np.ndim(reference):
        raise OptionError("`reference` is one value.")
    check_level("conf_level", conf_level)
    settings = {str(name): _values("by", values) for name, values in (by or {}).items()}
    asked = _values("at", at), _values("reference", reference), settings or None
    request = Call(
        "effect$effect_curves", fit.r_object, fit.specification.r_object, variable, *asked
    )
    reply, warnings = evaluate(request)
    return EffectCurve(
        formula=fit.formula,
        rows=fit.rows,
        warnings=(*fit.warnings, *warnings),
        versions=fit.versions,
        variable=variable,
        label=fit.specification.labels().get(variable, variable),
        measure="Difference" if fit.measure == "Coefficient" else fit.measure,
        conf_level=conf_level,
        robust=fit.robust,
        _found=parsed(_Reply, reply),
        _chosen_rows=fit.options.get("subset"),
    )


def _values(argument: str, values: Any) -> tuple[Any, ...] | None:
    """Numbers as floats, and anything else as R names a level."""
    if values is None:
        return None
    listed = list(values) if pd.api.types.is_list_like(values) else [values]
    if not listed or any(np.ndim(value) or pd.isna(value) for value in listed):
        raise OptionError(
            f"`{argument}` takes one or more numbers or levels, none of them missing."
        )
    are_numbers = all(isinstance(value, Real) and not isinstance(value, bool) for value in listed)
    return tuple(map(float if are_numbers else level_text, listed))
