# The hazard ratio of one arm against the control. `pair` holds those two arms' rows.

# The log ratio and its standard error, or missing values where the ratio is zero or infinite.
log_hazard_ratio <- function(pair, ties) {
  if (!has_finite_ratio(pair)) {
    return(c(NA_real_, NA_real_))
  }
  fit <- cox_on_rows(pair, cbind(as.integer(pair$arm) - 1), ties)
  unname(c(fit$coefficients, sqrt(fit$var)))
}

log_subdistribution_ratio <- function(pair) {
  staying <- pair
  staying$time[pair$status == 2] <- max(pair$time)
  if (!has_finite_ratio(staying)) {
    return(c(NA_real_, NA_real_))
  }
  fit <- fine_gray(pair, cbind(arm = as.integer(pair$arm) - 1))
  unname(c(fit$coefficients, sqrt(fit$var)))
}

# The likelihood has a maximum only if each arm has an event while the other is at risk.
has_finite_ratio <- function(pair) {
  # Each stratum's last time in each arm. The latest is assigned last.
  cell <- 2L * (pair$stratum - 1L) + as.integer(pair$arm)
  by_time <- order(pair$time, method = "radix")
  ends <- replace(rep(-Inf, 2 * max(0, pair$stratum)), cell[by_time], pair$time[by_time])
  opposite <- cell + c(1L, -1L)[pair$arm]
  all(tabulate(pair$arm[pair$status == 1 & pair$time <= ends[opposite]], 2) > 0)
}

cox_on_rows <- function(rows, x, ties, control = coxph.control()) {
  # Not fit_cox_design(), whose stand-ins the exported script could not hold.
  coxph.fit(
    x, cbind(rows$time, rows$status == 1), rows$stratum, offset = NULL, init = NULL,
    control = control, weights = NULL, method = ties, rownames = NULL, resid = FALSE,
    nocenter = NULL
  )
}

# A normal interval and test. A ratio comes as its logarithm, and its error stays on that scale.
wald_columns <- function(estimate, std_error, conf_level, is_ratio = FALSE) {
  margin <- stats::qnorm((1 + conf_level) / 2) * std_error
  shown <- if (is_ratio) exp else identity
  list(
    estimate = shown(estimate), std_error = std_error, conf_low = shown(estimate - margin),
    conf_high = shown(estimate + margin),
    p_value = ifelse(std_error > 0, 2 * stats::pnorm(-abs(estimate / std_error)), NA_real_)
  )
}

# Lists of equally named columns, one below the other.
stacked <- function(parts) list2DF(do.call(Map, c(list(c), unname(parts))))
