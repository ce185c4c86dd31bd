"""A trial's statistics beside the R code that they replace, in CPU seconds.

Run as `python benchmarks/trial_statistics.py`, or with `tables` or `crr` for one part. Both need
cmprsk, which `pb.install(["cmprsk"])` adds; `crr` also times the PyPI package comprisk, if it is
installed. pybridge's time is that of Python and its worker together.
"""

import sys
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import pybridge as pb

sys.path.insert(0, str(Path(__file__).parent / "sides"))
from measure import peak_megabytes

X = [f"x{i}" for i in range(10)]
ONE = "Surv(time, status > 0) ~ arm + strata(site)"
COMPETING = "Surv(time, factor(status, 0:2)) ~ "
ARMS_IN_R = f"""
  km <- survfit(Surv(time, status > 0) ~ arm, d); quantile(km); summary(km, times = c(1, 2) / 2)
  summary(km, rmean = 1)$table; quantile(survfit(Surv(time, status == 0) ~ arm, d), 0.5)
  summary(coxph({ONE}, d)); survdiff({ONE}, d)"""
SUBGROUPS_IN_R = f"""
  summary(coxph({ONE}, d))
  for (name in c("sex", "stage")) {{
    d$by <- factor(d[[name]])
    for (part in split(d, d$by)) summary(coxph({ONE}, part))
    anova(coxph({ONE} + by, d), coxph({ONE} + arm * by, d))
  }}"""
TABLES = {
    "compare_arms": (partial(pb.compare_arms, ONE, times=[0.5, 1], horizon=1), ARMS_IN_R),
    "subgroups": (partial(pb.subgroups, ONE, by=["sex", "stage"]), SUBGROUPS_IN_R),
    "log-rank; survdiff": (partial(pb.survdiff, ONE), f"survdiff({ONE}, d)"),
    "weighted test; survdiff": (partial(pb.survdiff, ONE, gamma=1), f"survdiff({ONE}, d, rho = 1)"),
    "maxcombo; 4 survdiffs": (
        partial(pb.maxcombo, ONE),
        f"for (rho in 0:3) survdiff({ONE}, d, rho = rho)",
    ),
    "Gray; cuminc": (
        partial(pb.survdiff, COMPETING + "arm + strata(site)", etype=1),
        "cmprsk::cuminc(d$time, d$status, d$arm, d$site)",
    ),
}


def trial(size):
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(size, len(X))), columns=X)
    times = rng.exponential([2, 1, 2], (size, 3))
    times[:, 1] *= np.exp(-0.5 * data.x0 + 0.3 * data.x1)
    levels = {"arm": 2, "site": 3, "sex": 2, "stage": 3}
    groups = {name: rng.integers(count, size=size) for name, count in levels.items()}
    return data.assign(time=times.min(axis=1), status=times.argmin(axis=1), **groups)


def cpu_seconds(work, runs):
    worker = psutil.Process(pb.bridge.worker_pid())
    before = time.process_time() + sum(worker.cpu_times()[:2])
    for _ in range(runs):
        work()
    return (time.process_time() + sum(worker.cpu_times()[:2]) - before) / runs


def seconds_in_r(code, data, runs):
    timer = f"""function(d, runs) {{
      work <- function(d) {{ {code} }}
      for (i in 1:3) work(d[1:300, ])
      sum(system.time(for (i in seq_len(runs)) work(d))[1:2]) / runs
    }}"""
    return float(np.ravel(pb.r(timer, data, runs))[0])


def warm(work):
    for _ in range(3):
        work(trial(300))


def print_line(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def tables():
    print("| CPU ms, pybridge / R | 300 rows | 3,000 | 30,000 | 100,000 |\n|---|---|---|---|---|")
    for name, (work, code) in TABLES.items():
        warm(work)
        cells = []
        for size, runs in (300, 100), (3000, 30), (30_000, 8), (100_000, 3):
            data = trial(size)
            ours, theirs = cpu_seconds(partial(work, data), runs), seconds_in_r(code, data, runs)
            cells.append(f"{1000 * ours:.1f} / {1000 * theirs:.1f}")
        print_line(name, *cells)
    print()


def crr():
    print("| Rows | `pb.crr`, s | Worker's peak, MB | cmprsk, s | comprisk, robust, s |")
    print("|---|---|---|---|---|")
    work = partial(pb.crr, COMPETING + " + ".join(X), etype=1)
    warm(work)
    for size, runs in (3000, 20), (30_000, 4), (300_000, 1):
        data = trial(size)
        ours, peak = cpu_seconds(partial(work, data), runs), peak_megabytes(pb.bridge.worker_pid())
        code = "cmprsk::crr(d$time, d$status, d[1:10])"
        cmprsk = f"{seconds_in_r(code, data, 1):.2f}" if size == 3000 else ""
        comprisk = f"{comprisk_seconds(data, runs):.3f}" if find_spec("comprisk") else ""
        print_line(f"{size:,}", f"{ours:.3f}", f"{peak:.0f}", cmprsk, comprisk)
    print()


def comprisk_seconds(data, runs):
    from comprisk import FineGrayRegression

    def fit(rows):
        model = FineGrayRegression(robust_se=True)
        model.fit(rows[X].to_numpy(), time=rows.time.to_numpy(), event=rows.status.to_numpy())

    warm(fit)
    return cpu_seconds(partial(fit, data), runs)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["crr", "tables"]:
        {"tables": tables, "crr": crr}[part]()
