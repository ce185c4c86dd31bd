import pickle
import re
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from plain_r import assert_same, run_r

import pybridge as pb
from pybridge.repeated_fits.marker_table import marker_blocks

Y = "Surv(time, status) ~ "
NUMBERS = ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]


def cohort(n=120):
    rng = np.random.default_rng(5)
    time = rng.integers(2, 40, n).astype(float)
    return pd.DataFrame(
        {
            "time": time,
            "near": time + rng.choice([0, 2e-7, 4e-7], n),  # ties chain through the middle value
            "entry": rng.uniform(0, 0.9, n) * time,
            "rounded": time + 1e-12 * (np.arange(n) % 3),
            "status": rng.random(n) < 0.7,
            "age": np.where(rng.random(n) < 0.05, np.nan, rng.normal(60, 9, n)),
            "stage": rng.choice(["I", "II", "III"], n),
            "site": rng.integers(0, 3, n),
            "w": rng.integers(1, 4, n),
            "share": np.where(np.arange(n) < 6, 0.5, 1),
            "family": np.r_[0, 0, 0, 0, 1 : n - 3],
            "ward": rng.integers(0, 25, n),
        }
    )


def markers_of(data):
    rng, n = np.random.default_rng(6), len(data)

    def draw():
        return pd.Series(rng.normal(size=n))

    letters = pd.Series(rng.choice(["b", "A", "c"], n))
    columns = {
        "whole": draw(),
        "HLA-A `2`": draw().mask(rng.random(n) < 0.2),
        "count": pd.Series(rng.integers(0, 3, n), dtype="Int8").mask(rng.random(n) < 0.1),
        "flag": (draw() > 0).astype("boolean").mask(rng.random(n) < 0.1),
        "text": letters.mask(rng.random(n) < 0.1),
        "blank": letters.mask(rng.random(n) < 0.1, " "),
        "ordered": pd.Categorical(letters, ["none", "c", "b", "A"], ordered=True),
        "same_levels": pd.Categorical(letters[::-1], ["none", "c", "b", "A"], ordered=True),
        "other_order": pd.Categorical(letters, ["b", "c", "A"]),
        "blank_level": pd.Categorical(letters.mask(data.index < 9, "")),
        "no_reference": draw().mask(data.stage == "I"),
        "no_level": draw().mask(data.stage == "III"),
        "one_level": draw().mask(data.stage != "II"),
        "no_stratum": draw().mask(data.site == 0),
        "no_middle": draw().mask(np.isclose(data.near - data.time, 2e-7)),
        "no_first_rows": draw().mask(data.index < 6),
        "by_site": data.site * 0.1 + 0.7,
        "twice_age": data.age * 2,
        "constant": 0.1,
        "absent": np.nan,
        "infinite": draw().mask(data.index == 9, np.inf),
        "no_events": draw().mask(data.status),
        "separates": (~data.status & (data.time > 25)).astype(int),
        "nul": letters + "\0",
        "mixed": pd.Series([1.5, "low"] * (n // 2)),
    }
    return pd.DataFrame(columns)


def quietly(function, *arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pb.PybridgeWarning)
        return function(*arguments, **options)


MODELS = {
    "alone": (Y + "1", {}),
    "factor": (Y + "age * stage", {"ties": "breslow"}),
    "strata": (Y + "ns(age, 2) + offset(w / 9) + strata(site)", {"weights": "w"}),
    "subset": (Y + "stage + strata(site)", {"subset": "age > 52", "cluster": "ward"}),
    "entry": ("Surv(entry, time, status) ~ age + stage + strata(site)", {}),
    "entry, clusters": ("Surv(entry, time, status) ~ age + cluster(ward)", {"weights": "w"}),
    "near ties": ("Surv(near, status) ~ age", {}),
    "rounding": ("Surv(floor(entry), rounded, status) ~ age + strata(site)", {}),
    "fractions": (Y + "age", {"weights": "share"}),
    "id": (Y + "age", {"id": "family"}),
    "entry, fractions": ("Surv(entry, time, status) ~ age", {"weights": "share"}),
    "id, fractions": (Y + "age", {"id": "ward", "weights": "share"}),
    "exact": (Y + "age", {"ties": "exact"}),
    "frailty": (Y + "frailty(ward, theta = 0.2) + age", {}),
}


@pytest.mark.parametrize("model", MODELS)
def test_each_markers_row_is_that_of_its_own_model(model):
    formula, options = MODELS[model]
    data = cohort()
    markers = markers_of(data)
    table = quietly(pb.coxph_each, formula, data, markers, **options).tidy()
    assert table["column"].unique().tolist() == markers.columns.tolist()
    for name, rows in table.groupby("column"):
        term = name if name.isidentifier() else "`" + name.replace("`", "\\`") + "`"
        both = data.assign(**{name: markers[name]})
        if rows["n"].isna().all():
            with pytest.raises(pb.PybridgeError, match=re.escape(rows["failure"].item())):
                quietly(pb.coxph, f"{formula} + {term}", both, **options)
            assert rows["failure"].item()
            continue
        fit = quietly(pb.coxph, f"{formula} + {term}", both, **options)
        single = fit.tidy().query("term.str.startswith(@term)")
        assert rows["term"].tolist() == single["term"].tolist()
        np.testing.assert_allclose(rows[NUMBERS], single[NUMBERS], rtol=1e-8, err_msg=name)
        assert {*zip(rows["n"], rows["n_events"], strict=True)} == {(fit.n, fit.nevent)}
        assert (rows["failure"] != "").tolist() == single["estimate"].isna().tolist()
        assert set(rows["warning"]) == {" ".join(fit.warnings)}


def test_the_table_equals_a_loop_in_r_and_only_fitted_markers_count_as_tests(lung):
    names = ["ph.ecog", "meal.cal", "wt.loss", "pat.karno"]
    loop = f"""found <- sapply(c("{'", "'.join(names)}"), function(name) coef(summary(coxph(
        reformulate(c("age", "strata(sex)", name), "Surv(time, status)"), lung)))[name, ])"""
    wanted = {"estimate": "found[1, ]", "std_error": "found[3, ]", "p_value": "found[5, ]"}
    in_r = run_r(wanted | {"p_adjusted": "p.adjust(found[5, ], 'BH')"}, loop)
    with pytest.warns(pb.RWarning, match="1 marker could not be fitted.*'one': It is constant"):
        fits = pb.coxph_each(Y + "age + strata(sex)", lung.assign(one=1), [*names, "one"])
    for column, expected in in_r.items():
        assert_same(fits.tidy()[column][:4], expected)
    assert fits.failures["column"].tolist() == ["one"]
    assert fits.glance()[["n_markers", "n_failed", "n_tests"]].iloc[0].tolist() == [5, 1, 4]


def test_every_kind_of_marker_table_gives_the_same_numbers(lung):
    markers = lung[["wt.loss", "meal.cal"]]
    expected = pb.coxph_each(Y + "age", lung, markers.columns).tidy()[NUMBERS]
    longer = pd.concat([markers, markers.set_axis(markers.index + 999)]).sample(frac=1)
    tables = longer, markers.to_numpy(), pl.from_pandas(markers), pa.table(markers), dict(markers)
    arrays = {name: column.to_numpy() for name, column in markers.items()}
    for table in *tables, dict(longer), arrays:
        assert pb.coxph_each(Y + "age", lung, table).tidy()[NUMBERS].equals(expected)
    in_polars = pb.coxph_each(Y + "age", pl.from_pandas(lung), markers.columns)
    assert in_polars.tidy()[NUMBERS].equals(expected)


def test_thousands_of_markers_get_the_rows_that_a_few_do():
    data = cohort()
    few = markers_of(data)[["whole", "count", "ordered", "flag", "text"]]
    many = pd.concat([few.add_suffix(f"_{copy}") for copy in range(400)], axis=1)
    expected = pb.coxph_each(Y + "age + strata(site)", data, few).tidy()[[*NUMBERS, "n"]]
    found = pb.coxph_each(Y + "age + strata(site)", data, many, n_jobs=1).tidy()[[*NUMBERS, "n"]]
    assert found.equals(pd.concat([expected] * 400, ignore_index=True))


def test_on_a_timeline_a_missing_marker_has_its_last_value(lung):
    start = lung.assign(id=lung.index, day=0, status=0)
    later = start.assign(**{"meal.cal": np.nan})
    ends = later.assign(day=lung["time"], status=lung["status"] - 1)
    visits = pd.concat([start, later.assign(day=4), ends], ignore_index=True)
    row = pb.coxph_each("Surv2(day, status) ~ age", visits, "meal.cal", id="id").tidy()
    assert row["estimate"].item() == pytest.approx(
        pb.coxph(Y + "age + meal.cal", lung).coef["meal.cal"]
    )


def test_a_marker_that_is_in_the_formula_has_its_coefficient_there(lung):
    fit = pb.coxph(Y + "age + sex", lung)
    own = pb.coxph_each(Y + "age + sex", lung, "age").tidy()
    assert own["estimate"].item() == pytest.approx(fit.coef["age"])
    other = quietly(pb.coxph_each, Y + "age + sex", lung, pd.DataFrame({"age": lung["wt.loss"]}))
    assert "another column of this name" in other.failures["failure"].item()


@pytest.mark.parametrize(
    ("formula", "markers", "message"),
    [
        (Y + "age", lambda lung: ["sexx"], "no column 'sexx'.*'sex'"),
        (Y + "age", lambda lung: [], "no markers"),
        (Y + "age", lambda lung: 3, "list of the data's column names"),
        (Y + "age", lambda lung: lung[["sex"]].iloc[1:], "matched.*by the index.*lacks"),
        (Y + "age", lambda lung: lung[["sex"]].to_numpy().T, "1 rows, but the data has 228"),
        (Y + "age", lambda lung: lung[["sex", "sex"]], "2 columns named 'sex'"),
        (Y + ".", lambda lung: ["sex"], "dot"),
        ("Surv(time, factor(ph.ecog)) ~ age", lambda lung: ["sex"], "one kind of event"),
    ],
)
def test_a_request_that_no_marker_could_meet_is_an_error(lung, formula, markers, message):
    with pytest.raises(pb.PybridgeError, match=message):
        pb.coxph_each(formula, lung, markers(lung))


def test_the_marker_table_is_never_copied_whole(monkeypatch):
    monkeypatch.setattr("pybridge.repeated_fits.marker_table.MOST_MARKERS_IN_BLOCK", 20)
    data = cohort(1500)
    values = np.random.default_rng(0).normal(size=(1500, 800))
    markers = pd.DataFrame(values).add_prefix("g")
    wide = pd.concat([data, markers], axis=1)
    tracemalloc.start()
    fits = pb.coxph_each(Y + "1", wide, markers.columns, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 4
    assert len(pickle.dumps(fits)) < values.nbytes / 20
    block = marker_blocks(wide, markers.columns, wide.index)[0]
    assert len(pickle.dumps(block)) < values.nbytes / 20
