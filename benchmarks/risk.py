"""`risk`, `survival` and `standardize` beside riskRegression and survival, in CPU seconds.

Run as `python benchmarks/risk.py [peers] [strata] [fits] [growth]`. `peers` needs riskRegression,
which `pb.install(["riskRegression"])` adds. pybridge's time is that of Python and its worker.
"""

import sys
from functools import partial

import numpy as np
from trial_statistics import cpu_seconds, peak_megabytes, trial

import pybridge as pb

TERMS = "arm + x0 + x1 + x2 + x3"
SINGLE, CAUSES = "Surv(time, dead) ~ " + TERMS, "Surv(time, factor(status, 0:2)) ~ " + TERMS
FITS = {
    "Cox": (partial(pb.coxph, SINGLE), None, f"coxph({SINGLE}, d, x = TRUE)"),
    "cause-specific": (
        partial(pb.coxph, CAUSES, id="id"),
        1,
        f"riskRegression::CSC(Hist(time, status) ~ {TERMS}, d)",
    ),
    "Fine–Gray": (partial(pb.crr, CAUSES, etype=1), 1, None),
    "Weibull": (partial(pb.survreg, SINGLE), None, None),
}


def cohort(size, strata=1):
    data = trial(size)
    arm = data.arm.map({0: "a", 1: "b"}).astype("category")
    return data.assign(arm=arm, dead=np.sign(data.status), id=data.index, site=data.index % strata)


def compare(label, work, setup, code, data, runs):
    timer = f"""function(d, runs) {{
      Hist <- function(...) prodlim::Hist(...)
      {setup}
      work <- function() {{ {code} }}
      for (i in seq_len(runs - 1)) work()
      sum(system.time(for (i in seq_len(runs)) work())[1:2]) / runs
    }}"""
    cpu_seconds(work, max(runs, 2))  # both sides first grow their heaps
    ours, theirs = cpu_seconds(work, max(runs, 3)), np.ravel(pb.r(timer, data, runs))[0]
    cells = f"{len(data):,} | {ours:.3f} | {theirs:.3f} | {theirs / ours:.1f}"
    print(f"| {label} | {cells} |", flush=True)


def peers():
    for name in "Cox", "cause-specific":
        make_fit, etype, in_r = FITS[name]
        for size, runs in (3000, 10 if etype else 40), (30_000, 1 if etype else 15):
            data = cohort(size)
            fit, setup = make_fit(data), f"fit <- {in_r}"
            work = partial(fit.risk, data, times=[1], etype=etype)
            code = "riskRegression::predictRisk(fit, d, times = 1, cause = 1)"
            compare(f"`risk`, {name}; `predictRisk`", work, setup, code, data, runs)
        data = cohort(3000 if etype is None else 1000)
        work = partial(pb.standardize, make_fit(data), "arm", times=[1], etype=etype)
        code = """suppressMessages(library(riskRegression))
          ate(fit, data = d, treatment = "arm", times = 1, cause = 1, verbose = FALSE)"""
        compare(f"`standardize`, {name}; `ate`", work, setup, code, data, 2)


def strata():
    formula = SINGLE + " + strata(site)"
    for size, count in (3000, 150), (30_000, 150), (30_000, 1500):
        data = cohort(size, count)
        work = partial(pb.coxph(formula, data).survival, data, times=[0.5])
        setup = f"fit <- coxph({formula}, d); new <- transform(d, time = 0.5)"
        code = 'predict(fit, new, type = "survival")'
        compare(f"`survival`, {count:,} strata; `predict`", work, setup, code, data, 3)


def fits():
    cox, weibull = f"coxph({SINGLE}, d)", f"survreg({SINGLE}, d)"
    works = {
        "Cox fit and `predict`": (
            lambda d: pb.coxph(SINGLE, d).predict(d),
            f"predict({cox}, d)",
        ),
        "Cox fit and `survival`": (
            lambda d: pb.coxph(SINGLE, d).survival(d, times=[1]),
            f'predict({cox}, transform(d, time = 1), type = "survival")',
        ),
        "Cox fit and two curves": (
            lambda d: pb.survfit(pb.coxph(SINGLE, d), newdata=d.head(2)).tidy(),
            f"summary(survfit({cox}, d[1:2, ]))",
        ),
        "Cox fit and `basehaz`": (lambda d: pb.basehaz(pb.coxph(SINGLE, d)), f"basehaz({cox})"),
        "Weibull fit and `predict`": (
            lambda d: pb.survreg(SINGLE, d).predict(d),
            f"predict({weibull}, d)",
        ),
    }
    for label, (work, code) in works.items():
        for size, runs in (10_000, 8), (100_000, 1):
            data = cohort(size)
            compare(label, partial(work, data), "", code, data, runs)


def growth():
    print("\n| Fit | Rows | `risk` | With errors | `standardize` | Worker's peak, MB |")
    print("|---" * 6 + "|")
    for name, (make_fit, etype, _) in FITS.items():
        pb.stop()
        for size in 30_000, 300_000:
            data = cohort(size)
            fit = make_fit(data)
            risk = partial(fit.risk, data, times=[1], etype=etype)
            means = partial(pb.standardize, fit, "arm", times=[1], etype=etype)
            risk()
            seconds = [cpu_seconds(work, 1) for work in (risk, partial(risk, se_fit=True), means)]
            cells = " | ".join(f"{value:.2f}" for value in seconds)
            peak = peak_megabytes(pb.bridge.worker_pid())
            print(f"| {name} | {size:,} | {cells} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    print("| Work | Rows | pybridge | R | Ratio |\n" + "|---" * 5 + "|")
    parts = {part.__name__: part for part in (peers, strata, fits, growth)}
    for name in sys.argv[1:] or parts:
        parts[name]()
