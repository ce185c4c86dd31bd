# Predictions of a parametric fit. Standard errors are by the delta method.

predict_survreg <- function(fit, model, newdata, type, se_fit, options) {
  is_quantile <- type %in% c("quantile", "uquantile")
  rows <- if (!is.null(newdata)) {
    new_rows(fit, model, newdata, needs_strata = is_quantile)
  } else if (se_fit || type == "terms" || is_quantile && length(fit$scale) > 1) {
    own_rows(fit, model)
  }
  if (type == "terms") {
    x <- if (attr(fit$terms, "intercept")) centred(rows$x, fit$means) else rows$x
    return(term_contributions(fit, x, rows$term))
  }
  predictor <- if (is.null(rows)) fit$linear.predictors else survreg_predictor(fit, rows)
  found <- if (is_quantile) {
    linear_quantiles(fit, rows, predictor, options$p, se_fit)
  } else {
    variances <- if (se_fit) combination_variances(rows$x, coefficient_variance(fit))
    list(fit = predictor, se.fit = if (se_fit) sqrt(variances))
  }
  distribution <- distribution_of(fit)
  if (type %in% c("response", "quantile") && !is.null(distribution$itrans)) {
    found$fit <- distribution$itrans(found$fit)
    if (se_fit) found$se.fit <- found$se.fit / distribution$dtrans(found$fit)
  }
  found
}

survreg_predictor <- function(fit, rows) c(rows$x %*% estimable_coefficients(fit)) + rows$offset

distribution_of <- function(fit) distribution_from(fit$dist)

error_distribution <- function(fit) {
  distribution <- distribution_of(fit)
  if (is.null(distribution$dist)) distribution else distribution_of(distribution)
}

# The position in fit$scale of each row's scale.
scale_positions <- function(fit, rows, count) {
  if (length(fit$scale) > 1) as.integer(rows$stratum) else rep(1L, count)
}

# A column for each probability, on the scale of the linear predictor.
linear_quantiles <- function(fit, rows, predictor, p, se_fit) {
  position <- scale_positions(fit, rows, length(predictor))
  shifts <- outer(unname(fit$scale)[position], error_distribution(fit)$quantile(p, fit$parms))
  found <- list(fit = predictor + shifts)
  if (se_fit) {
    has_scale <- outer(position, seq_len(nrow(fit$var) - length(fit$coefficients)), `==`)
    found$se.fit <- shifts
    for (k in seq_along(p)) {
      gradient <- cbind(rows$x, shifts[, k] * has_scale)
      found$se.fit[, k] <- sqrt(combination_variances(gradient, fit$var))
    }
  }
  if (length(p) == 1) lapply(found, c) else found
}

# For each row and time: `cumhaz`, the standardised time `z`, and the errors' `density` there.
parametric_tails <- function(fit, rows, times) {
  predictor <- survreg_predictor(fit, rows)
  position <- scale_positions(fit, rows, length(predictor))
  scale <- unname(fit$scale)[position]
  linear <- distribution_of(fit)$trans
  if (!is.null(linear)) times <- linear(if (isTRUE(linear(0) == -Inf)) pmax(times, 0) else times)
  z <- outer(-predictor, times, `+`) / scale
  tails <- error_distribution(fit)$density(c(z), fit$parms)
  # The second column is the upper tail itself, which keeps its precision where 1 - F would not.
  cumhaz <- -log(tails[, 2])
  early <- which(tails[, 1] < 0.5)
  cumhaz[early] <- -log1p(-tails[early, 1])
  cumhaz[z == -Inf] <- 0
  cumhaz[is.nan(cumhaz) & z > 0] <- Inf
  is_certain <- cumhaz %in% c(0, Inf)
  list(
    cumhaz = matrix(cumhaz, nrow(z)), z = replace(z, is_certain, 0), scale = scale,
    density = matrix(replace(tails[, 3], is_certain, 0), nrow(z)),
    has_scale = outer(position, seq_len(nrow(fit$var) - length(fit$coefficients)), `==`)
  )
}

# The derivatives of each row's risk at the `k`th time, by the coefficients and the log scales.
parametric_gradient <- function(tails, rows, k) {
  -tails$density[, k] * cbind(rows$x / tails$scale, tails$z[, k] * tails$has_scale)
}

parametric_risks <- function(fit, rows, times, se_fit) {
  tails <- parametric_tails(fit, rows, times)
  variance <- if (se_fit) {
    vapply(seq_along(times), function(k) {
      combination_variances(parametric_gradient(tails, rows, k), fit$var)
    }, numeric(nrow(rows$x)))
  }
  list(cumhaz = tails$cumhaz, variance = variance)
}
