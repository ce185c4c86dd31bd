# Timestamps and durations in the code that tmerge(), `rmap` and tcut() are given. pandas keeps
# dates as timestamps, which R counts in seconds, while follow-up is counted in days.

duration_in_days <- function(x) if (inherits(x, "difftime")) as.numeric(x, units = "days") else x

# The expression, where sums and differences of timestamps count days, as those of dates do.
counting_days <- function(expression, data) {
  has_stamps <- any(vapply(data, inherits, NA, "POSIXt"))
  rewrite_calls(expression, function(call) {
    is_sum <- has_stamps && is_call_to(call, c("+", "-")) && length(call) == 3
    if (is_sum) as.call(c(day_arithmetic, as.list(call))) else with_unit_of_days(call)
  })
}

day_arithmetic <- function(operator, a, b) {
  stamps <- Find(function(x) inherits(x, "POSIXt"), list(a, b))
  if (is.null(stamps) || !is.numeric(a) && !is.numeric(b)) {
    found <- operator(a, b)
    if (inherits(a, "POSIXt") && inherits(b, "POSIXt")) units(found) <- "days"
    return(found)
  }
  in_seconds <- function(x) if (is.numeric(x)) x * seconds_in_day else x
  found <- operator(in_seconds(a), in_seconds(b))
  refuse_rows(
    as.POSIXlt(found)$isdst != as.POSIXlt(stamps)$isdst & !is.na(found),
    "Days added to these timestamps cross a change of the clocks, and so could end at either of ",
    "two hours. Drop the time zone first, with .dt.tz_localize(None)."
  )
  found
}

# The value of `expression`, in which a duration is in days.
evaluate_in_days <- function(expression, data) {
  for (i in which(vapply(data, inherits, NA, "difftime"))) units(data[[i]]) <- "days"
  evaluated_strictly(evaluate_in(counting_days(expression, data), data))
}

# pyears() would read a date as that many days of follow-up, and a timestamp as seconds.
check_dates_in_totals <- function(model) {
  holds <- function(expression, kinds) inherits(evaluate_in(expression, model$data), kinds)
  outcome <- model$formula[[2]]
  time <- if (is_call_to(outcome, "cbind")) outcome[[2]] else outcome
  if (!is.Surv(model$y) && holds(time, c("Date", "POSIXt"))) {
    data_error(
      "Follow-up is a length of time, but ", formula_text(time), " holds dates. ",
      "Subtract the start, as in end - start."
    )
  }
  for (variable in Filter(function(one) is_call_to(one, "tcut"), frame_variables(model))) {
    given <- match.call(survival::tcut, variable)
    stamps <- Find(function(one) holds(one, "POSIXt"), c(given$x, given$breaks))
    if (!is.null(stamps) && is.null(given$scale)) {
      data_error(
        formula_text(stamps), " holds timestamps, which tcut() would count in seconds. For days, ",
        "make the column dates with .dt.date, and write the breaks as ",
        "as.Date(c(\"2000-01-01\", \"2010-01-01\"))."
      )
    }
  }
}
