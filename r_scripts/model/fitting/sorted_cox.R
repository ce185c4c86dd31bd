# survival's compiled Cox routine, for a design (see cox_design()) whose rows are already sorted by
# stratum and time. In a loop of small fits, coxph.fit() would take several times as long as it.

# The columns that the compiled routines read.
compiled_columns <- function(design) {
  count <- dim(design$y)[1]
  strata <- design[["strata"]]
  list(
    time = as.double(design$y[, 1]), status = as.integer(design$y[, 2]),
    ends = c(if (is.null(strata)) integer(count - 1) else strata[-1] != strata[-count], 1L),
    weights = if (is.null(design[["weights"]])) rep.int(1, count) else as.double(design$weights),
    offset = if (is.null(design[["offset"]])) double(count) else as.double(design$offset)
  )
}

# For right-censored rows.
compiled_cox_fit <- function(columns, x, ties, control, init = numeric(dim(x)[2])) {
  if_settled(control, .Call(
    survival:::Ccoxfit6, as.integer(control$iter.max), columns$time, columns$status, x,
    columns$offset, columns$weights, columns$ends, as.integer(ties == "efron"), control$eps,
    control$toler.chol, as.double(init), rep.int(1L, length(init))
  ))
}

# The `coefficients` and `var` of a routine's result, or NULL where survival would have anything to
# remark.
if_settled <- function(control, fit) {
  size <- length(fit$coef)
  dim(fit$imat) <- c(size, size)
  step <- abs(fit$u %*% fit$imat)
  has_settled <- fit$flag == size && all(is.finite(c(step, fit$coef, fit$loglik))) &&
    all(step <= control$eps | step <= control$toler.inf * abs(fit$coef))
  if (has_settled) list(coefficients = fit$coef, var = fit$imat)
}
