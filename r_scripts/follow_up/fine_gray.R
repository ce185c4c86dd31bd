# The weighted rows of a Fine and Gray model. As in reshape.R, each has its source `.row`.

fine_gray_rows <- function(model, options) {
  states <- attr(model$y, "states")
  if (is.null(states)) {
    data_error("finegray() needs competing events: a categorical status, censoring level first.")
  }
  if (!is.null(options$etype) && !options$etype %in% states) {
    option_error("etype=", listing(options$etype), " is not one of ", listing(states, Inf), ".")
  }
  event <- match(c(options$etype, states)[1], states)
  weights <- model$frame[["(weights)"]]
  usable <- stats::complete.cases(model$frame[[1]], strata_in(model$frame), weights)
  check_fine_gray_size(model, usable, event)
  rows <- which(replace(usable & model$chosen, model$undecided, FALSE))
  pieces <- fine_gray_pieces(model, rows, event, options)
  if (!is.null(weights)) { # with strata, finegray() would take them from the wrong rows
    weight <- paste0(options$prefix, "wt")
    if (any(weights[rows] != weights[rows[1]])) {
      stops <- pieces[[paste0(options$prefix, "stop")]]
      pieces[[weight]] <- staying_uncensored(model, rows, pieces$.row, stops)
    }
    own <- weights[pieces$.row]
    pieces[[weight]] <- replace(pieces[[weight]] * own, own == 0, 0)
  }
  lost <- sum(!usable & model$chosen)
  if (lost) warning(lost, " rows with a missing outcome, stratum or weight are left out.")
  pieces
}

# finegray() searches all its rows for each stratum's, so it is given only this many strata at once.
strata_at_once <- 25L

# The pieces of `rows`, without case weights. A stratum that lacks the `event` has none.
fine_gray_pieces <- function(model, rows, event, options) {
  y <- with_ties_mended(model$frame[[1]][rows])
  has_event <- y[, ncol(y)] == event
  if (!any(has_event)) {
    data_error("No row has the event ", listing(attr(y, "states")[event]), ". Check `etype`.")
  }
  stratum <- strata_in(model$frame)[rows]
  stratum <- if (is.null(stratum)) rep(1L, length(rows)) else as.integer(stratum)
  id <- model$frame[["(id)"]][rows]
  # Whether entry is delayed is decided on all strata together.
  size <- if (ncol(y) == 3) max(stratum) else strata_at_once
  batches <- positions_by_code((stratum - 1L) %/% size + 1L)
  formula <- eval(quote(y ~ .row + strata(stratum)), formula_scope(NULL))
  call <- as.call(c(quote(quick_finegray), formula, quote(batch), options, timefix = FALSE))
  if (!is.null(id)) call$id <- quote(id)
  run <- function(i) {
    # finegray() looks for delayed entry in the wrong rows, unless they are sorted.
    if (ncol(y) == 3 && !is.null(id)) i <- i[order(id[i], y[i, 2])]
    batch <- list(y = y[i], .row = rows[i], stratum = stratum[i])
    batch$id <- id[i]
    eval(call, list(batch = as_frame(batch, names(batch), length(i))))
  }
  pieces <- do.call(stacked_frames, lapply(Filter(function(i) any(has_event[i]), batches), run))
  if (ncol(y) == 3) {
    pieces <- frame_rows(pieces, order(stratum[match(pieces$.row, rows)], pieces$.row))
  }
  if (ncol(y) == 2 && min(y[, 1]) == 0) { # finegray() then starts everyone earlier
    pieces[[paste0(options$prefix, "start")]][!duplicated(pieces$.row)] <- -1
  }
  pieces
}

# finegray() estimates the censoring curve without the case weights. This gives each piece the
# weighted probability of staying uncensored from the end of its `source` row to its `stop`.
staying_uncensored <- function(model, rows, source, stop) {
  weights <- model$frame[["(weights)"]][rows]
  y <- unclass(with_ties_mended(model$frame[[1]][rows]))
  exit <- y[, ncol(y) - 1]
  is_event <- y[, ncol(y)] != 0
  is_censored <- !is_event
  if (ncol(y) == 3) {
    id <- model$frame[["(id)"]][rows]
    if (max(stats::ave(y[, 1], id, FUN = min)) >= min(exit)) {
      option_error("survival cannot allow for weights in a Fine and Gray model with delayed entry.")
    }
    is_censored <- is_censored & exit == stats::ave(exit, id, FUN = max)
  }
  # Times are replaced by ranks, so that a censoring can be put just after events at the same time.
  times <- sort(unique(c(y[, -ncol(y)], stop)))
  ends <- match(exit, times)
  spans <- cbind(if (ncol(y) == 3) match(y[, 1], times), ends - is_event / 2, is_censored)
  stratum <- strata_in(model$frame)[rows]
  stratum <- if (is.null(stratum)) rep(1L, length(rows)) else match(stratum, unique(stratum))
  source <- match(source, rows)
  from <- ends[source]
  to <- pmax(match(stop, times), from)
  members <- positions_by_code(stratum)
  staying <- numeric(length(source))
  for (pieces in Filter(length, positions_by_code(stratum[source]))) {
    i <- members[[stratum[source[pieces[1]]]]]
    steps <- baseline_steps(spans[i, , drop = FALSE], weights[i], rep(1, length(i)), FALSE)
    curve <- c(1, cumprod(1 - rowsum(steps$hazard, steps$time, reorder = FALSE)))
    censorings <- unique(steps$time)
    before <- function(rank) curve[findInterval(rank - 0.25, censorings) + 1]
    staying[pieces] <- before(to[pieces]) / before(from[pieces])
  }
  staying
}
