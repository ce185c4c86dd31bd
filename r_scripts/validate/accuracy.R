# How close risks are to outcomes, and what acting on them would gain. `rows` are as in censoring.R.

brier_score <- function(risk, rows) known_mean((rows$is_case - risk)^2, rows)

# The index of prediction accuracy: the share of the Brier score that is saved, against giving
# everyone the observed risk. That risk minimises the score, so estimating it has no influence.
prediction_accuracy <- function(risk, rows) {
  left <- ratio_of(brier_score(risk, rows), brier_score(observed_risk(rows)$estimate, rows))
  list(estimate = 1 - left$estimate, influence = function() -left$influence())
}

observed_over_expected <- function(risk, rows) {
  ratio_of(observed_risk(rows), complete_mean(risk, rows))
}

# As Vickers and others define it, from the observed risk among those at or above the threshold.
net_benefit <- function(risk, rows, threshold) {
  is_treated <- risk >= threshold
  if (!any(is_treated)) {
    return(list(estimate = 0, influence = function() 0 * risk))
  }
  treated <- at_horizon(lapply(rows[c("time", "status", "weight")], `[`, is_treated), rows$horizon)
  if (treated$is_lost[sum(is_treated)]) { # their curve ends before the horizon
    return(undefined(rows))
  }
  share <- complete_mean(is_treated, rows)
  observed <- observed_risk(treated)
  gain <- (observed$estimate - threshold) / (1 - threshold)
  list(estimate = share$estimate * gain, influence = function() {
    of_observed <- replace(0 * risk, is_treated, observed$influence())
    share$influence() * gain + share$estimate * of_observed / (1 - threshold)
  })
}
