"""Changes to the data or the call that must not change the result.

Each identity takes a case, its result and a random generator, and returns False if it does not
apply.
"""

import numpy as np
import pandas as pd

from identities.drawing import FROM_ALL_ROWS, STRATA, SUBSETS
from identities.numbers import assert_close, assert_same_numbers, numbers_of, some_rows, some_times
from pybridge.models.parametric import LOG_TIME

TIME_COLUMNS = ["time", "entry", "lower", "upper"]


def compare(case, result, other, change_rows=None, unit=1, **which):
    rows, times = some_rows(case, result), some_times(case)
    other_rows = rows if change_rows is None else change_rows(rows)
    found = numbers_of(other.run(), other_rows, times * unit)
    assert_same_numbers(found, numbers_of(result, rows, times), **which)


def with_entry(case):
    return "states" if case.has_states else "entry"


def row_order_and_labels(case, result, rng):
    shuffled = case.data.sample(frac=1, random_state=rng)
    compare(case, result, case.but(shuffled.set_axis(rng.choice(list("abc"), len(shuffled)))))


def term_order(case, result, rng):
    if case.function == "survfit" or len(case.terms) < 2:
        return False
    return compare(
        case, result, case.but(terms=case.terms[::-1]), leave_out=["estimates", "errors"]
    )


def entry_at_zero(case, result, rng):
    if case.function == "survreg" or case.outcome not in ("right", "competing"):
        return False
    other = case.but(case.data.assign(entry=0.0), with_entry(case))
    return compare(case, result, other.but(id="id") if case.has_states else other)


def split_follow_up(case, result, rng):
    if case.function == "survreg" or case.has(*FROM_ALL_ROWS):
        return False
    data = case.data.assign(entry=case.data.entry * (case.outcome == with_entry(case)))
    cut = data.time.quantile(rng.uniform(0.2, 0.7), interpolation="lower")
    spans = (data.entry < cut) & (cut < data.time)
    pieces = pd.concat([
        data[spans].assign(time=cut, status=0, cause=data.cause.mask(spans, "none")),
        data.assign(entry=data.entry.mask(spans, cut)),
    ])  # fmt: skip
    robust = {"robust": result.robust} if case.function == "coxph" and len(result.coef) else {}
    return compare(case, result, case.but(pieces, with_entry(case), id="id", **robust))


def unit_of_time(case, result, rng):
    if case.options.get("dist", "weibull") not in LOG_TIME and case.has("offset", "(v"):
        return False
    if case.has("tt("):
        return False
    unit = rng.choice([1 / 365.25, 24, 1e4])
    times = np.union1d(case.data.time.dropna(), some_times(case))
    if np.diff(times).min() * unit < 1e-7:  # survival would tie them
        return False
    scaled = case.but(case.data.assign(**{name: case.data[name] * unit for name in TIME_COLUMNS}))
    if "start_time" in case.options:
        scaled = scaled.but(start_time=case.options["start_time"] * unit)
    changed = ["means", "curve means"]
    if case.function == "survreg":
        return compare(case, result, scaled, unit=unit, only=["survival", "test"])
    return compare(case, result, scaled, unit=unit, leave_out=changed)


def shifted_covariate(case, result, rng):
    if case.function == "survfit" or not {"x", "x * arm", "scale(x)"} & set(case.terms):
        return False
    if case.has("x:"):
        return False

    def shifted(rows):
        return rows.assign(x=rows.x + 150)

    other = case.but(shifted(case.data))
    return compare(case, result, other, shifted, leave_out=["estimates", "errors"])


def subset_as_filter(case, result, rng):
    if "subset" not in case.options or case.has(*FROM_ALL_ROWS):
        return False
    chosen = case.data[SUBSETS[case.options["subset"]](case.data)]
    if case.has("labels =") and chosen.sex.nunique() < 2:
        return False
    return compare(case, result, case.but(chosen, subset=None))


def incomplete_rows_as_absent(case, result, rng):
    if not result.n_dropped or case.has(*FROM_ALL_ROWS):
        return False
    return compare(case, result, case.but(case.data[result.rows.used]))


def weights_as_repeats(case, result, rng):
    is_robust = "cluster" in case.options or case.options.get("robust")
    counts_ties = case.options.get("ties") == "efron" or case.options.get("ctype") == 2
    if case.options.get("weights") != "count" or is_robust or counts_ties:
        return False
    if case.has(*FROM_ALL_ROWS[:-1]):
        return False
    data = case.data.loc[case.data.index.repeat(case.data["count"])]
    data = data.assign(id=data.id * 10 + data.groupby(level=0).cumcount())
    terms = [term.replace("site,", "site, sparse = FALSE,") for term in case.terms]
    repeated = case.but(data, terms=terms, weights=None)
    # Multi-state errors are robust, and so take weights for sampling weights.
    only = ["values", "estimates", "curve values"] if case.has_states else None
    # The penalty on the terms times g(t) depends on g's centre, which R takes without weights.
    return compare(
        case, result, repeated, only=only, leave_out=["proportionality"] * case.has("(v", "frailty")
    )


def rescaled_sampling_weights(case, result, rng):
    if case.options.get("weights") != "w" or not getattr(result, "robust", True) or case.has("(v"):
        return False
    other = case.but(case.data.assign(w=case.data.w * rng.choice([0.1, 7.3])))
    return compare(case, result, other, leave_out=["loglik", "at risk", "curve at risk"])


def zero_weights_as_absent(case, result, rng):
    if case.function != "survfit" or "weights" not in case.options:
        return False
    extra = case.data[:9].assign(time=case.data.time.max() * 2, status=1, w=0, count=0)
    extra["id"] += 1000
    return compare(case, result, case.but(pd.concat([extra, case.data])))


def strata_as_a_column(case, result, rng):
    term = next((term for term in case.terms if term in STRATA), None)
    if term is None or case.function == "survfit":
        return False
    data = case.data.assign(group=STRATA[term](case.data))
    terms = ["strata(group)" if other == term else other for other in case.terms]
    # The scales of a parametric fit may come in another order.
    changed = ["estimates", "errors"] if case.function == "survreg" else []
    other = case.but(data, terms=terms)
    return compare(case, result, other, lambda rows: data.loc[rows.index], leave_out=changed)


def each_curve_by_itself(case, result, rng):
    """With several events for each id, which survfit() loses where there are several curves."""
    if case.function != "survfit" or case.has_states:
        return False
    first = case.data.assign(entry=0.0)
    again = first.assign(entry=first.time, time=first.time * 1.5, status=np.roll(first.status, 1))
    grouped = case.but(pd.concat([first, again]), "entry", ["sex"], id="id")
    times = some_times(case)
    both = numbers_of(grouped.run(), None, times)
    alone = grouped.but(grouped.data[grouped.data.sex == 2], terms=[])
    second = {name: values[len(values) // 2 :] for name, values in both.items()}
    return assert_same_numbers(second, numbers_of(alone.run(), None, times))


def each_transition_by_itself(case, result, rng):
    if case.function != "coxph" or not case.has_states or case.has(*FROM_ALL_ROWS):
        return False
    data = case.data[result.rows.used]
    data = data[data["at"] == "well"] if case.outcome == "states" else data
    alone = case.but(
        data.assign(status=data.cause == "relapse"),
        "entry" if case.outcome == "states" else "right",
        istate=None,
        robust=result.robust,
    ).run()
    well = "well" if "istate" in case.options else "(s0)"
    transition = f"{result.states.index(well) + 1}:{result.states.index('relapse') + 1}"
    first = result.tidy().set_index("term").filter(regex=f"_{transition}$", axis=0)
    return assert_close(first[["estimate", "std_error"]], alone.tidy()[["estimate", "std_error"]])


def tt_as_split_follow_up(case, result, rng):
    if not case.has("tt(") or case.has(*FROM_ALL_ROWS):
        return False
    data = case.data.assign(entry=case.data.entry * (case.outcome == "entry"))
    steps = pd.DataFrame({"end": np.unique(data.time.dropna())})
    rows = data.merge(steps.assign(start=steps.end.shift(fill_value=0)), how="cross")
    rows = rows.query("entry < end <= time")
    rows = rows.assign(
        status=rows.status * (rows.end == rows.time), entry=rows.start, time=rows.end
    )
    terms = [term.replace("tt(u)", "I(u * log(time))") for term in case.terms]
    other = case.but(rows, "entry", terms, tt=None, id="id", robust=result.robust).run()
    columns = ["estimate", "std_error"]
    return assert_close(result.tidy()[columns], other.tidy()[columns])


IDENTITIES = [
    row_order_and_labels, term_order, entry_at_zero, split_follow_up, unit_of_time,
    shifted_covariate, subset_as_filter, incomplete_rows_as_absent, weights_as_repeats,
    rescaled_sampling_weights, zero_weights_as_absent, strata_as_a_column, each_curve_by_itself,
    each_transition_by_itself, tt_as_split_follow_up,
]  # fmt: skip
