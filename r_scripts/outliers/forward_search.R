# The forward search of Noh, Mohamed and Taib: fit the m rows that the model describes best, rank
# all rows at that fit, and take the best m + 1.

# What each step needs. `design` is from sort_design(). `baseline` is "cox" for survival's
# residuals or "product" for the paper's.
new_search <- function(design, ties, baseline) {
  list(
    design = with_compiled_columns(design), ties = ties, baseline = baseline,
    control = survival::coxph.control(), full = attempt_fit(design, ties, resid = TRUE)
  )
}

# As new_search(), for a user's model. `what` is the function that was called.
checked_search <- function(model, design, ties, baseline, limits, what) {
  check_rows_are_subjects(model, what)
  rows <- nrow(design$x)
  check_limit(
    rows, limits, "max_search_rows",
    paste("The forward search would cover", count_text(rows), "rows"),
    "It makes a fit for each row. pb.outliers() takes data of this size."
  )
  new_search(design, ties, baseline)
}

# The search from `start` rows to all of them. `path` has a row for each subset size, and `step`,
# `row` and `enters` list the moves: the size after each, the row's place, and its direction.
#
# NULL if the search collapses. Trimming inflates the coefficients, which makes more events look
# odd, and so on: a subset that has lost a quarter of its events no longer represents the data.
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
  status <- design$y[, ncol(design$y)]
  most_events <- 0
  for (step in seq_along(sizes)) {
    martingale <- martingale_at(search, design, fit$coefficients)
    chosen <- smallest(squared_deviance(martingale, status), sizes[step], design$row)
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
  subset <- search_subset(search, rows)
  fit <- search_fit(search, subset, init)
  if (!is_finite_fit(fit, subset, search$control)) {
    return(NULL)
  }
  status <- subset$y[, ncol(subset$y)]
  martingale <- martingale_at(search, subset, fit$coefficients)
  deviance <- sign(martingale) * sqrt(squared_deviance(martingale, status))
  variance <- sum((deviance - sum(deviance) / length(rows))^2) / (length(rows) - 1)
  list(coefficients = fit$coefficients, variance = variance, events = sum(status))
}

# survival's warning of an infinite coefficient is relative to its size, so one that passes through
# zero can set it off. A truly infinite one also has a huge variance.
is_finite_fit <- function(fit, design, control) {
  !is.null(fit) && !anyNA(fit$coefficients) && (
    !fit$warned ||
      fit$iter < control$iter.max && all(diag(fit$var) * apply(design$x, 2, stats::var) < 100)
  )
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
