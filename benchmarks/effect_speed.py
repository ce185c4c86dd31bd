"""`effect` and `pool` beside the R code that they replace, in CPU milliseconds.

Run as `python benchmarks/effect_speed.py`. It needs `pb.install(["mice", "rms"])`.
"""

from functools import partial

import numpy as np
from trial_statistics import cpu_seconds, seconds_in_r, trial, warm

import pybridge as pb

Y = "Surv(time, status > 0) ~ "
OTHERS = " + x1 + x2 + x3 + x4"
RMS = f"""
  rcs <- rms::rcs; fit <- rms::cph({Y}rcs(x0, 4){OTHERS}, d); anova(fit)
  others <- list(x1 = 0, x2 = 0, x3 = 0, x4 = 0)
  rms::contrast(fit, c(list(x0 = seq(-2, 2, length.out = 101)), others), c(list(x0 = 0), others))"""
TERMPLOT = f"""
  fit <- coxph({Y}pspline(x0){OTHERS}, d, model = TRUE); summary(fit)
  termplot(fit, terms = 1, se = TRUE, plot = FALSE)"""
MICE = f"""
  fits <- lapply(1:20, function(i) coxph({Y}x0{OTHERS}, transform(d, x0 = x0 + i * x5 / 100)))
  summary(mice::pool(fits), conf.int = TRUE)"""


def curve(term, data):
    found = pb.effect(pb.coxph(Y + term + OTHERS, data), "x0", reference=0)
    return found.tidy(), found.tests


def fits(data):
    imputed = (data.assign(x0=data.x0 + i * data.x5 / 100) for i in range(1, 21))
    return [pb.coxph(Y + "x0" + OTHERS, each) for each in imputed]


CASES = {
    "Fit and `effect`, `ns` | rms: `cph`, `contrast`, `anova`": (partial(curve, "ns(x0, 3)"), RMS),
    "Fit and `effect`, `pspline` | `coxph`, `termplot`, `summary`": (
        partial(curve, "pspline(x0)"),
        TERMPLOT,
    ),
    "20 fits and `pool` | `coxph`, `mice::pool`": (lambda data: pb.pool(fits(data)).tidy(), MICE),
}


def pooling_alone(data, runs):
    ours = cpu_seconds(partial(lambda made: pb.pool(made).tidy(), fits(data)), runs)
    fitting, pooling = MICE.strip().split("\n")
    timer = f"function(d) {{ {fitting}; sum(system.time(for (i in 1:{runs}) {pooling})[1:2]) }}"
    return ours, float(np.ravel(pb.r(timer, data))[0]) / runs


def main():
    print("| Work | In R | Rows | pybridge, ms | R, ms |\n|---|---|---|---|---|")
    for name, (work, code) in CASES.items():
        warm(work)
        for size, runs in (1000, 10), (10_000, 3):
            data = trial(size)
            ours, theirs = cpu_seconds(partial(work, data), runs), seconds_in_r(code, data, runs)
            print(f"| {name} | {size:,} | {1000 * ours:.0f} | {1000 * theirs:.0f} |", flush=True)
    for size in 1000, 10_000:
        ours, theirs = pooling_alone(trial(size), 10)
        print(
            f"| `pool` alone | `mice::pool` | {size:,} | {1000 * ours:.0f} | {1000 * theirs:.0f} |"
        )


if __name__ == "__main__":
    main()
