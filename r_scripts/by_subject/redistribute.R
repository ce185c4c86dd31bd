# Redistribute-to-the-right weights: each censored subject's weight goes to those still at risk.
#
# survival's rttright() is not called, since for (start, stop] data at given times it weights a
# subject's last row at every time, also after censoring.

redistributed_weights <- function(model, times, renorm, timefix) {
  if (!attr(model$y, "type") %in% c("right", "mright", "counting", "mcounting")) {
    option_error("rttright() needs right-censored times.")
  }
  check_curves_request(model, list())
  cells <- as.numeric(nrow(model$y)) * max(1, length(times))
  cause <- paste("The weights would be", count_text(cells), "numbers")
  check_limit(cells, model$limits, "max_cells", cause, "Ask for fewer times.")
  rows <- subject_rows(model, if (timefix) with_ties_mended(model$y) else model$y)
  if (timefix && length(times)) times <- tied_to(times, rows$stop)
  values <- matrix(0, nrow(rows), max(1, length(times)))
  for (at in split(seq_len(nrow(rows)), rows$group, drop = TRUE)) {
    total <- if (renorm) sum(rows$weight[at][rows$is_last[at]]) else 1
    values[at, ] <- weights_in_group(rows[at, ], times) / total
  }
  c(describe_rows(model), list(values = values))
}

# Each subject's first row starts at -Inf, so that it holds the weight until follow-up begins.
subject_rows <- function(model, y) {
  y <- unclass(y)
  id <- kept(model, model$frame[["(id)"]])
  if (ncol(y) == 3 && is.null(id)) option_error("With (start, stop] data rttright() needs `id`.")
  group <- curve_groups(model)
  rows <- data.frame(
    id = if (is.null(id)) seq_len(nrow(y)) else id, start = if (ncol(y) == 3) y[, 1] else -Inf,
    stop = y[, ncol(y) - 1], is_event = y[, ncol(y)] > 0, weight = weights_of(model),
    group = if (is.null(group)) 1L else as.integer(group)
  )
  sorted <- order(rows$id, rows$stop)
  before <- replace(sorted, sorted, c(NA, sorted[-length(sorted)]))
  before[sorted[!duplicated(rows$id[sorted])]] <- NA
  refuse <- function(is_wrong, ...) {
    refuse_rows(seq_along(model$keep) %in% which(model$keep)[which(is_wrong)], ...)
  }
  refuse(
    rows$start != ifelse(is.na(before), min(rows$start), rows$stop[before]),
    "These weights need everybody to start at one time, and each later row of an id to start ",
    "where the one before it stopped."
  )
  refuse(
    rows$weight != rows$weight[before] | rows$group != rows$group[before],
    "A subject's weight and group must be the same in all its rows."
  )
  rows$start[is.na(before)] <- -Inf
  rows$is_last <- !seq_len(nrow(rows)) %in% before
  rows
}

weights_in_group <- function(rows, times) {
  ends <- rows[rows$is_last, ]
  time <- sort(unique(ends$stop))
  sums <- rowsum(ends$weight * cbind(1, !ends$is_event), match(ends$stop, time))
  later <- sum_of_later(sums[, 1])
  # An event comes before a censoring at the same time.
  staying <- c(1, cumprod(ifelse(sums[, 2] > 0, later / (later + sums[, 2]), 1)))
  uncensored_until <- function(t) staying[findInterval(t, time, left.open = TRUE) + 1]
  final <- ifelse(rows$is_last & rows$is_event, rows$weight / uncensored_until(rows$stop), 0)
  if (!length(times)) {
    return(final)
  }
  vapply(times, function(t) {
    at_risk <- rows$start < t & t <= rows$stop
    ifelse(at_risk, rows$weight / uncensored_until(t), final * (rows$stop < t))
  }, final)
}
