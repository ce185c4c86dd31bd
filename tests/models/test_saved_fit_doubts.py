"""A fit that R saved with wrong numbers still opens, but says so."""

import numpy as np
import pandas as pd
import pytest

import pybridge as pb


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(size=198), [24, 40])
    time = pd.Series(rng.exponential(size=200) / np.exp(x)).rank() // 3 + 2
    found = pd.DataFrame({"time": time, "x": x, "z": rng.normal(size=200), "dead": 1})
    found.loc[:20, "dead"] = 0
    cause = pd.Categorical.from_codes(found.dead * (1 + found.index % 2), ["none", "a", "b"])
    found = found.assign(start=0.0, id=found.index, site=found.index % 3, cause=cause)
    found["gappy"] = found.z.mask(found.id % 10 == 0)
    found["w"] = 1 + found.id % 3
    # Row 0 is alone at its death, and its risk is lost among those of the rows yet to enter.
    found["entry"], found["albumin"] = 1.0, -np.clip(x, -3, 3)
    found.loc[0, ["entry", "time", "dead", "albumin"]] = 0, 0.5, 1, 40
    return found


def saved(fit, rows, folder):
    path = str(folder / "fit.rds")
    pb.r(
        f"function(d, path) {{ f <- suppressWarnings({fit}); rm(d); saveRDS(f, path) }}", rows, path
    )
    return path


TT = "tt = function(x, t, ...) x * log(t + 1)"


@pytest.mark.parametrize("has_data", [True, False])
@pytest.mark.parametrize(
    ("fit", "cause"),
    [
        ("coxph(Surv(time) ~ x + ridge(z, theta = 1e-6), d, subset = id > 0)", "caps them"),
        ("coxph(Surv(entry, time, dead) ~ albumin, d)", "powers of ten"),
        (f"coxph(Surv(start, time, dead) ~ tt(z) + strata(site), d, {TT})", "wrong risk sets"),
        ("coxph(Surv(time, dead) ~ pspline(z), d, ties = 'exact')", "used Breslow's"),
        ("coxph(Surv(start, time, dead) ~ ridge(z, theta = 1), d, weights = w)", "Efron's method"),
        ("{l <- list(Surv(time, cause) ~ gappy, 1:2 ~ w); coxph(l, d, id = id)}", "wrong subjects"),
        (f"coxph(Surv(time, dead) ~ tt(z), d, robust = TRUE, {TT})", "copies"),
    ],
)
def test_a_saved_fit_that_only_a_new_one_could_mend_warns(rows, tmp_path, fit, cause, has_data):
    path = saved(fit, rows, tmp_path)
    with pytest.warns(pb.RWarning, match=f"fit it again.*{cause}"):
        read = pb.read_rds(path, data=rows if has_data else None)
    stored = pb.r("function(path) unname(coef(readRDS(path)))", path)
    assert read.coef.to_numpy() == pytest.approx(stored)


@pytest.mark.parametrize(
    "fit",
    [
        "survreg(Surv(time, time + 2, type = 'interval2') ~ z, d, robust = TRUE)",
        "survreg(Surv(time, dead) ~ pspline(z) + offset(w / 10), d)",
    ],
)
def test_a_parametric_fit_that_needs_its_data_says_so(rows, tmp_path, fit):
    path = saved(fit, rows, tmp_path)
    with pytest.warns(pb.RWarning, match="with `data`"):
        pb.read_rds(path)
    assert pb.read_rds(path, data=rows).warnings == ()


@pytest.mark.parametrize(
    ("fit", "formula"),
    [
        ("coxph(Surv(time, dead) ~ offset(z), d, ties = 'exact')", "Surv(time, dead) ~ offset(z)"),
        ("coxph(Surv(start, id, dead) ~ z, d, ties = 'exact')", "Surv(start, id, dead) ~ z"),
    ],
)
def test_exact_fits_that_survival_builds_wrongly_open_as_ours(rows, tmp_path, fit, formula):
    read = pb.read_rds(saved(fit, rows[1:], tmp_path), data=rows[1:])
    ours = pb.coxph(formula, rows[1:], ties="exact")
    assert read.residuals().tolist() == pytest.approx(ours.residuals().tolist())


def test_a_list_of_formulas_on_incomplete_rows_is_repaired_given_its_data(rows, tmp_path):
    rows = rows.assign(family=rows.id // 4)
    fit = "coxph(list(Surv(time, cause) ~ gappy, 1:2 ~ w), d, id = id, cluster = family)"
    path = saved(fit, rows, tmp_path)
    with pytest.warns(pb.RWarning, match="wrong subjects.*with `data`"):
        as_saved = pb.read_rds(path)
    complete = pb.coxph(
        ["Surv(time, cause) ~ gappy", "1:2 ~ w"], rows.dropna(), id="id", cluster="family"
    )
    assert as_saved.se.tolist() != pytest.approx(complete.se.tolist())
    assert pb.read_rds(path, data=rows).se.tolist() == pytest.approx(complete.se.tolist())


def test_our_own_fits_of_those_models_are_not_doubted(rows, tmp_path):
    tt = {"tt": "function(x, t, ...) x * log(t + 1)"}
    for fit in (
        pb.coxph("Surv(start, time, dead) ~ tt(z) + strata(site)", rows, **tt),
        pb.coxph("Surv(time, dead) ~ tt(z)", rows, robust=True, **tt),
        pb.coxph(["Surv(time, cause) ~ gappy", "1:2 ~ w"], rows, id="id"),
    ):
        for data in None, rows:
            read = pb.read_rds(fit.to_rds(tmp_path / "fit.rds"), data=data)
            assert read.warnings == ()
            assert read.se.tolist() == pytest.approx(fit.se.tolist())
