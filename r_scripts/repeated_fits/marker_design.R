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
  list(unmended = design, whole = marker_rows(design, seq_along(design$rows)))
}

# The design of some rows, with all that is the same for every marker that has those rows.
marker_rows <- function(design, rows) {
  design <- design_of_rows(design, rows)
  design$events <- sum(design$y[, dim(design$y)[2]])
  design$is_robust <- has_robust_variance(design)
  design$fit_to <- sorted_fitter(design)
  if (design$is_robust && is_pinned_survival()) design$sandwich <- sorted_sandwich(design)
  design
}

# NULL, or a warning, unless the fit is clean.
# A level that the marker's missing values empty makes it singular.
fit_marker_design <- function(prepared, values, label) {
  design <- prepared$whole
  levels <- attr(values, "levels")
  if (!is.null(levels)) values <- as.integer(values) # a factor's methods are slow
  values <- values[design$rows]
  if (anyNA(values)) {
    known <- seq_along(values)[!is.na(values)]
    values <- values[known]
    design <- marker_rows(prepared$unmended, known)
  }
  is_informative <- design$events > 0 && design$events < length(values)
  coded <- if (is_informative) coded_marker(values, levels, label)
  if (is.null(coded)) {
    return(NULL)
  }
  places <- dim(design$x)[2] + seq_along(coded$terms)
  design$x <- cbind(design$x, coded$x, deparse.level = 0)
  fit <- design$fit_to(design$x)
  if (is.null(fit)) fit <- fit_loop_design(design, resid = design$is_robust)
  # A marker that is constant within strata leaves only rounding errors for information.
  if (!is_well_conditioned(fit$var) || any(fit$var[places, places] * coded$span^2 > 1e6)) {
    return(NULL)
  }
  if (design$is_robust || dim(design$y)[2] == 3) {
    offset <- if (is.null(design$offset)) 0 else design$offset
    if (has_extreme_risks(design$x %*% fit$coefficients + offset)) {
      return(NULL)
    }
  }
  variance <- if (design$is_robust) robust_variance(fit, design) else fit$var
  list(
    terms = coded$terms, estimates = fit$coefficients[places],
    variances = variance[cbind(places, places)], n = length(values), events = design$events
  )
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
    return(if (span > 0 && span < Inf) list(x = as.numeric(values), terms = terms, span = span))
  }
  used <- seq_along(levels)[tabulate(values, length(levels)) > 0]
  levels <- levels[used]
  if (length(used) > 1 && length(used) <= most_marker_levels) {
    x <- vapply(used[-1], `==`, numeric(length(values)), values)
    list(x = x, terms = paste0(label, levels[-1]), span = 1)
  }
}

# coxph()'s default: with clusters, fractional weights, or several events for one id.
has_robust_variance <- function(design) {
  design$always_robust || any(design$weights %% 1 != 0) ||
    !is.null(design$clusters) && anyDuplicated(design$clusters[design$y[, ncol(design$y)] == 1]) > 0
}

robust_variance <- function(fit, design) {
  if (!is.null(design$sandwich)) {
    return(design$sandwich(fit, design$x))
  }
  fit <- c(fit, design[c("x", "terms")], list(weights = design$weights, strata = design$strata))
  fit$y <- structure(design$y, type = if (ncol(design$y) == 2) "right" else "counting")
  clusters <- if (is.null(design$clusters)) seq_len(nrow(design$x)) else design$clusters
  class(fit) <- "coxph"
  crossprod(stats::residuals(fit, type = "dfbeta", collapse = clusters, weighted = TRUE))
}
