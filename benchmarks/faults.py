"""Fit from many threads while the worker is killed at random, and account for every call."""

import argparse
import collections
import contextlib
import os
import random
import signal
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from trial import SHORT, trial

import pybridge as pb
from pybridge.bridge import worker_pid


def answer_for(data):
    fit = pb.coxph(SHORT, data)
    return np.r_[fit.coef, fit.residuals()]


def kill_at(marks, outcomes, chance):
    """Kill once as each mark is passed, whatever the worker is doing: starting up, too."""
    killed = set()
    for mark in marks:
        while len(outcomes) < mark or (pid := worker_pid()) is None or pid in killed:
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.02))
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        killed.add(pid)
    return len(killed)


def fault_run(fits, threads, kills):
    sets = [trial(rows, ["time", "status", "x1", "x2", "x3"]) for rows in range(500, 4500, 200)]
    expected, outcomes, seconds = [answer_for(data) for data in sets], [], []

    def attempt(number):
        started = time.perf_counter()
        try:
            found = answer_for(sets[number % len(sets)])
            outcome = "right" if np.array_equal(found, expected[number % len(sets)]) else "WRONG"
        except Exception as error:
            outcome = type(error).__name__
        seconds.append(time.perf_counter() - started)
        outcomes.append(outcome)

    chance = random.Random(0)
    marks = sorted(chance.choices(range(fits * 9 // 10), k=kills))
    with ThreadPoolExecutor(1) as killer, ThreadPoolExecutor(threads) as pool:
        killing = killer.submit(kill_at, marks, outcomes, chance)
        list(pool.map(attempt, range(fits)))
    print(f"{fits:,} fits from {threads} threads, {killing.result()} kills")
    print("outcomes:", dict(collections.Counter(outcomes)))
    print(f"seconds a fit: median {statistics.median(seconds):.2f}, longest {max(seconds):.1f}")


def long_loop(fits):
    data = trial(500, ["time", "status", "x1", "x2", "x3"])
    for number in range(1, fits + 1):
        answer_for(data)
        if number in (fits // 10, fits // 2, fits):
            ours, in_r = (psutil.Process(p).memory_info().rss / 2**20 for p in (None, worker_pid()))
            print(f"after {number:,} fits: Python {ours:.0f} MB, R {in_r:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"fits": 2000, "threads": 8, "kills": 50, "loop": 10_000}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch
        fault_run(given.fits, given.threads, given.kills)
        long_loop(given.loop)
        pb.stop()
        print("left behind:", len(psutil.Process().children(recursive=True)), "processes,", end=" ")
        print(len(list(Path(scratch).iterdir())), "files,", threading.active_count() - 1, "threads")
