# Every measure of every model, with intervals and paired differences. `sample` is as in sample.R.

# The values that each measure can take.
measure_ranges <- list(
  harrell_c = c(0, 1), uno_c = c(0, 1), auc = c(0, 1), brier = c(0, 1), ipa = c(-Inf, 1),
  observed_expected = c(0, Inf), calibration_slope = c(-Inf, Inf), ici = c(0, 1),
  net_benefit = c(-Inf, 1)
)

# One model's statistics at one time. `wanted` has a `measure` and a `threshold` for each.
statistics_of <- function(risk, rows, wanted) {
  delayedAssign("ranks", risk_ranks(risk))
  unname(Map(function(measure, threshold) {
    switch(measure,
      harrell_c = harrell_concordance(ranks, rows),
      uno_c = uno_concordance(ranks, rows),
      auc = area_under_roc(ranks, rows),
      brier = brier_score(risk, rows),
      ipa = prediction_accuracy(risk, rows),
      observed_expected = observed_over_expected(risk, rows),
      calibration_slope = calibration_slope(risk, rows),
      ici = calibration_index(risk, rows),
      net_benefit = net_benefit(risk, rows, threshold)
    )
  }, wanted$measure, wanted$threshold))
}

# For each model, its statistics at the k-th time.
statistics_at <- function(sample, k, wanted) {
  rows <- at_horizon(sample$rows, sample$times[k])
  lapply(sample$risks, function(risks) statistics_of(risks[, k], rows, wanted))
}

# `optimism` is NULL, or an array of resamples by wanted measures by models by times.
validation_tables <- function(sample, wanted, level, optimism) {
  scores <- differences <- list()
  for (k in seq_along(sample$times)) {
    statistics <- statistics_at(sample, k, wanted)
    for (j in seq_len(nrow(wanted))) {
      each <- lapply(seq_along(statistics), function(m) {
        evaluated(statistics[[m]][[j]], sample$rows, optimism[, j, m, k])
      })
      for (m in seq_along(each)) {
        about <- c(wanted = j, time = k, model = m)
        scores <- c(scores, list(c(about, score_line(each[[m]], wanted$measure[j], level))))
        # Noise inflates the ICI of the better model more, so a difference would be biased.
        for (other in if (wanted$measure[j] != "ici") seq_len(m - 1)) {
          line <- c(about, reference = other, difference_line(each[[m]], each[[other]]))
          differences <- c(differences, list(line))
        }
      }
    }
  }
  list(scores = do.call(rbind, scores), differences = do.call(rbind, differences))
}

# A measure that most resamples leave undefined gets no correction, and so no estimate.
evaluated <- function(statistic, rows, optimisms = NULL) {
  statistic$influence <- by_unit(statistic$influence(), rows)
  if (length(optimisms)) optimisms[!is.finite(optimisms)] <- NA
  defined <- optimisms[!is.na(optimisms)]
  is_known <- length(defined) > length(optimisms) / 2
  optimism <- if (is.null(optimisms)) 0 else if (is_known) mean(defined) else NA_real_
  c(statistic, list(optimism = optimism, resampled = optimisms))
}

# Wald's interval, on the log scale for a ratio. Optimism moves it with the estimate.
score_line <- function(statistic, measure, level) {
  apparent <- statistic$estimate
  error <- sqrt(c(statistic[["variance"]], sum(statistic$influence^2))[1])
  margin <- stats::qnorm((1 + level) / 2) * error
  limits <- apparent + c(-margin, margin)
  if (measure == "observed_expected") {
    error <- error / apparent
    limits <- apparent * exp(c(-margin, margin) / apparent)
  }
  limits <- limits - statistic$optimism
  if (measure == "ici" && !anyNA(limits)) {
    if (length(statistic$resampled)) { # a fit's own rows say little of it; the resamples say more
      tails <- (1 + c(level, -level)) / 2
      optimisms <- stats::quantile(statistic$resampled, tails, na.rm = TRUE, type = 6)
      limits <- apparent - unname(optimisms)
    } else {
      limits[1] <- statistic$lower_limit(margin, level)
    }
  }
  range <- measure_ranges[[measure]]
  values <- pmin(pmax(c(apparent - statistic$optimism, limits), range[1]), range[2])
  line <- c(
    estimate = values[1], std_error = error, conf_low = values[2], conf_high = values[3],
    apparent = apparent, optimism = statistic$optimism
  )
  replace(line, !is.finite(line), NA)
}

difference_line <- function(statistic, reference) {
  apparent <- statistic$estimate - reference$estimate
  optimism <- statistic$optimism - reference$optimism
  line <- c(
    estimate = apparent - optimism, std_error = sqrt(difference_variance(statistic, reference)),
    apparent = apparent, optimism = optimism
  )
  # Equal models differ only by rounding, which must not get a p-value.
  replace(line, which(abs(line) < 1e-11), 0)
}

# Between similar fits, much of a difference is what each gained by fitting noise, and that varies
# as a chi-square. The rows' influence holds half of its variance, and the resamples' optimism one
# and a half times it. Both hold all of the rest, so their mean is right.
difference_variance <- function(statistic, reference) {
  fixed <- sum((statistic$influence - reference$influence)^2)
  optimisms <- stats::na.omit(statistic$resampled - reference$resampled)
  if (length(optimisms) < 2) {
    return(fixed)
  }
  resampled <- stats::var(optimisms)
  max(fixed, (fixed + resampled) / 2) + resampled / length(optimisms)
}
