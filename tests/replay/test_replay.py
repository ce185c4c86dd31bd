"""The calls in survival's help pages and vignettes give R's results through the public API."""

import subprocess
from pathlib import Path

import pytest

from pybridge.bridge import find_runtime

from .replaying import figures, replay

# By source and function: the words of docs/data.md that say why one call differs.
DEPARTURES = {
    ("predict.coxph.Rd", "predict"): 'The standard error of a "risk"',
    ("survfit.formula.Rd", "survfit"): "The errors and limits of a Turnbull curve",
    ("reliability.Rd", "survfit"): "Curves by group, with an `id` and recurrent events",
    ("survival.R", "survfit"): "Curves by group, with an `id` and recurrent events",
    ("timeline.R", "coxph"): "The robust variance of a list of formulas, with missing values",
}


@pytest.mark.replay
def test_each_call_gives_rs_result_or_is_refused_or_departs_as_documented(tmp_path):
    runtime, here = find_runtime(), Path(__file__).parent
    command = [runtime.rscript, "--vanilla", here / "record.R", tmp_path]
    subprocess.run(command, cwd=tmp_path, env=runtime.environment(), check=True)
    outcomes, stopped = replay(tmp_path)
    for path in tmp_path.glob("*.rds"):  # over a gigabyte, which pytest would keep
        path.unlink()
    others = [outcome for outcome in outcomes if outcome.verdict not in ("wrapped", "package")]
    print(figures(outcomes), *others, sep="\n")
    assert not stopped
    assert len(outcomes) > 550
    assert len(others) <= 0.03 * len(outcomes)
    assert not [outcome for outcome in others if outcome.verdict == "failed"]
    differing = [(o.source, o.call.split("(")[0]) for o in others if o.verdict == "differs"]
    assert sorted(differing) == sorted(DEPARTURES)
    manual = (here.parents[1] / "docs" / "data.md").read_text("utf-8")
    assert all(reason in manual for reason in DEPARTURES.values())
