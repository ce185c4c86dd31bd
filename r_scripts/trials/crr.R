# A Fine-Gray fit from a prepared model, and what is computed from it.

# The model with its `rows`. Its outcome becomes the event of interest, which counts then mean.
crr_model <- function(model, etype) {
  check_one_row_each(model, "crr()")
  check_blank_flags(model)
  if (is.null(attr(model$y, "states"))) {
    option_error(
      "crr() needs competing events: a categorical status of three or more levels, with censoring ",
      "first, as in Surv(time, factor(status, 0:2)). For one kind of event, use pb.coxph()."
    )
  }
  model$rows <- outcome_rows(model$y, strata_of(model), chosen_event(model, etype))
  model$y <- Surv(model$rows$time, model$rows$status == 1)
  model$events <- count_events(model$y)
  model$with_causes <- with_crr_cause
  model$residuals_of <- crr_residuals
  model
}

crr_fit <- function(model) {
  x <- design_matrix(model)
  if (!ncol(x)) option_error("crr() needs a covariate. Without one, use pb.survfit().")
  fit <- tryCatch(fine_gray(model$rows, x), simpleError = function(condition) {
    fit_error("The fit is degenerate. ", conditionMessage(condition))
  })
  check_degenerate(fit)
  fit$terms <- attr(model$frame, "terms")
  fit$xlevels <- stats::.getXlevels(fit$terms, model$frame)
  fit$contrasts <- Filter(Negate(is.null), lapply(model$frame, attr, "contrasts"))
  structure(fit, class = "fine_gray")
}

crr_rows <- function(fit, model, newdata) {
  if (is.null(newdata)) own_rows(fit, model) else new_rows(fit, model, newdata)
}

# The subdistribution hazard, as hazards.R describes a cause.
with_crr_cause <- function(hazards, fit, model, etype) {
  beta <- estimable_coefficients(fit)
  members <- split(seq_len(nrow(model$rows)), model$rows$stratum)
  baseline <- function(code) {
    known <- fit$baselines[[code]]
    steps <- c(known, list(hazard = diff(c(0, known$cumhaz)), shift = sum(known$centre * beta)))
    if (!hazards$with_errors) {
      return(steps)
    }
    stratum <- fine_gray_stratum(model$rows, hazards$own$x, members[[code]])
    parts <- fine_gray_parts(stratum, beta)
    c(steps, list(
      rows = stratum$places, xbar = parts$hazard * parts$mean,
      influence = function(f) function() crr_step_influence(stratum, parts, f)
    ))
  }
  hazards$causes <- list(list(
    columns = seq_along(beta), index = seq_along(beta), beta = beta, stratum = stratum_numbers,
    baseline = baseline
  ))
  delayedAssign("dfbeta", crr_residuals(fit, model, "dfbeta"), assign.env = hazards)
  hazards
}

# Each row's influence on the sums of the baseline's steps that the columns of `f` weight: by its
# event, by its place in the risk sets, and by its part in the censoring curve.
crr_step_influence <- function(stratum, parts, f) {
  events <- stratum$events
  squares <- f * parts$hazard^2
  found <- -parts$risk * sums_while_at_risk(stratum, squares)
  found[events, ] <- found[events, ] + f * parts$hazard
  censored <- which(stratum$status == 0)
  passed <- findInterval(stratum$first[censored] - 1L, events)
  at_risk <- stratum$at_risk[censored]
  q <- sums_of_competing(stratum, parts$risk, censored) / at_risk *
    sums_after(squares * stratum$uncensored[events], passed)
  found[censored, ] <- found[censored, ] + q
  found - totals_of_first(q / at_risk, findInterval(stratum$last, censored))
}

# The linear predictor, which is zero at covariates of zero, as in cmprsk.
crr_predictor <- function(fit, model, newdata) {
  x <- crr_rows(fit, model, newdata)$x
  list(fit = c(x %*% estimable_coefficients(fit)), se = sqrt(combination_variances(x, fit$var)))
}

crr_residuals <- function(fit, model, type) {
  rows <- model$rows
  x <- design_matrix(model)
  beta <- estimable_coefficients(fit)
  values <- matrix(0, nrow(x), if (type == "martingale") 1 else ncol(x))
  for (places in split(seq_len(nrow(x)), rows$stratum)) {
    stratum <- fine_gray_stratum(rows, x, places)
    values[stratum$places, ] <- if (type == "martingale") {
      (stratum$status == 1) - fine_gray_parts(stratum, beta)$expected
    } else {
      fine_gray_influence(stratum, beta)
    }
  }
  switch(type, martingale = c(values), score = values, dfbeta = unname(values %*% fit$naive.var))
}

describe_crr <- function(fit, model) {
  c(describe_fit(fit, model), list(competing = sum(model$rows$status == 2)))
}

crr_text <- function(fit) printout(fine_gray_table(fit), digits = 4)
