"""Sides that take turns at timed rounds. The docstring of run.py states the rule."""

import json
import subprocess
from pathlib import Path

import pybridge as pb
from pybridge.bridge import find_runtime

HERE = Path(__file__).parent
ROUND_SECONDS = 0.05


class Process(subprocess.Popen):
    """A side's process, which answers each line that it is sent with a line of JSON."""

    def __init__(self, command, environment=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        super().__init__(command, cwd=HERE, env=environment, text=True, **pipes)

    def ask(self, *fields):
        print(*fields, sep="\t", file=self.stdin, flush=True)
        for line in self.stdout:
            if line.startswith("{"):
                return json.loads(line)
        raise subprocess.CalledProcessError(self.wait(), self.args)


def r_process():
    return Process([find_runtime().rscript, "sides/in_r.R"], find_runtime().environment())


def r_function(code):
    """Code that reads the data as `d`, as a function on one line, with no answer to compare."""
    return "function(d) { " + "; ".join(code.strip().splitlines()) + "; 0 }"


def saved_for_r(data, folder):
    file = folder / f"{len(data)}.rds"
    pb.r(
        "function(d, path) { rownames(d) <- NULL; saveRDS(d, path, compress = FALSE) }", data, file
    )
    return file


def fastest_rounds(sides, enough=1.0, too_long=8.0):
    """Each side's first round, with the seconds that a call took in its fastest.

    `sides` maps a name to a function that runs a round of so many seconds.
    """
    rounds = {side: [] for side in sides}

    def goes_on(side):
        spent = sum(each["spent"] for each in rounds[side])
        return spent < (enough if len(rounds[side]) >= 3 else too_long)

    while waiting := list(filter(goes_on, sides)):
        for side in waiting:
            rounds[side].append(sides[side](ROUND_SECONDS))
    return {
        side: {**done[0], "seconds": min(each["spent"] / each["calls"] for each in done)}
        for side, done in rounds.items()
    }
