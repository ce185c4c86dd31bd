# How surprising each spell's outcome is, given a Cox fit to the trusted spells alone. A surprise is
# -log(p) for a one-sided p-value that allows for the error in the coefficients and the baseline.

# `remote` marks the spells with a covariate far outside the others' range. The result has the
# surprises `late` and `early`, the cumulative hazards behind them, and each spell's risk score.
score_cox <- function(design, trusted, early_suspect, remote) {
  rows <- trusted[design$spell]
  fit <- trusted_fit(design, rows, grouped = TRUE)
  lp <- log_risk(design, fit$coefficients)
  baselines <- baselines_of(design, lp, rows)
  late <- score_long_survival(design, lp, fit$var, baselines, remote)
  if (is.null(early_suspect)) {
    return(late)
  }
  late$late <- sharpen_long_survival(design, late, fit, trusted)
  # Suspected early deaths still count in the baseline hazard. Without them, each of several would
  # be scored as if it were the first death.
  rows <- rows | early_suspect[design$spell]
  early_baselines <- if (any(early_suspect)) baselines_of(design, lp, rows) else baselines
  early <- score_early_death(design, lp, fit$var, early_baselines, remote, rows)
  c(late, early)
}

# A coefficient that these rows cannot estimate gets a huge variance, as an infinite one does in
# survival, so it makes no row look surprising. `grouped` moves Efron's estimates, which heavy ties
# shrink, to those of the grouped model.
trusted_fit <- function(design, rows, grouped = FALSE) {
  width <- ncol(design$x)
  subset <- design_subset(design, rows)
  fit <- attempt_fit(subset)
  if (is.null(fit)) {
    fit <- list(coefficients = rep(NA_real_, width), var = matrix(0, width, width))
  } else if (grouped && !fit$warned && is_grouped(design)) {
    for (newton in 1:3) {
      baselines <- baselines_of(design, log_risk(design, fit$coefficients), rows)
      score <- Reduce(`+`, lapply(baselines, `[[`, "score"))
      fit$coefficients <- fit$coefficients + drop(fit$var %*% score)
    }
  }
  for (column in which(is.na(fit$coefficients))) {
    fit$var[column, column] <- 1e8 / max(design$x[, column]^2, 1e-100)
  }
  fit
}

# With no ties or many distinct times, Efron's rule is as good as the grouped model, and faster.
is_grouped <- function(design) {
  times <- exit_time(design$y)[has_event(design$y)]
  length(unique(times)) < min(length(times), 200)
}

baselines_of <- function(design, lp, use) {
  grouped <- is_grouped(design)
  lapply(design$groups, function(rows) {
    rows <- rows[use[rows]]
    hazard_steps(
      design$y[rows, , drop = FALSE], relative_risk(lp[rows]), design$x[rows, , drop = FALSE],
      design$weights[rows], grouped
    )
  })
}

quadratic_form <- function(rows, variance) pmax.int(rowSums((rows %*% variance) * rows), 0)

# The mean of exp(-H) over the error in H, as a surprise. The error is taken as gamma, with the
# relative variance `error`. That is exact where H rests on a few events, as in a rare level.
gamma_surprise <- function(hazard, error) {
  surprise <- log1p(hazard * error) / error
  replace(surprise, !is.finite(surprise), 0)
}

# The chance to outlive one's time. Where a spell ends within a tie, it is the mid-p-value: the mean
# of the chances to reach the tie and to outlive it.
score_long_survival <- function(design, lp, variance, baselines, remote) {
  is_last <- replace(logical(length(lp)), design$last, TRUE)
  met <- do.call(rbind, Map(function(rows, baseline) {
    y <- design$y[rows, , drop = FALSE]
    from <- step_at(baseline, entry_time(y))
    to <- step_at(baseline, exit_time(y), before = TRUE)
    beyond <- step_at(baseline, exit_time(y))
    to[!is_last[rows]] <- beyond[!is_last[rows]]
    tied <- baseline$hazard[pmax.int(beyond - 1L, to)] - baseline$hazard[to]
    sums <- cbind(baseline$hazard, baseline$variance, baseline$slope)
    cbind(tied, sums[to, , drop = FALSE] - sums[from, , drop = FALSE], deparse.level = 0)
  }, design$groups, baselines))
  tied <- (met[, 1] * relative_risk(lp))[design$last]
  met <- met[, -1, drop = FALSE]
  risk <- risk_within_spell(design, lp)
  slope <- design$x * met[, 1] - met[, -(1:2), drop = FALSE]
  sums <- spell_sums(design, cbind(met[, 1] * risk, met[, 2] * risk^2, met[, 1], slope * risk))
  extrapolation <- quadratic_form(sums[, -(1:3), drop = FALSE] / sums[, 1], variance)
  error <- sums[, 2] / sums[, 1]^2 + extrapolation
  lp <- lp[design$last]
  hazard <- sums[, 1] * relative_risk(lp)
  late <- gamma_surprise(hazard + mid_tie(tied), error)
  far <- which(remote & extrapolation > 0.5)
  late[far] <- pmax.int(late[far], lognormal_surprise(log(sums[far, 1]) + lp[far], error[far]))
  mean_lp <- lp + log(ifelse(sums[, 1] > 0, sums[, 1] / sums[, 3], 1))
  list(late = late, hazard = hazard, lp = mean_lp, baselines = baselines)
}

# What a mid-p-value adds to the hazard before a tie, given the hazard within it.
mid_tie <- function(tied) -log((1 + exp(-tied)) / 2)

# Each row's risk, relative to that of its spell's last row.
risk_within_spell <- function(design, lp) relative_risk(lp - lp[design$last][design$spell])

# A remote row's error is wide because it is extrapolated, not for want of events, so it is normal
# on the log scale. This is Laplace's approximation, whose mode solves w + log(w) = target.
lognormal_surprise <- function(log_hazard, error) {
  target <- pmax.int(log_hazard + log(error), -30)
  w <- pmax.int(target, 0) + log1p(exp(-abs(target)))
  for (newton in 1:4) w <- w * (1 + target - log(w)) / (1 + w)
  (w^2 + 2 * w) / (2 * error)
}

# The chance to die by one's time. `use` marks the rows that are in the baselines.
score_early_death <- function(design, lp, variance, baselines, remote, use) {
  event <- has_event(design$y)
  share <- relative_risk(lp) * use
  parts <- do.call(rbind, Map(function(rows, baseline) {
    y <- design$y[rows, , drop = FALSE]
    x <- design$x[rows, , drop = FALSE]
    centre <- drop(share[rows] %*% x) / max(sum(share[rows]), .Machine$double.xmin)
    # A death that is not in the baseline takes the step of the next one that is.
    to <- step_at(baseline, exit_time(y)) + (event & !use)[rows]
    met <- baseline$hazard[pmin.int(to, length(baseline$hazard))]
    cbind(
      met - hazard_at(baseline, entry_time(y)),
      quadratic_form(x - rep(centre, each = length(rows)), variance)
    )
  }, design$groups, baselines))
  # To first order, this is the risk that a row would have in a fit that included its death.
  risk <- relative_risk(lp + parts[, 2])
  sums <- spell_sums(design, parts[, 1] * cbind(risk, risk_within_spell(design, lp)))
  early <- -log(-expm1(-sums[, 1]))
  # For a remote row, Laplace's approximation again: to the mean of min(H, 1).
  error <- parts[design$last, 2]
  shortfall <- -log(sums[, 2]) - lp[design$last]
  explained <- pmin.int(shortfall, error)
  far <- which(remote & shortfall > 0 & error > 0.5)
  early[far] <- (explained^2 / (2 * error) + shortfall - explained)[far]
  early[!event[design$last] | sums[, 2] == 0] <- 0
  list(
    early = early, early_hazard = sums[, 2] * relative_risk(lp[design$last]),
    early_risk = risk[design$first], early_baselines = baselines
  )
}

# Enough where only the log-likelihood is wanted, since that converges first.
rough_control <- survival::coxph.control(eps = 1e-6)

# The gamma error overstates the doubt about a large hazard, most of all in small data. So a suspect
# is scored again by what the partial likelihood loses when its survival is added to the trusted
# spells. Each takes a fit, so those that stand to gain little, or need nothing, are passed over.
sharpen_long_survival <- function(design, scores, without, trusted) {
  open <- which(!trusted & scores$late > 2 & scores$late < 15 & scores$hazard > scores$late + 0.2)
  open <- utils::head(open[order(-scores$late[open])], 2e5 / max(length(trusted), 4000))
  if (!length(open) || is.null(without$loglik)) {
    return(scores$late)
  }
  ends <- ncol(design$y) - 1:0
  instant <- min(diff(sort(unique(c(design$y[, -ends[2]])))), 1) / 2
  rows <- trusted[design$spell]
  start <- replace(without$coefficients, is.na(without$coefficients), 0)
  # A fit overstates its effects by about the number of coefficients for each event.
  discount <- 1 - coefficients_per_event(design)
  for (spell in open) {
    own <- design$spell == spell
    added <- design
    added$y[design$last[spell], ends] <- c(design$y[design$last[spell], ends[1]] - instant, 0)
    if (!is.null(added$weights)) added$weights[own] <- 1
    fit <- attempt_fit(design_subset(added, rows | own), init = start, control = rough_control)
    if (!is.null(fit) && !fit$warned) {
      loss <- without$loglik[2] - fit$loglik[2]
      scores$late[spell] <- max(scores$late[spell], discount * loss)
    }
  }
  scores$late
}
