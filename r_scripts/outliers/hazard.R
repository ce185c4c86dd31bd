# Baseline hazards of one stratum, as step functions.

# Capped so that a risk's square, and that of its inverse, stay finite.
relative_risk <- function(lp) exp(pmin.int(pmax.int(lp, -300), 300))

# The cumulative hazard at each event, with what its variance needs: the sum of squared steps, and
# its derivative in the coefficients of `x`, negated. Each has a leading zero. `score` is the
# derivative of the log-likelihood. Tied deaths follow Efron's rule, unless they are `grouped`.
hazard_steps <- function(y, risk, x = NULL, weights = NULL, grouped = FALSE) {
  if (is.null(weights)) weights <- rep(1, length(risk))
  steps <- baseline_steps(y, weights, risk, !grouped, x)
  sums <- steps$at_risk
  deaths <- weights[steps$events]
  dying <- x[steps$events, , drop = FALSE]
  if (grouped && anyDuplicated(steps$time)) {
    values <- cbind(1, dying) * deaths * risk[steps$events]
    sums <- sums - grouped_leaving(values, cumsum(!duplicated(steps$time)), deaths, sums[, 1])
  }
  # Under delayed entry a sum is a difference, which one huge risk can round to nothing.
  total <- pmax.int(sums[, 1], min(weights * risk, Inf))
  step <- deaths / total
  means <- sums[, -1, drop = FALSE] / total
  list(
    time = steps$time, hazard = cumsum(c(0, step)), variance = cumsum(c(0, step^2)),
    slope = totals_of_first(means * step, 0:length(step)),
    score = if (!is.null(x)) drop(deaths %*% (dying - means))
  )
}

tie_sums <- function(values, tie) rowsum(values, tie, reorder = FALSE)[tie, , drop = FALSE]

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
