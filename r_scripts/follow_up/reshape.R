# Functions that cut follow-up into pieces. Each returns the source row of every piece, so that
# Python can carry the other columns along with their own types.

# The outcome of the chosen rows, with the row number for its only covariate.
with_row_numbers <- function(model, also = list(), usable = TRUE) {
  model$data$.row <- seq_len(nrow(model$data))
  rows <- replace(rep_len(model$chosen & usable, nrow(model$data)), model$undecided, FALSE)
  if (!all(rows)) model$data <- model$data[rows, , drop = FALSE]
  model$subset <- NULL
  model$formula[[3]] <- Reduce(function(left, right) call("+", left, right), also, quote(.row))
  model
}

split_follow_up <- function(model, options) {
  check_split_size(model, options$cut)
  pieces <- run_model(with_row_numbers(model), "survSplit", options)
  if (!is.null(options$episode)) pieces[[options$episode]] <- as.integer(pieces[[options$episode]])
  with_unsplit_statuses(pieces, unclass(model$frame[[1]]))
}

# Where a time is missing, survSplit() reads memory that it never set, and may censor the row.
with_unsplit_statuses <- function(pieces, y) {
  if (anyNA(y)) {
    unsplit <- which(is.na(rowSums(y[pieces$.row, -ncol(y), drop = FALSE])))
    status <- y[pieces$.row[unsplit], ncol(y)]
    found <- pieces[[4]] # after the row, the start and the end
    pieces[[4]][unsplit] <- if (is.factor(found)) levels(found)[status + 1] else status
  }
  pieces
}

fine_gray_rows <- function(model, options) {
  states <- attr(model$y, "states")
  if (is.null(states)) {
    data_error("finegray() needs competing events: a categorical status, censoring level first.")
  }
  if (!is.null(options$etype) && !options$etype %in% states) {
    option_error("etype=", listing(options$etype), " is not one of ", listing(states, Inf), ".")
  }
  strata <- Filter(function(variable) is_call_to(variable, "strata"), right_variables(model))
  weights <- model$frame[["(weights)"]]
  model$columns$weights <- NULL # with strata, finegray() would take them from the wrong rows
  usable <- !is.na(model$frame[[1]]) &
    stats::complete.cases(model$frame[c(1, attr(attr(model$frame, "terms"), "specials")$strata)])
  check_fine_gray_size(model, usable, match(c(options$etype, states)[1], states))
  numbered <- with_row_numbers(model, strata, usable)
  scope <- list2env(list(finegray = quick_finegray), formula_scope(numbered$data))
  pieces <- eval(model_call(numbered, "finegray", options), scope)
  weight <- paste0(options$prefix, "wt")
  if (!is.null(weights)) {
    stops <- pieces[[paste0(options$prefix, "stop")]]
    used <- replace(usable & model$chosen & !is.na(weights), model$undecided, FALSE)
    change <- censoring_reweighted(model, which(used), pieces$.row, stops)
    pieces[[weight]] <- pieces[[weight]] * change * weights[pieces$.row]
  }
  if (any(!usable & model$chosen)) {
    warning(sum(!usable & model$chosen), " rows with a missing outcome or stratum are left out.")
  }
  pieces
}

# finegray() estimates the censoring curve without the case weights. This gives each piece's
# correction: the weighted probability of staying uncensored from the end of its `source` row to its
# `stop`, divided by the unweighted probability.
censoring_reweighted <- function(model, rows, source, stop) {
  weights <- model$frame[["(weights)"]]
  change <- rep(1, length(source))
  if (length(unique(weights[rows])) == 1) {
    return(change)
  }
  y <- unclass(with_ties_mended(model$frame[[1]][rows]))
  id <- if (ncol(y) == 3) model$frame[["(id)"]][rows] else rows
  exit <- y[, ncol(y) - 1]
  if (ncol(y) == 3 && max(stats::ave(y[, 1], id, FUN = min)) >= min(exit)) {
    option_error("survival cannot allow for weights in a Fine and Gray model with delayed entry.")
  }
  # Times are replaced by ranks, so that a censoring can be put just after events at the same time.
  times <- sort(unique(c(y[, -ncol(y)], stop)))
  is_event <- y[, ncol(y)] != 0
  spans <- cbind(
    if (ncol(y) == 3) match(y[, 1], times), match(exit, times) - is_event / 2,
    !is_event & exit == stats::ave(exit, id, FUN = max)
  )
  stratum <- strata_in(model$frame)[rows]
  stratum <- if (is.null(stratum)) rep(1L, length(rows)) else match(stratum, unique(stratum))
  source <- match(source, rows)
  from <- match(exit, times)[source]
  to <- pmax(match(stop, times), from)
  members <- positions_by_code(stratum)
  for (pieces in Filter(length, positions_by_code(stratum[source]))) {
    group <- members[[stratum[source[pieces[1]]]]]
    staying <- function(weights) {
      steps <- baseline_steps(spans[group, , drop = FALSE], weights, 1 + 0 * weights, FALSE)
      curve <- c(1, cumprod(1 - rowsum(steps$hazard, steps$time)))
      before <- function(rank) curve[findInterval(rank - 0.25, unique(steps$time)) + 1]
      before(to[pieces]) / before(from[pieces])
    }
    change[pieces] <- staying(weights[rows[group]]) / staying(rep(1, length(group)))
  }
  change
}
