"""What `validate` refuses, how it reads new outcomes, and its command."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import pybridge as pb
from pybridge.cli import main

S = "Surv(time, status)"
AUC = {"times": [1000], "measures": ["auc"]}


@pytest.fixture
def data(lung):
    return lung.assign(risk=lung.age / 100, entry=0, one=1)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        (f"{S} ~ risk", {"times": [2000]}, "past the follow-up of these rows, which ends at 1022"),
        (f"{S} ~ risk", {"times": [883], "subset": "time < 900"}, "Nobody is left at risk"),
        (f"{S} ~ risk", {"times": [1]}, "the first is at 5"),
        (f"{S} ~ risk", {"times": [100, 200]}, "cbind"),
        (f"{S} ~ risk", {"times": [100, 100]}, "twice"),
        (f"{S} ~ age", {}, "from 0 to 1.*See rows 0, 1"),
        (f"{S} ~ cbind(risk / 2, risk)", {"times": [365, 100]}, "falls with time"),
        (f"{S} ~ factor(sex)", {}, "must be numbers"),
        (f"{S} ~ risk + strata(sex)", {}, "no strata"),
        ("Surv(entry, time, status) ~ risk", {}, "delayed entry"),
        ("time ~ risk", {}, "right-censored"),
        ("Surv(time, factor(ph.ecog)) ~ risk", {}, "Set `etype`"),
        ("Surv(time, factor(ph.ecog)) ~ risk", {"etype": 1, "calibration": "cox"}, "censoring"),
        (f"{S} ~ risk", {"etype": 1}, "one kind of event"),
        (f"{S} ~ risk", {"thresholds": [23]}, "thresholds must be risks"),
        (f"{S} ~ risk", {"measures": ["c"]}, "harrell_c"),
        (f"{S} ~ risk", {"measures": ["net_benefit"]}, "needs `thresholds`"),
        (f"{S} ~ risk", {"cluster": "one"}, "one cluster"),
        (f"{S} ~ risk", {"replicates": 10}, "New data needs none"),
        ([f"{S} ~ risk", "Surv(time, sex) ~ I(risk)"], {}, "same outcome"),
        ([f"{S} ~ risk", f"{S} ~ risk"], {}, "one name"),
        ([], {}, "takes a fit"),
    ],
)
def test_bad_input_is_refused_with_its_cause(data, formula, options, message):
    with pytest.raises(pb.PybridgeError, match=message):
        pb.validate(formula, data, **{"times": [365], **options})


def test_fits_that_cannot_predict_these_rows_are_refused(data):
    def refused(fit, message, *new, **options):
        with pytest.raises(pb.PybridgeError, match=message):
            pb.validate(fit, *new, **{"times": [365], **options})

    by_sex = pb.coxph(f"{S} ~ factor(ph.ecog) + strata(sex)", data, subset="ph.ecog < 3")
    refused(by_sex, 'level "3".*See row 27', data)
    assert pb.validate(by_sex, data, times=[365], subset="ph.ecog < 3").n == 226
    refused(by_sex, "knows only", data.assign(sex=3, **{"ph.ecog": 1}))
    refused(by_sex, "fitted on, in some stratum", times=[1000])
    refused(by_sex, "describe new data", subset="age > 60")
    refused(by_sex, "meant censored", data.assign(status=1, **{"ph.ecog": 1}))
    refused(pb.coxph(f"{S} ~ log(age)", data), "infinite.*See row 0", data.assign(age=data.index))
    refused(pb.coxph(f"{S} ~ age + frailty(inst)", data), "replicates=0")
    refused(pb.coxph(f"{S} ~ tt(age)", data, tt="function(x, t, ...) x * log(t)"), r"tt\(\)")
    refused([by_sex, by_sex.update(data=data[:100])], "one table")
    late = pb.coxph("Surv(entry, time, status) ~ age", data)
    refused(late, "name its `outcome`")
    tables = [
        pb.validate(fit, data, times=[365], outcome=S).tidy()
        for fit in (late, pb.coxph(f"{S} ~ age", data))
    ]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize("status", ["event", "factor(code)", "factor(code, labels = 7:9)"])
def test_a_new_status_keeps_the_fits_meaning(status):
    pbc = pb.datasets.survival("pbc").assign(code=lambda d: d.status)
    pbc["event"] = pd.Categorical.from_codes(pbc.code, ["none", "transplant", "death"])
    etype = "death" if status == "event" else 9 if "labels" in status else 2
    fit = pb.crr(f"Surv(time, {status}) ~ age", pbc, etype=etype)
    new = pbc[pbc.code > 0].assign(event=lambda d: d.event.astype(str))  # nobody is censored
    result = pb.validate(fit, new, **AUC)
    assert result.nevent == 161
    assert result.counts.iloc[0].tolist() == [1000, 76, 7, 0, 103]
    with pytest.raises(pb.DataError, match="knows only"):
        pb.validate(
            fit, new.assign(code=new.code + 1, event=new.event.str.replace("d", "D")), **AUC
        )
    with pytest.raises(pb.OptionError, match="tells them apart"):
        pb.validate(fit, pbc, outcome="Surv(time, code == 2)", **AUC)


@pytest.mark.parametrize(
    "status", ["died == 1", "died > 0", "died %in% 1", "died != 0 & time < 900"]
)
def test_a_status_that_is_coded_otherwise_is_not_read_backwards(data, status):
    old, new = data.assign(died=data.status - 1), data.assign(died=data.status)
    fit = pb.coxph(f"Surv(time, {status}) ~ age", old)
    with pytest.raises(pb.DataError, match="died holds 2 in the new data, but only 0, 1"):
        pb.validate(fit, new, times=[365])
    stated = pb.validate(fit, new, times=[365], outcome="Surv(time, died == 2)")
    same = pb.validate(fit, old.assign(time=old.time + 0.1, died=old.died == 1), times=[365.1])
    assert stated.counts.n_events.item() == same.counts.n_events.item() == 121


def test_a_stated_outcome_must_start_with_the_fits_level_for_censoring():
    pbc = pb.datasets.survival("pbc")
    pbc["event"] = pd.Categorical.from_codes(pbc.status, ["none", "transplant", "death"])
    fit = pb.crr("Surv(time, event) ~ age", pbc, etype="transplant")
    new = pbc.assign(state=pbc.event.astype(str).astype("category"))
    with pytest.raises(pb.DataError, match='"death" in `outcome`, but was "none"'):
        pb.validate(fit, new, outcome="Surv(time, state)", **AUC)


@pytest.mark.parametrize("options", [{}, {"outcome": S}, {"cluster": "age"}])
def test_the_fits_cluster_term_serves_unless_another_is_named(data, options):
    plain, clustered = (pb.coxph(f"{S} ~ sex{term}", data) for term in ("", " + cluster(inst)"))
    asked = {"times": [365], "measures": ["auc"]}
    expected = pb.validate(plain, data, **asked, **{"cluster": "inst", **options})
    found = pb.validate(clustered, data, **asked, **options)
    pd.testing.assert_frame_equal(found.tidy(), expected.tidy())


def test_likely_mistakes_are_named(data):
    backwards = pb.validate(f"{S} ~ I(ph.karno / 100)", data, times=[365])
    assert "survival probabilities" in repr(backwards)
    assert "too narrow" in repr(pb.validate(f"{S} ~ risk", data, **AUC))
    pbc = pb.datasets.survival("pbc")
    assert "competing" in repr(pb.validate("Surv(time, status == 2) ~ I(age / 100)", pbc, **AUC))


@pytest.fixture
def command(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data[::2].to_csv("old.csv", index=False)
    data[1::2].rename(columns={"time": "days"}).to_csv("new.csv", index=False)

    def run(formula, *options, status=0):
        arguments = ["validate", "old.csv", formula, "--times", "365", "--json", *options]
        done = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.stderr if status else pd.DataFrame(json.loads(done.stdout)["measures"])

    return run


def test_the_command_compares_fits_on_a_second_file_and_writes_a_report(command, data):
    options = "--test", "new.csv", "--outcome", "Surv(days, status)", "--compare", ". ~ . + sex"
    found = command(f"{S} ~ age", *options, "--where", "age > 50", "--out", "a.docx")
    fits = [pb.coxph(f"{S} ~ {x}", data[::2], subset="age > 50") for x in ("age", "age + sex")]
    expected = pb.validate(fits, data[1::2], times=[365], subset="age > 50").tidy()
    np.testing.assert_allclose(found.estimate, expected.estimate)
    assert sum(name.endswith(".png") for name in zipfile.ZipFile("a.docx").namelist()) == 3


def test_the_command_never_refits_a_column_of_risks_unasked(command, data):
    assert "--risks" in command(f"{S} ~ risk", status=2)
    assert "--risks" in command(f"{S} ~ age", "--compare", ". ~ risk", status=2)
    assert "--dist needs a fit" in command(f"{S} ~ risk", "--risks", "--dist", "t", status=2)
    expected = pb.validate(f"{S} ~ risk", data[::2], times=[365]).tidy()
    np.testing.assert_allclose(command(f"{S} ~ risk", "--risks").estimate, expected.estimate)
    assert command(f"{S} ~ risk", "--model", "coxph", "--replicates", "2").optimism.notna().all()


def test_the_command_says_how_to_fit_competing_events(command):
    assert "--etype alone" in command("Surv(time, factor(ph.ecog)) ~ age", status=2)
