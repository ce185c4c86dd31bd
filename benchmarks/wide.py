"""Time every public call and command on awkward shapes of data, and rank the worst.

Each runs at its usual size and at ten times that, beside R where R has the call. The sides take
turns as in run.py, but for less time and in processes that last the whole run, so a figure is
rough. The gap is pybridge's time over R's, and the growth is the larger size's time over the
smaller's: about 10 for work in proportion to the rows. Give words to run only the cases whose
names hold one of them, as in `python benchmarks/wide.py pyears "many strata"`.
"""

import contextlib
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

from commands import pybridge_seconds
from rounds import fastest_rounds, r_function, r_process, saved_for_r
from run import print_header, print_row
from sides.measure import timed_round
from wide_cases import CASES, COMMANDS, USUAL, awkward
from workloads import WARM_UP_ROWS

import pybridge as pb

WORST, TIMEOUT = 20, 30


class Timing(NamedTuple):
    """Seconds at the usual size and at ten times it."""

    name: str
    rows: int
    ours: list[float]
    in_r: list[float]

    @property
    def gap(self):
        return max((a / b for a, b in zip(self.ours, self.in_r, strict=False)), default=0)

    @property
    def growth(self):
        return self.ours[1] / self.ours[0]

    def show(self):
        sides = (" → ".join(f"{value:.3g}" for value in side) for side in (self.ours, self.in_r))
        gap = f"{self.gap:.2f}" if self.in_r else ""
        print_row(self.name, f"{self.rows:,}", *sides, gap, f"{self.growth:.1f}")


def time_case(name, case, r, files):
    def work(data):
        case.work(data)  # a result that was kept would make each round touch fresh memory

    ours, in_r = [], []
    work(awkward(min(case.rows, WARM_UP_ROWS)))  # to import what it needs
    for rows in case.rows, 10 * case.rows:
        sides = {"pybridge": partial(timed_round, partial(work, awkward(rows)))}
        if case.in_r:
            sides["R"] = partial(r.ask, r_function(case.in_r), files(rows))
        try:
            with pb.settings(timeout=TIMEOUT):
                found = fastest_rounds(sides, enough=0.1, too_long=0.4)
        except pb.CallTimeoutError:
            found = {"pybridge": {"seconds": float("inf")}}
        ours.append(found["pybridge"]["seconds"])
        in_r += [found["R"]["seconds"]] if "R" in found else []
    return Timing(name, case.rows, ours, in_r)


def time_command(name, arguments, folder):
    def seconds(rows):
        file = folder / f"{rows}.csv"
        if not file.exists():
            awkward(rows).to_csv(file, index=False)
        return pybridge_seconds([arguments[0], file, *arguments[1:]], folder, 1)

    seconds(WARM_UP_ROWS)  # to compile what it imports
    return Timing(name, USUAL // 5, [seconds(USUAL // 5), seconds(2 * USUAL)], [])


def timings(words, folder):
    def chosen(named):
        return [pair for pair in named.items() if any(word in pair[0] for word in words or [""])]

    saved = {}

    def file_of(rows):
        if rows not in saved:
            saved[rows] = saved_for_r(awkward(rows), folder)
        return saved[rows]

    with r_process() as r:
        for name, case in chosen(CASES):
            yield time_case(name, case, r, file_of)
    for name, arguments in chosen(COMMANDS):
        yield time_command(name, arguments, folder)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    columns, found = ("Work", "Usual rows", "pybridge, s", "R, s", "Gap", "Growth"), []
    print_header("Every call", *columns)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for timing in timings(sys.argv[1:], Path(scratch)):
            timing.show()
            found.append(timing)
    for measure in ("gap", "growth") * (len(found) > WORST):
        print_header(f"The worst by {measure}", *columns)
        for timing in sorted(found, key=lambda each: -getattr(each, measure))[:WORST]:
            timing.show()
