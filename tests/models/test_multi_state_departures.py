"""Multi-state and tt() fits where survival is wrong, against one ordinary fit for each part."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybridge as pb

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
