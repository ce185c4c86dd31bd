# The levels of categorical terms, settled once the complete rows are known.

# Gives each categorical variable the levels that its rows use, in our order.
settle_levels <- function(model) {
  variables <- as.list(attr(attr(model$frame, "terms"), "variables"))[-1]
  is_category <- variable_classes(model) %in% c("factor", "ordered", "character")
  for (i in which(is_category[seq_along(variables)])) {
    value <- .subset2(model$frame, i)
    variable <- variables[[i]]
    if (i == 1 || is_call_to(variable, c("strata", "cluster")) || is_frailty(variable)) next
    wanted <- wanted_levels(variable, value, model)
    if (length(wanted) < 2 && model$purpose %in% regressions) {
      data_error(
        names(model$frame)[i], " is ", listing(wanted), " in every row used, so it has no effect ",
        "to estimate. Take it out of the formula."
      )
    }
    if (!identical(wanted, levels(as.factor(value)))) {
      model <- impose_levels(model, variable, wanted)
    }
  }
  model
}

wanted_levels <- function(variable, value, model) {
  made_from_text <- is.character(value) ||
    is_call_to(variable, c("factor", "as.factor")) && length(variable) == 2 &&
      is.character(evaluate_in(variable[[2]], model$data))
  value <- as.factor(value)
  # In a multi-state model a row that misses one transition's covariate still counts for others.
  rows <- if (length(model$transitions)) model$chosen else model$keep
  used <- levels(value)
  if (model$purpose %in% regressions) used <- used[tabulate(value[rows], nlevels(value)) > 0]
  if (made_from_text) text_order(used) else used
}

# Changes the column where that is safe, so that the term keeps its name.
impose_levels <- function(model, variable, levels) {
  model$is_stale <- TRUE
  inner <- variable
  if (is_call_to(variable, c("factor", "as.factor", "ordered")) && length(variable) == 2) {
    inner <- variable[[2]]
  }
  used <- all.vars(call("~", model$formula[[2]], right_side(model)), unique = FALSE)
  if (is.name(variable) || is.name(inner) && sum(used == as.character(inner)) == 1) {
    return(add_step(model, levels_step(as.character(inner), levels, NA)))
  }
  rewrite_model(model, function(found) {
    if (identical(found, variable)) call("factor", variable, levels = levels) else found
  })
}
