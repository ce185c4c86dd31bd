# The lean path (see lean_fit.R) for parametric models.
#
# survreg.fit() spends more on its starting values than on the fit. The same values come cheaply
# here, and go to the compiled routine that it calls.

lean_survreg <- function(model, options) {
  if (!is_plain_survreg(model, options)) {
    return(NULL)
  }
  x <- design_matrix(model, intercept = TRUE)
  back <- if (ncol(x) > 1 && colnames(x)[1] == "(Intercept)") standardising_map(x)
  if (is.null(back)) {
    return(NULL)
  }
  standard <- x %*% back
  fit <- fit_survreg_design(standard, problem_of(model, options), options$dist)
  if (is.null(fit)) {
    return(NULL)
  }
  columns <- seq_len(ncol(x))
  whole_map <- diag(nrow(fit$var))
  whole_map[columns, columns] <- back
  fit$coefficients <- stats::setNames(drop(back %*% fit$coefficients), colnames(x))
  fit$var <- whole_map %*% fit$var %*% t(whole_map)
  fit$dist <- options$dist
  if (length(fit$scale) > 1) names(fit$scale) <- levels(strata_of(model))
  # survreg() loses these names when it scales the columns, which it does unless all are 0 or 1.
  if (all(test_columns(x, 2, function(column) all(column %in% 0:1)))) {
    dimnames(fit$var) <- rep(list(c(colnames(x), names(fit$log_scale))), 2)
  }
  widest <- max(standard) - min(standard)
  check_survreg(fit, x, model$y, spans = c(0, widest / diag(back)[-1]))
  fit
}

is_plain_survreg <- function(model, options) {
  dist <- options$dist
  if (!is_pinned_survival() || !identical(names(options), "dist") || !is.character(dist) ||
        dist == "t" || has_penalty(model)) {
    return(FALSE)
  }
  strata <- length(special_variables(model, "strata"))
  has_plain_scales <- strata == 0 || strata == 1 && is.null(distribution_from(dist)$scale) &&
    !strata_interact(attr(model$frame, "terms"))
  has_plain_scales && attr(model$y, "type") %in% c("right", "left", "interval") &&
    identical(with_open_intervals(model, dist)$formula, model$formula)
}

# The matrix that centres and scales the columns, or NULL if that would lose digits.
standardising_map <- function(x) {
  moments <- crossprod(x) / nrow(x)
  centres <- moments[1, -1]
  variances <- diag(moments)[-1] - centres^2
  if (all(variances > 1e-8 * centres^2)) {
    map <- diag(c(1, 1 / sqrt(variances)))
    map[1, -1] <- -centres / sqrt(variances)
    map
  }
}

# As survreg.fit(): the null model first, and the whole model from its scale. NULL unless both end
# at their maximum.
fit_survreg_design <- function(x, problem, dist) {
  control <- survival::survreg.control()
  errors <- survival::survreg.distributions[[errors_of(dist)]]
  family <- match(errors$name, c("Extreme value", "Logistic", "Gaussian"))
  inside <- problem$rows$interval
  upper <- if (length(inside)) replace(problem$time, inside, problem$upper)
  y <- c(problem$time, upper, problem$status)
  middles <- if (length(inside)) (problem$time + upper) / 2 else problem$time
  scales <- if (is.null(problem$fixed_scale)) max(problem$strata) else 0L
  newton <- function(x, log_scale, iterations) {
    scale <- exp(if (scales > 1) log_scale[problem$strata] else log_scale)
    start <- least_squares_start(x, problem, middles, errors, scale)
    if (length(start)) {
      .Call(
        survival:::Csurvreg6, as.integer(iterations), ncol(x), y, 2L + !is.null(upper), x,
        problem$weights, problem$offset, c(start, log_scale), scales, problem$strata,
        control$rel.tolerance, control$toler.chol, family, 1, 1
      )
    }
  }
  rough_variance <- errors$init(middles, problem$weights, NULL)[2]
  first_scale <- if (scales) rep(2 * sqrt(rough_variance), scales) else problem$fixed_scale
  null <- newton(x[, 1, drop = FALSE], log(first_scale), 20)
  null_loglik <- null$loglik + problem$log_jacobian
  fit <- if (length(null) && is_null_at_maximum(problem, null$coef, null_loglik)) {
    newton(x, null$coef[-1], control$iter.max)
  }
  size <- ncol(x) + scales
  if (is.null(fit) || fit$flag > size) {
    return(NULL)
  }
  coefficients <- fit$coef[seq_len(ncol(x))]
  log_scale <- stats::setNames(fit$coef[ncol(x) + seq_len(scales)], rep("Log(scale)", scales))
  fit <- list(
    coefficients = coefficients, var = matrix(fit$var, size), idf = 1 + scales, df = size,
    scale = if (scales) exp(unname(log_scale)) else problem$fixed_scale, iter = fit$iter,
    loglik = c(null$loglik, fit$loglik) + problem$log_jacobian,
    linear_loglik = c(null$loglik, fit$loglik), log_scale = log_scale,
    icoef = stats::setNames(null$coef, c("Intercept", rep("Log(scale)", max(1, scales)))),
    linear.predictors = c(x %*% coefficients) + problem$offset
  )
  if (is_well_conditioned(fit$var) && is_converged(fit, problem, x)) fit
}

# One weighted least-squares step from a perfect fit. There every residual is zero, so a row's
# slope and curvature depend only on its kind of censoring, and on the width of any interval.
least_squares_start <- function(x, problem, middles, errors, scale) {
  at_zero <- errors$density(0, NULL) # F, 1 - F, f, f' / f and f'' / f
  ratios <- at_zero[3] / c(at_zero[2], -at_zero[1])
  slope <- c(ratios[1], -at_zero[4], ratios[2])
  curvature <- slope^2 - c(-ratios[1] * at_zero[4], at_zero[5], -ratios[2] * at_zero[4])
  kind <- as.integer(problem$status + 1)
  slope <- slope[kind]
  curvature <- curvature[kind]
  if (length(inside <- problem$rows$interval)) {
    half <- ((middles - problem$time) / scale)[inside]
    low <- errors$density(-half, NULL)
    high <- errors$density(half, NULL)
    chance <- high[, 1] - low[, 1]
    slope[inside] <- (low[, 3] - high[, 3]) / chance
    curvature[inside] <- slope[inside]^2 - (high[, 3] * high[, 4] - low[, 3] * low[, 4]) / chance
  }
  weights <- curvature / scale^2 * problem$weights
  if (!isTRUE(min(weights) > 0)) {
    return(NULL)
  }
  working <- weights * (middles - problem$offset) + slope / scale * problem$weights
  information <- crossprod(x * sqrt(weights))
  if (is_well_conditioned(information)) drop(solve(information, crossprod(x, working)))
}
