"""Verify models of survival's data sets in every peer, and print the table in docs/verify.md.

Run as `python benchmarks/verify_table.py`. It exits 1 if anything differs.
"""

import sys
from collections import Counter
from typing import Any, NamedTuple

import pandas as pd

import pybridge as pb
from pybridge.verification import PEERS, Verification, verify


class Case(NamedTuple):
    data: str
    function: str
    formula: str
    features: str
    options: dict[str, Any] = {}  # noqa: RUF012


CASES = [
    Case("lung", "coxph", "Surv(time, status) ~ age + sex + ph.ecog", "ties, missing values"),
    Case("ovarian", "coxph", "Surv(futime, fustat) ~ age + rx", "no ties"),
    Case("veteran", "coxph", "Surv(time, status) ~ trt + karno + strata(celltype)", "strata"),
    Case("pbc", "coxph", "Surv(time, status == 2) ~ age + log(bili) * sex", "interaction"),
    Case("aml", "coxph", "Surv(time, status) ~ x", "exact ties", {"ties": "exact"}),
    Case("gbsg", "coxph", "Surv(rfstime, status) ~ hormon + nodes", "Breslow", {"ties": "breslow"}),
    Case("heart", "coxph", "Surv(start, stop, event) ~ age + transplant", "(start, stop] rows"),
    Case("mgus2", "coxph", "Surv(age * 12, age * 12 + futime, death) ~ sex + hgb", "delayed entry"),
    Case("kidney", "coxph", "Surv(time, status) ~ age + sex", "clusters", {"cluster": "id"}),
    Case("cgd", "coxph", "Surv(tstart, tstop, status) ~ treat + strata(hos.cat)",
         "recurrent events, strata, clusters", {"cluster": "id"}),
    Case("nwtco", "coxph", "Surv(edrel, rel) ~ histol + factor(stage)", "case-cohort weights",
         {"weights": "sampling_weight", "subset": "rel == 1 | in.subcohort"}),
    Case("rats", "coxph", "Surv(time, status) ~ rx + offset(litter / 100)", "offset"),
    Case("lung", "survreg", "Surv(time, status) ~ age + strata(sex)", "Weibull, two scales"),
    Case("stanford2", "survreg", "Surv(time, status) ~ age", "log-normal", {"dist": "lognormal"}),
    Case("veteran", "survreg", "Surv(time, status) ~ karno + celltype", "log-logistic",
         {"dist": "loglogistic"}),
    Case("ovarian", "survreg", "Surv(futime, fustat) ~ age", "exponential",
         {"dist": "exponential"}),
    Case("tobin", "survreg", 'Surv(durable, durable > 0, type = "left") ~ age + quant',
         "Gaussian, left censoring", {"dist": "gaussian"}),
    Case("aml", "survfit", "Surv(time, status) ~ x", "a curve that reaches zero"),
    Case("colon", "survfit", "Surv(time, status) ~ rx", "three groups", {"subset": "etype == 2"}),
    Case("myeloma", "survfit", "Surv(entry, futime, death) ~ 1", "delayed entry"),
    Case("nwtco", "survfit", "Surv(edrel, rel) ~ histol", "case-cohort weights",
         {"weights": "sampling_weight", "subset": "rel == 1 | in.subcohort"}),
    Case("colon", "survdiff", "Surv(time, status) ~ rx", "three groups", {"subset": "etype == 2"}),
    Case("veteran", "survdiff", "Surv(time, status) ~ trt + strata(celltype)", "strata"),
    Case("lung", "survdiff", "Surv(time, status) ~ sex", "rho = 1", {"rho": 1}),
]  # fmt: skip


def load(name: str) -> pd.DataFrame:
    data = pb.datasets.survival(name)
    if name == "nwtco":  # every relapse, and a sample of the rest
        data["sampling_weight"] = data["rel"].where(
            data["rel"] == 1, 1 / data["in.subcohort"].mean()
        )
    return data


def run(case: Case) -> Verification:
    return verify(getattr(pb, case.function)(case.formula, load(case.data), **case.options))


def cell(found: Verification, peer: str) -> str:
    counts = Counter(row.verdict for row in found.comparisons if row.peer == peer)
    if counts.keys() == {"unsupported"}:
        return "–"
    return " / ".join(str(counts[verdict]) for verdict in found.counts)


def main() -> int:
    results = [run(case) for case in CASES]
    print(f"| Data | Function | Features | {' | '.join(PEERS)} |\n{'|---' * (3 + len(PEERS))}|")
    for case, found in zip(CASES, results, strict=True):
        cells = " | ".join(cell(found, peer) for peer in PEERS)
        print(f"| {case.data} | `{case.function}` | {case.features} | {cells} |")
    rows = pd.concat(found.table for found in results)
    print(
        f"\n{len({case.data for case in CASES})} data sets:",
        rows["verdict"].value_counts().to_dict(),
    )
    left = rows["remaining"].fillna(rows["difference"].where(rows["verdict"] == "agrees"))
    print(f"Largest relative difference that is left: {left.max():.1e}")
    print(results[0].versions, results[0].peer_versions)
    for found in results:
        if not found.passed:
            print(f"\n{found}")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
