import struct

import pandas as pd
import pytest

import pybridge as pb
from pybridge.files import read_table


@pytest.fixture
def saved(tmp_path):
    def saved(code):
        pb.r(f"function(path) saveRDS({code}, path)", tmp_path / "trial.rds")
        return tmp_path / "trial.rds"

    return saved


def test_factors_missing_values_and_row_names_survive(saved):
    code = (
        "data.frame(arm = factor(c('a', NA), c('b', 'a')), n = c(NA, 2L), row.names = c('x', 'y'))"
    )
    frame = read_table(saved(code))
    assert frame["arm"].cat.categories.tolist() == ["b", "a"]
    assert frame.isna().to_numpy().tolist() == [[False, False, True], [False, True, False]]
    assert frame["row.names"].tolist() == ["x", "y"]


def test_text_in_any_encoding_is_read(saved):
    words = r"""c("é", NA, iconv("ü", "UTF-8", "latin1"), `Encoding<-`("Z\xfcrich", "bytes"))"""
    words = read_table(saved(f"data.frame(w = {words})"))["w"]
    assert words.fillna("?").tolist() == ["é", "?", "ü", r"Z\xfcrich"]


def test_labels_and_missing_codes_from_haven_keep_their_meaning(saved):
    arm = """structure(c(2, 1, 9, 98), labels = c(Placebo = 1, Drug = 2, Unknown = 9),
        na_values = 9, na_range = c(90, 99),
        class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr"))"""
    frame = read_table(saved(f"list2DF(list(arm = {arm}))"))
    expected = pd.Categorical(["Drug", "Placebo", None, None], ["Placebo", "Drug"])
    pd.testing.assert_extension_array_equal(frame["arm"].array, expected)


def test_anything_but_a_data_frame_is_refused(saved, tmp_path):
    with pytest.raises(pb.DataError, match="class 'integer', not a data frame"):
        read_table(saved("1:3"))
    (tmp_path / "text.rds").write_text("time,status\n")
    with pytest.raises(pb.DataError, match="R cannot read it"):
        read_table(tmp_path / "text.rds")


def test_times_keep_their_meaning_in_any_zone(saved):
    code = """list2DF(list(
        day = structure(c(1L, NA), class = c("IDate", "Date")),
        stay = .difftime(c(30, NA), "hours"),
        posix = .POSIXct(c(0, NA), "GMT+2"), unknown = .POSIXct(c(0, NA), "Nowhere/Town"),
        clock = structure(c(60L, NA), class = "ITime"),
        period = structure(c(1, NA), year = 0, month = 0, day = 2, hour = 0, minute = 0,
          class = "Period")))"""
    frame = read_table(saved(code))
    assert list(map(str, frame.iloc[0])) == [
        *("1970-01-02", "1 days 06:00:00", "1969-12-31 22:00:00-02:00"),
        *("1970-01-01 00:00:00+00:00", "0 days 00:01:00", "2 days 00:00:01"),
    ]
    assert frame.iloc[1].isna().all()


def test_an_infinite_date_stops_only_a_model_that_uses_it(saved):
    path = saved("data.frame(time = 1:3, dead = c(1, 0, 1), a = .Date(0), b = .Date(c(5, 6, Inf)))")
    with pytest.warns(pb.DataWarning):
        frame = read_table(path)
    assert pb.survfit("Surv(time, dead) ~ 1", frame).n == 3
    with pytest.raises(pb.DataError, match="'b' has the format Date, but row 3 holds inf"):
        pb.survfit("Surv(b - a, dead) ~ 1", frame)
    assert pb.survfit("Surv(b - a, dead) ~ 1", read_table(path, missing={"b": "inf"})).n == 2


def test_64_bit_integers_are_exact(saved):
    bits = struct.pack("<4q", 306, -1, 2**53 + 1, -(2**63))
    doubles = f"readBin(as.raw(c({', '.join(map(str, bits))})), 'double', 4, endian = 'little')"
    frame = read_table(saved(f"list2DF(list(n = structure({doubles}, class = 'integer64')))"))
    assert frame["n"].tolist() == [306, -1, 2**53 + 1, pd.NA]


def test_text_lists_matrices_and_variable_labels_survive(saved):
    code = r"""data.frame(
        site = structure(c(iconv("Z\u00fcrich", "UTF-8", "latin1"), NA, "NA"), label = "Centre"),
        broken = c("a\xe9", "", "[Not Available]"), visits = I(list(1:2, "a", NULL)),
        y = survival::Surv(1:3, c(1, 0, 1)), arm = factor(c("a", "[Unknown]", "b")))"""
    frame = read_table(saved(code))
    assert frame["site"].fillna("missing").tolist() == ["Zürich", "missing", "NA"]
    assert frame["broken"].isna().tolist() == [False, True, True]
    assert frame["visits"][0].tolist() == [1, 2]
    assert frame["y.status"].tolist() == [1, 0, 1]
    assert frame["arm"].cat.categories.tolist() == ["a", "b"]
    assert frame.attrs["variable_labels"] == {"site": "Centre"}


def test_a_workspace_gives_its_only_frame_or_the_one_named(tmp_path):
    path = tmp_path / "trial.RData"
    save = """function(path, names) {
        save(list = names, file = path, envir = list2env(list(os = cars, pfs = cars[1:3, ], n = 1)))
    }"""
    pb.r(save, path, ["os", "n"])
    assert len(read_table(path)) == 50
    pb.r(save, path, ["os", "pfs"])
    assert len(read_table(path, sheet="pfs")) == 3
    with pytest.raises(pb.DataError, match=r"'os', 'pfs'.*--sheet"):
        read_table(path)
    pb.r(save, path, ["n"])
    with pytest.raises(pb.DataError, match="no data frame"):
        read_table(path)


@pytest.mark.parametrize(
    ("program", "style"),
    [("sas", "DTDATE9"), ("sas", "HOUR8"), ("stata", "%-tc"), ("spss", "MTIME8")],
)
def test_numbers_on_which_haven_left_a_time_format_stop_the_model_that_uses_them(
    saved, program, style
):
    time = f"structure(c(50, 75, 100) * 86400, format.{program} = '{style}')"
    age = f"structure(c(60, 70, 80), format.{program} = 'F8.2')"
    path = saved(f"list2DF(list(time = {time}, age = {age}))")
    with pytest.warns(pb.DataWarning):
        frame = read_table(path)
    assert pb.survfit("Surv(age) ~ 1", frame).n == 3
    with pytest.raises(pb.DataError, match=f"'time'.*{style}.*`codes`"):
        pb.survfit("Surv(time) ~ 1", frame)
    curves = pb.survfit("Surv(time / 86400) ~ 1", read_table(path, codes="time"))
    assert curves.quantile(0.5)["estimate"].tolist() == [75]
