# A set of curves (see curves.R) as tables: lists of columns. `key` is a curve's place
# in curve_keys(). A column that is shorter than `key` stands for its repeats.

# `parts` is a survfit object or its summary, and `lengths` the number of times in each stratum.
long_table <- function(parts, fit, lengths) {
  times <- length(parts$time)
  columns <- columns_of(fit)
  is_multi <- !is.null(fit$states)
  size <- times * columns * max(1, length(fit$states))
  values <- function(x) if (is.null(x)) NA_real_ else as.numeric(x)
  counts <- function(x) {
    values(if (is_multi && is.matrix(x)) x[rep(seq_len(times), columns), ] else x)
  }
  list(
    key = rep(rep(seq_along(lengths), lengths), size / times) +
      rep(length(lengths) * (seq_len(size / times) - 1L), each = times),
    time = values(parts$time), n_risk = counts(parts$n.risk), n_event = counts(parts$n.event),
    n_censor = counts(parts$n.censor),
    estimate = values(if (is_multi) parts$pstate else parts$surv),
    std_error = values(parts$std.err), conf_low = values(parts$lower),
    conf_high = values(parts$upper), cumhaz = values(if (!is_multi) parts$cumhaz),
    cumhaz_std_error = values(if (!is_multi) parts$std.chaz)
  )
}

stratum_lengths <- function(fit) if (is.null(fit$strata)) length(fit$time) else unname(fit$strata)

curve_origin <- function(fit) c(fit$start.time, fit$t0, min(0, fit$time))[1]

curve_table <- function(curves) {
  fit <- survfit_object(curves)
  table <- long_table(fit, fit, stratum_lengths(fit))
  if (isTRUE(fit$call$entry)) table$n_enter <- as.numeric(fit$n.enter)
  # R stores the standard error of log S where its summary shows that of S.
  is_of_log <- is.null(fit$states) && !isFALSE(fit$logse)
  if (is_of_log) table$std_error <- table$std_error * table$estimate
  with_risk_of_entering(table, fit)
}

# R reports nobody at risk in an absorbing state, such as a competing event. Its rows here count
# those who may yet enter it: all who are at risk in any state.
with_risk_of_entering <- function(table, fit) {
  if (is.null(fit$states)) {
    return(table)
  }
  by_state <- matrix(rep_len(table$n_risk, length(table$key)), ncol = length(fit$states))
  by_state[, colSums(as.matrix(fit$n.risk)) == 0] <- rowSums(by_state)
  table$n_risk <- c(by_state)
  table
}

# A requested time that differs from an observed one only by rounding is treated as equal to it.
tied_with_curves <- function(times, curves) {
  if (!curves$timefix) {
    return(times)
  }
  y <- curves$model$y
  tied_to(times, c(curves$fit$time, if (has_entry_times(curves$model)) with_ties_mended(y)[, 1]))
}

curve_values_at <- function(curves, times) {
  fit <- curves$fit
  lengths <- stratum_lengths(fit)
  asked <- times
  times <- tied_with_curves(asked, curves)
  if (anyDuplicated(times)) option_error("Two of the times differ by rounding alone. Ask for one.")
  table <- values_at(fit, times)
  stratum <- (table$key - 1) %% length(lengths) + 1
  # Past its last time a curve is known only if it has reached zero.
  table$estimable <- table$time <= fit$time[cumsum(lengths)][stratum] |
    is.null(fit$states) & table$estimate %in% 0
  table$estimable[is.na(table$estimate)] <- FALSE
  estimates <- c("estimate", "std_error", "conf_low", "conf_high", "cumhaz", "cumhaz_std_error")
  table[estimates] <- lapply(table[estimates], replace, !table$estimable, NA)
  is_early <- table$time < fit$time[cumsum(lengths) - lengths + 1][stratum]
  if (curves$method == "Aalen-Johansen") table <- with_initial_errors(table, fit, is_early)
  if (has_entry_times(curves$model)) table$n_risk <- entered_at_risk(curves, times)
  table$time <- rep_len(asked, length(table$time))
  with_risk_of_entering(table, fit)
}

# summary() has no rows for times before multi-state curves start, and gives other curves' values at
# their start. There the states' shares are unknown, and survival is 1.
values_at <- function(fit, times) {
  origin <- curve_origin(fit)
  early <- sum(times < origin)
  listed <- if (early < length(times)) times[times >= origin] else origin
  lengths <- stratum_lengths(fit)
  table <- long_table(summary_at(fit, listed), fit, rep(length(listed), length(lengths)))
  firsts <- seq(1, length(table$key), by = length(listed))
  rows <- rep(firsts, each = length(times)) + pmax(seq_along(times) - early - 1, 0)
  table <- lapply(table, function(column) rep_len(column, length(table$key))[rows])
  table$time <- rep_len(times, length(rows))
  before <- c(
    n_event = 0, n_censor = 0, estimate = 1, std_error = 0, conf_low = 1, conf_high = 1, cumhaz = 0,
    cumhaz_std_error = 0
  )
  if (!is.null(fit$states)) before[-(1:2)] <- NA
  for (name in names(before)) {
    if (!all(is.na(table[[name]]))) table[[name]][table$time < origin] <- before[[name]]
  }
  table
}

# Before a curve's first time, summary() takes the estimated shares of the states for certain, and
# gives every state the limits 0 to 0.
with_initial_errors <- function(table, fit, is_early) {
  rows <- which(is_early & !is.na(table$conf_low))
  table$conf_low[rows] <- table$conf_high[rows] <- table$estimate[rows]
  rows <- which(is_early & table$estimate > 0 & table$estimate < 1 & table$std_error == 0)
  if (!length(rows) || !is.null(fit$call$p0)) {
    return(table)
  }
  # survfit() keeps these errors in full only if every curve starts in several states.
  count <- length(stratum_lengths(fit))
  is_whole <- length(fit$se0) == count * length(fit$states)
  errors <- if (is_whole) matrix(fit$se0, count, byrow = TRUE) else NA_real_
  table$std_error[rows] <- errors[table$key[rows]]
  table$conf_low[rows] <- table$conf_high[rows] <- NA
  table
}

# R's summary takes the count at the next listed time, which includes those yet to enter.
entered_at_risk <- function(curves, times) {
  if (curves$grouping == "paths" || is.null(curves$model$frame)) {
    return(rep(NA_real_, length(times) * length(curve_keys(curves)$row)))
  }
  model <- curves$model
  fit <- curves$fit
  y <- unclass(with_ties_mended(model$y))
  weights <- weights_of(model)
  groups <- if (curves$grouping == "curves") curve_groups(model) else strata_of(model)
  strata <- if (isTRUE(curves$strata_are_rows)) curves$row_strata else names(fit$strata)
  states <- if (!is.null(fit$states)) as.character(current_states(model))
  keys <- curve_keys(curves)
  stratum <- rep_len(seq_len(max(1, length(fit$strata))), length(keys$row))
  members <- if (!is.null(groups) && !is.null(strata)) split(seq_along(weights), groups)[strata]
  is_origin <- times == min(y[, 1])
  unlist(lapply(seq_along(keys$row), function(k) {
    rows <- if (is.null(members)) seq_along(weights) else members[[stratum[k]]]
    if (!is.null(states)) rows <- rows[states[rows] == keys$state[k]]
    weight_before <- function(column, inclusive = FALSE) {
      sorted <- order(y[rows, column])
      passed <- findInterval(times, y[rows[sorted], column], left.open = !inclusive)
      c(0, cumsum(weights[rows][sorted]))[passed + 1]
    }
    entered <- ifelse(is_origin, weight_before(1, TRUE), weight_before(1))
    zapsmall(entered - weight_before(2), 12)
  }))
}

current_states <- function(model) {
  given <- kept(model, model$frame[["(istate)"]])
  if (is.null(given)) states_before(model$y, kept(model, model$frame[["(id)"]])) else given
}

# Arrays with a row for each curve, in the order of curve_keys().
curve_quantiles <- function(curves, probs) {
  if (!is.null(curves$fit$states)) {
    option_error("Quantiles are not defined for multi-state curves. Use .at(times) or .rmean().")
  }
  found <- quick_quantiles(curves$fit, probs, conf.int = !is.null(curves$fit$lower))
  lapply(if (is.list(found)) found else list(quantile = found), as.numeric)
}

# R's table for printing, with a row for each curve.
mean_table <- function(fit, rmean, summarise = summary) {
  fit$influence.pstate <- NULL # summary() shifts its times where only some curves list their start
  found <- if (is.null(fit$states)) {
    summarise(fit, censored = TRUE, rmean = rmean)
  } else {
    summary(fit, times = max(fit$time), extend = TRUE, rmean = rmean)
  }
  table <- if (is.matrix(found$table)) found$table else t(found$table)
  column <- function(...) {
    position <- stats::na.omit(match(c(...), colnames(table)))
    if (length(position)) unname(table[, position[1]]) else rep(NA_real_, nrow(table))
  }
  list(column = column, keys = seq_len(nrow(table)), horizon = found$rmean.endtime)
}

curve_overview <- function(curves) {
  fit <- curves$fit
  table <- mean_table(fit, "none", quick_summary)
  list(
    key = table$keys, n = table$column("records", "n"),
    n_subjects = rep_len(if (is.null(fit$n.id)) NA_real_ else fit$n.id, length(table$keys)),
    n_events = table$column("events", "nevent"), median = table$column("median"),
    conf_low = table$column(paste0(fit$conf.int, "LCL")),
    conf_high = table$column(paste0(fit$conf.int, "UCL"))
  )
}
