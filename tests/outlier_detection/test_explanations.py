"""Whether a flag is the row's fault or the model's."""

import itertools

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import pybridge as pb
from benchmarks.outlier_study import Design, simulate
from pybridge.cli.outliers import outliers as command
from pybridge.outlier_detection import outliers
from pybridge.report.sections.flags import Flags
from pybridge.report.sections.outliers import outlier_test

COLON = "Surv(time, status) ~ rx + age + nodes"


@pytest.fixture(scope="module")
def deaths():
    return pb.datasets.survival("colon").query("etype == 2")


def test_many_nodes_are_the_fault_of_a_straight_line(deaths):
    found = outliers(pb.coxph(COLON, deaths))
    assert set(found.table["explained_by"][found.flagged]) == {"the form of nodes"}
    assert set(found.table["explained_by"].drop(found.flagged)) == {""}
    assert found.unexplained.empty
    assert outliers(pb.coxph(COLON.replace("nodes", "ns(nodes, 3)"), deaths)).flagged.empty
    assert "No row is an outlier" in repr(found)
    assert "the form of nodes" in repr(found).splitlines()[4]


def test_the_report_leads_with_the_models_fault(deaths):
    first, second, *_ = outlier_test(Flags(pb.coxph(COLON, deaths), deaths.index, 0.05))
    assert "another form of nodes" in first.text
    assert "flags no other row" in second.text


def test_a_real_outlier_stays_one_beside_a_wrong_form():
    data = simulate(Design(n=1000), np.random.default_rng(0))
    data["dose"] = np.exp(data["x1"])
    data.loc[0, ["dose", "time"]] = 90, 0.2
    culprit = (data[["x2", "x3", "x4", "x5"]].sum(axis=1) - data["x1"].abs()).idxmax()
    data.loc[culprit, "time"] = data["time"].quantile(0.99)
    found = outliers(pb.coxph("Surv(time, status) ~ dose + x2 + x3 + x4 + x5", data))
    assert found.unexplained.tolist() == [culprit]
    assert set(found.table["explained_by"]) == {"", "the form of dose"}


def test_an_effect_that_comes_late_is_named():
    rng = np.random.default_rng(0)
    data = simulate(Design(n=1000), rng)
    rest = np.exp(0.5 * data[["x2", "x3", "x4", "x5"]].sum(axis=1))
    first = rng.exponential(1 / rest)
    time = np.where(first < 0.3, first, 0.3 + rng.exponential(np.exp(data["x1"]) / rest))
    data = data.assign(time=time, status=time < 8)
    # This subject died first, before x1 could protect it.
    data.loc[0, ["x1", "x2", "x3", "x4", "x5", "time"]] = 4, 0, 0, 0, 0, 1e-6
    found = outliers(pb.coxph(Design().formula, data))
    assert found.table["explained_by"][0] == "non-proportional hazards in x1"


def test_the_command_blames_the_wrong_distribution(tmp_path):
    data = simulate(Design(n=600, errors="loglogistic"), np.random.default_rng(0))
    data.to_csv(tmp_path / "data.csv", index=False)
    arguments = [str(tmp_path / "data.csv"), Design().formula, "--dist", "weibull"]
    text = CliRunner().invoke(command, arguments, catch_exceptions=False).output
    assert "the rest of the data support a loglogistic distribution" in text
    assert "Forward search" not in text


def test_a_frailty_explains_the_flags_of_recurrent_events():
    rng, rows = np.random.default_rng(1), []
    for subject, x in enumerate(rng.normal(size=150)):
        stops = np.cumsum(rng.exponential(1 / rng.gamma(1, 1) / np.exp(0.5 * x), 200))
        stops = [0, *stops[stops < 4], 4]
        rows += [(subject, x, start, stop, stop < 4) for start, stop in itertools.pairwise(stops)]
    data = pd.DataFrame(rows, columns=["id", "x", "start", "stop", "event"])
    found = pb.outliers(pb.coxph("Surv(start, stop, event) ~ x", data, id="id"))
    assert len(found.flagged) > 0
    assert found.unexplained.empty
    assert "a frailty of the subjects" in set(found.table["explained_by"])


def test_a_wrong_shape_of_the_baseline_makes_no_group():
    rows = pb.datasets.survival("flchain").query("futime > 0")
    assert not pb.outliers(pb.survreg("Surv(futime, death) ~ age + sex", rows)).table.in_group.any()
