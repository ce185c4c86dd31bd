"""Weibull data with Weibull censoring, as in Inan and Askin's simulation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from pybridge.errors import DataError, OptionError, check_choice, check_names
from pybridge.models.estimates import Floats
from pybridge.replicates import check_count
from pybridge.weight_covariate.sample import Sample

Covariate = str | float | Callable[[np.random.Generator, int], Any]

# The censoring scale is a quantile of this many fixed draws: the rate is right to about 0.001.
CALIBRATION_ROWS = 400_000


@dataclass(frozen=True)
class Scenario:
    """A source of simulated data: Weibull event times with Weibull censoring.

    Times are exp(intercept + x·coefficients) · E^(1 / shape), with E unit exponential.

    Parameters
    ----------
    coefficients
        Each covariate's effect on log time.
    covariates
        Each is "normal" (the default), the probability of a 0/1 covariate, or a function of a NumPy
        generator and a number of rows.
    shape
        The Weibull shape of the event times.
    intercept
        The log scale of the event times at zero covariates.
    censoring
        The expected share of censored rows, which sets the censoring times' scale.
    censoring_shape
        The Weibull shape of the censoring times. By default, `shape`.
    keep_event_times
        Whether censoring sets only the status, and leaves each row its event time. That is not how
        real data is censored, and it biases a fit.
    scored
        Which held-out rows a study's R² takes: "all", or the "events" alone.
    name
        The scenario's label in a study's tables.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.Scenario([-1, 0.5], ["normal", 0.3], shape=1).formula
    'Surv(time, status) ~ x1 + x2'
    """

    coefficients: Sequence[float]
    covariates: Sequence[Covariate] = ()
    _: KW_ONLY
    shape: float = 0.25
    intercept: float = 0
    censoring: float = 0.4
    censoring_shape: float | None = None
    keep_event_times: bool = False
    scored: str = "all"
    name: str = "custom"
    censoring_scale: float = field(init=False, compare=False)

    def __post_init__(self) -> None:
        coefficients = tuple(np.atleast_1d(self.coefficients).tolist())
        covariates = tuple(self.covariates) or ("normal",) * len(coefficients)
        object.__setattr__(self, "coefficients", coefficients)
        object.__setattr__(self, "covariates", covariates)
        self._check()
        object.__setattr__(self, "censoring_scale", self._solve_censoring())

    @classmethod
    def paper(cls, number: int, **changes: Any) -> Self:
        """One of Inan and Askin's two scenarios.

        Parameters
        ----------
        number
            1 or 2.
        **changes
            Any arguments of `Scenario` to change.

        Examples
        --------
        >>> import pybridge as pb
        >>> pb.Scenario.paper(1, shape=1).censoring
        0.4
        """
        check_choice("number", number, PAPER_SCENARIOS)
        check_names("Scenario.paper", changes, [each.name for each in fields(cls) if each.init])
        return cls(**{"name": f"Scenario {number}", **PAPER_SCENARIOS[number], **changes})

    @property
    def formula(self) -> str:
        """The true model of the frames that `generate` makes."""
        return "Surv(time, status) ~ " + " + ".join(self._names)

    def generate(self, n: int, seed: int | np.random.Generator = 0) -> pd.DataFrame:
        """Simulate `time`, `status` (1 for an event) and the covariates `x1`, `x2`, ...

        Parameters
        ----------
        n
            The number of rows.
        seed
            A whole number or a NumPy generator, which fixes the random numbers.

        Examples
        --------
        >>> import pybridge as pb
        >>> pb.Scenario.paper(1).generate(100, seed=1).shape
        (100, 5)
        """
        check_count("n", n, least=1)
        if not isinstance(seed, np.random.Generator):
            check_count("seed", seed, least=0)
        sample = self.draw(n, np.random.default_rng(seed))
        covariates = dict(zip(self._names, sample.x.T, strict=True))
        return pd.DataFrame({"time": sample.time, "status": sample.event.astype(int), **covariates})

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        """The rows of `generate`, as arrays.

        Parameters
        ----------
        n
            The number of rows.
        rng
            A NumPy generator.

        Examples
        --------
        >>> import pybridge as pb
        >>> import numpy as np
        >>> pb.Scenario.paper(1).draw(100, np.random.default_rng(1)).x.shape
        (100, 3)
        """
        x, event, unscaled = self._latent(n, rng)
        censoring = self.censoring_scale * unscaled
        time = event if self.keep_event_times else np.minimum(event, censoring)
        return Sample(time, event <= censoring, x)

    @property
    def _names(self) -> list[str]:
        return [f"x{number + 1}" for number in range(len(self.coefficients))]

    def _latent(self, n: int, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        """Covariates, event times, and censoring times of scale 1."""
        x = np.column_stack([_draw_covariate(kind, n, rng) for kind in self.covariates])
        with np.errstate(over="ignore", invalid="ignore"):
            event = np.exp(self.intercept + x @ self.coefficients) * rng.weibull(self.shape, n)
            unscaled = rng.weibull(self.censoring_shape or self.shape, n)
        if not all(((times > 0) & (times < math.inf)).all() for times in (event, unscaled)):
            raise DataError(
                "The scenario's times are too small or too large for a double. "
                "Use a larger shape or smaller coefficients."
            )
        return x, event, unscaled

    def _solve_censoring(self) -> float:
        _, event, unscaled = self._latent(CALIBRATION_ROWS, np.random.default_rng(0))
        return float(np.quantile(event / unscaled, 1 - self.censoring))

    def _check(self) -> None:
        if not self.coefficients or len(self.covariates) != len(self.coefficients):
            raise OptionError("A scenario needs coefficients, and a covariate for each of them.")
        for value in (*self.coefficients, self.intercept):
            _check_between("A coefficient", value, -math.inf, math.inf)
        _check_between("shape", self.shape, 0, math.inf)
        _check_between("censoring", self.censoring, 0, 1)
        check_choice("keep_event_times", self.keep_event_times, (False, True))
        check_choice("scored", self.scored, ("all", "events"))
        if self.censoring_shape is not None:
            _check_between("censoring_shape", self.censoring_shape, 0, math.inf)
        for kind in self.covariates:
            if kind != "normal" and not callable(kind):
                _check_between('A covariate that is not "normal" or a function', kind, 0, 1)


# The paper gives no intercept and no censoring parameters, and both 40% and 45% for scenario 1.
PAPER_SCENARIOS: dict[int, dict[str, Any]] = {
    1: {"coefficients": (-1, -1, -1), "censoring": 0.40},
    2: {"coefficients": (-2, -0.2, -1), "covariates": (0.5, 0.7, "normal"), "censoring": 0.25},
}


def _check_between(name: str, value: object, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low < float(value) < high):
        raise OptionError(f"{name} must be a number between {low} and {high}, not {value!r}.")


def _draw_covariate(kind: Covariate, n: int, rng: np.random.Generator) -> Floats:
    if isinstance(kind, str):
        return rng.standard_normal(n)
    if not callable(kind):
        return (rng.random(n) < kind).astype(float)
    values = np.asarray(kind(rng, n), dtype=float)
    if values.shape != (n,) or not np.isfinite(values).all():
        raise DataError("A covariate's function (rng, n) must return n finite numbers.")
    return values
