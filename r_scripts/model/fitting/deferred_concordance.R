# On large data coxph() spends a third of its time on a concordance that residuals, predictions
# and curves never read. So it runs with that one call put off until something asks.

# coxph() itself, except that its concordance waits in `deferred`. `lean` is a fit already made.
coxph_deferring <- function(deferred, lean = NULL) {
  put_off <- function(...) {
    list(...) # now, before coxph() changes its variables
    delayedAssign("value", quick_concordancefit(...), assign.env = deferred)
    list(count = numeric(), concordance = NA_real_, var = NA_real_)
  }
  with_stand_ins(
    survival::coxph, concordancefit = put_off, aeqSurv = with_ties_mended,
    survcheck2 = quick_survcheck2, coxpenal.fit = quick_coxpenal_fit,
    coxexact.fit = with_stand_ins(survival:::coxexact.fit, apply = test_columns),
    coxph.fit = reusing_cox(lean, quick_coxph_fit), agreg.fit = reusing_cox(lean, quick_agreg_fit)
  )
}

# The object exactly as coxph() would have returned it.
completed <- function(fit) {
  found <- attr(fit, "deferred")$value
  attr(fit, "deferred") <- attr(fit, "notes") <- NULL
  if (!is.null(found)) {
    fit$concordance <- c(pair_counts(found), concordance = found$concordance, std = sqrt(found$var))
  }
  fit
}

pair_counts <- function(found) if (is.matrix(found$count)) colSums(found$count) else found$count
