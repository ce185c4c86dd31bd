"""`coxph_each` and `bootstrap` beside a loop of coxph() in R, or the bootstrap's coverage.

python benchmarks/repeated_fits.py
python benchmarks/repeated_fits.py --coverage 400
"""

import argparse
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import pybridge as pb
from pybridge.bridge import find_runtime, worker_pid
from pybridge.replicates import run_replicates

RIGHT, ENTRY = "Surv(time, status) ~ ", "Surv(entry, time, status) ~ "
# R's loops are linear in their length, so a few hundred fits give the time of one.
R_LOOP = """
library(survival)
data <- read.csv("data.csv"); markers <- read.csv("markers.csv", na.strings = "")
units <- split(seq_len(nrow(data)), data$family)
one <- function(i) {{ {body} }}
for (i in 1:3) one(i)
cat(min(replicate({rounds}, sum(system.time(for (i in 1:{count}) one(i))[1:2]))) / {count})
"""
ROUNDS = 3  # of which each side's fastest counts
R_MARKER = "data$marker <- markers[[i]]; coxph({formula} + marker, data)"
R_RESAMPLE = "{name}({formula}, data[{rows}, ])"


def cohort(rng, rows, spread=0.0, effect=0.5):
    """Weibull times. Each family of four shares `x` and a normal frailty with this `spread`."""
    family = np.arange(rows) // 4
    x = rng.normal(size=rows)[family if spread else slice(None)]
    age = rng.normal(60, 10, rows)
    predictor = effect * x + 0.03 * (age - 60) + spread * rng.normal(size=rows)[family]
    event, end = (rng.exponential(size=rows) / np.exp(predictor)) ** 0.5, rng.uniform(0, 2.5, rows)
    time = np.minimum(event, end)
    columns = {"x": x, "age": age, "family": family, "site": family % 5}
    return pd.DataFrame({"time": time, "status": 1 * (event < end), "entry": time / 4, **columns})


def cpu_seconds(work):
    """Python's and its R worker's, so that a busy machine does not matter."""
    worker = psutil.Process(worker_pid())
    ends = [time.process_time() + sum(worker.cpu_times()[:2])]
    for _ in range(ROUNDS):
        work()
        ends.append(time.process_time() + sum(worker.cpu_times()[:2]))
    return np.diff(ends).min()


def seconds_in_r(body, data, markers):
    count = max(5, 150_000 // len(data))
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        markers.iloc[:, :count].to_csv(Path(folder, "markers.csv"), index=False)
        Path(folder, "loop.R").write_text(R_LOOP.format(body=body, count=count, rounds=ROUNDS))
        runtime = find_runtime()
        command = [runtime.rscript, "loop.R"]
        return float(subprocess.check_output(command, cwd=folder, env=runtime.environment()))


def report(work, rows, count, ours, in_r):
    ratio = in_r * count / ours
    print(f"| {work} | {rows:,} | {count:,} | {ours:.2f} | {in_r * count:.1f} | {ratio:.1f}× |")


def time_markers(rng, work, rows, count, formula=RIGHT + "age + x", change=lambda table: table):
    data = cohort(rng, rows)
    markers = change(pd.DataFrame(rng.normal(size=(rows, count))).add_prefix("gene"))
    pb.coxph_each(formula, data, markers.iloc[:, :3])
    ours = cpu_seconds(lambda: pb.coxph_each(formula, data, markers, n_jobs=1).tidy())
    in_r = seconds_in_r(R_MARKER.format(formula=formula), data, markers)
    report(f"`coxph_each`{work}", rows, count, ours, in_r)


def time_bootstrap(rng, work, rows, count, formula=RIGHT + "age + x", name="coxph", **options):
    data = cohort(rng, rows)
    fit = getattr(pb, name)(formula, data, **options)
    ours = cpu_seconds(lambda: pb.bootstrap(fit, count, n_jobs=1).tidy())
    drawn = (
        "unlist(sample(units, replace = TRUE))" if options else f"sample({rows}, replace = TRUE)"
    )
    in_r = seconds_in_r(R_RESAMPLE.format(name=name, formula=formula, rows=drawn), data, data)
    report(f"`bootstrap`{work}", rows, count, ours, in_r)


def speed():
    rng = np.random.default_rng(0)

    def with_gaps(table):
        return table.mask(rng.random(table.shape) < 0.05)

    def as_genotypes(table):
        return table.apply(lambda x: pd.cut(x, [-9, -0.5, 0.8, 9], labels=["aa", "ab", "bb"]))

    print("| Work | Rows | Fits | pybridge (s) | R's loop (s) | Ratio |\n|---|--:|--:|--:|--:|--:|")
    time_markers(rng, "", 500, 20_000)
    time_markers(rng, ", 5% missing in each marker", 500, 5000, change=with_gaps)
    time_markers(
        rng, ", strata and a factor", 500, 5000, RIGHT + "age + factor(site) + strata(x > 0)"
    )
    time_markers(rng, ", delayed entry", 500, 2000, ENTRY + "age + x")
    time_markers(rng, ", clusters", 500, 2000, RIGHT + "age + x + cluster(family)")
    time_markers(rng, ", categorical markers", 500, 2000, change=as_genotypes)
    time_markers(rng, "", 10_000, 1000)
    time_bootstrap(rng, "", 500, 5000)
    time_bootstrap(rng, ", by cluster", 500, 5000, cluster="family")
    time_bootstrap(rng, ", delayed entry", 500, 2000, ENTRY + "age + x")
    time_bootstrap(rng, "", 10_000, 500)
    time_bootstrap(rng, ", Weibull", 500, 2000, name="survreg")


# A shared frailty shrinks the marginal coefficient, so there the true effect is zero.
DESIGNS = {
    "Cox, 50 rows": (50, 0.0, {}),
    "Cox, 200 rows": (200, 0.0, {}),
    "Cox, 50 families of 4, with `cluster`": (200, 1.0, {"cluster": "family"}),
    "The same without `cluster`": (200, 1.0, {}),
}


def coverage(sets):
    print("| Design | Percentile | Wald, bootstrap SE | The fit's own |\n|---|--:|--:|--:|")
    for name, (rows, spread, options) in DESIGNS.items():

        def covers(rng, rows=rows, spread=spread, options=options):
            effect = 0.0 if spread else 0.5
            fit = pb.coxph(RIGHT + "x + age", cohort(rng, rows, spread, effect), **options)
            boot = pb.bootstrap(fit, 199, seed=int(rng.integers(2**31)), n_jobs=1, progress=False)
            tables = boot.tidy(), boot.tidy(interval="wald"), fit.tidy()
            return [table.conf_low[0] <= effect <= table.conf_high[0] for table in tables]

        shares = np.mean(run_replicates(covers, sets, seed=2026, n_jobs=1), axis=0)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coverage", type=int, metavar="SETS", help="data sets for each design")
    warnings.simplefilter("ignore", pb.RWarning)
    coverage(sets) if (sets := parser.parse_args().coverage) else speed()
