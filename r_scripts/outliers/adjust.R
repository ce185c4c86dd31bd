# Family-wise p-values, by Holm's step-down rule. As in Tarone's rule for discrete tests, a spell
# adds to the number of tests only by its probability of reaching the p-value in question.

# The adjusted p-values of each direction, which has its share of the error rate. Overfitting makes
# clean spells look odd, so the shares shrink with the coefficients for each event, unless the data
# are known not to be clean. Ties so heavy that no death can be very early make the test cautious
# enough, and then long survival takes nearly all.
adjust_scores <- function(design, scores, has_group) {
  spells <- spell_design(design)
  weights <- if (is.null(spells$weights)) 1 else spells$weights / mean(spells$weights)
  late <- if (is_parametric(design)) parametric_late_chance else cox_late_chance
  early <- if (is_parametric(design)) function(level) exp(-level) else early_chance(spells, scores)
  is_coarse <- anyDuplicated(exit_time(spells$y)[has_event(spells$y)]) > 0 &&
    !any(early(rep(-log(0.002), length(scores$lp))) > 0)
  # Where weights follow the outcome, a spell's own is no guide to what an early death would weigh.
  if (any(weights != 1)) early <- function(level) exp(-level)
  margin <- if (has_group) 1 else 1 + 8 * coefficients_per_event(spells)
  shares <- if (is_coarse) c(0.95, 0.05) else c(0.6, 0.25) / margin
  list(
    late = step_down(scores$late, weights, shares[1], late(spells, scores)),
    early = step_down(scores$early, weights, shares[2], early)
  )
}

coefficients_per_event <- function(design) ncol(design$x) / sum(has_event(design$y))

# `chance(levels)` is each spell's probability of being as surprising as its level. A spell's part
# of the error rate is in proportion to its weight. That holds the rate whether weights count
# subjects, undo a sampling that depended on the outcome, or have nothing to do with it.
step_down <- function(surprise, weights, share, chance) {
  evidence <- surprise + log(weights)
  # The number of spells that count changes slowly, so it is taken once for each run of surprises
  # within 1% of one another, at its greatest.
  descending <- order(evidence, decreasing = TRUE)
  descending <- descending[evidence[descending] > -log(share)]
  ends <- cumsum(rle(floor(100 * log(pmin.int(evidence[descending], 30))))$lengths)
  adjusted <- rep(1, length(surprise))
  first <- 1
  for (last in ends) {
    run <- descending[first:last]
    level <- min(evidence[run], 30)
    chances <- chance(rep_len(pmax.int(level - log(weights), 0), length(surprise)))
    count <- sum(chances[evidence <= evidence[run[1]]]) * exp(level)
    adjusted[run] <- pmin.int(1, pmax.int(count * exp(-evidence[run]), exp(-surprise[run])) / share)
    if (adjusted[run[length(run)]] == 1) break
    first <- last + 1
  }
  adjusted[descending] <- cummax(adjusted[descending])
  adjusted
}

# A spell can be too long only if it is uncensored until its surprise reaches the level. That
# takes a cumulative hazard above the level, by as much as gamma_surprise() takes off for a small
# error. Within a tie, the spell must reach the tie if that gives a mid-p-value small enough, and
# else outlive it.
cox_late_chance <- function(spells, scores) {
  censoring <- censoring_model(spells, scores$lp)
  risk <- relative_risk(scores$lp)
  leverage <- coefficients_per_event(spells)
  function(level) {
    unlist(Map(function(rows, baseline, censoring) {
      entry <- entry_time(spells$y[rows, , drop = FALSE])
      error <- min(baseline$variance / baseline$hazard^2, 1, na.rm = TRUE) + leverage
      at_entry <- hazard_at(baseline, entry)
      target <- at_entry + expm1(level[rows] * error) / error / risk[rows]
      # Where follow-up ends for all at once, many just reach the level of the most surprising.
      in_reach <- pmax.int(max(baseline$hazard) * (1 - 1e-9), at_entry + level[rows] / risk[rows])
      target <- pmin.int(target, in_reach)
      time <- c(baseline$time, Inf)[findInterval(target, baseline$hazard)]
      to <- step_at(baseline, time, before = TRUE)
      beyond <- step_at(baseline, time)
      tied <- (baseline$hazard[pmax.int(beyond - 1L, to)] - baseline$hazard[to]) * risk[rows]
      short <- (target - baseline$hazard[to]) * risk[rows]
      needed <- baseline$hazard[ifelse(short <= mid_tie(tied), to, beyond)]
      lost <- hazard_at(censoring, time, before = TRUE) - hazard_at(censoring, entry)
      surplus <- (needed - target) * risk[rows] + pmax.int(lost, 0) * censoring$risk
      ifelse(is.finite(time), exp(-level[rows] - surplus), 0)
    }, spells$groups, scores$baselines, censoring))
  }
}

# Every row counts in full if any is censored on the left or in an interval.
parametric_late_chance <- function(spells, scores) {
  if (any(spells$limits[, 3] > 1)) {
    return(function(level) exp(-level))
  }
  censoring <- censoring_model(spells, scores$lp)
  function(level) {
    levels <- unique(level)
    z <- spells$errors$quantile(-expm1(-levels), spells$parms)[match(level, levels)]
    time <- scores$scale * z - scores$lp
    lost <- Map(function(rows, censoring) {
      hazard_at(censoring, time[rows], before = TRUE) * censoring$risk
    }, spells$groups, censoring)
    exp(-level - unlist(lost))
  }
}

# A spell can end too early only at the event times, if any, where its p-value is within the level.
early_chance <- function(spells, scores) {
  function(level) {
    allowed <- -log1p(-exp(-level)) * (1 + 1e-6) # the margin keeps a spell's own event within it
    unlist(Map(function(rows, baseline) {
      risk <- scores$early_risk[rows]
      steps <- baseline$hazard[c(TRUE, !duplicated(baseline$time, fromLast = TRUE))]
      at_entry <- hazard_at(baseline, entry_time(spells$y[rows, , drop = FALSE]))
      -expm1(-risk * (steps[findInterval(at_entry + allowed[rows] / risk, steps)] - at_entry))
    }, spells$groups, scores$early_baselines))
  }
}

# A Cox model of censoring on the risk score, as high-risk rows may be followed more closely.
# For each stratum it gives the baseline, and each row's relative risk of being censored.
censoring_model <- function(design, lp) {
  design$y[, ncol(design$y)] <- !has_event(design$y)
  # Bounded, so that a few extreme scores neither steer this model nor are extrapolated to.
  bounds <- stats::quantile(lp, c(0.01, 0.99), names = FALSE)
  design$x <- cbind(score = pmin.int(pmax.int(lp, bounds[1]), bounds[2]) - mean(bounds))
  design$offset <- NULL
  slope <- if (sum(has_event(design$y)) < 10) 0 else trusted_fit(design, TRUE)$coefficients
  risk <- relative_risk(log_risk(design, slope))
  lapply(design$groups, function(rows) {
    steps <- hazard_steps(design$y[rows, , drop = FALSE], risk[rows], NULL, design$weights[rows])
    c(steps, list(risk = risk[rows]))
  })
}
