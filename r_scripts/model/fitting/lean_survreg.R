# The lean path (see lean_fit.R) for right-censored parametric models.
#
# survreg.fit() spends more on its starting values than on the fit. The same values come cheaply
# here, and go to the compiled routine that it calls.

lean_survreg <- function(model, options) {
  if (!is_pinned_survival() || !identical(names(options), "dist") ||
        !is.character(options$dist) || options$dist == "t" ||
        has_penalty(model) || has_special(model, "strata") || attr(model$y, "type") != "right") {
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
  # survreg() loses these names when it scales the columns, which it does unless all are 0 or 1.
  if (all(test_columns(x, 2, function(column) all(column %in% 0:1)))) {
    dimnames(fit$var) <- rep(list(c(colnames(x), "Log(scale)")[seq_len(nrow(fit$var))]), 2)
  }
  widest <- max(standard) - min(standard)
  check_survreg(fit, x, model$y, spans = c(0, widest / diag(back)[-1]))
  fit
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
  y <- c(problem$time, problem$status)
  scales <- as.integer(is.null(problem$fixed_scale))
  newton <- function(x, log_scale, iterations) {
    start <- least_squares_start(x, problem, errors, exp(log_scale))
    if (length(start)) {
      .Call(
        survival:::Csurvreg6, as.integer(iterations), ncol(x), y, 2L, x, problem$weights,
        problem$offset, c(start, log_scale), scales, problem$strata, control$rel.tolerance,
        control$toler.chol, family, 1, 1
      )
    }
  }
  rough_variance <- errors$init(problem$time, problem$weights, NULL)[2]
  first_scale <- if (scales) 2 * sqrt(rough_variance) else problem$fixed_scale
  null <- newton(x[, 1, drop = FALSE], log(first_scale), 20)
  null_loglik <- null$loglik + problem$log_jacobian
  fit <- if (length(null) && is_null_at_maximum(problem, null$coef, null_loglik)) {
    newton(x, null$coef[2], control$iter.max)
  }
  size <- ncol(x) + scales
  if (is.null(fit) || fit$flag > size) {
    return(NULL)
  }
  coefficients <- fit$coef[seq_len(ncol(x))]
  fit <- list(
    coefficients = coefficients, var = matrix(fit$var, size), idf = 1 + scales, df = size,
    scale = if (scales) exp(fit$coef[size]) else problem$fixed_scale, iter = fit$iter,
    loglik = c(null$loglik, fit$loglik) + problem$log_jacobian,
    linear_loglik = c(null$loglik, fit$loglik), log_scale = if (scales) fit$coef[size],
    icoef = stats::setNames(null$coef, c("Intercept", "Log(scale)")),
    linear.predictors = c(x %*% coefficients) + problem$offset
  )
  if (is_well_conditioned(fit$var) && is_converged(fit, problem, x)) fit
}

# One weighted least-squares step from a perfect fit. There every residual is zero, so a row's
# slope and curvature depend only on whether it is censored or an event.
least_squares_start <- function(x, problem, errors, scale) {
  at_zero <- errors$density(0, NULL) # F, 1 - F, f, f' / f and f'' / f
  hazard <- at_zero[3] / at_zero[2]
  slope <- c(hazard, -at_zero[4]) / scale
  curvature <- slope^2 - c(-hazard * at_zero[4], at_zero[5]) / scale^2
  kind <- problem$status + 1
  weights <- curvature[kind] * problem$weights
  working <- weights * (problem$time - problem$offset) + slope[kind] * problem$weights
  information <- crossprod(x * sqrt(weights))
  if (is_well_conditioned(information)) drop(solve(information, crossprod(x, working)))
}
