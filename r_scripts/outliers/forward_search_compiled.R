# survival's compiled routines for right-censored rows that are already sorted. In a small search,
# the R code that coxph.fit() puts around them would take several times as long as they do.

# Adds the `columns` that the routines read, where they can be used.
with_compiled_columns <- function(design) {
  count <- dim(design$y)[1]
  if (dim(design$y)[2] == 2 && is_pinned_survival()) {
    strata <- design$strata
    design$columns <- list(
      time = as.double(design$y[, 1]), status = as.integer(design$y[, 2]),
      ends = c(if (is.null(strata)) integer(count - 1) else strata[-1] != strata[-count], 1L),
      weights = if (is.null(design$weights)) rep.int(1, count) else as.double(design$weights),
      offset = if (is.null(design$offset)) double(count) else as.double(design$offset)
    )
  }
  design
}

search_subset <- function(search, rows) with_compiled_columns(design_subset(search$design, rows))

# As attempt_fit(), which takes over wherever survival would have anything to remark.
search_fit <- function(search, subset, init) {
  columns <- subset$columns
  control <- search$control
  if (any(columns$status == 1L)) {
    size <- length(init)
    fit <- .Call(
      survival:::Ccoxfit6, as.integer(control$iter.max), columns$time, columns$status, subset$x,
      columns$offset, columns$weights, columns$ends, as.integer(search$ties == "efron"),
      control$eps, control$toler.chol, as.double(init), rep.int(1L, size)
    )
    dim(fit$imat) <- c(size, size)
    step <- abs(fit$u %*% fit$imat)
    has_settled <- fit$flag == size && all(is.finite(c(step, fit$coef, fit$loglik))) &&
      all(step <= control$eps | step <= control$toler.inf * abs(fit$coef))
    if (has_settled) {
      return(list(coefficients = fit$coef, warned = FALSE))
    }
  }
  attempt_fit(subset, search$ties, init, control)
}

compiled_martingale <- function(columns, risk, ties) {
  .C(
    survival:::Ccoxmart, length(risk), as.integer(ties == "efron"), columns$time, columns$status,
    columns$ends, risk, columns$weights,
    residuals = double(length(risk))
  )$residuals
}
