"""The clustering and the formula for W, on arrays."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skfuzzy.cluster import cmeans

import pybridge as pb
from pybridge.weight_covariate import Scenario, clustering, wcov
from pybridge.weight_covariate.clustering import fuzzy_centers
from pybridge.weight_covariate.cmeans_steps import approach, memberships
from pybridge.weight_covariate.sample import Sample
from pybridge.weight_covariate.weights import Weighting

SCENARIO = Scenario.paper(1)
seeds = st.integers(0, 10**6)


def objective(points, centers):
    squares = ((points - centers[:, None]) ** 2).sum(axis=2)
    return (memberships(points, centers, 2) ** 2 * squares).sum()


def test_weights_derived_by_hand():
    # At x = 1 the distances are 1 and 3, so the memberships are 0.9 and 0.1.
    weighting = Weighting(np.array([[10.0, 0], [20, 4]]), np.ones(2), 2, 40)
    time = np.array([5, 5, 15, 10, 20, 25, 5.0])
    x = np.array([[1], [1], [1], [1], [1], [1], [4.0]])
    event = np.array([True, *[False] * 6])
    expected = [0, 0.9 / (5 / 40), 0.1 / (5 / 40), 0.1 / (10 / 40), 0, 0, 1 / (15 / 40)]
    np.testing.assert_allclose(weighting.weights(Sample(time, event, x)), expected)


def test_a_centre_later_by_rounding_alone_is_not_later():
    weighting = Weighting(np.array([[0.1 + 0.2, 0]]), np.ones(2), 2, 1)
    assert weighting.weights(Sample(np.array([0.3]), np.array([False]), np.ones((1, 1)))) == 0


@given(seeds, st.floats(1.001, 5))
def test_w_is_positive_exactly_on_rows_censored_before_the_last_centre(seed, m):
    rng = np.random.default_rng(seed)
    sample = SCENARIO.draw(40, rng)
    centers = np.column_stack([np.sort(rng.exponential(size=3)), rng.normal(size=(3, 3))])
    weights = Weighting(centers, np.ones(4), m, sample.time.max()).weights(sample)
    assert np.isfinite(weights).all()
    np.testing.assert_array_equal(weights > 0, ~sample.event & (sample.time < centers[-1, 0]))


@settings(max_examples=15)
@given(seeds, st.integers(2, 10), st.sampled_from([1.1, 1.5, 2]))
def test_the_centres_are_those_of_scikit_fuzzy_alone_from_the_same_start(seed, clusters, m):
    sample = SCENARIO.draw(120, np.random.default_rng(seed))
    points = np.column_stack([sample.time, sample.x])
    start = np.random.default_rng(seed).random((clusters, len(points)))
    theirs = cmeans(points.T, clusters, m, 1e-9, 20_000, init=start / start.sum(axis=0))[0]
    ours = fuzzy_centers(points, clusters, m, 1, np.random.default_rng(seed))
    np.testing.assert_allclose(ours, theirs[np.argsort(theirs[:, 0])], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(("seed", "clusters", "m"), [(0, 5, 2), (1, 8, 2), (2, 6, 1.5)])
def test_leaps_end_where_scikit_fuzzy_does_in_fewer_steps(seed, clusters, m):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(1500, 2))  # round, so that turning the centres changes little
    start = rng.dirichlet(np.ones(clusters), len(points)).T
    _, theirs, _, _, _, their_steps, _ = cmeans(points.T, clusters, m, 1e-9, 20_000, init=start)
    ours, steps = approach(points, start, m, 1e-9, 20_000)
    np.testing.assert_allclose(ours, theirs, atol=1e-6)
    assert steps < their_steps


def test_more_starts_find_a_lower_minimum():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(12, 2)).repeat(8, axis=0) * 20 + rng.normal(size=(96, 2))
    one, many = (
        np.array([
            objective(points, fuzzy_centers(points, 7, 2, starts, np.random.default_rng(seed)))
            for seed in range(5)
        ])
        for starts in (1, 10)
    )  # fmt: skip
    assert (many <= one * (1 + 1e-9)).all()
    assert (many < 0.99 * one).any()


def test_numpys_global_generator_is_left_alone(formula, train):
    before = np.random.get_state()[1].copy()
    first, second = (wcov(formula, train, seed=7).weights for _ in range(2))
    np.testing.assert_array_equal(np.random.get_state()[1], before)
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_numbers_that_have_no_distance_are_refused(value):
    with pytest.raises(pb.DataError, match="finite numbers"):
        fuzzy_centers(np.array([[1, 2], [3, value], [5, 6]]), 2, 2, 1, np.random.default_rng(0))


def test_more_clusters_than_distinct_events_are_refused(formula, train):
    repeated = train.iloc[list(range(12)) * 5]
    distinct = train.iloc[:12]["fstat"].sum()
    with pytest.raises(pb.DataError, match=f"distinct event rows, but there are {distinct}"):
        wcov("Surv(lenfol, fstat) ~ age", repeated, int(distinct) + 1)


def test_centres_that_collapse_in_high_dimension_are_refused():
    scenario = Scenario([0.1] * 20, shape=1)
    data = scenario.generate(300)
    with pytest.raises(pb.FitError, match="collapsed into one"):
        wcov(scenario.formula, data, scale=True)
    assert wcov(scenario.formula, data, m=1.05, scale=True).centers["time"].is_unique


def test_no_convergence_is_an_error(formula, train, monkeypatch):
    monkeypatch.setattr(clustering, "MAX_ITERATIONS", 10)
    with pytest.raises(pb.FitError, match="did not converge in 10 iterations"):
        wcov(formula, train)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"m": 1}, "above 1"),
        ({"m": 0.5}, "above 1"),
        ({"m": np.nan}, "above 1"),
        ({"m": "2"}, "above 1"),
        ({"clusters": 0}, "clusters must be a whole number"),
        ({"clusters": 2.5}, "clusters must be a whole number"),
        ({"starts": 0}, "starts must be a whole number"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"model": "lognormal"}, "'weibull', 'cox'"),
        ({"ties": "efron"}, 'goes with model="cox"'),
        ({"model": "cox", "ties": "exact"}, "'efron', 'breslow'"),
        ({"scale": "no"}, "False, True"),
        ({"weights": "age"}, "no argument 'weights'"),
    ],
)
def test_bad_options_are_refused(formula, train, options, message):
    with pytest.raises(pb.OptionError, match=message):
        wcov(formula, train, **options)


def test_a_huge_m_or_count_is_refused(formula, train):
    with pytest.raises(pb.FitError, match="m"):
        wcov(formula, train, m=1e6)
    with pytest.raises(pb.LimitError, match="max_coefficients"):
        wcov(formula, train, 5_000)
