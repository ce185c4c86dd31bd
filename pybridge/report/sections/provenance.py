"""What made the result, and how to make it again."""

import platform

import pandas as pd

from pybridge.bridge import Versions
from pybridge.models import Curves, Fit
from pybridge.report.page import Blocks, Text, table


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
    code = result.r_script()
    yield Text(
        "This gives the same numbers in plain R. It reads the columns used from data.rds, which is "
        "not in this page: pybridge's to_r_script() writes both files."
    )
    yield Text(code, "code")
