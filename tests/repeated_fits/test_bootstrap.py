import numpy as np
import pandas as pd
import pytest
from plain_r import assert_same, run_r

import pybridge as pb

Y = "Surv(time, status) ~ "
data_set = pb.datasets.survival


def copies(boot, data, replicate, unit):
    """A resample whose `unit` column tells the copies of a unit apart."""
    rows = data.iloc[boot.resample(replicate)].reset_index(drop=True)
    again = pd.Series(boot.resample(replicate)).groupby(boot.resample(replicate)).cumcount()
    return rows.assign(**{unit: rows[unit].astype(str) + "/" + again.astype(str)})


def mgus():
    data = data_set("mgus2").head(400)
    return data.assign(event=np.where(data.pstat == 1, 1, 2 * data.death))


def lung():
    data = data_set("lung")
    return data.assign(w=data.age % 3 + 0.5, id=range(228), near=data.time + data.age * 1e-9)


def centres():
    return lung().assign(centre=lambda data: data.id % 19)


LATE = "Surv(time %/% 2, near, status) ~ "
COMPETING = "Surv(ptime, factor(event)) ~ "
# The function, formula, data and options; what is drawn, and the column that names it.
FITS = {
    "rows": (pb.coxph, Y + "wt.loss + factor(ph.ecog) + strata(sex)", lung,
             {"subset": "ph.ecog < 3", "weights": "w"}, "row", "id"),
    "near ties": (pb.coxph, "Surv(near, status) ~ sex + offset(w)", lung, {}, "row", "id"),
    "subjects": (pb.coxph, "Surv(tstart, tstop, status) ~ treat + age", lambda: data_set("cgd"),
                 {"id": "id"}, "subject", "id"),
    "clusters": (pb.coxph, Y + "age + cluster(inst)", lung, {"ties": "breslow"}, "cluster", "inst"),
    "frailty": (pb.coxph, Y + "rx + frailty(litter, theta = 1)", lambda: data_set("rats"), {},
                "frailty group", "litter"),
    "pairs": (pb.coxph, Y + "trt + strata(id)", lambda: data_set("diabetic"), {},
              "matched set", "id"),
    "clogit": (pb.clogit, "case ~ induced + strata(stratum)", lambda: pb.r("infert"), {},
               "matched set", "stratum"),
    "centres": (pb.coxph, Y + "age + strata(centre)", centres, {"id": "id"}, "stratum", "centre"),
    "entry, strata": (pb.coxph, LATE + "wt.loss + offset(w / 9) + strata(ph.ecog)", lung,
                      {"weights": "w"}, "row", "id"),
    "entry, centres": (pb.coxph, LATE + "age + strata(centre)", centres, {}, "stratum", "centre"),
    "centres, exact": (pb.coxph, Y + "age + strata(centre)", centres,
                       {"ties": "exact"}, "stratum", "centre"),
    "pairs of clusters": (pb.coxph, Y + "trt + strata(id) + cluster(paste(id, eye))",
                          lambda: data_set("diabetic"), {}, "stratum", "id"),
    "weibull": (pb.survreg, Y + "wt.loss + strata(sex)", lung, {"cluster": "inst"},
                "cluster", "inst"),
    "intervals": (pb.survreg, "Surv(time, time + 30 / (status - 1), type = 'interval2') ~ age",
                  lung, {"dist": "loglogistic", "weights": "w"}, "row", "id"),
    "fixed scale": (pb.survreg, "Surv(time, status, type = 'left') ~ sex + offset(w / 9)", lung,
                    {"dist": "lognormal", "scale": 2, "subset": "age > 50"}, "row", "id"),
    "t errors": (pb.survreg, Y + "sex", lung, {"dist": "t"}, "row", "id"),
    "fine-gray": (pb.crr, COMPETING + "hgb + strata(sex)", mgus, {"etype": 2}, "row", "id"),
    "states": (pb.coxph, [COMPETING + "age", "1:3 ~ hgb"], mgus, {"id": "id"}, "subject", "id"),
}  # fmt: skip


@pytest.mark.parametrize("kind", FITS)
def test_a_replicate_is_the_fit_to_its_resample(kind):
    function, formula, make_data, options, unit, column = FITS[kind]
    data = make_data()
    fit = function(formula, data, **options)
    boot = pb.bootstrap(fit, 3, seed=4)
    assert boot.unit == unit
    assert boot.tidy()["estimate"].equals(fit.tidy()["estimate"])
    for replicate in range(3):
        rows = copies(boot, data, replicate, column)
        assert rows[column].nunique() == boot.glance()["n_units"].item()
        expected = function(formula, rows, **options).tidy()["estimate"]
        np.testing.assert_allclose(boot.replicates.loc[replicate], expected, rtol=1e-7)


def test_replicates_of_many_matched_sets_centre_on_the_estimate():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(100, 11))
    risk = x + rng.gumbel(size=x.shape)
    cases = risk == risk.max(axis=1, keepdims=True)
    data = pd.DataFrame({"x": x.ravel(), "case": cases.ravel(), "set": np.arange(1100) // 11})
    fit = pb.clogit("case ~ x + strata(set)", data, method="breslow")
    boot = pb.bootstrap(fit, 200)
    assert "of 100 strata" in str(boot)
    assert abs(boot.tidy()["bias"].item()) < 0.3 * fit.se.item()  # it is over 1 if rows are drawn


def test_too_few_replicates_give_no_percentiles_and_too_few_units_get_a_note(lung):
    fit = pb.coxph(Y + "age", lung)
    enough, few = pb.bootstrap(fit, 39), pb.bootstrap(fit, 38)
    assert enough.tidy()["conf_low"].item() == pytest.approx(enough.replicates["age"].min())
    assert enough.tidy(conf_level=0.99)["conf_low"].isna().all()
    assert few.tidy()[["conf_low", "conf_high"]].isna().all(axis=None)
    assert few.tidy(interval="wald")["conf_low"].notna().all()
    assert "too few" in str(few)
    assert "unreliable" not in str(few)
    assert "only 2 clusters" in str(pb.bootstrap(pb.coxph(Y + "age", lung, cluster="sex"), 2))
    with pytest.raises(pb.OptionError, match="0 to 37"):
        few.resample(38)


def test_the_table_is_rs_summary_of_the_same_resamples(lung):
    boot = pb.bootstrap(pb.coxph(Y + "age + sex", lung), 45)
    drawn = pd.DataFrame({number: boot.resample(number) + 1 for number in range(45)})
    loop = (
        "b <- t(sapply(drawn, function(i) coef(coxph(Surv(time, status) ~ age + sex, lung[i, ]))))"
    )
    wanted = {
        "std_error": "apply(b, 2, sd)",
        "conf_low": "exp(apply(b, 2, quantile, 0.05, type = 6))",
        "conf_high": "exp(apply(b, 2, quantile, 0.95, type = 6))",
        "bias": "colMeans(b) - coef(coxph(Surv(time, status) ~ age + sex, lung))",
    }
    for column, expected in run_r(wanted, loop, {"drawn": drawn}).items():
        assert_same(boot.tidy(True, 0.9)[column], expected)
    wald = boot.tidy(interval="wald")
    np.testing.assert_allclose(wald.conf_high - wald.estimate, 1.959964 * wald.std_error)


def test_a_replicate_depends_only_on_the_seed_and_its_number(lung):
    fit = pb.coxph(Y + "age", lung)
    few, many = pb.bootstrap(fit, 7, seed=1), pb.bootstrap(fit, 70, seed=1)
    assert few.replicates.equals(many.replicates.head(7))
    assert not few.replicates.equals(pb.bootstrap(fit, 7, seed=2).replicates)


def test_repeating_each_subjects_row_changes_no_replicate_if_subjects_are_drawn():
    once = pb.coxph(Y + "age + sex", lung(), ties="breslow")
    thrice = pb.coxph(Y + "age + sex", pd.concat([lung()] * 3), ties="breslow", cluster="id")
    boot = pb.bootstrap(thrice, 400)
    np.testing.assert_allclose(boot.replicates, pb.bootstrap(once, 400).replicates, atol=1e-7)
    np.testing.assert_allclose(boot.tidy()["std_error"], thrice.se, rtol=0.12)


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
def test_knots_and_centres_stay_those_of_the_whole_data(function):
    data = lung()
    basis = pb.coxph(Y + "ns(age, 2) + I(w > mean(w))", data).model_matrix()
    data[["a", "b", "c"]] = basis.to_numpy()
    written, fixed = (
        function(Y + terms, data) for terms in ("ns(age, 2) + I(w > mean(w))", "a + b + c")
    )
    np.testing.assert_allclose(*(pb.bootstrap(fit, 4).replicates for fit in (written, fixed)), 1e-6)


@pytest.mark.parametrize("function", [pb.coxph, pb.survreg])
@pytest.mark.parametrize("rare", ["A", "z"])
def test_a_replicate_without_a_level_fails_with_its_reason(function, rare):
    data = lung().assign(group=["m", "n"] * 114)
    data.loc[data.index[0], "group"] = rare  # the reference level, or the last
    with pytest.warns(pb.RWarning, match=r"\d+ of 20 replicates failed.*group"):
        boot = pb.bootstrap(function(Y + "age + group", data), 20)
    lacking = [number for number in range(20) if 0 not in boot.resample(number)]
    assert boot.failures["replicate"].tolist() == lacking
    assert boot.replicates.isna().any(axis=1).sum() == len(lacking)
    # The replicates that are left all hold that one row, so they cannot show its uncertainty.
    table = boot.tidy().set_index("term")
    blank = ["groupz"] if rare == "z" else ["groupm", "groupn"]
    assert table.loc[blank, ["std_error", "conf_low", "p_value"]].isna().all(axis=None)
    assert table.loc[["age", *["groupn"] * (rare == "z")], "std_error"].notna().all()


def test_a_replicate_with_an_infinite_estimate_fails():
    data = lung()
    exposed = [0, *np.flatnonzero(data.status == 1)[:25]]  # only the first of them has an event
    data["x"] = data["id"].isin(exposed)
    with pytest.warns(pb.RWarning, match="xTRUE is not finite"):
        boot = pb.bootstrap(pb.coxph(Y + "x", data), 20)
    assert boot.failures["replicate"].tolist() == [
        i for i in range(20) if 0 not in boot.resample(i)
    ]


def test_an_aliased_term_stays_missing_and_fails_no_replicate(lung):
    boot = pb.bootstrap(pb.coxph(Y + "age + I(2 * age)", lung), 5)
    assert boot.failures.empty
    assert boot.tidy()["std_error"].isna().tolist() == [False, True]


def test_what_cannot_be_bootstrapped_is_refused(lung):
    with pytest.raises(pb.OptionError, match="takes a fit"):
        pb.bootstrap(pb.survfit(Y + "sex", lung))
    with pytest.raises(pb.OptionError, match="no coefficient"):
        pb.bootstrap(pb.coxph(Y + "1", lung))
    with pytest.raises(pb.OptionError, match="replicates must be"):
        pb.bootstrap(pb.coxph(Y + "age", lung), 1)
    with pytest.raises(pb.OptionError, match="every resample has other groups"):
        pb.bootstrap(pb.coxph(Y + "age + frailty(inst, theta = 1, sparse = FALSE)", lung))
