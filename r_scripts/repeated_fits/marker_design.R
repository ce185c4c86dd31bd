# The quick way to a marker's row. It takes the same Newton steps as coxph(), in the same routine.

# The design as it is for a marker that has every row, and with its near ties `unmended`; or NULL.
marker_design <- function(model, options) {
  design <- loop_design(model, options)
  carries_forward <- is_call_to(model$given[[2]], "Surv2") # which fills in a missing marker
  if (is.null(design) || has_shared_variable(model) || isFALSE(options$robust) || carries_forward) {
    return(NULL)
  }
  design$always_robust <- isTRUE(options$robust) || has_special(model, "cluster") ||
    !is.null(model$columns$cluster)
  design$terms <- attr(model$frame, "terms")
  list(unmended = design, order = design$rows, whole = marker_rows(design, seq_along(design$rows)))
}

# The design of some rows, with all that is the same for every marker that has those rows.
marker_rows <- function(design, rows) {
  design <- design_of_rows(design, rows)
  is_robust <- has_robust_variance(design)
  list(
    x = design$x, events = sum(design$y[, dim(design$y)[2]]), fit_to = sorted_fitter(design),
    sandwich = if (is_robust) sandwich_of(design), design = design,
    may_lose_digits = is_robust || dim(design$y)[2] == 3
  )
}

# NULL, or a warning, unless the fit is clean.
# A level that the marker's missing values empty makes it singular.
fit_marker_design <- function(prepared, values, label) {
  rows <- prepared$whole
  levels <- attr(values, "levels")
  if (!is.null(levels)) values <- as.integer(values) # a factor's methods are slow
  values <- values[prepared$order]
  if (anyNA(values)) {
    known <- which(!is.na(values))
    values <- values[known]
    rows <- marker_rows(prepared$unmended, known)
  }
  count <- length(values)
  coded <- if (rows$events > 0 && rows$events < count) coded_marker(values, levels, label)
  if (is.null(coded)) {
    return(NULL)
  }
  x <- c(rows$x, coded$x) # doubles, even if the formula has no columns
  size <- length(x) / count
  dim(x) <- c(count, size)
  fit <- rows$fit_to(x)
  if (is.null(fit)) fit <- fit_loop_design(`[[<-`(rows$design, "x", x), !is.null(rows$sandwich))
  places <- (size - length(coded$terms) + 1):size
  diagonal <- places * (size + 1) - size
  # A marker that is constant within strata leaves only rounding errors for information.
  is_sound <- is_well_conditioned(fit$var) && max(fit$var[diagonal]) * coded$span^2 <= 1e6 &&
    !(rows$may_lose_digits && has_extreme_risks(predictors_of(fit, x, rows$design$offset)))
  if (is_sound) {
    variance <- if (is.null(rows$sandwich)) fit$var else rows$sandwich(fit, x)
    list(
      terms = coded$terms, estimates = fit$coefficients[places], variances = variance[diagonal],
      n = count, events = rows$events
    )
  }
}

predictors_of <- function(fit, x, offset) {
  if (is.null(offset)) x %*% fit$coefficients else x %*% fit$coefficients + offset
}

# A marker with more levels is likely an id, which must meet the limits of a single model.
most_marker_levels <- 20

# The marker's columns `x`, their `terms` and their `span`; or NULL. With `levels`, its values are
# their numbers.
coded_marker <- function(values, levels, label) {
  if (is.object(values)) {
    return(NULL)
  }
  if (is.character(values)) {
    levels <- text_order(unique(values))
    if (length(blank_levels(levels))) {
      return(NULL)
    }
    values <- match(values, levels)
  }
  if (is.null(levels)) {
    span <- max(values) - min(values)
    terms <- if (is.logical(values)) paste0(label, "TRUE") else label
    return(if (span > 0 && span < Inf) list(x = values, terms = terms, span = span))
  }
  used <- seq_along(levels)[tabulate(values, length(levels)) > 0]
  if (length(used) > 1 && length(used) <= most_marker_levels) {
    x <- NULL
    for (level in used[-1]) x <- c(x, values == level)
    list(x = x, terms = paste0(label, levels[used[-1]]), span = 1)
  }
}

# coxph()'s default: with clusters, fractional weights, or several events for one id.
has_robust_variance <- function(design) {
  design$always_robust || any(design$weights %% 1 != 0) ||
    !is.null(design$clusters) && anyDuplicated(design$clusters[design$y[, ncol(design$y)] == 1]) > 0
}

# A function from a fit and its covariates to their robust variance.
sandwich_of <- function(design) {
  if (is_pinned_survival()) {
    return(sorted_sandwich(design))
  }
  function(fit, x) {
    fit <- c(fit, list(x = x, terms = design$terms, weights = design$weights))
    fit$strata <- design$strata
    fit$y <- structure(design$y, type = if (ncol(design$y) == 2) "right" else "counting")
    clusters <- if (is.null(design$clusters)) seq_len(nrow(x)) else design$clusters
    class(fit) <- "coxph"
    crossprod(stats::residuals(fit, type = "dfbeta", collapse = clusters, weighted = TRUE))
  }
}
