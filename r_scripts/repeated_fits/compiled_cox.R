# survival's compiled routines, as functions of the covariates, for the rows of a loop_design().
#
# The R functions around them spend half their time on sorting the rows and on what they return.

# The function gives what if_settled() does.
sorted_fitter <- function(design) {
  if (!is_pinned_survival()) {
    return(function(x) NULL)
  }
  if (ncol(design$y) == 3) {
    return(counting_fitter(with_every_column(design)))
  }
  columns <- compiled_columns(design)
  function(x) compiled_cox_fit(columns, x, design$ties, design$control)
}

with_every_column <- function(design) {
  strata <- design[["strata"]]
  c(compiled_columns(design)[c("offset", "weights")], list(
    strata = if (is.null(strata)) integer(dim(design$y)[1]) else as.integer(strata), y = design$y,
    is_efron = as.integer(design$ties == "efron"), control = design$control,
    clusters = design[["clusters"]]
  ))
}

# As agreg.fit(), which leaves out the rows that span no event of their stratum.
counting_fitter <- function(design) {
  routine <- survival:::Cagfit4
  control <- design$control
  y <- design$y
  apart <- y[, 1:2, drop = FALSE] + design$strata * (1 + max(y[, 2]) - min(y[, 1]))
  passed <- matrix(findInterval(apart, sort.int(apart[y[, 3] > 0, 2], method = "quick")), ncol = 2)
  is_idle <- passed[, 1] == passed[, 2]
  used <- sum(!is_idle)
  by_start <- order(is_idle, design$strata, -y[, 1], method = "radix") - 1L
  by_end <- order(is_idle, design$strata, -y[, 2], method = "radix") - 1L
  function(x) {
    size <- dim(x)[2]
    fit <- .Call(
      routine, used, y, x, design$strata, design$weights, design$offset, numeric(size), by_start,
      by_end, design$is_efron, as.integer(control$iter.max), control$eps, control$toler.chol,
      rep.int(1L, size)
    )
    fit$flag <- if (fit$flag[4] > 0) -1 else fit$flag[1] # the rank, if it converged
    if_settled(control, fit)
  }
}

# The function gives the robust variance of a fit, from score residuals as residuals.coxph() does.
sorted_sandwich <- function(design) {
  design <- with_every_column(design)
  y <- design$y
  sorted <- order(design$strata, y[, ncol(y) - 1], -y[, ncol(y)], method = "radix")
  y <- y[sorted, , drop = FALSE]
  strata <- design$strata[sorted]
  weights <- design$weights[sorted]
  offset <- design$offset[sorted]
  clusters <- match(design$clusters, design$clusters)[sorted]
  routine <- if (ncol(y) == 2) survival:::Ccoxscore2 else survival:::Cagscore3
  by_start <- if (ncol(y) == 3) order(strata, y[, 1], method = "radix") - 1L
  function(fit, x) {
    x <- x[sorted, , drop = FALSE]
    predictor <- c(x %*% fit$coefficients)
    risk <- exp(predictor - sum(predictor) / length(predictor) + offset)
    scores <- weights * if (ncol(y) == 2) {
      .Call(routine, y, x, strata, risk, weights, design$is_efron)
    } else {
      .Call(routine, y, x, strata, risk, weights, design$is_efron, by_start)
    }
    if (!is.null(design$clusters)) scores <- rowsum.default(scores, clusters, reorder = FALSE)
    crossprod(scores %*% fit$var)
  }
}
