import numpy as np

import pybridge as pb
from pybridge.outlier_detection import screen_residuals
from tests.plain_r import assert_same, run_r


def test_the_table_equals_plain_r_with_weights_strata_entry_and_a_missing_row(veteran):
    veteran.loc[3, "age"] = np.nan
    formula = "Surv(entry, time, status) ~ karno + age + strata(celltype)"
    setup = f"""fit <- coxph({formula}, d, weights = w, na.action = na.exclude)
    S <- exp(-predict(fit, type = "expected"))
    used <- ifelse(d$status == 1, S, S / 2)"""
    code = {
        "survival": "S",
        "log_odds": "qlogis(used)",
        "normal_deviate": "qnorm(used)",
        "log_odds_flag": "abs(qlogis(used)) > 3.66 & !is.na(S)",
        "normal_deviate_flag": "abs(qnorm(used)) > 1.96 & !is.na(S)",
        "deviance": 'residuals(fit, "deviance")',
        "dfbetas_karno": 'residuals(fit, "dfbetas")[, 1]',
        "dfbetas_age": 'residuals(fit, "dfbetas")[, 2]',
    }
    table = screen_residuals(pb.coxph(formula, veteran, weights="w"))
    assert table.columns.tolist() == list(code)
    assert table.index.equals(veteran.index)
    for column, expected in run_r(code, setup, {"d": veteran}).items():
        assert_same(table[column], expected)


def test_a_row_censored_before_any_event_has_residuals_of_zero(tiny):
    tiny.loc[2, "time"] = 1
    row = screen_residuals(pb.coxph("Surv(time, status) ~ x", tiny)).loc[2]
    assert_same(row[["survival", "log_odds", "normal_deviate"]], np.array([1.0, 0, 0]))
