"""The R code's folders: what each may use, and what loading refuses."""

import re
import shutil
from pathlib import Path

import pytest
from plain_r import FailedInR, run_r

import pybridge
from pybridge.bridge import Call, call
from pybridge.bridge.pins import locked_versions, shipped

SCRIPTS = shipped("r_scripts")
LOAD = f'pybridge <- source("{SCRIPTS.as_posix()}/load.R")$value'


def test_an_r_user_can_source_the_code():
    code = "pybridge$model$formula_names('Surv(time, status) ~ age')$required"
    found = run_r({"names": code, "workspace": "ls()"}, LOAD)
    assert found == {"names": ["time", "status", "age"], "workspace": ["pybridge", "show_value"]}


def test_each_folder_calls_only_its_own_functions_and_shared_ones():
    code = """
        unknown_in <- function(scope) {
          unknown <- function(f) {
            called <- codetools::findGlobals(f, merge = FALSE)$functions
            Filter(function(name) !exists(name, environment(f)), called)
          }
          unlist(lapply(Filter(is.function, as.list(scope)), unknown))
        }
        c("none", unlist(lapply(pybridge, unknown_in)))
    """
    assert run_r({"unknown": code}, LOAD)["unknown"] == ["none"]


def test_every_r_function_is_used():
    r_code = "\n".join(path.read_text("utf-8") for path in SCRIPTS.rglob("*.R"))
    python = "\n".join(p.read_text("utf-8") for p in Path(pybridge.__file__).parent.rglob("*.py"))
    words = re.findall(r"\w+", f"{r_code}\n{python}")
    assert [name for name in re.findall(r"(?m)^(\w+) <-", r_code) if words.count(name) < 2] == []


@pytest.mark.parametrize(
    ("file", "name", "is_refused"),
    [
        ("model/extra.R", "weights_of", True),
        ("wcov/extra.R", "weights_of", True),
        ("wcov/extra.R", "wcov_fits", True),
        ("trials/extra.R", "wcov_fits", False),
    ],
)
def test_loading_stops_at_a_name_that_a_folder_can_already_see(tmp_path, file, name, is_refused):
    copy = shutil.copytree(SCRIPTS, tmp_path / "scripts")
    (copy / file).parent.mkdir(exist_ok=True)
    (copy / file).write_text(f"{name} <- function() NULL\n")
    found = run_r({"folders": f'names(source("{copy.as_posix()}/load.R", chdir = TRUE)$value)'})
    if is_refused:
        assert isinstance(found["folders"], FailedInR)
        assert f"{name} is defined twice" in found["folders"].message
        assert file in found["folders"].message
    else:
        assert "trials" in found["folders"]


def test_private_routines_are_tied_to_the_version_in_the_lock_file():
    assert call("get", "pinned_survival").item() == locked_versions()["survival"]


def test_matrix_is_loaded_only_when_survival_needs_it():
    pybridge.stop()
    assert not call("isNamespaceLoaded", "Matrix").item()
    code = "as.vector(get('expm', asNamespace('survival'))(matrix(c(0, 0, 2, 0), 2)))"
    assert call("eval", Call("str2lang", code)) == pytest.approx([1, 0, 2, 1])
