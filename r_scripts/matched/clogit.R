# Conditional logistic regression is a Cox model in which each matched set is a stratum, and
# everybody has the same time.

as_one_time <- function(case) bquote(Surv(rep(1, length(.(case))), .(case)))

# The outcome of a formula, as the user writes it or as cox_formula() has restated it.
case_of <- function(text) {
  outcome <- parse_formula(text)[[2]]
  if (!is_call_to(outcome, c("Surv", "Surv2"))) {
    return(outcome)
  }
  if (length(outcome) != 3 || !identical(outcome, as_one_time(outcome[[3]]))) {
    data_error("clogit() takes no times. Write case ~ exposure + strata(set).")
  }
  outcome[[3]]
}

with_outcome <- function(text, outcome) formula_text(call("~", outcome, parse_formula(text)[[3]]))

restated_formulas <- function(text) {
  case <- case_of(text)
  list(
    cox = with_outcome(text, as_one_time(case)), shown = with_outcome(text, case),
    case = formula_text(call("~", case, 1))
  )
}

# `model` has the cases alone for its outcome.
check_cases <- function(model) {
  values <- unique(model$y)
  is_binary <- is.numeric(values) && (all(values %in% 0:1) || all(values %in% 1:2))
  if (!is.logical(values) && !is_binary) {
    name <- formula_text(model$formula[[2]])
    data_error(
      "The outcome ", name, " holds ", listing(sort(values)), "; it must be 0/1, 1/2 or boolean. ",
      "Name the cases, as in ", name, " == ", listing(max(as.vector(values))), " ~ exposure."
    )
  }
}

check_matched_sets <- function(model, ties) {
  if (!has_special(model, "strata")) {
    data_error("Name the matched sets, as in case ~ exposure + strata(set).")
  }
  if (ties == "exact" && (length(model$columns) || has_special(model, "cluster"))) {
    option_error(
      "The exact method has no weights or clusters. Use method=\"efron\", which is the same ",
      "where each set has one case."
    )
  }
  sets <- as.integer(strata_of(model))
  is_case <- model$y[, 2] == 1
  if (!any(sets[is_case] %in% sets[!is_case])) {
    data_error("No matched set has both a case and a control.")
  }
}
