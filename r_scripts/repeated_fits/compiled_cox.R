# survival's compiled routines, as functions of the covariates, for the rows of a loop_design().
#
# The R functions around them spend half their time on sorting the rows and on what they return.

# The function gives a fit's `coefficients` and `var`, or NULL where survival would have anything
# to remark.
sorted_fitter <- function(design) {
  if (!is_pinned_survival()) {
    return(function(x) NULL)
  }
  design <- with_every_column(design)
  newton <- if (ncol(design$y) == 2) right_censored_newton(design) else counting_newton(design)
  control <- design$control
  function(x) {
    size <- dim(x)[2]
    fit <- newton(x, size)
    dim(fit$imat) <- c(size, size)
    step <- abs(fit$u %*% fit$imat)
    has_settled <- all(step <= control$eps | step <= control$toler.inf * abs(fit$coef))
    if (fit$flag == size && isTRUE(has_settled)) list(coefficients = fit$coef, var = fit$imat)
  }
}

with_every_column <- function(design) {
  count <- dim(design$y)[1]
  offset <- design[["offset"]]
  weights <- design[["weights"]]
  strata <- design[["strata"]]
  list(
    offset = if (is.null(offset)) numeric(count) else as.double(offset),
    weights = if (is.null(weights)) rep.int(1, count) else as.double(weights),
    strata = if (is.null(strata)) integer(count) else as.integer(strata), y = design$y,
    is_efron = as.integer(design$ties == "efron"), control = design$control,
    clusters = design[["clusters"]]
  )
}

# As coxph.fit().
right_censored_newton <- function(design) {
  routine <- survival:::Ccoxfit6
  control <- design$control
  time <- design$y[, 1]
  status <- as.integer(design$y[, 2])
  ends <- design$strata
  if (ends[1] > 0) ends <- as.integer(ends != c(ends[-1], 0L))
  function(x, size) {
    .Call(
      routine, as.integer(control$iter.max), time, status, x, design$offset, design$weights, ends,
      design$is_efron, control$eps, control$toler.chol, numeric(size), rep.int(1L, size)
    )
  }
}

# As agreg.fit(), which leaves out the rows that span no event of their stratum.
counting_newton <- function(design) {
  routine <- survival:::Cagfit4
  control <- design$control
  y <- design$y
  apart <- y[, 1:2, drop = FALSE] + design$strata * (1 + max(y[, 2]) - min(y[, 1]))
  passed <- matrix(findInterval(apart, sort.int(apart[y[, 3] > 0, 2], method = "quick")), ncol = 2)
  is_idle <- passed[, 1] == passed[, 2]
  used <- sum(!is_idle)
  by_start <- order(is_idle, design$strata, -y[, 1], method = "radix") - 1L
  by_end <- order(is_idle, design$strata, -y[, 2], method = "radix") - 1L
  function(x, size) {
    fit <- .Call(
      routine, used, y, x, design$strata, design$weights, design$offset, numeric(size), by_start,
      by_end, design$is_efron, as.integer(control$iter.max), control$eps, control$toler.chol,
      rep.int(1L, size)
    )
    fit$flag <- if (fit$flag[4] > 0) -1 else fit$flag[1] # the rank, if it converged
    fit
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
