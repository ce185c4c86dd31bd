# Which spells the robust fit rests on. It starts from too few, and takes back all but the suspects.

robust_scores <- function(design) {
  none <- logical(length(design$last))
  scores <- release_spells(design, overtrimmed_spells(design), none)
  # Gross outliers can carry an artefact with them, so the other suspects are also checked alone.
  for (kept in list(!none, scores$late < 15)) {
    if (is_trimming_artefact(design, scores, kept)) {
      scores <- release_spells(design, kept & !design$remote, none)
      break
    }
  }
  early <- hidden_early_deaths(design, scores)
  if (any(early$in_group)) {
    scores <- release_spells(design, scores$trusted & !early$spells, early$spells)
  }
  scores
}

# Without the last deaths of a high-risk arm, its effect is overstated, and they all look too late.
# So four suspects or more need support from a Cox fit to all `kept` spells: the hazard must fall,
# at a one-sided 1%, once a spell's cumulative hazard under the robust fit has passed 3.5.
is_trimming_artefact <- function(design, scores, kept) {
  if (is_parametric(design) || sum(kept & !scores$trusted & scores$late > scores$early) < 4) {
    return(FALSE)
  }
  spells <- spell_design(design)
  horizon <- unlist(Map(function(rows, baseline) {
    entry <- entry_time(spells$y[rows, , drop = FALSE])
    time_to_reach(baseline, entry, 3.5 / relative_risk(scores$lp[rows]))
  }, spells$groups, scores$baselines))[kept]
  spells <- design_subset(spells, kept)
  entry <- pmax.int(entry_time(spells$y), min(spells$y) - 1)
  exit <- exit_time(spells$y)
  outlives <- horizon < exit
  split <- design_subset(spells, c(seq_along(exit), which(outlives)))
  split$y <- rbind(
    cbind(entry, pmin.int(exit, horizon), has_event(spells$y) & !outlives),
    cbind(horizon, exit, has_event(spells$y))[outlives, , drop = FALSE]
  )
  plain <- attempt_fit(spells, control = rough_control)
  is_beyond <- seq_len(nrow(split$y)) > length(exit)
  falling <- attempt_fit(with_columns(split, is_beyond), control = rough_control)
  if (is.null(plain) || is.null(falling)) {
    return(FALSE)
  }
  gain <- falling$loglik[2] - plain$loglik[2]
  !isTRUE(utils::tail(falling$coefficients, 1) < 0 && 2 * gain > stats::qnorm(0.99)^2)
}

# Many early deaths hide one another, so they are sought against a fit that lacks the earliest
# times. It is always a Cox fit, whose coefficients that does not bias, and which does not take a
# wrong shape of the baseline for outliers.
hidden_early_deaths <- function(design, scores) {
  design <- as_cox_design(design)
  earliest <- !lowest_share(design, -exit_time(design$y)[design$last], 0.85)
  died_early <- earliest | !scores$trusted & scores$early > scores$late
  suspects_of(design, score_spells(design, scores$trusted & !earliest, died_early))$early
}

as_cox_design <- function(design) {
  if (is_parametric(design)) {
    design <- with_columns(design, design$offset)
    design$family <- design$offset <- NULL
  }
  design
}

# Marks the given share of each stratum's spells that has the lowest values, and any ties with them.
lowest_share <- function(design, values, share) {
  spells <- logical(length(values))
  for (group in design$spell_groups[lengths(design$spell_groups) > 0]) {
    rank <- ceiling(share * length(group))
    spells[group] <- values[group] <= sort.int(values[group], partial = rank)[rank]
  }
  spells
}

# The lowest risks always stay in a Cox fit, however long they survive, because the baseline hazard
# at late times is estimated from them. If the last to die were left out, each of them would seem to
# have outlived everyone.
anchors <- function(design, scores) {
  if (is_parametric(design)) {
    return(FALSE)
  }
  # A large group of equal risks is not taken in whole just because it begins below 60%.
  lowest_share(design, scores$lp, 0.45) | !lowest_share(design, -scores$lp, 0.4)
}

# A starting subset without long survivors, though it lacks many good spells too. It begins as the
# 80% with the earliest times. Twice over, the model is fitted to it, and it is replaced by the
# 75% with the lowest cumulative hazard.
overtrimmed_spells <- function(design) {
  kept <- lowest_share(design, exit_time(design$y)[design$last], 0.8) & !design$remote
  for (step in 1:2) {
    scores <- score_spells(design, kept, NULL, FALSE)
    kept <- (lowest_share(design, scores$hazard, 0.75) | anchors(design, scores)) & !design$remote
  }
  kept
}

# Adds back every spell that is not a suspect and refits, until the suspects stay the same.
release_spells <- function(design, trusted, early) {
  seen <- list()
  repeat {
    scores <- score_spells(design, trusted, early)
    seen <- c(seen, list(trusted))
    found <- suspects_of(design, scores)
    early <- found$early$spells
    # A far-out covariate can bend the fit until it hides itself and blames others.
    trusted <- !early & !found$late$spells & !design$remote
    if (length(seen) == 50 || any(vapply(seen, identical, NA, trusted))) break
  }
  scores
}

# Leaving out some clean spells makes each of them look odder, so a group needs a far smaller
# p-value than usual. That is worst in a parametric fit, whose scale shrinks. It hardly touches the
# early deaths of a Cox fit, which stay in the baseline.
suspects_of <- function(design, scores) {
  spells <- length(scores$late)
  # A spell of low weight is of a kind that was oversampled, as step_down() also allows.
  weights <- design$weights[design$last]
  oversampled <- if (is.null(weights)) 0 else pmax.int(log(mean(weights) / weights), 0)
  early <- scores$early - oversampled
  late <- (scores$late - oversampled) * !anchors(design, scores)
  if (is_parametric(design)) {
    return(lapply(list(early = early, late = late), suspects, spells, cut = 0.01, level = 1e-7))
  }
  list(
    early = suspects(early, spells, cut = 0.05, level = 0.005),
    late = suspects(late, spells, cut = 0.025, level = 1e-5)
  )
}

# The suspected `spells` of one direction, and those of them that are `in_group`.
#
# There is a group if the spells below some p-value, under `cut`, are three times as many as chance
# gives among `tests`, and their count has a Poisson p-value under `level` (Berk and Jones's test).
# Otherwise a suspect must stand out alone, so that clean data lose only a spell or two.
suspects <- function(surprise, tests, cut, level) {
  sorted <- sort.int(surprise[surprise > -log(cut)], decreasing = TRUE)
  count <- seq_along(sorted)
  by_chance <- tests * exp(-sorted)
  is_excess <- count > 3 * by_chance
  if (!any(is_excess & count > 1 & stats::ppois(count - 1, by_chance, FALSE) < level)) {
    alone <- surprise > log(100) & surprise >= min(log(4 * tests), max(surprise))
    return(list(spells = alone, in_group = logical(length(alone))))
  }
  spells <- surprise >= min(sorted[is_excess])
  # The mildest suspects are mostly clean, and a refit without them would be biased. So the group
  # ends where suspects thin out to 1.5 times their chance number, or at half the median surprise.
  dense <- sorted[which.max(count - 1.5 * by_chance)]
  typical <- min(stats::median(surprise[spells]) / 2, log(20 * tests))
  list(spells = spells, in_group = spells & surprise >= max(dense, typical))
}
