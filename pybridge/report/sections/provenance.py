"""What made the result, and how to make it again."""

import platform
from dataclasses import replace

import pandas as pd

from pybridge.bridge import Call, RObject, Versions
from pybridge.models import Curves, Fit
from pybridge.report.page import Blocks, Text, table
from pybridge.report.sections.data import MOST_LEVELS


def software(versions: Versions) -> Blocks:
    listed = {
        "R": versions.r,
        "survival": versions.survival,
        "pybridge": versions.pybridge,
        "Python": platform.python_version(),
    }
    frame = pd.DataFrame(listed.items(), columns=["Software", "Version"])
    yield table("The versions that made these results.", frame, text=2)
    yield from (Text(f"{difference}.", "warning") for difference in versions.differences)


def script(result: Fit | Curves) -> Blocks:
    model = RObject(Call("without_subject_lists", result.specification.r_object, MOST_LEVELS))
    code = replace(result, specification=replace(result.specification, r_object=model)).r_script()
    yield Text(
        "This gives the same numbers in plain R. It reads the columns used from data.rds, which is "
        "not in this page: pybridge's to_r_script() writes both files."
    )
    yield Text(code, "code")
