# The whole R object, without fitting twice. coxph() or survreg() builds it as ever, but is handed
# the fit that the lean path (see lean_fit.R) has made in place of running its fitting routine.

whole_from_lean <- function(model, name, options, lean) {
  structure(run_model(model, name, options, lean), notes = attr(lean, "notes"))
}

is_fit_of <- function(lean, x) {
  identical(names(lean$coefficients), colnames(x)) && length(lean$linear.predictors) == nrow(x)
}

# A stand-in for `routine`, which is coxph.fit() or agreg.fit().
reusing_cox <- function(lean, routine) {
  function(x, y, strata, offset, init, control, weights, method, rownames, nocenter) {
    y <- without_row_names(y)
    # survival shifts a linear predictor whose exponential would overflow.
    if (!is_fit_of(lean, x) || max(lean$linear.predictors) > 700) {
      return(routine(
        x, y, strata, offset, init, control, weights, method, rownames, nocenter = nocenter
      ))
    }
    # A model with the linear predictor as its offset has the same residuals.
    null <- routine(
      matrix(0, nrow(x), 0), y, strata, lean$linear.predictors, NULL, control, weights, method,
      rownames
    )
    append(lean, null["residuals"], match("linear.predictors", names(lean)))
  }
}

survreg_reusing <- function(lean) {
  routine <- function(x, y, ...) {
    if (is_fit_of(lean, x)) {
      return(as_survreg_fit(lean))
    }
    quick_survreg_fit(without_row_names(x), without_row_names(y), ...)
  }
  with_stand_ins(
    survival::survreg, survreg.fit = routine, as.factor = factor_of_distinct,
    apply = function(x, margin, mean) colMeans(x),
    residuals.survreg = function(fit, ...) quick_survreg_residuals(without_row_labels(fit), ...)
  )
}

# What survreg.fit() returns, where the log scales are among the coefficients unless fixed.
as_survreg_fit <- function(lean) {
  estimates <- c(lean$coefficients, lean$log_scale)
  list(
    coefficients = estimates, icoef = lean$icoef, var = lean$var, loglik = lean$linear_loglik,
    iter = lean$iter, linear.predictors = lean$linear.predictors, df = length(estimates)
  )
}
