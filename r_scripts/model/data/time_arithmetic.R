# Sums and differences of dates and timestamps in a formula or subset.

# Puts differences of times in days. R would choose the unit from the smallest difference.
differences_in_days <- function(model) {
  time_classes <- c("Date", "POSIXct")
  if (!any(vapply(unclass(model$data), inherits, NA, time_classes))) {
    return(model)
  }
  notes <- character()
  in_days <- function(call) {
    if (!is_call_to(call, c("+", "-", "difftime")) || length(call) != 3) {
      return(call)
    }
    ends <- lapply(as.list(call)[-1], quiet_values, model$data)
    if (!all(vapply(ends, inherits, NA, time_classes))) {
      notes <<- c(notes, checked_shift(call, ends))
      return(call)
    }
    notes <<- c(notes, paste0(formula_text(call), " is a duration, counted in days."))
    if (!any(vapply(ends, inherits, NA, "POSIXct"))) {
      return(call)
    }
    as.call(c(quote(difftime), as.list(call)[-1], units = "days"))
  }
  model$subset <- rewrite_calls(model$subset, in_days)
  model <- rewrite_model(model, function(variable) rewrite_calls(variable, in_days))
  add_note(model, notes)
}

# R adds a number to a timestamp as seconds, but pandas keeps dates as timestamps too. Gives a note,
# or stops where the timestamps are dates and the number is not whole days of seconds.
checked_shift <- function(call, ends) {
  stamps <- Find(function(x) inherits(x, "POSIXct"), ends)
  shift <- Find(is.numeric, ends)
  if (is.null(stamps) || is.null(shift)) {
    return(NULL)
  }
  is_midnight <- format(unique(stamps), "%T") == "00:00:00"
  if (all(is_midnight, na.rm = TRUE) && any(shift %% 86400 != 0, na.rm = TRUE)) {
    data_error(
      "In ", formula_text(call), ", R would count the number in seconds, since the dates are ",
      "timestamps. Give its unit, as in entry + as.difftime(30, units = \"days\"), or make the ",
      "columns dates with .dt.date."
    )
  }
  paste0("In ", formula_text(call), ", the number counts seconds.")
}
