"""Multi-state and tt() fits where survival is wrong, against one ordinary fit for each part."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plain_r import run_r

import pybridge as pb

ORDER = ["censored", "relapse", "death"]
STATES = "Surv(start, stop, entered) ~ "


@pytest.fixture
def illness():
    """Death comes before relapse among the levels, as it does in the alphabet."""
    rng = np.random.default_rng(4)
    first = pd.DataFrame({
        "id": range(120), "x": rng.normal(size=120), "start": 0, "stop": rng.integers(1, 15, 120),
        "entered": rng.choice(["censored", "death", "relapse"], 120), "at": "well",
    })  # fmt: skip
    ill = first[first.entered == "relapse"].assign(start=first.stop, at="relapse")
    ill["stop"] += rng.integers(1, 15, len(ill))
    ill["entered"] = rng.choice(["censored", "death"], len(ill))
    return pd.concat([first, ill], ignore_index=True).astype({"entered": "category"})


@pytest.mark.parametrize("options", [{}, {"istate": "at"}])
def test_a_final_state_may_come_before_a_passing_one(illness, options):
    fit = pb.coxph(STATES + "x", illness, id="id", **options)
    assert fit.states[1:] == ("relapse", "death")
    assert "numbered in the order" in " ".join(fit.notes)
    after = pb.coxph(
        "Surv(start, stop, entered == 'death') ~ x", illness, subset="start > 0", ties="breslow"
    )
    assert fit.coef["x_2:3"] == pytest.approx(after.coef["x"])


def test_numbered_transitions_are_not_renumbered(illness):
    with pytest.raises(pb.DataError, match='order "censored", "relapse", "death"'):
        pb.coxph([STATES + "x", "1:2 ~ -x"], illness, id="id")


def test_tied_events_take_breslows_steps(illness):
    first = illness[illness.start == 0]
    fit = pb.coxph("Surv(stop, entered) ~ x", first, id="id", ties="efron")
    row = pd.DataFrame({"x": [0.5]})
    hazard = 0
    for cause in "death", "relapse":
        one = pb.coxph(f"Surv(stop, entered == '{cause}') ~ x", first)
        hazard += pb.survfit(one, newdata=row, ctype=1).at([3, 8]).cumhaz.to_numpy()
    curves = pb.survfit(fit, newdata=row)
    assert_allclose(curves.at([3, 8]).query("state == '(s0)'").estimate, np.exp(-hazard))
    assert "Breslow" in " ".join(curves.notes)
    with pytest.raises(pb.OptionError, match="ctype=1"):
        pb.survfit(fit, newdata=row, ctype=2)


def test_what_a_multi_state_model_lacks_is_named(illness):
    with pytest.raises(pb.OptionError, match="needs a covariate"):
        pb.coxph(STATES + "1", illness, id="id")
    with pytest.raises(pb.OptionError, match="need `id`"):
        pb.survfit(STATES + "1", illness)


@pytest.mark.parametrize("seed", range(4))
def test_a_tt_that_ignores_time_is_the_plain_term(illness, seed):
    data = illness.sample(frac=1, random_state=seed)
    formula = "Surv(start, stop, entered != 'censored') ~ strata(id %% 5) + "
    fit = pb.coxph(formula + "tt(x)", data, tt="function(x, t, ...) x")
    assert_allclose(fit.loglik, pb.coxph(formula + "x", data).loglik)
    with pytest.raises(pb.OptionError, match="no residuals"):
        fit.residuals("schoenfeld")


def stacked(illness):
    """A row for each transition that each row is at risk of."""
    well, ill = illness[illness.start == 0], illness[illness.start > 0]
    parts = [(well, "relapse", "12"), (well, "death", "13"), (ill, "death", "23")]
    return pd.concat(
        rows.assign(event=rows.entered == end, move=move, dies=int(end == "death"))
        for rows, end, move in parts
    )


@pytest.mark.parametrize(
    ("formulas", "terms"),
    [
        (["offset(u) + strata(g) + x"], "offset(u) + x:move + strata(move, g)"),
        (["x:u + strata(g)"], "x:u:move + strata(move, g)"),
        (["x", "1:2 ~ u"], "x:move + I(ifelse(dies, 0, u)) + strata(move)"),
        (["x", "0:3 ~ u / common"], "x:move + I(ifelse(dies, u, 0)) + strata(move)"),
        (["x", "1:3 + 2:3 ~ 1 / shared"], "x:move + I(move == '23') + strata(dies)"),
        (["x", "1:2 ~ strata(g)"], "x:move + strata(move, ifelse(dies, 0, g))"),
        (["x", "2:3 ~ strata(g)"], "x:move + strata(move, ifelse(move == '23', g, 0))"),
        (
            ["x + strata(g)", "1:3 + 2:3 ~ 1 / shared"],
            "x:move + I(move == '23') + strata(dies, g)",
        ),
        (
            ["x + strata(g)", "1:2 ~ u"],
            "x:move + I(ifelse(dies, 0, u)) + strata(move, g)",
        ),
        (["x", "1:2 + 1:3 ~ -x + u"], "I(ifelse(move == '23', x, u)):move + strata(move)"),
    ],
)
@pytest.mark.parametrize("missing", [None, "x", "u", "g", "w"])
def test_transitions_are_stacked_rows(illness, formulas, terms, missing):
    data = illness.assign(
        entered=illness.entered.cat.reorder_categories(ORDER),
        u=np.sin(illness.id), g=illness.id % 3, w=1 + illness.id % 4 / 2,
    )  # fmt: skip
    if missing:
        data[missing] = data[missing].mask(data.id % 11 == 0)
    options = {"id": "id", "weights": "w", "subset": "id > 5", "ties": "breslow"}
    fit = pb.coxph([STATES + formulas[0], *formulas[1:]], data, **options)
    del options["id"]
    expected = pb.coxph(
        "Surv(start, stop, event) ~" + terms, stacked(data), cluster="id", **options
    )
    assert_allclose(np.sort(fit.coef), np.sort(expected.coef), atol=1e-6)
    assert_allclose(np.sort(fit.vcov, axis=None), np.sort(expected.vcov, axis=None), atol=1e-6)
    if "offset" not in terms:
        changes = fit.residuals("dfbeta").groupby(data.id).sum()
        assert_allclose(changes.T @ changes, fit.vcov, atol=1e-9)


def test_strata_that_would_go_to_other_transitions_are_refused(illness):
    data = illness.assign(entered=illness.entered.cat.reorder_categories(ORDER))
    with pytest.raises(pb.OptionError, match="wrong transitions"):
        pb.coxph([STATES + "x", "1:2 + 1:3 ~ 1 / shared", "2:3 ~ strata(x > 0)"], data, id="id")


def test_a_cluster_term_keeps_the_later_formulas(illness):
    data = illness.assign(
        entered=illness.entered.cat.reorder_categories(ORDER), site=illness.id % 9
    )
    fit = pb.coxph([STATES + "x + cluster(site)", "0:3 ~ x / common"], data, id="id")
    expected = pb.coxph([STATES + "x", "0:3 ~ x / common"], data, id="id", cluster="site")
    assert len(fit.coef) == 2
    assert_allclose(fit.vcov, expected.vcov)
    for formula, way_out in ("1:2 ~ cluster(site)", "`cluster`"), ("1:2 ~ offset(x)", "by itself"):
        with pytest.raises(pb.OptionError, match=way_out):
            pb.coxph([STATES + "x", formula], data, id="id")


def test_a_subset_does_not_send_the_ill_back_to_the_first_state(illness):
    with pytest.raises(pb.DataError, match="Give `istate`"):
        pb.coxph(STATES + "x", illness, id="id", subset="stop > 6")


@pytest.mark.parametrize("options", [{}, {"istate": "at"}])
def test_a_subject_may_move_in_an_incomplete_middle_row(illness, options, tmp_path):
    early = illness[illness.start == 0].assign(stop=0.5)
    early.loc[:, "entered"] = "censored"
    later = illness.assign(x=illness.x.mask((illness.start == 0) & (illness.id % 3 == 0)))
    data = pd.concat([early, later.assign(start=later.start.clip(lower=0.5))], ignore_index=True)
    fit = pb.coxph(STATES + "x", data, id="id", **options)
    rows = stacked(data.assign(start=data.start * (data["at"] != "well"), entry=data.start))
    expected = pb.coxph(
        "Surv(entry, stop, event) ~ x:move + strata(move)", rows, cluster="id", ties="breslow"
    )
    assert_allclose(fit.coef, expected.coef)
    assert_allclose(fit.vcov, expected.vcov, atol=1e-10)
    saved = pb.read_rds(fit.to_rds(tmp_path / "fit.rds"))
    assert fit.n_subjects == saved.n_subjects == 120
    row = pd.DataFrame({"x": [0]})
    live, read = (pb.survfit(one, newdata=row).at([0.75, 8]) for one in (fit, saved))
    assert_allclose(live[["n_risk", "estimate"]], read[["n_risk", "estimate"]])
    ill = data.dropna().query("at == 'relapse' and start < 8 <= stop")
    assert live.query("state == 'relapse'").n_risk.iloc[1] == len(ill)
    with pytest.raises(pb.DataError, match="do not follow on"):
        pb.survfit(STATES + "I(x > 0)", data, id="id", **options)


@pytest.mark.parametrize(
    "status", ["ordered(CNSR)", "factor(CNSR, labels = 7:9)", "factor(as.integer(CNSR))"]
)
def test_adams_codes_are_not_taken_for_states(illness, status):
    with pytest.raises(pb.DataError, match="usually means the event"):
        pb.survfit(f"Surv(stop, {status}) ~ 1", illness.assign(CNSR=illness.index % 3))


def test_an_incomplete_row_still_moves_its_subject(illness, tmp_path):
    data = illness.assign(x=illness.x.mask((illness.start == 0) & (illness.id % 3 == 0)))
    fit = pb.coxph(STATES + "x", data, id="id", subset="id > 5")
    assert_allclose(
        fit.coef, pb.coxph(STATES + "x", data, id="id", istate="at", subset="id > 5").coef
    )
    script = fit.to_r_script(tmp_path).as_posix()
    setup = f'invisible(capture.output(source("{script}", chdir = TRUE)))'
    assert_allclose(run_r({"coef": "coef(fit)"}, setup)["coef"], fit.coef)
    curves = [
        pb.survfit(STATES + "I(x > 0)", data, id="id", **known).at([5, 12]).estimate
        for known in ({}, {"istate": "at"})
    ]
    assert_allclose(*curves)


def test_a_stratum_that_the_subset_empties_has_no_curves(illness):
    data, row = illness.assign(g=illness.id % 3), pd.DataFrame({"x": [0.5], "g": [2]})
    fits = [
        pb.coxph(STATES + "x + strata(g)", data, id="id", subset="g > 0"),
        pb.coxph(STATES + "x + strata(g)", data[data.g > 0], id="id"),
    ]
    found, expected = (pb.survfit(fit, newdata=row).at([5, 12]) for fit in fits)
    assert_allclose(found.estimate, expected.estimate)
    assert list(found.curve) == list(expected.curve)


@pytest.mark.parametrize("shift", [-2000, 2000])
def test_proportionality_does_not_depend_on_a_covariates_origin(illness, shift):
    def statistics(data):
        states = pb.coxph(STATES + "x", data, id="id")
        strata = pb.coxph("Surv(start, stop, event) ~ x:move + strata(move)", stacked(data))
        tests = [pb.cox_zph(fit, terms=False).table.chisq for fit in (states, strata)]
        return np.concatenate([*tests, states.se, strata.se])

    assert_allclose(statistics(illness.assign(x=illness.x + shift)), statistics(illness), 1e-5)


def test_curves_from_a_later_start_need_the_states(illness):
    fit = pb.coxph(STATES + "x", illness, id="id")
    with pytest.raises(pb.OptionError, match="Fit again with `istate`"):
        pb.survfit(fit, newdata=pd.DataFrame({"x": [0]}), start_time=6)
