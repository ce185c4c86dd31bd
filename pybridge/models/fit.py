"""What Cox and parametric fits have in common."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from pybridge.bridge import Call, RObject, call, evaluate
from pybridge.errors import DataError, OptionError, strict_arguments
from pybridge.models.effects import READINGS, effect_terms, effects_of
from pybridge.models.estimates import ChiSquareTest, Contrasts, Estimates, Floats
from pybridge.models.export import save_rds, save_script
from pybridge.models.levels import level_text
from pybridge.models.per_row import PerRow, for_input_rows, labelled, with_standard_errors
from pybridge.models.replies import parsed
from pybridge.models.result import ModelResult
from pybridge.models.risks import predicted
from pybridge.models.specification import Formula, Specification, r_options, take_columns
from pybridge.models.time_options import refuse_dates
from pybridge.results import Plot, Table, View
from pybridge.results.numerals import percent
from pybridge.results.result import Printout

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pybridge.report.plots.panels import Names

BY_PARAMETER = ("score", "schoenfeld", "scaledsch", "dfbeta", "dfbetas")
DATA_OPTIONS = ("weights", "subset", "cluster", "id", "istate", "functions")


class FitReply(NamedTuple):
    """R's description of a fit. The fields that may be None belong to one kind of model."""

    terms: tuple[str, ...]
    estimates: Floats
    var: Floats
    loglik: tuple[float, float]
    df: float
    df_null: float
    iterations: int
    robust: bool
    scale_terms: int
    ties: str | None
    states: tuple[str, ...] | None
    dist: str | None
    scale: Any | None


class _NewDataNames(NamedTuple):
    """The columns that new data may need, by their part in the model."""

    covariates: tuple[str, ...]
    strata: tuple[str, ...]
    frailty: tuple[str, ...]
    constants: tuple[str, ...]
    times: tuple[str, ...]
    outcome: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(ModelResult):
    """A fitted model. It owns a copy of its data, and outlives the R process that made it."""

    r_function: ClassVar[str]

    specification: Specification
    r_object: RObject
    """The R fit, made when something first needs it. A Cox fit's concordance comes later still."""
    estimates: Estimates
    loglik: tuple[float, float]
    """Of the null model and of this one."""
    df: float
    df_null: float
    iterations: int
    robust: bool
    """Whether the covariance is the sandwich estimate."""
    _options: Mapping[str, Any] | None
    """None for a fit that was read from a file."""
    _scale_terms: int

    @property
    def r_value(self) -> Call:
        """What R gets for this fit: survival's object, with a self-contained call."""
        return Call("exported_fit", self.r_object)

    @property
    def r_object_with_design(self) -> Call:
        return Call("with_design", self.r_object, self.specification.r_object)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that were given, besides the formula and the data."""
        return deepcopy(dict(self._options or {}))

    @property
    def data(self) -> pd.DataFrame:
        """A copy of the columns that the fit used, as they were then, with all the input's rows."""
        if not self.specification.columns:
            raise DataError("The file did not hold this fit's data. Use read_rds(path, data=df).")
        return self.specification.snapshot

    @property
    def coef(self) -> "pd.Series[float]":
        return self._by_coefficient(self.estimates.values, "coef")

    @property
    def se(self) -> "pd.Series[float]":
        return self._by_coefficient(self.estimates.std_errors, "se")

    @property
    def vcov(self) -> pd.DataFrame:
        """As R's `vcov`: that of a parametric fit includes the log scale."""
        terms = list(self.estimates.terms)
        return pd.DataFrame(self.estimates.covariance, index=terms, columns=terms)

    @property
    def aliased(self) -> list[str]:
        """The terms that are combinations of others, and so have NaN for an estimate."""
        pairs = zip(self.estimates.terms, self.estimates.values.tolist(), strict=True)
        return [term for term, value in pairs if math.isnan(value)]

    @property
    def aic(self) -> float:
        return 2 * (self.df - self.loglik[1])

    @property
    def overall_test(self) -> ChiSquareTest:
        """The test that no term has an effect: its `name`, `statistic`, `df` and `p_value`."""
        if self.robust:  # a likelihood ratio assumes independent rows and frequency weights
            terms = [term for term in self.coef.index if term != "(Intercept)"]
            return self.estimates.wald_test("robust Wald", terms)
        from_init = self.r_function == "coxph" and any(self.options.get("init", ()))
        name = "likelihood ratio against init" if from_init else "likelihood ratio"
        return ChiSquareTest(name, 2 * (self.loglik[1] - self.loglik[0]), self.df - self.df_null)

    @property
    @abstractmethod
    def measure(self) -> str:
        """What an effect is reported as: "Hazard ratio", "Time ratio" or "Coefficient"."""

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _settings(self) -> dict[str, Any]:
        """The JSON keys that only this kind of model has."""

    @abstractmethod
    def _ratio(self, exponentiate: bool) -> tuple[str, str] | None:
        """The name and the label of the coefficient table's ratio column, if it has one."""

    def _by_coefficient(self, values: Any, name: str) -> "pd.Series[float]":
        count = len(values) - self._scale_terms
        index = pd.Index(self.estimates.terms[:count], name="term")
        return pd.Series(values[:count].copy(), index=index, name=name)

    @strict_arguments
    def tidy(self, exponentiate: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """The coefficient table, with a row for each parameter.

        Parameters
        ----------
        exponentiate
            Whether to give each estimate and its limits as ratios. The standard error stays on the
            log scale.
        conf_level
            The level of the confidence intervals.

        Returns
        -------
        DataFrame
            `term`, `estimate`, `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.tidy(exponentiate=True)["estimate"].round(2).tolist()
        [1.02, 0.6]
        """
        return self.estimates.tidy(exponentiate, conf_level)

    @strict_arguments
    def contrast(
        self, contrasts: Contrasts, exponentiate: bool = False, conf_level: float = 0.95
    ) -> pd.DataFrame:
        """Linear combinations of the coefficients, in the columns of `tidy`.

        Parameters
        ----------
        contrasts
            The weight of each term, as in `{"rxLev": 1, "rxObs": -1}`. Give several as a dictionary
            of those, or as a frame with a row for each.
        exponentiate
            Whether to give each estimate and its limits as ratios. The standard error stays on the
            log scale.
        conf_level
            The level of the confidence intervals.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.contrast({"age": 10}, exponentiate=True)["estimate"].round(2).tolist()
        [1.19]
        """
        return self.estimates.combine(contrasts).tidy(exponentiate, conf_level)

    def glance(self) -> pd.DataFrame:
        """The whole model as one row.

        `statistic` and `p_value` are of the test that no term has an effect. `test` names it: the
        likelihood ratio or, for a fit with a robust variance, the robust Wald test.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.glance()["concordance"].round(2).tolist()
        [0.6]
        """
        overall = self.overall_test
        concordance, concordance_se = self._concordance
        row = {
            **self._counts(),
            "loglik_null": self.loglik[0],
            "loglik": self.loglik[1],
            "df": self.df,
            "aic": self.aic,
            "bic": math.log(self._observations()) * self.df - 2 * self.loglik[1],
            "statistic": overall.statistic,
            "p_value": overall.p_value,
            "concordance": concordance,
            "concordance_se": concordance_se,
            "test": overall.name,
        }
        return pd.DataFrame([row])

    @strict_arguments
    def view(self, exponentiate: bool = False, conf_level: float = 0.95) -> View:
        """What the result shows: the coefficient table, the overall test and a forest plot.

        Parameters
        ----------
        exponentiate
            Whether the tables have ratios. A Cox model's printed table always does.
        conf_level
            The level of the confidence intervals.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.view().tables["coefficients"].frame["hazard_ratio"].round(2).tolist()
        [1.02, 0.6]
        """
        effects = effect_terms(self.estimates.terms[: -self._scale_terms or None])
        shown = self.estimates.table(conf_level, self._ratio(exponentiate), effects)
        caption = (
            f"{self.measure}s with {percent(conf_level)} Wald intervals. {READINGS[self.measure]} "
            "That of a numeric term is for one unit."
        )
        has_effects = any(term != "(Intercept)" for term in self.coef.index)
        values = {"exponentiated": exponentiate, "conf_level": conf_level}
        return self._view(
            self._title(),
            tables={"coefficients": shown},
            plots=[Plot(caption, lambda: self.plot(conf_level=conf_level))] * has_effects,
            exports={
                "coefficients": Table(lambda: self.tidy(exponentiate, conf_level)),
                "glance": Table(self.glance, sheet="model", is_record=True),
            },
            values={"model": self.r_function, **self._settings(), **values},
            headlines=lambda: effects_of(self, conf_level).sentences(),
        )

    @strict_arguments
    def plot(
        self, *, ax: "Axes | None" = None, terms: "Names" = None, conf_level: float = 0.95
    ) -> "Axes":
        """Draw a forest plot of the hazard ratios, time ratios or coefficients.

        A factor shows its reference level. An arrow ends an interval that runs off the axis.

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
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> ax = fit.plot(terms=["sex", "age"])
        """
        from pybridge.report.plots import plot_forest

        return plot_forest(self, ax=ax, terms=terms, conf_level=conf_level)

    def augment(self) -> pd.DataFrame:
        """The columns used, with `.fitted` (the linear predictor), `.se_fit` and `.resid`.

        A multi-state model repeats the rows for each `.transition`.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.augment().columns[-3:].tolist()
        ['.fitted', '.se_fit', '.resid']
        """
        data, residuals = self.data, self.residuals()
        found = call("fitted_values", self.r_object, self.specification.r_object)
        fitted = for_input_rows(found["fit"], self.rows, "lp")
        if isinstance(fitted, pd.DataFrame):
            blocks = [
                data.assign(
                    **_augmented(fitted[name], np.nan, residuals[name]), **{".transition": name}
                )
                for name in residuals
            ]
            return pd.concat(blocks)
        return data.assign(**_augmented(fitted, self.rows.spread(found["se.fit"]), residuals))

    def summary(self) -> Printout:
        """R's own printout, followed by how the data was read and any warnings.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> "Score (logrank) test" in fit.summary()
        True
        """
        text = call("summary_text", Call("completed", self.r_object)).item()
        overall = f"The overall test that allows for the robust variance: {self.overall_test}."
        return self._printout(text, *[overall] * self.robust, *self._caveats())

    def residuals(self) -> PerRow:
        """Residuals of the model's usual type, for each input row.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> len(fit.residuals())
        228
        """
        raise NotImplementedError

    @strict_arguments
    def survival(
        self,
        newdata: Any = None,
        *,
        times: Sequence[float],
        se_fit: bool = False,
        conf_level: float = 0.95,
    ) -> pd.DataFrame:
        """Predicted survival: a row for each row of `newdata`, and a column for each time.

        Without `newdata` the rows are the fit's own, with NaN for those that it left out. A Cox
        model gives NaN past the last time that it saw.

        Parameters
        ----------
        newdata
            A table with the model's covariates. By default, the rows that were fitted.
        times
            The times, in the unit of the outcome.
        se_fit
            Whether to give `fit`, `se_fit`, `conf_low` and `conf_high`, each with those columns.
        conf_level
            The level of the confidence intervals, which are log-log.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> import pandas as pd
        >>> patient = pd.DataFrame({"age": [60], "sex": [2]})
        >>> fit.survival(patient, times=[180, 365]).round(2).to_numpy().tolist()
        [[0.8, 0.54]]
        """
        return predicted(self, "survival", newdata, checked_times(times), se_fit, conf_level)

    @strict_arguments
    def risk(
        self,
        newdata: Any = None,
        *,
        times: Sequence[float],
        etype: object = None,
        se_fit: bool = False,
        conf_level: float = 0.95,
    ) -> pd.DataFrame:
        """The probability of an event by each time, in the shape of `survival`.

        With competing events it is the cumulative incidence of `etype`. It is NaN for a row with a
        missing value, and past the follow-up of the row's stratum. A time past all follow-up is an
        error, except in a parametric model.

        Parameters
        ----------
        newdata
            A table with the model's covariates. By default, the rows that were fitted.
        times
            The times, in the unit of the outcome.
        etype
            The event of interest, where events compete. A Fine–Gray fit knows its own.
        se_fit
            Whether to give `fit`, `se_fit`, `conf_low` and `conf_high`, each with those columns.
        conf_level
            The level of the confidence intervals, which are log-log in one minus the risk.

        Examples
        --------
        >>> import pybridge as pb
        >>> pbc = pb.datasets.survival("pbc")
        >>> fit = pb.coxph("Surv(time, factor(status)) ~ age", pbc, id="id")
        >>> fit.risk(pbc.head(1), times=[1000, 2000], etype=2).round(2).to_numpy().tolist()
        [[0.23, 0.38]]
        """
        wanted, event = checked_times(times), self._event(etype)
        return predicted(self, "risk", newdata, wanted, se_fit, conf_level, event)

    def model_matrix(self) -> pd.DataFrame:
        """The design of the rows used, with a column for each coefficient.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.model_matrix().shape
        (228, 2)
        """
        model = Call("[[<-", self.specification.r_object, "keep", self.rows.used)
        matrix = call("design_matrix", model, self.r_function == "survreg")
        return pd.DataFrame(matrix).set_axis(self.rows.index[self.rows.used])

    def update(self, formula: Formula | None = None, data: Any = None, **options: Any) -> Self:
        """Fit again with another formula, other data or other options.

        Parameters
        ----------
        formula
            A new formula, in which a dot stands for the old side, as in ". ~ . - age".
        data
            Other rows, or a table with columns that the fit did not use. By default, the same data.
        **options
            Arguments of `coxph` or `survreg` to change.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.update(". ~ . - age", ties="breslow").coef.index.tolist()
        ['sex']
        """
        formulas = list(self.specification.formulas)
        if isinstance(formula, str):
            formulas[0] = call("updated_formula", self.specification.r_object, formula).item()
        elif formula is not None:
            formulas = list(formula)
        given = {**self.require_own("update"), **options}
        return self._refit(formulas, self.data if data is None else data, given)

    def _refit(self, formulas: list[str], data: Any, options: dict[str, Any]) -> Self:
        raise NotImplementedError

    def require_own(self, action: str) -> dict[str, Any]:
        """The options, which a fit that was read from a file does not have.

        Parameters
        ----------
        action
            The function that needs them, which the error names.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.require_own("update")
        {}
        """
        if self._options is None:
            raise OptionError(f"{action}() needs a fit made by pybridge, not one read from a file.")
        return self.options

    def to_rds(self, path: str | Path) -> Path:
        """Save the R object, with its data, for `readRDS` in any R that has survival.

        Parameters
        ----------
        path
            The file to write.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.to_rds("fit.rds").name
        'fit.rds'
        """
        return save_rds(self, path)

    def r_script(self) -> str:
        """Plain R that repeats this fit from `data.rds`.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> "coxph(" in fit.r_script()
        True
        """
        self.require_own("r_script")
        options = fit_options(self._options or {})
        model = self.specification.r_object
        return str(call("r_script", model, self.r_function, options, str(self.versions)).item())

    def to_r_script(self, folder: str | Path) -> Path:
        """Write `fit.R` and `data.rds`, which give the same numbers with no pybridge.

        Parameters
        ----------
        folder
            The folder to write in. It is made if need be.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.to_r_script("for-r").name
        'fit.R'
        """
        return save_script(self.r_script(), self.specification, folder)

    def new_rows(self, newdata: Any, *, outcome: bool = False, strata: bool = True) -> pd.DataFrame:
        """A copy of the columns of `newdata` that predictions use.

        Parameters
        ----------
        newdata
            A table with the model's covariates.
        outcome
            Whether the outcome's times are needed too.
        strata
            Whether the strata's columns are needed. If not, they are taken where they are present.

        Examples
        --------
        >>> import pybridge as pb
        >>> fit = pb.coxph("Surv(time, status) ~ age + sex", pb.datasets.survival("lung"))
        >>> fit.new_rows(fit.data).columns.tolist()
        ['age', 'sex']
        """
        names = self._new_data_names
        required = [*names.covariates, *(names.strata if strata else [])]
        optional = [*names.strata, *names.frailty, *names.constants]
        if outcome and ".next_status" in names.outcome:
            raise OptionError("A Surv2() fit cannot follow new rows. Use .survival() for them.")
        if outcome:
            required += names.times
        return take_columns(newdata, required, optional)

    @cached_property
    def _new_data_names(self) -> _NewDataNames:
        return parsed(_NewDataNames, call("new_data_names", self.r_object))

    @cached_property
    def _concordance(self) -> list[float]:
        return list(call("concordance_of_fit", self.r_object, self.specification.r_object).tolist())

    @classmethod
    def _own_fields(cls, reply: FitReply) -> dict[str, Any]:
        raise NotImplementedError

    def _event(self, etype: object) -> str | None:
        """The name of the event whose risk is asked for."""
        return level_text(etype)

    def _subset(self) -> str | None:
        return self.options.get("subset")

    def _observations(self) -> int:
        return self.n

    def _residuals(self, type: str, **options: Any) -> PerRow:
        needs_design = type in BY_PARAMETER or type.startswith("ld") or self._scale_terms > 1
        fit = self.r_object_with_design if needs_design else self.r_object
        found = call("residuals_of", fit, type, r_options(options), self.specification.r_object)
        terms = tuple(self.coef.index) if options.get("rsigma") is False else self.estimates.terms
        columns = terms if type in BY_PARAMETER else None
        if found["times"] is not None:
            return labelled(found["values"], pd.Index(found["times"], name="time"), type, columns)
        return for_input_rows(found["values"], self.rows, type, columns)

    def _predictions(
        self, rows: pd.DataFrame | None, type: str, se_fit: bool, **options: Any
    ) -> PerRow:
        arguments = self.r_object, self.specification.r_object, rows, type, se_fit
        request = Call("predictions_of", *arguments, r_options(options))
        if rows is None:
            found = evaluate(request).value
            parts = [for_input_rows(values, self.rows, type) for values in found.values()]
        else:
            found = evaluate(request, rows.index).value
            parts = [labelled(values, rows.index, type) for values in found.values()]
        return with_standard_errors(*parts) if se_fit else parts[0]

    def _caveats(self) -> list[str]:
        aliased = ", ".join(self.aliased)
        return [f"Not estimable, being aliased with other terms: {aliased}."] if aliased else []

    def _findings(self) -> list[str]:
        line = f"Log-likelihood {self.loglik[1]:.3f}"
        if self.overall_test.df > 0:
            line += f"; {self.overall_test}"
        robust = ["Standard errors are robust."] if self.robust else []
        return [line + ".", *robust, *self._caveats()]


def _augmented(fitted: PerRow, se_fit: Any, residuals: PerRow) -> dict[str, Any]:
    return {".fitted": fitted.to_numpy(), ".se_fit": se_fit, ".resid": residuals.to_numpy()}


def checked_times(times: Any) -> Any:
    refuse_dates(times=times)
    try:
        values = np.atleast_1d(np.asarray(times, dtype=float))
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
        raise OptionError("times must be one or more finite numbers, in the unit of the outcome.")
    return values


def fit_options(options: Mapping[str, Any]) -> Call:
    return r_options({name: v for name, v in options.items() if name not in DATA_OPTIONS})
