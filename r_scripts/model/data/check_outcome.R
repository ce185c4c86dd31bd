# Refuses the outcomes that R would misread, or turn into missing values and fit regardless.

# Returns the model with a note that says what the event is.
check_outcome <- function(model) {
  outcome <- model$formula[[2]]
  if (!is_call_to(outcome, "Surv")) {
    if (model$rules$outcome == "any") {
      return(model)
    }
    data_error("The outcome must be a Surv(...), not ", formula_text(outcome), ".")
  }
  parts <- outcome_parts(outcome)
  type <- c(parts$type, "")[1]
  times <- lapply(parts[names(parts) %in% c("time", "time2")], time_values, model)
  if (startsWith(type, "interval")) {
    check_intervals(times, if (!is.null(parts$event)) evaluate_in(parts$event, model$data), model)
    return(model)
  }
  check_follow_up(times, model)
  if (is.null(parts$event)) model else check_status(parts$event, model)
}

# The arguments of a Surv() call by their meaning: with two of them, the second is the event.
outcome_parts <- function(outcome) {
  parts <- as.list(match.call(survival::Surv, outcome))[-1]
  if (!is.null(parts$type) && !is.character(parts$type)) {
    data_error("Surv() takes a time and a status, or a start, a stop and a status.")
  }
  if (is.null(parts$event) && !identical(parts$type, "interval2")) {
    parts$event <- parts$time2
    parts$time2 <- NULL
  }
  parts
}

time_values <- function(expression, model) {
  values <- evaluate_in(expression, model$data)
  if (!is.numeric(values) && !inherits(values, "difftime") && !all(is.na(values))) {
    is_date <- inherits(values, c("Date", "POSIXct"))
    data_error(
      "The time ", formula_text(expression), " must be numbers or durations, but holds ",
      listing(unique(values[!is.na(values)]), 3), ". ",
      if (is_date) "Subtract the start: Surv(end - start, ...)." else "Convert it first."
    )
  }
  as.numeric(values)
}

check_follow_up <- function(times, model) {
  chosen <- model$chosen
  for (time in times) {
    if (!has_infinite(time)) next
    refuse_rows(is.infinite(time) & chosen, "Follow-up is infinite. Censor at the last contact.")
  }
  check_time_unit(times[[length(times)]], model)
  if (!is.null(times$time2)) {
    refuse_rows(
      times$time2 <= times$time & chosen,
      "The stop time must be later than the start time. Correct or leave out these rows."
    )
  } else {
    check_sign(times$time, model)
  }
}

# survival ties any two times within 1.5e-8 of each other, however small the times themselves are.
check_time_unit <- function(time, model) {
  if (model$rules$strata == "scale" || isTRUE(time[1] > 1e-3) || any(time > 1e-3, na.rm = TRUE)) {
    return()
  }
  gaps <- diff(sort(time))
  if (any(gaps <= tie_tolerance & gaps > tie_tolerance * max(0, abs(time), na.rm = TRUE))) {
    data_error(
      "The times are so small that survival would take different ones for ties. ",
      "Use a smaller unit, as in Surv(time * 1e9, status)."
    )
  }
}

check_sign <- function(time, model, may_be_zero = FALSE) {
  if (model$rules$times == "any" || !any(time <= 0, na.rm = TRUE)) {
    return()
  }
  refuse_rows(time < 0 & model$chosen, "Follow-up is negative. Correct or leave out these rows.")
  if (model$rules$times == "positive") {
    refuse_rows(
      time == 0 & !may_be_zero & model$chosen,
      "A time of zero has no logarithm, which this distribution needs. ",
      "Shift the times, as in Surv(time + 0.5, status), or leave out these rows."
    )
  }
}

check_intervals <- function(times, status, model) {
  closed <- is.finite(times$time) & is.finite(times$time2)
  if (!is.null(status)) {
    refuse_rows(
      !is.na(status) & !status %in% 0:3 & model$chosen,
      "An interval status is 0 (right censored), 1 (event), 2 (left censored) or 3 (interval)."
    )
    closed <- closed & status == 3
  }
  backwards <- closed & times$time > times$time2
  refuse_rows(backwards & model$chosen, "An interval ends before it starts.")
  check_sign(replace(times$time, is.infinite(times$time), NA), model, may_be_zero = closed)
}

check_status <- function(expression, model) {
  is_plain <- is.name(expression) && make.names(expression) == as.character(expression)
  name <- if (is_plain) as.character(expression) else deparse1(expression, backtick = TRUE)
  if (is_plain_factor_call(expression) && is.factor(evaluate_in(expression[[2]], model$data))) {
    # factor() would drop an unused censoring level, and the first event would take its place.
    position <- Position(function(part) identical(part, expression), as.list(model$formula[[2]]))
    model$formula[[2]][[position]] <- expression[[2]]
    return(check_status(expression[[2]], model))
  }
  status <- evaluate_in(expression, model$data)
  if (is.factor(status)) {
    return(check_states(status, expression, name, model))
  }
  if (is.name(expression) && means_censored(as.character(expression))) {
    data_error(
      "Surv() takes 1 for an event, but in a column named ", name, " 1 usually means censored. ",
      "Say which: Surv(time, ", name, " == 0) if 0 is the event, or Surv(time, ", name, " == 1)."
    )
  }
  values <- distinct_values(status)
  if (is.character(status) || !all(values %in% 0:1) && !all(values %in% 1:2)) {
    ask_for_event(model, name, sort(values), "; it must be 0/1, 1/2 or boolean.")
  }
  event <- if (is.logical(status)) "TRUE" else max(1, values)
  add_note(model, "Event: ", name, if (is.name(expression) || !is.logical(status)) {
    paste(" ==", event)
  }, ".")
}

# TRUE for a column name, such as CNSR or os_censored, under which 1 is likely to mean censored.
means_censored <- function(name) {
  if (!grepl("ns", tolower(name), fixed = TRUE)) { # far quicker than the patterns
    return(FALSE)
  }
  words <- tolower(gsub("([a-z])([A-Z])", "\\1_\\2", name))
  grepl("(^|[._ ]|^is)(cnsr|censor|censored|censoring)([._ 0-9]|$)", words)
}

is_plain_factor_call <- function(expression) {
  is_call_to(expression, c("factor", "as.factor")) && length(expression) == 2
}

check_states <- function(status, expression, name, model) {
  if (is_plain_factor_call(expression)) {
    source <- evaluate_in(expression[[2]], model$data)
    if (is.character(source) || nlevels(status) <= 2) {
      values <- sort(unique(source))
      ask_for_event(model, formula_text(expression[[2]]), values, ", in no stated order.")
    }
  }
  states_levels <- is_call_to(expression, c("factor", "ordered")) &&
    !is.null(match.call(factor, expression)$levels)
  is_reversed <- function(column) {
    means_censored(column) && any(as.integer(status) %in% 1 & model$data[[column]] %in% "0")
  }
  if (!states_levels && length(column <- Find(is_reversed, all.vars(expression)))) {
    name <- formula_text(as.name(column))
    data_error(
      "Surv() takes a factor's first level for censoring, but in a column named ", name, " 0 ",
      "usually means the event. Say which: Surv(time, ", name, " == 0) for one event, or ",
      "factor(", name, ", levels = c(...)) with the code for censoring first."
    )
  }
  if (nlevels(status) <= 2 && !enters_one_state(status, expression, model)) {
    ask_for_event(model, name, levels(status), ", so which is the event?")
  }
  add_note(
    model, "Censored: ", name, " == ", listing(levels(status)[1]), ", its first level. Events: ",
    listing(levels(status)[-1], Inf), "."
  )
}

# With `istate`, two levels are censoring and one state to enter. The first is censoring if the
# formula says so, or if the second is the likelier state.
enters_one_state <- function(status, expression, model) {
  if (is.null(model$columns$istate) || nlevels(status) < 2) {
    return(FALSE)
  }
  is_state <- levels(status) %in% evaluate_in(model$columns$istate, model$data)
  is.call(expression) || !is_state[1] && !grepl(no_event_words, levels(status)[2], TRUE)
}

no_event_words <- "censor|alive|^(no|none|0)$"

ask_for_event <- function(model, name, values, problem) {
  data_error(
    "The status ", name, " holds ", listing(values), problem,
    if (is.null(model$columns$istate)) {
      paste0(
        " Name the event, as in Surv(time, ", name, " == ", listing(values[length(values)]), "). ",
        "For competing events, use a categorical, or "
      )
    } else {
      " Write "
    },
    "factor(", name, ", levels = ...), with the censoring level first."
  )
}

# The checks of the outcome that must wait until the subset and missing values have removed rows.
check_events <- function(model) {
  y <- model$y
  if (!is.Surv(y) || attr(y, "type") == "interval" || model$rules$events == "ignored") {
    return()
  }
  events <- model$events
  if (events == 0 && model$rules$events == "needed") {
    data_error("There are no events in the ", nrow(y), " rows used. Check the status's coding.")
  }
  is_cox <- model$rules$terms == "coefficients" && model$rules$strata == "baseline"
  if (nrow(y) == 1 && is_cox && length(right_variables(model))) {
    data_error(
      "Only one row is used, and a Cox model compares rows with each other. Check the subset and ",
      "the missing values."
    )
  }
  if (events == nrow(y) && length(model$formula[[2]]) > 2 && is.null(attr(y, "states"))) {
    warning("Every row is an event, and none is censored. Check the status's coding.")
  }
}

has_entry_times <- function(model) isTRUE(attr(model$y, "type") %in% c("counting", "mcounting"))

check_overlaps <- function(model) {
  id <- model$frame[["(id)"]]
  if (is.null(id) || model$rules$overlaps == "allowed" || !has_entry_times(model)) {
    return()
  }
  y <- unclass(with_ties_mended(model$y))
  id <- id[model$keep]
  groups <- if (model$rules$overlaps == "groups") curve_groups(model) else strata_of(model)
  group <- if (is.null(groups)) integer(length(id)) else as.integer(groups)
  sorted <- order(id, group, y[, 1], method = "radix")
  earlier <- sorted[-length(sorted)]
  later <- sorted[-1]
  same_subject <- id[earlier] == id[later] & group[earlier] == group[later]
  overlaps <- same_subject & y[later, 1] < y[earlier, 2]
  if (any(overlaps)) {
    data_error(
      "Intervals of one id overlap, so that subject would be at risk twice. pb.survcheck() lists ",
      "them; if they are separate units of one group, use `cluster` in place of `id`.",
      rows = which(model$keep)[sort(unique(c(earlier[overlaps], later[overlaps])))]
    )
  }
}
