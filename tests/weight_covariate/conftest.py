import pytest

import pybridge as pb
from pybridge.weight_covariate import wcov


@pytest.fixture
def formula():
    return "Surv(lenfol, fstat) ~ bmi + age + gender"


@pytest.fixture
def train():
    return pb.datasets.whas500().iloc[:400].copy()


@pytest.fixture
def held_out():
    return pb.datasets.whas500().iloc[400:].copy()


@pytest.fixture
def fit(formula, train):
    return wcov(formula, train)
