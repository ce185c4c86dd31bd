"""Features that went wrong where they met: subsets, levels, strata, new data and exports."""

import contextlib
import gzip
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plain_r import assert_same, run_r

import pybridge as pb
from pybridge.bridge import find_runtime

Y = "Surv(time, status) ~ "


@pytest.fixture
def staged(lung):
    stage = pd.Categorical.from_codes(lung.index % 3, ["low", "II", "High"], ordered=True)
    return lung.assign(stage=stage)


def test_a_subset_on_a_column_that_loses_a_level(lung):
    fit = pb.coxph(Y + "factor(ph.ecog) + age", lung, subset="ph.ecog < 3")
    filtered = pb.coxph(Y + "factor(ph.ecog) + age", lung[lung["ph.ecog"] < 3])
    assert_allclose(fit.glance().concordance, filtered.glance().concordance)
    assert_allclose(fit.residuals().dropna(), filtered.residuals())
    assert_allclose(pb.cox_zph(fit).table, pb.cox_zph(filtered).table)
    assert "n= 226" in fit.summary()


def test_that_subset_with_clusters_and_in_the_script(lung, tmp_path):
    subset = "ph.ecog < 3 | sex == 2"
    fit = pb.coxph(Y + "factor(ph.ecog) + age", lung, subset=subset, cluster="inst")
    assert_allclose(np.exp(fit.coef), [1.4302, 2.3623, 1.0109], atol=5e-5)
    script = fit.to_r_script(tmp_path).as_posix()
    code = f'capture.output(source("{script}", chdir = TRUE)); c(coef(fit), fit$n)'
    assert_same([*fit.coef, 225], run_r({"x": code})["x"])
    assert_allclose(pb.read_rds(fit.to_rds(tmp_path / "fit.rds"), lung).coef, fit.coef)


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg, pb.survfit, pb.survdiff])
def test_an_ordered_column_keeps_its_order_in_the_subset(staged, function):
    result = function(Y + "stage", staged, subset="stage >= 'II' | sex == 2")
    assert result.rows.used.tolist() == ((staged.stage >= "II") | (staged.sex == 2)).tolist()


def test_other_terms_see_a_column_as_it_was_given(staged):
    rows = staged.assign(code=staged.stage.cat.codes + 1, late=staged.stage >= "High")
    fits = [
        pb.coxph(Y + f"stage + {terms}", rows, subset="stage != 'low'")
        for terms in (
            "I(age * as.numeric(stage)) + sex:I(stage > 'II')",
            "I(age * code) + sex:late",
        )
    ]
    assert_allclose(fits[0].coef, fits[1].coef)
    assert_allclose(fits[0].predict(rows[1:3]), fits[1].predict(rows[1:3]))


def test_weights_and_terms_can_share_a_column(lung):
    rows = lung.assign(k=lung["ph.ecog"] + 1)
    fit = pb.coxph(Y + "factor(k)", rows, weights="k", subset="k < 4", cluster="inst")
    filtered = pb.coxph(Y + "factor(k)", rows[rows.k < 4], weights="k", cluster="inst")
    assert_allclose(fit.tidy().iloc[:, 1:], filtered.tidy().iloc[:, 1:])


def test_update_and_step_know_a_term_by_the_name_that_the_user_gave(lung):
    fit = pb.coxph(Y + "sex + cut(wt.loss, c(-99, -50, 5, 99))", lung)
    assert list(fit.update(". ~ . - cut(wt.loss, c(-99, -50, 5, 99))").coef.index) == ["sex"]
    assert list(pb.step(fit, k=4).coef.index) == ["sex"]


@pytest.mark.parametrize(
    ("terms", "subset", "cause"),
    [
        ("age", "arm > 1 | sex == 2", "is a categorical"),
        ("age", "stage >= 'III' | sex == 2", 'no row has the value "III"'),
        ("age", "stage != 'high'", 'Did you mean "High"'),
        ("age", "runif(228) < 0.5", "random"),
        ("jitter(age)", None, "random"),
    ],
)
def test_an_expression_that_r_would_misread_is_refused(staged, terms, subset, cause):
    rows = staged.assign(arm=pd.Categorical(staged.index % 3))
    with pytest.raises(pb.DataError, match=cause):
        pb.coxph(Y + terms, rows, subset=subset)


@pytest.mark.parametrize("event", ['== "DECEASED"', '%in% c("deceased")', '== "Dead"', "== 1"])
@pytest.mark.parametrize("kind", [object, "category"])
def test_a_status_that_no_row_has_is_refused_with_the_values(lung, event, kind):
    rows = lung.assign(status=lung.status.map({1: "0:LIVING", 2: "1:DECEASED"}).astype(kind))
    with pytest.raises(pb.DataError, match='"1:DECEASED"'):
        pb.survfit(f"Surv(time, status {event}) ~ sex", rows)


def test_a_group_without_the_event_still_has_a_flat_curve(lung):
    alive = lung.assign(status="alive")
    assert (pb.survfit('Surv(time, status == "dead") ~ 1', alive).tidy().estimate == 1).all()


@pytest.mark.parametrize("strata", ["sex", "factor(sex)", "sex > 1", "sex > mean(sex)", "sex + 1"])
def test_new_rows_get_the_curve_of_their_own_stratum(lung, strata):
    new = pd.DataFrame({"sex": [2, 1], "age": [50, 75]})
    fit, plain = (pb.coxph(Y + f"age + strata({term})", lung) for term in (strata, "sex"))
    assert pb.survfit(fit, newdata=new).median().estimate.tolist() == [473, 222]
    assert_allclose(fit.survival(new, times=[300]), plain.survival(new, times=[300]))


@pytest.mark.parametrize(
    "term",
    [
        "ns(rank(age), 2)", "poly(rank(age), 2)", "pspline(rank(age))", "cumsum(age)",
        "I(rank(age) > 200)", "I(age - ave(age, sex))", "sex + strata(cut(age, 2))",
    ],
)  # fmt: skip
def test_a_term_that_depends_on_other_rows_is_refused_inside_any_other(lung, term):
    with pytest.raises(pb.DataError, match="depends on the other rows"):
        pb.coxph(Y + term, lung).predict(lung[:1])


def test_a_row_of_weight_zero_is_no_part_of_a_curve():
    rows = pd.DataFrame({"time": [1, 2, 3, 4, 50], "status": [1, 0, 1, 0, 1], "w": [1, 1, 1, 1, 0]})
    curves = pb.survfit(Y + "1", rows, weights="w")
    pd.testing.assert_frame_equal(curves.tidy(), pb.survfit(Y + "1", rows[:4]).tidy())
    assert (curves.n, curves.nevent, curves.at(10).estimable[0]) == (4, 2, False)


@pytest.mark.parametrize("runner", [["fit.R"], ["-e", "source('fit.R')"]])
def test_the_script_gives_the_same_numbers_in_any_locale(lung, tmp_path, runner):
    rows = lung.assign(größe=np.array(["Ärzte", "andere", "体重"])[lung.index % 3])
    fit = pb.coxph(Y + "größe + age", rows, subset="größe != '体重' | sex == 1")
    fit.to_r_script(tmp_path)
    runtime = find_runtime()
    printed = subprocess.run(
        [runtime.rscript, "--vanilla", *runner],
        cwd=tmp_path,
        env={**runtime.environment(), "LC_ALL": "C", "LANG": "C"},
        capture_output=True,
        check=True,
    ).stdout.decode()
    assert f"n= {fit.n}," in printed
    assert all(f"{value:.5f}"[:-1] in printed for value in fit.coef)


@pytest.mark.parametrize("terms", [". - name", "age + name - name"])
def test_no_export_holds_a_column_that_the_model_does_not_use(lung, tmp_path, terms):
    rows = lung[["time", "status", "age"]].assign(name=["Ann Example", None, 7] * 76)
    fit = pb.coxph(Y + terms, rows, robust=True)
    fit.to_rds(tmp_path / "fit.rds")
    fit.to_r_script(tmp_path)
    for name in "fit.rds", "data.rds":
        assert b"Example" not in gzip.decompress((tmp_path / name).read_bytes())
    assert "name" not in fit.r_script()
    assert (fit.n, list(fit.data), fit.update().n) == (228, ["time", "status", "age"], 228)
    assert fit.formula == Y + terms


def test_competing_events_show_those_still_free_of_any_event():
    cause = pd.Categorical(list("abcabc"), list("cab"))
    curves = pb.survfit(Y + "1", pd.DataFrame({"time": range(1, 7), "status": cause}))
    assert curves.tidy().n_risk.tolist() == [6, 5, 4, 3, 2, 1] * 3
    assert curves.at(2.5).n_risk.tolist() == [4] * 3


def test_curves_state_their_intervals_and_the_two_readings_of_a_median():
    times = [54, 75, 77, 84, 87, 92, 103, 105, 112, 118]
    rows = pd.DataFrame({"time": times, "status": [1] * 5 + [0] * 5})
    shown = repr(pb.survfit(Y + "1", rows, conf_int=0.9, conf_type="log-log"))
    assert "90% confidence intervals, by the log-log method" in shown
    assert "two readings" in shown
    assert "two readings" not in repr(pb.survfit(Y + "1", rows[:7]))


def test_a_concordance_without_pairs_says_why():
    rows = pd.DataFrame({"time": [1, 2, 3], "status": [0, 0, 1], "x": [1, 2, 3]})
    found = pb.concordance(Y + "x", rows)
    assert np.isnan(found.concordance)
    assert "no pair of rows can be compared" in repr(found)


def test_a_contrast_may_be_all_zeros(lung):
    weights = pd.DataFrame({"sex": [0, 1]}, index=["men", "women"])
    table = pb.coxph(Y + "sex", lung).contrast(weights, exponentiate=True)
    assert table.loc[0, ["estimate", "conf_low", "conf_high"]].tolist() == [1, 1, 1]


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
@pytest.mark.parametrize("term", ["factor(sex)", "factor(sex, labels = c('m', 'f'))"])
def test_new_data_for_a_factor_made_in_the_formula(lung, function, term):
    fit, women = function(Y + term, lung), lung[lung.sex == 2]
    for rows in women, women.astype({"sex": "category"}), women.astype({"sex": int}):
        assert_allclose(fit.predict(rows), fit.predict()[women.index])
    with pytest.raises(pb.DataError, match='level "3"'):
        fit.predict(women.assign(sex=3))


def test_fits_on_the_same_rows_are_compared_under_any_index(lung):
    small, large = pb.coxph(Y + "age", lung), pb.coxph(Y + "age + sex", lung)
    other = pb.coxph(Y + "age + sex", lung[::-1].set_axis(range(1000, 1228)))
    assert_allclose(pb.anova(small, other).p_value, pb.anova(small, large).p_value)
    with pytest.raises(pb.DataError, match="different strata"):
        pb.anova(*(pb.coxph(Y + f"sex + strata(age > {age})", lung) for age in (60, 65)))


def test_the_sample_reference_needs_no_strata(lung):
    fit = pb.coxph(Y + "age + strata(sex)", lung)
    assert_allclose(fit.predict(lung[["age"]], reference="sample"), fit.predict(reference="sample"))
    with pytest.raises(pb.DataError, match='no column "sex"'):
        fit.predict(lung[["age"]])


def test_survival_where_strata_interact_is_that_of_each_stratum_alone():
    veteran = pb.datasets.survival("veteran")
    large = veteran[veteran.celltype == "large"]
    found = pb.coxph(Y + "karno * strata(celltype)", veteran).survival(large, times=[50, 200])
    assert_allclose(found, pb.coxph(Y + "karno", large).survival(times=[50, 200]), rtol=1e-6)


def test_a_penalised_fit_predicts_survival(lung):
    fit = pb.coxph(Y + "pspline(age, df = 3)", lung, ties="breslow")
    assert_allclose(fit.predict(lung, "survival"), np.exp(fit.residuals() - (lung.status == 2)))


@pytest.mark.parametrize("status", ["end", "factor(word, c('none', 'dead'))"])
def test_two_levels_are_states_where_there_is_a_state_to_start_in(lung, status):
    word = lung.status.map({1: "none", 2: "dead"})
    rows = lung.assign(
        word=word, end=pd.Categorical(word, ["none", "dead"]), id=lung.index, start="ill"
    )
    curves = pb.survfit(f"Surv(time, {status}) ~ 1", rows, id="id", istate="start").at(300)
    expected = pb.survfit(Y + "1", lung).at(300).estimate[0]
    assert_allclose(curves.set_index("state").estimate[["ill", "dead"]], [expected, 1 - expected])
    with pytest.raises(pb.DataError, match=r"Write factor\(word, levels"):
        pb.survfit("Surv(time, word) ~ 1", rows, id="id", istate="start")


def test_what_has_no_meaning_is_refused(lung):
    with pytest.raises(pb.OptionError, match="each cluster for a group"):
        pb.survdiff(Y + "sex + cluster(inst)", lung)
    with pytest.raises(pb.DataError, match="score must be numbers"):
        pb.concordance(Y + "factor(ph.ecog)", lung)


STATES = "Surv(tstart, tstop, state) ~ "


@pytest.fixture(scope="module")
def transplants():
    myeloid = pb.datasets.survival("myeloid")[:200]
    events = {"death": "event(futime, death)", "sct": "event(txtime)"}
    rows = pb.tmerge(myeloid[["id", "trt", "sex"]], myeloid, "id", **events)
    codes = np.where(rows.death == 1, 2, rows.sct).astype(int)
    return rows.assign(
        state=pd.Categorical.from_codes(codes, ["none", "sct", "death"]),
        x=np.cos(rows.id), w=1 + rows.id % 3 / 2, gappy=np.sin(rows.id).mask(rows.id % 9 == 0),
    )  # fmt: skip


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (STATES + "trt + x", {}),
        (STATES + "trt + x", {"weights": "w"}),
        (STATES + "trt + x + strata(sex)", {"subset": "id > 5"}),
        ([STATES + "x", "1:3 + 2:3 ~ 1 / shared"], {}),
        ([STATES + "1", "1:3 + 2:3 ~ x / common + shared"], {}),
        ([STATES + "gappy", "1:2 ~ trt"], {}),
    ],
)
def test_every_method_of_a_multi_state_fit_works_or_refuses(
    transplants, tmp_path, formula, options
):
    fit, new = pb.coxph(formula, transplants, id="id", **options), transplants[:2]
    methods = [
        fit.glance, fit.summary, fit.augment, fit.model_matrix, fit.predict, fit.residuals,
        fit.coef_by_transition, lambda: fit.predict(new), lambda: fit.residuals("dfbeta"),
        lambda: pb.anova(fit), lambda: pb.anova(fit, fit), lambda: pb.step(fit),
        lambda: pb.cox_zph(fit), lambda: pb.concordance(fit), lambda: pb.basehaz(fit),
        lambda: pb.survfit(fit, new).rmean(500),
    ]  # fmt: skip
    for method in methods:
        with contextlib.suppress(pb.OptionError):
            assert method() is not None
    assert_allclose(pb.read_rds(fit.to_rds(tmp_path / "fit.rds")).coef, fit.coef)


def test_shared_baselines_give_curves_only_where_the_origin_does_not_matter(transplants):
    def curves(later, shift):
        rows = transplants.assign(x=transplants.x + shift)
        return pb.survfit(pb.coxph([STATES + "x", later], rows, id="id"), rows[:1]).at(300).estimate

    common = "1:3 + 2:3 ~ x / common + shared"
    assert_allclose(curves(common, 0), curves(common, 10))
    with pytest.raises(pb.OptionError, match="covariates' origin"):
        curves("1:3 + 2:3 ~ 1 / shared", 0)


def test_a_fit_from_r_whose_subset_leaves_out_a_text_level_is_read(lung, tmp_path):
    rows = lung.assign(arm=np.array(["b", "A", "c"])[lung.index % 3])
    path = (tmp_path / "fit.rds").as_posix()
    code = f"""
        d$arm <- as.character(d$arm)
        fit <- coxph(Surv(time, status) ~ arm + age, d, subset = arm != "c")
        saveRDS(fit, "{path}"); cox.zph(fit)$table
    """
    expected = run_r({"test": code}, frames={"d": rows})["test"]
    assert_same(pb.cox_zph(pb.read_rds(path, rows)).table, expected)


@pytest.mark.parametrize(
    ("formula", "subset"),
    [
        (Y + "age", "entry > as.Date('2002-01-01')"),
        (Y + "I(entry > as.Date('2002-01-01'))", None),
    ],
)
def test_a_timestamp_cannot_meet_a_date(lung, formula, subset):
    rows = lung.assign(entry=pd.Timestamp("2000-01-01") + pd.to_timedelta(lung.index * 7, "D"))
    with pytest.raises(pb.DataError, match="days with seconds"):
        pb.coxph(formula, rows, subset=subset)
    fit = pb.coxph(Y + "age", rows, subset="as.Date(entry) > as.Date('2002-01-01')")
    assert fit.n == (rows.entry > "2002-01-01").sum()
