"""Expected values from a separate Rscript run. It shares the R program with the bridge, no code."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from pybridge.bridge import find_runtime

PRINTER = """
show_value <- function(value) {
  if (inherits(value, "try-error")) return(cat("error", gsub("\\n", " ", value), "\\n"))
  if (is.data.frame(value)) value <- as.matrix(value)
  if (is.character(value) || is.factor(value)) {
    cat("text", paste(value, collapse = "\\t"), sep = "\\t")
  } else {
    cat("number", sprintf("%.17g", as.numeric(value)))
  }
  cat("\\n")
}
"""


def rscript(path, folder):
    """Run a file with plain Rscript, and return what it printed."""
    runtime = find_runtime()
    done = subprocess.run(
        [runtime.rscript, "--vanilla", path],
        cwd=folder,
        env=runtime.environment(),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_r(expressions, setup="", frames=None):
    """Evaluate each named R expression, in one run, after `library(survival)` and `setup`.

    `frames` arrive by name through CSV files, with text as factors. Numbers come back as a flat
    array (a matrix by columns), text as a list, and an error as a `FailedInR`.
    """
    with tempfile.TemporaryDirectory() as folder:
        lines = ["library(survival); library(splines)", PRINTER]
        for name, frame in (frames or {}).items():
            frame.to_csv(Path(folder, f"{name}.csv"), index=False, float_format="%.17g")
            lines.append(
                f'{name} <- read.csv("{name}.csv", na.strings = "", stringsAsFactors = TRUE, '
                'check.names = FALSE, encoding = "UTF-8")'
            )
        lines += [setup, 'cat("\\n--results--\\n")']
        lines += [f"show_value(try({{{code}}}, silent = TRUE))" for code in expressions.values()]
        Path(folder, "expected.R").write_text("\n".join(lines), encoding="utf-8")
        printed = rscript("expected.R", folder).split("--results--\n")[1].splitlines()
    return {name: _parse(line) for name, line in zip(expressions, printed, strict=True)}


class FailedInR:
    def __init__(self, message):
        self.message = message

    def __repr__(self):
        return f"FailedInR({self.message!r})"


def _parse(line):
    if line.startswith("text"):
        return line.split("\t")[1:]
    if line.startswith("error"):
        return FailedInR(line)
    return np.array([np.nan if word == "NA" else float(word) for word in line.split()[1:]])


def assert_same(ours, expected, tolerance=1e-8):
    """Compare with a value of `run_r`, relatively or (near zero) to a hundredth of that."""
    assert not isinstance(expected, FailedInR), expected
    if isinstance(expected, list):
        assert [str(value) for value in ours] == expected
        return
    assert len(expected), "R gave nothing to compare with"
    flat = np.asarray(ours, dtype=float).ravel(order="F")
    assert flat.shape == expected.shape
    np.testing.assert_allclose(flat, expected, rtol=tolerance, atol=tolerance / 100)
