# survival's compiled routines, as functions of the covariates, for the rows of a loop_design().
#
# The R functions around them spend half their time on sorting the rows and on what they return.

# The function gives what if_settled() does.
sorted_fitter <- function(design) {
  if (!is_pinned_survival()) {
    return(function(x) NULL)
  }
  columns <- compiled_columns(design)
  if (dim(design$y)[2] == 3) {
    return(counting_fitter(design, columns))
  }
  function(x) compiled_cox_fit(columns, x, design$ties, design$control)
}

stratum_codes <- function(design) {
  if (is.null(design[["strata"]])) integer(dim(design$y)[1]) else design$strata
}

# As agreg.fit(), which leaves out the rows that span no event of their stratum. The routine goes
# from the last time to the first, and the rows are in order of entry already.
counting_fitter <- function(design, columns) {
  control <- design$control
  y <- design$y
  strata <- stratum_codes(design)
  exits <- y[, 2]
  by_exit <- order(strata, exits, method = "radix")
  apart <- strata * (1 + max(exits) - min(columns$time))
  exits <- (exits + apart)[by_exit]
  events <- exits[y[by_exit, 3] > 0]
  spans_event <- findInterval(exits, events) > findInterval(columns$time + apart, events)[by_exit]
  last_first <- seq.int(length(by_exit), 1L)
  backwards <- function(sorted, is_used) c(sorted[!is_used], sorted[is_used])[last_first] - 1L
  by_entry <- backwards(seq_along(by_exit), `[<-`(spans_event, by_exit, spans_event))
  by_exit <- backwards(by_exit, spans_event)
  strata <- max(strata) - strata
  function(x) {
    size <- dim(x)[2]
    fit <- .Call(
      survival:::Cagfit4, sum(spans_event), y, x, strata, columns$weights, columns$offset,
      numeric(size), by_entry, by_exit, as.integer(design$ties == "efron"),
      as.integer(control$iter.max), control$eps, control$toler.chol, rep.int(1L, size)
    )
    fit$flag <- if (fit$flag[4] > 0) -1 else fit$flag[1] # the rank, if it converged
    if_settled(control, fit)
  }
}

# The function gives the robust variance of a fit, from score residuals as residuals.coxph() does.
sorted_sandwich <- function(design) {
  columns <- compiled_columns(design)
  y <- design$y
  strata <- stratum_codes(design)
  sorted <- order(strata, y[, ncol(y) - 1], -y[, ncol(y)], method = "radix")
  y <- y[sorted, , drop = FALSE]
  strata <- strata[sorted]
  weights <- columns$weights[sorted]
  offset <- columns$offset[sorted]
  is_efron <- as.integer(design$ties == "efron")
  clusters <- match(design$clusters, design$clusters)[sorted]
  routine <- if (ncol(y) == 2) survival:::Ccoxscore2 else survival:::Cagscore3
  by_start <- if (ncol(y) == 3) order(strata, y[, 1], method = "radix") - 1L
  function(fit, x) {
    x <- x[sorted, , drop = FALSE]
    predictor <- c(x %*% fit$coefficients)
    risk <- exp(predictor - sum(predictor) / length(predictor) + offset)
    scores <- weights * if (ncol(y) == 2) {
      .Call(routine, y, x, strata, risk, weights, is_efron)
    } else {
      .Call(routine, y, x, strata, risk, weights, is_efron, by_start)
    }
    if (!is.null(design$clusters)) scores <- rowsum.default(scores, clusters, reorder = FALSE)
    crossprod(scores %*% fit$var)
  }
}
