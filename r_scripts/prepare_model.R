# From a formula and the user's columns to checked data, ready for any of survival's functions.
#
# A model is a list:
#   formula, transitions  the main formula, and the later ones of a multi-state model
#   raw, steps, data      the columns as they came, the lines that prepare them, and the result
#   columns, subset       the names of the weights, id, cluster and istate; the rows asked for
#   chosen, keep          for each row: is it in the subset; is it also complete
#   frame, y              the model frame of all rows; the outcome of the kept rows
#   purpose               "hazard", "log_time", "real_line", "curves", "groups", "numeric" or "data"

regressions <- c("hazard", "log_time", "real_line")

prepare_model <- function(formulas, data, columns, subset, purpose, limits) {
  parsed <- lapply(formulas, parse_formula)
  model <- list(
    formula = without_dot(parsed[[1]], data, columns), transitions = parsed[-1], raw = data,
    data = data, columns = lapply(columns, as.name), purpose = purpose, limits = limits,
    subset = if (!is.null(subset)) parse_one(subset, "subset"), steps = list(), notes = character()
  )
  if (nrow(data) == 0) data_error("The data has no rows.")
  model <- with_subset(prepare_columns(model))
  model <- with_frame(check_outcome(model))
  check_width(model)
  model <- settle_levels(model)
  if (isTRUE(model$is_stale)) model <- with_frame(model)
  model$y <- kept(model, .subset2(model$frame, 1))
  model$events <- count_events(model$y)
  check_terms(model)
  check_values(model)
  check_events(model)
  check_overlaps(model)
  model
}

without_dot <- function(formula, data, columns) {
  if (!"." %in% all.vars(formula[[3]])) {
    return(formula)
  }
  covariates <- data[0, setdiff(names(data), unlist(columns)), drop = FALSE]
  expanded <- stats::terms(eval(formula, baseenv()), data = covariates, simplify = TRUE)
  attributes(expanded) <- NULL
  expanded
}

right_side <- function(model) {
  sides <- lapply(model$transitions, transition_terms)
  Reduce(function(left, right) call("+", left, right), sides, model$formula[[3]])
}

right_variables <- function(model) variables_of(right_side(model))

rewrite_model <- function(model, change) {
  model$formula <- rewrite_variables(model$formula, change)
  for (i in seq_along(model$transitions)) {
    model$transitions[[i]][[3]] <- rewrite_variables(model$transitions[[i]][[3]], change)
  }
  model
}

# As in R, a row whose condition is missing counts as chosen, and is then dropped as incomplete.
with_subset <- function(model) {
  model$chosen <- TRUE
  if (is.null(model$subset)) {
    return(model)
  }
  chosen <- evaluate_in(model$subset, model$data)
  if (!is.logical(chosen) || length(chosen) != nrow(model$data)) {
    data_error("The subset must be true or false for each row, as in \"age > 50 & sex == 1\".")
  }
  if (!any(chosen, na.rm = TRUE)) data_error("No row meets ", formula_text(model$subset), ".")
  model$undecided <- which(is.na(chosen))
  model$chosen <- chosen | is.na(chosen)
  model
}

with_frame <- function(model) {
  scope <- list2env(list(tt = identity), parent = formula_scope(model$data))
  formula <- eval(call("~", model$formula[[2]], right_side(model)), scope)
  terms <- stats::terms(formula, specials = c("strata", "cluster", "tt"))
  arguments <- c(list(terms, data = quote(data), na.action = NULL), model$columns)
  # R evaluates Surv() on rows outside the subset too; those inside have been checked.
  model$frame <- withCallingHandlers(
    eval(as.call(c(quote(stats::model.frame), arguments)), scope),
    warning = muffle_surv_warning
  )
  has_missing <- vapply(model$frame, function(column) anyNA(unclass(column)), NA)
  complete <- if (any(has_missing)) stats::complete.cases(model$frame[has_missing]) else TRUE
  model$keep <- rep_len(complete & model$chosen, nrow(model$data))
  model$keep[model$undecided] <- FALSE
  if (!any(model$keep) && model$purpose != "data") {
    data_error(
      "No row is complete. Values are missing in: ", toString(names(model$frame)[has_missing]), "."
    )
  }
  model
}

muffle_surv_warning <- function(condition) {
  if (is_call_to(conditionCall(condition), "Surv")) tryInvokeRestart("muffleWarning")
}

kept <- function(model, values) {
  if (is.null(values) || all(model$keep)) {
    return(values)
  }
  if (is.null(dim(values))) values[model$keep] else values[model$keep, , drop = FALSE]
}

# What R would take without a word, and not use as it was meant.
check_terms <- function(model) {
  if (model$purpose != "hazard" && has_special(model, "tt")) {
    option_error("tt() is for Cox models only.")
  }
  has_states <- !is.null(attr(model$y, "states")) || model$purpose == "data"
  if (!is.null(model$columns$istate) && !has_states) {
    option_error("`istate` is for multi-state outcomes, which have a categorical status.")
  }
}

check_values <- function(model) {
  weights <- model$frame[["(weights)"]]
  if (!is.null(weights)) {
    if (!is.numeric(weights)) data_error("The weights must be numbers.")
    allows_zero <- model$purpose %in% c("curves", "numeric", "data")
    refuse_rows(
      (weights < 0 | weights == 0 & !allows_zero) & model$keep,
      "A weight is ", if (!allows_zero) "zero or ", "negative. Correct or leave out these rows."
    )
  }
  for (name in if (model$purpose != "data") names(model$frame)[-1]) {
    values <- .subset2(model$frame, name)
    if (is.double(values) && !is.finite(sum(unclass(values), na.rm = TRUE))) {
      infinite <- rowSums(is.infinite(as.matrix(values))) > 0
      refuse_rows(infinite & model$keep, name, " is infinite. Correct or leave out these rows.")
    }
  }
}

# "numeric", "factor", "nmatrix.2" and so on, for each column of the model frame.
variable_classes <- function(model) attr(attr(model$frame, "terms"), "dataClasses")

special_variables <- function(model, special) {
  names(model$frame)[attr(attr(model$frame, "terms"), "specials")[[special]]]
}

weights_of <- function(model) {
  weights <- kept(model, model$frame[["(weights)"]])
  if (is.null(weights)) rep(1, sum(model$keep)) else as.numeric(weights)
}

# The stratum of each kept row, or NULL.
strata_of <- function(model) {
  names <- special_variables(model, "strata")
  if (length(names) > 1) {
    survival::strata(kept(model, model$frame[names]), shortlabel = TRUE)
  } else if (length(names)) {
    kept(model, model$frame[[names]])
  }
}

# The curve of each kept row, as survfit() labels it, or NULL.
curve_groups <- function(model) {
  terms <- attr(model$frame, "terms")
  variables <- names(model$frame)[seq_len(length(attr(terms, "variables")) - 1)][-1]
  variables <- setdiff(variables, special_variables(model, "cluster"))
  if (length(variables)) survival::strata(kept(model, model$frame[variables]))
}

# The call that an R user would type. It needs only `data`.
model_call <- function(model, name, options = list()) {
  formula <- model$formula
  if (length(model$transitions)) formula <- as.call(c(quote(list), formula, model$transitions))
  arguments <- c(list(formula, data = quote(data)), model$columns, subset = model$subset)
  as.call(c(as.name(name), arguments, options))
}

run_model <- function(model, name, options = list()) {
  if (all(model$keep)) {
    before <- base::options(na.action = "na.pass") # na.omit() would copy every column
    on.exit(base::options(before))
  }
  withCallingHandlers(
    with_concordance_deferred(model_call(model, name, options), formula_scope(model$data)),
    warning = muffle_surv_warning
  )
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

count_events <- function(y) if (is.Surv(y)) sum(unclass(y)[, ncol(y)] > 0)
