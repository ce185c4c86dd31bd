"""Time one Python side on one workload, in a process of its own, and print the result as JSON."""

import json
import re
import statistics
import sys
import time
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))


def has_enough(seconds):
    """Two seconds' worth, and three runs unless they are slow. in_r.R has the same rule."""
    return sum(seconds) > (2 if len(seconds) >= 3 else 12)


def peak_megabytes(pid="self"):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def measure(functions, other_process=lambda: None):
    """The median of several runs, after one on a few rows to warm up."""
    from trial import trial
    from workloads import WORKLOADS

    name, rows = sys.argv[1], int(sys.argv[2])
    if name not in functions:
        return
    warnings.simplefilter("ignore")
    work, columns = functions[name], WORKLOADS[name].columns
    work(trial(300, columns))
    data, seconds = trial(rows, columns), []
    while not has_enough(seconds):
        started = time.perf_counter()
        answer = work(data)
        seconds.append(time.perf_counter() - started)
        if len(seconds) == 1:
            peaks = [peak_megabytes(pid) for pid in ("self", other_process()) if pid]
    found = {
        "seconds": statistics.median(seconds),
        "megabytes": peaks,
        "answer": [*map(float, answer)],
    }
    print(json.dumps(found))
