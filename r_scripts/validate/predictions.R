# What one model predicts for the rows that will judge it. A prediction is a list:
#   outcome          a prepared model, which gives the rows' outcome, weights and clusters
#   risks            a row for each input row and a column for each time; NA where it is missing
#   is_proportional  FALSE if the model is known to predict hazards that are not proportional

check_followed_from_zero <- function(outcome) {
  if (!isTRUE(attr(outcome$frame[[1]], "type") %in% c("right", "mright"))) {
    option_error(
      "validate() needs one row for each subject, right-censored and followed from time zero, as ",
      "in Surv(time, status). Its measures are not defined for delayed entry, (start, stop] rows ",
      "or intervals. To judge such a fit, give new data of that form, and name its `outcome`."
    )
  }
}

fit_prediction <- function(fit, model, outcome, newdata, times, etype, is_own_outcome) {
  check_followed_from_zero(outcome)
  if (is_own_outcome) check_new_status(model, outcome)
  has_states <- !is.null(attr(model$frame[[1]], "states"))
  if ((has_states || !is.null(etype)) && is.null(attr(outcome$frame[[1]], "states"))) {
    option_error(
      "The risk of one of several events is judged on an outcome that tells them apart, but ",
      formula_text(outcome$given[[2]]), " has one kind. Give new data, with an `outcome` such as ",
      "Surv(time, factor(status, 0:2))."
    )
  }
  if (has_states && !is_own_outcome) check_stated_censoring(model, outcome)
  if (inherits(fit, "coxphms")) chosen_event(model, etype)
  # The other rows may hold levels that the fit never saw.
  newdata <- newdata[replace(seq_along(outcome$keep), !outcome$keep, NA), , drop = FALSE]
  list(
    outcome = outcome, risks = fit_risks(fit, model, newdata, times, etype),
    is_proportional = has_proportional_hazards(fit, model), newdata = newdata
  )
}

# Only a row with a missing covariate has no risk at time zero.
fit_risks <- function(fit, model, newdata, times, etype) {
  rows <- rows_by_transition(fit, model, newdata)
  risks <- risk_matrix(fit, model, NULL, c(0, times), if (inherits(fit, "coxphms")) etype, rows)
  unknown <- is.na(risks[, -1, drop = FALSE]) & !is.na(risks[, 1])
  if (any(unknown)) {
    data_error(
      "Time ", listing(min(times[colSums(unknown) > 0])), " is past the follow-up that the model ",
      "was fitted on", if (has_special(model, "strata")) ", in some stratum", ", so it predicts ",
      "no risk. Choose an earlier time."
    )
  }
  risks[, -1, drop = FALSE]
}

has_proportional_hazards <- function(fit, model) {
  is_weibull <- is.character(fit$dist) && fit$dist %in% c("weibull", "exponential", "rayleigh")
  (inherits(fit, "coxph") || is_weibull) && !has_special(model, "strata")
}

risk_columns <- function(model) {
  check_followed_from_zero(model)
  if (has_special(model, "strata")) {
    option_error(
      "Risks are compared across all rows, so validate() takes no strata(). To judge one group, ",
      "use `subset`."
    )
  }
  score_names(model)
}

# Only the order of the risks matters to `is_ranking`, so one column can then serve several times.
column_prediction <- function(model, name, times, is_ranking) {
  risks <- model$frame[[name]]
  if (!is.numeric(risks)) data_error("The risk ", name, " must be numbers from 0 to 1.")
  if (NCOL(risks) != length(times) && !(is_ranking && NCOL(risks) == 1)) {
    option_error(
      "A column holds the risks at one time, but ", name, " has ", NCOL(risks), " for ",
      length(times), " in `times`. Give one for each, in order, as in ",
      "Surv(time, status) ~ cbind(risk_1, risk_5)."
    )
  }
  risks <- matrix(as.numeric(risks), NROW(risks), length(times))
  refuse_rows(
    rowSums(risks < 0 | risks > 1) > 0 & model$keep,
    "The risk ", name, " must be a probability, from 0 to 1. Divide a percentage by 100; for a ",
    "score on another scale, use pb.concordance()."
  )
  # Separate models for each time can cross in some rows, but not in most.
  by_time <- risks[model$keep, order(times), drop = FALSE]
  falls <- by_time[, -1, drop = FALSE] < by_time[, -length(times), drop = FALSE]
  if (any(colMeans(falls) > 0.5)) {
    data_error(
      "In most rows, the risk ", name, " falls with time. Give the columns in the order of ",
      "`times`, and one minus any survival probability."
    )
  }
  list(outcome = model, risks = risks, is_proportional = TRUE)
}
