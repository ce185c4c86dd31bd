# The mean of the rows' risks, and each unit's influence on it: as one of the rows that are
# averaged, through the coefficients, and through the baseline hazards.

mean_risks <- function(fit, hazards, rows, times) {
  shares <- hazards$own$weights / sum(hazards$own$weights)
  found <- if (inherits(fit, "survreg")) {
    parametric_means(fit, rows, shares, times)
  } else {
    stepped_means(hazards, rows, shares, times)
  }
  means <- c(shares %*% found$risk)
  by_row <- centred(found$risk, means) / sum(hazards$own$weights) +
    hazards$dfbeta %*% found$by_coefficients + found$by_baselines
  list(risk = pmin(means, 1), influence = unit_influence(hazards, by_row)$values)
}

parametric_means <- function(fit, rows, shares, times) {
  tails <- parametric_tails(fit, rows, times)
  gradients <- lapply(seq_along(times), function(k) {
    crossprod(parametric_gradient(tails, rows, k), shares)
  })
  list(risk = -expm1(-tails$cumhaz), by_coefficients = do.call(cbind, gradients), by_baselines = 0)
}

stepped_means <- function(hazards, rows, shares, times) {
  risk <- by_baselines <- matrix(0, nrow(rows$x), length(times))
  by_coefficients <- matrix(0, ncol(hazards$variance), length(times))
  slopes_of <- if (length(hazards$causes) > 1) competing_slopes else single_event_slopes
  for_each_stratum(hazards, rows, function(group) {
    refuse_late_times(times[times > group$end], group$end, " in one of the strata")
    # A mean over strata varies between their clusters, unless the level chooses the strata.
    if (hazards$level_is_stratum) check_clusters_of_baselines(hazards, group)
    found <- slopes_of(group, shares[group$at], times, hazards$target)
    risk[group$at, ] <<- found$risk
    for (k in seq_along(hazards$causes)) {
      baseline <- group$baselines[[k]]
      by_step <- found$by_step[[k]]
      by_baselines[baseline$rows, ] <<- by_baselines[baseline$rows, ] +
        baseline$influence(by_step)()
      gradient <- found$by_covariate[[k]] - crossprod(baseline$xbar, by_step)
      by_coefficients <<- by_coefficients + crossprod(coefficient_places(hazards, k), gradient)
    }
  })
  list(risk = risk, by_coefficients = by_coefficients, by_baselines = by_baselines)
}

# The `risk` of a group's rows and, for each cause, the derivatives of its weighted sum: `by_step`
# of the baseline hazard, and `by_covariate`'s coefficient with the baseline held fixed.
single_event_slopes <- function(group, shares, times, target) {
  baseline <- group$baselines[[1]]
  cumhaz <- single_event_risks(NULL, group, times, FALSE)$cumhaz
  slopes <- shares * exp(group$log_risk[, 1] - cumhaz)
  list(
    risk = -expm1(-cumhaz),
    by_step = list(t(outer(times, baseline$time, `>=`) * colSums(slopes))),
    by_covariate = list(crossprod(group$x[[1]], shares * cumhaz * exp(-cumhaz)))
  )
}

competing_slopes <- function(group, shares, times, target) {
  blocks <- hazard_blocks(group$baselines, times, target)
  is_passed <- outer(seq_along(blocks$time), blocks$passed, `<=`)
  risk <- matrix(0, length(shares), length(times))
  by_block <- by_covariate <- rep(list(0), length(group$baselines))
  for (i in in_pieces(nrow(risk), length(blocks$time) + NCOL(blocks$series))) {
    found <- block_risks(blocks, group$log_risk[i, , drop = FALSE], target, TRUE)
    risk[i, ] <- found$risk
    for (k in seq_along(by_block)) {
      weighted <- shares[i] * found$relative[, k] * cbind(1, group$x[[k]][i, , drop = FALSE])
      of_slopes <- crossprod(weighted, found$slopes[[k]])
      of_risks <- crossprod(weighted, found$risk)
      by_block[[k]] <- by_block[[k]] + outer(of_slopes[1, ], of_risks[1, ], `-`) * is_passed
      steps <- blocks$steps[, k] * is_passed
      sums <- of_slopes %*% steps - t(t(of_risks) * colSums(steps))
      by_covariate[[k]] <- by_covariate[[k]] + sums[-1, , drop = FALSE]
    }
  }
  by_step <- Map(function(baseline, values) {
    rbind(values, 0)[block_of_steps(baseline, blocks), , drop = FALSE]
  }, group$baselines, by_block)
  list(risk = risk, by_step = by_step, by_covariate = by_covariate)
}
