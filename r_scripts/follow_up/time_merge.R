# (start, stop] rows from events and measurements. survival's tmerge() is given every time as a
# number, since it fails on timestamps and mixes the units of durations.

is_new_column <- function(code) {
  term <- parse_one(code, "expression")
  is_call_to(term, c("event", "cumevent", "tdc", "cumtdc")) && length(term) > 1
}

# `span` has any tstart and tstop, as code or as a value. `memory` is what an earlier call left: the
# names of its time, event and covariate columns.
merge_in_time <- function(base, updates, id, terms, span, options, memory) {
  updates[] <- lapply(updates, duration_in_days)
  base$.row <- seq_len(nrow(base)) # also, tmerge() fails on a first frame of one column
  terms <- lapply(terms, function(code) {
    match.call(function(time, ...) NULL, parse_one(code, "expression"))
  })
  span <- lapply(span, function(end) if (is.character(end)) parse_one(end, "expression") else end)
  times <- lapply(c(span, lapply(terms, `[[`, "time")), evaluate_in_days, updates)
  ends <- as.character(memory$names[c("tstartname", "tstopname")])
  clock <- shared_clock(c(base[ends], times), has_start = length(ends) || !is.null(span$tstart))
  base[ends] <- lapply(base[ends], clock$as_number)
  times <- lapply(times, clock$as_number)
  arguments <- lapply(times[names(span)], function(end) {
    if (length(end) == 1) rep(end, nrow(updates)) else end
  })
  for (name in names(terms)) {
    arguments[[name]] <- `[[<-`(counting_days(terms[[name]], updates), "time", times[[name]])
  }
  options$delay <- duration_in_days(options$delay)
  if (is.numeric(options$delay)) options$delay <- options$delay * clock$day
  arguments$options <- if (length(options)) options
  given <- list(base = as_merged(base, memory), updates = updates, tmerge = quick_tmerge)
  call <- as.call(c(quote(tmerge), quote(base), quote(updates), id = as.name(id), arguments))
  merged <- evaluated_strictly(eval(call, list2env(given, parent = formula_scope(NULL))))
  left <- attr(merged, "tm.retain")
  rows <- list2DF(c(merged))
  for (name in left$tname[c("tstartname", "tstopname")]) rows[[name]] <- clock$as_time(rows[[name]])
  list(
    rows = rows, counts = attr(merged, "tcount"), names = left$tname,
    events = as.character(left$tevent$name), covariates = as.character(left$tdcvar)
  )
}

# The frame as the earlier call of tmerge() returned it.
as_merged <- function(base, memory) {
  if (is.null(memory)) {
    return(base)
  }
  events <- stats::setNames(nm = as.character(memory$events))
  censored <- function(x) if (is.factor(x)) levels(x)[1] else vector(typeof(x), 1)
  structure(base, class = c("tmerge", "data.frame"), tm.retain = list(
    tname = memory$names, n = nrow(base), tdcvar = as.character(memory$covariates),
    tevent = list(name = unname(events), censor = lapply(base[events], censored))
  ))
}

# How the named `times` become numbers and come back, and the length of a `day` in those numbers.
shared_clock <- function(times, has_start) {
  times <- Filter(function(x) !all(is.na(x)), times)
  kinds <- unlist(Map(kind_of_time, times, names(times)))
  if (any(kinds != kinds[1])) {
    other <- which(kinds != kinds[1])[1]
    data_error(
      "The times of ", names(times)[1], " are ", kinds[1], ", but those of ", names(times)[other],
      " are ", kinds[other], ". Make them alike: subtract the start, as in visit - entry, or ",
      "convert a column, as with pd.to_datetime() or .dt.date."
    )
  }
  first <- if (length(times)) times[[1]]
  is_calendar <- inherits(first, c("Date", "POSIXt"))
  if (is_calendar && !has_start) {
    data_error(
      "The times of ", names(times)[1], " are ", kinds[1], ", so follow-up cannot start at 0. ",
      "Give tstart and tstop, as in tstart=\"entry\", tstop=\"exit\", or subtract the start."
    )
  }
  if (inherits(first, "POSIXlt")) first <- as.POSIXct(first)
  list(
    as_number = function(x) if (is.object(x)) as.numeric(duration_in_days(x)) else x,
    as_time = function(x) if (is_calendar) `attributes<-`(x, attributes(first[1])) else x,
    day = if (inherits(first, "POSIXt")) seconds_in_day else 1
  )
}

kind_of_time <- function(x, name) {
  if (inherits(x, "POSIXt")) {
    is_naive <- c(attr(x, "tzone"), "")[1] %in% c("", "GMT")
    if (is_naive) "timestamps" else "timestamps with a time zone"
  } else if (inherits(x, "Date")) {
    refuse_rows(
      unclass(x) != trunc(unclass(x)), "The times of ", name, " are dates with a part of a day, ",
      "which a date cannot keep. Round them, or make the columns timestamps with pd.to_datetime()."
    )
    "dates"
  } else if (is.numeric(x) || is.logical(x) || inherits(x, "difftime")) {
    "numbers or durations"
  } else {
    data_error(
      "The times of ", name, " must be numbers, durations or dates, but are ",
      listing(unique(x[!is.na(x)]), 3), ". Convert them first, as with pd.to_datetime()."
    )
  }
}
