# Expected survival, from a rate table or from a Cox fit.

# `options` holds the method, any times, and whether the formula had follow-up times.
expected_from_table <- function(model, options, given_table, rate_map) {
  table <- rate_table(given_table)
  dimensions <- rate_dimensions(table, rate_map, model)
  model <- with_known_rows(model, do.call(stats::complete.cases, unname(dimensions)))
  cohort <- expected_cohort(model, options)
  symbols <- sprintf("dimension%d", seq_along(dimensions))
  cohort[symbols] <- lapply(dimensions, kept, model = model)
  cohort <- droplevels(cohort)
  formula <- if (options$has_follow_up) quote(time ~ curve) else quote(~curve)
  rmap <- as.call(c(quote(list), stats::setNames(lapply(symbols, as.name), names(dimensions))))
  arguments <- list(formula, quote(cohort), rmap = rmap, method = options$method, ratetable = table)
  run <- function(...) eval(as.call(c(quote(quick_survexp), arguments, list(...))))
  if (startsWith(options$method, "individual")) {
    return(c(describe_rows(model), list(values = unname(run()))))
  }
  times <- if (is.null(options$times)) sort(unique(cohort$time)) else options$times
  # At a single time survexp() returns only the first curve, so it is asked for one more.
  found <- run(times = c(times, max(times) + 1))
  asked <- function(values) matrix(values, length(times) + 1)[seq_along(times), ]
  expected_curves(model, cohort, times, asked(found$n.risk), asked(found$surv))
}

with_known_rows <- function(model, is_known) {
  model$keep <- model$keep & is_known
  if (!any(model$keep)) data_error("No row has every value that the expected rates need.")
  model
}

expected_cohort <- function(model, options) {
  y <- kept(model, model$frame[[1]])
  if (is.Surv(y) && attr(y, "type") == "right") y <- y[, 1]
  if (is.matrix(y) || !is.numeric(in_days(y))) {
    data_error(
      "The left of the formula is each row's time of follow-up, as in time or end - start, ",
      "or nothing."
    )
  }
  time <- in_days(y)
  refuse_rows(
    seq_along(model$keep) %in% which(model$keep)[time < 0 | is.infinite(time)],
    "Follow-up is negative or infinite. Correct or leave out these rows."
  )
  if (has_offset(model) || any(attr(attr(model$frame, "terms"), "order") > 1) ||
        any(vapply(model$frame, inherits, NA, "tcut"))) {
    option_error("Expected survival has plain groups, as in ~ a + b: no offset, a:b or tcut().")
  }
  groups <- curve_groups(model)
  data.frame(time = as.numeric(time), curve = if (is.null(groups)) factor("all") else groups)
}

expected_curves <- function(model, cohort, times, at_risk, survival) {
  labels <- group_labels(levels(cohort$curve), model)
  # With nobody left, survexp() carries a curve on flat.
  table <- data.frame(
    curve = gl(length(labels), length(times), labels = labels), time = times,
    n_risk = as.numeric(at_risk), estimate = replace(c(survival), c(at_risk) == 0, NA)
  )
  c(describe_rows(model), list(table = table))
}

# The rows' own hazards have the fit's offset, strata and frailty.
expected_from_fit <- function(model, options, fit, fitted, rate_map) {
  if (inherits(fit, "coxphms")) {
    option_error("Expected survival needs a fit to one kind of event. Use fit.risk(etype=...).")
  }
  hazards <- hazards_of(fit, fitted, NULL, FALSE)
  newdata <- model$raw[0]
  for (name in names(rate_map)) {
    newdata[[name]] <- mapped_values(parse_one(rate_map[[name]], "expression"), model)
  }
  kept_rows <- function() rows_by_transition(fit, fitted, kept(model, newdata))
  rows <- kept_rows()
  is_known <- !is.na(cause_predictor(hazards$causes[[1]], rows) + stratum_numbers(rows))
  model <- with_known_rows(model, replace(model$keep, model$keep, is_known))
  if (!all(is_known)) rows <- kept_rows()
  cohort <- expected_cohort(model, options)
  if (startsWith(options$method, "individual")) {
    values <- own_cumulative_hazards(hazards, rows, cohort$time)
    if (options$method == "individual.s") values <- exp(-values)
    return(c(describe_rows(model), list(values = values)))
  }
  steps <- sort(unique(fit$y[fit$y[, ncol(fit$y)] > 0, ncol(fit$y) - 1]))
  times <- if (is.null(options$times)) steps else options$times
  grid <- if (options$method == "ederer") times else sort(unique(c(steps, times)))
  grid <- grid[grid <= max(times)]
  cohort$time <- if (options$method == "ederer") Inf else tied_to(cohort$time, grid)
  cumhaz <- predicted_risks(fit, fitted, NULL, grid, NULL, FALSE, rows)$cumhaz
  survival <- cohort_survival(cumhaz, grid, cohort, weights_of(model), options$method)
  at_risk <- vapply(split(cohort$time, cohort$curve), function(ends) {
    length(ends) - findInterval(times, sort(ends), left.open = TRUE)
  }, times)
  expected_curves(model, cohort, times, at_risk, survival[match(times, grid), ])
}

# A column for each curve, from each row's `cumhaz` at the times of `grid`. Ederer's method averages
# the rows' survival, and the others average the steps in the hazards of those still followed.
cohort_survival <- function(cumhaz, grid, cohort, weights, method) {
  sums <- shares <- matrix(0, nlevels(cohort$curve), length(grid))
  followed_to <- findInterval(cohort$time, grid)
  # Rows with like follow-up go together, so that the times after it can be passed over.
  sorted <- order(followed_to)
  for (piece in in_pieces(length(sorted), length(grid), 2e4)) {
    i <- sorted[piece]
    j <- seq_len(max(followed_to[i], 1))
    own <- cumhaz[i, j, drop = FALSE]
    before <- c(numeric(length(i)), own)[seq_along(own)]
    share <- if (method == "hakulinen") weights[i] * exp(-before) else rep(weights[i], length(j))
    dim(share) <- dim(own)
    value <- share * if (method == "ederer") exp(-own) else own - before
    is_gone <- sequence(
      length(j) - followed_to[i], seq_along(i) + followed_to[i] * length(i), by = length(i)
    )
    value[is_gone] <- share[is_gone] <- 0
    curve <- as.integer(cohort$curve[i])
    met <- unique(curve)
    sums[met, j] <- sums[met, j] + rowsum(value, curve, reorder = FALSE)
    shares[met, j] <- shares[met, j] + rowsum(share, curve, reorder = FALSE)
  }
  means <- t(sums / shares)
  if (method == "ederer") means else exp(-matrix(apply(means, 2, cumsum), length(grid)))
}

# Each row's hazard by its own time. It is NA past the end of its stratum's follow-up.
own_cumulative_hazards <- function(hazards, rows, times) {
  times <- hazards$tied(times)
  values <- rep(NA_real_, length(times))
  for_each_stratum(hazards, rows, function(group) {
    baseline <- group$baselines[[1]]
    own <- times[group$at]
    hazard <- totals_of_first(baseline$hazard, findInterval(own, baseline$time))
    values[group$at] <<- replace(exp(group$log_risk[, 1] + log(hazard)), own > group$end, NA)
  })
  values
}
