# From a formula and the user's columns to checked data, ready for any of survival's functions.
#
# A model is a list:
#   formula, transitions  the main formula, and the later ones of a multi-state model
#   given                 the main formula as the user wrote it; `formula` may restate some terms
#   raw, steps, data      the columns as they came, the lines that prepare them, and the result
#   columns, subset       the names of the weights, id, cluster and istate; the rows asked for
#   chosen, keep          for each row: is it in the subset; is it also complete
#   frame, y              the model frame of all rows; the outcome of the kept rows
#   rules                 the row of `data_rules` for the model's purpose
#
# Every later step reads `frame` and `keep`, and never evaluates the formula on these rows again.

prepare_model <- function(formulas, data, columns, subset, purpose, limits, functions = NULL) {
  parsed <- lapply(formulas, parse_formula)
  model <- list(
    formula = parsed[[1]], given = parsed[[1]], transitions = parsed[-1], raw = data, data = data,
    columns = lapply(columns, as.name), rules = data_rules[[purpose]], limits = limits,
    subset = if (!is.null(subset)) parse_one(subset, "subset"), steps = list(), notes = character()
  )
  if (nrow(data) == 0) data_error("The data has no rows.")
  model$data <- with_functions(data, functions)
  model <- clean_columns(model)
  check_comparisons(model)
  model <- with_timeline_as_intervals(model)
  chosen <- with_subset(without_zero_weights(model))
  model <- check_outcome(text_as_factors(chosen))
  model <- with_states_known(with_frailties_weighted(with_frame(model)))
  check_width(model)
  model <- with_subset_fixed(settle_levels(model), chosen)
  model$y <- kept(model, .subset2(model$frame, 1))
  model <- with_occupied_states_first(model)
  model$events <- count_events(model$y)
  check_terms(model)
  check_values(model)
  check_events(model)
  check_overlaps(model)
  model
}

right_side <- function(model) {
  side <- model$formula[[3]]
  for (formula in model$transitions) side <- call("+", side, transition_terms(formula))
  side
}

right_variables <- function(model) variables_of(right_side(model))

rewrite_model <- function(model, change) {
  model$formula <- rewrite_variables(model$formula, change)
  for (i in seq_along(model$transitions)) {
    model$transitions[[i]][[3]] <- rewrite_variables(model$transitions[[i]][[3]], change)
  }
  model
}

with_frame <- function(model) {
  scope <- list2env(list(tt = identity), parent = formula_scope(model$data))
  formula <- eval(call("~", model$formula[[2]], right_side(model)), scope)
  terms <- stats::terms(formula, specials = c("strata", "cluster", "tt"))
  arguments <- c(list(terms, data = quote(data), na.action = NULL), model$columns)
  list2env(list(Surv = quick_surv, strata = quick_strata), scope)
  on.exit(rm("Surv", "strata", envir = scope)) # the terms keep their scope
  model$frame <- evaluated_strictly(eval(as.call(c(quote(stats::model.frame), arguments)), scope))
  has_missing <- vapply(model$frame, function(column) anyNA(unclass(column)), NA)
  complete <- if (any(has_missing)) stats::complete.cases(model$frame[has_missing]) else TRUE
  model$keep <- rep_len(complete & model$chosen, nrow(model$data))
  model$keep[model$undecided] <- FALSE
  if (!any(model$keep) && model$rules$terms != "carried") {
    data_error(
      "No row is complete. Values are missing in: ", toString(names(model$frame)[has_missing]), "."
    )
  }
  model
}

# R evaluates Surv() on rows outside the subset too; those inside have been checked.
muffle_surv_warning <- function(condition) {
  if (is_call_to(conditionCall(condition), "Surv")) tryInvokeRestart("muffleWarning")
}

# Refuses the terms that R would accept silently, but not use as the user meant them.
check_terms <- function(model) {
  if (model$rules$tt == "no" && has_special(model, "tt")) {
    option_error("tt() is for Cox models only.")
  }
  has_states <- !is.null(attr(model$y, "states")) || model$rules$terms == "carried"
  if (!is.null(model$columns$istate) && !has_states) {
    option_error(
      "`istate` is for multi-state outcomes, whose status names the state entered. Make it a ",
      "categorical with the censoring level first, as in factor(status, c(\"none\", \"dead\"))."
    )
  }
}

check_values <- function(model) {
  weights <- model$frame[["(weights)"]]
  if (!is.null(weights)) {
    if (!is.numeric(weights)) data_error("The weights must be numbers.")
    allows_zero <- model$rules$zero_weights != "refused"
    refuse_rows(
      (weights < 0 | weights == 0 & !allows_zero) & model$keep,
      "A weight is ", if (!allows_zero) "zero or ", "negative. Correct or leave out these rows."
    )
  }
  for (name in if (model$rules$terms != "carried") names(model$frame)[-1]) {
    values <- .subset2(model$frame, name)
    if (has_infinite(values)) {
      infinite <- rowSums(is.infinite(as.matrix(values))) > 0
      refuse_rows(infinite & model$keep, name, " is infinite. Correct or leave out these rows.")
    }
  }
}

# A finite sum of squares is the quickest proof that there is none.
has_infinite <- function(x) {
  is.double(x) && (is.matrix(x) || anyNA(x) || !is.finite(crossprod(x))) && any(is.infinite(x))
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

# These make survival report a robust variance.
has_fractional_weights <- function(model) {
  weights <- kept(model, model$frame[["(weights)"]])
  is.double(weights) && any(weights != trunc(weights))
}

# The stratum of each kept row, or NULL.
strata_of <- function(model) {
  strata <- kept(model, strata_in(model$frame))
  if (is.null(strata) || all(tabulate(strata, nlevels(strata)) > 0)) strata else droplevels(strata)
}

strata_in <- function(frame) {
  columns <- attr(attr(frame, "terms"), "specials")$strata
  if (length(columns) > 1) {
    survival::strata(frame[columns], shortlabel = TRUE)
  } else if (length(columns)) {
    frame[[columns]]
  }
}

# What makes rows dependent: the cluster of each kept row, or else its id, or NULL.
clusters_of <- function(model) {
  names <- c(special_variables(model, "cluster"), "(cluster)", "(id)")
  found <- names[names %in% names(model$frame)]
  if (length(found)) kept(model, model$frame[[found[1]]])
}

# The curve of each kept row, as survfit() labels it, or NULL.
curve_groups <- function(model) {
  terms <- attr(model$frame, "terms")
  variables <- names(model$frame)[seq_len(length(attr(terms, "variables")) - 1)][-1]
  variables <- variables[!variables %in% special_variables(model, "cluster")]
  if (length(variables)) groups_of(lapply(.subset(model$frame, variables), kept, model = model))
}

# strata() of the columns of `frame`. A single factor needs only its used levels labelled.
groups_of <- function(frame) {
  values <- .subset2(frame, 1)
  if (length(frame) > 1 || !is.factor(values)) {
    return(quick_strata(frame))
  }
  is_used <- tabulate(values, nlevels(values)) > 0
  codes <- if (all(is_used)) as.integer(values) else cumsum(is_used)[values]
  as_factor(codes, paste0(names(frame), "=", levels(values)[is_used]), FALSE)
}

# The call that an R user would type. It needs only `data`.
model_call <- function(model, name, options = list()) {
  formula <- model$formula
  if (length(model$transitions)) formula <- as.call(c(quote(list), formula, model$transitions))
  arguments <- c(list(formula, data = quote(data)), model$columns, subset = model$subset)
  as.call(c(as.name(name), arguments, options))
}
