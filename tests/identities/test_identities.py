import pytest

import pybridge as pb
from identities.consistency import curves_are_survival, exports_are_one_fit, own_rows_as_new_data
from identities.drawing import draw_case, draw_common_case
from identities.running import IDENTITIES, check_seed


@pytest.mark.parametrize("identity", IDENTITIES, ids=lambda identity: identity.__name__)
def test_drawn_models_satisfy(identity):
    """Each identity gets seeds of its own, until it has applied six times."""
    first = 1000 * IDENTITIES.index(identity)
    held = 0
    for seed in range(first, first + 1000):
        held += check_seed(seed, identities=[identity]).count(identity.__name__)
        if held == 6:
            break
    assert held == 6


def test_an_aliased_term_that_stops_a_penalised_fit_is_named():
    assert "refused: DataError" in check_seed(602462)


@pytest.mark.parametrize("seed", [701372, 701952])
def test_a_parametric_fit_with_a_small_scale_and_an_aliased_term_reaches_its_maximum(seed):
    assert not any(name.startswith("refused") for name in check_seed(seed))


def test_weighted_curves_that_end_at_zero_do_not_pass_it_by_rounding():
    assert check_seed(403222, identities=[curves_are_survival], draw=draw_common_case)


def test_a_penalised_parametric_fit_that_cannot_start_names_the_way_out():
    with pytest.raises(pb.FitError, match="without a penalty"):
        draw_common_case(803790).run()


def test_an_exact_fit_of_an_offset_alone_has_each_rows_own_residual():
    assert check_seed(1200574, identities=[own_rows_as_new_data])


def test_a_fit_that_an_aliased_term_keeps_from_converging_names_it():
    case = draw_case(1200471)
    with pytest.raises(pb.FitError, match="Take out arm"):
        case.but(case.data.assign(x=case.data.x + 150)).run()


def test_the_script_of_a_fit_across_a_dropped_move_runs():
    assert check_seed(1601475, identities=[exports_are_one_fit])
