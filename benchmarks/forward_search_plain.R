# The forward search as an R user would write it: a loop over coxph() and residuals(). It is the
# peer for the search's speed, and the tests' independent reference.
#
#   Rscript forward_search_plain.R DATA.csv FORMULA [START]
#
# prints the seconds that the search took, then a CSV of its statistics by subset size.

library(survival)

plain_fit <- function(formula, data, ...) {
  do.call("coxph", list(formula, data = quote(data), weights = data[["(weights)"]], ...))
}

plain_start <- function(formula, data, ...) {
  left_out <- do.call(rbind, lapply(seq_len(nrow(data)), function(i) {
    coef(plain_fit(formula, data[-i, ], ...))
  }))
  typical <- apply(left_out, 2, function(b) abs(b - median(b)) <= 3 * mad(b))
  sum(apply(typical, 1, all))
}

# Case weights go in a column named "(weights)". Further arguments go to coxph().
plain_forward_search <- function(formula, data, start = plain_start(formula, data, ...), ...) {
  fit <- plain_fit(formula, data, ...)
  steps <- list()
  for (m in start:nrow(data)) {
    everyone <- plain_fit(formula, data, init = coef(fit), iter.max = 0, ...)
    best <- order(residuals(everyone, "deviance")^2)[seq_len(m)]
    fit <- plain_fit(formula, data[best, ], ...)
    steps[[length(steps) + 1]] <- c(m = m, coef(fit), variance = var(residuals(fit, "deviance")))
  }
  as.data.frame(do.call(rbind, steps))
}

if (sys.nframe() == 0) {
  given <- commandArgs(trailingOnly = TRUE)
  arguments <- c(list(as.formula(given[2]), read.csv(given[1])), as.integer(given[-(1:2)]))
  seconds <- system.time(found <- do.call(plain_forward_search, arguments))[["elapsed"]]
  writeLines(format(seconds))
  write.csv(found, row.names = FALSE)
}
