"""Random frames and formulas, beside a separate Rscript run."""

import warnings

import numpy as np
import pandas as pd
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from plain_r import assert_same, run_r

import pybridge as pb

TERMS = ["x", "k", "flag", "arm", "x:arm", "x * flag", "log(k + 1)", "factor(k > 2)", "ns(x, 2)"]
SPECIALS = ["", "", " + strata(site)", " + offset(k / 10)", " + cluster(family)"]
FUNCTIONS = [
    ("coxph", "Surv(time, status)", "ties", "efron"),
    ("coxph", "Surv(time, status)", "ties", "breslow"),
    ("coxph", "Surv(entry, time, status)", "ties", "efron"),
    ("survreg", "Surv(time, status)", "dist", "weibull"),
    ("survreg", "Surv(time, status)", "dist", "lognormal"),
    ("survreg", "Surv(time, status)", "dist", "loglogistic"),
]


def random_frame(seed, rows, decimals, missing):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=rows)
    time = np.round(10 * generator.weibull(1.3, rows) * np.exp(-x / 3), decimals) + 1
    frame = pd.DataFrame({
        "x": x,
        "k": pd.array(generator.integers(0, 6, rows), "Int64"),
        "flag": pd.array(generator.random(rows) < 0.5, "boolean"),
        "arm": generator.choice(["a", "b", "c"], rows),
        "site": generator.choice(["north", "south"], rows),
        "family": generator.integers(0, 30, rows),
    })  # fmt: skip
    return frame.mask(generator.random(frame.shape) < missing).assign(
        time=time,
        entry=np.floor(time * generator.random(rows) / 2),
        status=(generator.random(rows) < 0.75).astype(int),
        w=generator.integers(1, 4, rows) / generator.choice([1, 2]),
    )


cases = st.tuples(
    st.builds(
        random_frame,
        st.integers(0, 10**6),
        st.integers(120, 300),
        st.sampled_from([0, 1, 6]),
        st.sampled_from([0, 0.05]),
    ),
    st.sampled_from(FUNCTIONS),
    st.lists(st.sampled_from(TERMS), min_size=1, max_size=4, unique=True),
    st.sampled_from(SPECIALS),
    st.booleans(),
)


# A batch to each example, since starting R costs more than a dozen fits.
@settings(max_examples=6, phases=[Phase.generate])
@given(st.lists(cases, min_size=12, max_size=12))
def test_random_models_equal_plain_r(batch):
    ours, expressions, frames = {}, {}, {}
    for number, (frame, (function, outcome, option, value), terms, special, weighted) in enumerate(
        batch
    ):
        terms = [
            term
            for term in terms
            if term != "ns(x, 2)" or not {"x", "x * flag", "x:arm"} & set(terms)
        ]
        formula, name = f"{outcome} ~ {' + '.join(terms)}{special}", f"d{number}"
        with warnings.catch_warnings(action="ignore"):
            fit = getattr(pb, function)(
                formula, frame, weights="w" if weighted else None, **{option: value}
            )
        ours[name] = [*fit.coef, *fit.vcov.values.flat, *fit.loglik, *fit.residuals("deviance")]
        frames[name] = frame.assign(flag=frame.flag.map({True: "TRUE", False: "FALSE"}))
        expressions[name] = (
            f'f <- {function}({formula}, {name}, {option} = "{value}", na.action = na.exclude'
            f'{", weights = w" * weighted}); c(coef(f), f$var, f$loglik, residuals(f, "deviance"))'
        )
    for name, expected in run_r(expressions, frames=frames).items():
        assert_same(ours[name], expected)
