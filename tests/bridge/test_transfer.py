"""Frames go to R and come back with every value, and R sees what was meant."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pybridge as pb

text = st.one_of(
    st.sampled_from(
        ["NA", "", " ", "TRUE", "1", "row.names", "`", "a=b, c", 'stop("ran")', "é体😀"]
    ),
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=6),
)
moments = st.datetimes(datetime.datetime(1900, 1, 1), datetime.datetime(2200, 1, 1))
durations = st.timedeltas(datetime.timedelta(-50_000), datetime.timedelta(50_000))
floats = st.floats(allow_nan=False)
narrow = st.floats(allow_nan=False, width=32)
exact = st.integers(-(2**53), 2**53) | st.sampled_from([-(2**31), 2**31 - 1, 2**31, 2**60])
NULLABLE = [
    (st.booleans(), ["boolean", object, "bool[pyarrow]"]),
    (st.integers(-128, 127), ["Int8", "Int32", object, "int16[pyarrow]", "Sparse[float]"]),
    (exact, ["Int64", object, "int64[pyarrow]"]),
    (st.integers(0, 2**53), ["UInt64"]),
    (floats, ["float64", "Float64", object, "double[pyarrow]"]),
    (narrow, ["float32", "Float32"]),
    (narrow.filter(np.isfinite).map(Decimal), [object]),
    (text, [object, "string[python]", "string[pyarrow]", pd.ArrowDtype(pa.string()), "category"]),
    (st.sampled_from(["lo", "hi"]), [pd.CategoricalDtype(["unused", "lo", "hi"], ordered=True)]),
    (st.dates(), [object, pd.ArrowDtype(pa.date32())]),
    (moments, ["datetime64[ns]", "datetime64[us]", object, pd.ArrowDtype(pa.timestamp("us"))]),
    (moments.map(lambda t: t.replace(microsecond=0)), ["datetime64[s]"]),
    (durations, ["timedelta64[ns]", object, pd.ArrowDtype(pa.duration("us"))]),
]
COMPLETE = [(st.booleans(), [bool]), (exact, ["int64"]), (st.integers(0, 255), ["uint8", "int32"])]
ZONES = ["UTC", "America/New_York", datetime.timezone(datetime.timedelta(hours=-3.5))]


@st.composite
def frames(draw):
    rows = draw(st.integers(0, 6))
    columns = []
    for _ in range(draw(st.integers(1, 6))):
        values, dtypes = draw(st.sampled_from([(v | st.none(), d) for v, d in NULLABLE] + COMPLETE))
        drawn, dtype = (
            draw(st.lists(values, min_size=rows, max_size=rows)),
            draw(st.sampled_from(dtypes)),
        )
        column = pd.Series(drawn, dtype=dtype)
        if dtype == "datetime64[us]":
            column = column.dt.tz_localize("UTC").dt.tz_convert(draw(st.sampled_from(ZONES)))
        columns.append(column)
    names = draw(st.lists(text, min_size=len(columns), max_size=len(columns)))
    return pd.concat(columns, axis=1).set_axis(names, axis=1)


def values_of(column):
    return [None if pd.isna(value) else value for value in column.tolist()]


@settings(max_examples=300)
@given(frames())
def test_a_frame_comes_back_unchanged(frame):
    back = pb.r("function(d) d", frame)
    assert list(back.columns) == list(frame.columns)
    assert list(back.index) == list(frame.index)
    for (_, sent), (_, returned) in zip(frame.items(), back.items(), strict=True):
        assert values_of(returned) == values_of(sent)
        if isinstance(sent.dtype, pd.CategoricalDtype):
            assert list(returned.cat.categories) == list(sent.cat.categories)
            assert returned.cat.ordered == sent.cat.ordered
        if isinstance(sent.dtype, pd.DatetimeTZDtype):
            assert values_of(returned.dt.hour) == values_of(sent.dt.hour)


@pytest.mark.parametrize(
    ("column", "in_r"),
    [
        (pd.Series([True, None]), "c(TRUE, NA)"),
        (pd.Series([1, None], dtype="UInt8"), "c(1L, NA)"),
        (pd.Series([-(2**31), 0]), "c(-2^31, 0)"),
        (pd.Series([0.5, np.nan]), "c(0.5, NA)"),
        (pd.Series([Decimal("0.1"), pd.NA]), "c(0.1, NA)"),
        (pd.Series(["NA", None]), 'c("NA", NA)'),
        (pd.Series(pd.Categorical([2.0, None], [2.0, 1.5])), 'factor(c("2", NA), c("2", "1.5"))'),
        (pd.Series([datetime.date(2024, 2, 29), None]), 'as.Date(c("2024-02-29", NA))'),
        (pd.Series(pd.to_timedelta(["1min", None])), 'as.difftime(c(60, NA), units = "secs")'),
        (
            pd.Series(pd.to_datetime(["2024-03-31 03:30", None]).tz_localize("Europe/Berlin")),
            'as.POSIXct(c("2024-03-31 03:30", NA), tz = "Europe/Berlin")',
        ),
    ],
)
def test_r_sees_what_its_own_user_would_have_typed(column, in_r):
    assert pb.r(f"function(d) identical(d$x, {in_r})", column.to_frame("x")) is True


def test_long_columns_cross_whole():
    rows = np.arange(100_000)
    frame = pd.DataFrame({"x": rows / 7, "k": rows, "s": (rows % 1000).astype(str)})
    frame.loc[::97, ["x", "s"]] = None
    back = pb.r("function(d) d[rev(seq_len(nrow(d))), ]", frame)[::-1]
    assert back.index.equals(frame.index)
    assert [values_of(back[name]) for name in frame] == [values_of(frame[name]) for name in frame]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([1, "2"], "no one R column"),
        ([[1], [2]], "no one R column"),
        ([1j, 2], "no one R column"),
        (["a", "a\0b"], "NUL"),
        ([2**64 + 1, 1], "exactly"),
        ([Decimal(2**60 + 1), 1], "exactly"),
        (pd.Categorical([1, "1"]), "written alike"),
    ],
)
def test_a_column_that_r_cannot_hold_is_refused(values, cause):
    with pytest.raises(pb.DataError, match=cause):
        pb.r("nrow", pd.DataFrame({"x": values}))


def test_other_values_cross_by_their_shape(tiny):
    assert pb.r("function(x, by) x * by", 2, by=21) == 42
    assert pb.r("identity", {"a": [1, None], "b": {"c": "text"}, "d": None})["b"] == {"c": "text"}
    assert pb.r("t", np.arange(6).reshape(2, 3)).tolist() == [[0, 3], [1, 4], [2, 5]]
    assert pb.r("c(a = 1, b = 2)").to_dict() == {"a": 1, "b": 2}
    assert pb.r("function(d) table(d$g, d$status)", tiny).loc["1", "1"] == tiny.g @ tiny.status
    assert list(pb.r("data.frame(y = Surv(1:2, 0:1))").columns) == ["y.time", "y.status"]
    assert pb.r("y ~ x") == "y ~ x"
    assert pb.r("function(fit) fit$nevent", pb.coxph("Surv(time, status) ~ x", tiny)) == 12
