# Where pybridge departs from R's defaults for data, on purpose.
#
# Each departure is a step: a line of plain R that changes one column of `data`. The steps are run
# here, and written as they are into the exported script.

category_functions <- c(
  "factor", "as.factor", "ordered", "as.ordered", "relevel", "droplevels", "interaction", "C",
  "strata", "frailty", "frailty.gamma", "frailty.gaussian", "frailty.t"
)

# Functions that give the same for text and for a factor made from it.
text_blind_functions <- c("==", "!=", "%in%", "is.na", "as.character", "cluster", "complete.cases")

# The same on every machine: ignoring case, then by code point.
text_order <- function(values) values[order(tolower(values), values, method = "radix")]

# Without NA. unique() is slow on a long column, whose first rows often hold every value.
distinct_values <- function(x) {
  found <- unique(x[seq_len(min(length(x), 200))])
  places <- match(x, found)
  if (anyNA(places)) found <- c(found, unique(x[is.na(places)]))
  found[!is.na(found)]
}

column_of <- function(name) call("$", quote(data), as.name(name))

levels_step <- function(name, levels, ordered = FALSE) {
  recoded <- call("factor", column_of(name), levels = levels)
  if (!is.na(ordered)) recoded$ordered <- ordered
  call("<-", column_of(name), recoded)
}

# `...` are the functions of ours that the step calls.
add_step <- function(model, step, ...) {
  scope <- list2env(list(...), formula_scope(model$data))
  withCallingHandlers(eval(step, scope), warning = muffle_surv_warning)
  model$data <- scope$data
  model$steps <- c(model$steps, step)
  model
}

add_note <- function(model, ...) {
  model$notes <- unique(c(model$notes, paste0(...)))
  model
}

# The columns that are a direct argument of one of `functions`.
arguments_of <- function(variables, functions) {
  found <- character()
  collect <- function(call) {
    if (is_call_to(call, functions)) {
      found <<- c(found, bare_names(as.list(call)[-1]))
    }
    call
  }
  lapply(variables, rewrite_calls, collect)
  unname(found)
}

blank_levels <- function(values) {
  values[!is.na(values) & !grepl("[^ \t\r\n]", values, useBytes = TRUE)]
}

# Makes blank text missing, and gives durations and integers a safe form. No level is moved.
clean_columns <- function(model) {
  # This is lazy, so that the formula is not searched when every column is plain numbers.
  delayedAssign("variables", right_variables(model))
  has_products <- "*" %in% all.names(right_side(model))
  multiplied <- if (has_products) arguments_of(variables, "*")
  for (name in names(model$data)[!vapply(unclass(model$data), is.vector, NA, "double")]) {
    column <- .subset2(model$data, name)
    if (is.character(column) || is.factor(column)) {
      model <- without_blanks(model, name)
    } else if (inherits(column, "difftime")) {
      model <- add_step(model, bquote(units(.(column_of(name))) <- "days"))
      model <- add_note(model, name, " is a duration, counted in days.")
    } else if (inherits(column, "POSIXct") && name %in% bare_names(variables)) {
      model <- add_note(model, name, " is a date and time, so its coefficient is per second.")
    } else if (is.integer(column) && name %in% c(multiplied, all.vars(model$columns$weights))) {
      # A product of R's integers overflows at 2^31, and cox.zph() stops at integer weights.
      model <- add_step(model, bquote(.(column_of(name)) <- as.numeric(.(column_of(name)))))
    }
  }
  differences_in_days(model)
}

bare_names <- function(variables) vapply(Filter(is.name, variables), as.character, "")

without_blanks <- function(model, name) {
  column <- .subset2(model$data, name)
  blank <- blank_levels(if (is.factor(column)) levels(column) else distinct_values(column))
  if (!length(blank)) {
    return(model)
  }
  if (is.factor(column)) {
    return(add_step(model, levels_step(name, setdiff(levels(column), blank), is.ordered(column))))
  }
  add_step(model, bquote(.(column_of(name))[.(column_of(name)) %in% .(blank)] <- NA))
}

# Text that stands for categories becomes a factor with our order of levels.
text_as_factors <- function(model) {
  text <- names(model$data)[vapply(unclass(model$data), is.character, NA)]
  if (length(text)) {
    variables <- right_variables(model)
    text <- text[text %in% c(bare_names(variables), arguments_of(variables, category_functions))]
    in_calls <- unlist(lapply(Filter(is.call, c(model$formula[[2]], variables)), all.vars))
  }
  for (name in text) {
    levels <- text_order(distinct_values(.subset2(model$data, name)))
    model <- add_step(model, levels_step(name, levels, NA))
    if (name %in% in_calls) model <- keep_text_in_expressions(model, name)
  }
  if (model$rules$terms == "groups") with_odd_names_wrapped(model) else model
}

# survfit() and survdiff() look a group up by its label, which fails for a name in backquotes.
with_odd_names_wrapped <- function(model) {
  model$formula[[3]] <- rewrite_variables(model$formula[[3]], function(variable) {
    is_odd <- is.name(variable) && make.names(variable) != as.character(variable)
    if (is_odd) call("I", variable) else variable
  })
  model
}

# Removes the wrapping that with_odd_names_wrapped() added, and R's padding, from group labels.
group_labels <- function(labels, model) {
  for (variable in right_variables(model)) {
    if (is_call_to(variable, "I") && is.name(variable[[2]])) {
      parts <- gregexpr(paste0(formula_text(variable), "="), labels, fixed = TRUE)
      regmatches(labels, parts) <- paste0(as.character(variable[[2]]), "=")
    }
  }
  without_padding(labels)
}

without_padding <- function(labels) gsub(" +(, |$)", "\\1", labels)

# Once text has become a factor, as.numeric() or ifelse() would see its codes.
keep_text_in_expressions <- function(model, name) {
  as_text <- function(call) {
    if (is_call_to(call, c(category_functions, text_blind_functions))) {
      return(call)
    }
    for (i in seq_along(call)[-1]) {
      if (identical(call[[i]], as.name(name))) call[[i]] <- call("as.character", as.name(name))
    }
    call
  }
  rewrite_model(model, function(variable) rewrite_calls(variable, as_text))
}
