"""How often W_cov's LR is called significant when the standard model is true, as JSON lines."""

import argparse
import json
import math
import warnings
from functools import partial

import numpy as np

from pybridge.errors import DataWarning
from pybridge.replicates import run_replicates
from pybridge.weight_covariate import Scenario, wcov

ROWS = 300
# Scenario, Weibull shape, model and clusters.
DESIGNS = [
    (1, 0.25, "weibull", 3),
    (1, 1, "weibull", 3),
    (2, 1, "weibull", 5),
    (1, 1, "cox", 3),
    (2, 0.25, "cox", 2),
]


def one_data_set(scenario, model, clusters, replicates, rng):
    data = scenario.generate(ROWS, rng)
    fit = wcov(scenario.formula, data, clusters, model=model)
    test = fit.lr_test(replicates, seed=int(rng.integers(2**31)), n_jobs=1, progress=False)
    return fit.lr, test.p_value, test.failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=300)
    parser.add_argument("--replicates", type=int, default=19, help="for each p-value")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--design", type=int, choices=range(len(DESIGNS)), help="only this one")
    options = parser.parse_args()
    warnings.simplefilter("ignore", DataWarning)  # failed replicates are counted below
    chosen = DESIGNS if options.design is None else [DESIGNS[options.design]]
    for number, shape, model, clusters in chosen:
        scenario = Scenario.paper(number, shape=shape)
        task = partial(one_data_set, scenario, model, clusters, options.replicates)
        found = run_replicates(task, options.sets, seed=options.seed, n_jobs=options.jobs)
        lr, p_value, failed = np.transpose(found)
        size = (p_value <= 0.05).mean()
        report = {
            "scenario": number,
            "shape": shape,
            "model": model,
            "clusters": clusters,
            "size_of_3.84": (lr > 3.84).mean(),
            "size_of_simulated_p": size,
            "monte_carlo_error": math.sqrt(size * (1 - size) / options.sets),
            "mean_p": p_value.mean(),
            "failed_replicates": failed.sum(),
        }
        print(json.dumps(report), flush=True)
