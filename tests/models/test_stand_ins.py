"""survival's functions give the same objects with our quicker stand-ins as without them."""

import numpy as np
import pytest

import pybridge as pb
from pybridge.bridge import Call, call

Y = "Surv(time, status) ~ "

# The exported object, beside a plain run of its own call in the user's R.
DIFFERENCES = """function(fit, tolerance) {
  plain <- eval(fit$call)
  parts <- function(x) c(class(x), unclass(x)[!names(x) %in% c("call", "terms", "formula")])
  all.equal(parts(fit), parts(plain), tolerance = tolerance)
}"""


def differences(result, tolerance=0):
    return [str(found) for found in np.ravel(pb.r(DIFFERENCES, result, tolerance))]


@pytest.fixture
def rows(lung):
    rounding = 1e-12 * (np.arange(len(lung)) % 3)
    return lung.assign(entry=lung.time // 3, years=lung.time / 365.25 + rounding, ill=lung.sex - 1)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (Y + "age + wt.loss", {}),
        (Y + "ill", {"subset": "age > 55", "timefix": False}),
        ("Surv(years, status) ~ age * factor(sex) + strata(inst)", {"ties": "breslow"}),
        (Y + "age + ill + offset(age / 50)", {"weights": "sex", "eps": 1e-4}),
        ("Surv(entry, time, status) ~ ill + ns(age, 2) + strata(ph.ecog)", {"weights": "sex"}),
        ("Surv(entry, time, status) ~ ill + meal.cal + offset(age / 50)", {}),
        ("Surv(years, status) ~ age + ill", {"cluster": "inst"}),
    ],
)
def test_a_cox_object_is_that_of_coxph_to_the_last_digit(rows, formula, options):
    assert differences(pb.coxph(formula, rows, **options)) == ["True"]


@pytest.mark.parametrize(
    ("terms", "options"),
    [
        ("age + wt.loss + ill", {}),
        ("factor(sex)", {"dist": "lognormal", "subset": "age > 55"}),
        ("age + offset(ill)", {"dist": "loglogistic", "weights": "ph.karno"}),
        ("age * sex", {"dist": "exponential"}),
        ("ill", {"dist": "rayleigh"}),
        ("ns(age, 2)", {"dist": "gaussian"}),
    ],
)
def test_a_parametric_object_is_that_of_survreg(rows, terms, options):
    assert differences(pb.survreg(Y + terms, rows, **options), 1e-9) == ["True"]


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
def test_the_whole_object_is_not_fitted_again(lung, function):
    _, name, options, lean = function(Y + "age", lung).r_object.recipe.args
    model = function(Y + "age", lung).specification.r_object
    whole = Call("fit_model", model, name, options, Call("[[<-", lean, "iter", 99))
    assert call("[[", whole, "iter").item() == 99


def test_the_tree_of_a_concordance_is_survivals():
    sizes = [*range(1, 70), 1023, 1024, 1025, 5000]
    expected = pb.r("function(sizes) unlist(lapply(sizes, survival:::btree))", sizes)
    assert [node for size in sizes for node in call("tree_order", size)] == list(expected)
