# A parametric model's resamples, in survreg()'s compiled routine.
#
# A resample is the data with each row weighted by its copies. Its maximum is a few Newton steps
# from that of the `whole` data, where survreg() would first fit a null model to find a start.

# Like `fit_to(draws)`, which still takes each model or resample that is not plain.
starting_from <- function(whole, plan, model, options, fit_to) {
  force(fit_to)
  is_plain <- is_pinned_survival() && all(names(options) %in% c("dist", "scale", "robust")) &&
    is.character(options$dist) && !has_penalty(model) && !anyNA(whole$coefficients)
  family <- if (is_plain) match(errors_of(options$dist), c("extreme", "logistic", "gaussian"))
  if (!isTRUE(family > 0)) {
    return(fit_to)
  }
  newton <- survreg_newton(whole, model, options, family)
  unit_of_row <- unit_of_each(plan$units)
  usual <- diag(model_variance(whole))
  function(draws) {
    fit <- newton(tabulate(draws, length(plan$units))[unit_of_row])
    # Where an estimate runs off, survreg()'s own iterations decide what is reported.
    if (!is.null(fit) && all(diag(fit$var) < 10 * usual)) fit else fit_to(draws)
  }
}

# A function from each row's copies to the fit, or to NULL unless that ends at its maximum. Of the
# fit, only the coefficients, the scales and their own variances are for use.
survreg_newton <- function(whole, model, options, family) {
  routine <- survival:::Csurvreg6
  control <- survival::survreg.control()
  problem <- problem_of(model, options)
  problem$log_jacobian <- 0
  weights <- problem$weights
  upper <- replace(problem$time, problem$rows$interval, problem$upper)
  y <- c(problem$time, upper, problem$status)
  x <- design_matrix(model, intercept = TRUE)
  columns <- seq_len(ncol(x))
  scales <- if (is.null(problem$fixed_scale)) length(whole$scale) else 0L
  size <- ncol(x) + scales
  # With centred columns, only real collinearity makes a fit ill conditioned.
  back <- if (ncol(x) > 1 && colnames(x)[1] == "(Intercept)") standardising_map(x)
  if (is.null(back)) back <- diag(ncol(x))
  x <- x %*% back
  start <- unname(c(solve(back, whole$coefficients, tol = 0), log(whole$scale)))
  function(copies) {
    problem$weights <- weights * copies
    found <- .Call(
      routine, as.integer(control$iter.max), ncol(x), y, 3L, x, problem$weights, problem$offset,
      start, scales, problem$strata, control$rel.tolerance, control$toler.chol, family, 1, 1
    )
    coefficients <- found$coef[columns]
    fit <- list(
      coefficients = coefficients, var = matrix(found$var, size), loglik = c(NA, found$loglik),
      scale = if (scales) exp(found$coef[-columns]) else problem$fixed_scale,
      linear.predictors = c(x %*% coefficients) + problem$offset
    )
    if (found$flag <= size && is_well_conditioned(fit$var) && is_converged(fit, problem, x)) {
      fit$coefficients <- c(back %*% coefficients)
      fit$var[columns, columns] <- back %*% fit$var[columns, columns] %*% t(back)
      fit
    }
  }
}
