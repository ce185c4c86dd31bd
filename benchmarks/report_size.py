"""CPU seconds (Python and R) and file size of a Cox report: python benchmarks/report_size.py"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import pybridge as pb
from pybridge.bridge import worker_pid
from pybridge.report import write_report

SIZES = (1_000, 10_000, 100_000, 1_000_000)


def simulated(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(rows, 5)), columns=list("abcde"))
    event, censoring = rng.exponential(np.exp(-0.3 * x.sum(axis=1))), rng.exponential(2, rows)
    outcome = {"time": np.minimum(event, censoring), "status": event < censoring}
    return x.assign(arm=rng.choice(["x", "y", "z"], rows), **outcome)


def cpu_seconds() -> float:
    return time.process_time() + sum(psutil.Process(worker_pid()).cpu_times()[:2])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            fit = pb.coxph("Surv(time, status) ~ arm + a + b + c + d + e", simulated(rows))
            start = cpu_seconds()
            size = write_report(fit, Path(folder, "report.html"), verify=False).stat().st_size
            print(
                f"{rows:>9,} rows  {cpu_seconds() - start:5.1f} s  {size / 1e6:.1f} MB", flush=True
            )


if __name__ == "__main__":
    main()
