"""Run the examples in a page of the manual."""

import contextlib
import functools
import re
import shlex
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted(ROOT.glob("docs/*.md")))]


def examples_in(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(r"^```(python|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@functools.cache
def run_page(page):
    """Run the Python blocks and the `$ pybridge` lines in order, and return the variables."""
    variables = {"__name__": "example"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for language, code in examples_in(page):
            if language == "python":
                with warnings.catch_warnings(action="default"):
                    exec(compile(code, page, "exec"), variables)
                continue
            for line in re.findall(r"^\$ (pybridge .*)", code.replace("\\\n", " "), re.MULTILINE):
                command = [sys.executable, "-m", *shlex.split(line, comments=True)]
                done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
                assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
                variables[line] = done.stdout
    return variables
