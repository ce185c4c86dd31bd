"""Time one Python side on one workload, in a process of its own, and print JSON for each size."""

import json
import re
import statistics
import sys
import time
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))


def has_enough(seconds):
    """Enough runs to outnumber the first few, which touch fresh memory. in_r.R has this rule."""
    return sum(seconds) > (0.3 if len(seconds) >= 15 else 1.5 if len(seconds) >= 3 else 3)


def peak_megabytes(pid="self"):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def measure(functions, other_process=lambda: None):
    """The median of several runs, after one on a few rows to warm up."""
    from trial import trial
    from workloads import WARM_UP_ROWS, WORKLOADS

    name, *sizes = sys.argv[1:]
    warnings.simplefilter("ignore")
    work, columns = functions[name], WORKLOADS[name].columns
    work(trial(WARM_UP_ROWS, columns))
    for rows in sizes:
        data, seconds = trial(int(rows), columns), []
        while not has_enough(seconds):
            started = time.perf_counter()
            answer = work(data)
            seconds.append(time.perf_counter() - started)
            if len(seconds) == 1:
                peaks = [peak_megabytes(pid) for pid in ("self", other_process()) if pid]
        found = {"seconds": statistics.median(seconds), "megabytes": peaks}
        print(json.dumps({**found, "answer": [*map(float, answer)]}))
