# Penalised Cox fits that survival gets wrong. An attempt has a `route`, and the `value` and held
# `warnings` of following it.

attempted <- function(route) c(with_warnings_held(follow_cox_route(route)), list(route = route))

centred_penalised <- function(attempt) {
  route <- attempt$route
  if (!isTRUE(max(abs(attempt$value$linear.predictors)) > 15)) {
    return(attempt)
  }
  if (length(route$options$nocenter)) {
    option_error("survival caps this penalised fit unless it is centred. Leave out `nocenter`.")
  }
  route$options$nocenter <- quote(numeric())
  attempted(with_note(
    route, "Every column is centred, 0/1 columns too. Otherwise the linear predictor is so ",
    "large that survival caps it, in a penalised fit."
  ))
}

converged_penalised <- function(attempt) {
  route <- attempt$route
  if (!is.null(route$options$iter.max) || !ends_unconverged(attempt)) {
    return(attempt)
  }
  if (has_group_covariate(attempt$value, route$model)) {
    fit_error(
      "survival's sparse method for a frailty does not converge beside this covariate of the ",
      "groups, and its standard errors would be far off. Add sparse = FALSE to the frailty term."
    )
  }
  route$options$iter.max <- 500
  attempt <- attempted(with_note(route, "The fit needed more iterations than survival's default."))
  if (ends_unconverged(attempt)) {
    fit_error(
      "The penalised fit does not converge. Use fewer terms, ns() in place of pspline(), or a ",
      "frailty with sparse = FALSE."
    )
  }
  attempt
}

has_group_covariate <- function(fit, model) {
  if (is.null(fit$frail) || has_special(model, "tt")) {
    return(FALSE)
  }
  x <- own_design(fit, model)
  x <- x[, colnames(x) %in% names(fit$coefficients), drop = FALSE]
  groups <- frailty_groups(fit, model)
  any(colSums(x != x[match(groups, groups), , drop = FALSE]) == 0)
}

# The warning lists the trial penalties at which the coefficients did not converge.
ends_unconverged <- function(attempt) {
  last <- paste0("^Inner loop failed.* ", attempt$value$iter[1], "$")
  any(grepl(last, trimws(vapply(attempt$warnings, conditionMessage, ""))))
}

# Beside a penalty, coxph() can miss that a column is aliased, and gives it and its kin any value.
# Beside a sparse frailty it can also drop one that is not, above all a covariate of the groups.
check_penalised_aliasing <- function(fit, model) {
  x <- own_design(fit, model)
  dropped <- names(fit$coefficients)[is.na(fit$coefficients)]
  is_free <- !is_penalised_column(model, x) & !colnames(x) %in% dropped
  refuse_aliased(within_strata(x[, is_free, drop = FALSE], model))
  if (is.null(fit$frail) || !length(dropped)) {
    return()
  }
  x <- within_strata(x[, colnames(x) %in% names(fit$coefficients), drop = FALSE], model)
  if (length(dropped) > length(aliased_columns(x))) {
    fit_error(
      "survival's sparse method for a frailty gives no estimate of ", toString(dropped), ", ",
      "though there is one. Add sparse = FALSE to the frailty term."
    )
  }
}
