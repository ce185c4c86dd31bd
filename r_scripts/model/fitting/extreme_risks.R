# Cox fits whose risk scores differ by many powers of ten, as with a skewed or mistyped covariate.
#
# survival sums the hazard from the last time backwards, and takes differences of those sums. The
# last steps then swamp the first: score residuals, robust variances and the martingale residuals of
# (start, stop] data lose every digit. The same sums taken forwards do not.

has_extreme_risks <- function(predictors) isTRUE(max(predictors) - min(predictors) > 18)

# Exact ties have other routines, and tt() makes a stratum of each risk set.
may_lose_digits <- function(model, ties, is_robust) {
  (is_robust || has_entry_times(model)) && !identical(ties, "exact") && !has_special(model, "tt")
}

# The stand-ins hold for the pinned version's routines. Elsewhere a small loss of digits stands.
needs_forward_sums <- function(fit) {
  if (!inherits(fit, "coxph") || !has_extreme_risks(fit$linear.predictors)) {
    return(FALSE)
  }
  if (!is_pinned_survival() && diff(range(fit$linear.predictors)) > 25) refuse_extreme_risks()
  is_pinned_survival()
}

refuse_extreme_risks <- function() {
  fit_error(
    "The risk scores differ by so many powers of ten that survival's sums lose their digits. ",
    "Correct any mistyped covariate, take the logarithm of a skewed one, or centre one that ",
    "shifts with time."
  )
}

# A penalised fit takes any centred linear predictor above 22 for 22, and so maximises another
# likelihood. That does no harm where such a row shares no risk set with another.
refuse_capped_risks <- function(fit, model) {
  predictors <- fit$linear.predictors
  offset <- if (has_offset(model)) kept(model, stats::model.offset(model$frame)) else 0
  # A saved fit may lack its offset. Its other columns are centred, unless they are 0 or 1.
  if (is.null(model$frame) && !is.null(attr(fit$terms, "offset"))) offset <- predictors
  predictors <- predictors - mean(offset)
  if (isTRUE(max(predictors) > 22) && !is_cap_harmless(predictors, fit, model)) {
    fit_error(
      "Some risk scores are so high that survival caps them, in a penalised fit. Correct any ",
      "mistyped covariate, take the logarithm of a skewed one, or use ns() in place of pspline()."
    )
  }
}

is_cap_harmless <- function(predictors, fit, model) {
  if (is.null(model$frame) || has_special(model, "tt") || max(predictors) > 500) {
    return(FALSE)
  }
  design <- list(
    x = matrix(0, length(predictors), 0), y = with_ties_mended(model$y),
    strata = strata_of(model), weights = weights_of(model)
  )
  loglik_at <- function(offset) fit_cox_design(c(design, list(offset = offset)), fit$method)$loglik
  isTRUE(all.equal(loglik_at(predictors), loglik_at(pmin(predictors, 22)), tolerance = 1e-14))
}

# residuals(), of any fit.
exact_residuals <- function(fit, ...) {
  if (!needs_forward_sums(fit)) {
    return(stats::residuals(fit, ...))
  }
  method <- utils::getS3method("residuals", if (inherits(fit, "coxphms")) "coxphms" else "coxph")
  # Only a fit that has warned of an infinite estimate can have lost its own digits.
  tryCatch(summing_forwards(method)(fit, ...), lost_digits = function(lost) method(fit, ...))
}

# The `fit` and its `route`, with the repair if it changes anything. A fit that `has_warned` of an
# infinite estimate is not refused for the digits that this costs.
with_extreme_risks_mended <- function(fit, route, has_warned = FALSE) {
  is_affected <- may_lose_digits(route$model, fit$method, !is.null(fit$naive.var))
  if (!is_affected || has_warned && !is_pinned_survival() || !needs_forward_sums(fit)) {
    return(list(fit = fit, route = route))
  }
  repairs <- c(
    quote(with_sums_forwards(fit)),
    if (any(vapply(route$repairs, is_call_to, NA, "with_clusters_kept"))) {
      quote(with_clusters_kept(fit, data, summing_forwards(coxph)))
    }
  )
  mended <- tryCatch(
    repaired(fit, repairs, route$model$data),
    lost_digits = function(lost) if (has_warned) fit else refuse_extreme_risks()
  )
  is_same <- function(part) isTRUE(all.equal(mended[[part]], fit[[part]], tolerance = 1e-9))
  if (is_same("var") && is_same("residuals")) {
    return(list(fit = fit, route = route))
  }
  list(fit = mended, route = with_repair(
    route, repairs, "The risk scores differ by many powers of ten, so the residuals and any ",
    "robust variance are summed in order of time. survival's sums lose their digits."
  ))
}

# The rest of this file is copied into the exported script.

with_sums_forwards <- function(fit) {
  fitter <- list(coxph = summing_forwards(coxph))
  call <- fit$call
  call$y <- TRUE
  refit <- suppressWarnings(eval(call, fitter, environment(fit$terms)))
  if (ncol(refit$y) == 3) fit$residuals <- refit$residuals
  if (!is.null(fit$naive.var)) fit[c("var", "wald.test")] <- refit[c("var", "wald.test")]
  fit
}

# One of survival's functions, with forward_sums() in place of its compiled routines for residuals.
summing_forwards <- function(fun) {
  scope <- new.env(parent = asNamespace("survival"))
  scope$.Call <- function(routine, ...) {
    switch(routine$name,
      Ccoxscore2 = , Cagscore3 = forward_sums(..1, ..3, ..4, ..5, ..6 == 1, ..2),
      Cagmart3 = c(forward_sums(..2, ..5, ..3, ..4, ..8 == 1)),
      .Call(routine, ...)
    )
  }
  # Compiled code would not look for the stand-in.
  in_scope <- function(fun) as.function(c(formals(fun), body(fun)), scope)
  for (name in c("residuals.coxph", "agreg.fit", "coxpenal.fit")) {
    scope[[name]] <- in_scope(get(name, scope))
  }
  in_scope(fun)
}

# The martingale residuals or, given `x`, the score residuals.
forward_sums <- function(y, strata, risk, weights, is_efron, x = NULL) {
  y <- unclass(y)
  found <- matrix(0, nrow(y), max(1, NCOL(x)))
  if (!is.null(x)) x <- scale(x, scale = FALSE)
  for (i in split(seq_len(nrow(y)), strata)) {
    rows <- y[i, , drop = FALSE]
    steps <- baseline_steps(rows, weights[i], risk[i], is_efron, x[i, , drop = FALSE])
    # The rows that are yet to enter are added to a risk set and taken out again, in the fit too.
    if (!all(steps$at_risk[, 1] > 1e-11 * steps$yet_to_enter)) {
      stop(errorCondition("The risk sets have lost their digits.", class = "lost_digits"))
    }
    martingale <- c(steps$integral(1 + 0 * steps$hazard))
    means <- steps$at_risk[, -1, drop = FALSE] / steps$at_risk[, 1]
    found[i, ] <- if (is.null(x)) martingale else x[i, ] * martingale - steps$integral(means)
  }
  found
}
