# The route to a result: survival's call, and what it takes to make that call give right numbers.
# The worker and the exported script follow the same route.
#
# A route is a list:
#   model, name, options  the arguments of model_call()
#   repairs               calls of functions in repairs.R, each of which returns the repaired `fit`
#   display               for curves, the last calls: they choose the times that are shown
#   defines               other functions of repairs.R that the script needs
#   notes                 where the result departs from survival's, and why

new_route <- function(model, name, options) list(model = model, name = name, options = options)

with_note <- function(route, ...) {
  route$notes <- c(route$notes, paste0(...))
  route
}

with_repair <- function(route, repair, ...) {
  route$repairs <- c(route$repairs, repair)
  with_note(route, ...)
}

# A repair may read the model's `data`.
repaired <- function(fit, repairs, data = NULL) {
  for (repair in repairs) fit <- eval(repair)
  fit
}

follow_route <- function(route) {
  repaired(run_model(route$model, route$name, route$options), route$repairs, route$model$data)
}

# The repairs that depend only on the kind of model, and so apply to a saved fit too.
with_fit_repairs <- function(route, is_robust) {
  model <- route$model
  if (route$name == "coxph" && has_penalty(model) && has_special(model, "strata") &&
        !has_special(model, "tt")) {
    route <- with_repair(
      route, quote(with_stratified_residuals(fit)), "Residuals are computed within strata, which ",
      "survival fails to do for a penalised fit."
    )
  }
  is_exact_null <- identical(route$options$ties, "exact") && is_plain_cox(model) &&
    has_offset(model) && !has_entry_times(model) && !ncol(design_matrix(model))
  if (is_exact_null) {
    route <- with_repair(
      route, quote(with_null_rows_in_order(fit)), "Residuals take each row's own offset. With ",
      "exact ties and no covariate, survival takes another row's."
    )
  }
  if (route$name == "survreg" && has_penalty(model) && has_offset(model)) {
    route <- with_repair(
      route, quote(with_offset_in_predictors(fit)), "Linear predictors include the offset, which ",
      "survival leaves out of a penalised fit's."
    )
  }
  if (route$name == "survreg" && is_robust && (length(route$repairs) || has_intervals(model))) {
    route <- with_repair(
      route, quote(with_robust_variance(fit)), "The robust variance is computed from corrected ",
      "scores: survival's have the wrong sign for the scale on interval-censored rows, and lack ",
      "the offset in a penalised fit."
    )
  }
  with_offset_note(route)
}

with_offset_note <- function(route) {
  if (!has_offset(route$model)) {
    return(route)
  }
  with_note(
    route, "Predictions for new rows take the offset as the fit does. R's predict() ",
    if (route$name == "coxph") {
      "misplaces it for type = \"survival\" or \"expected\": in R, use survfit(fit, newdata)."
    } else {
      "leaves it out: in R, add it to the linear predictor."
    }
  )
}

has_intervals <- function(model) {
  identical(attr(model$y, "type"), "interval") && any(unclass(model$y)[, 3] == 3)
}

# A penalised survreg() and a multi-state coxph() go wrong unless the strata have the same place
# among the variables as among the terms. The order of the coefficients does not change.
with_strata_first <- function(model) {
  strata <- frame_variables(model)[attr(attr(model$frame, "terms"), "specials")$strata]
  for (term in rev(strata)) model$formula[[3]] <- call("+", term, model$formula[[3]])
  model
}

with_cluster_argument <- function(route) {
  model <- route$model
  if (!has_special(model, "cluster")) {
    return(route)
  }
  clusters <- frame_variables(model)[attr(attr(model$frame, "terms"), "specials")$cluster]
  if (length(clusters) > 1 || !is.null(model$columns$cluster)) {
    option_error("Name the clusters once, in `cluster`.")
  }
  route$model <- restated(model, clusters[[1]], 1)
  route$model$columns$cluster <- clusters[[1]][[2]]
  route
}
