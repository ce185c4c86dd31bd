# Predictions of a Cox fit. Standard errors are by the delta method.

predict_coxph <- function(fit, model, newdata, type, se_fit, options) {
  refuse_tt(fit, "predictions")
  if (inherits(fit, "coxphms")) {
    return(list(fit = predict_transitions(fit, model, newdata, type, se_fit, options$reference)))
  }
  if (type %in% c("expected", "survival")) {
    found <- expected_events(fit, model, newdata, se_fit)
    return(if (type == "survival") exponentiated(found, -1) else found)
  }
  has_strata <- !is.null(attr(fit$terms, "specials")$strata)
  reference <- c(options$reference, if (type == "terms") "sample" else "strata")[1]
  if (reference == "strata" && !has_strata) reference <- "sample"
  found <- if (is.null(newdata) && !se_fit && type != "terms" && reference == "sample") {
    list(fit = fit$linear.predictors)
  } else {
    rows <- centred_rows(fit, model, newdata, reference)
    if (type == "terms") cox_terms(fit, rows) else cox_predictor(fit, rows, se_fit)
  }
  if (type == "risk") exponentiated(found, 1) else found
}

exponentiated <- function(found, sign) {
  value <- exp(sign * found$fit)
  list(fit = value, se.fit = found$se.fit * value)
}

centred_rows <- function(fit, model, newdata, reference) {
  delayedAssign("own", own_rows(fit, model))
  rows <- if (is.null(newdata)) own else new_rows(fit, model, newdata, reference == "strata")
  if (reference == "sample") rows$x <- centred(rows$x, fit$means)
  if (reference == "strata") {
    means <- rowsum(own$x * own$weights, own$stratum) / c(rowsum(own$weights, own$stratum))
    rows$x <- rows$x - means[as.integer(rows$stratum), , drop = FALSE]
    rows$offset <- rows$offset - mean(own$offset)
  }
  rows
}

cox_predictor <- function(fit, rows, se_fit = FALSE) {
  predictor <- c(rows$x %*% estimable_coefficients(fit)) + rows$offset + rows$frailty
  variances <- if (se_fit) combination_variances(rows$x, coefficient_variance(fit))
  list(fit = predictor, se.fit = if (se_fit) sqrt(variances + rows$frailty_variance))
}

cox_terms <- function(fit, rows) {
  found <- term_contributions(fit, rows$x, rows$term)
  if (is.null(fit$frail)) {
    return(found)
  }
  with_frailty <- function(others, frailty) {
    joined <- cbind(others, frailty)
    colnames(joined)[ncol(joined)] <- sparse_term(fit)
    joined[, names(fit$pterms), drop = FALSE]
  }
  Map(with_frailty, found, list(rows$frailty, sqrt(rows$frailty_variance)))
}

# The cumulative hazard over each row's own follow-up.
expected_events <- function(fit, model, newdata, se_fit) {
  if (is.null(newdata)) {
    y <- if (is.null(fit$y)) own_rows(fit, model)$y else fit$y
    # As in R, these add up to the events: under Efron's method tied deaths share their last step.
    from_residuals <- unname(y[, ncol(y)] - survivals_residuals(fit, "martingale", list()))
    if (!se_fit) {
      return(list(fit = from_residuals))
    }
  }
  own <- own_rows(fit, model)
  rows <- if (is.null(newdata)) own else new_rows(fit, model, newdata)
  spans <- if (is.null(newdata)) unclass(own$y) else follow_up_in(fit, rows$data, own$y)
  risk <- relative_risks(fit, own, rows)
  hazard <- variance <- rep(NA_real_, length(risk))
  for_each_baseline(fit, own, rows, se_fit, function(baseline, at) {
    over_span <- function(steps) {
      until <- function(j) totals_of_first(steps, findInterval(spans[at, j], baseline$time))
      if (ncol(own$y) == 3) until(2) - until(1) else until(1)
    }
    hazard[at] <<- over_span(baseline$hazard)
    if (se_fit) {
      gradient <- hazard[at] * with_a_column(rows$x)[at, , drop = FALSE] - over_span(baseline$xbar)
      variance[at] <<- over_span(baseline$varhaz) +
        combination_variances(gradient, with_a_parameter(coefficient_variance(fit)))
    }
  })
  expected <- if (is.null(newdata)) from_residuals else hazard * risk
  list(fit = expected, se.fit = sqrt(variance) * risk)
}

apply_by_column <- function(x, f) {
  x[] <- vapply(seq_len(ncol(x)), function(j) f(x[, j]), numeric(nrow(x)))
  x
}

# The times of the outcome in new data, a column for each, tied with the fit's own times.
follow_up_in <- function(fit, data, own_y) {
  outcome <- fit$terms[[2]]
  if (!is_call_to(outcome, "Surv")) {
    data_error("For new data the outcome must be written as Surv(...) in the fit's formula.")
  }
  parts <- outcome_parts(outcome)
  times <- parts[intersect(c("time", "time2"), names(parts))]
  spans <- do.call(cbind, lapply(times, time_values, list(data = data)))
  if (!is.null(parts$origin)) spans <- spans - as.numeric(evaluate_in(parts$origin, data))
  if (ncol(spans) == 2) {
    refuse_rows(spans[, 2] <= spans[, 1], "The stop time must be later than the start time.")
  }
  spans[] <- tied_with_fit(c(spans), fit, own_y)
  spans
}

tied_with_fit <- function(times, fit, own_y) {
  if (isFALSE(fit$timefix)) times else tied_to(times, unclass(own_y)[, -ncol(own_y)])
}

# A column for each transition.
predict_transitions <- function(fit, model, newdata, type, se_fit, reference) {
  if (se_fit || !type %in% c("lp", "risk") || identical(reference, "strata")) {
    option_error(
      "For a multi-state model survival predicts only \"lp\" and \"risk\", with no standard ",
      "errors and no reference=\"strata\". pb.survfit(fit, newdata=...) gives the probability ",
      "of each state."
    )
  }
  refuse_multi_state_offset(fit)
  if (any(startsWith(rownames(fit$cmap), "ph("))) {
    option_error(
      "survival has no linear predictors for transitions that share a baseline hazard. ",
      "fit.coef_by_transition() gives their coefficients."
    )
  }
  reference <- c(reference, "sample")[1]
  fit$coefficients[is.na(fit$coefficients)] <- 0
  if (is.null(newdata)) {
    return(stats::predict(fit, type = type, reference = reference))
  }
  ready <- with_new_data(fit, model, newdata)
  complete <- stats::complete.cases(ready$data)
  if (!any(complete)) data_error("No row of the new data is complete.")
  rows <- ready$data[complete, , drop = FALSE]
  found <- stats::predict(ready$fit, rows, type = type, reference = reference)
  found[match(seq_along(complete), which(complete)), , drop = FALSE]
}

refuse_multi_state_offset <- function(fit) {
  if (!is.null(attr(fit$terms, "offset"))) {
    option_error(
      "survival leaves the offset out of a multi-state model's predictions and curves. ",
      "Fit it as a covariate, or fit each transition by itself."
    )
  }
}
