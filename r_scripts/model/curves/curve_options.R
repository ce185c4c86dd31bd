# The options of survfit() that say what its result holds, and leave the estimates as they are.

# `time0` and `censor` are applied last, so that values at given times, quantiles and means are
# computed from the whole curves. survfit() itself ignores each for some kinds of curve.
display_steps <- function(options) {
  has_start <- isTRUE(options$time0)
  c(
    if (has_start) quote(from_the_start(fit)),
    if (isFALSE(options$censor)) call("at_event_times", quote(fit), has_start)
  )
}

without_display <- function(options) options[!names(options) %in% c("censor", "time0")]

# The exported script holds copies of these three.
#
# survfit0() gives every state the limits 0 to 0 at the start, and takes estimated shares for known.
from_the_start <- function(fit) {
  shown <- survfit0(fit)
  if (!is.null(fit$states) && !is.null(fit$std.err)) {
    listed <- stratum_lengths(fit)
    rows <- (cumsum(stratum_lengths(shown)) - listed)[stratum_lengths(shown) > listed]
    shares <- shown$pstate[rows, ]
    shares[shares > 0 & shares < 1 & is.null(fit$call$p0)] <- NA
    shown$std.err[rows, ] <- 0 * shares
    if (!is.null(fit$lower)) shown$lower[rows, ] <- shown$upper[rows, ] <- shares
  }
  shown
}

at_event_times <- function(fit, keeps_first) {
  keep <- rowSums(as.matrix(fit$n.event)) > 0
  if (keeps_first) keep[1 + c(0, cumsum(fit$strata)[-length(fit$strata)])] <- TRUE
  at_times(fit, keep)
}

at_times <- function(fit, keep) {
  if (!is.null(fit$strata)) {
    fit$strata[] <- tabulate(rep(seq_along(fit$strata), fit$strata)[keep], length(fit$strata))
  }
  by_time <- c(
    "time", "n.risk", "n.event", "n.censor", "n.transition", "surv", "pstate", "cumhaz", "std.err",
    "std.chaz", "std.auc", "lower", "upper", "n.enter"
  )
  for (name in intersect(by_time, names(fit))) {
    part <- fit[[name]]
    fit[[name]] <- switch(max(1, length(dim(part))),
      part[keep], part[keep, , drop = FALSE], part[keep, , , drop = FALSE]
    )
  }
  fit
}

check_extra_parts <- function(model, options) {
  if (isTRUE(options$entry) && (!has_entry_times(model) || is.null(model$columns$id))) {
    option_error("`entry` counts subjects as they enter, so it needs (start, stop] data and `id`.")
  }
  if (!isTRUE(options$influence)) {
    return()
  }
  if (attr(model$y, "type") %in% c("left", "interval")) {
    option_error("Left- or interval-censored curves have no `influence`.")
  }
  if (isFALSE(options$robust) || isFALSE(options$se.fit) || !is.null(options$start.time)) {
    option_error("`influence` does not go with robust=False, se_fit=False or `start_time`.")
  }
  if (has_entry_times(model) && is.null(clusters_of(model))) {
    option_error("With (start, stop] data `influence` needs `id` or `cluster`.")
  }
  group <- curve_groups(model)
  sizes <- if (is.null(group)) nrow(model$y) else tabulate(group)
  times <- length(unique(model$y[, ncol(model$y) - 1]))
  cells <- sum(as.numeric(sizes) * pmin(sizes, times)) * (2 + length(attr(model$y, "states")))
  cause <- paste("The influence would hold", count_text(cells), "numbers")
  check_limit(cells, model$limits, "max_cells", cause, "Use pb.pseudo() at a few times.")
}

# A row for each curve, time and unit. A unit is given by its first row, or its cluster's label.
influence_table <- function(curves) {
  fit <- curves$fit
  model <- curves$model
  as_list <- function(x) if (is.list(x)) x else list(x)
  parts <- as_list(if (is.null(fit$states)) fit$influence.surv else fit$influence.pstate)
  check_table_rows(
    sum(lengths(parts)), model$limits, "The influence would have", "Use pb.pseudo() at a few times."
  )
  group <- curve_groups(model)
  rows <- split(seq_len(nrow(model$y)), if (is.null(group)) 1 else droplevels(group))
  times <- split(fit$time, rep(seq_along(parts), stratum_lengths(fit)))
  clusters <- clusters_of(model)
  table <- do.call(rbind, lapply(seq_along(parts), function(k) {
    at <- arrayInd(seq_along(parts[[k]]), c(dim(parts[[k]]), 1)[1:3])
    unit <- if (is.null(clusters)) which(model$keep)[rows[[k]]] else unique(clusters[rows[[k]]])
    data.frame(
      key = k + length(parts) * (at[, 3] - 1), time = times[[k]][at[, 2]], unit = unit[at[, 1]],
      estimate = c(parts[[k]])
    )
  }))
  if (is.null(fit$states)) table$cumhaz <- unlist(lapply(as_list(fit$influence.chaz), c))
  list(table = table[order(table$key), ], is_by_row = is.null(clusters))
}
