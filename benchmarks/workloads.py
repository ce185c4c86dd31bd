"""What is timed. A side takes part in a workload if it has a function of that name."""

from typing import NamedTuple

from trial import X


class Workload(NamedTuple):
    computes: str
    rows: tuple[int, ...]
    columns: tuple[str, ...]


OUTCOME = ("time", "status")
PLAIN, SHORT = (*OUTCOME, *X), (*OUTCOME, *X[:3])
USUAL = (10_000, 100_000)
FROM_SMALL_TO_LARGE = (500, 10_000, 50_000, 100_000, 1_000_000)
WARM_UP_ROWS = 300

WORKLOADS = {
    "cox": Workload("Cox table, 10 covariates", (500, 10_000, 100_000, 1_000_000), PLAIN),
    "cox_mixed": Workload(
        "Cox table with a factor, strata and missing values",
        (500, 100_000, 1_000_000),
        (*SHORT, "x4", "lab", "arm", "site"),
    ),
    "weibull": Workload("Weibull table, 10 covariates", (500, 100_000, 1_000_000), PLAIN),
    "cox_checked": Workload("Cox fit, summary, residuals and cox_zph", (*USUAL, 1_000_000), PLAIN),
    "cox_robust": Workload("Cox fit with clusters", USUAL, (*SHORT, "family")),
    "cox_entry": Workload("Cox table with delayed entry", USUAL, (*SHORT, "entry")),
    "cox_competing": Workload("Multi-state Cox fit", USUAL, (*SHORT, "cause", "id")),
    "cox_dfbeta": Workload("Cox fit and dfbeta residuals", USUAL, PLAIN),
    "cox_predict": Workload("Cox fit and predictions for new rows", USUAL, PLAIN),
    "cox_curves": Workload("Cox fit and five curves", USUAL, PLAIN),
    "cox_basehaz": Workload("Cox fit and baseline hazard", USUAL, PLAIN),
    "cox_anova": Workload("Cox fit and sequential tests", USUAL, SHORT),
    "cox_step": Workload("Cox fit and backward selection", USUAL, (*SHORT, "x5")),
    "weibull_checked": Workload("Weibull fit, residuals and quantiles", USUAL, PLAIN),
    "weibull_predict": Workload("Weibull fit and quantiles for new rows", USUAL, PLAIN),
    "weibull_dfbeta": Workload("Weibull fit and dfbeta residuals", USUAL, PLAIN),
    "cox_wide": Workload("Cox table with a factor of 100 levels", (10_000,), (*SHORT, "id")),
    "cox_strata": Workload("Cox table with strata of four rows", USUAL, (*SHORT, "family")),
    "matched_sets": Workload("clogit on sets of four rows", USUAL, (*SHORT, "family")),
    "many_curves": Workload("Kaplan–Meier, 500 curves", USUAL, (*OUTCOME, "id")),
    "turnbull": Workload("Interval-censored curve", (1_000,), ("entry", "time")),
    "kaplan_meier": Workload("Kaplan–Meier by arm", FROM_SMALL_TO_LARGE, (*OUTCOME, "arm")),
    "incidence": Workload("Aalen–Johansen by arm", USUAL, ("time", "cause", "arm")),
    "log_rank": Workload("Log-rank test", FROM_SMALL_TO_LARGE, (*OUTCOME, "arm")),
    "harrell": Workload("Concordance of a score", (500, *USUAL), (*OUTCOME, "x1")),
    "split_rows": Workload("surv_split", USUAL, SHORT),
    "fine_gray_rows": Workload("finegray", (10_000,), ("time", "cause", "x1")),
    "merge_rows": Workload("tmerge", USUAL, (*OUTCOME, "id", "entry")),
    "check_rows": Workload("survcheck", USUAL, (*OUTCOME, "id", "entry")),
    "person_years": Workload("pyears", USUAL, (*OUTCOME, "arm", "site")),
    "search": Workload("Forward search from 90% of the rows", (310, 2_000, 5_000), SHORT),
    "search_by_rule": Workload("Forward search from the default start", (310,), SHORT),
    "outlier_test": Workload("Outlier test (R: one coxph() call)", (300, 10_000, 100_000), SHORT),
    "weight_covariate": Workload("W_cov, three clusters", (500, 100_000), SHORT),
    "verify": Workload("verify, in three peers", (500, 10_000), SHORT),
    "report": Workload("write_report", (500, 10_000), SHORT),
}
