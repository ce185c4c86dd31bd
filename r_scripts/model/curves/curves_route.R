# The route (see route.R) to curves from a formula.

curves_route <- function(model, options) {
  check_curves_request(model, options)
  check_extra_parts(model, options)
  if (!is.null(options$start.time) && !isFALSE(options$timefix)) {
    y <- with_ties_mended(model$y)
    options$start.time <- tied_to(options$start.time, unclass(y)[, -ncol(y)])
  }
  # survfit() would make a curve for each cluster of a cluster() term.
  route <- with_cluster_argument(new_route(model, "survfit", without_display(options)))
  route$display <- display_steps(options)
  is_single_event <- attr(model$y, "type") %in% c("right", "counting")
  route$is_robust <- is_single_event &&
    c(options$robust, options$influence, needs_robust_errors(route$model))[1]
  if (route$is_robust) route <- with_robust_errors(route)
  if (attr(model$y, "type") %in% c("left", "interval")) route <- turnbull_route(route)
  if (is_single_event && has_entry_times(model) && !is.null(model$columns$id)) {
    route <- with_every_event(route)
  }
  route <- with_rows_by_curve(with_clusters_aligned(with_arcsin_apart(route)))
  from_common_entry(without_ended_groups(route))
}

with_arcsin_apart <- function(route) {
  is_asked <- identical(route$options$conf.type, "arcsin") && !isFALSE(route$options$se.fit)
  if (!is_asked || is.null(attr(route$model$y, "states"))) {
    return(route)
  }
  refuse_if_unmended("curve_limits")
  route$options$conf.type <- "plain"
  with_repair(
    route, quote(with_arcsin_limits(fit)), "The arcsine limits are computed afterwards, since ",
    "survfit() stops at them for multi-state curves."
  )
}

# Multi-state survfit() drops the rows that end before its start time, but not their clusters.
with_clusters_aligned <- function(route) {
  model <- route$model
  start <- route$options$start.time
  stop <- ncol(model$y) - 1
  is_clustered <- !is.null(attr(model$y, "states")) && !is.null(model$columns$cluster)
  if (!is_clustered || !any(model$y[, stop] < start)) {
    return(route)
  }
  if (has_entry_times(model) && is.null(model$columns$istate)) {
    option_error(
      "With `start_time` and clusters, multi-state curves of (start, stop] data need `istate`, ",
      "the state that each row is in."
    )
  }
  is_late <- bquote(.(model$formula[[2]])[, .(stop)] >= .(start))
  if (!is.null(model$subset)) is_late <- bquote((.(model$subset)) & .(is_late))
  route$model$subset <- is_late
  with_note(
    route, "Rows that end before the start time are left out first. Otherwise survfit() pairs ",
    "the other rows with the wrong clusters."
  )
}

# survfit() means to start such curves where everybody enters, but its test for that never holds.
from_common_entry <- function(route) {
  model <- route$model
  is_open <- is.null(route$options$start.time) && has_entry_times(model)
  if (!is_open || !may_start_apart(model, list())) {
    return(route)
  }
  starts <- unclass(if (isFALSE(route$options$timefix)) model$y else with_ties_mended(model$y))[, 1]
  id <- kept(model, model$frame[["(id)"]])
  if (!all(id %in% id[starts == min(starts)])) {
    return(route)
  }
  route$options$start.time <- min(starts)
  with_repair(
    route, quote(without_start_time(fit)), "The curves start where everybody enters. Where ",
    "subjects start in different states, survfit() would begin at the first event."
  )
}

# TRUE if subjects can be in different states when the curves start.
may_start_apart <- function(model, options) {
  if (is.null(attr(model$y, "states")) || !is.null(options$p0)) {
    return(FALSE)
  }
  states <- kept(model, model$frame[["(istate)"]])
  id <- kept(model, model$frame[["(id)"]])
  if (!has_entry_times(model) || is.null(id)) {
    return(length(unique(states)) > 1)
  }
  sorted <- order(model$y[, 1])
  !is.null(options$start.time) || length(unique(states[sorted][!duplicated(id[sorted])])) > 1
}

# For the variance of the initial states' shares, survfit() takes the rows to be sorted by curve.
with_rows_by_curve <- function(route) {
  model <- route$model
  if (!may_start_apart(model, route$options) || !is.unsorted(as.integer(curve_groups(model)))) {
    return(route)
  }
  groups <- as.call(c(quote(strata), right_variables(model)))
  route$model <- add_step(model, bquote(data <- data[with(data, order(.(groups))), , drop = FALSE]))
  with_note(
    route, "The rows are sorted by curve. Otherwise survfit()'s standard errors are wrong where ",
    "subjects start in different states."
  )
}

without_ended_groups <- function(route) {
  groups <- if (!is.null(route$options$start.time)) curve_groups(route$model)
  if (is.null(groups)) {
    return(route)
  }
  y <- with_ties_mended(route$model$y)
  ended <- setdiff(levels(groups), groups[y[, ncol(y) - 1] >= route$options$start.time])
  if (!length(ended)) {
    return(route)
  }
  with_repair(
    route, quote(without_empty_curves(fit)), "No curve is given for ",
    listing(group_labels(ended, route$model)), ", where nobody is followed up until the start time."
  )
}

turnbull_route <- function(route) {
  options <- route$options
  unusable <- c(
    start_time = !is.null(options$start.time), stype = isTRUE(options$stype != 1),
    ctype = isTRUE(options$ctype != 1), conf_lower = isTRUE(options$conf.lower != "usual")
  )
  if (any(unusable)) {
    option_error("Left- or interval-censored curves have no `", names(which(unusable))[1], "`.")
  }
  refuse_if_unmended("curve_limits", !isFALSE(options$se.fit))
  route$has_sandwich <- c(options$robust, needs_robust_errors(route$model))[1]
  check_turnbull_size(route$model)
  route$options$robust <- FALSE # its robust errors are slow, and are replaced below
  # survfit() crashes on a Turnbull curve with clusters. It ignores `id`, which can carry them.
  if (!is.null(route$model$columns$cluster)) {
    route$model$columns$id <- route$model$columns$cluster
    route$model$columns$cluster <- NULL
  }
  with_repair(
    route, call("with_turnbull_errors", quote(fit), quote(data), route$has_sandwich),
    "Standard errors come from the likelihood of the curve's steps. survfit()'s own are those of ",
    "made-up exact times."
  )
}

check_curves_request <- function(model, options) {
  if (has_offset(model)) {
    option_error("survfit() would ignore the offset. Take it out of the formula.")
  }
  if (any(attr(attr(model$frame, "terms"), "order") > 1)) {
    option_error("Curves have no interactions. Write a + b for a curve for each combination.")
  }
  y <- unclass(model$y)
  if (!is.null(options$start.time) && isTRUE(options$start.time > max(y[, -ncol(y)]))) {
    data_error("Nobody is followed up until `start_time`.")
  }
  if (!is.null(attr(y, "states"))) check_multi_state_curves(model, options$start.time)
  id <- kept(model, model$frame[["(id)"]])
  if (is.null(id) && !is.null(attr(y, "states")) && has_entry_times(model)) {
    option_error("Multi-state curves of (start, stop] data need `id`, to follow each subject.")
  }
  refuse_if_unmended(
    "weighted_states", !is.null(attr(y, "states")) && !is.null(id) &&
      anyDuplicated(unique(data.frame(id, weights_of(model)))$id)
  )
  refuse_if_unmended(
    "moving_subjects", !is.null(id) && !is.null(curve_groups(model)) &&
      anyDuplicated(unique(data.frame(id, curve_groups(model)))$id)
  )
}

check_multi_state_curves <- function(model, start) {
  if (model$events == 0) {
    data_error("Every row used is censored, so no state is entered. Check the status's coding.")
  }
  id <- kept(model, model$frame[["(id)"]])
  if (!is.null(id) && !lies_within(id, clusters_of(model))) {
    warning("An id is in more than one cluster, and its rows in each are taken for independent.")
  }
  if (is.null(start)) {
    return()
  }
  is_late <- model$y[, ncol(model$y) - 1] > start
  groups <- curve_groups(model)
  ended <- setdiff(levels(groups), groups[is_late])
  if (length(ended) || !any(is_late)) {
    data_error(
      "Nobody is followed up beyond `start_time`",
      if (length(ended)) paste(" in", listing(group_labels(ended, model))),
      ". Choose an earlier one, or leave out such groups."
    )
  }
}

# survfit()'s own rule: clusters, fractional weights, or a subject with several events.
needs_robust_errors <- function(model) {
  id <- kept(model, model$frame[["(id)"]])
  !is.null(model$columns$cluster) || has_fractional_weights(model) ||
    !is.null(id) && anyDuplicated(id[unclass(model$y)[, ncol(model$y)] == 1]) > 0
}

with_robust_errors <- function(route) {
  options <- route$options
  if (!is.null(options$conf.lower) && options$conf.lower == "peto") {
    option_error(
      "Peto's lower limit takes the rows for independent subjects, so it does not go with robust ",
      "standard errors. Leave out `conf_lower`."
    )
  }
  route$defines <- "robust_rmean_se"
  route <- with_note(
    route, "Standard errors are robust, the restricted mean's too; R's print() would give it ",
    "Greenwood's."
  )
  stype <- c(options$stype, 1)[1]
  if (stype == c(options$ctype, 1)[1] || isFALSE(options$se.fit)) {
    return(route)
  }
  refuse_if_unmended("curve_limits")
  if (identical(options$conf.lower, "modified")) {
    option_error("With robust errors, conf_lower=\"modified\" needs stype and ctype to be equal.")
  }
  with_repair(
    route, call("with_error_scale", quote(fit), stype == 2),
    "survfit() takes these standard errors on the wrong scale, so they and the limits are ",
    "corrected."
  )
}

# See spell_ids().
with_every_event <- function(route) {
  model <- route$model
  id <- model$columns$id
  spells <- spell_ids(model$y, kept(model, model$frame[["(id)"]]))
  subjects <- length(unique(kept(model, model$frame[["(id)"]])))
  if (nlevels(curve_groups(model)) < 2 || max(spells) == subjects) {
    return(route)
  }
  spell <- unused_name(".spell", model$data)
  step <- bquote(.(column_of(spell)) <- with(data, spell_ids(.(model$formula[[2]]), .(id))))
  model <- add_step(model, step, spell_ids = spell_ids)
  if (route$is_robust && is.null(model$columns$cluster)) model$columns$cluster <- id
  model$columns$id <- as.name(spell)
  route$model <- model
  with_repair(
    route, call("with_subjects_counted", quote(fit), quote(data), as.character(id)),
    "Every event counts: survfit() skips those after which an id stays at risk, where there are ",
    "several curves."
  )
}
