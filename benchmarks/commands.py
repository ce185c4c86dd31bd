"""Whole commands from a cold start, beside Rscript where R has the same job.

A figure is the fastest of up to five runs.
"""

import os
import subprocess
import sys
import time

from trial import SHORT, trial

from pybridge.bridge import find_runtime

CURVES = "Surv(time, status) ~ arm"
IN_R = {
    "coxph": "summary(coxph({}, d))",
    "survreg": "summary(survreg({}, d))",
    "survfit": "survfit({}, d)",
}


def seconds_for(command, environment, runs):
    def once():
        started = time.perf_counter()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        return time.perf_counter() - started

    return min(once() for _ in range(runs))


def pybridge_seconds(arguments, folder, runs):
    # As after an install by pip, which compiles what it installs.
    compiled = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "pyc")}
    return seconds_for([sys.executable, "-m", "pybridge", *arguments], os.environ | compiled, runs)


def section(folder):
    """The arguments for a whole trial section, on data of the size of CDISC's pilot study."""
    data = trial(254, ["time", "status", "arm", "x1", "x2", "x3", "lab"])
    data.assign(x2=data.x2 > 0, x3=data.x3 > 0).to_csv(folder / "adtte.csv", index=False)
    options = [
        "--control",
        "control",
        "--times",
        "90,180",
        "--subgroups",
        "x2,x3",
        "--baseline",
        "x1,x2,x3,lab",
    ]
    return ["trial", folder / "adtte.csv", CURVES, *options, "--out", folder / "section.docx"]


def command_rows(folder):
    runtime = find_runtime()
    yield "`pybridge --help`", "", pybridge_seconds(["--help"], folder, 5), None
    for rows in 500, 100_000:
        data = trial(rows, ["time", "status", "x1", "x2", "x3", "arm"])
        file = folder / f"trial{rows}.csv"
        data.to_csv(file, index=False)
        for name in [*IN_R, "wcov", "outliers", "verify", "report"]:
            if name in ("verify", "report") and rows > 500:
                continue  # the peers' fits would be all that is timed
            formula = CURVES if name == "survfit" else SHORT
            out = ["--out", folder / "report.html"] if name == "report" else []
            runs = 3 if name in IN_R or rows == 500 else 1
            in_r = None
            if name in IN_R:
                code = f"library(survival); d <- read.csv('{file}'); {IN_R[name].format(formula)}"
                in_r = seconds_for([runtime.rscript, "-e", code], runtime.environment(), runs)
            taken = pybridge_seconds([name, file, formula, *out], folder, runs)
            yield f"`pybridge {name}`, CSV", f"{rows:,}", taken, in_r
    for suffix, write in {".xlsx": data.to_excel, ".parquet": data.to_parquet}.items():
        file = folder / f"trial{suffix}"
        write(file, index=False)
        taken = pybridge_seconds(["coxph", file, SHORT], folder, 3)
        yield f"`pybridge coxph`, {suffix}", f"{rows:,}", taken, None
    yield ("`pybridge trial`, to Word", "254", pybridge_seconds(section(folder), folder, 3), None)
    yield "`pybridge reproduce`", "", pybridge_seconds(["reproduce"], folder, 3), None
