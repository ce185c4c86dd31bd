# A fit draws the curve towards its few extreme units, which shrinks their residuals. The sandwich
# variance is then too small, and its tests reject too often even with 500 clusters.

corrects_leverage <- function(fit, model) {
  penalised <- model$frame[names(fit$pterms)[fit$pterms > 0]]
  !is.null(fit$naive.var) && all(vapply(penalised, inherits, NA, "pspline"))
}

# Mancl and DeRouen's (2001) variance: each unit's influence D becomes (I - H)^-1 D, where H is its
# share of the information. That is close to the change from leaving the unit out.
leverage_corrected_variance <- function(fit, model) {
  residuals <- function(type) {
    if (!is.null(model$residuals_of)) {
      return(model$residuals_of(fit, model, type))
    }
    residuals_of(with_design(fit, model), type, list(weighted = type == "dfbeta"))$values
  }
  free <- which(!is.na(fit$coefficients))
  z <- information_rows(fit, model, residuals)[, free, drop = FALSE]
  towards <- z %*% chol2inv(chol(crossprod(z) + spline_penalty(fit, model)[free, free]))
  units <- unit_numbers(model)
  if (is.null(units)) units <- seq_len(nrow(z))
  total <- term <- rowsum(as.matrix(residuals("dfbeta"))[, free, drop = FALSE], units)
  # The inverse is the sum of the powers of H, which all units take at once. Stopping at the 20th
  # bounds it for a unit that alone decides a coefficient.
  for (power in 1:20) {
    term <- rowsum(towards * rowSums(z * term[units, , drop = FALSE]), units)
    total <- total + term
    if (all(colSums(term^2) <= 1e-16 * colSums(total^2))) break
  }
  variance <- coefficient_variance(fit)
  variance[free, free] <- crossprod(total)
  variance
}

# Rows whose cross-product is about the coefficients' information. A Cox or Fine-Gray model is taken
# as a Poisson regression on each row's expected events, with an intercept for each stratum.
information_rows <- function(fit, model, residuals) {
  rows <- own_rows(fit, model)
  if (inherits(fit, "survreg")) {
    return(sqrt(rows$weights * abs(residuals("matrix")[, "ddg"])) * rows$x)
  }
  expected <- rows$weights * pmax(rows$y[, ncol(rows$y)] - residuals("martingale"), 1e-12)
  stratum <- as.integer(factor(stratum_numbers(rows)))
  means <- rowsum(expected * rows$x, stratum) / c(rowsum(expected, stratum))
  sqrt(expected) * (rows$x - means[stratum, , drop = FALSE])
}
