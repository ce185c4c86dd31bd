# What each arm's curve gives: quantiles, landmarks and restricted means.

# Rows of the result. A part that a quantity lacks is missing.
quantity_rows <- function(arm, quantity, values, time = NA_real_) {
  parts <- c("estimate", "std_error", "conf_low", "conf_high", "p_value")
  size <- length(values$estimate)
  numbers <- lapply(stats::setNames(nm = parts), function(part) {
    rep_len(as.numeric(c(values[[part]], NA)[seq_len(size)]), size)
  })
  c(lapply(list(arm = arm, quantity = quantity, time = time), rep_len, size), numbers)
}

# SAS gives no quantile where the curve ends level at that height; R gives that stretch's middle.
curve_quantile <- function(curve, probs, settings) {
  found <- lapply(stats::quantile(curve, probs), as.numeric)
  if (settings$conventions == "sas") {
    found$quantile[min(curve$surv) > 1 - probs - tie_tolerance] <- NA
  }
  list(estimate = found$quantile, conf_low = found$lower, conf_high = found$upper)
}

# Past its last time a curve is known only if nobody is left.
is_known_at <- function(times, own) {
  times <= max(own$time) | all(own$status[own$time == max(own$time)] > 0)
}

landmark_values <- function(curve, own, times, column = 1) {
  found <- summary(curve, times = times, extend = TRUE, rmean = "none")
  parts <- list(
    estimate = if (is.null(found$pstate)) found$surv else found$pstate,
    std_error = found$std.err, conf_low = found$lower, conf_high = found$upper
  )
  parts <- lapply(parts, function(part) matrix(part, length(times))[, column])
  parts$std_error[parts$estimate == 0] <- 0
  lapply(parts, replace, !is_known_at(times, own), NA)
}

# SAS's standard error is Aalen's. The limits are then survival's, from that error.
incidence_values <- function(curve, own, times, settings) {
  values <- landmark_values(curve, own, times, match("1", curve$states))
  if (settings$conventions == "sas") {
    values$std_error <- ifelse(is.na(values$estimate), NA, aalen_errors(own, times))
  }
  limits <- survfit_confint(
    pmin(values$estimate, 1), values$std_error, FALSE, settings$conf_type, settings$conf_level
  )
  limits <- lapply(limits, function(limit) ifelse(values$std_error == 0, values$estimate, limit))
  replace(values, c("conf_low", "conf_high"), limits[c("lower", "upper")])
}

aalen_errors <- function(own, times) {
  table <- risk_table(own$time, own$status, factor(own$arm))
  curves <- incidence_curves(table)
  n <- table$at_risk
  spread <- function(d) curves$free_before^2 * d * ifelse(d > 1, (n - d) / (n - 1), 1) / n^2
  vapply(findInterval(times, table$time), function(last) {
    later <- c(0, curves$incidence)[last + 1] - curves$incidence
    later <- ifelse(curves$free > 0, later / curves$free, 0)
    terms <- (1 - later)^2 * spread(table$events) + later^2 * spread(table$competing)
    sqrt(sum(terms[seq_len(last)]))
  }, 0)
}

restricted_mean <- function(curve, own, horizon, conf_level) {
  curve$start.time <- 0 # summary() would refuse a horizon before the first time
  table <- mean_table(curve, horizon)
  known <- if (is_known_at(horizon, own)) 1 else NA
  values <- wald_columns(
    known * table$column("rmean"), known * table$column("se(rmean)"), conf_level
  )
  values[names(values) != "p_value"]
}
