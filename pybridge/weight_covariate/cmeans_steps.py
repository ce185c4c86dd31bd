"""The iteration of fuzzy c-means without scikit-fuzzy's bookkeeping, up to its last step.

The objective has many minima, and free extrapolation could end in another one. So these are the
very steps that `cmeans` takes, and a slow stretch is skipped only along its own path.
"""

import numpy as np
from scipy.spatial.distance import cdist

from pybridge.models.estimates import Floats

# scikit-fuzzy's floors under a membership and under a squared distance.
LEAST_MEMBERSHIP = float(np.finfo(float).eps)
LEAST_SQUARE = LEAST_MEMBERSHIP**2

PLAIN_STEPS = 200
STEPS_BETWEEN_LEAPS = 10
MOST_DOUBLINGS = 24
MOST_COORDINATES = 400  # past this, a leap costs more than it saves
LONGEST_LEAP = 0.1  # as a share of the distance to the nearest other centre
LEAP_ERROR = 0.05  # as a share of the leap
CHUNK_ROWS = 4096


def memberships(points: Floats, centers: Floats, m: float) -> Floats:
    """The paper's Equation 2.3, with a row for each centre and a column for each point."""
    closeness: Floats = cdist(centers, points, "sqeuclidean")
    closeness += LEAST_SQUARE
    if m == 2:
        np.reciprocal(closeness, out=closeness)
    else:
        # Relative to the nearest centre, so that a large power cannot overflow.
        np.divide(closeness.min(axis=0), closeness, out=closeness)
        closeness **= 1 / (m - 1)
    closeness *= 1 / closeness.sum(axis=0)
    return closeness


def approach(
    points: Floats, current: Floats, m: float, tolerance: float, most: int
) -> tuple[Floats, int]:
    """The memberships that one more step changes by under `tolerance`, and the steps taken."""
    for step in range(most):
        centers = _centers(points, _powered(current, m))
        if step >= PLAIN_STEPS and step % STEPS_BETWEEN_LEAPS == 0:
            centers = _leap(points, centers, m)
        following = memberships(points, centers, m)
        change = (following - current).ravel()
        if not change @ change >= tolerance**2:
            return current, step
        current = following
    return current, most


def _powered(membership: Floats, m: float) -> Floats:
    return membership * membership if m == 2 else np.fmax(membership, LEAST_MEMBERSHIP) ** m


def _centers(points: Floats, powered: Floats) -> Floats:
    """The paper's Equation 2.2."""
    centers: Floats = powered @ points / powered.sum(axis=1, keepdims=True)
    return centers


def _step(points: Floats, centers: Floats, m: float) -> Floats:
    return _centers(points, _powered(memberships(points, centers, m), m)) - centers


def _leap(points: Floats, centers: Floats, m: float) -> Floats:
    """Where 2, 4, 8, ... steps would lead: as many as the linearised iteration predicts well.

    On many rows without real clusters the objective is almost flat, and single steps would take
    tens of thousands.
    """
    if centers.size > MOST_COORDINATES:
        return centers
    gaps = np.sort(cdist(centers, centers), axis=1)[:, 1:2] + LEAST_MEMBERSHIP

    def length(move: Floats) -> float:
        return float(np.linalg.norm(move.reshape(centers.shape) / gaps, axis=1).max())

    step = _step(points, centers, m).ravel()
    power, total, leaps = _jacobian(points, centers, m), np.eye(centers.size), []
    for _ in range(MOST_DOUBLINGS):
        total, power = total + power @ total, power @ power
        if not length(total @ step) <= LONGEST_LEAP:
            break
        leaps.append((total, power @ step))
        if np.abs(power).max() < LEAST_MEMBERSHIP:
            break
    for total, predicted in reversed(leaps):
        move = total @ step
        landing: Floats = centers + move.reshape(centers.shape)
        if length(total @ (_step(points, landing, m).ravel() - predicted)) <= LEAP_ERROR * length(
            move
        ):
            return landing
    return centers


def _jacobian(points: Floats, centers: Floats, m: float) -> Floats:
    """The derivative of the next centres with respect to these, with both flattened."""
    clusters, columns = centers.shape
    membership = memberships(points, centers, m)
    powered = _powered(membership, m)
    following, share = _centers(points, powered), powered / powered.sum(axis=1, keepdims=True)
    jacobian = np.zeros((clusters, columns, clusters, columns))
    own = np.arange(clusters)
    for first in range(0, len(points), CHUNK_ROWS):
        rows = slice(first, first + CHUNK_ROWS)
        offsets = points[rows].T - centers[:, :, None]
        # How a centre moves with a point's log membership, and how that changes with a centre.
        pull = (points[rows].T - following[:, :, None]) * share[:, None, rows]
        slope = offsets / ((offsets * offsets).sum(axis=1, keepdims=True) + LEAST_SQUARE)
        jacobian[own, :, own] += pull @ slope.swapaxes(1, 2)
        jacobian -= np.tensordot(pull, slope * membership[:, None, rows], (2, 2))
    return 2 * m / (m - 1) * jacobian.reshape(centers.size, centers.size)
