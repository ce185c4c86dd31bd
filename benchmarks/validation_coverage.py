"""How often the 95% intervals of `pb.validate` cover the truth, at 1,000 rows.

Run as `python benchmarks/validation_coverage.py new [SAMPLES]` for new data, or with `own` for
the intervals that are corrected for optimism, or `nested` for those of a difference between fits.
The truth is the measure on a very large sample.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

import pybridge as pb

SIZE = 1000
ASKED = {"times": [1], "thresholds": [0.3]}
ONE, COMPETING = "Surv(time, status)", "Surv(time, factor(status, 0:2))"
SETTINGS = {
    "one event": (ONE, {}),
    "competing": (COMPETING, {"etype": 1}),
    "weights, clusters": (ONE, {"weights": "w", "cluster": "pair"}),
}


def cohort(size, rng, setting="one event"):
    """`right` is the true risk by time 1. `wrong` omits a covariate, and is miscalibrated."""
    pair = np.arange(size) // 2
    x = rng.normal(size=(size, 8))
    chance = rng.exponential(size=size)
    if "clusters" in setting:  # half of the pairs share their luck, and all share a covariate
        x[:, 0] = x[2 * pair, 0]
        chance = np.where(pair % 2, chance[2 * pair], chance)
    hazard = 0.4 * np.exp(0.7 * x[:, 0] + 0.4 * x[:, 1])
    rival = 0.3 * np.exp(0.5 * x[:, 1]) * (setting == "competing")
    event, censoring = chance / (hazard + rival), rng.exponential(2.5, size)
    cause = 1 + (rng.random(size) < rival / (hazard + rival))
    return pd.DataFrame(x, columns=[f"x{i}" for i in range(8)]).assign(
        time=np.minimum(event, censoring),
        status=cause * (event <= censoring),
        right=hazard / (hazard + rival) * -np.expm1(-hazard - rival),
        wrong=-np.expm1(-0.5 * np.exp(x[:, 0])),
        w=rng.uniform(0.5, 2, size),
        pair=pair,
    )


def covers(table, truth):
    return ((table["conf_low"] <= truth) & (truth <= table["conf_high"])).to_numpy()


def on_new_data(samples):
    shares = {}
    for number, (setting, (outcome, options)) in enumerate(SETTINGS.items()):

        def table(size, seed):
            data = cohort(size, np.random.default_rng([number, seed]), setting)  # noqa: B023
            found = pb.validate(f"{outcome} ~ right + wrong", data, **ASKED, **options)  # noqa: B023
            return pd.concat([found.tidy(), found.differences.assign(model="difference")])

        truth = table(600_000, 0)
        # True risks are calibrated by construction, and an estimate of a distance is never zero.
        truth.loc[(truth["model"] == "right") & (truth["measure"] == "ici"), "estimate"] = 0
        hits = [covers(table(SIZE, 1 + i), truth["estimate"].to_numpy()) for i in range(samples)]
        for (model, measure), share in zip(
            truth[["model", "measure"]].to_numpy(), np.mean(hits, axis=0), strict=True
        ):
            shares.setdefault(f"{setting}: {model}", {})[measure] = share
    return pd.DataFrame(shares).T


def on_own_rows(samples, sizes=(8,), measures=None):
    """Here the truth is how each sample's own fits do in the population.

    `sizes` are their numbers of covariates, of which two matter. Two fits give their difference.
    """
    population = cohort(30_000, np.random.default_rng(0))
    formulas = [f"{ONE} ~ " + " + ".join(f"x{i}" for i in range(size)) for size in sizes]
    asked = {"times": [1], "measures": measures} if measures else ASKED

    def judged(*arguments, **options):
        found = pb.validate(*arguments, **asked, **options)
        return found.differences if len(sizes) > 1 else found.tidy()

    hits = []
    for i in range(samples):
        data = cohort(SIZE, np.random.default_rng([9, i]))
        fits = [pb.coxph(formula, data) for formula in formulas]
        table = judged(fits, replicates=40, seed=i, n_jobs=1, progress=False)
        hits.append(covers(table, judged(fits, population)["estimate"]))
    return pd.DataFrame([np.mean(hits, axis=0)], ["corrected"], table["measure"])


if __name__ == "__main__":
    study, default = {
        "new": (on_new_data, 2000),
        "own": (on_own_rows, 500),
        "nested": (partial(on_own_rows, sizes=(2, 8), measures=["auc", "brier", "ipa"]), 500),
    }[sys.argv[1]]
    shares = study(int(sys.argv[2]) if len(sys.argv) > 2 else default)
    print("| |", " | ".join(shares.columns), "|\n|---" + "|---" * shares.shape[1] + "|")
    for name, row in shares.iterrows():
        print(
            f"| {name} |", " | ".join(f"{100 * share:.1f}".replace("nan", "") for share in row), "|"
        )
