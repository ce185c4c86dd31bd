# The rows that a model is asked to use. They are chosen once, on the user's own columns.

# As in R, a row whose condition is missing counts as chosen, and is then dropped as incomplete.
with_subset <- function(model) {
  model$chosen <- TRUE
  if (is.null(model$subset)) {
    return(model)
  }
  chosen <- evaluated_strictly(evaluate_in(model$subset, model$data))
  if (!is.logical(chosen) || length(chosen) != nrow(model$data)) {
    data_error("The subset must be true or false for each row, as in \"age > 50 & sex == 1\".")
  }
  if (!any(chosen, na.rm = TRUE)) {
    data_error(
      "No row meets ", formula_text(model$subset), ".",
      if (anyNA(chosen)) " Missing values and blank text meet no comparison: keep them by is.na()."
    )
  }
  model$undecided <- which(is.na(chosen))
  model$chosen <- as.vector(chosen | is.na(chosen))
  model
}

# survival would let a row of weight zero lengthen a curve, and count it among the rows and events.
without_zero_weights <- function(model) {
  column <- model$columns$weights
  weights <- if (model$rules$zero_weights == "left_out") evaluate_in(column, model$data)
  if (!is.numeric(weights) || !any(weights == 0, na.rm = TRUE)) {
    return(model)
  }
  has_weight <- call("!=", column, 0)
  if (!is.null(model$subset)) has_weight <- call("&", call("(", model$subset), has_weight)
  model$subset <- has_weight
  add_note(model, "Rows of weight zero are left out, and counted as outside the subset.")
}

# survival evaluates the subset again, on columns whose levels may have changed since `before`. If
# any has, the subset's original value is stored in a new column, which survival uses instead.
with_subset_fixed <- function(model, before) {
  if (is.null(model$subset)) {
    return(model)
  }
  later <- model$steps[seq_along(model$steps) > length(before$steps)]
  changed <- unlist(lapply(later, function(step) all.vars(step[[2]])))
  if (!any(all.vars(model$subset) %in% changed)) {
    return(model)
  }
  name <- unused_name(".chosen", model$data)
  step <- bquote(.(column_of(name)) <- with(data, .(model$subset)))
  model$steps <- c(before$steps, step, later)
  model$data[[name]] <- replace(model$chosen, model$undecided, NA)
  model$subset <- as.name(name)
  model
}

unused_name <- function(name, data) utils::tail(make.unique(c(names(data), name)), 1)

# Refuses an expression that R would turn into missing values, or that changes each time it is run.
evaluated_strictly <- function(value) {
  seed <- globalenv()$.Random.seed
  withCallingHandlers(value, warning = function(condition) {
    muffle_surv_warning(condition)
    if (grepl("^Incompatible methods.*(Date|POSIXt)", conditionMessage(condition))) {
      data_error(
        "A date and a timestamp meet in the formula or subset, where R would mix days with ",
        "seconds. Make both dates, as in as.Date(entry) > as.Date(\"2020-01-01\")."
      )
    }
    if (is_call_to(conditionCall(condition), c("Ops.factor", "Ops.ordered"))) {
      data_error(
        formula_text(conditionCall(condition)[[2]]), " is used as a number or compared by size, ",
        "but is a categorical: ", conditionMessage(condition), ". Name the levels with == or ",
        "%in%, or give the column an order or numbers."
      )
    }
  })
  if (!identical(seed, globalenv()$.Random.seed)) {
    data_error(
      "The formula or subset draws random numbers, so no two steps would see the same data. ",
      "Draw them once, as a column."
    )
  }
  value
}

kept <- function(model, values) {
  if (is.null(values) || all(model$keep)) {
    return(values)
  }
  if (is.null(dim(values))) values[model$keep] else values[model$keep, , drop = FALSE]
}

# As frame[rows, ], with the rows numbered afresh: R is slow to keep their names distinct.
frame_rows <- function(frame, rows) {
  columns <- lapply(frame, function(x) if (is.null(dim(x))) x[rows] else x[rows, , drop = FALSE])
  kept <- attributes(frame)
  kept$row.names <- .set_row_names(length(rows))
  `attributes<-`(columns, kept)
}

# What every result says about its rows. Positions count from 1.
describe_rows <- function(model, keep = model$keep) {
  id <- .subset2(model$frame, "(id)")
  left_out <- if (all(keep)) integer() else which(!keep)
  outside <- if (length(model$chosen) > 1) sum(!model$chosen) else 0
  list(
    left_out = left_out, missing = length(left_out) - outside, notes = model$notes,
    subjects = if (!is.null(id)) length(unique(id[keep])),
    events = if (identical(keep, model$keep)) model$events else count_events(model$frame[[1]][keep])
  )
}

count_events <- function(y) if (is.Surv(y)) sum(y[, ncol(y)] > 0)
