"""One Python side, in a process of its own. It runs a round for each line that it is sent."""

import functools
import json
import re
import sys
import time
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))


def peak_megabytes(pid="self"):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def timed_round(work, seconds):
    """Call `work` until `seconds` have passed. Gives the time, the calls and the last answer."""
    calls, started = 0, time.perf_counter()
    while True:
        answer, calls = work(), calls + 1
        if (spent := time.perf_counter() - started) >= seconds:
            return {"spent": spent, "calls": calls, "answer": answer}


def measure(functions, other_process=lambda: None):
    from trial import trial
    from workloads import WORKLOADS

    warnings.simplefilter("ignore")
    data_of = functools.lru_cache(1)(trial)
    for line in sys.stdin:
        name, rows, seconds = line.split("\t")
        data = data_of(int(rows), WORKLOADS[name].columns)
        found = timed_round(functools.partial(functions[name], data), float(seconds))
        peaks = [peak_megabytes(pid) for pid in ("self", other_process()) if pid]
        found |= {"megabytes": peaks, "answer": [*map(float, found["answer"])]}
        print(json.dumps(found), flush=True)
