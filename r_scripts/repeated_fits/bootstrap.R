# A fit's coefficients on each resample. model/resampling/ says what is drawn.

# A plan whose `fit_to` fits a resample, and whose `whole` are the parameters of the data itself.
bootstrap_plan <- function(model, fitter, options) {
  design <- if (identical(fitter, "coxph")) loop_design(model, options)
  plan <- if (is.null(design)) refitting_plan(model, fitter, options) else resampling_plan(model)
  plan <- with_strata_drawn(plan, model)
  fit_to <- if (is.null(design)) {
    function(draws) plan$fit(resampled_model(plan, draws))
  } else {
    design_refitter(plan, design)
  }
  whole <- suppressWarnings(fit_to(seq_along(plan$units)))
  if (any(vapply(right_variables(model), is_frailty, NA)) && is.null(whole$frail)) {
    option_error(
      "This frailty has a coefficient for each group, and every resample has other groups. Use ",
      "strata(group) or cluster(group), or if there are no weights, frailty(group, sparse = TRUE)."
    )
  }
  if (identical(fitter, "survreg")) fit_to <- starting_from(whole, plan, model, options, fit_to)
  c(plan, list(fit_to = fit_to, whole = parameters_of(whole)))
}

# Copies of a unit meet in their stratum's risk sets, which pushes each replicate away from zero.
# Over many strata that adds up to a standard error, so whole strata are drawn instead.
with_strata_drawn <- function(plan, model) {
  strata <- if (model$rules$strata == "baseline") strata_in(model$frame)
  if (is.null(strata) || isTRUE(plan$has_own_strata) ||
        strata_interact(attr(model$frame, "terms"))) {
    return(plan)
  }
  rows <- unlist(plan$units)
  stratum <- group_codes(addNA(strata), sort(rows))
  sizes <- tabulate(stratum[rows])
  typical <- sum(sizes^2) / length(rows)
  is_nested <- lies_within(rep(seq_along(plan$units), lengths(plan$units)), stratum[rows])
  if (!is_nested || length(rows) / typical < min(enough_units, typical)) {
    return(plan)
  }
  plan$units <- unname(split(rows, stratum[rows]))
  plan$unit <- "stratum"
  with_own_labels(plan, stratum, rows)
}

# Fewer units than this give intervals that are too narrow.
enough_units <- 20

unit_of_each <- function(units) rep(seq_along(units), lengths(units))[order(unlist(units))]

design_refitter <- function(plan, design) {
  positions <- match(seq_along(plan$model$keep), design$rows)
  units <- lapply(plan$units, function(rows) positions[rows])
  unit_of_row <- unit_of_each(units)
  function(draws) {
    if (isTRUE(plan$has_own_strata)) {
      drawn <- rows_of_draws(list(units = units), draws)
      sorted <- order(drawn$copy, drawn$rows)
      resample <- design_of_rows(design, drawn$rows[sorted])
      resample$strata <- codes_by_copy(resample$strata, drawn$copy[sorted])
    } else {
      copies <- tabulate(draws, length(units))[unit_of_row]
      resample <- design_of_rows(design, rep.int(seq_along(copies), copies))
    }
    check_resampled_events(sum(resample$y[, ncol(resample$y)]))
    fit <- sorted_fitter(resample)(resample$x)
    if (is.null(fit)) fit_loop_design(resample) else fit
  }
}

# The coefficients, followed by any log scales, with their model-based variances.
parameters_of <- function(fit) {
  variances <- diag(model_variance(fit), names = FALSE)
  estimates <- c(fit$coefficients, log(as.numeric(fit$scale)))[seq_along(variances)]
  list(estimates = unname(estimates), variances = variances, transitions = colnames(fit$cmap))
}

describe_bootstrap <- function(plan) {
  c(describe_resampling(plan), list(
    has_entry_times = has_entry_times(plan$model), are_few = length(plan$units) < enough_units
  ))
}

# A row of `estimates` for each column of `draws`, and its `failure`, which is empty for most.
# `blamed` counts the failures that each term caused.
bootstrap_estimates <- function(plan, draws, terms) {
  outcomes <- each_resample(draws, function(one) parameters_of(plan$fit_to(one)))
  failures <- lapply(outcomes, replicate_failure, plan$whole, terms)
  blamed <- tabulate(as.integer(unlist(lapply(failures, attr, "terms"))), length(terms))
  failures <- unlist(failures)
  estimates <- matrix(NA_real_, length(outcomes), length(terms))
  for (i in which(failures == "")) estimates[i, ] <- outcomes[[i]]$value$estimates
  list(estimates = estimates, failures = failures, blamed = blamed)
}

replicate_failure <- function(outcome, whole, terms) {
  found <- outcome$value
  if (is.null(found)) {
    return(outcome$failure)
  }
  if (length(found$estimates) != length(terms) ||
        !identical(found$transitions, whole$transitions)) {
    return("The resample lacks a transition or a stratum that has parameters of its own.")
  }
  # survival also warns of an infinite coefficient when one is nearly zero, so the variance decides.
  inflation <- if (length(outcome$warnings)) 100 else 1e6
  is_estimable <- !is.na(whole$estimates)
  is_lost <- is_estimable & !is.finite(found$estimates)
  is_unbounded <- is_estimable & !(found$variances <= inflation * whole$variances) %in% TRUE
  if (any(is_lost)) {
    blaming(terms, is_lost, "%s cannot be estimated, as when a level is not drawn.")
  } else if (any(is_unbounded)) {
    blaming(terms, is_unbounded, "The estimate of %s is not finite.")
  } else if (any(grepl("did not converge", outcome$warnings, fixed = TRUE))) {
    "The fit did not converge."
  } else {
    ""
  }
}

blaming <- function(terms, is_cause, sentence) {
  structure(sprintf(sentence, toString(terms[is_cause])), terms = which(is_cause))
}
