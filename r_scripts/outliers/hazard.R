# Baseline hazards of one stratum, as step functions. survfit() gives the same numbers, but at
# many times the cost of a fit, which the loops of the outlier methods cannot afford. The rows
# must be in order of time.

# Capped so that a risk's square, and that of its inverse, stay finite.
relative_risk <- function(lp) exp(pmin.int(pmax.int(lp, -300), 300))

# Running sums down each column, under a first row of zeros.
running_sums <- function(values) {
  sums <- matrix(0, nrow(values) + 1, ncol(values))
  for (column in seq_len(ncol(values))) sums[, column] <- cumsum(c(0, values[, column]))
  sums
}

# Column sums of `values` over the rows at risk at each of `times`.
risk_set_sums <- function(y, values, times) {
  from <- function(ends, ascending) {
    count <- length(ends) - findInterval(times, ends[ascending], left.open = TRUE)
    running_sums(values[rev(ascending), , drop = FALSE])[count + 1, , drop = FALSE]
  }
  sums <- from(exit_time(y), seq_len(nrow(y)))
  if (ncol(y) == 3) sums - from(y[, 1], order(y[, 1])) else sums
}

# The cumulative hazard at each event, with what its variance needs: the sum of squared steps, and
# its derivative in the coefficients of `x`, negated. Each has a leading zero. `score` is the
# derivative of the log-likelihood. `leaving` says how tied deaths leave the risk set.
hazard_steps <- function(y, risk, x = NULL, weights = NULL, leaving = efron_leaving) {
  event <- has_event(y)
  time <- exit_time(y)[event]
  if (is.null(weights)) weights <- rep(1, length(risk))
  values <- cbind(weights, x * weights) * risk
  sums <- risk_set_sums(y, values, time)
  deaths <- weights[event]
  if (anyDuplicated(time)) {
    tie <- cumsum(!duplicated(time))
    sums <- sums - leaving(values[event, , drop = FALSE], tie, deaths, sums[, 1])
  }
  total <- pmax.int(sums[, 1], min(values[, 1], Inf))
  step <- deaths / total
  means <- sums[, -1, drop = FALSE] / total
  list(
    time = time, hazard = cumsum(c(0, step)), variance = cumsum(c(0, step^2)),
    slope = running_sums(means * step),
    score = if (!is.null(x)) drop(deaths %*% (x[event, , drop = FALSE] - means))
  )
}

tie_sums <- function(values, tie) rowsum(values, tie, reorder = FALSE)[tie, , drop = FALSE]

# Efron lets tied deaths leave at one pace, whatever their risks.
efron_leaving <- function(dying, tie, ...) {
  tie_sums(dying, tie) * (seq_along(tie) - match(tie, tie)) / tabulate(tie)[tie]
}

# If ties come from rounding, those of high risk leave first. Each death is at risk for the part of
# its interval that it is expected to have lived, as in the EM algorithm for Prentice and
# Gloeckler's grouped model. Efron's rule would understate large hazards.
grouped_leaving <- function(dying, tie, deaths, at_risk) {
  others <- 1 - 1 / tabulate(tie)[tie]
  exposure <- dying[, 1] / deaths * tie_sums(deaths, tie)[, 1]
  gone <- others / 2
  for (round in 1:3) {
    left <- at_risk - tie_sums(dying[, 1] * gone, tie)[, 1]
    hazard <- pmax.int(exposure / left, 1e-4, na.rm = TRUE)
    gone <- others * (1 - 1 / hazard + 1 / expm1(hazard))
  }
  tie_sums(dying * gone, tie)
}

# Where a step function stands at each time, or just before it.
step_at <- function(steps, time, before = FALSE) {
  findInterval(time, steps$time, left.open = before) + 1L
}

hazard_at <- function(steps, time, before = FALSE) steps$hazard[step_at(steps, time, before)]

# When a row that enters at `entry` has met the baseline hazard `amount`; Inf if it never does.
time_to_reach <- function(steps, entry, amount) {
  c(steps$time, Inf)[findInterval(hazard_at(steps, entry) + amount, steps$hazard)]
}
