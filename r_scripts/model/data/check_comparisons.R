# Refuses a comparison of a text or categorical column with a value that was plainly mistyped.
# R would find no row equal, and go on with no events, an empty group or the wrong rows.

comparison_operators <- c("==", "!=", "%in%", "<", "<=", ">", ">=")

check_comparisons <- function(model) {
  check_in <- function(expression, is_outcome) {
    if (any(comparison_operators %in% all.names(expression))) {
      rewrite_calls(expression, function(call) check_comparison(call, model$data, is_outcome))
    }
  }
  check_in(model$formula[[2]], TRUE)
  check_in(right_side(model), FALSE)
  check_in(model$subset, FALSE)
  check_blank_matches(model)
}

check_comparison <- function(call, data, is_outcome) {
  sides <- if (is_call_to(call, comparison_operators)) as.list(call)[-1]
  is_constant <- lengths(lapply(sides, all.vars)) == 0
  if (sum(is_constant) != 1) {
    return(call)
  }
  column <- evaluate_in(sides[!is_constant][[1]], data)
  if (!is.factor(column) && !is.character(column)) {
    return(call)
  }
  held <- if (is.factor(column)) levels(column) else text_order(unique(column[!is.na(column)]))
  wanted <- as.character(evaluate_in(sides[is_constant][[1]], NULL))
  by_size <- !is_call_to(call, c("==", "!=", "%in%"))
  absent <- setdiff(wanted, c(held, NA, blank_levels(wanted)))
  others <- setdiff(held, wanted)
  alike <- others[plain_spelling(others) %in% plain_spelling(absent)]
  # A subgroup may lack a value, so an absent one is a mistake only in these cases.
  is_mistake <- if (by_size) {
    is.ordered(column)
  } else {
    length(alike) || is_outcome && length(held) > 1 && !any(wanted %in% held)
  }
  if (length(absent) && is_mistake) {
    data_error(
      "In ", formula_text(call), ", no row has the value ", listing(absent), ". ",
      if (length(alike)) paste0("Did you mean ", listing(alike), "? "), "The values are ",
      listing(held[order(utils::adist(absent[1], held, partial = TRUE, ignore.case = TRUE))]),
      ". If it is right that no row has it, make the column a categorical with that level."
    )
  }
  call
}

# Without letter case, spaces, punctuation or a leading code, as in "1:DECEASED".
plain_spelling <- function(text) {
  uncoded <- sub("^\\s*[0-9]+\\s*[-:=.)]\\s*(?=\\pL)", "", tolower(text), perl = TRUE)
  gsub("[\\s_;:'\"()]|(?<=\\pL)([.,]|-(?=\\pL))", "", uncoded, perl = TRUE)
}
