# The baseline hazard of each stratum of a Cox fit. `own` and `rows` are as in fit_rows.R.

# Each row's hazard relative to the baseline, which is at the mean of the fit's linear predictor.
relative_risks <- function(fit, own, rows = own) {
  exp(cox_predictor(fit, rows)$fit - mean(cox_predictor(fit, own)$fit))
}

stratum_positions <- function(rows) {
  positions <- seq_len(nrow(rows$x))
  if (is.null(rows$stratum)) list(positions) else split(positions, rows$stratum)
}

# The steps of one stratum's baseline hazard, one for each event, in order of `time`. They add up to
# those of survival's coxsurv.fit(), which is too slow to call for each of hundreds of strata.
# `at_risk` has the weighted sum of the risks at each event, and then their sums times `x`.
# `integral(f)` sums values for each step against each row's martingale.
#
# Given `x`, there are also the steps of the hazard's variance, `varhaz`; those of the hazard times
# the mean covariates at risk, `xbar`; and the rows' `influence` (see step_influence()).
baseline_steps <- function(y, weights, risk, is_efron, x = NULL) {
  ends <- y[, ncol(y) - 1]
  sorted <- order(ends, method = "radix")
  events <- sorted[y[sorted, ncol(y)] == 1]
  time <- ends[events]
  values <- weights * risk * cbind(rep(1, length(risk)), x)
  sums_from <- function(times, sorted) {
    later <- length(times) - findInterval(time, times[sorted], left.open = TRUE)
    totals_of_first(values[rev(sorted), , drop = FALSE], later)
  }
  at_risk <- sums_from(ends, sorted)
  yet_to_enter <- if (ncol(y) == 3) sums_from(y[, 1], order(y[, 1])) else matrix(0)
  if (ncol(y) == 3) at_risk <- at_risk - yet_to_enter
  # Under Efron's method, tied events leave the risk set in equal shares.
  first <- if (is_efron) findInterval(time, time, left.open = TRUE) + 1L else seq_along(time)
  size <- tabulate(first)[first]
  gone <- (seq_along(time) - first) / size
  tied <- which(size > 1)
  over_ties <- function(values) {
    if (length(tied)) {
      values <- as.matrix(values)
      sums <- rowsum(values[tied, , drop = FALSE], first[tied], reorder = FALSE)
      values[tied, ] <- sums[cumsum(gone[tied] == 0), ]
    }
    drop(values)
  }
  if (length(tied)) at_risk <- at_risk - gone * over_ties(values[events, , drop = FALSE])
  total <- at_risk[, 1]
  steps <- list(
    time = time, hazard = over_ties(weights[events]) / size / total, end = max(ends, -Inf),
    events = events, at_risk = at_risk, yet_to_enter = yet_to_enter[, 1]
  )
  steps$integral <- function(f) {
    f <- as.matrix(f)
    until <- function(j) totals_of_first(f * steps$hazard, findInterval(y[, j], time))
    found <- -risk * if (ncol(y) == 3) until(2) - until(1) else until(1)
    own <- over_ties(f) / size + risk[events] * over_ties(gone * steps$hazard * f)
    found[events, ] <- found[events, ] + own
    found
  }
  if (!is.null(x)) {
    steps$varhaz <- steps$hazard / total
    steps$xbar <- steps$varhaz * at_risk[, -1, drop = FALSE]
    jump <- over_ties(1 / total) / size + risk[events] * over_ties(gone * steps$varhaz)
    steps$influence <- step_influence(y, risk, steps, jump)
  }
  steps
}

# Each column of `f` weights the steps. influence(f)(rows) is the derivative of those weighted sums
# by each row's case weight, with the coefficients held fixed. `jump` is what its own event adds.
step_influence <- function(y, risk, steps, jump) {
  own_step <- match(seq_along(risk), steps$events)
  function(f) {
    totals <- totals_of_first(f * steps$varhaz, 0:nrow(f))
    function(rows = seq_along(risk)) {
      until <- function(j) totals[findInterval(y[rows, j], steps$time) + 1, , drop = FALSE]
      found <- -risk[rows] * if (ncol(y) == 3) until(2) - until(1) else until(1)
      at <- which(!is.na(own_step[rows]))
      step <- own_step[rows[at]]
      found[at, ] <- found[at, ] + jump[step] * f[step, , drop = FALSE]
      found
    }
  }
}

# A row for each of `counts`: the sums of that many first rows of `x`.
totals_of_first <- function(x, counts) {
  if (is.null(dim(x))) {
    return(c(0, cumsum(x))[counts + 1])
  }
  totals <- matrix(0, length(counts), ncol(x))
  for (j in seq_len(ncol(x))) totals[, j] <- c(0, cumsum(x[, j]))[counts + 1]
  totals
}

# Calls `use(baseline, at)` for each stratum that has some of `rows`, which are at positions `at`.
# A baseline has each `time` at which follow-up ends, the `cumhaz` then, and the steps of the
# `hazard` and (if `with_covariates`) of `varhaz`, `xbar` and the weighted `n.event`.
for_each_baseline <- function(fit, own, rows, with_covariates, use, ctype = NULL) {
  risk <- relative_risks(fit, own)
  x <- if (with_covariates) with_a_column(own$x)
  y <- unclass(own$y)
  is_efron <- if (is.null(ctype)) fit$method == "efron" else ctype == 2
  is_sampled <- with_covariates && has_sampling_weights(fit)
  members <- stratum_positions(own)
  wanted <- stratum_positions(rows)
  for (k in which(lengths(wanted) > 0)) {
    i <- members[[k]]
    weights <- own$weights[i]
    steps <- baseline_steps(y[i, , drop = FALSE], weights, risk[i], is_efron, x[i, , drop = FALSE])
    time <- sort(unique(y[i, ncol(y) - 1]), method = "radix")
    place <- findInterval(steps$time, time)
    by_time <- function(values) {
      sums <- matrix(0, length(time), NCOL(values))
      sums[unique(place), ] <- if (anyDuplicated(place)) rowsum(values, place) else values
      sums
    }
    baseline <- list(time = time, hazard = c(by_time(steps$hazard)))
    baseline$cumhaz <- cumsum(baseline$hazard)
    if (with_covariates) {
      baseline$varhaz <- c(by_time(steps$varhaz))
      baseline$xbar <- by_time(steps$xbar)
      baseline$n.event <- c(by_time(weights[steps$events]))
    }
    if (is_sampled) {
      squares <- c(by_time(weights[steps$events]^2))
      baseline$varhaz <- baseline$varhaz * ifelse(squares > 0, squares / baseline$n.event, 0)
    }
    use(baseline, wanted[[k]])
  }
}

# survival looks for the smallest gap between times, and warns in a stratum that has only one.
without_gap_warning <- function(value) {
  withCallingHandlers(value, warning = function(condition) {
    if (is_call_to(conditionCall(condition), "min")) tryInvokeRestart("muffleWarning")
  })
}

# TRUE for sampling weights, and FALSE for frequency weights, which count identical subjects. Those
# of a Fine and Gray model are 1 on every event, and need no correction.
has_sampling_weights <- function(fit) {
  if (is.null(fit$naive.var) || is.null(fit$weights)) {
    return(FALSE)
  }
  is.null(fit$y) || any(fit$weights[fit$y[, ncol(fit$y)] > 0] != 1)
}

# survival's routines need at least one covariate.
with_a_column <- function(x) if (ncol(x)) x else matrix(0, nrow(x), 1)

with_a_parameter <- function(variance) if (length(variance)) variance else matrix(0, 1, 1)
