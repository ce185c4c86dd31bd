"""Time pybridge beside its peers, check that the answers agree, and print Markdown tables.

Needs Linux, and `pip install ".[verify]" survival==2.0.0`. Each side of each workload has a
process of its own. Plain rpy2 gets an environment of its own under PYBRIDGE_HOME. The simulation
study takes five minutes by itself, so it runs only with `--only study`.

One rule times every side. It first makes one call on 300 rows. Then the sides take turns, so that
a busy spell falls on all of them. In its turn a side repeats the call for a round of 0.05 s or
more, and it stops after 1 s and three rounds, or after 8 s. Its figure is the mean call of its
fastest round. That counts the routine collection of garbage, and leaves out the first calls, which
compile code and touch fresh memory. Peak memory is read after the first round.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import rattler
from commands import command_rows
from rounds import Process, fastest_rounds, r_process, saved_for_r
from trial import trial
from workloads import WARM_UP_ROWS, WORKLOADS

import pybridge as pb
from pybridge.bridge.pins import conda_specs
from pybridge.bridge.runtime import ManagedRuntime, home

HERE = Path(__file__).parent
# Each side's file, and the most rows that it is given: past that it would fill the run.
SIDES = {
    "pybridge": ("with_pybridge.py", np.inf),
    "R": ("in_r.R", np.inf),
    "rpy2": ("with_rpy2.py", 1e5),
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


def printed_by(command, environment=None):
    """The JSON objects that a command prints, one to a line."""
    done = subprocess.run(command, cwd=HERE, env=environment, stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith(b"{")]


def start(side):
    if side == "R":
        return r_process()
    script = HERE / "sides" / SIDES[side][0]
    if side == "rpy2":
        return Process([rpy2_runtime().python[0], script], rpy2_runtime().environment())
    return Process([sys.executable, script])


def run_sides(sides, name, sizes, folder):
    """At each size, the results of the sides that take it."""
    with ExitStack() as stack:
        processes = {side: stack.enter_context(start(side)) for side in sides}

        def rounds_on(rows):
            given = {side: rows for side in sides if rows <= SIDES[side][1]}
            if "R" in given:
                given["R"] = saved_for_r(trial(rows, WORKLOADS[name].columns), folder)
            return {side: partial(processes[side].ask, name, given[side]) for side in given}

        for run_round in rounds_on(WARM_UP_ROWS).values():
            run_round(0)
        return {rows: fastest_rounds(rounds_on(rows)) for rows in sorted(sizes)}


def takes_part(side, name):
    source = (HERE / "sides" / SIDES[side][0]).read_text()
    return any(form in source for form in (f"def {name}(", f" {name} = function", f'"{name}"'))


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


def print_header(title, *cells):
    print(f"\n## {title}\n")
    print_row(*cells)
    print_row(*["---"] * len(cells))


def time_table(title, names, sizes, sides, folder):
    """Print a table of times, and return the rows that it adds to the table of memory."""
    peers, memory = sides[1:], []
    print_header(title, "Work", "Rows", *sides)
    for name in names:
        given = sizes or WORKLOADS[name].rows
        rivals = [side for side in sides if takes_part(side, name)]
        for rows, found in run_sides(rivals, name, given, folder).items():
            ours, label = found["pybridge"], (WORKLOADS[name].computes, f"{rows:,}")
            print_row(*label, f"{ours['seconds']:.3g}", *(cell(found.get(s), ours) for s in peers))
            if rows >= 1e6 or sizes:
                memory.append((label, {side: found[side]["megabytes"] for side in found}))
    return memory


def time_functions(names, sizes, peers, folder):
    tables = {
        "Beside other libraries": peers,
        "Beside R": ["R"] * ("R" in peers),
        "With no peer": [],
    }
    members, memory = {title: [] for title in tables}, []
    for name in names:
        rivals = {peer for peer in peers if takes_part(peer, name)}
        title = next(title for title in reversed(tables) if rivals <= set(tables[title]))
        members[title].append(name)
    for title in filter(members.get, tables):
        memory += time_table(title, members[title], sizes, ["pybridge", *tables[title]], folder)
    sides = [side for side in SIDES if any(side in peaks for _, peaks in memory)]
    if memory:
        print_header("Memory", "Peak memory, MB (pybridge: Python + R)", "Rows", *sides)
    for label, peaks in memory:
        print_row(*label, *(" + ".join(f"{m:,.0f}" for m in peaks.get(s, [])) for s in sides))


def time_commands(folder):
    print_header("Commands, from a cold start", "Command", "Rows", "pybridge", "Rscript")
    for command, rows, ours, in_r in command_rows(folder):
        print_row(command, rows, f"{ours:.3g}", f"{in_r:.3g} ({in_r / ours:.2g}×)" if in_r else "")


def time_study(replicates):
    runtime, options = rpy2_runtime(), ["--replicates", str(replicates)]
    ours = printed_by([sys.executable, "wcov_study.py", *options])[-1]
    command = [runtime.python[0], "wcov_study_plain.py", *options]
    plain = printed_by(command, runtime.environment())[-1]
    for found in ours, plain:
        found["answer"] = [
            case[score] for case in found["cases"] for score in ("lr", "r2_standard")
        ]
    print_header("Simulation", "Work", "Replicates", "pybridge", "Plain script")
    print_row(
        "Simulation study, 24 cases", str(replicates), f"{ours['seconds']:.3g}", cell(plain, ours)
    )


if __name__ == "__main__":
    parts = [*WORKLOADS, "commands"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=[*parts, "study"], default=parts, metavar="WORKLOAD"
    )
    parser.add_argument("--rows", nargs="+", type=int, help="sizes in place of the usual ones")
    parser.add_argument("--peers", nargs="*", choices=list(SIDES)[1:], default=list(SIDES)[1:])
    parser.add_argument("--replicates", type=int, default=100, help="of the simulation study")
    given = parser.parse_args()
    pb.install()
    with tempfile.TemporaryDirectory() as scratch:
        if names := [name for name in given.only if name in WORKLOADS]:
            time_functions(names, given.rows, given.peers, Path(scratch))
        if "commands" in given.only:
            time_commands(Path(scratch))
    if "study" in given.only:
        time_study(given.replicates)
