# A family-wise test for outlying subjects. Outliers pull the ordinary fit towards themselves, so
# spells are scored against a fit that leaves out every suspect.

# `design` is sorted. The results are for each row, in the original order. The rows of one subject
# share those of its most surprising spell.
outlier_test <- function(design) {
  design <- prepared_for_test(design)
  found <- verdicts(design, release_spells(design, overtrimmed_spells(design)))
  found$time <- if (is_parametric(design)) design$recorded else exit_time(design$y)[design$last]
  found$event <- has_event(design$y)[design$last]
  leading <- leading_spell(design, found$adjusted, found$statistic)
  by_row <- lapply(found, `[`, leading)
  by_row$trusted <- found$trusted[design$spell]
  original <- order(design$row)
  is_last_row <- !duplicated(leading[original], fromLast = TRUE)
  c(lapply(by_row, `[`, original), list(is_last_row = is_last_row))
}

verdicts <- function(design, scores) {
  late <- scores$late >= scores$early
  adjusted <- adjust_scores(design, scores)
  list(
    late = late, expected = ifelse(late, scores$hazard, scores$early_hazard),
    statistic = pmax.int(scores$late, scores$early),
    adjusted = ifelse(late, adjusted$late, adjusted$early), trusted = scores$trusted
  )
}

prepared_for_test <- function(design) {
  design <- standardised(with_spells(design))
  design$remote <- spell_sums(design, cbind(as.numeric(remote_rows(design$x))))[, 1] > 0
  design
}

# Centres the covariates where the model has a baseline or an intercept to absorb that. The weights
# are scaled to sum to Kish's effective sample size, so that a fit's variance allows for them.
standardised <- function(design) {
  is_intercept <- colnames(design$x) == "(Intercept)"
  if (!is_parametric(design) || any(is_intercept)) {
    centres <- apply(design$x, 2, stats::median) * !is_intercept
    design$x <- design$x - rep(centres, each = nrow(design$x))
    if (!is.null(design$offset)) design$offset <- design$offset - stats::median(design$offset)
  }
  weights <- design$weights[design$last]
  if (!is.null(weights)) design$weights <- design$weights * sum(weights) / sum(weights^2)
  design
}

# With no `early_suspect`, only long survival is wanted.
score_spells <- function(design, trusted, early_suspect, remote = design$remote) {
  scores <- if (is_parametric(design)) {
    score_parametric(design, trusted, remote)
  } else {
    score_cox(design, trusted, early_suspect, remote)
  }
  c(scores, list(trusted = trusted))
}

# Rows with a covariate three times as far from its median (zero here) as nine in ten others: five
# standard deviations, if it is normal. Columns that are mostly one value, as those of factors and
# B-splines are, have no such scale.
remote_rows <- function(x) {
  spread <- apply(abs(x), 2, stats::quantile, c(0.5, 0.9), type = 1, names = FALSE)
  rowSums(abs(x) > rep(ifelse(spread[1, ] > 0, 3 * spread[2, ], Inf), each = nrow(x))) > 0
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

# A starting subset without outliers, though it lacks many good spells too. It begins as the 80%
# with the earliest times. Twice over, the model is fitted to it, and it is replaced by the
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
release_spells <- function(design, trusted) {
  early <- logical(length(trusted))
  seen <- list()
  repeat {
    scores <- score_spells(design, trusted, early)
    seen <- c(seen, list(trusted))
    early <- suspects(scores$early, length(early))
    late <- late_suspects(design, scores)
    if (length(seen) == 50 || any(vapply(seen, identical, NA, !early & !late))) break
    trusted <- !early & !late
  }
  scores
}

# Suspects have p < `cut`, and are at least four times as many as chance would give among `tests`.
# So only a row or two of clean data is left out, however large, and the fit stays unbiased. Several
# must also have a mean surprise above `least_mean`.
suspects <- function(surprise, tests, cut = 0.01, least_mean = 0) {
  ranked <- which(surprise > -log(cut))
  ranked <- ranked[order(surprise[ranked], decreasing = TRUE)]
  count <- seq_along(ranked)
  stands <- surprise[ranked] > log(4 * tests / count) &
    (count == 1 | cumsum(surprise[ranked]) / count > least_mean)
  replace(logical(length(surprise)), ranked[seq_len(max(count[stands], 0))], TRUE)
}

# In small data even a gross outlier has a modest p-value, and one that is taken back would mask the
# rest, so the cut is looser there. Leaving out a group of clean long survivors makes each of them
# look a little odd, so on average a group must be more surprising than a lone suspect.
late_suspects <- function(design, scores) {
  spells <- length(scores$late)
  # Tied times make p-values cautious, so that fewer are small by chance.
  times <- exit_time(design$y)[has_event(design$y)]
  tests <- spells * if (is_parametric(design)) 1 else max(mean(!duplicated(times)), 1 / 6)
  cut <- min(max(2.5 / spells, 0.01), 0.025)
  suspects(scores$late * !anchors(design, scores), tests, cut, log(4 * max(tests, 100)) + 1)
}
