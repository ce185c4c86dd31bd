"""What the held-out scores are made of, for one split, for folds and for replicates."""

from typing import Any

import numpy as np

from pybridge.bridge import call
from pybridge.models.estimates import Floats
from pybridge.weight_covariate.method import Method
from pybridge.weight_covariate.sample import Sample
from pybridge.weight_covariate.weights import learn_weighting

MODELS = ("standard", "proposed")
DECILES = np.arange(1, 10) / 10


def r2_lr(loglik: Floats, events: Any) -> Floats:
    """The paper's Equation 4.1 for both models, from the null, standard and proposed loglik."""
    with np.errstate(over="ignore", invalid="ignore"):
        explained: Floats = -np.expm1(2 * (loglik[0] - loglik[1:]) / events)
    return explained


def brier_times(train: Sample, last: float) -> Floats:
    """The deciles of the training event times, as far as the held-out follow-up goes."""
    deciles = np.unique(np.quantile(train.time[train.event], DECILES))
    return deciles[deciles <= last]


def score_split(
    train: Sample, test: Sample, method: Method, rng: np.random.Generator, times: Floats
) -> dict[str, Floats]:
    """Cluster and fit `train`, and score `test`, as r_scripts/wcov_scores.R describes."""
    weighting = learn_weighting(train, method, rng)
    fits = method.fits(train.to_r(weighting.weights(train)))
    return dict(call("wcov_scores", fits, test.to_r(weighting.weights(test)), times))
