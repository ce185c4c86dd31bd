"""Time pybridge beside its peers, check that the answers agree, and print Markdown tables.

Needs Linux, and `pip install ".[verify]" survival==2.0.0`. Each side of each row runs alone, in a
process of its own. Plain rpy2 gets an environment of its own under PYBRIDGE_HOME.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import rattler
from commands import command_rows
from trial import trial
from workloads import WORKLOADS

import pybridge as pb
from pybridge.bridge import find_runtime
from pybridge.bridge.pins import conda_specs
from pybridge.bridge.runtime import ManagedRuntime, home

HERE = Path(__file__).parent
# Each side's file, and the most rows that it is given: past that it would fill the run.
SIDES = {
    "pybridge": ("with_pybridge.py", np.inf),
    "R": ("in_r.R", np.inf),
    "rpy2": ("with_rpy2.py", 1e6),
    "Rust port": ("with_rust.py", np.inf),
    "lifelines": ("with_lifelines.py", 1e5),
    "scikit-survival": ("with_sksurv.py", 1e4),
    "statsmodels": ("with_statsmodels.py", 1e4),
}


def rpy2_runtime():
    """The pinned R and rpy2 again, with pandas and scikit-fuzzy in the same Python."""
    runtime = ManagedRuntime(home() / "benchmark-rpy2")
    if not runtime.is_installed:
        specs = [*conda_specs(), "pandas", "scipy", "scikit-fuzzy"]
        found = rattler.VirtualPackage.detect()
        records = asyncio.run(rattler.solve(["conda-forge"], specs, virtual_packages=found))
        asyncio.run(rattler.install(records, runtime.prefix, home() / "downloads"))
        runtime.marker.write_bytes(os.fsencode(runtime.prefix))
    return runtime


def output_of(command, environment=None):
    done = subprocess.run(command, cwd=HERE, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1]) if done.stdout else None


def run_side(side, name, rows, folder):
    script = HERE / "sides" / SIDES[side][0]
    if side == "R":
        files = [folder / "warm_up.rds", folder / "data.rds"]
        save = "function(d, path) { rownames(d) <- NULL; saveRDS(d, path, compress = FALSE) }"
        for file, count in zip(files, [300, rows], strict=True):
            pb.r(save, trial(count, WORKLOADS[name].columns), file)
        pb.stop()
        return output_of(
            [find_runtime().rscript, script, name, *files], find_runtime().environment()
        )
    if side == "rpy2":
        runtime = rpy2_runtime()
        return output_of([runtime.python[0], script, name, str(rows)], runtime.environment())
    return output_of([sys.executable, script, name, str(rows)])


def takes_part(side, name, rows):
    script, most_rows = SIDES[side]
    source = (HERE / "sides" / script).read_text()
    is_listed = any(form in source for form in (f"def {name}(", f" {name} = function", f'"{name}"'))
    return is_listed and rows <= most_rows


def cell(result, ours):
    """A peer's seconds, and how many times ours that is."""
    if result is None:
        return ""
    answer, expected = np.array(result["answer"]), np.array(ours["answer"])
    agrees = answer.shape == expected.shape and np.allclose(answer, expected, 1e-3, 1e-4)
    ratio = result["seconds"] / ours["seconds"]
    return f"{result['seconds']:.3g} ({ratio:.3g}×){'' if agrees else ' DISAGREES'}"


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def time_functions(names, sizes, sides, folder):
    peers, memory = sides[1:], []
    print_header("Work", "Rows", *sides)
    for name in names:
        for rows in sizes or WORKLOADS[name].rows:
            found = {s: run_side(s, name, rows, folder) for s in sides if takes_part(s, name, rows)}
            ours, label = found["pybridge"], (WORKLOADS[name].computes, f"{rows:,}")
            print_row(*label, f"{ours['seconds']:.3g}", *(cell(found.get(s), ours) for s in peers))
            if rows >= 1e6 or sizes:
                peaks = (found[s]["megabytes"] if s in found else [] for s in sides)
                memory.append((*label, *(" + ".join(f"{m:,.0f}" for m in peak) for peak in peaks)))
    if memory:
        print_header("Peak memory, MB (pybridge: Python + R)", "Rows", *sides)
    for row in memory:
        print_row(*row)


def time_commands(folder):
    print_header("Command", "Rows", "pybridge", "Rscript")
    for command, rows, ours, in_r in command_rows(folder):
        print_row(command, rows, f"{ours:.3g}", f"{in_r:.3g} ({in_r / ours:.2g}×)" if in_r else "")


def time_study(replicates):
    runtime, options = rpy2_runtime(), ["--replicates", str(replicates)]
    ours = output_of([sys.executable, "wcov_study.py", *options])
    plain = output_of([runtime.python[0], "wcov_study_plain.py", *options], runtime.environment())
    for found in ours, plain:
        found["answer"] = [
            case[score] for case in found["cases"] for score in ("lr", "r2_standard")
        ]
    print_header("Work", "Replicates", "pybridge", "Plain script")
    print_row(
        "Simulation study, 24 cases", str(replicates), f"{ours['seconds']:.3g}", cell(plain, ours)
    )


if __name__ == "__main__":
    parts = [*WORKLOADS, "commands", "study"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, metavar="WORKLOAD")
    parser.add_argument("--rows", nargs="+", type=int, help="sizes in place of the usual ones")
    parser.add_argument("--peers", nargs="*", choices=list(SIDES)[1:], default=list(SIDES)[1:])
    parser.add_argument("--replicates", type=int, default=100, help="of the simulation study")
    given = parser.parse_args()
    pb.install()
    with tempfile.TemporaryDirectory() as scratch:
        if names := [name for name in given.only if name in WORKLOADS]:
            time_functions(names, given.rows, ["pybridge", *given.peers], Path(scratch))
        if "commands" in given.only:
            time_commands(Path(scratch))
    if "study" in given.only:
        time_study(given.replicates)
