"""`pb.validate` beside `riskRegression::Score`, at three times, in CPU seconds.

Run as `python benchmarks/validation.py`. It needs `pb.install(["riskRegression"])`. pybridge's time
is that of Python and its worker together. Score gives the AUC, Brier score and IPA, with standard
errors of the first two.
"""

from functools import partial

import numpy as np
from trial_statistics import cpu_seconds, seconds_in_r, trial

import pybridge as pb

TIMES = [0.25, 0.5, 1]
RISKS = "cbind(r0, r1, r2)"
CASES = {
    "One event": ("Surv(time, status == 1)", {}, "Hist(time, event)"),
    "Competing events": ("Surv(time, factor(status, 0:2))", {"etype": 1}, "Hist(time, status)"),
}
SCORE = """library(prodlim); data.table::setDTthreads(1)
  riskRegression::Score(list(with(d, {risks})), {outcome} ~ 1, d, times = c(0.25, 0.5, 1),
    cause = 1, summary = "ipa", cens.model = "km", contrasts = FALSE)"""


def with_risks(size):
    data = trial(size)
    hazard = np.exp(0.5 * data.x0 - 0.3 * data.x1)
    risks = {f"r{i}": -np.expm1(-hazard * time) for i, time in enumerate(TIMES)}
    return data[["time", "status"]].assign(event=(data.status == 1).astype(int), **risks)


def main():
    print(
        "| Outcome | Rows | AUC, Brier and IPA | The whole table | `Score` |\n" + "|---" * 5 + "|"
    )
    for name, (outcome, options, history) in CASES.items():
        work = partial(pb.validate, f"{outcome} ~ {RISKS}", times=TIMES, **options)
        three = partial(work, measures=["auc", "brier", "ipa"])
        whole = partial(work, thresholds=[0.2])
        for _ in range(3):
            whole(with_risks(300))
        for size, runs in (3000, 10), (30_000, 3), (300_000, 1):
            data = with_risks(size)
            ours = [cpu_seconds(partial(each, data), runs) for each in (three, whole)]
            theirs = seconds_in_r(SCORE.format(risks=RISKS, outcome=history), data, runs)
            cells = " | ".join(f"{seconds:.3g}" for seconds in (*ours, theirs))
            print(f"| {name} | {size:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
