# Where the forward search starts.

# The rows whose leave-one-out coefficients all lie within three MADs of their median.
default_start <- function(search) {
  design <- search$design
  if (!is_finite_fit(search$full, design, search$control)) no_stable_start()
  # From the dfbeta approximation, one Newton step is mostly enough.
  guess <- search$full$coefficients - t(dfbeta_of(search))
  left_out <- vapply(seq_len(ncol(guess)), function(i) {
    fit <- search_fit(search, search_subset(search, -i), guess[, i])
    if (is.null(fit)) guess[, i] * NA else fit$coefficients
  }, guess[, 1])
  typical <- apply(rbind(left_out), 1, function(coef) {
    abs(coef - stats::median(coef, na.rm = TRUE)) <= 3 * stats::mad(coef, na.rm = TRUE)
  })
  sum(rowSums(typical) == nrow(guess), na.rm = TRUE)
}

dfbeta_of <- function(search) {
  design <- search$design
  fit <- c(search$full, design[c("x", "y")], list(strata = design$strata, weights = design$weights))
  fit$terms <- stats::terms(y ~ x)
  cbind(stats::residuals(structure(fit, class = "coxph"), "dfbeta"))
}

# The first search that does not collapse, from `start` upwards in steps of 1% of the rows.
stable_search <- function(search, start) {
  largest <- nrow(search$design$x) - 2
  stride <- max(1, nrow(search$design$x) %/% 100)
  for (size in unique(c(seq(min(max(start, 2), largest), largest, by = stride), largest))) {
    found <- search_from(search, size)
    if (!is.null(found)) {
      return(found)
    }
  }
  no_stable_start()
}

no_stable_start <- function() {
  fit_error(
    "The forward search collapses from every start: some coefficient rests on a row or two. ",
    "Merge rare levels, or use fewer terms."
  )
}
