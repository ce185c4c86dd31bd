# The forward search of Noh, Mohamed and Taib: fit the m rows that the model describes best, rank
# all rows at that fit, and take the best m + 1.

# What each step needs. `design` is from sort_design(). `baseline` is "cox" for survival's
# residuals or "product" for the paper's.
new_search <- function(design, ties, baseline) {
  list(
    design = design, ties = ties, baseline = baseline, control = survival::coxph.control(),
    full = attempt_fit(design, ties, resid = TRUE)
  )
}

# The search from `start` rows to all of them. `path` has a row for each subset size, and `step`,
# `row` and `enters` list the moves: the size after each, the row's place, and its direction.
#
# NULL if the search collapses. Trimming inflates the coefficients, which makes more events look
# odd, and so on: a subset that loses a quarter of its events describes itself, not the data.
search_from <- function(search, start) {
  design <- search$design
  if (!is_finite_fit(search$full, design, search$control)) {
    return(NULL)
  }
  sizes <- start:nrow(design$x)
  path <- matrix(NA_real_, length(sizes), ncol(design$x) + 2)
  moves <- vector("list", length(sizes))
  fit <- search$full
  inside <- logical(nrow(design$x))
  most_events <- 0
  for (step in seq_along(sizes)) {
    chosen <- smallest(squared_residuals(search, fit$coefficients), sizes[step], design$row)
    moved <- which(chosen != inside)
    moves[[step]] <- design$row[moved] * (2L * chosen[moved] - 1L)
    inside <- chosen
    fit <- fit_step(search, which(inside), fit$coefficients)
    most_events <- max(most_events, fit$events)
    if (is.null(fit) || fit$events < 0.75 * most_events) {
      return(NULL)
    }
    path[step, ] <- c(fit$coefficients, fit$variance, fit$events)
  }
  signed <- unlist(moves)
  list(
    start = start, path = path,
    step = rep(sizes, lengths(moves)), row = abs(signed), enters = signed > 0
  )
}

# The fit to a subset, or NULL where a coefficient has no finite estimate.
fit_step <- function(search, rows, init) {
  subset <- design_subset(search$design, rows)
  status <- subset$y[, ncol(subset$y)]
  is_cox <- search$baseline == "cox"
  fit <- attempt_fit(subset, search$ties, init, search$control, resid = is_cox)
  if (!is_finite_fit(fit, subset, search$control)) {
    return(NULL)
  }
  martingale <- if (is_cox) fit$residuals else product_martingale(subset, fit$coefficients)
  deviance <- sign(martingale) * sqrt(squared_deviance(martingale, status))
  list(coefficients = fit$coefficients, variance = stats::var(deviance), events = sum(status))
}

# survival's warning of an infinite coefficient is relative to its size, so one that passes through
# zero can set it off. A truly infinite one also has a huge variance.
is_finite_fit <- function(fit, design, control) {
  !is.null(fit) && !anyNA(fit$coefficients) && (
    !fit$warned ||
      fit$iter < control$iter.max && all(diag(fit$var) * apply(design$x, 2, stats::var) < 100)
  )
}

# The squared deviance residuals of all rows at `coef`. With the linear predictor as an offset,
# survival gives the residuals of coxph(init = coef, iter.max = 0) without an information matrix.
squared_residuals <- function(search, coef) {
  design <- search$design
  martingale <- if (search$baseline == "cox") {
    lp <- log_risk(design, coef)
    lp <- lp - mean(lp)
    design$offset <- if (max(abs(lp)) > 300) log(relative_risk(lp - stats::median(lp))) else lp
    design$x <- design$x[, 0, drop = FALSE]
    fit_cox_design(design, search$ties, control = search$control, resid = TRUE)$residuals
  } else {
    product_martingale(design, coef)
  }
  squared_deviance(martingale, design$y[, ncol(design$y)])
}

squared_deviance <- function(martingale, status) {
  # For a censored row the logarithm is of 1.
  pmax.int(-2 * (martingale + log(1 - status * martingale)), 0)
}

# Marks the `count` smallest values. Ties go to the smaller `row`.
smallest <- function(values, count, row) {
  if (anyNA(values)) values[is.na(values)] <- Inf
  bound <- sort.int(values, partial = count)[count]
  chosen <- values <= bound
  excess <- sum(chosen) - count
  if (excess > 0) {
    tied <- which(values == bound)
    chosen[tied[order(row[tied], decreasing = TRUE)[seq_len(excess)]]] <- FALSE
  }
  chosen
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
    time <- unique(exit_time(y)[event])
    deaths <- rowsum(weights[rows][event], exit_time(y)[event], reorder = FALSE)
    step <- drop(deaths / risk_set_sums(y, cbind(weights[rows] * risk[rows]), time))
    step[step < 1] <- -log1p(-step[step < 1])
    steps <- list(time = time, hazard = cumsum(c(0, step)))
    met <- hazard_at(steps, exit_time(y)) - hazard_at(steps, entry_time(y))
    martingale[rows] <- event - risk[rows] * met
  }
  martingale
}
