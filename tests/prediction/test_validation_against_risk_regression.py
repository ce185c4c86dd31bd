"""riskRegression is the oracle for the AUC, the Brier score, the IPA and their differences."""

import numpy as np
import pandas as pd
import pytest
from plain_r import assert_same, run_r

import pybridge as pb

pytestmark = pytest.mark.r_packages
COMPETING = "Surv(time, factor(status, 0:2))"
SETUP = """
library(riskRegression); library(prodlim)
d$status <- c(0, 2, 1)[d$status + 1] # Score's errors of the AUC are right only for cause 1
d$dead <- as.integer(d$status > 0); old <- d[1:500, ]; new <- d[-(1:500), ]
scored <- function(models, outcome) {
  found <- Score(models, outcome, new, times = c(60, 120), cause = 1, summary = "ipa",
                 cens.model = "km")
  brier <- found$Brier$score[model != "Null model"]
  auc_gap <- found$AUC$contrasts
  brier_gap <- found$Brier$contrasts[reference != "Null model"]
  list(estimates = c(found$AUC$score$AUC, brier$Brier, brier$IPA, auc_gap$delta.AUC,
                     brier_gap$delta.Brier),
       errors = c(found$AUC$score$se, brier$se, auc_gap$se, brier_gap$se))
}
one <- scored(list(a = coxph(Surv(time, dead) ~ age + sex, old, x = TRUE),
                   b = coxph(Surv(time, dead) ~ hgb + strata(sex), old, x = TRUE)),
              Hist(time, dead) ~ 1)
competing <- scored(list(a = cbind(new$by_60, new$by_120), b = cbind(new$early, new$late)),
                    Hist(time, status) ~ 1)
"""


@pytest.mark.parametrize("is_tied", [False, True])
def test_estimates_and_errors_are_scores(is_tied):
    pb.install(["riskRegression"])
    mgus = pb.datasets.survival("mgus2").dropna(subset="hgb").sample(frac=1, random_state=0)
    jitter = 0 if is_tied else np.random.default_rng(0).random(len(mgus))
    data = mgus.assign(
        time=np.minimum(mgus.ptime, mgus.futime) + jitter,
        status=np.where(mgus.pstat == 1, 1, 2 * mgus.death),
        early=(mgus.age / 200).round(1),
        late=(mgus.age / 120).round(1),
    )
    old, new = data[:500], data[500:]
    # Score gets this fit's risks, since its own CSC() sums the hazards by another approximation.
    by_cause = pb.coxph(f"{COMPETING} ~ age + hgb", old, id="id")
    data[["by_60", "by_120"]] = by_cause.risk(data, times=[60, 120], etype=2).to_numpy()
    parts = [f"{kind}${part}" for kind in ("one", "competing") for part in ("estimates", "errors")]
    expected = run_r(dict(zip(parts, parts, strict=True)), SETUP, {"d": data})
    terms = "age + sex", "hgb + strata(sex)"
    cases = {
        "one": ([pb.coxph(f"Surv(time, status > 0) ~ {each}", old) for each in terms], None),
        "competing": ([by_cause, f"{COMPETING} ~ cbind(early, late)"], 2),
    }
    for kind, (models, etype) in cases.items():
        found = pb.validate(
            models, new, times=[60, 120], etype=etype, measures=["auc", "brier", "ipa"]
        )
        tables = found.tidy(), found.differences.query("measure != 'ipa'")
        table = pd.concat(each.sort_values("measure", kind="stable") for each in tables)
        assert_same(table.estimate, expected[f"{kind}$estimates"], 1e-6)
        assert_same(table.query("measure != 'ipa'").std_error, expected[f"{kind}$errors"], 2e-3)
