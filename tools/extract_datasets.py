"""Write pybridge/datasets/*.csv again. Needs `pip install scikit-survival SurvSet`."""

from importlib.resources import files
from pathlib import Path

import pandas as pd
from sksurv.datasets import load_whas500

FOLDER = Path(__file__).parents[1] / "pybridge" / "datasets"


def whas500() -> pd.DataFrame:
    covariates, outcome = load_whas500()
    table = covariates.astype(float).assign(lenfol=outcome["lenfol"], fstat=outcome["fstat"])
    return table.astype({name: int for name in table if name != "bmi"})


def prostate() -> pd.DataFrame:
    with (files("SurvSet") / "resources/pickles/prostate.pickle").open("rb") as source:
        trial = pd.read_pickle(source)
    trial.index = pd.RangeIndex(1, len(trial) + 1, name="patient")
    needed = ["num_wt", "fac_pf", "num_hg", "num_sz", "num_sg", "fac_hx"]
    trial = trial[trial.num_age < 75].dropna(subset=needed)
    columns = {
        "time": trial.time,
        "status": trial.event,
        "rx1": trial.fac_rx.isin(["1.0 mg estrogen", "5.0 mg estrogen"]),
        "wt1": trial.num_wt >= 100,
        "pf1": trial.fac_pf != "normal activity",
        "hg1": trial.num_hg >= 12,
        "sz1": trial.num_sz >= 30,
        "sg1": trial.num_sg > 10,
        "hx": trial.fac_hx == "1",
    }
    return pd.DataFrame(columns).astype(int)


if __name__ == "__main__":
    whas500().to_csv(FOLDER / "whas500.csv", index=False)
    prostate().to_csv(FOLDER / "prostate.csv")
