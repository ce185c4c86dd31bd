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
