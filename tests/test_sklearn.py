import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plain_r import assert_same, run_r
from sklearn.feature_selection import RFE
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from sksurv import metrics
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

import pybridge as pb
from pybridge.sklearn import CoxEstimator, SurvregEstimator

each_estimator = pytest.mark.parametrize("kind", [CoxEstimator, SurvregEstimator])
X, Y = (pb.datasets.survival("lung")[names] for names in (["age", "sex"], ["time", "status"]))


def test_cross_validated_scores_in_a_pipeline_equal_plain_r(lung):
    in_r = run_r({
        name: f"sapply(0:2, function(k) {{ held <- 76 * k + 1:76; concordance({name}("
        "Surv(time, status) ~ age + sex, lung[-held, ]), newdata = lung[held, ])$concordance })"
        for name in ("coxph", "survreg")
    })  # fmt: skip
    for name, estimator in {"coxph": CoxEstimator(), "survreg": SurvregEstimator()}.items():
        pipeline = make_pipeline(StandardScaler(), estimator)
        scores = cross_val_score(
            pipeline, lung[["age", "sex"]], lung[["time", "status"]], cv=KFold(3)
        )
        assert_same(scores, in_r[name])


def test_each_form_of_y_gives_the_same_fit(tiny):
    expected = pb.coxph("Surv(time, status) ~ x + g", tiny, weights="w")
    structured = np.rec.fromarrays([tiny.status > 0, tiny.time], names=["event", "days"])
    for y in tiny[["time", "status"]], tiny[["time", "status"]].to_numpy(), structured:
        model = CoxEstimator().fit(tiny[["x", "g"]], y, sample_weight=tiny.w)
        assert_allclose(model.coef_, expected.coef)
    assert_allclose(model.predict(tiny), expected.predict())
    assert_allclose(model.predict_survival(tiny, [5]), expected.survival(times=[5]))


def test_a_search_over_distributions_and_terms(lung):
    grid = {"dist": ["weibull", "lognormal"], "terms": ["age", "ns(age, 2) + sex"]}
    search = GridSearchCV(SurvregEstimator(), grid, cv=2, error_score="raise")
    search.fit(lung[["age", "sex"]], lung[["time", "status"]])
    assert search.best_params_["terms"] == "ns(age, 2) + sex"
    median = search.best_estimator_.predict_median(lung[:1])
    assert_allclose(search.best_estimator_.predict_survival(lung[:1], median), 0.5)


def test_a_swapped_or_censoring_y_is_refused(tiny):
    for y in tiny[["status", "time"]], tiny[["time"]].assign(CNSR=1 - tiny.status):
        with pytest.raises(pb.DataError):
            CoxEstimator().fit(tiny[["x"]], y)


@each_estimator
def test_competing_events_are_refused(kind):
    y = Y.assign(status=pd.Categorical.from_codes(X.age.astype(int) % 3, ["none", "a", "b"]))
    with pytest.raises(pb.DataError, match="event has 3 different values"):
        kind().fit(X, y)


@pytest.mark.parametrize("name", ["censor", "CNSR", "is_censored", "isCensored", "censor_flag"])
def test_a_status_whose_name_means_censored_is_refused_as_coxph_refuses_it(lung, name):
    y = lung[["time"]].assign(**{name: lung.status == 1})
    with pytest.raises(pb.DataError, match="usually means censored"):
        pb.coxph(f"Surv(time, {name}) ~ 1", y)
    for outcome in y, y[[name, "time"]].to_records(index=False):
        with pytest.raises(pb.DataError, match="usually means censored"):
            CoxEstimator().fit(lung[["sex"]], outcome)


@each_estimator
def test_coef_has_a_value_for_each_feature_in_their_order(lung, kind):
    lung = lung.assign(male=lung.sex == 1, copy=lung.age, old=np.where(lung.age > 70, "y", "n"))
    x = lung[["inst", "old", "male", "age", "copy", "wt.loss"]].rename(columns={"wt.loss": "a b"})
    model = kind("`a b` + age + copy + male + old").fit(x, lung[["time", "status"]])
    coef = model.fit_.coef
    assert_allclose(model.coef_, [0, *coef[["oldy", "maleTRUE", "age"]], 0, coef["`a b`"]])
    assert model.intercept_ == coef.get("(Intercept)", 0)
    assert model.feature_names_in_.tolist() == list(x)
    assert not hasattr(model.set_params(terms="x3").fit(x.to_numpy(), Y), "feature_names_in_")
    for terms in "ns(age, 2)", "factor(inst)", "age * male", "log(age)":
        with pytest.raises(AttributeError, match=r"fit_\.coef"):
            _ = kind(terms).fit(x[["inst", "age", "male"]].assign(inst=lung.age % 3), Y).coef_


@each_estimator
def test_feature_selection_and_importance_find_the_features_that_matter(kind):
    rng = np.random.default_rng(1)
    x = pd.DataFrame(rng.normal(size=(200, 4)), columns=list("abcd"))
    y = Surv.from_arrays(rng.random(200) < 0.8, rng.exponential(np.exp(x.b - x.d)))
    assert RFE(kind(), n_features_to_select=2).fit(x, y).get_feature_names_out().tolist() == list(
        "bd"
    )
    found = permutation_importance(kind().fit(x, y), x, y, n_repeats=2, random_state=0)
    assert (found.importances_mean > 0.05).tolist() == [False, True, False, True]


@each_estimator
def test_a_weight_of_zero_drops_the_row_before_knots_are_placed(lung, kind):
    weights = np.where(lung.age > 70, 0, 1 + lung.sex)
    kept = weights > 0
    model = kind("ns(age, 2) + sex").fit(X, Y, sample_weight=weights)
    without = kind("ns(age, 2) + sex").fit(X[kept], Y[kept], sample_weight=weights[kept])
    assert_allclose(model.fit_.coef, without.fit_.coef)
    assert model.score(X, Y, weights) == without.score(X[kept], Y[kept], weights[kept])
    assert model.unique_times_.tolist() == sorted(set(Y.time[kept]))
    for bad in -weights, 0 * weights, weights[1:]:
        with pytest.raises(pb.DataError, match="weight"):
            kind().fit(X, Y, sample_weight=bad)


@each_estimator
def test_columns_go_by_name_where_both_tables_have_names_and_else_by_position(kind):
    named, plain = kind().fit(X, Y), kind().fit(X.to_numpy(), Y)
    expected = named.predict(X)
    assert_allclose(named.predict(X[["sex", "age"]]), expected)
    assert_allclose(named.predict(X.to_numpy()), expected)
    assert_allclose(plain.predict(X), expected)
    for model, message in (named, "no column 'sex'"), (plain, "expecting 2 features"):
        with pytest.raises(pb.DataError, match=message):
            model.predict(X[["age"]])


@each_estimator
def test_scikit_survivals_metrics_read_our_predictions_in_their_direction(kind):
    y, times = Surv.from_arrays(Y.status == 2, Y.time), [100.5, 200.5, 400.5]
    model = kind().fit(X, y)
    theirs = metrics.concordance_index_censored(y["event"], y["time"], model.predict(X))[0]
    assert theirs == pytest.approx(model.score(X, y))
    assert metrics.as_cumulative_dynamic_auc_scorer(kind(), times).fit(X, y).score(X, y) > 0.6
    pipeline = make_pipeline(StandardScaler(), kind())
    score = metrics.as_integrated_brier_score_scorer(pipeline, times).fit(X, y).score(X, y)
    exact = model.fit_.survival(times=times).to_numpy()
    assert -score == pytest.approx(metrics.integrated_brier_score(y, y, exact, times))


def test_survival_functions_are_scikit_survivals():
    y = Surv.from_arrays(Y.status == 2, Y.time)
    ours, theirs = CoxEstimator(ties="breslow").fit(X, y), CoxPHSurvivalAnalysis().fit(X, y)
    assert_allclose(ours.unique_times_, theirs.unique_times_)
    arrays = [model.predict_survival_function(X[:3], return_array=True) for model in (ours, theirs)]
    assert_allclose(*arrays, rtol=1e-6)
    functions = pickle.loads(pickle.dumps(ours.predict_survival_function(X[:3])))
    for one, other in zip(functions, theirs.predict_survival_function(X[:3]), strict=True):
        assert one.domain == other.domain
        assert_allclose([one.x, one.y], [other.x, other.y], rtol=1e-6)
        assert_allclose(one([5, 300.5]), other([5, 300.5]), rtol=1e-6)
        assert one(0) == 1
        assert one(365) == pytest.approx(other(365), rel=1e-6)


class WithPlainTarget:
    """scikit-learn's checks pass one column as y. Each row's outcome here is made from it."""

    def fit(self, X, y, sample_weight=None):  # noqa: N803
        return super().fit(X, self.outcome(y), sample_weight)

    def score(self, X, y, sample_weight=None):  # noqa: N803
        return super().score(X, self.outcome(y), sample_weight)

    def outcome(self, y):
        if y is None:
            return None
        y = np.asarray(y, dtype=float).ravel()
        # With every feature, some checks' y would be fitted exactly, and the scale would be zero.
        noise = np.sin(np.arange(len(y))) * (self.terms == ".")
        return np.column_stack([2 + np.abs(y) + noise, np.ones(len(y))])


class CheckedCox(WithPlainTarget, CoxEstimator):
    pass


class CheckedSurvreg(WithPlainTarget, SurvregEstimator):
    pass


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [CheckedCox, CheckedSurvreg])
def test_scikit_learns_estimator_checks_pass(kind):
    found = estimator_checks.check_estimator(kind(), on_fail=None)
    failed = {each["check_name"] for each in found if each["status"] == "failed"}
    # These two fit 30 features to 15 rows, and Efron's ties tell a weight from repeated rows.
    assert failed == {f"check_sample_weight_equivalence_on_{x}_data" for x in ("dense", "sparse")}
    assert len(found) > 40
    narrow = kind("x0 + x1", *["breslow"] * (kind is CheckedCox))
    for name in failed:
        getattr(estimator_checks, name)(kind.__name__, narrow)
