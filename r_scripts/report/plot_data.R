# What the plots need from R besides the results themselves.

# For each row of the fit, 1 if its event was seen at a known time.
observed_events <- function(fit) {
  y <- if (is.null(fit$y)) stats::model.response(stats::model.frame(fit)) else fit$y
  as.numeric(unclass(y)[, ncol(y)] == 1)
}

# The states in which some row is at risk. The others are only ever entered.
occupied_states <- function(fit) fit$states[colSums(as.matrix(fit$n.risk)) > 0]

interval_method <- function(fit) {
  lower <- setdiff(fit$conf.lower, "usual")
  paste(c(fit$conf.type, if (length(lower)) paste(lower, "lower limit")), collapse = ", ")
}

# For each variable that is a term by itself: its levels if it is a factor, and, if it also
# interacts, the values of the other variables at which its own coefficients apply.
main_effects <- function(model) {
  terms <- attr(model$frame, "terms")
  variables <- rownames(attr(terms, "factors"))
  specials <- unlist(attr(terms, "specials"))
  alone <- setdiff(which(variables %in% attr(terms, "term.labels")), specials)
  lapply(stats::setNames(alone, variables[alone]), function(position) {
    baseline <- interaction_baseline(model, position)
    x <- as_levels(kept(model, model$frame[[position]]))
    list(at = baseline$at, levels = if (nlevels(x) > 1) level_counts(model, x, baseline$rows))
  })
}

as_levels <- function(x) {
  if (is.null(dim(x)) && (is.factor(x) || is.logical(x) || is.character(x))) as.factor(x)
}

# `rows` marks the rows with those values. It is NULL where they are no subgroup of the data.
interaction_baseline <- function(model, position) {
  coding <- attr(attr(model$frame, "terms"), "factors")
  shared <- coding[, coding[position, ] > 0, drop = FALSE]
  baseline <- list(at = character(), rows = rep(TRUE, sum(model$keep)))
  for (other in setdiff(which(rowSums(shared) > 0), position)) {
    x <- as_levels(kept(model, model$frame[[other]]))
    name <- names(model$frame)[other]
    has_reference <- !is.null(x) && !is.ordered(x) && is.null(attr(x, "contrasts")) &&
      all(shared[other, ] < 2)
    baseline$at <- c(baseline$at, if (has_reference) {
      paste("at", name, "=", levels(x)[1])
    } else if (is.null(x)) {
      paste("at", name, "= 0")
    } else {
      paste("interacting with", name)
    })
    baseline$rows <- if (has_reference && length(baseline$rows)) baseline$rows & x == levels(x)[1]
  }
  baseline
}

# `n` counts subjects if there is an id. Without one, (start, stop] rows cannot be counted, since
# a subject may have any number of them.
level_counts <- function(model, x, rows) {
  counts <- data.frame(level = levels(x), n = NA_real_, events = NA_real_)
  if (is.null(rows)) {
    return(counts)
  }
  y <- unclass(model$y)
  id <- kept(model, model$frame[["(id)"]])
  counts$events <- tabulate(x[rows & y[, ncol(y)] > 0], nlevels(x))
  if (!is.null(id)) {
    counts$n <- lengths(lapply(split(id[rows], x[rows]), unique), use.names = FALSE)
  } else if (!has_entry_times(model)) {
    counts$n <- tabulate(x[rows], nlevels(x))
  }
  counts
}

# survival's own smooth of each column of scaled Schoenfeld residuals; NULL where it has none.
schoenfeld_smooths <- function(x, y, variances, df) {
  lapply(seq_len(ncol(y)), function(k) {
    if (length(unique(x[!is.na(y[, k])])) < df) {
      return(NULL)
    }
    test <- list(x = x, y = cbind(y[, k]), var = matrix(variances[k]), transform = "identity")
    # Tied times can put two knots in one place, and survival then warns and gives no smooth.
    smooth <- tryCatch(
      plot(structure(test, class = "cox.zph"), df = df, plot = FALSE),
      warning = function(condition) NULL
    )
    if (!is.null(smooth)) {
      list(x = smooth$x, fit = smooth$y[, 1], high = smooth$y[, 2], low = smooth$y[, 3])
    }
  })
}

# lowess() runs without its robust iterations, which would pull the smooth of the skewed martingale
# residuals away from their mean.
residual_smooth <- function(x, y) {
  smooth <- stats::lowess(x, y, iter = 0)
  stats::approx(smooth$x, smooth$y, n = 200, ties = mean)
}

outcome_type <- function(model) attr(model$y, "type")
