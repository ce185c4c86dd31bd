import pickle

import numpy as np
import pandas as pd
import pytest

import pybridge as pb
from pybridge.weight_covariate import scan_clusters, wcov
from pybridge.weight_covariate.cluster_scan import _assign_folds


def test_the_training_plateau_is_no_gain_on_held_out_rows(formula, train):
    scan = scan_clusters(formula, train, [3, 5, 6, 8], n_jobs=1)
    assert scan.standard["loglik"] == pytest.approx(-1396.323, abs=5e-4)
    assert scan.table["loglik"].tolist() == pytest.approx([-1326.923, *[-1213.158] * 3], abs=5e-4)
    assert scan.table["weighted_rows"].tolist() == [144, 226, 226, 226]
    assert (scan.table["cv_loglik"] < scan.standard["cv_loglik"]).all()
    assert (scan.table["cv_r2_lr_using_outcome_in_w"] > scan.standard["cv_r2_lr"]).all()
    assert scan.tidy()["clusters"].tolist() == [0, 3, 5, 6, 8]
    assert repr(pickle.loads(pickle.dumps(scan))) == repr(scan)


@pytest.mark.parametrize("model", ["weibull", "cox"])
def test_the_scores_are_those_of_wcov_and_evaluate_on_each_fold(formula, fit, train, model):
    scan = scan_clusters(formula, train, [2], folds=3, model=model)
    fold = _assign_folds(fit._sample, 3, np.random.default_rng([0, 3]))
    assert train.groupby(fold)["fstat"].sum().tolist() == [58, 58, 58]
    times = train.loc[train["fstat"] == 1, "lenfol"].quantile(np.arange(1, 10) / 10)
    folds = pd.concat(
        wcov(formula, train[fold != k], 2, model=model)
        .evaluate(train[fold == k], times=times)
        .table
        for k in range(3)
    ).groupby("model", sort=False)
    ours = scan.tidy()
    np.testing.assert_allclose(ours["cv_loglik"], folds["loglik"].sum())
    np.testing.assert_allclose(ours["cv_concordance"], folds["concordance"].mean())
    np.testing.assert_allclose(ours["cv_brier"], folds["brier"].mean())
    assert ours["lr"][1] == pytest.approx(wcov(formula, train, 2, model=model).lr)


def test_a_count_that_fails_is_a_row_of_nan_with_its_cause(formula, train):
    with pytest.warns(pb.DataWarning, match="With 200 clusters: .* distinct event rows"):
        scan = scan_clusters(formula, train, [2, 200])
    assert scan.table.loc[200].isna().all()
    assert scan.table.loc[2].notna().all()
    with pytest.raises(pb.FitError, match="No number of clusters"):
        scan_clusters(formula, train, [200])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clusters": 3}, "must list"),
        ({"clusters": [2, 2]}, "different"),
        ({"clusters": [0]}, "whole number"),
        ({"folds": 1}, "from 2 up"),
        ({"folds": 100}, "need 200 events"),
    ],
)
def test_bad_options_are_refused(formula, train, options, message):
    with pytest.raises(pb.PybridgeError, match=message):
        scan_clusters(formula, train, **options)
