# Absolute risk and survival at chosen times, from any fit.
#
# Each kind of fit gives `cumhaz`, which is -log(1 - risk) and so keeps the precision of both tails,
# and the `variance` of the risk. Both have a row for each row and a column for each time.

# With no `newdata` the rows are the fit's own. `rows` are as in fit_rows.R.
risk_matrix <- function(fit, model, newdata, times, etype = NULL, rows = NULL) {
  -expm1(-predicted_risks(fit, model, newdata, times, etype, FALSE, rows)$cumhaz)
}

predict_survival <- function(fit, model, newdata, times, se_fit) {
  if (inherits(fit, "coxphms")) {
    option_error(
      "For a multi-state model, use fit.risk(newdata, times=..., etype=...) or ",
      "pb.survfit(fit, newdata=...).at(times)."
    )
  }
  found <- predicted_risks(fit, model, newdata, times, NULL, se_fit)
  c(list(fit = exp(-found$cumhaz)), if (se_fit) found[c("cumhaz", "se")])
}

predict_risk <- function(fit, model, newdata, times, se_fit, etype) {
  found <- predicted_risks(fit, model, newdata, times, etype, se_fit)
  refuse_late_times(times[found$is_late], found$end)
  c(list(fit = -expm1(-found$cumhaz)), if (se_fit) found[c("cumhaz", "se")])
}

refuse_late_times <- function(times, end, whose = "") {
  if (length(times)) {
    data_error(
      "The time ", listing(times), " is past the end of follow-up", whose, ", at ", format(end),
      ", so nobody is left at risk. Ask for earlier times, in the unit of the outcome."
    )
  }
}

predicted_risks <- function(fit, model, newdata, times, etype, se_fit, rows = NULL) {
  hazards <- hazards_of(fit, model, etype, se_fit)
  if (is.null(rows)) {
    rows <- if (is.null(newdata)) hazards$own else rows_by_transition(fit, model, newdata)
  }
  cells <- as.numeric(nrow(rows$x)) * length(times) * if (se_fit) 4 else 1
  check_limit(
    cells, model$limits, "max_cells", paste("The table would hold", count_text(cells), "numbers"),
    "Ask for fewer rows or times."
  )
  found <- if (inherits(fit, "survreg")) {
    parametric_risks(fit, rows, times, se_fit)
  } else {
    stepped_risks(hazards, rows, hazards$tied(times), se_fit)
  }
  if (se_fit) found$se <- matrix(sqrt(pmax(found$variance, 0)), nrow(rows$x))
  found
}

# A risk is NA past the end of its stratum's follow-up.
stepped_risks <- function(hazards, rows, times, se_fit) {
  cumhaz <- matrix(NA_real_, nrow(rows$x), length(times))
  variance <- if (se_fit) cumhaz
  risks <- if (length(hazards$causes) > 1) competing_risks else single_event_risks
  for_each_stratum(hazards, rows, function(group) {
    if (se_fit && hazards$is_robust) check_clusters_of_baselines(hazards, group)
    known <- which(times <= group$end)
    # Robust errors take a column for each time from every row of the fit, so times go in pieces.
    for (piece in in_pieces(length(known), 1, if (se_fit) 50 else 500)) {
      j <- known[piece]
      found <- risks(hazards, group, times[j], se_fit)
      cumhaz[group$at, j] <<- found$cumhaz
      if (se_fit) variance[group$at, j] <<- found$variance
    }
  })
  list(cumhaz = cumhaz, variance = variance, end = hazards$end, is_late = times > hazards$end)
}

single_event_risks <- function(hazards, group, times, se_fit) {
  baseline <- group$baselines[[1]]
  passed <- findInterval(times, baseline$time)
  hazard <- totals_of_first(baseline$hazard, passed)
  cumhaz <- exp(group$log_risk[, 1] + rep(log(hazard), each = length(group$at)))
  dim(cumhaz) <- c(length(group$at), length(times))
  if (!se_fit) {
    return(list(cumhaz = cumhaz))
  }
  xbar <- totals_of_first(baseline$xbar, passed)
  if (hazards$is_robust) {
    by_row <- baseline$influence(outer(baseline$time, times, `<=`))()
    influence <- unit_influence(hazards, by_row, baseline$rows)
    of_baseline <- colSums(influence$values^2)
    shared <- crossprod(influence$values, hazards$unit_dfbeta[influence$units, , drop = FALSE])
  } else {
    of_baseline <- totals_of_first(baseline$varhaz, passed)
    shared <- 0 * xbar
  }
  # The gradient by the coefficients is hazard * x - xbar. Its square is expanded, so that nothing
  # has a size of rows by times by coefficients.
  x <- group$x[[1]]
  variance <- outer(combination_variances(x, hazards$variance), hazard^2) +
    2 * tcrossprod(x, hazard * (shared - xbar %*% hazards$variance)) +
    rep(
      of_baseline - 2 * rowSums(shared * xbar) + combination_variances(xbar, hazards$variance),
      each = nrow(x)
    )
  list(cumhaz = cumhaz, variance = variance * exp(2 * (group$log_risk[, 1] - cumhaz)))
}
