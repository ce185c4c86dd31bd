# The search's fits and residuals by survival's compiled routines (see model/fitting/sorted_cox.R).

# Adds the `columns` that the routines read, where they can be used.
with_compiled_columns <- function(design) {
  if (dim(design$y)[2] == 2 && is_pinned_survival()) design$columns <- compiled_columns(design)
  design
}

search_subset <- function(search, rows) with_compiled_columns(design_subset(search$design, rows))

# As attempt_fit(), which takes over wherever survival would have anything to remark.
search_fit <- function(search, subset, init) {
  fit <- if (any(subset$columns$status == 1L)) {
    compiled_cox_fit(subset$columns, subset$x, search$ties, search$control, init)
  }
  if (is.null(fit)) {
    return(attempt_fit(subset, search$ties, init, search$control))
  }
  list(coefficients = fit$coefficients, warned = FALSE)
}

compiled_martingale <- function(columns, risk, ties) {
  .C(
    survival:::Ccoxmart, length(risk), as.integer(ties == "efron"), columns$time, columns$status,
    columns$ends, risk, columns$weights,
    residuals = double(length(risk))
  )$residuals
}
