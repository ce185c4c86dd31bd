"""Rubin's rules, over fits of one model to imputed data sets."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from pybridge.bridge import Call, call
from pybridge.errors import DataError, OptionError, check_level, strict_arguments
from pybridge.models import Fit, SurvregFit
from pybridge.models.effects import READINGS, Effects, effect_terms, effects_of
from pybridge.models.estimates import Contrasts, Estimates
from pybridge.models.result import ModelResult
from pybridge.models.specification import Specification
from pybridge.results import Column, Plot, Table, View
from pybridge.results.table import with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pybridge.report.plots.panels import Names

# These options steer the search for the maximum, or are compared by their outcome.
NOT_COMPARED = (
    "init", "iter_max", "maxiter", "outer_max", "eps", "rel_tolerance", "toler_chol", "toler_inf",
    "nocenter", "singular_ok", "ties", "robust",
)  # fmt: skip


def rubins_rules(
    each: Sequence[Estimates], dfcom: float, exponentiate: bool, conf_level: float
) -> pd.DataFrame:
    """The pooled table, with Barnard and Rubin's (1999) degrees of freedom."""
    from scipy.special import stdtr, stdtrit  # slow to import

    check_level("conf_level", conf_level)
    m = len(each)
    values = np.array([one.values for one in each])
    within = np.mean([one.std_errors**2 for one in each], axis=0)
    between = (1 + 1 / m) * values.var(axis=0, ddof=1)
    estimate, std_error = values.mean(axis=0), np.sqrt(within + between)
    with np.errstate(all="ignore"):
        share = between / (within + between)
        df_observed = (1 - share) * dfcom * (1 - 2 / (dfcom + 3))
        df = 1 / (share**2 / (m - 1) + 1 / df_observed)
        statistic = estimate / std_error
        margin = stdtrit(df, (1 + conf_level) / 2) * std_error
        shown = np.array([estimate, estimate - margin, estimate + margin])
        if exponentiate:
            shown = np.exp(shown)
    columns = {
        "term": list(each[0].terms),
        "estimate": shown[0],
        "std_error": std_error,
        "statistic": statistic,
        "p_value": 2 * stdtr(df, -np.abs(statistic)),
        "conf_low": shown[1],
        "conf_high": shown[2],
        "df": df,
        "fmi": share + (1 - share) * 2 / (df + 3),
    }
    return pd.DataFrame(columns)


@dataclass(frozen=True, eq=False, repr=False)
class PooledFit(ModelResult):
    """One model's estimates, pooled over `m` imputations. Counts of rows are the first fit's."""

    specification: Specification
    measure: str
    robust: bool
    dfcom: float
    """The degrees of freedom that complete data would have."""
    _each: tuple[Estimates, ...]
    _coefficients: int
    """The number of parameters that are not scales."""
    _model: str
    _chosen_rows: str | None

    @property
    def m(self) -> int:
        return len(self._each)

    @property
    def coef(self) -> "pd.Series[float]":
        return self.tidy().set_index("term")["estimate"].iloc[: self._coefficients].rename("coef")

    @property
    def se(self) -> "pd.Series[float]":
        return self.tidy().set_index("term")["std_error"].iloc[: self._coefficients].rename("se")

    @property
    def vcov(self) -> pd.DataFrame:
        """The total covariance, within and between imputations."""
        within = np.mean([one.covariance for one in self._each], axis=0)
        between = np.cov([one.values for one in self._each], rowvar=False)
        terms = list(self._each[0].terms)
        return pd.DataFrame(within + (1 + 1 / self.m) * between, index=terms, columns=terms)

    @strict_arguments
    def tidy(self, exponentiate: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """A fit's columns, then `df` and `fmi`, the fraction of missing information.

        Tests and intervals take Student's t on `df` degrees of freedom.

        Parameters
        ----------
        exponentiate
            Whether to give each estimate and its limits as ratios. The standard error stays on the
            log scale.
        conf_level
            The level of the confidence intervals.

        Examples
        --------
        >>> import pybridge as pb
        >>> lung = pb.datasets.survival("lung")
        >>> fits = [pb.coxph("Surv(time, status) ~ wt.loss", lung.fillna(x)) for x in (5, 15)]
        >>> pb.pool(fits).tidy().columns[-2:].tolist()
        ['df', 'fmi']
        """
        return rubins_rules(self._each, self.dfcom, exponentiate, conf_level)

    @strict_arguments
    def contrast(
        self, contrasts: Contrasts, exponentiate: bool = False, conf_level: float = 0.95
    ) -> pd.DataFrame:
        """Linear combinations of the coefficients, each pooled, in the columns of `tidy`.

        Parameters
        ----------
        contrasts
            The weight of each term, as in `Fit.contrast`.
        exponentiate, conf_level
            As in `tidy`.

        Examples
        --------
        >>> import pybridge as pb
        >>> lung = pb.datasets.survival("lung")
        >>> fits = [pb.coxph("Surv(time, status) ~ wt.loss", lung.fillna(x)) for x in (5, 15)]
        >>> pb.pool(fits).contrast({"wt.loss": 10})["term"].tolist()
        ['10 wt.loss']
        """
        combined = [one.combine(contrasts) for one in self._each]
        return rubins_rules(combined, self.dfcom, exponentiate, conf_level)

    def glance(self) -> pd.DataFrame:
        largest = self.tidy()["fmi"].max()
        row = {**self._counts(), "m": self.m, "dfcom": self.dfcom, "largest_fmi": largest}
        return pd.DataFrame([row])

    def view(self) -> View:
        is_ratio = self.measure != "Coefficient"
        tidy = self.tidy(is_ratio)
        name = self.measure.lower().replace(" ", "_") if is_ratio else "coef"
        order = ["term", "coef", "std_error", name, "conf_low", "conf_high", "p_value", "df", "fmi"]
        shown = tidy.rename(columns={"estimate": name}).assign(coef=self.tidy()["estimate"])
        shown = shown[order if is_ratio else ["term", *order[3:6], "std_error", *order[6:]]]
        effects = effect_terms(tidy["term"][: self._coefficients])
        table = Table(
            shown,
            caption="The pooled coefficients. FMI is the fraction of missing information.",
            columns={
                "coef": Column("Estimate", digits=4),
                name: with_interval(self.measure, 0.95, "ratio" if is_ratio else "number"),
                "fmi": Column("FMI", digits=2),
            },
            row_kinds=["" if term in effects else "nuisance" for term in tidy["term"]],
        )
        caption = f"Pooled {self.measure.lower()}s with 95% intervals."
        return self._view(
            f"{self._model}, pooled over {self.m} imputations",
            tables={"coefficients": table},
            plots=[Plot(f"{caption} {READINGS[self.measure]}", self.plot)] * bool(effects),
            exports={
                "coefficients": Table(self.tidy),
                "glance": Table(self.glance, sheet="model", is_record=True),
            },
            headlines=lambda: self._effects(0.95).sentences(),
        )

    @strict_arguments
    def plot(
        self, *, ax: "Axes | None" = None, terms: "Names" = None, conf_level: float = 0.95
    ) -> "Axes":
        """Draw a forest plot of the pooled effects.

        Parameters
        ----------
        ax
            The matplotlib axes to draw on. By default, a new figure is made.
        terms
            The variables to draw, in order. By default, all.
        conf_level
            The level of the confidence intervals.

        Examples
        --------
        >>> import pybridge as pb
        >>> lung = pb.datasets.survival("lung")
        >>> fits = [pb.coxph("Surv(time, status) ~ wt.loss", lung.fillna(x)) for x in (5, 15)]
        >>> ax = pb.pool(fits).plot()
        """
        from pybridge.report.plots.forest import plot_effects

        return plot_effects(self._effects(conf_level), ax, terms)

    def _effects(self, conf_level: float) -> Effects:
        """As a fit's, without the counts by level, which vary between imputations."""
        effects = effects_of(cast(Fit, self), conf_level)
        return replace(effects, rows=effects.rows.assign(n=math.nan, events=math.nan))

    def _subset(self) -> str | None:
        return self._chosen_rows

    def _findings(self) -> list[str]:
        rules = (
            f"Rubin's rules, with 95% limits from Student's t. Complete data would have "
            f"{self.dfcom:,.6g} degrees of freedom."
        )
        return [rules, *["Each fit's standard errors are robust."] * self.robust]


@strict_arguments
def pool(fits: Iterable[Fit], *, dfcom: float | None = None) -> PooledFit:
    """Pool fits of one model to imputed data sets by Rubin's rules, as `mice::pool` does.

    It is an error if the fits differ in their formula, options, levels, knots or number of rows.

    Parameters
    ----------
    fits
        Two or more results of `coxph`, `survreg`, `crr` or `clogit`, one for each imputation.
    dfcom
        The degrees of freedom that complete data would have. By default, as in mice: the first
        fit's events less its coefficients or, for a parametric model, its rows less its parameters.

    Returns
    -------
    PooledFit
        Its `tidy()` has a fit's columns, with `df` and `fmi`.

    Examples
    --------
    >>> import pybridge as pb
    >>> lung = pb.datasets.survival("lung")
    >>> imputed = [lung.fillna({"wt.loss": value}) for value in (5, 15)]  # mice would draw these
    >>> pb.pool(pb.coxph("Surv(time, status) ~ wt.loss", data) for data in imputed).m
    2
    """
    given = fits.values() if isinstance(fits, Mapping) else fits
    listed = list(given) if isinstance(given, Iterable) else [given]
    if len(listed) < 2 or not all(isinstance(fit, Fit) for fit in listed):
        raise OptionError(
            "pool() takes a list of two or more fits from coxph(), survreg() or crr(): one for "
            "each imputed data set."
        )
    first = listed[0]
    if not first.estimates.terms:
        raise OptionError("These fits have no coefficient to pool.")
    if dfcom is None:
        is_parametric = isinstance(first, SurvregFit)
        dfcom = max(first.n - first.df if is_parametric else first.nevent - len(first.coef), 1)
    elif not (isinstance(dfcom, int | float | np.integer) and dfcom >= 1):
        raise OptionError("`dfcom` is a number of 1 or more, or math.inf for a large sample.")
    notes = _check_same_model(listed)
    warned = Counter(warning for fit in listed for warning in dict.fromkeys(fit.warnings))
    return PooledFit(
        formula=first.formula,
        rows=first.rows.with_notes(notes),
        warnings=tuple(f"In {count} of the fits: {text}" for text, count in warned.items()),
        versions=first.versions,
        specification=first.specification,
        measure=first.measure,
        robust=first.robust,
        dfcom=float(dfcom),
        _each=tuple(fit.estimates for fit in listed),
        _coefficients=len(first.coef),
        _model=first.view().title,
        _chosen_rows=first.options.get("subset"),
    )


def _check_same_model(fits: Sequence[Fit]) -> list[str]:
    """Refuse fits that cannot be pooled, and give notes on the differences that are allowed."""
    _require_same([{"the kind of fit": type(fit).__name__} for fit in fits])
    options = [fit.require_own("pool") for fit in fits]
    _require_same([{k: v for k, v in each.items() if k not in NOT_COMPARED} for each in options])
    _require_same([{"ties": getattr(fit, "ties", None), "robust": fit.robust} for fit in fits])
    _require_same(
        [{"the number of rows": fit.rows.total} for fit in fits],
        "Imputed data sets have the same rows. To choose among them, use `subset`.",
    )
    models = Call("list", *(fit.specification.r_object for fit in fits))
    has_one_outcome = call("pool$check_same_model", models).item()
    _require_same(
        [{"the number of rows dropped as missing": fit.n_dropped} for fit in fits],
        "Is the incomplete data set among the imputed ones?",
    )
    _require_same([{"the list of terms": fit.estimates.terms} for fit in fits])
    _require_same([{"the list of aliased terms": fit.aliased} for fit in fits])
    notes = {
        "The fits differ in their outcomes, or in the rows of their subset. The counts are the "
        "first fit's.": not has_one_outcome,
        "Every fit has the same estimates: nothing in this model was imputed.": all(
            np.array_equal(fit.estimates.values, fits[0].estimates.values, True) for fit in fits
        ),
    }
    return [note for note, applies in notes.items() if applies]


def _require_same(facts: Sequence[Mapping[str, Any]], advice: str = "") -> None:
    for number, other in enumerate(facts[1:], 2):
        for name in {**facts[0], **other}:
            if (one := facts[0].get(name)) != (another := other.get(name)):
                raise DataError(
                    f"Fits 1 and {number} are different models: {name} is {one!r} in one and "
                    f"{another!r} in the other. {advice or 'Fit one model to every imputation.'}"
                )
