# Curves from a multi-state Cox fit.

multi_state_curves <- function(fit, model, newdata, id, options) {
  refuse_if_unmended("multi_state_curves")
  refuse_multi_state_offset(fit)
  if (has_unequal_shares(fit)) {
    option_error(
      "Where transitions share a baseline hazard but not their coefficients, survival's curves ",
      "change with the covariates' origin. Make those coefficients `common` too, or leave out ",
      "`shared`."
    )
  }
  if (has_special(model, "strata") && any(attr(fit$terms, "factors") > 1)) {
    option_error("With strata, these curves need each interaction's main effects in the model.")
  }
  if (!is.null(id)) option_error("survival has no covariate paths for a multi-state model.")
  if (!is.null(options$start.time)) check_states_at_start(model, options$start.time)
  ready <- with_new_data(fit, model, newdata)
  refuse_rows(!stats::complete.cases(ready$data), "The new data has missing values.")
  ready$fit$coefficients[is.na(ready$fit$coefficients)] <- 0
  if (!needs_breslow_steps(fit, model, options)) {
    return(list(fit = run_survfit(ready$fit, ready$data, options)))
  }
  list(
    fit = run_survfit(ready$fit, ready$data, c(options, ctype = 1)),
    notes = "The hazards take Breslow's steps (ctype = 1). survfit() gets Efron's wrong at ties."
  )
}

# survfit() drops the rows that end by its start time, and only then infers the others' states.
check_states_at_start <- function(model, start) {
  if (!is.null(model$columns$istate) || !has_entry_times(model)) {
    return()
  }
  id <- kept(model, model$frame[["(id)"]])
  is_early <- model$y[, 2] <= start
  if (any(id[is_early & model$y[, 3] > 0] %in% id[!is_early])) {
    option_error(
      "Some subjects have changed state before `start_time`, and survival would put them back in ",
      "the first. Fit again with `istate`, the state that each row starts in."
    )
  }
}

has_unequal_shares <- function(fit) {
  is_covariate <- !startsWith(rownames(fit$cmap), "ph(")
  if (!is.null(fit$share)) is_covariate <- is_covariate & fit$share$vtype != 2
  coefficients <- apply(fit$cmap[is_covariate, , drop = FALSE], 2, toString)
  any(tapply(coefficients, fit$smap[1, ], function(some) length(unique(some))) > 1)
}

# At tied times, survfit() gets Efron's steps of a multi-state hazard wrong.
needs_breslow_steps <- function(fit, model, options) {
  y <- unclass(if (is.null(fit$y)) with_ties_mended(model$y) else fit$y)
  is_tied <- anyDuplicated(y[y[, ncol(y)] > 0, ncol(y) - 1]) > 0
  if (is_tied && isTRUE(options$ctype == 2)) {
    option_error("With tied times, survival gets ctype=2 wrong for a multi-state fit. Use ctype=1.")
  }
  is_tied && is.null(options$ctype) && fit$method == "efron"
}
