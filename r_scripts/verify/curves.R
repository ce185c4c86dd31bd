# Survival curves, by R's conventions or by another program's.

# A part of each curve at given times. `items` has `key`, the curve counted from 0, and `time`.
# With `before`, the value is that just before the last event up to the time.
read_steps <- function(curves, part, items, start, before = FALSE) {
  keys <- curve_of_each_time(curves)
  times <- rep_len(curves$time, length(keys))
  values <- rep(NA_real_, length(items$time))
  events <- which(rep_len(curves$n.event > 0, length(keys)))
  by_curve <- split(events, factor(keys[events], unique(keys)))
  for (rows in split(seq_along(values), as.integer(items$key))) {
    steps <- by_curve[[items$key[rows[1]] + 1]]
    # The margin is for times that R has tied, and the peer has not.
    reached <- findInterval(items$time[rows] * (1 + 1e-12), times[steps]) - before
    values[rows] <- c(start, curves[[part]][steps])[pmax(reached, 0) + 1]
  }
  values
}

curve_of_each_time <- function(curves) {
  lengths <- stratum_lengths(curves)
  rep(seq_len(length(lengths) * columns_of(curves)) - 1, rep(lengths, columns_of(curves)))
}

verified_curve <- function(curves, part, items, how) {
  if (is.null(curves[[part]])) option_error("These curves were made without it.")
  if (isTRUE(how$hazard.error)) {
    part <- "std.chaz"
  } else if (part == "std.err" && !isFALSE(curves$logse)) {
    curves$std.err <- curves$std.err * curves$surv
  }
  start <- if (part %in% c("surv", "lower", "upper")) 1 else 0
  read_steps(with_closed_limits(curves, how), part, items, start)
}

# R has no limits for a curve that has reached zero.
with_closed_limits <- function(curves, how) {
  if (isTRUE(how$zero.limits)) curves$lower[curves$surv == 0] <- curves$upper[curves$surv == 0] <- 0
  curves
}

# `part` is "quantile", "lower" or "upper". Where a curve stays at exactly 1 - prob, R gives the
# midpoint of that plateau, and `how$plateau` asks for its "start" or "end". "missing" and "printed"
# keep the midpoint unless the curve ends on the plateau: then SAS gives nothing, and R's printout
# gives the start.
verified_quantile <- function(curves, part, prob, how) {
  if (part != "quantile" && is.null(curves$lower)) option_error("These curves have no limits.")
  if (part != "quantile" && isTRUE(how$inverted)) {
    return(inverted_limits(curves, 1 - prob)[, part])
  }
  curves <- with_closed_limits(curves, how)
  if (isTRUE(how$first)) {
    return(first_crossings(curves, part, 1 - prob))
  }
  at <- function(nudge) curve_quantiles(list(fit = curves), prob + nudge)[[part]]
  switch(c(how$plateau, "middle")[1],
    middle = at(0), start = at(-1e-7), end = at(1e-7),
    missing = ifelse(is.na(at(1e-7)), NA_real_, at(0)),
    printed = ifelse(is.na(at(1e-7)), at(-1e-7), at(0))
  )
}

# quantile() assumes that a confidence limit never rises, but it can when few are at risk.
first_crossings <- function(curves, part, height) {
  rows <- split(seq_along(curves$time), curve_of_each_time(curves))
  first <- function(i) curves$time[i][which(curves[[part]][i] <= height)[1]]
  vapply(rows, first, 0, USE.NAMES = FALSE)
}

# From the first event time whose interval holds `height`, to the event time after the last such.
inverted_limits <- function(curves, height) {
  times <- rep_len(curves$time, length(curves$surv))
  has_event <- rep_len(curves$n.event > 0, length(times))
  limits <- lapply(split(seq_along(times), curve_of_each_time(curves)), function(rows) {
    rows <- rows[has_event[rows]]
    inside <- which(curves$lower[rows] <= height & curves$upper[rows] >= height)
    if (length(inside)) times[rows[c(min(inside), max(inside) + 1)]] else c(NA_real_, NA_real_)
  })
  matrix(unlist(limits), ncol = 2, byrow = TRUE, dimnames = list(NULL, c("lower", "upper")))
}
