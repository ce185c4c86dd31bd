from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import pybridge as pb
from pybridge.bridge.runtime import ready_runtime

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_sessionstart():
    ready_runtime()


@pytest.fixture
def tiny():
    """Sixteen made-up rows with ties, weights, delayed entry and clusters."""
    return pd.read_csv(Path(__file__).parent / "data" / "tiny.csv")


@pytest.fixture
def lung():
    return pb.datasets.survival("lung")
