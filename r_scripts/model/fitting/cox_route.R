# Fitting a Cox model, around the cases that coxph() gets wrong or cannot do.

cox_route <- function(model, options) {
  # survival cannot rebuild the frame of a frailty with few groups, which the repairs need.
  is_dense_frailty <- function(x) is.factor(x) && inherits(x, "coxph.penalty")
  if (any(vapply(model$frame, is_dense_frailty, NA)) && !has_special(model, "tt")) {
    options$model <- TRUE
  }
  route <- with_fit_repairs(new_route(model, "coxph", options))
  if (identical(options$ties, "exact") && has_entry_times(model)) {
    route$repairs <- c(route$repairs, quote(as_exact_fit(fit)))
  }
  if (is_constant_in_strata(model)) {
    route$options$iter.max <- 0
    route <- with_repair(
      route, quote(without_estimates(fit)), "No term varies within a stratum, so none has an ",
      "estimate. survival would fit the rounding errors."
    )
  }
  if (has_special(model, "tt")) route <- with_rows_by_risk_set(with_rows_as_clusters(route))
  if (!is.null(attr(model$y, "states"))) route <- multi_state_route(route)
  if (any(options$init != 0)) {
    route <- with_note(route, "As in R, the null log-likelihood is that at `init`, not at zero.")
  }
  route
}

# tt() repeats each row at every event time, and coxph() would take the copies for independent.
with_rows_as_clusters <- function(route) {
  model <- route$model
  is_robust <- c(route$options$robust, has_fractional_weights(model))[1]
  if (!is_robust || !is.null(clusters_of(model))) {
    return(route)
  }
  name <- unused_name(".row", model$data)
  route$model <- add_step(model, bquote(.(column_of(name)) <- seq_len(nrow(data))))
  route$model$columns$cluster <- as.name(name)
  with_note(route, "The robust variance is by row of the data, not by each copy that tt() makes.")
}

# With strata and (start, stop] data, tt() splits or joins tied events unless the rows are in order.
with_rows_by_risk_set <- function(route) {
  model <- route$model
  if (!has_special(model, "strata") || !has_entry_times(model)) {
    return(route)
  }
  strata <- frame_variables(model)[attr(attr(model$frame, "terms"), "specials")$strata]
  y <- model$formula[[2]]
  if (!isFALSE(route$options$timefix)) y <- call("aeqSurv", y)
  rows <- as.call(c(quote(order), strata, bquote(-.(y)[, 2]), bquote(.(y)[, 3])))
  route$model <- add_step(model, bquote(data <- data[with(data, .(rows)), , drop = FALSE]))
  with_note(
    route, "The rows are sorted by stratum and time. Otherwise tt() makes wrong risk sets at tied ",
    "events."
  )
}

fit_coxph <- function(model, options) {
  check_cox_request(model, options)
  attempt <- attempted(cox_route(model, options))
  if (has_penalty(model)) attempt <- converged_penalised(centred_penalised(attempt))
  route <- attempt$route
  refuse_stuck_on_aliasing(attempt, model)
  lapply(attempt$warnings, warning)
  if (has_penalty(model)) refuse_capped_risks(attempt$value, model)
  has_warned <- any(grepl("infinite|converge", vapply(attempt$warnings, conditionMessage, "")))
  mended <- with_extreme_risks_mended(attempt$value, route, has_warned)
  fit <- mended$fit
  route <- mended$route
  if (needs_aliasing_check(fit, model)) {
    absorbed <- with_aliased_terms_absorbed(fit)
    if (!identical(absorbed, fit)) {
      fit <- absorbed
      route <- with_repair(
        route, quote(with_aliased_terms_absorbed(fit)), "The fit is that of the model without ",
        "its aliased terms. survival had left some effect or degrees of freedom with them."
      )
    }
  }
  if (inherits(fit, "coxphms")) refuse_misplaced_strata(fit)
  if (has_penalty(model) && !has_special(model, "tt")) check_penalised_aliasing(fit, model)
  list(fit = fit, route = route)
}

# Rounding errors in an aliased column can keep a fit from converging, and it is then not marked.
refuse_stuck_on_aliasing <- function(attempt, model) {
  is_stuck <- any(startsWith(vapply(attempt$warnings, conditionMessage, ""), "Ran out of"))
  if (is_stuck && is_plain_cox(model)) {
    aliased <- aliased_columns(within_strata(design_matrix(model), model), 1e-12)
    if (length(aliased) > sum(is.na(attempt$value$coefficients))) {
      fit_error(
        "The fit does not converge. Take out ", toString(aliased), ", a combination of other terms."
      )
    }
  }
}

within_strata <- function(x, model) {
  strata <- strata_of(model)
  group <- if (is.null(strata)) rep(1L, nrow(x)) else as.integer(strata)
  deviations <- x - (rowsum(x, group) / tabulate(group))[group, , drop = FALSE]
  # qr() would take a column of rounding errors for a real one.
  replace(deviations, abs(deviations) <= 1e-12 * abs(x), 0)
}

cox_failures <- "TRUE/FALSE|NA/NaN/Inf|overflow|logical subscript too long|number of dimensions"

follow_cox_route <- function(route) {
  tryCatch(follow_route(route), simpleError = function(condition) {
    # The degrees of freedom of a term that is wholly aliased can stop a penalised fit.
    model <- route$model
    if (has_penalty(model) && !has_special(model, "tt")) {
      x <- design_from(attr(model$frame, "terms"), model$frame, FALSE, rows = model$keep)
      refuse_aliased(within_strata(x[, !is_penalised_column(model, x), drop = FALSE], model))
    }
    if (!grepl(cox_failures, conditionMessage(condition))) stop(condition)
    fit_error(
      "The fit broke down (", conditionMessage(condition), "). Use fewer terms",
      if (any(vapply(right_variables(model), is_frailty, NA))) ", or a frailty with sparse = FALSE",
      "."
    )
  })
}

is_constant_in_strata <- function(model, x = design_matrix(model), strata = strata_of(model)) {
  if (!has_special(model, "strata") || !is_plain_cox(model) || !ncol(x)) {
    return(FALSE)
  }
  first <- match(as.integer(strata), as.integer(strata))
  varies <- function(j) any(abs(x[, j] - x[first, j]) > 1e-12 * max(abs(x[, j])))
  is.na(Position(varies, seq_len(ncol(x))))
}

needs_aliasing_check <- function(fit, model) {
  is_aliased <- is.na(fit$coefficients)
  !all(is_aliased) && (any(is_aliased) || has_penalty(model) && has_special(model, "strata")) &&
    may_lose_aliased_terms(model)
}

may_lose_aliased_terms <- function(model) {
  if (!is.null(attr(model$y, "states")) || has_special(model, "tt")) {
    return(FALSE)
  }
  x <- design_matrix(model)
  qr(within_strata(x, model))$rank < ncol(x)
}

check_cox_request <- function(model, options) {
  if (!is.null(options$tt) && !has_special(model, "tt")) {
    option_error("`tt` is given, but the formula has no tt() term.")
  }
  if (!is.null(attr(model$y, "states"))) check_multi_state_request(model)
  if (has_special(model, "tt")) check_tt_size(model)
  check_cox_version(model, options)
  if (has_entry_times(model)) check_counting_request(model, options)
  if (identical(options$ties, "exact") && is_plain_cox(model)) check_exact_size(model)
  if (identical(options$ties, "exact") && has_penalty(model)) {
    option_error("survival has no exact ties for penalised terms, and would use Breslow's.")
  }
}

check_counting_request <- function(model, options) {
  if (isTRUE(options$robust) && is.null(clusters_of(model))) {
    option_error("With (start, stop] data a robust variance needs `id` or `cluster`.")
  }
  if (has_penalty(model) && any(weights_of(model) != 1) && !identical(options$ties, "breslow") &&
        any(risk_sets(model)[, "events"] > 1)) {
    option_error(
      "survival gets Efron's method wrong for a weighted, penalised fit to (start, stop] data ",
      "with tied events. Use ties=\"breslow\", or ns() in place of pspline()."
    )
  }
}

may_be_robust <- function(model, options) {
  c(options$robust, !is.null(clusters_of(model)) || has_fractional_weights(model))[1]
}

check_cox_version <- function(model, options) {
  if (is_pinned_survival()) {
    return()
  }
  has_states <- !is.null(attr(model$y, "states"))
  refuse_if_unmended("robust_penalised", has_penalty(model) && may_be_robust(model, options))
  refuse_if_unmended("multi_state_ties", has_states && is.null(options$ties))
  refuse_if_unmended("shared_baselines", "shared" %in% unlist(lapply(model$transitions, all.vars)))
  refuse_if_unmended(
    "tt_strata", has_special(model, "tt") && has_special(model, "strata") && has_entry_times(model)
  )
}
