"""What lifelines' regression models share: the frame that they take, and where they stop."""

import pandas as pd

from pybridge.verification.claims import Convention
from pybridge.verification.fit_reference import Stop
from pybridge.verification.sample import Sample

NAME = "lifelines"
UNWEIGHTED_PAIRS = Convention(
    "Concordance ignores the weights.", "leave the weights out of R's", no_weights=True
)


def covariate_frame(sample: Sample) -> tuple[pd.DataFrame, list[str]]:
    """The design under names that are safe in a formula and sort in order, with any weights."""
    names = [f"x{number:06}" for number in range(sample.design.shape[1])]
    frame = pd.DataFrame(sample.design.to_numpy(), columns=names)
    return (frame if sample.weights is None else frame.assign(weights=sample.weights)), names


def stopped_early(stop: Stop, options: str) -> Convention:
    return Convention(
        "The optimiser stopped short: at its estimates R has the same log-likelihood, just under "
        "the maximum.",
        f"fit_options={options} in lifelines" if options else "start R there, with no iterations",
        stop=stop,
    )
