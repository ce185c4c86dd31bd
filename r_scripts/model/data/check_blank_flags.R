# A blank flag is missing here, so SAFFL != "N" would drop rows that SAS keeps. A trial's population
# must not depend on which was meant.

# A row that lacks one of the `needed` columns is dropped either way.
check_blank_flags <- function(model, needed = model$frame) {
  rows <- model$undecided
  if (length(rows)) rows <- rows[stats::complete.cases(needed)[rows]]
  if (!length(rows)) {
    return(invisible())
  }
  data <- model$data
  is_open <- function(x) (is.character(x) || is.factor(x)) && anyNA(x[rows])
  flags <- Filter(function(name) is_open(data[[name]]), all.vars(model$subset))
  for (name in flags) {
    if (is.factor(data[[name]])) levels(data[[name]]) <- c(levels(data[[name]]), "")
    data[[name]][is.na(data[[name]])] <- ""
  }
  count <- sum(evaluate_in(model$subset, data)[rows], na.rm = TRUE)
  if (count > 0) {
    data_error(
      toString(flags), " is blank in ", count_text(count), " of the rows, which SAS would keep in ",
      "the subset and R would drop. Say which you mean, as in !is.na(", flags[1], ") & ... to ",
      "drop them, or is.na(", flags[1], ") | ... to keep them."
    )
  }
}

# `%in%` is never missing, so no row is undecided: FLAG %in% c("", "N") would just miss the blanks.
check_blank_matches <- function(model) {
  rewrite_calls(model$subset, function(call) {
    is_listed <- is_call_to(call, "%in%") && !length(all.vars(call[[3]]))
    wanted <- if (is_listed) evaluate_in(call[[3]], NULL)
    asks_for_blanks <- is.character(wanted) && length(blank_levels(wanted)) && !anyNA(wanted)
    if (asks_for_blanks && anyNA(evaluate_in(call[[2]], model$data))) {
      data_error(
        "Blank text is missing, so ", formula_text(call), " does not match the blank rows. Write ",
        "NA in place of the blank."
      )
    }
    call
  })
}
