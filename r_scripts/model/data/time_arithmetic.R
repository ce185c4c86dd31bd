# Sums and differences of dates and timestamps in a formula or subset.

seconds_in_day <- 86400

# Puts differences of times in days. R would choose the unit from the smallest difference.
differences_in_days <- function(model) {
  time_classes <- c("Date", "POSIXct")
  called <- c(all.names(model$formula), all.names(model$subset))
  makes_times <- c("difftime", "as.POSIXct") %in% called
  if (!any(makes_times, vapply(unclass(model$data), inherits, NA, time_classes))) {
    return(model)
  }
  notes <- character()
  in_days <- function(call) {
    given <- call
    if (is_call_to(call, c("+", "-")) && length(call) == 3) {
      ends <- lapply(as.list(call)[-1], quiet_values, model$data)
      check_shift(call, ends)
      if (!all(vapply(ends, inherits, NA, time_classes))) {
        return(call)
      }
      if (any(vapply(ends, inherits, NA, "POSIXct"))) call[[1]] <- quote(difftime)
    } else if (!lacks_unit(call)) {
      return(call)
    }
    notes <<- c(notes, paste0(formula_text(given), " is a duration, counted in days."))
    with_unit_of_days(call)
  }
  model$subset <- rewrite_calls(model$subset, in_days)
  model <- rewrite_model(model, function(variable) rewrite_calls(variable, in_days))
  add_note(model, notes)
}

lacks_unit <- function(call) {
  is_call_to(call, "difftime") && is.null(match.call(difftime, call)$units)
}

with_unit_of_days <- function(call) {
  if (lacks_unit(call)) call$units <- "days"
  call
}

# R adds a number to a timestamp as seconds, but pandas keeps dates as timestamps too. Only whole
# hours, and numbers that are too large for days, are surely meant so.
check_shift <- function(call, ends) {
  shift <- if (any(vapply(ends, inherits, NA, "POSIXct"))) Find(is.numeric, ends)
  if (any(shift %% 3600 != 0, na.rm = TRUE) && all(abs(shift) < seconds_in_day, na.rm = TRUE)) {
    data_error(
      "In ", formula_text(call), ", R would count the number in seconds, since it is added to ",
      "timestamps. Give its unit, as in entry + as.difftime(30, units = \"days\"), or make the ",
      "columns dates with .dt.date."
    )
  }
}
