# Whether a flag is the model's fault. A change of model explains a flag if the data support the
# change and the test, repeated under it, clears the flag. Both are judged on the trusted spells
# alone, because outliers would otherwise vouch for the change that excuses them.

# For each row, the change that explains its subject's flag, or "". The arguments are for each row,
# in the original order. `limit` is the adjusted p-value that clears a flag, and NA if it has none.
explain_flags <- function(design, trusted, late, limit) {
  design <- prepared_for_test(design)
  trusted <- trusted[design$row][design$last]
  early <- !trusted & !late[design$row][design$last]
  limit <- limit[design$row][design$last]
  subject <- if (is.null(design$subject)) seq_along(limit) else design$subject[design$last]
  explained <- character(length(limit))
  design$earlier_events <- earlier_events(design, subject)
  design$subject <- design$spell
  # The more flags a change would excuse, the more support it needs.
  strictness <- max(length(unique(subject[!is.na(limit)])) / 4, 1)
  # Without its earliest deaths, any data would seem to have a lighter tail than the Weibull's.
  witnesses <- trusted | (is_parametric(design) & early & is.na(limit))
  for (change in supported_changes(design, witnesses, strictness)) {
    open <- !is.na(limit) & explained == ""
    if (!any(open)) break
    persists <- which(adjusted_under(change$make(), design$remote, witnesses, early) <= limit)
    explained[open & !subject %in% subject[persists]] <- change$name
  }
  explained[design$spell][order(design$row)]
}

# For each row, the number of its subject's spells that have ended in an event.
earlier_events <- function(design, subject) {
  ended <- has_event(design$y)[design$last]
  in_time <- order(exit_time(design$y)[design$last])
  counts <- stats::ave(as.numeric(ended[in_time]), subject[in_time], FUN = cumsum)
  (counts[order(in_time)] - ended)[design$spell]
}

# In a changed design, `subject` is the spell of the original that a row belongs to.
adjusted_under <- function(changed, remote, trusted, early) {
  if (!is_parametric(changed)) changed <- with_spells(sort_design(changed))
  original <- changed$subject[changed$last]
  changed$remote <- remote[original]
  scores <- score_spells(changed, trusted[original], early[original])
  verdicts(changed, scores)$adjusted[order(original)]
}

# The three changes, at most, with the best support from a likelihood-ratio test. Each `make()`s its
# design, and has a `level`, which allows for the number of its kind. Two levels are for a negative
# and a positive coefficient.
supported_changes <- function(design, trusted, strictness) {
  best_fit <- function(design, start = NULL) {
    rows <- trusted[design$subject]
    if (is_parametric(design)) {
      return(parametric_fit(design, rows))
    }
    init <- c(start, numeric(ncol(design$x) - length(start)))
    attempt_fit(design_subset(design, rows), init = init, control = rough_control)
  }
  base <- best_fit(design)
  if (is.null(base)) {
    return(list())
  }
  coef <- replace(base$coefficients, is.na(base$coefficients), 0)
  rows <- trusted[design$subject]
  changes <- c(
    other_forms(design, rows),
    if (is_parametric(design)) other_distributions(design, rows),
    if (!is_parametric(design)) changing_effects(design, coef, rows)
  )
  support <- vapply(changes, function(change) {
    changed <- change$make()
    fit <- best_fit(changed, coef)
    if (is.null(fit)) {
      return(NA_real_)
    }
    gain <- fit$loglik[2] - base$loglik[2] + if (is.null(change$credit)) 0 else change$credit(fit)
    level <- rep_len(change$level, 2)[1 + isTRUE(utils::tail(fit$coefficients, 1) > 0)]
    df <- max(ncol(changed$x) - ncol(design$x), 1)
    stats::pchisq(2 * gain, df, lower.tail = FALSE, log.p = TRUE) - log(level / strictness)
  }, 0)
  changes[utils::head(order(support), min(sum(support < 0, na.rm = TRUE), 3))]
}

with_columns <- function(design, columns) {
  design$x <- cbind(design$x, columns)
  design
}

# For each covariate with several values, a natural spline of three degrees of freedom.
other_forms <- function(design, rows) {
  knots <- apply(design$x[rows, , drop = FALSE], 2, simplify = FALSE, function(x) {
    unique(stats::quantile(x, c(0.05, 0.35, 0.65, 0.95), type = 1, names = FALSE))
  })
  columns <- which(lengths(knots) > 2 & design$is_whole_term)
  lapply(columns, function(column) {
    ends <- range(knots[[column]])
    make <- function() {
      inner <- setdiff(knots[[column]], ends)
      # The straight line is in the model already, and takes the place of one column.
      basis <- splines::ns(design$x[, column], knots = inner, Boundary.knots = ends)
      with_columns(design, basis[, -ncol(basis), drop = FALSE])
    }
    name <- paste("the form of", colnames(design$x)[column])
    list(name = name, level = 0.05 / length(columns), make = make)
  })
}

# Effects that change over six periods. In the first change, all of them fade as a subject's
# cumulative hazard grows, as they do under frailty, a cured fraction or a log-normal model. Leaving
# out long survivors hides such fading, so it needs less support. In each of the others, one
# covariate's effect has a trend.
changing_effects <- function(design, coef, rows) {
  times <- exit_time(design$y)[has_event(design$y)]
  at_share <- function(share) stats::quantile(times, share, type = 1, names = FALSE)
  split <- split_at(design, at_share(c(0.1, 0.3, 0.5, 0.7, 0.9)))
  lp <- log_risk(design, coef)
  middles <- at_share(c(0.05, 0.2, 0.4, 0.6, 0.8, 0.95))
  met <- vapply(baselines_of(design, lp, rows), hazard_at, middles, time = middles)
  stratum <- rep(seq_along(design$groups), lengths(design$groups))[split$origin]
  fading <- log1p(met[cbind(split$period, stratum)] * relative_risk(lp[split$origin]))
  width <- ncol(design$x)
  trends <- lapply(seq_len(width), function(column) {
    make <- function() with_columns(split, split$x[, column] * (split$period - 1))
    name <- paste("non-proportional hazards in", colnames(design$x)[column])
    list(name = name, level = 0.05 / width, make = make)
  })
  make <- function() with_columns(split, fading)
  changes <- list(list(name = "non-proportional hazards", level = c(0.2, 0.05), make = make))
  earlier <- design$earlier_events[split$origin]
  if (any(earlier > 0)) {
    # Under a gamma frailty, a subject's rate is about its events so far over those expected.
    by_history <- function() with_columns(split, cbind(fading, log1p(earlier)))
    frailty <- list(name = "a frailty of the subjects", level = 0.05, make = by_history)
    changes <- c(changes, list(frailty))
  }
  c(changes, trends)
}

# As survSplit(). Each piece has its `period`, and the row of its `origin`.
split_at <- function(design, cuts) {
  entry <- pmax.int(entry_time(design$y), min(design$y) - 1)
  first <- findInterval(entry, cuts) + 1
  pieces <- findInterval(exit_time(design$y), cuts, left.open = TRUE) + 2 - first
  origin <- rep(seq_along(first), pieces)
  period <- sequence(pieces, first)
  split <- design_subset(design, origin)
  start <- pmax.int(entry[origin], c(-Inf, cuts)[period])
  stop <- pmin.int(exit_time(split$y), c(cuts, Inf)[period])
  split$y <- unname(cbind(start, stop, has_event(split$y) & stop == exit_time(split$y)))
  # Cuts that are tied leave empty pieces.
  rows <- start < stop
  c(design_subset(split, rows), list(origin = origin[rows], period = period[rows]))
}

# survival's three usual distributions, with a free scale. Leaving out the suspects cuts off the
# tails that would speak for heavier ones, so `credit` makes each likelihood conditional on that.
other_distributions <- function(design, trusted) {
  scores <- score_parametric(design, trusted, FALSE)
  died <- design$limits[, 3] != 0
  tails <- list(late = scores$hazard, early = -log(-expm1(-scores$early_hazard)) * died)
  levels <- vapply(tails, function(tail) min(max(tail[trusted], 3), 30), 0)
  is_cut <- vapply(tails, function(tail) any(tail[!trusted] > max(tail[trusted], 3)), NA)
  z <- design$errors$quantile(c(-expm1(-levels[1]), exp(-levels[2])), design$parms)
  chance <- parametric_late_chance(design, scores)(rep(levels[1], length(trusted)))
  followed <- list(chance * exp(levels[1]), 1)
  dists <- c("extreme", "gaussian", "logistic")
  if (design$is_log_time) dists <- c("weibull", "lognormal", "loglogistic")
  design$fixed_scale <- NULL
  lapply(dists, function(dist) {
    changed <- with_errors(design, dist)
    credit <- function(fit) {
      sum(vapply(which(is_cut), function(side) {
        cut <- scores$scale * z[side] - scores$lp - log_risk(changed, fit$coefficients)
        beyond <- exp(changed$family$tail(cut / fit$scale[changed$strata], side == 2))
        sum(changed$weights * followed[[side]] * (beyond - exp(-levels[side])))
      }, 0))
    }
    name <- paste(if (dist == "extreme") "an" else "a", dist, "distribution")
    list(name = name, level = 0.01, make = function() changed, credit = credit)
  })
}
