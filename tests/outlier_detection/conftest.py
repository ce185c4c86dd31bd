import pytest

import pybridge as pb


@pytest.fixture(scope="session")
def prostate_fit():
    return pb.coxph("Surv(time, status) ~ rx1 + wt1 + sz1 + sg1 + hx", pb.datasets.prostate())


@pytest.fixture
def veteran():
    """Tied times and a factor, with made-up weights and entry times."""
    data = pb.datasets.survival("veteran").reset_index(drop=True)
    data["celltype"] = data["celltype"].astype(str)
    return data.assign(w=1 + data.index % 3 / 2, entry=data["time"] * (data.index % 4) // 8)
