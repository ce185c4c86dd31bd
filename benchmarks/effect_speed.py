"""`effect` and `pool` beside the R code that they replace, by the rule of run.py.

Run as `python benchmarks/effect_speed.py`. It needs `pb.install(["mice", "rms"])`.
"""

import tempfile
from functools import partial
from pathlib import Path

from rounds import fastest_rounds, r_function, r_process, saved_for_r
from sides.measure import timed_round
from trial_statistics import print_line, trial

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


def pooling_alone(data):
    """Our work, and R's, on fits that are already made."""
    made, (fitting, pooling) = fits(data), MICE.strip().split("\n")
    once = r_function(f"if (is.null(fits)) fits <<- local({{ {fitting} }}); {pooling}")
    return lambda: pb.pool(made).tidy(), f"local({{ fits <- NULL; {once} }})"


def main(r, folder):
    def show(name, data, work, function):
        sides = partial(timed_round, work), partial(r.ask, function, saved_for_r(data, folder))
        for run_round in sides:
            run_round(0)  # to load packages
        found = fastest_rounds(dict(enumerate(sides))).values()
        print_line(name, f"{len(data):,}", *(f"{1000 * each['seconds']:.0f}" for each in found))

    print("| Work | In R | Rows | pybridge, ms | R, ms |\n|---|---|---|---|---|")
    for name, (work, code) in CASES.items():
        for data in trial(1000), trial(10_000):
            show(name, data, partial(work, data), r_function(code))
    for data in trial(1000), trial(10_000):
        show("`pool` alone | `mice::pool`", data, *pooling_alone(data))


if __name__ == "__main__":
    with r_process() as process, tempfile.TemporaryDirectory() as scratch:
        main(process, Path(scratch))
