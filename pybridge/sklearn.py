"""Cox and parametric models as scikit-learn estimators. Needs the `sklearn` extra.

`y` is a frame or array of (time, event) columns, or scikit-survival's structured array.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted

from pybridge.bridge import as_pandas, call
from pybridge.errors import DataError
from pybridge.models import Fit, concordance, coxph, survreg
from pybridge.models.effects import factors_of
from pybridge.models.estimates import Floats

TIME, EVENT, WEIGHT = ".time", ".event", ".weight"


def _is_table(x: Any) -> bool:
    return hasattr(x, "columns") or hasattr(x, "column_names")


def _features(x: Any) -> pd.DataFrame:
    if _is_table(x):
        return as_pandas(x)
    array = x.toarray() if hasattr(x, "toarray") else x
    try:
        array = check_array(array, dtype=None, ensure_all_finite=False)
    except ValueError as error:
        raise DataError(f"X needs a row for each subject and a column a feature. {error}") from None
    return pd.DataFrame(array).add_prefix("x")


def _with_outcome(features: pd.DataFrame, y: Any, sample_weight: Any) -> pd.DataFrame:
    if y is None:
        raise DataError("This estimator requires y to be passed, but the target y is None.")
    outcome = as_pandas(y) if _is_table(y) else pd.DataFrame(y)
    if outcome.shape != (len(features), 2):
        raise DataError("y must have two columns, time and event, and a row for each row of X.")
    time, event = outcome.iloc[:, 0], outcome.iloc[:, 1]
    if time.dtype.kind == "b":  # scikit-survival's order
        time, event = event, time
    if _means_censored(str(event.name)):
        raise DataError(
            f"y takes 1 for an event, but in a column named {event.name} 1 usually means censored. "
            "Pass a column named `event` that is true for the events."
        )
    if event.nunique() > 2:
        raise DataError(
            f"y takes the time and then the event, but its event has {event.nunique()} different "
            "values. Give the columns in that order, and make the event true or false. For "
            "competing events, use pb.coxph() or pb.crr()."
        )
    data = features.assign(**{TIME: time.array, EVENT: event.array})
    if sample_weight is None:
        return data
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (len(data),) or not weights.any():
        raise DataError("sample_weight must have a weight for each row of X, and not all zero.")
    return data.assign(**{WEIGHT: weights}).iloc[np.flatnonzero(weights)]


@lru_cache(maxsize=32)
def _means_censored(name: str) -> bool:
    return bool(call("means_censored", name).item())


class _SharedSurvival:
    """Every row's survival. Callers ask each row for the same times, so the last answer is kept."""

    def __init__(self, fit: Fit, rows: pd.DataFrame) -> None:
        self.fit, self.rows = fit, rows
        self.last: tuple[list[float], Floats] | None = None

    def at(self, times: Any) -> Floats:
        wanted, last = np.ravel(times).tolist(), self.last
        if last is None or last[0] != wanted:
            last = self.last = wanted, np.array(self.fit.survival(self.rows, times=wanted))
        return last[1]


@dataclass(frozen=True, eq=False)
class _SurvivalFunction:
    """One row's survival. It is called as scikit-survival's `StepFunction` is, and is exact."""

    x: Floats
    _shared: _SharedSurvival
    _row: int

    @property
    def y(self) -> Floats:
        return np.atleast_1d(self(self.x))

    @property
    def domain(self) -> tuple[float, float]:
        return 0.0, float(self.x[-1])

    def __call__(self, times: Any) -> Any:
        values = self._shared.at(times)[self._row]
        return values[0] if len(values) == 1 else values.copy()


class _SurvivalEstimator(BaseEstimator):  # type: ignore[misc]
    terms: str

    def _run(self, formula: str, data: pd.DataFrame, weights: str | None) -> Fit:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # noqa: N803
        """Fit in R. The pybridge result is `fit_`.

        Parameters
        ----------
        X
            The features: a table, or an array whose columns are called x0, x1, ...
        y
            Time and event, as two columns or as scikit-survival's structured array.
        sample_weight
            A weight for each row. A weight of zero drops the row.

        Examples
        --------
        >>> import pybridge as pb
        >>> from pybridge.sklearn import CoxEstimator
        >>> lung = pb.datasets.survival("lung")
        >>> X, y = lung[["age", "sex"]], lung[["time", "status"]]
        >>> model = CoxEstimator().fit(X, y)
        >>> model.coef_.round(3).tolist()
        [0.017, -0.513]
        """
        features = _features(X)
        data = _with_outcome(features, y, sample_weight)
        if len(data) == 1:
            raise DataError("A model cannot be fitted to 1 sample.")
        formula = f"Surv({TIME}, {EVENT}) ~ {self.terms}"
        self.fit_ = self._run(formula, data, None if sample_weight is None else WEIGHT)
        self._names = list(features.columns)
        self.n_features_in_ = len(self._names)
        self.intercept_ = float(self.fit_.coef.get("(Intercept)", 0))
        self.__dict__.pop("feature_names_in_", None)
        is_numbered = isinstance(X, pd.DataFrame) and list(X.columns) != self._names
        if _is_table(X) and not is_numbered:
            self.feature_names_in_ = np.array(self._names, dtype=object)
        return self

    @property
    def coef_(self) -> Floats:
        """A coefficient for each feature: zero for one that has none, or is aliased."""
        check_is_fitted(self)
        coef = self.fit_.coef.drop("(Intercept)", errors="ignore").fillna(0)
        places = {text: i for i, name in enumerate(self._names) for text in (name, f"`{name}`")}
        for name, levels in factors_of(self.fit_).items():
            if name in places and len(levels) == 2:
                places[name + levels["level"].iloc[1]] = places[name]
        if others := [term for term in coef.index if term not in places]:
            raise AttributeError(
                f"coef_ needs one coefficient for each feature, and {others[0]} is not one. Encode "
                "such terms in X, as OneHotEncoder(drop='first') does, or read fit_.coef."
            )
        values = np.zeros(self.n_features_in_)
        values[[places[term] for term in coef.index]] = coef
        return values

    @property
    def unique_times_(self) -> Floats:
        """The distinct times of the rows that were fitted."""
        check_is_fitted(self)
        times: Any = self.fit_.data[TIME][self.fit_.rows.used]
        days = times / pd.Timedelta(days=1) if times.dtype.kind == "m" else times
        return np.unique(days.to_numpy(dtype=float))

    def _rows(self, x: Any) -> pd.DataFrame:
        """Columns go by name if this table and the fitted one have names, and else by position."""
        check_is_fitted(self)
        rows = _features(x)
        if _is_table(x) and (hasattr(self, "feature_names_in_") or set(self._names) <= set(rows)):
            return rows
        if rows.shape[1] != self.n_features_in_:
            raise DataError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return rows.set_axis(self._names, axis="columns")

    def _predict(self, x: Any, **options: Any) -> Floats:
        rows = self._rows(x)
        model: Any = self.fit_
        return np.array(model.predict(rows, **options), dtype=float)

    def predict_survival(self, X: Any, times: Sequence[float]) -> Floats:  # noqa: N803
        """Survival for each row of `X` (rows) at each time (columns).

        Parameters
        ----------
        X
            The features: a table, or an array whose columns are called x0, x1, ...
        times
            The times, in the unit of the outcome.

        Examples
        --------
        >>> import pybridge as pb
        >>> from pybridge.sklearn import CoxEstimator
        >>> lung = pb.datasets.survival("lung")
        >>> X, y = lung[["age", "sex"]], lung[["time", "status"]]
        >>> model = CoxEstimator().fit(X, y)
        >>> model.predict_survival(X, [180, 365]).shape
        (228, 2)
        """
        rows = self._rows(X)
        return np.array(self.fit_.survival(rows, times=times))

    def predict_survival_function(self, X: Any, return_array: bool = False) -> Any:  # noqa: N803
        """An array with a function of time for each row of `X`, as in scikit-survival.

        Parameters
        ----------
        X
            The features: a table, or an array whose columns are called x0, x1, ...
        return_array
            Whether to give, in place of the functions, their values at `unique_times_`.

        Examples
        --------
        >>> import pybridge as pb
        >>> from pybridge.sklearn import CoxEstimator
        >>> lung = pb.datasets.survival("lung")
        >>> X, y = lung[["age", "sex"]], lung[["time", "status"]]
        >>> model = CoxEstimator().fit(X, y)
        >>> model.predict_survival_function(X)[0]([180, 365]).round(2).tolist()
        [0.62, 0.27]
        """
        rows, times = self._rows(X), self.unique_times_
        shared = _SharedSurvival(self.fit_, self.fit_.new_rows(rows))
        if return_array:
            return shared.at(times)
        return np.array([_SurvivalFunction(times, shared, row) for row in range(len(rows))])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        """Harrell's concordance, by R's `concordance`.

        Parameters
        ----------
        X
            The features: a table, or an array whose columns are called x0, x1, ...
        y
            Time and event, as two columns or as scikit-survival's structured array.
        sample_weight
            A weight for each row. A weight of zero drops the row.

        Examples
        --------
        >>> import pybridge as pb
        >>> from pybridge.sklearn import CoxEstimator
        >>> lung = pb.datasets.survival("lung")
        >>> X, y = lung[["age", "sex"]], lung[["time", "status"]]
        >>> model = CoxEstimator().fit(X, y)
        >>> round(model.score(X, y), 3)
        0.603
        """
        data = _with_outcome(self._rows(X), y, sample_weight)
        weights = None if sample_weight is None else WEIGHT
        return float(concordance(self.fit_, newdata=data, weights=weights))


class CoxEstimator(_SurvivalEstimator):
    """A Cox model as a scikit-learn estimator.

    Parameters
    ----------
    terms
        The right side of an R formula. "." takes every feature.
    ties
        "efron", "breslow" or "exact".

    Examples
    --------
    >>> import pybridge as pb
    >>> from pybridge.sklearn import CoxEstimator
    >>> model = CoxEstimator("age + strata(sex)")
    """

    def __init__(self, terms: str = ".", ties: str = "efron") -> None:
        self.terms = terms
        self.ties = ties

    def _run(self, formula: str, data: pd.DataFrame, weights: str | None) -> Fit:
        return coxph(formula, data, ties=self.ties, weights=weights)

    def predict(self, X: Any) -> Floats:  # noqa: N803
        """The linear predictor: higher means an earlier event.

        Parameters
        ----------
        X
            The features: a table, or an array whose columns are called x0, x1, ...

        Examples
        --------
        >>> import pybridge as pb
        >>> from pybridge.sklearn import CoxEstimator
        >>> lung = pb.datasets.survival("lung")
        >>> X, y = lung[["age", "sex"]], lung[["time", "status"]]
        >>> model = CoxEstimator().fit(X, y)
        >>> model.predict(X[:2]).round(2).tolist()
        [0.4, 0.3]
        """
        return self._predict(X, type="lp", reference="sample")


class SurvregEstimator(_SurvivalEstimator):
    """A parametric model as a scikit-learn estimator.

    Parameters
    ----------
    terms
        The right side of an R formula. "." takes every feature.
    dist
        Any of `survreg`'s distributions.

    Examples
    --------
    >>> import pybridge as pb
    >>> from pybridge.sklearn import SurvregEstimator
    >>> model = SurvregEstimator(dist="lognormal")
    """

    def __init__(self, terms: str = ".", dist: str = "weibull") -> None:
        self.terms = terms
        self.dist = dist

    def _run(self, formula: str, data: pd.DataFrame, weights: str | None) -> Fit:
        return survreg(formula, data, dist=self.dist, weights=weights)

    def predict(self, X: Any) -> Floats:  # noqa: N803
        """Minus the linear predictor, so that higher means an earlier event, as metrics expect.

        Parameters
        ----------
        X
            The features: a table, or an array whose columns are called x0, x1, ...

        Examples
        --------
        >>> import pybridge as pb
        >>> from pybridge.sklearn import SurvregEstimator
        >>> lung = pb.datasets.survival("lung")
        >>> X, y = lung[["age", "sex"]], lung[["time", "status"]]
        >>> model = SurvregEstimator().fit(X, y)
        >>> model.predict(X[:2]).round(2).tolist()
        [-5.75, -5.82]
        """
        return -self._predict(X, type="lp")

    def predict_median(self, X: Any) -> Floats:  # noqa: N803
        """The median time to the event.

        Parameters
        ----------
        X
            The features: a table, or an array whose columns are called x0, x1, ...

        Examples
        --------
        >>> import pybridge as pb
        >>> from pybridge.sklearn import SurvregEstimator
        >>> lung = pb.datasets.survival("lung")
        >>> X, y = lung[["age", "sex"]], lung[["time", "status"]]
        >>> model = SurvregEstimator().fit(X, y)
        >>> model.predict_median(X[:2]).round().tolist()
        [238.0, 256.0]
        """
        return self._predict(X, type="quantile", p=0.5)
