# A family-wise test for outlying subjects. Outliers pull the ordinary fit towards themselves, so
# spells are scored against a fit that leaves out every suspect.

# `design` is sorted. The results are for each row, in the original order. The rows of one subject
# share those of its most surprising spell.
outlier_test <- function(design) {
  design <- prepared_for_test(design)
  found <- verdicts(design, robust_scores(design))
  # A wrong shape of the baseline makes groups too, which a Cox model does not see.
  if (is_parametric(design) && any(found$in_group)) {
    free <- as_cox_design(design)
    seen <- suspects_of(free, robust_scores(free))
    is_seen <- ifelse(found$late, any(seen$late$in_group), any(seen$early$in_group))
    found$in_group <- found$in_group & is_seen
  }
  found$time <- if (is_parametric(design)) design$recorded else exit_time(design$y)[design$last]
  found$event <- has_event(design$y)[design$last]
  leading <- leading_spell(design, found$adjusted, found$statistic)
  by_row <- lapply(found, `[`, leading)
  by_row$trusted <- found$trusted[design$spell]
  original <- order(design$row)
  is_last_row <- !duplicated(leading[original], fromLast = TRUE)
  overall <- list(is_last_row = is_last_row, baseline_events = baseline_events(design))
  c(lapply(by_row, `[`, original), overall)
}

# The number of events that show a typical row's baseline hazard: in a Cox model, its stratum's.
baseline_events <- function(design) {
  event <- has_event(design$y)
  groups <- if (is_parametric(design)) list(TRUE) else design$groups
  events <- vapply(groups, function(rows) sum(event[rows]), 0)
  stats::quantile(rep(events, lengths(groups)), 0.5, type = 1, names = FALSE)
}

verdicts <- function(design, scores) {
  late <- scores$late >= scores$early
  found <- suspects_of(design, scores)
  in_group <- ifelse(late, found$late$in_group, found$early$in_group)
  adjusted <- adjust_scores(design, scores, has_group = any(in_group))
  list(
    late = late, expected = ifelse(late, scores$hazard, scores$early_hazard),
    statistic = pmax.int(scores$late, scores$early),
    adjusted = ifelse(late, adjusted$late, adjusted$early), trusted = scores$trusted,
    in_group = in_group
  )
}

prepared_for_test <- function(design) {
  design <- with_needed_weights(at_medians(with_spells(design)))
  design$remote <- spell_sums(design, cbind(as.numeric(remote_rows(design$x))))[, 1] > 0
  design
}

# Centres the covariates where the model has a baseline or an intercept to absorb that.
at_medians <- function(design) {
  is_intercept <- colnames(design$x) == "(Intercept)"
  if (!is_parametric(design) || any(is_intercept)) {
    centres <- apply(design$x, 2, stats::median) * !is_intercept
    design$x <- design$x - rep(centres, each = nrow(design$x))
    if (!is.null(design$offset)) design$offset <- design$offset - stats::median(design$offset)
  }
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
