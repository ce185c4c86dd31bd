"""The versions that the managed runtime is made of, and the files that ship with pybridge."""

import json
from functools import cache
from pathlib import Path

PYTHON = "3.12"
RPY2 = "3.6.8"


def shipped(name: str) -> Path:
    """Find `r_scripts` or `renv.lock`: inside an installed package, or beside a checkout's."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).exists() else package.parent / name


@cache
def locked_versions() -> dict[str, str]:
    """The versions of R and its packages in renv.lock, by name."""
    lock = json.loads(shipped("renv.lock").read_text(encoding="utf-8"))
    packages = {name: entry["Version"] for name, entry in lock["Packages"].items()}
    return {"R": lock["R"]["Version"], **packages}


def conda_name(r_package: str) -> str:
    return "r-base" if r_package == "R" else "r-" + r_package.lower().removeprefix("r-")


def conda_specs() -> list[str]:
    locked = locked_versions().items()
    r_specs = [f"{conda_name(name)} =={version.replace('-', '_')}" for name, version in locked]
    return [f"python {PYTHON}.*", f"rpy2 =={RPY2}", *r_specs]
