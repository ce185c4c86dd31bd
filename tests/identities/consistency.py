"""What one result must satisfy by itself. Identities are as in same_result.py."""

import tempfile
from pathlib import Path

import numpy as np

import pybridge as pb
from identities.numbers import (
    area_under,
    assert_close,
    assert_same_numbers,
    numbers_of,
    some_rows,
    some_times,
)
from pybridge.models import cox, parametric

OUR_ERRORS = (pb.DataError, pb.OptionError, pb.LimitError, pb.FitError)
NUMBERS_IN_R = """function(fit) {
  if (inherits(fit, "survfit")) return(list(c(fit$surv, fit$pstate), c(fit$lower)))
  residuals <- residuals(fit, if (inherits(fit, "coxph")) "martingale" else "response")
  variance <- if (length(coef(fit))) fit$var
  list(as.numeric(coef(fit)), as.numeric(variance), rep_len(fit$loglik, 2), residuals)
}"""


def own_rows_as_new_data(case, result, rng):
    if not case.predicts:
        return False
    used = result.rows.used
    kinds = cox.PREDICTIONS if case.function == "coxph" else parametric.PREDICTIONS
    # Under Efron's method, deaths at one time share that time's step of the hazard.
    deaths = case.data[used].query("status == 1").time
    is_tied = case.data.time.isin(deaths[deaths.duplicated()]) & (case.data.status == 1)
    for kind in rng.choice(kinds, 3, replace=False).tolist():
        is_shared = kind in ("expected", "survival") and case.options["ties"] == "efron"
        rows = used & ~(is_tied & is_shared)
        own = result.predict(type=kind, se_fit=True)
        if own.empty:
            continue
        assert_close(result.predict(case.data[rows], kind, se_fit=True), own[rows], kind, 1e-7)
        assert_close(result.predict(type=kind)[rows], own["fit"][rows], f"{kind} alone", 1e-7)
        one = rng.choice(np.flatnonzero(rows), 1)
        found = result.predict(case.data.iloc[one], kind, se_fit=True)
        assert_close(found, own.iloc[one], f"{kind} of one row", 1e-7)
    times = some_times(case)
    everyone = result.survival(case.data[used], times=times)
    return assert_close(everyone, result.survival(times=times)[used], "survival", 1e-7)


def residuals_sum_to_zero(case, result, rng):
    if case.function == "survfit" or case.has("tt("):
        return False
    weights = case.data[case.options["weights"]] if "weights" in case.options else 1
    if case.function == "coxph":
        assert np.all(abs(result.residuals().mul(weights, axis=0).sum()) < 1e-6 * result.n)
    has_scores = case.options.get("ties") != "exact" and not case.has("(v", "frailty")
    if has_scores and result.coef.notna().any():
        # The changes on leaving out each row add up to a Newton step from the estimate.
        changes = result.residuals("dfbetas", weighted=True)
        assert not (changes.sum().abs() > 5e-3).any(), changes.sum()
    return None


def states_share_everybody(case, result, rng):
    if not case.has_states or case.has("offset") or (case.has("x:arm") and case.has("strata")):
        return False
    is_fit = case.function == "coxph"
    curves = pb.survfit(result, newdata=some_rows(case, result)) if is_fit else result
    table = curves.tidy()
    assert table.estimate.between(-1e-12, 1 + 1e-12).all()
    totals = table.groupby(["curve", "time"], observed=True, dropna=False).estimate.sum()
    assert_close(totals, np.ones(len(totals)), "the sum over states", 1e-7)
    dead = table[table.state == "death"].groupby("curve", observed=True, dropna=False).estimate
    return assert_close(dead.diff().clip(upper=0).sum(), 0, "deaths are for good")


def curves_are_survival(case, result, rng):
    if case.outcome == "states" or not (case.predicts or case.function == "survfit"):
        return False
    times = np.sort(case.data.time.dropna().unique())[:40:3]
    if case.function == "survfit":
        curves, start = result, case.options.get("start_time", 0)
    else:
        rows = some_rows(case, result)
        surviving = result.survival(rows, times=times).ffill(axis=1)
        assert surviving.stack().between(0, 1).all()
        assert not (surviving.diff(axis=1) > 1e-12).any(axis=None)
        if case.function == "survreg":
            medians = result.predict(rows, "quantile", p=0.5)
            return assert_close(np.diag(result.survival(rows, times=medians)), [0.5] * 3)
        found = pb.survfit(result, newdata=rows).at(times).estimate.to_numpy().reshape(3, -1)
        known = result.survival(rows, times=times).notna().to_numpy()
        assert_close(found[known], surviving.to_numpy()[known], "curves of the fit", 1e-7)
        start = rng.choice([0, times[2]])
        curves = pb.survfit(result, newdata=rows, start_time=start or None)
    horizon = start + some_times(case)[1]
    tables = [
        table
        for _, table in curves.tidy().groupby(
            ["curve", "state"], observed=True, dropna=False, sort=False
        )
    ]
    assert all(table.estimate.between(0, 1 + 1e-12).all() for table in tables)
    areas = sorted(area_under(table, start, horizon) for table in tables)
    return assert_close(sorted(curves.rmean(horizon).estimate), areas, "restricted means", 1e-7)


def exports_are_one_fit(case, result, rng):
    if case.function == "survfit":
        table = result.tidy()
        ours = [table.estimate, table.conf_low]
    else:
        loglik = result.loglik
        ours = [result.coef, result.vcov.to_numpy().ravel(), loglik]
        ours += [result.residuals().dropna()] if case.predicts else []
    with tempfile.TemporaryDirectory() as folder:
        saved, script = result.to_rds(Path(folder, "fit.rds")), result.to_r_script(folder)
        run = "function(path) {capture.output(source(path, TRUE, chdir = TRUE)); fit}"
        for reader, path in ("readRDS", saved), (run, script):
            found = pb.r(f"function(path) ({NUMBERS_IN_R})(({reader})(path))", str(path))
            if case.function == "survfit":
                # Where a state is empty or full, rounding decides whether R gives limits.
                is_sure = (table.std_error == 0) & np.isnan(found[1])
                found = [found[0], np.where(is_sure, table.conf_low, found[1])]
            for theirs, expected in zip(found, ours, strict=False):
                assert_close(np.atleast_1d(theirs), expected, path.name, 1e-7)
        if case.function != "survfit":
            rows, times = some_rows(case, result), some_times(case)
            read = numbers_of(pb.read_rds(saved), rows, times)
            assert_same_numbers(read, numbers_of(result, rows, times))


def every_method_works_or_refuses(case, result, rng):
    rows, times = some_rows(case, result), some_times(case)
    methods = [repr, lambda r: r.tidy(), lambda r: r.glance(), lambda r: r.summary()]
    if case.function == "survfit":
        methods += [lambda r: r.quantile(), lambda r: r.rmean(), lambda r: r.rmean("individual")]
        methods += [lambda r: r.at([0, 1e9]), lambda r: r.rmean(times[0] / 100)]
    else:
        module = cox if case.function == "coxph" else parametric
        methods += [lambda r, k=k: r.residuals(k) for k in module.RESIDUALS]
        methods += [lambda r, k=k: r.predict(rows, k, se_fit=True) for k in module.PREDICTIONS]
        methods += [lambda r: r.augment(), lambda r: r.model_matrix(), lambda r: r.update()]
        methods += [pb.anova, pb.step, pb.concordance, lambda r: pb.concordance(r, case.data)]
    if case.function == "coxph":
        methods += [pb.basehaz, pb.cox_zph, lambda r: pb.cox_zph(r, method="splus")]
        methods += [lambda r: pb.survfit(r).rmean(), lambda r: r.frailties()]
        methods += [lambda r: r.predict(reference="zero"), lambda r: pb.cox_zph(r, terms=False)]
    for position in rng.permutation(len(methods))[:12]:
        try:
            methods[position](result)
        except OUR_ERRORS as error:
            assert len(str(error)) > 20  # noqa: PT017


def anova_adds_up(case, result, rng):
    if not case.predicts or case.has("(v", "frailty", ":", "*") or len(case.terms) < 2:
        return False
    last = case.terms[-1]
    if "strata" in last or "offset" in last or last in case.terms[:-1]:
        return False
    rows = case.data.assign(used=result.rows.used)
    smaller = case.but(rows, terms=case.terms[:-1], subset="used").run()
    in_turn, pair = pb.anova(result), pb.anova(smaller, result)
    columns = ["loglik", "statistic", "df"]
    assert_close(in_turn.loglik[-2:], pair.loglik, "log-likelihoods")
    return assert_close(in_turn[columns][-1:], pair[columns][-1:], "the last term")


IDENTITIES = [
    own_rows_as_new_data, residuals_sum_to_zero, curves_are_survival, exports_are_one_fit,
    every_method_works_or_refuses, anova_adds_up, states_share_everybody,
]  # fmt: skip
