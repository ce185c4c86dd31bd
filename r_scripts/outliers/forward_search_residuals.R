# The residuals of a sorted design at given coefficients, which need not be its own.

# With the "cox" baseline, these are the residuals of coxph(init = coef, iter.max = 0).
martingale_at <- function(search, design, coef) {
  if (search$baseline == "product") {
    return(product_martingale(design, coef))
  }
  lp <- log_risk(design, coef)
  lp <- lp - sum(lp) / length(lp)
  if (max(lp) > 300 || min(lp) < -300) lp <- log(relative_risk(lp - stats::median(lp)))
  if (!is.null(design$columns)) {
    return(compiled_martingale(design$columns, exp(lp), search$ties))
  }
  design$offset <- lp
  design$x <- design$x[, 0, drop = FALSE]
  fit_cox_design(design, search$ties, control = search$control, resid = TRUE)$residuals
}

# For a censored row the logarithm is of 1. Rounding can leave a zero slightly negative.
squared_deviance <- function(martingale, status) {
  2 * abs(martingale + log(1 - status * martingale))
}

# Martingale residuals from the paper's baseline, -sum(log(1 - d / sum(exp(x b)))), at covariates
# of zero. Where a term has no logarithm (d is at least that sum), Breslow's step stands in.
product_martingale <- function(design, coef) {
  risk <- relative_risk(log_risk(design, coef))
  weights <- if (is.null(design$weights)) rep(1, length(risk)) else design$weights
  martingale <- numeric(length(risk))
  for (rows in stratum_rows(design)) {
    y <- design$y[rows, , drop = FALSE]
    event <- has_event(y)
    breslow <- baseline_steps(y, weights[rows], risk[rows], FALSE)
    deaths <- rowsum(weights[rows][event], breslow$time, reorder = FALSE)
    step <- drop(deaths / breslow$at_risk[!duplicated(breslow$time)])
    step[step < 1] <- -log1p(-step[step < 1])
    steps <- list(time = unique(breslow$time), hazard = cumsum(c(0, step)))
    met <- hazard_at(steps, exit_time(y)) - hazard_at(steps, entry_time(y))
    martingale[rows] <- event - risk[rows] * met
  }
  martingale
}
