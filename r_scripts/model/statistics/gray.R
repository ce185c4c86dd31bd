# Gray's (1988) test that groups have the same cumulative incidence. See rank_scores.R for `rows`.

gray_scores <- function(rows, groups, rho = 0) {
  summed_over_strata(rows, groups, function(table) {
    curves <- incidence_curves(table)
    d <- rowSums(table$events)
    # The size that each group would have now, had nobody failed: Gray's h.
    size <- ratio_or_zero(table$at_risk, curves$free_before)
    pooled <- cumsum(d / rowSums(size))
    weight <- if (rho == 0) 1 else (1 - just_before(pooled, 0))^rho
    at_risk <- size * (1 - by_column(curves$incidence, function(x) just_before(x, 0)))
    list(
      observed = colSums(weight * table$events),
      expected = colSums(weight * d * at_risk / rowSums(at_risk)),
      var = gray_variance(table, curves, size, pooled, weight)
    )
  })
}

# A group with nobody left adds nothing.
ratio_or_zero <- function(above, below) replace(above / below, below == 0, 0)

# For each group of a risk table: the chance of no event of any kind, and the event's incidence.
incidence_curves <- function(table) {
  n <- pmax.int(table$at_risk, 1)
  free <- by_column(1 - (table$events + table$competing) / n, cumprod)
  before <- by_column(free, function(x) just_before(x, 1))
  list(free = free, free_before = before, incidence = by_column(before * table$events / n, cumsum))
}

# Gray's equation 2.10: each group adds a term for its events and one for its competing events.
gray_variance <- function(table, curves, size, pooled, weight) {
  d <- rowSums(table$events)
  total <- rowSums(size)
  hazard <- replace(d / total / (1 - just_before(pooled, 0)), d == 0, 0)
  # The scores sum to zero, so the largest group's part follows from the others'.
  largest <- which.max(size[1, ])
  others <- seq_len(ncol(size))[-largest]
  shares <- size[, others, drop = FALSE] / total
  tied <- which(d > 1)
  variance <- 0
  for (k in seq_len(ncol(size))) {
    n <- table$at_risk[, k]
    before <- curves$free_before[, k]
    direct <- weight * size[, k] * (rep(others == k, each = length(n)) - shares)
    steps <- replace(direct * hazard, direct == 0, 0)
    later <- sums_from_end(steps) - steps
    ratio <- ratio_or_zero(1 - pooled, curves$free[, k])
    of_events <- before * d / (total * n)
    of_events[tied] <- of_events[tied] * (1 - (d[tied] - 1) / (total[tied] * before[tied] - 1))
    of_events[n == 0] <- 0
    of_others <- (ratio * before / pmax.int(n, 1))^2 * tie_spread(n, table$competing[, k])
    effect <- direct + (1 - ratio) * later
    variance <- variance + crossprod(effect, of_events * effect) +
      crossprod(later, of_others * later)
  }
  to_all <- diag(ncol(size))[, others, drop = FALSE]
  to_all[largest, ] <- -1
  to_all %*% tcrossprod(variance, to_all)
}

# Which of a competing-risks outcome's events is meant, or NULL for an outcome with one event.
chosen_event <- function(model, etype) {
  states <- attr(model$y, "states")
  if (is.null(states)) {
    if (!is.null(etype)) {
      option_error(
        "`etype` is for competing events, whose status is a categorical with the censoring ",
        "level first. This outcome has one kind of event."
      )
    }
    return(NULL)
  }
  if (!isTRUE(etype %in% states)) {
    option_error(
      if (is.null(etype)) "The outcome has competing events" else "`etype` names no event",
      ". Set `etype` to one of ", listing(states, Inf), "."
    )
  }
  if (!any(unclass(model$y)[, "status"] == match(etype, states))) {
    data_error("No row used has the event ", listing(etype), ".")
  }
  etype
}
