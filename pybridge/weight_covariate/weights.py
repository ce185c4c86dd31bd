"""The weight covariate itself: Steps 2 to 6 of Inan and Askin, on arrays."""

from dataclasses import dataclass

import numpy as np

from pybridge.models.estimates import Floats
from pybridge.weight_covariate.clustering import fuzzy_centers
from pybridge.weight_covariate.cmeans_steps import memberships
from pybridge.weight_covariate.method import Method
from pybridge.weight_covariate.sample import Sample

# A centre is a weighted mean, so one that sits on an event's time can miss it by rounding.
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Weighting:
    """What the training rows decide about W."""

    centers: Floats
    """A row for each cluster, by increasing time: the time, then the covariates."""
    units: Floats
    """What each column is divided by before a distance is taken."""
    m: float
    longest_time: float

    def memberships(self, sample: Sample) -> Floats:
        """A row for each centre and a column for each row. Only an event's time counts in it."""
        points = np.column_stack([sample.time, sample.x]) / self.units
        centers, event = self.centers / self.units, sample.event
        found = np.empty((len(centers), len(points)))
        found[:, event] = memberships(points[event], centers, self.m)
        found[:, ~event] = memberships(points[~event, 1:], centers[:, 1:], self.m)
        return found

    def weights(self, sample: Sample) -> Floats:
        """W = u* / ((t* − t) / longest time), or 0 for an event or where no centre is later."""
        censored = np.flatnonzero(~sample.event)
        membership = self.memberships(sample.take(~sample.event))
        gaps = self.centers[:, :1] - sample.time[censored]
        is_later = gaps > ROUNDING * self.centers[:, :1]
        rows = np.flatnonzero(is_later.any(axis=0))
        chosen = np.where(is_later, membership, -1).argmax(axis=0)[rows]
        # A membership is never zero, though it can underflow, and the fit turns on W > 0.
        greatest = np.fmax(membership[chosen, rows], np.finfo(float).tiny)
        weights = np.zeros(len(sample.time))
        weights[censored[rows]] = greatest / (gaps[chosen, rows] / self.longest_time)
        return weights


def learn_weighting(train: Sample, method: Method, rng: np.random.Generator) -> Weighting:
    """Cluster the event rows on their time and covariates."""
    points = np.column_stack([train.time, train.x])[train.event]
    units = np.ones(points.shape[1])
    if method.scale and len(points) > 1:
        units = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0, ddof=1), 1)
    centers = fuzzy_centers(points / units, method.clusters, method.m, method.starts, rng)
    return Weighting(centers * units, units, method.m, float(train.time.max()))
