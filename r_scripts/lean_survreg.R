# The lean path (see lean_fit.R) for right-censored parametric models.
#
# survreg.fit() spends more on its starting values than on the fit. The same values come cheaply
# here, and go to the compiled routine that it calls.

lean_survreg <- function(model, options) {
  if (!identical(names(options), "dist") || options$dist == "t" || has_penalty(model) ||
        has_special(model, "strata") || attr(model$y, "type") != "right") {
    return(NULL)
  }
  x <- design_matrix(model, intercept = TRUE)
  back <- if (ncol(x) > 1 && colnames(x)[1] == "(Intercept)") standardising_map(x)
  if (is.null(back)) {
    return(NULL)
  }
  standard <- x %*% back
  problem <- survreg_problem(model, survival::survreg.distributions[[options$dist]])
  fit <- fit_survreg_design(standard, problem)
  if (!fit$converged || !is_well_conditioned(fit$var)) {
    return(NULL)
  }
  columns <- seq_len(ncol(x))
  whole_map <- diag(nrow(fit$var))
  whole_map[columns, columns] <- back
  fit$linear.predictors <- standard %*% fit$coefficients
  fit$coefficients <- stats::setNames(drop(back %*% fit$coefficients), colnames(x))
  fit$var <- whole_map %*% fit$var %*% t(whole_map)
  fit$dist <- options$dist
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

# The outcome on the scale where the model is linear, with the family of its errors.
survreg_problem <- function(model, distribution) {
  y <- unclass(model$y)
  offset <- kept(model, stats::model.offset(model$frame))
  problem <- list(
    time = y[, 1], status = y[, 2], weights = weights_of(model), family = distribution,
    offset = if (is.null(offset)) numeric(nrow(y)) else as.numeric(offset),
    fixed_scale = distribution$scale, log_jacobian = 0
  )
  if (!is.null(distribution$trans)) {
    log_slopes <- log(distribution$dtrans(problem$time))
    problem$log_jacobian <- sum(problem$weights * problem$status * log_slopes)
    problem$time <- distribution$trans(problem$time)
    problem$family <- survival::survreg.distributions[[distribution$dist]]
  }
  problem
}

# As survreg.fit(): the null model first, and the whole model from its scale.
fit_survreg_design <- function(x, problem) {
  control <- survival::survreg.control()
  y <- c(problem$time, problem$status)
  scales <- as.integer(is.null(problem$fixed_scale))
  strata <- rep_len(1L, nrow(x))
  family <- match(problem$family$name, c("Extreme value", "Logistic", "Gaussian"))
  newton <- function(x, log_scale, iterations) {
    start <- c(least_squares_start(x, problem, exp(log_scale)), log_scale)
    .Call(
      survival:::Csurvreg6, as.integer(iterations), ncol(x), y, 2L, x, problem$weights,
      problem$offset, start, scales, strata, control$rel.tolerance, control$toler.chol, family, 1, 1
    )
  }
  rough_variance <- problem$family$init(problem$time, problem$weights, NULL)[2]
  first_scale <- if (scales) 2 * sqrt(rough_variance) else problem$fixed_scale
  null <- newton(x[, 1, drop = FALSE], log(first_scale), 20)
  fit <- newton(x, null$coef[2], control$iter.max)
  size <- ncol(x) + scales
  list(
    coefficients = fit$coef[seq_len(ncol(x))], var = matrix(fit$var, size), idf = 1 + scales,
    scale = if (scales) exp(fit$coef[size]) else problem$fixed_scale, df = size, iter = fit$iter,
    loglik = c(null$loglik, fit$loglik) + problem$log_jacobian, converged = fit$flag <= size
  )
}

# One weighted least-squares step from a perfect fit. There every residual is zero, so a row's
# slope and curvature depend only on whether it is censored or an event.
least_squares_start <- function(x, problem, scale) {
  at_zero <- problem$family$density(0, NULL) # F, 1 - F, f, f' / f and f'' / f
  hazard <- at_zero[3] / at_zero[2]
  slope <- c(hazard, -at_zero[4]) / scale
  curvature <- slope^2 - c(-hazard * at_zero[4], at_zero[5]) / scale^2
  kind <- problem$status + 1
  weights <- curvature[kind] * problem$weights
  working <- weights * (problem$time - problem$offset) + slope[kind] * problem$weights
  drop(solve(crossprod(x * sqrt(weights)), crossprod(x, working)))
}
