# Pseudo-values: the estimate, plus the number of subjects times each one's influence on it.

# `values` has a row for each subject, and a column for each time within each state or transition.
pseudo_values <- function(curves, times, type) {
  check_pseudo_request(curves, type)
  model <- curves$model
  fit <- curves$fit
  times <- tied_with_curves(times, curves)
  if (length(fit$states) && any(times < fit$t0)) { # residuals() would crash R
    data_error("The curves start at time ", fit$t0, ", so time ", min(times), " has no value.")
  }
  at <- curve_values_at(curves, times)
  if (!all(at$estimable)) {
    data_error(
      "Time ", at$time[!at$estimable][1], " is past the end of a curve, where survival is not ",
      "known. Ask for times up to ", min(fit$time[cumsum(stratum_lengths(fit))]), "."
    )
  }
  group <- curve_groups(model)
  curve <- if (is.null(group)) rep(1L, nrow(model$y)) else as.integer(droplevels(group))
  id <- kept(model, model$frame[["(id)"]])
  subject <- if (is.null(id)) seq_along(curve) else match(id, unique(id))
  is_first <- !duplicated(subject)
  refuse_rows(
    seq_along(model$keep) %in% which(model$keep)[curve != curve[is_first][subject]],
    "A subject moves between curves, so has no one pseudo-value. Make a single curve."
  )
  has_paths <- length(fit$states) && (has_entry_times(model) || !is.null(model$columns$istate))
  influence <- if (has_paths && type != "cumhaz") {
    path_influence(curves, curve, subject, times, type)
  } else {
    by_row <- row_influence(curves, curve, times, type) * weights_of(model)
    if (all(is_first)) by_row else rowsum(by_row, subject)
  }
  curve <- curve[is_first]
  estimates <- estimates_by_curve(curves, times, type, at)[curve, , drop = FALSE]
  list(
    values = unname(estimates + tabulate(curve)[curve] * influence),
    first_rows = which(model$keep)[is_first],
    states = if (type == "cumhaz" && length(fit$states)) colnames(fit$cumhaz) else fit$states
  )
}

check_pseudo_request <- function(curves, type) {
  if (curves$grouping != "curves" || curves$method == "Turnbull") {
    option_error("Pseudo-values need curves from a formula, without left or interval censoring.")
  }
  if (!is.null(curves$fit$call$start.time)) {
    option_error("Curves with `start_time` have no pseudo-values. Use `subset` on the times.")
  }
  if (isTRUE(curves$fit$call$ctype == 2) && (type == "cumhaz" || curves$method == "Nelson-Aalen")) {
    option_error("survival has only an approximate influence for ctype=2. Leave it out.")
  }
  if (has_entry_times(curves$model) && is.null(curves$model$columns$id)) {
    option_error("Pseudo-values of (start, stop] data need curves made with `id`.")
  }
  refuse_if_unmended("multi_state_residuals", length(curves$fit$states) > 0)
}

quick_residuals <- with_stand_ins(
  survival:::residuals.survfit, strata = quick_strata,
  model.response = bare_column, model.extract = bare_column,
  rsurvpart1 = with_stand_ins(survival:::rsurvpart1, findInterval = find_in_order)
)

# residuals() gets the rows as they were prepared, and never evaluates the formula again.
row_influence <- function(curves, curve, times, type) {
  model <- curves$model
  fit <- curves$fit
  cells <- as.numeric(length(curve)) * length(times) * max(1, length(fit$states))
  cause <- paste("The pseudo-values would be", count_text(cells), "numbers")
  check_limit(cells, model$limits, "max_cells", cause, "Ask for fewer times.")
  rows <- list(y = if (curves$timefix) with_ties_mended(model$y) else model$y, curve = curve)
  fit$model <- stats::model.frame(y ~ factor_of_distinct(curve), rows, na.action = NULL)
  for (role in c("(weights)", "(id)", "(istate)")) {
    fit$model[[role]] <- kept(model, model$frame[[role]])
  }
  fit$na.action <- fit$call$ctype <- NULL
  found <- quick_residuals(fit, times = times, type = type, collapse = FALSE, weighted = FALSE)
  states <- length(found) / length(curve) / length(times)
  by_state <- array(found, c(length(curve), states, length(times)))
  matrix(aperm(by_state, c(1, 3, 2)), length(curve))
}

# Where subjects move between states, residuals() is not the derivative of the curves: its values do
# not even sum to zero. The influence from which survfit() takes its variance is.
path_influence <- function(curves, curve, subject, times, type) {
  model <- curves$model
  states <- length(curves$fit$states)
  cells <- sum(as.numeric(tabulate(curve[!duplicated(subject)])) * stratum_lengths(curves$fit))
  cause <- paste("The influence would hold", count_text(cells * states), "numbers")
  check_limit(cells * states, model$limits, "max_cells", cause, "Round the times.")
  at <- order(curve) # see with_rows_by_curve()
  arguments <- list(
    y ~ curve, list(y = model$y[at], curve = curve[at]),
    weights = weights_of(model)[at], id = subject[at],
    istate = kept(model, model$frame[["(istate)"]])[at],
    p0 = curves$fit$call$p0, timefix = curves$timefix, influence = TRUE, time0 = TRUE
  )
  if (has_entry_times(model) && curves$fit$t0 == min(model$y[, 1])) {
    arguments$start.time <- curves$fit$t0 # see from_common_entry()
  }
  fit <- do.call(survival::survfit, Filter(Negate(is.null), arguments))
  parts <- if (is.list(fit$influence.pstate)) fit$influence.pstate else list(fit$influence.pstate)
  steps <- split(fit$time, rep(seq_along(parts), stratum_lengths(fit)))
  influence <- matrix(0, max(subject), length(times) * states)
  for (k in seq_along(parts)) {
    starts <- steps[[k]]
    # The share of each step in the value at each time, or in the area up to it.
    shares <- if (type == "auc") {
      pmax(outer(c(starts[-1], Inf), times, pmin) - starts, 0)
    } else {
      outer(seq_along(starts), pmax(findInterval(times, starts), 1), `==`)
    }
    by_state <- apply(parts[[k]], 3, function(one) one %*% shares)
    influence[unique(subject[curve == k]), ] <- by_state
  }
  influence
}

# A row for each curve, in the columns of pseudo_values(). `at` is from curve_values_at().
estimates_by_curve <- function(curves, times, type, at) {
  count <- length(stratum_lengths(curves$fit))
  found <- if (type == "auc") {
    curves$is_robust <- FALSE # the standard errors are not needed
    do.call(rbind, lapply(times, function(time) restricted_means(curves, time)$estimate))
  } else if (type == "pstate") {
    at$estimate
  } else if (length(curves$fit$states)) {
    summary_at(curves$fit, times)$cumhaz
  } else {
    at$cumhaz
  }
  by_time <- array(found, c(length(times), count, length(found) / length(times) / count))
  matrix(aperm(by_time, c(2, 1, 3)), count)
}
