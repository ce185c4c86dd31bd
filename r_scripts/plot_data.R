# What the plots need from R besides the results themselves.

curve_origin <- function(fit) c(fit$start.time, fit$t0, min(0, fit$time))[1]

# For each row of the fit: was its event seen, at a known time?
observed_events <- function(fit) {
  y <- if (is.null(fit$y)) stats::model.response(stats::model.frame(fit)) else fit$y
  as.numeric(unclass(y)[, ncol(y)] == 1)
}

# The levels of each factor that is a term by itself, with their numbers of rows and events.
factor_levels <- function(model) {
  terms <- attr(model$frame, "terms")
  variables <- rownames(attr(terms, "factors"))
  specials <- unlist(attr(terms, "specials"))
  alone <- setdiff(which(variables %in% attr(terms, "term.labels")), specials)
  y <- unclass(model$y)
  found <- lapply(stats::setNames(alone, variables[alone]), function(position) {
    x <- kept(model, model$frame[[position]])
    if (!is.null(dim(x)) || !(is.factor(x) || is.logical(x) || is.character(x))) {
      return(NULL)
    }
    x <- as.factor(x)
    if (nlevels(x) > 1) {
      events <- tabulate(x[y[, ncol(y)] > 0], nlevels(x))
      data.frame(level = levels(x), n = tabulate(x, nlevels(x)), events = events)
    }
  })
  Filter(Negate(is.null), found)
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

# No robust iterations: martingale residuals are skewed, and it is their mean that should be zero.
residual_smooth <- function(x, y) {
  smooth <- stats::lowess(x, y, iter = 0)
  stats::approx(smooth$x, smooth$y, n = 200, ties = mean)
}

outcome_type <- function(model) attr(model$y, "type")
