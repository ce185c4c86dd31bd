# Who has had the event by a time, weighted by the inverse probability of staying uncensored.
#
# `rows` are as in sample.R. A statistic is a list of its `estimate` and a function that gives its
# `influence`: for each row, the weight times the derivative of the estimate by that weight.

# Adds to the rows:
#   horizon            the time
#   is_case, is_lost   had the event by then; was censored, so that the outcome is unknown
#   inflation          the inverse of the chance of being uncensored, or zero for a lost row
#   known              the weight times the inflation
at_horizon <- function(rows, time) {
  is_lost <- rows$status == 0 & rows$time <= time
  if (is_cut_at(rows, time)) is_lost <- is_lost & rows$time < time
  # Kaplan and Meier's product, one row at a time. Tied rows give the same product as one step.
  later <- sum_of_later(rows$weight)
  steps <- replace(1 + rows$weight / later, !is_lost, 1)
  inflation <- cumprod(steps) * !is_lost
  c(rows, list(
    horizon = time, is_case = rows$status == 1 & rows$time <= time, is_lost = is_lost,
    later = later, inflation = inflation, known = rows$weight * inflation
  ))
}

# Those followed past a time stand for those censored at it, as in riskRegression. Where follow-up
# was cut at that time, few or none are left to do so, and the censored rows count as event-free.
is_cut_at <- function(rows, time) {
  sum(rows$weight[rows$time == time & rows$status == 0]) > sum(rows$weight[rows$time > time])
}

# Adds the influence that rows have through the censoring curve to that through their known weight.
with_censoring_influence <- function(direct, rows) {
  lost <- which(rows$is_lost)
  later <- rows$later[lost]
  weight <- rows$weight[lost]
  own <- passed_on <- numeric(length(direct))
  own[lost] <- weight * sum_of_later(direct)[lost] / (later + weight)
  passed_on[lost + 1] <- own[lost] / later
  direct + own - rows$weight * cumsum(passed_on)
}

# The mean of values that are known only for uncensored rows.
known_mean <- function(values, rows) {
  share <- rows$known / sum(rows$known)
  estimate <- sum(share * values)
  list(
    estimate = estimate,
    influence = function() with_censoring_influence(share * (values - estimate), rows)
  )
}

complete_mean <- function(values, rows) {
  share <- rows$weight / sum(rows$weight)
  estimate <- sum(share * values)
  list(estimate = estimate, influence = function() share * (values - estimate))
}

# This equals one minus Kaplan and Meier's estimate, or Aalen and Johansen's with competing events.
observed_risk <- function(rows) known_mean(rows$is_case, rows)

ratio_of <- function(above, below) {
  estimate <- above$estimate / below$estimate
  list(
    estimate = estimate,
    influence = function() (above$influence() - estimate * below$influence()) / below$estimate
  )
}

undefined <- function(rows) {
  list(estimate = NA_real_, influence = function() rep(NA_real_, length(rows$time)))
}

# The influence of each independent unit: a cluster, or else a row.
by_unit <- function(influence, rows) {
  if (is.null(rows$unit)) influence else rowsum(influence, rows$unit, reorder = FALSE)
}
