"""The user's own R, tried on Debian 12's: R 4.2.2 with survival 3.5-3."""

import pytest
from plain_r import assert_same, run_r

import pybridge as pb

pytestmark = pytest.mark.system_r
FORMULA = "Surv(time, status) ~ x + g"


@pytest.fixture
def system_r(monkeypatch):
    pb.stop()
    monkeypatch.setenv("PYBRIDGE_RUNTIME", "system")
    yield
    pb.stop()


def test_fits_equal_those_of_the_pinned_r(request):
    calls = {
        name: f"coef({name}(Surv(time, status) ~ age + sex, lung))" for name in ("coxph", "survreg")
    }
    expected = run_r(calls)
    request.getfixturevalue("system_r")
    lung = pb.datasets.survival("lung")
    for name, coefficients in expected.items():
        fit = getattr(pb, name)("Surv(time, status) ~ age + sex", lung)
        assert_same(fit.coef, coefficients)
        assert fit.residuals().count() == 228
    assert pb.survfit("Surv(time, status) ~ sex", lung).median().estimate.tolist() == [270, 426]


@pytest.mark.usefixtures("system_r")
def test_other_versions_show_on_results_and_in_the_diagnosis(tiny):
    assert "survival is 3.5-3, renv.lock has 3.8-12" in repr(pb.coxph(FORMULA, tiny))
    checks = {check.name: check for check in pb.diagnose()}
    assert (checks["Versions"].status, checks["Test fit"].status) == ("warning", "ok")
    assert "R is 4.2.2" in checks["Versions"].detail


@pytest.mark.usefixtures("system_r")
def test_weighted_schoenfeld_residuals_of_an_old_survival_are_refused(tiny):
    assert len(pb.coxph(FORMULA, tiny).residuals("schoenfeld")) == 12
    with pytest.raises(pb.PybridgeError, match=r"3\.8-10"):
        pb.coxph(FORMULA, tiny, weights="w").residuals("schoenfeld")
