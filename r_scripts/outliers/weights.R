# What case weights mean for the test. A record is no more or less likely to be wrong for its
# weight, and unequal weights make a fit as unsteady as one to far fewer rows. So they are used only
# if they depend on the outcome, as in a case-cohort study, where the unweighted model is wrong.

# Weights that are kept are scaled to sum to Kish's effective sample size, so that a fit's variance
# allows for them.
with_needed_weights <- function(design) {
  weights <- design$weights[design$last]
  if (is.null(weights)) {
    return(design)
  }
  design$weights <- if (weights_depend_on_outcome(design)) {
    design$weights * sum(weights) / sum(weights^2)
  } else {
    rep(1, length(design$weights))
  }
  design
}

# The F test, at 5%, of the outcome in a regression of the log weights on the covariates. The
# outcome is the event and the rank of the time, which may act differently with each covariate.
weights_depend_on_outcome <- function(design) {
  spells <- spell_design(design)
  weight <- log(spells$weights)
  if (all(weight == weight[1])) {
    return(FALSE)
  }
  time <- rank(exit_time(spells$y)) / length(weight) - 0.5
  event <- has_event(spells$y)
  known <- cbind(1, spells$x)
  outcome <- cbind(known * event, known * time, event * time, time^2, event * time^2)
  fits <- lapply(list(known, cbind(known, outcome)), stats::.lm.fit, weight)
  left <- vapply(fits, function(fit) sum(fit$residuals^2), 0)
  df <- length(weight) - vapply(fits, `[[`, 0L, "rank")
  # There is no test where the covariates fix the weights, or where the rows are too few.
  if (left[1] < 1e-12 * sum(weight^2) || df[2] < 1 || df[1] == df[2]) {
    return(df[2] < 1)
  }
  ratio <- (left[1] - left[2]) / (df[1] - df[2]) / (left[2] / df[2])
  stats::pf(ratio, df[1] - df[2], df[2], lower.tail = FALSE) < 0.05
}
