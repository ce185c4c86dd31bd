# The workloads as an R user would write them. rpy2's side calls these same functions.
# Run by Rscript, it runs a round for each line that it is sent, as measure.py does.

library(survival)

plain <- Surv(time, status) ~ x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9 + x10
short <- Surv(time, status) ~ x1 + x2 + x3

# The formula is put into the call, so that later functions can find the data again.
fit_of <- function(fitter, formula, d, ...) {
  environment(formula) <- environment()
  eval(as.call(c(as.name(fitter), formula, quote(d), as.list(substitute(list(...)))[-1])))
}

plain_search <- function(d, ...) {
  loop <- new.env()
  source("forward_search_plain.R", local = loop)
  environment(short) <- loop
  unlist(loop$plain_forward_search(short, d, ...)[1, 2:4])
}

workloads <- list(
  cox = function(d) coef(coxph(plain, d)),
  cox_mixed = function(d) {
    coef(coxph(Surv(time, status) ~ x1 + x2 + x3 + x4 + lab + arm + strata(site), d))
  },
  weibull = function(d) coef(survreg(plain, d)),
  cox_checked = function(d) {
    fit <- fit_of("coxph", plain, d)
    capture.output(summary(fit))
    c(residuals(fit, "deviance")[1], cox.zph(fit)$table[, "chisq"])
  },
  cox_robust = function(d) sqrt(diag(fit_of("coxph", short, d, cluster = family)$var)),
  cox_entry = function(d) coef(coxph(Surv(entry, time, status) ~ x1 + x2 + x3, d)),
  cox_competing = function(d) sqrt(diag(coxph(Surv(time, cause) ~ x1 + x2 + x3, d, id = d$id)$var)),
  cox_dfbeta = function(d) residuals(fit_of("coxph", plain, d), "dfbeta")[1, ],
  cox_predict = function(d) sapply(predict(fit_of("coxph", plain, d), d, se.fit = TRUE), `[`, 1),
  cox_curves = function(d) survfit(fit_of("coxph", plain, d), d[1:5, ])$lower[1:3],
  cox_basehaz = function(d) basehaz(fit_of("coxph", plain, d))$hazard[1:3],
  cox_anova = function(d) anova(fit_of("coxph", short, d))$loglik,
  cox_step = function(d) coef(step(coxph(Surv(time, status) ~ x1 + x2 + x3 + x5, d), trace = 0)),
  weibull_checked = function(d) {
    fit <- fit_of("survreg", plain, d)
    c(residuals(fit, "deviance")[1], predict(fit, type = "quantile")[1, ])
  },
  weibull_predict = function(d) predict(fit_of("survreg", plain, d), d, type = "quantile")[1, ],
  weibull_dfbeta = function(d) residuals(fit_of("survreg", plain, d), "dfbeta")[1, ],
  cox_wide = function(d) coef(coxph(Surv(time, status) ~ x1 + factor(id %% 100), d)),
  cox_strata = function(d) coef(coxph(Surv(time, status) ~ x1 + x2 + x3 + strata(family), d)),
  matched_sets = function(d) coef(clogit(status ~ x1 + x2 + x3 + strata(family), d)),
  many_curves = function(d) survfit(Surv(time, status) ~ I(id %% 500), d)$surv[1:3],
  turnbull = function(d) survfit(Surv(entry, time, type = "interval2") ~ 1, d)$surv[1:3],
  kaplan_meier = function(d) survfit(Surv(time, status) ~ arm, d)$surv[1:3],
  incidence = function(d) survfit(Surv(time, cause) ~ arm, d)$pstate[1:3],
  log_rank = function(d) survdiff(Surv(time, status) ~ arm, d)$chisq,
  harrell = function(d) concordance(Surv(time, status) ~ x1, d)$concordance,
  split_rows = function(d) sum(survSplit(Surv(time, status) ~ ., d, cut = c(100, 365, 730))$tstart),
  fine_gray_rows = function(d) sum(finegray(Surv(time, cause) ~ x1, d)$fgwt),
  merge_rows = function(d) {
    sum(eval(quote(tmerge(d, d, id, death = event(time, status), late = tdc(entry))))$tstart)
  },
  check_rows = function(d) survcheck(Surv(entry, time, status) ~ 1, d, id = d$id)$transitions[1],
  person_years = function(d) pyears(Surv(time, status) ~ arm + site, d)$pyears[1:3],
  search = function(d) plain_search(d, floor(nrow(d) * 9 / 10)),
  search_by_rule = function(d) plain_search(d),
  outlier_test = function(d) coef(coxph(short, d))
)

timed_round <- function(work, seconds) {
  calls <- 0
  started <- as.numeric(Sys.time())
  repeat {
    answer <- work()
    calls <- calls + 1
    spent <- as.numeric(Sys.time()) - started
    if (spent >= seconds) break
  }
  peak <- grep("VmHWM", readLines("/proc/self/status"), value = TRUE)
  cat(sprintf(
    '{"spent": %g, "calls": %d, "megabytes": [%g], "answer": [%s]}\n', spent, calls,
    as.numeric(gsub("\\D", "", peak)) / 1024, toString(sprintf("%.17g", answer))
  ))
  flush(stdout())
}

# A line holds a workload's name or a function's source, the data's file, and the seconds.
serve <- function(requests) {
  loaded <- NULL
  while (length(line <- readLines(requests, 1))) {
    asked <- strsplit(line, "\t")[[1]]
    if (!identical(asked[1:2], loaded)) {
      loaded <- asked[1:2]
      work <- eval(str2lang(asked[1]), workloads, globalenv())
      data <- readRDS(asked[2])
    }
    timed_round(function() work(data), as.numeric(asked[3]))
  }
}

if (sys.nframe() == 0) serve(file("stdin", "r"))
