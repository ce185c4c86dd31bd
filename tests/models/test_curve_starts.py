"""Curves at and before their first listed time."""

import pandas as pd
import pytest

import pybridge as pb

ROWS = pd.DataFrame(
    {
        "entry": [0, 0, 1, 0, 2, 0],
        "time": [1, 2, 3, 4, 5, 6],
        "cause": pd.Categorical([*"nxynnn"], [*"nxy"]),
        "arm": [*"aaabbb"],
        "id": range(6),
    }
)
LIMITS = ["estimate", "conf_low", "conf_high"]


@pytest.mark.parametrize("p0", [None, [0.5, 0.25, 0.25]])
def test_the_limits_of_a_known_share_are_that_share(p0):
    curves = pb.survfit("Surv(time, cause) ~ arm", ROWS, time0=True, p0=p0)
    for table in curves.at(0.5), curves.tidy().query("time == 0"):
        shares = [share for share in p0 or [1, 0, 0] for _ in "ab"]
        assert table[LIMITS].to_numpy().T.tolist() == [shares] * 3


def test_estimated_shares_are_not_taken_for_known():
    rows = ROWS.assign(start=[*"uvuvuu"])
    first = pb.survfit("Surv(time, cause) ~ 1", rows, istate="start", time0=True).tidy()
    assert (
        first.query("time == 0 and estimate > 0")[["std_error", "conf_low"]].isna().all(axis=None)
    )


@pytest.mark.parametrize("status", ["cause", "cause != 'n'"])
def test_the_start_counts_everybody_even_where_censorings_are_not_listed(status):
    found = pb.survfit(f"Surv(time, {status}) ~ arm", ROWS, time0=True, censor=False).tidy()
    found = found.drop_duplicates(["curve", "time"])
    assert found[["time", "n_risk"]].to_numpy().tolist() == [[0, 3], [2, 2], [3, 1], [0, 3]]


def test_entries_before_the_start_time_change_no_later_value():
    options = {"id": "id", "start_time": 0.5}
    listed, plain = (
        pb.survfit("Surv(entry, time, cause != 'n') ~ 1", ROWS, entry=entry, **options).at([1, 4])
        for entry in (True, False)
    )
    pd.testing.assert_frame_equal(listed, plain)


@pytest.fixture(scope="module")
def ages():
    rows = pb.datasets.survival("mgus2")[:300]
    codes = (rows.pstat + 2 * (1 - rows.pstat) * rows.death).astype(int)
    cause = pd.Categorical.from_codes(codes, ["none", "pcm", "death"])
    return rows.assign(exit=rows.age + rows.ptime / 12, cause=cause, first=rows.sex.astype(str))


@pytest.mark.parametrize(
    "make",
    [
        lambda d: pb.survfit("Surv(age, exit, cause) ~ sex", d, id="id"),
        lambda d: pb.survfit("Surv(0 * age, exit, cause) ~ 1", d, id="id", istate="first"),
        lambda d: pb.survfit("Surv(exit, cause) ~ sex", d, start_time=60),
        lambda d: pb.survfit(pb.coxph("Surv(exit, cause) ~ sex", d, id="id"), d[:2], start_time=60),
    ],
)
def test_a_time_before_multi_state_curves_start_has_no_value_and_changes_no_other(ages, make):
    curves = make(ages)
    found = curves.at([-1, 70, 80])
    early = pd.concat([found.query("time < 0"), curves.at(-1)])
    assert early[LIMITS].isna().all(axis=None)
    assert not early.estimable.any()
    pd.testing.assert_frame_equal(
        found.query("time > 0").reset_index(drop=True), curves.at([70, 80])
    )


def test_survival_before_the_start_time_lacks_the_events_at_it():
    found = pb.survfit("Surv(time, cause != 'n') ~ 1", ROWS, start_time=2).at([1, 2])
    assert found[["n_event", "estimate"]].to_numpy().tolist() == [[0, 1], [1, 0.8]]
