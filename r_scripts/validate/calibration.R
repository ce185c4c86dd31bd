# Whether predicted risks are the risks observed. `rows` are as in censoring.R.

# The complementary log-log of each risk, from its mean. That of 0 or 1 would be infinite, so those
# are moved halfway to the nearest other risk.
calibration_scale <- function(risk) {
  inner <- risk[risk > 0 & risk < 1]
  limits <- if (length(inner)) range(inner) else c(0.5, 0.5)
  values <- cloglog(risk)
  values[risk == 0] <- cloglog(limits[1] / 2)
  values[risk == 1] <- log(-log((1 - limits[2]) / 2))
  values - mean(values)
}

recalibrated <- function(x, rows) {
  is_cox <- rows$calibration == "cox" && ncol(x) > 0
  if (is_cox) cox_recalibration(x, rows) else binomial_recalibration(x, rows)
}

calibration_slope <- function(risk, rows) {
  x <- calibration_scale(risk)
  fit <- if (diff(range(x)) > 1e-10) recalibrated(matrix(x), rows)
  if (is.null(fit)) {
    return(undefined(rows))
  }
  # As in coxph(), the error is robust only where weights or clusters call for it.
  is_plain <- is.null(rows$unit) && all(rows$weight == 1)
  list(
    estimate = fit$estimate[2], influence = function() fit$influence()[, 2],
    variance = if (is_plain) c(fit$variance)
  )
}

# The smallest values that have these shares of the weight at or below them.
weighted_quantiles <- function(values, weight, shares) {
  rising <- order(values, method = "radix")
  running <- cumsum(weight[rising])
  values[rising[findInterval(shares * sum(weight) * (1 - 1e-12), running) + 1]]
}

# A restricted cubic spline with three knots, at Harrell's quantiles. Where those coincide, as with
# few distinct risks, it is a line, or for one risk nothing.
spline_basis <- function(x, weight) {
  knots <- weighted_quantiles(x, weight, c(0.1, 0.5, 0.9))
  if (min(diff(knots)) < 1e-10) {
    return(if (diff(range(x)) > 1e-10) matrix(x) else matrix(0, length(x), 0))
  }
  cubed <- function(knot) {
    above <- pmax(x - knot, 0) / (knots[3] - knots[1])
    above * above * above
  }
  bend <- (knots[2] - knots[1]) / (knots[3] - knots[2])
  unname(cbind(x, cubed(knots[1]) - (1 + bend) * cubed(knots[2]) + bend * cubed(knots[3])))
}

# The smooth curve of observed risk, at each row's predicted risk. NULL if it cannot be fitted.
smooth_calibration <- function(risk, rows) {
  x <- spline_basis(calibration_scale(risk), rows$weight)
  fit <- recalibrated(x, rows)
  if (!is.null(fit)) {
    fit$x <- cbind(1, x)
    fit$predictor <- c(fit$x %*% fit$estimate)
    fit$observed <- from_cloglog(fit$predictor)
  }
  fit
}

from_cloglog <- function(predictor) -expm1(-exp(predictor))

# The integrated calibration index: the mean distance between predicted and observed risk.
calibration_index <- function(risk, rows) {
  curve <- smooth_calibration(risk, rows)
  if (is.null(curve)) {
    return(undefined(rows))
  }
  gap <- curve$observed - risk
  distance <- complete_mean(abs(gap), rows)
  delayedAssign("of_curve", curve$influence())
  delayedAssign("gradient", curve$x * exp(curve$predictor - exp(curve$predictor)))
  list(
    estimate = distance$estimate,
    influence = function() {
      through <- crossprod(gradient, rows$weight * sign(gap)) / sum(rows$weight)
      distance$influence() + c(of_curve %*% through)
    },
    lower_limit = function(margin, level) {
      typical <- match(weighted_quantiles(risk, rows$weight, stats::ppoints(50)), risk)
      covariance <- crossprod(by_unit(of_curve, rows))
      noise <- gradient[typical, , drop = FALSE] %*% evenly_spread_normals(covariance)
      index_lower_limit(distance$estimate, margin, gap[typical], noise, level)
    }
  )
}

# Noise in the curve adds to a distance, so the index of a calibrated model is well above zero, and
# Wald's lower limit is too high. This is the least true index that the estimate does not reject.
# Each candidate has the shape of the `gap`, and Wald's upper limit spends part of the error rate.
index_lower_limit <- function(estimate, margin, gap, noise, level) {
  if (!any(gap != 0)) {
    return(0)
  }
  shape <- gap / mean(abs(gap))
  excess <- function(index) {
    estimates <- colMeans(abs(index * shape + noise))
    mean(estimates >= estimate | estimates + margin < index) - (1 - level)
  }
  if (excess(0) >= 0) {
    return(0)
  }
  if (excess(estimate) <= 0) estimate else stats::uniroot(excess, c(0, estimate), tol = 1e-5)$root
}

# Columns that stand for normal draws with this covariance. They are a fixed, evenly spread
# sequence, so that an interval needs no seed.
evenly_spread_normals <- function(covariance, count = 1000) {
  draws <- stats::qnorm(outer(sqrt(c(2, 3, 5))[seq_len(ncol(covariance))], seq_len(count)) %% 1)
  axes <- eigen(covariance, symmetric = TRUE)
  # Rounding errors would otherwise decide which way each axis points.
  ways <- apply(axes$vectors, 2, function(axis) sign(axis[which.max(abs(axis))]))
  axes$vectors %*% (ways * sqrt(pmax(axes$values, 0)) * draws)
}
