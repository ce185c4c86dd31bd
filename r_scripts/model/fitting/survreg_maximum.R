# Makes a parametric fit end at the maximum of its likelihood, or raises.
#
# survreg() can stop far from it, with or without a warning, above all where the scale is small. So
# a fit is judged by its score, and started again from a better point if it fails.

# The largest score statistic that passes: 0.001 standard errors from the maximum or, on large
# data, what survreg()'s own `tolerance` on the log-likelihood leaves.
allowed_statistic <- function(problem, loglik, tolerance = 1e-9) {
  weight <- mean(problem$weights)
  min(max(1e-6 * weight, 2 * tolerance * abs(loglik)), max(1e-2, tolerance * 1e4) * weight)
}

# `variance` is the model-based one of the columns of `x` and the log scales.
is_at_maximum <- function(problem, x, found, variance, tolerance) {
  if (!all(is.finite(variance)) || any(diag(variance) < 0)) {
    return(FALSE)
  }
  # survreg() gives up on a parameter by setting its variance to zero, which is right only for an
  # aliased column.
  is_dropped <- diag(variance) == 0
  if (any(is_dropped) && sum(is_dropped) != ncol(x) - qr(x)$rank) {
    return(FALSE)
  }
  score <- score_from(problem, x, found)
  isTRUE(abs(score %*% variance %*% score) <= allowed_statistic(problem, found$loglik, tolerance))
}

# Where no variance is at hand, each parameter's score is measured against its own spread.
has_zero_score <- function(problem, x, found) {
  spread <- score_from(problem, x^2, lapply(found, `^`, 2))
  statistics <- score_from(problem, x, found)^2 / pmax(spread, .Machine$double.xmin)
  isTRUE(all(statistics <= allowed_statistic(problem, found$loglik)))
}

# TRUE if the reported log-likelihood is the real one. survreg() substitutes a constant for a row
# that is too far out in a tail.
is_true_loglik <- function(problem, found, loglik) {
  is.finite(found$loglik) &&
    isTRUE(abs(found$loglik + problem$log_jacobian - loglik) <= 1e-5 * (1 + abs(found$loglik)))
}

# `start` holds the null model's intercept and log scales.
is_null_at_maximum <- function(problem, start, loglik) {
  scales <- if (is.null(problem$fixed_scale)) exp(start[-1]) else problem$fixed_scale
  found <- likelihood_at(problem, start[[1]] + problem$offset, scales)
  is_true_loglik(problem, found, loglik) && has_zero_score(problem, intercept_only(problem), found)
}

intercept_only <- function(problem) matrix(1, length(problem$time))

# `fit_from(init)` makes a fit, and `passes(fit)` judges it. Only the warnings of the fit that is
# returned are raised. It has the attribute "init" if it needed a better start.
fit_to_maximum <- function(fit_from, passes, better_start, advice = NULL) {
  attempt <- function(init) {
    made <- with_warnings_held(tryCatch(fit_from(init), simpleError = function(condition) {
      if (!is.null(init)) refuse_failed_start(condition)
      if (!grepl(numerical_failures, conditionMessage(condition))) stop(condition)
    }))
    if (!is.null(made$value) && passes(made$value)) {
      lapply(made$warnings, warning)
      structure(made$value, init = init)
    }
  }
  fit <- attempt(NULL)
  if (is.null(fit)) fit <- attempt(better_start())
  if (is.null(fit)) {
    fit_error(
      "The fit is degenerate: no maximum of its likelihood was found. The events are too few or ",
      "too alike to estimate the scale, in the whole data or in a stratum, or some times are too ",
      "extreme for this distribution. Use fewer terms, fix the scale, or try another `dist`.",
      advice
    )
  }
  fit
}

# A penalised fit begins with a null model, which takes no starting values from us.
refuse_failed_start <- function(condition) {
  call <- conditionCall(condition)
  if (is_call_to(call, "solve.default") && "fit0" %in% all.vars(call)) {
    fit_error(
      "survival cannot start this penalised fit: its null model diverges, as it can where the ",
      "scale is small. Use the terms without a penalty, or ns() for a smooth effect, or fix the ",
      "scale."
    )
  }
}

# The error messages with which survreg() stops when its iterations overflow.
numerical_failures <- paste(
  "initial iteration failed", "NA/NaN/Inf", "infinite argument", "singular",
  "missing value where TRUE/FALSE", "Density function returned",
  sep = "|"
)

is_converged <- function(fit, problem, x, is_free = TRUE, tolerance = 1e-9) {
  if (!is.null(fit$fail)) {
    return(FALSE)
  }
  predictor <- fit$linear.predictors
  if (anyNA(fit$coefficients)) predictor <- c(x %*% estimable_coefficients(fit)) + problem$offset
  found <- likelihood_at(problem, predictor, fit$scale)
  if (inherits(fit, "survreg.penal")) {
    # Only the parameters without a penalty have a score of zero.
    return(is.finite(found$loglik) && has_zero_score(problem, x[, is_free, drop = FALSE], found))
  }
  is_true_loglik(problem, found, fit$loglik[2]) &&
    is_at_maximum(problem, x, found, model_variance(fit), tolerance)
}
