# A fit that R saved.

# Reads a fit, and cuts it off from the workspace, where another `lung` might stand in for its own.
restore_fit <- function(bytes, data) {
  path <- tempfile()
  on.exit(unlink(path))
  writeBin(bytes, path)
  fit <- tryCatch(readRDS(path), error = function(condition) {
    data_error("This is not a file written by saveRDS(): ", conditionMessage(condition), ".")
  })
  if (is_classless_exact_fit(fit)) fit <- as_exact_fit(fit)
  if (!inherits(fit, c("coxph", "survreg"))) {
    data_error(
      "The file holds a ", class(fit)[1], ", not a coxph or survreg fit. ",
      "pb.read_table() reads a data frame."
    )
  }
  saved_in <- environment(fit$terms)
  saved <- referenced_data(fit$call$data)
  # Only an environment without a name was saved in the file.
  while (is.null(saved) && is.name(fit$call$data) && environmentName(saved_in) == "") {
    saved <- get0(as.character(fit$call$data), saved_in, "list", inherits = FALSE)
    saved_in <- parent.env(saved_in)
  }
  data <- if (is.null(data)) saved else with_added_columns(data, saved)
  scope <- formula_scope(data)
  if (is.null(data)) delayedAssign("data", require_data(), assign.env = scope)
  environment(fit$terms) <- scope
  if (!is.null(fit$formula)) environment(fit$formula) <- scope
  fit$call$data <- quote(data)
  has_list <- is_call_to(fit$call$formula, "list")
  # A list that the call gives by name is not in the file, but it shows in the map of coefficients.
  has_lost_list <- !has_list && (any(fit$cmap == 0) || anyDuplicated(c(fit$cmap)) > 0)
  if (!has_list) fit$call$formula <- stats::formula(fit$terms)
  list(
    fit = fit, has_data = !is.null(data), saved = saved, has_list = has_list || has_lost_list,
    can_refit = !is.null(data) && !has_lost_list
  )
}

is_classless_exact_fit <- function(fit) {
  is.list(fit) && !is.data.frame(fit) && is.call(fit[["call"]]) &&
    identical(fit[["method"]], "coxph") && identical(attr(fit[["y"]], "type"), "counting")
}

# The data that a call holds within itself (see reference_to()), or NULL.
referenced_data <- function(code) {
  if (is_call_to(code, "$") && is.environment(code[[2]])) {
    name <- as.character(code[[3]])
    if (!bindingIsActive(name, code[[2]])) get0(name, code[[2]], "list", inherits = FALSE)
  }
}

# The columns that preparing a model adds are in the file, and never in the user's frame.
with_added_columns <- function(data, saved) {
  added <- grep(paste0("^[.](chosen|row)|", copy_suffix, "$"), names(saved), value = TRUE)
  added <- setdiff(added, names(data))
  if (length(added) && nrow(saved) == nrow(data)) data[added] <- saved[added]
  with_functions_of(data, saved)
}

# The fit with the repairs that ours get. Without its data, what cannot be repaired is taken out.
saved_fit <- function(restored, model) {
  fit <- restored$fit
  name <- if (inherits(fit, "survreg")) "survreg" else "coxph"
  warn_if_frailty_unweighted(fit, model)
  if (name == "coxph") doubt_cox_fit(restored, model)
  doubt_unrepaired(restored, model)
  if (is.null(model$frame)) {
    is_stratified <- !is.null(attr(fit$terms, "specials")$strata)
    if (inherits(fit, "coxph.penal") && is_stratified) fit$residuals <- NULL
    return(fit)
  }
  options <- list(ties = if (restored$can_refit) fit$method)
  route <- with_fit_repairs(new_route(model, name, options), !is.null(fit$naive.var))
  if (is.null(fit$model) && (name == "survreg" || has_penalty(model))) {
    fit$model <- own_frame(fit, model)
  }
  fit <- repaired(fit, route$repairs)
  if (name == "coxph" && restored$can_refit) {
    if (may_mispair_clusters(restored)) {
      route <- with_clusters_repaired(route)
      fit <- unless_refused(with_clusters_kept(fit, model$data), fit)
    }
    mended <- unless_refused(with_extreme_risks_mended(fit, route), list(fit = fit, route = route))
    fit <- mended$fit
    route <- mended$route
  }
  if (name == "coxph" && needs_aliasing_check(fit, model)) fit <- with_aliased_terms_absorbed(fit)
  if (name == "survreg") warn_unless_at_maximum(fit, model)
  structure(fit, notes = route$notes)
}

# As much of a model (see prepare_model.R) as a saved fit gives.
saved_model <- function(restored, limits) {
  fit <- restored$fit
  rows <- length(fit$na.action) + if (is.null(fit[["n"]])) length(fit$linear.predictors) else fit$n
  formula <- parse_formula(formula_text(stats::formula(fit$terms)))
  model <- list(
    formula = formula, given = formula, limits = limits,
    rules = data_rules[[if (inherits(fit, "survreg")) "real_line" else "hazard"]],
    chosen = TRUE, keep = !seq_len(rows) %in% fit$na.action, y = fit$y, notes = character(),
    columns = as.list(fit$call)[names(fit$call) %in% c("weights", "id", "cluster", "istate")],
    subset = fit$call$subset
  )
  if (!restored$has_data) {
    if (!is.null(fit$model)) {
      model$frame <- fit$model[ifelse(model$keep, cumsum(model$keep), NA), , drop = FALSE]
    }
    return(model)
  }
  model$raw <- model$data <- environment(fit$terms)$data
  functions <- own_function_names(fit)
  if (length(absent <- setdiff(names_used(model), c(names(model$data), r_constants, functions)))) {
    data_error("The fit uses ", toString(absent), ", which the data lacks.")
  }
  model <- with_frame(with_subset(model))
  for (name in intersect(names(fit$xlevels), names(model$frame))) {
    values <- model$frame[[name]]
    if (!inherits(values, "coxph.penalty") && !identical(levels(values), fit$xlevels[[name]])) {
      model$frame[[name]] <- factor(values, fit$xlevels[[name]])
    }
  }
  check_same_data(fit, model, restored$has_list)
  model$y <- kept(model, model$frame[[1]])
  model
}

names_used <- function(model) {
  unlist(lapply(c(model$formula, model$columns, model$subset), all.vars))
}

check_same_data <- function(fit, model, has_list) {
  agrees <- function(a, b) isTRUE(all.equal(as.numeric(a), as.numeric(b), tolerance = 1e-7))
  is_stacked <- has_special(model, "tt") || has_list
  y <- unclass(kept(model, model$frame[[1]]))
  is_unchanged <- attr(y, "type") != "interval" | y[, 1] != 0 # survreg() restates these intervals
  same <- is_stacked || nrow(y) == NROW(if (is.null(fit$y)) y else fit$y) &&
    agrees(which(!model$keep[model$chosen]), fit$na.action) &&
    (is.null(fit$y) || agrees(y[is_unchanged, ], unclass(fit$y)[is_unchanged, ])) &&
    (is.null(fit$weights) || inherits(fit, "coxphms") || agrees(weights_of(model), fit$weights))
  # An exact fit without covariates holds its offsets in another order.
  is_reordered <- identical(fit$method, "exact") && !length(fit$coefficients)
  if (same && !is_stacked && !is_reordered && !has_penalty(model) && !inherits(fit, "coxphms")) {
    same <- agrees(diff(linear_predictors_from(fit, model)), diff(fit$linear.predictors)) &&
      (!inherits(fit, "coxph") || fit$method == "exact" ||
         agrees(loglik_from(fit, model), rep_len(fit$loglik, 2)[2]))
  }
  if (!same) data_error("This is not the data that the fit was made from: rows or values differ.")
}

linear_predictors_from <- function(fit, model) {
  x <- own_design(fit, model)
  if (ncol(x) != length(fit$coefficients)) {
    return(NULL)
  }
  offset <- kept(model, stats::model.offset(model$frame))
  drop(x %*% estimable_coefficients(fit)) + if (is.null(offset)) 0 else offset
}

# A saved fit does not store its strata, so the data's strata are checked by recomputing its
# log-likelihood.
loglik_from <- function(fit, model) {
  model$y <- kept(model, model$frame[[1]])
  design <- cox_design(model, !isFALSE(fit$timefix))
  design$x <- own_design(fit, model)
  unmoved <- survival::coxph.control(iter.max = 0)
  fit_cox_design(design, fit$method, estimable_coefficients(fit), unmoved)$loglik[1]
}

describe_saved <- function(fit, model) {
  y <- fit$y
  c(describe_estimates(fit), list(
    name = if (inherits(fit, "survreg")) "survreg" else "coxph",
    formula = formula_text(model$formula),
    rows = length(model$keep), left_out = which(!model$keep), missing = length(fit$na.action),
    subjects = fit$n.id, events = if (is.null(y)) fit$nevent else count_events(y),
    notes = c(
      "Read from a file: the versions below read it, and may not have made it.", attr(fit, "notes")
    ),
    data = model$data[intersect(names(model$data), names_used(model))]
  ))
}
