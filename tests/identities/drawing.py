"""Draws a data set and a model from a seed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import pybridge as pb
from pybridge.models.parametric import LOG_TIME, REAL_LINE

# At most one term is drawn from each list.
TERMS = [
    ["x", "x", "x * arm", "x:arm", "scale(x)", "I(x > 0)", "x + I(2 * x)", "x * z"],
    [
        "z", "log(z)", "ns(z, 2)", "poly(z, 2)", "I(z - mean(z))", "cut(z, c(0, 30, 55, 68, 99))",
        "ns(z, knots = 60, Boundary.knots = c(40, 80))",
    ],
    ["arm", "factor(arm)", 'relevel(arm, "Placebo")', 'I(arm == "drug")'],
    ["stage", 'stage + x:I(stage >= "III")', "as.numeric(stage)", "ordered(k)", "factor(k)"],
    ["factor(sex, labels = c('m', 'f'))", "factor(sex)", "sex"],
]  # fmt: skip
PENALTIES = [
    "pspline(v, theta = 0.6, nterm = 5, Boundary.knots = c(0, 1))",
    "ridge(v, u, theta = 2, scale = FALSE)",
]
FRAILTIES = [
    "frailty(site, theta = 0.4)",
    "frailty.gaussian(site, theta = 0.3)",
    "frailty.gaussian(ward, theta = 0.3)",
]
# Each with a function that gives the same strata as a column.
STRATA = {
    "strata(half)": lambda d: d.half,
    "strata(factor(half))": lambda d: d.half,
    "strata(u > 0.5)": lambda d: d.u > 0.5,
    "strata(u > median(u))": lambda d: d.u > d.u.median(),
    "strata(half, band)": lambda d: d.half * 2 + (d.band == "a long label"),
    "strata(band) + strata(half)": lambda d: d.half * 2 + (d.band == "a long label"),
    "strata(k)": lambda d: d.k,
}
SUBSETS = {
    "z < 75": lambda d: d.z < 75,
    "k > 0": lambda d: d.k > 0,
    "k < 2 | sex == 2": lambda d: (d.k < 2) | (d.sex == 2),
    "stage >= 'II' | sex == 2": lambda d: (d.stage >= "II") | (d.sex == 2),
    "arm != 'drug' & z > 42": lambda d: d.arm.notna() & (d.arm != "drug") & (d.z > 42),
    "as.numeric(stage) != 2": lambda d: d.stage != "I",
}
# These take their knots or centre from all the data's rows, as in R.
FROM_ALL_ROWS = ("ns(z, 2)", "poly(", "scale(x)", "mean(", "median(", "frailty")
ONE_EVENT_ONLY = ("cut(", "stage + x", "2 * x", "x * arm")
OUTCOMES = {
    "right": "Surv(time, status)",
    "entry": "Surv(entry, time, status)",
    "left": "Surv(time, status, type = 'left')",
    "interval": "Surv(lower, upper, type = 'interval2')",
    "competing": "Surv(time, cause)",
    "states": "Surv(entry, time, cause)",
}


@dataclass(frozen=True)
class Case:
    function: str
    outcome: str
    terms: tuple[str, ...]
    options: dict
    data: pd.DataFrame

    @property
    def formula(self):
        return f"{OUTCOMES[self.outcome]} ~ {' + '.join(self.terms) or '1'}"

    def run(self):
        Case.fitted += 1
        return getattr(pb, self.function)(self.formula, self.data, **self.options)

    def but(self, data=None, outcome=None, terms=None, **options):
        """A changed copy. An option of None is taken out."""
        merged = {k: v for k, v in {**self.options, **options}.items() if v is not None}
        return replace(
            self,
            data=self.data if data is None else data,
            outcome=outcome or self.outcome,
            terms=self.terms if terms is None else tuple(terms),
            options=merged,
        )

    @property
    def has_states(self):
        return self.outcome in ("competing", "states")

    @property
    def predicts(self):
        """True for a fit that gives each row one curve."""
        return self.function != "survfit" and not self.has_states and not self.has("tt(")

    def has(self, *texts):
        return any(text in term for text in texts for term in self.terms)

    def __str__(self):
        return f"{self.function}({self.formula!r}, {len(self.data)} rows, {self.options})"


Case.fitted = 0


def draw_data(rng):
    n = int(rng.integers(70, 170))
    data = pd.DataFrame({
        "x": rng.normal(size=n), "z": rng.uniform(40, 80, n), "u": rng.random(n),
        "v": rng.random(n),
        "k": rng.choice(3, n), "sex": rng.integers(1, 3, n), "half": rng.integers(1, 3, n),
        "arm": rng.choice(["Placebo", "drug", "Ärzte"], n), "off": rng.normal(1, 0.4, n),
        "band": rng.choice(["short", "a long label"], n), "id": np.arange(n),
        "stage": pd.Categorical.from_codes(
            rng.integers(1, 4, n), ["0", "I", "II", "III", "IV"], ordered=True
        ),
        "site": rng.integers(0, 14, n), "ward": rng.choice(list("pqrs"), n),
        "w": rng.uniform(0.3, 3, n), "count": rng.integers(1, 4, n),
    })  # fmt: skip
    shape = rng.choice([0.6, 1, 2, 5, 10])
    event = 100 * (rng.weibull(1, n) / np.exp(0.4 * data.x + 0.3 * data.sex)) ** (1 / shape)
    censoring = rng.uniform(0, 1, n) * np.quantile(event, 0.9) * rng.choice([1.5, 3, 8])
    time = np.minimum(event, censoring) + 0.01
    data["time"] = np.ceil(time / 2) * 2 if rng.random() < 0.5 else time
    data["status"] = (event <= censoring).astype(int)
    data["entry"] = np.floor(data.time * rng.random(n) * (rng.random(n) < 0.4))
    data["cause"] = pd.Categorical.from_codes(
        data.status * rng.integers(1, 3, n), ["none", "relapse", "death"]
    )
    kind = rng.choice(["exact", "interval", "left", "zero"], n, p=[0.3, 0.5, 0.1, 0.1])
    kind = np.where(data.status == 1, kind, "right")
    width = 1 + 0.5 / shape
    lower = data.time.where(kind != "interval", data.time / width)
    data["lower"] = lower.mask(kind == "left").mask(kind == "zero", 0)
    data["upper"] = data.time.where(kind == "exact", data.time * width).mask(kind == "right")
    if rng.random() < 0.5:
        for name in rng.choice(["x", "arm", "half", "site", "time", "w", "k"], 3):
            data[name] = data[name].mask(rng.random(n) < 0.04)
    return data


def with_later_states(data, rng):
    """Further rows: after a relapse comes death, recovery or the end of the study."""
    first = data.assign(entry=data.entry * (rng.random() < 0.4), at="well")
    if rng.random() < 0.4:  # some start in the second state
        is_ill = (rng.random(len(data)) < 0.25) & (data.cause != "relapse")
        first["at"] = first["at"].mask(is_ill, "relapse")
    causes = ["none", "relapse", "death", *["well"] * (rng.random() < 0.4)]
    spells = [first.astype({"cause": str})]
    for _ in range(2):
        going = spells[-1].query("cause in ['relapse', 'well'] and time > 0")
        cause = rng.choice(causes[:1] + causes[2:], len(going))
        cause = np.where((going.cause == "well") & (cause == "well"), "relapse", cause)
        length = np.ceil(data.time.median() * rng.uniform(0.05, 1, len(going)))
        spells.append(
            going.assign(entry=going.time, time=going.time + length, at=going.cause, cause=cause)
        )
    rows = pd.concat(spells, ignore_index=True)
    return rows.assign(
        status=(rows.cause != "none").astype(int),
        cause=pd.Categorical(rows.cause, causes),
        at=pd.Categorical(rows["at"], ["well", "relapse"]),
    )


def as_multi_state(case, rng):
    # Each transition has its own coefficients, so the events allow few terms.
    terms = [term for term in case.terms if not any(text in term for text in ONE_EVENT_ONLY)][:2]
    if case.function == "coxph" and all(term.startswith(("strata", "offset")) for term in terms):
        terms.append("x")
    case = case.but(terms=terms, id="id", robust=None, stype=None, ctype=None)
    if rng.random() < 0.4:
        return case.but(outcome="competing")
    data = with_later_states(case.data, rng)
    names_states = data.groupby("id")["at"].first().nunique() > 1 or data.cause.eq("well").any()
    needs_states = names_states or "start_time" in case.options or rng.random() < 0.5
    return case.but(data, "states", istate="at" if needs_states else None)


def draw_case(seed):
    """A common model, or one of the rarer kinds that is made from it."""
    case, rng = draw_common_case(seed), np.random.default_rng([seed, 2])
    kind = rng.choice(["common", "states", "tt", "exact"], p=[0.6, 0.26, 0.07, 0.07])
    if kind == "common" or case.function == "survreg" or case.has("(v", "frailty"):
        return case
    if kind == "states" or case.function == "survfit":
        return as_multi_state(case, rng)
    if kind == "tt":
        return case.but(terms=[*case.terms, "tt(u)"], tt="function(x, t, ...) x * log(t)")
    # On (start, stop] data survival lists every subset of the tied rows, which can take minutes.
    outcome = case.outcome if case.data.time.is_unique else "right"
    return case.but(outcome=outcome, ties="exact", weights=None, cluster=None)


def draw_common_case(seed):
    rng = np.random.default_rng(seed)
    data = draw_data(rng)

    def pick(choices):
        return list(choices)[rng.integers(len(choices))]

    def sometimes(chance, choices):
        return [pick(choices)] if rng.random() < chance else []

    def option(name, chance, choices):
        return {name: pick(choices)} if rng.random() < chance else {}

    function = pick(["coxph", "coxph", "coxph", "survreg", "survreg", "survfit"])
    options = {
        **option("weights", 0.35, ["w", "count"]),
        **option("cluster", 0.2, ["site"]),
        **option("subset", 0.35, SUBSETS),
    }
    if function == "survfit":
        outcome = pick(["right", "right", "entry", "competing"])
        terms = sometimes(0.6, ["arm", "stage", "I(z > 60)", "factor(k)", "strata(half)"])
        terms += sometimes(0.25, ["sex"])
        if outcome != "competing":
            options |= {"stype": pick([1, 1, 2]), "ctype": pick([1, 1, 2])}
            options |= option("start_time", 0.2, [data.time.quantile(0.15)])
        options |= option("conf_type", 0.4, ["log-log", "plain"])
        return Case(function, outcome, tuple(terms), options, data)
    terms = [term for choices in TERMS for term in sometimes(0.45, choices)]
    terms += sometimes(0.25, ["offset(off)", "offset(off / 2)"])
    penalty = sometimes(0.25, PENALTIES + FRAILTIES * (function == "coxph"))
    if function == "coxph":
        outcome = pick(["right", "right", "entry"])
        options["ties"] = pick(["efron", "breslow"])
        terms += sometimes(0.45, STRATA) or sometimes(0.1, ["v * strata(half)"] * 2)
        if penalty:  # survival has no robust variance for these
            options = {**options, "robust": False, "cluster": None}
            terms = [term for term in terms if "v *" not in term]
            if "weights" in options:  # nor Efron's method, on (start, stop] data
                options["ties"] = "breslow"
    else:
        outcome = pick(["right", "right", "left", "interval"])
        options["dist"] = pick([*LOG_TIME, *LOG_TIME, *REAL_LINE])
        penalty *= options["dist"] != "t"
        if options["dist"] not in ("exponential", "rayleigh"):
            terms += sometimes(0.3, STRATA)
        options |= option("robust", 0.2, [True])
    terms = [str(term) for term in rng.permutation(terms + penalty)]
    return Case(function, outcome, tuple(terms), {}, data).but(**options)
