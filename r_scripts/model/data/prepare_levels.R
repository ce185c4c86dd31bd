# The levels of categorical terms, settled once the complete rows are known.
#
# A term keeps its name where its column can be changed. No change may alter what another term,
# the subset or the weights make of that column.

# Gives each categorical variable the levels that its rows use, in our order.
settle_levels <- function(model) {
  if (!any(variable_classes(model) %in% c("factor", "ordered", "character"))) {
    return(model)
  }
  # Columns first, since a term such as relevel(x, "b") takes its levels from one.
  for (is_column in c(TRUE, FALSE)) {
    before <- model[c("steps", "formula", "transitions")]
    variables <- frame_variables(model)
    is_category <- variable_classes(model) %in% c("factor", "ordered", "character")
    for (i in which(is_category[seq_along(variables)] & seq_along(variables) > 1)) {
      if (is.name(variables[[i]]) == is_column) model <- settle_variable(model, variables[[i]], i)
    }
    if (!identical(before, model[names(before)])) model <- with_frame(model)
  }
  model
}

frame_variables <- function(model) as.list(attr(attr(model$frame, "terms"), "variables"))[-1]

settle_variable <- function(model, variable, position) {
  value <- .subset2(model$frame, position)
  if (is_call_to(variable, "cluster") || is_frailty(variable)) {
    return(model)
  }
  if (is_call_to(variable, "strata")) {
    return(settle_strata(model, variable, value))
  }
  wanted <- wanted_levels(variable, value, model)
  if (length(wanted) < 2 && model$rules$terms == "coefficients") {
    data_error(
      names(model$frame)[position], " is ", listing(wanted), " in every row used, so it has no ",
      "effect to estimate. Take it out of the formula."
    )
  }
  loses_order <- is.name(variable) && is.ordered(value) && model$rules$terms == "coefficients"
  if (identical(wanted, levels(as.factor(value))) && !loses_order) {
    model
  } else if (is.name(variable)) {
    recode_column(model, as.character(variable), wanted)
  } else {
    recode_term(model, variable, wanted)
  }
}

# An empty stratum matters only where it would get a scale, an interaction or multi-state curves.
settle_strata <- function(model, variable, value) {
  has_states <- !is.null(attr(.subset2(model$frame, 1), "states"))
  matters <- model$rules$strata == "scale" || model$rules$terms == "coefficients" &&
    (has_states || strata_interact(attr(model$frame, "terms")))
  wanted <- if (matters) wanted_levels(variable, value, model) else levels(value)
  if (identical(wanted, levels(value))) {
    return(model)
  }
  restated(model, variable, call("strata", call("factor", variable, levels = wanted)))
}

wanted_levels <- function(variable, value, model) {
  made_from_text <- is.character(value) ||
    is_call_to(variable, c("factor", "as.factor")) && length(variable) == 2 &&
      is.character(evaluate_in(variable[[2]], model$data))
  value <- as.factor(value)
  # In a multi-state model a row that misses one transition's covariate still counts for others.
  rows <- if (length(model$transitions)) model$chosen else model$keep
  used <- levels(value)
  if (model$rules$terms == "coefficients") used <- used[tabulate(value[rows], nlevels(value)) > 0]
  if (made_from_text) text_order(used) else used
}

# A term that would read the changed column differently, such as stage >= "II", gets a copy.
recode_column <- function(model, name, levels) {
  step <- levels_step(name, levels, if (is.ordered(model$data[[name]])) FALSE else NA)
  recoded <- add_step(model, step)
  is_altered <- function(variable) {
    is.call(variable) && name %in% all.vars(variable) &&
      !gives_same(variable, quiet_values(variable, model$data), recoded$data, which(model$keep))
  }
  altered <- Filter(is_altered, c(model$formula[[2]], right_variables(model)))
  if (!length(altered)) {
    return(recoded)
  }
  copy <- stats::setNames(list(as.name(paste0(name, copy_suffix))), name)
  model <- add_step(model, call("<-", column_of(as.character(copy[[1]])), column_of(name)))
  for (variable in altered) {
    model <- restated(model, variable, do.call(substitute, list(variable, copy)))
  }
  add_step(model, step)
}

copy_suffix <- "_as_given"

quiet_values <- function(variable, data) suppressWarnings(evaluate_in(variable, data))

# TRUE if `variable`, on `other_rows` of the `other` data, has the `values` of `rows`.
gives_same <- function(variable, values, other, rows, other_rows = rows) {
  plain <- function(values, rows) {
    values <- if (is.null(dim(values))) values[rows] else unclass(values)[rows, ]
    if (is.factor(values)) as.character(values) else as.vector(unclass(values))
  }
  found <- try(plain(quiet_values(variable, other), other_rows), silent = TRUE)
  isTRUE(all.equal(found, plain(values, rows)))
}

recode_term <- function(model, variable, levels) {
  is_plain <- is_call_to(variable, c("factor", "as.factor", "ordered")) && length(variable) == 2
  inner <- if (is_plain) variable[[2]] else variable
  used <- c(lapply(frame_variables(model), all.vars), lapply(model$columns, all.vars))
  if (is.name(inner) && sum(unlist(used) == as.character(inner)) == 1) {
    return(add_step(model, levels_step(as.character(inner), levels, NA)))
  }
  maker <- if (is_call_to(variable, "ordered")) "ordered" else "factor"
  restated(model, variable, call(maker, inner, levels = levels))
}

restated <- function(model, variable, replacement) {
  rewrite_model(model, function(found) if (identical(found, variable)) replacement else found)
}
