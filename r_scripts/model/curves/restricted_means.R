# The restricted mean time of each of a set of curves (see curves.R).

restricted_means <- function(curves, horizon) {
  fit <- curves$fit
  refuse_if_unmended("late_mean", !is.null(fit$call$start.time))
  origin <- curve_origin(fit)
  if (is.numeric(horizon)) {
    if (!is.finite(horizon) || horizon <= origin) {
      option_error("The horizon must be a time after the curves' start, ", origin, ".")
    }
    horizon <- tied_with_curves(horizon, curves)
    fit$start.time <- origin # summary() would refuse a horizon before the first time
  }
  table <- mean_table(fit, horizon, quick_summary)
  ends <- cumsum(stratum_lengths(fit))
  horizons <- rep_len(as.numeric(table$horizon), length(table$keys))
  has_ended <- if (is.null(fit$states)) c(as.matrix(fit$surv)[ends, ]) == 0 else FALSE
  std_error <- if (!is.null(curves$cox)) {
    cox_rmean_errors(curves, horizons)
  } else if (isTRUE(curves$is_robust)) {
    robust_rmean_se(fit, curves$data, horizons)
  } else if (curves$method == "Turnbull") {
    turnbull_rmean_errors(curves, horizons)
  } else {
    table$column("se(rmean)")
  }
  list(
    key = table$keys, horizon = horizons, estimate = table$column("rmean"), std_error = std_error,
    extrapolated = horizons > fit$time[ends] & !has_ended
  )
}

# The mean is a sum of the curve's heights, each times the time for which it holds.
turnbull_rmean_errors <- function(curves, horizons) {
  fit <- curves$fit
  rows <- rows_of_curves(fit, curves$data)
  curve <- rep(seq_along(horizons), stratum_lengths(fit))
  vapply(seq_along(horizons), function(k) {
    time <- fit$time[curve == k]
    own <- rows[as.integer(rows$curve) == k, ]
    found <- turnbull_covariance(own, time, fit$surv[curve == k], curves$has_sandwich)
    steps <- factor(found$step, seq_len(nrow(found$covariance)))
    widths <- tapply(diff(c(pmin(time, horizons[k]), horizons[k])), steps, sum, default = 0)
    sqrt(c(c(widths) %*% found$covariance %*% c(widths)))
  }, 0)
}

# By the delta method. survival applies Greenwood's formula to the numbers at risk, which knows
# nothing of the row's covariates or of the coefficients' variance.
cox_rmean_errors <- function(curves, horizons) {
  errors <- rep(NA_real_, length(horizons))
  if (curves$grouping == "paths") {
    return(errors)
  }
  cox <- curves$cox
  lengths <- stratum_lengths(curves$fit)
  key <- rep(seq_along(horizons), rep_len(lengths, length(horizons)))
  survivals <- split(c(curves$fit$surv), key)
  # One row of covariates for each curve, with the stratum that it is drawn in.
  by_row <- isTRUE(curves$strata_are_rows)
  row <- if (by_row) seq_along(horizons) else (seq_along(horizons) - 1) %/% length(lengths) + 1
  x <- with_a_column(cox$rows$x)[row, , drop = FALSE]
  risk <- relative_risks(cox$fit, cox$own, cox$rows)[row]
  strata <- levels(cox$own$stratum)
  stratum <- if (by_row) cox$rows$stratum else if (length(strata)) gl(length(strata), 1, nrow(x))
  variance <- with_a_parameter(coefficient_variance(cox$fit))
  for_each_baseline(cox$fit, cox$own, list(x = x, stratum = stratum), TRUE, function(baseline, at) {
    for (k in at) {
      widths <- diff(c(pmin(baseline$time, horizons[k]), horizons[k]))
      area_after <- rev(cumsum(rev(widths * survivals[[k]])))
      gradient <- sum(area_after * baseline$hazard) * x[k, ] - c(area_after %*% baseline$xbar)
      errors[k] <<- risk[k] *
        sqrt(sum(area_after^2 * baseline$varhaz) + c(gradient %*% variance %*% gradient))
    }
  }, cox$ctype)
  errors
}
