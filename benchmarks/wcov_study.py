"""Inan and Askin's 24 simulation cases through pybridge, as JSON like wcov_study_plain.py's."""

import argparse
import json
import time
from pathlib import Path

import pandas as pd

from pybridge.papers.simulation import paper_cases
from pybridge.weight_covariate import simulation_study

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, help="processes; by default all cores, if that pays")
    parser.add_argument("--against", type=Path, help="what wcov_study_plain.py printed")
    options = parser.parse_args()
    started = time.perf_counter()
    cases = paper_cases().values()
    study = simulation_study(cases, options.replicates, seed=options.seed, n_jobs=options.jobs)
    report = {"seconds": time.perf_counter() - started}
    if options.against:
        plain = json.loads(options.against.read_text(encoding="utf-8"))
        theirs = pd.DataFrame(plain["cases"]).select_dtypes("number")
        differences = (study.table[theirs.columns] - theirs).abs() / theirs.abs().clip(lower=1)
        report["speedup"] = plain["seconds"] / report["seconds"]
        report["largest_difference"] = differences.to_numpy().max()
    print(json.dumps({**report, "cases": study.table.to_dict("records")}))
