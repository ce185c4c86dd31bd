# Robust errors of curves whose rows are independent, and at risk in one state from the start.
#
# survival updates every row's influence at every time, which takes time in proportion to rows times
# events. But all who are still at risk share one influence for each unit of weight, and those who
# have left all change by one rule. So sums of squares and products can be carried instead.

# A stand-in (see stand_ins.R) for .Call().
with_jackknife_sums <- function(routine, ...) {
  found <- switch(routine$name,
    Csurvfitkm = one_event_curve(routine, ...), Csurvfitaj = competing_curves(routine, ...)
  )
  if (is.null(found)) .Call(routine, ...) else found
}

# These two take the arguments of survival's routines, and give NULL for any other kind of curve.
one_event_curve <- function(routine, y, weights, by_start, by_stop, type, cluster, clusters,
                            position, influence, ...) {
  if (ncol(y) != 2 || type != 1 || influence != 0 || clusters != length(by_stop)) {
    return(NULL)
  }
  fit <- .Call(routine, y, weights, by_start, by_stop, type, 0L, 0L, position, influence, ...)
  rows <- by_stop + 1L
  exits <- exits_by_time(y[rows, 1], y[rows, 2], weights[rows], 1)
  fit$std.err[] <- sqrt(c(survival_variance(exits), hazard_variance(exits, 1)))
  fit
}

competing_curves <- function(routine, y, by_start, by_stop, times, state, weights, cluster,
                             clusters, p0, initial, errors, entry, position, hazard_of, moves,
                             origin) {
  rows <- by_stop + 1L
  from <- state[rows[1]] + 1L
  is_competing <- nrow(moves) > 0 && all(moves[, 1] + 1L == from) && all(moves[, 2] + 1L != from) &&
    all(state[rows] + 1L == from) && p0[from] == 1
  is_plain <- is_competing && errors == 1 && clusters == length(rows) &&
    max(y[rows, 1]) < times[1] && identical(unique(unname(y[rows, 2])), unname(times))
  if (!is_plain) {
    return(NULL)
  }
  fit <- .Call(
    routine, y, by_start, by_stop, times, state, weights, cluster, clusters, p0, initial, 0L, entry,
    position, hazard_of, moves, origin
  )
  exits <- exits_by_time(y[rows, 2], y[rows, 3], weights[rows], length(p0))
  widths <- diff(c(origin, times))
  variances <- lapply(seq_along(p0), function(k) state_variances(exits, k, k == from, widths))
  errors_of <- function(columns) matrix(sqrt(unlist(columns)), length(times))
  fit$std.err <- errors_of(lapply(variances, `[[`, "state"))
  fit$std.chaz <- errors_of(lapply(moves[, 2] + 1L, hazard_variance, exits = exits))
  fit$std.auc <- errors_of(lapply(variances, `[[`, "area"))
  fit
}

lagged <- function(x, first = 0) c(first, x[-length(x)])

sum_of_later <- function(x) c(rev(cumsum(rev(x)))[-1], 0)

# What happens at each time. The rows are in order of `time`, and a `kind` of 0 is censoring.
#
# `events` and `squares` sum the weights and their squares, with a column for each kind of event.
# `staying` and `leaving` are the influence on log survival, for each unit of weight, of a row that
# outlives the time and of one whose event is then. `log_squares` sums over the rows that have left.
exits_by_time <- function(time, kind, weights, kinds) {
  place <- cumsum(time != lagged(time, -Inf))
  cell <- place + max(place) * kind
  sums <- matrix(0, max(place) * (kinds + 1), 2)
  sums[unique(cell), ] <- rowsum(cbind(weights, weights^2), cell, reorder = FALSE)
  dim(sums) <- c(max(place), 2 * (kinds + 1))
  exits <- list(
    events = sums[, 1 + 1:kinds, drop = FALSE], squares = sums[, kinds + 2 + 1:kinds, drop = FALSE],
    censored_squares = sums[, kinds + 2]
  )
  events <- rowSums(exits$events)
  survivors <- sums[, 1] + sum_of_later(sums[, 1] + events)
  exits$at_risk <- survivors + events
  exits$survival <- cumprod(survivors / exits$at_risk)
  exits$event_squares <- rowSums(exits$squares)
  exits$all_squares <- exits$censored_squares + exits$event_squares
  exits$later_squares <- sum_of_later(exits$all_squares)
  exits$staying <- cumsum(replace(events / exits$at_risk / survivors, survivors == 0, 0))
  exits$leaving <- lagged(exits$staying) - 1 / exits$at_risk
  exits$log_squares <- cumsum(
    exits$censored_squares * exits$staying^2 + exits$event_squares * exits$leaving^2
  )
  exits
}

# A censoring only regroups the sums. If it moved a limit by a rounding error, quantile() could take
# its time for that at which the limit was reached.
level_between_events <- function(variance, exits) {
  c(0, variance)[cummax(seq_along(variance) * (exits$event_squares > 0)) + 1]
}

survival_variance <- function(exits) {
  of_log <- exits$log_squares + exits$later_squares * exits$staying^2
  level_between_events(exits$survival^2 * of_log, exits)
}

hazard_variance <- function(exits, kind) {
  shared <- -cumsum(exits$events[, kind] / exits$at_risk^2)
  own <- exits$squares[, kind]
  left <- cumsum((exits$all_squares - own) * shared^2 + own * (shared + 1 / exits$at_risk)^2)
  level_between_events(left + exits$later_squares * shared^2, exits)
}

# The variances of the probability of a state, and of the area under it.
#
# A row that has left has the influences L on log survival, P on the probability and A on the area.
# At each later time A grows by the width times P, and then P by the probability's step times L.
# `pl` sums P times L over those rows, and so on. `p` and `a` are the influences of those at risk.
state_variances <- function(exits, kind, is_start, widths) {
  jump <- lagged(exits$survival, 1) / exits$at_risk * if (is_start) -1 else 1
  step <- jump * if (is_start) rowSums(exits$events) else exits$events[, kind]
  own <- if (is_start) exits$event_squares else exits$squares[, kind]
  all <- exits$all_squares
  new_l <- exits$censored_squares * exits$staying + exits$event_squares * exits$leaving
  p <- cumsum(step * exits$leaving)
  a <- cumsum(widths * lagged(p))
  ll <- lagged(exits$log_squares)
  pl <- lagged(cumsum(step * ll + new_l * p + own * exits$leaving * jump))
  pp <- cumsum(step * (2 * pl + step * ll) + (all - own) * p^2 + own * (p + jump)^2)
  al <- lagged(cumsum(widths * pl + new_l * a))
  ap <- lagged(cumsum(widths * lagged(pp) + step * (al + widths * pl) + a * (all * p + own * jump)))
  aa <- cumsum(widths * (2 * ap + widths * lagged(pp)) + all * a^2)
  state <- if (is_start) survival_variance(exits) else pp + exits$later_squares * p^2
  # A state that everybody has entered has no variance, but the sums leave rounding errors.
  if (all(exits$events[, -kind] == 0)) state[exits$survival == 0] <- 0
  area <- aa + exits$later_squares * a^2
  list(state = level_between_events(pmax(state, 0), exits), area = pmax(area, 0))
}
