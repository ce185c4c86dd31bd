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

column_of <- function(name) call("$", quote(data), as.name(name))

levels_step <- function(name, levels, ordered = FALSE) {
  recoded <- call("factor", column_of(name), levels = levels)
  if (!is.na(ordered)) recoded$ordered <- ordered
  call("<-", column_of(name), recoded)
}

add_step <- function(model, step) {
  scope <- list2env(list(data = model$data), parent = baseenv())
  eval(step, scope)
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
      found <<- c(found, vapply(Filter(is.name, as.list(call)[-1]), as.character, ""))
    }
    call
  }
  lapply(variables, rewrite_calls, collect)
  unname(found)
}

blank_levels <- function(values) values[!is.na(values) & !nzchar(trimws(values))]

prepare_columns <- function(model) {
  # Plain numbers, which need nothing, never make R look through the formula.
  delayedAssign("variables", right_variables(model))
  delayedAssign("bare", vapply(Filter(is.name, variables), as.character, ""))
  delayedAssign("categories", c(bare, arguments_of(variables, category_functions)))
  has_products <- "*" %in% all.names(right_side(model))
  multiplied <- if (has_products) arguments_of(variables, "*")
  for (name in names(model$data)[!vapply(unclass(model$data), is.vector, NA, "double")]) {
    column <- .subset2(model$data, name)
    if (is.character(column)) {
      model <- prepare_text(model, name, name %in% categories)
    } else if (is.factor(column)) {
      model <- prepare_factor(model, name, name %in% bare)
    } else if (inherits(column, "difftime")) {
      model <- add_step(model, bquote(units(.(column_of(name))) <- "days"))
      model <- add_note(model, name, " is a duration, counted in days.")
    } else if (inherits(column, "POSIXct") && name %in% bare) {
      model <- add_note(model, name, " is a date and time, so its coefficient is per second.")
    } else if (is.integer(column) && name %in% c(multiplied, all.vars(model$columns$weights))) {
      # A product of R's integers overflows at 2^31, and cox.zph() stops at integer weights.
      model <- add_step(model, bquote(.(column_of(name)) <- as.numeric(.(column_of(name)))))
    }
  }
  if (model$purpose %in% c("curves", "groups")) model <- with_odd_names_wrapped(model)
  differences_in_days(model)
}

# survfit() and survdiff() look a group up by its label, which fails for a name in backquotes.
with_odd_names_wrapped <- function(model) {
  model$formula[[3]] <- rewrite_variables(model$formula[[3]], function(variable) {
    is_odd <- is.name(variable) && make.names(variable) != as.character(variable)
    if (is_odd) call("I", variable) else variable
  })
  model
}

# Takes off that wrapping, and the spaces with which R pads its labels.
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

prepare_text <- function(model, name, is_category) {
  values <- unique(model$data[[name]])
  blank <- blank_levels(values)
  if (is_category) {
    levels <- text_order(setdiff(values, c(blank, NA)))
    return(keep_text_in_expressions(add_step(model, levels_step(name, levels, NA)), name))
  }
  if (!length(blank)) {
    return(model)
  }
  add_step(model, bquote(.(column_of(name))[.(column_of(name)) %in% .(blank)] <- NA))
}

prepare_factor <- function(model, name, is_bare) {
  column <- model$data[[name]]
  levels <- setdiff(levels(column), blank_levels(levels(column)))
  ordered <- is.ordered(column) && !is_bare
  if (identical(levels, levels(column)) && ordered == is.ordered(column)) {
    return(model)
  }
  add_step(model, levels_step(name, levels, ordered))
}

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
  model$subset <- rewrite_calls(model$subset, as_text)
  rewrite_model(model, function(variable) rewrite_calls(variable, as_text))
}

# R picks the unit of a difference of times by its smallest value.
differences_in_days <- function(model) {
  time_classes <- c("Date", "POSIXct")
  if (!any(vapply(unclass(model$data), inherits, NA, time_classes))) {
    return(model)
  }
  notes <- character()
  in_days <- function(call) {
    if (!is_call_to(call, c("-", "difftime")) || length(call) != 3) {
      return(call)
    }
    ends <- lapply(as.list(call)[-1], evaluate_in, model$data)
    if (!all(vapply(ends, inherits, NA, time_classes))) {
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
