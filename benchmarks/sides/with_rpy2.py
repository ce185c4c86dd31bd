"""Plain rpy2: convert the frame with pandas2ri, and call R. Runs in a Python that has its own R."""

from rpy2 import robjects  # first: R must load its C++ runtime before pandas loads another

# isort: split
from measure import measure
from rpy2.robjects import pandas2ri

robjects.r["source"]("sides/in_r.R")


def through_r(name):
    function = robjects.r(f"workloads${name}")

    def work(data):
        with (robjects.default_converter + pandas2ri.converter).context() as converter:
            frame = converter.py2rpy(data)
        return list(function(frame))

    return work


measure({name: through_r(name) for name in ("cox", "cox_mixed", "weibull", "kaplan_meier")})
