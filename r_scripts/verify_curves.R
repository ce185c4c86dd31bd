# Curves and log-rank tests, by R's conventions or by another program's.

# A part of each curve at given times. `items` has `key`, the curve counted from 0, and `time`.
# With `before`, the value is that just before the last event up to the time.
read_steps <- function(curves, part, items, start, before = FALSE) {
  keys <- curve_of_each_time(curves)
  times <- rep_len(curves$time, length(keys))
  values <- rep(NA_real_, length(items$time))
  events <- which(rep_len(curves$n.event > 0, length(keys)))
  by_curve <- split(events, factor(keys[events], unique(keys)))
  for (rows in split(seq_along(values), items$key)) {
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

# `part` is "quantile", "lower" or "upper". R gives the midpoint of a stretch at exactly one half;
# `how$plateau` asks for its "start" or "end".
verified_median <- function(curves, part, how) {
  if (part != "quantile" && is.null(curves$lower)) option_error("These curves have no limits.")
  if (part != "quantile" && isTRUE(how$inverted)) {
    return(inverted_limits(curves)[, part])
  }
  if (isTRUE(how$first)) {
    return(first_crossings(with_closed_limits(curves, how), part))
  }
  nudge <- c(start = -1e-7, middle = 0, end = 1e-7)[[c(how$plateau, "middle")[1]]]
  curve_quantiles(list(fit = with_closed_limits(curves, how)), 0.5 + nudge)[[part]]
}

# quantile() takes a limit to fall steadily, which with few at risk it need not.
first_crossings <- function(curves, part) {
  rows <- split(seq_along(curves$time), curve_of_each_time(curves))
  vapply(rows, function(i) curves$time[i][which(curves[[part]][i] <= 0.5)[1]], 0, USE.NAMES = FALSE)
}

# From the first event time whose interval holds one half, to the event time after the last such.
inverted_limits <- function(curves) {
  times <- rep_len(curves$time, length(curves$surv))
  has_event <- rep_len(curves$n.event > 0, length(times))
  limits <- lapply(split(seq_along(times), curve_of_each_time(curves)), function(rows) {
    rows <- rows[has_event[rows]]
    inside <- which(curves$lower[rows] <= 0.5 & curves$upper[rows] >= 0.5)
    if (length(inside)) times[rows[c(min(inside), max(inside) + 1)]] else c(NA_real_, NA_real_)
  })
  matrix(unlist(limits), ncol = 2, byrow = TRUE, dimnames = list(NULL, c("lower", "upper")))
}
