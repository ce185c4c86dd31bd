# The numbers behind the plots. `sample` is as in sample.R.

# Joins the tables `of_model(risk, rows)` of each model at each time.
for_each_curve <- function(sample, of_model) {
  do.call(rbind, lapply(seq_along(sample$times), function(k) {
    rows <- at_horizon(sample$rows, sample$times[k])
    do.call(rbind, lapply(seq_along(sample$risks), function(m) {
      cbind(model = m, time = k, of_model(sample$risks[[m]][, k], rows))
    }))
  }))
}

# A point for each distinct risk, at or above which a row counts as positive.
roc_curves <- function(sample) {
  for_each_curve(sample, function(risk, rows) {
    ranks <- risk_ranks(risk)
    above <- function(weight) pmax(1 - c(0, share_up_to(weight, ranks)), 0)
    cbind(
      threshold = c(risk[ranks$rising[just_before(ranks$ends, 0) + 1]], Inf),
      sensitivity = above(rows$known * rows$is_case),
      specificity = 1 - above(rows$known * !rows$is_case)
    )
  })
}

# The smooth curve at each hundredth of the predicted risks, with pointwise limits.
calibration_curves <- function(sample, level) {
  for_each_curve(sample, function(risk, rows) {
    shown <- match(unique(weighted_quantiles(risk, rows$weight, 0:100 / 100)), risk)
    curve <- smooth_calibration(risk, rows)
    predictor <- margin <- NA
    if (!is.null(curve)) {
      covariance <- crossprod(by_unit(curve$influence(), rows))
      errors <- sqrt(combination_variances(curve$x[shown, , drop = FALSE], covariance))
      predictor <- curve$predictor[shown]
      margin <- stats::qnorm((1 + level) / 2) * errors
    }
    cbind(
      predicted = risk[shown], observed = from_cloglog(predictor),
      conf_low = from_cloglog(predictor - margin), conf_high = from_cloglog(predictor + margin)
    )
  })
}

calibration_errors <- function(sample) {
  for_each_curve(sample, function(risk, rows) {
    gaps <- abs(smooth_calibration(risk, rows)$observed - risk)
    errors <- if (length(gaps)) weighted_quantiles(gaps, rows$weight, c(0.5, 0.9, 1)) else NA[1:3]
    cbind(
      observed = observed_risk(rows)$estimate, expected = complete_mean(risk, rows)$estimate,
      e50 = errors[1], e90 = errors[2], emax = errors[3]
    )
  })
}

decision_curves <- function(sample, thresholds, level) {
  for_each_curve(sample, function(risk, rows) {
    lines <- vapply(thresholds, function(threshold) {
      statistic <- evaluated(net_benefit(risk, rows, threshold), rows)
      score_line(statistic, "net_benefit", level)[1:4]
    }, numeric(4))
    treat_all <- (observed_risk(rows)$estimate - thresholds) / (1 - thresholds)
    cbind(threshold = thresholds, t(lines), treat_all = treat_all)
  })
}
