"""Dates, timestamps and durations give the follow-up that counting days by hand does."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import pybridge as pb

DAY, ORIGIN = pd.Timedelta(days=1), pd.Timestamp("1970-01-01")
CALENDAR = ["born", "entry", "visit", "exit"]
# The second subject has no visit, and the third has one on the day of entry.
DAYS = pd.DataFrame(
    {
        "id": [1, 2, 3, 4],
        "born": [-7000.0, -5000, -300, 20],
        "entry": [10957.0, 11017, 11323, 11109],
        "visit": [11078, None, 11323, 11400],
        "exit": [11323.0, 11747, 11324, 12053],
        "dead": [1, 0, 1, 1],
        "sex": ["male", "female"] * 2,
    }
)
KINDS = {
    "timestamps": lambda days: ORIGIN + pd.to_timedelta(days, unit="D"),
    "zoned": lambda days: KINDS["timestamps"](days).dt.tz_localize("UTC").dt.tz_convert("Japan"),
    "dates": lambda days: KINDS["timestamps"](days).dt.date,
}


def dated(kind="timestamps"):
    data = DAYS.assign(**{name: KINDS[kind](DAYS[name]) for name in CALENDAR})
    return data.assign(stay=(DAYS.exit - DAYS.entry) * DAY, age=(DAYS.entry - DAYS.born) * DAY)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("delay", [0, 10, 10 * DAY])
def test_tmerge_on_a_calendar_is_tmerge_on_its_days(kind, delay):
    def merged(data, delay):
        rows = pb.tmerge(data[["id"]], data, "id", tstart="entry", tstop="exit")
        rows = pb.tmerge(rows, data, "id", died="event(exit, dead)", again="cumevent(visit + 30)")
        seen = "tdc(visit, as.numeric(visit - entry))"
        return pb.tmerge(rows, data, "id", seen=seen, options={"delay": delay})

    found, expected = merged(dated(kind), delay), merged(DAYS, 10 if delay else 0)
    assert found.attrs == expected.attrs
    for end in "tstart", "tstop":
        assert found.pop(end).tolist() == KINDS[kind](expected.pop(end)).tolist()
    assert_frame_equal(found, expected)


def test_tmerge_counts_every_duration_in_days_however_short_the_shortest():
    data = dated().assign(visit=lambda data: data.entry + DAY / 24)
    terms = {"died": "event(exit - entry, dead)", "seen": "tdc(difftime(visit, entry))"}
    rows = pb.tmerge(data[["id"]], data, "id", **terms)
    assert rows.tstop[::2].tolist() == pytest.approx([1 / 24] * 4)
    assert rows.tstop[1::2].tolist() == (DAYS.exit - DAYS.entry).tolist()
    rows = pb.tmerge(data[["id"]], data, "id", tstart=ORIGIN, tstop="entry + stay")
    assert (rows.tstart == ORIGIN).all()
    assert rows.tstop.tolist() == data.exit.tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"died": "event(exit, dead)"}, "died are timestamps, so follow-up cannot start at 0"),
        ({"tstart": 0, "tstop": "exit"}, "tstart are numbers or durations, but those of tstop"),
        ({"tstop": "stay", "seen": "tdc(visit)"}, "those of seen are timestamps.*visit - entry"),
        ({"tstart": "as.Date(entry)", "tstop": "exit"}, "tstart are dates, but"),
        ({"tstart": ORIGIN.tz_localize("UTC"), "tstop": "exit"}, "with a time zone, but"),
        ({"tstop": "format(exit)"}, "must be numbers, durations or dates.*to_datetime"),
        ({"tstart": "entry", "died": "event(exit, dead)"}, "needs `tstop`"),
        ({"tstop": "stay", "died": "event()"}, "of a time"),
    ],
)
def test_tmerge_refuses_times_that_share_no_scale(arguments, message):
    with pytest.raises((pb.DataError, pb.OptionError), match=message):
        pb.tmerge(DAYS[["id"]], dated(), "id", **arguments)


@pytest.mark.parametrize("age", ["as.numeric(age)", "as.numeric(entry - born)", "entry - 0 - born"])
def test_rmap_counts_days(age):
    data = dated().assign(born=lambda data: data.born.mask(data.id == 3, data.entry - DAY / 24))
    data["age"] = data.entry - data.born

    def expected(data, **rmap):
        return pb.survexp("stay ~ 1", data, rmap=rmap, method="individual.h")

    by_hand = data.assign(age=data.age / DAY, entry=data.entry + 400 * DAY)
    assert_series_equal(
        expected(data, age=age, year="entry + 400"), expected(by_hand, year="entry")
    )


def test_person_years_by_calendar_period_take_dates():
    formula = "stay ~ tcut(entry, as.Date(c('2000-01-01', '2001-01-01', '2010-01-01')))"
    before = (11323 - DAYS.entry).sum()
    found = pb.pyears(formula, dated("dates"), scale=1).table.pyears.tolist()
    assert found == [before, (DAYS.exit - DAYS.entry).sum() - before]
    with pytest.raises(pb.DataError, match=r"entry holds timestamps.*\.dt\.date"):
        pb.pyears(formula, dated())


@pytest.mark.parametrize("kind", KINDS)
def test_a_date_labels_a_group_but_is_no_length_of_follow_up(kind):
    data = dated(kind)
    assert pb.pyears("stay ~ entry", data).table.entry.tolist() == sorted(data.entry)
    for outcome in "exit", "cbind(exit, dead)":
        with pytest.raises(pb.DataError, match="end - start"):
            pb.pyears(outcome + " ~ sex", data)
    with pytest.raises(pb.DataError, match="end - start"):
        pb.survexp("exit ~ sex", data, rmap={"year": "entry"})


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (pb.surv_split, {"cut": [100, 200 * DAY]}),
        (pb.surv_split, {"cut": pd.to_datetime(["2001-01-01"]).to_numpy()}),
        (pb.surv_split, {"cut": 100, "zero": -DAY}),
        (pb.pyears, {"scale": 365.25 * DAY}),
        (pb.survexp, {"scale": DAY}),
        (pb.rttright, {"times": ORIGIN.date()}),
    ],
)
def test_an_option_in_the_unit_of_the_outcome_is_no_date_or_duration(function, options):
    with pytest.raises(pb.OptionError, match=f"`{[*options][-1]}` takes numbers.*Timedelta"):
        function("Surv(stay, dead) ~ sex", dated(), **options)


@pytest.mark.parametrize("kind", KINDS)
def test_difftime_counts_days_even_where_a_difference_is_zero(kind):
    rows, waited = dated(kind), DAYS.visit - DAYS.entry
    total = pb.pyears("as.numeric(difftime(visit, entry)) ~ 1", rows, scale=1).table.pyears
    assert total.item() == waited.sum()
    merged = pb.tmerge(
        rows[["id"]], rows, "id", tstop="exit - entry", seen="tdc(difftime(visit, entry) + 14)"
    )
    assert merged.query("seen == 1").tstart.tolist() == [waited[0] + 14, waited[3] + 14]


def test_times_that_tmerge_could_not_keep_are_refused():
    span = {"tstart": "entry", "tstop": "exit"}
    with pytest.raises(pb.DataError, match="part of a day"):
        pb.tmerge(DAYS[["id"]], dated("dates"), "id", **span, late="tdc(entry + 0.5)")
    with pytest.raises(pb.DataError, match="A date and a timestamp"):
        pb.tmerge(
            DAYS[["id"]], dated(), "id", **span, a="event(exit, exit < as.Date('2001-06-01'))"
        )
    london = dated().assign(
        **{end: dated()[end].dt.tz_localize("Europe/London") for end in CALENDAR}
    )
    with pytest.raises(pb.DataError, match="change of the clocks"):
        pb.tmerge(DAYS[["id"]], london, "id", **span, late="tdc(entry + 180)")
