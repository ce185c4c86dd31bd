import subprocess
import sys

import pytest

from pybridge.cli import main

# Reports, as the command ends, what was imported and whether pandas was there when R was started.
WATCHED = """
import atexit, sys
from pybridge.cli import main
starts = []
def watch(event, details):
    if event == "subprocess.Popen":
        starts.append("pandas" in sys.modules)
sys.addaudithook(watch)
atexit.register(lambda: print(starts[:1], "pandas" in sys.modules, "rpy2" in sys.modules))
main()
"""


def watched(*arguments):
    command = [sys.executable, "-c", WATCHED, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


@pytest.mark.parametrize("arguments", [["--help"], ["coxph", "--help"]])
def test_help_imports_no_pandas_and_starts_no_r(arguments):
    assert watched(*arguments)[-1] == "[] False False"


def test_r_starts_before_pandas_is_imported(tiny, tmp_path):
    tiny.to_csv(tmp_path / "tiny.csv")
    assert watched("coxph", tmp_path / "tiny.csv", "Surv(time, status) ~ x")[-1] == (
        "[False] True False"
    )


@pytest.mark.parametrize("name", main.commands)
def test_every_command_has_an_example_and_takes_json(run, name):
    text = run(name, "--help").out
    assert f"    pybridge {name} " in text
    assert "--json" in text.partition("Options:")[2]


def test_doctor_passes_a_working_runtime(run):
    document = run("doctor", "--json").json
    assert document["ok"]
    assert "1.475285" in document["checks"][-1]["detail"]


def test_doctor_fails_and_says_how_to_mend_a_missing_runtime(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PYBRIDGE_HOME", str(tmp_path / "empty"))
    assert "Run `pybridge install`" in run("doctor", status=1).out
    monkeypatch.setenv("PYBRIDGE_OFFLINE", "1")
    assert "PYBRIDGE_OFFLINE forbids" in run("install", status=2).err


def test_install_names_what_is_there_and_refuses_what_is_no_package(run):
    assert run("install", "--with", "survival", "--json").json["packages"] == ["survival"]
    assert "not the name of an R package" in run("install", "--with", "a b", status=2).err
